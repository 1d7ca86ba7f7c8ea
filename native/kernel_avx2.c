// AVX2 with FMA: Intel from Haswell on, AMD from Zen on.
#include "kernels.h"

#ifdef __x86_64__
#define TARGET __attribute__((target("avx2,fma")))
#include "x86_256.h"

static bool runs_here(void) { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }

const Kernel KERNEL_AVX2 = {"avx2", runs_here, quantize, multiply, attend, normalize, gelu};
#endif
