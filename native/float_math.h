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

typedef struct {
    const float *at;
    size_t stride;
} Rows;

INLINE void product_tile(Rows a, Rows b, size_t depth, const size_t vectors, float *out, size_t stride) {
    Floats sums[TILE_ROWS][2] = {0};
    for (size_t i = 0; i < depth; i++)
        UNROLLED_FOR (size_t row = 0; row < TILE_ROWS; row++)
            UNROLLED_FOR (size_t side = 0; side < vectors; side++)
                sums[row][side] += a.at[row * a.stride + i] * load(b.at + i * b.stride + side * LANES);
    UNROLLED_FOR (size_t row = 0; row < TILE_ROWS; row++)
        UNROLLED_FOR (size_t side = 0; side < vectors; side++)
            store(out + row * stride + side * LANES, sums[row][side]);
}

// TILE_ROWS rows of the product of `a`, which has `depth` columns, and `b`, which has `columns`.
INLINE void product(Rows a, Rows b, size_t depth, size_t columns, float *out, size_t stride) {
    size_t column = 0;
    for (; column + LANES < columns; column += 2 * LANES)
        product_tile(a, (Rows){b.at + column, b.stride}, depth, 2, out + column, stride);
    if (column < columns)
        product_tile(a, (Rows){b.at + column, b.stride}, depth, 1, out + column, stride);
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
