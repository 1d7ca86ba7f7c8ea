// Runs the encoder without Python, for the sanitizers. It prints its counts as JSON.
//
//   driver products            each kernel's int8 product against exact arithmetic, on the worst inputs for it
//   driver lengths FILE        every kernel on inputs of every length up to the window
//   driver fuzz FILE SEED N    N damaged copies of the file, with random bytes for text
#define _DEFAULT_SOURCE // fileno
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "forward.h"

#define CHECK(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))

static void fail(const char *condition, int line) {
    fprintf(stderr, "driver.c:%d: %s\n", line, condition);
    exit(1);
}

static uint64_t seed = 1;
static int descriptor; // of the sound file, from which damaged copies too read their token rows

static size_t below(size_t limit) {
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    return (seed >> 33) % limit;
}

// Signs agree with the weights' signs, so nothing cancels. `peaks` values in each block are large.
static void check_product(const Kernel *kernel, int8_t weight, float sign, size_t peaks) {
    enum { ROWS = 7, BLOCKS = 17, INPUTS = BLOCKS * BLOCK, OUTPUTS = BLOCK };
    static WeightBlock weights[OUTPUTS * BLOCKS];
    static float values[ROWS * INPUTS], bias[OUTPUTS], out[ROWS * OUTPUTS];
    static InputBlock blocks[ROWS * BLOCKS];
    for (size_t i = 0; i < OUTPUTS * BLOCKS; i++) {
        weights[i] = (WeightBlock){.scale = {0x00, 0x3c}}; // one
        memset(weights[i].values, weight, BLOCK);
    }
    for (size_t i = 0; i < ROWS * INPUTS; i++)
        values[i] = sign * (i % BLOCK < peaks ? 900 + below(100) : below(3));
    kernel->quantize(values, ROWS * INPUTS, blocks);
    kernel->multiply(&(Dense){weights, bias, INPUTS, OUTPUTS}, blocks, ROWS, out, false);
    for (size_t row = 0; row < ROWS; row++) {
        double exact = 0;
        for (size_t i = row * INPUTS; i < (row + 1) * INPUTS; i++) {
            double rounded = (double)blocks[i / BLOCK].values[i % BLOCK] * blocks[i / BLOCK].scale;
            CHECK(fabs(rounded - values[i]) <= 0.501 * blocks[i / BLOCK].scale);
            exact += rounded * weight;
        }
        for (size_t output = 0; output < OUTPUTS; output++)
            CHECK(fabs(out[row * OUTPUTS + output] - exact) <= 1e-5 * fabs(exact));
    }
}

static void products(void) {
    for (size_t rank = 0; kernel_at(rank); rank++) {
        for (size_t peaks = 0; peaks <= BLOCK; peaks++)
            for (int signs = 0; signs < 4; signs++)
                check_product(kernel_at(rank), signs & 1 ? 127 : -128, signs & 2 ? 1 : -1, peaks);
        printf("%s\"%s\"", rank ? ", " : "[", kernel_at(rank)->name);
    }
    puts("]");
}

// Gives how many kernels came to a finite result.
static size_t run(const Model *model, Input input) {
    size_t finite = 0;
    Input inputs[] = {input, {input.tokens, 1, 1}, input}; // in one group, or in two if they are long
    size_t count = input.count % 8 == 7 ? 3 : 1;
    float *out = malloc(count * model->outputs * sizeof *out);
    for (size_t rank = 0; accepts(model, input) && kernel_at(rank); rank++) {
        CHECK(forward(model, kernel_at(rank), inputs, count, out));
        finite += isfinite(out[0]) != 0;
    }
    free(out);
    return finite;
}

static void lengths(const uint8_t *file, size_t size) {
    Model model;
    CHECK(model_open(&model, file, size, descriptor) == MODEL_OK);
    size_t finite = 0;
    for (size_t count = 0; count <= model.window + 1; count++) {
        uint32_t *tokens = malloc(count * sizeof *tokens);
        for (size_t i = 0; i < count; i++)
            tokens[i] = below(model.token_count);
        finite += run(&model, (Input){tokens, count, count / 2});
        free(tokens);
    }
    model_close(&model);
    printf("{\"finite\": %zu}\n", finite);
}

static void damage(uint8_t *file, size_t size, size_t header) {
    static const uint64_t EDGES[] = {0,  1,   2,          8,          9,          16,         31, 32,
                                     64, 255, 0x7fc00000, 0x7fffffff, 1ull << 32, 1ull << 63, -1};
    for (size_t changes = below(4); changes > 0 && size > 8; changes--) {
        size_t at = below(below(4) ? smaller(header, size - 8) : size - 8);
        if (below(2))
            file[at] ^= 1 << below(8);
        else
            memcpy(file + at, &EDGES[below(sizeof EDGES / sizeof *EDGES)], 1 << below(4));
    }
}

static size_t read_random_text(const Model *model) {
    if (!model->tokenizes)
        return 0;
    size_t length = below(below(8) ? 12 : 600), odd = below(3);
    uint8_t *text = malloc(length);
    for (size_t i = 0; i < length; i++)
        text[i] = below(4) < odd ? (uint8_t)below(256) : (uint8_t) "abcde A\xe2\x96\x81\xc3\xa9"[below(odd ? 12 : 7)];
    size_t count;
    uint32_t *tokens = tokenize(model, (Bytes){text, length, false}, &count);
    CHECK(tokens);
    for (size_t i = 0; i < count; i++)
        CHECK(tokens[i] < model->token_count);
    size_t finite = run(model, (Input){tokens, smaller(count, 5), below(6)});
    free(text);
    free(tokens);
    return finite;
}

static void fuzz(const uint8_t *file, size_t size, size_t rounds) {
    Gguf sound;
    CHECK(gguf_open(&sound, file, size));
    size_t verdicts[MODEL_NO_MEMORY + 1] = {0}, finite = 0;
    while (rounds--) {
        size_t header = size - sound.data.left, kept = below(8) ? size : below(below(2) ? header : size);
        uint8_t *copy = memcpy(malloc(kept), file, kept); // no byte to spare, so that reading past it shows
        damage(copy, kept, header);
        Model model;
        verdicts[model_open(&model, copy, kept, descriptor)]++;
        if (model.verdict == MODEL_OK)
            finite += read_random_text(&model);
        model_close(&model);
        free(copy);
    }
    printf("{\"opened\": %zu, \"damaged\": %zu, \"unsupported\": %zu, \"finite\": %zu}\n", verdicts[MODEL_OK],
           verdicts[MODEL_DAMAGED], verdicts[MODEL_UNSUPPORTED], finite);
}

int main(int count, char **arguments) {
    if (count == 2 && strcmp(arguments[1], "products") == 0) {
        products();
        return 0;
    }
    CHECK(count == 3 || count == 5);
    FILE *stream = fopen(arguments[2], "rb");
    CHECK(stream && fseek(stream, 0, SEEK_END) == 0);
    size_t size = ftell(stream);
    uint8_t *file = malloc(size);
    rewind(stream);
    CHECK(fread(file, 1, size, stream) == size);
    descriptor = fileno(stream);
    if (count == 3) {
        lengths(file, size);
    } else {
        seed = strtoull(arguments[3], NULL, 10);
        fuzz(file, size, strtoull(arguments[4], NULL, 10));
    }
    free(file);
    return fclose(stream);
}
