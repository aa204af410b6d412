/* Reads the IR's text, `.tir`. docs/ir.md has the syntax. */
#pragma once

#include "ir/ir.h"
#include "support/diagnostics.h"

/* `start` is where `text` begins, and its file name must outlive the module. Returns NULL after an error. The module is
 * not yet verified or summarised: nothing but ir/verify.h and ir/print.h may be trusted with it. */
Module *parse_module(Diagnostics *diags, Loc start, const char *text, size_t length);
