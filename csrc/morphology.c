/* Dilation on rows of bits. A body's brushes are large, and this costs little more for that. */
#include <string.h>

#include "bits.h"
#include "scene.h"

/* A row's words, and an empty one that keeps it from the next row. */
static size_t pitch_of(gd_size size) { return (size.width + 63) / 64 + 1; }

size_t gd_spread_scratch_size(gd_size size) { return 3 * (size.height * pitch_of(size) + 2); }

GD_INLINE void unpack(const uint64_t *restrict bits, size_t width, uint64_t flip, uint8_t *restrict out)
{
    static const uint8_t PIXELS[16][4] = {
        {0, 0, 0, 0}, {1, 0, 0, 0}, {0, 1, 0, 0}, {1, 1, 0, 0},
        {0, 0, 1, 0}, {1, 0, 1, 0}, {0, 1, 1, 0}, {1, 1, 1, 0},
        {0, 0, 0, 1}, {1, 0, 0, 1}, {0, 1, 0, 1}, {1, 1, 0, 1},
        {0, 0, 1, 1}, {1, 0, 1, 1}, {0, 1, 1, 1}, {1, 1, 1, 1},
    };
    for (size_t x = 0; x < width; x += 64) {
        uint64_t word = bits[x / 64] ^ flip;
        uint8_t pixels[64];
        for (size_t i = 0; i < 64; i += 4)
            memcpy(pixels + i, PIXELS[word >> i & 15], 4);
        if (x + 64 <= width)
            memcpy(out + x, pixels, 64);
        else
            memcpy(out + x, pixels, width - x);
    }
}

GD_CLONED void gd_spread(const uint8_t *mask, gd_size size, const int64_t *reaches, size_t rows,
                         int inverse, uint64_t *scratch, uint8_t *out)
{
    size_t pitch = pitch_of(size), words = size.height * pitch, middle = rows / 2;
    uint64_t *widened = scratch + 1, *next = widened + words + 2, *total = next + words + 1;
    uint64_t flip = inverse ? UINT64_MAX : 0;
    memset(scratch, 0, gd_spread_scratch_size(size) * sizeof *scratch);
    for (size_t y = 0; y < size.height; y++)
        for (size_t x = 0; x < size.width; x += 64) {
            size_t count = size.width - x < 64 ? size.width - x : 64;
            uint64_t bits = gd_covered_bits(mask + y * size.width + x, count) ^ flip;
            widened[y * pitch + x / 64] = bits & UINT64_MAX >> (64 - count);
        }

    for (size_t reach = 0, done = 0; done < rows; reach++) {
        for (size_t row = 0; row < rows; row++) {
            if ((size_t)reaches[row] != reach)
                continue;
            size_t shift = (row > middle ? row - middle : middle - row) * pitch;
            const uint64_t *from = row > middle ? widened + (shift < words ? shift : 0) : widened;
            uint64_t *to = row > middle ? total : total + (shift < words ? shift : 0);
            for (size_t i = 0; i + shift < words; i++)
                to[i] |= from[i];
            done++;
        }
        const uint64_t *before = widened - 1, *after = widened + 1;
        for (size_t i = 0; i < words; i++)
            next[i] = widened[i] | widened[i] << 1 | widened[i] >> 1 | before[i] >> 63 | after[i] << 63;
        for (size_t i = pitch - 1; i < words; i += pitch)
            next[i] = 0;
        uint64_t *spare = widened;
        widened = next;
        next = spare;
    }
    for (size_t y = 0; y < size.height; y++)
        unpack(total + y * pitch, size.width, flip, out + y * size.width);
}
