#define _DEFAULT_SOURCE // pread
#include "forward.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

#include "scratch.h"

// Short inputs go through the model together, as a group, so that each weight is fetched and rearranged once for all.
// At most BATCH tokens go through a dense layer at a time. More would leave the cache, and need more memory.
enum { BATCH = 192 };

typedef struct {
    const Model *model;
    const Kernel *kernel;
    const Input *inputs; // the group
    size_t input_count, count;
    float *state, *queries, *keys, *values; // a row for each of its `count` tokens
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

static bool look_up(const Pass *pass, Input input, float *state) {
    const Model *model = pass->model;
    size_t width = model->width;
    for (size_t position = 0; position < input.count; position++) {
        WeightBlock *block = (WeightBlock *)pass->keys; // not yet needed
        if (!read_row(model, input.tokens[position], block))
            return false;
        const float *type = model->types + (position >= input.second) * width;
        const float *place = model->positions + position * width;
        float *restrict row = state + position * width;
        for (size_t first = 0; first < width; first += BLOCK, block++) {
            float scale = weight_scale(block);
            for (size_t i = 0; i < BLOCK; i++)
                row[first + i] = block->values[i] * scale + type[first + i] + place[first + i];
        }
    }
    pass->kernel->normalize(&model->embedding_norm, model->epsilon, state, input.count, width);
    return true;
}

static void apply(const Pass *pass, const Dense *dense, const float *in, size_t rows, float *out, bool residual) {
    pass->kernel->quantize(in, rows * dense->inputs, pass->blocks);
    pass->kernel->multiply(dense, pass->blocks, rows, out, residual);
}

// Batches are about equally long, as a short one would cost nearly as much for its weights.
static size_t batch_length(size_t count) {
    size_t batches = round_up(count, BATCH) / BATCH;
    return round_up(round_up(count, batches) / batches, TILE_ROWS);
}

// Moves the state of each input's first token to the row with the input's number.
static void keep_firsts(const Pass *pass) {
    size_t width = pass->model->width;
    for (size_t i = 0, start = 0; i < pass->input_count; start += pass->inputs[i++].count)
        memmove(pass->state + i * width, pass->state + start * width, width * sizeof(float));
}

// Leaves in `queries` what each token gathers from the others of its input.
static void attend(const Pass *pass, const Layer *layer, bool firsts_only) {
    const Kernel *kernel = pass->kernel;
    size_t width = pass->model->width, head_width = width / pass->model->head_count;
    for (size_t first = 0, batch = batch_length(pass->count); first < pass->count; first += batch) {
        size_t rows = smaller(batch, pass->count - first), at = first * width;
        kernel->quantize(pass->state + at, rows * width, pass->blocks);
        if (!firsts_only)
            kernel->multiply(&layer->query, pass->blocks, rows, pass->queries + at, false);
        kernel->multiply(&layer->key, pass->blocks, rows, pass->keys + at, false);
        kernel->multiply(&layer->value, pass->blocks, rows, pass->values + at, false);
    }
    if (firsts_only) {
        keep_firsts(pass);
        apply(pass, &layer->query, pass->state, pass->input_count, pass->queries, false);
    }
    for (size_t i = 0, start = 0; i < pass->input_count; start += pass->inputs[i++].count * width) {
        size_t count = pass->inputs[i].count;
        float *queries = pass->queries + (firsts_only ? i * width : start);
        for (size_t at = 0; at < width; at += head_width)
            kernel->attend(&(Head){queries + at, pass->keys + start + at, pass->values + start + at,
                                   firsts_only ? 1 : count, count, head_width, width, pass->attention});
    }
}

static void run_layer(const Pass *pass, const Layer *layer, bool firsts_only) {
    const Model *model = pass->model;
    attend(pass, layer, firsts_only);
    size_t wanted = firsts_only ? pass->input_count : pass->count;
    for (size_t first = 0, batch = batch_length(wanted); first < wanted; first += batch) {
        size_t rows = smaller(batch, wanted - first);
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

static void classify(const Pass *pass, const float *state, float *out) {
    const Model *model = pass->model;
    float *pooled = pass->keys; // no longer needed
    for (size_t i = 0; i < model->width; i++)
        pooled[i] = tanhf(exact_output(model->pooler, i, state, model->width));
    for (size_t i = 0; i < model->outputs; i++)
        out[i] = exact_output(model->classifier, i, pooled, model->width);
}

static void average(const float *state, size_t rows, size_t width, float *out) {
    memset(out, 0, width * sizeof *out);
    for (size_t row = 0; row < rows; row++)
        for (size_t i = 0; i < width; i++)
            out[i] += state[row * width + i] / rows;
}

static bool run_group(const Pass *pass, float *out) {
    const Model *model = pass->model;
    for (size_t i = 0, start = 0; i < pass->input_count; start += pass->inputs[i++].count)
        if (!look_up(pass, pass->inputs[i], pass->state + start * model->width))
            return false;
    // The last layer works out only the tokens that pooling reads.
    bool firsts_only = model->pooling != POOL_MEAN;
    for (size_t i = 0; i < model->layer_count; i++)
        run_layer(pass, &model->layers[i], firsts_only && i + 1 == model->layer_count);
    const float *state = pass->state;
    for (size_t i = 0; i < pass->input_count; i++, out += model->outputs) {
        size_t rows = firsts_only ? 1 : pass->inputs[i].count;
        if (model->pooling == POOL_RANK)
            classify(pass, state, out);
        else
            average(state, rows, model->width, out);
        state += rows * model->width;
    }
    return true;
}

bool forward(const Model *model, const Kernel *kernel, const Input *inputs, size_t input_count, float *out) {
    size_t total = 0, longest = 0;
    for (size_t i = 0; i < input_count; i++) {
        total += inputs[i].count;
        longest = greater(longest, inputs[i].count);
    }
    size_t batch = smaller(BATCH, total), room = greater(batch, longest), row = model->width * sizeof(float);
    enum { STATE, QUERIES, KEYS, VALUES, HIDDEN, BLOCKS, ATTENTION, PARTS };
    size_t sizes[PARTS] = {
        [STATE] = room * row,
        [QUERIES] = room * row,
        [KEYS] = room * row,
        [VALUES] = room * row,
        [HIDDEN] = batch * model->hidden_width * sizeof(float),
        [BLOCKS] = batch * greater(model->width, model->hidden_width) / BLOCK * sizeof(InputBlock),
        [ATTENTION] = head_scratch(model->width / model->head_count, longest) * sizeof(float),
    };
    void *parts[PARTS];
    Scratch scratch;
    if (!scratch_take(&scratch, PARTS, sizes, parts))
        return false;
    Pass pass = {model,          kernel,      inputs,        0,             0,             parts[STATE],
                 parts[QUERIES], parts[KEYS], parts[VALUES], parts[HIDDEN], parts[BLOCKS], parts[ATTENTION]};
    bool done = true;
    for (size_t next = 0; done && next < input_count;) {
        size_t first = next;
        pass.count = inputs[next++].count;
        while (next < input_count && pass.count + inputs[next].count <= BATCH)
            pass.count += inputs[next++].count;
        pass.inputs = inputs + first;
        pass.input_count = next - first;
        done = run_group(&pass, out + first * model->outputs);
    }
    scratch_return(scratch);
    return done;
}
