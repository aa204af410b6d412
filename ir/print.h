/* Writes the IR as text, which ir/parse.h reads back. docs/ir.md has the syntax. */
#pragma once

#include "ir/ir.h"

#include <stdio.h>

/* `with_locations` adds each op's source location, and whether it is part of a derivative. Both functions accept IR
 * that the verifier would reject, so that it can be looked at. */
void print_module(FILE *out, const Module *module, bool with_locations);
void print_func(FILE *out, const Func *func, bool with_locations);

/* Between double quotes, with escapes. */
void print_quoted(FILE *out, const char *text);

/* Such as "f32[?, 10]". */
const char *type_text(Arena *arena, const Type *type);
