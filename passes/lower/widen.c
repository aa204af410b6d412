/* Narrow types are for storage. Arithmetic on them is done in a wider type, and each result is rounded. */
#include "passes/lower/steps.h"

static DType arithmetic_type(const Op *op, DType dtype)
{
    if (dtype_is_half(dtype))
        return DT_F32;
    return op->code == OP_CONTRACT && dtype < DT_I32 ? DT_I32 : dtype;
}

/* Gives the op a wide result, and the old one's users a rounded copy of it. */
static void narrow_result(Module *module, Op *op, int index, DType wide)
{
    Builder after = builder_after(module, op);
    Op *rounding = build_op(&after, OP_CONVERT, NULL, 0);
    const Type *type = type_with_dtype(module, op->results.at[index]->type, wide);
    op_add_operand(module, rounding, op_hand_over_result(module, op, index, type, rounding));
}

static void widen_op(Module *module, Op *op)
{
    DType dtype = op->operands.at[0]->type->dtype, wide = arithmetic_type(op, dtype);
    if (wide == dtype)
        return;
    Builder before = builder_before(module, op);
    for (int i = 0; i < op->operands.count; i++)
        op->operands.at[i] = build_convert(&before, op->operands.at[i], wide);
    if (op->code == OP_CONTRACT && dtype_is_half(dtype))
        op_add_int(module, op, dtype);
    if (!op_has(op, COMPARES))
        narrow_result(module, op, 0, wide);
}

static void widen_folds(Module *module, Op *map)
{
    Op *yield = map->regions[0]->last;
    Builder end = builder_before(module, yield);
    for (int k = 0; k < map->results.count; k++) {
        if (map->ints.at[k] != COMBINE_STACK && dtype_is_half(map->results.at[k]->type->dtype)) {
            yield->operands.at[k] = build_convert(&end, yield->operands.at[k], DT_F32);
            narrow_result(module, map, k, DT_F32);
        }
    }
}

void widen_arithmetic(Module *module, Func *func)
{
    FOR_EACH_NESTED_OP (op, func->body) {
        bool only_moves = op->code == OP_CONVERT || op->code == OP_SELECT || op->code == OP_WHERE;
        if ((op_is_elementwise(op) && !only_moves) || op->code == OP_REDUCE || op->code == OP_CONTRACT)
            widen_op(module, op);
        if (op->code == OP_MAP)
            widen_folds(module, op);
    }
}
