/* Questions about uses. The IR keeps no use lists: a pass counts what it needs. */
#pragma once

#include "ir/builder.h"
#include "passes/passes.h"

/* What a program's user can see happen. Work and errors stay on their own side of these. */
enum { FX_VISIBLE = FX_OUTPUT | FX_FILES | FX_COLLECTIVES | FX_TRANSFERS | FX_CLOCK | FX_UNKNOWN };

/* An op's operands and its regions' captures. */
Values op_inputs(Arena *arena, const Op *op);

/* Whether an insert or accumulate covers so much of its tensor that it is better computed anew, in one sweep with its
 * neighbours, than written in place: a stencil's step, or padding. */
bool update_is_wholesale(const Op *op);

/* Whether the operand's memory may be written in place, here or wherever the op passes it on to. A read of it that
 * moves past the op would force a copy. */
bool op_may_update(const Op *op, int operand);

/* The same for a parameter, in the function or those that it calls. One that it returns counts too. */
bool func_may_update(Arena *arena, const Func *func, int parameter);

/* Adds `step` to a value's count for each use that it has in the block, at any depth. */
void count_uses(Map *uses, const Block *block, int step);

int block_op_count(const Block *block); /* at any depth */

/* The set of functions that a derivative reaches. */
Map find_differentiated(Arena *arena, const Module *module);
