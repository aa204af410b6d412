/* The reverse of a map runs each iteration again and then undoes it, so nothing is stored.
 *
 * It is a map itself if every active tensor is read by rows (x[i], whose adjoints are stacked) or densely (whose
 * adjoints are summed). Anything else is a true scatter, and makes it a loop over accumulators. */
#include "passes/autodiff/reverse.h"
#include "passes/patterns.h"
#include "passes/rewrite.h"

enum { FEW = 8 /* rows */, SMALL = 256 /* elements */ };

/* Whether one iteration of `map` reads most of an axis, so that a dense adjoint costs no more than the reads did. */
static bool covers_axis(Builder *b, const Op *map, const Subscript *subscript, Value *x, int axis)
{
    int64_t size = x->type->sizes[axis];
    bool picks_large_row = axis == 0 && value_op(subscript->start, OP_BOUND) && type_element_count(x->type) > SMALL;
    if ((size != UNKNOWN_SIZE && size <= FEW && !picks_large_row) || subscript_is_whole(b, subscript, x, axis))
        return true;
    const Value *index = subscript->start;
    return !subscript->count && index->kind == VALUE_ARGUMENT && index->index == 0 && index->block != map->regions[0] &&
           block_defines(map->regions[0], index) && index->block->parent->operands.at[0] == build_dim(b, x, axis) &&
           (index->block->parent->code == OP_MAP || loop_is_counted(index->block->parent));
}

/* Whether an op reads x[i], and x is sure to have a row for every i. A guard in a branch or loop that may never run
 * says nothing of the rows. */
static bool reads_own_row(const Op *op, const Block *body)
{
    if (!op_reads_row(op, body->args.at[0]))
        return false;
    for (; op->block != body; op = op->prev ? op->prev : op->block->parent)
        if (op->code == OP_GUARD)
            return false;
    return true;
}

/* Whether a large tensor that is read by rows is also taken whole, but in a branch that few iterations may enter. */
static bool seldom_reads_all_rows(const Reverser *r, const Op *map)
{
    const Block *body = map->regions[0];
    Map by_rows = {.arena = r->arena};
    FOR_EACH_NESTED_OP (op, body) {
        int64_t count = op->code == OP_EXTRACT ? type_element_count(op->operands.at[0]->type) : 0;
        if ((count == UNKNOWN_SIZE || count > SMALL) && reads_own_row(op, body) && is_active(r, op->operands.at[0]))
            map_put(&by_rows, op->operands.at[0], op);
    }
    FOR_EACH_NESTED_OP (op, body) {
        if (op->block->parent->code != OP_IF || op->code == OP_EXTRACT || op->code == OP_DIM)
            continue;
        FOR_EACH (x, op->operands)
            if (map_get(&by_rows, x) && !block_defines(body, x))
                return true;
    }
    return false;
}

static bool is_scatter(const Reverser *r, const Op *map)
{
    Builder b = builder_before(r->module, (Op *)map);
    if (seldom_reads_all_rows(r, map))
        return true;
    FOR_EACH_NESTED_OP (op, map->regions[0]) {
        FOR_EACH (x, op->operands) {
            if (!is_active(r, x) || type_is_scalar(x->type) || block_defines(map->regions[0], x))
                continue;
            if (!type_is_array(x->type) || op->callee)
                return true;
            Index index = op->code == OP_EXTRACT ? op_index(op) : (Index){0};
            for (int axis = reads_own_row(op, map->regions[0]); axis < index.count; axis++)
                if (!covers_axis(&b, map, &index.at[axis], x, axis))
                    return true;
        }
    }
    return false;
}

static void copy_activity(Reverser *r, const Values *values, const Map *copies)
{
    for (int i = 0; i < values->count; i++)
        if (is_active(r, values->at[i]))
            map_put(&r->active, remap(copies, values->at[i]), values->at[i]);
}

/* Copies the body to the cursor, as iteration `index`. Returns what it yields. */
static Values rerun(Reverser *r, Builder *body, const Op *map, Value *index)
{
    Map copies = {.arena = r->arena};
    map_put(&copies, map->regions[0]->args.at[0], index);
    Builder again = *body;
    again.in_derivative = map->in_derivative;
    Values yielded = build_inline(&again, map->regions[0], &copies);
    FOR_EACH_NESTED_OP (op, map->regions[0]) {
        copy_activity(r, &op->results, &copies);
        if (op->code == OP_LOOP)
            copy_activity(r, &op->regions[0]->args, &copies);
    }
    detach_outliving_elements(r, body->block);
    find_compared_values(r, body->block);
    return yielded;
}

static void undo_iteration(Reverser *r, Builder *body, const Op *map, const Values *yielded, const Op *stop)
{
    Op *last = body->before->prev;
    Index row = index_of(&body->block->args.at[0], 1);
    for (int k = 0; k < yielded->count; k++) {
        Value *d = map_get(&r->adjoints, map->results.at[k]);
        if (d)
            adjoint_add(r, body, yielded->at[k], map->ints.at[k] == COMBINE_STACK ? build_extract(body, d, &row) : d);
    }
    reverse_ops(r, body, last, stop);
}

/* A running sum in a scalar's own type would stop growing, so what each iteration gives it is added in f64. */
static void sum_widely(Reverser *r, Builder *b, Builder *body, Op *loop, Value *x, Value *so_far)
{
    Value *term = map_get(&r->adjoints, x), *zero = const_number(r->module, DT_F64, 0);
    map_put(&r->adjoints, x, so_far);
    if (!term)
        return;
    Value *sum = loop_carry(r->module, loop, zero, zero->type);
    loop_set_next(loop, sum, build_binary(body, OP_ADD, sum, build_convert(body, term, DT_F64)));
    adjoint_add(r, b, x, build_convert(b, loop->results.at[sum->index], x->type->dtype));
}

static void reverse_in_sequence(Reverser *r, Builder *b, const Op *map)
{
    Values all = threaded_values(r, map), threaded = {0}, scalars = {0}, so_far = {0};
    for (int i = 0; i < all.count; i++) {
        if (!type_is_scalar(all.at[i]->type)) {
            vec_push(r->arena, &threaded, all.at[i]);
            continue;
        }
        vec_push(r->arena, &scalars, all.at[i]);
        vec_push(r->arena, &so_far, map_get(&r->adjoints, all.at[i]));
        map_put(&r->adjoints, all.at[i], NULL);
    }

    Op *loop = build_loop(b, map->operands.at[0]);
    thread_into_loop(r, b, loop, &threaded);
    Builder body = builder_inside(b, loop->regions[0]);
    Values yielded = rerun(r, &body, map, loop->regions[0]->args.at[0]);
    undo_iteration(r, &body, map, &yielded, NULL);
    thread_out_of_loop(r, &body, loop, &threaded);
    for (int i = 0; i < scalars.count; i++)
        sum_widely(r, b, &body, loop, scalars.at[i], so_far.at[i]);
}

/* Makes the body read each active x[i, ...] through one x[i] at its start, and returns the last of those. */
static Op *split_rows(Reverser *r, Block *body, Values *yielded, Map *rows)
{
    Index own = index_of(&body->args.at[0], 1);
    Map replaced = {.arena = r->arena};
    Op *last_row = NULL;
    Vec(Op *) dead = {0}; /* a loop that still read the whole tensor would get a whole adjoint of it */
    FOR_EACH_NESTED_OP (op, body) {
        if (!reads_own_row(op, body) || !is_active(r, op->results.at[0]) || block_defines(body, op->operands.at[0]))
            continue;
        Value *x = op->operands.at[0], *row = map_get(rows, x);
        if (!row) {
            Builder start = builder_before(r->module, last_row ? last_row->next : body->first);
            row = build_extract(&start, x, &own);
            last_row = row->op;
            map_put(rows, x, row);
            map_put(&r->active, row, row);
        }
        Index rest = index_within_row(op);
        Builder b = builder_before(r->module, op);
        Value *part = build_extract(&b, row, &rest);
        map_put(&r->active, part, part);
        map_put(&replaced, op->results.at[0], part);
        vec_push(r->arena, &dead, op);
    }
    for (int i = 0; i < dead.count; i++)
        op_remove(dead.at[i]);
    replace_in_block(&replaced, body);
    for (int k = 0; k < yielded->count; k++)
        yielded->at[k] = replacement(&replaced, yielded->at[k]);
    return last_row;
}

/* Yields the adjoint that one iteration gave `value`, which has the shape of `x` from axis `first` on. */
static Value *collect(const Reverser *r, Builder *b, Op *map, const Value *value, Value *x, int first)
{
    Value *adjoint = value ? map_get(&r->adjoints, value) : NULL;
    if (!adjoint)
        return NULL;
    Shape shape = {0};
    for (int axis = first; axis < x->type->rank; axis++)
        shape.sizes[shape.rank++] = build_dim(b, x, axis);
    return map_add_result(r->module, map, first ? COMBINE_STACK : COMBINE_SUM, adjoint, &shape);
}

static void add_rows(Reverser *r, Builder *b, Value *x, Value *rows, Value *count)
{
    Index index = {1, {{const_i64(r->module, 0), count, 1}}};
    if (subscript_is_whole(b, &index.at[0], x, 0))
        adjoint_add(r, b, x, rows);
    else
        adjoint_put(r, b, x, build_update(b, OP_ACCUMULATE, adjoint_get(r, b, x), rows, &index));
}

static void reverse_in_parallel(Reverser *r, Builder *b, const Op *map)
{
    Values captures = op_captures(r->arena, map);
    Value **outer = arena_array(r->arena, Value *, captures.count);
    for (int i = 0; i < captures.count; i++) {
        outer[i] = map_get(&r->adjoints, captures.at[i]);
        map_put(&r->adjoints, captures.at[i], NULL);
        map_put_int(&r->detached, captures.at[i], map_get_int(&r->detached, captures.at[i]) + 1);
    }

    Op *reverse = build_map(b, map->operands.at[0]);
    Builder body = builder_inside(b, reverse->regions[0]);
    Values yielded = rerun(r, &body, map, body.block->args.at[0]);
    Map rows = {.arena = r->arena};
    undo_iteration(r, &body, map, &yielded, split_rows(r, body.block, &yielded, &rows));

    Value **sums = arena_array(r->arena, Value *, captures.count);
    for (int i = 0; i < captures.count; i++) {
        sums[i] = collect(r, b, reverse, captures.at[i], captures.at[i], 0);
        map_put(&r->adjoints, captures.at[i], outer[i]);
        map_put_int(&r->detached, captures.at[i], map_get_int(&r->detached, captures.at[i]) - 1);
    }
    for (int i = 0; i < captures.count; i++) {
        Value *x = captures.at[i], *stacked = collect(r, b, reverse, map_get(&rows, x), x, 1);
        adjoint_add(r, b, x, sums[i]);
        if (stacked)
            add_rows(r, b, x, stacked, map->operands.at[0]);
    }
}

void reverse_map(Reverser *r, Builder *b, Op *map)
{
    if (is_scatter(r, map))
        reverse_in_sequence(r, b, map);
    else
        reverse_in_parallel(r, b, map);
}

/* ---- Maps that must become loops first ---- */

static bool reads_unkept_tensor_sparsely(Module *module, Op *map, bool is_root)
{
    Builder b = builder_before(module, map);
    FOR_EACH_NESTED_OP (op, map->regions[0]) {
        if (op->code != OP_EXTRACT || block_defines(map->regions[0], op->operands.at[0]))
            continue;
        Value *x = op->operands.at[0];
        Index index = op_index(op);
        bool covers_rows = op_reads_row(op, map->regions[0]->args.at[0]) && build_dim(&b, x, 0) == map->operands.at[0];
        for (int axis = covers_rows; axis < index.count && !may_keep_whole(x, is_root); axis++)
            if (!covers_axis(&b, map, &index.at[axis], x, axis))
                return true;
    }
    return false;
}

/* Has the body take each float scalar from outside by way of f64, in which its adjoint is then summed. */
static void capture_widely(Module *module, Arena *arena, Op *map)
{
    Builder outside = builder_before(module, map);
    Values captures = op_captures(arena, map);
    Map narrowed = {.arena = arena};
    Builder inside = builder_before(module, map->regions[0]->first);
    FOR_EACH (x, captures)
        if (type_is_scalar(x->type) && dtype_is_float(x->type->dtype) && x->type->dtype != DT_F64)
            map_put(&narrowed, x, build_convert(&inside, build_convert(&outside, x, DT_F64), x->type->dtype));
    replace_in_block(&narrowed, map->regions[0]);
}

static void serialise(Module *module, Op *map, Map *replaced)
{
    capture_widely(module, replaced->arena, map);
    Builder b = builder_before(module, map);
    Op *loop = build_loop(&b, map->operands.at[0]);
    Builder before = builder_before(module, loop), body = builder_inside(&b, loop->regions[0]);
    Index row = index_of(body.block->args.at, 1);
    map_put(replaced, map->regions[0]->args.at[0], row.at[0].start);
    move_ops(&body, map->regions[0]);

    Values results = {0};
    for (int k = 0; k < map->results.count; k++) {
        Value *item = map->regions[0]->last->operands.at[k];
        Shape shape = {1, {map->operands.at[0]}};
        for (int axis = 0; axis < item->type->rank; axis++)
            shape.sizes[shape.rank++] = map_sizes(map, k)[axis];
        Value *blank = build_empty(&before, item->type->dtype, &shape);
        Value *rows = loop_carry(module, loop, blank, blank->type);
        loop_set_next(loop, rows, build_update(&body, OP_INSERT, rows, item, &row));
        Combiner combiner = (Combiner)map->ints.at[k];
        vec_push(replaced->arena, &results,
                 build_reduce(&b, loop->results.at[rows->index], combiner, combiner != COMBINE_STACK));
    }
    replace_op(replaced, map, results.at);
}

static void serialise_in(Module *module, Block *block, bool is_root, bool repeats, Map *replaced)
{
    FOR_EACH_OP (op, block) {
        bool is_sparse = repeats && op->code == OP_MAP && reads_unkept_tensor_sparsely(module, op, is_root);
        for (int r = 0; r < 2 && op->regions[r] && (op->code != OP_MAP || is_sparse); r++)
            serialise_in(module, op->regions[r], is_root, repeats || op->code == OP_LOOP, replaced);
        bool fits = true;
        for (int k = 0; is_sparse && k < op->results.count; k++)
            fits &= op->regions[0]->last->operands.at[k]->type->rank < MAX_RANK;
        if (is_sparse && fits)
            serialise(module, op, replaced);
    }
}

void serialise_sparse_maps(const Autodiff *ad, Block *block, bool is_root)
{
    Map replaced = {.arena = ad->arena};
    serialise_in(ad->module, block, is_root, !is_root, &replaced);
    replace_in_block(&replaced, block);
}

/* Returns whether the block's derivative has effects. */
static bool serialise_effects_in(Module *module, Block *block, const Map *active, Map *replaced)
{
    bool any = false;
    FOR_EACH_OP (op, block) {
        bool has_effects = op->callee && op->callee->derivative_effects & FX_ORDERED && has_active_result(active, op);
        for (int r = 0; r < 2 && op->regions[r]; r++)
            has_effects |= serialise_effects_in(module, op->regions[r], active, replaced);
        if (has_effects && op->code == OP_MAP)
            serialise(module, op, replaced);
        any |= has_effects;
    }
    return any;
}

void serialise_maps_with_effects(Autodiff *ad, const Request *request, Func *copy)
{
    if (!(request->func->derivative_effects & FX_ORDERED))
        return;
    Map active = activity_find(ad, request, copy), replaced = {.arena = ad->arena};
    serialise_effects_in(ad->module, copy->body, &active, &replaced);
    replace_in_block(&replaced, copy->body);
}
