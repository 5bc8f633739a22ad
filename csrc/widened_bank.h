/* The bank on 8-bit networks, for CPUs without 8-bit products: each network is widened to floats
 * and run as usual. Include after bank.h. */

/* Undoes the grouping of gd_byte_bank: (depth / 4, width, 4) to (depth, width). */
TARGET static void widen(const int8_t *bytes, size_t depth, size_t width, float scale, float *out)
{
    for (size_t i = 0; i < depth; i += 4)
        for (size_t j = 0; j < width; j++)
            for (size_t k = 0; k < 4; k++)
                out[(i + k) * width + j] = scale * (float)bytes[i * width + 4 * j + k];
}

TARGET static void byte_bank_errors(const gd_byte_bank *bytes, const gd_trajectory *walk,
                                    float pole, float *scratch, float *errors)
{
    size_t units = bytes->units, size = units * walk->axes;
    float *centres = gd_aligned(scratch), *weights = centres + size;
    int64_t offsets[2] = {0, (int64_t)units};
    gd_bank bank = {1, offsets, centres, NULL, weights, bytes->sharpness};
    drive driven = prepare_drive(&bank, walk, pole, weights + size);

    for (size_t k = 0; k < bytes->networks; k++) {
        const int8_t *own = bytes->bytes + 2 * (size_t)bytes->places[k] * size;
        const float *floats = bytes->floats + (size_t)bytes->places[k] * (units + 2);
        widen(own, walk->axes, units, 2 * bytes->sharpness * floats[units], centres);
        widen(own + size, units, walk->axes, floats[units + 1], weights);
        bank.biases = floats;
        errors[k] = network_error(&bank, 0, walk, &driven, NULL);
    }
}
