// A BERT or DeBERTa model: where its weights lie in the file, all checked against its dimensions.
#pragma once

#include "kernels.h"
#include "unigram.h"
#include "wordpiece.h"

enum { MAX_LAYERS = 128 };
typedef enum { POOL_MEAN = 1, POOL_FIRST = 2, POOL_RANK = 4 } Pooling; // numbered as in GGUF
typedef enum { MODEL_OK, MODEL_DAMAGED, MODEL_UNSUPPORTED, MODEL_NO_MEMORY } Verdict;

typedef struct {
    Dense query, key, value, attention_output, up, down;
    Norm attention_norm, output_norm;
} Layer;

typedef struct {
    const float *weights, *bias;
} ExactDense;

typedef struct {
    uint32_t width, hidden_width, head_count, layer_count, window, token_count, type_count;
    uint32_t outputs; // the width, or a classifier's count of labels
    uint32_t opening, separator;
    float epsilon;
    bool tokenizes; // false for byte pairs, which are left to the caller
    bool is_unigram;
    bool lowercase, strip_accents; // for WordPiece
    Pooling pooling;
    Vocabulary vocabulary;
    Unigram unigram;
    Bytes name;
    Bytes labels; // a classifier's, as GGUF strings
    uint64_t label_count;
    // The token table is most of the file. Its rows are read, since each mapped one would keep many pages resident.
    int descriptor;
    size_t tokens_offset;
    const float *types, *positions; // BERT's
    // DeBERTa has neither. Its attention reads a row for each distance between two tokens: 2 * `buckets` rows in all.
    const float *distances;
    uint32_t buckets;
    Norm embedding_norm, distance_norm;
    Layer layers[MAX_LAYERS];
    ExactDense pooler, classifier;
    Verdict verdict;
    char reason[128]; // for a verdict other than MODEL_OK
} Model;

// Takes one file both as bytes and as a descriptor. They must outlive the model, which is read-only from here on.
// Close it whatever the verdict.
Verdict model_open(Model *model, const uint8_t *bytes, size_t size, int descriptor);
void model_close(Model *model);

// Gives the tokens, for the caller to free, or NULL if memory ran out. WordPiece takes words that are normalised.
// Only for a model that `tokenizes`.
uint32_t *tokenize(const Model *model, Bytes text, size_t *count);
