/* Makes executables and libraries with the system's C compiler. */
#pragma once

#include "backend/llvm/codegen.h"
#include "driver/options.h"

/* Links objects with the runtime into what the options ask for, and writes that to `out`, or reports an error. Of a
 * library's symbols, only those of `interface` are visible. */
void link_code(Arena *arena, Diagnostics *diags, const Options *options, const Interface *interface, const Code *code,
               FILE *out);
