/* Every 64-bit Arm CPU. */
#include "internal.h"

#ifdef GD_ARM_KERNELS
#define TARGET
#include "neon.h"

#include "activations.h"
#include "bands.h"
#include "bank.h"
#include "learn.h"
#include "mask_head.h"
#include "patches.h"
#include "sketches.h"
#include "widened_bank.h"

const gd_kernels gd_kernels_neon = GD_KERNELS("neon");
#endif
