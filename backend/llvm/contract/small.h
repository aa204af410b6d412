/* Contractions that are small enough for code of their own, which needs no planning when it runs. */
#pragma once

#include "backend/llvm/emitter.h"
#include "runtime/contract.h"

/* What the compiler knows of a contraction: every stride, and every size but those that are UNKNOWN_SIZE. */
typedef struct {
    DType dtype;
    bool add;
    int kept, count; /* the result's axes come first, in order, and then the summed ones */
    RtAxis axes[2 * MAX_RANK];
} KnownContraction;

/* `data` holds the three tensors, and `first_size` is that of the first axis. Returns false, and emits nothing, if
 * rt_contract would do better. */
bool emit_small_contraction(Emitter *e, const KnownContraction *c, const LLVMValueRef *data, LLVMValueRef first_size);
