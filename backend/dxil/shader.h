/* The shader that is being compiled, its steps, and the questions about LLVM values that several of them ask. */
#pragma once

#include "backend/dxil/bitstream.h"
#include "backend/dxil/flow.h"
#include "backend/dxil/op.h"
#include "backend/dxil/source_lines.h"

typedef struct {
    Arena *arena;
    Diagnostics *diags;
    const DxilOptions *options;
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMValueRef entry;
    uint32_t threads[3];
    Flow flow; /* of the entry point. Only what this reaches is checked and written. */
    int error_count;
} Shader;

/* ---- The steps, in order. Each needs those before it to have found no error. ---- */

void dxil_legalise(Shader *shader);
void dxil_check_subset(Shader *shader);
void dxil_validate(Shader *shader);
Bytes dxil_write_bitcode(const Shader *shader);
Bytes dxil_write_container(const Shader *shader, Bytes bitcode);

/* `at` is an instruction or a function. */
void shader_error(Shader *shader, LLVMValueRef at, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* ---- Values ---- */

const char *value_name(LLVMValueRef value);

/* The value of a function's string attribute, or NULL. */
const char *function_attribute(Arena *arena, LLVMValueRef function, const char *key);

bool is_pointer(LLVMValueRef value);
bool has_result(LLVMValueRef instruction);

/* Argument `index` of a dx.op call, counted from after the opcode; and the same where it is a constant integer. */
LLVMValueRef op_argument(LLVMValueRef call, int index);
uint64_t op_constant(LLVMValueRef call, int index);

/* Arguments of a buffer's loads and stores. */
enum { LOAD_MASK = 3, STORE_FIRST_VALUE = 3, STORE_MASK = 7 };
bool is_stored_value(DxilOp op, int index);
bool is_in_store_mask(LLVMValueRef store, int index);

/* A variable is a global or an alloca. NULL for any other value. */
LLVMTypeRef variable_type(LLVMValueRef value);

/* The scalar of which a type, or an array of any rank, is made, and how many of them it has. */
LLVMTypeRef scalar_of(LLVMTypeRef type);
uint64_t element_count(LLVMTypeRef type);

/* The room that a scalar takes in memory. */
unsigned stored_bytes(LLVMTypeRef scalar);

/* Which operand is the address of a load, a store or an atomic instruction; -1 for other instructions. */
int address_operand(LLVMValueRef instruction);
LLVMTypeRef accessed_type(LLVMValueRef access);

/* The variable that an address of the subset points into. */
LLVMValueRef variable_of(LLVMValueRef address);

/* The globals and the functions that the entry point uses, in the order of their first uses. */
typedef Vec(LLVMValueRef) ValueList;
ValueList shader_symbols(const Shader *shader);
