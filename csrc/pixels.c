/* Compact frames and energy images. */
#include <math.h>
#include <string.h>

#include "internal.h"
#include "shapes.h"

/* How sharply a frame belongs to its nearest leg state. */
#define CONCENTRATION 2.1f

void gd_leg_state_shares(const double *phase, const double *weights, size_t count, float *shares)
{
    for (size_t state = 0; state < GD_LEG_STATES; state++) {
        float *own = shares + state * count;
        double total = 0;
        for (size_t t = 0; t < count; t++) {
            float lag = (float)(2 * GD_PI * (phase[t] - (double)state / GD_LEG_STATES));
            total += own[t] = expf(CONCENTRATION * cosf(lag)) * (weights ? (float)weights[t] : 1);
        }
        for (size_t t = 0; t < count; t++)
            own[t] /= (float)total;
    }
}

/* Rows as floats from 0 to 1, moved sideways so that their centre of mass is in the middle. */
GD_INLINE void centre(const uint8_t *restrict rows, size_t count, float *restrict out)
{
    uint16_t columns[GD_FRAME] = {0};
    for (size_t r = 0; r < count; r++)
        for (size_t x = 0; x < GD_FRAME; x++)
            columns[x] = (uint16_t)(columns[x] + rows[r * GD_FRAME + x]);
    int32_t mass = 0, moment = 0;
    for (int x = 0; x < GD_FRAME; x++) {
        mass += columns[x];
        moment += (2 * x - (GD_FRAME - 1)) * columns[x];
    }
    /* Positive, so that the cast rounds down. */
    float place = GD_FRAME + 0.5f * (float)moment / (float)(mass ? mass : 1);
    size_t whole = (size_t)place;
    float next = (place - (float)whole) / 255, own = 1.0f / 255 - next;

    /* The rows with empty ones between them, so that nothing moves in from a neighbour. */
    uint8_t wide[(2 * GD_FRAME + 1) * GD_FRAME];
    memset(wide, 0, (2 * count + 1) * GD_FRAME);
    for (size_t r = 0; r < count; r++)
        memcpy(wide + (2 * r + 1) * GD_FRAME, rows + r * GD_FRAME, GD_FRAME);
    for (size_t r = 0; r < count; r++) {
        const uint8_t *from = wide + 2 * r * GD_FRAME + whole;
        for (size_t x = 0; x < GD_FRAME; x++)
            out[r * GD_FRAME + x] = own * from[x] + next * from[x + 1];
    }
}

GD_INLINE void centre_ends(const uint8_t *restrict frame, float *restrict out)
{
    size_t shins = GD_SHINS_START * GD_FRAME;
    centre(frame, GD_HEAD_END, out);
    for (size_t i = GD_HEAD_END * GD_FRAME; i < shins; i++)
        out[i] = frame[i] * (1.0f / 255);
    centre(frame + shins, GD_FRAME - GD_SHINS_START, out + shins);
}

GD_INLINE void compact(const float *restrict image, float *restrict out)
{
    /* Whole vectors, of which the last overlaps the one before it. */
    static const size_t firsts[] = {0, 8, GD_COLUMNS - 8};
    for (size_t r = 0; r < GD_FRAME; r++)
        for (size_t k = 0; k < 3; k++) {
            const float *row = image + r * GD_FRAME + GD_FRAME / 2 - GD_COLUMNS + 2 * firsts[k];
            float *to = out + r * GD_COLUMNS + firsts[k];
            GD_AS_VECTOR
            for (size_t x = 0; x < 8; x++)
                to[x] = 0.5f * (row[2 * x] + row[2 * x + 1]);
        }
}

GD_CLONED void gd_compact(const float *image, float *out) { compact(image, out); }

GD_CLONED void gd_compact_frame(const uint8_t *frame, float *out)
{
    float image[GD_FRAME * GD_FRAME];
    centre_ends(frame, image);
    compact(image, out);
}

GD_CLONED void gd_energy_images(const uint8_t *frames, size_t count, const float *shares,
                                float *restrict centred, float *restrict images)
{
    enum { SIZE = GD_FRAME * GD_FRAME, BLOCK = GD_FRAMES_AT_ONCE };
    memset(images, 0, GD_LEG_STATES * SIZE * sizeof(float));
    for (size_t first = 0; first < count; first += BLOCK) {
        float own[GD_LEG_STATES][BLOCK];
        for (size_t k = 0; k < BLOCK; k++) {
            size_t t = first + k < count ? first + k : first;
            centre_ends(frames + t * SIZE, centred + k * SIZE);
            for (size_t state = 0; state < GD_LEG_STATES; state++)
                own[state][k] = first + k < count ? shares[state * count + t] : 0;
        }
        for (size_t state = 0; state < GD_LEG_STATES; state++)
            for (size_t i = 0; i < SIZE; i++) {
                float sum = images[state * SIZE + i];
                for (size_t k = 0; k < BLOCK; k++)
                    sum += own[state][k] * centred[k * SIZE + i];
                images[state * SIZE + i] = sum;
            }
    }
}
