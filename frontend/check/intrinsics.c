/* The primitives from which std/ builds the other built-ins. std/README.md says what each does. */
#include "frontend/check/checker.h"

#include "ir/scalar.h"

#include <inttypes.h>
#include <string.h>

static Val *arg(const Call *call, int index)
{
    return call->args[index].val;
}

static Val *typed_tensor(Checker *c, Val *val)
{
    expect_tensor(c, val, "the argument");
    return val->typing == CONSTANT ? convert(c, val, val->type->dtype) : val;
}

/* A float constant that is only rearranged can still meet its type. */
static Val *loose_tensor(Checker *c, Val *val)
{
    if (is_float(val) && val->typing == CONSTANT)
        return convert_to_mix(c, val, (Mix){DT_F32, LOOSE, 0});
    return typed_tensor(c, val);
}

static Opcode opcode_named(Checker *c, const Val *name)
{
    const char *text = expect_known_string(c, name, "the name of an op");
    for (Opcode code = 0; code < OP_COUNT; code++)
        if (strcmp(op_info[code].name, text) == 0)
            return code;
    fail(c, "there is no op '%s'", text);
}

/* An integer or a vector of them. */
static Ints known_integers(Checker *c, Val *val, const char *what)
{
    Ints numbers = {0};
    if (is_scalar(val) || !is_integer(val) || val->type->rank > 1)
        vec_push(c->arena, &numbers, expect_known(c, val, what));
    else if (!has_elements(val) && val->type->sizes[0] != 0)
        fail(c, "%s must be known at compile time", what);
    for (int i = 0; i < val->count; i++)
        vec_push(c->arena, &numbers, expect_known(c, val->items[i], what));
    return numbers;
}

static int axis_of(Checker *c, const Val *tensor, int64_t axis)
{
    int rank = tensor->type->rank;
    if (axis < -rank || axis >= rank)
        fail_between(c, tensor, NULL, "axis %" PRId64 " is out of range for %s", axis, describe(c, tensor));
    return (int)(axis < 0 ? axis + rank : axis);
}

/* Counts each from the front, and returns a bit for each. */
static unsigned distinct_axes(Checker *c, const Val *tensor, Ints *axes)
{
    unsigned seen = 0;
    for (int i = 0; i < axes->count; i++) {
        axes->at[i] = axis_of(c, tensor, axes->at[i]);
        if (seen >> axes->at[i] & 1)
            fail(c, "axis %" PRId64 " is named twice", axes->at[i]);
        seen |= 1U << axes->at[i];
    }
    return seen;
}

/* ---- Ops and services ---- */

static Val *run_op(Checker *c, Call *call)
{
    Vals operands = argument_values(c, call, 1);
    Opcode code = opcode_named(c, arg(call, 0));
    if (code == OP_BOUND && is_wholly_known(operands.at[0]))
        operands.at[0] = settle(c, operands.at[0], SETTLE_STORED);
    return leafwise(c, code, operands.at, operands.count);
}

static Val *run_service(Checker *c, Call *call)
{
    Values operands = {0};
    for (int i = 2; i < call->count; i++)
        add_leaves(c, settle(c, arg(call, i), SETTLE_STORED), &operands);
    Val *like = arg(call, 1);
    if (like->kind == VAL_DTYPE)
        like = val_of(c, const_number(c->module, like->dtype, 0));
    like = settle(c, like, SETTLE_STORED);
    const Type *type = is_unit(like) ? NULL : leaf_types(c, like).at[0];
    Value *result = build_typed(&c->b, opcode_named(c, arg(call, 0)), type, operands.at, operands.count);
    return with_leaves(c, like, &result);
}

static Val *run_promote(Checker *c, Call *call)
{
    Vals tensors = argument_values(c, call, 0);
    for (int i = 0; i < tensors.count; i++)
        expect_tensor(c, tensors.at[i], "the argument");
    Mix mix = mix_tensors(c, tensors.at, tensors.count);
    mix.typing = mix.typing == CONSTANT ? TYPED : mix.typing;
    for (int i = 0; i < tensors.count; i++)
        tensors.at[i] = convert_to_mix(c, tensors.at[i], mix);
    return val_holding(c, VAL_TUPLE, tensors.at, tensors.count);
}

static Val *run_cast(Checker *c, Call *call)
{
    DType dtype = expect_kind(c, arg(call, 1), VAL_DTYPE, "a dtype")->dtype;
    Val *result = adopt(c, expect_tensor(c, arg(call, 0), "the argument"), dtype);
    if (!result)
        fail_between(c, arg(call, 0), NULL, "expected elements of type %s, but got %s", dtype_name(dtype),
                     describe(c, arg(call, 0)));
    return result;
}

/* ---- Reducing ---- */

static Val *fold_elements(Checker *c, const Val *x, Combiner combiner, const Dims *dims)
{
    Val **total = vals_new(c, 1);
    *total = known_number(c, mix_of(x), combiner_identity(combiner, x->type->dtype).i);
    for (int i = 0; i < x->count; i++)
        *total = i ? scalar_op(c, combiner_opcode(combiner), *total, x->items[i]) : x->items[0];
    return tensor_from_elements(c, mix_of(x), dims, total);
}

/* `axis: all` names the built-in of that name. */
static bool is_all(const Checker *c, const Val *axis)
{
    return axis->kind == VAL_FUNCTION && axis->callable->unit == c->builtins &&
           strcmp(axis->callable->name, "all") == 0;
}

static Val *run_reduce(Checker *c, Call *call)
{
    Val *x = typed_tensor(c, arg(call, 0)), *keepdims = expect_condition(c, arg(call, 3));
    Combiner combiner = COMBINE_SUM;
    while (strcmp(combiner_names[combiner], arg(call, 1)->text) != 0)
        combiner++;
    unsigned all = (1U << x->type->rank) - 1, removed = all;
    if (!is_all(c, arg(call, 2))) {
        Ints axes = known_integers(c, arg(call, 2), "an axis");
        removed = distinct_axes(c, x, &axes);
    }
    if (!keepdims->is_known)
        fail(c, "'keepdims' must be known at compile time");

    Dims left = {0}, kept = {0};
    int64_t positions[MAX_RANK] = {0};
    for (int axis = 0; axis < x->type->rank; axis++) {
        add_dim(c, &kept, removed >> axis & 1 ? known_int(c, 1) : size_of(c, x, axis));
        positions[left.rank] = axis;
        if (!(removed >> axis & 1))
            add_dim(c, &left, kept.at[axis]);
    }
    if (removed == all && !is_float(x) && (has_elements(x) || type_element_count(x->type) == 0))
        return fold_elements(c, x, combiner, keepdims->number ? &kept : &left);
    if (!removed)
        return x;

    Val *result = tensor_new(c, mix_of(x), &left);
    FOR_EACH_VERSION (v, mix_of(x))
        result->versions[v] = build_reduce(&c->b, tensor_as(c, x, version_dtype(mix_of(x), v)), combiner, removed);
    return keepdims->number ? broadcast(c, result, positions, &kept) : result;
}

/* ---- Shapes ---- */

static Val *run_broadcast(Checker *c, Call *call)
{
    Val *x = typed_tensor(c, arg(call, 0));
    Ints axes = known_integers(c, arg(call, 1), "an axis");
    Dims dims = dims_from_shape(c, arg(call, 2));
    for (int own = 0; own < axes.count; own++) {
        Val **size = axes.at[own] < 0 ? NULL : &dims.at[axes.at[own]];
        if (size && !(*size = same_size(c, size_of(c, x, own), *size, "size {} does not broadcast to size {}")))
            fail_between(c, x, NULL, "%s does not broadcast to this shape", describe(c, x));
    }
    return dims.rank ? broadcast(c, x, axes.at, &dims) : x;
}

static Val *run_broadcast_to(Checker *c, Call *call)
{
    Dims dims = dims_from_shape(c, arg(call, 1));
    return broadcast_to(c, loose_tensor(c, arg(call, 0)), &dims);
}

static Val *run_transpose(Checker *c, Call *call)
{
    Val *x = loose_tensor(c, arg(call, 0));
    Ints order = known_integers(c, arg(call, 1), "the order of the axes");
    if (order.count != x->type->rank)
        fail_between(c, x, NULL, "the order names %d of the axes of %s, and must name all", order.count,
                     describe(c, x));
    distinct_axes(c, x, &order);
    Dims dims = {0};
    int64_t axes[MAX_RANK] = {0};
    for (int axis = 0; axis < order.count; axis++) {
        add_dim(c, &dims, size_of(c, x, (int)order.at[axis]));
        axes[order.at[axis]] = axis;
    }
    return broadcast(c, x, axes, &dims);
}

static Val *run_reshape(Checker *c, Call *call)
{
    Val *x = loose_tensor(c, arg(call, 0));
    Dims dims = dims_from_shape(c, arg(call, 1));
    Val *result = tensor_new(c, mix_of(x), &dims);
    if (has_elements(x) && type_element_count(result->type) == x->count)
        return tensor_from_elements(c, mix_of(x), &dims, x->items);
    Shape shape = dims_shape(&dims);
    FOR_EACH_VERSION (v, mix_of(x))
        result->versions[v] = build_reshape(&c->b, tensor_as(c, x, version_dtype(mix_of(x), v)), &shape);
    return result;
}

static Val *run_window(Checker *c, Call *call)
{
    Val *x = settle(c, arg(call, 0), SETTLE_STORED);
    int split = axis_of(c, x, expect_known(c, arg(call, 1), "an axis"));
    Val *count = expect_integer(c, arg(call, 2), "a count"), *width = expect_integer(c, arg(call, 3), "a width");
    Dims dims = {0};
    for (int axis = 0; axis < x->type->rank; axis++) {
        add_dim(c, &dims, axis == split ? count : size_of(c, x, axis));
        if (axis == split)
            add_dim(c, &dims, width);
    }
    int64_t step = expect_known(c, arg(call, 4), "a step");
    return tensor_of(c, build_window(&c->b, x->ir, split, count->ir, width->ir, step), &dims);
}

static Val *run_concat(Checker *c, Call *call)
{
    const Val *parts = expect_kind(c, arg(call, 0), VAL_TUPLE, "the parts");
    for (int i = 0; i < parts->count; i++)
        expect_tensor(c, parts->items[i], "each part");
    int axis = axis_of(c, parts->items[0], expect_known(c, arg(call, 1), "an axis"));
    return loose_tensor(c, concat_tensors(c, parts->items, parts->count, axis));
}

static Val *run_stack(Checker *c, Call *call)
{
    const Val *parts = expect_kind(c, arg(call, 0), VAL_TUPLE, "the parts");
    return stack_tensors(c, parts->items, parts->count);
}

static Val *run_element(Checker *c, Call *call)
{
    Val *x = settle(c, arg(call, 0), SETTLE_STORED);
    Index index = {.count = x->type->rank};
    for (int axis = 0; axis < index.count; axis++)
        index.at[axis].start = expect_integer(c, element_of(c, arg(call, 1), axis), "an index")->ir;
    return tensor_of(c, build_extract(&c->b, x->ir, &index), &(Dims){0});
}

static Val *run_iota(Checker *c, Call *call)
{
    Dims dims = dims_from_shape(c, stack_tensors(c, VALS(expect_integer(c, arg(call, 0), "a size"))));
    if (is_known_as(dims.at[0], 0))
        return tensor_from_elements(c, (Mix){DT_I64, TYPED, 0}, &dims, vals_new(c, 0));
    return tensor_of(c, build_iota(&c->b, dims.at[0]->ir), &dims);
}

static Val *run_empty(Checker *c, Call *call)
{
    Dims dims = dims_from_shape(c, arg(call, 0));
    Shape shape = dims_shape(&dims);
    return tensor_of(c, build_empty(&c->b, expect_kind(c, arg(call, 1), VAL_DTYPE, "a dtype")->dtype, &shape), &dims);
}

/* ---- Walks ---- */

static Val *run_unroll(Checker *c, Call *call)
{
    Vals items = {0};
    for (int64_t i = 0, count = expect_known(c, arg(call, 0), "a count"); i < count; i++)
        vec_push(c->arena, &items, call_with(c, arg(call, 1), VALS(int_constant(c, i))));
    return val_holding(c, VAL_TUPLE, items.at, items.count);
}

static Val *call_on_tensors(Checker *c, Val *const *vals, int count, void *function)
{
    for (int i = 0; i < count; i++)
        expect_tensor(c, vals[i], "the argument, or each of its parts,");
    return call_with(c, function, vals, count);
}

static Val *run_map(Checker *c, Call *call)
{
    Vals vals = argument_values(c, call, 1);
    return map_tensors(c, vals.at, vals.count, call_on_tensors, arg(call, 0));
}

static Val *scan_part(Checker *c, Val *function, Binding *state, Val *val)
{
    if (!has_floats(val))
        return val;
    if (val->kind == VAL_LIST) {
        ListMap map = list_map_begin(c, &val, 1);
        return list_map_end(c, map, scan_part(c, function, state, map.elements[0]));
    }
    if (is_container(val))
        return MAP_ITEMS(c, val, i, has_tangent(val, i) ? scan_part(c, function, state, val->items[i]) : val->items[i]);
    Val *before = binding_read(c, state);
    const Val *pair = call_with(c, function, VALS(before, val));
    binding_write(c, state, conform(c, before, pair->items[0], false, "the state"));
    return conform(c, val, pair->items[1], false, "a leaf");
}

static Val *run_scan_leaves(Checker *c, Call *call)
{
    int scope = c->scope.count;
    Binding *state = declare(c, NULL, NULL, BIND_VAR, settle(c, arg(call, 1), SETTLE_STORED));
    Val *val = scan_part(c, arg(call, 0), state, settle(c, arg(call, 2), SETTLE_CONSTANT));
    close_scope(c, scope);
    return val_holding(c, VAL_TUPLE, VALS(state->value, val));
}

/* ---- Questions ---- */

static Val *run_float_type(Checker *c, Call *call)
{
    const Val *val = arg(call, 0);
    while (has_floats(val) && !is_float(val)) {
        int first = 0;
        while (!has_tangent(val, first))
            first++;
        val = val->items[first];
    }
    return dtype_val(c, is_float(val) ? val->type->dtype : DT_F32);
}

static Val *run_has_list(Checker *c, Call *call)
{
    return known_bool(c, has_float_list(arg(call, 0)));
}

static Val *run_kind(Checker *c, Call *call)
{
    static const char *const kinds[] = {[VAL_TENSOR] = "tensor",     [VAL_STRING] = "str", [VAL_TUPLE] = "tuple",
                                        [VAL_STRUCT] = "struct",     [VAL_LIST] = "list",  [VAL_VARIABLE] = "variable",
                                        [VAL_FUNCTION] = "function", [VAL_DTYPE] = "type", [VAL_TYPE] = "type",
                                        [VAL_NEWAXIS] = "type"};
    const Val *val = arg(call, 0);
    return known_string(c, val->kind == VAL_STRUCT && val->is_tangent ? "tangent" : kinds[val->kind]);
}

static Val *run_is_float(Checker *c, Call *call)
{
    Val *val = arg(call, 0);
    return known_bool(c, val->kind == VAL_DTYPE ? dtype_is_float(val->dtype)
                                                : is_float(expect_tensor(c, val, "the argument")));
}

static Val *run_is_constant(Checker *c, Call *call)
{
    return known_bool(c, arg(call, 0)->typing == CONSTANT);
}

static Val *run_is_known(Checker *c, Call *call)
{
    return known_bool(c, is_wholly_known(arg(call, 0)));
}

static Val *run_is_for_gpu(Checker *c, Call *call)
{
    (void)call;
    return known_bool(c, c->options.is_for_gpu);
}

static Val *run_type(Checker *c, Call *call)
{
    return known_string(c, describe(c, arg(call, 0)));
}

/* ---- Errors ---- */

/* How a message shows a value. An integer that goes into `numbers` leaves a {}. */
static const char *show_in_message(Checker *c, Val *val, Vals *numbers)
{
    if (val->kind == VAL_STRING && val->is_known)
        return val->text;
    if (val->kind == VAL_DTYPE)
        return dtype_name(val->dtype);
    if (!is_integer(val) || val->type->rank > 1 || type_element_count(val->type) < 0 ||
        type_element_count(val->type) > MOST_APART)
        return describe(c, val);
    if (is_scalar(val)) {
        if (val->is_known)
            return arena_printf(c->arena, "%" PRId64, val->number);
        vec_push(c->arena, numbers, val);
        return "{}";
    }
    const char *text = "";
    for (int i = 0; i < val->type->sizes[0]; i++)
        text =
            arena_printf(c->arena, "%s%s%s", text, i ? ", " : "", show_in_message(c, element_of(c, val, i), numbers));
    return arena_printf(c->arena, "[%s]", text);
}

static const char *fill_message(Checker *c, const Call *call, int first, Vals *numbers)
{
    const char *rest = expect_known_string(c, arg(call, first), "a message"), *text = "";
    for (int i = first + 1; i < call->count && strstr(rest, "{}"); i++) {
        const char *hole = strstr(rest, "{}");
        text = arena_printf(c->arena, "%s%.*s%s", text, (int)(hole - rest), rest,
                            show_in_message(c, arg(call, i), numbers));
        rest = hole + 2;
    }
    return arena_printf(c->arena, "%s%s", text, rest);
}

static Val *run_error(Checker *c, Call *call)
{
    Vals numbers = {0};
    const char *message = fill_message(c, call, 0, &numbers);
    fail_check(c, message, numbers.at, numbers.count);
}

static Val *run_check(Checker *c, Call *call)
{
    const Val *condition = expect_condition(c, arg(call, 1));
    if (value_is_number(condition->ir, 1))
        return arg(call, 0);
    Vals numbers = {0};
    const char *message = fill_message(c, call, 2, &numbers);
    return checked(c, expect_tensor(c, arg(call, 0), "the argument"), condition, message, numbers.at, numbers.count);
}

const Native intrinsic_natives[] = {
    {"__op", "name x ...", run_op, false},
    {"__service", "name like ...", run_service, false},
    {"__promote", "x ...", run_promote, false},
    {"__cast", "x dtype", run_cast, false},
    {"__reduce", "x combiner axis keepdims", run_reduce, false},
    {"__broadcast", "x axes shape", run_broadcast, false},
    {"__broadcast_to", "x shape", run_broadcast_to, false},
    {"__transpose", "x order", run_transpose, false},
    {"__reshape", "x shape", run_reshape, false},
    {"__window", "x axis count width step", run_window, false},
    {"__concat", "parts axis", run_concat, false},
    {"__stack", "parts", run_stack, false},
    {"__element", "x indices", run_element, false},
    {"__iota", "n", run_iota, false},
    {"__empty", "shape dtype", run_empty, false},
    {"__unroll", "n f", run_unroll, false},
    {"__map", "f v ...", run_map, false},
    {"__scan_leaves", "f state v", run_scan_leaves, false},
    {"__float_type", "v", run_float_type, false},
    {"__has_list", "v", run_has_list, false},
    {"__kind", "v", run_kind, false},
    {"__is_float", "x", run_is_float, false},
    {"__is_constant", "x", run_is_constant, false},
    {"__is_known", "x", run_is_known, false},
    {"__is_for_gpu", "", run_is_for_gpu, false},
    {"__type", "v", run_type, false},
    {"__error", "message ...", run_error, false},
    {"__check", "x condition message ...", run_check, false},
    {0},
};
