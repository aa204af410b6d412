/* A map over a short axis, such as a point's coordinates, would waste most of each vector. It is unrolled, so that the
 * map round it is vectorised instead. Where that one is itself repeated, backend/llvm/layout.c makes the columns that
 * it walks contiguous. */
#include "passes/lower/element.h"
#include "passes/passes.h"
#include "passes/rewrite.h"

enum {
    SHORT = 4,          /* always unrolled */
    SHORT_IN_NEST = 15, /* unrolled where the columns will be contiguous, unless it fills vectors */
    LEAST_REPEATS = 8,
};

static int64_t known_count(const Op *op)
{
    return value_is_constant(op->operands.at[0]) ? op->operands.at[0]->constant.i : UNKNOWN_SIZE;
}

/* The loop or map that runs an op many times, or NULL. */
static Op *repeater_of(const Op *op)
{
    Op *parent = op->block->parent;
    return op_repeats(parent) && (known_count(parent) == UNKNOWN_SIZE || known_count(parent) >= LEAST_REPEATS) ? parent
                                                                                                               : NULL;
}

static bool holds_only_short_maps(const Op *op, int64_t most)
{
    FOR_EACH_NESTED_OP (inner, op->regions[0]) {
        if (inner->code == OP_CONTRACT || inner->callee)
            return false;
        if (inner->code == OP_MAP &&
            (known_count(inner) < 1 || known_count(inner) > most || known_count(inner) % 8 == 0))
            return false;
    }
    return true;
}

/* As over the rows of a small matrix. It would fill no vector either, while with its inner maps it may run as one. */
static bool is_short_but_stays(const Op *op, int64_t most)
{
    bool stays = false;
    for (int k = 0; op->code == OP_MAP && k < op->results.count; k++)
        stays |= type_element_count(op->results.at[k]->type) > most;
    return stays && known_count(op) != UNKNOWN_SIZE && known_count(op) <= SHORT;
}

static void unroll_within(Module *module, Block *block, int64_t most, Map *replaced)
{
    FOR_EACH_OP (op, block) {
        replace_operands(replaced, op);
        int64_t inner_most = most;
        if (is_short_but_stays(op, most))
            inner_most = 0;
        else if (op->code == OP_MAP && known_count(op) > SHORT_IN_NEST && repeater_of(op) &&
                 repeater_of(op)->code == OP_MAP && holds_only_short_maps(op, SHORT_IN_NEST))
            inner_most = SHORT_IN_NEST;
        else if (op->regions[0] && op->code != OP_IF && holds_only_short_maps(op, SHORT))
            inner_most = most > SHORT ? most : SHORT;
        for (int r = 0; r < 2 && op->regions[r]; r++)
            unroll_within(module, op->regions[r], inner_most, replaced);
        if (op->code == OP_MAP && most)
            unroll_map(module, op, most, replaced);
    }
}

static void unroll_in_body(PassContext *context, Block *body, Map *replaced)
{
    unroll_within(context->module, body, 0, replaced);
}

void pass_unroll_rows(PassContext *context)
{
    rewrite_functions(context, unroll_in_body);
}
