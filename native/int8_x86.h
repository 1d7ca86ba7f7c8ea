// The int8 matrix product for x86. The kernel's file defines Vector, OP(name) and load_rows first, and DOT for VNNI.
//
// A 32-bit lane works on one output, four inputs at a time. The instructions multiply unsigned bytes by signed ones, so
// the weights get 128 added, and the sums start from offsets that take it away again. Weights are rearranged a panel at
// a time on the stack, so the mapped file is the only copy of them.
#pragma once

#include "vectors.h"

#ifdef DOT
#include "quantize_wide.h"

INLINE Vector add_products(Vector sums, Vector weights, Vector inputs) { return DOT(sums, weights, inputs); }
INLINE Floats finish_sums(Vector sums) { return OP(cvtepi32_ps)(sums); }
#else
#include "quantize_narrow.h"

// PMADDUBSW adds neighbouring products. A block's sums stay in 16 bits, which nearly halves the multiplications: they
// wrap on the way, and `quantize` sees that they end in range.
INLINE Vector add_products(Vector sums, Vector weights, Vector inputs) {
    return OP(add_epi16)(sums, OP(maddubs_epi16)(weights, inputs));
}
INLINE Floats finish_sums(Vector sums) { return OP(cvtepi32_ps)(OP(madd_epi16)(sums, OP(set1_epi16)(1))); }
#endif

enum { STEPS = BLOCK / 4, PANEL_BLOCKS = 16, PANEL_OUTPUTS = 2 * LANES, CACHE_LINE = 64 };

// One block of each of a panel's outputs.
typedef struct {
    Vector weights[STEPS][2];
    Floats scales[2];
} PanelBlock;

INLINE Vector repeat_word(const void *from) {
    int32_t word;
    memcpy(&word, from, sizeof word);
    return OP(set1_epi32)(word);
}

// Reads four words from each of LANES rows. Vector i gets word i of them all.
INLINE void transpose(const void *from, size_t stride, Vector out[4]) {
    const uint8_t *first = from;
    Vector a = load_rows(first, stride), b = load_rows(first + stride, stride);
    Vector c = load_rows(first + 2 * stride, stride), d = load_rows(first + 3 * stride, stride);
    Vector ab_low = OP(unpacklo_epi32)(a, b), ab_high = OP(unpackhi_epi32)(a, b);
    Vector cd_low = OP(unpacklo_epi32)(c, d), cd_high = OP(unpackhi_epi32)(c, d);
    out[0] = OP(unpacklo_epi64)(ab_low, cd_low);
    out[1] = OP(unpackhi_epi64)(ab_low, cd_low);
    out[2] = OP(unpacklo_epi64)(ab_high, cd_high);
    out[3] = OP(unpackhi_epi64)(ab_high, cd_high);
}

// The weights to fetch from memory while the current panel is rearranged and multiplied. They can lie past the end of
// the layer, where the next one usually begins. A prefetch never faults.
typedef struct {
    uintptr_t at, end;
} Ahead;

// A little at a time, so that memory is kept busy and never holds up the arithmetic.
INLINE void fetch(Ahead *ahead) {
    const size_t lines = LANES / 4;
    if (ahead->at < ahead->end) {
        UNROLLED_FOR (size_t line = 0; line < lines; line++)
            __builtin_prefetch((const void *)(ahead->at + line * CACHE_LINE), 0, 2);
        ahead->at += lines * CACHE_LINE;
    }
}

INLINE void fill_panel(PanelBlock *panel, size_t count, const WeightBlock *weights, size_t row_blocks, Ahead *ahead) {
    size_t stride = row_blocks * sizeof *weights;
    for (size_t side = 0; side < 2; side++, weights += LANES * row_blocks)
        for (size_t i = 0; i < count; i++) {
            fetch(ahead);
            Vector words[4];
            transpose(&weights[i], stride, words);
            panel[i].scales[side] = HALF_CORRECTED((Floats)HALF_AS_FLOAT_BITS((Words)words[0]));
            UNROLLED_FOR (size_t step = 0; step < STEPS; step++) {
                if (step % 4 == 0)
                    transpose(weights[i].values + 4 * step, stride, words);
                panel[i].weights[step][side] = words[step % 4] ^ OP(set1_epi8)(-128);
            }
        }
}

// Where a tile's results go. They are added to the bias, unless that is NULL, and to what is there if `adds` is set.
typedef struct {
    float *at;
    size_t stride;
    const float *bias;
    bool adds;
} Target;

INLINE void multiply_tile(const PanelBlock *panel, size_t count, const InputBlock *in, size_t row_blocks,
                          const size_t rows, Target target, Ahead *ahead) {
    Floats totals[TILE_ROWS][2];
    UNROLLED_FOR (size_t row = 0; row < rows; row++)
        UNROLLED_FOR (size_t side = 0; side < 2; side++)
            totals[row][side] = target.bias ? load(target.bias + side * LANES) : all(0);
    for (const PanelBlock *block = panel; block < panel + count; block++, in++) {
        fetch(ahead);
        Vector sums[TILE_ROWS][2];
        UNROLLED_FOR (size_t row = 0; row < rows; row++)
            sums[row][0] = sums[row][1] = repeat_word(in[row * row_blocks].offsets);
        UNROLLED_FOR (size_t step = 0; step < STEPS; step++) {
            UNROLLED_FOR (size_t row = 0; row < rows; row++) {
                Vector four = repeat_word(in[row * row_blocks].values + 4 * step);
                UNROLLED_FOR (size_t side = 0; side < 2; side++) {
                    sums[row][side] = add_products(sums[row][side], block->weights[step][side], four);
                    // Without this the compiler adds in another order, and runs out of registers.
                    __asm__("" : "+v"(sums[row][side]));
                }
            }
        }
        UNROLLED_FOR (size_t row = 0; row < rows; row++)
            UNROLLED_FOR (size_t side = 0; side < 2; side++)
                totals[row][side] += finish_sums(sums[row][side]) * block->scales[side] * in[row * row_blocks].scale;
    }
    UNROLLED_FOR (size_t row = 0; row < rows; row++)
        UNROLLED_FOR (size_t side = 0; side < 2; side++) {
            float *to = target.at + row * target.stride + side * LANES;
            store(to, target.adds ? totals[row][side] + load(to) : totals[row][side]);
        }
}

static TARGET void multiply(const Dense *layer, const InputBlock *in, size_t rows, float *out, bool residual) {
    size_t row_blocks = layer->inputs / BLOCK, width = layer->outputs;
    size_t panel_size = PANEL_OUTPUTS * row_blocks * sizeof(WeightBlock);
    PanelBlock panel[PANEL_BLOCKS];
    Ahead ahead = {0};
    for (size_t output = 0; output < width; output += PANEL_OUTPUTS) {
        const WeightBlock *weights = layer->weights + output * row_blocks;
        uintptr_t next = (uintptr_t)weights + panel_size;
        ahead = (Ahead){greater(ahead.at, next), next + 2 * panel_size};
        for (size_t first = 0; first < row_blocks; first += PANEL_BLOCKS) {
            size_t count = smaller(PANEL_BLOCKS, row_blocks - first);
            fill_panel(panel, count, weights + first, row_blocks, &ahead);
            for (size_t row = 0; row < rows; row += TILE_ROWS) {
                const InputBlock *blocks = in + row * row_blocks + first;
                Target target = {out + row * width + output, width, first ? NULL : layer->bias + output,
                                 first || residual};
                // A constant height gives each case its own unrolled code.
                if (rows - row >= 4)
                    multiply_tile(panel, count, blocks, row_blocks, 4, target, &ahead);
                else if (rows - row == 3)
                    multiply_tile(panel, count, blocks, row_blocks, 3, target, &ahead);
                else if (rows - row == 2)
                    multiply_tile(panel, count, blocks, row_blocks, 2, target, &ahead);
                else
                    multiply_tile(panel, count, blocks, row_blocks, 1, target, &ahead);
            }
        }
    }
}
