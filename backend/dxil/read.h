/* Shaders that are written as LLVM's text. */
#pragma once

#include "backend/dxil/dxil.h"

/* Parses and verifies the text, and locates each instruction at its line there, unless its function has debug
 * information of its own. Returns NULL after an error. */
LLVMModuleRef dxil_read(Diagnostics *diags, LLVMContextRef context, const char *file, const char *text, size_t length);

/* The bindings that the handles of an entry point, and of what it calls, imply. */
DxilBindings dxil_infer_bindings(Arena *arena, LLVMModuleRef module, const char *entry);
