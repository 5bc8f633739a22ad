/* Work on every frame, for both segmenters. The rules of gaitdyn.h hold. A picture has blue, green
 * and red for each pixel, and a plane has one byte. */
#ifndef GAITDYN_PICTURES_H
#define GAITDYN_PICTURES_H

#include "gaitdyn.h"

typedef struct {
    size_t height, width;
} gd_size;

/* Each pixel of a picture that is `small`er on both axes, as the mean of the nearest four. `line`
 * holds a row of the image, and `columns` the small width. */
void gd_shrink(const uint8_t *image, gd_size size, gd_size small, size_t *columns, uint8_t *line,
               uint8_t *out);

/* The next four look at each pixel's square of nine. `line` holds 3 (width + 2) numbers. */

/* A plane's mean. */
void gd_box_blur(const uint8_t *plane, gd_size size, uint16_t *line, uint8_t *out);

/* A picture's Gaussian mean. */
void gd_soften(const uint8_t *picture, gd_size size, uint16_t *line, uint8_t *out);

/* `floor`, and `share` (under 1) of the span from a plane's darkest to its lightest. */
void gd_edge_levels(const uint8_t *plane, gd_size size, double share, double floor, uint16_t *line,
                    uint8_t *out);

/* 1 where most of a plane exceeds its levels. */
void gd_mostly_above(const uint8_t *plane, const uint8_t *levels, gd_size size, uint16_t *line,
                     uint8_t *out);

/* Two pictures or planes of one scene, to be compared at every `stride`th pixel of such rows. */
typedef struct {
    gd_size size;
    size_t channels, stride;
    const uint8_t *wanted, *given;
    const uint8_t *covered; /* NULL, or a plane that marks pixels to avoid */
} gd_exposures;

/* For each channel, the median factor from `given` to `wanted`. scratch holds a float a sample. */
void gd_gains(const gd_exposures *pair, float *scratch, double *gains);

/* Where a normalized frame lies in a picture, and the size there of one of its pixels. */
typedef struct {
    double centre_x, top, step_x, step_y;
} gd_placing;

/* The mean colour (GD_CLOTHES_BANDS, 3) of each band of a body, from shoulders to knees. */
#define GD_CLOTHES_BANDS 4
void gd_clothes(const uint8_t *frame, gd_placing placing, const uint8_t *picture, gd_size size,
                double *colours);

#endif
