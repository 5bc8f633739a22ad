/* The scene model's work on every frame. The rules of gaitdyn.h hold. Pictures have three channels. */
#ifndef GAITDYN_SCENE_H
#define GAITDYN_SCENE_H

#include "pictures.h"
#include "silhouettes.h"

/* The steepest pixels of a grey picture that was blurred by `taps` along each axis. */
typedef struct {
    size_t count, reach;  /* the reach is at most GD_MOST_REACH */
    const float *taps;    /* (2 reach + 1) */
    const float *pixels;  /* (count, 5): x, y, the value, and its slopes across and down */
} gd_edges;

#define GD_MOST_REACH 4

/* Fills those pixels, one for each square of `side` that lies GD_MOST_REACH inside the blurred
 * picture. `line` holds a float a column. */
void gd_steepest(const float *blurred, gd_size size, size_t side, float *line, float *pixels);

/* Improves the pose (2, 3) under which a grey frame, blurred alike and times `gain`, looks most
 * like that picture. The frame has a border of GD_BORDER on every side. Edges that are not `free`
 * have no say. */
#define GD_BORDER 12
void gd_fit_pose(const gd_edges *edges, const uint8_t *free, const uint8_t *bordered, gd_size size,
                 float gain, double *pose);

/* A frame that was taken at `pose`, in the scene's position and times a gain for each colour. Its
 * rim is not read, since many cameras spoil it. scratch holds 6 numbers a column. */
void gd_move_back(const uint8_t *frame, gd_size size, const double *pose, const double *gains,
                  uint16_t *scratch, uint8_t *out);

/* The largest difference among each pixel's channels. */
void gd_colour_distance(const uint8_t *one, const uint8_t *other, size_t pixels, uint8_t *out);

/* A steadied frame, its distance from the scene, and the pixels that it says nothing about. */
typedef struct {
    const uint8_t *frame, *distance, *threshold, *covered;
    float rate;
} gd_lesson;

/* A distance beyond the threshold counts as the threshold. */
void gd_learn_scene(const gd_lesson *lesson, size_t pixels, float *mean, float *variance);

/* A patch of change: what the frame and the scene show in its box, and which pixels belong to it. */
typedef struct {
    gd_size size;
    const uint8_t *frame, *scene, *threshold, *region;
} gd_patch;

enum { GD_UNDECIDED, GD_BODY, GD_SCENE };

typedef struct {
    uint8_t *seeds;    /* one of the three above */
    uint8_t *relief;   /* a picture of the change, around 128 */
    uint8_t *darkened; /* 1 where the scene has only lost light */
    float *light;      /* the frame's brightness over the scene's */
} gd_seeds;

/* scratch holds gd_seeds_scratch_size floats, and `runs` one for every second pixel and each row. */
void gd_sow(const gd_patch *patch, float *scratch, gd_run *runs, gd_seeds *out);
size_t gd_seeds_scratch_size(gd_size size);

/* Seeds and relief at twice the size, with a border of one pixel. `line` holds 6 (width + 2). */
void gd_flood_plain(const uint8_t *seeds, const uint8_t *relief, gd_size size, uint16_t *line,
                    int32_t *labels, uint8_t *heights);

/* For each pixel, the place of one that can stand in for it: its own if it is not veiled, or -1 if
 * no line of up to GD_WIDEST_VEIL steps each way leads out of the veil. `change` is one plane. */
#define GD_WIDEST_VEIL 20
void gd_stand_ins(const uint8_t *veil, const uint8_t *change, gd_size size, int64_t *places);

/* Dilates a mask of 0 and 1, or its inverse, which erodes it. Each of the brush's rows, an odd
 * number, reaches so far to either side. scratch holds gd_spread_scratch_size words. */
void gd_spread(const uint8_t *mask, gd_size size, const int64_t *reaches, size_t rows, int inverse,
               uint64_t *scratch, uint8_t *out);
size_t gd_spread_scratch_size(gd_size size);

#endif
