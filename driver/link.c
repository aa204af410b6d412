/* Runs `cc` in a temporary folder. The runtime is a static library in the lib folder beside tfcc's own. */
#include "driver/link.h"

#include <errno.h>
#include <libgen.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* An executable keeps only the parts of the runtime that it reaches, and depends only on what those need. */
static const char *const RUNTIME_FLAGS[] = {
    "-Wl,--gc-sections", "-Wl,--as-needed", "-lpng", "-lz", "-ljansson", "-lcsv", "-lm", "-pthread",
};

typedef struct {
    Arena *arena;
    Diagnostics *diags;
    const char *folder;
    Strings files; /* in that folder */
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
    vec_push(link->arena, &link->files, arena_printf(link->arena, "%s/%d%s", link->folder, link->files.count, suffix));
    return vec_last(&link->files);
}

static bool write_object(const Link *link, const char *path, CodeFile object)
{
    FILE *file = fopen(path, "wb");
    if (!file)
        return fail(link, "write", path, errno);
    bool is_written = fwrite(object.bytes, 1, object.length, file) == object.length;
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

/* The command writes its own messages. */
static bool run_command(const Link *link, Strings *command)
{
    pid_t child;
    int status;
    vec_push(link->arena, command, NULL);
    int cause = posix_spawnp(&child, command->at[0], NULL, NULL, (char *const *)command->at, environ);
    if (cause != 0)
        return fail(link, "run", command->at[0], cause);
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            return fail(link, "wait for", command->at[0], errno);
    if (status != 0)
        diag_error(link->diags, (Loc){0}, "'%s' could not link the program", command->at[0]);
    return status == 0;
}

static void link_in_folder(Link *link, const Options *options, const Code *code, const char *runtime, FILE *out)
{
    Arena *arena = link->arena;
    const char *executable = new_file(link, "");
    Strings command = {0};

    vec_push(arena, &command, "cc");
    vec_push(arena, &command, arena_printf(arena, "-o%s", executable));
    for (int i = 0; i < code->count; i++) {
        vec_push(arena, &command, new_file(link, ".o"));
        if (!write_object(link, vec_last(&command), code->at[i]))
            return;
    }
    vec_push(arena, &command, runtime);
    for (int i = 0; i < options->library_folders.count; i++)
        vec_push(arena, &command, arena_printf(arena, "-L%s", options->library_folders.at[i]));
    for (int i = 0; i < options->libraries.count; i++)
        vec_push(arena, &command, arena_printf(arena, "-l%s", options->libraries.at[i]));
    for (size_t i = 0; i < sizeof RUNTIME_FLAGS / sizeof *RUNTIME_FLAGS; i++)
        vec_push(arena, &command, RUNTIME_FLAGS[i]);
    if (run_command(link, &command))
        copy_out(link, executable, out);
}

void link_executable(Arena *arena, Diagnostics *diags, const Options *options, const Code *code, FILE *out)
{
    const char *temporary = getenv("TMPDIR");
    char *folder = arena_printf(arena, "%s/tfcc-XXXXXX", temporary && *temporary == '/' ? temporary : P_tmpdir);
    Link link = {.arena = arena, .diags = diags, .folder = folder};
    const char *runtime = find_runtime(&link);
    if (!runtime)
        return;
    if (!mkdtemp(folder)) {
        fail(&link, "make the folder", folder, errno);
        return;
    }
    link_in_folder(&link, options, code, runtime, out);
    for (int i = 0; i < link.files.count; i++)
        unlink(link.files.at[i]);
    rmdir(folder);
}
