/* Adds up the costs of ops, times the counts of the loops and maps round them. */
#include "passes/work.h"

enum { DIVISION_COST = 4, FUNCTION_COST = 16 };

int op_cost(const Op *op)
{
    if (op->code == OP_DIV || op->code == OP_SQRT || op->code == OP_RSQRT)
        return DIVISION_COST;
    return op->code == OP_POW || op->code == OP_MOD || op_has(op, COSTLY | IS_SERVICE) ? FUNCTION_COST : 1;
}

/* A block's count is the least of its width and what is left. */
static double count_of(const Op *op, double typical)
{
    const Value *count = op->operands.at[0];
    if (value_op(count, OP_MIN))
        count = count->op->operands.at[1];
    return value_is_constant(count) ? (double)count->constant.i : typical;
}

double op_work(const Op *op, double typical)
{
    if (op->code == OP_CONTRACT)
        return contract_products(op) == UNKNOWN_SIZE ? typical : contract_products(op);
    double each = op_cost(op);
    for (int r = 0; r < 2 && op->regions[r]; r++)
        FOR_EACH_OP (inner, op->regions[r])
            each += op_work(inner, typical);
    return op_repeats(op) ? count_of(op, typical) * each : each;
}
