/* Reads files whole, without asking their size first, so that pipes work too. */
#include "support/file.h"

#include <errno.h>
#include <string.h>

enum { FIRST_CAPACITY = 32 << 10 };

char *file_read_stream(Arena *arena, FILE *stream, size_t *length)
{
    char *text = "";
    *length = 0;
    for (size_t capacity = FIRST_CAPACITY; *length <= MAX_SOURCE_BYTES; capacity *= 2) {
        /* The extra bytes tell a file of just the largest size from a larger one, and hold the zero. */
        text = memcpy(arena_alloc(arena, capacity + 2), text, *length);
        *length += fread(text + *length, 1, capacity + 1 - *length, stream);
        if (ferror(stream))
            return NULL;
        if (feof(stream))
            return text;
    }
    errno = EFBIG;
    return NULL;
}

char *file_read(Arena *arena, const char *path, size_t *length)
{
    FILE *stream = fopen(path, "rb");
    if (!stream)
        return NULL;
    char *text = file_read_stream(arena, stream, length);
    int cause = errno;
    fclose(stream);
    errno = cause;
    return text;
}
