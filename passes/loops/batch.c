/* Batches a straight-line comprehension that holds contractions, op by op, so that its matrix-vector products become
 * matrix products. If its intermediates would then outgrow the cache, it becomes a map over blocks of iterations, and
 * those that are left over make one more batch. */
#include "ir/ownership.h"
#include "passes/passes.h"
#include "passes/uses.h"

enum {
    LEAST_MATRIX = 64,        /* elements; a smaller one is better in scalar code */
    LEAST_SHARED_MATRIX = 16, /* if many iterations use it */
    LEAST_SHARING = 32,
    LEAST_BLOCK = 32,         /* iterations */
    BLOCK_ELEMENTS = 1 << 15, /* in a block's largest intermediate */
    WHOLE_ELEMENTS = 1 << 18, /* below which blocks do not pay */
    MOST_ELEMENTS = 1 << 25,  /* in one batch */
};

typedef struct {
    Builder b;
    const Op *map;
    int64_t start;  /* the first iteration */
    Value *count;   /* of the iterations in one batch */
    Op *blocks;     /* the map over blocks, or NULL */
    Map values;     /* to their copies */
    Map is_batched; /* the copies with a leading axis for the iterations */
} Batcher;

static bool is_batched(const Batcher *t, const Value *value)
{
    return map_get(&t->is_batched, value);
}

/* The shape of a copy, with the iterations' axis whether or not it has that. */
static Shape batched_shape(Batcher *t, Value *x)
{
    Shape shape = build_shape(&t->b, x);
    return with_leading_axis(is_batched(t, x) ? without_axis(shape, 0) : shape, t->count);
}

/* Gives a copy the whole batched shape, whichever of its leading and other axes it lacks. */
static Value *spread(Batcher *t, Value *x, const Shape *shape)
{
    int64_t axes[MAX_RANK] = {0};
    for (int axis = 0; axis < x->type->rank; axis++)
        axes[axis] = axis + !is_batched(t, x);
    return build_broadcast(&t->b, x, axes, shape);
}

static Value *batched(Batcher *t, Value *x)
{
    Shape shape = batched_shape(t, x);
    return spread(t, x, &shape);
}

static Index with_leading_slice(const Batcher *t, Value *start, const Index *rest)
{
    Index index = {1, {{start, t->count, 1}}};
    for (int axis = 0; axis < rest->count; axis++)
        index.at[index.count++] = rest->at[axis];
    return index;
}

static Value *first_iteration(Batcher *t)
{
    if (!t->blocks)
        return const_i64(t->b.module, t->start);
    return build_binary(&t->b, OP_MUL, t->blocks->regions[0]->args.at[0], t->count);
}

/* ---- Ops: each takes a copy whose operands are remapped, and gives NULL if it cannot batch that ---- */

static Value *batch_elementwise(Batcher *t, const Op *op)
{
    Shape shape = {1, {t->count}};
    for (int i = 0; i < op->operands.count; i++)
        if (op->operands.at[i]->type->rank > is_batched(t, op->operands.at[i]))
            shape = batched_shape(t, op->operands.at[i]);
    Value *operands[3] = {0};
    for (int i = 0; i < op->operands.count; i++)
        operands[i] = op->operands.at[i]->type->rank ? spread(t, op->operands.at[i], &shape) : op->operands.at[i];
    if (op->code == OP_BOUND && vec_last(&op->operands)->type->rank)
        return NULL;
    return rebuild_elementwise(&t->b, op, operands);
}

/* A block's rows are one row of a reshape, which autodiff knows to be read once. */
static Value *batch_rows(Batcher *t, const Op *op)
{
    Value *x = op->operands.at[0];
    Index rest = index_within_row(op);
    if (!t->blocks || x->type->rank == MAX_RANK || x->type->sizes[0] != t->map->operands.at[0]->constant.i ||
        block_defines(t->b.block, x)) {
        Index index = with_leading_slice(t, first_iteration(t), &rest);
        return build_extract(&t->b, x, &index);
    }
    Builder outside = builder_before(t->b.module, t->blocks);
    Value *zero = const_i64(t->b.module, 0);
    Index blocked = {1, {{zero, build_binary(&outside, OP_MUL, t->blocks->operands.at[0], t->count), 1}}};
    Value *block = block_for_iteration(t->b.module, t->blocks, build_extract(&outside, x, &blocked), 0);
    Index index = with_leading_slice(t, zero, &rest);
    return build_extract(&t->b, block, &index);
}

/* One batched index, which leads, gathers for all the iterations at once. */
static Value *batch_extract(Batcher *t, const Op *op, const Value *index)
{
    Value *x = op->operands.at[0];
    Index subscripts = op_index(op);
    for (int i = 2; i < op->operands.count; i++)
        if (is_batched(t, op->operands.at[i]))
            return NULL;
    if (op->operands.count < 2 || !is_batched(t, op->operands.at[1])) {
        Index all = with_leading_slice(t, const_i64(t->b.module, 0), &subscripts);
        return build_extract(&t->b, x, &all);
    }
    Index rest = index_within_row(op);
    if (is_batched(t, x) || subscripts.at[0].count || index_first_tensor(&rest))
        return NULL;
    return op->operands.at[1] == index ? batch_rows(t, op) : build_extract(&t->b, x, &subscripts);
}

static Value *batch_contract(Batcher *t, const Op *op)
{
    Letters letters = contract_letters(op);
    char letter = letters_spare(&letters);
    for (int part = 0; part < 3; part++)
        if (part == 2 || is_batched(t, op->operands.at[part]))
            letters_insert(&letters, part, 0, letter);
    return build_contract(&t->b, letters_text(t->values.arena, &letters), op->operands.at[0], op->operands.at[1]);
}

static Value *batch_joined(Batcher *t, const Op *op)
{
    Value **parts = op->operands.at;
    const Type *type = op->results.at[0]->type;
    Shape column = {2, {t->count, const_i64(t->b.module, 1)}}, shape = {1, {t->count}};
    for (int i = 0; i < op->operands.count; i++)
        parts[i] = op->code == OP_CONCAT ? batched(t, parts[i]) : spread(t, parts[i], &column);
    if (op->code == OP_CONCAT)
        return build_concat(&t->b, parts, op->operands.count, (int)op->ints.at[0] + 1);
    for (int axis = 0; axis < type->rank; axis++)
        shape.sizes[shape.rank++] = const_i64(t->b.module, type->sizes[axis]);
    return build_reshape(&t->b, build_concat(&t->b, parts, op->operands.count, 1), &shape);
}

/* Ops of which only operand 0 is batched. */
static Value *batch_first(Batcher *t, const Op *op)
{
    Value *x = op->operands.at[0];
    Shape shape = {1, {t->count}};
    for (int i = 1; i < op->operands.count && op_has(op, HAS_SIZES); i++)
        shape.sizes[shape.rank++] = op->operands.at[i];
    int64_t axes[MAX_RANK] = {0};
    switch (op->code) {
    case OP_BROADCAST:
    case OP_TRANSPOSE:
        for (int axis = 0; axis < op->ints.count; axis++)
            axes[axis + 1] = op->ints.at[axis] < 0 ? -1 : op->ints.at[axis] + 1;
        return build_broadcast(&t->b, x, axes, &shape);
    case OP_RESHAPE: return build_reshape(&t->b, x, &shape);
    case OP_REDUCE: return build_reduce(&t->b, x, (Combiner)op->ints.at[0], reduce_axes(op) << 1);
    case OP_STOP_GRADIENT: return build_typed(&t->b, op->code, x->type, VALUES(x));
    default: return NULL;
    }
}

static Value *batch_op(Batcher *t, const Op *op, const Value *index)
{
    if (op->results.count != 1 || op->results.at[0]->type->rank == MAX_RANK)
        return NULL;
    if (op_is_elementwise(op))
        return batch_elementwise(t, op);
    if (op->code == OP_EXTRACT)
        return batch_extract(t, op, index);
    if (op->code == OP_CONTRACT)
        return batch_contract(t, op);
    if (op->code == OP_CONCAT || op->code == OP_TENSOR)
        return batch_joined(t, op);
    for (int i = 1; i < op->operands.count; i++)
        if (is_batched(t, op->operands.at[i]))
            return NULL;
    return batch_first(t, op);
}

/* ---- Maps ---- */

/* A batched value may be a tensor from outside, which other ops use as it is. The simplifier removes this reshape. */
static Value *fresh_name(Batcher *t, Value *value)
{
    Shape shape = build_shape(&t->b, value);
    Op *reshape = build_op(&t->b, OP_RESHAPE, VALUES(value));
    for (int axis = 0; axis < shape.rank; axis++)
        op_add_operand(t->b.module, reshape, shape.sizes[axis]);
    return finish_inferred(t->b.module, reshape);
}

static bool batch_body(Batcher *t)
{
    const Block *body = t->map->regions[0];
    Value *start = first_iteration(t), *index = build_binary(&t->b, OP_ADD, build_iota(&t->b, t->count), start);
    map_put(&t->values, body->args.at[0], index);
    map_put(&t->is_batched, index, index);
    for (const Op *op = body->first; op != body->last; op = op->next) {
        Op copy = *op;
        copy.operands.at = arena_array(t->values.arena, Value *, op->operands.count);
        bool varies = false;
        for (int i = 0; i < op->operands.count; i++) {
            copy.operands.at[i] = remap(&t->values, op->operands.at[i]);
            varies |= is_batched(t, copy.operands.at[i]);
        }
        t->b.loc = op->loc;
        if (!varies && !op_effects(op)) {
            build_clone(&t->b, op, &t->values);
            continue;
        }
        Value *value = varies ? batch_op(t, &copy, index) : NULL;
        if (!value)
            return false;
        value = fresh_name(t, value);
        map_put(&t->values, op->results.at[0], value);
        map_put(&t->is_batched, value, value);
    }
    return true;
}

static Value *batch_result(Batcher *t, Builder *after, int k)
{
    Value *value = batched(t, remap(&t->values, t->map->regions[0]->last->operands.at[k]));
    Combiner combiner = (Combiner)t->map->ints.at[k];
    if (combiner != COMBINE_STACK)
        value = build_reduce(&t->b, value, combiner, 1);
    if (!t->blocks)
        return value;
    Shape whole = build_shape(after, t->map->results.at[k]), part = whole;
    if (combiner == COMBINE_STACK) {
        part.sizes[0] = t->count;
        whole.sizes[0] = build_binary(after, OP_MUL, t->blocks->operands.at[0], t->count);
    }
    return build_reshape(after, map_add_result(t->b.module, t->blocks, combiner, value, &part), &whole);
}

static bool is_worth_tiles(const Op *map, Value *factor)
{
    double elements = (double)type_element_count(factor->type), read = elements;
    const Value *whole = view_base(factor);
    for (const Op *op = map; op && op->code == OP_MAP && !block_defines(op->regions[0], whole); op = op->block->parent)
        read *= value_is_constant(op->operands.at[0]) ? (double)op->operands.at[0]->constant.i : 1;
    bool is_shared =
        type_element_count(whole->type) > 0 && read >= LEAST_SHARING * (double)type_element_count(whole->type);
    return elements > (is_shared ? LEAST_SHARED_MATRIX : LEAST_MATRIX);
}

/* The most elements that one iteration holds in one tensor, or 0 if the map is not worth batching. */
static int64_t iteration_elements(const Op *map)
{
    int64_t most = 1;
    bool contracts = false;
    FOR_EACH_OP (op, map->regions[0]) {
        if (op->regions[0] || op->callee)
            return 0;
        int64_t count = op->results.count ? type_element_count(op->results.at[0]->type) : 1;
        if (count == UNKNOWN_SIZE)
            return 0;
        most = count > most && !op_has(op, IS_VIEW) ? count : most;
        for (int i = 0; i < 2 && op->code == OP_CONTRACT; i++)
            contracts |= is_worth_tiles(map, op->operands.at[i]);
    }
    return contracts ? most : 0;
}

/* It divides the count if it can. It is 0 if the intermediates would be too large. */
static int64_t choose_block(int64_t count, int64_t elements)
{
    if (count <= WHOLE_ELEMENTS / elements)
        return count;
    int64_t wanted = BLOCK_ELEMENTS / elements > 2 * LEAST_BLOCK ? BLOCK_ELEMENTS / elements : 2 * LEAST_BLOCK;
    for (int64_t block = wanted; block >= LEAST_BLOCK; block--)
        if (count % block == 0)
            return block;
    wanted = count < 2 * wanted ? count : wanted;
    return wanted <= MOST_ELEMENTS / elements ? wanted : 0;
}

/* The results of `blocks` batches of `count` iterations, from `start` on. If it gives NULL, what it built is dead. */
static Value **batch_range(const PassContext *context, Op *map, int64_t start, int64_t blocks, Value *count)
{
    Builder outside = builder_before(context->module, map);
    Batcher t = {outside, map, start, count, NULL, {.arena = context->scratch}, {.arena = context->scratch}};
    if (blocks > 1) {
        t.blocks = build_map(&outside, const_i64(context->module, blocks));
        t.b = builder_inside(&outside, t.blocks->regions[0]);
    }
    if (!batch_body(&t))
        return NULL;
    Value **results = arena_array(context->scratch, Value *, map->results.count);
    for (int k = 0; k < map->results.count; k++)
        results[k] = batch_result(&t, &outside, k);
    return results;
}

static Value **batch_known_count(const PassContext *context, Op *map, int64_t elements)
{
    Module *module = context->module;
    int64_t count = map->operands.at[0]->constant.i, block = choose_block(count, elements);
    Value **results = block > 0 ? batch_range(context, map, 0, count / block, const_i64(module, block)) : NULL;
    if (!results || count % block == 0)
        return results;
    Value **rest = batch_range(context, map, count - count % block, 1, const_i64(module, count % block));
    Builder b = builder_before(module, map);
    for (int k = 0; k < map->results.count; k++) {
        Combiner combiner = (Combiner)map->ints.at[k];
        results[k] = combiner == COMBINE_STACK ? build_concat(&b, VALUES(results[k], rest[k]), 0)
                                               : build_binary(&b, combiner_opcode(combiner), results[k], rest[k]);
    }
    return results;
}

static void batch_map(const PassContext *context, Op *map, Map *replaced)
{
    int64_t elements = iteration_elements(map);
    Value *count = map->operands.at[0];
    bool only_stacks = true;
    for (int k = 0; k < map->results.count; k++)
        only_stacks &= map->ints.at[k] == COMBINE_STACK && map->results.at[k]->type->rank < MAX_RANK;
    if (!elements || (!value_is_constant(count) && !only_stacks))
        return;
    Value **results =
        value_is_constant(count) ? batch_known_count(context, map, elements) : batch_range(context, map, 0, 1, count);
    if (results)
        replace_op(replaced, map, results);
}

static void batch_block(const PassContext *context, Block *block, Map *replaced)
{
    FOR_EACH_OP (op, block) {
        replace_operands(replaced, op);
        if (!op->regions[0])
            continue;
        batch_block(context, op->regions[0], replaced);
        if (op->regions[1])
            batch_block(context, op->regions[1], replaced);
        if (op->code == OP_MAP)
            batch_map(context, op, replaced);
    }
}

void pass_batch(PassContext *context)
{
    Module *module = context->module;
    Map replaced = {.arena = context->scratch};
    for (int i = 0; i < module->funcs.count; i++)
        batch_block(context, module->funcs.at[i]->body, &replaced);
    pass_simplify(context);
}
