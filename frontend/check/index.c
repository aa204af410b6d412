/* Subscripts: what they select of a tensor, list or tuple, and the checks that they are in range. */
#include "frontend/check/checker.h"

#include <inttypes.h>

static Val *eval_bound(Checker *c, const Expr *bound)
{
    if (!bound)
        return NULL;
    Val *val = eval(c, bound);
    move_to(c, &bound->loc);
    expect_integer(c, val, "a bound of a slice");
    return val;
}

Ats eval_subscripts(Checker *c, const Expr *index)
{
    Ats ats = {0};
    FOR_EACH (subscript, index->items) {
        At at = {.kind = AT_ELLIPSIS};
        if (subscript->kind == EXPR_SLICE) {
            at = (At){.kind = AT_SLICE, .start = eval_bound(c, subscript->from)};
            at.stop = eval_bound(c, subscript->to);
            Val *step = eval_bound(c, subscript->step);
            at.step = step ? expect_known(c, step, "the step of a slice") : 0;
            if (step && at.step <= 0)
                fail(c, "the step of a slice must be positive, but is %" PRId64 "; 'flip' reverses an axis", at.step);
        } else if (subscript->kind != EXPR_ELLIPSIS) {
            at = (At){.kind = AT_VALUE, .start = eval(c, subscript)};
        }
        vec_push(c->arena, &ats, at);
    }
    move_to(c, &index->loc);
    return ats;
}

/* ---- One axis ---- */

static bool may_be_negative(const Val *index)
{
    for (int i = 0; i < index->count; i++)
        if (may_be_negative(index->items[i]))
            return true;
    return index->is_known ? index->number < 0 : !has_elements(index);
}

/* As typed i64s. Only a constant counts from the end. */
static Val *from_end(Checker *c, Val *index, Val *size)
{
    bool wraps = index->typing == CONSTANT && may_be_negative(index);
    index = convert(c, index, DT_I64);
    if (!wraps)
        return index;
    if (index->is_known)
        return scalar_op(c, OP_ADD, index, size);
    Val *is_negative = elementwise(c, OP_LT, VALS(index, known_int(c, 0)));
    Val *wrapped = elementwise(c, OP_ADD, VALS(index, size));
    return elementwise(c, OP_SELECT, VALS(is_negative, wrapped, index));
}

static void check_known_index(Checker *c, Val *written, Val *index, Val *size)
{
    if (index->is_known && (index->number < 0 || (size->is_known && index->number >= size->number)))
        fail_check(c, OUT_OF_RANGE, VALS(written, size));
    for (int i = 0; i < index->count; i++)
        check_known_index(c, has_elements(written) ? written->items[i] : index->items[i], index->items[i], size);
}

static Val *checked_index(Checker *c, Val *written, Val *size)
{
    if (!is_integer(written))
        fail_between(c, written, NULL, "an index must be an integer or a tensor of them, but got %s",
                     describe(c, written));
    Val *index = from_end(c, written, size);
    check_known_index(c, written, index, size);
    if (size->is_known && is_wholly_known(index))
        return index;
    if (written->is_known && written->number < 0 && written->typing == CONSTANT) {
        Val *shown[] = {known_int(c, written->number), size};
        return checked(c, index, scalar_op(c, OP_LE, known_int(c, 0), index), OUT_OF_RANGE, shown, 2);
    }
    Dims dims = dims_of(c, index);
    return tensor_of(c, build_binary(&c->b, OP_BOUND, tensor_ir(c, index), size->ir), &dims);
}

typedef struct {
    Val *start, *count;
} Span;

static bool counts_from_end(const Val *bound)
{
    return bound && bound->typing == CONSTANT && bound->is_known && bound->number < 0;
}

/* Of a slice such as x[-3:-1] or x[-1:], which is the same for every size. Negative for any other. */
static int64_t length_from_end(const At *at)
{
    if (!counts_from_end(at->start) || at->start->number == INT64_MIN || (at->stop && !counts_from_end(at->stop)))
        return -1;
    return (at->stop ? at->stop->number : 0) - at->start->number;
}

static Span checked_span(Checker *c, const At *at, Val *size)
{
    Val *zero = known_int(c, 0);
    Val *start = at->start ? from_end(c, at->start, size) : zero, *stop = at->stop ? from_end(c, at->stop, size) : size;
    int64_t length = length_from_end(at);
    Val *count = length >= 0 ? known_int(c, length) : scalar_op(c, OP_SUB, stop, start);
    if (at->step > 1) {
        Val *back = scalar_op(c, OP_DIV, scalar_op(c, OP_SUB, zero, count), known_int(c, at->step));
        count = scalar_op(c, OP_SUB, zero, back);
    }
    if (!at->start && !at->stop)
        return (Span){start, count};

    const char *message = "the slice {}:{} is out of range for size {}";
    Val *shown[] = {at->start ? convert(c, at->start, DT_I64) : zero, at->stop ? convert(c, at->stop, DT_I64) : size,
                    size};
    Val *fits = known_bool(c, true), *order[] = {zero, start, stop, size};
    for (int i = 0; i < 3; i++) {
        Val *ascends = scalar_op(c, OP_LE, order[i], order[i + 1]);
        if (is_known_as(ascends, false))
            fail_check(c, i == 1 ? "the slice {}:{} ends before it starts, for size {}" : message, shown, 3);
        fits = scalar_op(c, OP_AND, fits, ascends);
    }
    if (value_is_constant(count->ir) && count->ir->constant.i > 0)
        return (Span){checked(c, start, fits, message, shown, 3), count};
    return (Span){start, checked(c, count, fits, message, shown, 3)};
}

/* ---- Tensors ---- */

typedef struct {
    Index index;
    Dims taken;             /* what the IR's extract gives */
    Dims dims;              /* the same with each newaxis */
    int64_t axes[MAX_RANK]; /* where each taken axis stands in `dims` */
    Val *starts[MAX_RANK];
} Selection;

static void take_axis(Checker *c, Selection *s, Val *size)
{
    add_dim(c, &s->dims, size);
    s->axes[s->taken.rank] = s->dims.rank - 1;
    add_dim(c, &s->taken, size);
}

static bool is_newaxis(const At *at)
{
    return at->kind == AT_VALUE && at->start->kind == VAL_NEWAXIS;
}

/* With a whole slice for each axis that "..." or the end stands for. */
static Ats expand_ellipsis(Checker *c, const Val *tensor, Ats ats)
{
    int used = 0, ellipses = 0;
    for (int i = 0; i < ats.count; i++) {
        ellipses += ats.at[i].kind == AT_ELLIPSIS;
        used += ats.at[i].kind != AT_ELLIPSIS && !is_newaxis(&ats.at[i]);
    }
    if (ellipses > 1)
        fail(c, "an index can have only one '...'");
    if (used > tensor->type->rank)
        fail_between(c, tensor, NULL, "too many indices: %d for %s", used, describe(c, tensor));

    Ats expanded = {0};
    for (int i = 0; i <= ats.count; i++) {
        if (i < ats.count && ats.at[i].kind != AT_ELLIPSIS)
            vec_push(c->arena, &expanded, ats.at[i]);
        else
            for (; used < tensor->type->rank; used++)
                vec_push(c->arena, &expanded, (At){.kind = AT_SLICE});
    }
    return expanded;
}

static Dims gathered_dims(Checker *c, Ats ats)
{
    Vals tensors = {0};
    bool is_apart = false;
    for (int i = 0; i < ats.count; i++) {
        const At *at = &ats.at[i];
        if (at->kind != AT_VALUE || at->start->kind != VAL_TENSOR) {
            is_apart = tensors.count > 0;
        } else if (at->start->type->rank > 0) {
            if (is_apart)
                fail(c, "index tensors must stand side by side");
            vec_push(c->arena, &tensors, at->start);
        }
    }
    return common_dims(c, tensors.at, tensors.count);
}

static Selection select_from(Checker *c, const Val *tensor, Ats ats)
{
    ats = expand_ellipsis(c, tensor, ats);
    Dims gathered = gathered_dims(c, ats);
    bool has_gathered = false;
    Selection s = {0};
    for (int i = 0; i < ats.count; i++) {
        const At *at = &ats.at[i];
        if (is_newaxis(at)) {
            add_dim(c, &s.dims, known_int(c, 1));
            continue;
        }
        int axis = s.index.count++;
        Val *size = size_of(c, tensor, axis);
        if (at->kind == AT_SLICE) {
            Span span = checked_span(c, at, size);
            s.starts[axis] = span.start;
            s.index.at[axis] = (Subscript){span.start->ir, span.count->ir, at->step ? at->step : 1};
            take_axis(c, &s, span.count);
            continue;
        }
        s.starts[axis] = checked_index(c, at->start, size);
        s.index.at[axis].start = stretch(c, s.starts[axis], DT_I64, &gathered);
        for (int k = 0; k < gathered.rank && !has_gathered && !is_scalar(at->start); k++)
            take_axis(c, &s, gathered.at[k]);
        has_gathered |= !is_scalar(at->start);
    }
    return s;
}

/* NULL unless it is a known choice among a vector's separate elements. */
static Val *select_elements(Checker *c, const Val *vector, const Selection *s)
{
    const Val *start = s->starts[0];
    if (!has_elements(vector) || vector->type->rank != 1 || !is_wholly_known(start))
        return NULL;
    int64_t count = type_element_count(tensor_new(c, mix_of(vector), &s->dims)->type), step = s->index.at[0].step;
    if (count == UNKNOWN_SIZE)
        return NULL;
    Val **elements = vals_new(c, (int)count);
    for (int i = 0; i < count; i++)
        elements[i] = vector->items[start->is_known ? start->number + i * step : start->items[i]->number];
    return tensor_from_elements(c, mix_of(vector), &s->dims, elements);
}

static Val *extract(Checker *c, Val *tensor, const Index *index, const Dims *dims)
{
    Mix mix = mix_of(tensor);
    Val *result = tensor_new(c, mix, dims);
    FOR_EACH_VERSION (v, mix)
        result->versions[v] = build_extract(&c->b, tensor_as(c, tensor, version_dtype(mix, v)), index);
    return result;
}

static Val *index_tensor(Checker *c, Val *tensor, Ats ats)
{
    if (tensor->typing == CONSTANT)
        tensor = convert(c, tensor, tensor->type->dtype);
    Selection s = select_from(c, tensor, ats);
    Val *result = s.index.count ? select_elements(c, tensor, &s) : NULL;
    if (result)
        return result;
    result = extract(c, tensor, &s.index, &s.taken);
    return s.dims.rank > s.taken.rank ? broadcast(c, result, s.axes, &s.dims) : result;
}

Val *row_of(Checker *c, Val *tensor, Value *index)
{
    Dims dims = {0};
    for (int axis = 1; axis < tensor->type->rank; axis++)
        add_dim(c, &dims, size_of(c, tensor, axis));
    Index first = index_of(&index, 1);
    return extract(c, tensor, &first, &dims);
}

/* `value` has the tensor's element type. */
Val *update_tensor(Checker *c, Opcode code, Val *tensor, Ats ats, Val *value)
{
    Selection s = select_from(c, tensor, ats);
    if (!is_scalar(value)) {
        value = broadcast_to(c, value, &s.dims);
        int64_t axes[MAX_RANK] = {-1, -1, -1, -1, -1, -1, -1, -1};
        for (int axis = 0; axis < s.taken.rank; axis++) {
            axes[s.axes[axis]] = axis;
            s.taken.at[axis] = size_of(c, value, (int)s.axes[axis]);
        }
        if (s.dims.rank > s.taken.rank)
            value = broadcast(c, value, axes, &s.taken);
    }
    Val *result = val_copy(c, tensor);
    result->ir = build_update(&c->b, code, tensor->ir, value->ir, &s.index);
    return result;
}

/* ---- Tuples and lists ---- */

static const At *only_subscript(Checker *c, const Val *base, Ats ats)
{
    if (ats.count != 1 || ats.at[0].kind != AT_VALUE)
        fail(c, "%s takes one integer as its index", describe(c, base));
    expect_integer(c, ats.at[0].start, "this index");
    return &ats.at[0];
}

int tuple_position(Checker *c, const Val *tuple, Ats ats)
{
    Val *index = only_subscript(c, tuple, ats)->start;
    int64_t written = expect_known(c, index, "the index of a tuple");
    int64_t position = written < 0 && index->typing == CONSTANT ? written + tuple->count : written;
    if (position < 0 || position >= tuple->count)
        fail(c, "index %" PRId64 " is out of range for %s, which has %d element%s", written, describe(c, tuple),
             tuple->count, plural(tuple->count));
    return (int)position;
}

Value *list_position(Checker *c, const Val *list, Ats ats)
{
    return checked_index(c, only_subscript(c, list, ats)->start, list_length(c, list))->ir;
}

Val *get_indexed(Checker *c, Val *base, Ats ats)
{
    switch (base->kind) {
    case VAL_TENSOR: return index_tensor(c, base, ats);
    case VAL_TUPLE: return base->items[tuple_position(c, base, ats)];
    case VAL_LIST:
        if (ats.count != 1 || ats.at[0].kind != AT_SLICE)
            return list_get(c, base, list_position(c, base, ats));
        if (ats.at[0].step)
            fail(c, "a slice of a list has no step");
        Span span = checked_span(c, &ats.at[0], list_length(c, base));
        return list_slice(c, base, span.start->ir, span.count->ir);
    default: fail_between(c, base, NULL, "%s cannot be indexed", describe(c, base));
    }
}
