/* NEON with dot products, which multiply four signed bytes by four in each lane. */
#include "internal.h"

#ifdef GD_ARM_DOT_KERNELS
#ifdef __ARM_FEATURE_DOTPROD
#define TARGET
#elif defined(__clang__)
#define TARGET __attribute__((target("dotprod")))
#else
#define TARGET __attribute__((target("arch=armv8.2-a+dotprod")))
#endif
#include "neon.h"

#define BYTE_ROWS 4
#define BYTE_COLUMNS 4
#define STATE_TOP 127
#define STATE_OFFSET 0
#define ACTIVE_TOP 127
#define SUM_TOP INT32_MAX
typedef int32x4_t ivec;

#define as_bytes vreinterpretq_s8_s32
#define i_zero() vdupq_n_s32(0)
#define i_load(from) vreinterpretq_s32_s8(vld1q_s8(from))
#define i_set_groups vdupq_n_s32
#define i_sub vsubq_s32
#define i_abs(x) vreinterpretq_s32_s8(vabsq_s8(as_bytes(x)))
#define add_products(sums, ours, theirs) vdotq_s32(sums, as_bytes(ours), as_bytes(theirs))
#define to_floats vcvtq_f32_s32

TARGET GD_INLINE void store_bytes(uint8_t *to, const float *from, vec scale, vec shift)
{
    for (size_t i = 0; i < GD_PAD; i += 2 * LANES) {
        int16x4_t first = vmovn_s32(vcvtnq_s32_f32(v_fma(v_load(from + i), scale, shift)));
        int16x4_t second = vmovn_s32(vcvtnq_s32_f32(v_fma(v_load(from + i + LANES), scale, shift)));
        vst1_u8(to + i, vreinterpret_u8_s8(vmovn_s16(vcombine_s16(first, second))));
    }
}

#include "activations.h"
#include "bands.h"
#include "bank.h"
#include "byte_bank.h"
#include "learn.h"
#include "mask_head.h"
#include "patches.h"
#include "sketches.h"

const gd_kernels gd_kernels_neon_dot = GD_KERNELS("neon-dot");
#endif
