/* The estimator bank: error[t] = pole error[t - 1] + W' S(x[t]) - step[t].
 * The filter is linear, so it runs once on the steps and then on each network's activations,
 * which are fewer than its outputs. Include after activations.h. */

/* Filters (rows, width) in place. `last` carries the filter's state from chunk to chunk. */
TARGET static void filter_rows(float *values, size_t rows, size_t width, const uint8_t *restarts,
                               float pole, float *last)
{
    const float *previous = last;
    for (size_t t = 0; t < rows; t++) {
        float *row = values + t * width;
        if (!restarts[t] && previous)
            for (size_t j = 0; j < width; j += LANES)
                v_store(row + j, v_fma(v_set(pole), v_load(previous + j), v_load(row + j)));
        previous = row;
    }
    if (last && rows)
        memcpy(last, previous, width * sizeof(float));
}

/* Adds |active weights - motion| over some output columns to each sample's vector of sums. */
TARGET GD_INLINE void add_misfit(const float *active, const float *weights, const float *motion,
                                 size_t rows, size_t units, size_t width, size_t columns,
                                 float *sums)
{
    for (size_t t = 0; t < rows; t += GD_TILE_ROWS) {
        vec tile[GD_TILE_ROWS][TILE_COLUMNS];
        for (size_t r = 0; r < GD_TILE_ROWS; r++)
            for (size_t c = 0; c < columns; c++)
                tile[r][c] = v_mul(v_set(-1.0f), v_load(motion + (t + r) * width + c * LANES));
        multiply_tile(tile, active + t * units, weights, units, width, columns);
        for (size_t r = 0; r < GD_TILE_ROWS; r++) {
            vec sum = v_load(sums + (t + r) * LANES);
            for (size_t c = 0; c < columns; c++)
                sum = v_add(sum, v_abs(tile[r][c]));
            v_store(sums + (t + r) * LANES, sum);
        }
    }
}

TARGET static void sum_misfit(const float *active, const float *weights, const float *motion,
                              size_t rows, size_t units, size_t width, float *sums)
{
    memset(sums, 0, gd_tiled(rows) * LANES * sizeof(float));
    IN_TILES(i, width, TILE_COLUMNS,
             add_misfit(active, weights + i, motion + i, rows, units, width, COLUMNS, sums))
}

/* What all estimators share along one trajectory, and the room that each then works in. */
typedef struct {
    tiled_states x;
    float pole, *motion, *active, *last, *sums;
} drive;

TARGET static drive prepare_drive(const gd_bank *bank, const gd_trajectory *walk, float pole,
                                  float *scratch)
{
    size_t samples = walk->samples, width = walk->padded_axes, most = gd_most_units(bank);
    float *motion = gd_aligned(scratch);
    float *active = motion + gd_tiled(samples) * width;
    float *last = active + GD_CHUNK * most;
    float *sums = last + most;

    memset(motion, 0, gd_tiled(samples) * width * sizeof(float));
    if (samples)
        memcpy(motion, walk->steps, samples * width * sizeof(float));
    filter_rows(motion, samples, width, walk->restarts, pole, NULL);
    tiled_states x = tile_states(walk, bank->sharpness, sums + GD_CHUNK * GD_PAD);
    return (drive){x, pole, motion, active, last, sums};
}

TARGET static float network_error(const gd_bank *bank, size_t network, const gd_trajectory *walk,
                                  const drive *d, float *trace)
{
    size_t samples = walk->samples, width = walk->padded_axes, units = gd_units(bank, network);
    const float *weights = bank->weights + (size_t)bank->offsets[network] * width;
    double total = 0.0;
    memset(d->last, 0, units * sizeof(float));
    for (size_t start = 0; start < samples; start += GD_CHUNK) {
        size_t rows = samples - start < GD_CHUNK ? samples - start : GD_CHUNK;
        activate(bank, network, &d->x, start, rows, d->active);
        if (d->pole != 0)
            filter_rows(d->active, rows, units, walk->restarts + start, d->pole, d->last);
        sum_misfit(d->active, weights, d->motion + start * width, rows, units, width, d->sums);

        vec chunk = v_set(0.0f);
        for (size_t t = 0; t < rows; t++)
            chunk = v_add(chunk, v_load(d->sums + t * LANES));
        total += v_sum(chunk);
        for (size_t t = 0; trace && t < rows; t++)
            trace[start + t] = v_sum(v_load(d->sums + t * LANES));
    }
    return samples ? (float)(total / (double)samples) : 0.0f;
}

TARGET static void bank_errors(const gd_bank *bank, const gd_trajectory *walk, float pole,
                               float *scratch, float *errors, float *traces)
{
    drive driven = prepare_drive(bank, walk, pole, scratch);
    for (size_t k = 0; k < bank->networks; k++) {
        float *trace = traces ? traces + k * walk->samples : NULL;
        errors[k] = network_error(bank, k, walk, &driven, trace);
    }
}
