/* The GPU target that makes PTX, in the form that runtime/devices/cuda.h describes. */
#pragma once

#include "backend/gpu/gpu.h"

#include <stdio.h>

/* Kernels with the same code share its bytes. It holds nothing but its arena. */
GpuTarget *ptx_target_new(Arena *arena);
/* Writes all the kernels that it has made, as one module. */
void ptx_target_print(const GpuTarget *target, FILE *out);

/* ---- ptx_maths.c ---- */

/* For GpuTarget's `maths`. */
LLVMValueRef ptx_maths(Emitter *e, Opcode code, DType dtype, LLVMValueRef x);
