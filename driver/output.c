/* Writes beside the target and renames, so that a failure leaves what was there before. */
#include "driver/output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* These three return 0, or an errno value. */

static int write_and_close(int file, const char *bytes, size_t length)
{
    if (file < 0)
        return errno;
    int cause = 0;
    for (size_t done = 0; done < length && cause == 0;) {
        ssize_t written = write(file, bytes + done, length - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            cause = errno;
    }
    return close(file) != 0 && cause == 0 ? errno : cause;
}

static int replace(Arena *arena, const char *path, const char *bytes, size_t length, mode_t mode)
{
    char *temporary = arena_printf(arena, "%s/.tfcc-XXXXXX", dirname(arena_printf(arena, "%s", path)));
    int file = mkstemp(temporary);
    if (file < 0)
        return errno;

    mode_t mask = umask(0);
    umask(mask);
    fchmod(file, mode & ~mask);
    int cause = write_and_close(file, bytes, length);
    if (cause == 0 && rename(temporary, path) != 0)
        cause = errno;
    if (cause != 0)
        unlink(temporary);
    return cause;
}

static int write_file(Arena *arena, const char *path, const char *bytes, size_t length, mode_t mode)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return write_and_close(open(path, O_WRONLY), bytes, length);

    /* A link stays, and what it points at is replaced. */
    char *real = realpath(path, NULL);
    int cause = replace(arena, real ? real : path, bytes, length, mode);
    free(real);
    return cause;
}

bool output_write(Arena *arena, Diagnostics *diags, const char *path, const char *bytes, size_t length,
                  bool is_executable)
{
    int cause = write_file(arena, path, bytes, length, is_executable ? 0777 : 0666);
    if (cause != 0)
        diag_error(diags, (Loc){0}, "cannot write '%s': %s", path, strerror(cause));
    return cause == 0;
}
