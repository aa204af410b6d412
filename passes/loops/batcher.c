/* Copies the straight-line body of a map, op by op, with a leading axis for the iterations. */
#include "passes/loops/batcher.h"

#include "passes/patterns.h"
#include "passes/rewrite.h"

typedef struct {
    Builder b;
    const Op *map;
    int64_t start;  /* the first iteration */
    Value *count;   /* of the iterations in one batch */
    Op *blocks;     /* the map over blocks, or NULL */
    Map values;     /* to their copies */
    Map is_batched; /* the copies with a leading axis for the iterations */
    Map starts;     /* of the copies that count up by one, their first values */
    Map turns;      /* likewise, of those that count modulo the number of iterations */
} Batcher;

static bool is_batched(const Batcher *t, const Value *value)
{
    return map_get(&t->is_batched, value);
}

/* The shape of a copy, with the iterations' axis whether or not it has that. */
static Shape batched_shape(Batcher *t, Value *x)
{
    Shape shape = build_shape(&t->b, x);
    return with_leading_axis(is_batched(t, x) ? without_axis(shape, 0) : shape, t->count);
}

/* Gives a copy the whole batched shape, whichever of its leading and other axes it lacks. */
static Value *spread(Batcher *t, Value *x, const Shape *shape)
{
    int64_t axes[MAX_RANK] = {0};
    for (int axis = 0; axis < x->type->rank; axis++)
        axes[axis] = axis + !is_batched(t, x);
    return build_broadcast(&t->b, x, axes, shape);
}

static Value *batched(Batcher *t, Value *x)
{
    Shape shape = batched_shape(t, x);
    return spread(t, x, &shape);
}

static Index with_leading_slice(const Batcher *t, Value *start, const Index *rest)
{
    Index index = {1, {{start, t->count, 1}}};
    for (int axis = 0; axis < rest->count; axis++)
        index.at[index.count++] = rest->at[axis];
    return index;
}

static Value *first_iteration(Batcher *t)
{
    if (!t->blocks)
        return const_i64(t->b.module, t->start);
    return build_binary(&t->b, OP_MUL, t->blocks->regions[0]->args.at[0], t->count);
}

/* ---- Ops: each takes a copy whose operands are remapped, and gives NULL if it cannot batch that ---- */

static Value *batch_elementwise(Batcher *t, const Op *op)
{
    Shape shape = {1, {t->count}};
    for (int i = 0; i < op->operands.count; i++)
        if (op->operands.at[i]->type->rank > is_batched(t, op->operands.at[i]))
            shape = batched_shape(t, op->operands.at[i]);
    Value *operands[3] = {0};
    for (int i = 0; i < op->operands.count; i++)
        operands[i] = op->operands.at[i]->type->rank ? spread(t, op->operands.at[i], &shape) : op->operands.at[i];
    if (op->code == OP_BOUND && vec_last(&op->operands)->type->rank)
        return NULL;
    return rebuild_elementwise(&t->b, op, operands);
}

/* A block's rows are one row of a reshape, which autodiff knows to be read once. */
static Value *batch_rows(Batcher *t, const Op *op)
{
    Value *x = op->operands.at[0];
    Index rest = index_within_row(op);
    if (!t->blocks || x->type->rank == MAX_RANK || x->type->sizes[0] != t->map->operands.at[0]->constant.i ||
        block_defines(t->b.block, x)) {
        Index index = with_leading_slice(t, first_iteration(t), &rest);
        return build_extract(&t->b, x, &index);
    }
    Builder outside = builder_before(t->b.module, t->blocks);
    Value *zero = const_i64(t->b.module, 0);
    Index blocked = {1, {{zero, build_binary(&outside, OP_MUL, t->blocks->operands.at[0], t->count), 1}}};
    Value *block = block_for_iteration(t->b.module, t->blocks, build_extract(&outside, x, &blocked), 0);
    Index index = with_leading_slice(t, zero, &rest);
    return build_extract(&t->b, block, &index);
}

static Value *with_axis_first(Batcher *t, Value *x, int first)
{
    int64_t order[MAX_RANK] = {first};
    for (int axis = 1; axis < x->type->rank; axis++)
        order[axis] = axis - (axis <= first);
    return build_transpose(&t->b, x, order);
}

static Value *turned(Batcher *t, Value *rows, Value *turn)
{
    Index tail = {1, {{turn, build_binary(&t->b, OP_SUB, t->count, turn), 1}}};
    Index head = {1, {{const_i64(t->b.module, 0), turn, 1}}};
    Value *first = build_extract(&t->b, rows, &tail);
    return build_concat(&t->b, VALUES(first, build_extract(&t->b, rows, &head)), 0);
}

/* A read whose one batched subscript counts up is a view: an index becomes a slice, and a slice becomes windows.
 * `place` is how many slices come before that subscript. */
static Value *batch_stepping(Batcher *t, Value *x, Index index, int axis, int place)
{
    const Subscript own = index.at[axis];
    Value *start = map_get(&t->starts, own.start), *turn = map_get(&t->turns, own.start);
    if (!own.count) {
        index.at[axis] = (Subscript){start ? start : const_i64(t->b.module, 0), t->count, 1};
        Value *rows = with_axis_first(t, build_extract(&t->b, x, &index), place);
        return turn && !value_is_number(turn, 0) ? turned(t, rows, turn) : rows;
    }
    if (turn || own.step != 1 || !value_is_constant(t->count) || !value_is_constant(own.count) ||
        own.count->constant.i < 1)
        return NULL;
    index.at[axis] = (Subscript){start, const_i64(t->b.module, t->count->constant.i + own.count->constant.i - 1), 1};
    Value *covered = build_extract(&t->b, x, &index);
    return with_axis_first(t, build_window(&t->b, covered, place, t->count, own.count, 1), place);
}

/* Any other read at batched indices gathers for all the iterations at once. */
static Value *batch_extract(Batcher *t, const Op *op, const Value *own_index)
{
    Value *x = op->operands.at[0];
    Index index = op_index(op);
    int varying = 0, first = 0, place = 0, tensors = 0, slices = 0; /* the last two count as one iteration sees them */
    for (int axis = 0; axis < index.count; axis++) {
        const Subscript *subscript = &index.at[axis];
        bool varies = is_batched(t, subscript->start);
        if (subscript->count && is_batched(t, subscript->count))
            return NULL;
        first = varies && !varying ? axis : first;
        varying += varies;
        place += subscript->count && !varying;
        tensors += subscript->start->type->rank > varies;
        slices += subscript->count && varies;
    }
    if (!varying) {
        Index all = with_leading_slice(t, const_i64(t->b.module, 0), &index);
        return build_extract(&t->b, x, &all);
    }

    const Value *start = index.at[first].start;
    bool is_alone = varying == 1 && !is_batched(t, x) && tensors == (start->type->rank > 1);
    if (is_alone && first == 0 && start == own_index && !slices)
        return batch_rows(t, op);
    if (is_alone && (map_get(&t->starts, start) || map_get(&t->turns, start)))
        return batch_stepping(t, x, index, first, place);
    if (slices || (tensors && !is_alone))
        return NULL;
    if (!is_batched(t, x))
        return with_axis_first(t, build_extract(&t->b, x, &index), place);
    Index each = with_leading_slice(t, NULL, &index);
    each.at[0] = (Subscript){.start = build_iota(&t->b, t->count)};
    return build_extract(&t->b, x, &each);
}

static Value *batch_contract(Batcher *t, const Op *op)
{
    Letters letters = contract_letters(op);
    char letter = letters_spare(&letters);
    for (int part = 0; part < 3; part++)
        if (part == 2 || is_batched(t, op->operands.at[part]))
            letters_insert(&letters, part, 0, letter);
    return build_contract(&t->b, letters_text(t->values.arena, &letters), op->operands.at[0], op->operands.at[1]);
}

static Value *batch_joined(Batcher *t, const Op *op)
{
    Value **parts = op->operands.at;
    const Type *type = op->results.at[0]->type;
    Shape column = {2, {t->count, const_i64(t->b.module, 1)}}, shape = {1, {t->count}};
    for (int i = 0; i < op->operands.count; i++)
        parts[i] = op->code == OP_CONCAT ? batched(t, parts[i]) : spread(t, parts[i], &column);
    if (op->code == OP_CONCAT)
        return build_concat(&t->b, parts, op->operands.count, (int)op->ints.at[0] + 1);
    for (int axis = 0; axis < type->rank; axis++)
        shape.sizes[shape.rank++] = const_i64(t->b.module, type->sizes[axis]);
    return build_reshape(&t->b, build_concat(&t->b, parts, op->operands.count, 1), &shape);
}

/* Ops of which only operand 0 is batched. */
static Value *batch_first(Batcher *t, const Op *op)
{
    Value *x = op->operands.at[0];
    Shape shape = {1, {t->count}};
    for (int i = 1; i < op->operands.count && op_has(op, HAS_SIZES); i++)
        shape.sizes[shape.rank++] = op->operands.at[i];
    int64_t axes[MAX_RANK] = {0};
    switch (op->code) {
    case OP_BROADCAST:
    case OP_TRANSPOSE:
        for (int axis = 0; axis < op->ints.count; axis++)
            axes[axis + 1] = op->ints.at[axis] < 0 ? -1 : op->ints.at[axis] + 1;
        return build_broadcast(&t->b, x, axes, &shape);
    case OP_WINDOW:
        return build_window(&t->b, x, (int)op->ints.at[0] + 1, op->operands.at[1], op->operands.at[2], op->ints.at[1]);
    case OP_RESHAPE: return build_reshape(&t->b, x, &shape);
    case OP_REDUCE: return build_reduce(&t->b, x, (Combiner)op->ints.at[0], reduce_axes(op) << 1);
    case OP_STOP_GRADIENT: return build_typed(&t->b, op->code, x->type, VALUES(x));
    default: return NULL;
    }
}

static Value *batch_op(Batcher *t, const Op *op, const Value *index)
{
    if (op->results.count != 1 || op->results.at[0]->type->rank == MAX_RANK)
        return NULL;
    if (op_is_elementwise(op))
        return batch_elementwise(t, op);
    if (op->code == OP_EXTRACT)
        return batch_extract(t, op, index);
    if (op->code == OP_CONTRACT)
        return batch_contract(t, op);
    if (op->code == OP_CONCAT || op->code == OP_TENSOR)
        return batch_joined(t, op);
    for (int i = 1; i < op->operands.count; i++)
        if (is_batched(t, op->operands.at[i]))
            return NULL;
    return batch_first(t, op);
}

/* ---- Maps ---- */

/* A batched value may be a tensor from outside, which other ops use as it is. The simplifier removes this reshape. */
static Value *fresh_name(Batcher *t, Value *value)
{
    Shape shape = build_shape(&t->b, value);
    Op *reshape = build_op(&t->b, OP_RESHAPE, VALUES(value));
    for (int axis = 0; axis < shape.rank; axis++)
        op_add_operand(t->b.module, reshape, shape.sizes[axis]);
    return finish_inferred(t->b.module, reshape);
}

/* Notes an index that is one which counts up, moved by a fixed distance or taken modulo the number of iterations. */
static void note_stepping(Batcher *t, const Op *op, const Value *result)
{
    if ((op->code != OP_ADD && op->code != OP_SUB && op->code != OP_MOD) || result->type->rank != 1)
        return;
    int side = op->code == OP_ADD && !is_batched(t, op->operands.at[0]);
    Value *start = map_get(&t->starts, op->operands.at[side]), *other = op->operands.at[1 - side];
    if (!start || is_batched(t, other))
        return;
    if (op->code != OP_MOD)
        map_put(&t->starts, result, build_binary(&t->b, op->code, start, other));
    else if (other == t->count && value_is_constant(other) && value_is_constant(start))
        map_put(&t->turns, result, build_binary(&t->b, OP_MOD, start, other));
}

static bool batch_body(Batcher *t)
{
    const Block *body = t->map->regions[0];
    Value *start = first_iteration(t), *index = build_binary(&t->b, OP_ADD, build_iota(&t->b, t->count), start);
    map_put(&t->values, body->args.at[0], index);
    map_put(&t->is_batched, index, index);
    map_put(&t->starts, index, start);
    for (const Op *op = body->first; op != body->last; op = op->next) {
        Op copy = *op;
        copy.operands.at = arena_array(t->values.arena, Value *, op->operands.count);
        bool varies = false;
        for (int i = 0; i < op->operands.count; i++) {
            copy.operands.at[i] = remap(&t->values, op->operands.at[i]);
            varies |= is_batched(t, copy.operands.at[i]);
        }
        t->b.loc = op->loc;
        if (!varies && !op_effects(op)) {
            build_clone(&t->b, op, &t->values);
            continue;
        }
        Value *value = varies ? batch_op(t, &copy, index) : NULL;
        if (!value)
            return false;
        value = fresh_name(t, value);
        map_put(&t->values, op->results.at[0], value);
        map_put(&t->is_batched, value, value);
        note_stepping(t, &copy, value);
    }
    return true;
}

static Value *batch_result(Batcher *t, Builder *after, int k)
{
    Value *value = batched(t, remap(&t->values, t->map->regions[0]->last->operands.at[k]));
    Combiner combiner = (Combiner)t->map->ints.at[k];
    if (combiner != COMBINE_STACK)
        value = build_reduce(&t->b, value, combiner, 1);
    if (!t->blocks && value_is_constant(t->count))
        return value;
    Shape whole = build_shape(after, t->map->results.at[k]), part = whole;
    if (!t->blocks) /* with no iteration, a size that the program does not know is 0 */
        return build_reshape(after, value, &whole);
    if (combiner == COMBINE_STACK) {
        part.sizes[0] = t->count;
        whole.sizes[0] = build_binary(after, OP_MUL, t->blocks->operands.at[0], t->count);
    }
    return build_reshape(after, map_add_result(t->b.module, t->blocks, combiner, value, &part), &whole);
}

Value **batch_range(const PassContext *context, Op *map, int64_t start, int64_t blocks, Value *count)
{
    Builder outside = builder_before(context->module, map);
    Map empty = {.arena = context->scratch};
    Batcher t = {outside, map, start, count, NULL, empty, empty, empty, empty};
    if (blocks > 1) {
        t.blocks = build_map(&outside, const_i64(context->module, blocks));
        t.b = builder_inside(&outside, t.blocks->regions[0]);
    }
    if (!batch_body(&t))
        return NULL;
    Value **results = arena_array(context->scratch, Value *, map->results.count);
    for (int k = 0; k < map->results.count; k++)
        results[k] = batch_result(&t, &outside, k);
    return results;
}
