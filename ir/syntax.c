/* The spellings and defaults of `.tir` that ir/ops.def does not give. An op needs no entry here. */
#include "ir/syntax.h"

#include <string.h>

const char *const stage_names[STAGE_COUNT] = {"source", "flat", "partitioned"};

enum { MAX_LABELS = 2 };

static const IntLabel int_labels[OP_COUNT][MAX_LABELS] = {
    [OP_DIM] = {{"axis", false}},
    [OP_BROADCAST] = {{"axes", true}},
    [OP_TRANSPOSE] = {{"axes", true}},
    [OP_WINDOW] = {{"axis", false}, {"step", false}},
    [OP_CONCAT] = {{"axis", false}},
    [OP_REDUCE] = {{"axes", true}},
    [OP_ON] = {{"device", false}},
    [OP_VJP] = {{"active", true}},
    [OP_PULLBACK] = {{"active", true}},
    [OP_JVP] = {{"active", true}},
    [OP_SEND] = {{"id", false}, {"device", false}},
    [OP_RECV] = {{"id", false}, {"device", false}},
    [OP_DEBUG] = {{"id", false}},
};

IntLabel syntax_int_label(Opcode code, int position)
{
    if (position < MAX_LABELS && int_labels[code][position].name)
        return int_labels[code][position];
    return (IntLabel){"ints", true};
}

bool syntax_has_subscripts(Opcode code)
{
    return code == OP_EXTRACT || code == OP_INSERT || code == OP_ACCUMULATE;
}

static bool is_number(DType dtype)
{
    return dtype != DT_BOOL;
}

/* The first element type that is `wanted` among the values other than constants. */
static DType first_dtype(const Values *values, bool (*wanted)(DType), DType otherwise)
{
    for (int i = 0; i < values->count; i++) {
        const Value *value = values->at[i];
        if (!value_is_constant(value) && value->type->kind == TYPE_TENSOR && wanted(value->type->dtype))
            return value->type->dtype;
    }
    return otherwise;
}

LiteralTypes syntax_literal_types(const Op *op)
{
    return (LiteralTypes){
        .whole = op_is_elementwise(op) ? first_dtype(&op->operands, is_number, DT_I64) : DT_I64,
        .real = first_dtype(&op->operands, dtype_is_float, first_dtype(&op->results, dtype_is_float, DT_F32)),
    };
}

bool syntax_is_number(const char *name)
{
    return name[strspn(name, "0123456789")] == '\0';
}
