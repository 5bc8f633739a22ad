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
    const int8_t *bytes;  /* (networks, 2 units axes) */
    const float *floats;  /* (networks, units + 2) */
    float sharpness;
} gd_byte_bank;

/* A matrix (rows, depth) whose element (i, j) is values[starts[i] + offsets[j]]. */
typedef struct {
    size_t rows, depth;
    const float *values;
    const int64_t *starts, *offsets;
} gd_patches;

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
} gd_kernels;

/* The index-th kernel set that this CPU can run, fastest first; NULL past the last. */
const gd_kernels *gd_available_kernels(size_t index);

size_t gd_bank_scratch_size(const gd_bank *bank, const gd_trajectory *walk);
size_t gd_byte_bank_scratch_size(const gd_byte_bank *bank, const gd_trajectory *walk);
size_t gd_learn_scratch_size(const gd_bank *bank, const gd_trajectory *walk);

/* Outer edges and covered area of each row of grey masks (0 to 255), in pixels. Partly covered
 * pixels move an edge by their share. An empty row gets zeros. */
void gd_row_profiles(const uint8_t *masks, size_t rows, size_t columns, float *left, float *right,
                     float *area);

/* For each of `count` rising times, the median of the values within `radius` of it.
 * `window` holds `count` values. */
void gd_running_median(const double *values, const double *times, size_t count, double radius,
                       double *window, double *out);

/* How much better up to 16,384 pixels match the next frame's when moved right than left. */
int32_t gd_rightward_overlap(const uint8_t *now, const uint8_t *then, size_t count);

int64_t gd_pixel_sum(const uint8_t *pixels, size_t count);

/* How many of under 65,536 pixels differ by more than half their range. */
int32_t gd_clear_changes(const uint8_t *one, const uint8_t *other, size_t count);

/* The side of a normalized frame. */
#define GD_FRAME 64

/* Right and bottom are exclusive. */
typedef struct {
    int32_t left, top, right, bottom;
} gd_box;

/* Consecutive pixels of one row. The other fields are gd_find_bodies' to work in. */
typedef struct {
    gd_box box, extent;
    size_t root;
    int32_t area;
    double moment;
    int state;
} gd_run;

typedef struct {
    gd_box box;
    int32_t area;
    double centre_x;
} gd_body;

/* Counts the runs of nonzero pixels in a mask of under 2^31, and writes the first `room`. */
size_t gd_find_runs(const uint8_t *mask, size_t height, size_t width, gd_run *runs, size_t room);

/* Writes up to `room` bodies, largest piece first, each with its normalized frame of
 * (GD_FRAME, GD_FRAME), and returns their number. */
size_t gd_find_bodies(gd_run *runs, size_t count, size_t room, gd_body *bodies, uint8_t *frames);

/* A normalized frame as floats from 0 to 1, with the rows above head_end centred on their own
 * mass, and those from shins_start on theirs. */
void gd_centre_ends(const uint8_t *frame, size_t head_end, size_t shins_start, float *out);

/* The middle of a frame as (GD_FRAME, columns), with its pixels averaged in pairs. */
void gd_compact(const float *frame, size_t columns, float *out);

/* Adds a frame to each of `count` images, times that image's share. */
void gd_add_frame(const float *frame, const float *shares, size_t count, float *images);

/* A frame's row, read at first + x step between its pixels, and empty beyond them. */
void gd_stretch_row(const float *row, float first, float step, float *out);

/* For the top `rows` of a frame: everything behind the body's edge on one side, with that edge
 * let down by `hang` (1 is plumb) and moved out by each row's thickness, from 0 to GD_FRAME. */
void gd_coat_side(const float *frame, size_t rows, int from_right, float hang,
                  const float *thickness, float *out);

#endif
