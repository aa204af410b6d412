/* Small constant powers, as products and square roots. Those run in vectors, and `pow` may not. */
#include "passes/simplify/simplifier.h"

#include <math.h>

enum {
    MOST_PLAIN_FACTORS = 4, /* whose derivatives are as good as those of `pow` */
    MOST_FACTORS = 16,
    MOST_HALVES = 7,
};

static Value *build_product(Builder *b, Value *x, int count)
{
    if (count <= 1)
        return count ? x : const_number(b->module, x->type->dtype, 1);
    Value *half = build_product(b, x, count / 2), *square = build_binary(b, OP_MUL, half, half);
    return count % 2 ? build_binary(b, OP_MUL, square, x) : square;
}

static Value *build_is_infinite(Builder *b, Value *x)
{
    return build_binary(b, OP_EQ, build_unary(b, OP_ABS, x), const_number(b->module, x->type->dtype, INFINITY));
}

/* As `pow` has it, which is positive for -0 and -inf. */
static Value *build_root(Builder *b, Value *x)
{
    Value *root = build_unary(b, OP_SQRT, x);
    return build_unary(b, OP_ABS, build_select(b, build_is_infinite(b, x), x, root));
}

/* 1 / power, where that is `count` factors of `base`. If it has overflowed, the answer may yet be a subnormal. */
static Value *build_inverse(Builder *b, Value *power, Value *base, int count)
{
    Value *overflows = build_is_infinite(b, power), *one = const_number(b->module, power->type->dtype, 1);
    Value *inverse = build_binary(b, OP_DIV, one, build_select(b, overflows, base, power));
    return build_select(b, overflows, build_product(b, inverse, count), inverse);
}

Value *expand_power(Builder *b, Value *x, const Value *exponent)
{
    DType dtype = x->type->dtype;
    double n = dtype_is_float(dtype) ? exponent->constant.f : (double)exponent->constant.i;
    if (dtype_is_float(dtype) && n == -1)
        return build_binary(b, OP_DIV, const_number(b->module, dtype, 1), x);
    if (n >= 2 && n <= MOST_PLAIN_FACTORS && n == floor(n))
        return build_product(b, x, (int)n);

    bool is_whole = n == floor(n);
    double count = fabs(is_whole ? n : 2 * n);
    if (b->module->stage == STAGE_SOURCE || (dtype != DT_F32 && dtype != DT_F64) || count == 0 ||
        count != floor(count) || count > (is_whole ? MOST_FACTORS : MOST_HALVES))
        return NULL;
    Value *base = is_whole ? x : build_root(b, x), *power = build_product(b, x, (int)fabs(n));
    if (!is_whole)
        power = build_unary(b, OP_ABS, build_binary(b, OP_MUL, power, base));
    return n > 0 ? power : build_inverse(b, power, base, (int)count);
}
