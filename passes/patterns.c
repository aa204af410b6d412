/* Recognises the small forms that several passes look for. */
#include "passes/patterns.h"

bool joins_leading_axes(const Type *from, const Type *to)
{
    bool joins = from->rank == to->rank + 1 && type_element_count(from) > 0;
    for (int axis = 1; joins && axis < to->rank; axis++)
        joins = to->sizes[axis] == from->sizes[axis + 1];
    return joins;
}

Value *filled_with(const Value *value)
{
    const Op *op = value_op(value, OP_BROADCAST);
    return op && op->operands.at[0]->type->rank == 0 ? op->operands.at[0] : NULL;
}

bool op_reads_row(const Op *op, const Value *index)
{
    return op->code == OP_EXTRACT && op->ints.count && !op->ints.at[0] && op->operands.at[1] == index;
}

Index index_within_row(const Op *extract)
{
    Index index = op_index(extract);
    index.count--;
    for (int axis = 0; axis < index.count; axis++)
        index.at[axis] = index.at[axis + 1];
    return index;
}

bool map_feeds_update(const Op *map)
{
    const Op *next = map->next;
    return (next->code == OP_INSERT || next->code == OP_ACCUMULATE) && value_op(next->operands.at[1], OP_MAP) == map;
}

bool holds_loop(const Op *map)
{
    FOR_EACH_OP (inner, map->regions[0])
        if (inner->code == OP_LOOP)
            return true;
    return false;
}
