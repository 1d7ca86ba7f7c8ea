// SSSE3, for processors without AVX2 such as the Celeron J4125 and N5105. SSE4 has nothing more that this needs.
#include "kernels.h"

#ifdef __x86_64__
#include <immintrin.h>

#define LANES 4
#define TARGET __attribute__((target("ssse3")))
#include "float_math.h"

typedef __m128i Vector;
#define OP(name) _mm_##name

INLINE Floats larger(Floats a, Floats b) { return _mm_max_ps(a, b); }

INLINE void store_bytes(int8_t *to, const Ints block[BLOCK / LANES]) {
    UNROLLED_FOR (size_t i = 0; i < BLOCK / LANES; i += 4) {
        Vector low = _mm_packs_epi32((Vector)block[i], (Vector)block[i + 1]);
        Vector high = _mm_packs_epi32((Vector)block[i + 2], (Vector)block[i + 3]);
        _mm_storeu_si128((void *)(to + i * LANES), _mm_packs_epi16(low, high));
    }
}

INLINE Vector load_rows(const uint8_t *row, size_t stride) {
    (void)stride; // one row fills this vector
    return _mm_loadu_si128((const void *)row);
}

#include "int8_x86.h"

static bool runs_here(void) { return __builtin_cpu_supports("ssse3"); }

const Kernel KERNEL_SSSE3 = {"ssse3", runs_here, quantize, multiply, attend, normalize, gelu};
#endif
