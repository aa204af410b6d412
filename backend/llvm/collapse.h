/* Running a nest of maps as one map, which has longer vector loops, more chunks, and the same code for more shapes. */
#pragma once

#include "backend/llvm/frame.h"

/* A map or contraction that is about to run. */
typedef struct {
    const Op *op;
    LLVMValueRef iterations; /* of a map, in place of its own count */
    Sink *sinks;             /* one for each result */
    Values overrun;          /* inputs that a collapsed index reads past an axis of, whose layout must stay */
} Task;

/* While the task's map only yields what a map inside it makes, and memory allows it, that one takes over. */
void collapse_nest(Emitter *e, Task *task);
