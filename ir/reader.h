/* What the lexer and the grammar of `.tir` call to build a module; ir/parse.c has it. After an error these functions
 * carry on with stand-ins, and the lexer ends the parse at its next token. */
#pragma once

#include "ir/ir.h"
#include "support/diagnostics.h"

typedef struct {
    Loc loc;
    const char *text;
    const char *device; /* what follows the @ in the definition of a value, or NULL */
} Word;

/* A bare number has no type until its op is complete. */
typedef struct {
    enum { OPERAND_ABSENT, OPERAND_VALUE, OPERAND_WHOLE, OPERAND_REAL } kind;
    Loc loc;
    Value *value;
    Scalar number;
} Operand;

typedef Vec(Operand) Operands;

/* One axis of a written type: `?` has no operand. */
typedef struct {
    Operand operand;
    int64_t size;
} WrittenSize;

typedef Vec(WrittenSize) WrittenSizes;

typedef struct {
    Loc loc;
    const Type *type;
    WrittenSizes sizes;
} WrittenType;

/* `name`, or `name=` and then a number, a list of them, a word or a function. */
typedef struct {
    enum { ATTRIBUTE_FLAG, ATTRIBUTE_INT, ATTRIBUTE_LIST, ATTRIBUTE_WORD, ATTRIBUTE_FUNC } kind;
    Word name, word;
    Ints ints;
} Attribute;

typedef Vec(Attribute) Attributes;
typedef Vec(Word) Words;

typedef struct Statement Statement;
typedef struct FuncUse FuncUse;

typedef struct {
    Diagnostics *diags;
    Module *module;
    Arena arena;
    bool failed;

    Loc next;    /* where the lexer stands */
    bool at_end; /* it has ended the last line */

    bool has_header, has_main;
    FuncUse *func_uses;
    Func *func;
    Block *block;
    Statement *statement; /* the innermost op that is being read */
    Map values;           /* name -> its latest definition in this function */
    Map closed_blocks;
} Reader;

/* Only the first is reported. */
void reader_error(Reader *r, Loc loc, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* ---- Tokens ---- */

int64_t read_integer(Reader *r, Loc loc, const char *text);
Word read_word(Reader *r, Loc loc, const char *text, size_t length); /* `text` may be quoted */

/* ---- Types and operands ---- */

WrittenSize read_size(Operand operand);
WrittenSize read_stated_size(Reader *r, Operand operand, int64_t size);
WrittenType read_tensor_type(Reader *r, Loc loc, DType dtype, WrittenSizes sizes);
const Type *read_plain_type(Reader *r, WrittenType written); /* one whose sizes are not operands */

Operand read_use(Reader *r, Word name);
Operand read_constant(Reader *r, DType dtype, Operand number);
Loc read_location(Reader *r, Word file, int64_t line, int64_t column);

/* ---- Ops ---- */

void begin_op(Reader *r, Words results, Word name);
void read_leading_word(Reader *r, Word word);
void read_operand(Reader *r, Operand operand);
void read_subscript(Reader *r, Operand start, Operand count, int64_t step);
void read_callee(Reader *r, Word name);
void read_text(Reader *r, Word text);
void read_ints(Reader *r, Attributes attributes);
void read_region_argument(Reader *r, Word name, const Type *type); /* NULL for that of its result */
void read_result_type(Reader *r, WrittenType written);
void read_map_result(Reader *r, Word combiner, WrittenType written);
void read_op_location(Reader *r, Loc loc, bool in_derivative);
void begin_region(Reader *r);
void end_region(Reader *r);
void end_op(Reader *r);

/* ---- Functions and modules ---- */

void read_header(Reader *r, Loc loc, Attributes attributes);
void begin_func(Reader *r, Word name);
void read_parameter(Reader *r, Word name, const Type *type, Attributes attributes);
void read_func_attributes(Reader *r, Attributes attributes);
