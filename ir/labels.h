/* What the IR knows of the source's variables and functions, under -g. */
#pragma once

#include "ir/ir.h"

/* Says that a source variable holds a value. Lists of these never change, so values share them. */
struct Label {
    const char *name;
    int64_t number; /* tells variables of one name apart */
    Loc loc;
    bool is_reassigned;
    const Label *next;
};

/* What a `debug` op says of its operand. */
Label debug_label(const Op *debug);
/* Equal for two `debug` ops if they assign the same variable. */
const char *debug_variable_key(Arena *arena, const Op *debug);

/* These two leave a constant alone, and a value that has many labels already. */
void value_add_label(Module *module, Value *value, Label label);
/* Each name gets `prefix` before it. */
void value_add_labels(Module *module, Value *value, const Label *labels, const char *prefix);
