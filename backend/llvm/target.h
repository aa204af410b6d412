/* The processor that code is made for, and what shapes the code that suits it. */
#pragma once

#include "support/arena.h"

#include <llvm-c/TargetMachine.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum { ARCH_X86_64, ARCH_AARCH64, ARCH_OTHER } Arch;

typedef struct {
    LLVMTargetRef llvm;
    const char *triple, *cpu, *features;
    Arch arch;
    int vector_bytes;     /* 16, 32 or 64 */
    int vector_registers; /* 16 or 32 */
    bool has_fma;         /* llvm.fmuladd is one instruction, and rounds once */
    bool has_masks;       /* masked loads and stores of 32 and 64 bits are single instructions */
    uint64_t needs;       /* of runtime/processor.h's features */
} Target;

/* A NULL triple is this machine's, and a NULL cpu is this machine's or the triple's plainest. Returns NULL, or what is
 * wrong with the request. */
const char *target_describe(Target *target, Arena *arena, const char *triple, const char *cpu);

/* A machine serves one thread at a time. The caller disposes of it. */
LLVMTargetMachineRef target_new_machine(const Target *target, bool optimise);
