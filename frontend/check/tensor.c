/* Tensors as the checker sees them: their sizes, the checks on those, broadcasting, stacking and joining. */
#include "frontend/check/checker.h"

#include <inttypes.h>
#include <string.h>

/* ---- Making ---- */

Mix mix_of(const Val *tensor)
{
    return (Mix){tensor->type->dtype, tensor->typing, tensor->typing == LOOSE ? tensor->number : 0};
}

int first_version(Mix mix)
{
    return dtype_is_float(mix.dtype) && mix.typing == CONSTANT;
}

int last_version(Mix mix)
{
    return dtype_is_float(mix.dtype) && mix.typing != TYPED;
}

DType version_dtype(Mix mix, int version)
{
    return version ? DT_F64 : mix.dtype;
}

Val *tensor_new(Checker *c, Mix mix, const Dims *dims)
{
    int64_t sizes[MAX_RANK] = {0};
    for (int axis = 0; axis < dims->rank; axis++)
        sizes[axis] = dims->at[axis]->is_known ? dims->at[axis]->number : UNKNOWN_SIZE;
    Val *tensor = val_new(c, VAL_TENSOR);
    tensor->typing = mix.typing;
    tensor->number = mix.widest;
    tensor->type = type_tensor(c->module, mix.dtype, dims->rank, sizes);
    return tensor;
}

Val *tensor_of(Checker *c, Value *ir, const Dims *dims)
{
    Val *tensor = tensor_new(c, (Mix){ir->type->dtype, TYPED, 0}, dims);
    tensor->ir = ir;
    return tensor;
}

/* Elements stay apart while that can tell something: in a constant, and in a few integers, such as a shape. */
Val *tensor_from_elements(Checker *c, Mix mix, const Dims *dims, Val **elements)
{
    if (dims->rank == 0)
        return elements[0];
    Val *tensor = tensor_new(c, mix, dims);
    tensor->items = elements;
    tensor->count = (int)type_element_count(tensor->type);
    tensor->weight += tensor->count < MOST_APART ? tensor->count : MOST_APART;
    bool tells = mix.typing == CONSTANT || (!dtype_is_float(mix.dtype) && tensor->count <= MOST_APART);
    return tells ? tensor : collapse(c, tensor);
}

Val *collapse(Checker *c, Val *tensor)
{
    if (!has_elements(tensor))
        return tensor;
    Val *whole = with_items(c, tensor, NULL, 0);
    FOR_EACH_VERSION (v, mix_of(tensor))
        whole->versions[v] = tensor_as(c, tensor, version_dtype(mix_of(tensor), v));
    return whole;
}

Value *tensor_as(Checker *c, const Val *tensor, DType dtype)
{
    if (!has_elements(tensor))
        return build_convert(&c->b, tensor->wide && (dtype == DT_F64 || !tensor->ir) ? tensor->wide : tensor->ir,
                             dtype);
    spend(c, tensor->count / 2);
    Value **elements = arena_array(c->arena, Value *, tensor->count + 1);
    for (int i = 0; i < tensor->count; i++)
        elements[i] = tensor_as(c, tensor->items[i], dtype);
    return build_tensor(&c->b, type_with_dtype(c->module, tensor->type, dtype), elements);
}

Value *tensor_ir(Checker *c, const Val *tensor)
{
    return tensor_as(c, tensor, tensor->type->dtype);
}

/* ---- Sizes ---- */

Val *size_of(Checker *c, const Val *tensor, int axis)
{
    int64_t size = tensor->type->sizes[axis];
    if (size != UNKNOWN_SIZE)
        return known_int(c, size);
    return val_of(c, build_dim(&c->b, tensor->ir ? tensor->ir : tensor->wide, axis));
}

Dims dims_of(Checker *c, const Val *tensor)
{
    Dims dims = {.rank = tensor->type->rank};
    for (int axis = 0; axis < dims.rank; axis++)
        dims.at[axis] = size_of(c, tensor, axis);
    return dims;
}

void add_dim(Checker *c, Dims *dims, Val *size)
{
    if (dims->rank == MAX_RANK)
        fail(c, "a tensor can have at most %d axes", MAX_RANK);
    dims->at[dims->rank++] = size;
}

Shape dims_shape(const Dims *dims)
{
    Shape shape = {.rank = dims->rank};
    for (int axis = 0; axis < dims->rank; axis++)
        shape.sizes[axis] = dims->at[axis]->ir;
    return shape;
}

Val *shape_val(Checker *c, const Dims *dims)
{
    Val **sizes = vals_new(c, dims->rank);
    memcpy((void *)sizes, (const void *)dims->at, (size_t)dims->rank * sizeof(Val *));
    return tensor_from_elements(c, (Mix){DT_I64, TYPED, 0}, &(Dims){1, {known_int(c, dims->rank)}}, sizes);
}

Val *element_of(Checker *c, Val *vector, int index)
{
    return has_elements(vector) ? vector->items[index] : row_of(c, vector, const_i64(c->module, index));
}

Dims dims_from_shape(Checker *c, Val *shape)
{
    if (!is_integer(shape) || shape->type->rank != 1)
        fail_between(c, shape, NULL, "a shape must be a vector of integers, such as [2, 3], but got %s",
                     describe(c, shape));
    if (shape->type->sizes[0] == UNKNOWN_SIZE)
        fail_between(c, shape, NULL, "the length of a shape must be known at compile time");
    Dims dims = {0};
    for (int axis = 0; axis < shape->type->sizes[0]; axis++) {
        Val *size = convert(c, element_of(c, shape, axis), DT_I64);
        if (!value_op(size->ir, OP_DIM) && !value_op(size->ir, OP_LIST_LEN))
            size = checked(c, size, scalar_op(c, OP_LE, known_int(c, 0), size), "the size {} is negative", VALS(size));
        add_dim(c, &dims, size);
    }
    return dims;
}

bool is_known_as(const Val *scalar, int64_t number)
{
    return scalar->is_known && scalar->number == number;
}

/* ---- Checks ---- */

Val *same_size(Checker *c, Val *a, Val *b, const char *format, ...)
{
    if (a->is_known && b->is_known)
        return a->number != b->number ? NULL : value_is_constant(a->ir) ? b : a;
    if (a->ir == b->ir)
        return b->is_known ? b : a;

    va_list args;
    va_start(args, format);
    const char *message = arena_vprintf(c->arena, format, args);
    va_end(args);
    Val *size = val_copy(c, b->is_known ? b : a);
    size->ir = build_same_size(&c->b, a->ir, b->ir, message);
    return size;
}

void fail_check(Checker *c, const char *message, Val *const *shown, int count)
{
    const char *text = "";
    for (int i = 0; i < count && strstr(message, "{}"); i++) {
        const char *hole = strstr(message, "{}");
        const char *value = shown[i]->is_known ? arena_printf(c->arena, "%" PRId64, shown[i]->number) : "_";
        text = arena_printf(c->arena, "%s%.*s%s", text, (int)(hole - message), message, value);
        message = hole + 2;
    }
    fail(c, "%s%s", text, message);
}

Val *checked(Checker *c, Val *value, const Val *condition, const char *message, Val *const *shown, int count)
{
    if (is_known_as(condition, false))
        fail_check(c, message, shown, count);
    if (value_is_number(condition->ir, 1))
        return value;

    Value **numbers = arena_array(c->arena, Value *, count + 1);
    for (int i = 0; i < count; i++)
        numbers[i] = tensor_as(c, shown[i], DT_I64);
    Val *result = val_copy(c, value);
    if (value->type->rank == 0) {
        FOR_EACH_VERSION (v, mix_of(value))
            result->versions[v] = build_guard(&c->b, value->versions[v], condition->ir, message, numbers, count);
    } else if (has_elements(value) && value->count) {
        result->items = vals_new(c, value->count);
        for (int i = 0; i < value->count; i++)
            result->items[i] =
                i < MAX_RANK ? checked(c, value->items[i], condition, message, shown, count) : value->items[i];
    } else {
        Dims dims = dims_of(c, value);
        dims.at[0] = checked(c, size_of(c, value, 0), condition, message, shown, count);
        result = with_dims(c, value, &dims);
    }
    return result;
}

/* ---- Broadcasting ---- */

Val *broadcast(Checker *c, Val *x, const int64_t *axes, const Dims *dims)
{
    Mix mix = mix_of(x);
    Shape shape = dims_shape(dims);
    Val *result = tensor_new(c, mix, dims);
    FOR_EACH_VERSION (v, mix)
        result->versions[v] = build_broadcast(&c->b, tensor_as(c, x, version_dtype(mix, v)), axes, &shape);
    return result;
}

Val *with_dims(Checker *c, Val *x, const Dims *dims)
{
    static const int64_t in_order[MAX_RANK] = {0, 1, 2, 3, 4, 5, 6, 7};
    bool is_plain = true;
    for (int axis = 0; axis < dims->rank; axis++)
        is_plain &= is_known_as(dims->at[axis], x->type->sizes[axis]) && value_is_constant(dims->at[axis]->ir);
    if (is_plain)
        return x;
    Val *result = broadcast(c, x, in_order, dims);
    result->origin = x->origin;
    return result;
}

Dims common_dims(Checker *c, Val *const *tensors, int count)
{
    Dims dims = {0};
    for (int i = 0; i < count; i++)
        dims.rank = tensors[i]->type->rank > dims.rank ? tensors[i]->type->rank : dims.rank;
    for (int axis = 0; axis < dims.rank; axis++) {
        const Val *source = NULL;
        for (int i = 0; i < count; i++) {
            int own = axis - dims.rank + tensors[i]->type->rank;
            if (own < 0 || tensors[i]->type->sizes[own] == 1)
                continue;
            Val *size = size_of(c, tensors[i], own);
            dims.at[axis] = !source ? size
                                    : same_size(c, dims.at[axis], size,
                                                "sizes {} and {} do not broadcast, along axis %d; a 1 stretches only "
                                                "if it is known at compile time",
                                                axis);
            if (!dims.at[axis])
                fail_between(c, source, tensors[i], "the shapes of %s and %s do not broadcast", describe(c, source),
                             describe(c, tensors[i]));
            source = !source || size->is_known ? tensors[i] : source;
        }
        if (!source)
            dims.at[axis] = known_int(c, 1);
    }
    return dims;
}

static void trailing_axes(const Val *x, const Dims *dims, int64_t *axes)
{
    for (int own = 0; own < x->type->rank; own++) {
        int axis = dims->rank - x->type->rank + own;
        axes[own] = x->type->sizes[own] == 1 && !is_known_as(dims->at[axis], 1) ? -1 : axis;
    }
}

Value *stretch(Checker *c, const Val *x, DType dtype, const Dims *common)
{
    Value *value = tensor_as(c, x, dtype);
    if (x->type->rank == 0)
        return value;
    int64_t axes[MAX_RANK];
    trailing_axes(x, common, axes);
    Shape shape = dims_shape(common);
    return build_broadcast(&c->b, value, axes, &shape);
}

Val *broadcast_to(Checker *c, Val *x, const Dims *dims)
{
    Dims agreed = *dims;
    int lead = dims->rank - x->type->rank;
    bool fits = lead >= 0;
    for (int own = 0; fits && own < x->type->rank; own++) {
        if (x->type->sizes[own] == 1)
            continue;
        agreed.at[lead + own] = same_size(c, size_of(c, x, own), dims->at[lead + own],
                                          "size {} does not broadcast to size {}, along axis %d", lead + own);
        fits = agreed.at[lead + own];
    }
    if (!fits)
        fail_between(c, x, NULL, "%s does not broadcast to %s", describe(c, x),
                     describe(c, tensor_new(c, mix_of(x), dims)));
    int64_t axes[MAX_RANK];
    trailing_axes(x, &agreed, axes);
    return broadcast(c, x, axes, &agreed);
}

/* ---- Stacking and joining ---- */

static Val *joined_size(Checker *c, Val *a, Val *b)
{
    Val *total = scalar_op(c, OP_ADD, a, b), *fits = scalar_op(c, OP_LE, known_int(c, 0), total);
    return checked(c, total, fits, "the sizes {} and {} are too large to join", VALS(a, b));
}

/* The sizes that all the parts share. Along `skipped`, it is their total. */
static Dims agree_on_dims(Checker *c, Val *const *parts, int count, int skipped, const char *verb)
{
    Dims dims = dims_of(c, parts[0]);
    for (int i = 1; i < count; i++) {
        bool fits = parts[i]->type->rank == dims.rank;
        for (int axis = 0; fits && axis < dims.rank; axis++) {
            Val *size = size_of(c, parts[i], axis);
            dims.at[axis] = axis == skipped
                                ? joined_size(c, dims.at[axis], size)
                                : same_size(c, dims.at[axis], size,
                                            "cannot %s tensors of sizes {} and {} along axis %d", verb, axis);
            fits = dims.at[axis];
        }
        if (!fits)
            fail_between(c, parts[0], parts[i], "cannot %s %s and %s", verb, describe(c, parts[0]),
                         describe(c, parts[i]));
    }
    return dims;
}

/* NULL unless every part is a scalar or has its elements apart. */
static Val *gather_elements(Checker *c, Val *const *parts, int count, Mix mix, const Dims *dims)
{
    Vals elements = {vals_new(c, 0), 0, 1};
    for (int i = 0; i < count; i++)
        if (!is_scalar(parts[i]) && !has_elements(parts[i]))
            return NULL;
    for (int i = 0; i < count; i++) {
        spend(c, parts[i]->count / 4);
        for (int k = 0; k < (is_scalar(parts[i]) ? 1 : parts[i]->count); k++)
            vec_push(c->arena, &elements, convert_to_mix(c, is_scalar(parts[i]) ? parts[i] : parts[i]->items[k], mix));
    }
    return tensor_from_elements(c, mix, dims, elements.at);
}

/* Each part takes `dims`, but for its own size along `axis`, or a new axis of size 1 there. */
static Val *join_parts(Checker *c, Val *const *parts, int count, int axis, const Dims *dims)
{
    Mix mix = mix_tensors(c, parts, count);
    Val *result = axis == 0 ? gather_elements(c, parts, count, mix, dims) : NULL;
    if (result)
        return result;

    result = tensor_new(c, mix, dims);
    int added = dims->rank - parts[0]->type->rank;
    int64_t axes[MAX_RANK];
    for (int own = 0; own < MAX_RANK; own++)
        axes[own] = own + added;
    Value **pieces = arena_array(c->arena, Value *, count);
    FOR_EACH_VERSION (v, mix) {
        for (int i = 0; i < count; i++) {
            Value *part = tensor_as(c, parts[i], version_dtype(mix, v));
            Shape shape = dims_shape(dims);
            shape.sizes[axis] = added ? const_i64(c->module, 1) : build_dim(&c->b, part, axis);
            pieces[i] = build_broadcast(&c->b, part, axes, &shape);
        }
        result->versions[v] = build_concat(&c->b, pieces, count, axis);
    }
    return result;
}

Val *stack_tensors(Checker *c, Val *const *parts, int count)
{
    Dims dims = {1, {known_int(c, count)}};
    if (count == 0)
        return tensor_from_elements(c, (Mix){DT_I64, CONSTANT, 0}, &dims, vals_new(c, 0));
    for (int i = 0; i < count; i++)
        expect_tensor(c, parts[i], "an element of a tensor");
    Dims shared = agree_on_dims(c, parts, count, -1, "stack");
    for (int axis = 0; axis < shared.rank; axis++)
        add_dim(c, &dims, shared.at[axis]);
    return join_parts(c, parts, count, 0, &dims);
}

Val *concat_tensors(Checker *c, Val *const *parts, int count, int axis)
{
    Dims dims = agree_on_dims(c, parts, count, axis, "join");
    return join_parts(c, parts, count, axis, &dims);
}
