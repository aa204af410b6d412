/* What the legaliser's rules share. A rule leaves alone what it cannot rewrite, and the subset check then names it. */
#pragma once

#include "backend/dxil/shader.h"

typedef struct {
    Shader *shader;
    Arena *arena;
    LLVMBuilderRef llvm;
    LLVMTypeRef i32;
    Flow flow; /* as it was when the current rule began */
} Rewriter;

/* ---- The rules, in order ---- */

void legalise_intrinsics(Rewriter *r);
void legalise_nested_arrays(Rewriter *r);
void legalise_fills_and_copies(Rewriter *r);
void legalise_pointers(Rewriter *r);
void legalise_aggregates(Rewriter *r);
void legalise_widths(Rewriter *r);
void legalise_misread_forms(Rewriter *r);

/* ---- Questions ---- */

/* `name` is what follows "llvm.", without the types. */
bool calls_intrinsic(LLVMValueRef instruction, const char *name);

/* The variables that a pointer may be in. Empty if it may come from elsewhere, or from what is not made of numbers. */
ValueList variables_behind(Arena *arena, LLVMValueRef pointer);

/* ---- Rewriting ---- */

/* What is built next goes before `instruction`, and has its source line. */
void rewrite_before(Rewriter *r, LLVMValueRef instruction);

/* Erases `old`, whose users get `replacement` if it has any. */
void rewrite_replace(LLVMValueRef old, LLVMValueRef replacement);

/* Moves all that precedes `instruction` to a new block, and leaves the builder at that block's open end. The caller
 * builds a way from there to the instruction's own block. */
void rewrite_split_before(Rewriter *r, LLVMValueRef instruction);
LLVMBasicBlockRef rewrite_new_block(Rewriter *r, LLVMValueRef before);

/* An i32 constant, and a constant of `like`'s type. */
LLVMValueRef rewrite_word(const Rewriter *r, uint64_t value);
LLVMValueRef constant_like(LLVMValueRef like, uint64_t value);
