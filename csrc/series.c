/* Measures over the frames of a walk. */
#include <string.h>

#include "internal.h"
#include "silhouettes.h"

/* Where `value` belongs among `count` sorted ones. */
static size_t place_of(double value, const double *sorted, size_t count)
{
    size_t place = 0;
    for (size_t i = 0; i < count; i++)
        place += sorted[i] < value;
    return place;
}

void gd_running_median(const double *values, const double *times, size_t count, double radius,
                       double *window, double *out)
{
    for (size_t i = 0, first = 0, end = 0; i < count; i++) {
        for (; end < count && (end <= i || times[end] < times[i] + radius); end++) {
            size_t place = place_of(values[end], window, end - first);
            memmove(window + place + 1, window + place, (end - first - place) * sizeof *window);
            window[place] = values[end];
        }
        for (; first < i && times[first] < times[i] - radius; first++) {
            size_t last = end - first - 1, place = place_of(values[first], window, last);
            memmove(window + place, window + place + 1, (last - place) * sizeof *window);
        }
        out[i] = window[(end - first) / 2];
    }
}

GD_CLONED int32_t gd_rightward_overlap(const uint8_t *now, const uint8_t *then, size_t count)
{
    int32_t sum = 0;
    for (size_t shift = 1; shift <= 2; shift++)
        for (size_t i = 0; i + shift < count; i++)
            sum += (int16_t)now[i] * (int16_t)then[i + shift] - (int16_t)now[i + shift] * (int16_t)then[i];
    return sum;
}

GD_CLONED int64_t gd_pixel_sum(const uint8_t *pixels, size_t count)
{
    int64_t total = 0;
    for (size_t start = 0; start < count; start += 256) {
        uint16_t sum = 0;
        for (size_t i = start; i < (start + 256 < count ? start + 256 : count); i++)
            sum = (uint16_t)(sum + pixels[i]);
        total += sum;
    }
    return total;
}

GD_CLONED int32_t gd_clear_changes(const uint8_t *one, const uint8_t *other, size_t count)
{
    uint16_t changes = 0;
    for (size_t i = 0; i < count; i++) {
        uint8_t high = one[i] > other[i] ? one[i] : other[i], low = one[i] > other[i] ? other[i] : one[i];
        changes = (uint16_t)(changes + ((uint8_t)(high - low) > 127));
    }
    return changes;
}

GD_CLONED int32_t gd_squared_distance(const uint8_t *one, const uint8_t *other, size_t count)
{
    int32_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (int16_t)(one[i] - other[i]) * (int16_t)(one[i] - other[i]);
    return sum;
}

GD_CLONED void gd_mean_frame(const uint8_t *restrict frames, size_t count, float *restrict out)
{
    enum { SIZE = GD_FRAME * GD_FRAME };
    memset(out, 0, SIZE * sizeof(float));
    for (size_t start = 0; start < count; start += 256) {
        uint16_t sums[SIZE] = {0};
        for (size_t t = start; t < count && t < start + 256; t++)
            for (size_t i = 0; i < SIZE; i++)
                sums[i] = (uint16_t)(sums[i] + frames[t * SIZE + i]);
        for (size_t i = 0; i < SIZE; i++)
            out[i] += sums[i];
    }
    for (size_t i = 0; i < SIZE; i++)
        out[i] /= (float)count;
}
