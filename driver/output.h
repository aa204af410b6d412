/* Output files, which appear whole or not at all. */
#pragma once

#include "support/arena.h"
#include "support/diagnostics.h"

/* Replaces the file at `path`. A device or a pipe is written in place. Returns false after an error. */
bool output_write(Arena *arena, Diagnostics *diags, const char *path, const char *bytes, size_t length,
                  bool is_executable);
