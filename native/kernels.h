// The arithmetic, once for each instruction set. Matrices are rows of floats, one row a token.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    BLOCK = 32,       // values that share a scale; every width is a multiple of it
    TILE_ROWS = 4,    // tokens that are worked on together
    TILE_COLUMNS = 16 // the lanes of the widest vector; a head's width is a multiple of it
};

// Q8_0, as it lies in the file.
typedef struct {
    uint8_t scale[2]; // a half-precision float
    int8_t values[BLOCK];
} WeightBlock;

// Activations. A kernel's `multiply` takes those of its own `quantize`.
typedef struct {
    int8_t values[BLOCK];
    union {
        uint16_t offsets[2]; // for sums in 16 bits: -128 times the sum of each half, modulo 2^16
        int32_t offset;      // for sums in 32 bits: -128 times the sum of the block
    };
    float scale;
} InputBlock;

typedef struct {
    const WeightBlock *weights; // a row for each output
    const float *bias;
    size_t inputs, outputs;
} Dense;

typedef struct {
    const float *weight, *bias;
} Norm;

// One head. Its queries are replaced by its results.
typedef struct {
    float *queries;
    const float *keys, *values;
    size_t query_count, key_count, width, stride;
    float *scratch; // as many floats as `head_scratch` says
    // NULL for BERT. Row n of each, where n may be negative, is for a query that stands n tokens after its key.
    const float *distance_queries, *distance_keys;
} Head;

typedef struct {
    const char *name;
    bool (*runs_here)(void);
    void (*quantize)(const float *values, size_t count, InputBlock *blocks);
    // Applies the layer to each row, and adds the result to what `out` holds if `residual` is set.
    void (*multiply)(const Dense *layer, const InputBlock *in, size_t rows, float *out, bool residual);
    void (*attend)(const Head *head);
    void (*normalize)(const Norm *norm, float epsilon, float *values, size_t rows, size_t width);
    void (*gelu)(float *values, size_t count);
} Kernel;

// A compiler that knows AVX-VNNI (GCC from 11, Clang from 12) knows AVX-512 VNNI too.
#if defined(__x86_64__) && __has_include(<avxvnniintrin.h>)
#define HAS_VNNI_KERNELS
#endif

// The kernels that this CPU can run and that agree with the portable one, best first; NULL after the last.
const Kernel *kernel_at(size_t rank);

static inline size_t round_up(size_t count, size_t step) { return (count + step - 1) / step * step; }
static inline size_t smaller(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t greater(size_t a, size_t b) { return a > b ? a : b; }
static inline size_t head_scratch(size_t width, size_t key_count) { return (width + key_count) * 2 * TILE_COLUMNS; }

// A half's exponent and fraction, put in a float's places, are too small by the difference of the two biases.
#define HALF_AS_FLOAT_BITS(half) (((half)&0x8000u) << 16 | ((half)&0x7fffu) << 13)
// The detour by 2^112 times more overflows just for the halves that are infinite or not numbers.
#define HALF_CORRECTED(x) ((x)*0x1p112f * 0x1p112f * 0x1p-112f)

static inline float weight_scale(const WeightBlock *block) {
    uint32_t bits = HALF_AS_FLOAT_BITS(block->scale[0] | (uint32_t)block->scale[1] << 8);
    float scale;
    memcpy(&scale, &bits, sizeof scale);
    return HALF_CORRECTED(scale);
}
