/* Local rules for the ops that rearrange, read and update tensors. */
#include "passes/simplify/simplifier.h"

#include "passes/lower/element.h"
#include "passes/patterns.h"

Shape stated_shape(const Op *op)
{
    Shape shape = {.rank = op->results.at[0]->type->rank};
    for (int axis = 0; axis < shape.rank; axis++)
        shape.sizes[axis] = op->operands.at[op->operands.count - shape.rank + axis];
    return shape;
}

static bool has_shape(const Simplifier *s, Builder *b, Value *x, const Shape *shape)
{
    for (int axis = 0; axis < shape->rank; axis++) {
        /* A known size is worth keeping an op for, if its operand's type lacks it. */
        Value *size = build_dim(b, x, axis);
        if ((value_is_constant(shape->sizes[axis]) ? size : simplified(s, size)) != shape->sizes[axis])
            return false;
    }
    return true;
}

/* The op that made `value`, if a later op may read that op's operand instead. */
static const Op *producer(const Simplifier *s, const Value *value, Opcode code)
{
    const Op *op = value_op(value, code);
    return op && !was_updated(s, op->operands.at[0]) ? op : NULL;
}

static const Op *rearranged_by(const Simplifier *s, const Value *value)
{
    const Op *op = producer(s, value, OP_BROADCAST);
    return op ? op : producer(s, value, OP_TRANSPOSE);
}

/* ---- Views ---- */

Value *simplify_broadcast(Simplifier *s, Builder *b, const Op *op)
{
    Value *x = op->operands.at[0];
    Shape shape = stated_shape(op);
    bool is_identity = x->type->rank == shape.rank;
    for (int axis = 0; axis < x->type->rank; axis++)
        is_identity &= op->ints.at[axis] == axis;
    if (is_identity && has_shape(s, b, x, &shape))
        return x;

    const Op *inner = rearranged_by(s, x);
    if (!inner)
        return NULL;
    int64_t axes[MAX_RANK] = {0};
    for (int axis = 0; axis < inner->ints.count; axis++)
        axes[axis] = inner->ints.at[axis] < 0 ? -1 : op->ints.at[inner->ints.at[axis]];
    return build_broadcast(b, inner->operands.at[0], axes, &shape);
}

/* Whether a reshape only adds and drops axes of size 1. If so, it is the broadcast with these `axes`. */
static bool reshapes_units(const Simplifier *s, Builder *b, const Op *reshape, int64_t *axes)
{
    Value *x = reshape->operands.at[0];
    Shape shape = stated_shape(reshape);
    int next = 0;
    for (int axis = 0; axis < x->type->rank; axis++) {
        axes[axis] = -1;
        if (x->type->sizes[axis] == 1)
            continue;
        while (next < shape.rank && value_is_number(shape.sizes[next], 1))
            next++;
        if (next == shape.rank || shape.sizes[next] != simplified(s, build_dim(b, x, axis)))
            return false;
        axes[axis] = next++;
    }
    while (next < shape.rank && value_is_number(shape.sizes[next], 1))
        next++;
    return next == shape.rank;
}

Value *simplify_reshape(Simplifier *s, Builder *b, const Op *op)
{
    Value *x = op->operands.at[0];
    Shape shape = stated_shape(op);
    if (filled_with(x))
        return build_fill(b, filled_with(x), &shape);
    const Op *inner = producer(s, x, OP_RESHAPE);
    if (inner)
        return build_reshape(b, inner->operands.at[0], &shape);
    int64_t axes[MAX_RANK] = {0};
    bool as_broadcast = !s->module->is_lowered && reshapes_units(s, b, op, axes); /* which lowering sees through */
    return as_broadcast ? build_broadcast(b, x, axes, &shape) : NULL;
}

/* ---- Reads ---- */

static bool is_plain_index(const Index *index)
{
    for (int axis = 0; axis < index->count; axis++)
        if (index->at[axis].count || index->at[axis].start->type->rank > 0)
            return false;
    return true;
}

/* x[a][b] is x[a, b]. The outer subscripts go to the inner slices first, and then to the axes after them. */
static Value *extract_of_extract(Builder *b, const Op *inner, const Index *outer)
{
    Index index = op_index(inner);
    if (index_first_tensor(&index) || index_first_tensor(outer))
        return NULL;
    int next = 0;
    for (int axis = 0; axis < index.count && next < outer->count; axis++) {
        Subscript *slice = &index.at[axis];
        if (!slice->count)
            continue;
        Subscript subscript = outer->at[next++];
        if (__builtin_mul_overflow(subscript.step, slice->step, &subscript.step))
            subscript.step = 1; /* it takes one element at most */
        Value *offset = build_binary(b, OP_MUL, subscript.start, const_i64(b->module, slice->step));
        *slice = (Subscript){build_binary(b, OP_ADD, offset, slice->start), subscript.count, subscript.step};
    }
    while (next < outer->count)
        index.at[index.count++] = outer->at[next++];
    return build_extract(b, inner->operands.at[0], &index);
}

static Value *element_of_broadcast(Builder *b, Value *x, const int64_t *axes, const Index *outer)
{
    Index index = {.count = x->type->rank};
    for (int axis = 0; axis < index.count; axis++)
        index.at[axis].start = axes[axis] < 0 ? const_i64(b->module, 0) : outer->at[axes[axis]].start;
    return build_extract(b, x, &index);
}

static Value *element_of_literal(const Op *literal, const Index *index)
{
    const Type *type = literal->results.at[0]->type;
    int64_t offset = 0;
    for (int axis = 0; axis < index->count; axis++) {
        const Value *at = index->at[axis].start;
        if (!value_is_constant(at) || at->constant.i < 0 || at->constant.i >= type->sizes[axis])
            return NULL;
        offset = (offset * type->sizes[axis]) + at->constant.i;
    }
    return literal->operands.at[offset];
}

/* (c ? a : b)[i] reads in each arm, so that its derivative goes to one element of a or b. */
static Value *element_of_choice(const Simplifier *s, Builder *b, const Value *chosen, const Index *index)
{
    const Op *choice = chosen->op;
    Value *sides[2];
    for (int arm = 0; arm < 2; arm++) {
        sides[arm] = choice->regions[arm]->last->operands.at[chosen->index];
        const Op *last_update = map_get(&s->updated, sides[arm]);
        if (value_is_constant(sides[arm]) || value_block(sides[arm]) == choice->regions[arm] || !last_update ||
            last_update->block->parent != choice)
            return NULL;
    }
    Op *read = build_if(b, choice->operands.at[0]);
    for (int arm = 0; arm < 2; arm++) {
        Builder inside = builder_inside(b, read->regions[arm]);
        build_yield(&inside, VALUES(build_extract(&inside, sides[arm], index)));
    }
    finish_results(b->module, read);
    return read->results.at[0];
}

/* Row `block * width + i` of blocks that were joined is row i of that block. */
static Value *row_of_blocks(const Simplifier *s, Builder *b, const Op *reshape, const Op *extract)
{
    const Op *sum = extract->ints.at[0] ? NULL : value_op(extract->operands.at[1], OP_ADD);
    const Op *product = sum ? value_op(sum->operands.at[0], OP_MUL) : NULL;
    if (!product || extract->operands.at[1]->type->rank > 0 ||
        !joins_leading_axes(reshape->operands.at[0]->type, reshape->results.at[0]->type))
        return NULL;
    const Type *blocks = reshape->operands.at[0]->type;
    Range row = range_of(s, sum->operands.at[1]), block = range_of(s, product->operands.at[0]);
    if (!value_is_number(product->operands.at[1], (double)blocks->sizes[1]) || row.low < 0 ||
        row.high >= blocks->sizes[1] || block.low < 0 || block.high >= blocks->sizes[0])
        return NULL;
    Index position = index_of(VALUES(product->operands.at[0], sum->operands.at[1])), rest = index_within_row(extract);
    return build_extract(b, build_extract(b, reshape->operands.at[0], &position), &rest);
}

Value *simplify_extract(Simplifier *s, Builder *b, const Op *op)
{
    Value *x = op->operands.at[0];
    Index index = op_index(op);
    const Subscript *last = &index.at[index.count ? index.count - 1 : 0];
    if (!index.count || subscript_is_whole(b, last, x, index.count - 1))
        return build_extract(b, x, &index);
    if (producer(s, x, OP_EXTRACT))
        return extract_of_extract(b, x->op, &index);
    Value *row = producer(s, x, OP_RESHAPE) ? row_of_blocks(s, b, x->op, op) : NULL;
    if (row)
        return row;
    if (filled_with(x) && !index_first_tensor(&index)) {
        Shape shape = build_shape(b, op->results.at[0]);
        return build_fill(b, filled_with(x), &shape);
    }
    if (producer(s, x, OP_TRANSPOSE) && !s->module->is_lowered && index.count < x->type->rank &&
        is_plain_index(&index)) {
        for (int axis = 0; axis < index.count; axis++) /* so that its adjoint is a piece of the operand's */
            x = slice_axis(b, x, 0, index.at[axis].start);
        return x;
    }
    if (index.count < x->type->rank || !is_plain_index(&index))
        return NULL;
    if (rearranged_by(s, x))
        return element_of_broadcast(b, x->op->operands.at[0], x->op->ints.at, &index);
    int64_t axes[MAX_RANK] = {0};
    if (producer(s, x, OP_RESHAPE) && reshapes_units(s, b, x->op, axes))
        return element_of_broadcast(b, x->op->operands.at[0], axes, &index);
    if (value_op(x, OP_IF) && s->module->stage == STAGE_SOURCE)
        return element_of_choice(s, b, x, &index);
    if (value_op(x, OP_STOP_GRADIENT) && value_op(x->op->operands.at[0], OP_TENSOR))
        return build_typed(b, OP_STOP_GRADIENT, op->results.at[0]->type,
                           VALUES(build_extract(b, x->op->operands.at[0], &index)));
    if (value_op(x, OP_IOTA))
        return index.at[0].start;
    return value_op(x, OP_TENSOR) ? element_of_literal(x->op, &index) : NULL;
}

/* ---- Updates ---- */

/* The one axis on which an update is not whole, if its subscript there is constant and has no gaps; else -1. */
static int updated_axis(Builder *b, const Op *update, int64_t *start, int64_t *count)
{
    Index index = op_index(update);
    int axis = index.count - 1;
    for (int k = 0; k < axis; k++)
        if (!subscript_is_whole(b, &index.at[k], update->operands.at[0], k))
            return -1;
    if (axis < 0 || update->operands.at[1]->type->rank == 0)
        return -1;
    const Subscript *last = &index.at[axis];
    if (!value_is_constant(last->start) || last->step > 1 || (last->count && !value_is_constant(last->count)))
        return -1;
    *start = last->start->constant.i;
    *count = last->count ? last->count->constant.i : 1;
    return axis;
}

/* The adjoint of a tensor that was cut into pieces is their concatenation, and needs no zeros to add them to. */
static Value *pieces_as_concat(Builder *b, const Op *last)
{
    enum { MOST_PIECES = 8 };
    const Op *pieces[MOST_PIECES], *op = last;
    int64_t starts[MOST_PIECES] = {0}, counts[MOST_PIECES] = {0};
    int count = 0, axis = last->ints.count - 1;
    for (; op && op->in_derivative && count < MOST_PIECES; op = value_op(op->operands.at[0], OP_ACCUMULATE)) {
        if (updated_axis(b, op, &starts[count], &counts[count]) != axis || axis < 0)
            return NULL;
        pieces[count++] = op;
    }
    const Value *fill = count ? filled_with(pieces[count - 1]->operands.at[0]) : NULL;
    if (!fill || !value_is_number(fill, 0))
        return NULL;

    int order[MOST_PIECES];
    int64_t end = 0;
    for (int n = 0; n < count; end += counts[order[n++]]) {
        for (order[n] = 0; order[n] < count && (starts[order[n]] != end || counts[order[n]] < 1);)
            order[n]++;
        if (order[n] == count)
            return NULL;
    }
    if (end != last->results.at[0]->type->sizes[axis])
        return NULL;
    Value *parts[MOST_PIECES];
    Shape shape = build_shape(b, last->results.at[0]);
    for (int n = 0; n < count; n++) {
        shape.sizes[axis] = const_i64(b->module, counts[order[n]]);
        parts[n] = build_reshape(b, pieces[order[n]]->operands.at[1], &shape);
    }
    return build_concat(b, parts, count, axis);
}

Value *simplify_update(const Simplifier *s, Builder *b, const Op *op)
{
    if (s->module->is_lowered)
        return NULL;
    Value *x = op->operands.at[0];
    Index index = op_index(op);
    Value *joined = op->code == OP_ACCUMULATE ? pieces_as_concat(b, op) : NULL;
    if (joined || (index.count && !subscript_is_whole(b, &index.at[index.count - 1], x, index.count - 1)))
        return joined;
    return build_update(b, op->code, x, op->operands.at[1], &index);
}
