/* Measures the camera's motion by Gauss-Newton steps. The frame is blurred only where it is read. */
#include <math.h>
#include <stddef.h>
#include <string.h>

#include "internal.h"
#include "scene.h"

#define ROUNDS 3
#define SETTLED_PX 0.1

/* What is solved for. Zoom and roll count in pixels at the picture's edge. */
enum { RIGHT, DOWN, ZOOM, ROLL, LIGHT, UNKNOWNS };

/* A row of the system, padded to a vector. */
#define ROW 8

/* So that nothing slides along a scene whose edges all run one way. */
static const double DAMPING[UNKNOWNS] = {20, 20, 40, 40, 1};

#define WINDOW 16

/* Sobel's slopes, in levels a pixel. */
GD_INLINE float slope_along(const float *at, ptrdiff_t step, ptrdiff_t aside)
{
    float beside = (at[step - aside] - at[-step - aside]) + (at[step + aside] - at[-step + aside]);
    return (beside + 2 * (at[step] - at[-step])) / 8;
}

GD_CLONED void gd_steepest(const float *restrict blurred, gd_size size, size_t side,
                           float *restrict line, float *restrict pixels)
{
    size_t rows = (size.height - 2 * GD_MOST_REACH) / side;
    size_t columns = (size.width - 2 * GD_MOST_REACH) / side;
    ptrdiff_t pitch = (ptrdiff_t)size.width;
    for (size_t y = 0; y < rows * side; y++) {
        const float *row = blurred + (y + GD_MOST_REACH) * size.width + GD_MOST_REACH;
        for (size_t x = 0; x < columns * side; x++) {
            float across = slope_along(row + x, 1, pitch), down = slope_along(row + x, pitch, 1);
            line[x] = across * across + down * down;
        }
        for (size_t column = 0; column < columns; column++) {
            float *own = pixels + 5 * (y / side * columns + column);
            size_t best = column * side;
            float most = line[best];
            for (size_t x = best + 1; x < (column + 1) * side; x++) {
                best = line[x] > most ? x : best;
                most = larger(line[x], most);
            }
            if (y % side && most <= own[3] * own[3] + own[4] * own[4])
                continue;
            own[0] = (float)(best + GD_MOST_REACH);
            own[1] = (float)(y + GD_MOST_REACH);
            own[2] = row[best];
            own[3] = slope_along(row + best, 1, pitch);
            own[4] = slope_along(row + best, pitch, 1);
        }
    }
}

/* The blurred frame between its pixels. `taps` has a zero before it, and zeros up to WINDOW. */
GD_INLINE float blurred_at(const uint8_t *bordered, gd_size size, float x, float y,
                           const float *taps, size_t reach)
{
    x = x > 0 ? x < (float)(size.width - 1) ? x : (float)(size.width - 1) : 0;
    y = y > 0 ? y < (float)(size.height - 1) ? y : (float)(size.height - 1) : 0;
    size_t column = (size_t)x, row = (size_t)y, pitch = size.width + 2 * GD_BORDER;
    const uint8_t *from = bordered + (row + GD_BORDER - reach) * pitch + column + GD_BORDER - reach;
    float across = x - (float)column, down = y - (float)row, sums[WINDOW] = {0};
    for (size_t r = 0; r < 2 * reach + 2; r++) {
        float share = taps[r + 1] + down * (taps[r] - taps[r + 1]);
        GD_AS_VECTOR
        for (size_t c = 0; c < WINDOW; c++)
            sums[c] += share * from[r * pitch + c];
    }
    GD_AS_VECTOR
    for (size_t c = 0; c < WINDOW; c++)
        sums[c] *= taps[c + 1] + across * (taps[c] - taps[c + 1]);
    return gd_sum_of_eight(sums) + gd_sum_of_eight(sums + 8);
}

/* Eliminates in place; the last column becomes the solution. The matrix is positive definite. */
static void solve(double system[UNKNOWNS][UNKNOWNS + 1])
{
    for (size_t i = 0; i < UNKNOWNS; i++) {
        for (size_t j = UNKNOWNS + 1; j-- > i;)
            system[i][j] /= system[i][i];
        for (size_t k = 0; k < UNKNOWNS; k++)
            for (size_t j = UNKNOWNS + 1; k != i && j-- > i;)
                system[k][j] -= system[k][i] * system[i][j];
    }
}

GD_CLONED void gd_fit_pose(const gd_edges *edges, const uint8_t *free, const uint8_t *bordered,
                           gd_size size, float gain, double *pose)
{
    float taps[WINDOW + 1] = {0};
    memcpy(taps + 1, edges->taps, (2 * edges->reach + 1) * sizeof(float));
    double middle_x = (double)size.width / 2, middle_y = (double)size.height / 2;
    double radius = middle_x > middle_y ? middle_x : middle_y, moved = INFINITY;

    for (int round = 0; round < ROUNDS && moved >= SETTLED_PX; round++) {
        float sums[UNKNOWNS][ROW] = {{0}};
        for (size_t i = 0; i < edges->count; i++) {
            if (!free[i])
                continue;
            const float *own = edges->pixels + 5 * i;
            float x = own[0], y = own[1], across = own[3], down = own[4];
            float seen = blurred_at(bordered, size, (float)(pose[0] * x + pose[1] * y + pose[2]),
                                    (float)(pose[3] * x + pose[4] * y + pose[5]), taps, edges->reach);
            /* What a move of a pixel or so cannot explain is someone passing. */
            float slope = sqrtf(own[3] * own[3] + own[4] * own[4]), error = gain * seen - own[2];
            float odd = 1 + error * error / ((2 + slope) * (2 + slope));
            float weight = 1 / (odd * odd * (1 + slope / 4));
            float u = (float)((x - middle_x) / radius), v = (float)((y - middle_y) / radius);
            float effects[ROW] = {across, down, across * u + down * v, down * u - across * v, 1, -error};
            for (size_t j = 0; j < UNKNOWNS; j++) {
                float share = weight * effects[j];
                GD_AS_VECTOR
                for (size_t k = 0; k < ROW; k++)
                    sums[j][k] += share * effects[k];
            }
        }
        double system[UNKNOWNS][UNKNOWNS + 1];
        for (size_t j = 0; j < UNKNOWNS; j++)
            for (size_t k = 0; k <= UNKNOWNS; k++)
                system[j][k] = sums[j][k] + (j == k ? DAMPING[j] : 0);
        solve(system);

        double zoom = system[ZOOM][UNKNOWNS] / radius, roll = system[ROLL][UNKNOWNS] / radius;
        double change[] = {zoom, -roll, system[RIGHT][UNKNOWNS] - zoom * middle_x + roll * middle_y,
                           roll, zoom, system[DOWN][UNKNOWNS] - roll * middle_x - zoom * middle_y};
        for (size_t j = 0; j < 6; j++)
            pose[j] += change[j];
        moved = 0;
        for (size_t j = 0; j < LIGHT; j++)
            moved = fmax(moved, fabs(system[j][UNKNOWNS]));
    }
}
