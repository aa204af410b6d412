/* Scalar ops in a kernel. The CPU's emitter writes most; here are the narrow types, and what it leaves to libm. */
#include "backend/gpu/writer.h"
#include "backend/llvm/elementwise.h"

#include <math.h>

DType register_dtype(DType dtype)
{
    if (dtype_is_half(dtype))
        return DT_F32;
    return dtype == DT_U8 ? DT_I32 : dtype;
}

LLVMTypeRef register_type(const Writer *w, DType dtype)
{
    return llvm_type(&w->e, register_dtype(dtype), 1);
}

LLVMValueRef gpu_constant(Writer *w, DType dtype, Scalar value)
{
    return llvm_scalar(&w->e, register_dtype(dtype), value);
}

static LLVMValueRef with(Writer *w, LLVMOpcode how, LLVMValueRef x, int64_t number)
{
    return LLVMBuildBinOp(w->e.builder, how, x, llvm_int(LLVMTypeOf(x), number), "");
}

static LLVMValueRef is(Writer *w, LLVMValueRef x, LLVMRealPredicate predicate, double number)
{
    return LLVMBuildFCmp(w->e.builder, predicate, x, llvm_float(LLVMTypeOf(x), number), "");
}

static LLVMValueRef choose(Writer *w, LLVMValueRef condition, LLVMValueRef x, LLVMValueRef y)
{
    return LLVMBuildSelect(w->e.builder, condition, x, y, "");
}

/* ---- Stored forms. Where a GPU's conversion to f16 need not round to nearest, these use integers. ---- */

enum { F16_REBIAS = (127 - 15) << 23, F16_DROPPED_BITS = 13, F16_INFINITY = 0x7c00, F16_NAN = 0x7e00 };

static LLVMValueRef f16_from_bits(Writer *w, LLVMValueRef bits)
{
    Emitter *e = &w->e;
    LLVMBuilderRef b = e->builder;
    LLVMValueRef size = with(w, LLVMAnd, bits, 0x7fff);
    LLVMValueRef is_special = LLVMBuildICmp(b, LLVMIntUGE, size, llvm_i32(e, F16_INFINITY), "");
    LLVMValueRef rebias = choose(w, is_special, llvm_i32(e, 2 * F16_REBIAS), llvm_i32(e, F16_REBIAS));
    LLVMValueRef normal = LLVMBuildAdd(b, with(w, LLVMShl, size, F16_DROPPED_BITS), rebias, "");
    LLVMValueRef tiny = LLVMBuildFMul(b, LLVMBuildSIToFP(b, size, e->f32, ""), llvm_float(e->f32, 0x1p-24), "");
    LLVMValueRef is_tiny = LLVMBuildICmp(b, LLVMIntULT, size, llvm_i32(e, 1 << 10), "");
    LLVMValueRef wide = choose(w, is_tiny, LLVMBuildBitCast(b, tiny, e->i32, ""), normal);
    return LLVMBuildBitCast(b, LLVMBuildOr(b, wide, with(w, LLVMShl, with(w, LLVMAnd, bits, 0x8000), 16), ""), e->f32,
                            "");
}

/* Ties go to even. */
static LLVMValueRef round_off(Writer *w, LLVMValueRef bits, int dropped)
{
    LLVMValueRef is_odd = with(w, LLVMAnd, with(w, LLVMLShr, bits, dropped), 1);
    LLVMValueRef half = with(w, LLVMAdd, is_odd, (1 << (dropped - 1)) - 1);
    return with(w, LLVMLShr, LLVMBuildAdd(w->e.builder, bits, half, ""), dropped);
}

static LLVMValueRef f16_to_bits(Writer *w, LLVMValueRef x)
{
    Emitter *e = &w->e;
    LLVMBuilderRef b = e->builder;
    LLVMValueRef bits = LLVMBuildBitCast(b, x, e->i32, ""), size_bits = with(w, LLVMAnd, bits, INT32_MAX);
    LLVMValueRef size = LLVMBuildBitCast(b, size_bits, e->f32, "");
    LLVMValueRef result = round_off(w, with(w, LLVMSub, size_bits, F16_REBIAS), F16_DROPPED_BITS);
    /* Beside a half, the last place of an f32 is worth the least f16. */
    LLVMValueRef tiny = LLVMBuildBitCast(b, LLVMBuildFAdd(b, size, llvm_float(e->f32, 0.5), ""), e->i32, "");
    result = choose(w, is(w, size, LLVMRealOLT, 0x1p-14), with(w, LLVMAnd, tiny, 0x7ff), result);
    result = choose(w, is(w, size, LLVMRealOGE, 0x1p16), llvm_i32(e, F16_INFINITY), result);
    result = choose(w, is(w, x, LLVMRealUNO, 0), llvm_i32(e, F16_NAN), result);
    return LLVMBuildOr(b, result, with(w, LLVMAnd, with(w, LLVMLShr, bits, 16), 0x8000), "");
}

LLVMValueRef from_bits(Writer *w, DType dtype, LLVMValueRef bits)
{
    LLVMBuilderRef b = w->e.builder;
    if (dtype == DT_F16 && w->target->is_exact)
        return emit_convert(&w->e, LLVMBuildTrunc(b, bits, llvm_type(&w->e, dtype, 1), ""), dtype, DT_F32);
    switch (dtype) {
    case DT_BOOL: return LLVMBuildIsNotNull(b, with(w, LLVMAnd, bits, 0xff), "");
    case DT_U8: return with(w, LLVMAnd, bits, 0xff);
    case DT_F16: return f16_from_bits(w, bits);
    case DT_BF16: return LLVMBuildBitCast(b, with(w, LLVMShl, bits, 16), w->e.f32, "");
    default: return LLVMBuildBitCast(b, bits, register_type(w, dtype), "");
    }
}

LLVMValueRef to_bits(Writer *w, DType dtype, LLVMValueRef x)
{
    if (dtype_is_half(dtype) && w->target->is_exact)
        return LLVMBuildZExt(w->e.builder, emit_convert(&w->e, x, DT_F32, dtype), w->e.i32, "");
    if (dtype == DT_F16)
        return f16_to_bits(w, x);
    LLVMValueRef bits = LLVMBuildZExtOrBitCast(w->e.builder, x, w->e.i32, "");
    if (dtype == DT_BF16)
        return choose(w, is(w, x, LLVMRealUNO, 0), llvm_i32(&w->e, 0x7fc0), round_off(w, bits, 16));
    return bits;
}

/* Wraps or rounds a register to its type. */
static LLVMValueRef narrowed(Writer *w, DType dtype, LLVMValueRef x)
{
    return register_dtype(dtype) == dtype ? x : from_bits(w, dtype, to_bits(w, dtype, x));
}

/* ---- Conversions ---- */

static LLVMValueRef saturate(Writer *w, LLVMValueRef x, DType to)
{
    LLVMTypeRef type = register_type(w, to);
    int64_t most = to == DT_U8 ? UINT8_MAX : INT64_MAX >> (64 - (8 * dtype_bytes(to)));
    int64_t least = to == DT_U8 ? 0 : -most - 1;
    LLVMValueRef result = LLVMBuildFPToSI(w->e.builder, x, type, "");
    result = choose(w, is(w, x, LLVMRealOGE, (double)most + 1), llvm_int(type, most), result);
    result = choose(w, is(w, x, LLVMRealOLE, (double)least), llvm_int(type, least), result);
    return choose(w, is(w, x, LLVMRealUNO, 0), llvm_int(type, 0), result);
}

static LLVMValueRef convert(Writer *w, LLVMValueRef x, DType from, DType to)
{
    if (dtype_is_float(from) && !dtype_is_float(to) && to != DT_BOOL)
        return saturate(w, x, to);
    if (dtype_is_half(to) && w->target->is_exact)
        return emit_convert(&w->e, emit_convert(&w->e, x, register_dtype(from), to), to, DT_F32);
    bool rounds_twice = from == DT_F64 || (to == DT_BF16 && (from == DT_I32 || from == DT_I64));
    if (dtype_is_half(to) && rounds_twice)
        note_obstacle(w, "the device cannot convert %s to %s", dtype_name(from), dtype_name(to));
    return narrowed(w, to, emit_convert(&w->e, x, register_dtype(from), register_dtype(to)));
}

/* ---- Functions ---- */

static LLVMValueRef target_maths(Writer *w, Opcode code, DType dtype, LLVMValueRef x)
{
    LLVMValueRef result = w->target->maths(w->target, code, dtype, x);
    if (!result)
        note_obstacle(w, "the device has no '%s' for %s", op_info[code].name, dtype_name(dtype));
    return result ? result : x;
}

static LLVMValueRef apply(Writer *w, Opcode code, DType dtype, LLVMValueRef x, LLVMValueRef y)
{
    return emit_elementwise(&w->e, code, dtype, x, y);
}

/* exp(y log |x|) in f64, with the special cases of C's powf. */
static LLVMValueRef f32_power(Writer *w, LLVMValueRef x, LLVMValueRef y)
{
    Emitter *e = &w->e;
    LLVMBuilderRef b = e->builder;
    LLVMValueRef size = apply(w, OP_ABS, DT_F32, x, NULL);
    LLVMValueRef logarithm = apply(w, OP_LOG, DT_F64, LLVMBuildFPExt(b, size, e->f64, ""), NULL);
    LLVMValueRef exponent = LLVMBuildFMul(b, LLVMBuildFPExt(b, y, e->f64, ""), logarithm, "");
    LLVMValueRef power = LLVMBuildFPTrunc(b, apply(w, OP_EXP, DT_F64, exponent, NULL), e->f32, "");

    LLVMValueRef is_one = LLVMBuildAnd(b, is(w, size, LLVMRealOEQ, 1), is(w, y, LLVMRealORD, 0), "");
    is_one = LLVMBuildOr(b, is_one, is(w, x, LLVMRealOEQ, 1), "");
    power = choose(w, LLVMBuildOr(b, is_one, is(w, y, LLVMRealOEQ, 0), ""), llvm_float(e->f32, 1), power);

    LLVMValueRef is_whole = LLVMBuildFCmp(b, LLVMRealOEQ, target_maths(w, OP_FLOOR, DT_F32, y), y, "");
    LLVMValueRef half = LLVMBuildFMul(b, y, llvm_float(e->f32, 0.5), "");
    LLVMValueRef is_odd = LLVMBuildFCmp(b, LLVMRealONE, target_maths(w, OP_FLOOR, DT_F32, half), half, "");
    LLVMValueRef signed_power = emit_intrinsic(e, "llvm.copysign", ARGS(power, x));
    power = choose(w, LLVMBuildAnd(b, is_whole, is_odd, ""), signed_power, power);
    LLVMValueRef is_negative = LLVMBuildAnd(b, is(w, x, LLVMRealOLT, 0), is(w, x, LLVMRealOGT, -INFINITY), "");
    return choose(w, LLVMBuildAnd(b, is_negative, LLVMBuildNot(b, is_whole, ""), ""), llvm_float(e->f32, NAN), power);
}

/* C's fmod. Each subtraction is of the greatest |y| 2^k that fits, and so is exact. */
static LLVMValueRef remainder_of(Writer *w, DType dtype, LLVMValueRef x, LLVMValueRef y)
{
    Emitter *e = &w->e;
    LLVMBuilderRef b = e->builder;
    LLVMTypeRef type = LLVMTypeOf(x);
    LLVMValueRef size = apply(w, OP_ABS, dtype, x, NULL), unit = apply(w, OP_ABS, dtype, y, NULL);
    LLVMValueRef is_defined = LLVMBuildAnd(b, is(w, size, LLVMRealOLT, INFINITY), is(w, unit, LLVMRealOGT, 0), "");
    LLVMValueRef first = choose(w, is_defined, size, llvm_float(type, NAN));

    LLVMBasicBlockRef blocks[] = {LLVMGetInsertBlock(b), emit_block(e, "reduce")}, done = emit_block(e, "reduced");
    LLVMBuildBr(b, blocks[1]);
    LLVMPositionBuilderAtEnd(b, blocks[1]);
    LLVMValueRef rest = LLVMBuildPhi(b, type, ""), step = LLVMBuildPhi(b, type, "");
    LLVMValueRef doubled = LLVMBuildFAdd(b, step, step, ""), halved = LLVMBuildFMul(b, step, llvm_float(type, 0.5), "");
    LLVMValueRef fits = LLVMBuildFCmp(b, LLVMRealOLE, step, rest, "");
    LLVMValueRef fits_twice = LLVMBuildFCmp(b, LLVMRealOLE, doubled, rest, "");
    LLVMValueRef next = choose(w, LLVMBuildXor(b, fits, fits_twice, ""), LLVMBuildFSub(b, rest, step, ""), rest);
    LLVMValueRef next_step = choose(w, fits_twice, doubled, choose(w, fits, step, halved));
    LLVMAddIncoming(rest, (LLVMValueRef[]){first, next}, blocks, 2);
    LLVMAddIncoming(step, (LLVMValueRef[]){unit, next_step}, blocks, 2);
    LLVMBuildCondBr(b, LLVMBuildFCmp(b, LLVMRealOGE, next, unit, ""), blocks[1], done);
    LLVMPositionBuilderAtEnd(b, done);
    return emit_intrinsic(e, "llvm.copysign", ARGS(next, x));
}

/* C's atan2, from the arctangent of the first quadrant. */
static LLVMValueRef angle_of(Writer *w, DType dtype, LLVMValueRef y, LLVMValueRef x)
{
    LLVMBuilderRef b = w->e.builder;
    LLVMTypeRef type = LLVMTypeOf(x);
    LLVMValueRef rise = apply(w, OP_ABS, dtype, y, NULL), run = apply(w, OP_ABS, dtype, x, NULL);
    LLVMValueRef one = llvm_float(type, 1), if_equal = choose(w, is(w, rise, LLVMRealOEQ, 0), rise, one);
    LLVMValueRef slope = LLVMBuildFDiv(b, rise, run, "");
    LLVMValueRef angle =
        target_maths(w, OP_ATAN, dtype, choose(w, LLVMBuildFCmp(b, LLVMRealOEQ, rise, run, ""), if_equal, slope));
    LLVMValueRef is_left = is(w, emit_intrinsic(&w->e, "llvm.copysign", ARGS(one, x)), LLVMRealOLT, 0);
    angle = choose(w, is_left, LLVMBuildFSub(b, llvm_float(type, M_PI), angle, ""), angle);
    return emit_intrinsic(&w->e, "llvm.copysign", ARGS(angle, y));
}

LLVMValueRef gpu_libm(Emitter *e, Opcode code, DType dtype, const LLVMValueRef *operands)
{
    if (code == OP_MOD || code == OP_ATAN2)
        return (code == OP_MOD ? remainder_of : angle_of)((Writer *)e, dtype, operands[0], operands[1]);
    return target_maths((Writer *)e, code, dtype, operands[0]);
}

static LLVMValueRef elementwise(Writer *w, Opcode code, DType dtype, const LLVMValueRef *operands)
{
    DType wide = register_dtype(dtype);
    LLVMValueRef x = operands[0];
    switch (code) {
    case OP_FLOOR:
    case OP_CEIL:
    case OP_ROUND:
    case OP_SQRT: return target_maths(w, code, wide, x);
    case OP_RSQRT: return apply(w, OP_DIV, wide, llvm_float(LLVMTypeOf(x), 1), target_maths(w, OP_SQRT, wide, x));
    case OP_POW:
        if (dtype_is_float(wide))
            return wide == DT_F32 ? f32_power(w, x, operands[1]) : target_maths(w, code, wide, x);
        break;
    default: break;
    }
    return apply(w, code, wide, x, op_info[code].least_operands > 1 ? operands[1] : NULL);
}

LLVMValueRef gpu_combine(Writer *w, Combiner combiner, DType dtype, LLVMValueRef total, LLVMValueRef x)
{
    return narrowed(w, dtype, emit_combine(&w->e, combiner, register_dtype(dtype), total, x));
}

LLVMValueRef add_compensated(Writer *w, LLVMValueRef total, LLVMValueRef x, LLVMValueRef *lost)
{
    LLVMBuilderRef b = w->e.builder;
    LLVMValueRef term = LLVMBuildFAdd(b, x, *lost, ""), sum = LLVMBuildFAdd(b, total, term, "");
    LLVMValueRef error = LLVMBuildFSub(b, term, LLVMBuildFSub(b, sum, total, ""), "");
    LLVMValueRef is_finite = is(w, LLVMBuildFSub(b, error, error, ""), LLVMRealORD, 0);
    *lost = choose(w, is_finite, error, LLVMConstNull(LLVMTypeOf(x)));
    return sum;
}

LLVMValueRef gpu_scalar_op(Writer *w, const Op *op)
{
    LLVMValueRef *operands = arena_array(w->views.arena, LLVMValueRef, op->operands.count);
    for (int i = 0; i < op->operands.count; i++)
        operands[i] = register_of(w, op->operands.at[i]);
    DType dtype = vec_last(&op->operands)->type->dtype, result = op->results.at[0]->type->dtype;
    if (op->code == OP_GUARD || op->code == OP_SELECT || op->code == OP_WHERE || op->code == OP_FMA)
        return emit_scalar_op(&w->e, op, operands);
    if (op->code == OP_CONVERT)
        return convert(w, operands[0], dtype, result);
    return narrowed(w, result, elementwise(w, op->code, dtype, operands));
}
