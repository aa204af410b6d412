/* The optional x86-64 instructions that LLVM may choose by itself, and whether this processor has them. */
#pragma once

#include <stdint.h>

typedef struct {
    const char *name; /* LLVM's */
    int level;        /* the first microarchitecture level that has it, or one past the last */
    uint32_t leaf, subleaf;
    int word, bit;  /* where `cpuid` reports it */
    uint32_t state; /* the registers that the operating system must save, as bits of XCR0 */
} RtFeature;

/* Ends with a zeroed entry. A set of features has a bit for each, by its index. */
extern const RtFeature rt_x86_features[];

/* Fails, with their names, if the processor lacks any of these. */
void rt_require_features(uint64_t features);
