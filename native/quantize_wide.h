// Activations for the kernels that add a block's products in 32 bits, and so can use the whole range of a byte.
#pragma once

#include "vectors.h"

static TARGET void quantize(const float *values, size_t count, InputBlock *blocks) {
    for (size_t at = 0; at < count; at += BLOCK) {
        // The bits of magnitudes sort as the numbers do, and those of a NaN above them all, so it is not dropped.
        uint32_t largest = 0;
        for (size_t i = 0; i < BLOCK; i++) {
            uint32_t bits;
            memcpy(&bits, values + at + i, sizeof bits);
            bits &= 0x7fffffffu;
            largest = bits > largest ? bits : largest;
        }
        float size;
        memcpy(&size, &largest, sizeof size);
        blocks[at / BLOCK].scale = size * (1 / 127.0f) + 1e-20f;
    }
    // In a loop of its own, so that one block's division need not wait for another's scale.
    for (InputBlock *block = blocks; block < blocks + count / BLOCK; block++, values += BLOCK) {
        float inverse = 1 / block->scale;
        Ints whole[BLOCK / LANES];
        UNROLLED_FOR (size_t i = 0; i < BLOCK / LANES; i++)
            whole[i] = rounded(load(values + i * LANES) * inverse);
        store_bytes(block->values, whole);
        // This adds up the bytes, with 128 added to each.
        __m256i bytes = _mm256_loadu_si256((const void *)block->values) ^ _mm256_set1_epi8(-128);
        __m256i four = _mm256_sad_epu8(bytes, _mm256_setzero_si256());
        __m128i two = _mm256_castsi256_si128(four) + _mm256_extracti128_si256(four, 1);
        block->offset = -128 * (int32_t)(two[0] + two[1] - 128 * BLOCK);
    }
}
