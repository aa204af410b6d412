/* Chooses the straight-line comprehensions that are better as ops on whole tensors, from the innermost out.
 *
 * In one with products, those of matrices and vectors become matrix products. If its intermediates would then outgrow
 * the cache, it becomes a map over blocks of iterations, and those that are left over make one more batch.
 *
 * In a stencil, the reads become slices, whose derivatives are gathers, where those of the reads would be scatters.
 * One that is only reduced, and has no derivative, stays as it is, since it stores nothing. */
#include "ir/ownership.h"
#include "passes/loops/batcher.h"
#include "passes/rewrite.h"

enum {
    LEAST_MATRIX = 64,        /* elements; a smaller one is better in scalar code */
    LEAST_SHARED_MATRIX = 16, /* if many iterations use it */
    LEAST_SHARING = 32,
    LEAST_BLOCK = 32,         /* iterations */
    BLOCK_ELEMENTS = 1 << 15, /* in a block's largest intermediate */
    WHOLE_ELEMENTS = 1 << 18, /* below which blocks do not pay */
    MOST_ELEMENTS = 1 << 25,  /* in one batch */
    MOST_GATHERED = 256,      /* elements of a matrix that is picked by data, and so copied for each iteration */
    LEAST_CELLS = 16,         /* along an axis of a stencil */
    MOST_GROWTH = 16,         /* from what a stencil reads to its largest intermediate */
    MOST_STEPS = 8,           /* back from a value, to see what it depends on */
};

/* ---- Products ---- */

/* Past the reshapes with which batching an inner map has named its values. */
static Value *unnamed(Value *value)
{
    while (value_op(value, OP_RESHAPE) && value->op->operands.at[0]->type == value->type)
        value = value->op->operands.at[0];
    return value;
}

static bool may_vary(const Op *map, const Value *value, int steps)
{
    if (!block_defines(map->regions[0], value) || value->kind == VALUE_ARGUMENT)
        return value == map->regions[0]->args.at[0];
    bool varies = steps == 0 || value->op->regions[0];
    for (int i = 0; i < value->op->operands.count && !varies; i++)
        varies = may_vary(map, value->op->operands.at[i], steps - 1);
    return varies;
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

/* Whether a product that is only summed will be one of matrices, which `choose-products` makes a contraction. One
 * factor must serve all the iterations, and the other must be shared too: by a broadcast, or by the map round this. */
static bool multiplies_matrices(const Op *map, const Op *product)
{
    const Op *outer = map->block->parent;
    for (int side = 0; side < 2; side++) {
        Value *fixed = unnamed(product->operands.at[side]), *other = unnamed(product->operands.at[1 - side]);
        if (fixed->type->rank && other->type->rank && !may_vary(map, fixed, MOST_STEPS) && is_worth_tiles(map, fixed) &&
            (value_op(other, OP_BROADCAST) || (outer && outer->code == OP_MAP && !may_vary(outer, other, MOST_STEPS))))
            return true;
    }
    return false;
}

/* The product that an op sums, or NULL. */
static const Op *summed_product(const Op *op)
{
    bool sums = op->code == OP_REDUCE && op->ints.at[0] == COMBINE_SUM;
    return sums ? value_op(unnamed(op->operands.at[0]), OP_MUL) : NULL;
}

static bool is_picked_matrix(const Op *map, const Value *factor)
{
    const Op *read = value_op(factor, OP_EXTRACT);
    for (int i = 1; read && i < read->operands.count && type_element_count(factor->type) > MOST_GATHERED; i++)
        if (value_op(read->operands.at[i], OP_BOUND) && block_defines(map->regions[0], read->operands.at[i]))
            return true;
    return false;
}

static bool has_large_products(const Op *map)
{
    bool has = false;
    FOR_EACH_OP (op, map->regions[0]) {
        has |= summed_product(op) && multiplies_matrices(map, summed_product(op));
        for (int i = 0; i < 2 && op->code == OP_CONTRACT; i++) {
            if (is_picked_matrix(map, op->operands.at[i]))
                return false;
            has |= is_worth_tiles(map, op->operands.at[i]);
        }
    }
    return has;
}

/* ---- Stencils ---- */

/* Whether a subscript is a map's index, perhaps moved by constants, or wrapped round. */
static bool steps_with(const Op *map, const Value *start)
{
    if (value_op(start, OP_MOD) && start->op->operands.at[1] == map->operands.at[0])
        start = start->op->operands.at[0];
    for (int step = 0; step < MOST_STEPS && (value_op(start, OP_ADD) || value_op(start, OP_SUB)) &&
                       value_is_constant(start->op->operands.at[1]);
         step++)
        start = start->op->operands.at[0];
    return start == map->regions[0]->args.at[0];
}

/* Whether a read has an axis for this map and for each that repeats it, and is off the centre along one. */
static bool reads_neighbour(const Op *map, const Op *read)
{
    const Value *x = read->operands.at[0];
    Index index = op_index(read);
    bool is_off_centre = false;
    for (; map && map->code == OP_MAP && !block_defines(map->regions[0], x); map = map->block->parent) {
        int axis = 0;
        while (axis < index.count && (index.at[axis].count || !steps_with(map, index.at[axis].start)))
            axis++;
        if (axis == index.count)
            return false;
        is_off_centre |= index.at[axis].start->kind != VALUE_ARGUMENT;
    }
    return is_off_centre && dtype_is_float(x->type->dtype);
}

/* Its intermediates must be about the size of what it reads, since they are not cut into blocks. */
static bool is_stencil(const Op *map, int64_t elements)
{
    const Value *count = map->operands.at[0];
    if (value_is_constant(count) && count->constant.i * elements < LEAST_CELLS)
        return false;
    FOR_EACH_OP (op, map->regions[0])
        if (op->code == OP_EXTRACT && elements / MOST_GROWTH <= type_element_count(op->results.at[0]->type) &&
            reads_neighbour(map, op))
            return true;
    return false;
}

/* ---- Batches ---- */

/* The most elements that one iteration holds in one tensor, or 0 if that is not known, or the body is not straight. */
static int64_t iteration_elements(Arena *arena, const Op *map)
{
    Map never_stored = {.arena = arena};
    int64_t most = 1;
    FOR_EACH_OP_REVERSE (op, map->regions[0]) {
        int64_t count = op->results.count ? type_element_count(op->results.at[0]->type) : 1;
        if (op->regions[0] || op->callee || count == UNKNOWN_SIZE)
            return 0;
        if (summed_product(op))
            map_put(&never_stored, summed_product(op), op);
        most = count > most && !op_has(op, IS_VIEW) && !map_get(&never_stored, op) ? count : most;
    }
    return most;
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

static Value **batch_known_count(const PassContext *context, Op *map, int64_t elements)
{
    Module *module = context->module;
    int64_t count = map->operands.at[0]->constant.i, block = choose_block(count, elements);
    for (int k = 0; k < map->results.count && block < count; k++)
        if (map->ints.at[k] == COMBINE_SUM && dtype_is_half(map->results.at[k]->type->dtype))
            return NULL; /* each block's sum would be rounded to 16 bits */
    Value **results = block > 0 ? batch_range(context, map, 0, count / block, const_i64(module, block)) : NULL;
    if (!results || count % block == 0)
        return results;
    Value **rest = batch_range(context, map, count - count % block, 1, const_i64(module, count % block));
    if (!rest)
        return NULL;
    Builder b = builder_before(module, map);
    for (int k = 0; k < map->results.count; k++) {
        Combiner combiner = (Combiner)map->ints.at[k];
        results[k] = combiner == COMBINE_STACK ? build_concat(&b, VALUES(results[k], rest[k]), 0)
                                               : build_binary(&b, combiner_opcode(combiner), results[k], rest[k]);
    }
    return results;
}

static void batch_map(const PassContext *context, Op *map, bool is_differentiated, Map *replaced)
{
    int64_t elements = iteration_elements(context->scratch, map);
    Value *count = map->operands.at[0], **results = NULL;
    bool only_stacks = true;
    for (int k = 0; k < map->results.count; k++) {
        only_stacks &= !op_folds(map, k);
        if (map->results.at[k]->type->rank == MAX_RANK) /* no axis is left for the batch */
            return;
        if (op_folds(map, k) && type_element_count(map->results.at[k]->type) == UNKNOWN_SIZE)
            return;
    }
    if (!elements)
        return;
    bool has_products = has_large_products(map);
    if (has_products && value_is_constant(count))
        results = batch_known_count(context, map, elements);
    else if (has_products ? only_stacks : (only_stacks || is_differentiated) && is_stencil(map, elements))
        results = batch_range(context, map, 0, 1, count);
    if (results)
        replace_op(replaced, map, results);
}

static void batch_block(const PassContext *context, Block *block, bool is_differentiated, Map *replaced)
{
    FOR_EACH_OP (op, block) {
        replace_operands(replaced, op);
        for (int r = 0; r < 2 && op->regions[r]; r++)
            batch_block(context, op->regions[r], is_differentiated, replaced);
        if (op->regions[0] && op->code == OP_MAP)
            batch_map(context, op, is_differentiated, replaced);
    }
}

/* A batch that fails leaves dead ops, so this always simplifies. */
void pass_batch(PassContext *context)
{
    Map differentiated = find_differentiated(context->scratch, context->module), replaced = {.arena = context->scratch};
    FOR_EACH (func, context->module->funcs)
        batch_block(context, func->body, map_get(&differentiated, func), &replaced);
    pass_simplify(context);
}
