/* AVX-512 with VNNI, which multiplies four unsigned by four signed bytes in each lane. */
#include "internal.h"

#ifdef GD_X86_KERNELS
#define TARGET __attribute__((target("avx512f,avx512bw,avx512vnni")))
#include "avx512.h"

#define STATE_TOP 127
#define STATE_OFFSET 128
#define ACTIVE_TOP 255
#define SUM_TOP INT32_MAX
#define i_sub _mm512_sub_epi32
#define to_floats _mm512_cvtepi32_ps

/* _mm512_dpbusd_epi32, which GCC 12 surrounds with a copy of every accumulator. */
TARGET GD_INLINE ivec add_products(ivec sum, ivec unsigned_bytes, ivec signed_bytes)
{
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(unsigned_bytes), "v"(signed_bytes));
    return sum;
}

#include "activations.h"
#include "bands.h"
#include "bank.h"
#include "byte_bank.h"
#include "learn.h"
#include "mask_head.h"
#include "patches.h"

TARGET static void sketch_scores(const int8_t *sketches, size_t count, const int8_t *probe,
                                 int32_t floor, int32_t *scores)
{
    enum { ROWS = GD_SKETCH_AXES / 4 };
    ivec offset = _mm512_set1_epi8((char)STATE_OFFSET), zero = _mm512_setzero_si512();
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

const gd_kernels gd_kernels_avx512_vnni = GD_KERNELS("avx512-vnni");
#endif
