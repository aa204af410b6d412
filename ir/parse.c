/* Builds a module from what the grammar in ir/parser.y recognises. It resolves names and types numbers, and leaves
 * every other rule to the verifier. */
#include "ir/parse.h"

#include "ir/lexer.h"
#include "ir/syntax.h"
#include "support/spelling.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>

typedef struct {
    Word name;
    const Type *type;
} RegionArgument;

/* An op whose text has not yet ended. */
struct Statement {
    Statement *outer;
    Op *op;
    Loc loc; /* in the text, whatever the op's own is */
    Words results;
    Operands operands, trailing; /* subscripts and sizes come last */
    Vec(RegionArgument) arguments;
};

/* A function may be named before it is defined. */
struct FuncUse {
    FuncUse *next;
    Word name;
    Func **place;
};

void reader_error(Reader *r, Loc loc, const char *format, ...)
{
    if (r->failed)
        return;
    r->failed = true;
    va_list args;
    va_start(args, format);
    diag_error(r->diags, loc, "%s", arena_vprintf(&r->arena, format, args));
    va_end(args);
}

static bool is(Word word, const char *text)
{
    return strcmp(word.text, text) == 0;
}

static const char *keep(Reader *r, Word word)
{
    return arena_strndup(&r->module->arena, word.text, strlen(word.text));
}

/* The position of a word in a table, or else 0 and an error. */
static int choose(Reader *r, Word word, const char *const *names, int count, const char *what)
{
    for (int i = 0; i < count; i++) {
        if (is(word, names[i]))
            return i;
    }
    reader_error(r, word.loc, "unknown %s '%s'", what, word.text);
    return 0;
}

/* ---- Tokens ---- */

int64_t read_integer(Reader *r, Loc loc, const char *text)
{
    errno = 0;
    int64_t value = strtoll(text, NULL, 10);
    if (errno == ERANGE)
        reader_error(r, loc, "this integer does not fit in 64 bits");
    return value;
}

static int read_natural(Reader *r, Loc loc, int64_t value)
{
    if (value >= 0 && value <= INT_MAX)
        return (int)value;
    reader_error(r, loc, "%" PRId64 " is not between 0 and %d", value, INT_MAX);
    return 0;
}

/* `*cursor` is at the character after a backslash, and moves to the escape's last one. Returns 0 for a bad escape. */
static char read_escape(const char **cursor)
{
    const char *c = *cursor;
    if (*c == 'x' && isxdigit((unsigned char)c[1]) && isxdigit((unsigned char)c[2])) {
        *cursor += 2;
        return (char)strtol((char[]){c[1], c[2], '\0'}, NULL, 16);
    }
    switch (*c) {
    case 'n': return '\n';
    case 't': return '\t';
    case '"':
    case '\\': return *c;
    default: return 0;
    }
}

Word read_word(Reader *r, Loc loc, const char *text, size_t length)
{
    if (*text != '"')
        return (Word){.loc = loc, .text = arena_strndup(&r->arena, text, length)};
    char *plain = arena_alloc(&r->arena, length), *end = plain;
    for (const char *c = text + 1; *c != '"'; c++) {
        *end = *c;
        if (*c == '\\') {
            c++;
            *end = read_escape(&c);
        }
        if (!*end++)
            reader_error(r, loc, "this text has an invalid escape");
    }
    return (Word){.loc = loc, .text = plain};
}

Loc read_location(Reader *r, Word file, int64_t line, int64_t column)
{
    Loc loc = {.file = keep(r, file)};
    loc.line = read_natural(r, file.loc, line);
    loc.column = read_natural(r, file.loc, column);
    return loc;
}

/* ---- Types ---- */

WrittenSize read_size(Operand operand)
{
    bool is_known = operand.kind == OPERAND_WHOLE && operand.number.i >= 0;
    return (WrittenSize){operand, is_known ? operand.number.i : UNKNOWN_SIZE};
}

WrittenSize read_stated_size(Reader *r, Operand operand, int64_t size)
{
    if (size < 0)
        reader_error(r, operand.loc, "a size cannot be negative");
    return (WrittenSize){operand, size < 0 ? 0 : size};
}

WrittenType read_tensor_type(Reader *r, Loc loc, DType dtype, WrittenSizes sizes)
{
    if (sizes.count > MAX_RANK) {
        reader_error(r, loc, "a tensor has at most %d axes", MAX_RANK);
        sizes.count = MAX_RANK;
    }
    r->module->names_f64 |= dtype == DT_F64;
    int64_t known[MAX_RANK] = {0};
    for (int axis = 0; axis < sizes.count; axis++)
        known[axis] = sizes.at[axis].size;
    return (WrittenType){loc, type_tensor(r->module, dtype, sizes.count, known), sizes};
}

const Type *read_plain_type(Reader *r, WrittenType written)
{
    for (int axis = 0; axis < written.sizes.count; axis++) {
        WrittenSize size = written.sizes.at[axis];
        bool is_number = size.operand.kind == OPERAND_WHOLE && size.size >= 0 && size.size == size.operand.number.i;
        if (size.operand.kind != OPERAND_ABSENT && !is_number)
            reader_error(r, size.operand.loc, "a size here is '?' or a number that is not negative");
    }
    return written.type;
}

/* ---- Values ---- */

/* A name whose region has closed can still be used, so that the verifier gets to explain the mistake. */
static void define(Reader *r, Word name, Value *value)
{
    const Value *earlier = map_get_string(&r->values, name.text);
    if (earlier && !map_get(&r->closed_blocks, value_block(earlier)))
        reader_error(r, name.loc, "%%%s is already defined", name.text);
    map_put_string(&r->values, name.text, value);
    value->name = syntax_is_number(name.text) ? NULL : keep(r, name);

    value->device = HOST;
    if (name.device && *name.device && syntax_is_number(name.device))
        value->device = read_natural(r, name.loc, read_integer(r, name.loc, name.device));
    else if (name.device)
        reader_error(r, name.loc, "expected the number of a device after '%%%s@'", name.text);
}

Operand read_use(Reader *r, Word name)
{
    Value *value = map_get_string(&r->values, name.text);
    if (!value) {
        reader_error(r, name.loc, "%%%s is not defined before this use", name.text);
        value = const_i64(r->module, 0);
    }
    return (Operand){.kind = OPERAND_VALUE, .loc = name.loc, .value = value};
}

Operand read_constant(Reader *r, DType dtype, Operand number)
{
    bool is_whole = number.kind == OPERAND_WHOLE;
    Scalar value = scalar_convert(number.number, is_whole ? DT_I64 : DT_F64, dtype);
    if (!dtype_is_float(dtype) && (!is_whole || value.i != number.number.i))
        reader_error(r, number.loc, "this number is not a value of type %s", dtype_name(dtype));
    return (Operand){.kind = OPERAND_VALUE, .loc = number.loc, .value = const_scalar(r->module, dtype, value)};
}

static void use_func(Reader *r, Word name, Func **place)
{
    FuncUse *use = arena_new(&r->arena, FuncUse);
    *use = (FuncUse){r->func_uses, name, place};
    r->func_uses = use;
}

/* ---- Ops ---- */

static Opcode find_opcode(Reader *r, Word name)
{
    if (is(name, "return"))
        return OP_YIELD;
    for (Opcode code = 0; code < OP_COUNT; code++) {
        if (is(name, op_info[code].name))
            return code;
    }
    Spelling spelling = {.written = name.text};
    for (Opcode code = 0; code < OP_COUNT; code++)
        spelling_offer(&spelling, op_info[code].name);
    if (spelling.best)
        reader_error(r, name.loc, "unknown op '%s'; did you mean '%s'?", name.text, spelling.best);
    reader_error(r, name.loc, "unknown op '%s'", name.text);
    return OP_YIELD;
}

void begin_op(Reader *r, Words results, Word name)
{
    Op *op = op_new(r->module, find_opcode(r, name), name.loc);
    op_insert(op, r->block, NULL);
    Statement *statement = arena_new(&r->arena, Statement);
    *statement = (Statement){.outer = r->statement, .op = op, .loc = name.loc, .results = results};
    r->statement = statement;
}

void read_leading_word(Reader *r, Word word)
{
    Op *op = r->statement->op;
    if (op->code == OP_REDUCE)
        op_add_int(r->module, op, choose(r, word, combiner_names, COMBINE_COUNT, "combiner"));
    else if (op->code == OP_CONTRACT && (is(word, "from_f16") || is(word, "from_bf16")))
        op_add_int(r->module, op, is(word, "from_f16") ? DT_F16 : DT_BF16);
    else if (op->code == OP_ON && is(word, "host"))
        op_add_int(r->module, op, HOST);
    else
        reader_error(r, word.loc, "unexpected word '%s'", word.text);
}

void read_operand(Reader *r, Operand operand)
{
    vec_push(&r->arena, &r->statement->operands, operand);
}

void read_subscript(Reader *r, Operand start, Operand count, int64_t step)
{
    Statement *s = r->statement;
    if (!op_has(s->op, HAS_SUBSCRIPTS))
        reader_error(r, start.loc, "'%s' takes no subscripts", op_info[s->op->code].name);
    vec_push(&r->arena, &s->trailing, start);
    if (count.kind != OPERAND_ABSENT) {
        if (step <= 0)
            reader_error(r, start.loc, "a slice's step must be positive");
        vec_push(&r->arena, &s->trailing, count);
    }
    op_add_int(r->module, s->op, step);
}

void read_callee(Reader *r, Word name)
{
    use_func(r, name, &r->statement->op->callee);
}

void read_text(Reader *r, Word text)
{
    r->statement->op->text = keep(r, text);
}

void read_ints(Reader *r, Attributes attributes)
{
    Op *op = r->statement->op;
    if (op->code == OP_REDUCE && op->ints.count == 0)
        reader_error(r, r->statement->loc, "'reduce' needs a combiner, as in 'reduce sum'");
    for (int i = 0; i < attributes.count; i++) {
        Attribute attribute = attributes.at[i];
        IntLabel label = syntax_int_label(op->code, i);
        if (!is(attribute.name, label.name) || attribute.kind != (label.is_list ? ATTRIBUTE_LIST : ATTRIBUTE_INT))
            reader_error(r, attribute.name.loc, "expected '%s=%s' here", label.name, label.is_list ? "[N, ...]" : "N");
        for (int k = 0; k < attribute.ints.count; k++)
            op_add_int(r->module, op, attribute.ints.at[k]);
    }
}

void read_region_argument(Reader *r, Word name, const Type *type)
{
    vec_push(&r->arena, &r->statement->arguments, ((RegionArgument){name, type}));
}

static void read_size_operands(Reader *r, WrittenType written, int first_axis)
{
    for (int axis = first_axis; axis < written.sizes.count; axis++) {
        Operand size = written.sizes.at[axis].operand;
        if (size.kind == OPERAND_ABSENT)
            reader_error(r, size.loc, "this size is an operand, so it needs a value");
        else
            vec_push(&r->arena, &r->statement->trailing, size);
    }
}

void read_result_type(Reader *r, WrittenType written)
{
    Op *op = r->statement->op;
    if (op_has(op, HAS_SIZES))
        read_size_operands(r, written, 0);
    op_add_result(r->module, op, op_has(op, HAS_SIZES) ? written.type : read_plain_type(r, written));
}

static bool is_same_operand(Operand a, Operand b)
{
    return a.kind == b.kind && a.value == b.value && a.number.i == b.number.i;
}

void read_map_result(Reader *r, Word combiner, WrittenType written)
{
    Statement *s = r->statement;
    int choice = choose(r, combiner, combiner_names, COMBINE_COUNT, "combiner");
    bool stacks = choice == COMBINE_STACK;
    if (written.type->kind != TYPE_TENSOR)
        reader_error(r, written.loc, "a map gives tensors and scalars");
    else if (stacks && (written.sizes.count == 0 || !is_same_operand(written.sizes.at[0].operand, s->operands.at[0])))
        reader_error(r, written.loc, "the first size of a stacked result is the map's count");
    read_size_operands(r, written, stacks ? 1 : 0);
    op_add_int(r->module, s->op, choice);
    op_add_result(r->module, s->op, written.type);
}

void read_op_location(Reader *r, Loc loc, bool in_derivative)
{
    r->statement->op->loc = loc;
    r->statement->op->in_derivative = in_derivative;
}

void begin_region(Reader *r)
{
    Statement *s = r->statement;
    r->block = op_add_region(r->module, s->op, r->func);
    for (int i = 0; i < s->arguments.count; i++) {
        RegionArgument argument = s->arguments.at[i];
        if (!argument.type && i >= s->op->results.count) {
            reader_error(r, argument.name.loc, "%%%s has no result to take its type from", argument.name.text);
            return;
        }
        const Type *type = argument.type ? argument.type : s->op->results.at[i]->type;
        define(r, argument.name, block_add_arg(r->module, r->block, type));
    }
}

void end_region(Reader *r)
{
    map_put(&r->closed_blocks, r->block, r->block);
    r->block = r->statement->op->block;
}

static void add_operands(Reader *r, Op *op, const Operands *operands)
{
    for (int i = 0; i < operands->count; i++)
        op_add_operand(r->module, op, operands->at[i].value ? operands->at[i].value : const_i64(r->module, 0));
    LiteralTypes types = syntax_literal_types(op);
    for (int i = 0; i < operands->count; i++) {
        Operand operand = operands->at[i];
        if (!operand.value)
            op->operands.at[i] =
                read_constant(r, operand.kind == OPERAND_WHOLE ? types.whole : types.real, operand).value;
    }
}

void end_op(Reader *r)
{
    Statement *s = r->statement;
    Op *op = s->op;
    for (int i = 0; i < s->trailing.count; i++)
        read_operand(r, s->trailing.at[i]);
    add_operands(r, op, &s->operands);

    if (s->results.count != op->results.count)
        reader_error(r, s->loc, "the op names %d results, and gives types for %d", s->results.count, op->results.count);
    if (s->arguments.count > 0 && !op->regions[0])
        reader_error(r, s->loc, "'%s' needs a region", op_info[op->code].name);
    for (int i = 0; i < s->results.count && !r->failed; i++)
        define(r, s->results.at[i], op->results.at[i]);
    r->statement = s->outer;
}

/* ---- Functions and modules ---- */

static bool is_attribute(Attribute attribute, unsigned kind, const char *name)
{
    return attribute.kind == kind && is(attribute.name, name);
}

static void reject_attribute(Reader *r, Attribute attribute, const char *owner)
{
    reader_error(r, attribute.name.loc, "%s has no attribute '%s' of this form", owner, attribute.name.text);
}

void read_header(Reader *r, Loc loc, Attributes attributes)
{
    Module *module = r->module;
    if (r->has_header || r->func)
        reader_error(r, loc, "the 'module' line must come first");
    r->has_header = true;
    for (int i = 0; i < attributes.count; i++) {
        Attribute attribute = attributes.at[i];
        r->has_main |= is(attribute.name, "main");
        if (is_attribute(attribute, ATTRIBUTE_WORD, "stage"))
            module->stage = (Stage)choose(r, attribute.word, stage_names, STAGE_COUNT, "stage");
        else if (is_attribute(attribute, ATTRIBUTE_FLAG, "lowered"))
            module->is_lowered = true;
        else if (is_attribute(attribute, ATTRIBUTE_FLAG, "owned"))
            module->is_owned = true;
        else if (is_attribute(attribute, ATTRIBUTE_FUNC, "init"))
            use_func(r, attribute.word, &module->init);
        else if (is_attribute(attribute, ATTRIBUTE_FUNC, "main"))
            use_func(r, attribute.word, &module->main);
        else if (!is_attribute(attribute, ATTRIBUTE_WORD, "main") || !is(attribute.word, "none"))
            reject_attribute(r, attribute, "a module");
    }
}

void begin_func(Reader *r, Word name)
{
    if (module_find_func(r->module, name.text))
        reader_error(r, name.loc, "@%s is already defined", name.text);
    r->func = func_new(r->module, keep(r, name), name.loc);
    r->block = r->func->body;
    r->values = (Map){.arena = &r->arena};
}

void read_parameter(Reader *r, Word name, const Type *type, Attributes attributes)
{
    Value *parameter = block_add_arg(r->module, r->block, type);
    define(r, name, parameter);
    for (int i = 0; i < attributes.count; i++) {
        Attribute attribute = attributes.at[i];
        if (is_attribute(attribute, ATTRIBUTE_FLAG, "borrowed"))
            parameter->borrowed = true;
        else if (is_attribute(attribute, ATTRIBUTE_INT, "resource"))
            parameter->resource = read_natural(r, attribute.name.loc, attribute.ints.at[0]);
        else
            reject_attribute(r, attribute, "a parameter");
    }
}

void read_func_attributes(Reader *r, Attributes attributes)
{
    Func *func = r->func;
    for (int i = 0; i < attributes.count; i++) {
        Attribute attribute = attributes.at[i];
        if (is_attribute(attribute, ATTRIBUTE_FLAG, "extern"))
            func->is_extern = true;
        else if (is_attribute(attribute, ATTRIBUTE_FLAG, "pure"))
            func->is_pure = true;
        else if (is_attribute(attribute, ATTRIBUTE_FLAG, "export"))
            func->is_exported = true;
        else if (is_attribute(attribute, ATTRIBUTE_FLAG, "checkpoint"))
            func->is_checkpoint = true;
        else if (is_attribute(attribute, ATTRIBUTE_FLAG, "differentiable"))
            func->is_differentiable = true;
        else if (is_attribute(attribute, ATTRIBUTE_INT, "device"))
            func->device = read_natural(r, attribute.name.loc, attribute.ints.at[0]);
        else if (is_attribute(attribute, ATTRIBUTE_FUNC, "copy_of"))
            use_func(r, attribute.word, &func->copy_of);
        else if (is_attribute(attribute, ATTRIBUTE_FUNC, "vjp"))
            use_func(r, attribute.word, &func->vjp);
        else if (is_attribute(attribute, ATTRIBUTE_FUNC, "pullback"))
            use_func(r, attribute.word, &func->pullback);
        else
            reject_attribute(r, attribute, "a function");
    }
}

static void resolve_funcs(Reader *r)
{
    if (!r->has_main)
        r->module->main = module_find_func(r->module, "main");
    const FuncUse *first_missing = NULL;
    for (const FuncUse *use = r->func_uses; use; use = use->next) {
        *use->place = module_find_func(r->module, use->name.text);
        if (!*use->place)
            first_missing = use;
    }
    if (first_missing)
        reader_error(r, first_missing->name.loc, "@%s is not defined", first_missing->name.text);
}

Module *parse_module(Diagnostics *diags, Loc start, const char *text, size_t length)
{
    Reader r = {.diags = diags, .module = module_new(), .next = start};
    r.values = r.closed_blocks = (Map){.arena = &r.arena};
    yyscan_t scanner;
    if (length > INT_MAX / 2 || tir_lex_init_extra(&r, &scanner) != 0) {
        reader_error(&r, start, "the file is too large");
    } else {
        tir__scan_bytes(text, (int)length, scanner);
        tir_parse(scanner, &r);
        tir_lex_destroy(scanner);
        resolve_funcs(&r);
    }
    arena_free(&r.arena);
    if (!r.failed)
        return r.module;
    module_free(r.module);
    return NULL;
}
