/* Samples the colours of a body's clothes. */
#include "pictures.h"
#include "silhouettes.h"

/* In a normalized frame: the rows from shoulders to knees, and the columns about the middle. */
#define SHOULDERS 11
#define KNEES 47
#define BAND_ROWS 5
#define FIRST_COLUMN 20
#define END_COLUMN 44

/* A frame's pixel above this lies well within the body. */
#define WITHIN 200

static size_t pixel_at(double place, size_t length)
{
    return place > 0 ? place < (double)length ? (size_t)place : length - 1 : 0;
}

void gd_clothes(const uint8_t *frame, gd_placing placing, const uint8_t *picture, gd_size size,
                double *colours)
{
    size_t columns[END_COLUMN];
    for (size_t x = FIRST_COLUMN; x < END_COLUMN; x++) {
        double aside = (double)x + 0.5 - GD_FRAME / 2;
        columns[x] = pixel_at(placing.centre_x + placing.step_x * aside, size.width);
    }
    double spacing = (double)(KNEES - SHOULDERS) / (GD_CLOTHES_BANDS * BAND_ROWS - 1);
    for (size_t band = 0; band < GD_CLOTHES_BANDS; band++) {
        uint32_t sums[3] = {0}, count = 0;
        for (size_t i = band * BAND_ROWS; i < (band + 1) * BAND_ROWS; i++) {
            size_t y = (size_t)(SHOULDERS + spacing * (double)i + 0.5);
            size_t row = pixel_at(placing.top + placing.step_y * ((double)y + 0.5), size.height);
            for (size_t x = FIRST_COLUMN; x < END_COLUMN; x++) {
                if (frame[y * GD_FRAME + x] <= WITHIN)
                    continue;
                for (size_t c = 0; c < 3; c++)
                    sums[c] += picture[3 * (row * size.width + columns[x]) + c];
                count++;
            }
        }
        for (size_t c = 0; c < 3; c++)
            colours[3 * band + c] = count ? (double)sums[c] / count : 0;
    }
}
