/* Rough estimates of work, in scalar additions, for passes to tell what pays. */
#pragma once

#include "ir/ir.h"

/* Of running an op on scalars once, without its regions. */
int op_cost(const Op *op);
/* Of an op in lowered IR, with all that it runs. A count that has no known limit is taken to be `typical`. */
double op_work(const Op *op, double typical);
