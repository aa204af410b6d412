/* The elementwise ops, as ir/scalar.c defines them. The code has no branch but for errors, so it suits any lanes. */
#include "backend/llvm/elementwise.h"

#include "backend/llvm/maths.h"
#include "ir/scalar.h"

#include <math.h>

/* Whether a float comparison tests for NaN, infinity or one exact number, and if so its usual result. */
static bool tests_for_exception(LLVMValueRef condition, bool *usual)
{
    if (!LLVMIsAFCmpInst(condition) || llvm_lanes(condition) > 1)
        return false;
    LLVMRealPredicate predicate = LLVMGetFCmpPredicate(condition);
    LLVMValueRef other = LLVMGetOperand(condition, 1);
    *usual = predicate == LLVMRealUNE || predicate == LLVMRealOLT;
    if (predicate == LLVMRealOLT)
        return other == llvm_float(LLVMTypeOf(other), INFINITY);
    return predicate == LLVMRealUNO ||
           ((predicate == LLVMRealOEQ || predicate == LLVMRealUNE) && LLVMIsConstant(other));
}

/* A select that is predictable becomes a branch, which takes its test off the critical path of a scalar loop. */
static LLVMValueRef select_of(Emitter *e, LLVMValueRef condition, LLVMValueRef x, LLVMValueRef y)
{
    LLVMValueRef select = LLVMBuildSelect(e->builder, condition, x, y, "");
    bool usual;
    if (e->optimise && tests_for_exception(condition, &usual))
        mark_usual_outcome(e, select, usual);
    return select;
}

static LLVMValueRef int_like(LLVMValueRef model, int64_t value)
{
    return llvm_int(LLVMTypeOf(model), value);
}

static LLVMValueRef compare_with(Emitter *e, LLVMIntPredicate predicate, LLVMValueRef x, int64_t value)
{
    return LLVMBuildICmp(e->builder, predicate, x, int_like(x, value), "");
}

/* ---- Floats ---- */

/* x86's own max and min give the second operand if either is NaN, so only the first needs a test. */
static LLVMValueRef float_extreme(Emitter *e, LLVMRealPredicate wins, LLVMValueRef x, LLVMValueRef y)
{
    if (LLVMIsConstant(y) && !LLVMIsConstant(x)) {
        LLVMValueRef loses = LLVMBuildFCmp(e->builder, wins == LLVMRealOGT ? LLVMRealOLE : LLVMRealOGE, x, y, "");
        LLVMValueRef is_number = LLVMBuildFCmp(e->builder, LLVMRealORD, y, y, "");
        if (is_number == int_like(is_number, 1))
            return select_of(e, loses, y, x);
    }
    LLVMValueRef winner = select_of(e, LLVMBuildFCmp(e->builder, wins, x, y, ""), x, y);
    /* With x for the NaN, LLVM would merge the two selects, and lose the one instruction that the first is. */
    return select_of(e, LLVMBuildFCmp(e->builder, LLVMRealUNO, x, x, ""), llvm_float(LLVMTypeOf(x), NAN), winner);
}

static LLVMValueRef float_scale(Emitter *e, LLVMValueRef x, LLVMValueRef y)
{
    LLVMValueRef zero = LLVMConstNull(LLVMTypeOf(x));
    LLVMValueRef x_counts = LLVMBuildFCmp(e->builder, LLVMRealUNE, x, zero, "");
    LLVMValueRef y_counts = LLVMBuildFCmp(e->builder, LLVMRealUNE, y, zero, "");
    LLVMValueRef product = LLVMBuildFMul(e->builder, x, y, "");
    return select_of(e, LLVMBuildAnd(e->builder, x_counts, y_counts, ""), product, zero);
}

/* Decided here, so that LLVM's constant folding rounds as the processor does. */
static LLVMValueRef float_fma(Emitter *e, LLVMValueRef x, LLVMValueRef y, LLVMValueRef z)
{
    if (e->target->has_fma)
        return emit_intrinsic(e, "llvm.fmuladd", ARGS(x, y, z));
    return LLVMBuildFAdd(e->builder, LLVMBuildFMul(e->builder, x, y, ""), z, "");
}

static LLVMValueRef float_op(Emitter *e, Opcode code, DType dtype, LLVMValueRef x, LLVMValueRef y)
{
    LLVMBuilderRef b = e->builder;
    switch (code) {
    case OP_NEG: return LLVMBuildFNeg(b, x, "");
    case OP_ADD: return LLVMBuildFAdd(b, x, y, "");
    case OP_SUB: return LLVMBuildFSub(b, x, y, "");
    case OP_MUL: return LLVMBuildFMul(b, x, y, "");
    case OP_DIV: return LLVMBuildFDiv(b, x, y, "");
    case OP_ABS: return emit_intrinsic(e, "llvm.fabs", &x, 1);
    case OP_MIN: return float_extreme(e, LLVMRealOLT, x, y);
    case OP_MAX: return float_extreme(e, LLVMRealOGT, x, y);
    case OP_SCALE: return float_scale(e, x, y);
    case OP_EQ: return LLVMBuildFCmp(b, LLVMRealOEQ, x, y, "");
    case OP_NE: return LLVMBuildFCmp(b, LLVMRealUNE, x, y, "");
    case OP_LT: return LLVMBuildFCmp(b, LLVMRealOLT, x, y, "");
    case OP_LE: return LLVMBuildFCmp(b, LLVMRealOLE, x, y, "");
    case OP_FLOOR: return emit_intrinsic(e, "llvm.floor", &x, 1);
    case OP_CEIL: return emit_intrinsic(e, "llvm.ceil", &x, 1);
    case OP_ROUND: return emit_intrinsic(e, "llvm.rint", &x, 1);
    case OP_SQRT: return emit_intrinsic(e, "llvm.sqrt", &x, 1);
    case OP_RSQRT: return LLVMBuildFDiv(b, llvm_float(LLVMTypeOf(x), 1), emit_intrinsic(e, "llvm.sqrt", &x, 1), "");
    default: return emit_maths(e, code, dtype, (LLVMValueRef[]){x, y});
    }
}

/* ---- Integers ---- */

static bool is_signed(DType dtype)
{
    return dtype == DT_I32 || dtype == DT_I64;
}

/* Whether all lanes are one constant, and which. */
static bool is_known_number(LLVMValueRef x, DType dtype, int64_t *number)
{
    LLVMValueRef first = LLVMIsConstant(x) && llvm_lanes(x) > 1 ? LLVMGetAggregateElement(x, 0) : x;
    if (!first || !llvm_is_known(first, number) || x != int_like(x, *number))
        return false;
    *number = scalar_convert((Scalar){.i = *number}, dtype, dtype).i;
    return true;
}

static void check_operands(Emitter *e, LLVMValueRef holds, const char *message, DType dtype, LLVMValueRef x,
                           LLVMValueRef y)
{
    LLVMValueRef wide_x = emit_convert(e, x, dtype, DT_I64);
    emit_check(e, holds, message, ARGS(wide_x, emit_convert(e, y, dtype, DT_I64)));
}

/* Rounds down by flipping a negative dividend, which leaves an unsigned division that LLVM turns into a product. */
static LLVMValueRef divide_by_positive(Emitter *e, DType dtype, LLVMValueRef x, int64_t divisor)
{
    LLVMBuilderRef b = e->builder;
    if (!is_signed(dtype))
        return LLVMBuildUDiv(b, x, int_like(x, divisor), "");
    if ((divisor & (divisor - 1)) == 0)
        return LLVMBuildAShr(b, x, int_like(x, __builtin_ctzll(divisor)), "");
    LLVMValueRef sign = LLVMBuildAShr(b, x, int_like(x, 8 * dtype_bytes(dtype) - 1), "");
    return LLVMBuildXor(b, LLVMBuildUDiv(b, LLVMBuildXor(b, x, sign, ""), int_like(x, divisor), ""), sign, "");
}

static LLVMValueRef integer_divide(Emitter *e, DType dtype, LLVMValueRef x, LLVMValueRef y)
{
    LLVMBuilderRef b = e->builder;
    int64_t divisor;
    if (is_known_number(y, dtype, &divisor) && divisor > 0)
        return divide_by_positive(e, dtype, x, divisor);

    LLVMValueRef is_valid = compare_with(e, LLVMIntNE, y, 0);
    check_operands(e, is_valid, "integer division of {} by zero", dtype, x, y);
    y = select_of(e, is_valid, y, int_like(y, 1)); /* for the lanes that are not in use */
    if (!is_signed(dtype))
        return LLVMBuildUDiv(b, x, y, "");

    LLVMValueRef negates = compare_with(e, LLVMIntEQ, y, -1); /* the least integer over -1 would trap */
    x = select_of(e, negates, LLVMBuildNeg(b, x, ""), x);
    y = select_of(e, negates, int_like(y, 1), y);
    LLVMValueRef quotient = LLVMBuildSDiv(b, x, y, "");
    LLVMValueRef is_inexact = LLVMBuildICmp(b, LLVMIntNE, LLVMBuildMul(b, quotient, y, ""), x, "");
    LLVMValueRef is_negative = compare_with(e, LLVMIntSLT, LLVMBuildXor(b, x, y, ""), 0);
    LLVMValueRef rounded_up = LLVMBuildAnd(b, is_inexact, is_negative, "");
    return LLVMBuildSub(b, quotient, LLVMBuildZExt(b, rounded_up, LLVMTypeOf(x), ""), "");
}

static LLVMValueRef integer_modulo(Emitter *e, DType dtype, LLVMValueRef x, LLVMValueRef y)
{
    int64_t divisor;
    if (is_known_number(y, dtype, &divisor) && divisor > 0 && (divisor & (divisor - 1)) == 0)
        return LLVMBuildAnd(e->builder, x, int_like(x, divisor - 1), "");
    return LLVMBuildSub(e->builder, x, LLVMBuildMul(e->builder, integer_divide(e, dtype, x, y), y, ""), "");
}

/* Squares and multiplies, until no lane has a bit of its exponent left. */
static LLVMValueRef integer_power(Emitter *e, DType dtype, LLVMValueRef x, LLVMValueRef y)
{
    LLVMBuilderRef b = e->builder;
    LLVMValueRef one = int_like(x, 1);
    int64_t known;
    if (is_known_number(y, dtype, &known) && known >= 0) {
        LLVMValueRef power = one;
        for (; known; known >>= 1, x = LLVMBuildMul(b, x, x, ""))
            power = known & 1 ? LLVMBuildMul(b, power, x, "") : power;
        return power;
    }
    if (is_signed(dtype))
        check_operands(e, compare_with(e, LLVMIntSGE, y, 0), "the integer {} is raised to the negative power {}", dtype,
                       x, y);

    LLVMBasicBlockRef blocks[] = {LLVMGetInsertBlock(b), emit_block(e, "power")}, exit = emit_block(e, "power.end");
    LLVMBuildBr(b, blocks[1]);
    LLVMPositionBuilderAtEnd(b, blocks[1]);
    LLVMValueRef power = LLVMBuildPhi(b, LLVMTypeOf(x), "");
    LLVMValueRef base = LLVMBuildPhi(b, LLVMTypeOf(x), "");
    LLVMValueRef exponent = LLVMBuildPhi(b, LLVMTypeOf(x), "");
    LLVMValueRef is_odd = LLVMBuildTrunc(b, exponent, llvm_type_like(e->i1, x), "");
    LLVMValueRef product = LLVMBuildMul(b, power, select_of(e, is_odd, base, one), "");
    LLVMValueRef rest = LLVMBuildLShr(b, exponent, one, "");
    LLVMAddIncoming(power, (LLVMValueRef[]){one, product}, blocks, 2);
    LLVMAddIncoming(base, (LLVMValueRef[]){x, LLVMBuildMul(b, base, base, "")}, blocks, 2);
    LLVMAddIncoming(exponent, (LLVMValueRef[]){y, rest}, blocks, 2);
    LLVMBuildCondBr(b, emit_any(e, compare_with(e, LLVMIntNE, rest, 0)), blocks[1], exit);
    LLVMPositionBuilderAtEnd(b, exit);
    return product;
}

static LLVMValueRef integer_shift(Emitter *e, Opcode code, DType dtype, LLVMValueRef x, LLVMValueRef y)
{
    int width = 8 * dtype_bytes(dtype);
    LLVMValueRef fits = compare_with(e, LLVMIntULT, y, width);
    LLVMValueRef count = select_of(e, fits, y, int_like(y, width - 1));
    if (code == OP_SHR && is_signed(dtype))
        return LLVMBuildAShr(e->builder, x, count, "");
    LLVMValueRef shifted = LLVMBuildBinOp(e->builder, code == OP_SHL ? LLVMShl : LLVMLShr, x, count, "");
    return fits == int_like(fits, 1) ? shifted : select_of(e, fits, shifted, int_like(x, 0));
}

static LLVMValueRef integer_op(Emitter *e, Opcode code, DType dtype, LLVMValueRef x, LLVMValueRef y)
{
    LLVMBuilderRef b = e->builder;
    bool has_sign = is_signed(dtype);
    switch (code) {
    case OP_NEG: return LLVMBuildNeg(b, x, "");
    case OP_ADD: return LLVMBuildAdd(b, x, y, "");
    case OP_SUB: return LLVMBuildSub(b, x, y, "");
    case OP_MUL: return LLVMBuildMul(b, x, y, "");
    case OP_DIV: return integer_divide(e, dtype, x, y);
    case OP_MOD: return integer_modulo(e, dtype, x, y);
    case OP_POW: return integer_power(e, dtype, x, y);
    case OP_ABS: return has_sign ? emit_intrinsic(e, "llvm.abs", ARGS(x, llvm_int(e->i1, 0))) : x;
    case OP_MIN: return select_of(e, LLVMBuildICmp(b, has_sign ? LLVMIntSLT : LLVMIntULT, x, y, ""), x, y);
    case OP_MAX: return select_of(e, LLVMBuildICmp(b, has_sign ? LLVMIntSGT : LLVMIntUGT, x, y, ""), x, y);
    case OP_AND: return LLVMBuildAnd(b, x, y, "");
    case OP_OR: return LLVMBuildOr(b, x, y, "");
    case OP_XOR: return LLVMBuildXor(b, x, y, "");
    case OP_SHL:
    case OP_SHR: return integer_shift(e, code, dtype, x, y);
    case OP_EQ: return LLVMBuildICmp(b, LLVMIntEQ, x, y, "");
    case OP_NE: return LLVMBuildICmp(b, LLVMIntNE, x, y, "");
    case OP_LT: return LLVMBuildICmp(b, has_sign ? LLVMIntSLT : LLVMIntULT, x, y, "");
    case OP_LE: return LLVMBuildICmp(b, has_sign ? LLVMIntSLE : LLVMIntULE, x, y, "");
    default: /* bound */ check_operands(e, LLVMBuildICmp(b, LLVMIntULT, x, y, ""), OUT_OF_RANGE, dtype, x, y); return x;
    }
}

LLVMValueRef emit_elementwise(Emitter *e, Opcode code, DType dtype, LLVMValueRef x, LLVMValueRef y)
{
    if (dtype == DT_BOOL && (code == OP_MIN || code == OP_MAX))
        code = code == OP_MIN ? OP_AND : OP_OR;
    return dtype_is_float(dtype) ? float_op(e, code, dtype, x, y) : integer_op(e, code, dtype, x, y);
}

/* ---- Conversions ---- */

static LLVMValueRef cast(Emitter *e, LLVMOpcode how, LLVMValueRef x, LLVMTypeRef element)
{
    return LLVMBuildCast(e->builder, how, x, llvm_type_like(element, x), "");
}

static LLVMValueRef half_to_f32(Emitter *e, LLVMValueRef bits, DType from)
{
    if (from == DT_F16)
        return cast(e, LLVMFPExt, cast(e, LLVMBitCast, bits, LLVMHalfTypeInContext(e->context)), e->f32);
    LLVMValueRef wide = cast(e, LLVMZExt, bits, e->i32);
    return cast(e, LLVMBitCast, LLVMBuildShl(e->builder, wide, int_like(wide, 16), ""), e->f32);
}

static LLVMValueRef f32_to_half(Emitter *e, LLVMValueRef x, DType to)
{
    LLVMBuilderRef b = e->builder;
    LLVMTypeRef i16 = llvm_type(e, to, 1);
    if (to == DT_F16)
        return cast(e, LLVMBitCast, cast(e, LLVMFPTrunc, x, LLVMHalfTypeInContext(e->context)), i16);
    LLVMValueRef bits = cast(e, LLVMBitCast, x, e->i32), sixteen = int_like(bits, 16);
    LLVMValueRef is_odd = LLVMBuildAnd(b, LLVMBuildLShr(b, bits, sixteen, ""), int_like(bits, 1), "");
    LLVMValueRef rounded = LLVMBuildAdd(b, bits, LLVMBuildAdd(b, is_odd, int_like(bits, 0x7fff), ""), "");
    LLVMValueRef quiet = LLVMBuildOr(b, bits, int_like(bits, 1 << 22), "");
    LLVMValueRef result = select_of(e, LLVMBuildFCmp(b, LLVMRealUNO, x, x, ""), quiet, rounded);
    return cast(e, LLVMTrunc, LLVMBuildLShr(b, result, sixteen, ""), i16);
}

/* Rounds towards zero, and sets the last bit if that loses anything. Rounding the result again is then exact. */
static LLVMValueRef f64_to_odd_f32(Emitter *e, LLVMValueRef x)
{
    LLVMBuilderRef b = e->builder;
    LLVMValueRef nearest = cast(e, LLVMFPTrunc, x, e->f32), back = cast(e, LLVMFPExt, nearest, e->f64);
    LLVMValueRef size = emit_intrinsic(e, "llvm.fabs", &x, 1);
    LLVMValueRef has_grown = LLVMBuildFCmp(b, LLVMRealOGT, emit_intrinsic(e, "llvm.fabs", &back, 1), size, "");
    LLVMValueRef is_inexact = cast(e, LLVMZExt, LLVMBuildFCmp(b, LLVMRealONE, back, x, ""), e->i32);
    LLVMValueRef bits = cast(e, LLVMBitCast, nearest, e->i32);
    bits = LLVMBuildSub(b, bits, cast(e, LLVMZExt, has_grown, e->i32), "");
    return cast(e, LLVMBitCast, LLVMBuildOr(b, bits, is_inexact, ""), e->f32);
}

/* The same idea for an i64 that an f64 cannot hold. */
static LLVMValueRef i64_to_odd_f64(Emitter *e, LLVMValueRef x)
{
    enum { SPARE_BITS = (1 << 11) - 1 };
    LLVMBuilderRef b = e->builder;
    LLVMValueRef spare = int_like(x, SPARE_BITS);
    LLVMValueRef traced = LLVMBuildOr(b, x, LLVMBuildAdd(b, LLVMBuildAnd(b, x, spare, ""), spare, ""), "");
    traced = LLVMBuildAnd(b, traced, int_like(x, ~SPARE_BITS), "");
    LLVMValueRef fits = compare_with(e, LLVMIntULT, LLVMBuildAdd(b, x, int_like(x, 1LL << 53), ""), 1LL << 54);
    return cast(e, LLVMSIToFP, select_of(e, fits, x, traced), e->f64);
}

static LLVMValueRef convert_to_half(Emitter *e, LLVMValueRef x, DType from, DType to)
{
    if (from == DT_I64)
        return f32_to_half(e, f64_to_odd_f32(e, i64_to_odd_f64(e, x)), to);
    if (from == DT_I32 || from == DT_F64)
        return f32_to_half(e, f64_to_odd_f32(e, emit_convert(e, x, from, DT_F64)), to);
    return f32_to_half(e, emit_convert(e, x, from, DT_F32), to);
}

LLVMValueRef emit_convert(Emitter *e, LLVMValueRef x, DType from, DType to)
{
    LLVMTypeRef element = llvm_type(e, to, 1), type = llvm_type_like(element, x);
    if (from == to)
        return x;
    if (dtype_is_half(from))
        return emit_convert(e, half_to_f32(e, x, from), DT_F32, to);
    if (dtype_is_half(to))
        return convert_to_half(e, x, from, to);
    if (to == DT_BOOL)
        return emit_elementwise(e, OP_NE, from, x, LLVMConstNull(LLVMTypeOf(x)));
    if (!dtype_is_float(from) && dtype_is_float(to))
        return cast(e, is_signed(from) ? LLVMSIToFP : LLVMUIToFP, x, element);
    if (!dtype_is_float(from))
        return LLVMBuildIntCast2(e->builder, x, type, is_signed(from), "");
    if (dtype_is_float(to))
        return LLVMBuildFPCast(e->builder, x, type, "");
    const char *saturating = is_signed(to) ? "llvm.fptosi.sat" : "llvm.fptoui.sat";
    return emit_overloaded(e, saturating, (LLVMTypeRef[]){type, LLVMTypeOf(x)}, 2, &x, 1);
}

/* ---- Folds and ops ---- */

LLVMValueRef emit_combine(Emitter *e, Combiner combiner, DType dtype, LLVMValueRef total, LLVMValueRef x)
{
    return emit_elementwise(e, combiner_opcode(combiner), dtype, x, total);
}

LLVMValueRef llvm_identity(const Emitter *e, Combiner combiner, DType dtype)
{
    return llvm_scalar(e, dtype, combiner_identity(combiner, dtype));
}

LLVMValueRef emit_scalar_op(Emitter *e, const Op *op, const LLVMValueRef *operands)
{
    DType dtype = vec_last(&op->operands)->type->dtype;
    switch (op->code) {
    case OP_GUARD: emit_check(e, operands[1], op->text, operands + 2, op->operands.count - 2); return operands[0];
    case OP_CONVERT: return emit_convert(e, operands[0], dtype, op->results.at[0]->type->dtype);
    case OP_SELECT:
    case OP_WHERE: return select_of(e, operands[0], operands[1], operands[2]);
    case OP_FMA: return float_fma(e, operands[0], operands[1], operands[2]);
    default: return emit_elementwise(e, op->code, dtype, operands[0], operands[op->operands.count - 1]);
    }
}
