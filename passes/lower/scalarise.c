/* Turns tiny tensors of known size into scalars. Each op on them becomes a `tensor` of its elements, which the
 * simplifier dissolves where they are read back, and loops and branches carry the elements one by one. It runs before
 * autodiff, so that tapes hold scalars too. */
#include "passes/lower/element.h"
#include "passes/passes.h"
#include "passes/patterns.h"
#include "passes/rewrite.h"

#include <string.h>

enum {
    ALWAYS_TINY = 4,    /* elements */
    TINY_IN_LOOP = 16,  /* where nothing larger is computed */
    MOST_PRODUCTS = 64, /* of a contraction */
    MOST_UNROLLED = 768 /* ops, of a map */
};

typedef struct {
    Source source;
    Module *module;
    Map replaced;
    int64_t most; /* elements, in the current block */
} Scalariser;

static bool is_within(const Type *type, int64_t most)
{
    int64_t count = type_element_count(type);
    return type->kind == TYPE_TENSOR && count > 0 && count <= most;
}

/* The indices of the element at a row-major offset. */
static void unflatten(Module *module, const Type *type, int64_t offset, Value **indices)
{
    for (int axis = type->rank - 1; axis >= 0; axis--) {
        indices[axis] = const_i64(module, offset % type->sizes[axis]);
        offset /= type->sizes[axis];
    }
}

/* The offset of constant indices that are in range, or else -1. */
static int64_t flatten(const Type *type, Value *const *indices)
{
    int64_t offset = 0;
    for (int axis = 0; axis < type->rank; axis++) {
        int64_t at = indices[axis] && value_is_constant(indices[axis]) ? indices[axis]->constant.i : -1;
        if (at < 0 || at >= type->sizes[axis])
            return -1;
        offset = (offset * type->sizes[axis]) + at;
    }
    return offset;
}

static Value *load(Source *source, Builder *b, Value *x, Value *const *indices, bool once)
{
    (void)source, (void)once;
    int64_t offset = value_op(x, OP_TENSOR) ? flatten(x->type, indices) : -1;
    Index index = index_of(indices, x->type->rank);
    return offset < 0 ? build_extract(b, x, &index) : x->op->operands.at[offset];
}

static Value *load_at(Builder *b, Value *x, int64_t offset)
{
    Value *indices[MAX_RANK] = {0};
    unflatten(b->module, x->type, offset, indices);
    return load(NULL, b, x, indices, true);
}

/* ---- Ops: each fills `out` with its result's elements, or returns false ---- */

static void fold_into(Builder *b, Value **total, Combiner combiner, Value *item)
{
    *total = *total ? build_binary(b, combiner_opcode(combiner), *total, item) : item;
}

static bool is_held_constant(const Value *x)
{
    for (int i = 0; value_op(x, OP_TENSOR) && i < x->op->operands.count; i++)
        if (!is_held_constant(x->op->operands.at[i]))
            return false;
    return value_is_constant(x) || value_op(x, OP_TENSOR) || value_op(x, OP_STOP_GRADIENT);
}

/* Three or more ties share a derivative equally, which they would not along a chain of pairs. */
static bool may_share_among_ties(const Op *reduce)
{
    const Value *x = reduce->operands.at[0];
    return reduce->ints.at[0] >= COMBINE_MAX && dtype_is_float(x->type->dtype) && !is_held_constant(x) &&
           type_element_count(x->type) > 2 * type_element_count(reduce->results.at[0]->type);
}

static bool expand_reduce(const Scalariser *s, Builder *b, const Op *op, Value **out)
{
    Value *x = op->operands.at[0];
    if (!is_within(x->type, s->most) || dtype_is_half(x->type->dtype))
        return false;
    if (s->module->stage == STAGE_SOURCE && may_share_among_ties(op))
        return false;
    for (int64_t i = 0; i < type_element_count(x->type); i++) {
        Value *indices[MAX_RANK] = {0}, *kept[MAX_RANK] = {0};
        unflatten(b->module, x->type, i, indices);
        for (int axis = 0, rank = 0; axis < x->type->rank; axis++)
            if (!(reduce_axes(op) >> axis & 1))
                kept[rank++] = indices[axis];
        fold_into(b, &out[flatten(op->results.at[0]->type, kept)], (Combiner)op->ints.at[0], load_at(b, x, i));
    }
    return true;
}

static bool expand_contract(Builder *b, const Op *op, Value **out)
{
    Letters letters = contract_letters(op);
    char all[MAX_RANK + 1] = "";
    Type space = {.kind = TYPE_TENSOR};
    for (int side = 0; side < 2; side++) {
        for (int axis = 0; letters.parts[side][axis]; axis++) {
            if (strchr(all, letters.parts[side][axis]))
                continue;
            if (space.rank == MAX_RANK)
                return false;
            all[space.rank] = letters.parts[side][axis];
            space.sizes[space.rank++] = op->operands.at[side]->type->sizes[axis];
        }
    }
    DType dtype = op->results.at[0]->type->dtype;
    if (!is_within(&space, MOST_PRODUCTS) || dtype_is_half(dtype) || dtype == DT_BOOL)
        return false;

    for (int64_t i = 0; i < type_element_count(&space); i++) {
        Value *point[MAX_RANK] = {0}, *at[3][MAX_RANK] = {0};
        unflatten(b->module, &space, i, point);
        for (int part = 0; part < 3; part++)
            for (int axis = 0; letters.parts[part][axis]; axis++)
                at[part][axis] = point[strchr(all, letters.parts[part][axis]) - all];
        Value *x = load(NULL, b, op->operands.at[0], at[0], true);
        Value *y = load(NULL, b, op->operands.at[1], at[1], true);
        fold_into(b, &out[flatten(op->results.at[0]->type, at[2])], COMBINE_SUM, build_binary(b, OP_MUL, x, y));
    }
    return true;
}

static bool expand_concat(Builder *b, const Op *op, Value **out)
{
    const Type *type = op->results.at[0]->type;
    int joined = (int)op->ints.at[0];
    for (int64_t i = 0; i < type_element_count(type); i++) {
        Value *indices[MAX_RANK] = {0}, **part = op->operands.at;
        unflatten(b->module, type, i, indices);
        int64_t at = indices[joined]->constant.i;
        for (; at >= (*part)->type->sizes[joined]; part++) {
            if ((*part)->type->sizes[joined] == UNKNOWN_SIZE)
                return false;
            at -= (*part)->type->sizes[joined];
        }
        indices[joined] = const_i64(b->module, at);
        out[i] = load(NULL, b, *part, indices, true);
    }
    return true;
}

static bool expand_update(Scalariser *s, Builder *b, const Op *op, Value **out)
{
    Value *x = op->operands.at[0], *value = op->operands.at[1];
    const Type *type = op->results.at[0]->type;
    Index index = op_index(op);
    for (int i = 2; i < op->operands.count; i++)
        if (!value_is_constant(op->operands.at[i]) || op->operands.at[i]->type->rank > 0)
            return false;
    if (type_element_count(x->type) == UNKNOWN_SIZE)
        return false;

    for (int64_t i = 0; i < type_element_count(type); i++)
        out[i] = load_at(b, x, i);
    const Type *selected = build_extract(b, x, &index)->type;
    for (int64_t i = 0; i < type_element_count(selected); i++) {
        Value *indices[MAX_RANK] = {0}, *at[MAX_RANK] = {0};
        unflatten(b->module, selected, i, indices);
        int used = locate_element(&s->source, b, &index, indices, at);
        for (int axis = index.count; axis < type->rank; axis++)
            at[axis] = indices[used++];
        int64_t offset = flatten(type, at);
        if (offset < 0)
            return false;
        Value *item = value->type->rank ? load(NULL, b, value, indices, true) : value;
        out[offset] = op->code == OP_INSERT ? item : build_binary(b, OP_ADD, out[offset], item);
    }
    return true;
}

static bool expand(Scalariser *s, Builder *b, const Op *op, Value **out)
{
    const Type *type = op->results.at[0]->type;
    switch (op->code) {
    case OP_REDUCE: return expand_reduce(s, b, op, out);
    case OP_CONTRACT: return expand_contract(b, op, out);
    case OP_CONCAT: return expand_concat(b, op, out);
    case OP_INSERT:
    case OP_ACCUMULATE: return expand_update(s, b, op, out);
    default: break;
    }
    bool is_reshape = op->code == OP_RESHAPE && is_within(op->operands.at[0]->type, s->most);
    if (type->rank == 0 || !(is_reshape || op_has_element_rule(op)))
        return false;
    for (int64_t i = 0; i < type_element_count(type); i++) {
        Value *indices[MAX_RANK] = {0};
        unflatten(b->module, type, i, indices);
        out[i] = is_reshape ? load_at(b, op->operands.at[0], i) : build_element(&s->source, b, op, indices, true);
    }
    return true;
}

/* ---- Regions ---- */

void unroll_map(Module *module, Op *map, int64_t most, Map *replaced)
{
    const Value *count = map->operands.at[0];
    if (!value_is_constant(count) || count->constant.i < 1 || count->constant.i > most || holds_loop(map) ||
        count->constant.i * block_op_count(map->regions[0]) > MOST_UNROLLED)
        return;
    for (int k = 0; k < map->results.count; k++)
        if (!is_within(map->results.at[k]->type, most) || dtype_is_half(map->results.at[k]->type->dtype))
            return;

    Builder b = builder_before(module, map);
    Arena *arena = replaced->arena;
    Value **elements = arena_array(arena, Value *, map->results.count * TINY_IN_LOOP);
    for (int64_t i = 0; i < count->constant.i; i++) {
        Map copies = {.arena = arena};
        map_put(&copies, map->regions[0]->args.at[0], const_i64(module, i));
        Values items = build_inline(&b, map->regions[0], &copies);
        for (int k = 0; k < items.count; k++) {
            Combiner combiner = (Combiner)map->ints.at[k];
            Type item = *map->results.at[k]->type;
            if (combiner == COMBINE_STACK)
                memmove(item.sizes, item.sizes + 1, (size_t)--item.rank * sizeof *item.sizes);
            int64_t size = type_element_count(&item), first = combiner == COMBINE_STACK ? i * size : 0;
            for (int64_t e = 0; e < size; e++) {
                Value *indices[MAX_RANK] = {0};
                unflatten(module, &item, e, indices);
                Value *element = load(NULL, &b, items.at[k], indices, true);
                fold_into(&b, &elements[((int64_t)k * TINY_IN_LOOP) + first + e], combiner, element);
            }
        }
    }
    for (int k = 0; k < map->results.count; k++)
        elements[k] = build_tensor(&b, map->results.at[k]->type, &elements[(int64_t)k * TINY_IN_LOOP]);
    replace_op(replaced, map, elements);
}

/* A stand-in has no elements to read. */
static Value *passed_element(Builder *b, Value *x, const Type *type, int64_t offset)
{
    Value *indices[MAX_RANK] = {0};
    unflatten(b->module, type, offset, indices);
    return value_is_none(x) ? const_number(b->module, type->dtype, 0) : load(NULL, b, x, indices, true);
}

/* Adds a result for each element of result k, which is left for dead. */
static void split_result(Scalariser *s, Op *op, int k)
{
    Module *module = s->module;
    const Type *type = op->results.at[k]->type, *scalar = type_scalar(module, type->dtype);
    int first = op->results.count;
    Builder before = builder_before(module, op), after = builder_after(module, op);
    for (int64_t i = 0; i < type_element_count(type); i++) {
        for (int r = 0; r < 2 && op->regions[r]; r++) {
            Builder end = builder_before(module, op->regions[r]->last);
            op_add_operand(module, end.before, passed_element(&end, end.before->operands.at[k], type, i));
        }
        op_add_result(module, op, scalar);
        if (op->code == OP_LOOP) {
            op_add_operand(module, op, passed_element(&before, op->operands.at[k], type, i));
            block_add_arg(module, op->regions[0], scalar);
        }
    }
    map_put(&s->replaced, op->results.at[k], build_tensor(&after, type, op->results.at + first));
    if (op->code == OP_LOOP) {
        const Values *args = &op->regions[0]->args;
        Builder start = builder_before(module, op->regions[0]->first);
        map_put(&s->replaced, args->at[k], build_tensor(&start, type, args->at + first));
    }
}

static bool may_be_none(const Scalariser *s, Value *value, Map *seen);

/* Of what a region op passes as its result k. A constant `none` is excused, if it is in plain sight. */
static bool may_pass_none(const Scalariser *s, const Op *op, int k, bool excuse, Map *seen)
{
    Value *sources[] = {op->regions[0]->last->operands.at[k], op->code == OP_LOOP ? op->operands.at[k] : NULL,
                        op->regions[1] ? op->regions[1]->last->operands.at[k] : NULL};
    for (size_t i = 0; i < sizeof sources / sizeof *sources; i++)
        if (sources[i] && !(excuse && value_is_none(sources[i])) && may_be_none(s, sources[i], seen))
            return true;
    return false;
}

/* Such a tensor can be passed along, and must not be read. */
static bool may_be_none(const Scalariser *s, Value *value, Map *seen)
{
    value = replacement(&s->replaced, value);
    if (value_is_constant(value) || map_get(seen, value))
        return value_is_constant(value);
    map_put(seen, value, value);
    const Op *op = value->kind == VALUE_RESULT ? value->op : value->block->parent;
    if (!op || op->code == OP_MAP)
        return false;
    if (op->regions[0])
        return may_pass_none(s, op, value->index, false, seen);
    return op->callee || op->code == OP_LIST_GET || op->code == OP_UNPACK || op->code == OP_STOP_GRADIENT;
}

static void split_results(Scalariser *s, Op *op)
{
    for (int k = 0, count = op->results.count; k < count; k++) {
        bool is_built = false;
        for (int r = 0; r < 2 && op->regions[r]; r++)
            is_built |= value_op(op->regions[r]->last->operands.at[k], OP_TENSOR) != NULL;
        if (is_built && is_within(op->results.at[k]->type, TINY_IN_LOOP) &&
            !may_pass_none(s, op, k, true, &(Map){.arena = s->replaced.arena}))
            split_result(s, op, k);
    }
}

bool computes_only_tiny(const Block *block)
{
    FOR_EACH_NESTED_OP (op, block) {
        bool computes = op_is_elementwise(op) || op->code == OP_CONTRACT || op->code == OP_MAP;
        for (int i = 0; computes && i < op->results.count; i++)
            if (!is_within(op->results.at[i]->type, TINY_IN_LOOP))
                return false;
    }
    return true;
}

static void scalarise_block(Scalariser *s, Block *block)
{
    int64_t outer_most = s->most;
    bool repeats = op_repeats(block->parent);
    if (repeats && s->most < TINY_IN_LOOP && computes_only_tiny(block))
        s->most = TINY_IN_LOOP;

    FOR_EACH_OP (op, block) {
        replace_operands(&s->replaced, op);
        for (int r = 0; r < 2 && op->regions[r]; r++)
            scalarise_block(s, op->regions[r]);
        Value *elements[TINY_IN_LOOP] = {0};
        Builder b = builder_before(s->module, op);
        if (op->code == OP_MAP) {
            unroll_map(s->module, op, s->most, &s->replaced);
        } else if (op->regions[0]) {
            split_results(s, op);
        } else if (op->results.count == 1 && is_within(op->results.at[0]->type, s->most) &&
                   expand(s, &b, op, elements)) {
            Value *built = build_tensor(&b, op->results.at[0]->type, elements);
            replace_op(&s->replaced, op, &built);
        }
    }
    s->most = outer_most;
}

static bool may_have_large_work(const Block *block)
{
    FOR_EACH_NESTED_OP (op, block) {
        for (int i = 0; (op->code == OP_CONTRACT || op->code == OP_REDUCE) && i < op->operands.count; i++)
            if (!is_within(op->operands.at[i]->type, TINY_IN_LOOP))
                return true;
        if (op->callee)
            return true;
    }
    return !computes_only_tiny(block);
}

/* For a GPU, only the loops that then stay on its host gain. Elsewhere each scalar would be a buffer, or a launch. */
static void scalarise_tiny_loops(Scalariser *s, const Block *block)
{
    FOR_EACH_OP (op, block) {
        bool is_tiny = op->code == OP_LOOP && !may_have_large_work(op->regions[0]);
        for (int r = 0; r < 2 && op->regions[r] && op->code != OP_MAP && !is_tiny; r++)
            scalarise_tiny_loops(s, op->regions[r]);
        if (is_tiny) {
            replace_operands(&s->replaced, op);
            scalarise_block(s, op->regions[0]);
            split_results(s, op);
        }
    }
}

void pass_scalarise(PassContext *context)
{
    Module *module = context->module;
    for (int i = 0; i < module->funcs.count; i++) {
        Scalariser s = {{load}, module, {.arena = context->scratch}, ALWAYS_TINY};
        if (context->device == DEVICE_CPU)
            scalarise_block(&s, module->funcs.at[i]->body);
        else
            scalarise_tiny_loops(&s, module->funcs.at[i]->body);
        replace_in_block(&s.replaced, module->funcs.at[i]->body);
    }
    pass_simplify(context);
}
