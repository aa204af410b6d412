/* Joins the GPU back end to files, and to the executor. */
#include "driver/gpu.h"

#include "backend/executor/executor.h"
#include "backend/gpu/dxil_target.h"
#include "backend/gpu/manifest.h"
#include "driver/output.h"
#include "runtime/devices/d3d12.h"
#include "runtime/stats.h"

#include <stdlib.h>
#include <string.h>

enum { MANIFEST_VERSION = 1 };

static const Kernel *compile_or_remark(Arena *arena, Diagnostics *diags, GpuTarget *target, const Op *op, Loc loc)
{
    const Kernel *kernel = gpu_compile(arena, target, op, NULL);
    if (kernel->obstacle)
        diag_remark(diags, loc, "this runs on the host, since %s", kernel->obstacle);
    return kernel;
}

/* ---- Files ---- */

static void add_launches(ShaderSet *set, const Block *block)
{
    FOR_EACH_OP (op, block) {
        if (op_is_launch(op)) {
            const Kernel *kernel = compile_or_remark(set->arena, set->diags, set->target, op, op->loc);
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

static void write_container(const ShaderSet *set, Loc loc, FILE *out)
{
    if (set->shaders.count == 1) {
        fwrite(set->shaders.at[0].kernel->code, 1, set->shaders.at[0].kernel->code_bytes, out);
        return;
    }
    diag_error(set->diags, loc, "-Fo writes one container, but there are %d kernels; -emit-dxil -o FOLDER writes all",
               set->shaders.count);
    for (int i = 0; i < set->shaders.count; i++)
        diag_note(set->diags, set->shaders.at[i].loc, "%s is the kernel of this", set->shaders.at[i].file);
}

void emit_shaders(Arena *arena, Diagnostics *diags, const Options *options, const Module *module,
                  const Interface *interface, FILE *out)
{
    ShaderSet set = {.arena = arena, .diags = diags, .target = dxil_target_new(arena, diags, &options->dxil)};
    json_t *functions = json_array();
    bool has_entry = false;
    for (int i = 0; i < interface->exports.count; i++) {
        const Export *export = interface->exports.at[i];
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
        write_container(&set, (Loc){0}, out);
    json_decref(functions);
}

/* ---- Running ---- */

typedef struct {
    Accelerator accelerator;
    Arena *arena;
    Diagnostics *diags;
    GpuTarget *target;
    void (*close)(RtDevice *device);
} DxilAccelerator;

static const Kernel *compile_for_launch(Accelerator *accelerator, const RtSite *site, const Op *op)
{
    const DxilAccelerator *d = (DxilAccelerator *)accelerator;
    Loc loc = {site->file, site->line, site->column};
    const Kernel *kernel = compile_or_remark(d->arena, d->diags, d->target, op, loc);
    diag_flush(d->diags);
    if (!kernel->code && !kernel->obstacle)
        rt_fail(site, "this cannot be compiled to a shader");
    rt_stat_add(RT_STAT_KERNELS, kernel->code != NULL);
    return kernel;
}

static void open_device(void *context)
{
    DxilAccelerator *d = context;
    d->close = rt_d3d12_close;
    d->accelerator.device = rt_d3d12_open(NULL);
    if (d->accelerator.device)
        return;
    rt_stats_set_device("executor");
    d->close = executor_free;
    d->accelerator.device = executor_new();
    if (!d->accelerator.device)
        rt_fail(NULL, "LLVM cannot run shaders on this machine");
}

Accelerator *accelerator_open(Arena *arena, Diagnostics *diags, const Options *options)
{
    DxilAccelerator *d = arena_new(arena, DxilAccelerator);
    *d = (DxilAccelerator){
        {NULL, compile_for_launch}, arena, diags, dxil_target_new(arena, diags, &options->dxil), NULL};
    char *error = rt_catch(open_device, d);
    if (error)
        diag_error(diags, (Loc){0}, "%s", error + strlen("error: "));
    rt_error_free(error);
    return d->accelerator.device ? &d->accelerator : NULL;
}

void accelerator_close(Accelerator *accelerator)
{
    ((DxilAccelerator *)accelerator)->close(accelerator->device);
}
