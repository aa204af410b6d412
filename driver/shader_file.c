/* Takes LLVM's text straight to the DXIL writer, and delivers the container. */
#include "driver/shader_file.h"

#include "backend/dxil/read.h"
#include "driver/output.h"

#include <errno.h>
#include <llvm-c/Core.h>
#include <string.h>
#include <sys/stat.h>

bool write_in_folder(Arena *arena, Diagnostics *diags, const char *folder, const char *name, const void *bytes,
                     size_t length)
{
    if (strchr(name, '/')) {
        diag_error(diags, (Loc){0}, "'%s' cannot be the name of a file in '%s'; -Fo gives another", name, folder);
        return false;
    }
    if (mkdir(folder, 0777) != 0 && errno != EEXIST) {
        diag_error(diags, (Loc){0}, "cannot make the folder '%s': %s", folder, strerror(errno));
        return false;
    }
    return output_write(arena, diags, arena_printf(arena, "%s/%s", folder, name), bytes, length, false);
}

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
    if (options->shader_folder)
        write_in_folder(arena, diags, options->shader_folder, arena_printf(arena, "%s.dxil", entry), container.bytes,
                        container.length);
    else
        fwrite(container.bytes, 1, container.length, out);
}
