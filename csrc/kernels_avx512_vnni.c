/* AVX-512 with 8-bit products. An instruction multiplies four unsigned by four signed bytes in
 * each lane, so the states and the activations are rounded to bytes too. */
#include "internal.h"

#ifdef GD_X86_KERNELS
#define TARGET __attribute__((target("avx512f,avx512bw,avx512vnni")))
#include "avx512.h"

#include "activations.h"
#include "bank.h"
#include "learn.h"
#include "patches.h"

/* States are stored plus this, to be unsigned. */
#define OFFSET 128

typedef __m512i ivec;

/* _mm512_dpbusd_epi32, which GCC 12 surrounds with a copy of every accumulator. */
TARGET GD_INLINE ivec add_products(ivec sum, ivec unsigned_bytes, ivec signed_bytes)
{
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(unsigned_bytes), "v"(signed_bytes));
    return sum;
}

/* multiply_tile for bytes: left is (GD_TILE_ROWS, depth), right (depth / 4, stride, 4). */
TARGET GD_INLINE void multiply_bytes(ivec tile[GD_TILE_ROWS][TILE_COLUMNS], const uint8_t *left,
                                     const int8_t *right, size_t depth, size_t stride,
                                     size_t columns)
{
    for (size_t i = 0; i < depth; i += 4) {
        ivec row[TILE_COLUMNS];
        for (size_t c = 0; c < columns; c++)
            row[c] = _mm512_loadu_si512(right + i * stride + 4 * c * LANES);
        for (size_t r = 0; r < GD_TILE_ROWS; r++) {
            int32_t four;
            memcpy(&four, left + r * depth + i, sizeof four);
            for (size_t c = 0; c < columns; c++)
                tile[r][c] = add_products(tile[r][c], _mm512_set1_epi32(four), row[c]);
        }
    }
}

/* Rounds values / scale + offset to bytes, and returns the scale that keeps them within `top`. */
TARGET GD_INLINE float to_bytes(const float *values, size_t count, float top, float offset,
                                uint8_t *out)
{
    vec largest = v_set(1e-20f);
    for (size_t i = 0; i < count; i += LANES)
        largest = v_max(largest, v_abs(v_load(values + i)));
    float scale = _mm512_reduce_max_ps(largest) / top;
    for (size_t i = 0; i < count; i += LANES) {
        ivec whole = _mm512_cvtps_epi32(v_fma(v_load(values + i), v_set(1 / scale), v_set(offset)));
        _mm_storeu_si128((__m128i *)(out + i), _mm512_cvtepi32_epi8(whole));
    }
    return scale;
}

TARGET GD_INLINE void activate_bytes(const uint8_t *states, const float *state_biases, size_t rows,
                                     size_t axes, const int8_t *centres, const float *biases,
                                     float scale, size_t units, size_t columns, float *out)
{
    ivec undo_offset[TILE_COLUMNS];
    for (size_t c = 0; c < columns; c++) {
        ivec sum = _mm512_setzero_si512();
        for (size_t i = 0; i < axes; i += 4)
            sum = _mm512_dpbusd_epi32(sum, _mm512_set1_epi8((char)OFFSET),
                                      _mm512_loadu_si512(centres + i * units + 4 * c * LANES));
        undo_offset[c] = _mm512_sub_epi32(_mm512_setzero_si512(), sum);
    }
    for (size_t t = 0; t < rows; t += GD_TILE_ROWS) {
        ivec tile[GD_TILE_ROWS][TILE_COLUMNS];
        for (size_t r = 0; r < GD_TILE_ROWS; r++)
            for (size_t c = 0; c < columns; c++)
                tile[r][c] = undo_offset[c];
        multiply_bytes(tile, states + t * axes, centres, axes, units, columns);
        for (size_t r = 0; r < GD_TILE_ROWS; r++)
            for (size_t c = 0; c < columns; c++) {
                vec bias = v_add(v_load(biases + c * LANES), v_set(state_biases[t + r]));
                vec exponent = v_fma(_mm512_cvtepi32_ps(tile[r][c]), v_set(scale), bias);
                v_store(out + (t + r) * units + c * LANES, v_exp(exponent));
            }
    }
}

TARGET GD_INLINE vec byte_misfit(const uint8_t *active, const float *scales, const int8_t *weights,
                                 const float *motion, size_t rows, size_t units, size_t axes,
                                 size_t columns)
{
    vec total = v_set(0.0f);
    for (size_t t = 0; t < rows; t += GD_TILE_ROWS) {
        ivec tile[GD_TILE_ROWS][TILE_COLUMNS];
        for (size_t r = 0; r < GD_TILE_ROWS; r++)
            for (size_t c = 0; c < columns; c++)
                tile[r][c] = _mm512_setzero_si512();
        multiply_bytes(tile, active + t * units, weights, units, axes, columns);
        for (size_t r = 0; r < GD_TILE_ROWS; r++) {
            vec sum = v_set(0.0f);
            for (size_t c = 0; c < columns; c++) {
                vec moved = v_load(motion + (t + r) * axes + c * LANES);
                vec output = _mm512_cvtepi32_ps(tile[r][c]);
                sum = v_add(sum, v_abs(_mm512_fmsub_ps(output, v_set(scales[t + r]), moved)));
            }
            total = v_add(total, sum);
        }
    }
    return total;
}

/* Runs `call` on as many vectors from `at` as fit a tile, until `size` is reached. */
#define IN_TILES(at, size, call)                                                                   \
    for (size_t at = 0; at < (size);) {                                                            \
        size_t left = ((size) - at) / LANES;                                                       \
        if (left >= 4 && left != 6) { enum { COLUMNS = 4 }; call; at += COLUMNS * LANES; }         \
        else if (left >= 3) { enum { COLUMNS = 3 }; call; at += COLUMNS * LANES; }                 \
        else { enum { COLUMNS = 1 }; call; at += COLUMNS * LANES; }                                \
    }

TARGET static void byte_bank_errors(const gd_byte_bank *bank, const gd_trajectory *walk,
                                    float pole, float *scratch, float *errors)
{
    size_t samples = walk->samples, axes = walk->axes, units = bank->units;
    int64_t offsets[2] = {0, (int64_t)units};
    gd_bank sized = {1, offsets, NULL, NULL, NULL, bank->sharpness};
    drive d = prepare_drive(&sized, walk, pole, scratch);
    float *scales = scratch + gd_bank_scratch_size(&sized, walk);
    uint8_t *active = (uint8_t *)(scales + GD_CHUNK), *states = active + GD_CHUNK * units;
    float state_scale = to_bytes(d.x.states, gd_tiled(samples) * axes, 127, OFFSET, states);

    for (size_t k = 0; k < bank->networks; k++) {
        const int8_t *centres = bank->bytes + 2 * k * units * axes;
        const int8_t *weights = centres + units * axes;
        const float *floats = bank->floats + k * (units + 2);
        float scale = 2 * bank->sharpness * state_scale * floats[units];
        double total = 0.0;
        memset(d.last, 0, units * sizeof(float));
        for (size_t start = 0; start < samples; start += GD_CHUNK) {
            size_t rows = samples - start < GD_CHUNK ? samples - start : GD_CHUNK;
            IN_TILES(j, units,
                     activate_bytes(states + start * axes, d.x.biases + start, rows, axes,
                                    centres + 4 * j, floats + j, scale, units, COLUMNS,
                                    d.active + j))
            filter_rows(d.active, rows, units, walk->restarts + start, pole, d.last);
            /* Each sample has its own scale, because far from every centre all units are faint.
             * Rows past the end get none, and their motion is zero, so they add nothing. */
            for (size_t t = 0; t < gd_tiled(rows); t++) {
                float own = to_bytes(d.active + t * units, units, 255, 0, active + t * units);
                scales[t] = t < rows ? own * floats[units + 1] : 0.0f;
            }
            IN_TILES(i, axes,
                     total += v_sum(byte_misfit(active, scales, weights + 4 * i,
                                                d.motion + start * axes + i, rows, units, axes,
                                                COLUMNS)))
        }
        errors[k] = samples ? (float)(total / (double)samples) : 0.0f;
    }
}

TARGET static void sketch_scores(const int8_t *sketches, size_t count, const int8_t *probe,
                                 int32_t floor, int32_t *scores)
{
    enum { ROWS = GD_SKETCH_AXES / 4 };
    ivec offset = _mm512_set1_epi8((char)OFFSET), zero = _mm512_setzero_si512();
    ivec own[ROWS], start = _mm512_set1_epi32(floor);
    for (size_t i = 0; i < ROWS; i++) {
        own[i] = _mm512_loadu_si512(probe + i * sizeof(ivec));
        start = _mm512_dpbusd_epi32(start, offset, own[i]);
    }
    for (size_t k = 0; k < count; k++) {
        ivec sum = _mm512_sub_epi32(zero, start);
        for (size_t i = 0; i < ROWS; i++) {
            ivec row = _mm512_loadu_si512(sketches + (k * ROWS + i) * sizeof(ivec));
            sum = _mm512_dpbusd_epi32(sum, _mm512_xor_si512(row, offset), own[i]);
        }
        scores[k] = _mm512_reduce_add_epi32(_mm512_max_epi32(sum, zero));
    }
}

const gd_kernels gd_kernels_avx512_vnni = {"avx512-vnni", bank_errors, learn, byte_bank_errors,
                                           sketch_scores, patch_product};
#endif
