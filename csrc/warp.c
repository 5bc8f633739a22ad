/* Moves a frame back to the scene's position. A pose is near the identity, so long runs of a row
 * read their pixels at one whole offset, and need no gathering. */
#include <math.h>

#include "internal.h"
#include "scene.h"

/* Places count in these parts of a pixel, so that a fraction is a uint16_t. */
#define ONE 65536

/* Gains count in these parts, which limits them to 16. */
#define UNIT_GAIN 4096

/* The spoilt rim is one line, and wider in an enlarged video: another for each so many lines. */
#define RIM_EVERY 150

/* A place on one axis, and how much more than the output's own it moves at each step. */
typedef struct {
    int64_t at, drift;
} axis;

/* For how many of `most` steps the place keeps its whole offset. */
GD_INLINE int64_t steps_alike(axis along, int64_t most)
{
    int64_t fraction = along.at % ONE, room = along.drift > 0 ? ONE - 1 - fraction : fraction;
    int64_t pace = along.drift > 0 ? along.drift : -along.drift;
    return pace * (most - 1) > room ? room / pace + 1 : most;
}

GD_INLINE uint16_t high_half(uint16_t a, uint16_t b) { return (uint16_t)((uint32_t)a * b >> 16); }

/* For each byte of the run, `steps` has its pixel's number and `gains` its colour's gain. */
GD_INLINE void blend(const uint8_t *restrict from, size_t pitch, axis x, axis y, size_t bytes,
                     const uint16_t *restrict steps, const uint16_t *restrict gains,
                     uint8_t *restrict out)
{
    uint16_t x_start = (uint16_t)x.at, x_drift = (uint16_t)x.drift;
    uint16_t y_start = (uint16_t)y.at, y_drift = (uint16_t)y.drift;
    for (size_t i = 0; i < bytes; i++) {
        uint16_t right = (uint16_t)(x_start + (uint32_t)x_drift * steps[i]) >> 8;
        uint16_t down = (uint16_t)(y_start + (uint32_t)y_drift * steps[i]);
        uint16_t left = (uint16_t)(256 - right);
        uint16_t upper = (uint16_t)(left * from[i] + right * from[i + 3]);
        uint16_t lower = (uint16_t)(left * from[pitch + i] + right * from[pitch + i + 3]);
        uint16_t value = (uint16_t)(upper - high_half(upper, down) + high_half(lower, down));
        /* The value has 8 bits of fraction and the gain 12, of which 4 are left. */
        uint16_t level = (uint16_t)(high_half(value, gains[i]) + 8) >> 4;
        out[i] = (uint8_t)(level < 255 ? level : 255);
    }
}

/* Keeps a place off the rim, and returns whether it was. */
GD_INLINE int keep_inside(axis *along, size_t length, int64_t rim)
{
    int64_t at = along->at, first = rim * ONE, last = ((int64_t)length - 1 - rim) * ONE;
    along->at = at < first ? first : at > last ? last : at;
    return at >= first && at < last;
}

GD_CLONED void gd_move_back(const uint8_t *frame, gd_size size, const double *pose,
                            const double *gains, uint16_t *scratch, uint8_t *out)
{
    size_t pitch = 3 * size.width;
    int64_t width = (int64_t)size.width;
    int64_t rim = 1 + (int64_t)(size.height < size.width ? size.height : size.width) / RIM_EVERY;
    uint16_t *steps = scratch, *factors = scratch + pitch;
    for (size_t c = 0; c < 3; c++) {
        uint16_t factor = (uint16_t)fmin(UNIT_GAIN * gains[c] + 0.5, UINT16_MAX);
        for (size_t x = 0; x < size.width; x++) {
            steps[3 * x + c] = (uint16_t)x;
            factors[3 * x + c] = factor;
        }
    }
    int64_t x_drift = llround(ONE * (pose[0] - 1)), y_drift = llround(ONE * pose[3]);
    for (size_t row = 0; row < size.height; row++, out += pitch) {
        int64_t x_first = llround(ONE * (pose[1] * (double)row + pose[2]));
        int64_t y_first = llround(ONE * (pose[4] * (double)row + pose[5]));
        for (int64_t column = 0, count; column < width; column += count) {
            axis x = {x_first + column * (ONE + x_drift), x_drift};
            axis y = {y_first + column * y_drift, y_drift};
            count = 1;
            if (keep_inside(&x, size.width, rim)) {
                int64_t to_rim = width - 1 - rim - x.at / ONE;
                count = steps_alike(x, to_rim < width - column ? to_rim : width - column);
            }
            /* Shifted by whole pixels, since a fraction is taken of positive places only. */
            count = steps_alike((axis){y.at % ONE + ONE, y_drift}, count);
            if (!keep_inside(&y, size.height, rim))
                y.drift = 0;
            const uint8_t *from = frame + (size_t)(y.at / ONE) * pitch + 3 * (size_t)(x.at / ONE);
            blend(from, pitch, x, y, 3 * (size_t)count, steps, factors, out + 3 * column);
        }
    }
}
