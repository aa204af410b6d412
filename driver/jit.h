/* Links compiled code into this process. */
#pragma once

#include "backend/llvm/codegen.h"
#include "support/diagnostics.h"

typedef struct Jit Jit;

typedef struct {
    const Module *module;
    const Target *target;
    const Code *code;   /* the module's objects, which find the runtime in this process */
    const Map *externs; /* name -> address */
    bool debug;         /* tell a debugger of the objects */
} JitInput;

/* Returns NULL after an error. */
Jit *jit_load(Arena *arena, Diagnostics *diags, const JitInput *input);
/* A body for rt_run. */
void jit_run(void *jit);
void jit_free(Jit *jit);
