// The forward pass. Any number of threads may run it on one model.
#pragma once

#include "model.h"

typedef struct {
    const uint32_t *tokens;
    size_t count;
    size_t second; // where the tokens of type 1 begin; `count` if there are none
} Input;

// Whether the model can take this. `forward` relies on it.
bool accepts(const Model *model, Input input);

// Writes `model->outputs` floats for each input: the pooled vector or the classifier's logits. No input's result
// depends on the others. False, with `errno` set, if memory ran out or the file could not be read.
bool forward(const Model *model, const Kernel *kernel, const Input *inputs, size_t input_count, float *out);
