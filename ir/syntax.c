/* The spellings and defaults of `.tir` that ir/ops.def does not give. An op needs no entry here. */
#include "ir/syntax.h"

#include <string.h>

const char *const stage_names[STAGE_COUNT] = {"source", "flat", "partitioned"};

IntLabel syntax_int_label(Opcode code, int position)
{
    const OpInfo *info = &op_info[code];
    if (position < MOST_INT_LABELS && info->labels[position])
        return (IntLabel){info->labels[position], false};
    return (IntLabel){info->list ? info->list : "ints", true};
}

static bool is_number(DType dtype)
{
    return dtype != DT_BOOL;
}

/* The first element type that is `wanted` among the values other than constants. */
static DType first_dtype(const Values *values, bool (*wanted)(DType), DType otherwise)
{
    FOR_EACH (value, *values)
        if (!value_is_constant(value) && value->type->kind == TYPE_TENSOR && wanted(value->type->dtype))
            return value->type->dtype;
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
