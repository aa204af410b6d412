/* A comprehension that cannot be one kernel, yet has work for a GPU, becomes a loop that launches that work. What it
 * stacks and folds is then tensor work like any other, and stays on the device. */
#include "ir/scalar.h"
#include "passes/partition/partition.h"
#include "passes/rewrite.h"

/* Scalars are stacked even if they are to be folded, so that their sum is blocked. Returns the result. */
static Value *collect(Builder *after, Op *loop, const Op *map, int k)
{
    Module *module = after->module;
    Builder before = builder_before(module, loop), inside = builder_inside(after, loop->regions[0]);
    Value *item = map->regions[0]->last->operands.at[k], *trip = loop->regions[0]->args.at[0];
    Combiner combiner = (Combiner)map->ints.at[k];
    DType dtype = item->type->dtype, wide = dtype_is_half(dtype) ? DT_F32 : dtype;
    bool stacks = combiner == COMBINE_STACK || type_is_scalar(item->type);

    Shape shape = {stacks, {map->operands.at[0]}};
    for (int axis = 0; axis < item->type->rank; axis++)
        shape.sizes[shape.rank++] = map_sizes(map, k)[axis];
    Value *initial = stacks
                         ? build_empty(&before, dtype, &shape)
                         : build_fill(&before, const_scalar(module, wide, combiner_identity(combiner, wide)), &shape);
    Value *carried = loop_carry(module, loop, initial, initial->type), *result = loop->results.at[carried->index];

    Index row = index_of(&trip, 1);
    if (type_is_scalar(item->type) || !value_is_none(item))
        loop_set_next(
            loop, carried,
            stacks ? build_update(&inside, OP_INSERT, carried, item, &row)
                   : build_binary(&inside, combiner_opcode(combiner), carried, build_convert(&inside, item, wide)));
    return stacks && combiner != COMBINE_STACK ? build_reduce(after, result, combiner, 1)
                                               : build_convert(after, result, dtype);
}

static void make_loop(Partition *p, Op *map, Map *replaced)
{
    partition_explain_host_loop(p, map);
    Builder b = builder_before(p->module, map);
    Op *loop = build_loop(&b, map->operands.at[0]);
    Builder inside = builder_inside(&b, loop->regions[0]);
    map_put(replaced, map->regions[0]->args.at[0], loop->regions[0]->args.at[0]);
    move_ops(&inside, map->regions[0]);

    Value **results = arena_array(p->arena, Value *, map->results.count);
    for (int k = 0; k < map->results.count; k++)
        results[k] = collect(&b, loop, map, k);
    replace_op(replaced, map, results);
}

static void serialise_in_block(Partition *p, const Block *block, Map *replaced)
{
    FOR_EACH_OP (op, block) {
        bool is_map = op->code == OP_MAP;
        if (is_map ? !partition_needs_launches(p, op) : op->code == OP_ON && op->ints.at[0] < 0)
            continue;
        for (int r = 0; r < 2 && op->regions[r]; r++)
            serialise_in_block(p, op->regions[r], replaced);
        if (is_map)
            make_loop(p, op, replaced);
    }
}

void pass_serialise_maps(PassContext *context)
{
    Module *module = context->module;
    Partition p = {.module = module, .arena = context->scratch, .diags = context->diags};
    p.accelerator = context->accelerator;
    Map replaced = p.work = (Map){.arena = context->scratch};

    module_summarise(module);
    partition_survey(&p);
    for (int i = 0; i < module->funcs.count; i++) {
        serialise_in_block(&p, module->funcs.at[i]->body, &replaced);
        replace_in_block(&replaced, module->funcs.at[i]->body);
    }
}
