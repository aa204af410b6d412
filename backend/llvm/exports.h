/* The C entry points of a library, and the test of the processor that starts any compiled code. */
#pragma once

#include "backend/llvm/frame.h"
#include "ir/interface.h"

void emit_exports(Program *program, const Interface *interface);

/* Keeps the current function to the instructions that every processor of the architecture has. */
void restrict_to_baseline(Emitter *e);
/* Fails if the processor lacks others that the target has. */
void emit_processor_check(Emitter *e);
