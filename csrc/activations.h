/* Gaussian activations. This file, bank.h and learn.h are written once against a vector layer
 * that each kernels_*.c defines before including them: the type vec of LANES floats, the v_*
 * operations, TILE_COLUMNS (2 or more) and the function attribute TARGET. */
#include <string.h>

/* exp(x) = 2^n exp(r), with |r| <= ln(2) / 2 and exp(r) from its series to the sixth power. */
TARGET GD_INLINE vec v_exp(vec x)
{
    x = v_min(v_max(x, v_set(GD_LOWEST_EXPONENT)), v_set(0.0f));
    vec n = v_round(v_mul(x, v_set(1.44269504f)));
    vec r = v_fma(n, v_set(-0.693147181f), x);
    vec series = v_fma(r, v_set(1.0f / 720), v_set(1.0f / 120));
    series = v_fma(series, r, v_set(1.0f / 24));
    series = v_fma(series, r, v_set(1.0f / 6));
    series = v_fma(series, r, v_set(0.5f));
    series = v_fma(series, r, v_set(1.0f));
    series = v_fma(series, r, v_set(1.0f));
    return v_times_power_of_two(series, n);
}

/* tile += left (GD_TILE_ROWS, depth) times `columns` vectors of right (depth, stride).
 * Callers pass a constant for columns, so that the tile lives in registers. */
TARGET GD_INLINE void multiply_tile(vec tile[GD_TILE_ROWS][TILE_COLUMNS], const float *left,
                                    const float *right, size_t depth, size_t stride,
                                    size_t columns)
{
    for (size_t i = 0; i < depth; i++) {
        vec row[TILE_COLUMNS];
        for (size_t c = 0; c < columns; c++)
            row[c] = v_load(right + i * stride + c * LANES);
        for (size_t r = 0; r < GD_TILE_ROWS; r++) {
            vec factor = v_set(left[r * depth + i]);
            for (size_t c = 0; c < columns; c++)
                tile[r][c] = v_fma(factor, row[c], tile[r][c]);
        }
    }
}

TARGET GD_INLINE float overlap(const float *one, const float *other, size_t units)
{
    vec sum = v_set(0.0f);
    for (size_t j = 0; j < units; j += LANES)
        sum = v_fma(v_load(one + j), v_load(other + j), sum);
    return v_sum(sum);
}

/* The states padded to whole tiles, with each one's own term of the exponent. */
typedef struct {
    size_t axes;
    const float *states, *biases;
} tiled_states;

/* space holds gd_tiled(samples) * (axes + 1) floats. */
TARGET static tiled_states tile_states(const gd_trajectory *walk, float sharpness, float *space)
{
    size_t rows = gd_tiled(walk->samples), axes = walk->axes;
    float *biases = space + rows * axes;
    memset(space, 0, rows * (axes + 1) * sizeof(float));
    for (size_t t = 0; t < walk->samples; t++) {
        const float *state = walk->states + t * axes;
        vec squares = v_set(0.0f);
        size_t i = 0;
        for (; i + LANES <= axes; i += LANES)
            squares = v_fma(v_load(state + i), v_load(state + i), squares);
        float squared = v_sum(squares);
        for (; i < axes; i++)
            squared += state[i] * state[i];
        biases[t] = -sharpness * squared;
        memcpy(space + t * axes, state, axes * sizeof(float));
    }
    return (tiled_states){axes, space, biases};
}

TARGET GD_INLINE void activate_columns(const tiled_states *x, size_t start, size_t rows,
                                       const float *centres, const float *biases, size_t units,
                                       size_t columns, float *out)
{
    for (size_t t = 0; t < rows; t += GD_TILE_ROWS) {
        vec tile[GD_TILE_ROWS][TILE_COLUMNS];
        for (size_t r = 0; r < GD_TILE_ROWS; r++)
            for (size_t c = 0; c < columns; c++)
                tile[r][c] = v_add(v_load(biases + c * LANES), v_set(x->biases[start + t + r]));
        multiply_tile(tile, x->states + (start + t) * x->axes, centres, x->axes, units, columns);
        for (size_t r = 0; r < GD_TILE_ROWS; r++)
            for (size_t c = 0; c < columns; c++)
                v_store(out + (t + r) * units + c * LANES, v_exp(tile[r][c]));
    }
}

/* One network's activations at `rows` samples from `start`, as (gd_tiled(rows), units). */
TARGET static void activate(const gd_bank *bank, size_t network, const tiled_states *x,
                            size_t start, size_t rows, float *out)
{
    size_t first = (size_t)bank->offsets[network], units = gd_units(bank, network);
    const float *centres = bank->centres + first * x->axes, *biases = bank->biases + first;
    IN_TILES(j, units, TILE_COLUMNS,
             activate_columns(x, start, rows, centres + j, biases + j, units, COLUMNS, out + j))
}
