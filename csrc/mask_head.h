/* The person model's last layers. They have so few channels that a general runtime, which fills its
 * vectors with channels, spends a third of the network's time on them. Here vectors run along a row,
 * and each layer makes a row only when the next asks for it, so all stays in cache. */

enum { HEAD_DOUBLING = 3 }; /* the layers are the features, two blocks, doubled, two blocks */

/* The latest rows of a layer, each (channels, stride), with zeros to both sides of every channel. */
typedef struct {
    float *rows;
    size_t height, width, made;
} head_layer;

typedef struct {
    const gd_mask_head *given;
    head_layer layers[GD_HEAD_LAYERS];
    const float *zeros;
    size_t stride;
} head_state;

TARGET static const float *head_row(head_state *state, size_t layer, size_t y);

/* One channel's 3 x 3 filter, from `at` in each of three rows. The tenth weight is its bias. */
TARGET GD_INLINE vec head_filtered(const float *const *rows, size_t at, const float *weights)
{
    vec sums[3];
    GD_UNROLLED
    for (size_t k = 0; k < 3; k++) {
        const float *middle = rows[k] + at;
        sums[k] = v_mul(v_load(middle - 1), v_set(weights[3 * k]));
        sums[k] = v_fma(v_load(middle), v_set(weights[3 * k + 1]), sums[k]);
        sums[k] = v_fma(v_load(middle + 1), v_set(weights[3 * k + 2]), sums[k]);
    }
    return v_add(v_add(sums[0], sums[1]), v_add(sums[2], v_set(weights[9])));
}

TARGET GD_INLINE vec head_clipped(vec x) { return v_min(v_max(x, v_set(0.0f)), v_set(6.0f)); }

/* Each channel is filtered, and a mix of them all is added to the middle row. */
TARGET static void head_block(const float *const *rows, const float *weights, size_t width,
                              size_t stride, float *out)
{
    for (size_t x = 0; x < width; x += LANES) {
        vec active[GD_HEAD_CHANNELS];
        for (size_t c = 0; c < GD_HEAD_CHANNELS; c++) {
            vec filtered = head_filtered(rows, c * stride + x, weights + c * GD_HEAD_WEIGHTS);
            active[c] = head_clipped(filtered);
        }
        for (size_t c = 0; c < GD_HEAD_CHANNELS; c++) {
            const float *mix = weights + c * GD_HEAD_WEIGHTS + GD_HEAD_FILTER;
            vec sum = v_add(v_load(rows[1] + c * stride + x), v_set(mix[GD_HEAD_CHANNELS]));
            for (size_t k = 0; k < GD_HEAD_CHANNELS; k++)
                sum = v_fma(active[k], v_set(mix[k]), sum);
            v_store(out + c * stride + x, head_clipped(sum));
        }
    }
}

/* One channel of a bilinear doubling, from the nearer and the farther of two rows. */
TARGET static void head_doubled(const float *restrict nearer, const float *restrict farther,
                                size_t width, float *restrict out)
{
#define BETWEEN(x) (0.75f * nearer[x] + 0.25f * farther[x])
    out[0] = BETWEEN(0);
    for (size_t x = 0; x + 1 < width; x++) {
        out[2 * x + 1] = 0.75f * BETWEEN(x) + 0.25f * BETWEEN(x + 1);
        out[2 * x + 2] = 0.25f * BETWEEN(x) + 0.75f * BETWEEN(x + 1);
    }
    out[2 * width - 1] = BETWEEN(width - 1);
#undef BETWEEN
}

TARGET static void head_make_row(head_state *state, size_t layer, size_t y, float *out)
{
    const gd_mask_head *given = state->given;
    size_t stride = state->stride, width = given->width;
    if (layer == 0) {
        const float *pixels = given->features + y * width * GD_HEAD_CHANNELS;
        for (size_t x = 0; x < width; x++)
            for (size_t c = 0; c < GD_HEAD_CHANNELS; c++)
                out[c * stride + x] = pixels[x * GD_HEAD_CHANNELS + c];
    } else if (layer == HEAD_DOUBLING) {
        size_t other = y % 2 ? y / 2 + 1 : y / 2 - 1;
        const float *nearer = head_row(state, layer - 1, y / 2);
        const float *farther = other < given->height ? head_row(state, layer - 1, other) : nearer;
        for (size_t at = 0; at < GD_HEAD_CHANNELS * stride; at += stride)
            head_doubled(nearer + at, farther + at, width, out + at);
    } else {
        size_t block = layer < HEAD_DOUBLING ? layer - 1 : layer - 2;
        const float *rows[3];
        for (size_t k = 0; k < 3; k++)
            rows[k] = head_row(state, layer - 1, y + k - 1);
        head_block(rows, given->blocks + block * GD_HEAD_CHANNELS * GD_HEAD_WEIGHTS,
                   state->layers[layer].width, stride, out);
    }
}

/* Rows above the first wrap around to huge numbers, and are zeros like those below the last. */
TARGET static const float *head_row(head_state *state, size_t layer, size_t y)
{
    head_layer *own = &state->layers[layer];
    size_t size = GD_HEAD_CHANNELS * state->stride;
    if (y >= own->height)
        return state->zeros;
    for (; own->made <= y; own->made++)
        head_make_row(state, layer, own->made, own->rows + own->made % GD_HEAD_ROWS * size);
    return own->rows + y % GD_HEAD_ROWS * size;
}

TARGET static void mask_logits(const gd_mask_head *given, float *scratch, float *logits)
{
    head_state state = {.given = given, .stride = 2 * given->width + GD_PAD};
    size_t size = GD_HEAD_CHANNELS * state.stride;
    memset(scratch, 0, gd_mask_scratch_size(given) * sizeof(float));
    float *first = gd_aligned(scratch) + GD_PAD;
    state.zeros = first;
    for (size_t layer = 0; layer < GD_HEAD_LAYERS; layer++) {
        size_t zoom = layer < HEAD_DOUBLING ? 1 : 2;
        float *rows = first + (1 + layer * GD_HEAD_ROWS) * size;
        state.layers[layer] = (head_layer){rows, zoom * given->height, zoom * given->width, 0};
    }
    for (size_t y = 0; y < 2 * given->height; y++) {
        const float *rows[3];
        for (size_t k = 0; k < 3; k++)
            rows[k] = head_row(&state, GD_HEAD_LAYERS - 1, y + k - 1);
        for (size_t x = 0; x < 2 * given->width; x += LANES, logits += LANES) {
            vec sum = v_set(0.0f);
            for (size_t c = 0; c < GD_HEAD_CHANNELS; c++) {
                const float *weights = given->last + c * GD_HEAD_FILTER;
                sum = v_add(sum, head_filtered(rows, c * state.stride + x, weights));
            }
            v_store(logits, sum);
        }
    }
}
