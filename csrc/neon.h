/* The vector layer of NEON. */
#include <arm_neon.h>

#define LANES 4
#define TILE_COLUMNS 4
typedef float32x4_t vec;

#define v_set vdupq_n_f32
#define v_load vld1q_f32
#define v_store vst1q_f32
#define v_add vaddq_f32
#define v_mul vmulq_f32
#define v_fma(a, b, c) vfmaq_f32(c, a, b)
#define v_min vminq_f32
#define v_max vmaxq_f32
#define v_abs vabsq_f32
#define v_sum vaddvq_f32
#define v_highest vmaxvq_f32
#define v_round vrndnq_f32

TARGET GD_INLINE vec v_times_power_of_two(vec x, vec n)
{
    int32x4_t exponent = vaddq_s32(vcvtq_s32_f32(n), vdupq_n_s32(127));
    return vmulq_f32(x, vreinterpretq_f32_s32(vshlq_n_s32(exponent, 23)));
}
