/* For any CPU. GCC and Clang turn their generic vectors into SSE or whatever the target
 * has. Other compilers get plain floats in wide tiles, which they may vectorize themselves. */
#include <string.h>

#include "internal.h"

#define TARGET

#if defined(__GNUC__) && !defined(GD_PLAIN_C)
#define LANES 4
#define TILE_COLUMNS 2
typedef float vec __attribute__((vector_size(16)));
typedef int32_t ivec __attribute__((vector_size(16)));
#define CONVERT(x, type) __builtin_convertvector(x, type)
GD_INLINE vec v_set(float x) { return (vec){x, x, x, x}; }
GD_INLINE float v_sum(vec a) { return (a[0] + a[2]) + (a[1] + a[3]); }
GD_INLINE vec pick(ivec mask, vec a, vec b) { return (vec)((mask & (ivec)a) | (~mask & (ivec)b)); }
#else
#define LANES 1
#define TILE_COLUMNS 8
typedef float vec;
typedef int32_t ivec;
#define CONVERT(x, type) ((type)(x))
GD_INLINE vec v_set(float x) { return x; }
GD_INLINE float v_sum(vec a) { return a; }
GD_INLINE vec pick(ivec mask, vec a, vec b) { return mask ? a : b; }
#endif

GD_INLINE vec v_add(vec a, vec b) { return a + b; }
GD_INLINE vec v_mul(vec a, vec b) { return a * b; }
GD_INLINE vec v_fma(vec a, vec b, vec c) { return a * b + c; }
GD_INLINE vec v_min(vec a, vec b) { return pick(a < b, a, b); }
GD_INLINE vec v_max(vec a, vec b) { return pick(a > b, a, b); }
GD_INLINE vec v_abs(vec a) { return v_max(a, -a); }
GD_INLINE void v_store(float *to, vec a) { memcpy(to, &a, sizeof a); }

GD_INLINE vec v_load(const float *from)
{
    vec a;
    memcpy(&a, from, sizeof a);
    return a;
}

/* Only for values up to zero, which is all that v_exp needs. */
GD_INLINE vec v_round(vec a) { return CONVERT(CONVERT(a - 0.5f, ivec), vec); }

GD_INLINE vec v_times_power_of_two(vec x, vec n)
{
    ivec bits = (CONVERT(n, ivec) + 127) << 23;
    vec power;
    memcpy(&power, &bits, sizeof power);
    return x * power;
}

#include "activations.h"
#include "bands.h"
#include "bank.h"
#include "learn.h"
#include "mask_head.h"
#include "patches.h"
#include "sketches.h"
#include "widened_bank.h"

const gd_kernels gd_kernels_portable = GD_KERNELS("portable");
