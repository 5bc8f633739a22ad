/* Shared by the core's own files. */
#ifndef GAITDYN_INTERNAL_H
#define GAITDYN_INTERNAL_H

#include "gaitdyn.h"

/* Vector kernels need per-function targets and the compiler's own CPU detection. */
#if defined(__x86_64__) && defined(__GNUC__)
#define GD_X86_KERNELS 1
extern const gd_kernels gd_kernels_avx2, gd_kernels_avx512, gd_kernels_avx512_vnni;
#endif
#if defined(__aarch64__) && defined(__GNUC__)
#define GD_ARM_KERNELS 1
extern const gd_kernels gd_kernels_neon, gd_kernels_neon_dot;
/* Either every CPU of the target has dot products, as Apple's do, or Linux can be asked. */
#if defined(__ARM_FEATURE_DOTPROD) || (defined(__linux__) && (!defined(__clang__) || __clang_major__ >= 16))
#define GD_ARM_DOT_KERNELS 1
#endif
#endif
extern const gd_kernels gd_kernels_portable;

#define GD_KERNELS(name) \
    {name, bank_errors, learn, byte_bank_errors, sketch_scores, patch_product, compare_bands, \
     soft_excess, mask_logits}

#if defined(__GNUC__)
#define GD_INLINE static inline __attribute__((always_inline))
/* Not inlined, so that its loops have the registers to themselves. */
#define GD_APART static __attribute__((noinline))
#define GD_UNROLLED _Pragma("GCC unroll 4")
/* For a loop as short as a vector, which GCC would otherwise unroll into scalars. */
#define GD_AS_VECTOR _Pragma("GCC unroll 1")
#else
#define GD_INLINE static inline
#define GD_APART static
#define GD_UNROLLED
#define GD_AS_VECTOR
#endif

/* For a loop whose arrays do not overlap, and are too many for the compiler to check. */
#if defined(__GNUC__) && !defined(__clang__)
#define GD_INDEPENDENT _Pragma("GCC ivdep")
#else
#define GD_INDEPENDENT
#endif

/* A plain loop over pixels, compiled for AVX2 as well. Both give the same result. */
#if defined(GD_X86_KERNELS) && defined(__GLIBC__) && !defined(__clang__)
#define GD_CLONED __attribute__((target_clones("avx2", "default")))
#else
#define GD_CLONED
#endif

/* Samples in a register tile, and in a pass over one network (which keeps a pass in cache). */
#define GD_TILE_ROWS 4
#define GD_CHUNK 96

/* The mask head's layers are its features, their doubling and the blocks. Each keeps a few rows. */
#define GD_HEAD_LAYERS (GD_HEAD_BLOCKS + 2)
#define GD_HEAD_ROWS 4

/* Runs `call` from each `at` on COLUMNS vectors, a constant of up to `most`, until `size`. */
#define IN_TILES(at, size, most, call)                                                             \
    for (size_t at = 0; at < (size);) {                                                            \
        size_t left = ((size) - at) / LANES;                                                       \
        if (left >= most && left != most + 1) { enum { COLUMNS = most }; call; at += most * LANES; } \
        else if (left >= 2) { enum { COLUMNS = 2 }; call; at += 2 * LANES; }                       \
        else { enum { COLUMNS = 1 }; call; at += LANES; }                                          \
    }

/* Activations stop falling here, far below any effect, so that nothing turns denormal. */
#define GD_LOWEST_EXPONENT (-40.0f)

/* Scratch is moved up to the next cache line. */
#define GD_ALIGNMENT 64

static inline size_t gd_tiled(size_t samples)
{
    return (samples + GD_TILE_ROWS - 1) / GD_TILE_ROWS * GD_TILE_ROWS;
}

/* How many samples' activations the identifier keeps from one replay to the next. */
static inline size_t gd_held_samples(size_t samples, size_t units)
{
    size_t most = GD_CHUNK + ((size_t)1 << 20) / (units + 1);
    return gd_tiled(samples < most ? samples : most);
}

static inline size_t gd_units(const gd_bank *bank, size_t network)
{
    return (size_t)(bank->offsets[network + 1] - bank->offsets[network]);
}

static inline size_t gd_most_units(const gd_bank *bank)
{
    size_t most = 0;
    for (size_t k = 0; k < bank->networks; k++)
        if (gd_units(bank, k) > most)
            most = gd_units(bank, k);
    return most;
}

#define GD_PI 3.14159265358979323846

/* Unlike fmaxf and fminf, these are one instruction. If either is NaN, they give the second. */
GD_INLINE float larger(float a, float b) { return a > b ? a : b; }
GD_INLINE float smaller(float a, float b) { return a < b ? a : b; }

GD_INLINE float gd_sum_of_eight(const float *x)
{
    return ((x[0] + x[4]) + (x[2] + x[6])) + ((x[1] + x[5]) + (x[3] + x[7]));
}

static inline float *gd_aligned(float *scratch)
{
    return scratch + (GD_ALIGNMENT - (uintptr_t)scratch % GD_ALIGNMENT) / sizeof(float);
}

#endif
