/* From normalized frames to a shape space. The rules of gaitdyn.h hold. An image is
 * (GD_FRAME, GD_FRAME) floats from 0 to 1, and a compact one (GD_FRAME, GD_COLUMNS). */
#ifndef GAITDYN_SHAPES_H
#define GAITDYN_SHAPES_H

#include "silhouettes.h"

/* The middle of a frame, with its pixels averaged in pairs. */
#define GD_COLUMNS 22

#define GD_LEG_STATES 5

/* The head and the shins are centred on themselves, so that a bag or a coat, which moves the
 * body's centre of mass, cannot move them. */
#define GD_HEAD_END 10
#define GD_SHINS_START 44

/* (GD_LEG_STATES, count): what each frame makes of each state's energy image, by its nearness in
 * phase and its weight, which is 1 if `weights` is NULL. */
void gd_leg_state_shares(const double *phase, const double *weights, size_t count, float *shares);

/* With head and shins centred. */
void gd_compact_frame(const uint8_t *frame, float *out);

/* The same at full size, summed by their shares. `centred` is scratch for so many images. */
#define GD_FRAMES_AT_ONCE 4
void gd_energy_images(const uint8_t *frames, size_t count, const float *shares, float *centred,
                      float *images);

void gd_compact(const float *image, float *out);

/* A coat or a bag, in pixels. Any values are safe to draw. */
typedef struct {
    float is_coat;
    union {
        /* On the left and the right: how far the cloth hangs (1 is plumb), and its thickness. */
        struct { float collar, hem, sides[2][2]; } coat;
        /* It swings with the step, from some phase of it. */
        struct { float x, y, half_width, half_height, phase, swing; } bag;
    } as;
} gd_outfit;

/* These two change the images of one walk's leg states. Steps get longer by a share. */
void gd_wear(const gd_outfit *outfit, float *images, size_t count);
void gd_change_stride(float change, float *images, size_t count);

/* How far right of the middle the centre of mass of some rows lies. */
float gd_mass_offset(const float *image, size_t rows);

/* Moves the rows between head and shins to the left. */
void gd_move_trunk(float *image, float by);

/* A row, read at first + x step between its pixels, and empty beyond them. It may be `out`. */
void gd_stretch_row(const float *row, float first, float step, float *out);

/* Each band's whitening. Band b has the rows ends[b - 1] to ends[b], one for each pixel it uses. */
typedef struct {
    size_t bands, axes, padded_axes;
    const int64_t *ends;
    const int64_t *pixels; /* places in a compact frame */
    const float *rows;     /* (pixels, padded_axes) */
    const float *means;    /* (bands, GD_LEG_STATES, axes): the average person, whitened */
} gd_space;

/* A walk's compact frames, in runs between gaps. */
typedef struct {
    size_t count, runs;
    const float *frames;
    const int64_t *starts; /* of each frame, within `frames` */
    const int64_t *run_ends;
    const double *phase;
    const float *shares;
} gd_pixels;

/* The arrays of a WalkShape (shape/space.py); `units` is its template. */
typedef struct {
    float *states, *offsets, *units, *noise;
} gd_shape;

/* scratch holds gd_shape_scratch_size floats. */
void gd_shape_of(const gd_kernels *kernels, const gd_space *space, const gd_pixels *walk,
                 float *scratch, gd_shape *out);
size_t gd_shape_scratch_size(const gd_space *space, const gd_pixels *walk);

/* Every stride-th frame of each run, smoothed as states are, less its leg state's compact image. */
void gd_frame_deviations(const gd_pixels *walk, const float *images, size_t stride, float *out);

/* A row times a square matrix, scaled to a length. Zero stays zero. */
void gd_direction(const float *row, const float *matrix, size_t axes, float length, float *out);

/* The first `axes` of each of `count` rows, and of the step to the row that follows it. */
void gd_steps(const float *rows, size_t count, size_t width, size_t axes, float *states,
              float *steps);

#endif
