/* TL on a GPU: the shaders of -emit-dxil, and the accelerator of -device=dxil. */
#pragma once

#include "driver/options.h"
#include "ir/interface.h"
#include "ir/launch.h"

/* Writes the shaders of the exports, or if there is none, of the whole program. -Fo's one goes to `out`. */
void emit_shaders(Arena *arena, Diagnostics *diags, const Options *options, const Module *module,
                  const Interface *interface, FILE *out);

/* NULL after an error. */
Accelerator *accelerator_open(Arena *arena, Diagnostics *diags, const Options *options);
void accelerator_close(Accelerator *accelerator);
