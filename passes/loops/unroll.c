/* Spells out the short loops of scalar code that something repeats, such as one over a point's coordinates. Their
 * subscripts become constants, so tiny tensors become scalars, and a derivative makes no tape for each run. */
#include "passes/lower/element.h"
#include "passes/passes.h"
#include "passes/rewrite.h"
#include "passes/work.h"

enum {
    MOST_TRIPS = 8,
    MOST_OPS = 600,  /* once a whole nest is spelled out */
    MOST_ROUNDS = 4, /* each takes one level of a nest */
    MOST_DEPTH = 4,  /* of the arithmetic in a limit */
};

/* Whether a limit will be a constant once the loops round it, up to `outermost`, are spelled out. */
static bool follows_from_trips(const Op *outermost, const Value *value, int depth)
{
    if (value_is_constant(value) || !block_defines(outermost->regions[0], value))
        return value_is_constant(value);
    if (value->kind == VALUE_ARGUMENT)
        return value->index == 0 && value->block->parent->code == OP_LOOP;
    bool follows = depth > 0 && (value->op->code == OP_ADD || value->op->code == OP_SUB || value->op->code == OP_MIN ||
                                 value->op->code == OP_MAX);
    for (int i = 0; follows && i < value->op->operands.count; i++)
        follows = follows_from_trips(outermost, value->op->operands.at[i], depth - 1);
    return follows;
}

/* About the instructions that an op becomes, or more than MOST_OPS if it cannot be spelled out. A loop whose limit
 * follows from the trips round it is taken to be a triangle's row. */
static double unrolled_ops(const Op *outermost, const Op *op)
{
    double copies = 1, ops = 0;
    if (op->code == OP_LOOP) {
        const Value *limit = op->operands.at[0];
        if (!loop_is_counted(op) || !follows_from_trips(outermost, limit, MOST_DEPTH))
            return MOST_OPS + 1;
        copies =
            value_is_constant(limit) ? (double)limit->constant.i : (double)outermost->operands.at[0]->constant.i / 2;
    }
    if (op->callee || op_has(op, FX_ORDERED) || copies > MOST_TRIPS || copies < 1)
        return MOST_OPS + 1;
    for (int r = 0; r < 2 && op->regions[r]; r++)
        for (const Op *inner = op->regions[r]->first; inner->next && ops <= MOST_OPS; inner = inner->next)
            ops += unrolled_ops(outermost, inner);
    return (op_has(op, COSTLY) ? 2 * op_cost(op) : 1) + (copies * ops);
}

static void unroll(Module *module, Op *loop, Map *replaced)
{
    Builder b = builder_before(module, loop);
    const Block *body = loop->regions[0];
    Values carried = loop->operands;
    Value *trips = carried.at[0];
    for (int64_t trip = 0; trip < trips->constant.i; trip++) {
        Map copies = {.arena = replaced->arena};
        for (int k = 0; k < body->args.count; k++)
            map_put(&copies, body->args.at[k], k ? carried.at[k] : const_i64(module, trip));
        carried = build_inline(&b, body, &copies);
    }
    carried.at[0] = trips;
    replace_op(replaced, loop, carried.at);
}

static void unroll_in(PassContext *context, Block *block, Map *replaced)
{
    FOR_EACH_OP (op, block) {
        if (op->code == OP_LOOP && op_is_repeated(op) && unrolled_ops(op, op) <= MOST_OPS &&
            computes_only_tiny(op->regions[0]))
            unroll(context->module, op, replaced);
        else
            for (int r = 0; r < 2 && op->regions[r]; r++)
                unroll_in(context, op->regions[r], replaced);
    }
}

void pass_unroll_loops(PassContext *context)
{
    for (int round = 0; round < MOST_ROUNDS; round++)
        if (!rewrite_functions(context, unroll_in))
            return;
}
