/* Runs the IR by the plain meaning of each op. It is the reference against which passes and back ends are tested. */
#pragma once

#include "ir/ir.h"
#include "support/diagnostics.h"

typedef struct Interpreter Interpreter;

/* Prepares a verified module that `is_owned`. `externs` maps their names to their addresses. Returns NULL after an
 * error. */
Interpreter *interpreter_new(Module *module, Diagnostics *diags, const Map *externs);
void interpreter_free(Interpreter *interpreter);

/* Runs the module's `init` and `main`. It is the body of a program, for runtime/program.h: an error does not return. */
void interpreter_run(Interpreter *interpreter);
