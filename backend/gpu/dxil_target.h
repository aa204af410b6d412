/* The GPU target that makes DXIL containers. Buffer N of a kernel is register tN or uN of one descriptor table. */
#pragma once

#include "backend/dxil/dxil.h"
#include "backend/gpu/gpu.h"

#define KERNEL_ENTRY "main"

/* Of `options`, only the model, the 16-bit types and validation count. Kernels with the same code share its bytes. */
GpuTarget *dxil_target_new(Arena *arena, Diagnostics *diags, const DxilOptions *options, Doubles doubles);
