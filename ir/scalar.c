/* Elementwise ops on single elements. Floats are computed in double and rounded to their type. */
#include "ir/scalar.h"

#include <math.h>
#include <stddef.h>

static double float_mod(double x, double y)
{
    double r = fmod(x, y);
    if (r == 0)
        return copysign(0, y);
    return (r < 0) != (y < 0) ? r + y : r;
}

static double float_sigmoid(double x)
{
    return x >= 0 ? 1 / (1 + exp(-x)) : exp(x) / (1 + exp(x));
}

static double evaluate_float(Opcode code, const Scalar *operands)
{
    double x = operands[0].f, y = op_info[code].arity > 1 ? operands[1].f : 0;
    switch (code) {
    case OP_NEG: return -x;
    case OP_ADD: return x + y;
    case OP_SUB: return x - y;
    case OP_MUL: return x * y;
    case OP_DIV: return x / y;
    case OP_MOD: return float_mod(x, y);
    case OP_POW: return pow(x, y);
    case OP_ABS: return fabs(x);
    case OP_MIN: return x < y || isnan(x) ? x : y;
    case OP_MAX: return x > y || isnan(x) ? x : y;
    case OP_FMA: return fma(x, y, operands[2].f);
    case OP_SCALE: return x == 0 || y == 0 ? 0 : x * y;
    case OP_FLOOR: return floor(x);
    case OP_CEIL: return ceil(x);
    case OP_ROUND: return nearbyint(x);
    case OP_SQRT: return sqrt(x);
    case OP_RSQRT: return 1 / sqrt(x);
    case OP_EXP: return exp(x);
    case OP_EXPM1: return expm1(x);
    case OP_LOG: return log(x);
    case OP_LOG1P: return log1p(x);
    case OP_SIN: return sin(x);
    case OP_COS: return cos(x);
    case OP_TAN: return tan(x);
    case OP_ASIN: return asin(x);
    case OP_ACOS: return acos(x);
    case OP_ATAN: return atan(x);
    case OP_ATAN2: return atan2(x, y);
    case OP_SINH: return sinh(x);
    case OP_COSH: return cosh(x);
    case OP_TANH: return tanh(x);
    case OP_ERF: return erf(x);
    case OP_ERFC: return erfc(x);
    default: return float_sigmoid(x);
    }
}

static uint64_t integer_pow(uint64_t base, uint64_t exponent)
{
    uint64_t power = 1;
    for (; exponent; exponent >>= 1, base *= base)
        if (exponent & 1)
            power *= base;
    return power;
}

/* Unsigned, so that it wraps. */
static uint64_t evaluate_integer(Opcode code, int64_t x, int64_t y)
{
    uint64_t a = (uint64_t)x, b = (uint64_t)y;
    switch (code) {
    case OP_NEG: return -a;
    case OP_ADD: return a + b;
    case OP_SUB: return a - b;
    case OP_MUL: return a * b;
    case OP_DIV: return y == -1 ? -a : (uint64_t)((x / y) - (x % y != 0 && (x < 0) != (y < 0)));
    case OP_MOD: return a - (evaluate_integer(OP_DIV, x, y) * b);
    case OP_POW: return integer_pow(a, b);
    case OP_ABS: return x < 0 ? -a : a;
    case OP_MIN: return x < y ? a : b;
    case OP_MAX: return x > y ? a : b;
    case OP_AND: return a & b;
    case OP_OR: return a | b;
    case OP_XOR: return a ^ b;
    case OP_SHL: return b < 64 ? a << b : 0;
    case OP_SHR: return (uint64_t)(x >> (b < 64 ? b : 63));
    default: return a; /* bound */
    }
}

static const char *integer_fault(Opcode code, int64_t x, int64_t y)
{
    if ((code == OP_DIV || code == OP_MOD) && y == 0)
        return "integer division of {} by zero";
    if (code == OP_POW && y < 0)
        return "the integer {} is raised to the negative power {}";
    if (code == OP_BOUND && (x < 0 || x >= y))
        return OUT_OF_RANGE;
    return NULL;
}

static bool compare(Opcode code, DType dtype, Scalar x, Scalar y)
{
    bool less = dtype_is_float(dtype) ? x.f < y.f : x.i < y.i;
    bool equal = dtype_is_float(dtype) ? x.f == y.f : x.i == y.i;
    switch (code) {
    case OP_EQ: return equal;
    case OP_NE: return !equal;
    case OP_LT: return less;
    default: return less || equal;
    }
}

const char *scalar_evaluate(Opcode code, DType dtype, const Scalar *operands, Scalar *result)
{
    if (op_info[code].traits & COMPARES) {
        result->i = compare(code, dtype, operands[0], operands[1]);
    } else if (code == OP_SELECT || code == OP_WHERE) {
        *result = operands[operands[0].i ? 1 : 2];
    } else if (dtype_is_float(dtype)) {
        *result = scalar_convert((Scalar){.f = evaluate_float(code, operands)}, dtype, dtype);
    } else {
        int64_t x = operands[0].i, y = op_info[code].arity > 1 ? operands[1].i : 0;
        const char *fault = integer_fault(code, x, y);
        if (fault)
            return fault;
        *result = scalar_convert((Scalar){.i = (int64_t)evaluate_integer(code, x, y)}, dtype, dtype);
    }
    return NULL;
}

Scalar combiner_identity(Combiner combiner, DType dtype)
{
    double identity = combiner == COMBINE_PROD;
    if (combiner == COMBINE_MIN)
        identity = INFINITY;
    if (combiner == COMBINE_MAX && dtype != DT_BOOL)
        identity = -INFINITY;
    return scalar_convert((Scalar){.f = identity}, DT_F64, dtype); /* integers saturate */
}
