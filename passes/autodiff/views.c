/* A view costs nothing, but an adjoint of its own costs its whole size. So one that is made outside a branch or loop is
 * made again where it is used, if its adjoint can then be a part of its operand's. */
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
