/* The loops of a map, on one thread. */
#pragma once

#include "backend/llvm/frame.h"

/* Some iterations of a map. */
typedef struct {
    LLVMValueRef start, length;
    int64_t most;      /* a bound on the length, or INT64_MAX */
    int64_t multiple;  /* a factor of it */
    int64_t alignment; /* a factor of the start, or 0 if that is 0; the lanes of a vector loop must divide it */
} Range;

Range whole_range(Emitter *e, LLVMValueRef count);
/* At most `size` iterations, from `offset` into a range. Both are multiples of `size_multiple`. */
Range part_of_range(Emitter *e, const Range *range, LLVMValueRef offset, LLVMValueRef size, int64_t size_multiple);

/* It is given a sink for each whole result. Where the map folds, the sink stores, or has the map's own combiner. */
void emit_map(Emitter *e, const Op *map, const Range *range, const Sink *sinks);
