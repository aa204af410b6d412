/* Builds a shader that copies a value of each type between buffers, for the model 6.N that its argument gives as N, and
 * writes the container to standard output. A second argument makes it read a root constant that it lacks. */
#include "backend/dxil/builder.h"

#include <llvm-c/Core.h>

int main(int argc, char **argv)
{
    static const DxilBuffer buffers[] = {{DXIL_UAV, 0, 0}, {DXIL_SRV, 0, 0}};
    DxilOptions options = {.model = argv[1][0] - '0', .optimise = true, .legalise = true, .validate = true};
    options.bindings = (DxilBindings){.constant_count = 6, .buffers = buffers, .buffer_count = 2};

    DxilBuilder b;
    dxil_begin(&b, LLVMContextCreate(), &options, "copy", (Loc){"copy.tl", 1, 1}, (int[]){1, 1, 1});
    dxil_set_loc(&b, (Loc){"other.tl", 7, 3});
    LLVMValueRef offset = dxil_root_constant(&b, argc > 2 ? 6 : 5);
    for (const char *letter = "ifld"; *letter; letter++) {
        LLVMTypeRef type = dxil_letter_type(b.context, *letter, NULL);
        LLVMValueRef value = dxil_load(&b, type, dxil_buffer_handle(&b, 1), offset);
        dxil_store(&b, value, dxil_buffer_handle(&b, 0), offset);
    }
    LLVMBuildRetVoid(b.llvm);

    Arena arena = {0};
    Diagnostics *diags = diag_new(stderr, (DiagOptions){0});
    DxilContainer container = dxil_compile(&arena, diags, dxil_end(&b), "copy", &options);
    diag_flush(diags);
    return !container.bytes || fwrite(container.bytes, container.length, 1, stdout) != 1;
}
