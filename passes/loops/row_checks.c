/* A comprehension that reads `x[i]` for each of its own indices checks each against the size of `x`, unless its count
 * is that very size. Autodiff would take such a read for a gather, and make its reverse a scatter. So this checks the
 * count once instead. */
#include "passes/rewrite.h"

typedef Vec(Op *) Checks;

/* The checks that every iteration makes of its index, against a size from outside. */
static Checks find_checks(Arena *arena, const Op *map)
{
    const Block *body = map->regions[0];
    Checks checks = {0};
    FOR_EACH_OP (op, body)
        if (op->code == OP_BOUND && op->operands.at[0] == body->args.at[0] && !block_defines(body, op->operands.at[1]))
            vec_push(arena, &checks, op);
    return checks;
}

static void check_once(PassContext *context, Op *map, bool is_nested, Map *replaced)
{
    Checks checks = find_checks(context->scratch, map);
    if (checks.count == 0 || op_effects(map) & FX_ORDERED)
        return;
    Builder before = builder_before(context->module, map);
    Value *count = map->operands.at[0];

    /* This equals the count after the guards, and shows autodiff that so many rows are there even before them. */
    if (is_nested && !value_is_constant(count))
        FOR_EACH (check, checks)
            map->operands.at[0] = build_binary(&before, OP_MIN, map->operands.at[0], check->operands.at[1]);
    FOR_EACH (check, checks) {
        Value *size = check->operands.at[1];
        before.loc = check->loc;
        build_guard(&before, count, build_binary(&before, OP_LE, count, size), OUT_OF_RANGE, VALUES(size, size));
        replace_op(replaced, check, map->regions[0]->args.at);
    }
}

static void check_in(PassContext *context, Block *block, bool is_nested, Map *replaced)
{
    FOR_EACH_OP (op, block) {
        for (int r = 0; r < 2 && op->regions[r]; r++)
            check_in(context, op->regions[r], is_nested || op->code == OP_MAP, replaced);
        if (op->regions[0] && op->code == OP_MAP)
            check_once(context, op, is_nested, replaced);
    }
}

void pass_check_rows(PassContext *context)
{
    Map differentiated = find_differentiated(context->scratch, context->module), replaced = {.arena = context->scratch};
    FOR_EACH (func, context->module->funcs) {
        if (!map_get(&differentiated, func))
            continue;
        check_in(context, func->body, false, &replaced);
        replace_in_block(&replaced, func->body);
    }
    if (replaced.count)
        pass_simplify(context);
}
