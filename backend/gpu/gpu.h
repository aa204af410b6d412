/* Turns one op of a lowered and owned module into a kernel, for any GPU. docs/gpu.md describes the schedule. */
#pragma once

#include "backend/llvm/emitter.h"
#include "ir/launch.h"

enum { GROUP_THREADS = 64, MOST_GROUP_THREADS = 256 };

/* Tensor cores multiply squares of a shared array. The threads of a warp do that together, and each holds some of the
 * sums, though nobody knows which. A square's start and its pitch are multiples of SQUARE elements. */
enum { SQUARE = 16, WARP_THREADS = 32, SQUARE_SHARE = SQUARE * SQUARE / WARP_THREADS };

typedef struct {
    LLVMValueRef start;
    int pitch;
    bool is_row_major;
} Square;

typedef enum {
    DOUBLES_CERTAIN,
    DOUBLES_OPTIONAL, /* a device may lack them, so they serve for f64 and nothing else */
    DOUBLES_EMULATED, /* not even for that; see soft_float.c */
} Doubles;

/* How a target spells what kernels need. Ids and words are i32, and so are byte offsets, unless it has pointers. */
typedef struct GpuTarget GpuTarget;
struct GpuTarget {
    int most_words, most_groups;
    Doubles doubles;
    bool has_16bit_access;
    bool has_pointers; /* so a byte can be accessed alone, and an offset may be an i64 */
    bool is_exact;     /* its fused multiply-add and its conversions to 16 bits round as IEEE 754 says */

    /* Gives the emitter its context, and a module and builder that stand in a new kernel's first block. */
    void (*begin)(GpuTarget *t, Emitter *e, int word_count, Loc loc);
    /* Compiles the kernel, unless it has an obstacle, and releases the module. Its code is NULL after an error. */
    void (*finish)(GpuTarget *t, Kernel *kernel, int threads);
    void (*locate)(GpuTarget *t, Loc loc);

    LLVMValueRef (*group_id)(GpuTarget *t);
    LLVMValueRef (*thread_id)(GpuTarget *t); /* within the group */
    LLVMValueRef (*word)(GpuTarget *t, int index);

    /* Buffers are numbered as they are added. After a check has failed, in this kernel or an earlier one, an access may
     * be outside its buffer, and must be harmless. */
    void (*add_buffer)(GpuTarget *t, bool is_written);
    LLVMValueRef (*load)(GpuTarget *t, int buffer, LLVMValueRef offset, LLVMTypeRef type);
    void (*store)(GpuTarget *t, int buffer, LLVMValueRef offset, LLVMValueRef value);
    /* Atomic, on a word. Gives the old one. */
    LLVMValueRef (*compare_exchange)(GpuTarget *t, int buffer, LLVMValueRef offset, LLVMValueRef expected,
                                     LLVMValueRef desired);
    /* For any number of 32 or 64 bits. May be NULL. */
    void (*atomic_add)(GpuTarget *t, int buffer, LLVMValueRef offset, LLVMValueRef value);

    LLVMValueRef (*shared_array)(GpuTarget *t, LLVMTypeRef element, int count);
    /* Waits for the group's threads, and for all that they have written. */
    void (*barrier)(GpuTarget *t);

    /* A root, a rounding or a function that the CPU leaves to libm; NULL if the target lacks it. */
    LLVMValueRef (*maths)(GpuTarget *t, Opcode code, DType dtype, LLVMValueRef x);

    /* NULL without tensor cores. The factors are f16 or bf16, and a thread's SQUARE_SHARE sums are f32. */
    void (*add_square_product)(GpuTarget *t, DType dtype, Square left, Square right, LLVMValueRef *sums);
    void (*store_square)(GpuTarget *t, Square to, const LLVMValueRef *sums);
};

/* `in_memory`, unless NULL, says of each kernel_input whether it is a scalar that comes in a buffer. */
Kernel *gpu_compile(Arena *arena, GpuTarget *target, const Op *op, const bool *in_memory);
/* The `obstacle` that gpu_compile would find, at a small part of its cost. */
const char *gpu_obstacle(Arena *arena, GpuTarget *target, const Op *op);
