/* Lines and scopes. An op belongs to the source function whose text it lies in, so inlining need not be tracked: the
 * ops from another function than the one being written share a block, which keeps its variables apart. It is not
 * described as an inlined call, since LLVM loses the sizes of an array in one. */
#include "backend/llvm/debug/debug.h"

#include "backend/llvm/debug/scope.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DWARF_VERSION = 4 };

/* ---- Units ---- */

static LLVMMetadataRef file_of(const Emitter *e, Loc loc)
{
    const char *name = loc.file ? loc.file : "<generated>";
    char *folder = getcwd(NULL, 0);
    LLVMMetadataRef file =
        LLVMDIBuilderCreateFile(e->unit->debug, name, strlen(name), folder ? folder : "", folder ? strlen(folder) : 0);
    free(folder);
    return file;
}

static void add_flag(const Emitter *e, const char *name, unsigned value)
{
    LLVMAddModuleFlag(e->module, LLVMModuleFlagBehaviorWarning, name, strlen(name),
                      LLVMValueAsMetadata(llvm_i32(e, (int32_t)value)));
}

/* Debuggers know nothing of TL, and C's expressions are near enough. */
static void begin_unit(const Emitter *e, Loc loc)
{
    e->unit->debug = LLVMCreateDIBuilder(e->module);
    LLVMDIBuilderCreateCompileUnit(e->unit->debug, LLVMDWARFSourceLanguageC99, file_of(e, loc), "tfcc", strlen("tfcc"),
                                   e->program->options->optimise, "", 0, 0, "", 0, LLVMDWARFEmissionFull, 0, false,
                                   false, "", 0, "", 0);
    add_flag(e, "Debug Info Version", LLVMDebugMetadataVersion());
    add_flag(e, "Dwarf Version", DWARF_VERSION);
}

void debug_finish_unit(Unit *unit)
{
    if (unit->debug) {
        LLVMDIBuilderFinalize(unit->debug);
        LLVMDisposeDIBuilder(unit->debug);
    }
}

/* ---- Source functions ---- */

/* The last one to start on the line of `loc` or before it, or NULL. Each line that a search passes keeps the answer. */
static const Loc *declaration_at(Program *program, Loc loc)
{
    static const Loc none;
    Map *by_line = &program->declarations;
    for (int i = by_line->count ? -1 : program->module->declarations.count - 1; i >= 0; i--) {
        const Loc *start = &program->module->declarations.at[i];
        map_put_bytes(by_line, &(Loc){start->file, start->line, 0}, sizeof loc, start);
    }
    const Loc *found = NULL;
    Loc line = {loc.file, loc.line, 0};
    while (line.line > 0 && !(found = map_get_bytes(by_line, &line, sizeof line)))
        line.line--;
    while (line.line++ < loc.line)
        map_put_bytes(by_line, &line, sizeof line, found ? found : &none);
    return found == &none ? NULL : found;
}

/* It has no scope yet. */
static DebugRoutine *new_routine(Emitter *e, Loc loc)
{
    DebugRoutine *routine = arena_new(e->arena, DebugRoutine);
    *routine = (DebugRoutine){loc.file, file_of(e, loc), {.variables.arena = e->arena}, &routine->outermost};
    return routine;
}

LLVMMetadataRef debug_location(const Emitter *e, const DebugRoutine *routine, Loc loc)
{
    LLVMMetadataRef scope = routine->innermost->scope;
    if (loc.file && loc.file != routine->source)
        scope = LLVMDIBuilderCreateLexicalBlockFile(e->unit->debug, scope, file_of(e, loc), 0);
    return LLVMDIBuilderCreateDebugLocation(e->context, (unsigned)loc.line, (unsigned)loc.column, scope, NULL);
}

DebugRoutine *debug_routine_at(Emitter *e, Loc loc)
{
    DebugFunction *function = e->frame->debug;
    const Loc *declaration = declaration_at(e->program, (Loc){loc.file, loc.line, 0});
    DebugRoutine *routine = declaration ? map_get(&function->routines, declaration) : function->own;
    if (!routine) {
        routine = new_routine(e, *declaration);
        routine->outermost.scope = LLVMDIBuilderCreateLexicalBlock(e->unit->debug, function->own->outermost.scope,
                                                                   routine->file, (unsigned)declaration->line, 0);
        map_put(&function->routines, declaration, routine);
    }
    while (routine->innermost->outer && !op_is_inside(e->op, routine->innermost->region))
        routine->innermost = routine->innermost->outer;
    return routine;
}

void debug_begin_function(Emitter *e, const char *name, Loc loc)
{
    if (!e->program->options->debug)
        return;
    if (!e->unit->debug)
        begin_unit(e, loc);
    DebugFunction *function = e->frame->debug = arena_new(e->arena, DebugFunction);
    DebugRoutine *own = function->own = new_routine(e, loc);
    LLVMMetadataRef type = LLVMDIBuilderCreateSubroutineType(e->unit->debug, own->file, NULL, 0, LLVMDIFlagZero);
    own->outermost.scope = LLVMDIBuilderCreateFunction(e->unit->debug, own->file, name, strlen(name), "", 0, own->file,
                                                       (unsigned)loc.line, type, false, true, (unsigned)loc.line,
                                                       LLVMDIFlagPrototyped, e->program->options->optimise);
    function->routines = function->viewers = (Map){.arena = e->arena};
    const Loc *declaration = declaration_at(e->program, (Loc){loc.file, loc.line, 0});
    if (declaration)
        map_put(&function->routines, declaration, function->own);
    LLVMSetSubprogram(e->function, function->own->outermost.scope);
    LLVMSetCurrentDebugLocation2(e->builder, debug_location(e, function->own, (Loc){0}));
}

/* ---- Ops ---- */

/* Passes put a `release` or a `dim` wherever it suits them, so neither is a step of the user's. */
static void move_to(Emitter *e, const Op *op)
{
    if (!op->loc.line || op->code == OP_RELEASE || op->code == OP_DIM || debug_is_in_prologue(op))
        return;
    DebugRoutine *routine = debug_routine_at(e, op->loc);
    LLVMSetCurrentDebugLocation2(e->builder, debug_location(e, routine, op->loc));
}

void debug_begin_op(Emitter *e)
{
    if (e->frame->debug) {
        debug_show_inputs(e);
        move_to(e, e->op);
    }
}

void debug_end_op(Emitter *e, const Op *outer)
{
    if (!e->frame->debug)
        return;
    debug_show_outputs(e);
    if (outer && e->op->block && e->op->next == e->op->block->last && outer->code != OP_IF)
        move_to(e, outer);
}

bool debug_enters_kernel(const Program *program, const Op *op)
{
    if (program->options->debug && op->regions[0])
        FOR_EACH_NESTED_OP (inner, op->regions[0])
            if (inner->code == OP_DEBUG || inner->code == OP_CALL || inner->loc.line != op->loc.line)
                return true;
    return false;
}
