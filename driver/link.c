/* Runs `cc` in a temporary folder. The runtime is a static library in the lib folder beside tfcc's own. */
#include "driver/link.h"

#include "runtime/signals.h"

#include <errno.h>
#include <ftw.h>
#include <libgen.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The result depends only on the libraries that it uses. */
static const char RUNTIME_LIBRARIES[] = "-Wl,--as-needed -lpng -lz -ljansson -lcsv -lm -pthread";
/* A program for a GPU carries those for files, so that its machine needs only the driver. */
static const char STATIC_LIBRARIES[] = "-Wl,-Bstatic -lpng -lz -ljansson -lcsv -Wl,-Bdynamic -lm -pthread";
/* A library is never unloaded, since the runtime's threads and their destructors outlive any call. */
static const char SHARED_FLAGS[] = "-shared -Wl,-z,nodelete,-z,defs";

typedef struct {
    Arena *arena;
    Diagnostics *diags;
    const char *folder;
    int files; /* in that folder */
} Link;

static bool fail(const Link *link, const char *action, const char *path, int cause)
{
    diag_error(link->diags, (Loc){0}, "cannot %s '%s': %s", action, path, strerror(cause));
    return false;
}

static const char *find_runtime(const Link *link)
{
    static const char self[] = "/proc/self/exe";
    char *tfcc = realpath(self, NULL);
    if (!tfcc) {
        fail(link, "follow", self, errno);
        return NULL;
    }
    const char *path = arena_printf(link->arena, "%s/lib/libtfcc_rt.a", dirname(dirname(tfcc)));
    free(tfcc);
    if (access(path, R_OK) == 0)
        return path;
    fail(link, "read the runtime library", path, errno);
    return NULL;
}

static const char *new_file(Link *link, const char *suffix)
{
    return arena_printf(link->arena, "%s/%d%s", link->folder, link->files++, suffix);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

static bool write_file(const Link *link, const char *path, const char *bytes, size_t length)
{
    FILE *file = fopen(path, "wb");
    if (!file)
        return fail(link, "write", path, errno);
    bool is_written = fwrite(bytes, 1, length, file) == length;
    return (fclose(file) == 0 && is_written) || fail(link, "write", path, errno);
}

static bool copy_out(const Link *link, const char *path, FILE *out)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return fail(link, "read", path, errno);
    char buffer[BUFSIZ];
    while (!feof(file) && !ferror(file))
        fwrite(buffer, 1, fread(buffer, 1, sizeof buffer, file), out);
    int cause = ferror(file) ? errno : 0;
    fclose(file);
    return cause == 0 || fail(link, "read", path, cause);
}

/* An interrupted `cc` may leave temporary files, so they go where ours do. */
static char *const *environment(const Link *link)
{
    Strings settings = {0};
    for (char **setting = environ; *setting; setting++)
        if (strncmp(*setting, "TMPDIR=", strlen("TMPDIR=")) != 0)
            vec_push(link->arena, &settings, *setting);
    vec_push(link->arena, &settings, arena_printf(link->arena, "TMPDIR=%s", link->folder));
    vec_push(link->arena, &settings, NULL);
    return (char *const *)settings.at;
}

/* The command writes its own messages. */
static bool run_command(const Link *link, Strings *command)
{
    pid_t child;
    int status;
    vec_push(link->arena, command, NULL);
    int cause = posix_spawnp(&child, command->at[0], NULL, NULL, (char *const *)command->at, environment(link));
    if (cause != 0)
        return fail(link, "run", command->at[0], cause);
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            return fail(link, "wait for", command->at[0], errno);
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGINT) /* our own Ctrl-C may still be on its way */
        raise(SIGINT);
    if (status != 0)
        diag_error(link->diags, (Loc){0}, "'%s' could not link the program", command->at[0]);
    return status == 0;
}

static void add_words(const Link *link, Strings *command, const char *words)
{
    char *rest = arena_printf(link->arena, "%s", words);
    while (rest)
        vec_push(link->arena, command, strsep(&rest, " "));
}

static void add_each(const Link *link, Strings *command, const char *flag, const Strings *values)
{
    for (int i = 0; i < values->count; i++)
        vec_push(link->arena, command, arena_printf(link->arena, "%s%s", flag, values->at[i]));
}

static Strings visible_symbols(Arena *arena, const Interface *interface)
{
    Strings symbols = {0};
    vec_push(arena, &symbols, interface->last_error);
    vec_push(arena, &symbols, interface->free);
    for (int i = 0; i < interface->exports.count; i++)
        vec_push(arena, &symbols, interface->exports.at[i]->symbol);
    return symbols;
}

static bool add_version_script(Link *link, Strings *command, const Strings *symbols)
{
    const char *path = new_file(link, ".map"), *script = "";
    for (int i = 0; i < symbols->count; i++)
        script = arena_printf(link->arena, "%s %s;", script, symbols->at[i]);
    script = arena_printf(link->arena, "{ global:%s local: *; };\n", script);
    add_words(link, command, "-Xlinker --version-script -Xlinker");
    vec_push(link->arena, command, path);
    return write_file(link, path, script, strlen(script));
}

/* An object has its own copy of the runtime, which is hidden so that several can be linked into one program. */
static bool link_object(const Link *link, Strings *command, const Strings *symbols, const char *output)
{
    add_words(link, command, "-r -nostdlib");
    add_each(link, command, "-Wl,-u,", symbols);

    Strings hide = {0};
    add_words(link, &hide, "objcopy");
    add_each(link, &hide, "--keep-global-symbol=", symbols);
    vec_push(link->arena, &hide, output);
    return run_command(link, command) && run_command(link, &hide);
}

static bool link_in_folder(Link *link, const Options *options, const Interface *interface, const Code *code,
                           const char *runtime, const char *output)
{
    Strings command = {0}, symbols = visible_symbols(link->arena, interface);
    add_words(link, &command, options->debug ? "cc -Wl,--gc-sections -o" : "cc -Wl,--gc-sections,--strip-debug -o");
    vec_push(link->arena, &command, output);
    for (int i = 0; i < code->count; i++) {
        vec_push(link->arena, &command, new_file(link, ".o"));
        if (!write_file(link, vec_last(&command), code->at[i].bytes, code->at[i].length))
            return false;
    }
    vec_push(link->arena, &command, runtime);
    if (options->action == ACTION_OBJECT)
        return link_object(link, &command, &symbols, output);

    add_each(link, &command, "-L", &options->library_folders);
    add_each(link, &command, "-l", &options->libraries);
    add_words(link, &command, options->device == DEVICE_CPU ? RUNTIME_LIBRARIES : STATIC_LIBRARIES);
    if (options->action == ACTION_SHARED) {
        add_words(link, &command, SHARED_FLAGS);
        if (!add_version_script(link, &command, &symbols))
            return false;
    }
    return run_command(link, &command);
}

void link_code(Arena *arena, Diagnostics *diags, const Options *options, const Interface *interface, const Code *code,
               FILE *out)
{
    const char *temporary = getenv("TMPDIR");
    char *folder = arena_printf(arena, "%s/tfcc-XXXXXX", temporary && *temporary == '/' ? temporary : P_tmpdir);
    Link link = {.arena = arena, .diags = diags, .folder = folder};
    const char *runtime = find_runtime(&link);
    if (!runtime)
        return;

    rt_signals_hold();
    if (mkdtemp(folder)) {
        const char *output = new_file(&link, "");
        if (link_in_folder(&link, options, interface, code, runtime, output))
            copy_out(&link, output, out);
        nftw(folder, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
    } else {
        fail(&link, "make the folder", folder, errno);
    }
    rt_signals_release();
}
