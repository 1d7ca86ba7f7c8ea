#include "agreement.h"

#include <math.h>

enum { ROWS = 19, BLOCKS = 2, INPUTS = BLOCKS * BLOCK, OUTPUTS = BLOCK };

static int8_t next_byte(uint32_t *seed) {
    *seed = *seed * 1664525 + 1013904223;
    return (int8_t)((int)(*seed >> 24) - 128);
}

bool agrees(const Kernel *kernel, const Kernel *reference) {
    uint32_t seed = 1;
    WeightBlock weights[OUTPUTS * BLOCKS];
    float bias[OUTPUTS], values[ROWS * INPUTS], found[ROWS * OUTPUTS], wanted[ROWS * OUTPUTS];
    for (size_t i = 0; i < OUTPUTS * BLOCKS; i++) {
        weights[i] = (WeightBlock){.scale = {(uint8_t)next_byte(&seed), 0x3c}}; // a little over one
        for (size_t j = 0; j < BLOCK; j++)
            weights[i].values[j] = next_byte(&seed);
        bias[i / BLOCKS] = next_byte(&seed);
    }
    // A block has one large value, each in another place. However finely the kernel rounds such a block, its sums fit
    // in 16 bits, so both can multiply the same bytes and only the rounding of floats may differ.
    for (size_t i = 0; i < ROWS * INPUTS; i++)
        values[i] = i % BLOCK == i / BLOCK % BLOCK ? (i % 3 ? 1 : -1) : next_byte(&seed) / 2560.0f;

    InputBlock blocks[ROWS * BLOCKS];
    Dense layer = {weights, bias, INPUTS, OUTPUTS};
    kernel->quantize(values, ROWS * INPUTS, blocks);
    kernel->multiply(&layer, blocks, ROWS, found, false);
    reference->multiply(&layer, blocks, ROWS, wanted, false);
    bool close = true;
    for (size_t i = 0; i < ROWS * INPUTS; i++)
        close &= fabsf(blocks[i / BLOCK].values[i % BLOCK] * blocks[i / BLOCK].scale - values[i]) < 0.01f;
    for (size_t i = 0; i < ROWS * OUTPUTS; i++)
        close &= fabsf(found[i] - wanted[i]) < 0.001f; // an error of one in a sum makes 0.008
    return close;
}
