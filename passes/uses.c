/* Inputs, updates and replacements. */
#include "passes/uses.h"

Values op_inputs(Arena *arena, const Op *op)
{
    if (!op->regions[0])
        return op->operands;
    Values inputs = op_captures(arena, op);
    for (int i = 0; i < op->operands.count; i++)
        vec_push(arena, &inputs, op->operands.at[i]);
    return inputs;
}

bool update_is_wholesale(const Op *op)
{
    enum { LEAST_ELEMENTS = 256 };
    if (op->code != OP_INSERT && op->code != OP_ACCUMULATE)
        return false;
    const Type *type = op->results.at[0]->type;
    int64_t count = type_element_count(type);
    if (count < LEAST_ELEMENTS || count > INT32_MAX || !op->ints.count || dtype_is_half(type->dtype))
        return false;
    Index index = op_index(op);
    double share = 1;
    for (int axis = 0; axis < index.count; axis++) {
        const Subscript *slice = &index.at[axis];
        if (slice->step != 1 || !value_is_constant(slice->start) || !value_is_constant(slice->count))
            return false;
        share *= (double)slice->count->constant.i / (double)type->sizes[axis];
    }
    return share >= 0.5;
}

bool op_may_update(const Op *op, int operand)
{
    if (op->code == OP_YIELD)
        return op->block->parent && (op->block->parent->code == OP_IF || op->block->parent->code == OP_ON);
    return op_has(op, UPDATES) ? operand == 0 && !update_is_wholesale(op) : op->code == OP_LOOP || op->callee;
}

static bool reaches_update(Map *seen, const Value *parameter)
{
    if (map_get(seen, parameter))
        return false;
    map_put(seen, parameter, parameter);
    FOR_EACH_NESTED_OP (op, parameter->block) {
        for (int i = 0; i < op->operands.count; i++) {
            if (op->operands.at[i] != parameter)
                continue;
            if (op->code == OP_CALL ? reaches_update(seen, op->callee->body->args.at[i])
                                    : op == parameter->block->last || op_may_update(op, i))
                return true;
        }
    }
    return false;
}

bool func_may_update(Arena *arena, const Func *func, int parameter)
{
    return reaches_update(&(Map){.arena = arena}, func->body->args.at[parameter]);
}

void count_uses(Map *uses, const Block *block, int step)
{
    FOR_EACH_NESTED_OP (op, block)
        for (int i = 0; i < op->operands.count; i++)
            map_put_int(uses, op->operands.at[i], map_get_int(uses, op->operands.at[i]) + step);
}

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

bool joins_leading_axes(const Type *from, const Type *to)
{
    bool joins = from->rank == to->rank + 1 && type_element_count(from) > 0;
    for (int axis = 1; joins && axis < to->rank; axis++)
        joins = to->sizes[axis] == from->sizes[axis + 1];
    return joins;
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

void move_ops(Builder *to, Block *from)
{
    while (from->first->code != OP_YIELD)
        op_move(from->first, to->block, to->before);
}

int block_op_count(const Block *block)
{
    int count = 0;
    FOR_EACH_NESTED_OP (op, block)
        count++;
    return count;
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
