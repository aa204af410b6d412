/* The steps from an LLVM module to a container. */
#include "backend/dxil/shader.h"

#include <stdlib.h>
#include <string.h>

/* Reads "X,Y,Z". */
static bool read_threads(const char *text, uint32_t threads[3])
{
    for (int axis = 0; axis < 3; axis++) {
        char *end;
        long long count = strtoll(text, &end, 10);
        if (end == text || count < 0 || count > UINT32_MAX || *end != (axis < 2 ? ',' : '\0'))
            return false;
        threads[axis] = (uint32_t)count;
        text = end + 1;
    }
    return true;
}

static void check_entry(Shader *shader)
{
    LLVMValueRef entry = shader->entry;
    const char *name = value_name(entry);
    if (LLVMGlobalGetValueType(entry) != LLVMFunctionType(LLVMVoidTypeInContext(shader->context), NULL, 0, false))
        shader_error(shader, entry, "the entry point '%s' must take no arguments and return void", name);

    const char *stage = function_attribute(shader->arena, entry, "hlsl.shader");
    if (stage && strcmp(stage, "compute") != 0)
        shader_error(shader, entry, "'%s' is a %s shader, and only compute shaders can be written", name, stage);

    const char *constants = function_attribute(shader->arena, entry, "tfcc.root-constants");
    if (constants && (!*constants || constants[strspn(constants, "0123456789")]))
        shader_error(shader, entry, "the attribute \"tfcc.root-constants\" must be a count, and not '%s'", constants);

    const char *threads = function_attribute(shader->arena, entry, "hlsl.numthreads");
    if (!threads || !read_threads(threads, shader->threads))
        shader_error(shader, entry, "the entry point '%s' needs the attribute \"hlsl.numthreads\"=\"X,Y,Z\"", name);
}

static DxilContainer compile_shader(Shader *shader, Arena *result_arena)
{
    check_entry(shader);
    if (shader->error_count > 0)
        return (DxilContainer){0};

    if (shader->options->legalise)
        dxil_legalise(shader);
    shader->flow = flow_of(shader->arena, shader->entry);
    dxil_check_subset(shader);
    if (shader->error_count == 0 && shader->options->validate)
        dxil_validate(shader);
    if (shader->error_count > 0)
        return (DxilContainer){0};

    Bytes container = dxil_write_container(shader, dxil_write_bitcode(shader));
    size_t length = (size_t)container.count;
    return (DxilContainer){memcpy(arena_alloc(result_arena, length), container.at, length), length};
}

DxilContainer dxil_compile(Arena *arena, Diagnostics *diags, LLVMModuleRef module, const char *entry,
                           const DxilOptions *options)
{
    LLVMValueRef function = LLVMGetNamedFunction(module, entry);
    if (!function || LLVMIsDeclaration(function)) {
        size_t length;
        const char *file = LLVMGetModuleIdentifier(module, &length);
        diag_error(diags, (Loc){arena_strndup(arena, file, length), 1, 1},
                   "no function '%s' is defined, to be the entry point; -E names another", entry);
        return (DxilContainer){0};
    }

    Arena scratch = {0};
    Shader shader = {.arena = &scratch,
                     .diags = diags,
                     .options = options,
                     .context = LLVMGetModuleContext(module),
                     .module = module,
                     .entry = function};
    DxilContainer container = compile_shader(&shader, arena);
    arena_free(&scratch);
    return container;
}
