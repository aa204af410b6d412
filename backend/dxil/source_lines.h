/* Carries source locations through LLVM's passes, as debug locations. None of it reaches a container. */
#pragma once

#include "support/arena.h"
#include "support/location.h"

#include <llvm-c/Types.h>

typedef struct {
    LLVMContextRef context;
    LLVMDIBuilderRef debug;
} DxilLines;

DxilLines dxil_lines_begin(LLVMModuleRef module);
void dxil_lines_end(DxilLines *lines);

/* A function gets its own location before any of its instructions does. */
void dxil_locate_function(DxilLines *lines, LLVMValueRef function, Loc loc);
LLVMMetadataRef dxil_debug_location(DxilLines *lines, LLVMValueRef function, Loc loc);

/* The location of a function or an instruction. An instruction that has none takes its function's. */
Loc dxil_loc_of(Arena *arena, LLVMValueRef value);
