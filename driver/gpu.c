/* Joins the GPU back end to files, and to the program that launches its kernels. */
#include "driver/gpu.h"

#include "backend/gpu/dxil_target.h"
#include "backend/gpu/manifest.h"
#include "backend/gpu/ptx_target.h"
#include "driver/output.h"

#include <stdlib.h>
#include <string.h>

enum { MANIFEST_VERSION = 1 };

/* Built-ins and derivatives do some of their work in f64, which must not keep a program of f32 from any device. */
static GpuTarget *shader_target(Arena *arena, Diagnostics *diags, const Options *options, const Module *module)
{
    bool uses_doubles = module->names_f64 && !options->emulate_f64;
    return dxil_target_new(arena, diags, &options->dxil, uses_doubles ? DOUBLES_OPTIONAL : DOUBLES_EMULATED);
}

static const Kernel *compile_kernel(Arena *arena, Diagnostics *diags, GpuTarget *target, const Op *op)
{
    const Kernel *kernel = gpu_compile(arena, target, op, NULL);
    if (kernel->obstacle) /* in IR that was placed by hand */
        diag_error(diags, op->loc, "this cannot run on the device, since %s", kernel->obstacle);
    return kernel;
}

/* ---- Files ---- */

static void add_launches(ShaderSet *set, const Block *block)
{
    FOR_EACH_OP (op, block) {
        if (op_is_launch(op)) {
            const Kernel *kernel = compile_kernel(set->arena, set->diags, set->target, op);
            if (kernel->code)
                shader_set_add(set, "kernel", kernel, op->loc);
            continue;
        }
        for (int r = 0; r < 2 && op->regions[r]; r++)
            add_launches(set, op->regions[r]);
    }
}

static void write_folder(const ShaderSet *set, const Options *options, json_t *functions)
{
    OutputFiles files = {0};
    for (int i = 0; i < set->shaders.count; i++) {
        const ShaderFile *shader = &set->shaders.at[i];
        vec_push(set->arena, &files,
                 ((OutputFile){shader->file, shader->kernel->code, shader->kernel->code_bytes, false}));
    }
    json_t *manifest = json_pack("{si so sO}", "version", MANIFEST_VERSION, "shader_model",
                                 json_sprintf("cs_6_%d", options->dxil.model), "functions", functions);
    char *dumped = json_dumps(manifest, JSON_INDENT(2));
    if (dumped) {
        const char *text = arena_printf(set->arena, "%s\n", dumped);
        vec_push(set->arena, &files, ((OutputFile){"manifest.json", text, strlen(text), false}));
        output_write_folder(set->arena, set->diags, options->shader_folder, files);
    } else {
        diag_error(set->diags, (Loc){0}, "out of memory");
    }
    free(dumped);
    json_decref(manifest);
}

static void write_container(const ShaderSet *set, FILE *out)
{
    if (set->shaders.count == 1) {
        fwrite(set->shaders.at[0].kernel->code, 1, set->shaders.at[0].kernel->code_bytes, out);
        return;
    }
    diag_error(set->diags, (Loc){0},
               "-Fo writes one container, but there are %d kernels; -emit-dxil -o FOLDER writes all",
               set->shaders.count);
    for (int i = 0; i < set->shaders.count; i++)
        diag_note(set->diags, set->shaders.at[i].loc, "%s is the kernel of this", set->shaders.at[i].file);
}

void emit_shaders(Arena *arena, Diagnostics *diags, const Options *options, const Module *module,
                  const Interface *interface, FILE *out)
{
    ShaderSet set = {.arena = arena, .diags = diags, .target = shader_target(arena, diags, options, module)};
    json_t *functions = json_array();
    bool has_entry = false;
    FOR_EACH (export, interface->exports) {
        if (options->entry && strcmp(options->entry, export->name) != 0)
            continue;
        has_entry = true;
        json_array_append_new(functions, plan_export(&set, module, export));
    }
    if (options->entry && !has_entry)
        diag_error(diags, (Loc){0}, "-E: the program exports no function '%s'", options->entry);
    for (int i = 0; !options->entry && !has_entry && i < module->funcs.count; i++)
        add_launches(&set, module->funcs.at[i]->body);

    if (diag_error_count(diags) == 0 && options->shader_folder)
        write_folder(&set, options, functions);
    else if (diag_error_count(diags) == 0)
        write_container(&set, out);
    json_decref(functions);
}

void emit_ptx(Arena *arena, Diagnostics *diags, const Module *module, FILE *out)
{
    ShaderSet set = {.arena = arena, .diags = diags, .target = ptx_target_new(arena)};
    for (int i = 0; i < module->funcs.count; i++)
        add_launches(&set, module->funcs.at[i]->body);
    ptx_target_print(set.target, out);
}

/* ---- Programs ---- */

typedef struct {
    Accelerator accelerator;
    Arena *arena;
    Diagnostics *diags;
    GpuTarget *target;
} Gpu;

static const char *find_obstacle(Accelerator *accelerator, const Op *op)
{
    const Gpu *gpu = (Gpu *)accelerator;
    return gpu_obstacle(gpu->arena, gpu->target, op);
}

static const Kernel *compile_launch(Accelerator *accelerator, const Op *op)
{
    const Gpu *gpu = (Gpu *)accelerator;
    return compile_kernel(gpu->arena, gpu->diags, gpu->target, op);
}

Accelerator *accelerator_new(Arena *arena, Diagnostics *diags, const Options *options, const Module *module)
{
    Gpu *gpu = arena_new(arena, Gpu);
    *gpu = (Gpu){{NULL, find_obstacle, compile_launch}, arena, diags, NULL};
    switch (options->device) {
    case DEVICE_CPU: return NULL;
    case DEVICE_DXIL:
        gpu->accelerator.opener = options->action == ACTION_RUN ? "rt_dxil_open" : "rt_d3d12_open";
        gpu->target = shader_target(arena, diags, options, module);
        break;
    case DEVICE_CUDA:
        gpu->accelerator.opener = "rt_cuda_open";
        gpu->target = ptx_target_new(arena);
        break;
    }
    return &gpu->accelerator;
}
