/* A loop that takes a batch through small products, as a recurrent layer does, has trips too short to share among
 * threads. If the batch's rows never meet, this makes it a map over parts of the batch, each with a loop of its own.
 * Sums over the batch are recorded for each trip, and the original loop is left to do the arithmetic on them. */
#include "passes/passes.h"
#include "passes/rewrite.h"

enum {
    LEAST_ROWS = 4, /* of a part */
    MOST_PARTS = 13,
    LEAST_TRIPS = 8,
    LEAST_PRODUCTS = 1 << 14, /* in a trip */
    MOST_PRODUCTS = 1 << 23,
    MOST_OPS = 2000,
};

/* What a part has of a value: its own rows along some axis, or one of these. */
enum { WHOLE = -1, CANNOT = -2 };

typedef struct {
    const Block *body;
    int64_t rows, parts;
    Op *map;                /* over the parts */
    Builder before, inside; /* a part's loop */
    Map batched;            /* the values that depend on a carried tensor */
    Map copies;             /* by value and axis */
} Splitter;

/* ---- Which axis of an operand holds the rows ---- */

static int axis_in_extract(const Splitter *s, const Op *op, int axis)
{
    Index index = op_index(op);
    for (int k = 0; k < index.count && !index_first_tensor(&index); k++) {
        const Subscript *slice = &index.at[k];
        if (slice->count && axis-- == 0)
            return value_is_number(slice->start, 0) && op->operands.at[0]->type->sizes[k] == s->rows ? k : CANNOT;
    }
    return index_first_tensor(&index) ? CANNOT : index.count + axis;
}

static int operand_axis(const Splitter *s, const Op *op, int operand, int axis)
{
    const Type *type = op->operands.at[operand]->type;
    bool has_rule = op_is_elementwise(op) || op_has(op, IS_VIEW);
    if (axis == WHOLE || (type->rank == 0 && has_rule))
        return WHOLE;
    switch (op->code) {
    case OP_BROADCAST:
    case OP_TRANSPOSE:
        for (int k = 0; k < type->rank; k++)
            if (op->ints.at[k] == axis)
                return k;
        return WHOLE;
    case OP_CONTRACT: {
        Letters letters = contract_letters(op);
        int found = letters_axis(&letters, operand, letters.parts[2][axis]);
        return found < 0 ? WHOLE : found;
    }
    case OP_REDUCE:
        for (int k = 0; k <= axis; k++)
            axis += (int)(reduce_axes(op) >> k & 1);
        return axis;
    case OP_EXTRACT: return axis_in_extract(s, op, axis);
    case OP_RESHAPE: return axis == 0 && type->sizes[0] == s->rows ? 0 : CANNOT;
    case OP_CONCAT: return op->ints.at[0] != axis ? axis : CANNOT;
    default: return op_is_elementwise(op) || op->code == OP_STOP_GRADIENT ? axis : CANNOT;
    }
}

/* ---- One part's copy of the loop ---- */

static const Type *part_type(const Splitter *s, const Type *whole, int axis)
{
    Type type = *whole;
    if (axis >= 0)
        type.sizes[axis] = s->rows / s->parts;
    return axis < 0 ? whole : type_tensor(s->inside.module, type.dtype, type.rank, type.sizes);
}

/* The operand that states the size of the rows' axis, or -1. */
static int size_operand(const Splitter *s, const Op *op, int axis)
{
    if (axis >= 0 && op_has(op, HAS_SIZES))
        return op->operands.count - op->results.at[0]->type->rank + axis;
    int source = axis >= 0 && op->code == OP_EXTRACT ? axis_in_extract(s, op, axis) : MAX_RANK, operand = 0;
    for (int k = 0; k <= source && source < op->ints.count; k++)
        operand += op->ints.at[k] ? 2 : 1;
    return operand ? operand : -1;
}

static Value **copy_of(Splitter *s, const Value *value, int axis)
{
    intptr_t key[] = {(intptr_t)value, axis};
    Value **copy = (Value **)map_get_bytes(&s->copies, key, sizeof key);
    if (!copy) {
        copy = arena_array(s->copies.arena, Value *, 1);
        map_put_bytes(&s->copies, key, sizeof key, (const void *)copy);
    }
    return copy;
}

/* NULL if a part cannot compute it alone. */
static Value *part_of(Splitter *s, Value *value, int axis)
{
    Value **copy = copy_of(s, value, axis);
    bool is_inside = block_defines(s->body, value);
    if (*copy || axis == CANNOT || (is_inside && value->kind == VALUE_ARGUMENT))
        return *copy;
    if (!is_inside && axis == WHOLE)
        return value;
    if (!is_inside && !value_op(value, OP_BROADCAST))
        return *copy = value->type->rank < MAX_RANK && value->type->sizes[axis] == s->rows
                           ? block_for_iteration(s->inside.module, s->map, value, axis)
                           : NULL;

    const Op *op = value->op;
    Value **operands = arena_array(s->copies.arena, Value *, op->operands.count);
    for (int i = 0; i < op->operands.count; i++) {
        operands[i] = part_of(s, op->operands.at[i], operand_axis(s, op, i, axis));
        if (!operands[i])
            return NULL;
    }
    if (op->results.count != 1 || (axis != WHOLE && op->operands.count == 0))
        return NULL;
    Builder b = is_inside ? s->inside : s->before;
    if (size_operand(s, op, axis) >= 0)
        operands[size_operand(s, op, axis)] = const_i64(b.module, s->rows / s->parts);
    b.loc = op->loc;
    *copy = build_typed(&b, op->code, part_type(s, value->type, axis), operands, op->operands.count);
    (*copy)->name = value->name;
    (*copy)->op->text = op->text;
    for (int i = 0; i < op->ints.count; i++)
        op_add_int(b.module, (*copy)->op, op->ints.at[i]);
    return *copy;
}

/* The rows of a carried tensor; all of a scalar, unless it depends on them. */
static int carried_axis(const Splitter *s, int k)
{
    if (type_is_array(s->body->args.at[k]->type))
        return 0;
    return map_get(&s->batched, s->body->last->operands.at[k]) ? CANNOT : WHOLE;
}

static bool copy_recurrence(Splitter *s, const Op *whole, Op *loop)
{
    *copy_of(s, s->body->args.at[0], WHOLE) = s->inside.block->args.at[0];
    for (int k = 1; k < s->body->args.count; k++) {
        int axis = carried_axis(s, k);
        Value *initial = part_of(s, whole->operands.at[k], axis), *argument = s->body->args.at[k];
        if (initial)
            *copy_of(s, argument, axis) =
                loop_carry(s->inside.module, loop, initial, part_type(s, argument->type, axis));
        else if (axis != CANNOT)
            return false;
    }
    for (int k = 1; k < s->body->args.count; k++) {
        int axis = carried_axis(s, k);
        Value *next = part_of(s, s->body->last->operands.at[k], axis);
        if (next)
            loop_set_next(loop, *copy_of(s, s->body->args.at[k], axis), next);
        else if (axis != CANNOT)
            return false;
    }
    return true;
}

static bool makes_scalar_of_batch(const Splitter *s, const Op *op)
{
    return op->results.count && op->operands.count && type_is_scalar(op->results.at[0]->type) &&
           type_is_array(op->operands.at[0]->type) && map_get(&s->batched, op->operands.at[0]);
}

/* The part's terms of a sum over the whole batch, or NULL if the op is anything else. */
static Value *terms_of(Splitter *s, const Op *op)
{
    Value *x = op->operands.at[0];
    bool is_sum = op->code == OP_REDUCE && op->ints.at[0] == COMBINE_SUM && !dtype_is_half(x->type->dtype);
    return is_sum && x->type->sizes[0] == s->rows ? part_of(s, x, 0) : NULL;
}

/* Returns the sum as the original loop now reads it. */
static Value *record_sum(Splitter *s, Op *sum)
{
    Module *module = s->inside.module;
    Value *terms =
        loop_add_history(&s->inside, build_reduce(&s->inside, terms_of(s, sum), COMBINE_SUM, reduce_axes(sum)));
    Builder outside = builder_before(module, s->map), b = builder_before(module, sum);
    Shape trips = {1, {build_binary(&outside, OP_MAX, s->body->parent->operands.at[0], const_i64(module, 0))}};
    Index trip = index_of(s->body->args.at, 1);
    return build_extract(&b, map_add_result(module, s->map, COMBINE_SUM, terms, &trips), &trip);
}

static void split_loop(Splitter *s, Module *module, Op *whole, Map *replaced)
{
    Builder after = builder_before(module, whole);
    Op *map = build_map(&after, const_i64(module, s->parts));
    Builder part = builder_inside(&after, map->regions[0]);
    Op *loop = build_loop(&part, whole->operands.at[0]);
    s->map = map;
    s->before = builder_before(module, loop);
    s->inside = builder_inside(&part, loop->regions[0]);

    bool splits = copy_recurrence(s, whole, loop);
    FOR_EACH_OP (op, s->body)
        splits = splits && (!makes_scalar_of_batch(s, op) || terms_of(s, op));
    if (!splits) {
        op_remove(map);
        return;
    }
    FOR_EACH_OP (op, s->body)
        if (makes_scalar_of_batch(s, op))
            map_put(replaced, op->results.at[0], record_sum(s, op));
    for (int k = 1; k < whole->results.count; k++) {
        if (carried_axis(s, k) != 0)
            continue;
        Value *rows = loop->results.at[(*copy_of(s, s->body->args.at[k], 0))->index];
        Shape shape = build_shape(&after, rows), all = build_shape(&after, whole->results.at[k]);
        Value *parts = map_add_result(module, map, COMBINE_STACK, rows, &shape);
        map_put(replaced, whole->results.at[k], build_reshape(&after, parts, &all));
    }
}

/* ---- Which loops ---- */

/* The leading size that all carried tensors share, or 0. */
static int64_t batch_rows(const Block *body)
{
    int64_t rows = 0;
    for (int k = 1; k < body->args.count; k++) {
        const Type *type = body->args.at[k]->type;
        if (type_is_scalar(type))
            continue;
        if (!type_is_array(type) || type->rank < 2 || type->rank == MAX_RANK || type_element_count(type) <= 0 ||
            (rows && type->sizes[0] != rows))
            return 0;
        rows = type->sizes[0];
    }
    return rows;
}

/* As few as divide the rows, since each part reads all the weights. It may be 0. */
static int64_t count_parts(int64_t rows)
{
    if (rows % 4 == 0 && rows >= 16 * LEAST_ROWS)
        return 4;
    for (int64_t parts = 2; parts <= MOST_PARTS && parts * LEAST_ROWS <= rows; parts++)
        if (rows % parts == 0)
            return parts;
    return 0;
}

static bool has_short_trips(Splitter *s)
{
    double products = 0;
    int ops = 0;
    for (int k = 1; k < s->body->args.count; k++)
        map_put(&s->batched, s->body->args.at[k], type_is_array(s->body->args.at[k]->type) ? s : NULL);
    FOR_EACH_OP (op, s->body) {
        if (op->regions[0] || op->callee || op_effects(op) & (FX_ORDERED | FX_PINNED) || ++ops > MOST_OPS)
            return false;
        for (int i = 0; i < op->operands.count && op->results.count; i++)
            if (map_get(&s->batched, op->operands.at[i]))
                map_put(&s->batched, op->results.at[0], s);
        if (op->code == OP_CONTRACT)
            products += contract_products(op) == UNKNOWN_SIZE ? LEAST_PRODUCTS : contract_products(op);
    }
    return products >= LEAST_PRODUCTS && products <= MOST_PRODUCTS;
}

static void split_in_block(PassContext *context, Block *block, Map *replaced)
{
    FOR_EACH_OP (op, block) {
        replace_operands(replaced, op);
        for (int r = 0; r < 2 && op->regions[r] && op->code != OP_MAP; r++)
            split_in_block(context, op->regions[r], replaced);
        if (op->code != OP_LOOP || !op->regions[0] || !loop_is_counted(op) ||
            (value_is_constant(op->operands.at[0]) && op->operands.at[0]->constant.i < LEAST_TRIPS))
            continue;
        Map empty = {.arena = context->scratch};
        Splitter s = {.body = op->regions[0], .rows = batch_rows(op->regions[0]), .batched = empty, .copies = empty};
        s.parts = count_parts(s.rows);
        if (s.parts && has_short_trips(&s))
            split_loop(&s, context->module, op, replaced);
    }
}

void pass_split_batch(PassContext *context)
{
    module_summarise(context->module);
    rewrite_functions(context, split_in_block);
}
