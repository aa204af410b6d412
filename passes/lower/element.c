/* The index maps of the views, and the scalar form of the elementwise ops. */
#include "passes/lower/element.h"

/* start + i * step */
static Value *build_step(Builder *b, Value *start, Value *i, Value *step)
{
    return build_binary(b, OP_ADD, build_binary(b, OP_MUL, i, step), start);
}

/* Whether each of the operand's axes is a run of the result's. If so, `ends` says where each run ends. */
static bool reshape_splits(const Op *reshape, int *ends)
{
    const Type *from = reshape->operands.at[0]->type, *to = reshape->results.at[0]->type;
    int next = 0;
    for (int axis = 0; axis < from->rank - 1; axis++) {
        int64_t size = 1;
        while (size < from->sizes[axis] && next < to->rank && to->sizes[next] > 0)
            if (__builtin_mul_overflow(size, to->sizes[next++], &size))
                return false;
        if (size != from->sizes[axis])
            return false;
        ends[axis] = next;
    }
    ends[from->rank - 1] = to->rank;
    return true;
}

bool op_has_element_rule(const Op *op)
{
    int ends[MAX_RANK];
    if (op->code == OP_RESHAPE)
        return reshape_splits(op, ends);
    return op_is_elementwise(op) || op_has(op, IS_VIEW) || op->code == OP_IOTA;
}

int locate_element(Source *source, Builder *b, const Index *index, Value *const *indices, Value **located)
{
    Value *const *next = indices, *const *gathered = NULL;
    for (int axis = 0; axis < index->count; axis++) {
        const Subscript *subscript = &index->at[axis];
        int rank = subscript->start->type->rank;
        if (rank && !gathered) {
            gathered = next;
            next += rank;
        }
        if (subscript->count)
            located[axis] = build_step(b, subscript->start, *next++, const_i64(b->module, subscript->step));
        else
            located[axis] = rank ? source->element(source, b, subscript->start, gathered, true) : subscript->start;
    }
    return (int)(next - indices);
}

static Value *elementwise_element(Source *source, Builder *b, const Op *op, Value *const *indices, bool once)
{
    Value *operands[3] = {0};
    for (int i = 0; i < op->operands.count; i++) {
        Value *x = op->operands.at[i];
        operands[i] = x->type->rank ? source->element(source, b, x, indices, once) : x;
    }
    if (op->code == OP_CONVERT)
        return build_convert(b, operands[0], op->results.at[0]->type->dtype);
    return build_elementwise(b, op->code == OP_WHERE && b->module->stage != STAGE_SOURCE ? OP_SELECT : op->code,
                             operands, op->operands.count);
}

static bool broadcast_repeats(const Op *op)
{
    const Type *type = op->results.at[0]->type;
    unsigned mapped = 0;
    for (int axis = 0; axis < op->ints.count; axis++)
        mapped |= op->ints.at[axis] < 0 ? 0 : 1U << op->ints.at[axis];
    for (int axis = 0; axis < type->rank; axis++)
        if (!(mapped >> axis & 1) && type->sizes[axis] != 1)
            return true;
    return false;
}

static Value *view_element(Source *source, Builder *b, const Op *op, Value *const *indices, bool once)
{
    Value *x = op->operands.at[0], *zero = const_i64(b->module, 0), *at[MAX_RANK] = {0};
    int rank = x->type->rank;
    if (op->code == OP_EXTRACT) {
        Index index = op_index(op);
        int used = locate_element(source, b, &index, indices, at);
        for (int axis = index.count; axis < rank; axis++)
            at[axis] = indices[used++];
        once &= !index_first_tensor(&index);
    } else if (op->code == OP_WINDOW) {
        int split = (int)op->ints.at[0];
        for (int axis = 0; axis < rank; axis++)
            at[axis] = indices[axis + (axis > split)];
        at[split] = build_step(b, indices[split + 1], indices[split], const_i64(b->module, op->ints.at[1]));
        once = false;
    } else if (op->code == OP_RESHAPE) {
        int ends[MAX_RANK] = {0};
        reshape_splits(op, ends);
        for (int axis = 0, next = 0; axis < rank; axis++)
            for (at[axis] = zero; next < ends[axis]; next++)
                at[axis] = build_step(b, indices[next], at[axis], op->operands.at[1 + next]);
    } else {
        for (int axis = 0; axis < rank; axis++)
            at[axis] = op->ints.at[axis] < 0 ? zero : indices[op->ints.at[axis]];
        once &= !broadcast_repeats(op);
    }
    return rank ? source->element(source, b, x, at, once) : x;
}

Value *build_element(Source *source, Builder *b, const Op *op, Value *const *indices, bool once)
{
    if (op->code == OP_IOTA)
        return indices[0];
    Builder located = *b;
    located.loc = op->loc;
    located.in_derivative = op->in_derivative;
    if (op_is_elementwise(op))
        return elementwise_element(source, &located, op, indices, once);
    return view_element(source, &located, op, indices, once);
}
