/* Output files, which appear whole or not at all. */
#pragma once

#include "support/diagnostics.h"
#include "support/vec.h"

typedef struct {
    const char *path;
    const void *bytes;
    size_t length;
    bool is_executable;
} OutputFile;

typedef Vec(OutputFile) OutputFiles;

/* Replaces a file. A device or a pipe is written in place. Returns false after an error. */
bool output_write(Arena *arena, Diagnostics *diags, OutputFile file);

/* The same for files in a folder, which is made if need be. None is replaced until all have been written. */
void output_write_folder(Arena *arena, Diagnostics *diags, const char *folder, OutputFiles files);
