/* Small filters. Each joins three rows into a line, and then three neighbours of that line. */
#include "internal.h"
#include "pictures.h"

/* Beyond its ends, an axis is mirrored. */
GD_INLINE size_t before(size_t at, size_t length) { return at ? at - 1 : length > 1; }
GD_INLINE size_t after(size_t at, size_t length) { return at + 1 < length ? at + 1 : at - (at > 0); }

/* Fills in the pixel before a line's `width` pixels, and the one after. */
GD_INLINE void mirror_ends(uint16_t *line, size_t width, size_t channels)
{
    for (size_t c = 0; c < channels; c++) {
        line[c] = line[(1 + before(0, width)) * channels + c];
        line[(1 + width) * channels + c] = line[(1 + after(width - 1, width)) * channels + c];
    }
}

/* The middle of three counts `middle` times, a constant. */
GD_INLINE void blur(const uint8_t *restrict image, gd_size size, size_t channels, int middle,
                    uint16_t *restrict line, uint8_t *restrict out)
{
    size_t pitch = size.width * channels;
    uint16_t whole = (uint16_t)((middle + 2) * (middle + 2));
    for (size_t y = 0; y < size.height; y++, out += pitch) {
        const uint8_t *above = image + before(y, size.height) * pitch, *own = image + y * pitch;
        const uint8_t *below = image + after(y, size.height) * pitch;
        for (size_t i = 0; i < pitch; i++)
            line[channels + i] = (uint16_t)(above[i] + middle * own[i] + below[i]);
        mirror_ends(line, size.width, channels);
        for (size_t i = 0; i < pitch; i++) {
            int sum = line[i] + middle * line[i + channels] + line[i + 2 * channels];
            out[i] = (uint8_t)((uint16_t)(sum + whole / 2) / whole);
        }
    }
}

GD_CLONED void gd_box_blur(const uint8_t *plane, gd_size size, uint16_t *line, uint8_t *out)
{
    blur(plane, size, 1, 1, line, out);
}

GD_CLONED void gd_soften(const uint8_t *picture, gd_size size, uint16_t *line, uint8_t *out)
{
    blur(picture, size, 3, 2, line, out);
}

GD_INLINE uint16_t most(uint16_t a, uint16_t b) { return a > b ? a : b; }
GD_INLINE uint16_t least(uint16_t a, uint16_t b) { return a < b ? a : b; }

GD_CLONED void gd_edge_levels(const uint8_t *restrict plane, gd_size size, double share,
                              double floor, uint16_t *restrict line, uint8_t *restrict out)
{
    size_t width = size.width;
    uint16_t *highs = line, *lows = line + width + 2;
    /* In 128ths of a level, so that the sum fits. */
    uint16_t factor = (uint16_t)(128 * share + 0.5), start = (uint16_t)(128 * floor + 64);
    for (size_t y = 0; y < size.height; y++, out += width) {
        const uint8_t *above = plane + before(y, size.height) * width, *own = plane + y * width;
        const uint8_t *below = plane + after(y, size.height) * width;
        GD_INDEPENDENT
        for (size_t x = 0; x < width; x++) {
            highs[x + 1] = most(most(above[x], own[x]), below[x]);
            lows[x + 1] = least(least(above[x], own[x]), below[x]);
        }
        mirror_ends(highs, width, 1);
        mirror_ends(lows, width, 1);
        for (size_t x = 0; x < width; x++) {
            uint16_t high = most(most(highs[x], highs[x + 1]), highs[x + 2]);
            uint16_t low = least(least(lows[x], lows[x + 1]), lows[x + 2]);
            out[x] = (uint8_t)least((uint16_t)(start + factor * (high - low)) / 128, 255);
        }
    }
}

GD_CLONED void gd_mostly_above(const uint8_t *restrict plane, const uint8_t *restrict levels,
                               gd_size size, uint16_t *restrict line, uint8_t *restrict out)
{
    size_t width = size.width;
    /* Here the outermost pixels are repeated, so that what touches an edge still does. */
    uint8_t *counts = (uint8_t *)line;
    for (size_t y = 0; y < size.height; y++) {
        size_t own = y * width, above = y ? own - width : own;
        size_t below = y + 1 < size.height ? own + width : own;
        for (size_t x = 0; x < width; x++)
            counts[x + 1] = (uint8_t)((plane[above + x] > levels[above + x]) +
                                      (plane[own + x] > levels[own + x]) +
                                      (plane[below + x] > levels[below + x]));
        counts[0] = counts[1];
        counts[width + 1] = counts[width];
        for (size_t x = 0; x < width; x++)
            out[own + x] = (uint8_t)(counts[x] + counts[x + 1] + counts[x + 2]) > 4;
    }
}
