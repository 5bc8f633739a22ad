#include <string.h>

#include "internal.h"
#include "silhouettes.h"

/* Whether none of eight pixels is half covered. */
GD_INLINE int is_light(const uint8_t *pixels)
{
    uint64_t eight;
    memcpy(&eight, pixels, sizeof eight);
    return !(eight & UINT64_C(0x8080808080808080));
}

GD_CLONED void gd_row_profiles(const uint8_t *masks, size_t rows, size_t columns, float *left,
                               float *right, float *area)
{
    for (size_t r = 0; r < rows; r++) {
        const uint8_t *row = masks + r * columns;
        size_t first = 0, last = columns;
        uint32_t covered = 0;
        for (size_t c = 0; c < columns; c++)
            covered += row[c];
        area[r] = (float)covered / 255.0f;

        while (first + 8 <= columns && is_light(row + first))
            first += 8;
        while (first < columns && row[first] < 128)
            first++;
        if (first == columns) {
            left[r] = right[r] = 0.0f;
            continue;
        }
        while (last >= 8 && is_light(row + last - 8))
            last -= 8;
        while (row[last - 1] < 128)
            last--;
        int before = first > 0 ? row[first - 1] : 0, after = last < columns ? row[last] : 0;
        left[r] = (float)first + (float)(255 - row[first] - before) / 255.0f;
        right[r] = (float)last - (float)(255 - row[last - 1] - after) / 255.0f;
    }
}
