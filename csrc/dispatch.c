#include "internal.h"

#if defined(GD_ARM_DOT_KERNELS) && !defined(__ARM_FEATURE_DOTPROD)
#include <sys/auxv.h>
#define HAS_DOT_PRODUCTS (getauxval(AT_HWCAP) & HWCAP_ASIMDDP)
#else
#define HAS_DOT_PRODUCTS 1
#endif

const gd_kernels *gd_available_kernels(size_t index)
{
    const gd_kernels *usable[4];
    size_t count = 0;
#ifdef GD_X86_KERNELS
    if (__builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512bw"))
        usable[count++] = &gd_kernels_avx512_vnni;
    if (__builtin_cpu_supports("avx512bw"))
        usable[count++] = &gd_kernels_avx512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        usable[count++] = &gd_kernels_avx2;
#endif
#ifdef GD_ARM_DOT_KERNELS
    if (HAS_DOT_PRODUCTS)
        usable[count++] = &gd_kernels_neon_dot;
#endif
#ifdef GD_ARM_KERNELS
    usable[count++] = &gd_kernels_neon;
#endif
    usable[count++] = &gd_kernels_portable;
    return index < count ? usable[index] : NULL;
}

size_t gd_bank_scratch_size(const gd_bank *bank, const gd_trajectory *walk)
{
    return gd_tiled(walk->samples) * (walk->padded_axes + walk->axes + 1)
           + (GD_CHUNK + 1) * gd_most_units(bank) + GD_CHUNK * GD_PAD + GD_PAD;
}

size_t gd_byte_bank_scratch_size(const gd_byte_bank *bank, const gd_trajectory *walk)
{
    int64_t offsets[2] = {0, (int64_t)bank->units};
    gd_bank widened = {1, offsets, NULL, NULL, NULL, bank->sharpness};
    /* Room for one widened network, or for the states and one chunk's activations as bytes, and
     * that chunk's motion. */
    return gd_bank_scratch_size(&widened, walk) + 2 * bank->units * walk->axes + GD_PAD
           + gd_tiled(walk->samples) * walk->axes / 4 + GD_CHUNK * (bank->units + walk->axes + 1);
}

size_t gd_learn_scratch_size(const gd_bank *bank, const gd_trajectory *walk)
{
    size_t units = gd_units(bank, 0);
    return gd_tiled(walk->samples) * (walk->axes + 2) + gd_held_samples(walk->samples, units) * units
           + (units + 1) * walk->padded_axes + GD_PAD;
}

size_t gd_mask_scratch_size(const gd_mask_head *head)
{
    size_t row = GD_HEAD_CHANNELS * (2 * head->width + GD_PAD);
    return (1 + GD_HEAD_LAYERS * GD_HEAD_ROWS) * row + 2 * GD_PAD;
}
