#include "model.h"

#include <stdio.h>

// Far beyond any BERT, and small enough that no product of sizes can overflow.
enum { MAX_WIDTH = 1 << 14, MAX_WINDOW = 1 << 14, MAX_TOKENS = 1 << 20, NAME_SIZE = 64 };
enum { USER_DEFINED_TOKEN = 4 };

// The first fault stands. The result says whether there has been none.
static bool require(Model *model, bool holds, Verdict otherwise, const char *subject, const char *fault) {
    if (!holds && model->verdict == MODEL_OK) {
        model->verdict = otherwise;
        snprintf(model->reason, sizeof model->reason, "%s %s", subject, fault);
    }
    return model->verdict == MODEL_OK;
}

static uint32_t dimension(Model *model, const Gguf *file, const char *key, uint32_t most) {
    uint32_t value = gguf_u32(file, key, 0);
    require(model, value > 0, MODEL_DAMAGED, key, "is missing");
    // Not left to llama.cpp, which answers an absurd size by aborting the process.
    require(model, value <= most, MODEL_DAMAGED, key, "is too large");
    return value;
}

static bool read_dimensions(Model *model, const Gguf *file) {
    model->width = model->outputs = dimension(model, file, "bert.embedding_length", MAX_WIDTH);
    model->hidden_width = dimension(model, file, "bert.feed_forward_length", MAX_WIDTH);
    model->head_count = dimension(model, file, "bert.attention.head_count", MAX_WIDTH);
    model->layer_count = dimension(model, file, "bert.block_count", MAX_LAYERS);
    model->window = dimension(model, file, "bert.context_length", MAX_WINDOW);
    model->type_count = dimension(model, file, "tokenizer.ggml.token_type_count", MAX_WINDOW);
    model->epsilon = gguf_f32(file, "bert.attention.layer_norm_epsilon", -1);
    model->pooling = gguf_u32(file, "bert.pooling_type", 0);
    require(model, model->epsilon >= 0, MODEL_DAMAGED, "the layer norm's epsilon", "is missing");
    require(model, model->window >= 8, MODEL_DAMAGED, "the window", "has no room for text");
    if (model->verdict != MODEL_OK)
        return false;
    require(model, model->width % model->head_count == 0, MODEL_DAMAGED, "the heads", "do not divide the width");
    bool tiled = model->width % BLOCK == 0 && model->hidden_width % BLOCK == 0 &&
                 model->width / model->head_count % TILE_COLUMNS == 0;
    bool pooled = model->pooling == POOL_MEAN || model->pooling == POOL_FIRST || model->pooling == POOL_RANK;
    require(model, tiled, MODEL_UNSUPPORTED, "a width", "is not a whole number of blocks");
    require(model, !gguf_bool(file, "bert.attention.causal", false), MODEL_UNSUPPORTED, "attention", "is causal");
    return require(model, pooled, MODEL_UNSUPPORTED, "pooling", "is not by mean, first token or classifier");
}

static bool read_word_pieces(Model *model, const Gguf *file) {
    Bytes strings, kinds;
    uint64_t count = 0, kind_count = 0;
    gguf_array(file, "tokenizer.ggml.tokens", GGUF_STRING, &strings, &count);
    // The fallbacks are llama.cpp's, so that both read a file alike.
    model->opening = gguf_u32(file, "tokenizer.ggml.bos_token_id", 101);
    model->separator = gguf_u32(file, "tokenizer.ggml.seperator_token_id", 102); // so spelled in GGUF
    uint32_t unknown = gguf_u32(file, "tokenizer.ggml.unknown_token_id", 100);
    model->lowercase = gguf_bool(file, "tokenizer.ggml.normalizer.lowercase", true);
    model->strip_accents = gguf_bool(file, "tokenizer.ggml.normalizer.strip_accents", model->lowercase);
    model->token_count = (uint32_t)count;

    bool complete = model->opening < count && model->separator < count && unknown < count;
    require(model, complete, MODEL_DAMAGED, "the vocabulary", "lacks a special token");
    require(model, count <= MAX_TOKENS, MODEL_UNSUPPORTED, "the vocabulary", "is too large");
    gguf_array(file, "tokenizer.ggml.token_type", GGUF_I32, &kinds, &kind_count);
    while (kind_count--)
        require(model, read_u32(&kinds) != USER_DEFINED_TOKEN, MODEL_UNSUPPORTED, "the vocabulary", "has added tokens");
    return model->verdict == MODEL_OK &&
           require(model, vocabulary_open(&model->vocabulary, strings, model->token_count, unknown), MODEL_NO_MEMORY,
                   "the vocabulary", "does not fit in memory");
}

static bool read_unigrams(Model *model, const Gguf *file) {
    Unigram *unigram = &model->unigram;
    Bytes strings, table;
    uint64_t count = 0;
    gguf_array(file, "tokenizer.ggml.tokens", GGUF_STRING, &strings, &count);
    model->opening = gguf_u32(file, "tokenizer.ggml.bos_token_id", UINT32_MAX);
    model->separator = gguf_u32(file, "tokenizer.ggml.eos_token_id", UINT32_MAX);
    unigram->unknown = gguf_u32(file, "tokenizer.ggml.unknown_token_id", UINT32_MAX);
    unigram->unknown_score = gguf_f32(file, "commonplace.unigram.unknown_score", 0);
    unigram->token_count = model->token_count = (uint32_t)count;

    bool listed = gguf_bytes(file, "commonplace.unigram.records", &unigram->records) && unigram->unknown_score < 0;
    bool normalized =
        gguf_bytes(file, "tokenizer.ggml.precompiled_charsmap", &table) && charsmap_open(&unigram->charsmap, table);
    bool complete = model->opening < count && model->separator < count && unigram->unknown < count;
    require(model, listed, MODEL_DAMAGED, "the vocabulary", "lacks its pieces or their scores");
    require(model, normalized, MODEL_DAMAGED, "the normaliser", "is missing or cut short");
    require(model, complete, MODEL_DAMAGED, "the vocabulary", "lacks a special token");
    return require(model, count <= MAX_TOKENS, MODEL_UNSUPPORTED, "the vocabulary", "is too large");
}

// The caller tokenizes for these models, so only the size of the vocabulary matters.
static bool count_tokens(Model *model, const Gguf *file) {
    Bytes strings;
    uint64_t count = 0;
    gguf_array(file, "tokenizer.ggml.tokens", GGUF_STRING, &strings, &count);
    model->token_count = (uint32_t)count;
    require(model, count > 0, MODEL_DAMAGED, "the vocabulary", "is missing");
    return require(model, count <= MAX_TOKENS, MODEL_UNSUPPORTED, "the vocabulary", "is too large");
}

static bool read_vocabulary(Model *model, const Gguf *file) {
    return !model->tokenizes ? count_tokens(model, file)
           : model->is_unigram ? read_unigrams(model, file)
                               : read_word_pieces(model, file);
}

static const void *find(Model *model, const Gguf *file, const char *module, const char *part, uint32_t type,
                        uint64_t rows, uint64_t columns) {
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "%s.%s", module, part);
    Tensor tensor;
    // llama.cpp can do without these.
    bool optional = strcmp(part, "bias") == 0 || strcmp(module, "token_types") == 0 || strcmp(module, "cls") == 0;
    if (!require(model, gguf_tensor(file, name, &tensor), optional ? MODEL_UNSUPPORTED : MODEL_DAMAGED, name,
                 "is missing"))
        return NULL;
    uint64_t size = rows * (type == TENSOR_F32 ? columns * sizeof(float) : columns / BLOCK * sizeof(WeightBlock));
    require(model, tensor.rows == rows && tensor.columns == columns, MODEL_DAMAGED, name, "has the wrong shape");
    require(model, tensor.type == type, MODEL_UNSUPPORTED, name, type == TENSOR_F32 ? "is not F32" : "is not Q8_0");
    require(model, size <= tensor.data.left, MODEL_DAMAGED, name, "is cut short");
    require(model, (uintptr_t)tensor.data.at % sizeof(float) == 0, MODEL_DAMAGED, name, "is not aligned");
    return model->verdict == MODEL_OK ? tensor.data.at : NULL;
}

static Norm find_norm(Model *model, const Gguf *file, const char *module) {
    const float *weight = find(model, file, module, "weight", TENSOR_F32, 1, model->width);
    return (Norm){weight, find(model, file, module, "bias", TENSOR_F32, 1, model->width)};
}

static Dense find_dense(Model *model, const Gguf *file, const char *module, size_t inputs, size_t outputs) {
    const WeightBlock *weights = find(model, file, module, "weight", TENSOR_Q8_0, outputs, inputs);
    return (Dense){weights, find(model, file, module, "bias", TENSOR_F32, 1, outputs), inputs, outputs};
}

static ExactDense find_exact(Model *model, const Gguf *file, const char *module, size_t outputs) {
    const float *weights = find(model, file, module, "weight", TENSOR_F32, outputs, model->width);
    return (ExactDense){weights, find(model, file, module, "bias", TENSOR_F32, 1, outputs)};
}

static const char *in_layer(char name[NAME_SIZE], uint32_t number, const char *module) {
    snprintf(name, NAME_SIZE, "blk.%u.%s", number, module);
    return name;
}

static void find_layer(Model *model, const Gguf *file, uint32_t number) {
    Layer *layer = &model->layers[number];
    size_t width = model->width, hidden = model->hidden_width;
    char name[NAME_SIZE];
    Tensor fused;
    require(model, !gguf_tensor(file, in_layer(name, number, "attn_qkv.weight"), &fused), MODEL_UNSUPPORTED, name,
            "joins three matrices");
    layer->query = find_dense(model, file, in_layer(name, number, "attn_q"), width, width);
    layer->key = find_dense(model, file, in_layer(name, number, "attn_k"), width, width);
    layer->value = find_dense(model, file, in_layer(name, number, "attn_v"), width, width);
    layer->attention_output = find_dense(model, file, in_layer(name, number, "attn_output"), width, width);
    layer->attention_norm = find_norm(model, file, in_layer(name, number, "attn_output_norm"));
    layer->up = find_dense(model, file, in_layer(name, number, "ffn_up"), width, hidden);
    layer->down = find_dense(model, file, in_layer(name, number, "ffn_down"), hidden, width);
    layer->output_norm = find_norm(model, file, in_layer(name, number, "layer_output_norm"));
}

static void find_positions(Model *model, const Gguf *file) {
    model->buckets = gguf_u32(file, "bert.attention.relative_buckets_count", 0);
    if (!model->buckets) {
        model->types = find(model, file, "token_types", "weight", TENSOR_F32, model->type_count, model->width);
        model->positions = find(model, file, "position_embd", "weight", TENSOR_F32, model->window, model->width);
    } else if (require(model, model->buckets >= 2 && model->buckets < model->window, MODEL_DAMAGED, "the distances",
                       "do not fit the window")) {
        model->distances = find(model, file, "distance_embd", "weight", TENSOR_F32, 2 * model->buckets, model->width);
        model->distance_norm = find_norm(model, file, "distance_embd_norm");
    }
}

static void find_weights(Model *model, const Gguf *file, const uint8_t *start) {
    const uint8_t *tokens = find(model, file, "token_embd", "weight", TENSOR_Q8_0, model->token_count, model->width);
    model->tokens_offset = tokens ? (size_t)(tokens - start) : 0;
    find_positions(model, file);
    model->embedding_norm = find_norm(model, file, "token_embd_norm");
    for (uint32_t number = 0; number < model->layer_count; number++)
        find_layer(model, file, number);
    if (model->pooling != POOL_RANK)
        return;
    Tensor bias;
    bool headed = gguf_tensor(file, "cls.output.bias", &bias) && bias.columns > 0 && bias.columns <= MAX_WIDTH;
    if (require(model, headed, MODEL_DAMAGED, "the classifier", "is missing")) {
        model->outputs = (uint32_t)bias.columns;
        model->pooler = find_exact(model, file, "cls", model->width);
        model->classifier = find_exact(model, file, "cls.output", model->outputs);
        gguf_array(file, "bert.classifier.output_labels", GGUF_STRING, &model->labels, &model->label_count);
    }
}

Verdict model_open(Model *model, const uint8_t *bytes, size_t size, int descriptor) {
    *model = (Model){.descriptor = descriptor};
    Gguf file;
    if (!require(model, gguf_open(&file, bytes, size), MODEL_DAMAGED, "its header", "is not whole GGUF"))
        return model->verdict;
    require(model, gguf_is(&file, "general.architecture", "bert"), MODEL_UNSUPPORTED, "it", "is not BERT");
    model->is_unigram = gguf_bytes(&file, "commonplace.unigram.offsets", &model->unigram.offsets);
    model->tokenizes = model->is_unigram || gguf_is(&file, "tokenizer.ggml.model", "bert");
    require(model, model->tokenizes || gguf_is(&file, "tokenizer.ggml.model", "gpt2"), MODEL_UNSUPPORTED, "it",
            "has neither WordPiece, sorted Unigram pieces nor byte pairs");
    if (gguf_field(&file, "general.name", GGUF_STRING, &model->name))
        model->name = read_string(&model->name);
    if (read_dimensions(model, &file) && read_vocabulary(model, &file))
        find_weights(model, &file, bytes);
    return model->verdict;
}

void model_close(Model *model) { vocabulary_close(&model->vocabulary); }

uint32_t *tokenize(const Model *model, Bytes text, size_t *count) {
    return model->is_unigram ? unigram_tokenize(&model->unigram, text, count)
                             : wordpiece_tokenize(&model->vocabulary, text, count);
}
