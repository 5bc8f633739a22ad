/* Guesses what lies behind thin things, as a deinterlacer does: along the line whose ends agree. */
#include <stdlib.h>

#include "internal.h"
#include "scene.h"

/* A pixel of a line's length counts as so many grey levels between its ends. */
#define PER_PIXEL 4.0f

static const struct {
    int down, across;
    float length;
} STEPS[] = {
    {1, 0, 1.0f},  {0, 1, 1.0f},   {1, 1, 1.41f}, {1, -1, 1.41f},
    {2, 1, 2.24f}, {2, -1, 2.24f},
};

/* How many steps lead from a pixel to the first that is not veiled; 0 if that is out of reach. */
static int steps_out(const uint8_t *veil, gd_size size, int y, int x, int down, int across)
{
    for (int count = 1; count <= GD_WIDEST_VEIL; count++) {
        y += down;
        x += across;
        if (y < 0 || x < 0 || (size_t)y >= size.height || (size_t)x >= size.width)
            return 0;
        if (!veil[(size_t)y * size.width + (size_t)x])
            return count;
    }
    return 0;
}

static int64_t stand_in(const uint8_t *veil, const uint8_t *change, gd_size size, int y, int x)
{
    int64_t own = (int64_t)y * (int64_t)size.width + x, best = -1;
    float least = 0;
    for (size_t i = 0; i < sizeof STEPS / sizeof *STEPS; i++) {
        int down = STEPS[i].down, across = STEPS[i].across;
        int ahead = steps_out(veil, size, y, x, down, across);
        int behind = steps_out(veil, size, y, x, -down, -across);
        if (!ahead || !behind)
            continue;
        int64_t step = down * (int64_t)size.width + across;
        int64_t one = own + ahead * step, other = own - behind * step;
        float length = STEPS[i].length * (float)(ahead + behind);
        float cost = (float)abs(change[one] - change[other]) + PER_PIXEL * length;
        if (best < 0 || cost < least) {
            least = cost;
            best = ahead < behind ? one : other;
        }
    }
    return best;
}

void gd_stand_ins(const uint8_t *veil, const uint8_t *change, gd_size size, int64_t *places)
{
    for (size_t y = 0, i = 0; y < size.height; y++)
        for (size_t x = 0; x < size.width; x++, i++)
            places[i] = veil[i] ? stand_in(veil, change, size, (int)y, (int)x) : (int64_t)i;
}
