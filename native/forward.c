#define _DEFAULT_SOURCE // pread
#include "forward.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

#include "scratch.h"

// Tokens that go through a dense layer together. More would leave the cache, and need more memory.
enum { BATCH = 64 };

typedef struct {
    const Model *model;
    const Kernel *kernel;
    size_t count;
    float *state, *queries, *keys, *values; // a row for each token
    float *hidden;                          // a row for each token of a batch
    InputBlock *blocks;                     // likewise
    float *attention;
} Pass;

bool accepts(const Model *model, Input input) {
    for (size_t i = 0; i < input.count; i++)
        if (input.tokens[i] >= model->token_count)
            return false;
    return input.count > 0 && input.count <= model->window && (input.second >= input.count || model->type_count > 1);
}

static bool read_row(const Model *model, uint32_t token, WeightBlock *row) {
    size_t size = model->width / BLOCK * sizeof *row;
    ssize_t done = pread(model->descriptor, row, size, (off_t)(model->tokens_offset + token * size));
    if (done >= 0 && (size_t)done < size)
        errno = EIO; // the file has been cut short since it was opened
    return (size_t)done == size;
}

static bool look_up(const Pass *pass, Input input) {
    const Model *model = pass->model;
    size_t width = model->width;
    for (size_t position = 0; position < input.count; position++) {
        WeightBlock *block = (WeightBlock *)pass->keys; // not yet needed
        if (!read_row(model, input.tokens[position], block))
            return false;
        const float *type = model->types + (position >= input.second) * width;
        const float *place = model->positions + position * width;
        float *restrict row = pass->state + position * width;
        for (size_t first = 0; first < width; first += BLOCK, block++) {
            float scale = weight_scale(block);
            for (size_t i = 0; i < BLOCK; i++)
                row[first + i] = block->values[i] * scale + type[first + i] + place[first + i];
        }
    }
    pass->kernel->normalize(&model->embedding_norm, model->epsilon, pass->state, input.count, width);
    return true;
}

// Leaves what the first `wanted` tokens gather from all the others in `queries`.
static void attend(const Pass *pass, const Layer *layer, size_t wanted) {
    const Kernel *kernel = pass->kernel;
    size_t width = pass->model->width, head_width = width / pass->model->head_count;
    for (size_t first = 0; first < pass->count; first += BATCH) {
        size_t rows = smaller(BATCH, pass->count - first), at = first * width;
        kernel->quantize(pass->state + at, rows * width, pass->blocks);
        if (first < wanted)
            kernel->multiply(&layer->query, pass->blocks, smaller(rows, wanted - first), pass->queries + at, false);
        kernel->multiply(&layer->key, pass->blocks, rows, pass->keys + at, false);
        kernel->multiply(&layer->value, pass->blocks, rows, pass->values + at, false);
    }
    memset(pass->queries + wanted * width, 0, (round_up(wanted, TILE_ROWS) - wanted) * width * sizeof(float));
    for (size_t at = 0; at < width; at += head_width)
        kernel->attend(&(Head){pass->queries + at, pass->keys + at, pass->values + at, wanted, pass->count, head_width,
                               width, pass->attention});
}

static void apply(const Pass *pass, const Dense *dense, const float *in, size_t rows, float *out, bool residual) {
    pass->kernel->quantize(in, rows * dense->inputs, pass->blocks);
    pass->kernel->multiply(dense, pass->blocks, rows, out, residual);
}

static void run_layer(const Pass *pass, const Layer *layer, size_t wanted) {
    const Model *model = pass->model;
    attend(pass, layer, wanted);
    for (size_t first = 0; first < wanted; first += BATCH) {
        size_t rows = smaller(BATCH, wanted - first);
        float *state = pass->state + first * model->width;
        apply(pass, &layer->attention_output, pass->queries + first * model->width, rows, state, true);
        pass->kernel->normalize(&layer->attention_norm, model->epsilon, state, rows, model->width);
        apply(pass, &layer->up, state, rows, pass->hidden, false);
        pass->kernel->gelu(pass->hidden, rows * model->hidden_width);
        apply(pass, &layer->down, pass->hidden, rows, state, true);
        pass->kernel->normalize(&layer->output_norm, model->epsilon, state, rows, model->width);
    }
}

static float exact_output(ExactDense dense, size_t output, const float *in, size_t width) {
    float sums[BLOCK] = {0}, sum = dense.bias[output]; // apart, so that the compiler may add them side by side
    for (size_t first = 0; first < width; first += BLOCK)
        for (size_t i = 0; i < BLOCK; i++)
            sums[i] += dense.weights[output * width + first + i] * in[first + i];
    for (size_t i = 0; i < BLOCK; i++)
        sum += sums[i];
    return sum;
}

static void classify(const Pass *pass, float *out) {
    const Model *model = pass->model;
    float *pooled = pass->keys; // no longer needed
    for (size_t i = 0; i < model->width; i++)
        pooled[i] = tanhf(exact_output(model->pooler, i, pass->state, model->width));
    for (size_t i = 0; i < model->outputs; i++)
        out[i] = exact_output(model->classifier, i, pooled, model->width);
}

static void average(const float *state, size_t rows, size_t width, float *out) {
    memset(out, 0, width * sizeof *out);
    for (size_t row = 0; row < rows; row++)
        for (size_t i = 0; i < width; i++)
            out[i] += state[row * width + i] / rows;
}

bool forward(const Model *model, const Kernel *kernel, Input input, float *out) {
    size_t count = input.count, batch = smaller(BATCH, count), row = model->width * sizeof(float);
    size_t widest = model->width > model->hidden_width ? model->width : model->hidden_width;
    enum { STATE, QUERIES, KEYS, VALUES, HIDDEN, BLOCKS, ATTENTION, PARTS };
    size_t sizes[PARTS] = {
        [STATE] = count * row,
        [QUERIES] = round_up(count, TILE_ROWS) * row,
        [KEYS] = count * row,
        [VALUES] = count * row,
        [HIDDEN] = batch * model->hidden_width * sizeof(float),
        [BLOCKS] = batch * widest / BLOCK * sizeof(InputBlock),
        [ATTENTION] = (model->width / model->head_count + TILE_ROWS) * round_up(count, TILE_COLUMNS) * sizeof(float),
    };
    void *parts[PARTS];
    Scratch scratch;
    if (!scratch_take(&scratch, PARTS, sizes, parts))
        return false;
    Pass pass = {model,       kernel,        count,         parts[STATE],  parts[QUERIES],
                 parts[KEYS], parts[VALUES], parts[HIDDEN], parts[BLOCKS], parts[ATTENTION]};

    // The last layer works out only the tokens that pooling reads.
    size_t pooled = model->pooling == POOL_MEAN ? count : 1;
    if (!look_up(&pass, input)) {
        scratch_return(scratch);
        return false;
    }
    for (size_t i = 0; i < model->layer_count; i++)
        run_layer(&pass, &model->layers[i], i + 1 < model->layer_count ? count : pooled);
    if (model->pooling == POOL_RANK)
        classify(&pass, out);
    else
        average(pass.state, pooled, model->width, out);
    scratch_return(scratch);
    return true;
}
