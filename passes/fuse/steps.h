/* What the fusion passes ask of the files beside them. */
#pragma once

#include "passes/lower/element.h"
#include "passes/passes.h"

/* A contraction as a map over blocks of its rows, or NULL if it is better left whole. */
Value *split_into_blocks(Builder *b, const Op *op);
/* Cuts each map over rows into the blocks of a map that it shares them with, if there is one. */
void strip_mine_block(PassContext *context, Block *block, Map *replaced);

/* Whether a later loop computes some of what an earlier one does; and if it can stand there, their merger. */
bool loop_is_rerun(Arena *arena, const Op *first, const Op *second);
void merge_loops(Module *module, Arena *arena, Op *first, Op *second);
