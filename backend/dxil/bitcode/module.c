/* Writes a shader as the module of LLVM 3.7 bitcode that DXIL is. Today's LLVM can read that, but not write it. */
#include "backend/dxil/bitcode/writer.h"

#include <string.h>

enum {
    BLOCK_MODULE = 8,
    BLOCK_ATTRIBUTE_LISTS = 9,
    BLOCK_ATTRIBUTE_GROUPS = 10,
    BLOCK_CONSTANTS = 11,
    BLOCK_FUNCTION = 12,
    BLOCK_SYMBOLS = 14,
    BLOCK_METADATA = 15,
    BLOCK_ATTACHMENTS = 16,
    BLOCK_TYPES = 17,
};

enum { MODULE_VERSION = 1, MODULE_TRIPLE = 2, MODULE_LAYOUT = 3, MODULE_GLOBAL = 7, MODULE_FUNCTION = 8 };
enum { ATTRIBUTE_LIST = 2, TYPE_COUNT = 1, SYMBOL = 1 };
enum { RELATIVE_IDS = 1, GLOBAL_HAS_TYPE = 2, EXTERNAL = 0, INTERNAL = 3 };

static const uint32_t MAGIC = 0xdec04342; /* "BC", 0xc0de */
static const uint32_t OF_FUNCTION = UINT32_MAX;
static const char LAYOUT[] = "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64";

/* ---- Symbols ---- */

static void add_symbol(Writer *w, LLVMValueRef symbol)
{
    map_put_int(&w->value_ids, symbol, w->symbols.count);
    vec_push(w->arena, &w->symbols, symbol);
}

/* Only what the entry point uses is written, since DXIL forbids an unused declaration or groupshared global. */
static void number_symbols(Writer *w)
{
    ValueList used = shader_symbols(w->shader);
    for (int i = 0; i < used.count; i++) {
        if (LLVMIsAGlobalVariable(used.at[i]))
            add_symbol(w, used.at[i]);
    }
    add_symbol(w, w->shader->entry);
    for (int i = 0; i < used.count; i++) {
        if (LLVMIsAFunction(used.at[i]))
            add_symbol(w, used.at[i]);
    }
}

static Record global_record(Writer *w, LLVMValueRef global)
{
    LLVMTypeRef type = LLVMGlobalGetValueType(global);
    unsigned id = type_id(w, type), space = LLVMGetPointerAddressSpace(LLVMTypeOf(global));
    pointer_type_id(w, id, space);
    LLVMValueRef initialiser = LLVMGetInitializer(global);
    return RECORD(w->arena, MODULE_GLOBAL, id, space << 2 | GLOBAL_HAS_TYPE | (LLVMIsGlobalConstant(global) ? 1 : 0),
                  initialiser ? value_id(w, initialiser) + 1 : 0, space == 0 ? INTERNAL : EXTERNAL,
                  alignment_operand(type), 0 /* section */);
}

/* The operations that share a declaration have the same attributes, so any call of it will tell. */
static unsigned declaration_attributes_id(Writer *w, LLVMValueRef function)
{
    FOR_EACH_INSTRUCTION (instruction, &w->shader->flow) {
        if (LLVMIsACallInst(instruction) && LLVMGetCalledValue(instruction) == function)
            return op_attributes_id(w, dxil_op_of(instruction));
    }
    return 0;
}

static Record function_record(Writer *w, LLVMValueRef function)
{
    bool is_declaration = function != w->shader->entry;
    unsigned type = type_id(w, LLVMGlobalGetValueType(function));
    pointer_type_id(w, type, 0);
    unsigned attributes = is_declaration ? declaration_attributes_id(w, function) : entry_attributes_id(w);
    return RECORD(w->arena, MODULE_FUNCTION, type, 0 /* convention */, is_declaration, EXTERNAL, attributes, 0, 0, 0, 0,
                  0);
}

static Records encode_symbols(Writer *w)
{
    Records records = {0};
    for (int i = 0; i < w->symbols.count; i++) {
        LLVMValueRef symbol = w->symbols.at[i];
        vec_push(w->arena, &records, LLVMIsAFunction(symbol) ? function_record(w, symbol) : global_record(w, symbol));
    }
    return records;
}

/* ---- Blocks ---- */

static void write_records(Bitstream *stream, const Records *records)
{
    for (int i = 0; i < records->count; i++)
        bitstream_record(stream, records->at[i]);
}

static void write_text(Bitstream *stream, Record record, const char *text)
{
    record_add_text(stream->arena, &record, text);
    bitstream_record(stream, record);
}

static bool have_same_operands(Record a, Record b)
{
    return a.operands.count == b.operands.count &&
           memcmp(a.operands.at, b.operands.at, sizeof *a.operands.at * (size_t)a.operands.count) == 0;
}

static void write_table(Bitstream *stream, const Table *table)
{
    for (int i = 0; i < table->entries.count; i++) {
        const TableEntry *entry = &table->entries.at[i];
        if (entry->prefix.code && (i == 0 || !have_same_operands(entry->prefix, entry[-1].prefix)))
            bitstream_record(stream, entry->prefix);
        bitstream_record(stream, entry->record);
    }
}

static void write_attributes(Bitstream *stream, const Table *groups)
{
    if (groups->entries.count == 0)
        return;
    bitstream_enter(stream, BLOCK_ATTRIBUTE_GROUPS);
    for (int i = 0; i < groups->entries.count; i++) {
        Record attributes = groups->entries.at[i].record;
        Record group = RECORD(stream->arena, attributes.code, (uint64_t)i + 1, OF_FUNCTION);
        for (int k = 0; k < attributes.operands.count; k++)
            record_add(stream->arena, &group, attributes.operands.at[k]);
        bitstream_record(stream, group);
    }
    bitstream_leave(stream);

    bitstream_enter(stream, BLOCK_ATTRIBUTE_LISTS);
    for (int i = 0; i < groups->entries.count; i++)
        bitstream_record(stream, RECORD(stream->arena, ATTRIBUTE_LIST, (uint64_t)i + 1));
    bitstream_leave(stream);
}

static void write_names(Bitstream *stream, const ValueList *symbols)
{
    bitstream_enter(stream, BLOCK_SYMBOLS);
    for (int i = 0; i < symbols->count; i++) {
        if (*value_name(symbols->at[i]))
            write_text(stream, RECORD(stream->arena, SYMBOL, (uint64_t)i), value_name(symbols->at[i]));
    }
    bitstream_leave(stream);
}

static void write_body(Bitstream *stream, const Writer *w)
{
    bitstream_enter(stream, BLOCK_FUNCTION);
    write_records(stream, &w->body);
    if (w->attachments.count > 0) {
        bitstream_enter(stream, BLOCK_ATTACHMENTS);
        write_records(stream, &w->attachments);
        bitstream_leave(stream);
    }
    bitstream_leave(stream);
}

static void write_module(Bitstream *stream, const Writer *w, const Records *symbols)
{
    bitstream_enter(stream, BLOCK_MODULE);
    bitstream_record(stream, RECORD(w->arena, MODULE_VERSION, RELATIVE_IDS));
    write_attributes(stream, &w->attribute_groups);

    bitstream_enter(stream, BLOCK_TYPES);
    bitstream_record(stream, RECORD(w->arena, TYPE_COUNT, (uint64_t)w->types.entries.count));
    write_table(stream, &w->types);
    bitstream_leave(stream);

    write_text(stream, (Record){.code = MODULE_TRIPLE}, DXIL_TRIPLE);
    write_text(stream, (Record){.code = MODULE_LAYOUT}, LAYOUT);
    write_records(stream, symbols);

    bitstream_enter(stream, BLOCK_CONSTANTS);
    write_table(stream, &w->constants);
    bitstream_leave(stream);

    bitstream_enter(stream, BLOCK_METADATA);
    write_table(stream, &w->metadata);
    write_records(stream, &w->named_metadata);
    bitstream_leave(stream);

    write_names(stream, &w->symbols);
    write_body(stream, w);
    bitstream_leave(stream);
}

Bytes dxil_write_bitcode(const Shader *shader)
{
    Arena *arena = shader->arena;
    Writer w = {.shader = shader, .arena = arena, .value_ids = {.arena = arena}, .type_ids = {.arena = arena}};
    number_symbols(&w);
    Records symbols = encode_symbols(&w);
    encode_metadata(&w);
    encode_body(&w);

    Bitstream stream = {.arena = arena};
    bitstream_bits(&stream, MAGIC, 32);
    write_module(&stream, &w, &symbols);
    return stream.bytes;
}
