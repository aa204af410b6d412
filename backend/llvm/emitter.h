/* Writing one LLVM function: types, constants, control flow, addresses, and calls to the runtime and to shared code. */
#pragma once

#include "backend/llvm/target.h"
#include "ir/ir.h"

#include <llvm-c/Core.h>

typedef struct Program Program; /* backend/llvm/program.h */
typedef struct Unit Unit;
typedef struct Frame Frame; /* backend/llvm/frame.h */

/* A program is spread over several LLVM modules, each in a context of its own, so that they compile side by side. Keep
 * no LLVM type or value from one function for another. */
typedef struct Emitter {
    Program *program;
    const Target *target;
    Arena *arena;  /* lasts until this function is compiled */
    bool optimise; /* false where quick compilation matters more than quick code */
    Unit *unit;
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMValueRef function;
    LLVMBuilderRef builder;
    LLVMTypeRef void_type, i1, i8, i32, i64, f32, f64, ptr;
    const Op *op; /* being emitted; NULL in a shared function */
    Frame *frame; /* the IR values in scope; NULL in a shared function */

    /* Code for a GPU cannot call the runtime or libm, and has these instead. They are NULL for the CPU. */
    void (*check)(struct Emitter *e, LLVMValueRef holds, const char *message, const LLVMValueRef *shown, int count);
    LLVMValueRef (*libm)(struct Emitter *e, Opcode code, DType dtype, const LLVMValueRef *operands);
} Emitter;

/* A tensor in memory. Sizes and strides are i64, and are constants where they are known. Strides count elements, and
 * are never negative. `data` is aligned to one element. */
typedef struct {
    DType dtype;
    int rank;
    bool dense; /* known to be row-major, with no gaps */
    LLVMValueRef data;
    LLVMValueRef sizes[MAX_RANK], strides[MAX_RANK];
} Strided;

/* For the last two arguments of a call: emit_runtime_call(e, "rt_release", e->void_type, ARGS(object)). */
#define ARGS(...) (LLVMValueRef[]){__VA_ARGS__}, (int)(sizeof(LLVMValueRef[]){__VA_ARGS__} / sizeof(LLVMValueRef))

/* ---- Types and constants. One lane means a scalar. ---- */

/* In a register, bool is i1, and f16 and bf16 are their bits as i16. */
LLVMTypeRef llvm_type(const Emitter *e, DType dtype, int lanes);
int llvm_lanes(LLVMValueRef value);
/* `element`, in as many lanes as `value` has. */
LLVMTypeRef llvm_type_like(LLVMTypeRef element, LLVMValueRef value);

LLVMValueRef llvm_i32(const Emitter *e, int32_t value);
LLVMValueRef llvm_i64(const Emitter *e, int64_t value);
/* The vector `first`, `first + step`, ... of an integer type. */
LLVMValueRef llvm_series(LLVMTypeRef element, int64_t first, int64_t step, int lanes);
/* The same number in every lane of a scalar or vector type. */
LLVMValueRef llvm_int(LLVMTypeRef type, int64_t value);
LLVMValueRef llvm_float(LLVMTypeRef type, double value);
/* Whether a scalar integer is a constant, and which. */
bool llvm_is_known(LLVMValueRef value, int64_t *known);
bool llvm_equals(LLVMValueRef value, int64_t number);

/* ---- Arithmetic. The i64 ones are for sizes and offsets, and fold adding 0 and multiplying by 0 or 1. ---- */

LLVMValueRef emit_add(Emitter *e, LLVMValueRef x, LLVMValueRef y);
LLVMValueRef emit_sub(Emitter *e, LLVMValueRef x, LLVMValueRef y);
LLVMValueRef emit_mul(Emitter *e, LLVMValueRef x, LLVMValueRef y);
LLVMValueRef emit_min(Emitter *e, LLVMValueRef x, LLVMValueRef y);
LLVMValueRef emit_max(Emitter *e, LLVMValueRef x, LLVMValueRef y);
LLVMValueRef emit_splat(Emitter *e, LLVMValueRef scalar, int lanes);
/* An intrinsic such as "llvm.fmuladd" that is overloaded on the type of its first argument alone, or not at all. */
LLVMValueRef emit_intrinsic(Emitter *e, const char *name, LLVMValueRef *args, int count);

LLVMValueRef emit_overloaded(Emitter *e, const char *name, LLVMTypeRef *types, int type_count, LLVMValueRef *args,
                             int count);

/* ---- Memory ---- */

/* Stack space in the entry block. -O keeps it in a register if it is only loaded and stored whole. */
LLVMValueRef emit_variable(Emitter *e, LLVMTypeRef type);
LLVMValueRef emit_variable_of(Emitter *e, LLVMValueRef initial);
LLVMValueRef emit_read(Emitter *e, LLVMValueRef variable);
/* Stack space for an array, aligned for any vector. */
LLVMValueRef emit_stack_array(Emitter *e, DType dtype, int64_t count);
/* The address `count` elements further on. */
LLVMValueRef emit_offset(Emitter *e, DType dtype, LLVMValueRef address, LLVMValueRef count);
/* Consecutive tensor elements. A `mask` of i1 lanes, unless NULL, picks those that are touched; the others load as 0.
 */
LLVMValueRef emit_load(Emitter *e, DType dtype, int lanes, LLVMValueRef address, LLVMValueRef mask);
void emit_store(Emitter *e, DType dtype, LLVMValueRef value, LLVMValueRef address, LLVMValueRef mask);
/* The same with an address in each lane. */
LLVMValueRef emit_gather(Emitter *e, DType dtype, LLVMValueRef addresses);
void emit_scatter(Emitter *e, DType dtype, LLVMValueRef value, LLVMValueRef addresses, LLVMValueRef mask);
/* Any address will do, even one past the end of a tensor. */
void emit_prefetch(Emitter *e, LLVMValueRef address);
/* The mask of the lanes below the i64 `count`, which is in 0..2**31. */
LLVMValueRef emit_first_lanes(Emitter *e, LLVMValueRef count, int lanes);

/* ---- Control flow. Values cross it through emit_variable. ---- */

LLVMBasicBlockRef emit_block(Emitter *e, const char *name);

typedef struct {
    LLVMValueRef index, end, step;
    LLVMBasicBlockRef body, exit; /* NULL if it is known to run once */
} CountedLoop;

/* for (index = start; index < end; index += step), in i64. */
CountedLoop emit_for(Emitter *e, LLVMValueRef start, LLVMValueRef end, LLVMValueRef step);
void emit_end_for(Emitter *e, const CountedLoop *loop);

typedef struct {
    LLVMValueRef branch;
    LLVMBasicBlockRef exit;
} Conditional;

Conditional emit_if(Emitter *e, LLVMValueRef condition);
Conditional emit_if_rarely(Emitter *e, LLVMValueRef condition);
void emit_else(Emitter *e, Conditional *conditional); /* optional */
void emit_end_if(Emitter *e, const Conditional *conditional);

/* Tells LLVM which way a condition nearly always goes. */
void mark_usual_outcome(Emitter *e, LLVMValueRef branch_or_select, bool usual);

/* ---- Calls ---- */

/* Calls a C function, which it declares from the arguments. Pass and return a C bool as i1. */
LLVMValueRef emit_runtime_call(Emitter *e, const char *name, LLVMTypeRef result, LLVMValueRef *args, int count);
LLVMValueRef emit_call(Emitter *e, LLVMValueRef function, LLVMValueRef *args, int count);
/* The `const RtSite *` of `e->op`. */
LLVMValueRef emit_site(Emitter *e);
/* The address of a private constant. */
LLVMValueRef emit_constant_data(Emitter *e, LLVMValueRef initializer);
LLVMValueRef emit_c_string(Emitter *e, const char *text);
/* `index` is a parameter's from 1, or else LLVMAttributeReturnIndex or LLVMAttributeFunctionIndex. */
void add_attribute(const Emitter *e, LLVMValueRef function_or_call, int index, const char *name);

/* Writes the body of `e->function`, from its entry block up to and including its returns. */
typedef void FunctionWriter(Emitter *e, const void *argument);

/* A function that the whole program shares, to call or to take the address of. It is never inlined. Its name must say
 * all that its code depends on, since only the first request for a name runs `write`. */
LLVMValueRef emit_shared_function(Emitter *e, const char *name, LLVMTypeRef type, FunctionWriter *write,
                                  const void *argument);
