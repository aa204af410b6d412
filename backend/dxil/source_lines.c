/* Converts between Loc and the least debug information that LLVM's verifier accepts. */
#include "backend/dxil/source_lines.h"

#include <llvm-c/Core.h>
#include <llvm-c/DebugInfo.h>
#include <stdbool.h>
#include <string.h>

static LLVMMetadataRef file_of(const DxilLines *lines, Loc loc)
{
    const char *name = loc.file ? loc.file : "";
    return LLVMDIBuilderCreateFile(lines->debug, name, strlen(name), "", 0);
}

DxilLines dxil_lines_begin(LLVMModuleRef module)
{
    DxilLines lines = {LLVMGetModuleContext(module), LLVMCreateDIBuilder(module)};
    LLVMDIBuilderCreateCompileUnit(lines.debug, LLVMDWARFSourceLanguageC, file_of(&lines, (Loc){.file = "shader"}), "",
                                   0, false, "", 0, 0, "", 0, LLVMDWARFEmissionNone, 0, false, false, "", 0, "", 0);
    return lines;
}

void dxil_lines_end(DxilLines *lines)
{
    LLVMDIBuilderFinalize(lines->debug);
    LLVMDisposeDIBuilder(lines->debug);
}

void dxil_locate_function(DxilLines *lines, LLVMValueRef function, Loc loc)
{
    LLVMMetadataRef file = file_of(lines, loc);
    LLVMMetadataRef type = LLVMDIBuilderCreateSubroutineType(lines->debug, file, NULL, 0, LLVMDIFlagZero);
    unsigned line = (unsigned)loc.line;
    LLVMSetSubprogram(function, LLVMDIBuilderCreateFunction(lines->debug, file, "", 0, "", 0, file, line, type, false,
                                                            true, line, LLVMDIFlagZero, false));
}

LLVMMetadataRef dxil_debug_location(DxilLines *lines, LLVMValueRef function, Loc loc)
{
    LLVMMetadataRef scope =
        LLVMDIBuilderCreateLexicalBlockFile(lines->debug, LLVMGetSubprogram(function), file_of(lines, loc), 0);
    return LLVMDIBuilderCreateDebugLocation(lines->context, (unsigned)loc.line, (unsigned)loc.column, scope, NULL);
}

Loc dxil_loc_of(Arena *arena, LLVMValueRef value)
{
    bool is_instruction = LLVMIsAInstruction(value);
    if (is_instruction && LLVMGetDebugLocLine(value) == 0)
        return dxil_loc_of(arena, LLVMGetBasicBlockParent(LLVMGetInstructionParent(value)));

    unsigned length = 0, line = LLVMGetDebugLocLine(value);
    const char *file = LLVMGetDebugLocFilename(value, &length);
    if (line == 0 || length == 0)
        return (Loc){0};
    unsigned column = is_instruction ? LLVMGetDebugLocColumn(value) : 0;
    return (Loc){arena_strndup(arena, file, length), (int)line, column ? (int)column : 1};
}
