/* What ops use, and how. */
#include "passes/uses.h"

Values op_inputs(Arena *arena, const Op *op)
{
    if (!op->regions[0])
        return op->operands;
    Values inputs = op_captures(arena, op);
    for (int i = 0; i < op->operands.count; i++)
        vec_push(arena, &inputs, op->operands.at[i]);
    return inputs;
}

bool update_is_wholesale(const Op *op)
{
    enum { LEAST_ELEMENTS = 256 };
    if (op->code != OP_INSERT && op->code != OP_ACCUMULATE)
        return false;
    const Type *type = op->results.at[0]->type;
    int64_t count = type_element_count(type);
    if (count < LEAST_ELEMENTS || count > INT32_MAX || !op->ints.count || dtype_is_half(type->dtype))
        return false;
    Index index = op_index(op);
    double share = 1;
    for (int axis = 0; axis < index.count; axis++) {
        const Subscript *slice = &index.at[axis];
        if (slice->step != 1 || !value_is_constant(slice->start) || !value_is_constant(slice->count))
            return false;
        share *= (double)slice->count->constant.i / (double)type->sizes[axis];
    }
    return share >= 0.5;
}

bool op_may_update(const Op *op, int operand)
{
    if (op->code == OP_YIELD)
        return op->block->parent && (op->block->parent->code == OP_IF || op->block->parent->code == OP_ON);
    return op_has(op, UPDATES) ? operand == 0 && !update_is_wholesale(op) : op->code == OP_LOOP || op->callee;
}

static bool reaches_update(Map *seen, const Value *parameter)
{
    if (map_get(seen, parameter))
        return false;
    map_put(seen, parameter, parameter);
    FOR_EACH_NESTED_OP (op, parameter->block) {
        for (int i = 0; i < op->operands.count; i++) {
            if (op->operands.at[i] != parameter)
                continue;
            if (op->code == OP_CALL ? reaches_update(seen, op->callee->body->args.at[i])
                                    : op == parameter->block->last || op_may_update(op, i))
                return true;
        }
    }
    return false;
}

bool func_may_update(Arena *arena, const Func *func, int parameter)
{
    return reaches_update(&(Map){.arena = arena}, func->body->args.at[parameter]);
}

void count_uses(Map *uses, const Block *block, int step)
{
    FOR_EACH_NESTED_OP (op, block)
        for (int i = 0; i < op->operands.count; i++)
            map_put_int(uses, op->operands.at[i], map_get_int(uses, op->operands.at[i]) + step);
}

int block_op_count(const Block *block)
{
    int count = 0;
    FOR_EACH_NESTED_OP (op, block)
        count++;
    return count;
}

/* Notes the functions that a derivative in this one reaches. */
static void note_differentiated(Map *differentiated, const Func *func)
{
    FOR_EACH_NESTED_OP (op, func->body) {
        if (op->callee && (op_has(op, IS_DERIVATIVE) || map_get(differentiated, func)) &&
            !map_get(differentiated, op->callee)) {
            map_put(differentiated, op->callee, op);
            note_differentiated(differentiated, op->callee);
        }
    }
}

Map find_differentiated(Arena *arena, const Module *module)
{
    Map differentiated = {.arena = arena};
    FOR_EACH (func, module->funcs)
        note_differentiated(&differentiated, func);
    return differentiated;
}
