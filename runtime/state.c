/* Keeps a library's state between calls. An error abandons the counts that compiled code holds, so counts cannot
 * decide when an object of the state dies. Such an object is pinned instead: its count is so high that no call frees
 * it or updates it in place, and marking and sweeping free it. (A string constant looks pinned, but is in no list.)
 * Only variables are written in place although shared, so rolling back restores only their cells. */
#include "runtime/state.h"

#include "runtime/ledger.h"

#include <string.h>

static const int64_t PINNED = INT64_MAX / 2;

typedef struct {
    RtObject *object;
    char cell[sizeof(RtCell) + MAX_RANK * sizeof(int64_t)];
} Saved;

static RtObject *pinned; /* linked by `next` */
static RtObject *saved;  /* of Saved; in the call's ledger */

static bool is_pinned(const RtObject *object)
{
    return atomic_load_explicit(&object->count, memory_order_relaxed) > PINNED / 2;
}

static bool may_be_variable(const RtObject *object)
{
    return object->length == 1 && (size_t)object->stride <= sizeof((Saved *)NULL)->cell;
}

void rt_state_begin(void)
{
    int64_t count = 0;

    for (const RtObject *object = pinned; object; object = object->next)
        count += may_be_variable(object);
    saved = rt_object_new(NULL, count, sizeof(Saved), false);

    Saved *entry = (Saved *)saved->data;
    for (RtObject *object = pinned; object; object = object->next) {
        if (may_be_variable(object)) {
            entry->object = object;
            memcpy(entry++->cell, object->data, object->stride);
        }
    }
}

static void clear_if_new(RtObject *variable, void *unused)
{
    (void)unused;
    if (!is_pinned(variable))
        memset(variable->data, 0, variable->stride);
}

void rt_state_roll_back(void)
{
    for (int64_t i = 0; i < rt_length(saved); i++) {
        const Saved *entry = (const Saved *)saved->data + i;

        /* Other threads may be reading what has not changed. */
        if (memcmp(entry->object->data, entry->cell, entry->object->stride) != 0)
            memcpy(entry->object->data, entry->cell, entry->object->stride);
    }
    rt_variables_visit(clear_if_new, NULL);
    saved = NULL;
}

/* `context` is the list of the marked objects whose cells have not been looked at. */
static void mark(RtObject *object, void *context)
{
    RtObject **waiting = (RtObject **)context;

    if (!object || object->is_marked)
        return;
    object->is_marked = true;
    object->next_waiting = *waiting;
    *waiting = object;
    if (is_pinned(object))
        return;
    rt_ledger_remove(object);
    object->count = PINNED;
    object->next = pinned;
    pinned = object;
}

static void sweep(void)
{
    for (RtObject **link = &pinned, *object; (object = *link);) {
        if (object->is_marked) {
            object->is_marked = false;
            link = &object->next;
        } else {
            *link = object->next;
            rt_object_free(object);
        }
    }
}

void rt_state_commit(void)
{
    RtObject *waiting = NULL;

    rt_variables_visit(mark, (void *)&waiting);
    while (waiting) {
        const RtObject *object = waiting;

        waiting = object->next_waiting;
        for (int64_t i = 0; object->nested && i < object->length; i++)
            mark(rt_cell_object(object, i), (void *)&waiting);
    }
    sweep();
    saved = NULL;
}
