/* Simplifies `if`, `loop` and `map`: those that need no region, and results that need no op. */
#include "passes/rewrite.h"
#include "passes/simplify/simplifier.h"

static void replace_by_block(Simplifier *s, Op *op, Block *block)
{
    Builder b = builder_before(s->module, op);
    move_ops(&b, block);
    replace_op(&s->replaced, op, block->last->operands.at);
}

bool dissolve_region(Simplifier *s, Op *op)
{
    if (op->code == OP_IF && value_is_constant(op->operands.at[0])) {
        replace_by_block(s, op, op->regions[op->operands.at[0]->constant.i ? 0 : 1]);
        return true;
    }
    if (op->code != OP_LOOP)
        return false;

    Block *body = op->regions[0];
    Range limit = range_of(s, op->operands.at[0]);
    bool runs_once = limit.low >= 1 && (limit.high == 1 || value_is_number(body->last->operands.at[0], 0));
    if (limit.high > 0 && !runs_once)
        return false;
    op->operands.at[0] = const_i64(s->module, 0);
    if (!runs_once) {
        replace_op(&s->replaced, op, op->operands.at);
        return true;
    }
    for (int k = 0; k < body->args.count; k++)
        map_put(&s->replaced, body->args.at[k], op->operands.at[k]);
    body->last->operands.at[0] = const_i64(s->module, 1);
    replace_by_block(s, op, body);
    return true;
}

/* Uses that were visited already see this in the next sweep. */
static void replace_late(Simplifier *s, const Value *old, Value *value)
{
    map_put(&s->replaced, old, value);
    s->changed = true;
}

static void simplify_if_results(Simplifier *s, Op *op)
{
    Builder b = builder_before(s->module, op);
    for (int k = 0; k < op->results.count; k++) {
        Value *x = op->regions[0]->last->operands.at[k], *y = op->regions[1]->last->operands.at[k];
        if (value_block(x) == op->regions[0] || value_block(y) == op->regions[1])
            continue;
        if (x == y)
            replace_late(s, op->results.at[k], x);
        else if (type_is_scalar(x->type))
            replace_late(s, op->results.at[k], build_select(&b, op->operands.at[0], x, y));
    }
}

/* A carried tensor whose size comes round unchanged has the size that it started with. */
static void simplify_carried_sizes(Simplifier *s, Op *loop)
{
    Block *body = loop->regions[0];
    Builder outside = builder_before(s->module, loop), end = builder_before(s->module, body->last);
    for (const Op *dim = body->first; dim->code == OP_DIM; dim = dim->next) {
        const Value *argument = dim->operands.at[0];
        if (argument->kind != VALUE_ARGUMENT || argument->block != body || map_get(&s->replaced, dim->results.at[0]))
            continue;
        int k = argument->index, axis = (int)dim->ints.at[0];
        Value *initial = simplified(s, build_dim(&outside, loop->operands.at[k], axis));
        Value *next = simplified(s, build_dim(&end, body->last->operands.at[k], axis));
        if (!value_is_none(loop->operands.at[k]) && (next == initial || next == simplified(s, dim->results.at[0])))
            replace_late(s, dim->results.at[0], initial);
    }
}

/* A list that starts empty and gets one element a trip, each at a new index, has none there yet. */
static void simplify_filled_list(Simplifier *s, const Op *loop, int k)
{
    const Block *body = loop->regions[0];
    const Op *set = value_op(body->last->operands.at[k], OP_LIST_SET);
    if (!set || set->operands.at[0] != body->args.at[k] || !value_is_none(loop->operands.at[k]))
        return;
    const Value *index = set->operands.at[1], *trip = body->args.at[0];
    const Op *reversed = value_op(index, OP_SUB);
    if (index != trip &&
        !(reversed && reversed->operands.at[1] == trip && value_block(reversed->operands.at[0]) != body))
        return;
    FOR_EACH_OP (op, body)
        if (op->code == OP_LIST_GET && op->operands.at[0] == body->args.at[k] && op->operands.at[1] == index)
            replace_late(s, op->results.at[0], const_none(s->module, op->results.at[0]->type));
}

/* A loop that checks the sizes in a list only copies it, once those are proved. */
static void simplify_copied_list(Simplifier *s, const Op *loop, int k)
{
    const Block *body = loop->regions[0];
    const Op *length = value_op(loop->operands.at[0], OP_LIST_LEN);
    const Op *set = value_op(body->last->operands.at[k], OP_LIST_SET);
    const Op *get = set ? value_op(set->operands.at[2], OP_LIST_GET) : NULL;
    if (!length || !get || !loop_is_counted(loop) || !value_is_none(loop->operands.at[k]))
        return;
    if (get->operands.at[0] == length->operands.at[0] && get->operands.at[1] == body->args.at[0] &&
        set->operands.at[0] == body->args.at[k] && set->operands.at[1] == body->args.at[0])
        map_put(&s->replaced, loop->results.at[k], get->operands.at[0]);
}

static void simplify_loop_results(Simplifier *s, Op *loop)
{
    Block *body = loop->regions[0];
    if (loop_is_counted(loop) && range_of(s, loop->operands.at[0]).low >= 0)
        map_put(&s->replaced, loop->results.at[0], loop->operands.at[0]);
    for (int k = 1; k < body->args.count; k++) {
        Value *initial = loop->operands.at[k], *next = body->last->operands.at[k];
        if (next == body->args.at[k] || next == initial) {
            replace_late(s, body->args.at[k], initial);
            replace_late(s, loop->results.at[k], initial);
        }
        simplify_filled_list(s, loop, k);
        simplify_copied_list(s, loop, k);
    }
    simplify_carried_sizes(s, loop);
}

/* With no trips, two results that are made alike still have each its own sizes. */
static bool are_equal_results(const Op *map, int a, int b)
{
    Value *const *yielded = map->regions[0]->last->operands.at;
    bool are_equal = yielded[a] == yielded[b] && map->ints.at[a] == map->ints.at[b];
    for (int axis = 0; are_equal && axis < yielded[a]->type->rank; axis++)
        are_equal = map_sizes(map, a)[axis] == map_sizes(map, b)[axis];
    return are_equal;
}

static void merge_equal_results(Simplifier *s, const Op *map)
{
    enum { MOST_RESULTS = 256 };
    Value *const *yielded = map->regions[0]->last->operands.at;
    for (int k = 1; k < map->results.count && k < MOST_RESULTS; k++) {
        int first = 0;
        while (!are_equal_results(map, first, k))
            first++;
        if (first < k && !value_is_constant(yielded[k]))
            replace_late(s, map->results.at[k], map->results.at[first]);
    }
}

void simplify_region_results(Simplifier *s, Op *op)
{
    if (op->code == OP_MAP)
        merge_equal_results(s, op);
    if (op->code == OP_IF)
        simplify_if_results(s, op);
    if (op->code == OP_LOOP)
        simplify_loop_results(s, op);
}

static bool only_builds_text(const Op *op)
{
    return (op->code == OP_STRING || op_has(op, IS_SERVICE)) && op->results.count == 1 &&
           op->results.at[0]->type->kind == TYPE_STRING && !(op_effects(op) & FX_ORDERED);
}

/* `users` has, for each string, the one block that uses it after the current op, or else the function's body. */
static void sink_text_in(Map *users, const Func *func, Block *block)
{
    const Op *branch = NULL; /* the next op that does more than build text, if that is an `if` */
    for (Op *op = block->last, *previous; op; op = previous) {
        previous = op->prev;
        for (int r = 0; r < 2 && op->regions[r]; r++)
            sink_text_in(users, func, op->regions[r]);
        if (!only_builds_text(op))
            branch = op->code == OP_IF ? op : NULL;
        Block *user = branch && branch != op ? map_get(users, op->results.at[0]) : NULL;
        if (user && user->parent == branch)
            op_move(op, user, user->first);
        FOR_EACH (operand, op->operands) {
            if (operand->type->kind != TYPE_STRING)
                continue;
            const Block *other = map_get(users, operand);
            map_put(users, operand, !other || other == op->block ? op->block : func->body);
        }
    }
}

void sink_text(Arena *arena, Func *func)
{
    sink_text_in(&(Map){.arena = arena}, func, func->body);
}
