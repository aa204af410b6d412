/* Runs a nest of maps as one. If x[i, j] lies where x[0, i * m + j] would, the outer index can stay 0 while the
 * inner one runs on past m. */
#include "backend/llvm/collapse.h"

/* The map that is all of a map's body, if each result is made the same way by both. */
static const Op *sole_inner_map(const Op *map)
{
    const Op *inner = map->regions[0]->first, *yield = map->regions[0]->last;
    if (inner->code != OP_MAP || inner->next != yield || inner->results.count != map->results.count ||
        inner->operands.at[0] == map->regions[0]->args.at[0])
        return NULL;
    for (int k = 0; k < map->results.count; k++)
        if (yield->operands.at[k] != inner->results.at[k] || map->ints.at[k] != inner->ints.at[k])
            return NULL;
    return inner;
}

/* Whether one step along `axis` is `count` steps along the next. */
static bool continues(const Strided *tensor, int axis, LLVMValueRef count)
{
    int64_t outer, inner, steps;
    if (tensor->dense && tensor->sizes[axis + 1] == count)
        return true;
    return llvm_is_known(tensor->strides[axis], &outer) && llvm_is_known(tensor->strides[axis + 1], &inner) &&
           llvm_is_known(count, &steps) && !__builtin_mul_overflow(inner, steps, &inner) && outer == inner;
}

static int uses_of(const Op *op, const Value *value)
{
    int uses = 0;
    for (int k = 0; k < op->operands.count; k++)
        uses += op->operands.at[k] == value;
    return uses;
}

/* Whether an op uses the indices of two maps only side by side, as subscripts of axes that continue one another. */
static bool allows_collapse(Emitter *e, const Op *op, const Op *outer, const Op *inner)
{
    const Value *i = outer->regions[0]->args.at[0], *j = inner->regions[0]->args.at[0];
    int uses = uses_of(op, i) + uses_of(op, j);
    if (uses == 0)
        return true;
    if (op->code != OP_EXTRACT || uses != 2 || block_defines(outer->regions[0], op->operands.at[0]))
        return false;

    Index index = op_index(op);
    Item tensor = item_of(e, op->operands.at[0]);
    for (int axis = 0; axis + 1 < index.count; axis++)
        if (index.at[axis].start == i && index.at[axis + 1].start == j)
            return !index.at[axis].count && !index.at[axis + 1].count &&
                   continues(&tensor.tensor, axis, value_of(e, inner->operands.at[0]));
    return false;
}

static bool can_collapse(Emitter *e, const Task *task, const Op *inner)
{
    LLVMValueRef count = value_of(e, inner->operands.at[0]);
    bool stacks = false;
    for (int k = 0; k < inner->results.count; k++) {
        stacks |= inner->ints.at[k] == COMBINE_STACK;
        if (inner->ints.at[k] == COMBINE_STACK && !continues(&task->sinks[k].tensor, 0, count))
            return false;
    }
    bool reads = false;
    FOR_EACH_NESTED_OP (op, inner->regions[0]) {
        if (!allows_collapse(e, op, task->op, inner))
            return false;
        reads |= uses_of(op, inner->regions[0]->args.at[0]) > 0;
    }
    return stacks || reads; /* else nothing keeps the product of the counts from overflowing */
}

void collapse_nest(Emitter *e, Task *task)
{
    for (const Op *inner;
         task->op->code == OP_MAP && (inner = sole_inner_map(task->op)) && can_collapse(e, task, inner);) {
        LLVMValueRef zero = llvm_i64(e, 0);
        bind_value(e, task->op->regions[0]->args.at[0], zero);
        FOR_EACH_NESTED_OP (op, inner->regions[0])
            if (uses_of(op, inner->regions[0]->args.at[0]))
                vec_push(e->arena, &task->overrun, op->operands.at[0]);
        task->op = inner;
        task->iterations = emit_mul(e, task->iterations, value_of(e, inner->operands.at[0]));
        for (int k = 0; k < inner->results.count; k++) {
            Strided *tensor = &task->sinks[k].tensor;
            if (inner->ints.at[k] == COMBINE_STACK) {
                *tensor = tensor_row(e, tensor, zero);
                tensor->sizes[0] = task->iterations;
            }
        }
    }
}
