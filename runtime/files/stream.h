/* The bytes of files, gzipped or not, and errors that name the file. */
#pragma once

#include "runtime/object.h"

#include <limits.h>
#include <zlib.h>

/* The base of Input and Output. */
typedef struct {
    const RtSite *site; /* of the service in progress */
    const char *action; /* such as "load" */
    const char *path;
} File;

/* `cannot load 'PATH': ...` */
_Noreturn void rt_file_fail(const File *file, const char *format, ...) __attribute__((format(printf, 2, 3)));

typedef struct {
    File file;
    int descriptor;
    gzFile gzip;
    int64_t size;       /* after decompression */
    RtObject *contents; /* NULL while they are only on disk */
} Input;

/* Closing is safe, and needed, even if opening fails. */
void rt_input_open(Input *input);
void rt_input_close(Input *input);

/* Fails unless the file holds these bytes. `what` says what they are, as in "its header". */
void rt_input_require(const Input *input, int64_t offset, int64_t bytes, const char *what);
void rt_input_require_end(const Input *input, int64_t offset);
/* Copies bytes that are known to be there. Several threads may do this at once. */
void rt_input_read(const Input *input, int64_t offset, int64_t bytes, void *to);
/* Brings the whole file into memory. */
const char *rt_input_contents(Input *input);

/* Writes to a temporary file, which replaces the named one only when it is complete and on the disk. */
typedef struct {
    File file;
    int descriptor;
    gzFile stream;
    bool is_executable;
    char target[PATH_MAX], temporary[PATH_MAX + NAME_MAX];
} Output;

/* The same holds here. Closing discards whatever has not been committed. */
void rt_output_open(Output *output, bool gzipped);
void rt_output_write(Output *output, const void *bytes, int64_t count);
/* Committing finishes too. Several files are all finished first, so that they fail or appear together. */
void rt_output_finish(Output *output);
void rt_output_commit(Output *output);
void rt_output_close(Output *output);
