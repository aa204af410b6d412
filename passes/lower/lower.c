/* Lowers tensor ops to nests of single-axis maps round scalar code. Afterwards elementwise ops are on scalars alone,
 * and there is no reduce, concat, iota or index tensor; views remain where they feed a contraction or a call.
 *
 * Ops are lowered last to first. A kernel takes in the producers that it can, and an op that no kernel has left a
 * reference to is dropped. */
#include "ir/ownership.h"
#include "passes/lower/producers.h"
#include "passes/lower/steps.h"
#include "passes/passes.h"
#include "passes/rewrite.h"

typedef enum { NOT_NEEDED, NEEDED_AS_VIEW, NEEDED_IN_ROWS } Need;

typedef struct {
    Module *module;
    Producers producers;
    Map needs;
    Map replaced;
    bool keeps_scatters; /* a GPU does them with atomics, where the CPU has a loop */
} Lowering;

/* ---- Nests ---- */

typedef struct Nest Nest;
struct Nest {
    Source *source;
    const Op *op;
    Value *(*body)(const Nest *nest, Builder *b);
    Shape shape;
    unsigned folded; /* the axes that `combiner` removes */
    Combiner combiner;
    Value *indices[MAX_RANK];
    Value *operand;            /* for the bodies that read one */
    Value *destination_tensor; /* of an update, with its index */
    Index destination;
    int fixed; /* how many leading indices are set outside the nest */
};

static bool is_unit(const Nest *nest, int axis)
{
    return value_is_number(nest->shape.sizes[axis], 1);
}

/* The stacked axes from `first` on. */
static Shape stacked_shape(const Nest *nest, int first, bool with_units)
{
    Shape shape = {0};
    for (int axis = first; axis < nest->shape.rank; axis++)
        if (!(nest->folded >> axis & 1) && (with_units || !is_unit(nest, axis)))
            shape.sizes[shape.rank++] = nest->shape.sizes[axis];
    return shape;
}

/* An axis of size 1 gets no map. */
static Value *build_maps(Nest *nest, Builder *b, int axis)
{
    for (; axis < nest->shape.rank && is_unit(nest, axis); axis++)
        nest->indices[axis] = const_i64(b->module, 0);
    if (axis >= nest->shape.rank)
        return nest->body(nest, b);

    Op *map = build_map(b, nest->shape.sizes[axis]);
    nest->indices[axis] = map->regions[0]->args.at[0];
    Builder inside = builder_inside(b, map->regions[0]);
    Value *item = build_maps(nest, &inside, axis + 1);
    Shape shape = stacked_shape(nest, axis + 1, false);
    return map_add_result(b->module, map, nest->folded >> axis & 1 ? nest->combiner : COMBINE_STACK, item, &shape);
}

static Value *build_nest(Nest *nest, Builder *b)
{
    Value *value = build_maps(nest, b, nest->fixed);
    Shape shape = stacked_shape(nest, nest->fixed, true);
    if (value->type->rank == 0)
        return build_tensor(b, shape_type(b->module, value->type->dtype, &shape), &value);
    return build_reshape(b, value, &shape);
}

static Value *result_element(const Nest *nest, Builder *b)
{
    return build_element(nest->source, b, nest->op, nest->indices, true);
}

static Value *operand_element(const Nest *nest, Builder *b)
{
    Value *x = nest->operand;
    return x->type->rank ? nest->source->element(nest->source, b, x, nest->indices, true) : x;
}

/* ---- Updates ---- */

static Shape selected_shape(Builder *b, Value *x, const Index *index)
{
    Value *selection = build_extract(b, x, index);
    Shape shape = build_shape(b, selection);
    if (selection != x)
        op_remove(selection->op);
    return shape;
}

/* A 16-bit accumulation is an insert of sums that were made in f32. */
static Value *widened_sum_element(const Nest *nest, Builder *b)
{
    Value *x = nest->destination_tensor, *at[MAX_RANK] = {0};
    int used = nest->fixed + locate_element(nest->source, b, &nest->destination, nest->indices + nest->fixed, at);
    for (int axis = nest->destination.count; axis < x->type->rank; axis++)
        at[axis] = nest->indices[used++];
    Index index = index_of(at, x->type->rank);
    Value *old = build_convert(b, build_extract(b, x, &index), DT_F32);
    Value *added = build_convert(b, operand_element(nest, b), DT_F32);
    return build_convert(b, build_binary(b, OP_ADD, old, added), x->type->dtype);
}

/* The value's map comes right before the update, so that a back end can write it straight into place. */
static Value *build_block_update(Nest *nest, Builder *b, Opcode code, Value *x, const Index *index)
{
    bool widens = code == OP_ACCUMULATE && dtype_is_half(x->type->dtype);
    nest->body = widens ? widened_sum_element : operand_element;
    nest->destination = *index;
    nest->destination_tensor = x;
    bool is_written_directly =
        !widens && !nest->fixed && (value_op(nest->operand, OP_CONTRACT) || value_op(nest->operand, OP_MAP));
    Value *value = is_written_directly ? nest->operand : build_nest(nest, b);
    return build_update(b, widens ? OP_INSERT : code, x, value, index);
}

/* Repeated indices make the order matter, so the axes up to the index tensors' last are loops. */
static Value *build_scatter(Nest *nest, Builder *b, Value *x, const Index *index, int looped)
{
    if (nest->fixed < looped) {
        Op *loop = build_loop(b, nest->shape.sizes[nest->fixed]);
        Value *carried = loop_carry(b->module, loop, x, x->type);
        nest->indices[nest->fixed++] = loop->regions[0]->args.at[0];
        Builder inside = builder_inside(b, loop->regions[0]);
        loop_set_next(loop, carried, build_scatter(nest, &inside, carried, index, looped));
        return loop->results.at[carried->index];
    }

    /* Slices before the first index tensor have been looped over, and the later ones stay slices. */
    Index located = *index, leading = {0};
    bool gathered = false;
    int axes[MAX_RANK] = {0};
    for (int axis = 0; axis < index->count; axis++) {
        gathered |= index->at[axis].start->type->rank > 0;
        if (!gathered || !index->at[axis].count) {
            axes[leading.count] = axis;
            leading.at[leading.count++] = index->at[axis];
        }
    }
    Value *at[MAX_RANK] = {0};
    locate_element(nest->source, b, &leading, nest->indices, at);
    for (int i = 0; i < leading.count; i++)
        located.at[axes[i]] = (Subscript){.start = at[i]};
    return build_block_update(nest, b, nest->op->code, x, &located);
}

static Value *lower_update(Lowering *l, Nest *nest, Builder *b)
{
    const Op *op = nest->op;
    Value *x = op->operands.at[0];
    Index index = op_index(op);
    const Value *gather = index_first_tensor(&index);
    nest->shape = selected_shape(b, x, &index);
    nest->operand = op->operands.at[1];
    if (!gather)
        return build_block_update(nest, b, op->code, x, &index);

    producers_begin(&l->producers, op, true);
    int looped = gather->type->rank;
    for (int axis = 0; index.at[axis].start != gather; axis++)
        looped += index.at[axis].count != NULL;
    return build_scatter(nest, b, x, &index, looped);
}

static Value *lower_concat(const Nest *whole, Builder *b)
{
    const Op *op = whole->op;
    int joined = (int)op->ints.at[0];
    Shape shape = build_shape(b, op->operands.at[0]);
    for (int i = 1; i < op->operands.count; i++)
        shape.sizes[joined] = build_binary(b, OP_ADD, shape.sizes[joined], build_dim(b, op->operands.at[i], joined));
    Value *result = build_empty(b, op->results.at[0]->type->dtype, &shape), *offset = const_i64(b->module, 0);

    Index index = {.count = joined + 1};
    for (int axis = 0; axis < joined; axis++)
        index.at[axis] = (Subscript){offset, shape.sizes[axis], 1};
    for (int i = 0; i < op->operands.count; i++) {
        Nest part = *whole;
        part.operand = op->operands.at[i];
        part.shape = shape;
        part.shape.sizes[joined] = build_dim(b, part.operand, joined);
        index.at[joined] = (Subscript){offset, part.shape.sizes[joined], 1};
        result = build_block_update(&part, b, OP_INSERT, result, &index);
        offset = build_binary(b, OP_ADD, offset, part.shape.sizes[joined]);
    }
    return result;
}

/* ---- The walk ---- */

/* As in the adjoint of a weight that a loop uses. The contraction can add straight into it. */
static bool adds_contraction_to_carried(const Lowering *l, const Op *op)
{
    if (op->code != OP_ADD || !op->in_derivative || op->operands.at[0]->type->rank == 0)
        return false;
    const Value *sum = op->operands.at[0], *term = op->operands.at[1];
    return sum->kind == VALUE_ARGUMENT && sum->block == op->block && op->block->parent && value_op(term, OP_CONTRACT) &&
           term->type->rank > 0 && map_get(&l->producers.consumers, term) == op;
}

/* The lowered form of an op's result, or NULL if the op stays. */
static Value *lower_op(Lowering *l, const Op *op, Need need)
{
    Builder b = builder_before(l->module, (Op *)op);
    Nest nest = {.source = &l->producers.source, .op = op};
    Value *result = op->results.at[0];
    producers_begin(&l->producers, op, false);

    if (op_has(op, UPDATES) && l->keeps_scatters && op_has_index_tensor(op))
        return NULL;
    if (op_has(op, UPDATES) && !update_is_wholesale(op))
        return lower_update(l, &nest, &b);
    if (adds_contraction_to_carried(l, op))
        return build_update(&b, OP_ACCUMULATE, op->operands.at[0], op->operands.at[1], &(Index){0});
    if (op->code == OP_CONCAT)
        return lower_concat(&nest, &b);
    if (op->code == OP_REDUCE) {
        nest.operand = op->operands.at[0];
        nest.shape = build_shape(&b, nest.operand);
        nest.folded = reduce_axes(op);
        nest.combiner = (Combiner)op->ints.at[0];
        nest.body = operand_element;
        return build_nest(&nest, &b);
    }
    bool stays_view =
        op_is_view(op) && (need == NEEDED_AS_VIEW || op->code == OP_RESHAPE || value_is_contiguous(result));
    if (stays_view || !op_has_element_rule(op) || (op_is_elementwise(op) && result->type->rank == 0))
        return NULL;
    nest.shape = build_shape(&b, result);
    nest.body = result_element;
    return build_nest(&nest, &b);
}

static void note_needs(Lowering *l, const Op *op)
{
    for (int i = 0; i < op->operands.count; i++) {
        bool reads_strides =
            op->code == OP_CONTRACT || op->code == OP_DIM || (op_has(op, IS_VIEW) && op->code != OP_RESHAPE);
        Need need = reads_strides ? NEEDED_AS_VIEW : NEEDED_IN_ROWS;
        if (type_is_array(op->operands.at[i]->type) && need > map_get_int(&l->needs, op->operands.at[i]))
            map_put_int(&l->needs, op->operands.at[i], need);
    }
}

static bool is_tensor_op(const Op *op)
{
    return op_is_elementwise(op) || op_has(op, IS_VIEW) || op->code == OP_IOTA || op->code == OP_CONCAT ||
           op->code == OP_REDUCE || op->code == OP_INSERT || op->code == OP_ACCUMULATE;
}

static void lower_block(Lowering *l, Block *block)
{
    FOR_EACH_OP_REVERSE (op, block) {
        for (int r = 0; r < 2 && op->regions[r]; r++)
            lower_block(l, op->regions[r]);
        const Op *end = op->next;
        if (is_tensor_op(op)) {
            Need need = (Need)map_get_int(&l->needs, op->results.at[0]);
            if (need == NOT_NEEDED && op->results.at[0]->type->rank > 0) {
                op_remove(op);
                continue;
            }
            Value *lowered = lower_op(l, op, need);
            if (lowered)
                replace_op(&l->replaced, op, &lowered);
        }
        for (const Op *made = op_prev ? op_prev->next : block->first; made != end; made = made->next) {
            note_needs(l, made);
            if (made != op && made->regions[0])
                FOR_EACH_NESTED_OP (inner, made->regions[0])
                    note_needs(l, inner);
        }
    }
}

/* The order of a user's own additions is never changed. */
static void split_scatters(Lowering *l, Block *block)
{
    FOR_EACH_OP (op, block) {
        if (op->code == OP_LOOP && op->in_derivative)
            split_scatter(l->module, op, &l->replaced);
        for (int r = 0; r < 2 && op->regions[r] && op->code != OP_MAP; r++)
            split_scatters(l, op->regions[r]);
    }
}

void pass_lower(PassContext *context)
{
    Module *module = context->module;
    if (module->is_lowered && context->device == DEVICE_CPU) /* it may have been lowered for a GPU */
        pass_lower_scatters(context);
    if (module->is_lowered)
        return;
    module_summarise(module);
    module->is_lowered = true;
    FOR_EACH (func, module->funcs) {
        Arena arena = {0};
        widen_arithmetic(module, func);
        if (context->optimise && context->device != DEVICE_CPU)
            split_long_sums(module, func, &arena);
        Map empty = {.arena = &arena};
        Lowering l = {module, producers_of(&arena, func), empty, empty, context->device != DEVICE_CPU};
        lower_block(&l, func->body);
        replace_in_block(&l.replaced, func->body);
        if (context->optimise && context->device == DEVICE_CPU) {
            l.replaced = empty;
            split_scatters(&l, func->body);
            replace_in_block(&l.replaced, func->body);
        }
        arena_free(&arena);
    }
    pass_simplify(context);
}

void pass_lower_scatters(PassContext *context)
{
    Module *module = context->module;
    FOR_EACH (func, module->funcs) {
        Map empty = {.arena = context->scratch};
        Lowering l = {module, producers_of(context->scratch, func), empty, empty, false};
        Vec(Op *) scatters = {0};
        FOR_EACH_NESTED_OP (op, func->body)
            if ((op->code == OP_INSERT || op->code == OP_ACCUMULATE) && op->results.at[0]->device == HOST &&
                op_has_index_tensor(op))
                vec_push(context->scratch, &scatters, op);
        for (int k = 0; k < scatters.count; k++)
            replace_op(&l.replaced, scatters.at[k], (Value *[]){lower_op(&l, scatters.at[k], NEEDED_IN_ROWS)});
        replace_in_block(&l.replaced, func->body);
    }
}
