/* Shrinks a frame. Waiting for its memory is most of the cost, so only two rows are read for each. */
#include <string.h>

#include "internal.h"
#include "pictures.h"

/* The first of the two pixels, of `length`, that lie nearest to the middle of one of `count`. */
static size_t first_of_two(size_t place, size_t count, size_t length)
{
    return ((2 * place + 1) * length - count) / (2 * count);
}

GD_CLONED void gd_shrink(const uint8_t *restrict image, gd_size size, gd_size small,
                         size_t *restrict columns, uint8_t *restrict line, uint8_t *restrict out)
{
    size_t pitch = 3 * size.width;
    for (size_t x = 0; x < small.width; x++)
        columns[x] = 3 * first_of_two(x, small.width, size.width);
    for (size_t y = 0; y < small.height; y++, out += 3 * small.width) {
        const uint8_t *upper = image + first_of_two(y, small.height, size.height) * pitch;
        const uint8_t *lower = upper + pitch;
        for (size_t i = 0; i < 3 * (size.width - 1); i++) {
            /* Rounds up twice, and then down, which nearly evens out and stays within bytes. */
            uint8_t left = (uint8_t)((upper[i] + lower[i] + 1) >> 1);
            uint8_t right = (uint8_t)((upper[i + 3] + lower[i + 3] + 1) >> 1);
            line[i] = (uint8_t)((left + right) >> 1);
        }
        /* Four bytes are one move. The next pixel overwrites the fourth. */
        size_t last = small.width - 1;
        for (size_t x = 0; x < last; x++)
            memcpy(out + 3 * x, line + columns[x], 4);
        memcpy(out + 3 * last, line + columns[last], 3);
    }
}
