/* Measures a change of exposure between two pictures of one scene. */
#include "internal.h"
#include "pictures.h"

/* A pixel darker than this says nothing: black bars stay black at any exposure. */
#define DARKEST 12

/* Covered pixels are avoided only if that leaves more than this share. */
#define LEAST_FREE 0.3

/* Reorders the values, so that none before `rank` is larger than the one there. */
static float ranked(float *values, size_t count, size_t rank)
{
    for (size_t low = 0, high = count;;) {
        float pivot = values[low + (high - low) / 2];
        size_t less = low;
        /* Swaps without branches, which noise would make unpredictable. */
        for (size_t i = low; i < high; i++) {
            float value = values[i];
            values[i] = values[less];
            values[less] = value;
            less += value < pivot;
        }
        size_t same = less;
        for (size_t i = less; rank >= less && i < high; i++) {
            float value = values[i];
            values[i] = values[same];
            values[same] = value;
            same += value == pivot;
        }
        if (rank < less)
            high = less;
        else if (rank >= same)
            low = same;
        else
            return pivot;
    }
}

/* One channel's ratios, at the samples of `darkest` or more that are not `covered`. */
static size_t ratios_at(const gd_exposures *pair, size_t channel, int darkest,
                        const uint8_t *covered, float *ratios)
{
    size_t count = 0;
    for (size_t y = 0; y < pair->size.height; y += pair->stride)
        for (size_t x = 0; x < pair->size.width; x += pair->stride) {
            size_t place = y * pair->size.width + x, first = place * pair->channels;
            int is_lit = 0;
            for (size_t c = 0; c < pair->channels; c++)
                is_lit |= pair->wanted[first + c] >= darkest;
            float wanted = pair->wanted[first + channel], given = pair->given[first + channel];
            ratios[count] = (wanted + 1) / (given + 1);
            count += is_lit && !(covered && covered[place]);
        }
    return count;
}

void gd_gains(const gd_exposures *pair, float *scratch, double *gains)
{
    int darkest = DARKEST;
    size_t lit;
    while (!(lit = ratios_at(pair, 0, darkest, NULL, scratch)))
        darkest /= 2;
    for (size_t c = 0; c < pair->channels; c++) {
        size_t count = ratios_at(pair, c, darkest, pair->covered, scratch);
        if ((double)count <= LEAST_FREE * (double)lit)
            count = ratios_at(pair, c, darkest, NULL, scratch);
        gains[c] = ranked(scratch, count, count / 2);
    }
}
