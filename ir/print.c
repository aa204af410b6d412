/* The printer. Where an op lacks the shape that its own syntax needs, it is written in the general form. */
#include "ir/print.h"

#include "ir/syntax.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    FILE *out;
    bool with_locations;
    Arena arena;
    Map value_names; /* value -> its unique name */
    Map name_uses;   /* name -> how many values have asked for it */
    int unnamed;
    int depth;
    LiteralTypes literals; /* of the op being printed */
} Printer;

/* ---- Types, names and constants ---- */

static const char *size_text(Arena *arena, int64_t size)
{
    return size == UNKNOWN_SIZE ? "?" : arena_printf(arena, "%" PRId64, size);
}

const char *type_text(Arena *arena, const Type *type)
{
    switch (type->kind) {
    case TYPE_STRING: return "str";
    case TYPE_RECORD: return "record";
    case TYPE_LIST: return arena_printf(arena, "list[%s]", type_text(arena, type->element));
    case TYPE_VARIABLE: return arena_printf(arena, "variable[%s]", type_text(arena, type->element));
    case TYPE_TENSOR: break;
    }
    const char *text = dtype_name(type->dtype);
    for (int axis = 0; axis < type->rank; axis++) {
        const char *size = size_text(arena, type->sizes[axis]);
        text = arena_printf(arena, "%s%s%s%s", text, axis == 0 ? "[" : ", ", size, axis == type->rank - 1 ? "]" : "");
    }
    return text;
}

static void put(Printer *p, const char *text)
{
    fputs(text, p->out);
}

static void put_comma(Printer *p, int position)
{
    if (position > 0)
        put(p, ", ");
}

static void print_type(Printer *p, const Type *type)
{
    put(p, type_text(&p->arena, type));
}

void print_quoted(FILE *out, const char *text)
{
    fputc('"', out);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c == '"' || *c == '\\')
            fprintf(out, "\\%c", *c);
        else if (*c == '\n' || *c == '\t')
            fputs(*c == '\n' ? "\\n" : "\\t", out);
        else
            fprintf(out, iscntrl(*c) ? "\\x%02x" : "%c", *c);
    }
    fputc('"', out);
}

static void print_name(Printer *p, const char *sigil, const char *name)
{
    const unsigned char *c = (const unsigned char *)name;
    while (isalnum(*c) || *c == '_' || *c == '.' || *c >= 0x80)
        c++;
    put(p, sigil);
    if (*name && !*c)
        put(p, name);
    else
        print_quoted(p->out, name);
}

/* "x", then "x.1", "x.2" and so on. */
static const char *unique_name(Printer *p, const char *hint)
{
    int *uses = map_get_string(&p->name_uses, hint);
    const char *name = hint;
    while (map_get_string(&p->name_uses, name))
        name = arena_printf(&p->arena, "%s.%d", hint, ++*uses);
    map_put_string(&p->name_uses, name, arena_new(&p->arena, int));
    return name;
}

static void print_value_name(Printer *p, const Value *value)
{
    const char *name = map_get(&p->value_names, value);
    if (!name) {
        bool is_named = value->name && !syntax_is_number(value->name);
        name = is_named ? unique_name(p, value->name) : arena_printf(&p->arena, "%d", p->unnamed++);
        map_put(&p->value_names, value, name);
    }
    print_name(p, "%", name);
}

static void print_definition(Printer *p, const Value *value)
{
    print_value_name(p, value);
    if (value->device != HOST)
        fprintf(p->out, "@%d", value->device);
}

static void print_number(Printer *p, DType dtype, Scalar number)
{
    char text[SCALAR_TEXT_BYTES];
    scalar_text(text, dtype, number);
    /* The parser rounds twice, by way of f64, which a shortest text does not always survive. */
    if (dtype_is_float(dtype) && !isnan(number.f) &&
        scalar_convert((Scalar){.f = strtod(text, NULL)}, DT_F64, dtype).f != number.f)
        scalar_text(text, DT_F64, number);
    put(p, text);
}

static void print_operand(Printer *p, const Value *value)
{
    if (!value) {
        put(p, "<null>");
        return;
    }
    DType dtype = value->type->dtype;
    if (!value_is_constant(value)) {
        print_value_name(p, value);
    } else if (!type_is_scalar(value->type)) {
        fprintf(p->out, "none(%s)", type_text(&p->arena, value->type));
    } else if (dtype == DT_BOOL || dtype == (dtype_is_float(dtype) ? p->literals.real : p->literals.whole)) {
        print_number(p, dtype, value->constant);
    } else {
        fprintf(p->out, "%s(", dtype_name(dtype));
        print_number(p, dtype, value->constant);
        put(p, ")");
    }
}

static void print_operands(Printer *p, Value *const *values, int count)
{
    for (int i = 0; i < count; i++) {
        put_comma(p, i);
        print_operand(p, values[i]);
    }
}

static void print_location(Printer *p, Loc loc)
{
    put(p, " at(");
    if (loc.file) {
        print_quoted(p->out, loc.file);
        fprintf(p->out, ", %d, %d", loc.line, loc.column);
    }
    put(p, ")");
}

/* ---- Sizes that are operands ---- */

static void print_size(Printer *p, const Value *operand, int64_t size)
{
    bool is_number = value_is_constant(operand) && type_is_scalar(operand->type) && operand->type->dtype == DT_I64;
    bool is_implied = is_number ? size >= 0 && size == operand->constant.i : size == UNKNOWN_SIZE;
    print_operand(p, operand);
    if (!is_implied)
        fprintf(p->out, " = %s", size_text(&p->arena, size));
}

/* `count` stands for the first axis, unless it is NULL, and `sizes` for the others. Returns the sizes that follow. */
static Value *const *print_sized_type(Printer *p, const Type *type, const Value *count, Value *const *sizes)
{
    put(p, dtype_name(type->dtype));
    for (int axis = 0; axis < type->rank; axis++) {
        put(p, axis == 0 ? "[" : ", ");
        print_size(p, axis == 0 && count ? count : *sizes++, type->sizes[axis]);
    }
    put(p, type->rank > 0 ? "]" : "");
    return sizes;
}

/* How many of its last operands the result of a HAS_SIZES op shows. */
static int shown_size_count(const Op *op)
{
    if (!op_has(op, HAS_SIZES) || op->results.count != 1)
        return 0;
    const Type *type = op->results.at[0]->type;
    return type_is_array(type) && type->rank <= op->operands.count ? type->rank : 0;
}

/* ---- Ops ---- */

static bool is_combiner(int64_t value)
{
    return value >= 0 && value < COMBINE_COUNT;
}

static bool has_map_form(const Op *op)
{
    if (op->code != OP_MAP || !op->regions[0] || op->regions[0]->args.count != 1 || op->ints.count != op->results.count)
        return false;
    int operands = 1;
    for (int i = 0; i < op->results.count; i++) {
        const Type *type = op->results.at[i]->type;
        int rank = type->rank - (op->ints.at[i] == COMBINE_STACK);
        if (type->kind != TYPE_TENSOR || rank < 0 || !is_combiner(op->ints.at[i]))
            return false;
        operands += rank;
    }
    return operands == op->operands.count;
}

static void print_map(Printer *p, const Op *op)
{
    put(p, " ");
    print_definition(p, op->regions[0]->args.at[0]);
    put(p, " < ");
    print_operand(p, op->operands.at[0]);
    Value *const *sizes = op->operands.at + 1;
    for (int i = 0; i < op->results.count; i++) {
        fprintf(p->out, "%s%s ", i == 0 ? " : " : ", ", combiner_names[op->ints.at[i]]);
        const Value *count = op->ints.at[i] == COMBINE_STACK ? op->operands.at[0] : NULL;
        sizes = print_sized_type(p, op->results.at[i]->type, count, sizes);
    }
}

static bool has_loop_form(const Op *op)
{
    return op->code == OP_LOOP && op->regions[0] && op->operands.count > 0 &&
           op->regions[0]->args.count == op->operands.count;
}

static void print_loop(Printer *p, const Op *op)
{
    const Values *args = &op->regions[0]->args;
    const Value *limit = op->operands.at[0];
    put(p, " ");
    print_definition(p, args->at[0]);
    if (!value_is_constant(limit) || limit->type != args->at[0]->type || limit->constant.i != INT64_MAX) {
        put(p, " < ");
        print_operand(p, limit);
    }
    for (int i = 1; i < args->count; i++) {
        put(p, i == 1 ? " (" : ", ");
        print_definition(p, args->at[i]);
        if (i >= op->results.count || op->results.at[i]->type != args->at[i]->type)
            fprintf(p->out, ": %s", type_text(&p->arena, args->at[i]->type));
        put(p, " = ");
        print_operand(p, op->operands.at[i]);
    }
    put(p, args->count > 1 ? ")" : "");
}

static int first_subscript(const Op *op)
{
    return op->code == OP_EXTRACT ? 1 : 2;
}

static bool has_subscript_form(const Op *op)
{
    if (!op_has(op, HAS_SUBSCRIPTS))
        return false;
    int operands = first_subscript(op);
    for (int i = 0; i < op->ints.count; i++)
        operands += op->ints.at[i] == 0 ? 1 : 2;
    return operands == op->operands.count;
}

static void print_subscripts(Printer *p, const Op *op)
{
    put(p, " ");
    print_operand(p, op->operands.at[0]);
    put(p, "[");
    Value *const *next = op->operands.at + first_subscript(op);
    for (int i = 0; i < op->ints.count; i++) {
        int64_t step = op->ints.at[i];
        put_comma(p, i);
        print_operand(p, *next++);
        if (step != 0) {
            put(p, " +: ");
            print_operand(p, *next++);
        }
        if (step != 0 && step != 1)
            fprintf(p->out, " by %" PRId64, step);
    }
    put(p, "]");
    if (op->code != OP_EXTRACT) {
        put(p, ", ");
        print_operand(p, op->operands.at[1]);
    }
}

static void print_ints(Printer *p, const Op *op, int first)
{
    for (int i = first; i < op->ints.count; i++) {
        IntLabel label = syntax_int_label(op->code, i - first);
        fprintf(p->out, " %s=%s%" PRId64, label.name, label.is_list ? "[" : "", op->ints.at[i]);
        if (!label.is_list)
            continue;
        while (++i < op->ints.count)
            fprintf(p->out, ", %" PRId64, op->ints.at[i]);
        put(p, "]");
    }
}

/* The word after an op's name that stands for its first int, or NULL. */
static const char *leading_word(const Op *op)
{
    if (op->ints.count > 0 && op->code == OP_REDUCE && is_combiner(op->ints.at[0]))
        return combiner_names[op->ints.at[0]];
    if (op->ints.count == 1 && op->code == OP_CONTRACT && dtype_is_half((DType)op->ints.at[0]))
        return op->ints.at[0] == DT_F16 ? "from_f16" : "from_bf16";
    if (op->ints.count == 1 && op->code == OP_ON && op->ints.at[0] == HOST)
        return "host";
    return NULL;
}

static void print_general_form(Printer *p, const Op *op)
{
    const char *word = leading_word(op);
    if (word)
        fprintf(p->out, " %s", word);

    int count = op->operands.count - shown_size_count(op);
    if (op->callee) {
        print_name(p, " @", op->callee->name);
        put(p, "(");
    } else if (count > 0) {
        put(p, " ");
    }
    print_operands(p, op->operands.at, count);
    if (op->callee)
        put(p, ")");

    if (op->text) {
        put(p, " ");
        print_quoted(p->out, op->text);
    }
    print_ints(p, op, word ? 1 : 0);
}

static void print_result_types(Printer *p, const Op *op)
{
    int sizes = shown_size_count(op);
    for (int i = 0; i < op->results.count; i++) {
        put(p, i == 0 ? " : " : ", ");
        if (sizes > 0)
            print_sized_type(p, op->results.at[i]->type, NULL, op->operands.at + op->operands.count - sizes);
        else
            print_type(p, op->results.at[i]->type);
    }
}

static void print_block(Printer *p, const Block *block);

static void print_op(Printer *p, const Op *op)
{
    p->literals = syntax_literal_types(op);
    fprintf(p->out, "%*s", 2 * p->depth, "");
    for (int i = 0; i < op->results.count; i++) {
        put_comma(p, i);
        print_definition(p, op->results.at[i]);
    }
    put(p, op->results.count > 0 ? " = " : "");
    put(p, op->code == OP_YIELD && p->depth == 1 ? "return" : op_info[op->code].name);

    if (has_map_form(op)) {
        print_map(p, op);
    } else {
        if (has_loop_form(op))
            print_loop(p, op);
        else if (has_subscript_form(op))
            print_subscripts(p, op);
        else
            print_general_form(p, op);
        print_result_types(p, op);
    }

    if (p->with_locations) {
        put(p, op->in_derivative ? " derivative" : "");
        print_location(p, op->loc);
    }
    if (op->regions[0])
        print_block(p, op->regions[0]);
    if (op->regions[1]) {
        put(p, " else");
        print_block(p, op->regions[1]);
    }
    put(p, "\n");
}

static void print_block(Printer *p, const Block *block)
{
    put(p, " {\n");
    p->depth++;
    FOR_EACH_OP (op, block)
        print_op(p, op);
    p->depth--;
    fprintf(p->out, "%*s}", 2 * p->depth, "");
}

/* ---- Functions and modules ---- */

static void print_parameter(Printer *p, const Value *parameter)
{
    print_definition(p, parameter);
    fprintf(p->out, ": %s%s", type_text(&p->arena, parameter->type), parameter->borrowed ? " borrowed" : "");
    if (parameter->resource)
        fprintf(p->out, " resource=%d", parameter->resource);
}

static void print_signature(Printer *p, const Func *func)
{
    put(p, func->is_extern ? "extern " : "");
    put(p, func->is_pure ? "pure " : "");
    put(p, func->is_exported ? "export " : "");
    put(p, func->is_checkpoint ? "checkpoint " : "");
    put(p, func->is_differentiable ? "differentiable " : "");
    print_name(p, "func @", func->name);
    put(p, "(");
    for (int i = 0; i < func->body->args.count; i++) {
        put_comma(p, i);
        print_parameter(p, func->body->args.at[i]);
    }
    put(p, ")");
    for (int i = 0; i < func->results.count; i++) {
        put(p, i == 0 ? " -> " : ", ");
        print_type(p, func->results.at[i]);
    }
    if (func->device != HOST)
        fprintf(p->out, " device=%d", func->device);
    if (func->copy_of)
        print_name(p, " copy_of=@", func->copy_of->name);
    if (func->vjp)
        print_name(p, " vjp=@", func->vjp->name);
    if (func->pullback)
        print_name(p, " pullback=@", func->pullback->name);
    if (p->with_locations)
        print_location(p, func->loc);
}

void print_func(FILE *out, const Func *func, bool with_locations)
{
    Printer p = {.out = out, .with_locations = with_locations};
    p.value_names = p.name_uses = (Map){.arena = &p.arena};
    print_signature(&p, func);
    if (!func->is_extern || func->body->first)
        print_block(&p, func->body);
    put(&p, "\n");
    arena_free(&p.arena);
}

void print_module(FILE *out, const Module *module, bool with_locations)
{
    Printer p = {.out = out};
    fprintf(out, "module stage=%s", stage_names[module->stage]);
    put(&p, module->is_lowered ? " lowered" : "");
    put(&p, module->is_owned ? " owned" : "");
    if (module->init)
        print_name(&p, " init=@", module->init->name);
    if (module->main && strcmp(module->main->name, "main") != 0)
        print_name(&p, " main=@", module->main->name);
    for (int i = 0; i < module->funcs.count; i++) {
        if (!module->main && strcmp(module->funcs.at[i]->name, "main") == 0)
            put(&p, " main=none");
    }
    put(&p, "\n");
    for (int i = 0; i < module->funcs.count; i++) {
        put(&p, "\n");
        print_func(out, module->funcs.at[i], with_locations);
    }
}
