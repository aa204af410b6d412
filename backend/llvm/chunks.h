/* Cutting a map into chunks for threads, by its work alone, so that no result depends on how many there are. */
#pragma once

#include "backend/llvm/collapse.h"
#include "backend/llvm/work.h"

enum {
    CHUNK_WORK = 1 << 17, /* several times the cost of handing it to a thread */
    FEW_ITERATIONS = 4,
};

typedef struct {
    LLVMValueRef count;
    LLVMValueRef size; /* in iterations; NULL if the kernel takes them all without being told */
    int64_t size_multiple, iterations_multiple;
} Chunks;

/* It may hide the task's number of iterations, so that the kernel serves for any other. */
Chunks cut_into_chunks(Emitter *e, Task *task, Work work);
