/* Turns an LLVM module that holds a compute shader into a DXIL container. docs/dxil.md gives the subset and the limits.
 *
 * The module is today's LLVM IR, with opaque pointers. Its entry point is a `void ()` function with the attribute
 * "hlsl.numthreads"="X,Y,Z", and reaches the machine through calls of dx.op operations. Groupshared memory is a global
 * array in address space 3. backend/dxil/builder.h builds all that.
 *
 * An error is located by the debug location of its instruction, which LLVM's passes keep. */
#pragma once

#include "support/arena.h"
#include "support/diagnostics.h"

#include <llvm-c/Types.h>
#include <stdint.h>

enum {
    DXIL_DEFAULT_MODEL = 2, /* shader model 6.N is spelled N */
    DXIL_LAST_MODEL = 6,
    DXIL_GROUPSHARED_SPACE = 3,

    DXIL_MAX_THREADS = 1024,
    DXIL_MAX_THREADS_Z = 64,
    DXIL_MAX_GROUPSHARED_BYTES = 32768,
    DXIL_MAX_ROOT_WORDS = 64, /* a root constant or a table costs one word, and a root descriptor two */
};

#define DXIL_TRIPLE "dxil-ms-dx"
/* 32 bits is the one native width, so that the passes neither narrow nor widen integers to suit the machine. */
#define DXIL_PASS_LAYOUT "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n32"

/* An attribute that an entry point may have from model 6.2: "any", "preserve" or "ftz". */
#define DXIL_DENORMAL_MODE "fp32-denorm-mode"

/* Numbered as DXIL does. */
typedef enum { DXIL_SRV, DXIL_UAV, DXIL_CBV, DXIL_CLASS_COUNT } DxilClass;

/* A raw buffer: read-only in register tN, or writable in uN. */
typedef struct {
    DxilClass class;
    uint32_t space, index;
} DxilBuffer;

/* What the host binds. The root signature's parameters are the constants, if there are any, and then either a root
 * descriptor for each buffer, in order, or one table of them all. */
typedef struct {
    int constant_count; /* 32-bit words, which the shader reads as the cbuffer b0 of space 0 */
    const DxilBuffer *buffers;
    int buffer_count;
    bool has_table;
} DxilBindings;

/* The size of their root signature. */
int dxil_root_words(const DxilBindings *bindings);

typedef struct {
    int model;
    bool native_16bit; /* allows half and i16; needs model 6.2 */
    bool optimise;     /* run LLVM's optimising passes before the legaliser */
    bool legalise;     /* inline calls, and rewrite what DXIL lacks; without it, the module is written as it is */
    bool validate;     /* without it, the container is left unsigned */
    DxilBindings bindings;
} DxilOptions;

typedef struct {
    const uint8_t *bytes; /* NULL after an error */
    size_t length;
} DxilContainer;

/* The container lies in `arena`. The module, which must pass LLVM's verifier, is changed, and stays the caller's. */
DxilContainer dxil_compile(Arena *arena, Diagnostics *diags, LLVMModuleRef module, const char *entry,
                           const DxilOptions *options);
