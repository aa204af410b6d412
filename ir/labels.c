/* Labels on values. */
#include "ir/labels.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_LABELS = 8 };

Label debug_label(const Op *debug)
{
    return (Label){.name = debug->text, .number = debug->ints.at[0], .loc = debug->loc};
}

const char *debug_variable_key(Arena *arena, const Op *debug)
{
    return arena_printf(arena, "%" PRId64 " %s", debug_label(debug).number, debug->text);
}

void value_add_label(Module *module, Value *value, Label label)
{
    int count = 0;
    for (const Label *old = value->labels; old; old = old->next)
        if (++count == MOST_LABELS || (old->number == label.number && strcmp(old->name, label.name) == 0))
            return;
    if (value_is_constant(value))
        return;
    Label *first = arena_new(&module->arena, Label);
    *first = label;
    first->next = value->labels;
    value->labels = first;
}

void value_add_labels(Module *module, Value *value, const Label *labels, const char *prefix)
{
    for (; labels; labels = labels->next) {
        Label label = *labels;
        label.name = arena_printf(&module->arena, "%s%s", prefix, label.name);
        value_add_label(module, value, label);
    }
}
