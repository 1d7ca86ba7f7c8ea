#include "unigram.h"

#include <stdlib.h>
#include <string.h>

static const char WORD_MARK[] = "\xe2\x96\x81"; // U+2581
enum { MARK_LENGTH = sizeof WORD_MARK - 1 };

typedef struct {
    Bytes text;
    uint32_t token;
    float score;
} Entry;

// The last piece of the best spelling of a word up to some byte.
typedef struct {
    double score;
    uint32_t token, length; // the length is 0 until a spelling is known
} Step;

static size_t put(uint8_t *out, size_t room, size_t size, const void *bytes, size_t count) {
    if (size + count <= room)
        memcpy(out + size, bytes, count);
    return size + count;
}

// Writes the normalised text with a mark at its start and for each run of spaces. Gives its size, room or not.
static size_t normalize(const Unigram *unigram, Bytes text, uint8_t *out, size_t room) {
    size_t size = 0;
    bool after_space = false;
    while (text.left) {
        Bytes part = charsmap_next(&unigram->charsmap, &text);
        for (size_t i = 0; i < part.left; i++) {
            bool is_space = part.at[i] == ' ';
            if (size == 0 || (is_space && !after_space))
                size = put(out, room, size, WORD_MARK, MARK_LENGTH);
            if (!is_space)
                size = put(out, room, size, part.at + i, 1);
            after_space = is_space;
        }
    }
    return size;
}

static inline Entry entry_at(const Unigram *unigram, size_t rank) {
    Bytes record = unigram->records;
    read_bytes(&record, u32_at(unigram->offsets, rank));
    float score = read_f32(&record);
    uint32_t packed = read_u32(&record), token = packed & 0xffffff;
    return (Entry){read_bytes(&record, packed >> 24), token < unigram->token_count ? token : unigram->unknown, score};
}

// Ranks among which lie all the pieces that begin with some prefix.
typedef struct {
    size_t first, end;
} Range;

static size_t shared_length(Bytes text, const uint8_t *prefix, size_t length) {
    size_t shared = 0;
    while (shared < length && shared < text.left && text.at[shared] == prefix[shared])
        shared++;
    return shared;
}

// Narrows the range to begin at the first piece that does not sort before `prefix`, and to end as early as the search
// happens to show. False unless that piece begins with the prefix.
static bool seek(const Unigram *unigram, const uint8_t *prefix, size_t length, Range *range, Entry *found) {
    for (size_t end = range->end; range->first < end;) {
        size_t middle = range->first + (end - range->first) / 2;
        Bytes text = entry_at(unigram, middle).text;
        size_t shared = shared_length(text, prefix, length);
        if (shared == length)
            end = middle;
        else if (shared == text.left || text.at[shared] < prefix[shared])
            range->first = middle + 1;
        else
            range->end = end = middle;
    }
    *found = entry_at(unigram, range->first);
    return shared_length(found->text, prefix, length) == length;
}

static size_t next_character(const uint8_t *text, size_t length, size_t at) {
    size_t end = at + 1;
    while (end < length && end < at + 4 && (text[end] & 0xc0) == 0x80)
        end++;
    return end;
}

// Of equal spellings the first stands, as in the publisher's tokenizer.
static void offer(Step *steps, size_t start, size_t end, uint32_t token, float score) {
    Step step = {steps[start].score + score, token, (uint32_t)(end - start)};
    if (!steps[end].length || step.score > steps[end].score)
        steps[end] = step;
}

static void find_steps(const Unigram *unigram, const uint8_t *word, size_t length, Step *steps) {
    memset(steps, 0, (length + 1) * sizeof *steps);
    for (size_t start = 0, second; start < length; start = second) {
        second = next_character(word, length, start);
        bool known = false;
        Entry entry;
        Range range = {0, unigram->offsets.left / sizeof(uint32_t)};
        for (size_t end = start; end < length;) {
            end = next_character(word, length, end);
            if (!seek(unigram, word + start, end - start, &range, &entry))
                break;
            if (entry.text.left == end - start) {
                offer(steps, start, end, entry.token, entry.score);
                known |= end == second;
            }
        }
        if (!known)
            offer(steps, start, second, unigram->unknown, unigram->unknown_score);
    }
}

// A run of unknown characters is one token.
static size_t read_back(const Unigram *unigram, const Step *steps, size_t length, uint32_t *tokens) {
    size_t count = 0;
    for (size_t end = length; end > 0; end -= steps[end].length)
        if (count == 0 || steps[end].token != unigram->unknown || tokens[count - 1] != unigram->unknown)
            tokens[count++] = steps[end].token;
    for (size_t i = 0; i < count / 2; i++) {
        uint32_t token = tokens[i];
        tokens[i] = tokens[count - 1 - i];
        tokens[count - 1 - i] = token;
    }
    return count;
}

static size_t next_word(const uint8_t *text, size_t length, size_t at) {
    while (++at + MARK_LENGTH <= length)
        if (memcmp(text + at, WORD_MARK, MARK_LENGTH) == 0)
            return at;
    return length;
}

uint32_t *unigram_tokenize(const Unigram *unigram, Bytes text, size_t *count) {
    size_t size = normalize(unigram, text, NULL, 0);
    uint8_t *words = malloc(size + 1);
    Step *steps = malloc((size + 1) * sizeof *steps);
    uint32_t *tokens = words && steps ? malloc((size + 1) * sizeof *tokens) : NULL;
    *count = 0;
    if (tokens) {
        normalize(unigram, text, words, size);
        for (size_t start = 0, end; start < size; start = end) {
            end = next_word(words, size, start);
            find_steps(unigram, words + start, end - start, steps);
            *count += read_back(unigram, steps, end - start, tokens + *count);
        }
    }
    free(words);
    free(steps);
    return tokens;
}
