/* Compiles .ll input, which is one compute shader, to a DXIL container. */
#pragma once

#include "driver/compile.h"

void compile_shader_file(Arena *arena, Diagnostics *diags, const Options *options, Input input, FILE *out);
