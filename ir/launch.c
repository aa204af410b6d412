/* Which ops are kernels, and their inputs. */
#include "ir/launch.h"

#include "ir/devices.h"

Values kernel_inputs(Arena *arena, const Op *op)
{
    Values inputs = op->regions[0] ? op_captures(arena, op) : (Values){0};
    Map seen = {.arena = arena};
    for (int i = 0; i < inputs.count; i++)
        map_put(&seen, inputs.at[i], op);
    FOR_EACH (operand, op->operands) {
        if (!value_is_constant(operand) && !map_get(&seen, operand))
            vec_push(arena, &inputs, operand);
        map_put(&seen, operand, op);
    }
    return inputs;
}

bool op_is_box(const Op *op)
{
    const Value *first = op->code == OP_TENSOR && op->operands.count == 1 ? op->operands.at[0] : NULL;
    return first && first->device != HOST && !value_op(first, OP_UNBOX);
}

bool op_is_launch(const Op *op)
{
    switch (op->code) {
    case OP_MAP: return op_is_kernel(op);
    case OP_CONTRACT:
    case OP_INSERT:
    case OP_ACCUMULATE:
    case OP_RETAIN:
    case OP_UNIQUE: return op->results.at[0]->device != HOST && op->results.at[0]->type->kind == TYPE_TENSOR;
    case OP_TENSOR: return op->results.at[0]->device != HOST && !op_is_box(op);
    default: return false;
    }
}
