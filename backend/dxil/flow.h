/* A function's control flow, with its blocks numbered in reverse post-order. Blocks that cannot be reached are left
 * out. It is a snapshot, so a walk over it may change the function. */
#pragma once

#include "support/map.h"
#include "support/vec.h"

#include <llvm-c/Core.h>
#include <stdbool.h>

enum { FLOW_NONE = -1 };

typedef Vec(int) FlowEdges;

typedef struct {
    LLVMBasicBlockRef llvm;
    FlowEdges successors, predecessors;
} FlowBlock;

typedef struct {
    Arena *arena;
    FlowBlock *blocks; /* one more than block_count: the last is the exit, which follows each block that returns */
    int block_count;
    Vec(LLVMValueRef) instructions;
    Map numbers;
} Flow;

Flow flow_of(Arena *arena, LLVMValueRef function);

/* FLOW_NONE for a block that cannot be reached. */
int flow_number(const Flow *flow, LLVMBasicBlockRef block);
int flow_block_of(const Flow *flow, LLVMValueRef instruction);

/* The parent of each block in the tree of dominators, or of post-dominators. A root is its own parent. A block from
 * which the exit cannot be reached has no post-dominator: FLOW_NONE. */
const int *flow_dominators(const Flow *flow);
const int *flow_post_dominators(const Flow *flow);
bool flow_dominates(const int *parents, int ancestor, int block);

#define FOR_EACH_INSTRUCTION(name, flow)                                                                               \
    for (LLVMValueRef *name##_at = (flow)->instructions.at, name;                                                      \
         name##_at < (flow)->instructions.at + (flow)->instructions.count && (name = *name##_at); name##_at++)
