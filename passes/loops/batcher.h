/* The rewriting that the pass `batch` chooses. */
#pragma once

#include "passes/uses.h"

/* A map's results for `blocks` batches of `count` iterations, from `start` on, computed before it by ops on whole
 * batches. If an op cannot be batched this gives NULL, and what it has built is dead. */
Value **batch_range(const PassContext *context, Op *map, int64_t start, int64_t blocks, Value *count);
