/* Counts the memory of derivatives' tapes, for -stats. An object counts from being found on one until it dies. */
#include "runtime/service.h"
#include "runtime/stats.h"

#include <stddef.h>

/* Returns `pending`, with the object at its head if it is new to the count. The list borrows `next_waiting`, since
 * records nest as deeply as the recursion that made them. */
static RtObject *count_object(RtObject *object, RtObject *pending)
{
    if (!object || atomic_exchange(&object->is_taped, true))
        return pending;
    rt_stat_add(RT_STAT_LIVE_TAPE_BYTES, object->capacity * object->stride);
    object->next_waiting = pending;
    return object;
}

/* What the program shares with a tape would be there without it, and is left out. */
RT_SERVICE(rt_count_tape)
{
    RtObject *tape =
        operands->data ? (RtObject *)((char *)operands->data - offsetof(RtObject, data)) : operands->object;

    for (RtObject *pending = rt_stats_enabled ? count_object(tape, NULL) : NULL; pending;) {
        const RtObject *holder = pending;

        pending = holder->next_waiting;
        for (int64_t i = 0; holder->nested && i < holder->length; i++) {
            RtObject *held = rt_cell_object(holder, i);

            if (held && held->count == 1)
                pending = count_object(held, pending);
        }
    }
}
