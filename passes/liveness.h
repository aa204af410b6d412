/* What a set of values and ops depends on, told apart for each result of an `if`, a loop or a map. */
#pragma once

#include "ir/ir.h"

typedef struct {
    Map live;          /* values and ops; start it with an arena */
    const Map *within; /* if given, the search passes through these values alone */
    Values pending;
} Liveness;

void liveness_add_value(Liveness *liveness, Value *value);
/* Completes `live` from what was added. */
void liveness_solve(Liveness *liveness);

/* Deletes the ops, and the results of region ops, that neither the function's results nor its effects depend on. */
void remove_dead_code(Func *func);
