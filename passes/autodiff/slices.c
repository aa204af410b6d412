/* A slice costs nothing to pass, but its adjoint would cost its whole size, however little of it the callee reads. Such
 * a call goes instead to a copy of the callee that takes the whole tensor and the subscripts, and so its accumulator.
 */
#include "ir/ownership.h"
#include "passes/autodiff/reverse.h"
#include "passes/patterns.h"
#include "passes/rewrite.h"

enum {
    LEAST_ELEMENTS = 64,
    MOST_DISTANCE = 256, /* ops between a slice and the call */
    MOST_COPIES = 8,     /* of one function, which could have one for each subset of its parameters */
};

/* Whether a function does no more with a parameter than subscript it and pass it on. */
static bool only_subscripts(const Func *func, int index)
{
    FOR_EACH_NESTED_OP (op, func->body)
        for (int i = 0; i < op->operands.count; i++)
            if (op->operands.at[i] == func->body->args.at[index] && op->code != OP_EXTRACT && op->code != OP_DIM &&
                op->code != OP_CALL && op->code != OP_DEBUG)
                return false;
    return true;
}

static bool updates_itself(Arena *arena, const Op *op, const Value *x)
{
    for (int i = 0; i < op->operands.count; i++)
        if (op->operands.at[i] == x &&
            (op->code == OP_CALL ? func_may_update(arena, op->callee, i) : op_may_update(op, i)))
            return true;
    return false;
}

static bool updates(Arena *arena, const Op *op, const Value *x)
{
    for (int r = 0; r < 2 && op->regions[r]; r++)
        FOR_EACH_OP (inner, op->regions[r])
            if (updates(arena, inner, x))
                return true;
    return updates_itself(arena, op, x);
}

/* If the tensor were updated in between, keeping it for the call would cost a copy. */
static bool finds_tensor_unchanged(Arena *arena, const Op *slice, const Op *op)
{
    const Value *x = slice->operands.at[0];
    for (int distance = 0; op != slice; distance++) {
        if (distance == MOST_DISTANCE ||
            (op->prev ? updates(arena, op->prev, x) : updates_itself(arena, op->block->parent, x)))
            return false;
        op = op->prev ? op->prev : op->block->parent;
    }
    return true;
}

/* The adjoints of a comprehension's own rows are stacked, side by side. */
static bool is_own_row(const Op *slice, const Op *call)
{
    for (const Op *map = call->block->parent; map; map = map->block->parent)
        if (map->code == OP_MAP && op_reads_row(slice, map->regions[0]->args.at[0]))
            return true;
    return false;
}

/* A recursion that takes every other element would need a copy for each step, so only the step 1 counts. */
static bool passes_slice(Arena *arena, const Op *call, int operand)
{
    const Value *x = call->operands.at[operand];
    const Op *slice = value_op(x, OP_EXTRACT);
    int64_t count = type_element_count(x->type);
    if (!slice || !op_is_view(slice) || !dtype_is_float(x->type->dtype) || (count >= 0 && count < LEAST_ELEMENTS))
        return false;
    for (int axis = 0; axis < slice->ints.count; axis++)
        if (slice->ints.at[axis] > 1)
            return false;
    return value_is_contiguous(slice->operands.at[0]) && !is_own_row(slice, call) &&
           finds_tensor_unchanged(arena, slice, call) && only_subscripts(call->callee, operand);
}

/* The type of a slice's tensor, with no more sizes than the slice's own type has. */
static const Type *whole_type(Module *module, const Op *slice, const Type *part)
{
    Type type = *slice->operands.at[0]->type;
    for (int axis = 0; axis < type.rank; axis++)
        type.sizes[axis] = axis < slice->ints.count ? UNKNOWN_SIZE : part->sizes[axis + part->rank - type.rank];
    return type_tensor(module, type.dtype, type.rank, type.sizes);
}

/* The tensor is parameter `whole`, which may be one more, and the subscripts come last. The slice's own parameter goes
 * unused. NULL if there are too many copies already. */
static Func *taking_whole(Autodiff *ad, const Func *callee, int operand, int whole, const Op *slice)
{
    Module *module = ad->module;
    int64_t key[4 + MAX_RANK] = {(intptr_t)callee, operand, whole, slice->ints.count};
    for (int axis = 0; axis < slice->ints.count; axis++)
        key[4 + axis] = slice->ints.at[axis];
    Func *copy = map_get_bytes(&ad->slicers, key, sizeof key);
    const Func *original = map_get(&ad->originals, callee) ? map_get(&ad->originals, callee) : callee;
    int64_t copies = map_get_int(&ad->copy_counts, original);
    if (copy || copies == MOST_COPIES)
        return copy;
    copy = func_clone(module, callee, callee->name);
    map_put(&ad->originals, copy, original);
    map_put_int(&ad->copy_counts, original, copies + 1);
    copy->is_recursive = callee->is_recursive;
    map_put_bytes(&ad->slicers, key, sizeof key, copy);

    Block *body = copy->body;
    const Value *part = body->args.at[operand];
    if (whole == body->args.count)
        block_add_arg(module, body, whole_type(module, slice, part->type));
    Builder start = builder_before(module, body->first);
    Op *extract = build_op(&start, OP_EXTRACT, &body->args.at[whole], 1);
    for (int i = 1; i < slice->operands.count; i++)
        op_add_operand(module, extract, block_add_arg(module, body, slice->operands.at[i]->type));
    for (int axis = 0; axis < slice->ints.count; axis++)
        op_add_int(module, extract, slice->ints.at[axis]);
    Map replaced = {.arena = ad->arena};
    map_put(&replaced, part, op_add_result(module, extract, part->type));
    replace_in_block(&replaced, body);
    simplify_function(module, copy);
    return copy;
}

/* A tensor has one accumulator, so it is passed once however many slices it has. */
static void unslice(Autodiff *ad, Op *call, int operand)
{
    const Op *slice = call->operands.at[operand]->op;
    int whole = 0;
    while (whole < call->operands.count && call->operands.at[whole] != slice->operands.at[0])
        whole++;
    Func *copy = taking_whole(ad, call->callee, operand, whole, slice);
    if (!copy)
        return;
    call->callee = copy;
    call->operands.at[operand] = const_none(ad->module, call->operands.at[operand]->type);
    if (whole == call->operands.count)
        op_add_operand(ad->module, call, slice->operands.at[0]);
    for (int i = 1; i < slice->operands.count; i++)
        op_add_operand(ad->module, call, slice->operands.at[i]);
}

void unslice_calls(Autodiff *ad, Block *block)
{
    FOR_EACH_NESTED_OP (op, block) {
        if (op->code != OP_CALL || op->callee->is_extern || op->callee->vjp || op->callee->is_checkpoint)
            continue;
        for (int k = 0, count = op->operands.count; k < count; k++)
            if (passes_slice(ad->arena, op, k))
                unslice(ad, op, k);
    }
}
