/* Takes LLVM's text straight to the DXIL writer, and delivers the container. */
#include "driver/shader_file.h"

#include "backend/dxil/read.h"
#include "driver/output.h"

#include <llvm-c/Core.h>

void compile_shader_file(Arena *arena, Diagnostics *diags, const Options *options, Input input, FILE *out)
{
    const char *entry = options->entry ? options->entry : "main";
    DxilContainer container = {0};
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module = dxil_read(diags, context, input.name, input.text, input.length);
    if (module) {
        DxilOptions dxil = options->dxil;
        dxil.bindings = dxil_infer_bindings(arena, module, entry);
        container = dxil_compile(arena, diags, module, entry, &dxil);
    }
    LLVMContextDispose(context);

    if (!container.bytes || options->action != ACTION_EMIT_DXIL)
        return;
    OutputFile file = {arena_printf(arena, "%s.dxil", entry), container.bytes, container.length, false};
    if (options->shader_folder)
        output_write_folder(arena, diags, options->shader_folder, (OutputFiles){.at = &file, .count = 1});
    else
        fwrite(container.bytes, 1, container.length, out);
}
