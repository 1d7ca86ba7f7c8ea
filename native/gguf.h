// Finds fields and tensors in a GGUF file that is already in memory. It trusts no byte of it and copies none.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "GGUF files are little-endian, and their weights are used as they lie."
#endif

enum { GGUF_U8 = 0, GGUF_U32 = 4, GGUF_I32 = 5, GGUF_F32 = 6, GGUF_BOOL = 7, GGUF_STRING = 8, GGUF_ARRAY = 9 };
enum { TENSOR_F32 = 0, TENSOR_Q8_0 = 8 };

// Bytes yet to be read. Reading past their end gives zeros and sets `failed`, so one check can follow many reads.
typedef struct {
    const uint8_t *at;
    size_t left;
    bool failed;
} Bytes;

typedef struct {
    Bytes fields, tensors, data;
    uint64_t field_count, tensor_count;
} Gguf;

typedef struct {
    uint32_t type;
    uint64_t columns, rows;
    Bytes data; // from its first byte to the end of the file
} Tensor;

// These are inline, as the tokenizers call them for every step of a search.
static inline Bytes read_bytes(Bytes *bytes, uint64_t count) {
    if (bytes->failed || count > bytes->left) {
        bytes->failed = true;
        return (Bytes){bytes->at, 0, true};
    }
    Bytes taken = {bytes->at, count, false};
    bytes->at += count;
    bytes->left -= count;
    return taken;
}

static inline uint64_t read_number(Bytes *bytes, size_t size) {
    uint64_t number = 0;
    Bytes taken = read_bytes(bytes, size);
    if (!taken.failed)
        memcpy(&number, taken.at, size);
    return number;
}

static inline uint32_t read_u32(Bytes *bytes) { return (uint32_t)read_number(bytes, 4); }
static inline uint64_t read_u64(Bytes *bytes) { return read_number(bytes, 8); }

static inline float read_f32(Bytes *bytes) {
    uint32_t bits = read_u32(bytes);
    float number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

// 0 past their end.
static inline uint32_t u32_at(Bytes numbers, size_t index) {
    read_bytes(&numbers, (uint64_t)index * sizeof(uint32_t));
    return read_u32(&numbers);
}

Bytes read_string(Bytes *bytes);
bool spells(Bytes bytes, const char *text);

// False unless the whole header is well formed.
bool gguf_open(Gguf *file, const uint8_t *bytes, size_t size);

// Each of these leaves its result alone, or gives the fallback, if the file has no such field of that type.
bool gguf_field(const Gguf *file, const char *key, uint32_t type, Bytes *value);
bool gguf_array(const Gguf *file, const char *key, uint32_t type, Bytes *items, uint64_t *count);
bool gguf_bytes(const Gguf *file, const char *key, Bytes *bytes);
bool gguf_is(const Gguf *file, const char *key, const char *text);
uint32_t gguf_u32(const Gguf *file, const char *key, uint32_t fallback);
float gguf_f32(const Gguf *file, const char *key, float fallback);
bool gguf_bool(const Gguf *file, const char *key, bool fallback);

// False if there is no vector or matrix of that name. One that begins past the end of the file has no data.
bool gguf_tensor(const Gguf *file, const char *name, Tensor *tensor);
