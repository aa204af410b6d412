/* Builders for the ops that hold regions, and copies of ops, blocks and functions. */
#include "ir/builder.h"

void build_yield(Builder *b, Value *const *values, int count)
{
    build_op(b, OP_YIELD, values, count);
}

Op *build_if(Builder *b, Value *condition)
{
    Op *op = build_op(b, OP_IF, VALUES(condition));
    op_add_region(b->module, op, b->block->func);
    op_add_region(b->module, op, b->block->func);
    return op;
}

Op *build_on(Builder *b, int64_t device)
{
    Op *op = build_op(b, OP_ON, NULL, 0);
    op_add_int(b->module, op, device);
    op_add_region(b->module, op, b->block->func);
    return op;
}

void finish_results(Module *module, Op *op)
{
    while (op->results.count < op->regions[0]->last->operands.count)
        finish_inferred(module, op);
}

static Op *build_indexed_region(Builder *b, Opcode code, Value *count)
{
    Op *op = build_op(b, code, VALUES(count));
    Block *body = op_add_region(b->module, op, b->block->func);
    block_add_arg(b->module, body, count->type)->name = "i";
    Builder inside = builder_inside(b, body);
    build_yield(&inside, NULL, 0);
    return op;
}

Op *build_loop(Builder *b, Value *limit)
{
    Op *loop = build_indexed_region(b, OP_LOOP, limit);
    op_add_operand(b->module, loop->regions[0]->last, const_bool(b->module, true));
    op_add_result(b->module, loop, limit->type)->name = "trips";
    return loop;
}

Value *loop_carry(Module *module, Op *loop, Value *initial, const Type *type)
{
    Value *argument = block_add_arg(module, loop->regions[0], type);
    op_add_operand(module, loop, initial);
    op_add_operand(module, loop->regions[0]->last, argument);
    op_add_result(module, loop, type);
    return argument;
}

void loop_set_next(Op *loop, const Value *argument, Value *next)
{
    loop->regions[0]->last->operands.at[argument->index] = next;
}

Value *loop_add_history(Builder *end, Value *value)
{
    Module *module = end->module;
    Op *loop = end->block->parent;
    Builder before = builder_before(module, loop);
    before.in_derivative = end->in_derivative;
    Value *trips = build_binary(&before, OP_MAX, loop->operands.at[0], const_i64(module, 0));
    Shape shape = with_leading_axis(build_shape(&before, value), trips);
    Value *blank = build_empty(&before, value->type->dtype, &shape);
    Value *history = loop_carry(module, loop, blank, blank->type);
    Index trip = index_of(loop->regions[0]->args.at, 1);
    loop_set_next(loop, history, build_update(end, OP_INSERT, history, value, &trip));
    return loop->results.at[history->index];
}

Op *build_map(Builder *b, Value *count)
{
    return build_indexed_region(b, OP_MAP, count);
}

Value *map_add_result(Module *module, Op *map, Combiner combiner, Value *value, const Shape *shape)
{
    op_add_int(module, map, combiner);
    op_add_operand(module, map->regions[0]->last, value);
    for (int axis = 0; axis < shape->rank; axis++)
        op_add_operand(module, map, shape->sizes[axis]);
    return finish_inferred(module, map);
}

/* A size in the map's first iteration, or 0 if there is none. The copy of the body shrinks to what decides that size.
 */
static Value *first_size(Builder *b, const Op *map, Value *size)
{
    Module *module = b->module;
    Value *zero = const_i64(module, 0);
    Value *runs = build_binary(b, OP_LT, zero, map->operands.at[0]);
    if (!block_defines(map->regions[0], size))
        return build_select(b, runs, size, zero);

    Op *choice = build_if(b, runs);
    Builder first = builder_inside(b, choice->regions[0]), none = builder_inside(b, choice->regions[1]);
    Map copies = {.arena = &module->arena};
    map_put(&copies, map->regions[0]->args.at[0], zero);
    build_inline(&first, map->regions[0], &copies);
    build_yield(&first, VALUES(remap(&copies, size)));
    build_yield(&none, VALUES(zero));
    finish_results(module, choice);
    return choice->results.at[0];
}

Value *map_add_comprehension(Module *module, Op *map, Value *value, const Type *known)
{
    Builder outside = builder_before(module, map), inside = builder_inside(&outside, map->regions[0]);
    Shape own = build_shape(&inside, value), shape = {.rank = own.rank};
    const int64_t *known_sizes = known->sizes + known->rank - own.rank;
    for (int axis = 0; axis < own.rank; axis++) {
        bool is_known = known_sizes[axis] != UNKNOWN_SIZE;
        shape.sizes[axis] =
            is_known ? const_i64(module, known_sizes[axis]) : first_size(&outside, map, own.sizes[axis]);
    }
    for (int axis = 0; axis < own.rank; axis++)
        if (known_sizes[axis] == UNKNOWN_SIZE && block_defines(map->regions[0], own.sizes[axis]))
            build_same_size(&inside, shape.sizes[axis], own.sizes[axis],
                            "the iterations of a comprehension give different sizes, {} and {}");
    if (value_is_number(map->operands.at[0], 0))
        value = const_none(module, shape_type(module, value->type->dtype, &shape));
    return map_add_result(module, map, COMBINE_STACK, value, &shape);
}

/* ---- Copies ---- */

Value *remap(const Map *values, Value *value)
{
    Value *mapped = map_get(values, value);
    return mapped ? mapped : value;
}

static void clone_block(Builder *b, const Block *block, Map *values)
{
    FOR_EACH (arg, block->args) {
        Value *copy = block_add_arg(b->module, b->block, arg->type);
        copy->name = arg->name;
        copy->labels = arg->labels;
        copy->device = arg->device;
        copy->resource = arg->resource;
        copy->borrowed = arg->borrowed;
        map_put(values, arg, copy);
    }
    FOR_EACH_OP (op, block)
        build_clone(b, op, values);
}

Op *build_clone(Builder *b, const Op *op, Map *values)
{
    Module *module = b->module;
    Op *copy = build_op(b, op->code, op->operands.at, op->operands.count);
    for (int i = 0; i < op->operands.count; i++)
        copy->operands.at[i] = remap(values, op->operands.at[i]);
    for (int i = 0; i < op->ints.count; i++)
        op_add_int(module, copy, op->ints.at[i]);
    if (op->loc.line)
        copy->loc = op->loc;
    copy->text = op->text;
    copy->callee = op->callee;
    copy->in_derivative |= op->in_derivative;

    for (int r = 0; r < 2 && op->regions[r]; r++) {
        Builder inside = builder_inside(b, op_add_region(module, copy, b->block->func));
        clone_block(&inside, op->regions[r], values);
    }
    for (int i = 0; i < op->results.count; i++) {
        Value *result = op_add_result(module, copy, op->results.at[i]->type);
        result->name = op->results.at[i]->name;
        result->labels = op->results.at[i]->labels;
        result->device = op->results.at[i]->device;
        map_put(values, op->results.at[i], result);
    }
    return copy;
}

Values build_inline(Builder *b, const Block *block, Map *values)
{
    Values yielded = {0};
    FOR_EACH_OP (op, block) {
        if (op->code != OP_YIELD)
            build_clone(b, op, values);
        else
            for (int i = 0; i < op->operands.count; i++)
                vec_push(&b->module->arena, &yielded, remap(values, op->operands.at[i]));
    }
    return yielded;
}

Func *func_clone(Module *module, const Func *func, const char *name)
{
    Func *copy = func_new(module, name, func->loc);
    copy->device = func->device;
    copy->effects = func->effects;
    copy->derivative_effects = func->derivative_effects;
    copy->reaches_users_pullback = func->reaches_users_pullback;
    for (int i = 0; i < func->results.count; i++)
        vec_push(&module->arena, &copy->results, func->results.at[i]);

    Arena arena = {0};
    Map values = {.arena = &arena};
    Builder b = builder_at_end(module, copy->body, (Loc){0});
    clone_block(&b, func->body, &values);
    arena_free(&arena);
    return copy;
}
