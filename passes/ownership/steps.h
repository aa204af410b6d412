/* The steps of the ownership pass, before and after it places counts. */
#pragma once

#include "ir/ownership.h"
#include "passes/effects/effects.h"
#include "passes/uses.h"

/* Every step, for a function whose parameters say which are borrowed. Only one that uses variables needs `effects`. */
void own_function(Module *module, const Effects *effects, Func *func);

/* Copies the views that are used after an update of their base, or where row-major elements are needed. */
void copy_views(Module *module, Arena *arena, Func *func);
/* Where a map folds a row that has other uses, the row's maker gives it twice, so that each goes straight to its place.
 */
void make_folded_rows_twice(Module *module, Arena *arena, Func *func);
/* Makes a list or variable let go of an element as early as it can before replacing it, so that it can be updated. */
void vacate_slots(Module *module, const Effects *effects, Arena *arena, Func *func);
/* After counts are placed: tests for sharing before each update, unless it can be disproved or hoisted. */
void place_unique(Module *module, Arena *arena, Func *func);

/* A retain or unique, on the device of its operand. */
Value *build_owned(Builder *b, Opcode code, Value *value);
