/* Packs records into bits, as https://llvm.org/docs/BitCodeFormat.html describes. */
#include "backend/dxil/bitstream.h"

enum { END_BLOCK = 0, ENTER_BLOCK = 1, UNABBREVIATED_RECORD = 3 };
enum { TOP_LEVEL_ID_WIDTH = 2, ID_WIDTH = 3 };

void bytes_set_word(uint8_t *at, uint32_t word)
{
    for (int i = 0; i < 4; i++)
        at[i] = (uint8_t)(word >> 8 * i);
}

void bytes_add_word(Arena *arena, Bytes *bytes, uint32_t word)
{
    for (int i = 0; i < 4; i++)
        vec_push(arena, bytes, (uint8_t)(word >> 8 * i));
}

/* ---- Records ---- */

void record_add(Arena *arena, Record *record, uint64_t operand)
{
    vec_push(arena, &record->operands, operand);
}

Record record_new(Arena *arena, unsigned code, const uint64_t *operands, size_t count)
{
    Record record = {.code = code};
    for (size_t i = 0; i < count; i++)
        record_add(arena, &record, operands[i]);
    return record;
}

void record_add_text(Arena *arena, Record *record, const char *text)
{
    for (; *text; text++)
        record_add(arena, record, (unsigned char)*text);
}

uint64_t signed_operand(int64_t value)
{
    return value >= 0 ? (uint64_t)value << 1 : -(uint64_t)value << 1 | 1;
}

/* ---- Bits ---- */

void bitstream_bits(Bitstream *stream, uint32_t value, int width)
{
    stream->pending |= (uint64_t)value << stream->pending_count;
    stream->pending_count += width;
    if (stream->pending_count >= 32) {
        bytes_add_word(stream->arena, &stream->bytes, (uint32_t)stream->pending);
        stream->pending >>= 32;
        stream->pending_count -= 32;
    }
}

/* A number in chunks of `width` bits, whose top bit says that another follows. */
static void write_chunks(Bitstream *stream, uint64_t value, int width)
{
    uint32_t more = 1U << (width - 1);
    for (; value >= more; value >>= width - 1)
        bitstream_bits(stream, (uint32_t)(value & (more - 1)) | more, width);
    bitstream_bits(stream, (uint32_t)value, width);
}

static void write_id(Bitstream *stream, uint32_t id)
{
    bitstream_bits(stream, id, stream->open_blocks.count > 0 ? ID_WIDTH : TOP_LEVEL_ID_WIDTH);
}

static void finish_word(Bitstream *stream)
{
    if (stream->pending_count > 0)
        bitstream_bits(stream, 0, 32 - stream->pending_count);
}

void bitstream_enter(Bitstream *stream, unsigned block)
{
    write_id(stream, ENTER_BLOCK);
    write_chunks(stream, block, 8);
    write_chunks(stream, ID_WIDTH, 4);
    finish_word(stream);
    bitstream_bits(stream, 0, 32); /* the length in words, which bitstream_leave fills in */
    vec_push(stream->arena, &stream->open_blocks, stream->bytes.count);
}

void bitstream_leave(Bitstream *stream)
{
    write_id(stream, END_BLOCK);
    finish_word(stream);
    int start = stream->open_blocks.at[--stream->open_blocks.count];
    bytes_set_word(stream->bytes.at + start - 4, (uint32_t)(stream->bytes.count - start) / 4);
}

void bitstream_record(Bitstream *stream, Record record)
{
    write_id(stream, UNABBREVIATED_RECORD);
    write_chunks(stream, record.code, 6);
    write_chunks(stream, (uint64_t)record.operands.count, 6);
    for (int i = 0; i < record.operands.count; i++)
        write_chunks(stream, record.operands.at[i], 6);
}
