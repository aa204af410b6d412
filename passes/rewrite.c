/* Replacements, and the edits that several passes share. */
#include "passes/rewrite.h"

Value *replacement(const Map *replaced, Value *value)
{
    for (Value *next; (next = map_get(replaced, value));)
        value = next;
    return value;
}

void replace_operands(const Map *replaced, Op *op)
{
    for (int i = 0; i < op->operands.count; i++)
        op->operands.at[i] = replacement(replaced, op->operands.at[i]);
}

void replace_in_block(const Map *replaced, Block *block)
{
    if (replaced->count)
        FOR_EACH_NESTED_OP (op, block)
            replace_operands(replaced, op);
}

void replace_op(Map *replaced, Op *op, Value *const *values)
{
    for (int i = 0; i < op->results.count; i++) {
        if (!values[i]->name && !value_is_constant(values[i]))
            values[i]->name = op->results.at[i]->name;
        if (!values[i]->labels && !value_is_constant(values[i]))
            values[i]->labels = op->results.at[i]->labels;
        map_put(replaced, op->results.at[i], values[i]);
    }
    op_remove(op);
}

bool rewrite_functions(PassContext *context, Rewrite *rewrite)
{
    const Module *module = context->module;
    Map replaced = {.arena = context->scratch};
    for (int i = 0; i < module->funcs.count; i++) {
        rewrite(context, module->funcs.at[i]->body, &replaced);
        replace_in_block(&replaced, module->funcs.at[i]->body);
    }
    if (replaced.count)
        pass_simplify(context);
    return replaced.count > 0;
}

void move_ops(Builder *to, Block *from)
{
    while (from->first->code != OP_YIELD)
        op_move(from->first, to->block, to->before);
}

Value *block_for_iteration(Module *module, Op *map, Value *x, int axis)
{
    Builder outside = builder_before(module, map), inside = builder_before(module, map->regions[0]->first);
    Value *blocks = map->operands.at[0];
    Shape cut = build_shape(&outside, x);
    for (int k = cut.rank++; k > axis; k--)
        cut.sizes[k] = cut.sizes[k - 1];
    cut.sizes[axis] = blocks;
    cut.sizes[axis + 1] = const_i64(module, x->type->sizes[axis] / blocks->constant.i);
    Index own = index_on_axis(&outside, x, axis, (Subscript){.start = inside.block->args.at[0]});
    return build_extract(&inside, build_reshape(&outside, x, &cut), &own);
}

Builder begin_long_version(Module *module, Op *loop, Value *size, int64_t least)
{
    Builder b = builder_before(module, loop);
    Op *choice = build_if(&b, build_binary(&b, OP_LE, const_i64(module, least), size));
    return builder_inside(&b, choice->regions[0]);
}

void end_long_version(Builder *b, Op *loop, const Op *version, Map *replaced)
{
    Op *choice = b->block->parent;
    build_yield(b, version->results.at, version->results.count);
    b->block->last->operands.at[0] = loop->operands.at[0];
    Builder short_arm = builder_inside(b, choice->regions[1]);
    const Op *kept = build_clone(&short_arm, loop, &(Map){.arena = replaced->arena});
    build_yield(&short_arm, kept->results.at, kept->results.count);
    finish_results(b->module, choice);
    replace_op(replaced, loop, choice->results.at);
}
