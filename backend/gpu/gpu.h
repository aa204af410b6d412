/* Turns one op of a lowered and owned module into a kernel, for any GPU. docs/gpu.md describes the schedule. */
#pragma once

#include "backend/llvm/emitter.h"
#include "ir/launch.h"

enum { GROUP_THREADS = 64 };

/* How a target spells what kernels need. Ids, words and byte offsets are i32. */
typedef struct GpuTarget GpuTarget;
struct GpuTarget {
    int most_words, most_groups;
    bool has_16bit_access;

    /* Gives the emitter its context, and a module and builder that stand in a new kernel's first block. */
    void (*begin)(GpuTarget *t, Emitter *e, int word_count, Loc loc);
    /* Compiles the kernel, unless it has an obstacle, and releases the module. Its code is NULL after an error. */
    void (*finish)(GpuTarget *t, Kernel *kernel);
    void (*locate)(GpuTarget *t, Loc loc);

    LLVMValueRef (*group_id)(GpuTarget *t);
    LLVMValueRef (*thread_id)(GpuTarget *t); /* within the group */
    LLVMValueRef (*word)(GpuTarget *t, int index);

    /* Buffers are numbered as they are added. An access outside its buffer must be harmless. */
    void (*add_buffer)(GpuTarget *t, bool is_written);
    LLVMValueRef (*load)(GpuTarget *t, int buffer, LLVMValueRef offset, LLVMTypeRef type);
    void (*store)(GpuTarget *t, int buffer, LLVMValueRef offset, LLVMValueRef value);
    /* Atomic, on a word. Gives the old one. */
    LLVMValueRef (*compare_exchange)(GpuTarget *t, int buffer, LLVMValueRef offset, LLVMValueRef expected,
                                     LLVMValueRef desired);

    LLVMValueRef (*shared_array)(GpuTarget *t, LLVMTypeRef element, int count);
    /* Waits for the group's threads, and for all that they have written. */
    void (*barrier)(GpuTarget *t);

    /* A root, a rounding or a function that the CPU leaves to libm; NULL if the target lacks it. */
    LLVMValueRef (*maths)(GpuTarget *t, Opcode code, DType dtype, LLVMValueRef x);
};

/* `in_memory`, unless NULL, says of each kernel_input whether it is a scalar that comes in a buffer. */
Kernel *gpu_compile(Arena *arena, GpuTarget *target, const Op *op, const bool *in_memory);
