#include <string.h>

#include "internal.h"

/* Moves some rows sideways, so that their centre of mass is in the middle. */
GD_INLINE void centre(const uint8_t *restrict rows, size_t count, float *restrict out)
{
    int32_t mass = 0, moment = 0;
    for (size_t r = 0; r < count; r++)
        for (int x = 0; x < GD_FRAME; x++) {
            mass += rows[r * GD_FRAME + (size_t)x];
            moment += (int16_t)(2 * x - (GD_FRAME - 1)) * (int16_t)rows[r * GD_FRAME + (size_t)x];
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

GD_CLONED void gd_centre_ends(const uint8_t *frame, size_t head_end, size_t shins_start, float *out)
{
    centre(frame, head_end, out);
    for (size_t i = head_end * GD_FRAME; i < shins_start * GD_FRAME; i++)
        out[i] = frame[i] * (1.0f / 255);
    centre(frame + shins_start * GD_FRAME, GD_FRAME - shins_start, out + shins_start * GD_FRAME);
}

GD_CLONED void gd_compact(const float *frame, size_t columns, float *out)
{
    for (size_t r = 0; r < GD_FRAME; r++) {
        const float *row = frame + r * GD_FRAME + GD_FRAME / 2 - columns;
        for (size_t x = 0; x < columns; x++)
            out[r * columns + x] = 0.5f * (row[2 * x] + row[2 * x + 1]);
    }
}

GD_CLONED void gd_add_frame(const float *restrict frame, const float *shares, size_t count,
                            float *restrict images)
{
    /* Most of a frame is empty, and those blocks add nothing. */
    for (size_t start = 0; start < GD_FRAME * GD_FRAME; start += 8) {
        uint64_t bits[4];
        memcpy(bits, frame + start, sizeof bits);
        if (bits[0] | bits[1] | bits[2] | bits[3])
            for (size_t k = 0; k < count; k++) {
                float share = shares[k], *restrict to = images + k * GD_FRAME * GD_FRAME + start;
                for (size_t i = 0; i < 8; i++)
                    to[i] += share * frame[start + i];
            }
    }
}

GD_INLINE float larger(float a, float b) { return a > b ? a : b; }

GD_CLONED void gd_stretch_row(const float *restrict row, float first, float step, float *restrict out)
{
    float wide[GD_FRAME + 3] = {0}, parts[GD_FRAME];
    int32_t places[GD_FRAME];
    memcpy(wide + 1, row, GD_FRAME * sizeof *row);
    for (int x = 0; x < GD_FRAME; x++) {
        float at = first + (float)x * step + 1;
        at = at < GD_FRAME + 1 ? at : GD_FRAME + 1;
        at = larger(at, 0);
        places[x] = (int32_t)at;
        parts[x] = at - (float)places[x];
    }
    for (int x = 0; x < GD_FRAME; x++)
        out[x] = wide[places[x]] + parts[x] * (wide[places[x] + 1] - wide[places[x]]);
}

GD_CLONED void gd_coat_side(const float *frame, size_t rows, int from_right, float hang,
                  const float *thickness, float *out)
{
    float hanging[GD_FRAME] = {0}, inside[GD_FRAME];
    for (size_t r = 0; r < rows; r++) {
        float reached = 0;
        for (size_t x = 0; x < GD_FRAME; x++)
            inside[x] = reached = larger(reached, frame[r * GD_FRAME + (from_right ? GD_FRAME - 1 - x : x)]);
        for (size_t x = 0; x < GD_FRAME; x++) {
            hanging[x] = larger(hanging[x], inside[x]);
            inside[x] += hang * (hanging[x] - inside[x]);
        }
        size_t whole = (size_t)thickness[r];
        float part = thickness[r] - (float)whole;
        for (size_t x = 0; x < GD_FRAME; x++) {
            size_t at = x + whole < GD_FRAME - 2 ? x + whole : GD_FRAME - 2;
            out[r * GD_FRAME + (from_right ? GD_FRAME - 1 - x : x)] =
                inside[at] + part * (inside[at + 1] - inside[at]);
        }
    }
}
