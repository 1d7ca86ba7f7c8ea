// What the kernels with vectors of 256 bits share. The kernel's file defines TARGET first.
#pragma once

#include <immintrin.h>

#define LANES 8
#include "float_math.h"

typedef __m256i Vector;
#define OP(name) _mm256_##name

INLINE Floats larger(Floats a, Floats b) { return _mm256_max_ps(a, b); }

INLINE void store_bytes(int8_t *to, const Ints block[BLOCK / LANES]) {
    Vector low = _mm256_packs_epi32((Vector)block[0], (Vector)block[1]);
    Vector high = _mm256_packs_epi32((Vector)block[2], (Vector)block[3]);
    Vector order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7); // packing works within each 128 bits
    _mm256_storeu_si256((void *)to, _mm256_permutevar8x32_epi32(_mm256_packs_epi16(low, high), order));
}

// Sixteen bytes of a row, and of the fourth row after it.
INLINE Vector load_rows(const uint8_t *row, size_t stride) {
    return _mm256_loadu2_m128i((const void *)(row + 4 * stride), (const void *)row);
}

#include "int8_x86.h"
