/* The stretch of a map's iterations in which its branches on the index all go the same way: a stencil's interior. */
#pragma once

#include "backend/llvm/frame.h"

/* The comparisons of the index with a fixed bound that the branches of a map's body require. */
Ops interior_conditions(Arena *arena, const Op *map);

typedef struct {
    LLVMValueRef begin, end; /* i64; it may be empty, or reach past the map */
} Interior;

/* Where they all hold. */
Interior emit_interior(Emitter *e, const Ops *conditions);
