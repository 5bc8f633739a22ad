/* The vector layer of AVX-512. */
#include <immintrin.h>

#define LANES 16
#define TILE_COLUMNS 4
typedef __m512 vec;

#define v_set _mm512_set1_ps
#define v_load _mm512_loadu_ps
#define v_store _mm512_storeu_ps
#define v_add _mm512_add_ps
#define v_mul _mm512_mul_ps
#define v_fma _mm512_fmadd_ps
#define v_min _mm512_min_ps
#define v_max _mm512_max_ps
#define v_abs _mm512_abs_ps
#define v_sum _mm512_reduce_add_ps
#define v_round(x) _mm512_roundscale_ps(x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC)
#define v_times_power_of_two _mm512_scalef_ps
#define v_highest _mm512_reduce_max_ps

#define BYTE_ROWS 4
#define BYTE_COLUMNS 4
typedef __m512i ivec;

#define i_zero _mm512_setzero_si512
#define i_load _mm512_loadu_si512
#define i_set_groups _mm512_set1_epi32
#define i_abs _mm512_abs_epi8

TARGET GD_INLINE void store_bytes(uint8_t *to, const float *from, vec scale, vec shift)
{
    ivec whole = _mm512_cvtps_epi32(v_fma(v_load(from), scale, shift));
    _mm_storeu_si128((__m128i *)to, _mm512_cvtepi32_epi8(whole));
}
