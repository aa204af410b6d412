/* The index maps of the views, and the scalar form of the elementwise ops. */
#include "passes/lower/element.h"

#include <assert.h>

/* start + i * step */
static Value *build_step(Builder *b, Value *start, Value *i, Value *step)
{
    return build_binary(b, OP_ADD, build_binary(b, OP_MUL, i, step), start);
}

/* A reshape maps a run of its operand's axes to a run of its result's. Each ends before these axes. */
typedef struct {
    int from, to;
} Run;

static Run next_run(const Op *reshape, Run start)
{
    const Type *from = reshape->operands.at[0]->type, *to = reshape->results.at[0]->type;
    Run end = start;
    int64_t taken = from->sizes[end.from++], given = 1;
    while (taken != given && taken > 0 && given > 0 && taken < INT32_MAX && given < INT32_MAX &&
           end.from < from->rank && end.to < to->rank) {
        const int64_t size = taken < given ? from->sizes[end.from++] : to->sizes[end.to++];
        *(taken < given ? &taken : &given) *= size < INT32_MAX ? size : UNKNOWN_SIZE;
    }
    return taken == given && taken > 0 && end.from < from->rank ? end : (Run){from->rank, to->rank};
}

/* Taking an index apart needs divisions, which are cheap enough by constants and outside the innermost loop. */
static bool reshape_is_cheap(const Op *reshape)
{
    Run start = {0}, end = next_run(reshape, start);
    for (int rank = reshape->operands.at[0]->type->rank; end.from < rank; end = next_run(reshape, start))
        start = end;
    return end.from - start.from == 1;
}

static void locate_in_reshape(Builder *b, const Op *reshape, Value *const *indices, Value **at)
{
    const Type *from = reshape->operands.at[0]->type;
    for (Run start = {0}, end; start.from < from->rank; start = end) {
        end = next_run(reshape, start);
        Value *offset = const_i64(b->module, 0);
        for (int axis = start.to; axis < end.to; axis++)
            offset = build_step(b, indices[axis], offset, reshape->operands.at[1 + axis]);
        for (int axis = end.from - 1; axis > start.from; axis--) {
            at[axis] = build_binary(b, OP_MOD, offset, const_i64(b->module, from->sizes[axis]));
            offset = build_binary(b, OP_DIV, offset, const_i64(b->module, from->sizes[axis]));
        }
        at[start.from] = offset;
    }
}

/* The part of a concatenation that is nearly all of it, as in a roll by a few places; or -1. */
static int main_part(const Op *concat)
{
    enum { MOST_PARTS = 3, LEAST_ELEMENTS = 256 };
    const Type *type = concat->results.at[0]->type;
    int64_t axis = concat->ints.at[0], count = type_element_count(type);
    int found = -1;
    for (int i = 0; i < concat->operands.count && count >= LEAST_ELEMENTS && count <= INT32_MAX; i++) {
        int64_t size = concat->operands.at[i]->type->sizes[axis];
        if (size < 1 || i >= MOST_PARTS)
            return -1;
        found = 8 * size >= 7 * type->sizes[axis] ? i : found;
    }
    return found;
}

bool op_has_element_rule(const Op *op)
{
    if (op->code == OP_CONCAT)
        return main_part(op) >= 0;
    if (op->code == OP_RESHAPE)
        return reshape_is_cheap(op);
    return op_is_elementwise(op) || op_has(op, IS_VIEW) || op->code == OP_IOTA || update_is_wholesale(op);
}

int locate_element(Source *source, Builder *b, const Index *index, Value *const *indices, Value **located)
{
    int next = 0, gathered = -1;
    for (int axis = 0; axis < index->count; axis++) {
        const Subscript *subscript = &index->at[axis];
        int rank = subscript->start->type->rank;
        if (rank && gathered < 0) {
            gathered = next;
            next += rank;
        }
        if (subscript->count)
            located[axis] = build_step(b, subscript->start, indices[next++], const_i64(b->module, subscript->step));
        else
            located[axis] =
                rank ? source->element(source, b, subscript->start, indices + gathered, true) : subscript->start;
    }
    return next;
}

static Value *elementwise_element(Source *source, Builder *b, const Op *op, Value *const *indices, bool once)
{
    Value *operands[3] = {0};
    for (int i = 0; i < op->operands.count; i++) {
        Value *x = op->operands.at[i];
        operands[i] = x->type->rank ? source->element(source, b, x, indices, once) : x;
    }
    if (op->code == OP_WHERE && b->module->stage != STAGE_SOURCE)
        return build_select(b, operands[0], operands[1], operands[2]);
    return rebuild_elementwise(b, op, operands);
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
        assert(split >= 0 && split < rank);
        for (int axis = 0; axis < rank; axis++)
            at[axis] = indices[axis + (axis > split)];
        at[split] = build_step(b, indices[split + 1], indices[split], const_i64(b->module, op->ints.at[1]));
        once = false;
    } else if (op->code == OP_RESHAPE) {
        locate_in_reshape(b, op, indices, at);
    } else {
        for (int axis = 0; axis < rank; axis++)
            at[axis] = op->ints.at[axis] < 0 ? zero : indices[op->ints.at[axis]];
        once &= !broadcast_repeats(op);
    }
    return rank ? source->element(source, b, x, at, once) : x;
}

/* Indices are compared as i32, which halves the vectors. */
static Value *build_is_within(Builder *b, const Index *index, const Type *type, Value *const *indices)
{
    Value *is_within = const_bool(b->module, true);
    for (int axis = 0; axis < index->count; axis++) {
        int64_t start = index->at[axis].start->constant.i, end = start + index->at[axis].count->constant.i;
        Value *at = build_convert(b, indices[axis], DT_I32);
        if (start > 0)
            is_within = build_binary(b, OP_AND, is_within,
                                     build_binary(b, OP_LT, const_number(b->module, DT_I32, (double)start - 1), at));
        if (end < type->sizes[axis])
            is_within = build_binary(b, OP_AND, is_within,
                                     build_binary(b, OP_LT, at, const_number(b->module, DT_I32, (double)end)));
    }
    return is_within;
}

static Value *update_element(Source *source, Builder *b, const Op *op, Value *const *indices, bool once)
{
    Value *value = op->operands.at[1], *at[MAX_RANK] = {0};
    const Type *type = op->results.at[0]->type;
    Index index = op_index(op);
    for (int axis = 0; axis < type->rank; axis++)
        at[axis] = axis < index.count ? build_binary(b, OP_SUB, indices[axis], index.at[axis].start) : indices[axis];
    Value *old = source->element(source, b, op->operands.at[0], indices, once);
    Value *is_within = build_is_within(b, &index, type, indices);
    if (op->code == OP_INSERT && value->type->rank == 0)
        return build_select(b, is_within, value, old);

    Op *choice = build_if(b, is_within);
    Builder inside = builder_inside(b, choice->regions[0]), outside = builder_inside(b, choice->regions[1]);
    Value *item = value->type->rank ? source->element(source, &inside, value, at, once) : value;
    build_yield(&inside, VALUES(op->code == OP_INSERT ? item : build_binary(&inside, OP_ADD, old, item)));
    build_yield(&outside, VALUES(old));
    finish_results(b->module, choice);
    return choice->results.at[0];
}

/* Tests the parts in turn, from the main one round to the one before it. */
static Value *concat_element(Source *source, Builder *b, const Op *op, int part, Value *const *indices, bool once)
{
    const Type *type = op->results.at[0]->type;
    Value *x = op->operands.at[part], *at[MAX_RANK] = {0};
    int joined = (int)op->ints.at[0], next = (part + 1) % op->operands.count;
    int64_t start = 0;
    assert(joined >= 0 && joined < type->rank);
    for (int i = 0; i < part; i++)
        start += op->operands.at[i]->type->sizes[joined];
    Index within = {0};
    for (int axis = 0; axis < type->rank; axis++) {
        within.at[within.count++] =
            (Subscript){const_i64(b->module, axis == joined ? start : 0),
                        const_i64(b->module, (axis == joined ? x->type : type)->sizes[axis]), 1};
        at[axis] = build_binary(b, OP_SUB, indices[axis], within.at[axis].start);
    }
    if (next == main_part(op))
        return source->element(source, b, x, at, once);

    Op *choice = build_if(b, build_is_within(b, &within, type, indices));
    Builder inside = builder_inside(b, choice->regions[0]), outside = builder_inside(b, choice->regions[1]);
    build_yield(&inside, VALUES(source->element(source, &inside, x, at, once)));
    build_yield(&outside, VALUES(concat_element(source, &outside, op, next, indices, once)));
    finish_results(b->module, choice);
    return choice->results.at[0];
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
    if (op->code == OP_CONCAT)
        return concat_element(source, &located, op, main_part(op), indices, once);
    if (op_has(op, UPDATES))
        return update_element(source, &located, op, indices, once);
    return view_element(source, &located, op, indices, once);
}
