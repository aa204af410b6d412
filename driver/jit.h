/* Links compiled code into this process. */
#pragma once

#include "backend/llvm/codegen.h"
#include "support/diagnostics.h"

typedef struct Jit Jit;

/* Whether this process has each C function that the module calls. It reports those that it lacks. */
bool jit_finds_externs(const Module *module, Diagnostics *diags);

/* Loads objects, which find the runtime and libraries in this process. With `debug`, it tells a debugger of them.
 * Returns NULL after an error. */
Jit *jit_load(Arena *arena, Diagnostics *diags, const Target *target, const Code *code, bool debug);
/* A body for rt_run. */
void jit_run(void *jit);
void jit_free(Jit *jit);
