/* What the CPU leaves to libm, from PTX's exact instructions and the common polynomials. PTX's own `sin` and its kin
 * are too rough. */
#include "backend/gpu/ptx_target.h"
#include "backend/gpu/shorthand.h"
#include "backend/llvm/elementwise.h"

#include <math.h>

static LLVMValueRef apply(Emitter *e, Opcode code, LLVMValueRef x, LLVMValueRef y)
{
    return emit_elementwise(e, code, DT_F64, x, y);
}

static LLVMValueRef number(const Emitter *e, double value)
{
    return llvm_float(e->f64, value);
}

static LLVMValueRef mul_add(Emitter *e, LLVMValueRef x, LLVMValueRef y, LLVMValueRef z)
{
    return emit_intrinsic(e, "llvm.fma", ARGS(x, y, z));
}

/* ---- The sine of a large number, after Payne and Hanek ---- */

enum { TURN_WORDS = 3, TURN_BITS = 64 * TURN_WORDS, FRACTION_BITS = 52, UNIT_EXPONENT = 1023 + FRACTION_BITS };

/* 1 / (2 pi), with one word before the point. */
static const uint64_t TURNS_PER_RADIAN[] = {
    0x0000000000000000, 0x28be60db9391054a, 0x7f09d5f47d4d3770, 0x36d8a5664f10e410, 0x7f9458eaf7aef158,
    0x6dc91b8e909374b8, 0x01924bba82746487, 0x3f877ac72c4a69cf, 0xba208d7d4baed121, 0x3a671c09ad17df90,
    0x4e64758e60d4ce7d, 0x272117e2ef7e4a0e, 0xc7fe25fff7816603, 0xfbcbc462d6829b47, 0xdb4d9fb3c9f2c26d,
    0xd3d18fd9a797fa8b, 0x5d49eeb1faf97c5e, 0xcf41ce7de294a4ba, 0x9afed7ec47e35742, 0x1580cc11bf1edaea,
};

/* The first TURN_BITS bits after the point of x / (2 pi), for x >= 1. Earlier bits of the table make whole turns. */
static LLVMValueRef fraction_of_turn(Emitter *e, LLVMValueRef x)
{
    enum { COUNT = sizeof TURNS_PER_RADIAN / sizeof *TURNS_PER_RADIAN };
    LLVMBuilderRef b = e->builder;
    LLVMTypeRef wide = LLVMIntTypeInContext(e->context, TURN_BITS);
    LLVMValueRef entries[COUNT];
    for (int i = 0; i < COUNT; i++)
        entries[i] = LLVMConstInt(e->i64, TURNS_PER_RADIAN[i], false);
    LLVMValueRef table = emit_constant_data(e, LLVMConstArray2(e->i64, entries, COUNT));
    LLVMSetValueName2(table, "turns", sizeof "turns" - 1);

    LLVMValueRef bits = LLVMBuildBitCast(b, x, e->i64, ""), window = LLVMConstNull(wide), words[TURN_WORDS + 1];
    LLVMValueRef first_bit = with(e, LLVMSub, with(e, LLVMLShr, bits, FRACTION_BITS), UNIT_EXPONENT - 64);
    for (int i = 0; i <= TURN_WORDS; i++) {
        LLVMValueRef index = with(e, LLVMAdd, with(e, LLVMLShr, first_bit, 6), i);
        words[i] = LLVMBuildLoad2(b, e->i64, LLVMBuildGEP2(b, e->i64, table, &index, 1, ""), "");
    }
    for (int i = 0; i < TURN_WORDS; i++) {
        LLVMValueRef word = emit_intrinsic(e, "llvm.fshl", ARGS(words[i], words[i + 1], first_bit));
        window = LLVMBuildOr(b, with(e, LLVMShl, window, 64), LLVMBuildZExt(b, word, wide, ""), "");
    }
    int64_t hidden_bit = INT64_C(1) << FRACTION_BITS;
    LLVMValueRef significand = with(e, LLVMOr, with(e, LLVMAnd, bits, hidden_bit - 1), hidden_bit);
    return LLVMBuildMul(b, window, LLVMBuildZExt(b, significand, wide, ""), "");
}

/* `count` bits of such a fraction, of which the first is `place` after the point, with the worth that they have there.
 */
static LLVMValueRef bits_at(Emitter *e, LLVMValueRef fraction, int place, int count)
{
    LLVMValueRef bits = with(e, LLVMLShr, with(e, LLVMShl, fraction, place), TURN_BITS - count);
    LLVMValueRef whole = LLVMBuildUIToFP(e->builder, LLVMBuildTrunc(e->builder, bits, e->i64, ""), e->f64, "");
    return apply(e, OP_MUL, whole, number(e, ldexp(1, -place - count)));
}

static LLVMValueRef never_needed(Emitter *e, Opcode code, DType dtype, const LLVMValueRef *operands)
{
    (void)e;
    (void)code;
    (void)dtype;
    return operands[0];
}

static LLVMValueRef far_sin_or_cos(Emitter *e, Opcode code, LLVMValueRef x)
{
    static const double REST_OF_PI = 0x1.1a62633145c07p-53;
    LLVMBuilderRef b = e->builder;
    LLVMValueRef turn = fraction_of_turn(e, apply(e, OP_ABS, x, NULL)), zero = LLVMConstNull(LLVMTypeOf(turn));
    if (code == OP_COS)
        turn = LLVMBuildAdd(b, turn, with(e, LLVMShl, with(e, LLVMOr, zero, 1), TURN_BITS - 2), "");
    LLVMValueRef is_negative = LLVMBuildICmp(b, LLVMIntSLT, turn, zero, "");
    if (code == OP_SIN)
        is_negative = LLVMBuildXor(b, is_negative, apply(e, OP_LT, x, number(e, 0)), "");

    /* The distance to the nearest zero of the sine, in half turns. */
    LLVMValueRef distance = emit_intrinsic(e, "llvm.abs", ARGS(with(e, LLVMShl, turn, 1), llvm_int(e->i1, 0)));
    LLVMValueRef high = bits_at(e, distance, 0, FRACTION_BITS);
    LLVMValueRef low = apply(e, OP_MUL, bits_at(e, distance, FRACTION_BITS, 64), number(e, M_PI));
    LLVMValueRef angle = mul_add(e, high, number(e, M_PI), mul_add(e, high, number(e, REST_OF_PI), low));

    Emitter near = *e;
    near.libm = never_needed;
    LLVMValueRef size = apply(&near, OP_SIN, angle, NULL);
    LLVMValueRef sine = LLVMBuildSelect(b, is_negative, apply(e, OP_NEG, size, NULL), size, "");
    return mul_add(e, x, number(e, 0), sine); /* NaN for an infinity */
}

/* ---- Formulas in f64 that are accurate enough for f32 ---- */

/* sqrt(1 + sign x^2) */
static LLVMValueRef other_side(Emitter *e, LLVMValueRef x, double sign)
{
    return apply(e, OP_SQRT, mul_add(e, apply(e, OP_MUL, x, number(e, sign)), x, number(e, 1)), NULL);
}

/* Halves the angle until Gregory's series is short. */
static LLVMValueRef arc_tangent(Emitter *e, LLVMValueRef x)
{
    enum { HALVINGS = 3, TERMS = 7 };
    x = apply(e, OP_MAX, apply(e, OP_MIN, x, number(e, 0x1p100)), number(e, -0x1p100));
    for (int i = 0; i < HALVINGS; i++)
        x = apply(e, OP_DIV, x, apply(e, OP_ADD, other_side(e, x, 1), number(e, 1)));
    LLVMValueRef ratio = apply(e, OP_MUL, apply(e, OP_NEG, x, NULL), x), sum = number(e, 0);
    for (int i = TERMS - 1; i >= 0; i--)
        sum = mul_add(e, sum, ratio, number(e, ldexp(1, HALVINGS) / ((2 * i) + 1)));
    return apply(e, OP_MUL, sum, x);
}

static LLVMValueRef by_formula(Emitter *e, Opcode code, LLVMValueRef x)
{
    switch (code) {
    case OP_TAN: {
        LLVMValueRef sine = apply(e, OP_SIN, x, NULL);
        return apply(e, OP_DIV, sine, apply(e, OP_COS, x, NULL));
    }
    case OP_ATAN: return arc_tangent(e, x);
    case OP_ASIN: return arc_tangent(e, apply(e, OP_DIV, x, other_side(e, x, -1)));
    case OP_ACOS: {
        LLVMValueRef below = apply(e, OP_SUB, number(e, 1), x), above = apply(e, OP_ADD, number(e, 1), x);
        LLVMValueRef half = arc_tangent(e, apply(e, OP_SQRT, apply(e, OP_DIV, below, above), NULL));
        return apply(e, OP_ADD, half, half);
    }
    case OP_SINH:
    case OP_COSH: {
        Opcode power = code == OP_SINH ? OP_EXPM1 : OP_EXP;
        LLVMValueRef rising = apply(e, power, x, NULL), falling = apply(e, power, apply(e, OP_NEG, x, NULL), NULL);
        return apply(e, OP_MUL, apply(e, code == OP_SINH ? OP_SUB : OP_ADD, rising, falling), number(e, 0.5));
    }
    default: return NULL;
    }
}

LLVMValueRef ptx_maths(Emitter *e, Opcode code, DType dtype, LLVMValueRef x)
{
    if (code == OP_FLOOR || code == OP_CEIL || code == OP_ROUND || code == OP_SQRT)
        return emit_elementwise(e, code, dtype, x, NULL);
    LLVMValueRef wide = emit_convert(e, x, dtype, DT_F64), result = NULL;
    if (code == OP_SIN || code == OP_COS)
        result = far_sin_or_cos(e, code, wide);
    else if (dtype == DT_F32)
        result = by_formula(e, code, wide);
    return result ? emit_convert(e, result, DT_F64, dtype) : NULL;
}
