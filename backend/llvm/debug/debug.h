/* DWARF, under -g: the source line of each instruction, and the variables that a debugger can print. Each of these
 * does nothing without -g, or in a function that debug_begin_function was not called for. */
#pragma once

#include "backend/llvm/frame.h"

/* Once the function has its frame. `loc` is where the source has it. */
void debug_begin_function(Emitter *e, const char *name, Loc loc);
/* Round the emission of `e->op`. */
void debug_begin_op(Emitter *e);
void debug_end_op(Emitter *e, const Op *outer);
/* Before the unit is compiled. */
void debug_finish_unit(Unit *unit);

/* Whether a kernel is worth stepping into. If so it serves one place in the source alone. */
bool debug_enters_kernel(const Program *program, const Op *op);
