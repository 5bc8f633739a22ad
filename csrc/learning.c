/* Moves the scene's running Gaussians towards a frame. */
#include "bits.h"
#include "scene.h"

/* Pixels are taken in runs of so many. Few runs have any that is covered. */
#define RUN 32

GD_INLINE void learn_pixels(const gd_lesson *lesson, size_t first, size_t count,
                            float *restrict mean, float *restrict variance)
{
    const uint8_t *restrict frame = lesson->frame;
    const uint8_t *restrict distance = lesson->distance, *restrict threshold = lesson->threshold;
    float rate = lesson->rate;
    for (size_t i = 3 * first; i < 3 * (first + count); i++)
        mean[i] += rate * ((float)frame[i] - mean[i]);
    for (size_t i = first; i < first + count; i++) {
        float off = distance[i] < threshold[i] ? distance[i] : threshold[i];
        variance[i] += rate * (off * off - variance[i]);
    }
}

GD_CLONED void gd_learn_scene(const gd_lesson *lesson, size_t pixels, float *mean, float *variance)
{
    for (size_t first = 0; first < pixels; first += RUN) {
        size_t count = pixels - first < RUN ? pixels - first : RUN;
        if (count == RUN && !gd_covered_bits(lesson->covered + first, RUN)) {
            learn_pixels(lesson, first, RUN, mean, variance);
            continue;
        }
        for (size_t i = first; i < first + count; i++)
            if (!lesson->covered[i])
                learn_pixels(lesson, i, 1, mean, variance);
    }
}
