/* f64 arithmetic, and the f32 power that would need it, from i64 alone: a device may have no doubles. A register holds
 * the bits of an f64. The code has no branch, and rounds as IEEE 754 says. */
#include "backend/gpu/shorthand.h"
#include "backend/gpu/writer.h"
#include "backend/llvm/elementwise.h"

#include <math.h>

typedef struct {
    int bits, fraction_bits, bias;
} Format;

static const Format binary32 = {32, 23, 127}, binary64 = {64, 52, 1023};

/* digits * 2^exponent. The last digit is set if any beyond it has been lost. An infinity is merely VAST. */
typedef struct {
    LLVMValueRef is_negative, digits, exponent, is_nan;
} Float;

enum { VAST = 1 << 20 };

/* ---- Integers, which have no sign unless it says so ---- */

static LLVMValueRef both(Emitter *e, LLVMOpcode how, LLVMValueRef x, LLVMValueRef y)
{
    return LLVMBuildBinOp(e->builder, how, x, y, "");
}

static LLVMValueRef is(Emitter *e, LLVMValueRef x, LLVMIntPredicate predicate, int64_t number)
{
    return LLVMBuildICmp(e->builder, predicate, x, llvm_i64(e, number), "");
}

static LLVMValueRef number_if(Emitter *e, LLVMValueRef condition, int64_t number)
{
    return choose(e, condition, llvm_i64(e, number), llvm_i64(e, 0));
}

static LLVMValueRef negated_if(Emitter *e, LLVMValueRef condition, LLVMValueRef x)
{
    return choose(e, condition, LLVMBuildNeg(e->builder, x, ""), x);
}

/* Of an `x` with a sign. */
static LLVMValueRef clamped(Emitter *e, LLVMValueRef x, int least, int most)
{
    return emit_max(e, emit_min(e, x, llvm_i64(e, most)), llvm_i64(e, least));
}

static LLVMValueRef with_trace(Emitter *e, LLVMValueRef digits, LLVMValueRef lost)
{
    return both(e, LLVMOr, digits, number_if(e, is(e, lost, LLVMIntNE, 0), 1));
}

static LLVMValueRef shifted_down(Emitter *e, LLVMValueRef digits, LLVMValueRef count)
{
    count = clamped(e, count, 0, 63);
    LLVMValueRef kept = both(e, LLVMLShr, digits, count);
    return with_trace(e, kept, emit_sub(e, digits, both(e, LLVMShl, kept, count)));
}

/* x * y / 2^64 */
static LLVMValueRef high_product(Emitter *e, LLVMValueRef x, LLVMValueRef y)
{
    LLVMValueRef x_low = with(e, LLVMAnd, x, UINT32_MAX), x_high = with(e, LLVMLShr, x, 32);
    LLVMValueRef y_low = with(e, LLVMAnd, y, UINT32_MAX), y_high = with(e, LLVMLShr, y, 32);
    LLVMValueRef carry = with(e, LLVMLShr, emit_mul(e, x_low, y_low), 32);
    LLVMValueRef lower = emit_add(e, emit_mul(e, x_high, y_low), carry), upper = emit_mul(e, x_low, y_high);
    upper = emit_add(e, upper, with(e, LLVMAnd, lower, UINT32_MAX));
    LLVMValueRef high = emit_mul(e, x_high, y_high);
    high = emit_add(e, high, with(e, LLVMLShr, lower, 32));
    return emit_add(e, high, with(e, LLVMLShr, upper, 32));
}

/* ---- Taking floats apart, and putting them together ---- */

/* With its first digit at the top. A zero gets the least exponent. */
static Float normalised(Emitter *e, Float x)
{
    for (int count = 32; count > 0; count /= 2) {
        LLVMValueRef shift = number_if(e, is(e, with(e, LLVMLShr, x.digits, 64 - count), LLVMIntEQ, 0), count);
        x.digits = both(e, LLVMShl, x.digits, shift);
        x.exponent = emit_sub(e, x.exponent, shift);
    }
    x.exponent = choose(e, is(e, x.digits, LLVMIntEQ, 0), llvm_i64(e, -VAST), x.exponent);
    return x;
}

static int64_t infinity_bits(const Format *format)
{
    return ((2LL * format->bias) + 1) << format->fraction_bits;
}

static Float unpack(Emitter *e, const Format *format, LLVMValueRef bits)
{
    LLVMValueRef size = with(e, LLVMAnd, bits, INT64_MAX >> (64 - format->bits));
    LLVMValueRef steps =
        with(e, LLVMSub, emit_max(e, with(e, LLVMLShr, size, format->fraction_bits), llvm_i64(e, 1)), 1);
    Float x = {.is_negative = LLVMBuildICmp(e->builder, LLVMIntNE, bits, size, "")};
    x.is_nan = is(e, size, LLVMIntUGT, infinity_bits(format));
    x.digits = emit_sub(e, size, with(e, LLVMShl, steps, format->fraction_bits));
    x.exponent = with(e, LLVMAdd, steps, 1 - format->bias - format->fraction_bits);
    x.exponent = choose(e, is(e, size, LLVMIntEQ, infinity_bits(format)), llvm_i64(e, VAST), x.exponent);
    return normalised(e, x);
}

/* The first digit adds 1 to the exponent's field, and so does a carry out of the rounding. */
static LLVMValueRef pack(Emitter *e, const Format *format, Float x)
{
    x = normalised(e, x);
    LLVMValueRef wanted = with(e, LLVMAdd, x.exponent, 62 + format->bias),
                 steps = clamped(e, wanted, 0, 2 * format->bias);
    LLVMValueRef excess = with(e, LLVMAdd, emit_sub(e, steps, wanted), 61 - format->fraction_bits);
    LLVMValueRef quarters = shifted_down(e, x.digits, emit_max(e, excess, llvm_i64(e, 61 - format->fraction_bits)));
    LLVMValueRef is_odd = with(e, LLVMAnd, with(e, LLVMLShr, quarters, 2), 1);
    LLVMValueRef rounded = with(e, LLVMLShr, with(e, LLVMAdd, emit_add(e, quarters, is_odd), 1), 2);
    LLVMValueRef size = emit_add(e, with(e, LLVMShl, steps, format->fraction_bits), rounded);
    size = emit_intrinsic(e, "llvm.umin", ARGS(size, llvm_i64(e, infinity_bits(format))));
    LLVMValueRef bits = both(e, LLVMOr, size, number_if(e, x.is_negative, (int64_t)(1ULL << (format->bits - 1))));
    return choose(e, x.is_nan, llvm_i64(e, infinity_bits(format) | (1LL << (format->fraction_bits - 1))), bits);
}

static Float from_f32(Emitter *e, LLVMValueRef x)
{
    return unpack(e, &binary32, LLVMBuildZExt(e->builder, LLVMBuildBitCast(e->builder, x, e->i32, ""), e->i64, ""));
}

static LLVMValueRef to_f32(Emitter *e, Float x)
{
    return LLVMBuildBitCast(e->builder, LLVMBuildTrunc(e->builder, pack(e, &binary32, x), e->i32, ""), e->f32, "");
}

static Float from_i64(Emitter *e, LLVMValueRef x)
{
    LLVMValueRef is_negative = is(e, x, LLVMIntSLT, 0);
    return (Float){is_negative, negated_if(e, is_negative, x), llvm_i64(e, 0), llvm_int(e->i1, 0)};
}

/* ---- Arithmetic, on normalised operands ---- */

static LLVMValueRef is_extreme(Emitter *e, Float x)
{
    return is(e, with(e, LLVMAdd, x.exponent, VAST / 2), LLVMIntUGT, VAST);
}

/* Whether a zero has cancelled an infinity, or an operand is NaN. */
static LLVMValueRef is_undefined(Emitter *e, Float x, Float y, Float result)
{
    LLVMValueRef cancels = both(e, LLVMAnd, is_extreme(e, x), with(e, LLVMXor, is_extreme(e, result), 1));
    return both(e, LLVMOr, cancels, both(e, LLVMOr, x.is_nan, y.is_nan));
}

static Float sum_of(Emitter *e, Float x, Float y)
{
    Float z = {.exponent = with(e, LLVMAdd, emit_max(e, x.exponent, y.exponent), 2)};
    LLVMValueRef a = negated_if(e, x.is_negative, shifted_down(e, x.digits, emit_sub(e, z.exponent, x.exponent)));
    LLVMValueRef b = negated_if(e, y.is_negative, shifted_down(e, y.digits, emit_sub(e, z.exponent, y.exponent)));
    Float total = from_i64(e, emit_add(e, a, b));
    z.digits = total.digits;
    z.is_negative = both(e, LLVMOr, total.is_negative, both(e, LLVMAnd, x.is_negative, y.is_negative));
    LLVMValueRef is_zero = is(e, z.digits, LLVMIntEQ, 0);
    LLVMValueRef cancels = both(e, LLVMAnd, is_zero, is(e, z.exponent, LLVMIntSGT, VAST / 2));
    z.is_nan = both(e, LLVMOr, cancels, both(e, LLVMOr, x.is_nan, y.is_nan));
    return z;
}

static Float product_of(Emitter *e, Float x, Float y)
{
    Float z = {.digits = high_product(e, x.digits, y.digits)};
    z.digits = with_trace(e, z.digits, emit_mul(e, x.digits, y.digits));
    z.is_negative = both(e, LLVMXor, x.is_negative, y.is_negative);
    z.exponent = with(e, LLVMAdd, emit_add(e, x.exponent, y.exponent), 64);
    z.is_nan = is_undefined(e, x, y, z);
    return z;
}

/* Long division, in the bits that an f64's digits leave spare. */
static Float quotient_of(Emitter *e, Float x, Float y)
{
    enum { SPARE = 11, STEP = SPARE - 1, STEPS = 6 };
    LLVMValueRef rest = with(e, LLVMLShr, x.digits, SPARE);
    LLVMValueRef divisor = with(e, LLVMLShr, with(e, LLVMOr, y.digits, INT64_MIN), SPARE); /* a zero is merely tiny */
    Float z = {.is_negative = both(e, LLVMXor, x.is_negative, y.is_negative), .digits = llvm_i64(e, 0)};
    for (int i = 0; i < STEPS; i++) {
        rest = with(e, LLVMShl, rest, STEP);
        LLVMValueRef digit = both(e, LLVMUDiv, rest, divisor);
        rest = emit_sub(e, rest, emit_mul(e, digit, divisor));
        z.digits = emit_add(e, with(e, LLVMShl, z.digits, STEP), digit);
    }
    z.digits = with_trace(e, z.digits, rest);
    z.exponent = with(e, LLVMSub, emit_sub(e, x.exponent, y.exponent), (int64_t)STEPS * STEP);
    z.is_nan = is_undefined(e, x, y, z);
    return z;
}

/* ---- Ops ---- */

static LLVMValueRef arithmetic(Emitter *e, Float (*apply)(Emitter *, Float, Float), LLVMValueRef x, LLVMValueRef y)
{
    Float first = unpack(e, &binary64, x);
    return pack(e, &binary64, apply(e, first, unpack(e, &binary64, y)));
}

/* Floats are in the order of their bits, once those have been given a sign. */
static LLVMValueRef holds(Emitter *e, LLVMValueRef x, LLVMIntPredicate predicate, LLVMValueRef y)
{
    LLVMValueRef keys[] = {x, y}, ordered = llvm_int(e->i1, 1);
    for (int i = 0; i < 2; i++) {
        LLVMValueRef size = with(e, LLVMAnd, keys[i], INT64_MAX);
        ordered = both(e, LLVMAnd, ordered, is(e, size, LLVMIntULE, infinity_bits(&binary64)));
        keys[i] = negated_if(e, is(e, keys[i], LLVMIntSLT, 0), size);
    }
    return both(e, LLVMAnd, ordered, LLVMBuildICmp(e->builder, predicate, keys[0], keys[1], ""));
}

LLVMValueRef soft_elementwise(Emitter *e, Opcode code, LLVMValueRef x, LLVMValueRef y)
{
    LLVMValueRef zero = llvm_i64(e, 0);
    switch (code) {
    case OP_NEG: return with(e, LLVMXor, x, INT64_MIN);
    case OP_ABS: return with(e, LLVMAnd, x, INT64_MAX);
    case OP_ADD: return arithmetic(e, sum_of, x, y);
    case OP_SUB: return arithmetic(e, sum_of, x, with(e, LLVMXor, y, INT64_MIN));
    case OP_MUL: return arithmetic(e, product_of, x, y);
    case OP_DIV: return arithmetic(e, quotient_of, x, y);
    case OP_EQ: return holds(e, x, LLVMIntEQ, y);
    case OP_NE: return with(e, LLVMXor, holds(e, x, LLVMIntEQ, y), 1);
    case OP_LT: return holds(e, x, LLVMIntSLT, y);
    case OP_LE: return holds(e, x, LLVMIntSLE, y);
    case OP_MIN:
    case OP_MAX: {
        LLVMValueRef winner = choose(e, holds(e, x, code == OP_MIN ? LLVMIntSLT : LLVMIntSGT, y), x, y);
        return choose(e, holds(e, x, LLVMIntEQ, x), winner, x);
    }
    case OP_SCALE: {
        LLVMValueRef product = arithmetic(e, product_of, x, y);
        product = choose(e, holds(e, x, LLVMIntEQ, zero), zero, product);
        return choose(e, holds(e, y, LLVMIntEQ, zero), zero, product);
    }
    default: return NULL;
    }
}

LLVMValueRef soft_convert(Emitter *e, LLVMValueRef x, DType from, DType to)
{
    if (to == DT_F64)
        return pack(e, &binary64, from == DT_F32 ? from_f32(e, x) : from_i64(e, emit_convert(e, x, from, DT_I64)));
    if (to == DT_BOOL)
        return soft_elementwise(e, OP_NE, x, llvm_i64(e, 0));
    return to == DT_F32 ? to_f32(e, unpack(e, &binary64, x)) : NULL;
}

/* ---- Powers, in fixed point. Results of the series have 62 bits after the point, and their arguments 64. ---- */

static LLVMValueRef series(Emitter *e, LLVMValueRef x, const double *coefficients, int count)
{
    LLVMValueRef sum = llvm_i64(e, 0);
    for (int i = count - 1; i >= 0; i--)
        sum = with(e, LLVMAdd, high_product(e, sum, x), (int64_t)(uint64_t)ldexp(coefficients[i], 62));
    return sum;
}

/* With |x| = 2^n m, for an m between sqrt(1/2) and sqrt(2), log(m) = 2 atanh(s) for s = (m - 1) / (m + 1). */
static Float log2_of(Emitter *e, Float x)
{
    enum { TERMS = 7 };
    double atanh[TERMS];
    for (int i = 0; i < TERMS; i++)
        atanh[i] = 2 / M_LN2 / ((2 * i) + 1);

    LLVMValueRef m = with(e, LLVMLShr, x.digits, 63 - binary32.fraction_bits);
    LLVMValueRef is_halved = number_if(e, is(e, m, LLVMIntUGT, (int64_t)ldexp(M_SQRT2, binary32.fraction_bits)), 1);
    LLVMValueRef one = both(e, LLVMShl, llvm_i64(e, 1LL << binary32.fraction_bits), is_halved);
    Float whole = normalised(e, from_i64(e, with(e, LLVMAdd, emit_add(e, x.exponent, is_halved), 63)));
    whole.exponent = emit_add(e, whole.exponent, number_if(e, is_extreme(e, x), VAST));
    whole.is_nan = x.is_nan;

    Float part = from_i64(e, emit_sub(e, m, one));
    LLVMValueRef s = emit_mul(e, part.digits, both(e, LLVMUDiv, llvm_i64(e, -1), emit_add(e, m, one)));
    part.digits = high_product(e, s, series(e, high_product(e, s, s), atanh, TERMS));
    part.exponent = llvm_i64(e, -62);
    return normalised(e, sum_of(e, whole, normalised(e, part)));
}

static Float exp2_of(Emitter *e, Float x)
{
    enum { TERMS = 12, POINT = 48 }; /* a larger x than this leaves room for is out of range anyway */
    double taylor[TERMS] = {1};
    for (int i = 1; i < TERMS; i++)
        taylor[i] = taylor[i - 1] * M_LN2 / i;

    LLVMValueRef excess = emit_max(e, emit_sub(e, llvm_i64(e, -POINT), x.exponent), llvm_i64(e, 2));
    LLVMValueRef fixed = negated_if(e, x.is_negative, shifted_down(e, x.digits, excess));
    LLVMValueRef digits = series(e, with(e, LLVMShl, fixed, 64 - POINT), taylor, TERMS);
    return (Float){llvm_int(e->i1, 0), digits, with(e, LLVMSub, with(e, LLVMAShr, fixed, POINT), 62), x.is_nan};
}

LLVMValueRef soft_power(Emitter *e, LLVMValueRef x, LLVMValueRef y)
{
    Float logarithm = log2_of(e, from_f32(e, x));
    return to_f32(e, exp2_of(e, product_of(e, logarithm, from_f32(e, y))));
}
