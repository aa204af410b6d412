/* Compiles .ll input, which is one compute shader, to a DXIL container. */
#pragma once

#include "driver/compile.h"

void compile_shader_file(Arena *arena, Diagnostics *diags, const Options *options, Input input, FILE *out);

/* Writes the file `name` in the folder of -emit-dxil, and makes that if need be. Returns false after an error. */
bool write_in_folder(Arena *arena, Diagnostics *diags, const char *folder, const char *name, const void *bytes,
                     size_t length);
