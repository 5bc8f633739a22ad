/* Marks the pixels of a patch of change that are surely the body's, and those surely the scene's. */
#include <math.h>

#include "internal.h"
#include "scene.h"

/* A shadow keeps the scene's hue, and at least the first share of its light. A shadow that was in
 * the scene and has gone leaves a glow of up to the second. */
#define DARKEST_SHADOW 0.45f
#define BRIGHTEST_GLOW 1.1f

/* As shares of the threshold: how far a body's rim stands out from its surroundings, and how little
 * any pixel of a soft shadow does. */
#define RIM 0.5f
#define GENTLE 0.35f

/* Compression smears a strong edge faintly over the pixels around it. So within this reach, a
 * change under this share of the strongest is not believed. */
#define SMEAR 0.15f
#define SMEAR_REACH 6

/* An edge lies where the change has reached this share of that beside it. */
#define PAST_HALF 0.6f

/* A soft patch is a shadow's outer part if this share of it is unchanged. */
#define OUTSIDE 0.1

/* Gaussians of three pixels, and with a deviation of 1.5. */
static const float SLIGHT[] = {0.5f, 0.25f};
static const float BROAD[] = {0.26655997f, 0.21344542f, 0.10958608f, 0.03607497f, 0.00761442f};

/* Where `place - reach` lies in a line that is mirrored about its ends. */
GD_INLINE size_t mirrored(size_t place, size_t reach, size_t length)
{
    size_t at = place < reach ? reach - place : place - reach;
    if (at < length)
        return at;
    at = length > 1 ? at % (2 * length - 2) : 0;
    return at < length ? at : 2 * length - 2 - at;
}

GD_INLINE float joined(float so_far, float before, float after, const float *taps, size_t i)
{
    return taps ? so_far + taps[i] * (before + after) : larger(so_far, larger(before, after));
}

/* Blurs by symmetric taps or, without any, takes the largest value within the reach, a constant. */
GD_INLINE void filter(const float *restrict plane, gd_size size, const float *taps, size_t reach,
                      float *restrict line, float *restrict out)
{
    size_t width = size.width;
    for (size_t y = 0; y < size.height; y++, out += width) {
        const float *rows[2 * SMEAR_REACH + 1];
        for (size_t i = 0; i <= 2 * reach; i++)
            rows[i] = plane + mirrored(y + i, reach, size.height) * width;
        for (size_t x = 0; x < width; x++) {
            float value = (taps ? taps[0] : 1) * rows[reach][x];
            for (size_t i = 1; i <= reach; i++)
                value = joined(value, rows[reach - i][x], rows[reach + i][x], taps, i);
            line[reach + x] = value;
        }
        for (size_t i = 0; i < reach; i++) {
            line[i] = line[reach + mirrored(i, reach, width)];
            line[reach + width + i] = line[reach + mirrored(reach + width + i, reach, width)];
        }
        for (size_t x = 0; x < width; x++) {
            float value = (taps ? taps[0] : 1) * line[reach + x];
            for (size_t i = 1; i <= reach; i++)
                value = joined(value, line[reach + x - i], line[reach + x + i], taps, i);
            out[x] = value;
        }
    }
}

GD_INLINE uint8_t higher(uint8_t a, uint8_t b) { return a > b ? a : b; }
GD_INLINE uint8_t apart(uint8_t a, uint8_t b) { return (uint8_t)(higher(a, b) - (a < b ? a : b)); }

GD_CLONED void gd_colour_distance(const uint8_t *restrict one, const uint8_t *restrict other,
                                  size_t pixels, uint8_t *restrict out)
{
    for (size_t i = 0; i < pixels; i++) {
        uint8_t blue = apart(one[3 * i], other[3 * i]), green = apart(one[3 * i + 1], other[3 * i + 1]);
        out[i] = higher(higher(blue, green), apart(one[3 * i + 2], other[3 * i + 2]));
    }
}

/* Returns the scene's mean green, which stands for its brightness. */
GD_INLINE float subtract(const uint8_t *restrict frame, const uint8_t *restrict scene, size_t count,
                         float *restrict blue, float *restrict green, float *restrict red,
                         uint8_t *restrict relief)
{
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        blue[i] = (float)(frame[3 * i] - scene[3 * i]);
        green[i] = (float)(frame[3 * i + 1] - scene[3 * i + 1]);
        red[i] = (float)(frame[3 * i + 2] - scene[3 * i + 2]);
        total += scene[3 * i + 1];
    }
    for (size_t i = 0; i < 3 * count; i++) {
        float level = fabsf(0.7f * (float)(frame[i] - scene[i]) + 128);
        relief[i] = (uint8_t)(int32_t)(level < 255 ? level + 0.5f : 255);
    }
    return (float)total / (float)count + 1;
}

/* Splits the smoothed change into its size and its light; `is_light` marks where that explains it. */
GD_INLINE void weigh(const uint8_t *restrict scene, const uint8_t *restrict threshold, size_t count,
                     const float *restrict blue, const float *restrict green,
                     const float *restrict red, float *restrict size, float *restrict light,
                     uint8_t *restrict is_light)
{
    for (size_t i = 0; i < count; i++) {
        float b = (float)(scene[3 * i] + 1), g = (float)(scene[3 * i + 1] + 1);
        float r = (float)(scene[3 * i + 2] + 1);
        float gain = (blue[i] + green[i] + red[i]) / (b + g + r);
        float hue = larger(fabsf(blue[i] - gain * b), fabsf(green[i] - gain * g));
        hue = larger(hue, fabsf(red[i] - gain * r));
        size[i] = larger(larger(fabsf(blue[i]), fabsf(green[i])), fabsf(red[i]));
        light[i] = 1 + gain;
        is_light[i] = hue < threshold[i];
    }
}

/* Gives the scene every patch of `soft` pixels that enough unchanged ones belong to. */
static void give_outside(const uint8_t *soft, const uint8_t *unchanged, gd_size size, gd_run *runs,
                         uint8_t *seeds)
{
    size_t count = gd_find_runs(soft, size.height, size.width, runs, SIZE_MAX);
    gd_connect(runs, count, 0);
    for (size_t i = 0; i < count; i++) {
        gd_box box = runs[i].box;
        const uint8_t *own = unchanged + (size_t)box.top * size.width + box.left;
        runs[i].moment = 0;
        runs[runs[i].root].moment += (double)gd_pixel_sum(own, (size_t)(box.right - box.left));
    }
    for (size_t i = 0; i < count; i++) {
        gd_box box = runs[i].box;
        uint8_t *row = seeds + (size_t)box.top * size.width;
        if (runs[runs[i].root].moment > OUTSIDE * runs[runs[i].root].area)
            for (int32_t x = box.left; x < box.right; x++)
                row[x] = row[x] == GD_BODY ? GD_BODY : GD_SCENE;
    }
}

size_t gd_seeds_scratch_size(gd_size size)
{
    return 7 * size.height * size.width + size.width + 2 * SMEAR_REACH;
}

GD_CLONED void gd_sow(const gd_patch *patch, float *scratch, gd_run *runs, gd_seeds *out)
{
    gd_size shape = patch->size;
    size_t count = shape.height * shape.width;
    float *planes[7], *line = scratch + 7 * count;
    for (size_t i = 0; i < 7; i++)
        planes[i] = scratch + i * count;
    float brightness =
        subtract(patch->frame, patch->scene, count, planes[0], planes[1], planes[2], out->relief);
    for (size_t c = 0; c < 3; c++)
        filter(planes[c], shape, SLIGHT, 1, line, planes[3 + c]);

    float *size = planes[0], *detail = planes[1], *strongest = planes[2], *beside = planes[3];
    float *sharpness = planes[4], *sharpest = planes[5], *light = out->light;
    uint8_t *darkened = out->darkened, *seeds = out->seeds;
    uint8_t *soft = (uint8_t *)planes[6], *unchanged = soft + count, *is_light = unchanged + count;
    weigh(patch->scene, patch->threshold, count, planes[3], planes[4], planes[5], size, light, is_light);
    filter(size, shape, NULL, SMEAR_REACH, line, strongest);
    filter(size, shape, NULL, 1, line, beside);
    filter(light, shape, BROAD, 4, line, detail);
    for (size_t i = 0; i < count; i++) {
        detail[i] = brightness * (light[i] - detail[i]);
        sharpness[i] = fabsf(detail[i]);
    }
    filter(sharpness, shape, NULL, 1, line, sharpest);

    const uint8_t *threshold = patch->threshold, *region = patch->region;
    GD_INDEPENDENT
    for (size_t i = 0; i < count; i++) {
        float bar = threshold[i], lit = light[i], own = detail[i];
        int32_t changed = (size[i] > larger(bar, SMEAR * strongest[i])) & region[i];
        int32_t lighting = (lit > DARKEST_SHADOW) & (lit < BRIGHTEST_GLOW) & is_light[i];
        int32_t is_rim = (lit > 1 ? own : -own) > RIM * bar;
        int32_t is_past_half = size[i] > PAST_HALF * beside[i];
        int32_t is_body = changed & (is_rim | (is_past_half & ~lighting));
        seeds[i] = (uint8_t)(is_body * GD_BODY + (changed ^ 1) * GD_SCENE);
        soft[i] = (uint8_t)((sharpest[i] < GENTLE * bar) & (lighting | ~changed));
        unchanged[i] = (uint8_t)(changed ^ 1);
        darkened[i] = (uint8_t)(is_light[i] & (lit < 1));
    }
    give_outside(soft, unchanged, shape, runs, seeds);
}
