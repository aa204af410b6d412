/* The small steps of writing an LLVM function, which know nothing of the IR but its element types. */
#include "backend/llvm/program.h"

#include <assert.h>
#include <string.h>

enum { MOST_LANES = 256, VECTOR_ALIGNMENT = 64 };

/* ---- Types and constants ---- */

static LLVMTypeRef in_lanes(LLVMTypeRef element, int lanes)
{
    return lanes == 1 ? element : LLVMVectorType(element, lanes);
}

static int type_lanes(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? (int)LLVMGetVectorSize(type) : 1;
}

static LLVMTypeRef element_type(LLVMTypeRef type)
{
    return type_lanes(type) == 1 ? type : LLVMGetElementType(type);
}

LLVMTypeRef llvm_type(const Emitter *e, DType dtype, int lanes)
{
    switch (dtype) {
    case DT_BOOL: return in_lanes(e->i1, lanes);
    case DT_F32: return in_lanes(e->f32, lanes);
    case DT_F64: return in_lanes(e->f64, lanes);
    default: return in_lanes(LLVMIntTypeInContext(e->context, 8 * dtype_bytes(dtype)), lanes);
    }
}

int llvm_lanes(LLVMValueRef value)
{
    return type_lanes(LLVMTypeOf(value));
}

LLVMTypeRef llvm_type_like(LLVMTypeRef element, LLVMValueRef value)
{
    return in_lanes(element, llvm_lanes(value));
}

LLVMValueRef llvm_i32(const Emitter *e, int32_t value)
{
    return llvm_int(e->i32, value);
}

LLVMValueRef llvm_i64(const Emitter *e, int64_t value)
{
    return llvm_int(e->i64, value);
}

static LLVMValueRef constant_splat(LLVMValueRef constant, int lanes)
{
    LLVMValueRef elements[MOST_LANES];
    assert(lanes <= MOST_LANES);
    for (int lane = 0; lane < lanes; lane++)
        elements[lane] = constant;
    return lanes == 1 ? constant : LLVMConstVector(elements, lanes);
}

LLVMValueRef llvm_series(LLVMTypeRef element, int64_t first, int64_t step, int lanes)
{
    LLVMValueRef elements[MOST_LANES];
    assert(lanes <= MOST_LANES);
    for (int lane = 0; lane < lanes; lane++)
        elements[lane] = llvm_int(element, first + lane * step);
    return LLVMConstVector(elements, lanes);
}

LLVMValueRef llvm_int(LLVMTypeRef type, int64_t value)
{
    LLVMTypeRef element = element_type(type);
    unsigned width = LLVMGetIntTypeWidth(element);
    uint64_t bits = width < 64 ? (uint64_t)value & (UINT64_MAX >> (64 - width)) : (uint64_t)value;
    return constant_splat(LLVMConstInt(element, bits, width > 64), type_lanes(type));
}

LLVMValueRef llvm_float(LLVMTypeRef type, double value)
{
    return constant_splat(LLVMConstReal(element_type(type), value), type_lanes(type));
}

bool llvm_is_known(LLVMValueRef value, int64_t *known)
{
    if (!LLVMIsAConstantInt(value) || llvm_lanes(value) > 1)
        return false;
    *known = LLVMConstIntGetSExtValue(value);
    return true;
}

bool llvm_equals(LLVMValueRef value, int64_t number)
{
    int64_t known;
    return llvm_is_known(value, &known) && known == number;
}

/* ---- Arithmetic ---- */

LLVMValueRef emit_add(Emitter *e, LLVMValueRef x, LLVMValueRef y)
{
    if (llvm_equals(x, 0))
        return y;
    return llvm_equals(y, 0) ? x : LLVMBuildAdd(e->builder, x, y, "");
}

LLVMValueRef emit_sub(Emitter *e, LLVMValueRef x, LLVMValueRef y)
{
    return llvm_equals(y, 0) ? x : LLVMBuildSub(e->builder, x, y, "");
}

LLVMValueRef emit_mul(Emitter *e, LLVMValueRef x, LLVMValueRef y)
{
    if (llvm_equals(x, 0) || llvm_equals(y, 1))
        return x;
    return llvm_equals(y, 0) || llvm_equals(x, 1) ? y : LLVMBuildMul(e->builder, x, y, "");
}

LLVMValueRef emit_min(Emitter *e, LLVMValueRef x, LLVMValueRef y)
{
    return LLVMBuildSelect(e->builder, LLVMBuildICmp(e->builder, LLVMIntSLT, x, y, ""), x, y, "");
}

LLVMValueRef emit_max(Emitter *e, LLVMValueRef x, LLVMValueRef y)
{
    return LLVMBuildSelect(e->builder, LLVMBuildICmp(e->builder, LLVMIntSGT, x, y, ""), x, y, "");
}

LLVMValueRef emit_splat(Emitter *e, LLVMValueRef scalar, int lanes)
{
    if (lanes == 1 || LLVMIsConstant(scalar))
        return constant_splat(scalar, lanes);
    LLVMValueRef poison = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(scalar), lanes));
    LLVMValueRef first = LLVMBuildInsertElement(e->builder, poison, scalar, llvm_i32(e, 0), "");
    return LLVMBuildShuffleVector(e->builder, first, poison, LLVMConstNull(LLVMVectorType(e->i32, lanes)), "");
}

static LLVMValueRef declare_intrinsic(Emitter *e, const char *name, LLVMTypeRef *types, int count)
{
    unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    assert(id);
    return LLVMGetIntrinsicDeclaration(e->module, id, types, LLVMIntrinsicIsOverloaded(id) ? count : 0);
}

LLVMValueRef emit_overloaded(Emitter *e, const char *name, LLVMTypeRef *types, int type_count, LLVMValueRef *args,
                             int count)
{
    return emit_call(e, declare_intrinsic(e, name, types, type_count), args, count);
}

LLVMValueRef emit_intrinsic(Emitter *e, const char *name, LLVMValueRef *args, int count)
{
    LLVMTypeRef type = count ? LLVMTypeOf(args[0]) : NULL;
    return emit_overloaded(e, name, &type, 1, args, count);
}

/* ---- Memory ---- */

LLVMValueRef emit_variable(Emitter *e, LLVMTypeRef type)
{
    LLVMBasicBlockRef here = LLVMGetInsertBlock(e->builder);
    LLVMMetadataRef line = LLVMGetCurrentDebugLocation2(e->builder);
    LLVMPositionBuilderBefore(e->builder, LLVMGetLastInstruction(LLVMGetEntryBasicBlock(e->function)));
    LLVMValueRef variable = LLVMBuildAlloca(e->builder, type, "");
    LLVMPositionBuilderAtEnd(e->builder, here);
    LLVMSetCurrentDebugLocation2(e->builder, line);
    return variable;
}

LLVMValueRef emit_read(Emitter *e, LLVMValueRef variable)
{
    return LLVMBuildLoad2(e->builder, LLVMGetAllocatedType(variable), variable, "");
}

LLVMValueRef emit_variable_of(Emitter *e, LLVMValueRef initial)
{
    LLVMValueRef variable = emit_variable(e, LLVMTypeOf(initial));
    LLVMBuildStore(e->builder, initial, variable);
    return variable;
}

static LLVMTypeRef stored_type(const Emitter *e, DType dtype, int lanes)
{
    return llvm_type(e, dtype == DT_BOOL ? DT_U8 : dtype, lanes);
}

LLVMValueRef emit_stack_array(Emitter *e, DType dtype, int64_t count)
{
    LLVMValueRef array = emit_variable(e, LLVMArrayType2(stored_type(e, dtype, 1), count));
    bool holds_vector = count * dtype_bytes(dtype) >= e->target->vector_bytes;
    LLVMSetAlignment(array, holds_vector ? VECTOR_ALIGNMENT : dtype_bytes(dtype));
    return array;
}

LLVMValueRef emit_offset(Emitter *e, DType dtype, LLVMValueRef address, LLVMValueRef count)
{
    return llvm_equals(count, 0) ? address
                                 : LLVMBuildGEP2(e->builder, stored_type(e, dtype, 1), address, &count, 1, "");
}

/* Calls one of the llvm.masked intrinsics, whose argument `address` is followed by an alignment before LLVM 22. */
static LLVMValueRef emit_masked(Emitter *e, const char *name, DType dtype, int address, LLVMValueRef args[3])
{
    LLVMTypeRef types[] = {stored_type(e, dtype, llvm_lanes(args[address + 1])), LLVMTypeOf(args[address])};
    LLVMValueRef function = declare_intrinsic(e, name, types, 2), call;
    if (LLVMCountParams(function) == 3) {
        call = emit_call(e, function, args, 3);
        LLVMSetInstrParamAlignment(call, address + 1, dtype_bytes(dtype));
    } else {
        LLVMValueRef spelled[4] = {args[0], args[1], args[1], args[2]};
        spelled[address + 1] = llvm_i32(e, dtype_bytes(dtype));
        call = emit_call(e, function, spelled, 4);
    }
    return tag_access(e, call, (MemoryKind)dtype);
}

static LLVMValueRef aligned_access(Emitter *e, DType dtype, LLVMValueRef access)
{
    LLVMSetAlignment(access, dtype_bytes(dtype));
    return tag_access(e, access, (MemoryKind)dtype);
}

static LLVMValueRef from_stored(Emitter *e, DType dtype, LLVMValueRef value)
{
    return dtype == DT_BOOL ? LLVMBuildIsNotNull(e->builder, value, "") : value;
}

static LLVMValueRef to_stored(Emitter *e, DType dtype, LLVMValueRef value)
{
    return dtype == DT_BOOL ? LLVMBuildZExt(e->builder, value, llvm_type_like(e->i8, value), "") : value;
}

/* How many lanes a constant mask of the first few has, if they are better accessed as a shorter vector, or else 0. What
 * a masked store wrote is slow to load. AVX-512's is quick itself, so there it beats a vector of three pieces. */
static int known_first_lanes(Emitter *e, LLVMValueRef mask)
{
    enum { AVX512_BYTES = 64 };
    for (int count = 1; mask && LLVMIsConstant(mask) && count < llvm_lanes(mask); count++)
        if (mask == emit_first_lanes(e, llvm_i64(e, count), llvm_lanes(mask)))
            return e->target->vector_bytes < AVX512_BYTES || __builtin_popcount(count) <= 2 ? count : 0;
    return 0;
}

/* Shortens a vector or scalar, or pads it with zeros. */
static LLVMValueRef with_lanes(Emitter *e, LLVMValueRef value, int lanes)
{
    int had = llvm_lanes(value);
    if (lanes == 1)
        return LLVMBuildExtractElement(e->builder, value, llvm_i32(e, 0), "");
    if (had == 1)
        return LLVMBuildInsertElement(e->builder, LLVMConstNull(in_lanes(LLVMTypeOf(value), lanes)), value,
                                      llvm_i32(e, 0), "");
    LLVMValueRef *picks = arena_array(e->arena, LLVMValueRef, lanes);
    for (int lane = 0; lane < lanes; lane++)
        picks[lane] = llvm_i32(e, lane < had ? lane : had);
    return LLVMBuildShuffleVector(e->builder, value, LLVMConstNull(LLVMTypeOf(value)), LLVMConstVector(picks, lanes),
                                  "");
}

/* LLVM would load a vector of 12 lanes as one of 8 and four scalars, so this takes a power of two at a time. */
static LLVMValueRef load_in_pieces(Emitter *e, DType dtype, int count, LLVMValueRef address, int lanes)
{
    int head = 1 << (31 - __builtin_clz(count));
    LLVMValueRef first = with_lanes(e, emit_load(e, dtype, head, address, NULL), lanes);
    if (head == count)
        return first;

    LLVMValueRef rest =
        load_in_pieces(e, dtype, count - head, emit_offset(e, dtype, address, llvm_i64(e, head)), lanes);
    LLVMValueRef *picks = arena_array(e->arena, LLVMValueRef, lanes);
    for (int lane = 0; lane < lanes; lane++)
        picks[lane] = llvm_i32(e, lane < head ? lane : lanes + lane - head);
    return LLVMBuildShuffleVector(e->builder, first, rest, LLVMConstVector(picks, lanes), "");
}

LLVMValueRef emit_load(Emitter *e, DType dtype, int lanes, LLVMValueRef address, LLVMValueRef mask)
{
    int few = known_first_lanes(e, mask);
    if (few)
        return load_in_pieces(e, dtype, few, address, lanes);
    LLVMTypeRef type = stored_type(e, dtype, lanes);
    if (!mask)
        return from_stored(e, dtype, aligned_access(e, dtype, LLVMBuildLoad2(e->builder, type, address, "")));
    LLVMValueRef args[] = {address, mask, LLVMConstNull(type)};
    return from_stored(e, dtype, emit_masked(e, "llvm.masked.load", dtype, 0, args));
}

void emit_store(Emitter *e, DType dtype, LLVMValueRef value, LLVMValueRef address, LLVMValueRef mask)
{
    int few = known_first_lanes(e, mask);
    value = to_stored(e, dtype, few ? with_lanes(e, value, few) : value);
    if (mask && !few)
        emit_masked(e, "llvm.masked.store", dtype, 1, (LLVMValueRef[]){value, address, mask});
    else
        aligned_access(e, dtype, LLVMBuildStore(e->builder, value, address));
}

LLVMValueRef emit_gather(Emitter *e, DType dtype, LLVMValueRef addresses)
{
    int lanes = llvm_lanes(addresses);
    LLVMValueRef args[] = {addresses, llvm_int(in_lanes(e->i1, lanes), 1), LLVMGetPoison(stored_type(e, dtype, lanes))};
    return from_stored(e, dtype, emit_masked(e, "llvm.masked.gather", dtype, 0, args));
}

void emit_scatter(Emitter *e, DType dtype, LLVMValueRef value, LLVMValueRef addresses, LLVMValueRef mask)
{
    if (!mask)
        mask = llvm_int(llvm_type_like(e->i1, value), 1);
    emit_masked(e, "llvm.masked.scatter", dtype, 1, (LLVMValueRef[]){to_stored(e, dtype, value), addresses, mask});
}

void emit_prefetch(Emitter *e, LLVMValueRef address)
{
    LLVMValueRef to_read = llvm_i32(e, 0), to_every_level = llvm_i32(e, 3), as_data = llvm_i32(e, 1);
    emit_intrinsic(e, "llvm.prefetch", ARGS(address, to_read, to_every_level, as_data));
}

LLVMValueRef emit_first_lanes(Emitter *e, LLVMValueRef count, int lanes)
{
    LLVMValueRef limit = emit_splat(e, LLVMBuildTrunc(e->builder, count, e->i32, ""), lanes);
    return LLVMBuildICmp(e->builder, LLVMIntSLT, llvm_series(e->i32, 0, 1, lanes), limit, "");
}

/* ---- Control flow ---- */

LLVMBasicBlockRef emit_block(Emitter *e, const char *name)
{
    return LLVMAppendBasicBlockInContext(e->context, e->function, name);
}

/* Continues in a block that was made earlier, and lays it out next. */
static void enter_block(Emitter *e, LLVMBasicBlockRef block)
{
    LLVMMoveBasicBlockAfter(block, LLVMGetInsertBlock(e->builder));
    LLVMPositionBuilderAtEnd(e->builder, block);
}

CountedLoop emit_for(Emitter *e, LLVMValueRef start, LLVMValueRef end, LLVMValueRef step)
{
    int64_t first, last, stride;
    if (llvm_is_known(start, &first) && llvm_is_known(end, &last) && llvm_is_known(step, &stride) && first < last &&
        last - first <= stride)
        return (CountedLoop){.index = start, .end = end, .step = step};

    CountedLoop loop = {.end = end, .step = step, .body = emit_block(e, "for"), .exit = emit_block(e, "for.end")};
    LLVMBasicBlockRef before = LLVMGetInsertBlock(e->builder);
    LLVMValueRef runs = LLVMBuildICmp(e->builder, LLVMIntSLT, start, end, "");
    if (LLVMIsAConstantInt(runs) && !LLVMIsNull(runs))
        LLVMBuildBr(e->builder, loop.body);
    else
        LLVMBuildCondBr(e->builder, runs, loop.body, loop.exit);
    enter_block(e, loop.body);
    loop.index = LLVMBuildPhi(e->builder, e->i64, "i");
    LLVMAddIncoming(loop.index, &start, &before, 1);
    return loop;
}

void emit_end_for(Emitter *e, const CountedLoop *loop)
{
    if (!loop->body)
        return;
    LLVMBasicBlockRef last = LLVMGetInsertBlock(e->builder);
    LLVMValueRef next = LLVMBuildNSWAdd(e->builder, loop->index, loop->step, "");
    LLVMAddIncoming(loop->index, &next, &last, 1);
    LLVMBuildCondBr(e->builder, LLVMBuildICmp(e->builder, LLVMIntSLT, next, loop->end, ""), loop->body, loop->exit);
    enter_block(e, loop->exit);
}

Conditional emit_if(Emitter *e, LLVMValueRef condition)
{
    LLVMBasicBlockRef then = emit_block(e, "then"), exit = emit_block(e, "if.end");
    LLVMValueRef branch = LLVMBuildCondBr(e->builder, condition, then, exit);
    enter_block(e, then);
    return (Conditional){branch, exit};
}

void mark_usual_outcome(Emitter *e, LLVMValueRef branch_or_select, bool usual)
{
    enum { ODDS = 2000 };
    LLVMMetadataRef weights[] = {
        LLVMMDStringInContext2(e->context, "branch_weights", strlen("branch_weights")),
        LLVMValueAsMetadata(llvm_i32(e, usual ? ODDS : 1)),
        LLVMValueAsMetadata(llvm_i32(e, usual ? 1 : ODDS)),
    };
    LLVMSetMetadata(branch_or_select, LLVMGetMDKindIDInContext(e->context, "prof", strlen("prof")),
                    LLVMMetadataAsValue(e->context, LLVMMDNodeInContext2(e->context, weights, 3)));
}

Conditional emit_if_rarely(Emitter *e, LLVMValueRef condition)
{
    Conditional conditional = emit_if(e, condition);
    mark_usual_outcome(e, conditional.branch, false);
    return conditional;
}

static void leave_arm(Emitter *e, const Conditional *conditional)
{
    if (!LLVMGetBasicBlockTerminator(LLVMGetInsertBlock(e->builder)))
        LLVMBuildBr(e->builder, conditional->exit);
}

void emit_else(Emitter *e, Conditional *conditional)
{
    LLVMBasicBlockRef otherwise = emit_block(e, "else");
    leave_arm(e, conditional);
    LLVMSetSuccessor(conditional->branch, 1, otherwise);
    enter_block(e, otherwise);
}

void emit_end_if(Emitter *e, const Conditional *conditional)
{
    leave_arm(e, conditional);
    enter_block(e, conditional->exit);
}

/* ---- Calls ---- */

LLVMValueRef emit_runtime_call(Emitter *e, const char *name, LLVMTypeRef result, LLVMValueRef *args, int count)
{
    LLVMTypeRef *params = arena_array(e->arena, LLVMTypeRef, count);
    for (int i = 0; i < count; i++)
        params[i] = LLVMTypeOf(args[i]);
    LLVMTypeRef type = LLVMFunctionType(result, params, count, false);
    LLVMValueRef call = LLVMBuildCall2(e->builder, type, declare_function(e, name, type), args, count, "");
    for (int i = 0; i < count; i++)
        if (params[i] == e->i1 || params[i] == e->i8)
            add_attribute(e, call, i + 1, "zeroext");
    return call;
}

LLVMValueRef emit_call(Emitter *e, LLVMValueRef function, LLVMValueRef *args, int count)
{
    return LLVMBuildCall2(e->builder, LLVMGlobalGetValueType(function), function, args, count, "");
}

LLVMValueRef emit_constant_data(Emitter *e, LLVMValueRef initializer)
{
    LLVMValueRef global = LLVMAddGlobal(e->module, LLVMTypeOf(initializer), "");
    LLVMSetInitializer(global, initializer);
    LLVMSetGlobalConstant(global, true);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    LLVMSetUnnamedAddress(global, LLVMGlobalUnnamedAddr);
    return global;
}

LLVMValueRef emit_c_string(Emitter *e, const char *text)
{
    LLVMValueRef global = map_get_string(&e->unit->strings, text);
    if (!global) {
        global = emit_constant_data(e, LLVMConstStringInContext2(e->context, text, strlen(text), false));
        LLVMSetAlignment(global, 1);
        map_put_string(&e->unit->strings, text, global);
    }
    return global;
}

void add_attribute(const Emitter *e, LLVMValueRef function_or_call, int index, const char *name)
{
    LLVMAttributeRef attribute =
        LLVMCreateEnumAttribute(e->context, LLVMGetEnumAttributeKindForName(name, strlen(name)), 0);
    if (LLVMIsAFunction(function_or_call))
        LLVMAddAttributeAtIndex(function_or_call, index, attribute);
    else
        LLVMAddCallSiteAttribute(function_or_call, index, attribute);
}
