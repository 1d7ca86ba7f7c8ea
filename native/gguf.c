#include "gguf.h"

#include <string.h>

// Look-ups walk the header, so its lists must be short. The largest models have a few thousand tensors.
enum { MAX_ENTRIES = 1 << 14, MAX_DIMENSIONS = 4, DEFAULT_ALIGNMENT = 32 };

Bytes read_string(Bytes *bytes) { return read_bytes(bytes, read_u64(bytes)); }

bool spells(Bytes bytes, const char *text) {
    return !bytes.failed && bytes.left == strlen(text) && memcmp(bytes.at, text, bytes.left) == 0;
}

static void skip_value(Bytes *bytes, uint32_t type) {
    static const uint8_t SIZES[] = {1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};
    uint64_t count = 1;
    if (type == GGUF_ARRAY) {
        type = read_u32(bytes);
        count = read_u64(bytes);
    }
    if (type >= sizeof SIZES || type == GGUF_ARRAY || count > bytes->left)
        bytes->failed = true;
    else if (type != GGUF_STRING)
        read_bytes(bytes, count * SIZES[type]);
    else
        while (count-- && !bytes->failed)
            read_string(bytes);
}

typedef struct {
    Bytes name;
    uint32_t dimensions, type;
    uint64_t shape[MAX_DIMENSIONS], offset;
} TensorEntry;

static TensorEntry read_tensor_entry(Bytes *bytes) {
    TensorEntry entry = {.name = read_string(bytes), .shape = {1, 1, 1, 1}};
    entry.dimensions = read_u32(bytes);
    bytes->failed |= entry.dimensions > MAX_DIMENSIONS;
    for (uint32_t i = 0; i < entry.dimensions && !bytes->failed; i++)
        entry.shape[i] = read_u64(bytes);
    entry.type = read_u32(bytes);
    entry.offset = read_u64(bytes);
    return entry;
}

bool gguf_open(Gguf *file, const uint8_t *bytes, size_t size) {
    Bytes rest = {bytes, size, false};
    if (!spells(read_bytes(&rest, 4), "GGUF"))
        return false;
    uint32_t version = read_u32(&rest);
    file->tensor_count = read_u64(&rest);
    file->field_count = read_u64(&rest);
    if (version < 2 || version > 3 || file->tensor_count > MAX_ENTRIES || file->field_count > MAX_ENTRIES)
        return false;

    file->fields = rest;
    for (uint64_t i = 0; i < file->field_count; i++) {
        read_string(&rest);
        skip_value(&rest, read_u32(&rest));
    }
    file->tensors = rest;
    for (uint64_t i = 0; i < file->tensor_count; i++)
        read_tensor_entry(&rest);

    uint32_t alignment = gguf_u32(file, "general.alignment", DEFAULT_ALIGNMENT);
    if (alignment == 0)
        return false;
    read_bytes(&rest, (alignment - (size - rest.left) % alignment) % alignment);
    file->data = rest;
    return !rest.failed;
}

bool gguf_field(const Gguf *file, const char *key, uint32_t type, Bytes *value) {
    Bytes rest = file->fields;
    for (uint64_t i = 0; i < file->field_count && !rest.failed; i++) {
        Bytes name = read_string(&rest);
        uint32_t stored = read_u32(&rest);
        if (stored == type && spells(name, key)) {
            *value = rest;
            return true;
        }
        skip_value(&rest, stored);
    }
    return false;
}

bool gguf_array(const Gguf *file, const char *key, uint32_t type, Bytes *items, uint64_t *count) {
    Bytes value;
    if (!gguf_field(file, key, GGUF_ARRAY, &value) || read_u32(&value) != type)
        return false;
    *count = read_u64(&value);
    *items = value;
    return true;
}

bool gguf_bytes(const Gguf *file, const char *key, Bytes *bytes) {
    Bytes items;
    uint64_t count;
    if (!gguf_array(file, key, GGUF_U8, &items, &count))
        return false;
    *bytes = read_bytes(&items, count);
    return true;
}

bool gguf_is(const Gguf *file, const char *key, const char *text) {
    Bytes value;
    return gguf_field(file, key, GGUF_STRING, &value) && spells(read_string(&value), text);
}

uint32_t gguf_u32(const Gguf *file, const char *key, uint32_t fallback) {
    Bytes value;
    return gguf_field(file, key, GGUF_U32, &value) ? read_u32(&value) : fallback;
}

float gguf_f32(const Gguf *file, const char *key, float fallback) {
    Bytes value;
    return gguf_field(file, key, GGUF_F32, &value) ? read_f32(&value) : fallback;
}

bool gguf_bool(const Gguf *file, const char *key, bool fallback) {
    Bytes value;
    return gguf_field(file, key, GGUF_BOOL, &value) ? read_number(&value, 1) != 0 : fallback;
}

bool gguf_tensor(const Gguf *file, const char *name, Tensor *tensor) {
    Bytes rest = file->tensors;
    for (uint64_t i = 0; i < file->tensor_count; i++) {
        TensorEntry entry = read_tensor_entry(&rest);
        if (spells(entry.name, name)) {
            *tensor = (Tensor){entry.type, entry.shape[0], entry.shape[1], file->data};
            read_bytes(&tensor->data, entry.offset < file->data.left ? entry.offset : file->data.left);
            return entry.shape[2] == 1 && entry.shape[3] == 1;
        }
    }
    return false;
}
