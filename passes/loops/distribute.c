/* Much of a scalar loop's arithmetic may not depend on earlier trips: the terms of a running total, or of a scatter.
 * This moves it to a map, which has vectors and threads, and leaves the loop to take the terms in their order. The two
 * take turns on blocks of trips, so that the terms stay in the cache. */
#include "passes/passes.h"
#include "passes/rewrite.h"
#include "passes/work.h"

enum {
    LEAST_TRIPS = 64,
    LEAST_WORK = 24,      /* in a trip */
    WORK_PER_ELEMENT = 3, /* that a trip must save, for each element that it gathers or hands on */
    BLOCK_BYTES = 60 << 10,
    BLOCK_MULTIPLE = 32,
    MOST_OPS = 2000,
};

typedef struct {
    Arena *arena;
    Op *loop;
    Map is_free;  /* the ops that depend on nothing carried, and the trip */
    Values terms; /* what the other ops take from those */
} Distribution;

/* Whether a vector loop can run it, and all that it holds. */
static bool suits_lanes(const Op *op)
{
    for (int k = 0; k < op->results.count; k++)
        if (!type_is_scalar(op->results.at[k]->type))
            return false;
    for (int r = 0; r < 2 && op->code == OP_IF; r++)
        FOR_EACH_OP (inner, op->regions[r])
            if (inner->code != OP_YIELD && !suits_lanes(inner))
                return false;
    return op_is_elementwise(op) || op->code == OP_EXTRACT || op->code == OP_GUARD || op->code == OP_IF;
}

static bool is_free(const Distribution *d, const Value *value)
{
    const Block *body = d->loop->regions[0];
    return value_block(value) != body || value == body->args.at[0] ||
           (value->kind == VALUE_RESULT && map_get(&d->is_free, value->op));
}

/* False if a guard or an assert would stay, since any later op may rely on it. */
static bool find_free_ops(Distribution *d)
{
    FOR_EACH_OP (op, d->loop->regions[0]) {
        bool moves = suits_lanes(op);
        Values inputs = op_inputs(d->arena, op);
        for (int i = 0; i < inputs.count; i++)
            moves &= is_free(d, inputs.at[i]);
        if (moves)
            map_put(&d->is_free, op, op);
        else if (op_effects(op) & FX_PINNED)
            return false;
    }
    return true;
}

/* Sums of the trip and constants are cheaper to work out again than to store. */
static bool follows_trip(const Distribution *d, const Value *value)
{
    if (value_block(value) != d->loop->regions[0] || value->kind == VALUE_ARGUMENT)
        return is_free(d, value);
    const Op *op = value->op;
    bool is_linear = op->code == OP_ADD || op->code == OP_SUB || op->code == OP_BOUND;
    if (!is_linear || value->type->dtype != DT_I64)
        return false;
    const Value *x = op->operands.at[0], *y = op->operands.at[1];
    return value_block(y) == op->block ? value_block(x) != op->block && follows_trip(d, y) : follows_trip(d, x);
}

/* Finds the terms, and tells whether the work is worth them. */
static bool pays(Distribution *d)
{
    Map seen = {.arena = d->arena};
    double work = 0, gathers = 0;
    FOR_EACH_OP (op, d->loop->regions[0]) {
        if (map_get(&d->is_free, op)) {
            gathers += op->code == OP_EXTRACT && !follows_trip(d, vec_last(&op->operands));
            work += op->results.count && dtype_is_float(op->results.at[0]->type->dtype) ? op_work(op, 1) : 0;
            continue;
        }
        Values inputs = op_inputs(d->arena, op);
        FOR_EACH (input, inputs) {
            if (is_free(d, input) && !follows_trip(d, input) && !map_get(&seen, input)) {
                map_put(&seen, input, input);
                vec_push(d->arena, &d->terms, input);
            }
        }
    }
    return d->terms.count && work >= LEAST_WORK && work >= WORK_PER_ELEMENT * (gathers + d->terms.count);
}

static int64_t block_width(const Distribution *d)
{
    int64_t bytes = dtype_bytes(d->terms.at[0]->type->dtype);
    for (int k = 1; k < d->terms.count; k++)
        bytes += dtype_bytes(d->terms.at[k]->type->dtype);
    return (BLOCK_BYTES / bytes / BLOCK_MULTIPLE + 1) * BLOCK_MULTIPLE;
}

/* Begins a copy of the body for one trip of a block. */
static Map copies_for_trip(const Distribution *d, Builder *b, Value *first)
{
    Map copies = {.arena = d->arena};
    map_put(&copies, d->loop->regions[0]->args.at[0], build_binary(b, OP_ADD, b->block->args.at[0], first));
    return copies;
}

static Op *build_terms(const Distribution *d, Builder *b, Value *first, Value *count)
{
    Op *map = build_map(b, count);
    Builder inside = builder_inside(b, map->regions[0]);
    Map copies = copies_for_trip(d, &inside, first);
    FOR_EACH_OP (op, d->loop->regions[0])
        if (map_get(&d->is_free, op))
            build_clone(&inside, op, &copies);
    for (int k = 0; k < d->terms.count; k++)
        map_add_result(b->module, map, COMBINE_STACK, remap(&copies, d->terms.at[k]), &(Shape){0});
    return map;
}

/* One block of the loop's own trips, from what `blocks` carries. */
static void build_rest(const Distribution *d, Builder *b, Value *first, const Op *terms)
{
    const Block *whole = d->loop->regions[0];
    Op *blocks = b->block->parent, *loop = build_loop(b, terms->operands.at[0]);
    Builder inside = builder_inside(b, loop->regions[0]);
    Map copies = copies_for_trip(d, &inside, first);
    Index trip = index_of(inside.block->args.at, 1);
    for (int k = 1; k < whole->args.count; k++) {
        const Type *type = whole->args.at[k]->type;
        Value *carried = loop_carry(b->module, blocks, d->loop->operands.at[k], type);
        map_put(&copies, whole->args.at[k], loop_carry(b->module, loop, carried, type));
        loop_set_next(blocks, carried, loop->results.at[k]);
    }
    for (int k = 0; k < d->terms.count; k++)
        map_put(&copies, d->terms.at[k], build_extract(&inside, terms->results.at[k], &trip));
    for (const Op *op = whole->first; op != whole->last; op = op->next)
        if (!map_get(&d->is_free, op) || (op->results.count && follows_trip(d, op->results.at[0])))
            build_clone(&inside, op, &copies);
    for (int k = 1; k < whole->args.count; k++)
        loop_set_next(loop, inside.block->args.at[k], remap(&copies, whole->last->operands.at[k]));
}

static Op *build_blocks(Builder *b, const Distribution *d)
{
    Value *trips = d->loop->operands.at[0], *one = const_i64(b->module, 1),
          *width = const_i64(b->module, block_width(d));
    Value *last_block = build_binary(b, OP_DIV, build_binary(b, OP_SUB, trips, one), width);
    Op *blocks = build_loop(b, build_binary(b, OP_ADD, last_block, one));

    Builder block = builder_inside(b, blocks->regions[0]);
    Value *first = build_binary(&block, OP_MUL, block.block->args.at[0], width);
    Value *count = build_binary(&block, OP_MIN, build_binary(&block, OP_SUB, trips, first), width);
    build_rest(d, &block, first, build_terms(d, &block, first, count));
    return blocks;
}

/* An inner loop or a call might never end, and so come before an error that the map would now raise first. */
static bool may_distribute(const Op *loop)
{
    const Value *limit = loop->operands.at[0];
    if (!loop_is_counted(loop) || (value_is_constant(limit) && limit->constant.i < LEAST_TRIPS) ||
        op_effects(loop) & FX_ORDERED || block_op_count(loop->regions[0]) > MOST_OPS)
        return false;
    FOR_EACH_NESTED_OP (op, loop->regions[0])
        if (op->code == OP_LOOP || op->callee)
            return false;
    return true;
}

/* A loop in a map is left to run in the lanes of that. */
static void distribute_in(PassContext *context, Block *block, Map *replaced)
{
    FOR_EACH_OP (op, block) {
        if (!op->regions[0] || op->code == OP_MAP)
            continue;
        for (int r = 0; r < 2 && op->regions[r]; r++)
            distribute_in(context, op->regions[r], replaced);
        if (op->code != OP_LOOP || !may_distribute(op))
            continue;
        Distribution d = {context->scratch, op, .is_free.arena = context->scratch};
        if (find_free_ops(&d) && pays(&d)) {
            Builder long_arm = begin_long_version(context->module, op, op->operands.at[0], LEAST_TRIPS);
            end_long_version(&long_arm, op, build_blocks(&long_arm, &d), replaced);
        }
    }
}

void pass_distribute(PassContext *context)
{
    module_summarise(context->module);
    rewrite_functions(context, distribute_in);
}
