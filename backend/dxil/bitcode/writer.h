/* What the files of the LLVM 3.7 bitcode writer share.
 *
 * Types, constants, attributes and metadata are each a table of records, where a record's place is its id and equal
 * records share one. The tables fill as the instructions and the metadata are encoded, and are written last. */
#pragma once

#include "backend/dxil/shader.h"

typedef Vec(Record) Records;

/* The prefix is a record that must come first: a struct's name, or a constant's type. Without one, its code is 0. */
typedef struct {
    Record prefix, record;
} TableEntry;

typedef struct {
    Vec(TableEntry) entries;
    Map ids;
} Table;

typedef struct {
    const Shader *shader;
    Arena *arena;
    Table types, constants, attribute_groups, metadata;

    /* Values are numbered through the globals, the functions, the constants, and then the instructions' results. */
    ValueList symbols;
    Map value_ids; /* of symbols and results */
    Map type_ids;

    Records named_metadata, body, attachments;
} Writer;

/* ---- tables.c ---- */

unsigned table_add(Writer *w, Table *table, Record prefix, Record record);

unsigned type_id(Writer *w, LLVMTypeRef type);
unsigned pointer_type_id(Writer *w, unsigned pointee, unsigned space);
unsigned struct_type_id(Writer *w, const char *name, LLVMTypeRef *fields, unsigned count);

unsigned value_id(Writer *w, LLVMValueRef value);
unsigned undef_id(Writer *w, unsigned type);

/* The attributes of a function or a call. These count from 1, and 0 is none. */
unsigned op_attributes_id(Writer *w, DxilOp op);
unsigned entry_attributes_id(Writer *w);

/* As a variable or an access of this type states it. */
unsigned alignment_operand(LLVMTypeRef type);

/* ---- metadata.c ---- */

void encode_metadata(Writer *w);

/* The record that marks the instruction at `index` of the body as precise. */
Record precise_attachment(Writer *w, int index);

/* ---- body.c ---- */

void encode_body(Writer *w);
