#include "internal.h"

#ifdef GD_X86_KERNELS
#include <immintrin.h>

#define TARGET __attribute__((target("avx2,fma")))
#define LANES 8
#define TILE_COLUMNS 3
typedef __m256 vec;

#define v_set _mm256_set1_ps
#define v_load _mm256_loadu_ps
#define v_store _mm256_storeu_ps
#define v_add _mm256_add_ps
#define v_mul _mm256_mul_ps
#define v_fma _mm256_fmadd_ps
#define v_min _mm256_min_ps
#define v_max _mm256_max_ps
#define v_abs(x) _mm256_andnot_ps(_mm256_set1_ps(-0.0f), x)
#define v_round(x) _mm256_round_ps(x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC)

TARGET GD_INLINE float v_sum(vec x)
{
    __m128 four = _mm_add_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1));
    __m128 two = _mm_add_ps(four, _mm_movehl_ps(four, four));
    return _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)));
}

TARGET GD_INLINE vec v_times_power_of_two(vec x, vec n)
{
    __m256i exponent = _mm256_add_epi32(_mm256_cvtps_epi32(n), _mm256_set1_epi32(127));
    return _mm256_mul_ps(x, _mm256_castsi256_ps(_mm256_slli_epi32(exponent, 23)));
}

TARGET GD_INLINE float v_highest(vec x)
{
    __m128 four = _mm_max_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1));
    __m128 two = _mm_max_ps(four, _mm_movehl_ps(four, four));
    return _mm_cvtss_f32(_mm_max_ss(two, _mm_movehdup_ps(two)));
}

/* Bytes are multiplied in pairs, which would saturate if ours had more than 7 bits. Each lane
 * keeps two sums of 16 bits, because widening every product would halve the speed. */
#define BYTE_ROWS 2
#define BYTE_COLUMNS 4
#define STATE_TOP 63
#define STATE_OFFSET 64
#define ACTIVE_TOP 127
#define SUM_TOP INT16_MAX
typedef __m256i ivec;

#define i_zero _mm256_setzero_si256
#define i_load(from) _mm256_loadu_si256((const ivec *)(from))
#define i_set_groups _mm256_set1_epi32
#define i_sub _mm256_sub_epi16
#define i_abs _mm256_abs_epi8
#define to_floats(sums) _mm256_cvtepi32_ps(_mm256_madd_epi16(sums, _mm256_set1_epi16(1)))

/* With _mm256_add_epi16, GCC regroups the sums or copies them about, which costs a third more. */
TARGET GD_INLINE ivec add_products(ivec sums, ivec ours, ivec theirs)
{
    __asm__("vpaddw %1, %0, %0" : "+x"(sums) : "x"(_mm256_maddubs_epi16(ours, theirs)));
    return sums;
}

TARGET GD_INLINE void store_bytes(uint8_t *to, const float *from, vec scale, vec shift)
{
    ivec first = _mm256_cvtps_epi32(v_fma(v_load(from), scale, shift));
    ivec second = _mm256_cvtps_epi32(v_fma(v_load(from + LANES), scale, shift));
    ivec halves = _mm256_packs_epi32(first, second);
    __m128i mixed = _mm_packus_epi16(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1));
    _mm_storeu_si128((__m128i *)to, _mm_shuffle_epi32(mixed, _MM_SHUFFLE(3, 1, 2, 0)));
}

#include "activations.h"
#include "bands.h"
#include "bank.h"
#include "byte_bank.h"
#include "learn.h"
#include "mask_head.h"
#include "patches.h"
#include "sketches.h"

const gd_kernels gd_kernels_avx2 = GD_KERNELS("avx2");
#endif
