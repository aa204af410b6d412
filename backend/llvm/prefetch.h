/* Fetching the next rows of large tensors while a map works on the present ones. */
#pragma once

#include "backend/llvm/frame.h"

/* Before the body of a plain loop, gives its inner maps the rows that follow `index` to fetch. */
void plan_prefetches(Emitter *e, const Op *map, LLVMValueRef index, const Sink *sinks);
void forget_prefetches(Emitter *e, const Op *map);
/* In a vector loop, fetches as much of the rows that its map was given as the trip at `index` covers. */
void emit_prefetches(Emitter *e, const Op *map, LLVMValueRef index, int lanes);
