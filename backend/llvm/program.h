/* The program under construction: its LLVM modules, and the functions that are spread over them. */
#pragma once

#include "backend/llvm/codegen.h"
#include "backend/llvm/emitter.h"

/* Kinds of memory that never overlap. A tensor's elements are of the kind that their DType numbers. */
typedef enum { MEMORY_COUNT = DT_COUNT, MEMORY_LENGTH, MEMORY_CELL, MEMORY_KINDS } MemoryKind;

/* One LLVM module, which one thread compiles. */
struct Unit {
    LLVMContextRef context;
    LLVMModuleRef module;
    bool optimise;
    int number;
    int64_t instructions; /* in its finished functions */
    LLVMValueRef memory_tags[MEMORY_KINDS];
    Map strings, sites;
    LLVMDIBuilderRef debug; /* NULL until a function has source lines */
};

struct Program {
    const CodegenOptions *options;
    Module *module;
    Arena *lasting;
    Code code;
    Map shared; /* the names of the shared functions */
    int symbol_count, kernel_count;

    /* A huge program for the CPU is compiled in batches of functions, and each starts these afresh. */
    Arena arena;
    int64_t instructions;
    Vec(Unit *) units;
    Unit *open_units[2]; /* where the next function goes, by whether it is optimised */
    Map kernels;         /* by what their code depends on */
    Map users;           /* the ops that use each array */
    Map function_work;
    Map declarations;               /* by the lines that lie in them */
    Map device_code;                /* the symbols of a GPU's kernels, by their bytes */
    Vec(struct KernelCheck) checks; /* of all its launches */
};

/* Writing a function takes three steps, since its type must be made in the context that the first one picks. */
Emitter emitter_new(Program *program, bool optimise);
void begin_function(Emitter *e, const char *name, LLVMTypeRef type);
void end_function(Emitter *e);

/* A function of this name in the emitter's module, which any module may define. */
LLVMValueRef declare_function(Emitter *e, const char *name, LLVMTypeRef type);
/* The same type in the emitter's context. */
LLVMTypeRef import_type(const Emitter *e, LLVMTypeRef type);

/* Tells LLVM which kind of memory a load or store touches, and returns it. */
LLVMValueRef tag_access(Emitter *e, LLVMValueRef access, MemoryKind kind);

/* Emits every function of the module, and the entry points. */
void emit_program(Program *program);
/* Between functions: compiles those so far and frees their memory, if that is much. */
void compile_if_full(Program *program);
