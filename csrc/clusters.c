/* Lloyd's k-means, which places a network's centres. */
#include <math.h>
#include <string.h>

#include "internal.h"

/* Rows are compared with the centres so many at a time. */
#define BATCH 32

static size_t padded(size_t count) { return (count + GD_PAD - 1) / GD_PAD * GD_PAD; }

size_t gd_cluster_scratch_size(const gd_patches *rows, size_t count)
{
    return (2 * rows->depth + BATCH + 2) * padded(count) + GD_PAD;
}

GD_CLONED void gd_cluster(const gd_kernels *kernels, const gd_patches *rows, size_t count,
                          size_t rounds, float *scratch, int64_t *nearest)
{
    size_t axes = rows->depth, width = padded(count);
    float *centres = gd_aligned(scratch), *products = centres + axes * width;
    float *halves = products + BATCH * width, *sizes = halves + width, *sums = sizes + width;
    memset(centres, 0, (2 * axes + BATCH + 2) * width * sizeof(float));
    for (size_t k = 0; k < count; k++) {
        double place = (double)(rows->rows - 1) / (double)(count > 1 ? count - 1 : 1) * (double)k;
        memcpy(sums + k * axes, rows->values + rows->starts[lrint(place)], axes * sizeof(float));
        sizes[k] = 1;
    }
    for (size_t round = 0, moved = 1; round < rounds && moved; round++) {
        /* Half a centre's squared length. One that has lost all its rows is nearest to none. */
        for (size_t k = 0; k < width; k++)
            halves[k] = sizes[k] > 0 ? 0 : INFINITY;
        for (size_t k = 0; k < count; k++) {
            float scale = sizes[k] > 0 ? 1 / sizes[k] : 0;
            for (size_t j = 0; j < axes; j++)
                centres[j * width + k] = scale * sums[k * axes + j];
        }
        for (size_t j = 0; j < axes; j++)
            for (size_t k = 0; k < width; k++)
                halves[k] += 0.5f * centres[j * width + k] * centres[j * width + k];

        memset(sizes, 0, (axes + 1) * width * sizeof(float));
        moved = 0;
        for (size_t t = 0; t < rows->rows; t++) {
            if (t % BATCH == 0) {
                gd_patches some = {rows->rows - t < BATCH ? rows->rows - t : BATCH, axes,
                                   rows->values, rows->starts + t, rows->offsets};
                kernels->patch_product(&some, centres, width, products);
            }
            const float *own = products + t % BATCH * width, *row = rows->values + rows->starts[t];
            size_t best = 0;
            float least = INFINITY;
            for (size_t k = 0; k < count; k++) {
                best = halves[k] - own[k] < least ? k : best;
                least = halves[k] - own[k] < least ? halves[k] - own[k] : least;
            }
            moved += !round || nearest[t] != (int64_t)best;
            nearest[t] = (int64_t)best;
            sizes[best]++;
            for (size_t j = 0; j < axes; j++)
                sums[best * axes + j] += row[j];
        }
    }
}
