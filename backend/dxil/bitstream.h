/* LLVM's bitstream: nested blocks of records. No abbreviations are defined, so every record is spelled out. */
#pragma once

#include "support/vec.h"

#include <stdint.h>

typedef Vec(uint8_t) Bytes;

/* Little-endian words. */
void bytes_add_word(Arena *arena, Bytes *bytes, uint32_t word);
void bytes_set_word(uint8_t *at, uint32_t word);

typedef struct {
    unsigned code;
    Vec(uint64_t) operands;
} Record;

Record record_new(Arena *arena, unsigned code, const uint64_t *operands, size_t count);
void record_add(Arena *arena, Record *record, uint64_t operand);
void record_add_text(Arena *arena, Record *record, const char *text);

/* The operands are evaluated once, in no particular order. */
#define RECORD(arena, code, ...)                                                                                       \
    record_new(arena, code, (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

/* How a signed operand is spelled: the magnitude, and then the sign in the lowest bit. */
uint64_t signed_operand(int64_t value);

/* Start one as `(Bitstream){.arena = arena}`. Its bytes are complete when no block is open. */
typedef struct {
    Arena *arena;
    Bytes bytes;
    uint64_t pending; /* bits that do not fill a word yet */
    int pending_count;
    Vec(int) open_blocks; /* where the contents of each start */
} Bitstream;

void bitstream_bits(Bitstream *stream, uint32_t value, int width);
void bitstream_enter(Bitstream *stream, unsigned block);
void bitstream_leave(Bitstream *stream);
void bitstream_record(Bitstream *stream, Record record);
