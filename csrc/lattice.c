/* The estimator bank for networks that share their centres, as those on one lattice do. Each
 * centre's activation is found once, and only the few that lie near a sample add to any error. */
#include <math.h>
#include <string.h>

#include "internal.h"

/* Centres are passed over below this exponent, where their activation is a hundred-thousandth. */
#define FAINT (-11.5f)

GD_INLINE void add_unit(const gd_lattice *bank, size_t centre, float active, float *restrict misfits)
{
    const float *weights = bank->weights;
    const int32_t *owners = bank->owners;
    for (int64_t i = bank->starts[centre], end = bank->starts[centre + 1]; i < end; i++) {
        /* Through copies, which compilers take as one vector each. */
        float sums[GD_LATTICE_AXES], own[GD_LATTICE_AXES];
        float *to = misfits + GD_LATTICE_AXES * (size_t)owners[i];
        memcpy(sums, to, sizeof sums);
        memcpy(own, weights + GD_LATTICE_AXES * i, sizeof own);
        GD_AS_VECTOR
        for (size_t j = 0; j < GD_LATTICE_AXES; j++)
            sums[j] += active * own[j];
        memcpy(to, sums, sizeof sums);
    }
}

GD_CLONED void gd_lattice_errors(const gd_lattice *bank, const gd_trajectory *walk, float pole,
                                 float *restrict misfits, double *restrict errors)
{
    float reach = sqrtf(-FAINT / bank->sharpness);
    memset(errors, 0, bank->networks * sizeof *errors);
    memset(misfits, 0, bank->networks * GD_LATTICE_AXES * sizeof *misfits);
    for (size_t t = 0; t < walk->samples; t++) {
        const float *state = walk->states + t * GD_LATTICE_AXES;
        const float *step = walk->steps + t * walk->padded_axes, kept = walk->restarts[t] ? 0 : pole;
        for (size_t k = 0; k < bank->networks; k++)
            for (size_t j = 0; j < GD_LATTICE_AXES; j++)
                misfits[k * GD_LATTICE_AXES + j] = kept * misfits[k * GD_LATTICE_AXES + j] - step[j];

        for (size_t first = 0; first < bank->count; first += GD_PAD) {
            if (bank->centres[first + GD_PAD - 1] < state[0] - reach)
                continue;
            if (bank->centres[first] > state[0] + reach)
                break;
            float exponents[GD_PAD];
            int32_t is_any_near = 0;
            GD_AS_VECTOR
            for (size_t i = 0; i < GD_PAD; i++) {
                float squared = 0;
                for (size_t j = 0; j < GD_LATTICE_AXES; j++) {
                    float away = bank->centres[j * bank->count + first + i] - state[j];
                    squared += away * away;
                }
                exponents[i] = -bank->sharpness * squared;
                is_any_near |= exponents[i] > FAINT;
            }
            for (size_t i = 0; is_any_near && i < GD_PAD; i++)
                if (exponents[i] > FAINT)
                    add_unit(bank, first + i, expf(exponents[i]), misfits);
        }
        for (size_t k = 0; k < bank->networks; k++)
            for (size_t j = 0; j < GD_LATTICE_AXES; j++)
                errors[k] += fabsf(misfits[k * GD_LATTICE_AXES + j]);
    }
    for (size_t k = 0; k < bank->networks && walk->samples; k++)
        errors[k] /= (double)walk->samples;
}
