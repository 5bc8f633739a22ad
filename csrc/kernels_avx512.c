#include "internal.h"

#ifdef GD_X86_KERNELS
#define TARGET __attribute__((target("avx512f")))
#include "avx512.h"

#include "activations.h"
#include "bank.h"
#include "bytes.h"
#include "learn.h"
#include "patches.h"

const gd_kernels gd_kernels_avx512 = {"avx512", bank_errors, learn, byte_bank_errors,
                                      sketch_scores, patch_product};
#endif
