/* What the validator can prove of a shader's values. Both analyses need a shader that is within the subset. */
#pragma once

#include "backend/dxil/shader.h"

/* Which values may differ between the threads of a group, and which blocks only some of them may reach. */
typedef struct {
    Map varying;          /* instructions, and private variables */
    LLVMValueRef *parted; /* for each block, a branch that parts the threads before it; NULL if all come together */
} Divergence;

/* Every block must have a post-dominator. */
Divergence find_divergence(const Shader *shader, const int *post_dominators);
bool is_varying(const Divergence *divergence, LLVMValueRef value);

/* The remainders modulo 8 that each integer may have. */
typedef struct {
    Map sets;
} Remainders;

Remainders find_remainders(const Shader *shader);

/* `divisor` is 1, 2, 4 or 8. */
bool is_multiple(const Remainders *remainders, LLVMValueRef value, unsigned divisor);
