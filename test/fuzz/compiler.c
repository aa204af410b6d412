/* A libFuzzer target that compiles each input as a tfcc command would: compiler ... -ignore_remaining_args=1 FILE
 * FLAGS. FILE is not read, but its extension picks the language. */
#include "driver/compile.h"
#include "driver/fault.h"
#include "frontend/parse.h"
#include "test/fuzz/fuzzer.h"

static Arena arena;
static Options options;
static FILE *nowhere;

/* These two stand in for driver/fault.c, whose quiet exit would hide a fault from libFuzzer. */
void fault_report(const char *what)
{
    fprintf(stderr, "internal error: %s\n", what);
    abort();
}

void fault_set_step(const char *step)
{
    (void)step;
}

/* The link sends every call of parse_source here. Parsing the standard modules would take most of each run. */
typedef SourceFile *Parse(Arena *home, Diagnostics *diags, const char *file, const char *text, size_t length);
// NOLINTNEXTLINE(misc-use-internal-linkage): the linker finds it
Parse parse_once __asm__("__wrap_parse_source"), parse_afresh __asm__("__real_parse_source");

SourceFile *parse_once(Arena *home, Diagnostics *diags, const char *file, const char *text, size_t length)
{
    static Map parsed = {.arena = &arena};
    if (strncmp(file, "<std>/", strlen("<std>/")) != 0)
        return parse_afresh(home, diags, file, text, length);
    if (!map_get(&parsed, text))
        map_put(&parsed, text, parse_afresh(&arena, diags, arena_printf(&arena, "%s", file), text, length));
    return map_get(&parsed, text);
}

static void start(int argc, char **argv)
{
    Diagnostics *diags = open_diagnostics((DiagOptions){0});
    nowhere = fopen("/dev/null", "w");
    if (!options_parse(&options, &arena, diags, argc, argv)) {
        diag_flush(diags);
        exit(STATUS_USAGE);
    }
    diag_free(diags);
}

static void try_input(const uint8_t *bytes, size_t length)
{
    Arena copy = {0};
    compile(&options, (Input){options.input, arena_strndup(&copy, (const char *)bytes, length), length}, nowhere);
    arena_free(&copy);
}
