/* The way into a library: starting it, letting threads share its state, and keeping each thread's error. */
#include "runtime/library.h"

#include "runtime/ledger.h"
#include "runtime/state.h"

#include <pthread.h>
#include <stddef.h>
#include <string.h>

static pthread_rwlock_t state_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static pthread_once_t prepared = PTHREAD_ONCE_INIT;
static pthread_key_t last_error;
static atomic_bool has_started;

/* ---- The process ---- */

/* A child gets the state as it is between two calls. A fork from inside a call is left to whoever makes it. */
static void before_fork(void)
{
    if (!rt_ledger)
        pthread_rwlock_wrlock(&state_lock);
}

static void after_fork_in_parent(void)
{
    if (!rt_ledger)
        pthread_rwlock_unlock(&state_lock);
}

static void after_fork_in_child(void)
{
    if (!rt_ledger)
        state_lock = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
}

static void free_error(void *error)
{
    rt_error_free(error);
}

static void prepare(void)
{
    pthread_key_create(&last_error, free_error);
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

const char *rt_library_last_error(void)
{
    pthread_once(&prepared, prepare);
    const char *error = pthread_getspecific(last_error);
    return error ? error : "";
}

/* ---- Calls ---- */

typedef struct {
    void (*start)(void);
    void (*body)(void *arguments);
    void *arguments;
} Call;

static void run_start(void *context)
{
    const Call *call = context;

    if (!has_started) /* another thread may have had the lock first */
        call->start();
}

static void run_transaction(void *context)
{
    const Call *call = context;

    rt_state_begin();
    call->body(call->arguments);
}

static char *run_alone(void (*body)(void *arguments), void *arguments)
{
    pthread_rwlock_wrlock(&state_lock);
    char *error = rt_catch(run_transaction, &(Call){.body = body, .arguments = arguments});
    if (error) {
        rt_state_roll_back();
    } else {
        rt_state_commit();
        has_started = true;
    }
    pthread_rwlock_unlock(&state_lock);
    return error;
}

static char *run(Call *call, RtAccess access)
{
    char *error = has_started ? NULL : run_alone(run_start, call);

    if (error)
        return error;
    if (access == RT_CHANGES_STATE)
        return run_alone(call->body, call->arguments);
    if (access == RT_READS_STATE)
        pthread_rwlock_rdlock(&state_lock);
    error = rt_catch(call->body, call->arguments);
    if (access == RT_READS_STATE)
        pthread_rwlock_unlock(&state_lock);
    return error;
}

static void refuse_nested_call(void *unused)
{
    (void)unused;
    rt_fail(NULL, "an extern function has called back into its own library");
}

int32_t rt_library_call(void (*start)(void), RtAccess access, void (*body)(void *arguments), void *arguments)
{
    char *error;

    pthread_once(&prepared, prepare);
    if (rt_ledger) {
        error = rt_catch(refuse_nested_call, NULL);
    } else {
        RtLedger ledger = {0};

        rt_ledger = &ledger;
        error = run(&(Call){start, body, arguments}, access);
        rt_ledger = NULL;
        rt_ledger_clear(&ledger);
    }
    rt_error_free(pthread_getspecific(last_error));
    pthread_setspecific(last_error, error);
    return error != NULL;
}

/* ---- Arguments and results ---- */

void rt_library_check(const RtSite *site, const char *name, const void *address, int32_t element_bytes, int32_t rank,
                      const int64_t *sizes)
{
    int64_t count = rt_element_count(rank, sizes);
    char shape[SHAPE_TEXT_BYTES];

    if (count < 0 || count > INT64_MAX / element_bytes)
        rt_fail(site, "'%s' cannot have the shape %s", name, rt_shape_text(shape, rank, sizes));
    if (count > 0 && !address)
        rt_fail(site, "the pointer for '%s' is null", name);
    if (count > 0 && (uintptr_t)address % element_bytes != 0)
        rt_fail(site, "the pointer for '%s' is not aligned to %d bytes", name, element_bytes);
}

RtObject *rt_library_foreign(void)
{
    static RtObject foreign = {.count = 2, .length = -1}; /* shared, and no view is all of it */

    return &foreign;
}

RtObject *rt_library_string(const RtSite *site, const char *text)
{
    return rt_string_new(site, text, (int64_t)strlen(text));
}

RtObject *rt_library_own_tensor(const RtSite *site, RtObject *tensor)
{
    return tensor ? rt_unique(site, tensor) : rt_object_new(site, 0, 1, false);
}

RtObject *rt_library_own_string(const RtSite *site, RtObject *string)
{
    return rt_string_new(site, rt_string_text(string), rt_length(string));
}

void *rt_library_give(RtObject *object)
{
    rt_ledger_remove(object);
    return object->data;
}

void rt_library_free(void *elements)
{
    if (elements)
        rt_object_free((RtObject *)((char *)elements - offsetof(RtObject, data)));
}
