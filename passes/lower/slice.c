/* Pushes one index down through a chain of views. */
#include "passes/lower/element.h"

#include "ir/ownership.h"

static Value *slice_broadcast(Builder *b, const Op *op, int axis, Value *i)
{
    Value *x = op->operands.at[0];
    int64_t axes[MAX_RANK] = {0};
    for (int k = 0, kept = 0; k < op->ints.count; k++) {
        if (op->ints.at[k] == axis)
            x = slice_axis(b, x, k, i);
        else
            axes[kept++] = op->ints.at[k] - (op->ints.at[k] > axis);
    }
    Shape shape = without_axis(build_shape(b, op->results.at[0]), axis);
    return build_broadcast(b, x, axes, &shape);
}

static Value *slice_extract(Builder *b, const Op *op, int axis, Value *i)
{
    Index index = op_index(op), rest = {0};
    int source = -1;
    for (int k = 0; k < index.count; k++) {
        if (source < 0 && index.at[k].count && axis-- == 0) {
            source = k;
            i = build_binary(b, OP_MUL, i, const_i64(b->module, index.at[k].step));
            i = build_binary(b, OP_ADD, i, index.at[k].start);
        } else {
            rest.at[rest.count++] = index.at[k];
        }
    }
    return build_extract(b, slice_axis(b, op->operands.at[0], source < 0 ? index.count + axis : source, i), &rest);
}

Value *slice_axis(Builder *b, Value *x, int axis, Value *i)
{
    const Op *op = x->kind == VALUE_RESULT && op_is_view(x->op) ? x->op : NULL;
    if (op && (op->code == OP_BROADCAST || op->code == OP_TRANSPOSE))
        return slice_broadcast(b, op, axis, i);
    if (op && op->code == OP_EXTRACT)
        return slice_extract(b, op, axis, i);
    if (op && op->code == OP_WINDOW && axis < op->ints.at[0])
        return build_window(b, slice_axis(b, op->operands.at[0], axis, i), (int)op->ints.at[0] - 1, op->operands.at[1],
                            op->operands.at[2], op->ints.at[1]);
    if (op && op->code == OP_RESHAPE && axis == 0 && x->type->sizes[0] != UNKNOWN_SIZE &&
        op->operands.at[0]->type->sizes[0] == x->type->sizes[0]) {
        Shape shape = without_axis(build_shape(b, x), 0);
        return build_reshape(b, slice_axis(b, op->operands.at[0], 0, i), &shape);
    }
    Index index = index_on_axis(b, x, axis, (Subscript){.start = i});
    return build_extract(b, x, &index);
}
