/* Spreads functions over LLVM modules. Those that are optimised and those that are not go to different ones. */
#include "backend/llvm/program.h"

#include <assert.h>
#include <string.h>

/* A unit takes no more functions once it is this long: enough to outweigh the set-up of LLVM's passes. */
enum { OPTIMISED_UNIT_INSTRUCTIONS = 500, PLAIN_UNIT_INSTRUCTIONS = 10000 };

static Unit *new_unit(Program *program, bool optimise)
{
    Unit *unit = arena_new(&program->arena, Unit);
    unit->context = LLVMContextCreate();
    LLVMContextSetDiscardValueNames(unit->context, program->options->format != CODE_LLVM_IR);
    unit->module = LLVMModuleCreateWithNameInContext("tl", unit->context);
    LLVMSetTarget(unit->module, program->options->target->triple);
    unit->optimise = optimise;
    unit->number = program->units.count;
    unit->strings = unit->sites = (Map){.arena = &program->arena};
    vec_push(&program->arena, &program->units, unit);
    return unit;
}

static bool is_split(const Program *program)
{
    return program->options->format == CODE_OBJECTS;
}

static Unit *pick_unit(Program *program, bool optimise)
{
    if (!is_split(program)) {
        Unit *only = program->units.count ? program->units.at[0] : new_unit(program, false);
        only->optimise |= optimise;
        return only;
    }
    Unit **open = &program->open_units[optimise];
    if (!*open || (*open)->instructions > (optimise ? OPTIMISED_UNIT_INSTRUCTIONS : PLAIN_UNIT_INSTRUCTIONS))
        *open = new_unit(program, optimise);
    return *open;
}

Emitter emitter_new(Program *program, bool optimise)
{
    Unit *unit = pick_unit(program, optimise);
    LLVMContextRef context = unit->context;
    return (Emitter){
        .program = program,
        .target = program->options->target,
        .arena = &program->arena,
        .optimise = optimise,
        .unit = unit,
        .context = context,
        .module = unit->module,
        .void_type = LLVMVoidTypeInContext(context),
        .i1 = LLVMInt1TypeInContext(context),
        .i8 = LLVMInt8TypeInContext(context),
        .i32 = LLVMInt32TypeInContext(context),
        .i64 = LLVMInt64TypeInContext(context),
        .f32 = LLVMFloatTypeInContext(context),
        .f64 = LLVMDoubleTypeInContext(context),
        .ptr = LLVMPointerTypeInContext(context, 0),
    };
}

LLVMValueRef declare_function(Emitter *e, const char *name, LLVMTypeRef type)
{
    LLVMValueRef function = LLVMGetNamedFunction(e->module, name);
    if (!function) {
        function = LLVMAddFunction(e->module, name, type);
        add_attribute(e, function, LLVMAttributeFunctionIndex, "nounwind");
    }
    return function;
}

void begin_function(Emitter *e, const char *name, LLVMTypeRef type)
{
    e->function = declare_function(e, name, type);
    if (!is_split(e->program))
        LLVMSetLinkage(e->function, LLVMInternalLinkage);
    add_attribute(e, e->function, LLVMAttributeFunctionIndex, "noinline");
    if (!e->optimise)
        add_attribute(e, e->function, LLVMAttributeFunctionIndex, "optnone");

    /* The entry block is kept for stack space. */
    e->builder = LLVMCreateBuilderInContext(e->context);
    LLVMPositionBuilderAtEnd(e->builder, emit_block(e, "entry"));
    LLVMBasicBlockRef start = emit_block(e, "start");
    LLVMBuildBr(e->builder, start);
    LLVMPositionBuilderAtEnd(e->builder, start);
}

void end_function(Emitter *e)
{
    int64_t instructions = 0;
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(e->function); block; block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef next = LLVMGetFirstInstruction(block); next; next = LLVMGetNextInstruction(next))
            instructions++;
    e->unit->instructions += instructions;
    e->program->instructions += instructions;
    LLVMDisposeBuilder(e->builder);
}

static LLVMTypeRef import_function_type(const Emitter *e, LLVMTypeRef type)
{
    unsigned count = LLVMCountParamTypes(type);
    LLVMTypeRef *params = arena_array(e->arena, LLVMTypeRef, count);
    LLVMGetParamTypes(type, params);
    for (unsigned i = 0; i < count; i++)
        params[i] = import_type(e, params[i]);
    return LLVMFunctionType(import_type(e, LLVMGetReturnType(type)), params, count, false);
}

LLVMTypeRef import_type(const Emitter *e, LLVMTypeRef type)
{
    switch (LLVMGetTypeKind(type)) {
    case LLVMVoidTypeKind: return e->void_type;
    case LLVMFloatTypeKind: return e->f32;
    case LLVMDoubleTypeKind: return e->f64;
    case LLVMIntegerTypeKind: return LLVMIntTypeInContext(e->context, LLVMGetIntTypeWidth(type));
    case LLVMVectorTypeKind: return LLVMVectorType(import_type(e, LLVMGetElementType(type)), LLVMGetVectorSize(type));
    case LLVMFunctionTypeKind: return import_function_type(e, type);
    default: assert(LLVMGetTypeKind(type) == LLVMPointerTypeKind); return e->ptr;
    }
}

LLVMValueRef emit_shared_function(Emitter *e, const char *name, LLVMTypeRef type, FunctionWriter *write,
                                  const void *argument)
{
    Program *program = e->program;
    if (!map_get_string(&program->shared, name)) {
        map_put_string(&program->shared, name, program);
        Emitter inner = emitter_new(program, program->options->optimise);
        begin_function(&inner, name, import_type(&inner, type));
        write(&inner, argument);
        end_function(&inner);
    }
    return declare_function(e, name, type);
}

static LLVMMetadataRef metadata_text(const Emitter *e, const char *text)
{
    return LLVMMDStringInContext2(e->context, text, strlen(text));
}

/* A tag for LLVM's type-based alias analysis. */
static LLVMValueRef new_memory_tag(const Emitter *e, MemoryKind kind)
{
    static const char *const names[MEMORY_KINDS] = {
        [MEMORY_COUNT] = "count", [MEMORY_LENGTH] = "length", [MEMORY_CELL] = "cell"};
    LLVMMetadataRef zero = LLVMValueAsMetadata(llvm_i64(e, 0));
    LLVMMetadataRef root_name = metadata_text(e, "memory");
    LLVMMetadataRef root = LLVMMDNodeInContext2(e->context, &root_name, 1);
    LLVMMetadataRef name = metadata_text(e, names[kind] ? names[kind] : dtype_name((DType)kind));
    LLVMMetadataRef type = LLVMMDNodeInContext2(e->context, (LLVMMetadataRef[]){name, root, zero}, 3);
    return LLVMMetadataAsValue(e->context, LLVMMDNodeInContext2(e->context, (LLVMMetadataRef[]){type, type, zero}, 3));
}

LLVMValueRef tag_access(Emitter *e, LLVMValueRef access, MemoryKind kind)
{
    if (!e->optimise)
        return access;
    LLVMValueRef *tag = &e->unit->memory_tags[kind];
    if (!*tag)
        *tag = new_memory_tag(e, kind);
    LLVMSetMetadata(access, LLVMGetMDKindIDInContext(e->context, "tbaa", strlen("tbaa")), *tag);
    return access;
}
