/* How element types mix and convert, and the elementwise ops, which keep what is known or untyped. */
#include "frontend/check/checker.h"

#include "ir/scalar.h"

#include <inttypes.h>

/* ---- Mixing ---- */

static DType narrowest_type(int64_t number)
{
    return number == (uint8_t)number ? DT_U8 : number == (int32_t)number ? DT_I32 : DT_I64;
}

Mix loosened(Mix mix, Val *const *choices, int count)
{
    mix.typing = mix.dtype == DT_BOOL ? TYPED : LOOSE;
    for (int i = 0; i < count; i++) {
        mix = loosened(mix, choices[i]->items, choices[i]->count);
        if (narrowest_type(choices[i]->number) > narrowest_type(mix.widest))
            mix.widest = choices[i]->number;
    }
    return mix;
}

void check_constant_meets(Checker *c, const Val *tensor, DType dtype)
{
    if (tensor->typing == TYPED || !is_integer(tensor) || dtype == DT_I64)
        return;
    for (int i = 0; i < tensor->count; i++)
        check_constant_meets(c, tensor->items[i], dtype);
    if (tensor->is_inexact && dtype_is_float(dtype)) {
        report(c, "a division of integer constants rounds down to %" PRId64 " before it meets a float", tensor->number);
        diag_note(c->diags, *tensor->origin, "write an operand as a float, as in 1.0 / 2, to keep the fraction");
        give_up(c);
    }
    if (dtype != DT_BOOL && dtype < narrowest_type(tensor->number))
        fail(c, "the constant %" PRId64 " does not fit in %s", tensor->number, dtype_name(dtype));
}

static Mix choose_mix(Checker *c, Val *const *tensors, int count)
{
    const Val *typed_float = NULL;
    DType widest = DT_BOOL;
    bool all_constant = true, any_float = false, any_integer = false;
    for (int i = 0; i < count; i++) {
        const Val *x = tensors[i];
        all_constant &= x->typing == CONSTANT;
        any_float |= is_float(x);
        any_integer |= is_integer(x);
        if (is_integer(x) && x->typing != CONSTANT && x->type->dtype > widest)
            widest = x->type->dtype;
        if (!is_float(x) || x->typing != TYPED)
            continue;
        if (typed_float && typed_float->type->dtype != x->type->dtype)
            fail_between(c, typed_float, x, "cannot mix %s and %s; convert one of them, as in %s(x)",
                         describe(c, typed_float), describe(c, x), dtype_name(x->type->dtype));
        typed_float = x;
    }
    if (typed_float)
        return mix_of(typed_float);
    if (any_float)
        return (Mix){DT_F32, all_constant ? CONSTANT : LOOSE, 0};
    return (Mix){widest == DT_BOOL && any_integer ? DT_I64 : widest, all_constant ? CONSTANT : TYPED, 0};
}

Mix mix_tensors(Checker *c, Val *const *tensors, int count)
{
    Mix mix = choose_mix(c, tensors, count);
    for (int i = 0; i < count; i++)
        check_constant_meets(c, tensors[i], mix.dtype);
    return mix;
}

Val *convert_to_mix(Checker *c, Val *tensor, Mix mix)
{
    if (tensor->type->dtype == mix.dtype && tensor->typing == mix.typing)
        return tensor;
    if (has_elements(tensor)) {
        Val **elements = vals_new(c, tensor->count);
        for (int i = 0; i < tensor->count; i++)
            elements[i] = convert_to_mix(c, tensor->items[i], mix);
        Dims dims = dims_of(c, tensor);
        Val *result = tensor_from_elements(c, mix, &dims, elements);
        result->origin = tensor->origin;
        return result;
    }

    if (tensor->is_known && value_is_constant(tensor->ir) && !dtype_is_float(mix.dtype))
        return known_number(c, mix, scalar_convert((Scalar){.i = tensor->number}, tensor->type->dtype, mix.dtype).i);
    Val *result = val_new(c, VAL_TENSOR);
    result->type = type_with_dtype(c->module, tensor->type, mix.dtype);
    result->typing = mix.typing;
    result->number = mix.widest;
    FOR_EACH_VERSION (v, mix)
        result->versions[v] = tensor_as(c, tensor, version_dtype(mix, v));
    if (tensor->is_known && !dtype_is_float(mix.dtype)) {
        result->is_known = true;
        result->number = scalar_convert((Scalar){.i = tensor->number}, tensor->type->dtype, mix.dtype).i;
    }
    return result;
}

Val *convert(Checker *c, Val *tensor, DType dtype)
{
    return convert_to_mix(c, tensor, (Mix){dtype, TYPED, 0});
}

Val *adopt(Checker *c, Val *tensor, DType dtype)
{
    bool is_open = tensor->typing != TYPED && tensor->type->dtype != DT_BOOL && dtype != DT_BOOL;
    bool is_empty = has_elements(tensor) && tensor->count == 0 && tensor->typing == CONSTANT;
    if (tensor->type->dtype != dtype && !is_empty && (!is_open || (is_float(tensor) && !dtype_is_float(dtype))))
        return NULL;
    check_constant_meets(c, tensor, dtype);
    return convert(c, tensor, dtype);
}

/* ---- Elementwise ops ---- */

/* A known result keeps its own IR value only if that comes through a guard. */
static Val *scalar_result(Checker *c, Value *ir, Mix outcome, Opcode code, DType dtype, Val *const *operands, int count)
{
    Scalar numbers[3], folded;
    int known = 0;
    for (; known < count && operands[known]->is_known; known++)
        numbers[known].i = operands[known]->number;
    const char *error = known == count ? scalar_evaluate(code, dtype, numbers, &folded) : NULL;
    if (error)
        fail_check(c, error, operands, count);
    if (known == count && value_is_constant(ir))
        return known_number(c, (Mix){ir->type->dtype, outcome.typing, 0}, folded.i);

    Val *result = val_of(c, ir);
    result->typing = outcome.typing;
    result->is_known = known == count;
    result->number = known == count ? folded.i : outcome.widest;
    return result;
}

Val *scalar_op(Checker *c, Opcode code, Val *a, Val *b)
{
    return scalar_result(c, build_binary(&c->b, code, a->ir, b->ir), (Mix){.typing = TYPED}, code, a->type->dtype,
                         VALS(a, b));
}

/* The type that an op computes in. */
static Mix mix_for(Checker *c, Opcode code, Val *const *operands, int count)
{
    bool selects = code == OP_WHERE || code == OP_SELECT;
    if (selects && operands[0]->type->dtype != DT_BOOL)
        fail_expected(c, operands[0], "a condition", "of type bool");
    Mix mix = mix_tensors(c, operands + selects, count - selects);
    if (selects && mix.typing == CONSTANT && operands[0]->typing != CONSTANT)
        mix = loosened(mix, operands + 1, 2);

    uint32_t traits = op_info[code].traits;
    if (dtype_is_float(mix.dtype) && !(traits & ON_FLOATS))
        fail(c, "this operator needs integers or bool, but got %s", dtype_name(mix.dtype));
    if (!dtype_is_float(mix.dtype) && !(traits & ON_INTEGERS)) {
        for (int i = 0; i < count; i++)
            check_constant_meets(c, operands[i], DT_F32);
        return (Mix){DT_F32, mix.typing == CONSTANT ? CONSTANT : LOOSE, 0};
    }
    if (mix.dtype == DT_BOOL && !(traits & ON_BOOL))
        mix.dtype = DT_I64;
    return mix;
}

/* Only constants compare to a constant; any other comparison of untyped floats is made in f32. */
static Mix result_mix(Opcode code, Mix mix)
{
    return op_info[code].traits & COMPARES ? (Mix){DT_BOOL, mix.typing == CONSTANT ? CONSTANT : TYPED, 0} : mix;
}

static Value *build_version(Checker *c, Opcode code, DType dtype, Val *const *operands, int count, const Dims *dims)
{
    bool selects = code == OP_WHERE || code == OP_SELECT;
    Value *values[3];
    for (int i = 0; i < count; i++)
        values[i] = stretch(c, operands[i], selects && i == 0 ? DT_BOOL : dtype, dims);
    return build_elementwise(&c->b, code, values, count);
}

static bool is_inexact(Opcode code, const Val *result, Val *const *operands, int count)
{
    if (!result->is_known || result->typing != CONSTANT)
        return false;
    if (code == OP_DIV && count == 2)
        return (uint64_t)result->number * (uint64_t)operands[1]->number != (uint64_t)operands[0]->number;
    return code == OP_NEG && count == 1 && operands[0]->is_inexact;
}

static Val *apply(Checker *c, Opcode code, Mix mix, Val *const *operands, int count, const Dims *dims)
{
    Mix outcome = result_mix(code, mix);
    if (dims->rank == 0 && !dtype_is_float(mix.dtype)) {
        Value *ir = build_version(c, code, mix.dtype, operands, count, dims);
        Val *result = scalar_result(c, ir, outcome, code, mix.dtype, operands, count);
        if (c->frame->unit->is_std || !is_inexact(code, result, operands, count))
            return result;
        result = val_copy(c, result);
        result->is_inexact = true;
        result->origin = c->loc;
        return result;
    }

    Val *result = tensor_new(c, outcome, dims);
    if (op_info[code].traits & COMPARES)
        result->ir = build_version(c, code, version_dtype(mix, first_version(mix)), operands, count, dims);
    else
        FOR_EACH_VERSION (v, mix)
            result->versions[v] = build_version(c, code, version_dtype(mix, v), operands, count, dims);
    return result;
}

/* NULL unless the operands are scalars or have their elements apart, and the result would keep its own so. */
static Val *apply_to_elements(Checker *c, Opcode code, Mix mix, Val *const *operands, int count, const Dims *dims)
{
    if (dims->rank == 0 || (dtype_is_float(mix.dtype) && mix.typing != CONSTANT))
        return NULL;
    int64_t total = type_element_count(tensor_new(c, mix, dims)->type);
    for (int i = 0; i < count; i++) {
        const Val *x = operands[i];
        if (!is_scalar(x) && (!has_elements(x) || x->count != total || (total > MOST_APART && mix.typing != CONSTANT)))
            return NULL;
    }
    Val **elements = vals_new(c, (int)total);
    for (int k = 0; k < total; k++) {
        Val *scalars[3] = {0};
        for (int i = 0; i < count; i++)
            scalars[i] = is_scalar(operands[i]) ? operands[i] : operands[i]->items[k];
        elements[k] = apply(c, code, mix, scalars, count, &(Dims){0});
    }
    return tensor_from_elements(c, result_mix(code, mix), dims, elements);
}

Val *elementwise(Checker *c, Opcode code, Val *const *operands, int count)
{
    for (int i = 0; i < count; i++)
        expect_tensor(c, operands[i], "an operand");
    Mix mix = mix_for(c, code, operands, count);
    Dims dims = common_dims(c, operands, count);
    Val *result = apply_to_elements(c, code, mix, operands, count, &dims);
    return result ? result : apply(c, code, mix, operands, count, &dims);
}
