/* Changes source text by whole tokens and lines, since few changes to its bytes would get past the parser. */
#include "test/fuzz/mutator.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const uint8_t *start, *end;
} Text;

typedef enum { LAYOUT, DIGIT, LETTER, SYMBOL } Class;

static Class class_of(uint8_t c)
{
    if (isdigit(c))
        return DIGIT;
    if (isalpha(c) || c == '_')
        return LETTER;
    return c && strchr("+-*/<>=!&|^", c) ? SYMBOL : LAYOUT;
}

static bool are_joined(uint8_t a, uint8_t b, bool by_line)
{
    if (by_line)
        return a != '\n';
    return class_of(a) != LAYOUT && (class_of(a) == class_of(b) || (isalnum(a) && isalnum(b)));
}

/* The line or token round a random byte. */
static Text pick(Text text, bool by_line, unsigned *seed)
{
    const uint8_t *start = text.start + (rand_r(seed) % (text.end - text.start)), *end = start + 1;
    while (start > text.start && are_joined(start[-1], start[0], by_line))
        start--;
    while (end < text.end && are_joined(end[-1], end[0], by_line))
        end++;
    return (Text){start, end};
}

/* Replaces a piece of `text` with a like one of `donor`, or deletes or adds a line. Returns the new length, or 0. */
static size_t graft(Text text, Text donor, uint8_t *out, size_t most, unsigned *seed)
{
    enum { TRIES = 50 };
    bool by_line = rand_r(seed) % 4 == 0;
    Text old = pick(text, by_line, seed), new = pick(donor, by_line, seed);
    for (int i = 0; i < TRIES && !by_line && class_of(*old.start) == LAYOUT; i++)
        old = pick(text, by_line, seed);
    for (int i = 0; i < TRIES && !by_line && class_of(*new.start) != class_of(*old.start); i++)
        new = pick(donor, by_line, seed);
    if (by_line && rand_r(seed) % 2)
        old.end = old.start;
    else if (by_line && rand_r(seed) % 2)
        new.end = new.start;

    size_t before = old.start - text.start, middle = new.end - new.start, after = text.end - old.end;
    if (before + middle + after > most)
        return 0;
    memcpy(mempcpy(mempcpy(out, text.start, before), new.start, middle), old.end, after);
    return before + middle + after;
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *a, size_t a_length, const uint8_t *b, size_t b_length, uint8_t *out,
                                 size_t most, unsigned seed)
{
    return a_length && b_length ? graft((Text){a, a + a_length}, (Text){b, b + b_length}, out, most, &seed) : 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length, size_t most, unsigned seed)
{
    static const uint8_t edges[] = "0 1 -1 2 8 9 255 65536 2147483648 4294967296 9223372036854775807";
    if (length == 0 || rand_r(&seed) % 5 == 0)
        return LLVMFuzzerMutate(bytes, length, most);
    uint8_t copy[length];
    Text text = {memcpy(copy, bytes, length), copy + length};
    return graft(text, rand_r(&seed) % 8 ? text : (Text){edges, edges + sizeof edges - 1}, bytes, most, &seed);
}
