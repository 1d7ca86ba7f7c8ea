// All that a kernel does in floating point, written once and compiled for each instruction set.
#pragma once

#include <math.h>

#include "vectors.h"

// e^x as 2^n e^r, to a relative error under 1e-4. The floor keeps products clear of denormals, which are slow.
INLINE Floats exponential(Floats x) {
    x = larger(all(-50), x);
    Floats shifted = x * 1.44269504f + ROUNDER;
    Floats r = x - (shifted - ROUNDER) * 0.69314718f;
    Floats series = 1 + r * (1 + r * (1 / 2.0f + r * (1 / 6.0f + r * (1 / 24.0f))));
    return series * (Floats)(((Words)shifted + 127) << 23);
}

// The normal distribution function is a logistic of an odd polynomial, which puts GELU within 1e-4.
static TARGET void gelu(float *values, size_t count) {
    for (size_t i = 0; i < count; i += LANES) {
        Floats x = load(values + i);
        Floats minus = larger(all(-7), -larger(all(-7), x)), square = minus * minus;
        Floats odds = exponential(minus * (1.5950158f + square * (0.0740113f - square * 0.0007030f)));
        store(values + i, x / (1 + odds));
    }
}

static TARGET void normalize(const Norm *norm, float epsilon, float *values, size_t rows, size_t width) {
    for (float *row = values; row < values + rows * width; row += width) {
        Floats sum = {0}, squares = {0};
        for (size_t i = 0; i < width; i += LANES)
            sum += load(row + i);
        float mean = sum_of(sum) / width;
        for (size_t i = 0; i < width; i += LANES)
            squares += (load(row + i) - mean) * (load(row + i) - mean);
        float scale = 1 / sqrtf(sum_of(squares) / width + epsilon);
        for (size_t i = 0; i < width; i += LANES)
            store(row + i, (load(row + i) - mean) * scale * load(norm->weight + i) + load(norm->bias + i));
    }
}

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

typedef struct {
    const float *at;
    size_t stride;
} Rows;

// TILE_ROWS rows of the product of `a`, which has `depth` columns, and `b`, which has `columns`.
INLINE void product(Rows a, Rows b, size_t depth, size_t columns, float *out, size_t stride) {
    for (size_t column = 0; column < columns; column += 2 * LANES) {
        Floats sums[TILE_ROWS][2] = {0};
        for (size_t i = 0; i < depth; i++) {
            Floats left = load(b.at + i * b.stride + column), right = load(b.at + i * b.stride + column + LANES);
            UNROLLED_FOR (size_t row = 0; row < TILE_ROWS; row++) {
                sums[row][0] += a.at[row * a.stride + i] * left;
                sums[row][1] += a.at[row * a.stride + i] * right;
            }
        }
        UNROLLED_FOR (size_t row = 0; row < TILE_ROWS; row++) {
            store(out + row * stride + column, sums[row][0]);
            store(out + row * stride + column + LANES, sums[row][1]);
        }
    }
}

INLINE void softmax(float *scores, size_t count, float scale) {
    size_t end = round_up(count, LANES);
    for (size_t i = count; i < end; i++)
        scores[i] = -INFINITY;
    Floats highest = all(-INFINITY), sum = {0};
    for (size_t i = 0; i < end; i += LANES)
        highest = larger(highest, load(scores + i));
    float top = largest_of(highest);
    for (size_t i = 0; i < end; i += LANES) {
        Floats weight = exponential((load(scores + i) - top) * scale);
        store(scores + i, weight);
        sum += weight;
    }
    float inverse = 1 / sum_of(sum);
    for (size_t i = 0; i < end; i += LANES)
        store(scores + i, load(scores + i) * inverse);
}

static TARGET void attend(const Head *head) {
    size_t width = head->width, stride = head->stride, count = head->key_count, span = round_up(count, TILE_COLUMNS);
    float *turned = head->scratch, *scores = turned + width * span, scale = 1 / sqrtf(width);
    for (size_t i = 0; i < width; i++)
        memset(turned + (i + 1) * span - TILE_COLUMNS, 0, TILE_COLUMNS * sizeof(float));
    for (size_t key = 0; key < count; key++)
        UNROLLED_FOR (size_t i = 0; i < width; i++)
            turned[i * span + key] = head->keys[key * stride + i];

    for (size_t first = 0; first < head->query_count; first += TILE_ROWS) {
        float *queries = head->queries + first * stride;
        product((Rows){queries, stride}, (Rows){turned, span}, width, count, scores, span);
        for (size_t row = 0; row < TILE_ROWS; row++)
            softmax(scores + row * span, count, scale);
        product((Rows){scores, span}, (Rows){head->values, stride}, count, width, queries, stride);
    }
}
