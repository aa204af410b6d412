/* Builds a compute shader for dxil_compile, hiding what differs between shader models.
 *
 * Ordinary instructions are built with `llvm`, and other operations with DXIL_CALL(b->llvm, ...). When it is asked to
 * legalise, dxil_compile accepts allocas, calls of functions with bodies, and the intrinsics in docs/dxil.md. */
#pragma once

#include "backend/dxil/op.h"
#include "backend/dxil/source_lines.h"

typedef struct {
    const DxilOptions *options; /* buffers may be added meanwhile, but the count of constants is fixed */
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMValueRef entry;
    LLVMBuilderRef llvm;
    DxilLines lines;
} DxilBuilder;

/* Makes a module with the entry point `name`, and stands in its first block. */
void dxil_begin(DxilBuilder *b, LLVMContextRef context, const DxilOptions *options, const char *name, Loc loc,
                const int threads[3]);

/* Releases the builder. Every block must have ended. The caller disposes of the module. */
LLVMModuleRef dxil_end(DxilBuilder *b);

/* Gives a source line to the instructions that are built from now on, in the entry point. */
void dxil_set_loc(DxilBuilder *b, Loc loc);

/* A groupshared `[count x element]`. */
LLVMValueRef dxil_groupshared(DxilBuilder *b, LLVMTypeRef element, unsigned count, const char *name);

/* The handle of options->bindings.buffers[buffer]. It may be asked for again, but cannot pass through a phi. */
LLVMValueRef dxil_buffer_handle(DxilBuilder *b, int buffer);

/* Root constant `word`, as an i32. */
LLVMValueRef dxil_root_constant(DxilBuilder *b, int word);

/* One scalar at an i32 byte offset, which is a multiple of its size: i32, i64, float or double in any model, and i16 or
 * half with native 16-bit types. */
LLVMValueRef dxil_load(DxilBuilder *b, LLVMTypeRef type, LLVMValueRef handle, LLVMValueRef offset);
void dxil_store(DxilBuilder *b, LLVMValueRef value, LLVMValueRef handle, LLVMValueRef offset);
