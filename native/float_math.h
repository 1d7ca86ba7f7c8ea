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

// In attention each lane works on one query, so no sum or maximum crosses lanes. A *strip* is a matrix with a column
// for each of up to STRIP queries, of which `vectors` vectors are in use.
enum { STRIP = 2 * LANES };

typedef struct {
    const float *at;
    size_t row_step, column_step;
} Matrix;

INLINE void product_tile(Matrix a, const size_t rows, const float *strip, size_t depth, const size_t vectors,
                         float *out) {
    Floats sums[2 * TILE_ROWS][2] = {0};
    for (size_t i = 0; i < depth; i++)
        UNROLLED_FOR (size_t row = 0; row < rows; row++)
            UNROLLED_FOR (size_t side = 0; side < vectors; side++)
                sums[row][side] += a.at[row * a.row_step + i * a.column_step] * load(strip + i * STRIP + side * LANES);
    UNROLLED_FOR (size_t row = 0; row < rows; row++)
        UNROLLED_FOR (size_t side = 0; side < vectors; side++)
            store(out + row * STRIP + side * LANES, sums[row][side]);
}

// The product of `a`, which has `depth` columns, and a strip. It is a strip too.
INLINE void product(Matrix a, size_t rows, const float *strip, size_t depth, const size_t vectors, float *out) {
    const size_t height = 2 * TILE_ROWS / vectors;
    size_t row = 0;
    for (; row + height <= rows; row += height, a.at += height * a.row_step)
        product_tile(a, height, strip, depth, vectors, out + row * STRIP);
    for (; row < rows; row++, a.at += a.row_step)
        product_tile(a, 1, strip, depth, vectors, out + row * STRIP);
}

// Turns one vector's columns of a strip into the numerators of their softmax, and gives the denominators.
INLINE Floats weigh(float *scores, size_t count, float scale) {
    Floats highest = all(-INFINITY), sum = {0};
    for (size_t i = 0; i < count; i++)
        highest = larger(highest, load(scores + i * STRIP));
    for (size_t i = 0; i < count; i++) {
        Floats weight = exponential((load(scores + i * STRIP) - highest) * scale);
        store(scores + i * STRIP, weight);
        sum += weight;
    }
    return sum;
}

// In DeBERTa a query also meets the key of the distance, and a key meets the query of the distance.
static TARGET void add_distances(const Head *head, size_t first, size_t count, float *scores) {
    for (size_t key = 0; key < head->key_count; key++)
        for (size_t query = first; query < first + count; query++) {
            const float *asked = head->queries + query * head->stride, *offered = head->keys + key * head->stride;
            ptrdiff_t row = ((ptrdiff_t)query - (ptrdiff_t)key) * (ptrdiff_t)head->stride;
            Floats sum = {0};
            for (size_t i = 0; i < head->width; i += LANES)
                sum += load(asked + i) * load(head->distance_keys + row + i) +
                       load(offered + i) * load(head->distance_queries + row + i);
            scores[key * STRIP + query - first] += sum_of(sum);
        }
}

INLINE void attend_strip(const Head *head, size_t start, size_t count, const size_t vectors) {
    size_t width = head->width, stride = head->stride, terms = head->distance_keys ? 3 : 1;
    float *queries = head->queries + start * stride, *turned = head->scratch, *scores = turned + width * STRIP;
    memset(turned, 0, width * STRIP * sizeof *turned);
    for (size_t query = 0; query < count; query++)
        for (size_t first = 0; first < width; first += TILE_COLUMNS)
            UNROLLED_FOR (size_t i = first; i < first + TILE_COLUMNS; i++)
                turned[i * STRIP + query] = queries[query * stride + i];
    product((Matrix){head->keys, stride, 1}, head->key_count, turned, width, vectors, scores);
    if (head->distance_keys)
        add_distances(head, start, count, scores);
    Floats shares[2];
    for (size_t side = 0; side < vectors; side++)
        shares[side] = 1 / weigh(scores + side * LANES, head->key_count, 1 / sqrtf(terms * width));
    product((Matrix){head->values, 1, stride}, width, scores, head->key_count, vectors, turned);
    for (size_t query = 0; query < count; query++)
        for (size_t first = 0; first < width; first += TILE_COLUMNS)
            UNROLLED_FOR (size_t i = first; i < first + TILE_COLUMNS; i++)
                queries[query * stride + i] = turned[i * STRIP + query] * shares[query / LANES][query % LANES];
}

static TARGET void attend(const Head *head) {
    for (size_t first = 0; first < head->query_count; first += STRIP) {
        size_t count = smaller(STRIP, head->query_count - first);
        if (count > LANES)
            attend_strip(head, first, count, 2);
        else
            attend_strip(head, first, count, 1);
    }
}
