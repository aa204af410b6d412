/* The elementary functions. The common ones reduce their argument to a short interval, evaluate a polynomial there, and
 * settle special values with selects. They use only operations that IEEE 754 rounds exactly, so a lane and a scalar
 * agree. The others call libm for each lane. docs/numerics.md has the error bounds. */
#include "backend/llvm/maths.h"

#include "backend/llvm/frame.h"

#include <math.h>

/* ---- The two formats ---- */

enum { MAX_TERMS = 22 };

typedef struct {
    int count;
    double at[MAX_TERMS]; /* from the constant term up */
} Polynomial;

/* Each polynomial is a minimax (Remez) fit, weighted by its share in the relative error of the final result, but
 * `erfc`, which interpolates at Chebyshev's points. */
typedef struct {
    int bits, fraction_bits, bias;
    /* Sums of pieces. All but the last are so short that their product with a reduction's quotient is exact. */
    double ln2[2], half_pi[4];
    double reduction_limit; /* the greatest argument for which that holds of `half_pi` */
    double erf_limit;       /* from here on, erf rounds to 1 */
    double erfc_limit;      /* from here on, erfc rounds to 0 */
    double erfc_centre;     /* c, below */
    Polynomial exp;         /* (exp(r) - 1 - r) / r^2,      of r,       for |r| <= ln(2) / 2 */
    Polynomial log;         /* (2 atanh(s) - 2 s) / s^3,    of s^2,     for |s| <= 3 - 2 sqrt(2) */
    Polynomial sin;         /* (sin(r) - r) / r^3,          of r^2,     for |r| <= pi / 4 */
    Polynomial cos;         /* (cos(r) - 1) / r^2,          of r^2,     likewise */
    Polynomial erf_near;    /* erf(x) / x - 1,              of x^2,     for |x| <= 1 */
    Polynomial erf_far;     /* log(1 - erf(x)),             of x - 1,   for 1 <= x <= erf_limit */
    Polynomial erfc;        /* erfc(x) exp(x^2) (x + c),    of (x - c) / (x + c), for 0 <= x <= erfc_limit */
} Format;

static const Format binary32 = {
    .bits = 32,
    .fraction_bits = 23,
    .bias = 127,
    .ln2 = {0x1.62e4p-1, 0x1.7f7d1cp-20},
    .half_pi = {0x1.922p+0, -0x1.2cp-18, 0x1.11p-26, 0x1.68c234p-39},
    .reduction_limit = 6400,
    .erf_limit = 4,
    .erfc_limit = 10.2,
    .erfc_centre = 2.5,
    .exp = {5, {0.49999997, 0.16666545, 0.0416671224, 0.00836634915, 0.00138870499}},
    .log = {3, {0.666667759, 0.399775267, 0.298721462}},
    .sin = {3, {-0.166666552, 0.00833216868, -0.00019516013}},
    .cos = {4, {-0.5, 0.0416666232, -0.00138867472, 2.43888189e-05}},
    .erf_near = {7,
                 {0.128379166, -0.37612626, 0.112836003, -0.0268544443, 0.00518953567, -0.000802084338,
                  7.88912803e-05}},
    .erf_far = {6, {-1.84960556, -2.63895845, -0.843227386, -0.0410245471, 0.00902422611, -0.0011496722}},
    .erfc = {10,
             {1.05403183, -0.804651766, 0.453913536, -0.171253902, 0.0283674641, 0.00841902018, -0.00482958522,
              -0.000531333804, 0.000660790058, 0.000162010953}},
};

static const Format binary64 = {
    .bits = 64,
    .fraction_bits = 52,
    .bias = 1023,
    .ln2 = {0x1.62e42fefa4p-1, -0x1.8432a1b0e2634p-43},
    .half_pi = {0x1.921fb54p+0, 0x1.10b462p-30, -0x1.cb3b39ap-55, 0x1.45c06e0e68948p-86},
    .reduction_limit = 0x1p24,
    .erf_limit = 6,
    .erfc_limit = 27.3,
    .erfc_centre = 4,
    .exp = {11,
            {0.5, 0.16666666666666677, 0.04166666666666653, 0.00833333333332217, 0.0013888888888952476,
             0.00019841269884916508, 2.4801587188619087e-05, 2.7557245303865926e-06, 2.755739077108551e-07,
             2.510869094201257e-08, 2.0878607091846257e-09}},
    .log = {7,
            {0.6666666666666734, 0.39999999999413577, 0.2857142874265805, 0.2222219854301104, 0.1818356601232357,
             0.1531400455735143, 0.14796437074486585}},
    .sin = {6,
            {-0.16666666666666632, 0.008333333333322205, -0.00019841269829632804, 2.7557313628717335e-06,
             -2.5050747858946088e-08, 1.5896181613135504e-10}},
    .cos = {7,
            {-0.5, 0.041666666666666484, -0.001388888888886341, 2.4801587284744448e-05, -2.755731326872536e-07,
             2.0875599478588386e-09, -1.1354057986650298e-11}},
    .erf_near = {12,
                 {0.12837916709551256, -0.3761263890318355, 0.11283791670945252, -0.026866170643276163,
                  0.005223977607423197, -0.0008548325989691201, 0.0001205529532052183, -1.4924744667112663e-05,
                  1.6447517759175366e-06, -1.6209176763155022e-07, 1.3722980798237325e-08, -7.801198695585617e-10}},
    .erf_far = {17,
                {-1.8496055099332485, -2.6389675142347255, -0.8431072563621664, -0.041561097967067154,
                 0.01003382455406419, -0.0019778972403465345, 0.0002373001939542075, 2.6341302078453577e-05,
                 -2.728644189699998e-05, 9.793605786428845e-06, -2.2562946035393147e-06, 2.9736559280985754e-07,
                 7.811623773926743e-09, -1.3828484397448411e-08, 3.1979426554292167e-09, -3.625348288480816e-10,
                 1.7398673153012825e-11}},
    .erfc = {22, {1.095995661000491,      -0.976548729080882,      0.7732087022652445,     -0.5408538313132373,
                  0.33085158787760494,    -0.17401093724002412,    0.07638151491798655,    -0.026370053335792152,
                  0.006112055561520028,   -0.0002809589361614694,  -0.0004550520984414161, 0.0001768133731608198,
                  -3.637365139750899e-06, -1.8863385851451652e-05, 4.699378095850966e-06,  1.4309369258020254e-06,
                  -8.525842337339482e-07, -8.629365949188262e-08,  1.2783129390278686e-07, 1.0239305427585203e-08,
                  -1.511416736792333e-08, -3.2935294818640305e-09}},
};

/* ---- Arithmetic in one format and width ---- */

typedef LLVMValueRef Number;

typedef struct {
    Emitter *e;
    LLVMBuilderRef b;
    DType dtype;
    int lanes;
    const Format *format;
    LLVMTypeRef floats, integers;
} Maths;

static Maths maths_for(Emitter *e, DType dtype, int lanes)
{
    return (Maths){
        .e = e,
        .b = e->builder,
        .dtype = dtype,
        .lanes = lanes,
        .format = dtype == DT_F32 ? &binary32 : &binary64,
        .floats = llvm_type(e, dtype, lanes),
        .integers = llvm_type(e, dtype == DT_F32 ? DT_I32 : DT_I64, lanes),
    };
}

static Number number(const Maths *m, double value)
{
    return llvm_float(m->floats, value);
}

static Number add(const Maths *m, Number x, Number y)
{
    return LLVMBuildFAdd(m->b, x, y, "");
}

static Number sub(const Maths *m, Number x, Number y)
{
    return LLVMBuildFSub(m->b, x, y, "");
}

static Number mul(const Maths *m, Number x, Number y)
{
    return LLVMBuildFMul(m->b, x, y, "");
}

static Number divide(const Maths *m, Number x, Number y)
{
    return LLVMBuildFDiv(m->b, x, y, "");
}

/* Never llvm.fmuladd, which LLVM could fuse in one place and not in another. */
static Number mul_add(const Maths *m, Number x, Number y, Number z)
{
    if (m->e->target->has_fma)
        return emit_intrinsic(m->e, "llvm.fma", ARGS(x, y, z));
    return add(m, mul(m, x, y), z);
}

static Number magnitude(const Maths *m, Number x)
{
    return emit_intrinsic(m->e, "llvm.fabs", ARGS(x));
}

static Number with_sign_of(const Maths *m, Number x, Number sign)
{
    return emit_intrinsic(m->e, "llvm.copysign", ARGS(x, sign));
}

static LLVMValueRef compare(const Maths *m, Number x, LLVMRealPredicate predicate, double bound)
{
    return LLVMBuildFCmp(m->b, predicate, x, number(m, bound), "");
}

static Number choose(const Maths *m, LLVMValueRef condition, Number if_true, Number if_false)
{
    return LLVMBuildSelect(m->b, condition, if_true, if_false, "");
}

/* These two keep a NaN. */
static Number at_most(const Maths *m, Number x, double bound)
{
    return choose(m, compare(m, x, LLVMRealOGT, bound), number(m, bound), x);
}

static Number at_least(const Maths *m, Number x, double bound)
{
    return choose(m, compare(m, x, LLVMRealOLT, bound), number(m, bound), x);
}

static LLVMValueRef integer(const Maths *m, int64_t value)
{
    return llvm_int(m->integers, value);
}

static LLVMValueRef bits_of(const Maths *m, Number x)
{
    return LLVMBuildBitCast(m->b, x, m->integers, "");
}

static Number from_bits(const Maths *m, LLVMValueRef bits)
{
    return LLVMBuildBitCast(m->b, bits, m->floats, "");
}

/* The power of two whose biased exponent is in the low bits of `exponent`. */
static Number power_of_two(const Maths *m, LLVMValueRef exponent)
{
    return from_bits(m, LLVMBuildShl(m->b, exponent, integer(m, m->format->fraction_bits), ""));
}

/* Horner's rule, on every `step`th term from `first` on. */
static Number horner(const Maths *m, const Polynomial *p, int first, int step, Number x)
{
    int term = first + (p->count - 1 - first) / step * step;
    Number sum = number(m, p->at[term]);

    for (term -= step; term >= 0; term -= step)
        sum = mul_add(m, sum, x, number(m, p->at[term]));
    return sum;
}

/* A long polynomial runs as two chains, which halves its latency. The constant term comes last, for accuracy. */
static Number evaluate(const Maths *m, const Polynomial *p, Number x)
{
    if (p->count < 7)
        return horner(m, p, 0, 1, x);

    Polynomial rest = {.count = p->count - 1};
    for (int term = 0; term < rest.count; term++)
        rest.at[term] = p->at[term + 1];

    Number square = mul(m, x, x);
    Number even = horner(m, &rest, 0, 2, square);
    Number odd = horner(m, &rest, 1, 2, square);
    return mul_add(m, mul_add(m, odd, x, even), x, number(m, p->at[0]));
}

/* x = n * period + remainder, for the nearest whole n. */
typedef struct {
    Number remainder;
    LLVMValueRef quotient; /* its low bits are those of n + offset */
} Reduction;

static Reduction reduce(const Maths *m, Number x, const double *period, int pieces, int offset)
{
    /* In a sum of this size the last place is worth 1, so the addition rounds to a whole number. */
    Number shifter = number(m, ldexp(1.5, m->format->fraction_bits) + offset);
    Number shifted = mul_add(m, x, number(m, 1 / (period[0] + period[1])), shifter);
    Number n = sub(m, shifted, shifter);

    for (int piece = 0; piece < pieces; piece++)
        x = mul_add(m, n, number(m, -period[piece]), x);
    return (Reduction){x, bits_of(m, shifted)};
}

/* ---- libm ---- */

static int operand_count(Opcode code)
{
    return code == OP_POW || code == OP_MOD || code == OP_ATAN2 ? 2 : 1;
}

/* Calls the shared function that `write` makes for this op, format and width. */
static Number call_shared(const Maths *m, const char *prefix, FunctionWriter *write, Opcode code,
                          const Number *operands)
{
    int count = operand_count(code);
    Number args[] = {operands[0], operands[count - 1]};
    LLVMTypeRef type = LLVMFunctionType(m->floats, (LLVMTypeRef[]){m->floats, m->floats}, count, false);
    const char *name =
        arena_printf(m->e->arena, "%s.%s.%dx%s", prefix, op_info[code].name, m->lanes, dtype_name(m->dtype));

    return emit_call(m->e, emit_shared_function(m->e, name, type, write, &code), args, count);
}

/* Starts such a function. */
static Maths take_operands(Emitter *e, Opcode code, Number *operands)
{
    operands[0] = LLVMGetParam(e->function, 0);
    operands[1] = LLVMGetParam(e->function, operand_count(code) - 1);

    int lanes = llvm_lanes(operands[0]);
    return maths_for(e, LLVMTypeOf(operands[0]) == llvm_type(e, DT_F32, lanes) ? DT_F32 : DT_F64, lanes);
}

static Number call_libm_once(const Maths *m, Opcode code, const Number *operands)
{
    int count = operand_count(code);
    Number args[] = {operands[0], operands[count - 1]};
    const char *stem = code == OP_MOD ? "fmod" : op_info[code].name;
    const char *name = arena_printf(m->e->arena, "%s%s", stem, m->dtype == DT_F32 ? "f" : "");

    return emit_runtime_call(m->e, name, llvm_type(m->e, m->dtype, 1), args, count);
}

static void write_libm_loop(Emitter *e, const void *argument)
{
    Opcode code = *(const Opcode *)argument;
    Number operands[2];
    Maths m = take_operands(e, code, operands);
    LLVMValueRef results = emit_stack_array(e, m.dtype, m.lanes);

    CountedLoop lane = emit_for(e, llvm_i64(e, 0), llvm_i64(e, m.lanes), llvm_i64(e, 1));
    for (int i = 0; i < operand_count(code); i++)
        operands[i] = LLVMBuildExtractElement(m.b, operands[i], lane.index, "");
    Number result = call_libm_once(&m, code, operands);
    emit_store(e, m.dtype, result, emit_offset(e, m.dtype, results, lane.index), NULL);
    emit_end_for(e, &lane);
    LLVMBuildRet(m.b, emit_load(e, m.dtype, m.lanes, results, NULL));
}

static Number call_libm(const Maths *m, Opcode code, const Number *operands)
{
    if (m->e->libm)
        return m->e->libm(m->e, code, m->dtype, operands);
    if (m->lanes == 1)
        return call_libm_once(m, code, operands);
    return call_shared(m, "libm", write_libm_loop, code, operands);
}

/* `usual`, with libm's result in the lanes that are `rare`. The call is made only if there is such a lane. */
static Number libm_where(const Maths *m, LLVMValueRef rare, Number usual, Opcode code, const Number *operands)
{
    Emitter *e = m->e;
    LLVMValueRef result = emit_variable(e, m->floats);
    LLVMValueRef any = m->lanes == 1 ? rare : emit_intrinsic(e, "llvm.vector.reduce.or", ARGS(rare));

    LLVMBuildStore(m->b, usual, result);
    Conditional conditional = emit_if_rarely(e, any);
    LLVMBuildStore(m->b, choose(m, rare, call_libm(m, code, operands), usual), result);
    emit_end_if(e, &conditional);
    return LLVMBuildLoad2(m->b, m->floats, result, "");
}

/* ---- Exponentials ---- */

/* Beyond this magnitude, exp(x) is lost beside 1, or 1 beside it. */
static double exp_saturation(const Format *format)
{
    return (format->fraction_bits + 3) * M_LN2;
}

static double exp_overflow(const Format *format)
{
    return (format->bias + 1.25) * M_LN2;
}

/* Far below the least subnormal: here both of exp_within's factors are exactly 0. */
static double exp_underflow(const Format *format)
{
    return -2 * format->bias * M_LN2;
}

static Number exp_of_remainder(const Maths *m, Number r)
{
    Number one = number(m, 1);
    return mul_add(m, mul_add(m, evaluate(m, &m->format->exp, r), r, one), r, one);
}

/* exp(x) = 2^n exp(r), between exp_underflow and exp_overflow. Applying 2^n as two factors lets the result overflow, or
 * round to a subnormal, by itself. */
static Number exp_within(const Maths *m, Number x)
{
    Reduction parts = reduce(m, x, m->format->ln2, 2, 2 * m->format->bias);
    LLVMValueRef half = LLVMBuildLShr(m->b, parts.quotient, integer(m, 1), "");
    LLVMValueRef other_half = LLVMBuildSub(m->b, parts.quotient, half, "");
    Number scaled = exp_of_remainder(m, parts.remainder);

    scaled = mul(m, scaled, power_of_two(m, half));
    return mul(m, scaled, power_of_two(m, other_half));
}

static Number emit_exp(const Maths *m, Number x)
{
    return exp_within(m, at_most(m, at_least(m, x, exp_underflow(m->format)), exp_overflow(m->format)));
}

/* 2^scale (exp(x) - 1) = p (exp(r) - 1) + (p - 2^scale), where p = 2^(n + scale) must be a normal number. */
static Number scaled_expm1(const Maths *m, Number x, int scale)
{
    Reduction parts = reduce(m, x, m->format->ln2, 2, m->format->bias + scale);
    Number r = parts.remainder;
    Number square = mul(m, r, r);
    Number expm1_r = mul_add(m, evaluate(m, &m->format->exp, r), square, r);
    Number p = power_of_two(m, parts.quotient);

    return mul_add(m, p, expm1_r, sub(m, p, number(m, ldexp(1, scale))));
}

/* `result`, except that x stands for a function that starts as x + O(x^2) wherever that is its rounded value. */
static Number unless_tiny(const Maths *m, Number x, Number result)
{
    return choose(m, compare(m, magnitude(m, x), LLVMRealOLT, ldexp(1, -m->format->fraction_bits - 2)), x, result);
}

static Number emit_expm1(const Maths *m, Number x)
{
    Number clamped = at_most(m, at_least(m, x, -exp_saturation(m->format)), exp_overflow(m->format));
    Number half = scaled_expm1(m, clamped, -1);

    return unless_tiny(m, x, add(m, half, half));
}

/* tanh(x) = t / (t + 2), where t = exp(2x) - 1. */
static Number emit_tanh(const Maths *m, Number x)
{
    Number size = magnitude(m, x);
    Number t = scaled_expm1(m, at_most(m, add(m, size, size), exp_saturation(m->format) + 1), 0);

    return with_sign_of(m, divide(m, t, add(m, t, number(m, 2))), x);
}

/* With t = exp(-|x|), which cannot overflow, sigmoid(x) is t / (1 + t) below 0 and 1 / (1 + t) above. */
static Number emit_sigmoid(const Maths *m, Number x)
{
    Number one = number(m, 1);
    Number t = exp_within(m, at_least(m, LLVMBuildFNeg(m->b, magnitude(m, x), ""), exp_underflow(m->format)));
    Number numerator = choose(m, compare(m, x, LLVMRealOLT, 0), t, one);

    return divide(m, numerator, add(m, t, one));
}

static Number emit_erf(const Maths *m, Number x)
{
    const Format *format = m->format;
    Number one = number(m, 1);
    Number size = at_most(m, magnitude(m, x), format->erf_limit);
    Number near = mul_add(m, evaluate(m, &format->erf_near, mul(m, size, size)), size, size);

    Reduction parts = reduce(m, evaluate(m, &format->erf_far, sub(m, size, one)), format->ln2, 2, format->bias);
    Number minus_power = LLVMBuildFNeg(m->b, power_of_two(m, parts.quotient), "");
    Number far = mul_add(m, exp_of_remainder(m, parts.remainder), minus_power, one);

    return with_sign_of(m, choose(m, compare(m, size, LLVMRealOLT, 1), near, far), x);
}

/* The rounding of x^2 costs about x^2 ULPs, which is what that of x itself has cost already. */
static Number emit_erfc(const Maths *m, Number x)
{
    Number size = at_most(m, magnitude(m, x), m->format->erfc_limit), centre = number(m, m->format->erfc_centre);
    Number inverse = divide(m, number(m, 1), add(m, size, centre));
    Number scaled = mul(m, evaluate(m, &m->format->erfc, mul(m, sub(m, size, centre), inverse)), inverse);
    Number tail = mul(m, scaled, emit_exp(m, LLVMBuildFNeg(m->b, mul(m, size, size), "")));

    return choose(m, compare(m, x, LLVMRealOLT, 0), sub(m, number(m, 2), tail), tail);
}

/* ---- Logarithms ---- */

/* log(x 2^shift) + correction, for a positive normal x. With x = 2^n (1 + f) and 1 + f between sqrt(1/2) and sqrt(2),
 * log(1 + f) = 2 atanh(s) for s = f / (2 + f), and 2s = f - sf keeps the rounding of s out of the leading term. */
static Number log_of_normal(const Maths *m, Number x, Number shift, Number correction)
{
    const Format *format = m->format;
    LLVMValueRef least = bits_of(m, number(m, M_SQRT1_2));
    LLVMValueRef bits = LLVMBuildAdd(m->b, bits_of(m, x), LLVMConstSub(bits_of(m, number(m, 1)), least), "");
    LLVMValueRef fraction = LLVMBuildAnd(m->b, bits, integer(m, ((int64_t)1 << format->fraction_bits) - 1), "");
    Number f = sub(m, from_bits(m, LLVMBuildAdd(m->b, fraction, least, "")), number(m, 1));

    /* As the low bits of `unit`, the exponent becomes a float without a conversion, which AVX2 lacks for i64. */
    double unit = ldexp(1, format->fraction_bits);
    LLVMValueRef exponent = LLVMBuildLShr(m->b, bits, integer(m, format->fraction_bits), "");
    Number biased = from_bits(m, LLVMBuildOr(m->b, exponent, bits_of(m, number(m, unit)), ""));
    Number n = sub(m, biased, sub(m, number(m, unit + format->bias), shift));

    Number s = divide(m, f, add(m, f, number(m, 2)));
    Number square = mul(m, s, s);
    Number minus_f = LLVMBuildFNeg(m->b, f, "");
    Number slope = mul_add(m, evaluate(m, &format->log, square), square, minus_f);
    Number small = mul_add(m, s, slope, mul_add(m, n, number(m, format->ln2[1]), correction));
    return mul_add(m, n, number(m, format->ln2[0]), add(m, f, small));
}

/* `result` if x is positive and finite, and otherwise log(x). */
static Number settle_log(const Maths *m, Number x, Number result)
{
    result = choose(m, compare(m, x, LLVMRealOLT, INFINITY), result, x);
    result = choose(m, compare(m, x, LLVMRealOEQ, 0), number(m, -INFINITY), result);
    return choose(m, compare(m, x, LLVMRealOLT, 0), number(m, NAN), result);
}

static Number emit_log(const Maths *m, Number x)
{
    int lift = m->format->fraction_bits;
    LLVMValueRef subnormal = compare(m, x, LLVMRealOLT, ldexp(1, 1 - m->format->bias));
    Number normal = choose(m, subnormal, mul(m, x, number(m, ldexp(1, lift))), x);
    Number shift = choose(m, subnormal, number(m, -lift), number(m, 0));

    return settle_log(m, x, log_of_normal(m, normal, shift, number(m, -0.0)));
}

/* u = 1 + x rounds away some d, and log(u + d) is log(u) + d / u. */
static Number emit_log1p(const Maths *m, Number x)
{
    Number one = number(m, 1);
    Number u = add(m, x, one);
    Number correction = divide(m, sub(m, x, sub(m, u, one)), u);

    return unless_tiny(m, x, settle_log(m, u, log_of_normal(m, u, number(m, 0), correction)));
}

/* exp(y log(x)) in f64 is accurate enough for f32. libm takes the bases that are not positive and finite, and the
 * exponents that are not finite. */
static Number emit_f32_pow(const Maths *m, const Number *operands)
{
    Maths wide = maths_for(m->e, DT_F64, m->lanes);
    Number x = LLVMBuildFPExt(m->b, operands[0], wide.floats, "");
    Number y = LLVMBuildFPExt(m->b, operands[1], wide.floats, "");
    Number power = emit_exp(&wide, mul(&wide, y, log_of_normal(&wide, x, number(&wide, 0), number(&wide, -0.0))));

    LLVMValueRef rare = compare(m, operands[0], LLVMRealULE, 0);
    for (int i = 0; i < 2; i++)
        rare = LLVMBuildOr(m->b, rare, compare(m, magnitude(m, operands[i]), LLVMRealUEQ, INFINITY), "");
    return libm_where(m, rare, LLVMBuildFPTrunc(m->b, power, m->floats, ""), OP_POW, operands);
}

/* ---- Periodic functions ---- */

/* sin(r + n pi/2) is sin(r), cos(r), -sin(r) and -cos(r) in turn, and the cosine is one quarter turn further on. */
static Number emit_sin_or_cos(const Maths *m, Opcode code, Number x)
{
    const Format *format = m->format;
    Number size = magnitude(m, x);
    Reduction parts = reduce(m, size, format->half_pi, 4, code == OP_COS);
    Number r = parts.remainder;
    Number square = mul(m, r, r);
    Number cube = mul(m, square, r);
    Number sin_r = mul_add(m, evaluate(m, &format->sin, square), cube, r);
    Number cos_r = mul_add(m, evaluate(m, &format->cos, square), square, number(m, 1));

    LLVMValueRef odd_bit = LLVMBuildShl(m->b, parts.quotient, integer(m, format->bits - 1), "");
    Number result = choose(m, LLVMBuildICmp(m->b, LLVMIntSLT, odd_bit, integer(m, 0), ""), cos_r, sin_r);

    LLVMValueRef flip = LLVMBuildShl(m->b, parts.quotient, integer(m, format->bits - 2), "");
    if (code == OP_SIN)
        flip = LLVMBuildXor(m->b, flip, bits_of(m, x), "");
    flip = LLVMBuildAnd(m->b, flip, bits_of(m, number(m, -0.0)), "");
    result = from_bits(m, LLVMBuildXor(m->b, bits_of(m, result), flip, ""));
    return libm_where(m, compare(m, size, LLVMRealOGT, format->reduction_limit), result, code, &x);
}

/* fmod's remainder has the dividend's sign, and ours has the divisor's, even if it is 0. */
static Number emit_mod(const Maths *m, const Number *operands)
{
    Number y = operands[1];
    Number r = call_libm(m, OP_MOD, operands);
    Number signed_like_y = with_sign_of(m, r, y);

    return choose(m, LLVMBuildFCmp(m->b, LLVMRealOEQ, r, signed_like_y, ""), signed_like_y, add(m, r, y));
}

/* ---- Choosing ---- */

static Number emit_inline(const Maths *m, Opcode code, const Number *operands)
{
    Number x = operands[0];

    switch (code) {
    case OP_EXP: return emit_exp(m, x);
    case OP_EXPM1: return emit_expm1(m, x);
    case OP_TANH: return emit_tanh(m, x);
    case OP_SIGMOID: return emit_sigmoid(m, x);
    case OP_ERF: return emit_erf(m, x);
    case OP_ERFC: return emit_erfc(m, x);
    case OP_LOG: return emit_log(m, x);
    case OP_LOG1P: return emit_log1p(m, x);
    case OP_SIN:
    case OP_COS: return emit_sin_or_cos(m, code, x);
    case OP_MOD: return emit_mod(m, operands);
    case OP_POW: return m->dtype == DT_F32 ? emit_f32_pow(m, operands) : call_libm(m, code, operands);
    default: return call_libm(m, code, operands);
    }
}

static void write_function(Emitter *e, const void *argument)
{
    Opcode code = *(const Opcode *)argument;
    Number operands[2];
    Maths m = take_operands(e, code, operands);

    LLVMBuildRet(m.b, emit_inline(&m, code, operands));
}

/* Whether an op is in a loop, and in no map, so that each trip is likely to wait for the one before. */
static bool is_in_sequence(const Op *op)
{
    bool in_loop = false;
    for (op = op->block->parent; op && op->code != OP_MAP; op = op->block->parent)
        in_loop |= op->code == OP_LOOP;
    return in_loop && !op;
}

LLVMValueRef emit_maths(Emitter *e, Opcode code, DType dtype, const LLVMValueRef *operands)
{
    Maths m = maths_for(e, dtype, llvm_lanes(operands[0]));
    if (e->libm) /* a kernel makes no calls */
        return emit_inline(&m, code, operands);

    /* libm's tables, which vectors cannot use, give these two a shorter latency than the long polynomials have. */
    if (e->optimise && dtype == DT_F64 && (code == OP_EXP || code == OP_LOG) && is_in_sequence(e->op))
        return call_libm(&m, code, operands);

    /* A call is quicker to compile, but it spills every vector register. Only pow is long enough to hide that.
     * LLVM's register allocator is quadratic in the rare branches of a function. */
    enum { MOST_INLINE = 48 };
    bool branches = code == OP_SIN || code == OP_COS;
    if (e->optimise && code != OP_POW && (!branches || e->frame->rare_branches++ < MOST_INLINE))
        return emit_inline(&m, code, operands);
    return call_shared(&m, "maths", write_function, code, operands);
}
