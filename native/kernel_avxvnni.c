// AVX-VNNI, which is AVX2 with a dot product of bytes: Intel from Alder Lake and the N100 on.
#include "kernels.h"

#ifdef HAS_VNNI_KERNELS
#include <cpuid.h>

#define TARGET __attribute__((target("avx2,fma,avxvnni")))
#define DOT _mm256_dpbusd_avx_epi32
#include "x86_256.h"

static bool runs_here(void) {
    unsigned features, unused; // Clang's __builtin_cpu_supports learnt of AVX-VNNI long after its compiler did
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __get_cpuid_count(7, 1, &features, &unused, &unused, &unused) && features & bit_AVXVNNI;
}

const Kernel KERNEL_AVXVNNI = {"avxvnni", runs_here, quantize, multiply, attend, normalize, gelu};
#endif
