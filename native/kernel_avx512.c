// AVX-512 with VNNI: AMD from Zen 4 on, and Intel's Ice Lake, Tiger Lake and Xeons.
#include "kernels.h"

#ifdef HAS_VNNI_KERNELS
#include <immintrin.h>

#define LANES 16
#define TARGET __attribute__((target("avx2,fma,avx512f,avx512bw,avx512dq,avx512vl,avx512vnni")))
#include "float_math.h"

typedef __m512i Vector;
#define OP(name) _mm512_##name
#define DOT _mm512_dpbusd_epi32

INLINE Floats larger(Floats a, Floats b) { return _mm512_max_ps(a, b); }

INLINE void store_bytes(int8_t *to, const Ints block[BLOCK / LANES]) {
    __m128i low = _mm512_cvtepi32_epi8((Vector)block[0]), high = _mm512_cvtepi32_epi8((Vector)block[1]);
    _mm256_storeu_si256((void *)to, _mm256_set_m128i(high, low));
}

// Sixteen bytes of a row, and of every fourth row after it.
INLINE Vector load_rows(const uint8_t *row, size_t stride) {
    Vector rows = _mm512_castsi128_si512(_mm_loadu_si128((const void *)row));
    UNROLLED_FOR (size_t i = 1; i < 4; i++)
        rows = _mm512_mask_broadcast_i32x4(rows, 0xf << 4 * i, _mm_loadu_si128((const void *)(row + 4 * i * stride)));
    return rows;
}

#include "int8_x86.h"

static bool runs_here(void) {
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vnni");
}

const Kernel KERNEL_AVX512 = {"avx512", runs_here, quantize, multiply, attend, normalize, gelu};
#endif
