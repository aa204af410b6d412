/* The loops of a map, on one thread. */
#pragma once

#include "backend/llvm/frame.h"

/* Some iterations of a map. They start at a multiple of the lanes of its vector loop, if it has one. */
typedef struct {
    LLVMValueRef start, length;
    int64_t most;     /* a bound on the length, or INT64_MAX */
    int64_t multiple; /* a factor of it */
} Range;

Range whole_range(Emitter *e, LLVMValueRef count);
/* At most `size` iterations, from `offset` into a range. Both are multiples of `size_multiple`. */
Range part_of_range(Emitter *e, const Range *range, LLVMValueRef offset, LLVMValueRef size, int64_t size_multiple);

/* It is given a sink for each whole result. Where the map folds, the sink stores, or has the map's own combiner. */
void emit_map(Emitter *e, const Op *map, const Range *range, const Sink *sinks);
