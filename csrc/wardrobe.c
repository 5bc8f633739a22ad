/* Draws coats, bags and other strides on a walk's energy images. */
#include <math.h>
#include <string.h>

#include "internal.h"
#include "shapes.h"

#define SIZE (GD_FRAME * GD_FRAME)

/* NaN becomes `low`. */
GD_INLINE float clipped(float x, float low, float high) { return smaller(larger(x, low), high); }

/* From 0 at `start` to 1 at `end`. */
GD_INLINE float ramp(float x, float start, float end) { return clipped((x - start) / (end - start), 0, 1); }

/* A row between empty ones, read between its pixels from `first` on. */
GD_INLINE void read_moved(const float *restrict wide, float first, float *restrict out)
{
    float place = clipped(first + GD_FRAME, 0, 2 * GD_FRAME);
    const float *from = wide + (size_t)place;
    float part = place - (float)(size_t)place;
    for (size_t x = 0; x < GD_FRAME; x++)
        out[x] = from[x] + part * (from[x + 1] - from[x]);
}

GD_INLINE int is_empty(const float *four)
{
    uint64_t bits[2];
    memcpy(bits, four, sizeof bits);
    return !(bits[0] | bits[1]);
}

/* gd_stretch_row, in a `wide` of three rows and a pixel that is empty but for the middle row. */
GD_INLINE void stretch(const float *row, float first, float step, float *restrict wide, float *out)
{
    float *own = wide + GD_FRAME;
    memcpy(own, row, GD_FRAME * sizeof(float));
    if (step == 1) {
        read_moved(wide, first, out);
        return;
    }
    /* Each pixel is looked up alone, which is slow, so only those that can be covered are. */
    int left = 0, right = GD_FRAME;
    while (left < right && is_empty(own + left))
        left += 4;
    while (left < right && is_empty(own + right - 4))
        right -= 4;
    float one = ((float)left - 1 - first) / step, other = ((float)right - first) / step;
    int start = (int)clipped(smaller(one, other), 0, GD_FRAME);
    int end = (int)clipped(larger(one, other) + 1, 0, GD_FRAME);
    float parts[GD_FRAME];
    int32_t places[GD_FRAME];
    for (int x = 0; x < GD_FRAME; x++) {
        float at = clipped(first + (float)x * step + 1, 0, GD_FRAME + 1);
        places[x] = (int32_t)at;
        parts[x] = at - (float)places[x];
        out[x] = 0;
    }
    for (int x = start; x < end; x++)
        out[x] = own[places[x] - 1] + parts[x] * (own[places[x]] - own[places[x] - 1]);
}

GD_CLONED void gd_stretch_row(const float *row, float first, float step, float *out)
{
    float wide[3 * GD_FRAME + 1] = {0};
    stretch(row, first, step, wide, out);
}

/* Of a row, about its middle: the area, and the first and second moments. */
GD_INLINE void moments_of(const float *restrict row, float *restrict moments)
{
    float lanes[3][8] = {{0}};
    for (int start = 0; start < GD_FRAME; start += 8)
        GD_AS_VECTOR
        for (int i = 0; i < 8; i++) {
            float x = (float)(start + i) - 0.5f * (GD_FRAME - 1), value = row[start + i];
            lanes[0][i] += value;
            lanes[1][i] += value * x;
            lanes[2][i] += value * x * x;
        }
    for (size_t power = 0; power < 3; power++)
        moments[power] = gd_sum_of_eight(lanes[power]);
}

GD_CLONED float gd_mass_offset(const float *image, size_t rows)
{
    float columns[GD_FRAME] = {0}, moments[3];
    for (size_t r = 0; r < rows; r++)
        for (size_t x = 0; x < GD_FRAME; x++)
            columns[x] += image[r * GD_FRAME + x];
    moments_of(columns, moments);
    return moments[1] / (moments[0] + 1e-3f);
}

GD_CLONED void gd_move_trunk(float *image, float by)
{
    float wide[3 * GD_FRAME + 1] = {0};
    for (size_t r = GD_HEAD_END; r < GD_SHINS_START; r++)
        stretch(image + r * GD_FRAME, by, 1, wide, image + r * GD_FRAME);
}

/* From collar to hem: closes the gaps between limbs, lets the cloth hang, and thickens it. */
GD_INLINE void wear_coat(const gd_outfit *outfit, float *restrict image)
{
    float collar = outfit->as.coat.collar, hem = outfit->as.coat.hem;
    /* For each side, everything behind the body's edge. Beyond the frame, that goes on as it is. */
    float hanging[2][GD_FRAME] = {{0}}, behind[2][3 * GD_FRAME + 1] = {{0}}, sides[2][GD_FRAME];
    for (size_t r = 0; r < GD_FRAME && (float)r < hem; r++) {
        float *row = image + r * GD_FRAME, from_left = 0, from_right = 0;
        for (size_t x = 0; x < GD_FRAME; x++) {
            behind[0][GD_FRAME + x] = from_left = larger(from_left, row[x]);
            behind[1][2 * GD_FRAME - 1 - x] = from_right = larger(from_right, row[GD_FRAME - 1 - x]);
        }
        for (size_t side = 0; side < 2; side++) {
            float hang = outfit->as.coat.sides[side][0], *own = behind[side] + GD_FRAME;
            for (size_t x = 0; x < GD_FRAME; x++) {
                hanging[side][x] = larger(hanging[side][x], own[x]);
                own[x] += hang * (hanging[side][x] - own[x]);
            }
            float beyond = own[side ? 0 : GD_FRAME - 1];
            for (size_t x = 0; x < GD_FRAME; x++)
                behind[side][(side ? 0 : 2 * GD_FRAME) + x] = beyond;
            float thickness = outfit->as.coat.sides[side][1] * ramp((float)r, collar, collar + 4);
            read_moved(behind[side], side ? -thickness : thickness, sides[side]);
        }
        float covered = ramp((float)r, collar, collar + 1) * ramp((float)r, hem, hem - 1);
        for (size_t x = 0; x < GD_FRAME; x++)
            row[x] += covered * (smaller(smaller(sides[0][x], sides[1][x]), 1) - row[x]);
    }
}

/* An oval with a soft edge. */
GD_INLINE void wear_bag(const gd_outfit *outfit, float phase, float *restrict image)
{
    float half_width = outfit->as.bag.half_width, half_height = outfit->as.bag.half_height;
    float swing = outfit->as.bag.swing * cosf((float)(2 * GD_PI) * (phase + outfit->as.bag.phase));
    for (int r = 0; r < GD_FRAME; r++) {
        float down = ((float)r - outfit->as.bag.y) / half_height, *row = image + r * GD_FRAME;
        if (fabsf(down) < 1 + 1 / half_width)
            for (int x = 0; x < GD_FRAME; x++) {
                float across = ((float)x - outfit->as.bag.x - swing) / half_width;
                float inside = (1 - sqrtf(across * across + down * down)) * (half_width / 2) + 0.5f;
                row[x] = larger(smaller(inside, 1), row[x]);
            }
    }
}

GD_CLONED void gd_wear(const gd_outfit *outfit, float *images, size_t count)
{
    for (size_t state = 0; state < count; state++)
        if (outfit->is_coat != 0)
            wear_coat(outfit, images + state * SIZE);
        else
            wear_bag(outfit, (float)state / (float)count, images + state * SIZE);
}

/* Where a row's mass lies, and its spread with a little added. */
GD_INLINE float spread_of(const float *row, float *middle)
{
    float moments[3];
    moments_of(row, moments);
    float area = moments[0] + 1e-3f, offset = moments[1] / area;
    *middle = offset + 0.5f * (GD_FRAME - 1);
    return sqrtf(larger(moments[2] / area - offset * offset, 0) + 2);
}

/* Each row is stretched by how much wider it is than in its narrowest pose, so limbs swing further
 * and the trunk keeps its girth. */
GD_CLONED void gd_change_stride(float change, float *images, size_t count)
{
    float wide[3 * GD_FRAME + 1] = {0}, middle;
    for (size_t r = 0; r < GD_FRAME; r++) {
        /* With speed, the arms' swing grows twice as fast as the legs', and the trunk leans. */
        float y = (float)r, swing = 2 * ramp(y, 10, 20) - ramp(y, 36, 42);
        float lean = r < GD_HEAD_END ? 0.8f * ramp(y, 9, 0) : 2.4f - 3.2f * ramp(y, 10, 40);
        /* The legs never quite close, so part of their narrowest pose is motion too. */
        float still = 1 - 0.3f * ramp(y, 36, 56), narrowest = INFINITY;
        for (size_t state = 0; state < count; state++)
            narrowest = smaller(narrowest, spread_of(images + state * SIZE + r * GD_FRAME, &middle));
        for (size_t state = 0; state < count; state++) {
            float *row = images + state * SIZE + r * GD_FRAME;
            float step = 1 / (1 + change * swing * (1 - narrowest * still / spread_of(row, &middle)));
            stretch(row, middle + (change * lean - middle) * step, step, wide, row);
        }
    }
}
