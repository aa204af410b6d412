/* The C entry points of a library. */
#pragma once

#include "backend/llvm/frame.h"
#include "ir/interface.h"

void emit_exports(Program *program, const Interface *interface);
