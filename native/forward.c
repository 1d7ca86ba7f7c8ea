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
    // For DeBERTa: a row for each distance from -`reach` to `reach`, and what the present layer makes of it.
    size_t reach;
    float *distances, *distance_queries, *distance_keys;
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
        float *restrict row = state + position * width;
        for (size_t first = 0; first < width; first += BLOCK, block++) {
            float scale = weight_scale(block);
            for (size_t i = 0; i < BLOCK; i++)
                row[first + i] = block->values[i] * scale;
        }
        if (model->distances)
            continue;
        const float *type = model->types + (position >= input.second) * width;
        const float *place = model->positions + position * width;
        for (size_t i = 0; i < width; i++)
            row[i] = row[i] + type[i] + place[i];
    }
    pass->kernel->normalize(&model->embedding_norm, model->epsilon, state, input.count, width);
    return true;
}

// The near distances have a row each. Those further off share the remaining rows, on a logarithmic scale.
static void look_up_distances(const Pass *pass) {
    const Model *model = pass->model;
    size_t width = model->width, near = model->buckets / 2;
    for (size_t distance = 0; distance <= pass->reach; distance++) {
        size_t bucket = distance;
        if (distance > near) {
            double share = log((double)distance / near) / log((model->window - 1.0) / near);
            bucket = smaller(near + (size_t)ceil(share * (near - 1)), model->buckets - 1);
        }
        size_t size = width * sizeof(float), ours = pass->reach, theirs = model->buckets;
        memcpy(pass->distances + (ours + distance) * width, model->distances + (theirs + bucket) * width, size);
        memcpy(pass->distances + (ours - distance) * width, model->distances + (theirs - bucket) * width, size);
    }
    pass->kernel->normalize(&model->distance_norm, model->epsilon, pass->distances, 2 * pass->reach + 1, width);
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

static void project_distances(const Pass *pass, const Layer *layer) {
    size_t count = 2 * pass->reach + 1, batch = smaller(BATCH, pass->count);
    for (size_t first = 0; first < count; first += batch) {
        size_t rows = smaller(batch, count - first), at = first * pass->model->width;
        apply(pass, &layer->query, pass->distances + at, rows, pass->distance_queries + at, false);
        pass->kernel->multiply(&layer->key, pass->blocks, rows, pass->distance_keys + at, false);
    }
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
    if (pass->model->distances)
        project_distances(pass, layer);
    for (size_t i = 0, start = 0; i < pass->input_count; start += pass->inputs[i++].count * width) {
        size_t count = pass->inputs[i].count;
        float *queries = pass->queries + (firsts_only ? i * width : start);
        for (size_t at = 0; at < width; at += head_width) {
            Head head = {queries + at, pass->keys + start + at, pass->values + start + at, firsts_only ? 1 : count,
                         count,        head_width,              width,                     .scratch = pass->attention};
            if (pass->model->distances) {
                head.distance_queries = pass->distance_queries + pass->reach * width + at;
                head.distance_keys = pass->distance_keys + pass->reach * width + at;
            }
            kernel->attend(&head);
        }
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
        pooled[i] = exact_output(model->pooler, i, state, model->width);
    if (model->distances)
        pass->kernel->gelu(pooled, model->width);
    else
        for (size_t i = 0; i < model->width; i++)
            pooled[i] = tanhf(pooled[i]);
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
    size_t reach = greater(longest, 1) - 1, distances = model->distances ? 2 * reach + 1 : 0;
    enum { STATE, QUERIES, KEYS, VALUES, HIDDEN, BLOCKS, ATTENTION, DISTANCES, DISTANCE_QUERIES, DISTANCE_KEYS, PARTS };
    size_t sizes[PARTS] = {
        [STATE] = room * row,
        [QUERIES] = room * row,
        [KEYS] = room * row,
        [VALUES] = room * row,
        [HIDDEN] = batch * model->hidden_width * sizeof(float),
        [BLOCKS] = batch * greater(model->width, model->hidden_width) / BLOCK * sizeof(InputBlock),
        [ATTENTION] = head_scratch(model->width / model->head_count, longest) * sizeof(float),
        [DISTANCES] = distances * row,
        [DISTANCE_QUERIES] = distances * row,
        [DISTANCE_KEYS] = distances * row,
    };
    void *parts[PARTS];
    Scratch scratch;
    if (!scratch_take(&scratch, PARTS, sizes, parts))
        return false;
    Pass pass = {
        .model = model,
        .kernel = kernel,
        .state = parts[STATE],
        .queries = parts[QUERIES],
        .keys = parts[KEYS],
        .values = parts[VALUES],
        .hidden = parts[HIDDEN],
        .blocks = parts[BLOCKS],
        .attention = parts[ATTENTION],
        .reach = reach,
        .distances = parts[DISTANCES],
        .distance_queries = parts[DISTANCE_QUERIES],
        .distance_keys = parts[DISTANCE_KEYS],
    };
    if (model->distances)
        look_up_distances(&pass);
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
