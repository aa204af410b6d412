/* The derivatives of the elementwise ops, and of the reductions that pick an element. A diagonal Jacobian is its own
 * transpose, so each rule serves both modes. Each formula leaves its type's range only where the true value does. */
#include "passes/autodiff/autodiff.h"

#include <math.h>

typedef struct {
    Builder *b;
    DType dtype;
    bool is_masked;
} Rule;

static Value *number(const Rule *r, double value)
{
    return const_number(r->b->module, r->dtype, value);
}

static Value *unary(const Rule *r, Opcode code, Value *x)
{
    return build_unary(r->b, code, x);
}

static Value *binary(const Rule *r, Opcode code, Value *x, Value *y)
{
    return build_binary(r->b, code, x, y);
}

/* The two ways of applying a partial derivative to `d`. */
static Value *times(const Rule *r, Value *d, Value *factor)
{
    bool is_finite = value_is_constant(factor) && isfinite(factor->constant.f);
    return binary(r, r->is_masked && !is_finite ? OP_SCALE : OP_MUL, d, factor);
}

static Value *over(const Rule *r, Value *d, Value *divisor)
{
    return r->is_masked ? binary(r, OP_SCALE, d, binary(r, OP_DIV, number(r, 1), divisor))
                        : binary(r, OP_DIV, d, divisor);
}

static Value *keep_if(const Rule *r, Value *condition, Value *d)
{
    return build_select(r->b, condition, d, number(r, 0));
}

/* y x^(y - 1), and 0 where y is 0, at every order. */
static Value *power_in_base(const Rule *r, Value *x, Value *y)
{
    Value *exponent = binary(r, OP_SUB, y, number(r, 1));
    if (value_is_constant(y))
        return binary(r, OP_MUL, binary(r, OP_POW, x, exponent), y);
    Value *x_is_zero = binary(r, OP_EQ, x, number(r, 0));
    Value *both_zero = binary(r, OP_AND, x_is_zero, binary(r, OP_EQ, y, number(r, 0)));
    exponent = build_select(r->b, both_zero, number(r, 1), exponent);
    return binary(r, OP_SCALE, binary(r, OP_POW, x, exponent), y);
}

/* z log x, and 0 where x is 0. */
static Value *power_in_exponent(const Rule *r, Value *x, Value *z)
{
    Value *base = build_select(r->b, binary(r, OP_EQ, x, number(r, 0)), number(r, 1), x);
    return binary(r, OP_SCALE, z, unary(r, OP_LOG, base));
}

/* All of `d` where `winner` beats `loser`, and half where they tie. */
static Value *share_of_winner(const Rule *r, Value *d, Value *winner, Value *loser)
{
    Value *half = binary(r, OP_MUL, d, number(r, 0.5));
    Value *if_tied = keep_if(r, binary(r, OP_EQ, winner, loser), half);
    return build_select(r->b, binary(r, OP_LT, loser, winner), d, if_tied);
}

/* sigmoid'(k x) = s (1 - s), where s = sigmoid(-k |x|) is the side that keeps its precision. The select is not `abs`,
 * whose derivative at 0 would spoil the higher orders. LLVM sees through it, so s shares the exp of sigmoid(x). */
static Value *sigmoid_slope(const Rule *r, Value *x, double k)
{
    Value *is_negative = binary(r, OP_LT, x, number(r, 0));
    Value *low = build_select(r->b, is_negative, x, unary(r, OP_NEG, x));
    Value *s = unary(r, OP_SIGMOID, binary(r, OP_MUL, low, number(r, k)));
    return binary(r, OP_MUL, s, binary(r, OP_SUB, number(r, 1), s));
}

/* numerator / (x^2 + y^2), with both scaled down first. */
static Value *over_squares(const Rule *r, Value *numerator, Value *x, Value *y)
{
    Value *size = unary(r, OP_ABS, x);
    size = binary(r, OP_MAX, size, unary(r, OP_ABS, y));
    size = build_typed(r->b, OP_STOP_GRADIENT, size->type, VALUES(size));
    Value *is_infinite = binary(r, OP_EQ, size, number(r, INFINITY));
    Value *u = build_select(r->b, is_infinite, number(r, 1), binary(r, OP_DIV, x, size));
    Value *v = build_select(r->b, is_infinite, number(r, 1), binary(r, OP_DIV, y, size));
    Value *squares = binary(r, OP_MUL, u, u);
    squares = binary(r, OP_ADD, squares, binary(r, OP_MUL, v, v));
    return binary(r, OP_DIV, binary(r, OP_DIV, numerator == x ? u : v, squares), size);
}

/* 1 / (1 + x^2), as 1 / x / (x + 1 / x) where the square would overflow. */
static Value *atan_slope(const Rule *r, Value *x)
{
    Value *is_large = binary(r, OP_LT, number(r, 2), unary(r, OP_ABS, x));
    Value *scale = binary(r, OP_DIV, number(r, 1), build_select(r->b, is_large, x, number(r, 1)));
    Value *scaled = build_select(r->b, is_large, number(r, 1), x);
    Value *square = binary(r, OP_MUL, scale, scale);
    return binary(r, OP_DIV, square, binary(r, OP_ADD, square, binary(r, OP_MUL, scaled, scaled)));
}

static Value *unary_partial(const Rule *r, Opcode code, Value *x, Value *z, Value *d)
{
    switch (code) {
    case OP_NEG: return unary(r, OP_NEG, d);
    case OP_ABS: {
        Value *negated = unary(r, OP_NEG, d);
        Value *if_negative = keep_if(r, binary(r, OP_LT, x, number(r, 0)), negated);
        return build_select(r->b, binary(r, OP_LT, number(r, 0), x), d, if_negative);
    }
    case OP_SQRT: return over(r, d, binary(r, OP_MUL, z, number(r, 2)));
    case OP_RSQRT:
        return times(r, d, binary(r, OP_MUL, binary(r, OP_MUL, binary(r, OP_MUL, z, number(r, -0.5)), z), z));
    case OP_EXP: return times(r, d, z);
    case OP_EXPM1: return times(r, d, unary(r, OP_EXP, x));
    case OP_LOG: return over(r, d, x);
    case OP_LOG1P: return over(r, d, binary(r, OP_ADD, x, number(r, 1)));
    case OP_SIN: return times(r, d, unary(r, OP_COS, x));
    case OP_COS: return times(r, d, unary(r, OP_NEG, unary(r, OP_SIN, x)));
    case OP_TAN: return times(r, d, binary(r, OP_ADD, binary(r, OP_MUL, z, z), number(r, 1)));
    case OP_ASIN:
    case OP_ACOS: {
        Value *below = binary(r, OP_SUB, number(r, 1), x);
        Value *slope = unary(r, OP_RSQRT, binary(r, OP_MUL, below, binary(r, OP_ADD, x, number(r, 1))));
        return times(r, d, code == OP_ASIN ? slope : unary(r, OP_NEG, slope));
    }
    case OP_ATAN: return times(r, d, atan_slope(r, x));
    case OP_SINH: return times(r, d, unary(r, OP_COSH, x));
    case OP_COSH: return times(r, d, unary(r, OP_SINH, x));
    case OP_TANH: return times(r, d, binary(r, OP_MUL, sigmoid_slope(r, x, 2), number(r, 4)));
    case OP_SIGMOID: return times(r, d, sigmoid_slope(r, x, 1));
    case OP_ERF:
    case OP_ERFC: {
        Value *bell = unary(r, OP_EXP, unary(r, OP_NEG, binary(r, OP_MUL, x, x)));
        return times(r, d, binary(r, OP_MUL, bell, number(r, code == OP_ERF ? M_2_SQRTPI : -M_2_SQRTPI)));
    }
    default: return NULL; /* rounding */
    }
}

static Value *binary_partial(const Rule *r, const Op *op, int operand, Value *x, Value *z, Value *d)
{
    Value *y = build_convert(r->b, op->operands.at[1], r->dtype);
    Value *own = operand ? y : x, *other = operand ? x : y;
    switch (op->code) {
    case OP_ADD: return d;
    case OP_SUB: return operand ? unary(r, OP_NEG, d) : d;
    case OP_MUL: return times(r, d, other);
    case OP_SCALE: return binary(r, OP_SCALE, d, other);
    case OP_FMA: return operand == 2 ? d : times(r, d, other);
    case OP_DIV: return operand ? unary(r, OP_NEG, times(r, over(r, d, y), z)) : over(r, d, y);
    case OP_MOD: return operand ? times(r, d, unary(r, OP_ROUND, binary(r, OP_DIV, binary(r, OP_SUB, z, x), y))) : d;
    case OP_POW:
        if (operand)
            return times(r, d, power_in_exponent(r, x, z));
        return value_is_number(y, 0) ? NULL : times(r, d, power_in_base(r, x, y));
    case OP_MAX: return share_of_winner(r, d, own, other);
    case OP_MIN: return share_of_winner(r, d, other, own);
    case OP_ATAN2: {
        Value *slope = over_squares(r, other, x, y);
        return times(r, d, operand ? unary(r, OP_NEG, slope) : slope);
    }
    default: return NULL;
    }
}

Value *build_partial(Builder *b, const Op *op, int operand, Value *d, bool is_masked)
{
    Rule r = {b, d->type->dtype, is_masked};
    if (op->code == OP_CONVERT)
        return d; /* which the caller converts, in the direction of its mode */
    if (op->code == OP_SELECT || op->code == OP_WHERE) {
        Value *zero = number(&r, 0);
        return build_elementwise(b, op->code,
                                 VALUES(op->operands.at[0], operand == 1 ? d : zero, operand == 1 ? zero : d));
    }
    /* These take several steps, and one of those may leave the range of 16 bits, or lose an exponent's parity. */
    bool divides = op->code == OP_DIV || op->code == OP_MOD || op->code == OP_LOG || op->code == OP_LOG1P;
    if (dtype_is_half(r.dtype) && (divides || op->code == OP_POW))
        r.dtype = DT_F32;
    Value *x = build_convert(b, op->operands.at[0], r.dtype), *z = build_convert(b, op->results.at[0], r.dtype);
    Value *wide = build_convert(b, d, r.dtype);
    Value *partial =
        op->operands.count == 1 ? unary_partial(&r, op->code, x, z, wide) : binary_partial(&r, op, operand, x, z, wide);
    return partial ? build_convert(b, partial, d->type->dtype) : NULL;
}

Value *build_unreduce(Builder *b, const Op *reduce, Value *x)
{
    Shape shape = build_shape(b, reduce->operands.at[0]);
    int64_t axes[MAX_RANK] = {0};
    for (int axis = 0, kept = 0; axis < shape.rank; axis++)
        if (!(reduce_axes(reduce) >> axis & 1))
            axes[kept++] = axis;
    return build_broadcast(b, x, axes, &shape);
}

Value *build_share(Builder *b, const Op *reduce, Value *d, bool is_reverse)
{
    Rule r = {b, d->type->dtype, false};
    unsigned axes = reduce_axes(reduce);
    Value *is_tied = binary(&r, OP_EQ, reduce->operands.at[0], build_unreduce(b, reduce, reduce->results.at[0]));
    DType wide = dtype_is_half(r.dtype) ? DT_F32 : r.dtype; /* in which a count does not overflow */
    Value *ties = build_reduce(b, build_convert(b, is_tied, wide), COMBINE_SUM, axes);
    Value *total = build_convert(b, is_reverse ? d : keep_if(&r, is_tied, d), wide);
    total = is_reverse ? total : build_reduce(b, total, COMBINE_SUM, axes);
    Value *share = build_convert(b, binary(&r, OP_DIV, total, ties), r.dtype);
    return is_reverse ? keep_if(&r, is_tied, build_unreduce(b, reduce, share)) : share;
}
