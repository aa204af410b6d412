/* The cursor, and builders for elementwise ops, checks, lists and calls. */
#include "ir/builder.h"

#include "ir/scalar.h"

#include <math.h>
#include <string.h>

Builder builder_at_end(Module *module, Block *block, Loc loc)
{
    return (Builder){.module = module, .block = block, .loc = loc};
}

Builder builder_before(Module *module, Op *op)
{
    return (Builder){module, op->block, op, op->loc, op->in_derivative};
}

Builder builder_after(Module *module, Op *op)
{
    return (Builder){module, op->block, op->next, op->loc, op->in_derivative};
}

Builder builder_inside(const Builder *outer, Block *block)
{
    Builder inner = *outer;
    inner.block = block;
    inner.before = block->last && block->last->code == OP_YIELD ? block->last : NULL;
    return inner;
}

Op *build_op(Builder *b, Opcode code, Value *const *operands, int count)
{
    Op *op = op_new(b->module, code, b->loc);
    op->in_derivative = b->in_derivative;
    for (int i = 0; i < count; i++)
        op_add_operand(b->module, op, operands[i]);
    op_insert(op, b->block, b->before);
    return op;
}

Value *finish_inferred(Module *module, Op *op)
{
    return op_add_result(module, op, op_infer_type(module, op, op->results.count));
}

Value *build_typed(Builder *b, Opcode code, const Type *type, Value *const *operands, int count)
{
    Op *op = build_op(b, code, operands, count);
    return type ? op_add_result(b->module, op, type) : NULL;
}

/* ---- Elementwise ---- */

static Value *fold_constants(Module *module, Opcode code, Value *const *operands, int count)
{
    Scalar scalars[3], result;
    for (int i = 0; i < count; i++) {
        if (!value_is_constant(operands[i]) || operands[i]->type->rank > 0)
            return NULL;
        scalars[i] = operands[i]->constant;
    }
    DType dtype = operands[count - 1]->type->dtype;
    if (scalar_evaluate(code, dtype, scalars, &result))
        return NULL;
    if (module->checks_nan && dtype_is_float(dtype) && !(op_info[code].traits & COMPARES) && isnan(result.f))
        return NULL;
    return const_scalar(module, op_info[code].traits & COMPARES ? DT_BOOL : dtype, result);
}

/* The identities hold for NaN and signed zeros too: x + 0.0 is not x, but x + -0.0 is. */
static Value *fold_right_identity(Opcode code, Value *x, Value *y)
{
    DType dtype = x->type->dtype;
    bool is_float = dtype_is_float(dtype), zero = value_is_number(y, 0), one = value_is_number(y, 1);
    switch (code) {
    case OP_ADD: return zero && (!is_float || signbit(y->constant.f)) ? x : NULL;
    case OP_SUB: return zero && !signbit(y->constant.f) ? x : NULL;
    case OP_MUL:
    case OP_SCALE:
    case OP_AND:
        if (zero && !is_float)
            return y;
        return one && (code != OP_AND || dtype == DT_BOOL) ? x : NULL;
    case OP_DIV:
    case OP_POW: return one ? x : NULL;
    case OP_OR:
        if (one && dtype == DT_BOOL)
            return y;
        return zero ? x : NULL;
    case OP_XOR:
    case OP_SHL:
    case OP_SHR: return zero ? x : NULL;
    default: return NULL;
    }
}

static Value *fold_equal_operands(Module *module, Opcode code, Value *x)
{
    if (code == OP_MIN || code == OP_MAX || code == OP_AND || code == OP_OR)
        return x;
    if (dtype_is_float(x->type->dtype))
        return NULL;
    if (op_info[code].traits & COMPARES)
        return const_bool(module, code == OP_EQ || code == OP_LE);
    return code == OP_SUB || code == OP_XOR ? const_number(module, x->type->dtype, 0) : NULL;
}

static Value *fold_select(Value *condition, Value *if_true, Value *if_false)
{
    if (if_true == if_false || value_is_number(condition, 1))
        return if_true;
    if (value_is_number(condition, 0))
        return if_false;
    bool is_condition = if_true->type->dtype == DT_BOOL && value_is_number(if_true, 1) && value_is_number(if_false, 0);
    return is_condition ? condition : NULL;
}

Value *fold_elementwise(Module *module, Opcode code, Value *const *operands, int count)
{
    Value *folded = fold_constants(module, code, operands, count);
    /* Until autodiff has seen it, a `where` tells it to mask what is not selected. */
    bool masks =
        count == 3 && code == OP_WHERE && module->stage == STAGE_SOURCE && dtype_is_float(operands[1]->type->dtype);
    if (!folded && count == 3 && (code == OP_SELECT || code == OP_WHERE) && !masks)
        folded = fold_select(operands[0], operands[1], operands[2]);
    if (!folded && count == 2) {
        folded = fold_right_identity(code, operands[0], operands[1]);
        if (!folded && op_info[code].traits & COMMUTES)
            folded = fold_right_identity(code, operands[1], operands[0]);
        if (!folded && operands[0] == operands[1])
            folded = fold_equal_operands(module, code, operands[0]);
    }
    for (int i = 0; folded && i < count; i++)
        if (operands[i]->type->rank > folded->type->rank)
            return NULL;
    return folded;
}

Value *build_elementwise(Builder *b, Opcode code, Value *const *operands, int count)
{
    Value *folded = fold_elementwise(b->module, code, operands, count);
    return folded ? folded : finish_inferred(b->module, build_op(b, code, operands, count));
}

Value *rebuild_elementwise(Builder *b, const Op *op, Value *const *operands)
{
    if (op->code == OP_CONVERT)
        return build_convert(b, operands[0], op->results.at[0]->type->dtype);
    return build_elementwise(b, op->code, operands, op->operands.count);
}

Value *build_unary(Builder *b, Opcode code, Value *x)
{
    return build_elementwise(b, code, VALUES(x));
}

Value *build_binary(Builder *b, Opcode code, Value *x, Value *y)
{
    return build_elementwise(b, code, VALUES(x, y));
}

Value *build_select(Builder *b, Value *condition, Value *if_true, Value *if_false)
{
    return build_elementwise(b, OP_SELECT, VALUES(condition, if_true, if_false));
}

Value *build_convert(Builder *b, Value *x, DType dtype)
{
    if (x->type->dtype == dtype)
        return x;
    if (value_is_constant(x) && x->type->rank == 0)
        return const_scalar(b->module, dtype, scalar_convert(x->constant, x->type->dtype, dtype));
    return build_typed(b, OP_CONVERT, type_with_dtype(b->module, x->type, dtype), VALUES(x));
}

/* ---- Checks ---- */

static const char *keep_text(const Builder *b, const char *text)
{
    return arena_strndup(&b->module->arena, text, strlen(text));
}

Value *build_guard(Builder *b, Value *value, Value *condition, const char *message, Value *const *shown, int count)
{
    if (value_is_number(condition, 1))
        return value;
    Op *op = build_op(b, OP_GUARD, VALUES(value, condition));
    for (int i = 0; i < count; i++)
        op_add_operand(b->module, op, shown[i]);
    op->text = keep_text(b, message);
    return finish_inferred(b->module, op);
}

Value *build_same_size(Builder *b, Value *x, Value *y, const char *message)
{
    return build_guard(b, value_is_constant(y) ? y : x, build_binary(b, OP_EQ, x, y), message, VALUES(x, y));
}

/* ---- Lists, strings and calls ---- */

Value *build_list_len(Builder *b, Value *list)
{
    if (value_is_none(list))
        return const_i64(b->module, 0);
    return finish_inferred(b->module, build_op(b, OP_LIST_LEN, VALUES(list)));
}

Value *build_list_get(Builder *b, Value *list, Value *index)
{
    return finish_inferred(b->module, build_op(b, OP_LIST_GET, VALUES(list, index)));
}

Value *build_list_set(Builder *b, Value *list, Value *index, Value *element)
{
    return finish_inferred(b->module, build_op(b, OP_LIST_SET, VALUES(list, index, element)));
}

Value *build_list_append(Builder *b, Value *list, Value *element)
{
    return build_list_set(b, list, build_list_len(b, list), element);
}

Value *build_string(Builder *b, const char *text)
{
    Op *op = build_op(b, OP_STRING, NULL, 0);
    op->text = keep_text(b, text);
    return finish_inferred(b->module, op);
}

Op *build_call(Builder *b, Func *callee, Value *const *args, int count)
{
    Op *op = build_op(b, OP_CALL, args, count);
    op->callee = callee;
    while (op->results.count < callee->results.count)
        finish_inferred(b->module, op);
    return op;
}
