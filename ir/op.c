/* The op table. */
#include "ir/op.h"

const OpInfo op_info[OP_COUNT] = {
#define OP(id, name, operands, results, ...)                                                                           \
    [OP_##id] = {name, operands, results, sizeof(operands) - 1, .traits = __VA_ARGS__},
#include "ir/ops.def"
};

const char *const combiner_names[COMBINE_COUNT] = {"stack", "sum", "prod", "max", "min"};

Opcode combiner_opcode(Combiner combiner)
{
    switch (combiner) {
    case COMBINE_PROD: return OP_MUL;
    case COMBINE_MAX: return OP_MAX;
    case COMBINE_MIN: return OP_MIN;
    default: return OP_ADD;
    }
}
