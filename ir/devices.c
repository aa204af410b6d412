/* Where ops run, and where they need their operands. */
#include "ir/devices.h"

bool type_is_placed(const Type *type)
{
    while (type->element)
        type = type->element;
    return type->kind == TYPE_TENSOR;
}

bool op_computes(const Op *op)
{
    if (op_is_elementwise(op) || op_has(op, HAS_SIZES | IS_VIEW))
        return true;
    switch (op->code) {
    case OP_TENSOR:
    case OP_CONCAT:
    case OP_INSERT:
    case OP_ACCUMULATE:
    case OP_REDUCE:
    case OP_CONTRACT: return true;
    default: return false;
    }
}

bool op_needs_host(const Op *op)
{
    return op->code == OP_CALL || (op_has(op, IS_SERVICE) && op->code != OP_FAIL_ASSERT);
}

bool op_is_kernel(const Op *op)
{
    return op->code == OP_MAP && op->regions[0]->args.at[0]->device != HOST;
}

bool operand_is_control(const Op *op, int operand)
{
    if (op_has(op, HAS_SIZES))
        return operand >= op->operands.count - op->results.at[0]->type->rank;
    if (!type_is_scalar(op->operands.at[operand]->type))
        return false;
    if (op->code == OP_INSERT || op->code == OP_ACCUMULATE)
        return operand > 1;
    return op->code == OP_EXTRACT || op->code == OP_WINDOW;
}

int launch_device(const Value *value, int device)
{
    return type_is_scalar(value->type) && value->device == HOST ? HOST : device;
}

static int yield_device(const Op *yield, int operand)
{
    const Op *parent = yield->block->parent;
    if (!parent)
        return ANYWHERE; /* and there the callers find it */
    return parent->code == OP_LOOP && operand == 0 ? HOST : parent->results.at[operand]->device;
}

int operand_device(const Op *op, int operand)
{
    const Value *value = op->operands.at[operand];

    if (!type_is_placed(value->type))
        return ANYWHERE;
    if (op_computes(op))
        return operand_is_control(op, operand) ? HOST : launch_device(value, op->results.at[0]->device);

    switch (op->code) {
    case OP_DIM:
    case OP_IS_NONE:
    case OP_LIST_LEN:
    case OP_PACK:
    case OP_SEND:
    case OP_RELEASE:
    case OP_DEBUG: return ANYWHERE;
    case OP_LIST_GET:
    case OP_LIST_SET:
    case OP_LIST_TRUNCATE: return operand == 1 ? HOST : op->results.at[0]->device;
    case OP_VAR_NEW:
    case OP_VAR_READ:
    case OP_VAR_PEEK:
    case OP_RETAIN:
    case OP_UNIQUE: return op->results.at[0]->device;
    case OP_VAR_WRITE: return op->operands.at[0]->device;
    case OP_LOOP: return operand == 0 ? HOST : op->regions[0]->args.at[operand]->device;
    case OP_CALL: return op->callee->body->args.at[operand]->device;
    case OP_YIELD: return yield_device(op, operand);
    default: return HOST;
    }
}

const char *device_text(Arena *arena, int device)
{
    return device == HOST ? "the host" : arena_printf(arena, "device %d", device);
}
