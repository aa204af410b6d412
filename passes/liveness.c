/* Marking from roots, and the dead code elimination that sweeps up after it. */
#include "passes/liveness.h"

void liveness_add_value(Liveness *liveness, Value *value)
{
    if (value_is_constant(value) || map_get(&liveness->live, value))
        return;
    if (liveness->within && !map_get(liveness->within, value))
        return;
    map_put(&liveness->live, value, value);
    vec_push(liveness->live.arena, &liveness->pending, value);
}

static void add_op(Liveness *liveness, const Op *op)
{
    for (; op && !map_get(&liveness->live, op); op = op->block->parent) {
        map_put(&liveness->live, op, op);
        /* A region op needs its condition or count now, and its other operands with the results that they serve. */
        int needed = op->regions[0] ? op->code != OP_ON : op->operands.count;
        for (int i = 0; i < needed; i++)
            liveness_add_value(liveness, op->operands.at[i]);
        if (op->regions[0] && op->code == OP_LOOP)
            liveness_add_value(liveness, op->regions[0]->last->operands.at[0]);
    }
}

static int map_size_count(const Op *map, int index)
{
    return map->results.at[index]->type->rank - (map->ints.at[index] == COMBINE_STACK);
}

static void add_region_result(Liveness *liveness, const Op *op, int index)
{
    for (int r = 0; r < (op->regions[1] ? 2 : 1); r++)
        liveness_add_value(liveness, op->regions[r]->last->operands.at[index]);
    if (op->code == OP_LOOP) {
        liveness_add_value(liveness, op->operands.at[index]);
        liveness_add_value(liveness, op->results.at[index]);
        liveness_add_value(liveness, op->regions[0]->args.at[index]);
    }
    if (op->code == OP_MAP)
        for (int axis = 0; axis < map_size_count(op, index); axis++)
            liveness_add_value(liveness, map_sizes(op, index)[axis]);
}

void liveness_solve(Liveness *liveness)
{
    while (liveness->pending.count) {
        const Value *value = liveness->pending.at[--liveness->pending.count];
        const Op *op = value->kind == VALUE_RESULT ? value->op : value->block->parent;
        if (!op)
            continue;
        add_op(liveness, op);
        if (op->regions[0] && (value->kind == VALUE_RESULT || op->code == OP_LOOP))
            add_region_result(liveness, op, value->index);
    }
}

/* ---- Dead code ---- */

static void move_value(Values *values, int from, int to)
{
    values->at[to] = values->at[from];
    values->at[to]->index = to;
}

static void keep_live_sizes(const Map *live, Op *map)
{
    int from = 1, to = 1;
    for (int k = 0; k < map->results.count; k++)
        for (int axis = 0; axis < map_size_count(map, k); axis++, from++)
            if (map_get(live, map->results.at[k]))
                map->operands.at[to++] = map->operands.at[from];
    map->operands.count = to;
}

static void keep_live_results(const Map *live, Op *op)
{
    if (op->code == OP_MAP)
        keep_live_sizes(live, op);
    int count = op->results.count, kept = op->code == OP_LOOP;
    for (int k = kept; k < count; k++) {
        if (!map_get(live, op->results.at[k]))
            continue;
        move_value(&op->results, k, kept);
        for (int r = 0; r < 2 && op->regions[r]; r++)
            op->regions[r]->last->operands.at[kept] = op->regions[r]->last->operands.at[k];
        if (op->code == OP_MAP)
            op->ints.at[kept] = op->ints.at[k];
        if (op->code == OP_LOOP) {
            op->operands.at[kept] = op->operands.at[k];
            move_value(&op->regions[0]->args, k, kept);
        }
        kept++;
    }

    op->results.count = kept;
    for (int r = 0; r < 2 && op->regions[r]; r++)
        op->regions[r]->last->operands.count = kept;
    if (op->code == OP_MAP)
        op->ints.count = kept;
    if (op->code == OP_LOOP)
        op->operands.count = op->regions[0]->args.count = kept;
}

/* Parameters, trips and indices stay whether or not they are used. */
static bool stays(const Map *live, const Value *value)
{
    if (value->kind == VALUE_ARGUMENT && (!value->block->parent || value == value->block->args.at[0]))
        return true;
    return value_is_constant(value) || map_get(live, value);
}

/* A `debug` op keeps no work alive, but for a size, or a list of elements, of what is there anyway. */
static void keep_debug(Map *live, const Op *debug)
{
    const Value *value = debug->operands.at[0];
    const Op *free_op = value_op(value, OP_DIM) ? value->op : value_op(value, OP_TENSOR);
    for (int i = 0; free_op && i < free_op->operands.count; i++)
        if (!stays(live, free_op->operands.at[i]))
            return;
    if (free_op)
        map_put(live, free_op, free_op);
    if (free_op || stays(live, value))
        map_put(live, debug, debug);
}

static void sweep(const Map *live, Block *block)
{
    FOR_EACH_OP (op, block) {
        if (op->code != OP_YIELD && !map_get(live, op)) {
            op_remove(op);
        } else if (op->regions[0]) {
            keep_live_results(live, op);
            for (int r = 0; r < 2 && op->regions[r]; r++)
                sweep(live, op->regions[r]);
        }
    }
}

/* A rewrite may find an element without its index, as it does in `ones([n])[i]`, and the index must be in range even
 * so. Hence a `bound` goes only with the loop or map that it is in. Returns whether it has added any. */
static bool add_bounds(Liveness *liveness, const Block *block)
{
    bool added = false;
    FOR_EACH_OP (op, block) {
        bool is_live = map_get(&liveness->live, op);
        if (op->code == OP_BOUND && !op->in_derivative && !is_live) {
            add_op(liveness, op);
            added = true;
        }
        for (int r = 0; r < 2 && op->regions[r] && (is_live || !op_repeats(op)); r++)
            added |= add_bounds(liveness, op->regions[r]);
    }
    return added;
}

void remove_dead_code(Func *func)
{
    Arena arena = {0};
    Liveness liveness = {.live.arena = &arena};
    add_op(&liveness, func->body->last);
    FOR_EACH_NESTED_OP (op, func->body)
        if (!op->regions[0] && op_effects(op) & ~(MAY_FAIL | FX_ALLOCATES | FX_READS_VAR))
            add_op(&liveness, op);
    do
        liveness_solve(&liveness);
    while (add_bounds(&liveness, func->body));
    FOR_EACH_NESTED_OP (op, func->body)
        if (op->code == OP_DEBUG)
            keep_debug(&liveness.live, op);

    sweep(&liveness.live, func->body);
    arena_free(&arena);
}
