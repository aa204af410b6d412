/* From TL text to its syntax tree. */
#pragma once

#include "frontend/ast.h"
#include "support/diagnostics.h"

/* The deepest tree that the parser builds. A chain such as `a + b + c` or `else if` is as deep as it is long. */
enum { MAX_SYNTAX_DEPTH = 4000 };

/* Parses `text` (see support/file.h for reading one), and registers it with `diags` under the name `file`. The tree
 * lives in `arena`, and its Locs point at `file` itself, which must outlive all that holds them, the IR too. Returns
 * NULL after reporting syntax errors. */
SourceFile *parse_source(Arena *arena, Diagnostics *diags, const char *file, const char *text, size_t length);
