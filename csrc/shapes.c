/* A walk in a shape space. Whitening is linear, so the frames are whitened once, and the energy
 * images are averaged from the result. */
#include <math.h>
#include <string.h>

#include "internal.h"
#include "shapes.h"

/* States are smoothed over time by a Gaussian, with the ends of a run held. */
#define SMOOTHING_SAMPLES 1.3f
#define REACH 4

/* The halves of a longer walk would agree better than two walks ever do. */
#define LONGEST_FOR_NOISE 150

typedef struct {
    float of[2 * REACH + 1];
} taps;

static taps smoothing_taps(void)
{
    taps t;
    float total = 0;
    for (int i = -REACH; i <= REACH; i++)
        total += t.of[REACH + i] = expf(-0.5f * (float)(i * i) / (SMOOTHING_SAMPLES * SMOOTHING_SAMPLES));
    for (int i = 0; i <= 2 * REACH; i++)
        t.of[i] /= total;
    return t;
}

/* Row `at` of a run of `count`, smoothed, less `base`. The width is a multiple of GD_PAD. */
GD_INLINE void smooth(const float *run, size_t count, size_t width, size_t at, const taps *t,
                      const float *base, float *restrict out)
{
    const float *rows[2 * REACH + 1];
    for (size_t i = 0; i <= 2 * REACH; i++)
        rows[i] = run + (at + i < REACH ? 0 : at + i - REACH < count ? at + i - REACH : count - 1) * width;
    for (size_t start = 0; start < width; start += GD_PAD)
        GD_AS_VECTOR
        for (size_t j = start; j < start + GD_PAD; j++) {
            float sum = -base[j];
            for (size_t i = 0; i <= 2 * REACH; i++)
                sum += t->of[i] * rows[i][j];
            out[j] = sum;
        }
}

GD_INLINE float squared_length(const float *values, size_t width)
{
    float lanes[8] = {0};
    for (size_t start = 0; start < width; start += 8)
        GD_AS_VECTOR
        for (size_t i = 0; i < 8; i++)
            lanes[i] += values[start + i] * values[start + i];
    return gd_sum_of_eight(lanes);
}

/* A padded vector at length one, without its padding. Zero stays zero. */
GD_INLINE void write_unit(const float *restrict values, const gd_space *space, float *restrict out)
{
    float scale = 1 / sqrtf(squared_length(values, space->padded_axes) + 1e-12f);
    for (size_t j = 0; j < space->axes; j++)
        out[j] = scale * values[j];
}

GD_INLINE void weighted_sum(const float *rows, const float *shares, size_t count, size_t pitch,
                            size_t width, float *restrict out)
{
    for (size_t start = 0; start < width; start += GD_PAD) {
        float sums[GD_PAD] = {0};
        for (size_t t = 0; t < count; t++)
            GD_AS_VECTOR
            for (size_t j = 0; j < GD_PAD; j++)
                sums[j] += shares[t] * rows[t * pitch + start + j];
        memcpy(out + start, sums, sizeof sums);
    }
}

/* Shares that give half the difference between the energy images of the walk's two halves. */
static size_t shares_of_halves(const gd_pixels *walk, float out[GD_LEG_STATES][LONGEST_FOR_NOISE])
{
    size_t count = walk->count < LONGEST_FOR_NOISE ? walk->count : LONGEST_FOR_NOISE;
    size_t bounds[] = {0, (count + 1) / 2, count};
    float own[GD_LEG_STATES * LONGEST_FOR_NOISE];
    for (size_t half = 0; half < 2; half++) {
        size_t length = bounds[half + 1] - bounds[half];
        gd_leg_state_shares(walk->phase + bounds[half], NULL, length, own);
        for (size_t state = 0; state < GD_LEG_STATES; state++)
            for (size_t t = 0; t < length; t++)
                out[state][bounds[half] + t] = (half ? -0.5f : 0.5f) * own[state * length + t];
    }
    return count;
}

size_t gd_shape_scratch_size(const gd_space *space, const gd_pixels *walk)
{
    return (walk->count + 2) * space->padded_axes + GD_PAD;
}

GD_CLONED void gd_shape_of(const gd_kernels *kernels, const gd_space *space, const gd_pixels *walk,
                           float *scratch, gd_shape *out)
{
    size_t axes = space->axes, width = space->padded_axes;
    float *centre = gd_aligned(scratch), *own = centre + width, *whitened = own + width;
    float halves[GD_LEG_STATES][LONGEST_FOR_NOISE];
    size_t halved = shares_of_halves(walk, halves);
    taps t = smoothing_taps();

    for (size_t band = 0, first = 0; band < space->bands; first = (size_t)space->ends[band++]) {
        gd_patches pixels = {walk->count, (size_t)space->ends[band] - first, walk->frames,
                             walk->starts, space->pixels + first};
        /* The centre, and a product without any pixel, start from zero. */
        memset(centre, 0, (pixels.depth ? 1 : walk->count + 2) * width * sizeof(float));
        kernels->patch_product(&pixels, space->rows + first * width, width, whitened);

        out->noise[band] = 0;
        for (size_t state = 0; state < GD_LEG_STATES; state++) {
            size_t at = (band * GD_LEG_STATES + state) * axes;
            weighted_sum(whitened, halves[state], halved, width, width, own);
            out->noise[band] += squared_length(own, width) / GD_LEG_STATES;
            weighted_sum(whitened, walk->shares + state * walk->count, walk->count, width, width, own);
            for (size_t j = 0; j < axes; j++) {
                out->offsets[at + j] = own[j] -= space->means[at + j];
                centre[j] += space->means[at + j] / GD_LEG_STATES;
            }
            write_unit(own, space, out->units + at);
        }
        for (size_t run = 0, start = 0; run < walk->runs; start = (size_t)walk->run_ends[run++])
            for (size_t at = start, end = (size_t)walk->run_ends[run]; at < end; at++) {
                smooth(whitened + start * width, end - start, width, at - start, &t, centre, own);
                write_unit(own, space, out->states + (at * space->bands + band) * axes);
            }
    }
}

GD_CLONED void gd_frame_deviations(const gd_pixels *walk, const float *images, size_t stride,
                                   float *out)
{
    enum { SIZE = GD_FRAME * GD_COLUMNS };
    taps t = smoothing_taps();
    for (size_t run = 0, start = 0; run < walk->runs; start = (size_t)walk->run_ends[run++])
        for (size_t at = start, end = (size_t)walk->run_ends[run]; at < end; at += stride) {
            size_t state = (size_t)lrint(walk->phase[at] * GD_LEG_STATES) % GD_LEG_STATES;
            smooth(walk->frames + start * SIZE, end - start, SIZE, at - start, &t,
                   images + state * SIZE, out);
            out += SIZE;
        }
}

GD_CLONED void gd_direction(const float *row, const float *matrix, size_t axes, float length,
                            float *restrict out)
{
    size_t whole = axes / GD_PAD * GD_PAD;
    weighted_sum(matrix, row, axes, axes, whole, out);
    float squared = squared_length(out, whole) + 1e-12f;
    for (size_t j = whole; j < axes; j++) {
        out[j] = 0;
        for (size_t i = 0; i < axes; i++)
            out[j] += row[i] * matrix[i * axes + j];
        squared += out[j] * out[j];
    }
    for (size_t j = 0; j < axes; j++)
        out[j] *= length / sqrtf(squared);
}

GD_CLONED void gd_steps(const float *rows, size_t count, size_t width, size_t axes,
                        float *restrict states, float *restrict steps)
{
    for (size_t t = 0; t < count; t++)
        for (size_t j = 0; j < axes; j++) {
            states[t * axes + j] = rows[t * width + j];
            steps[t * axes + j] = rows[(t + 1) * width + j] - rows[t * width + j];
        }
}
