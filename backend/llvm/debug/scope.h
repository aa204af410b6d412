/* The scopes of the function being written, which debug.c makes and variables.c fills. */
#pragma once

#include "backend/llvm/frame.h"

#include <llvm-c/DebugInfo.h>

/* A new block starts wherever a variable hides another, and lasts to the end of that region. */
typedef struct DebugBlock {
    LLVMMetadataRef scope;
    Map variables; /* by name */
    const Block *region;
    struct DebugBlock *outer;
    int depth;
} DebugBlock;

/* The part of an LLVM function that comes from one source function. */
typedef struct {
    const char *source;
    LLVMMetadataRef file;
    DebugBlock outermost, *innermost;
} DebugRoutine;

struct DebugFunction {
    DebugRoutine *own;
    Map routines; /* by the module's declarations */
    Map viewers;  /* for each array, the variables that may show its memory */
    unsigned parameter_count, size_count;
};

/* The routine that a place lies in, with the blocks that have ended before `e->op` closed. */
DebugRoutine *debug_routine_at(Emitter *e, Loc loc);
LLVMMetadataRef debug_location(const Emitter *e, const DebugRoutine *routine, Loc loc);

/* Whether an op only names a parameter or its size. A breakpoint on a function stops after those. */
bool debug_is_in_prologue(const Op *op);
/* These two bring variables up to date, before and after `e->op`. */
void debug_show_inputs(Emitter *e);
void debug_show_outputs(Emitter *e);
