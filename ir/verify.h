/* Checks every rule that passes rely on: ir/ops.def, what the module's stage allows, and ir/ownership.h. */
#pragma once

#include "ir/ir.h"
#include "support/diagnostics.h"

/* Reports the first fault of each function, and returns whether there was none. Takes linear time, and accepts whatever
 * the parser makes. It leaves the module as it was, but for interned types. */
bool verify_module(Module *module, Diagnostics *diags);
