/* -stats: shows the runtime each tape once it is full, and each record as a pullback opens it. This comes after every
 * other pass, so it counts what they have left, and changes nothing that they do. */
#include "passes/passes.h"
#include "passes/uses.h"

/* A derivative fills a tape at the trip's number, which a loop over blocks of trips adds to its first. It reads one,
 * and updates adjoints, from the far end. */
static bool is_tape(const Op *loop, int index)
{
    const Block *body = loop->regions[0];
    const Value *next = body->last->operands.at[index], *trip = body->args.at[0];
    const Op *block = value_op(next, OP_LOOP);
    if (block)
        next = block->regions[0]->last->operands.at[next->index];
    const Op *list = value_op(next, OP_LIST_SET), *write = list ? list : value_op(next, OP_INSERT);
    if (!write || !write->in_derivative || write->operands.count != 3)
        return false;
    const Value *place = write->operands.at[list ? 1 : 2];
    if (!block)
        return place == trip;
    const Op *sum = value_op(place, OP_ADD), *first = sum ? value_op(sum->operands.at[1], OP_MUL) : NULL;
    return first && sum->operands.at[0] == block->regions[0]->args.at[0] && first->operands.at[0] == trip;
}

/* What one iteration of a map tapes is gone by the next. */
static void count_tapes(Module *module, Block *block)
{
    FOR_EACH_OP (op, block) {
        Builder before = builder_before(module, op), after = builder_after(module, op);
        if (op->code == OP_UNPACK)
            build_op(&before, OP_COUNT_TAPE, VALUES(op->operands.at[0]));
        for (int k = 1; op->code == OP_LOOP && k < op->results.count; k++)
            if (is_tape(op, k))
                build_op(&after, OP_COUNT_TAPE, VALUES(op->results.at[k]));
        for (int r = 0; r < 2 && op->regions[r] && op->code != OP_MAP; r++)
            count_tapes(module, op->regions[r]);
    }
}

void pass_count_tapes(PassContext *context)
{
    for (int i = 0; i < context->module->funcs.count; i++)
        count_tapes(context->module, context->module->funcs.at[i]->body);
}
