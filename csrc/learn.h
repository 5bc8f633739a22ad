/* The identifier and its adaptive law, with S = S(x[t]):
 *   error = pole error + W' S - step[t]
 *   W     = (1 - leak) W - gain / (DAMPING + S'S) S error'
 * W is read and written once for a block of samples. Within it, what an earlier sample's update
 * adds to W' S is that sample's error times a number, so the law stays exact.
 * Include after activations.h. */

/* Bounds the update where no unit is near the state. */
#define DAMPING 1e-3f

/* Fainter units count as silent, so that their products do not turn denormal. */
#define NEGLIGIBLE 1e-6f

/* GD_TILE_ROWS samples, as the weights that the block starts with and their errors see them. */
typedef struct {
    const float *active, *steps;
    size_t rows;
    float poles[GD_TILE_ROWS];                 /* zero where the error starts again */
    float kept[GD_TILE_ROWS + 1];              /* what the leak leaves after so many samples */
    float echoes[GD_TILE_ROWS][GD_TILE_ROWS];  /* of an earlier error in a later one */
    float into_weights[GD_TILE_ROWS], into_mean[GD_TILE_ROWS];
} block;

/* to = kept to + the sum over the block of share S error'. */
TARGET GD_INLINE void add_errors(float *to, float kept, const block *b, const float *shares,
                                 vec errors[GD_TILE_ROWS][TILE_COLUMNS], size_t units,
                                 size_t width, size_t columns)
{
    vec pulls[GD_TILE_ROWS][TILE_COLUMNS];
    const float *restrict active = b->active;
    for (size_t r = 0; r < GD_TILE_ROWS; r++)
        for (size_t c = 0; c < columns; c++)
            pulls[r][c] = v_mul(v_set(shares[r]), errors[r][c]);
    for (size_t j = 0; j < units; j++) {
        vec row[TILE_COLUMNS];
        for (size_t c = 0; c < columns; c++)
            row[c] = v_mul(v_set(kept), v_load(to + j * width + c * LANES));
        for (size_t r = 0; r < GD_TILE_ROWS; r++)
            for (size_t c = 0; c < columns; c++)
                row[c] = v_fma(v_set(active[r * units + j]), pulls[r][c], row[c]);
        for (size_t c = 0; c < columns; c++)
            v_store(to + j * width + c * LANES, row[c]);
    }
}

/* One block, for `columns` vectors of outputs from `first`. `mean` is NULL in the transient. */
TARGET GD_INLINE void adapt(const block *b, size_t units, size_t width, size_t first,
                            size_t columns, float *error, float *weights, float *mean)
{
    vec tile[GD_TILE_ROWS][TILE_COLUMNS];
    for (size_t r = 0; r < GD_TILE_ROWS; r++)
        for (size_t c = 0; c < columns; c++)
            tile[r][c] = v_set(0.0f);
    multiply_tile(tile, b->active, weights + first, units, width, columns);
    for (size_t c = 0; c < columns; c++) {
        size_t at = first + c * LANES;
        vec now = v_load(error + at);
        for (size_t r = 0; r < GD_TILE_ROWS; r++) {
            vec step = r < b->rows ? v_load(b->steps + r * width + at) : v_set(0.0f);
            now = v_fma(v_set(b->poles[r]), now, v_mul(v_set(-1.0f), step));
            now = v_fma(v_set(b->kept[r]), tile[r][c], now);
            for (size_t s = 0; s < r; s++)
                now = v_fma(v_set(b->echoes[r][s]), tile[s][c], now);
            tile[r][c] = now;
        }
        v_store(error + at, now);
    }
    add_errors(weights + first, b->kept[b->rows], b, b->into_weights, tile, units, width, columns);
    if (mean)
        add_errors(mean + first, 1.0f, b, b->into_mean, tile, units, width, columns);
}

/* `stays` is, for each sample, the share of the time mean that the weights just after it make. */
TARGET static block block_at(const gd_trajectory *walk, const gd_law *law, size_t t,
                             const float *active, size_t units, const float *stays)
{
    block b = {.active = active, .steps = walk->steps + t * walk->padded_axes, .kept = {1.0f}};
    b.rows = walk->samples - t < GD_TILE_ROWS ? walk->samples - t : GD_TILE_ROWS;
    for (size_t r = 0; r < GD_TILE_ROWS; r++)
        b.kept[r + 1] = b.kept[r] * (1.0f - law->leak);
    for (size_t s = 0; s < b.rows; s++) {
        const float *own = active + s * units;
        float rate = -law->gain / (DAMPING + overlap(own, own, units));
        b.poles[s] = t + s == 0 || walk->restarts[t + s] ? 0.0f : law->pole;
        b.into_weights[s] = rate * b.kept[b.rows - 1 - s];
        b.into_mean[s] = rate * stays[t + s];
        for (size_t r = s + 1; r < b.rows; r++)
            b.echoes[r][s] = rate * b.kept[r - 1 - s] * overlap(own, active + r * units, units);
    }
    return b;
}

TARGET static void learn(const gd_bank *bank, const gd_trajectory *walk, const gd_law *law,
                         float *scratch, float *mean_weights)
{
    size_t samples = walk->samples, width = walk->padded_axes, units = gd_units(bank, 0);
    size_t held = gd_held_samples(samples, units);
    float *weights = gd_aligned(scratch), *error = weights + units * width, *active = error + width;
    float *stays = active + held * units, keep = 1.0f - law->leak;
    tiled_states x = tile_states(walk, bank->sharpness, stays + samples);

    double stay = 0.0;
    for (size_t t = samples; t-- > 0;)
        stays[t] = (float)(stay = keep * stay + 1.0 / (double)samples);
    memset(weights, 0, (units + 1) * width * sizeof(float));
    for (size_t replay = 1; replay <= law->replays; replay++) {
        float *mean = replay == law->replays ? mean_weights : NULL;
        for (size_t i = 0; mean && i < units * width; i++)
            mean[i] = keep * (float)stay * weights[i];
        for (size_t t = 0; t < samples; t += GD_TILE_ROWS) {
            if (t % held == 0 && (replay == 1 || held < samples)) {
                size_t rows = samples - t < held ? samples - t : held;
                activate(bank, 0, &x, t, rows, active);
                for (size_t i = 0; i < gd_tiled(rows) * units; i++)
                    active[i] = active[i] > NEGLIGIBLE ? active[i] : 0.0f;
            }
            block b = block_at(walk, law, t, active + t % held * units, units, stays);
            IN_TILES(i, width, TILE_COLUMNS,
                     adapt(&b, units, width, i, COLUMNS, error, weights, mean))
        }
    }
}
