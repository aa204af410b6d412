/* TL on a GPU: the shaders of -emit-dxil, and the kernels and device of a program. */
#pragma once

#include "driver/options.h"
#include "ir/interface.h"
#include "ir/launch.h"

/* Writes the shaders of the exports, or if there is none, of the whole program. -Fo's one goes to `out`. */
void emit_shaders(Arena *arena, Diagnostics *diags, const Options *options, const Module *module,
                  const Interface *interface, FILE *out);

/* Writes all the program's CUDA kernels, as one module. */
void emit_ptx(Arena *arena, Diagnostics *diags, const Module *module, FILE *out);

Accelerator *accelerator_new(Arena *arena, Diagnostics *diags, const Options *options, const Module *module);
