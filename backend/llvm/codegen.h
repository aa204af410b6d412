/* The CPU back end: from a module that is lowered and owned to LLVM IR, assembly or object code. */
#pragma once

#include "backend/llvm/target.h"
#include "ir/interface.h"

/* The compiled `void (void)` function that runs the module's `init` and then its `main`. */
#define CODEGEN_ENTRY "tl_main"

typedef enum {
    CODE_LLVM_IR,
    CODE_ASSEMBLY,
    CODE_OBJECT,
    CODE_OBJECTS, /* any number of objects, compiled side by side, to be linked together */
} CodeFormat;

typedef struct {
    const Target *target;
    CodeFormat format;
    bool optimise;                   /* -O */
    bool debug;                      /* -g */
    bool profile;                    /* -profile */
    bool count_stats;                /* -stats: the code counts its kernels and launches */
    bool define_main;                /* adds the C `main` of an executable */
    int threads;                     /* -threads, for compiling and for that `main`; 0 is the default */
    bool verify;                     /* -verify-each: runs LLVM's verifier */
    const Interface *interface;      /* unless NULL, the code is a library with these entry points */
    struct Accelerator *accelerator; /* unless NULL, the code is the host of this GPU */
} CodegenOptions;

typedef struct {
    const char *bytes;
    size_t length;
} CodeFile;

typedef Vec(CodeFile) Code; /* one file, unless the format is CODE_OBJECTS */

/* The result lives in `arena`, and needs neither the module nor anything of LLVM's. */
Code codegen(Arena *arena, Module *module, const CodegenOptions *options);
