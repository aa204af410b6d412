/* Which values hold a count, and which ops take one over. */
#include "ir/ownership.h"

bool value_is_trivial(const Value *value)
{
    return value_is_constant(value) || type_is_scalar(value->type);
}

bool value_is_owned(const Value *value)
{
    if (value_is_trivial(value))
        return false;
    return value->kind == VALUE_ARGUMENT ? !value->borrowed : !op_is_view(value->op);
}

bool op_is_view(const Op *op)
{
    if (!op_has(op, IS_VIEW) || op->results.at[0]->type->rank == 0)
        return op->code == OP_UNBOX;
    return !op_has_index_tensor(op);
}

Value *view_base(Value *value)
{
    while (value->kind == VALUE_RESULT && op_is_view(value->op))
        value = value->op->operands.at[0];
    return value;
}

/* Whether a view of a row-major tensor is row-major. */
static bool keeps_order(const Op *view)
{
    switch (view->code) {
    case OP_RESHAPE: return true;
    case OP_EXTRACT:
        for (int axis = 0; axis < view->ints.count; axis++)
            if (view->ints.at[axis] > (axis == view->ints.count - 1))
                return false;
        return true;
    case OP_BROADCAST:
        for (int axis = 0; axis < view->ints.count; axis++)
            if (view->ints.at[axis] != axis)
                return false;
        return view->ints.count == view->results.at[0]->type->rank;
    default: return false;
    }
}

bool value_is_contiguous(const Value *value)
{
    for (; value->kind == VALUE_RESULT && op_is_view(value->op); value = value->op->operands.at[0])
        if (!keeps_order(value->op))
            return false;
    return true;
}

bool op_consumes(const Op *op, int operand)
{
    switch (op->code) {
    case OP_RELEASE:
    case OP_UNIQUE:
    case OP_LOOP:
    case OP_PACK:
    case OP_LIST_SET:
    case OP_LIST_TRUNCATE:
    case OP_VAR_NEW:
    case OP_SEND: return true;
    case OP_INSERT:
    case OP_ACCUMULATE:
    case OP_STR_JOIN: return operand == 0;
    case OP_VAR_WRITE: return operand == 1;
    case OP_CALL: return !op->callee->body->args.at[operand]->borrowed;
    case OP_YIELD: {
        const Op *parent = op->block->parent;
        const Value *value = op->operands.at[operand];
        return !parent || parent->code != OP_MAP || (value_is_owned(value) && value_block(value) == op->block);
    }
    default: return false;
    }
}
