/* The dx.op operations of ops.def: their declarations, and how a call of one is recognised. */
#pragma once

#include "backend/dxil/dxil.h"

/* An operation's value is its opcode. */
typedef enum {
    DXIL_NO_OP = -1,
#define DXIL_OP(id, opcode, class, result, arguments, overloads, effect, first, last) DXIL_##id = opcode,
#include "backend/dxil/ops.def"
#undef DXIL_OP
} DxilOp;

typedef enum {
    DXIL_EFFECT_PURE,
    DXIL_EFFECT_READS,
    DXIL_EFFECT_WRITES,
    DXIL_EFFECT_WAVE,
    DXIL_EFFECT_BARRIER,
} DxilEffect;

typedef struct {
    const char *class;
    char result;
    const char *arguments, *overloads;
    DxilEffect effect;
    int first_model, last_model;
} DxilOpInfo;

/* The bits of a barrier's mode. */
enum { DXIL_SYNC = 1, DXIL_FENCE_DEVICE = 2, DXIL_FENCE_GROUP = 4, DXIL_FENCE_GROUPSHARED = 8 };

typedef enum {
    DXIL_ATOMIC_ADD,
    DXIL_ATOMIC_AND,
    DXIL_ATOMIC_OR,
    DXIL_ATOMIC_XOR,
    DXIL_ATOMIC_SMIN,
    DXIL_ATOMIC_SMAX,
    DXIL_ATOMIC_UMIN,
    DXIL_ATOMIC_UMAX,
    DXIL_ATOMIC_EXCHANGE,
} DxilAtomic;

/* Kinds of resource, as handles and metadata give them. */
enum { DXIL_KIND_RAW_BUFFER = 11, DXIL_KIND_CBUFFER = 13, DXIL_KIND_IS_UAV = 4096 };

enum { DXIL_MAX_ARGUMENTS = 10, DXIL_MAX_OP_NAME = 48 };

/* NULL for an opcode that ops.def lacks. */
const DxilOpInfo *dxil_op_info(int64_t opcode);

/* The operation whose opcode a call of a `dx.op.*` function passes; DXIL_NO_OP for any other value. */
DxilOp dxil_op_of(LLVMValueRef value);

/* The type that a call's name ends in; NULL if the operation has no such overload, or none at all. */
LLVMTypeRef dxil_overload_of(LLVMValueRef call);

/* Whether a value is a call of an operation, by a name and with a type that the operation has. */
bool dxil_is_well_typed(LLVMValueRef value);

/* Whether an argument is a constant integer, or a struct of them; and a field of such a struct. */
bool dxil_is_literal(LLVMValueRef value);
uint64_t dxil_field(LLVMValueRef literal, unsigned index);

bool dxil_op_has_overload(DxilOp op, LLVMTypeRef type, int model);

/* The type that a letter of ops.def stands for. Here and below, `overload` is NULL for an operation that has none. */
LLVMTypeRef dxil_letter_type(LLVMContextRef context, char letter, LLVMTypeRef overload);

/* 0 for anything but an integer, half, float or double. */
int dxil_scalar_bits(LLVMTypeRef type);

/* The constant with which a handle is annotated. */
LLVMValueRef dxil_properties(LLVMContextRef context, const DxilBindings *bindings, DxilClass class);

/* One of LLVM's own attributes, by its name. `value` is 0 if it takes none. */
void add_function_attribute(LLVMValueRef function, const char *name, uint64_t value);

/* Tells LLVM's passes what they may do with a call. */
void dxil_set_attributes(LLVMValueRef declaration, DxilOp op);

/* Builds a call. `arguments` are those of ops.def, without the opcode and without the undefs marked `u`. */
LLVMValueRef dxil_call(LLVMBuilderRef builder, DxilOp op, LLVMTypeRef overload, const LLVMValueRef *arguments);

#define DXIL_CALL(builder, op, overload, ...) dxil_call(builder, op, overload, (LLVMValueRef[]){__VA_ARGS__})
