/* Makes executables with the system's C compiler. */
#pragma once

#include "backend/llvm/codegen.h"
#include "driver/options.h"

/* Links objects with the runtime and the libraries of -l, and writes the executable to `out`, or reports an error. */
void link_executable(Arena *arena, Diagnostics *diags, const Options *options, const Code *code, FILE *out);
