/* The reverse of a map runs its body again. Once the two maps are merged, a loop in that body stands there twice, one
 * copy with tapes and one perhaps with other results. This makes one loop of them. */
#include "passes/fuse/steps.h"
#include "passes/rewrite.h"

#include <string.h>

enum { MOST_OPS = 2000 };

/* `twins` starts with the arguments that are assumed to be equal, and remembers all that is found. */
static bool are_equal(Map *twins, const Value *first, const Value *second)
{
    if (first == second || map_get(twins, second) == first)
        return true;
    if (first->kind != VALUE_RESULT || second->kind != VALUE_RESULT || first->type != second->type ||
        first->index != second->index)
        return false;
    const Op *x = first->op, *y = second->op;
    if (x->code != y->code || x->regions[0] || x->callee || op_effects(x) & FX_ORDERED || x->code == OP_EMPTY ||
        x->operands.count != y->operands.count || x->ints.count != y->ints.count ||
        (x->text && strcmp(x->text, y->text) != 0))
        return false;
    for (int i = 0; i < x->ints.count; i++)
        if (x->ints.at[i] != y->ints.at[i])
            return false;
    for (int i = 0; i < x->operands.count; i++)
        if (!are_equal(twins, x->operands.at[i], y->operands.at[i]))
            return false;
    map_put(twins, second, first);
    return true;
}

/* For each value that `second` carries, the index of one of `first` that is equal on every trip, or 0. They keep their
 * order, and a pair whose next values differ is struck out until all the rest agree. */
static int *pair_carried(Arena *arena, const Op *first, const Op *second)
{
    const Block *x = first->regions[0], *y = second->regions[0];
    int *pairs = arena_array(arena, int, y->args.count);
    Map twins = {.arena = arena};
    for (int k = 1, next = 1; k < y->args.count; k++) {
        for (int i = next; i < x->args.count && !pairs[k]; i++)
            if (x->args.at[i]->type == y->args.at[k]->type &&
                are_equal(&twins, first->operands.at[i], second->operands.at[k]))
                pairs[k] = i;
        next = pairs[k] ? pairs[k] + 1 : next;
    }
    for (bool agree = false; !agree;) {
        twins = (Map){.arena = arena};
        for (int k = 0; k < y->args.count; k++)
            if (k == 0 || pairs[k])
                map_put(&twins, y->args.at[k], x->args.at[pairs[k]]);
        agree = true;
        for (int k = 1; k < y->args.count && agree; k++) {
            agree = !pairs[k] || are_equal(&twins, x->last->operands.at[pairs[k]], y->last->operands.at[k]);
            pairs[k] = agree ? pairs[k] : 0;
        }
    }
    return pairs;
}

bool loop_is_rerun(Arena *arena, const Op *first, const Op *second)
{
    const Op *loops[] = {first, second};
    for (int k = 0; k < 2; k++)
        if (loops[k]->code != OP_LOOP || !loop_is_counted(loops[k]) ||
            op_effects(loops[k]) & (FX_ORDERED | FX_PINNED) || block_op_count(loops[k]->regions[0]) > MOST_OPS)
            return false;
    if (first->operands.at[0] != second->operands.at[0])
        return false;
    const int *pairs = pair_carried(arena, first, second);
    for (int k = 1; k < second->results.count; k++)
        if (pairs[k])
            return true;
    return false;
}

void merge_loops(Module *module, Arena *arena, Op *first, Op *second)
{
    Map replaced = {.arena = arena};
    const int *pairs = pair_carried(arena, first, second);
    Block *body = first->regions[0], *moved = second->regions[0];
    Builder end = builder_before(module, body->last);
    Value **results = arena_array(arena, Value *, second->results.count);
    move_ops(&end, moved);
    for (int k = 0; k < moved->args.count; k++) {
        Value *argument = body->args.at[pairs[k]];
        if (k > 0 && !pairs[k]) {
            argument = loop_carry(module, first, second->operands.at[k], moved->args.at[k]->type);
            argument->name = moved->args.at[k]->name;
            loop_set_next(first, argument, moved->last->operands.at[k]);
        }
        map_put(&replaced, moved->args.at[k], argument);
        results[k] = first->results.at[argument->index];
    }
    replace_op(&replaced, second, results);
    replace_in_block(&replaced, first->block);
}
