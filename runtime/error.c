/* Raising and catching run-time errors. An error is its finished text, and it unwinds with longjmp. */
#include "runtime/error.h"

#include <assert.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Catch {
    jmp_buf jump;
    RtCleanup *cleanups;
    char *volatile error;
    struct Catch *outer;
} Catch;

static _Thread_local Catch *innermost;
static char no_memory[] = "error: out of memory";

char *rt_catch(void (*body)(void *context), void *context)
{
    Catch catch; /* no initialiser, which would clear the large `jump` */

    catch.cleanups = NULL;
    catch.error = NULL;
    catch.outer = innermost;
    innermost = &catch;
    if (!setjmp(catch.jump))
        body(context);
    innermost = catch.outer;
    return catch.error;
}

void rt_rethrow(char *error)
{
    assert(innermost);
    while (innermost->cleanups)
        rt_cleanup_run(innermost->cleanups);
    innermost->error = error;
    longjmp(innermost->jump, 1);
}

void rt_error_free(char *error)
{
    if (error != no_memory)
        free(error);
}

void rt_cleanup_add(RtCleanup *cleanup, void (*run)(void *context), void *context)
{
    *cleanup = (RtCleanup){run, context, innermost->cleanups};
    innermost->cleanups = cleanup;
}

void rt_cleanup_run(RtCleanup *cleanup)
{
    RtCleanup **link = &innermost->cleanups;

    while (*link != cleanup)
        link = &(*link)->next;
    *link = cleanup->next;
    cleanup->run(cleanup->context);
}

/* An error's text as it is written. */
typedef struct {
    FILE *stream;
    char *text;
    size_t length;
} Message;

static void begin_message(Message *message, const RtSite *site)
{
    message->stream = open_memstream(&message->text, &message->length);
    if (!message->stream)
        rt_rethrow(no_memory);
    if (site)
        fprintf(message->stream, "%s:%d:%d: ", site->file, site->line, site->column);
    fputs("error: ", message->stream);
}

static _Noreturn void throw_message(Message *message)
{
    fclose(message->stream);
    rt_rethrow(message->text ? message->text : no_memory);
}

void rt_fail(const RtSite *site, const char *format, ...)
{
    Message message;
    va_list args;

    begin_message(&message, site);
    va_start(args, format);
    vfprintf(message.stream, format, args);
    va_end(args);
    throw_message(&message);
}

void rt_fail_with(const RtSite *site, const char *message, const int64_t *values)
{
    Message filled;

    begin_message(&filled, site);
    for (const char *field; (field = strstr(message, "{}")); message = field + 2)
        fprintf(filled.stream, "%.*s%lld", (int)(field - message), message, (long long)*values++);
    fputs(message, filled.stream);
    throw_message(&filled);
}

/* The address below which this thread makes no recursive call. What is left serves the calls that are not checked. */
static uintptr_t find_stack_limit(void)
{
    const size_t most_reserve = 8 << 20;
    pthread_attr_t attributes;
    void *lowest;
    size_t size;

    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return 0;
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    return (uintptr_t)lowest + (size / 4 < most_reserve ? size / 4 : most_reserve);
}

void rt_check_stack(const RtSite *site)
{
    static _Thread_local uintptr_t limit = UINTPTR_MAX;
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);

    if (here >= limit)
        return;
    if (limit == UINTPTR_MAX)
        limit = find_stack_limit();
    if (here < limit)
        rt_fail(site, "stack overflow: the recursion is too deep");
}
