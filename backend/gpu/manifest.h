/* The shaders of a module, and the manifest from which an engine runs its exports. docs/gpu.md has the format. */
#pragma once

#include "backend/gpu/gpu.h"
#include "ir/interface.h"
#include "support/diagnostics.h"

#include <jansson.h>

typedef struct {
    const char *file;
    const Kernel *kernel;
    Loc loc;
} ShaderFile;

typedef struct {
    Arena *arena;
    Diagnostics *diags;
    GpuTarget *target;
    Vec(ShaderFile) shaders; /* each with different code */
} ShaderSet;

/* Adds a kernel's code, unless it is there, and returns its file's name. */
const char *shader_set_add(ShaderSet *set, const char *stem, const Kernel *kernel, Loc loc);

/* Adds the shaders of an export, and returns its entry in the manifest; or NULL after an error. */
json_t *plan_export(ShaderSet *set, const Module *module, const Export *export);

/* Rewrites such an entry, so that buffers are used again once their contents are dead. */
void reuse_buffers(Arena *arena, json_t *function);
