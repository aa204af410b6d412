/* Places in source text. */
#pragma once

/* Lines and columns count from 1. A zeroed Loc is no place: code from the standard modules has none, and takes that of
 * the user's call when it is inlined. */
typedef struct {
    const char *file;
    int line, column;
} Loc;
