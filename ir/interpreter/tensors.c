/* The ops on tensors. A view op only works out strides. */
#include "ir/interpreter/machine.h"
#include "ir/ownership.h"

#include <string.h>

/* ---- Slots as views ---- */

static View layout_of(Slot *slot, const Type *type)
{
    View view;
    view.data = type->rank > 0 ? slot->data : (char *)&slot->scalar;
    view.dtype = type->rank > 0 ? type->dtype : widened(type->dtype);
    view.rank = 0;
    for (int axis = 0; axis < type->rank; axis++)
        view_add_axis(&view, slot->axes[axis].size, slot->axes[axis].stride);
    return view;
}

View elements_of(const Machine *m, Slot *slot, const Type *type)
{
    View view = layout_of(slot, type);
    expect(m, view.data || view_count(&view) == 0, "reads a tensor that is none");
    return view;
}

void *narrowed(Slot *scalar, DType dtype)
{
    scalar_store(dtype, &scalar->element, 0, scalar->scalar);
    return &scalar->element;
}

static View operand_layout(const Machine *m, int index)
{
    return layout_of(operand(m, index), operand_type(m, index));
}

static View operand_elements(const Machine *m, int index)
{
    return elements_of(m, operand(m, index), operand_type(m, index));
}

static void set_view(Slot *slot, RtObject *object, const View *view)
{
    slot->object = object;
    slot->data = view->data;
    for (int axis = 0; axis < view->rank; axis++)
        slot->axes[axis] = (Axis){view->sizes[axis], view->strides[axis]};
}

void set_array(Slot *slot, const Type *type, RtObject *object, const int64_t *sizes)
{
    View view;
    view.rank = type->rank;
    memcpy(view.sizes, sizes, type->rank * sizeof *sizes);
    view_lay_out(&view, object ? object->data : NULL, dtype_bytes(type->dtype));
    set_view(slot, object, &view);
}

View new_result(const Machine *m, int index, const int64_t *sizes)
{
    const Type *type = result_type(m, index);
    if (type->rank > 0)
        set_array(result(m, index), type, rt_tensor_new(m->site, dtype_bytes(type->dtype), type->rank, sizes), sizes);
    return layout_of(result(m, index), type);
}

void finish_result(const Machine *m, int index)
{
    const Type *type = result_type(m, index);
    if (type->rank == 0)
        result(m, index)->scalar = scalar_convert(result(m, index)->scalar, widened(type->dtype), type->dtype);
}

void expect_shape(const Machine *m, const View *view, const View *like)
{
    for (int axis = 0; axis < view->rank; axis++)
        expect(m, view->sizes[axis] == like->sizes[axis], "has operands whose sizes differ");
}

/* The result of a HAS_SIZES op, without data or strides. */
static View stated_shape(const Machine *m)
{
    View view = {.dtype = result_type(m, 0)->dtype};
    for (int i = m->op->operands.count - result_type(m, 0)->rank; i < m->op->operands.count; i++)
        view_add_axis(&view, operand(m, i)->scalar.i, 0);
    return view;
}

/* ---- Views ---- */

static void give_view(const Machine *m, const View *view)
{
    const Type *type = result_type(m, 0);
    if (view_count(view) < 0)
        rt_tensor_new(m->site, 1, view->rank, view->sizes); /* which fails, and says why */
    if (type->rank > 0) {
        set_view(result(m, 0), operand_type(m, 0)->rank > 0 ? operand(m, 0)->object : NULL, view);
        return;
    }
    expect(m, view->data, "reads a tensor that is none");
    result(m, 0)->scalar = scalar_load(view->dtype, view->data, 0);
}

static void run_broadcast(const Machine *m)
{
    View source = operand_layout(m, 0), view = stated_shape(m);
    view.data = source.rank > 0 ? source.data : narrowed(operand(m, 0), view.dtype);
    for (int axis = 0; axis < source.rank; axis++) {
        int64_t place = m->op->ints.at[axis];
        bool fits = source.sizes[axis] == (place < 0 ? 1 : view.sizes[place]);
        expect(m, fits || !source.data, "changes the size of an axis");
        if (place >= 0)
            view.strides[place] = source.strides[axis];
    }
    give_view(m, &view);
}

static void run_reshape(const Machine *m)
{
    View source = operand_layout(m, 0), view = stated_shape(m);
    expect(m, view_count(&view) == view_count(&source) || !source.data, "changes the number of elements");
    view_lay_out(&view, source.data, dtype_bytes(view.dtype));
    give_view(m, &view);
}

/* Whether `count` runs of `width` elements, `step` apart from `start` on, lie within `size`. */
static bool spans_within(int64_t start, int64_t count, int64_t step, int64_t width, int64_t size)
{
    if (count <= 0 || width <= 0)
        return count >= 0 && width >= 0;
    return start >= 0 && start <= size - width && count - 1 <= (size - width - start) / step;
}

/* The step of a single element may be any number. */
static int64_t stride_of(int64_t count, int64_t step, int64_t stride)
{
    return count > 1 ? step * stride : 0;
}

static void run_window(const Machine *m)
{
    View source = operand_layout(m, 0), view = {.data = source.data, .dtype = source.dtype};
    int64_t count = operand(m, 1)->scalar.i, width = operand(m, 2)->scalar.i, step = m->op->ints.at[1];
    for (int axis = 0; axis < source.rank; axis++) {
        bool splits = axis == m->op->ints.at[0];
        if (splits) {
            expect(m, spans_within(0, count, step, width, source.sizes[axis]), "reaches outside its tensor");
            view_add_axis(&view, count, stride_of(count, step, source.strides[axis]));
        }
        view_add_axis(&view, splits ? width : source.sizes[axis], source.strides[axis]);
    }
    give_view(m, &view);
}

/* ---- Subscripts ---- */

/* What an op's subscripts select. Its index tensors have not yet moved `part`. */
typedef struct {
    View part;
    int gathered_at; /* where the index tensors' axes stand among those of `part` */
    int count;
    View indices[MAX_RANK];
    Axis indexed[MAX_RANK];
} Selection;

static void select_part(const Machine *m, const View *tensor, Selection *s)
{
    s->part = (View){.data = tensor->data, .dtype = tensor->dtype};
    s->count = 0;
    int next = m->op->code == OP_EXTRACT ? 1 : 2;
    for (int axis = 0; axis < tensor->rank; axis++) {
        int64_t size = tensor->sizes[axis], stride = tensor->strides[axis];
        if (axis >= m->op->ints.count) {
            view_add_axis(&s->part, size, stride);
        } else if (operand_type(m, next)->rank > 0) {
            if (s->count == 0)
                s->gathered_at = s->part.rank;
            s->indices[s->count] = operand_elements(m, next++);
            expect_shape(m, &s->indices[s->count], &s->indices[0]);
            s->indexed[s->count++] = (Axis){size, stride};
        } else {
            int64_t start = operand(m, next++)->scalar.i, step = m->op->ints.at[axis];
            int64_t count = step ? operand(m, next++)->scalar.i : 1;
            expect(m, spans_within(start, count, step ? step : 1, 1, size), "reaches outside its tensor");
            if (count > 0 && s->part.data)
                s->part.data += start * stride;
            if (step)
                view_add_axis(&s->part, count, stride_of(count, step, stride));
        }
    }
}

static View selected_shape(const Selection *s)
{
    View shape = {0};
    for (int axis = 0; axis <= s->part.rank; axis++) {
        for (int k = 0; s->count > 0 && axis == s->gathered_at && k < s->indices[0].rank; k++)
            view_add_axis(&shape, s->indices[0].sizes[k], 0);
        if (axis < s->part.rank)
            view_add_axis(&shape, s->part.sizes[axis], 0);
    }
    return shape;
}

/* Reads, writes or adds to a part of the tensor. */
static void transfer(const Machine *m, const View *part, const View *other)
{
    if (m->op->code == OP_EXTRACT)
        view_copy(other, part);
    else if (m->op->code == OP_INSERT)
        view_copy(part, other);
    else
        view_apply(m->site, OP_ADD, part->dtype, part, (const View[]){*part, *other});
}

/* The offset of the element that is at `position` in row-major order. */
static int64_t offset_at(int64_t position, int rank, const int64_t *sizes, const int64_t *strides)
{
    int64_t offset = 0;
    for (int axis = rank - 1; axis > 0; position /= sizes[axis--])
        offset += position % sizes[axis] * strides[axis];
    return offset + (position * strides[0]);
}

/* `other` has the selected shape, or is a scalar. */
static void transfer_selection(const Machine *m, const Selection *s, const View *other)
{
    if (s->count == 0) {
        transfer(m, &s->part, other);
        return;
    }
    const View *shape = &s->indices[0];
    View part = s->part, rest = {.data = other->data, .dtype = other->dtype};
    for (int axis = 0; axis < other->rank; axis++) {
        if (axis < s->gathered_at || axis >= s->gathered_at + shape->rank)
            view_add_axis(&rest, other->sizes[axis], other->strides[axis]);
    }
    for (int64_t position = 0, count = view_count(shape); position < count; position++) {
        part.data = s->part.data;
        for (int k = 0; k < s->count; k++) {
            const View *indices = &s->indices[k];
            int64_t index =
                *(int64_t *)(indices->data + offset_at(position, shape->rank, shape->sizes, indices->strides));
            expect(m, index >= 0 && index < s->indexed[k].size, "reaches outside its tensor");
            part.data += index * s->indexed[k].stride;
        }
        if (other->rank > 0)
            rest.data = other->data + offset_at(position, shape->rank, shape->sizes, other->strides + s->gathered_at);
        transfer(m, &part, &rest);
    }
}

static void run_extract(const Machine *m)
{
    View tensor = operand_layout(m, 0);
    Selection selection;
    select_part(m, &tensor, &selection);
    if (selection.count == 0) {
        give_view(m, &selection.part);
        return;
    }
    operand_elements(m, 0);
    View shape = selected_shape(&selection), gathered = new_result(m, 0, shape.sizes);
    transfer_selection(m, &selection, &gathered);
}

static void run_update(const Machine *m)
{
    View tensor = operand_elements(m, 0), value = operand_elements(m, 1);
    RtObject *object = operand(m, 0)->object;
    expect(m, !object || object->count == 1, "writes to a tensor that is shared");
    Selection selection;
    select_part(m, &tensor, &selection);
    if (value.rank > 0) {
        View shape = selected_shape(&selection);
        expect_shape(m, &value, &shape);
    }
    transfer_selection(m, &selection, &value);
    set_view(result(m, 0), object, &tensor);
}

/* ---- New tensors ---- */

static void run_elementwise(const Machine *m)
{
    int count = m->op->operands.count;
    View sources[3] = {0};
    const View *shape = sources;
    for (int i = 0; i < count; i++) {
        sources[i] = operand_elements(m, i);
        shape = shape->rank > 0 ? shape : &sources[i];
        expect_shape(m, &sources[i], shape);
    }
    View target = new_result(m, 0, shape->sizes);
    view_apply(m->site, m->op->code, operand_type(m, count - 1)->dtype, &target, sources);
}

static void run_literal(const Machine *m)
{
    View target = new_result(m, 0, result_type(m, 0)->sizes);
    for (int i = 0; i < m->op->operands.count; i++)
        scalar_store(target.dtype, target.data, i, operand(m, i)->scalar);
}

static void run_iota(const Machine *m)
{
    View target = new_result(m, 0, stated_shape(m).sizes);
    for (int64_t i = 0; i < operand(m, 0)->scalar.i; i++)
        scalar_store(DT_I64, target.data, i, (Scalar){.i = i});
}

static void run_concat(const Machine *m)
{
    int64_t axis = m->op->ints.at[0];
    View shape = operand_layout(m, 0);
    for (int i = 1; i < m->op->operands.count; i++) {
        if (__builtin_add_overflow(shape.sizes[axis], operand(m, i)->axes[axis].size, &shape.sizes[axis]))
            shape.sizes[axis] = INT64_MAX;
    }
    View place = new_result(m, 0, shape.sizes);
    for (int i = 0; i < m->op->operands.count; i++) {
        View part = operand_elements(m, i);
        place.sizes[axis] = part.sizes[axis];
        expect_shape(m, &part, &place);
        view_copy(&place, &part);
        place.data += place.sizes[axis] * place.strides[axis];
    }
}

static void run_reduce(const Machine *m)
{
    View source = operand_elements(m, 0), shape = {0};
    unsigned removed = reduce_axes(m->op);
    for (int axis = 0; axis < source.rank; axis++) {
        if (!(removed >> axis & 1))
            view_add_axis(&shape, source.sizes[axis], 0);
    }
    View target = new_result(m, 0, shape.sizes);
    Fold fold = fold_begin(m->site, (Combiner)m->op->ints.at[0], result_type(m, 0)->dtype, &target);
    fold_add(&fold, &source, removed);
    fold_end(&fold, &target);
    finish_result(m, 0);
}

static bool retain_copies(const Machine *m)
{
    View source = operand_layout(m, 0);
    const RtObject *object = operand(m, 0)->object;
    bool is_whole =
        object && source.data == object->data && view_is_row_major(&source) && view_count(&source) == object->length;
    return source.data && !is_whole;
}

static void run_retain(const Machine *m)
{
    View source = operand_layout(m, 0);
    RtObject *object = operand(m, 0)->object;
    if (!retain_copies(m)) {
        set_array(result(m, 0), result_type(m, 0), rt_retain(object), source.sizes);
        return;
    }
    source = operand_elements(m, 0);
    View copy = new_result(m, 0, source.sizes);
    view_copy(&copy, &source);
}

static void run_unique(const Machine *m)
{
    View source = operand_layout(m, 0);
    set_array(result(m, 0), result_type(m, 0), rt_unique(m->site, operand(m, 0)->object), source.sizes);
}

static void run_dim(const Machine *m)
{
    int64_t axis = m->op->ints.at[0], known = operand_type(m, 0)->sizes[axis];
    result(m, 0)->scalar.i = known == UNKNOWN_SIZE ? operand(m, 0)->axes[axis].size : known;
}

static bool is_none(const Slot *slot, const Type *type)
{
    return type->kind == TYPE_TENSOR ? type->rank > 0 && !slot->data : !slot->object;
}

bool op_launches(const Op *op)
{
    if (op->code == OP_REDUCE || op->code == OP_CONTRACT || op->code == OP_MAP)
        return true;
    bool computes = op_is_elementwise(op) || op->code == OP_CONCAT || op->code == OP_EXTRACT;
    return computes && type_is_array(op->results.at[0]->type) && !op_is_view(op);
}

bool run_tensor_op(const Machine *m)
{
    switch (m->op->code) {
    case OP_DIM: run_dim(m); break;
    case OP_IS_NONE: result(m, 0)->scalar.i = is_none(operand(m, 0), operand_type(m, 0)); break;
    case OP_TENSOR: run_literal(m); break;
    case OP_EMPTY: new_result(m, 0, stated_shape(m).sizes); break;
    case OP_IOTA: run_iota(m); break;
    case OP_BROADCAST:
    case OP_TRANSPOSE: run_broadcast(m); break;
    case OP_RESHAPE: run_reshape(m); break;
    case OP_WINDOW: run_window(m); break;
    case OP_CONCAT: run_concat(m); break;
    case OP_UNBOX:
    case OP_EXTRACT: run_extract(m); break;
    case OP_INSERT:
    case OP_ACCUMULATE: run_update(m); break;
    case OP_REDUCE: run_reduce(m); break;
    case OP_CONTRACT: run_contract(m); break;
    case OP_RETAIN: run_retain(m); break;
    case OP_UNIQUE: run_unique(m); break;
    default:
        if (!op_is_elementwise(m->op))
            return false;
        run_elementwise(m);
    }
    return true;
}
