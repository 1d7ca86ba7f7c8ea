// Activations for the kernels that add a block's products in 16 bits.
#pragma once

#include "vectors.h"

// Each block gets the finest scale at which `multiply` cannot overflow 16 bits, whatever the weights are.
// Once rounded, the magnitudes of a pair of neighbours add up to 128 at most, as they meet weights of up to 255;
// and those of a half (every other pair) to 255 at most, as they meet weights of up to 128.
static TARGET void quantize(const float *values, size_t count, InputBlock *blocks) {
    const float pair_limit = 127, half_limit = 247; // rounding adds up to 1 to a pair and 8 to a half
    for (InputBlock *block = blocks; block < blocks + count / BLOCK; block++, values += BLOCK) {
        Floats pairs = {0}, sizes = {0};
        UNROLLED_FOR (size_t i = 0; i < BLOCK; i += LANES) {
            Floats size = magnitude(load(values + i));
            pairs = larger(pairs, size + SWAP(size, 1));
            sizes += size;
        }
        Floats halves = half_sums(sizes);
        halves += 0 * SWAP(halves, 2); // a NaN must reach every lane, or the maximum could drop it
        block->scale = largest_of(larger(pairs * (1 / pair_limit), halves * (1 / half_limit))) + 1e-20f;
    }
    // In a loop of its own, so that one block's division need not wait for another's scale.
    values -= count;
    for (InputBlock *block = blocks; block < blocks + count / BLOCK; block++, values += BLOCK) {
        float inverse = 1 / block->scale;
        Ints whole[BLOCK / LANES];
        Words sums = {0};
        UNROLLED_FOR (size_t i = 0; i < BLOCK / LANES; i++) {
            whole[i] = rounded(load(values + i * LANES) * inverse);
            sums -= (Words)whole[i];
        }
        store_bytes(block->values, whole);
#if LANES == 8
        sums += SWAP(sums, 4);
#endif
        sums = (sums + SWAP(sums, 1)) * 128;
        block->offsets[0] = (uint16_t)sums[0];
        block->offsets[1] = (uint16_t)sums[2];
    }
}
