/* Doubles a patch's seeds and relief for the watershed, which overwrites a border of one pixel. */
#include <string.h>

#include "internal.h"
#include "scene.h"

/* Writes the border before and after a row of `width` pixels, of `bytes` each. */
GD_INLINE void repeat_ends(void *row, size_t width, size_t bytes)
{
    uint8_t *start = row;
    memcpy(start, start + bytes, bytes);
    memcpy(start + (width + 1) * bytes, start + width * bytes, bytes);
}

GD_CLONED void gd_flood_plain(const uint8_t *restrict seeds, const uint8_t *restrict relief,
                              gd_size size, uint16_t *restrict line, int32_t *restrict labels,
                              uint8_t *restrict heights)
{
    size_t width = size.width, pitch = 2 * width + 2, last = 2 * size.height - 1;
    for (size_t y = 0; y < last + 3; y++, labels += pitch, heights += 3 * pitch) {
        size_t doubled = y < 1 ? 0 : y - 1 > last ? last : y - 1, own = doubled / 2;
        size_t other = doubled % 2 ? own + (doubled < last) : own - (doubled > 0);
        for (size_t x = 0; x < width; x++)
            labels[1 + 2 * x] = labels[2 + 2 * x] = seeds[own * width + x];
        repeat_ends(labels, 2 * width, sizeof *labels);

        /* Bilinear: on each axis, three parts of a pixel's own and one of its neighbour's. */
        for (size_t i = 0; i < 3 * width; i++)
            line[3 + i] = (uint16_t)(3 * relief[3 * own * width + i] + relief[3 * other * width + i]);
        repeat_ends(line, width, 3 * sizeof *line);
        uint8_t *lefts = (uint8_t *)(line + 3 * (width + 2)), *rights = lefts + 3 * width + 1;
        GD_INDEPENDENT
        for (size_t i = 0; i < 3 * width; i++) {
            lefts[i] = (uint8_t)((uint16_t)(3 * line[3 + i] + line[i] + 8) >> 4);
            rights[i] = (uint8_t)((uint16_t)(3 * line[3 + i] + line[6 + i] + 8) >> 4);
        }
        /* Four bytes are one move. The next pixel overwrites the fourth. */
        for (size_t x = 0; x < width; x++) {
            memcpy(heights + 3 + 6 * x, lefts + 3 * x, 4);
            memcpy(heights + 6 + 6 * x, rights + 3 * x, 4);
        }
        repeat_ends(heights, 2 * width, 3);
    }
}
