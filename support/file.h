/* Reading source files. */
#pragma once

#include "support/arena.h"

#include <stdio.h>

enum { MAX_SOURCE_BYTES = 64 << 20 };

/* All the bytes of a file, and a zero after them. On failure, these return NULL and set errno, to EFBIG if there are
 * more than MAX_SOURCE_BYTES. */
char *file_read(Arena *arena, const char *path, size_t *length);
char *file_read_stream(Arena *arena, FILE *stream, size_t *length);
