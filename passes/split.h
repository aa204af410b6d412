/* Keeps functions to a size that every pass, and LLVM, handles quickly. */
#pragma once

#include "ir/ir.h"

enum { MOST_FUNCTION_OPS = 10000, PIECE_OPS = 2000 };

void split_large_functions(Module *module);
