/* The bank with 8-bit products, so the states and the activations are rounded to bytes too.
 * Include after bank.h, and after a layer of integers:
 *
 *   ivec           LANES sums, or LANES groups of four bytes
 *   i_zero, i_load, i_set_groups, i_sub, i_abs
 *   add_products   adds to each sum the products of a group of ours with a signed group
 *   to_floats      the sums
 *   store_bytes    rounds GD_PAD floats, times a scale, plus a shift
 *   STATE_TOP, STATE_OFFSET, ACTIVE_TOP    what our bytes may hold
 *   SUM_TOP        what a sum may end at. On the way there, it may wrap round
 *   BYTE_ROWS, BYTE_COLUMNS    a tile's size: a divisor of GD_TILE_ROWS, and 2 or more
 */
#include <math.h>

#define LOG2_E 1.44269504f

/* Narrow sums are widened after this many units, so that more units need no coarser bytes. */
#define SPAN (SUM_TOP < INT32_MAX ? 64 : 1 << 16)

static inline size_t span_from(size_t unit, size_t units)
{
    return units - unit < SPAN ? units - unit : SPAN;
}

/* 2^x to a ten-thousandth, which is finer than the bytes that it becomes. */
TARGET GD_INLINE vec rough_power_of_two(vec x)
{
    x = v_min(v_max(x, v_set(LOG2_E * GD_LOWEST_EXPONENT)), v_set(0.0f));
    vec n = v_round(x), r = v_fma(n, v_set(-1.0f), x);
    vec series = v_fma(v_fma(r, v_set(0.05517166f), v_set(0.24261113f)), r, v_set(0.69326097f));
    return v_times_power_of_two(v_fma(series, r, v_set(0.99992807f)), n);
}

/* multiply_tile for bytes: left is (BYTE_ROWS, pitch), right (depth / 4, stride, 4).
 * The depth is a multiple of GD_PAD, and not zero. */
TARGET GD_INLINE void multiply_bytes(ivec tile[BYTE_ROWS][BYTE_COLUMNS], const uint8_t *left,
                                     size_t pitch, const int8_t *right, size_t stride,
                                     size_t depth, size_t columns)
{
    const uint8_t *end = left + depth;
    do {
        GD_UNROLLED
        for (size_t i = 0; i < GD_PAD; i += 4, right += 4 * stride) {
            ivec row[BYTE_COLUMNS];
            for (size_t c = 0; c < columns; c++)
                row[c] = i_load(right + 4 * c * LANES);
            for (size_t r = 0; r < BYTE_ROWS; r++) {
                int32_t four;
                memcpy(&four, left + r * pitch + i, sizeof four);
                for (size_t c = 0; c < columns; c++)
                    tile[r][c] = add_products(tile[r][c], i_set_groups(four), row[c]);
            }
        }
    } while ((left += GD_PAD) < end);
}

TARGET GD_INLINE float largest_of(const float *values, size_t count)
{
    vec largest = v_set(1e-20f);
    for (size_t i = 0; i < count; i += LANES)
        largest = v_max(largest, v_abs(v_load(values + i)));
    return v_highest(largest);
}

/* The squared length of the longest centre's bytes, which its bias tells. */
TARGET GD_INLINE float longest_centre(const gd_byte_bank *bank, const float *floats)
{
    float lowest = 0.0f, scale = floats[bank->units];
    for (size_t j = 0; SUM_TOP < INT32_MAX && j < bank->units; j++)
        lowest = floats[j] < lowest && floats[j] > -INFINITY ? floats[j] : lowest;
    return -lowest / bank->sharpness / scale / scale;
}

/* The same for any span of a column of weights (units / 4, axes, 4). */
TARGET GD_INLINE float longest_column(const int8_t *weights, size_t units, size_t axes)
{
    vec longest = v_set(0.0f);
    for (size_t j = 0; SUM_TOP < INT32_MAX && j < units; j += SPAN)
        for (size_t at = 0; at < axes; at += LANES) {
            vec squares = v_set(0.0f);
            for (size_t i = j, end = j + span_from(j, units); i < end; i += GD_PAD)
                GD_UNROLLED
                for (size_t k = i; k < i + GD_PAD; k += 4) {
                    ivec sizes = i_abs(i_load(weights + k * axes + 4 * at));
                    squares = v_add(squares, to_floats(add_products(i_zero(), sizes, sizes)));
                }
            longest = v_max(longest, squares);
        }
    return v_highest(longest);
}

/* How long a vector may be before it is rounded, if its product with one of that squared length
 * is to end within SUM_TOP. Rounding adds at most a half to each element, and at most doubles it. */
static inline float room_beside(float squared, size_t depth)
{
    float room = (float)SUM_TOP / sqrtf(squared + 1), less = room - sqrtf((float)depth) / 2;
    return less > room / 2 ? less : room / 2;
}

/* A step that keeps one sample's activations within ACTIVE_TOP, and each span within `room`. */
TARGET GD_INLINE float step_for(const float *active, size_t units, float room)
{
    if (SUM_TOP == INT32_MAX)
        return largest_of(active, units) / ACTIVE_TOP;
    float longest = 1e-36f;
    for (size_t j = 0; j < units; j += SPAN) {
        float squared = overlap(active + j, active + j, span_from(j, units));
        longest = squared > longest ? squared : longest;
    }
    return sqrtf(longest) / (room < ACTIVE_TOP ? room : ACTIVE_TOP);
}

TARGET GD_INLINE void to_bytes(const float *values, size_t count, float step, float offset,
                               uint8_t *out)
{
    vec scale = v_set(1 / step), shift = v_set(offset);
    for (size_t i = 0; i < count; i += GD_PAD)
        store_bytes(out + i, values + i, scale, shift);
}

/* Some columns of the exponents of 2, less each sample's own term. */
TARGET GD_INLINE void exponents_of(const uint8_t *states, size_t rows, size_t axes,
                                   const int8_t *centres, const float *biases, float scale,
                                   size_t units, size_t columns, float *out)
{
    ivec undo_offset[BYTE_COLUMNS], offsets = i_set_groups((int32_t)(STATE_OFFSET * 0x01010101u));
    vec own[BYTE_COLUMNS];
    for (size_t c = 0; c < columns; c++)
        undo_offset[c] = i_zero();
    for (size_t i = 0; STATE_OFFSET && i < axes; i += 4)
        for (size_t c = 0; c < columns; c++)
            undo_offset[c] =
                add_products(undo_offset[c], offsets, i_load(centres + i * units + 4 * c * LANES));
    for (size_t c = 0; c < columns; c++) {
        undo_offset[c] = i_sub(i_zero(), undo_offset[c]);
        own[c] = v_mul(v_set(LOG2_E), v_load(biases + c * LANES));
    }
    for (size_t t = 0; t < rows; t += BYTE_ROWS) {
        ivec tile[BYTE_ROWS][BYTE_COLUMNS];
        for (size_t r = 0; r < BYTE_ROWS; r++)
            for (size_t c = 0; c < columns; c++)
                tile[r][c] = undo_offset[c];
        multiply_bytes(tile, states + t * axes, axes, centres, units, axes, columns);
        for (size_t r = 0; r < BYTE_ROWS; r++)
            for (size_t c = 0; c < columns; c++)
                v_store(out + (t + r) * units + c * LANES,
                        v_fma(to_floats(tile[r][c]), v_set(LOG2_E * scale), own[c]));
    }
}

/* From a chunk's exponents to its filtered activations, in place. That needs little memory, so it
 * also fetches the `size` bytes of the coming network. */
TARGET static void activate_rows(const drive *d, const gd_trajectory *walk, size_t start,
                                 size_t rows, size_t units, const int8_t *coming, size_t size)
{
    const float *previous = d->last;
    size_t fetched = 0;
    for (size_t t = 0; t < rows; t++) {
        float *row = d->active + t * units;
        vec own = v_set(LOG2_E * d->x.biases[start + t]);
        vec pole = v_set(walk->restarts[start + t] ? 0.0f : d->pole);
        for (size_t j = 0; j < units; j += LANES) {
            vec now = rough_power_of_two(v_add(own, v_load(row + j)));
            v_store(row + j, v_fma(pole, v_load(previous + j), now));
        }
        for (size_t end = fetched + size / rows; fetched < end && fetched < size; fetched += GD_ALIGNMENT)
            __builtin_prefetch(coming + fetched, 0, 2);
        previous = row;
    }
    memcpy(d->last, previous, units * sizeof(float));
}

/* What one span of units leaves of the motion, on some columns. If it `is_last`, the sizes of that
 * are summed; otherwise it is written to `rest`, which may be the motion. */
TARGET GD_INLINE vec byte_misfit(const uint8_t *active, const float *scales, const int8_t *weights,
                                 const float *motion, size_t rows, size_t span, size_t units,
                                 size_t axes, size_t columns, int is_last, float *rest)
{
    vec total = v_set(0.0f);
    for (size_t t = 0; t < rows; t += BYTE_ROWS) {
        ivec tile[BYTE_ROWS][BYTE_COLUMNS];
        for (size_t r = 0; r < BYTE_ROWS; r++)
            for (size_t c = 0; c < columns; c++)
                tile[r][c] = i_zero();
        multiply_bytes(tile, active + t * units, units, weights, axes, span, columns);
        for (size_t r = 0; r < BYTE_ROWS; r++) {
            vec sum = v_set(0.0f);
            for (size_t c = 0; c < columns; c++) {
                size_t at = (t + r) * axes + c * LANES;
                vec misfit = v_fma(to_floats(tile[r][c]), v_set(scales[t + r]), v_load(motion + at));
                if (is_last)
                    sum = c ? v_add(sum, v_abs(misfit)) : v_abs(misfit);
                else
                    v_store(rest + at, misfit);
            }
            total = v_add(total, sum);
        }
    }
    return total;
}

/* A chunk's summed error. `rest` has the size of its motion. */
TARGET GD_APART float chunk_misfit(const uint8_t *active, const float *scales, const int8_t *weights,
                                   const float *motion, size_t rows, size_t units, size_t axes,
                                   float *rest)
{
    vec total = v_set(0.0f);
    size_t j = 0;
    for (; j + SPAN < units; j += SPAN, motion = rest)
        IN_TILES(i, axes, BYTE_COLUMNS,
                 byte_misfit(active + j, scales, weights + j * axes + 4 * i, motion + i, rows, SPAN,
                             units, axes, COLUMNS, 0, rest + i))
    IN_TILES(i, axes, BYTE_COLUMNS,
             total = v_add(total, byte_misfit(active + j, scales, weights + j * axes + 4 * i,
                                              motion + i, rows, units - j, units, axes, COLUMNS,
                                              1, NULL)))
    return v_sum(total);
}

TARGET GD_APART void chunk_exponents(const uint8_t *states, size_t rows, size_t axes,
                                     const int8_t *centres, const float *biases, float scale,
                                     size_t units, float *out)
{
    IN_TILES(j, units, BYTE_COLUMNS,
             exponents_of(states, rows, axes, centres + 4 * j, biases + j, scale, units, COLUMNS,
                          out + j))
}

TARGET static void byte_bank_errors(const gd_byte_bank *bank, const gd_trajectory *walk,
                                    float pole, float *scratch, float *errors)
{
    size_t samples = walk->samples, axes = walk->axes, units = bank->units;
    int64_t offsets[2] = {0, (int64_t)units};
    gd_bank sized = {1, offsets, NULL, NULL, NULL, bank->sharpness};
    drive d = prepare_drive(&sized, walk, pole, scratch);
    float *rest = gd_aligned(scratch + gd_bank_scratch_size(&sized, walk));
    float *scales = rest + GD_CHUNK * axes;
    uint8_t *active = (uint8_t *)(scales + GD_CHUNK), *states = active + GD_CHUNK * units;

    float finest = largest_of(d.x.states, samples * axes) / STATE_TOP, rounded_by = 0.0f, longest = 0;
    for (size_t t = 0; t < samples; t++)
        longest = -d.x.biases[t] > longest ? -d.x.biases[t] : longest;
    longest = sqrtf(longest / bank->sharpness);

    for (size_t k = 0; k < bank->networks; k++) {
        const int8_t *centres = bank->bytes + 2 * (size_t)bank->places[k] * units * axes;
        const int8_t *weights = centres + units * axes;
        const float *floats = bank->floats + (size_t)bank->places[k] * (units + 2);
        float step = longest / room_beside(longest_centre(bank, floats), axes);
        step = step > finest ? step : finest;
        if (step != rounded_by)
            to_bytes(d.x.states, gd_tiled(samples) * axes, rounded_by = step, STATE_OFFSET, states);
        float scale = 2 * bank->sharpness * step * floats[units];
        float room = room_beside(longest_column(weights, units, axes), span_from(0, units));
        size_t next = (size_t)bank->places[k + 1 < bank->networks ? k + 1 : k];
        const int8_t *coming = bank->bytes + 2 * next * units * axes;
        double total = 0.0;
        memset(d.last, 0, units * sizeof(float));
        for (size_t start = 0; start < samples; start += GD_CHUNK) {
            size_t rows = samples - start < GD_CHUNK ? samples - start : GD_CHUNK;
            chunk_exponents(states + start * axes, rows, axes, centres, floats, scale, units, d.active);
            activate_rows(&d, walk, start, rows, units, coming, start ? 0 : 2 * units * axes);
            /* Each sample has its own step, because far from every centre all units are faint. */
            for (size_t t = 0; t < rows; t++)
                scales[t] = step_for(d.active + t * units, units, room);
            for (size_t t = 0; t < rows; t++) {
                to_bytes(d.active + t * units, units, scales[t], 0, active + t * units);
                scales[t] *= -floats[units + 1];
            }
            /* Rows past the end get no scale, and their motion is zero, so they add nothing. */
            for (size_t t = rows; t < gd_tiled(rows); t++)
                scales[t] = 0.0f;
            total += chunk_misfit(active, scales, weights, d.motion + start * axes, rows, units,
                                  axes, rest);
        }
        errors[k] = samples ? (float)(total / (double)samples) : 0.0f;
    }
}
