/* Scalar ops in a kernel. The CPU's emitter writes most; here are the narrow types, and what it leaves to libm. */
#include "ir/scalar.h"
#include "backend/gpu/shorthand.h"
#include "backend/gpu/writer.h"
#include "backend/llvm/elementwise.h"

#include <math.h>

static DType register_dtype(DType dtype)
{
    if (dtype_is_half(dtype))
        return DT_F32;
    return dtype == DT_U8 ? DT_I32 : dtype;
}

bool is_emulated(const Writer *w, DType dtype)
{
    return dtype == DT_F64 && w->target->doubles == DOUBLES_EMULATED;
}

LLVMTypeRef register_type(const Writer *w, DType dtype)
{
    return is_emulated(w, dtype) ? w->e.i64 : llvm_type(&w->e, register_dtype(dtype), 1);
}

LLVMValueRef gpu_constant(Writer *w, DType dtype, Scalar value)
{
    return LLVMConstBitCast(llvm_scalar(&w->e, register_dtype(dtype), value), register_type(w, dtype));
}

static LLVMValueRef is(Emitter *e, LLVMValueRef x, LLVMRealPredicate predicate, double number)
{
    return LLVMBuildFCmp(e->builder, predicate, x, llvm_float(LLVMTypeOf(x), number), "");
}

/* ---- Stored forms. Where a GPU's conversion to f16 need not round to nearest, these use integers. ---- */

enum { F16_REBIAS = (127 - 15) << 23, F16_DROPPED_BITS = 13, F16_INFINITY = 0x7c00, F16_NAN = 0x7e00 };

static LLVMValueRef f16_from_bits(Writer *w, LLVMValueRef bits)
{
    Emitter *e = &w->e;
    LLVMBuilderRef b = e->builder;
    LLVMValueRef size = with(e, LLVMAnd, bits, 0x7fff);
    LLVMValueRef is_special = LLVMBuildICmp(b, LLVMIntUGE, size, llvm_i32(e, F16_INFINITY), "");
    LLVMValueRef rebias = choose(e, is_special, llvm_i32(e, 2 * F16_REBIAS), llvm_i32(e, F16_REBIAS));
    LLVMValueRef normal = LLVMBuildAdd(b, with(e, LLVMShl, size, F16_DROPPED_BITS), rebias, "");
    LLVMValueRef tiny = LLVMBuildFMul(b, LLVMBuildSIToFP(b, size, e->f32, ""), llvm_float(e->f32, 0x1p-24), "");
    LLVMValueRef is_tiny = LLVMBuildICmp(b, LLVMIntULT, size, llvm_i32(e, 1 << 10), "");
    LLVMValueRef wide = choose(e, is_tiny, LLVMBuildBitCast(b, tiny, e->i32, ""), normal);
    return LLVMBuildBitCast(b, LLVMBuildOr(b, wide, with(e, LLVMShl, with(e, LLVMAnd, bits, 0x8000), 16), ""), e->f32,
                            "");
}

/* Ties go to even. */
static LLVMValueRef round_off(Writer *w, LLVMValueRef bits, int dropped)
{
    Emitter *e = &w->e;
    LLVMValueRef is_odd = with(e, LLVMAnd, with(e, LLVMLShr, bits, dropped), 1);
    LLVMValueRef half = with(e, LLVMAdd, is_odd, (1 << (dropped - 1)) - 1);
    return with(e, LLVMLShr, LLVMBuildAdd(e->builder, bits, half, ""), dropped);
}

static LLVMValueRef f16_to_bits(Writer *w, LLVMValueRef x)
{
    Emitter *e = &w->e;
    LLVMBuilderRef b = e->builder;
    LLVMValueRef bits = LLVMBuildBitCast(b, x, e->i32, ""), size_bits = with(e, LLVMAnd, bits, INT32_MAX);
    LLVMValueRef size = LLVMBuildBitCast(b, size_bits, e->f32, "");
    LLVMValueRef result = round_off(w, with(e, LLVMSub, size_bits, F16_REBIAS), F16_DROPPED_BITS);
    /* Beside a half, the last place of an f32 is worth the least f16. */
    LLVMValueRef tiny = LLVMBuildBitCast(b, LLVMBuildFAdd(b, size, llvm_float(e->f32, 0.5), ""), e->i32, "");
    result = choose(e, is(e, size, LLVMRealOLT, 0x1p-14), with(e, LLVMAnd, tiny, 0x7ff), result);
    result = choose(e, is(e, size, LLVMRealOGE, 0x1p16), llvm_i32(e, F16_INFINITY), result);
    result = choose(e, is(e, x, LLVMRealUNO, 0), llvm_i32(e, F16_NAN), result);
    return LLVMBuildOr(b, result, with(e, LLVMAnd, with(e, LLVMLShr, bits, 16), 0x8000), "");
}

LLVMValueRef from_bits(Writer *w, DType dtype, LLVMValueRef bits)
{
    Emitter *e = &w->e;
    LLVMBuilderRef b = e->builder;
    if (dtype == DT_F16 && w->target->is_exact)
        return emit_convert(e, LLVMBuildTrunc(b, bits, llvm_type(e, dtype, 1), ""), dtype, DT_F32);
    switch (dtype) {
    case DT_BOOL: return LLVMBuildIsNotNull(b, with(e, LLVMAnd, bits, 0xff), "");
    case DT_U8: return with(e, LLVMAnd, bits, 0xff);
    case DT_F16: return f16_from_bits(w, bits);
    case DT_BF16: return LLVMBuildBitCast(b, with(e, LLVMShl, bits, 16), e->f32, "");
    default: return LLVMBuildBitCast(b, bits, register_type(w, dtype), "");
    }
}

LLVMValueRef to_bits(Writer *w, DType dtype, LLVMValueRef x)
{
    Emitter *e = &w->e;
    if (dtype_is_half(dtype) && w->target->is_exact)
        return LLVMBuildZExt(e->builder, emit_convert(e, x, DT_F32, dtype), e->i32, "");
    if (dtype == DT_F16)
        return f16_to_bits(w, x);
    LLVMValueRef bits = LLVMBuildZExtOrBitCast(e->builder, x, e->i32, "");
    if (dtype == DT_BF16)
        return choose(e, is(e, x, LLVMRealUNO, 0), llvm_i32(e, 0x7fc0), round_off(w, bits, 16));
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
    Emitter *e = &w->e;
    LLVMTypeRef type = register_type(w, to);
    int64_t most = to == DT_U8 ? UINT8_MAX : INT64_MAX >> (64 - (8 * dtype_bytes(to)));
    int64_t least = to == DT_U8 ? 0 : -most - 1;
    LLVMValueRef result = LLVMBuildFPToSI(e->builder, x, type, "");
    result = choose(e, is(e, x, LLVMRealOGE, (double)most + 1), llvm_int(type, most), result);
    result = choose(e, is(e, x, LLVMRealOLE, (double)least), llvm_int(type, least), result);
    return choose(e, is(e, x, LLVMRealUNO, 0), llvm_int(type, 0), result);
}

/* NULL if the device cannot. */
static LLVMValueRef convert(Writer *w, LLVMValueRef x, DType from, DType to)
{
    if (dtype_is_half(to) && w->target->is_exact)
        return emit_convert(&w->e, emit_convert(&w->e, x, register_dtype(from), to), to, DT_F32);
    if (dtype_is_half(to) && (from == DT_F64 || (to == DT_BF16 && (from == DT_I32 || from == DT_I64))))
        return NULL; /* by way of f32, it would round twice */
    if (is_emulated(w, from) || is_emulated(w, to))
        return from == to ? x : soft_convert(&w->e, x, register_dtype(from), to);
    if (dtype_is_float(from) && !dtype_is_float(to) && to != DT_BOOL)
        return saturate(w, x, to);
    return narrowed(w, to, emit_convert(&w->e, x, register_dtype(from), register_dtype(to)));
}

/* ---- Functions ---- */

/* Writing goes on, with `x` for a result that is NULL. */
static LLVMValueRef required(Writer *w, LLVMValueRef result, Opcode code, DType dtype, LLVMValueRef x)
{
    if (!result)
        note_obstacle(w, "the device has no '%s' for %s", op_info[code].name, dtype_name(dtype));
    return result ? result : x;
}

static LLVMValueRef target_maths(Writer *w, Opcode code, DType dtype, LLVMValueRef x)
{
    return required(w, w->target->maths(w->target, code, dtype, x), code, dtype, x);
}

static LLVMValueRef apply(Writer *w, Opcode code, DType dtype, LLVMValueRef x, LLVMValueRef y)
{
    if (is_emulated(w, dtype))
        return required(w, soft_elementwise(&w->e, code, x, y), code, dtype, x);
    return emit_elementwise(&w->e, code, dtype, x, y);
}

/* exp(y log x), for which f32 itself is too rough. */
static LLVMValueRef positive_power(Writer *w, LLVMValueRef x, LLVMValueRef y)
{
    if (w->target->doubles != DOUBLES_CERTAIN)
        return soft_power(&w->e, x, y);
    LLVMValueRef logarithm = apply(w, OP_LOG, DT_F64, convert(w, x, DT_F32, DT_F64), NULL);
    LLVMValueRef exponent = apply(w, OP_MUL, DT_F64, convert(w, y, DT_F32, DT_F64), logarithm);
    return convert(w, apply(w, OP_EXP, DT_F64, exponent, NULL), DT_F64, DT_F32);
}

/* With the special cases of C's powf. */
static LLVMValueRef f32_power(Writer *w, LLVMValueRef x, LLVMValueRef y)
{
    Emitter *e = &w->e;
    LLVMBuilderRef b = e->builder;
    LLVMValueRef size = apply(w, OP_ABS, DT_F32, x, NULL), power = positive_power(w, size, y);

    LLVMValueRef is_one = LLVMBuildAnd(b, is(e, size, LLVMRealOEQ, 1), is(e, y, LLVMRealORD, 0), "");
    is_one = LLVMBuildOr(b, is_one, is(e, x, LLVMRealOEQ, 1), "");
    power = choose(e, LLVMBuildOr(b, is_one, is(e, y, LLVMRealOEQ, 0), ""), llvm_float(e->f32, 1), power);

    LLVMValueRef is_whole = LLVMBuildFCmp(b, LLVMRealOEQ, target_maths(w, OP_FLOOR, DT_F32, y), y, "");
    LLVMValueRef half = LLVMBuildFMul(b, y, llvm_float(e->f32, 0.5), "");
    LLVMValueRef is_odd = LLVMBuildFCmp(b, LLVMRealONE, target_maths(w, OP_FLOOR, DT_F32, half), half, "");
    LLVMValueRef signed_power = emit_intrinsic(e, "llvm.copysign", ARGS(power, x));
    power = choose(e, LLVMBuildAnd(b, is_whole, is_odd, ""), signed_power, power);
    LLVMValueRef is_negative = LLVMBuildAnd(b, is(e, x, LLVMRealOLT, 0), is(e, x, LLVMRealOGT, -INFINITY), "");
    return choose(e, LLVMBuildAnd(b, is_negative, LLVMBuildNot(b, is_whole, ""), ""), llvm_float(e->f32, NAN), power);
}

/* C's fmod. Each subtraction is of the greatest |y| 2^k that fits, and so is exact. */
static LLVMValueRef remainder_of(Writer *w, DType dtype, LLVMValueRef x, LLVMValueRef y)
{
    Emitter *e = &w->e;
    LLVMBuilderRef b = e->builder;
    LLVMTypeRef type = LLVMTypeOf(x);
    LLVMValueRef size = apply(w, OP_ABS, dtype, x, NULL), unit = apply(w, OP_ABS, dtype, y, NULL);
    LLVMValueRef is_defined = LLVMBuildAnd(b, is(e, size, LLVMRealOLT, INFINITY), is(e, unit, LLVMRealOGT, 0), "");
    LLVMValueRef first = choose(e, is_defined, size, llvm_float(type, NAN));

    LLVMBasicBlockRef blocks[] = {LLVMGetInsertBlock(b), emit_block(e, "reduce")}, done = emit_block(e, "reduced");
    LLVMBuildBr(b, blocks[1]);
    LLVMPositionBuilderAtEnd(b, blocks[1]);
    LLVMValueRef rest = LLVMBuildPhi(b, type, ""), step = LLVMBuildPhi(b, type, "");
    LLVMValueRef doubled = LLVMBuildFAdd(b, step, step, ""), halved = LLVMBuildFMul(b, step, llvm_float(type, 0.5), "");
    LLVMValueRef fits = LLVMBuildFCmp(b, LLVMRealOLE, step, rest, "");
    LLVMValueRef fits_twice = LLVMBuildFCmp(b, LLVMRealOLE, doubled, rest, "");
    LLVMValueRef next = choose(e, LLVMBuildXor(b, fits, fits_twice, ""), LLVMBuildFSub(b, rest, step, ""), rest);
    LLVMValueRef next_step = choose(e, fits_twice, doubled, choose(e, fits, step, halved));
    LLVMAddIncoming(rest, (LLVMValueRef[]){first, next}, blocks, 2);
    LLVMAddIncoming(step, (LLVMValueRef[]){unit, next_step}, blocks, 2);
    LLVMBuildCondBr(b, LLVMBuildFCmp(b, LLVMRealOGE, next, unit, ""), blocks[1], done);
    LLVMPositionBuilderAtEnd(b, done);
    return emit_intrinsic(e, "llvm.copysign", ARGS(next, x));
}

/* C's atan2, from the arctangent of the first quadrant. */
static LLVMValueRef angle_of(Writer *w, DType dtype, LLVMValueRef y, LLVMValueRef x)
{
    Emitter *e = &w->e;
    LLVMBuilderRef b = e->builder;
    LLVMTypeRef type = LLVMTypeOf(x);
    LLVMValueRef rise = apply(w, OP_ABS, dtype, y, NULL), run = apply(w, OP_ABS, dtype, x, NULL);
    LLVMValueRef one = llvm_float(type, 1), if_equal = choose(e, is(e, rise, LLVMRealOEQ, 0), rise, one);
    LLVMValueRef slope = LLVMBuildFDiv(b, rise, run, "");
    LLVMValueRef angle =
        target_maths(w, OP_ATAN, dtype, choose(e, LLVMBuildFCmp(b, LLVMRealOEQ, rise, run, ""), if_equal, slope));
    LLVMValueRef is_left = is(e, emit_intrinsic(e, "llvm.copysign", ARGS(one, x)), LLVMRealOLT, 0);
    angle = choose(e, is_left, LLVMBuildFSub(b, llvm_float(type, M_PI), angle, ""), angle);
    return emit_intrinsic(e, "llvm.copysign", ARGS(angle, y));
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
    LLVMValueRef x = operands[0], y = op_info[code].arity > 1 ? operands[1] : NULL;
    if (is_emulated(w, dtype))
        return apply(w, code, dtype, x, y);
    switch (code) {
    case OP_FLOOR:
    case OP_CEIL:
    case OP_ROUND:
    case OP_SQRT: return target_maths(w, code, wide, x);
    case OP_RSQRT: return apply(w, OP_DIV, wide, llvm_float(LLVMTypeOf(x), 1), target_maths(w, OP_SQRT, wide, x));
    case OP_POW:
        if (dtype_is_float(wide))
            return wide == DT_F32 ? f32_power(w, x, y) : target_maths(w, code, wide, x);
        break;
    default: break;
    }
    return apply(w, code, wide, x, y);
}

LLVMValueRef gpu_combine(Writer *w, Combiner combiner, DType dtype, LLVMValueRef total, LLVMValueRef x)
{
    return narrowed(w, dtype, apply(w, combiner_opcode(combiner), register_dtype(dtype), x, total));
}

LLVMValueRef add_compensated(Writer *w, LLVMValueRef total, LLVMValueRef x, LLVMValueRef *lost)
{
    Emitter *e = &w->e;
    LLVMBuilderRef b = e->builder;
    LLVMValueRef term = LLVMBuildFAdd(b, x, *lost, ""), sum = LLVMBuildFAdd(b, total, term, "");
    LLVMValueRef error = LLVMBuildFSub(b, term, LLVMBuildFSub(b, sum, total, ""), "");
    LLVMValueRef is_finite = is(e, LLVMBuildFSub(b, error, error, ""), LLVMRealORD, 0);
    *lost = choose(e, is_finite, error, LLVMConstNull(LLVMTypeOf(x)));
    return sum;
}

LLVMValueRef gpu_scalar_op(Writer *w, const Op *op)
{
    LLVMValueRef *operands = arena_array(w->views.arena, LLVMValueRef, op->operands.count);
    for (int i = 0; i < op->operands.count; i++)
        operands[i] = register_of(w, op->operands.at[i]);
    DType dtype = vec_last(&op->operands)->type->dtype, result = op->results.at[0]->type->dtype;
    if (op->code == OP_FMA && is_emulated(w, dtype))
        return apply(w, OP_ADD, dtype, apply(w, OP_MUL, dtype, operands[0], operands[1]), operands[2]);
    if (op->code == OP_GUARD || op->code == OP_SELECT || op->code == OP_WHERE || op->code == OP_FMA)
        return emit_scalar_op(&w->e, op, operands);
    if (op->code == OP_CONVERT) {
        LLVMValueRef converted = convert(w, operands[0], dtype, result);
        if (!converted)
            note_obstacle(w, "the device cannot convert %s to %s", dtype_name(dtype), dtype_name(result));
        return converted ? converted : gpu_constant(w, result, (Scalar){0});
    }
    return narrowed(w, result, elementwise(w, op->code, dtype, operands));
}
