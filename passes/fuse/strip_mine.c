/* A map over rows that shares data with a map over blocks of those rows is cut into the same blocks. The two can then
 * fuse, and with them the blocked maps that follow. */
#include "passes/fuse/steps.h"
#include "passes/patterns.h"
#include "passes/rewrite.h"

/* Notes the rows that a reshape joins from a map's blocks, or cuts for one. */
static void note_blocks(Map *blocks, const Op *op)
{
    if (op->code == OP_RESHAPE && value_op(op->operands.at[0], OP_MAP) && op->operands.at[0]->op->block == op->block &&
        op->operands.at[0]->op->ints.at[op->operands.at[0]->index] == COMBINE_STACK &&
        joins_leading_axes(op->operands.at[0]->type, op->results.at[0]->type))
        map_put(blocks, op->results.at[0], op->operands.at[0]->type);
    if (op->code != OP_MAP)
        return;
    FOR_EACH_OP (read, op->regions[0]) {
        const Op *cut =
            op_reads_row(read, op->regions[0]->args.at[0]) ? value_op(read->operands.at[0], OP_RESHAPE) : NULL;
        if (cut && joins_leading_axes(cut->results.at[0]->type, cut->operands.at[0]->type) &&
            value_is_number(op->operands.at[0], (double)cut->results.at[0]->type->sizes[0]))
            map_put(blocks, cut->operands.at[0], cut->results.at[0]->type);
    }
}

/* The type of the blocks of some rows that a map reads or makes, or NULL. */
static const Type *find_blocks(const Map *blocks, const Op *map)
{
    const Type *found = NULL;
    for (int k = 0; k < map->results.count; k++) {
        if (map->results.at[k]->type->rank == MAX_RANK)
            return NULL;
        if (!found && map->ints.at[k] == COMBINE_STACK)
            found = map_get(blocks, map->results.at[k]);
    }
    FOR_EACH_NESTED_OP (op, map->regions[0])
        if (!found && op_reads_row(op, map->regions[0]->args.at[0]))
            found = map_get(blocks, op->operands.at[0]);
    return found && value_is_number(map->operands.at[0], (double)(found->sizes[0] * found->sizes[1])) ? found : NULL;
}

static void strip_mine(Module *module, Op *map, const Type *blocks, Map *replaced)
{
    Builder b = builder_before(module, map);
    Value *width = const_i64(module, blocks->sizes[1]);
    Op *outer = build_map(&b, const_i64(module, blocks->sizes[0]));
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
}

void strip_mine_block(PassContext *context, Block *block, Map *replaced)
{
    Map blocks = {.arena = replaced->arena};
    FOR_EACH_OP (op, block)
        note_blocks(&blocks, op);
    FOR_EACH_OP (op, block) {
        for (int r = 0; r < 2 && op->regions[r] && op->code != OP_MAP; r++)
            strip_mine_block(context, op->regions[r], replaced);
        const Type *found = op->code == OP_MAP && blocks.count ? find_blocks(&blocks, op) : NULL;
        for (int k = 0; found && k < op->results.count; k++)
            if (op->ints.at[k] == COMBINE_STACK)
                map_put(&blocks, op->results.at[k], found);
        if (found)
            strip_mine(context->module, op, found, replaced);
    }
}
