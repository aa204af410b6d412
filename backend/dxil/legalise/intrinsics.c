/* Replaces LLVM's intrinsics: by a dx.op operation where there is one for the type, and otherwise by instructions. */
#include "backend/dxil/legalise/rewriter.h"

#include <math.h>

typedef struct Intrinsic Intrinsic;

/* A call, with its first three arguments. */
typedef struct {
    Rewriter *r;
    LLVMBuilderRef llvm;
    const Intrinsic *intrinsic;
    LLVMValueRef call, x, y, z;
    LLVMTypeRef type; /* of x */
    unsigned bits;
} Call;

/* Builds the call's value. Returns NULL if it cannot. */
typedef LLVMValueRef Expansion(const Call *c);

struct Intrinsic {
    const char *name; /* after "llvm.", and without its types */
    Expansion *expand;
    DxilOp op;
    int variant; /* tells apart the intrinsics that share an expansion */
};

static LLVMValueRef number(const Call *c, uint64_t value)
{
    return constant_like(c->x, value);
}

static LLVMValueRef choose(const Call *c, LLVMValueRef condition, LLVMValueRef if_true, LLVMValueRef if_false)
{
    return LLVMBuildSelect(c->llvm, condition, if_true, if_false, "");
}

static LLVMValueRef is_negative(const Call *c, LLVMValueRef value)
{
    return LLVMBuildICmp(c->llvm, LLVMIntSLT, value, constant_like(value, 0), "");
}

static bool has_op(const Call *c, DxilOp op)
{
    const DxilOptions *options = c->r->shader->options;
    return op != DXIL_NO_OP && dxil_op_has_overload(op, c->type, options->model) &&
           (c->bits != 16 || options->native_16bit);
}

static LLVMValueRef call_op(const Call *c, DxilOp op, LLVMValueRef x)
{
    LLVMValueRef result = DXIL_CALL(c->llvm, op, c->type, x, c->y, c->z);
    if (LLVMCanValueUseFastMathFlags(c->call))
        LLVMSetFastMathFlags(result, LLVMGetFastMathFlags(c->call));
    return result;
}

/* ---- Integers ---- */

static LLVMValueRef expand_extreme(const Call *c)
{
    return choose(c, LLVMBuildICmp(c->llvm, (LLVMIntPredicate)c->intrinsic->variant, c->x, c->y, ""), c->x, c->y);
}

static LLVMValueRef expand_abs(const Call *c)
{
    LLVMValueRef negated = LLVMBuildNeg(c->llvm, c->x, "");
    return choose(c, is_negative(c, c->x), negated, c->x);
}

/* The variant is the predicate "greater than". */
static LLVMValueRef expand_three_way(const Call *c)
{
    LLVMValueRef is_greater = LLVMBuildICmp(c->llvm, (LLVMIntPredicate)c->intrinsic->variant, c->x, c->y, "");
    LLVMValueRef is_less = LLVMBuildICmp(c->llvm, (LLVMIntPredicate)c->intrinsic->variant, c->y, c->x, "");
    return choose(c, is_less, constant_like(c->call, UINT64_MAX),
                  LLVMBuildZExt(c->llvm, is_greater, LLVMTypeOf(c->call), ""));
}

/* Shifts x:y. The far half moves by 1 and then by the rest, since a shift by the whole width is undefined. */
static LLVMValueRef expand_funnel_shift(const Call *c)
{
    bool is_left = c->intrinsic->variant == LLVMShl;
    if (c->bits == 1)
        return is_left ? c->x : c->y;
    LLVMOpcode toward = is_left ? LLVMShl : LLVMLShr, away = is_left ? LLVMLShr : LLVMShl;
    LLVMValueRef count = LLVMBuildURem(c->llvm, c->z, number(c, c->bits), "");
    LLVMValueRef rest = LLVMBuildSub(c->llvm, number(c, c->bits - 1), count, "");
    LLVMValueRef near = LLVMBuildBinOp(c->llvm, toward, is_left ? c->x : c->y, count, "");
    LLVMValueRef far = LLVMBuildBinOp(c->llvm, away, is_left ? c->y : c->x, number(c, 1), "");
    return LLVMBuildOr(c->llvm, near, LLVMBuildBinOp(c->llvm, away, far, rest, ""), "");
}

/* Reverses the order of fields, whose width is the variant. */
static LLVMValueRef expand_reverse(const Call *c)
{
    unsigned width = (unsigned)c->intrinsic->variant;
    LLVMValueRef result = number(c, 0);
    for (unsigned at = 0; at < c->bits; at += width) {
        LLVMValueRef field = LLVMBuildLShr(c->llvm, c->x, number(c, at), "");
        field = LLVMBuildAnd(c->llvm, field, number(c, (1U << width) - 1), "");
        result = LLVMBuildOr(c->llvm, result, LLVMBuildShl(c->llvm, field, number(c, c->bits - width - at), ""), "");
    }
    return result;
}

/* Adds neighbouring fields of 1 bit, then of 2, and so on. */
static LLVMValueRef count_ones(const Call *c, LLVMValueRef value)
{
    for (unsigned width = 1; width < c->bits; width *= 2) {
        LLVMValueRef even_fields = number(c, UINT64_MAX / ((1ULL << width) + 1));
        LLVMValueRef odd = LLVMBuildAnd(c->llvm, LLVMBuildLShr(c->llvm, value, number(c, width), ""), even_fields, "");
        value = LLVMBuildAdd(c->llvm, LLVMBuildAnd(c->llvm, value, even_fields, ""), odd, "");
    }
    return value;
}

static LLVMValueRef expand_count_ones(const Call *c)
{
    return count_ones(c, c->x);
}

/* Smears each one across the bits on one side of it, with the shift that is the variant. The zeros asked for remain. */
static LLVMValueRef expand_count_zeros(const Call *c)
{
    LLVMValueRef value = c->x;
    for (unsigned width = 1; width < c->bits; width *= 2) {
        LLVMValueRef moved = LLVMBuildBinOp(c->llvm, (LLVMOpcode)c->intrinsic->variant, value, number(c, width), "");
        value = LLVMBuildOr(c->llvm, value, moved, "");
    }
    return count_ones(c, LLVMBuildNot(c->llvm, value, ""));
}

/* ---- Overflow. The variant is the opcode, and the name's first letter says whether it is signed. ---- */

static bool is_signed(const Call *c)
{
    return c->intrinsic->name[0] == 's';
}

/* Whether dividing the product by x fails to give y back. A signed -1 is no safe divisor, and overflows only MIN. */
static LLVMValueRef product_overflows(const Call *c, LLVMValueRef product)
{
    LLVMValueRef is_zero = LLVMBuildICmp(c->llvm, LLVMIntEQ, c->x, number(c, 0), "");
    LLVMValueRef is_minus_one = LLVMBuildICmp(c->llvm, LLVMIntEQ, c->x, number(c, UINT64_MAX), "");
    LLVMValueRef is_unsafe = is_signed(c) ? LLVMBuildOr(c->llvm, is_zero, is_minus_one, "") : is_zero;
    LLVMValueRef divisor = choose(c, is_unsafe, number(c, 1), c->x);
    LLVMValueRef quotient = LLVMBuildBinOp(c->llvm, is_signed(c) ? LLVMSDiv : LLVMUDiv, product, divisor, "");
    LLVMValueRef differs = LLVMBuildICmp(c->llvm, LLVMIntNE, quotient, c->y, "");
    LLVMValueRef is_least = LLVMBuildICmp(c->llvm, LLVMIntEQ, c->y, number(c, 1ULL << (c->bits - 1)), "");
    return choose(c, is_unsafe, LLVMBuildAnd(c->llvm, is_minus_one, is_least, ""), differs);
}

static LLVMValueRef overflows(const Call *c, LLVMValueRef result)
{
    LLVMOpcode opcode = (LLVMOpcode)c->intrinsic->variant;
    if (opcode == LLVMMul)
        return product_overflows(c, result);
    if (!is_signed(c))
        return LLVMBuildICmp(c->llvm, opcode == LLVMAdd ? LLVMIntULT : LLVMIntUGT, result, c->x, "");
    /* The result lies on the wrong side of x for the sign of y. */
    LLVMValueRef went_back = LLVMBuildICmp(c->llvm, opcode == LLVMAdd ? LLVMIntSLT : LLVMIntSGT, result, c->x, "");
    return LLVMBuildXor(c->llvm, went_back, is_negative(c, c->y), "");
}

static LLVMValueRef expand_with_overflow(const Call *c)
{
    LLVMValueRef result = LLVMBuildBinOp(c->llvm, (LLVMOpcode)c->intrinsic->variant, c->x, c->y, "");
    LLVMValueRef pair = LLVMBuildInsertValue(c->llvm, LLVMGetPoison(LLVMTypeOf(c->call)), result, 0, "");
    return LLVMBuildInsertValue(c->llvm, pair, overflows(c, result), 1, "");
}

static LLVMValueRef expand_saturating(const Call *c)
{
    LLVMValueRef result = LLVMBuildBinOp(c->llvm, (LLVMOpcode)c->intrinsic->variant, c->x, c->y, "");
    uint64_t least = 1ULL << (c->bits - 1);
    LLVMValueRef limit = is_signed(c) ? choose(c, is_negative(c, c->x), number(c, least), number(c, least - 1))
                                      : number(c, c->intrinsic->variant == LLVMAdd ? UINT64_MAX : 0);
    return choose(c, overflows(c, result), limit, result);
}

/* ---- Floats ---- */

static LLVMValueRef bits_of(const Call *c, LLVMValueRef value)
{
    return LLVMBuildBitCast(c->llvm, value, LLVMIntTypeInContext(c->r->shader->context, c->bits), "");
}

/* A double is split, since i64 is a feature that a device may lack. */
static LLVMValueRef has_sign(const Call *c, LLVMValueRef value)
{
    if (c->bits < 64)
        return is_negative(c, bits_of(c, value));
    return is_negative(c, LLVMBuildExtractValue(c->llvm, DXIL_CALL(c->llvm, DXIL_SPLIT_DOUBLE, c->type, value), 1, ""));
}

static LLVMValueRef expand_copysign(const Call *c)
{
    if (!has_op(c, DXIL_FABS))
        return NULL;
    LLVMValueRef magnitude = DXIL_CALL(c->llvm, DXIL_FABS, c->type, c->x);
    LLVMValueRef negated = LLVMBuildFSub(c->llvm, LLVMConstReal(c->type, -0.0), magnitude, "");
    return choose(c, has_sign(c, c->y), negated, magnitude);
}

/* Unlike DXIL's, these keep a NaN, and put -0 below 0. The variant is the predicate under which x wins. */
static LLVMValueRef expand_float_extreme(const Call *c)
{
    LLVMRealPredicate wins = (LLVMRealPredicate)c->intrinsic->variant;
    LLVMValueRef is_better = LLVMBuildFCmp(c->llvm, wins, c->x, c->y, "");
    LLVMValueRef is_nan = LLVMBuildFCmp(c->llvm, LLVMRealUNO, c->x, c->x, "");
    LLVMValueRef is_tied = LLVMBuildFCmp(c->llvm, LLVMRealOEQ, c->x, c->y, "");
    LLVMValueRef wins_tie = has_sign(c, wins == LLVMRealOLT ? c->x : c->y);
    return choose(c, choose(c, is_tied, wins_tie, LLVMBuildOr(c->llvm, is_better, is_nan, "")), c->x, c->y);
}

static LLVMValueRef expand_exp(const Call *c)
{
    if (!has_op(c, DXIL_EXP2))
        return NULL;
    return call_op(c, DXIL_EXP2, LLVMBuildFMul(c->llvm, c->x, LLVMConstReal(c->type, M_LOG2E), ""));
}

/* LLVM makes ldexp(1, n) of exp2(n). With another factor, the power alone could overflow. */
static LLVMValueRef expand_ldexp(const Call *c)
{
    if (!has_op(c, DXIL_EXP2) || c->x != LLVMConstReal(c->type, 1))
        return NULL;
    return call_op(c, DXIL_EXP2, LLVMBuildSIToFP(c->llvm, c->y, c->type, ""));
}

static LLVMValueRef expand_log(const Call *c)
{
    if (!has_op(c, DXIL_LOG2))
        return NULL;
    return LLVMBuildFMul(c->llvm, call_op(c, DXIL_LOG2, c->x), LLVMConstReal(c->type, M_LN2), "");
}

/* Each class of float is a range of bit patterns, for one sign or for both. */
static LLVMValueRef expand_class_test(const Call *c)
{
    enum { POSITIVE = 1, NEGATIVE = 2 };
    uint64_t normal = 1ULL << (c->bits == 16 ? 10 : c->bits == 32 ? 23 : 52), sign = 1ULL << (c->bits - 1);
    uint64_t infinity = sign - normal, quiet = infinity + normal / 2;
    const struct {
        uint64_t first, end;
        unsigned if_positive, if_negative; /* the bits of the test */
    } classes[] = {{0, 1, 6, 5},
                   {1, normal, 7, 4},
                   {normal, infinity, 8, 3},
                   {infinity, infinity + 1, 9, 2},
                   {infinity + 1, quiet, 0, 0},
                   {quiet, sign, 1, 1}};

    uint64_t test = LLVMConstIntGetZExtValue(c->y);
    LLVMValueRef bits = bits_of(c, c->x), magnitude = LLVMBuildAnd(c->llvm, bits, constant_like(bits, sign - 1), "");
    LLVMValueRef result = constant_like(c->call, false);
    for (size_t i = 0; i < sizeof classes / sizeof *classes; i++) {
        uint64_t signs = (test >> classes[i].if_positive & 1) | (test >> classes[i].if_negative & 1) << 1;
        if (!signs)
            continue;
        LLVMValueRef first = constant_like(bits, classes[i].first + (signs == NEGATIVE ? sign : 0));
        LLVMValueRef place = LLVMBuildSub(c->llvm, signs == (POSITIVE | NEGATIVE) ? magnitude : bits, first, "");
        LLVMValueRef size = constant_like(bits, classes[i].end - classes[i].first);
        result = LLVMBuildOr(c->llvm, LLVMBuildICmp(c->llvm, LLVMIntULT, place, size, ""), result, "");
    }
    return result;
}

/* ---- Calls ---- */

static const Intrinsic intrinsics[] = {
    {"umin", expand_extreme, DXIL_UMIN, LLVMIntULT},
    {"umax", expand_extreme, DXIL_UMAX, LLVMIntUGT},
    {"smin", expand_extreme, DXIL_SMIN, LLVMIntSLT},
    {"smax", expand_extreme, DXIL_SMAX, LLVMIntSGT},
    {"abs", expand_abs, DXIL_NO_OP, 0},
    {"ucmp", expand_three_way, DXIL_NO_OP, LLVMIntUGT},
    {"scmp", expand_three_way, DXIL_NO_OP, LLVMIntSGT},
    {"fshl", expand_funnel_shift, DXIL_NO_OP, LLVMShl},
    {"fshr", expand_funnel_shift, DXIL_NO_OP, LLVMLShr},
    {"bswap", expand_reverse, DXIL_NO_OP, 8},
    {"bitreverse", expand_reverse, DXIL_NO_OP, 1},
    {"ctpop", expand_count_ones, DXIL_NO_OP, 0},
    {"ctlz", expand_count_zeros, DXIL_NO_OP, LLVMLShr},
    {"cttz", expand_count_zeros, DXIL_NO_OP, LLVMShl},
    {"uadd.sat", expand_saturating, DXIL_NO_OP, LLVMAdd},
    {"sadd.sat", expand_saturating, DXIL_NO_OP, LLVMAdd},
    {"usub.sat", expand_saturating, DXIL_NO_OP, LLVMSub},
    {"ssub.sat", expand_saturating, DXIL_NO_OP, LLVMSub},
    {"uadd.with.overflow", expand_with_overflow, DXIL_NO_OP, LLVMAdd},
    {"sadd.with.overflow", expand_with_overflow, DXIL_NO_OP, LLVMAdd},
    {"usub.with.overflow", expand_with_overflow, DXIL_NO_OP, LLVMSub},
    {"ssub.with.overflow", expand_with_overflow, DXIL_NO_OP, LLVMSub},
    {"umul.with.overflow", expand_with_overflow, DXIL_NO_OP, LLVMMul},
    {"smul.with.overflow", expand_with_overflow, DXIL_NO_OP, LLVMMul},

    {"copysign", expand_copysign, DXIL_NO_OP, 0},
    {"minimum", expand_float_extreme, DXIL_NO_OP, LLVMRealOLT},
    {"maximum", expand_float_extreme, DXIL_NO_OP, LLVMRealOGT},
    {"is.fpclass", expand_class_test, DXIL_NO_OP, 0},
    {"exp", expand_exp, DXIL_NO_OP, 0},
    {"ldexp", expand_ldexp, DXIL_NO_OP, 0},
    {"log", expand_log, DXIL_NO_OP, 0},
    {"minnum", .op = DXIL_FMIN},
    {"maxnum", .op = DXIL_FMAX},
    {"fabs", .op = DXIL_FABS},
    {"fmuladd", .op = DXIL_MAD},
    {"fma", .op = DXIL_FMA},
    {"sqrt", .op = DXIL_SQRT},
    {"exp2", .op = DXIL_EXP2},
    {"log2", .op = DXIL_LOG2},
    {"sin", .op = DXIL_SIN},
    {"cos", .op = DXIL_COS},
    {"tan", .op = DXIL_TAN},
    {"asin", .op = DXIL_ASIN},
    {"acos", .op = DXIL_ACOS},
    {"atan", .op = DXIL_ATAN},
    {"sinh", .op = DXIL_SINH},
    {"cosh", .op = DXIL_COSH},
    {"tanh", .op = DXIL_TANH},
    {"floor", .op = DXIL_FLOOR},
    {"ceil", .op = DXIL_CEIL},
    {"trunc", .op = DXIL_TRUNC},
    {"roundeven", .op = DXIL_ROUND_EVEN},
    {"rint", .op = DXIL_ROUND_EVEN},
    {"nearbyint", .op = DXIL_ROUND_EVEN},
};

static bool is_hint(LLVMValueRef call)
{
    return calls_intrinsic(call, "assume") || calls_intrinsic(call, "lifetime") ||
           calls_intrinsic(call, "experimental.noalias.scope.decl") || calls_intrinsic(call, "donothing");
}

static LLVMValueRef expand(Rewriter *r, const Intrinsic *intrinsic, LLVMValueRef call)
{
    LLVMValueRef arguments[3] = {0};
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call) && i < 3; i++)
        arguments[i] = LLVMGetOperand(call, i);
    LLVMTypeRef type = LLVMTypeOf(arguments[0]);
    Call c = {r, r->llvm, intrinsic, call, arguments[0], arguments[1], arguments[2], type, dxil_scalar_bits(type)};
    if (c.bits == 0 || c.bits > 64)
        return NULL;

    rewrite_before(r, call);
    if (has_op(&c, intrinsic->op))
        return call_op(&c, intrinsic->op, c.x);
    return intrinsic->expand ? intrinsic->expand(&c) : NULL;
}

static void legalise_call(Rewriter *r, LLVMValueRef call)
{
    for (size_t i = 0; i < sizeof intrinsics / sizeof *intrinsics; i++) {
        LLVMValueRef value = calls_intrinsic(call, intrinsics[i].name) ? expand(r, &intrinsics[i], call) : NULL;
        if (value) {
            rewrite_replace(call, value);
            return;
        }
    }
    if (calls_intrinsic(call, "expect"))
        rewrite_replace(call, LLVMGetOperand(call, 0));
    else if (is_hint(call))
        rewrite_replace(call, NULL);
}

void legalise_intrinsics(Rewriter *r)
{
    FOR_EACH_INSTRUCTION (instruction, &r->flow) {
        if (LLVMIsAIntrinsicInst(instruction))
            legalise_call(r, instruction);
    }
}
