/* Changing the IR. A pass records replacements in a map, and applies them in one sweep. */
#pragma once

#include "passes/uses.h"

/* Follows a chain of replacements to its end. */
Value *replacement(const Map *replaced, Value *value);
void replace_operands(const Map *replaced, Op *op);
void replace_in_block(const Map *replaced, Block *block);
/* Records `values` as the replacements of an op's results, and removes the op. They inherit the name and labels that
 * they lack. */
void replace_op(Map *replaced, Op *op, Value *const *values);

/* The frame of most passes: `rewrite` goes over each function's body, the replacements that it records are applied, and
 * the module is simplified. Returns whether there were any. */
typedef void Rewrite(PassContext *context, Block *block, Map *replaced);
bool rewrite_functions(PassContext *context, Rewrite *rewrite);

/* Moves a block's ops, other than its yield, to the cursor. */
void move_ops(Builder *to, Block *from);

/* Cuts an axis of known size into equal blocks, before a map over those, and reads its own at the start of the map. */
Value *block_for_iteration(Module *module, Op *map, Value *x, int axis);

/* These two give a counted loop a second version, for when `size` is at least `least`, which must be positive and imply
 * that the loop has trips. Build that version, a loop that carries the same values, at the cursor that the first gives.
 */
Builder begin_long_version(Module *module, Op *loop, Value *size, int64_t least);
void end_long_version(Builder *b, Op *loop, const Op *version, Map *replaced);
