/* Reading and replacing files. A plain file is read in place, and anything else is first brought into memory. */
#include "runtime/files/stream.h"

#include "runtime/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BUFFER_BYTES = 256 << 10,
    MOST_AT_ONCE = 1 << 30,        /* zlib counts in ints */
    USUAL_RATIO = 16,              /* of compression, at most */
    BYTES_BETWEEN_LOOKS = 4 << 20, /* for a signal */
    CAUSE_BYTES = 2048,
};

void rt_file_fail(const File *file, const char *format, ...)
{
    char cause[CAUSE_BYTES];
    va_list args;

    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    rt_fail(file->site, "cannot %s '%s': %s", file->action, file->path, cause);
}

static void check_call(const File *file, bool succeeded)
{
    if (!succeeded)
        rt_file_fail(file, "%s", strerror(errno));
}

/* zlib closes the descriptor that it is given, so it gets a copy. */
static gzFile open_zlib(const File *file, int descriptor, const char *mode)
{
    int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    check_call(file, copy >= 0);

    gzFile stream = gzdopen(copy, mode);
    if (!stream) {
        close(copy);
        rt_file_fail(file, "out of memory");
    }
    gzbuffer(stream, BUFFER_BYTES);
    return stream;
}

static void check_zlib(const File *file, gzFile stream)
{
    int status;
    const char *message = gzerror(stream, &status), *colon = strstr(message, ": ");
    const char *cause = colon ? colon + 2 : message; /* without zlib's name for the descriptor */

    if (status == Z_BUF_ERROR)
        rt_file_fail(file, "its gzip data is cut short");
    if (status != Z_OK)
        rt_file_fail(file, "%s%s", status == Z_DATA_ERROR ? "its gzip data is damaged: " : "", cause);
}

/* ---- Input ---- */

static bool is_gzipped(const Input *input)
{
    char magic[3];

    return pread(input->descriptor, magic, sizeof magic, 0) == sizeof magic && !memcmp(magic, "\x1f\x8b\x08", 3);
}

/* Memory grows with the data that arrives. A gzip file ends with a claim of its size, which saves copies if true. */
static int64_t likely_size(const Input *input)
{
    uint32_t claimed;

    if (!is_gzipped(input))
        return input->size;
    if (pread(input->descriptor, &claimed, sizeof claimed, input->size - (off_t)sizeof claimed) != sizeof claimed)
        return 0;
    return claimed < input->size * USUAL_RATIO ? claimed : input->size * USUAL_RATIO;
}

static void read_through_zlib(Input *input)
{
    int64_t capacity = likely_size(input) + 1;
    int arrived;

    input->gzip = open_zlib(&input->file, input->descriptor, "r");
    do {
        RtObject *contents = input->contents = rt_list_reserve(input->file.site, input->contents, capacity, 1, false);
        int64_t room = contents->capacity - contents->length;

        arrived = gzread(input->gzip, contents->data + contents->length, room < MOST_AT_ONCE ? room : MOST_AT_ONCE);
        check_zlib(&input->file, input->gzip);
        contents->length += arrived;
        capacity = contents->length + 1;
    } while (arrived > 0);
    input->size = input->contents->length;
}

void rt_input_open(Input *input)
{
    struct stat status;

    input->descriptor = open(input->file.path, O_RDONLY | O_CLOEXEC);
    check_call(&input->file, input->descriptor >= 0 && fstat(input->descriptor, &status) == 0);
    if (S_ISDIR(status.st_mode))
        rt_file_fail(&input->file, "it is a directory");
    input->size = status.st_size;
    if (!S_ISREG(status.st_mode) || is_gzipped(input))
        read_through_zlib(input);
    if (input->size == 0)
        rt_file_fail(&input->file, "it is empty");
}

void rt_input_close(Input *input)
{
    if (input->gzip)
        gzclose(input->gzip);
    if (input->descriptor >= 0)
        close(input->descriptor);
    rt_release(input->contents);
}

void rt_input_require(const Input *input, int64_t offset, int64_t bytes, const char *what)
{
    if (offset > input->size || (uint64_t)bytes > (uint64_t)(input->size - offset))
        rt_file_fail(&input->file, "it is cut short: it has %lld bytes, but %s needs %llu from byte %lld",
                     (long long)input->size, what, (unsigned long long)bytes, (long long)offset);
}

void rt_input_require_end(const Input *input, int64_t offset)
{
    if (offset < input->size)
        rt_file_fail(&input->file, "it is damaged: it has %lld more bytes than its header describes",
                     (long long)(input->size - offset));
}

void rt_input_read(const Input *input, int64_t offset, int64_t bytes, void *to)
{
    if (input->contents) {
        memcpy(to, input->contents->data + offset, bytes);
        return;
    }
    for (int64_t done = 0; done < bytes;) {
        ssize_t arrived = pread(input->descriptor, (char *)to + done, bytes - done, offset + done);

        check_call(&input->file, arrived >= 0);
        if (arrived == 0)
            rt_file_fail(&input->file, "it shrank while it was read");
        done += arrived;
    }
}

const char *rt_input_contents(Input *input)
{
    if (!input->contents)
        read_through_zlib(input);
    return input->contents->data;
}

/* ---- Output ---- */

/* Beside the target, since a rename cannot leave its file system. Signals are held for as long as it exists. */
static void open_temporary(Output *output)
{
    static _Atomic unsigned serial;
    const char *slash = strrchr(output->target, '/');
    int folder_length = slash ? (int)(slash + 1 - output->target) : 0;
    mode_t mode = output->is_executable ? ACCESSPERMS : DEFFILEMODE;

    rt_signals_hold();
    do {
        snprintf(output->temporary, sizeof output->temporary, "%.*s.tfcc-%d-%u.tmp", folder_length, output->target,
                 getpid(), serial++);
        output->descriptor = open(output->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    } while (output->descriptor < 0 && errno == EEXIST);
    check_call(&output->file, output->descriptor >= 0);
}

/* `realpath` refuses a link to a file that is not there yet. A loop of links has already failed, in `stat`. */
static void follow_dangling_links(Output *output)
{
    char link[PATH_MAX];

    snprintf(output->target, sizeof output->target, "%s", output->file.path);
    for (ssize_t length; (length = readlink(output->target, link, sizeof link - 1)) > 0;) {
        const char *slash = strrchr(output->target, '/');
        size_t kept = slash && link[0] != '/' ? (size_t)(slash + 1 - output->target) : 0;

        errno = ENAMETOOLONG;
        check_call(&output->file, kept + (size_t)length < sizeof output->target);
        memcpy(output->target + kept, link, length);
        output->target[kept + length] = '\0';
    }
}

void rt_output_open(Output *output, bool gzipped)
{
    const File *file = &output->file;
    struct stat old;

    output->descriptor = -1;
    if (stat(file->path, &old) != 0) {
        check_call(file, errno == ENOENT);
        follow_dangling_links(output);
        open_temporary(output);
    } else if (strcmp(file->path, "/dev/stdout") == 0) {
        /* If that is a file, to replace it would lose what else is written there. */
        fflush(stdout);
        output->descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
        check_call(file, output->descriptor >= 0);
    } else if (S_ISREG(old.st_mode)) {
        /* A link stays a link, and permissions stay as they were. */
        check_call(file, access(file->path, W_OK) == 0 && realpath(file->path, output->target));
        open_temporary(output);
        if (!output->is_executable)
            fchmod(output->descriptor, old.st_mode & ACCESSPERMS);
    } else {
        /* A pipe or a device cannot be replaced. */
        output->descriptor = open(file->path, O_WRONLY | O_CLOEXEC);
        check_call(file, output->descriptor >= 0);
    }
    output->stream = open_zlib(file, output->descriptor, gzipped ? "w" : "wT");
}

void rt_output_write(Output *output, const void *bytes, int64_t count)
{
    for (int64_t done = 0; done < count; done += BYTES_BETWEEN_LOOKS) {
        int64_t piece = count - done < BYTES_BETWEEN_LOOKS ? count - done : BYTES_BETWEEN_LOOKS;

        if (rt_signal_is_waiting())
            rt_file_fail(&output->file, "interrupted");
        if (gzwrite(output->stream, (const char *)bytes + done, piece) != piece)
            check_zlib(&output->file, output->stream);
    }
}

void rt_output_finish(Output *output)
{
    int status = gzclose(output->stream);

    output->stream = NULL;
    check_call(&output->file, status == Z_OK && (!output->temporary[0] || fsync(output->descriptor) == 0));
    close(output->descriptor);
    output->descriptor = -1;
}

static void forget_temporary(Output *output)
{
    output->temporary[0] = '\0';
    rt_signals_release();
}

void rt_output_commit(Output *output)
{
    if (output->stream)
        rt_output_finish(output);
    if (output->temporary[0]) {
        check_call(&output->file, rename(output->temporary, output->target) == 0);
        forget_temporary(output);
    }
}

void rt_output_close(Output *output)
{
    if (output->stream)
        gzclose(output->stream);
    if (output->descriptor >= 0)
        close(output->descriptor);
    if (output->temporary[0]) {
        unlink(output->temporary);
        forget_temporary(output);
    }
}
