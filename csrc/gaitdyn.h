/* The C core's interface. Nothing here allocates, locks or keeps state, so any number of
 * threads may call it at once. Arrays are contiguous and row-major. */
#ifndef GAITDYN_H
#define GAITDYN_H

#include <stddef.h>
#include <stdint.h>

/* Padded sizes are multiples of this many floats, the widest vector of any kernel. */
#define GD_PAD 16

/* The size of the sketches that the shortlist scans. */
#define GD_SKETCH_BANDS 16
#define GD_SKETCH_AXES 32

/* Sampled states, and the step that follows each. */
typedef struct {
    size_t samples, axes, padded_axes;
    const float *states;     /* (samples, axes) */
    const float *steps;      /* (samples, padded_axes), zero in the padding */
    const uint8_t *restarts; /* (samples): nonzero where the error starts again from zero */
} gd_trajectory;

/* Constant RBF networks, end to end. Network k owns units offsets[k] to offsets[k + 1], a
 * multiple of GD_PAD; padding units have zero weights and a bias of minus infinity.
 * A unit's activation at x is exp(x . centre + bias - sharpness |x|^2). */
typedef struct {
    size_t networks;
    const int64_t *offsets; /* (networks + 1) */
    const float *centres;   /* per network (axes, units), times 2 sharpness */
    const float *biases;    /* (units): -sharpness |centre|^2 */
    const float *weights;   /* (units, padded_axes) */
    float sharpness;        /* 1 / width^2 */
} gd_bank;

/* Networks of one size in 8 bits. Units and axes are multiples of GD_PAD. Each network's bytes
 * are its centres as (axes / 4, units, 4), then its weights as (units / 4, axes, 4), which is
 * how 8-bit products take them. Its floats are its biases, then the two arrays' scales. */
typedef struct {
    size_t networks, units;
    const int8_t *bytes;   /* (places, 2 units axes) */
    const float *floats;   /* (places, units + 2) */
    const int64_t *places; /* (networks): which of those rows to run */
    float sharpness;
} gd_byte_bank;

/* Networks that share their centres. Centre c has the units starts[c] to starts[c + 1]. */
#define GD_LATTICE_AXES 4
typedef struct {
    size_t networks, count; /* of centres, a multiple of GD_PAD */
    const float *centres;   /* (GD_LATTICE_AXES, count), rising along the first axis */
    const int64_t *starts;
    const int32_t *owners;  /* each unit's network */
    const float *weights;   /* (units, GD_LATTICE_AXES) */
    float sharpness;
} gd_lattice;

/* A matrix (rows, depth) whose element (i, j) is values[starts[i] + offsets[j]]. */
typedef struct {
    size_t rows, depth;
    const float *values;
    const int64_t *starts, *offsets;
} gd_patches;

/* For each band of the body, a vector of each of some people: (bands, count, size). */
typedef struct {
    size_t bands, count, size;
    const float *vectors;
} gd_bands;

/* The person model's last layers: four residual blocks, with a doubling after the second, and a
 * filter that sums the channels. A channel's filter is 3 x 3 weights and a bias. In a block, its
 * share of every channel and another bias follow. */
#define GD_HEAD_BLOCKS 4
#define GD_HEAD_CHANNELS 8
#define GD_HEAD_FILTER 10
#define GD_HEAD_WEIGHTS (GD_HEAD_FILTER + GD_HEAD_CHANNELS + 1)
typedef struct {
    size_t height, width;  /* the width is a multiple of GD_PAD */
    const float *features; /* (height, width, GD_HEAD_CHANNELS) */
    const float *blocks;   /* (GD_HEAD_BLOCKS, GD_HEAD_CHANNELS, GD_HEAD_WEIGHTS) */
    const float *last;     /* (GD_HEAD_CHANNELS, GD_HEAD_FILTER) */
} gd_mask_head;

/* The sampled adaptive law. */
typedef struct {
    float pole, gain, leak;
    size_t replays;
} gd_law;

/* One instruction set's kernels. */
typedef struct {
    const char *name;

    /* Average L1 synchronization error of each estimator along one trajectory.
     * traces is NULL, or takes every sample's error as (networks, samples).
     * scratch holds gd_bank_scratch_size(bank, walk) floats. */
    void (*bank_errors)(const gd_bank *bank, const gd_trajectory *walk, float pole,
                        float *scratch, float *errors, float *traces);

    /* Adapts the weights of the bank's first network from zero, and writes their time mean over
     * the last replay as (units, padded_axes). The bank's own weights are not read.
     * scratch holds gd_learn_scratch_size(bank, walk) floats. */
    void (*learn)(const gd_bank *bank, const gd_trajectory *walk, const gd_law *law,
                  float *scratch, float *mean_weights);

    /* bank_errors for 8-bit networks; the trajectory's axes must equal its padded axes.
     * scratch holds gd_byte_bank_scratch_size(bank, walk) floats. */
    void (*byte_bank_errors)(const gd_byte_bank *bank, const gd_trajectory *walk, float pole,
                             float *scratch, float *errors);

    /* For each of `count` sketches of (GD_SKETCH_AXES / 4, GD_SKETCH_BANDS, 4) bytes: the sum over
     * the bands of how far its product with the probe's lies above `floor`. */
    void (*sketch_scores)(const int8_t *sketches, size_t count, const int8_t *probe, int32_t floor,
                          int32_t *scores);

    /* out (rows, columns) = left times right (depth, columns); columns is a multiple of GD_PAD. */
    void (*patch_product)(const gd_patches *left, const float *right, size_t columns, float *out);

    /* out (bands, count): each vector's product with the probe's (bands, size) or, if `apart`, its
     * squared distance from it. */
    void (*compare_bands)(const gd_bands *people, const float *probe, int apart, float *out);

    /* max(0, value - level), with the corner rounded. `out` may be the values. */
    void (*soft_excess)(const float *values, size_t count, float level, float softness, float *out);

    /* logits is (2 height, 2 width). scratch holds gd_mask_scratch_size(head) floats. */
    void (*mask_logits)(const gd_mask_head *head, float *scratch, float *logits);
} gd_kernels;

/* The index-th kernel set that this CPU can run, fastest first; NULL past the last. */
const gd_kernels *gd_available_kernels(size_t index);

size_t gd_bank_scratch_size(const gd_bank *bank, const gd_trajectory *walk);
size_t gd_byte_bank_scratch_size(const gd_byte_bank *bank, const gd_trajectory *walk);
size_t gd_learn_scratch_size(const gd_bank *bank, const gd_trajectory *walk);
size_t gd_mask_scratch_size(const gd_mask_head *head);

/* bank_errors on a lattice. `misfits` is scratch of (networks, GD_LATTICE_AXES). */
void gd_lattice_errors(const gd_lattice *bank, const gd_trajectory *walk, float pole,
                       float *misfits, double *errors);

/* k-means from centres at even intervals: writes each row's cluster, as the last round finds it.
 * The rows' elements are consecutive. scratch holds gd_cluster_scratch_size floats. */
void gd_cluster(const gd_kernels *kernels, const gd_patches *rows, size_t count, size_t rounds,
                float *scratch, int64_t *nearest);
size_t gd_cluster_scratch_size(const gd_patches *rows, size_t count);

#endif
