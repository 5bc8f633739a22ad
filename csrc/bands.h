/* Compares a walk's energy images with people's, band by band. Include after activations.h. */

/* The product of two vectors or, if `apart`, their squared distance. */
TARGET GD_INLINE float compared(const float *one, const float *other, size_t size, int apart)
{
    vec sums[2] = {v_set(0.0f), v_set(0.0f)};
    size_t i = 0;
    for (; i + 2 * LANES <= size; i += 2 * LANES)
        for (size_t k = 0; k < 2; k++) {
            vec a = v_load(one + i + k * LANES), b = v_load(other + i + k * LANES);
            if (apart)
                a = b = v_fma(v_set(-1.0f), a, b);
            sums[k] = v_fma(a, b, sums[k]);
        }
    float sum = v_sum(v_add(sums[0], sums[1]));
    for (; i < size; i++)
        sum += apart ? (one[i] - other[i]) * (one[i] - other[i]) : one[i] * other[i];
    return sum;
}

TARGET static void compare_bands(const gd_bands *people, const float *probe, int apart, float *out)
{
    size_t size = people->size, count = people->count;
    for (size_t band = 0; band < people->bands; band++, probe += size)
        for (size_t k = band * count; k < (band + 1) * count; k++)
            out[k] = apart ? compared(people->vectors + k * size, probe, size, 1)
                           : compared(people->vectors + k * size, probe, size, 0);
}

/* softness log(1 + exp(x / softness)), for x = value - level. */
TARGET static void soft_excess(const float *values, size_t count, float level, float softness,
                               float *out)
{
    for (size_t start = 0; start < count; start += GD_PAD) {
        size_t size = (count - start < GD_PAD ? count - start : GD_PAD) * sizeof(float);
        float own[GD_PAD] = {0};
        memcpy(own, values + start, size);
        for (size_t i = 0; i < GD_PAD; i += LANES) {
            vec above = v_add(v_load(own + i), v_set(-level));
            vec tail = v_exp(v_mul(v_abs(above), v_set(-1 / softness)));
            /* log(1 + tail) / tail, fitted from 0 to 1 to within a millionth. */
            static const float fit[] = {-0.00857474f, 0.04421585f, -0.10785826f, 0.17757534f,
                                        -0.24499886f, 0.33276248f, -0.49997457f, 0.99999981f};
            vec ratio = v_set(0.0f);
            for (size_t k = 0; k < sizeof fit / sizeof *fit; k++)
                ratio = v_fma(ratio, tail, v_set(fit[k]));
            v_store(own + i, v_fma(v_mul(v_set(softness), tail), ratio, v_max(above, v_set(0.0f))));
        }
        memcpy(out + start, own, size);
    }
}
