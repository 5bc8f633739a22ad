/* Finds people in a mask: labels its runs, joins the pieces of a broken body, drops specks, and
 * scales what is left. Working on runs makes the cost follow the outline, not the area. */
#include <string.h>

#include "bits.h"
#include "silhouettes.h"

#define MIN_HEIGHT 16
#define MOST_PIECES 600

/* Shares of the largest piece's area: anything smaller is a speck, and only a piece that is large
 * enough to be a head or a foot may make the body taller. */
#define SPECK 0.002
#define LIMB 0.02

/* Pieces join across gaps of up to these shares of the height of the body that they would form. */
#define VERTICAL_GAP 0.2
#define SIDEWAYS_GAP 0.04

enum { FREE, CORE, FRAGMENT, TAKEN };

GD_INLINE int32_t least(int32_t a, int32_t b) { return a < b ? a : b; }
GD_INLINE int32_t most(int32_t a, int32_t b) { return a > b ? a : b; }

size_t gd_find_runs(const uint8_t *mask, size_t height, size_t width, gd_run *runs, size_t room)
{
    size_t count = 0;
    for (size_t y = 0; y < height; y++) {
        uint64_t carry = 0, is_inside = 0;
        int32_t left = 0;
        for (size_t x = 0; x <= width; x += 64) {
            const uint8_t *pixels = mask + y * width + x;
            uint64_t bits = x + 64 <= width ? gd_covered_bits(pixels, 64) /* unrolled */
                                            : gd_covered_bits(pixels, width - x);
            for (uint64_t edges = bits ^ (bits << 1 | carry); edges; edges &= edges - 1) {
                int32_t at = (int32_t)(x + gd_lowest_bit(edges));
                gd_box box = {left, (int32_t)y, at, (int32_t)y + 1};
                if (is_inside && count++ < room)
                    runs[count - 1] = (gd_run){box, box, count - 1, 0, 0.0, TAKEN};
                left = at;
                is_inside = !is_inside;
            }
            carry = bits >> 63;
        }
    }
    return count;
}

static size_t root_of(gd_run *runs, size_t i)
{
    while (runs[i].root != i)
        i = runs[i].root = runs[runs[i].root].root;
    return i;
}

static gd_box united(gd_box a, gd_box b)
{
    return (gd_box){least(a.left, b.left), least(a.top, b.top), most(a.right, b.right),
                    most(a.bottom, b.bottom)};
}

void gd_connect(gd_run *runs, size_t count, int diagonally)
{
    for (size_t i = 0, above = 0; i < count; i++) {
        gd_box own = runs[i].box;
        int32_t left = own.left + !diagonally, right = own.right - !diagonally;
        while (above < i && (runs[above].box.bottom < own.top
                             || (runs[above].box.bottom == own.top && runs[above].box.right < left)))
            above++;
        for (size_t j = above; runs[j].box.bottom == own.top && runs[j].box.left <= right; j++) {
            size_t a = root_of(runs, i), b = root_of(runs, j);
            runs[a > b ? a : b].root = a > b ? b : a;
        }
    }
    for (size_t i = 0; i < count; i++) {
        gd_box own = runs[i].box;
        gd_run *piece = &runs[runs[i].root = root_of(runs, i)];
        piece->extent = united(piece->extent, own);
        piece->area += own.right - own.left;
        piece->moment += (own.right - own.left) * 0.5 * (own.left + own.right - 1);
    }
}

/* Lists the pieces that are no specks, largest first, and marks them free. */
static size_t rank_pieces(gd_run *runs, size_t count, gd_run **pieces)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (runs[i].root != i || (kept == MOST_PIECES && runs[i].area <= pieces[kept - 1]->area))
            continue;
        size_t place = kept < MOST_PIECES ? kept++ : kept - 1;
        for (; place && pieces[place - 1]->area < runs[i].area; place--)
            pieces[place] = pieces[place - 1];
        pieces[place] = &runs[i];
    }
    while (kept && pieces[kept - 1]->area < SPECK * pieces[0]->area)
        kept--;
    for (size_t i = 0; i < kept; i++)
        pieces[i]->state = FREE;
    return kept;
}

static int belongs(const gd_run *piece, gd_box body, int is_limb)
{
    gd_box own = piece->extent;
    int32_t height = most(body.bottom, own.bottom) - least(body.top, own.top);
    int32_t body_height = body.bottom - body.top, own_height = own.bottom - own.top;
    double middle = piece->moment / piece->area, reach = SIDEWAYS_GAP * height;
    if (height > body_height + 1)
        return is_limb && height - body_height - own_height <= VERTICAL_GAP * height
               && body.left - reach <= middle && middle <= body.right + reach;
    /* A tall piece beside the body is someone else. */
    if (is_limb && own_height < 0.6 * height)
        return own.left < body.right + reach && own.right > body.left - reach;
    return body.left <= middle && middle < body.right;
}

/* From the first of the pieces, adds whatever is stacked with it or lies inside. */
static gd_box grow(gd_run **pieces, size_t count)
{
    gd_box body = pieces[0]->extent;
    pieces[0]->state = CORE;
    for (int grown = 1; grown;) {
        grown = 0;
        for (size_t i = 1; i < count; i++) {
            int is_limb = pieces[i]->area >= LIMB * pieces[0]->area;
            if (pieces[i]->state == FREE && belongs(pieces[i], body, is_limb)) {
                pieces[i]->state = is_limb ? CORE : FRAGMENT;
                body = united(body, pieces[i]->extent);
                grown = 1;
            }
        }
    }
    return body;
}

/* A fragment of the body has a larger piece within reach, and a speck in its box has not. */
static int lies_near_core(const gd_run *runs, size_t count, gd_box box, double reach)
{
    for (size_t i = 0; i < count && runs[i].box.top < box.bottom + reach; i++) {
        gd_box own = runs[i].box;
        if (own.bottom > box.top - reach && own.left < box.right + reach
            && own.right > box.left - reach && runs[runs[i].root].state == CORE)
            return 1;
    }
    return 0;
}

GD_INLINE float overlap(float start, float end, float from, float to)
{
    float shared = (end < to ? end : to) - (start > from ? start : from);
    return shared > 0 ? shared : 0;
}

/* Each output pixel is the share of a square of the source that the body covers. The square is
 * at least one source pixel wide, which interpolates when enlarging. Only `columns` are drawn,
 * a constant, starting from `first`. */
GD_INLINE void draw_columns(const gd_run *runs, size_t count, const gd_body *body, int first,
                            int columns, uint8_t *restrict frame)
{
    float sums[GD_FRAME * GD_FRAME], starts[GD_FRAME], ends[GD_FRAME];
    float height = (float)(body->box.bottom - body->box.top), step = height / GD_FRAME;
    float side = step > 1 ? step : 1, froms[GD_FRAME + 1], scales[GD_FRAME];
    for (int u = 0; u < columns; u++) {
        float across = (float)(first + u) - 0.5f * (GD_FRAME - 1);
        starts[u] = (float)body->centre_x + 0.5f + across * step - side / 2;
        ends[u] = starts[u] + side;
    }
    for (int v = 0; v < GD_FRAME; v++) {
        froms[v] = ((float)v + 0.5f) * step - side / 2;
        scales[v] = 255 / side / overlap(0, height, froms[v], froms[v] + side);
    }
    froms[GD_FRAME] = height;
    memset(sums, 0, (size_t)(GD_FRAME * columns) * sizeof(float));

    for (size_t i = 0, highest = 0; i < count; i++) {
        if (runs[runs[i].root].state != CORE && runs[runs[i].root].state != FRAGMENT)
            continue;
        float left = (float)runs[i].box.left, right = (float)runs[i].box.right;
        float y = (float)(runs[i].box.top - body->box.top);
        while (froms[highest] + side <= y)
            highest++;
        for (size_t v = highest; froms[v] < y + 1; v++) {
            float share = overlap(y, y + 1, froms[v], froms[v] + side);
            float *row = sums + v * (size_t)columns;
            GD_AS_VECTOR
            for (int u = 0; u < columns; u++)
                row[u] += share * overlap(left, right, starts[u], ends[u]);
        }
    }
    memset(frame, 0, GD_FRAME * GD_FRAME);
    for (int v = 0; v < GD_FRAME; v++)
        for (int u = 0; u < columns; u++)
            frame[v * GD_FRAME + first + u] =
                (uint8_t)least(255, (int32_t)(sums[v * columns + u] * scales[v] + 0.5f));
}

/* Most bodies lie within half of the frame. */
GD_CLONED static void draw(const gd_run *runs, size_t count, const gd_body *body, uint8_t *frame)
{
    double scale = (double)GD_FRAME / (body->box.bottom - body->box.top);
    double left = (body->box.left - 1 - body->centre_x) * scale + GD_FRAME / 2 - 0.5;
    double right = (body->box.right - body->centre_x) * scale + GD_FRAME / 2 + 0.5;
    if (left >= 0 && left <= GD_FRAME / 2 && right <= (int)left + GD_FRAME / 2)
        draw_columns(runs, count, body, (int)left, GD_FRAME / 2, frame);
    else
        draw_columns(runs, count, body, 0, GD_FRAME, frame);
}

size_t gd_find_bodies(gd_run *runs, size_t count, size_t room, gd_body *bodies, uint8_t *frames)
{
    gd_run *pieces[MOST_PIECES];
    gd_connect(runs, count, 1);
    size_t ranked = rank_pieces(runs, count, pieces), found = 0;
    for (size_t seed = 0; seed < ranked && found < room; seed++) {
        if (pieces[seed]->state != FREE)
            continue;
        gd_body body = {grow(pieces + seed, ranked - seed), 0, 0.0};
        int32_t height = body.box.bottom - body.box.top;
        for (size_t i = seed; i < ranked && height >= MIN_HEIGHT; i++) {
            gd_run *piece = pieces[i];
            if (piece->state == FRAGMENT && !lies_near_core(runs, count, piece->extent, SIDEWAYS_GAP * height))
                piece->state = TAKEN;
            if (piece->state == CORE || piece->state == FRAGMENT) {
                body.area += piece->area;
                body.centre_x += piece->moment;
            }
        }
        if (height >= MIN_HEIGHT) {
            body.centre_x /= body.area;
            draw(runs, count, &body, frames + found * GD_FRAME * GD_FRAME);
            bodies[found++] = body;
        }
        for (size_t i = seed; i < ranked; i++)
            if (pieces[i]->state != FREE)
                pieces[i]->state = TAKEN;
    }
    return found;
}
