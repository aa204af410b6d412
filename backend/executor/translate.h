/* Turns a container into a module that the CPU can run. */
#pragma once

#include "runtime/device.h"

#include <llvm-c/Types.h>

struct RtBuffer {
    int64_t bytes;
    char *data;
};

/* What a running shader reads. */
typedef struct {
    int64_t group, thread;
    const uint32_t *words; /* in whole rows */
    const RtBuffer *buffers;
    void *zeros, *discard; /* where accesses outside a buffer go */
    void (*barrier)(void *executor);
    void *executor;
} Invocation;

typedef struct {
    LLVMModuleRef module;
    int threads;
    bool has_barrier;
} Translation;

/* The entry point gets the name `entry`, and is the only visible symbol. It reads `invocation`, whose address it holds.
 * Returns NULL, or what is wrong. */
const char *translate_container(Translation *result, LLVMContextRef context, const char *container, const char *entry,
                                const Invocation *invocation);
