/* Reads LLVM's text. Its parser keeps no lines, so they are found again by counting the statements of each function. */
#include "backend/dxil/read.h"

#include "backend/dxil/shader.h"

#include <ctype.h>
#include <llvm-c/Analysis.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Support.h>
#include <stdlib.h>
#include <string.h>

/* ---- Lines ---- */

typedef struct {
    const char *file, *line_start, *at;
    int line;
} Cursor;

static Loc loc_of(const Cursor *cursor)
{
    return (Loc){cursor->file, cursor->line, (int)(cursor->at - cursor->line_start) + 1};
}

/* Moves past a string, a comment or a character. */
static void advance(Cursor *cursor)
{
    char first = *cursor->at++;
    if (first == ';') {
        cursor->at += strcspn(cursor->at, "\n");
    } else if (first == '"') {
        cursor->at += strcspn(cursor->at, "\"\n");
        cursor->at += *cursor->at == '"';
    } else if (first == '\n') {
        cursor->line++;
        cursor->line_start = cursor->at;
    }
}

static void skip_space(Cursor *cursor)
{
    while (*cursor->at && strchr(" \t\r\n;", *cursor->at))
        advance(cursor);
}

/* A statement runs to the end of its line, or further inside brackets. A label is one too. Returns whether it was an
 * instruction, supposing that it is in a function. */
static bool skip_statement(Cursor *cursor)
{
    bool is_instruction = !strchr("{}#", *cursor->at), is_first_word = true;
    for (int depth = 0; *cursor->at && (*cursor->at != '\n' || depth > 0);) {
        char c = *cursor->at;
        advance(cursor);
        if (c == ':' && is_first_word)
            return false;
        is_first_word &= c != ' ' && c != '\t';
        depth += (c == '(' || c == '[') - (c == ')' || c == ']');
    }
    return is_instruction;
}

static bool starts_definition(const Cursor *cursor)
{
    return strncmp(cursor->at, "define ", strlen("define ")) == 0;
}

typedef Vec(Loc) Locs;

/* The places of the next definition and then of its instructions; empty if there is none. */
static Locs scan_definition(Arena *arena, Cursor *cursor)
{
    Locs locs = {0};
    for (skip_space(cursor); *cursor->at; skip_space(cursor)) {
        Loc loc = loc_of(cursor);
        bool is_definition = starts_definition(cursor), is_inside = locs.count > 0;
        if (is_inside && (is_definition || *cursor->at == '}'))
            break;
        if (skip_statement(cursor) && (is_definition || is_inside))
            vec_push(arena, &locs, loc);
    }
    return locs;
}

/* Where the text is laid out so that the count is wrong, all instructions are put at the definition. */
static void locate_function(Arena *arena, DxilLines *lines, LLVMValueRef function, const Locs *locs)
{
    ValueList instructions = {0};
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; block = LLVMGetNextBasicBlock(block)) {
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
            vec_push(arena, &instructions, at);
    }
    dxil_locate_function(lines, function, locs->at[0]);
    for (int i = 0; i < instructions.count; i++) {
        Loc loc = locs->at[locs->count == instructions.count + 1 ? i + 1 : 0];
        LLVMInstructionSetDebugLoc(instructions.at[i], dxil_debug_location(lines, function, loc));
    }
}

static void locate_functions(LLVMModuleRef module, const char *file, const char *text)
{
    Arena arena = {0};
    Cursor cursor = {file, text, text, 1};
    DxilLines lines = dxil_lines_begin(module);
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function)) {
        if (LLVMIsDeclaration(function))
            continue;
        Locs locs = scan_definition(&arena, &cursor);
        if (locs.count == 0)
            vec_push(&arena, &locs, ((Loc){file, 1, 1}));
        if (!LLVMGetSubprogram(function))
            locate_function(&arena, &lines, function, &locs);
    }
    dxil_lines_end(&lines);
    arena_free(&arena);
}

/* ---- Parsing ---- */

/* The message is "NAME:LINE:COLUMN: error: TEXT", and then the line. The buffer's NAME has no colon. */
static void report_parse_error(Diagnostics *diags, const char *file, const char *message)
{
    char *rest = strchr(message, ':');
    int line = rest ? (int)strtol(rest + 1, &rest, 10) : 0;
    int column = line > 0 ? (int)strtol(rest + 1, NULL, 10) : 0;
    const char *text = strstr(message, "error: ");
    text = text ? text + strlen("error: ") : message;
    diag_error(diags, (Loc){file, line > 0 ? line : 1, column > 0 ? column : 1}, "%.*s", (int)strcspn(text, "\n"),
               text);
}

static bool verify(Diagnostics *diags, LLVMModuleRef module, const char *file)
{
    char *message;
    bool is_valid = !LLVMVerifyModule(module, LLVMReturnStatusAction, &message);
    if (!is_valid) {
        int length = (int)strcspn(message, "\n");
        const char *culprit = message + length + strspn(message + length, "\n ");
        diag_error(diags, (Loc){file, 1, 1}, "invalid LLVM IR: %.*s %.*s", length, message, (int)strcspn(culprit, "\n"),
                   culprit);
    }
    LLVMDisposeMessage(message);
    return is_valid;
}

/* LLVM's parser keeps numbered values in a table that reserves the largest numbers, and crashes on those. */
static bool has_sound_numbers(Diagnostics *diags, const char *file, const char *text)
{
    for (Cursor cursor = {file, text, text, 1}; *cursor.at; advance(&cursor)) {
        if (strchr("%@", *cursor.at) && isdigit((unsigned char)cursor.at[1]) &&
            strtoull(cursor.at + 1, NULL, 10) > INT32_MAX) {
            diag_error(diags, loc_of(&cursor), "a value's number is at most %d", INT32_MAX);
            return false;
        }
    }
    return true;
}

LLVMModuleRef dxil_read(Diagnostics *diags, LLVMContextRef context, const char *file, const char *text, size_t length)
{
    if (memchr(text, '\0', length)) {
        diag_error(diags, (Loc){file, 1, 1}, "this is not LLVM's text: it has a zero byte");
        return NULL;
    }
    diag_add_source(diags, file, text, length);
    if (!has_sound_numbers(diags, file, text))
        return NULL;

    /* Otherwise the parser aborts at invalid IR that has debug information. */
    LLVMParseCommandLineOptions(2, (const char *[]){"tfcc", "-disable-auto-upgrade-debug-info"}, NULL);

    LLVMModuleRef module;
    char *message;
    if (LLVMParseIRInContext(context, LLVMCreateMemoryBufferWithMemoryRangeCopy(text, length, "input"), &module,
                             &message)) {
        report_parse_error(diags, file, message);
        LLVMDisposeMessage(message);
        return NULL;
    }
    if (!verify(diags, module, file)) {
        LLVMDisposeModule(module);
        return NULL;
    }
    LLVMSetModuleIdentifier(module, file, strlen(file));
    locate_functions(module, file, text);
    return module;
}
