/* The letters that spell a contraction, as in "ij,jk->ik". */
#pragma once

#include "runtime/dtype.h"
#include "support/arena.h"

/* Of its two operands, and of its result. */
typedef struct {
    char parts[3][MAX_RANK + 1];
} Letters;

Letters letters_parse(const char *text);
const char *letters_text(Arena *arena, const Letters *letters);

/* The axis that a letter names in one part, or -1. */
int letters_axis(const Letters *letters, int part, char letter);
char letters_spare(const Letters *letters); /* one that no part has */

/* The part must have room. */
void letters_insert(Letters *letters, int part, int axis, char letter);
void letters_remove(Letters *letters, char letter);
