/* AVX-512 without VNNI: 8-bit products as in kernels_avx2.c. */
#include "internal.h"

#ifdef GD_X86_KERNELS
#define TARGET __attribute__((target("avx512f,avx512bw")))
#include "avx512.h"

#define STATE_TOP 63
#define STATE_OFFSET 64
#define ACTIVE_TOP 127
#define SUM_TOP INT16_MAX
#define i_sub _mm512_sub_epi16
#define add_products(sums, ours, theirs) _mm512_add_epi16(sums, _mm512_maddubs_epi16(ours, theirs))
#define to_floats(sums) _mm512_cvtepi32_ps(_mm512_madd_epi16(sums, _mm512_set1_epi16(1)))

#include "activations.h"
#include "bands.h"
#include "bank.h"
#include "byte_bank.h"
#include "learn.h"
#include "mask_head.h"
#include "patches.h"
#include "sketches.h"

const gd_kernels gd_kernels_avx512 = GD_KERNELS("avx512");
#endif
