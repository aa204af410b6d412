/* A view costs nothing, but an adjoint of its own costs its whole size. So one that is made outside a branch or loop is
 * made again where it is used, if its adjoint can then be a part of its operand's. And where each iteration of a
 * comprehension reads the same first rows of a tensor, it is given a view of just those. */
#include "ir/ownership.h"
#include "passes/autodiff/reverse.h"

/* A slice goes into the arms that use it. A reshape goes to each read, which borrows its operand's adjoint. */
static bool should_sink(const Value *view, const Op *user)
{
    if (view->kind != VALUE_RESULT || view->op->block == user->block || !op_is_view(view->op))
        return false;
    bool is_slice = view->op->code == OP_EXTRACT;
    if (!is_slice && (user->code != OP_EXTRACT || view != user->operands.at[0] || !value_is_contiguous(view)))
        return false;
    for (const Block *block = user->block; block != view->op->block; block = block->parent->block)
        if (block->parent->code != OP_IF && (is_slice || block->parent->code != OP_LOOP))
            return false;
    return dtype_is_float(view->type->dtype);
}

static void sink_operands(Autodiff *ad, Op *user)
{
    for (int i = 0; i < user->operands.count; i++) {
        if (!should_sink(user->operands.at[i], user))
            continue;
        Builder b = builder_before(ad->module, user);
        Op *copy = build_clone(&b, user->operands.at[i]->op, &(Map){.arena = ad->arena});
        user->operands.at[i] = copy->results.at[0];
        sink_operands(ad, copy);
    }
}

void sink_views(Autodiff *ad, Block *block)
{
    FOR_EACH_NESTED_OP (op, block)
        if (op->code != OP_DEBUG)
            sink_operands(ad, op);
}

static bool is_least_of(const Value *count, const Value *size)
{
    const Op *least = value_op(count, OP_MIN);
    for (int i = 0; least && i < 2; i++)
        if (least->operands.at[i] == size || is_least_of(least->operands.at[i], size))
            return true;
    return false;
}

/* The first rows of `x`, made outside the maps round `inner`, if it reads just those along this axis. Else `x`. */
static Value *rows_read_by(Autodiff *ad, Map *made, const Op *inner, Value *x, int axis)
{
    Value *count = inner->operands.at[0];
    if (!value_op(count, OP_MIN))
        return x;
    Op *outermost = NULL;
    for (Op *op = inner->block->parent;
         op && op->code == OP_MAP && !block_defines(op->regions[0], x) && !block_defines(op->regions[0], count);
         op = op->block->parent)
        outermost = op;
    if (!outermost)
        return x;

    const void *key[] = {outermost, count, x, &x->type->sizes[axis]};
    Value *rows = map_get_bytes(made, (const void *)key, sizeof key);
    Builder b = builder_before(ad->module, outermost);
    if (!rows && is_least_of(count, build_dim(&b, x, axis))) {
        Index first = index_on_axis(&b, x, axis, (Subscript){const_i64(ad->module, 0), count, 1});
        map_put_bytes(made, (const void *)key, sizeof key, rows = build_extract(&b, x, &first));
    }
    return rows ? rows : x;
}

void narrow_nested_reads(Autodiff *ad, Block *block)
{
    Map made = {.arena = ad->arena};
    FOR_EACH_NESTED_OP (op, block) {
        Index index =
            op->code == OP_EXTRACT && dtype_is_float(op->results.at[0]->type->dtype) ? op_index(op) : (Index){0};
        for (int axis = 0; axis < index.count; axis++) {
            const Value *at = index.at[axis].start;
            const Op *inner = at->kind == VALUE_ARGUMENT && !index.at[axis].count ? at->block->parent : NULL;
            if (inner && inner->code == OP_MAP)
                op->operands.at[0] = rows_read_by(ad, &made, inner, op->operands.at[0], axis);
        }
    }
}
