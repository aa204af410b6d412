/* Where a program starts, and the test of the processor that comes before any compiled code. */
#pragma once

#include "backend/llvm/frame.h"

/* Keeps the current function to the instructions that every processor of the architecture has. */
void restrict_to_baseline(Emitter *e);
/* Fails if the processor lacks others that the target has. */
void emit_processor_check(Emitter *e);

void emit_entry(Program *program); /* CODEGEN_ENTRY */
void emit_c_main(Program *program);
