// For any processor. The compiler turns this into NEON on ARM and SSE2 on x86.
#define LANES 4
#define TARGET
#include "float_math.h"
#include "quantize_narrow.h"

INLINE Floats larger(Floats a, Floats b) {
    Ints first = a > b;
    return (Floats)(((Ints)a & first) | ((Ints)b & ~first));
}

INLINE void store_bytes(int8_t *to, const Ints block[BLOCK / LANES]) {
    int32_t values[BLOCK];
    memcpy(values, block, sizeof values);
    for (size_t i = 0; i < BLOCK; i++)
        to[i] = (int8_t)values[i];
}

// One block of each of BLOCK outputs, turned so that a row holds what one input is multiplied by.
typedef struct {
    int16_t weights[BLOCK][BLOCK];
    float scales[BLOCK];
} Panel;

static void fill_panel(Panel *restrict panel, const WeightBlock *weights, size_t row_blocks) {
    for (size_t output = 0; output < BLOCK; output++, weights += row_blocks) {
        panel->scales[output] = weight_scale(weights);
        UNROLLED_FOR (size_t i = 0; i < BLOCK; i++)
            panel->weights[i][output] = weights->values[i];
    }
}

// Unsigned, so that the nonsense which damaged weights lead to wraps around and is not undefined.
typedef uint16_t Shorts __attribute__((vector_size(16), aligned(2), may_alias));
enum { ROW_VECTORS = BLOCK * sizeof(int16_t) / sizeof(Shorts) };

// `quantize` sees that the sum over each half of a block fits in 16 bits.
static void multiply_block(const Panel *panel, const InputBlock *in, float *restrict out) {
    Shorts sums[2][ROW_VECTORS] = {0};
    for (size_t first = 0; first < BLOCK; first += 4) {
        UNROLLED_FOR (size_t i = 0; i < 4; i++) {
            const Shorts *weights = (const Shorts *)panel->weights[first + i];
            UNROLLED_FOR (size_t part = 0; part < ROW_VECTORS; part++)
                sums[i / 2][part] += weights[part] * (uint16_t)in->values[first + i];
        }
    }
    int16_t halves[2][BLOCK];
    memcpy(halves, sums, sizeof halves);
    for (size_t i = 0; i < BLOCK; i++)
        out[i] += (float)(halves[0][i] + halves[1][i]) * panel->scales[i] * in->scale;
}

static void multiply(const Dense *layer, const InputBlock *in, size_t rows, float *out, bool residual) {
    size_t row_blocks = layer->inputs / BLOCK, width = layer->outputs;
    for (size_t row = 0; row < rows; row++)
        for (size_t i = 0; i < width; i++)
            out[row * width + i] = layer->bias[i] + (residual ? out[row * width + i] : 0);

    Panel panel;
    for (size_t output = 0; output < width; output += BLOCK)
        for (size_t block = 0; block < row_blocks; block++) {
            fill_panel(&panel, layer->weights + output * row_blocks + block, row_blocks);
            for (size_t row = 0; row < rows; row++)
                multiply_block(&panel, in + row * row_blocks + block, out + row * width + output);
        }
}

static bool runs_here(void) { return true; }

const Kernel KERNEL_PORTABLE = {"portable", runs_here, quantize, multiply, attend, normalize, gelu};
