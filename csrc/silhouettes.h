/* From masks to normalized frames, and measures of those. The rules of gaitdyn.h hold. */
#ifndef GAITDYN_SILHOUETTES_H
#define GAITDYN_SILHOUETTES_H

#include "gaitdyn.h"

/* The side of a normalized frame. */
#define GD_FRAME 64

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

/* The mean of one or more normalized frames. */
void gd_mean_frame(const uint8_t *frames, size_t count, float *out);

/* Of under 32,768 pixels. */
int32_t gd_squared_distance(const uint8_t *one, const uint8_t *other, size_t count);

/* How many of under 65,536 pixels differ by more than half their range. */
int32_t gd_clear_changes(const uint8_t *one, const uint8_t *other, size_t count);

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

/* Connects runs that touch. Each one's root is then its piece's first, which holds the measures. */
void gd_connect(gd_run *runs, size_t count, int diagonally);

/* Writes up to `room` bodies, largest piece first, each with its normalized frame of
 * (GD_FRAME, GD_FRAME), and returns their number. */
size_t gd_find_bodies(gd_run *runs, size_t count, size_t room, gd_body *bodies, uint8_t *frames);

/* Normalized frames on a steady clock. */
typedef struct {
    size_t count;
    const uint8_t *frames;
    const double *boxes;  /* (count, 4): left, top, right and bottom in the source */
    const int64_t *ticks; /* rising; those that are missing are gaps */
} gd_walk;

/* Returns the cadence, and writes the fields of a Rhythm (silhouettes/phase.py) for every tick up
 * to the last. `legs` and `stride` are complex. scratch holds gd_rhythm_scratch_size doubles. */
double gd_step_rhythm(const gd_walk *walk, double rate_hz, double *scratch, double *legs,
                      double *bob, double *stride);
size_t gd_rhythm_scratch_size(const gd_walk *walk);

#endif
