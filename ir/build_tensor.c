/* Builders for the tensor ops, and for the sizes of their results. */
#include "ir/builder.h"

#include <string.h>

/* ---- Sizes ---- */

/* Where a size comes from: a value, or else an axis of a tensor. */
typedef struct {
    Value *size;
    Value *tensor;
    int axis;
} Origin;

static Origin extract_origin(const Op *op, int axis)
{
    Index index = op_index(op);
    bool gathered = false;
    for (int k = 0; k < index.count; k++) {
        const Subscript *subscript = &index.at[k];
        if (subscript->count && axis-- == 0)
            return (Origin){.size = subscript->count};
        int rank = gathered ? 0 : subscript->start->type->rank;
        if (axis < rank)
            return (Origin){.tensor = subscript->start, .axis = axis};
        axis -= rank;
        gathered |= rank > 0;
    }
    return (Origin){.tensor = op->operands.at[0], .axis = index.count + axis};
}

static Origin contract_origin(const Op *op, int axis)
{
    Letters letters = contract_letters(op);
    char letter = letters.parts[2][axis];
    int side = letters_axis(&letters, 0, letter) < 0;
    return (Origin){.tensor = op->operands.at[side], .axis = letters_axis(&letters, side, letter)};
}

/* One step back from a result, or nothing if its op does not say. */
static Origin size_origin(const Value *result, int axis)
{
    const Op *op = result->op;
    Value **operands = op->operands.at;
    if (op_has(op, HAS_SIZES))
        return (Origin){.size = operands[op->operands.count - result->type->rank + axis]};
    if (op_is_elementwise(op)) {
        while ((*operands)->type->rank == 0)
            operands++;
        return (Origin){.tensor = *operands, .axis = axis};
    }
    switch (op->code) {
    case OP_EXTRACT: return extract_origin(op, axis);
    case OP_CONTRACT: return contract_origin(op, axis);
    case OP_WINDOW: {
        int past = axis - (int)op->ints.at[0];
        if (past == 0 || past == 1)
            return (Origin){.size = operands[1 + past]};
        return (Origin){.tensor = operands[0], .axis = axis - (past > 0)};
    }
    case OP_REDUCE:
        for (int i = 1; i < op->ints.count && op->ints.at[i] <= axis; i++)
            axis++;
        return (Origin){.tensor = operands[0], .axis = axis};
    case OP_MAP:
        axis -= op->ints.at[result->index] == COMBINE_STACK;
        return (Origin){.size = axis < 0 ? operands[0] : map_sizes(op, result->index)[axis]};
    case OP_CONCAT: return axis == op->ints.at[0] ? (Origin){0} : (Origin){.tensor = operands[0], .axis = axis};
    case OP_INSERT:
    case OP_ACCUMULATE:
    case OP_STOP_GRADIENT:
    case OP_ARGSORT: return (Origin){.tensor = operands[0], .axis = axis};
    default: return (Origin){0};
    }
}

/* The `dim` ops of a value follow its definition: there they are shared, and never keep it alive. */
static Value *dim_at_definition(const Builder *b, Value *x, int axis)
{
    Builder at = *b;
    at.block = value_block(x);
    at.before = x->kind == VALUE_RESULT ? x->op->next : at.block->first;
    for (const Op *op = at.before; op && op != b->before && op->code == OP_DIM; op = op->next)
        if (op->operands.at[0] == x && op->ints.at[0] == axis)
            return op->results.at[0];

    Op *dim = build_op(&at, OP_DIM, VALUES(x));
    op_add_int(b->module, dim, axis);
    return finish_inferred(b->module, dim);
}

Value *build_dim(Builder *b, Value *x, int axis)
{
    enum { MOST_STEPS = 64 }; /* keeps long chains linear */
    for (int step = 0;; step++) {
        if (x->type->sizes[axis] != UNKNOWN_SIZE)
            return const_i64(b->module, x->type->sizes[axis]);
        if (value_is_constant(x))
            return const_i64(b->module, 0);
        if (x->kind == VALUE_ARGUMENT || step == MOST_STEPS)
            return dim_at_definition(b, x, axis);
        Origin origin = size_origin(x, axis);
        if (origin.size)
            return origin.size;
        if (!origin.tensor)
            return dim_at_definition(b, x, axis);
        x = origin.tensor;
        axis = origin.axis;
    }
}

Shape build_shape(Builder *b, Value *x)
{
    Shape shape = {.rank = x->type->rank};
    for (int axis = 0; axis < shape.rank; axis++)
        shape.sizes[axis] = build_dim(b, x, axis);
    return shape;
}

const Type *shape_type(Module *module, DType dtype, const Shape *shape)
{
    int64_t sizes[MAX_RANK];
    for (int axis = 0; axis < shape->rank; axis++)
        sizes[axis] = value_is_constant(shape->sizes[axis]) ? shape->sizes[axis]->constant.i : UNKNOWN_SIZE;
    return type_tensor(module, dtype, shape->rank, sizes);
}

Shape without_axis(Shape shape, int axis)
{
    shape.rank--;
    for (int k = axis; k < shape.rank; k++)
        shape.sizes[k] = shape.sizes[k + 1];
    return shape;
}

Shape with_leading_axis(Shape shape, Value *size)
{
    for (int k = shape.rank++; k > 0; k--)
        shape.sizes[k] = shape.sizes[k - 1];
    shape.sizes[0] = size;
    return shape;
}

Value *build_element_count(Builder *b, const Shape *shape)
{
    Value *count = const_i64(b->module, 1);
    for (int axis = 0; axis < shape->rank; axis++)
        count = build_binary(b, OP_MUL, count, shape->sizes[axis]);
    return count;
}

static bool has_shape(Builder *b, Value *x, const Shape *shape)
{
    if (x->type->rank != shape->rank)
        return false;
    for (int axis = 0; axis < shape->rank; axis++)
        if (build_dim(b, x, axis) != shape->sizes[axis])
            return false;
    return true;
}

/* ---- Making and rearranging ---- */

static Op *build_sized(Builder *b, Opcode code, Value *source, DType dtype, const Shape *shape)
{
    Op *op = build_op(b, code, &source, source ? 1 : 0);
    for (int axis = 0; axis < shape->rank; axis++)
        op_add_operand(b->module, op, shape->sizes[axis]);
    op_add_result(b->module, op, shape_type(b->module, dtype, shape));
    return op;
}

Value *build_tensor(Builder *b, const Type *type, Value *const *elements)
{
    return type->rank ? build_typed(b, OP_TENSOR, type, elements, (int)type_element_count(type)) : elements[0];
}

Value *build_empty(Builder *b, DType dtype, const Shape *shape)
{
    return shape->rank ? build_sized(b, OP_EMPTY, NULL, dtype, shape)->results.at[0]
                       : const_number(b->module, dtype, 0);
}

Value *build_iota(Builder *b, Value *size)
{
    return build_sized(b, OP_IOTA, NULL, DT_I64, &(Shape){1, {size}})->results.at[0];
}

Value *build_fill(Builder *b, Value *scalar, const Shape *shape)
{
    return shape->rank ? build_sized(b, OP_BROADCAST, scalar, scalar->type->dtype, shape)->results.at[0] : scalar;
}

static Value *build_only_element(Builder *b, Value *x)
{
    Index index = {.count = x->type->rank};
    for (int axis = 0; axis < index.count; axis++)
        index.at[axis].start = const_i64(b->module, 0);
    return build_extract(b, x, &index);
}

Value *build_broadcast(Builder *b, Value *x, const int64_t *axes, const Shape *shape)
{
    int rank = x->type->rank, kept = 0;
    bool in_order = true;
    for (int axis = 0; axis < rank; axis++) {
        kept += axes[axis] >= 0;
        in_order &= axes[axis] == axis;
    }
    if (kept == 0)
        return build_fill(b, build_only_element(b, x), shape);
    if (in_order && has_shape(b, x, shape))
        return x;

    bool permutes = kept == rank && rank == shape->rank && !in_order;
    Op *op = build_sized(b, permutes ? OP_TRANSPOSE : OP_BROADCAST, x, x->type->dtype, shape);
    for (int axis = 0; axis < rank; axis++)
        op_add_int(b->module, op, axes[axis]);
    return op->results.at[0];
}

Value *build_transpose(Builder *b, Value *x, const int64_t *order)
{
    int64_t axes[MAX_RANK] = {0};
    Shape shape = {.rank = x->type->rank};
    for (int axis = 0; axis < shape.rank; axis++) {
        axes[order[axis]] = axis;
        shape.sizes[axis] = build_dim(b, x, (int)order[axis]);
    }
    return build_broadcast(b, x, axes, &shape);
}

Value *build_reshape(Builder *b, Value *x, const Shape *shape)
{
    if (x->type->rank == 0 || shape->rank == 0)
        return build_fill(b, build_only_element(b, x), shape);
    if (has_shape(b, x, shape))
        return x;
    return build_sized(b, OP_RESHAPE, x, x->type->dtype, shape)->results.at[0];
}

Value *build_window(Builder *b, Value *x, int axis, Value *count, Value *width, int64_t step)
{
    Op *op = build_op(b, OP_WINDOW, VALUES(x, count, width));
    op_add_int(b->module, op, axis);
    op_add_int(b->module, op, step);
    return finish_inferred(b->module, op);
}

Value *build_concat(Builder *b, Value *const *parts, int count, int axis)
{
    if (count == 1)
        return parts[0];
    Op *op = build_op(b, OP_CONCAT, parts, count);
    op_add_int(b->module, op, axis);
    return finish_inferred(b->module, op);
}

/* ---- Indexing ---- */

Index index_of(Value *const *indices, int count)
{
    Index index = {.count = count};
    for (int axis = 0; axis < count; axis++)
        index.at[axis].start = indices[axis];
    return index;
}

Index index_on_axis(Builder *b, Value *x, int axis, Subscript subscript)
{
    Index index = {.count = axis + 1};
    for (int k = 0; k < axis; k++)
        index.at[k] = (Subscript){const_i64(b->module, 0), build_dim(b, x, k), 1};
    index.at[axis] = subscript;
    return index;
}

bool subscript_is_whole(Builder *b, const Subscript *subscript, Value *x, int axis)
{
    return subscript->step == 1 && value_is_number(subscript->start, 0) && subscript->count == build_dim(b, x, axis);
}

static Index without_whole_tail(Builder *b, Value *x, const Index *index)
{
    Index trimmed = *index;
    while (trimmed.count > 0 && subscript_is_whole(b, &trimmed.at[trimmed.count - 1], x, trimmed.count - 1))
        trimmed.count--;
    return trimmed;
}

static Value *finish_indexed(Module *module, Op *op, const Index *index)
{
    for (int axis = 0; axis < index->count; axis++) {
        const Subscript *subscript = &index->at[axis];
        op_add_int(module, op, subscript->step);
        op_add_operand(module, op, subscript->start);
        if (subscript->step)
            op_add_operand(module, op, subscript->count);
    }
    return finish_inferred(module, op);
}

Value *build_extract(Builder *b, Value *x, const Index *index)
{
    Index trimmed = without_whole_tail(b, x, index);
    return trimmed.count ? finish_indexed(b->module, build_op(b, OP_EXTRACT, VALUES(x)), &trimmed) : x;
}

Value *build_update(Builder *b, Opcode code, Value *x, Value *value, const Index *index)
{
    Index trimmed = without_whole_tail(b, x, index);
    if (trimmed.count || (b->module->is_lowered && x->type->rank)) /* which has no ops on whole tensors */
        return finish_indexed(b->module, build_op(b, code, VALUES(x, value)), &trimmed);
    if (code == OP_ACCUMULATE)
        return build_binary(b, OP_ADD, x, value);
    if (value->type->rank == x->type->rank)
        return value;
    Shape shape = build_shape(b, x);
    return build_fill(b, value, &shape);
}

/* ---- Reducing ---- */

Value *build_reduce(Builder *b, Value *x, Combiner combiner, unsigned axes)
{
    if (!(axes & ((1U << x->type->rank) - 1)))
        return x;
    Op *op = build_op(b, OP_REDUCE, VALUES(x));
    op_add_int(b->module, op, combiner);
    for (int axis = 0; axis < x->type->rank; axis++)
        if (axes >> axis & 1)
            op_add_int(b->module, op, axis);
    return finish_inferred(b->module, op);
}

/* With a scalar operand nothing is summed, so the result's letters are those of the other operand. */
static Value *contract_with_scalar(Builder *b, const char *letters, Value *scalar, Value *tensor)
{
    const char *own = letters + (*letters == ','), *out = strchr(letters, '>') + 1;
    int64_t order[MAX_RANK] = {0};
    for (int axis = 0; out[axis]; axis++)
        order[axis] = strchr(own, out[axis]) - own;
    return build_binary(b, OP_MUL, scalar, build_transpose(b, tensor, order));
}

Value *build_contract(Builder *b, const char *letters, Value *x, Value *y)
{
    if (!x->type->rank || !y->type->rank)
        return x->type->rank ? contract_with_scalar(b, letters, y, x) : contract_with_scalar(b, letters, x, y);
    Op *op = build_op(b, OP_CONTRACT, VALUES(x, y));
    op->text = arena_strndup(&b->module->arena, letters, strlen(letters));
    return finish_inferred(b->module, op);
}
