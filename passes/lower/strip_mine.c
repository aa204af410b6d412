/* A map that reads, row by row, the flattened result of a map over blocks is cut into the same blocks. The two can then
 * fuse, and with them the blocked map that follows, which is usually the first one's reverse. */
#include "passes/lower/element.h"

/* The blocks that a value flattens, if a map in this block stacks them. */
static Value *blocks_behind(const Value *rows, const Op *map)
{
    const Op *reshape = value_op(rows, OP_RESHAPE);
    Value *blocks = reshape ? reshape->operands.at[0] : NULL;
    const Op *producer = blocks ? value_op(blocks, OP_MAP) : NULL;
    if (!producer || producer->block != map->block || producer->ints.at[blocks->index] != COMBINE_STACK ||
        !reshape_joins_leading_axes(reshape))
        return NULL;
    return value_is_number(map->operands.at[0], (double)rows->type->sizes[0]) ? blocks : NULL;
}

static const Value *find_blocks(const Op *map)
{
    for (int k = 0; k < map->results.count; k++)
        if (map->results.at[k]->type->rank == MAX_RANK)
            return NULL;
    FOR_EACH_NESTED_OP (op, map->regions[0])
        if (op_reads_row(op, map->regions[0]->args.at[0]) && blocks_behind(op->operands.at[0], map))
            return blocks_behind(op->operands.at[0], map);
    return NULL;
}

bool strip_mine(Module *module, Op *map, Map *replaced)
{
    const Value *blocks = find_blocks(map);
    if (!blocks)
        return false;
    Builder b = builder_before(module, map);
    Value *width = const_i64(module, blocks->type->sizes[1]);
    Op *outer = build_map(&b, const_i64(module, blocks->type->sizes[0]));
    Builder between = builder_inside(&b, outer->regions[0]);
    Op *inner = build_map(&between, width);
    Builder inside = builder_inside(&b, inner->regions[0]);
    Value *first = build_binary(&inside, OP_MUL, between.block->args.at[0], width);
    map_put(replaced, map->regions[0]->args.at[0], build_binary(&inside, OP_ADD, first, inside.block->args.at[0]));
    move_ops(&inside, map->regions[0]);

    Values results = {0};
    for (int k = 0; k < map->results.count; k++) {
        Combiner combiner = (Combiner)map->ints.at[k];
        Shape whole = build_shape(&b, map->results.at[k]), block = whole;
        if (combiner == COMBINE_STACK)
            block.sizes[0] = width;
        Shape item = combiner == COMBINE_STACK ? without_axis(whole, 0) : whole;
        Value *part = map_add_result(module, inner, combiner, map->regions[0]->last->operands.at[k], &item);
        vec_push(replaced->arena, &results,
                 build_reshape(&b, map_add_result(module, outer, combiner, part, &block), &whole));
    }
    replace_op(replaced, map, results.at);
    return true;
}
