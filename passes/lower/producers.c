/* Producer fusion. Views and index arithmetic cost nothing, so they are always seen through. So is an elementwise op
 * whose elements are each wanted once, by one consumer. With -O, the `fuse` pass merges what remains. */
#include "passes/lower/producers.h"

#include "ir/ownership.h"

static const Op several; /* stands for more than one consumer */

/* Cheap, exact, and made from no tensor in memory: a mask or a range. */
static bool is_index_arithmetic(const Value *value, int *budget)
{
    if (value->type->rank == 0)
        return true;
    if (value->kind != VALUE_RESULT || !op_has_element_rule(value->op) || op_effects(value->op) || --*budget < 0)
        return false;
    const Op *op = value->op;
    if (op_has(op, UPDATES))
        return false;
    bool only_moves = !op_is_elementwise(op) || op->code == OP_CONVERT || op->code == OP_SELECT || op->code == OP_WHERE;
    if (!only_moves && (dtype_is_float(value->type->dtype) || op->code == OP_DIV || op->code == OP_MOD))
        return false;
    for (int i = 0; i < op->operands.count; i++)
        if (!is_index_arithmetic(op->operands.at[i], budget))
            return false;
    return true;
}

static bool would_pass_update(const Producers *p, const Op *op)
{
    for (int i = 0; i < op->operands.count; i++) {
        int64_t update = map_get_int(&p->updates, view_base(op->operands.at[i]));
        if (update > map_get_int(&p->times, op) && update < p->time)
            return true;
    }
    return false;
}

static bool flattens_blocks(const Op *reshape)
{
    const Value *x = reshape->operands.at[0];
    return value_op(x, OP_MAP) && x->type->sizes[0] < reshape->results.at[0]->type->sizes[0];
}

/* Such rows are better read again from their table than stored. */
static bool gathers_rows_repeatedly(const Op *op)
{
    enum { LEAST_ROW = 8 };
    if (op->code != OP_EXTRACT)
        return false;
    const Type *table = op->operands.at[0]->type;
    return op->ints.count < table->rank && table->sizes[table->rank - 1] >= LEAST_ROW &&
           type_element_count(table) > 0 && type_element_count(op->results.at[0]->type) > type_element_count(table);
}

static bool should_inline(Producers *p, const Value *x, bool once)
{
    enum { MOST_INDEX_OPS = 12 };
    if (x->kind != VALUE_RESULT || !op_has_element_rule(x->op))
        return false;
    const Op *op = x->op;
    int index_ops = MOST_INDEX_OPS;
    if (is_index_arithmetic(x, &index_ops))
        return true;
    if (would_pass_update(p, op) || --p->budget < 0)
        return false;
    if (op_is_view(op)) /* but fusion must see where the blocks of a map are flattened */
        return op->code != OP_RESHAPE || !flattens_blocks(op);
    if (gathers_rows_repeatedly(op))
        return true;
    if (p->is_serial && (op_has(op, COSTLY) || op->code == OP_SQRT || op->code == OP_RSQRT))
        return false;
    return once && op->block == p->root->block && map_get_int(&p->barriers, op) == map_get_int(&p->barriers, p->root);
}

/* A reshape within each row is better applied to the row, which fusion can then take from its producer. */
static bool keeps_rows(const Producers *p, const Value *x)
{
    const Op *reshape = value_op(x, OP_RESHAPE);
    const Value *source = reshape ? reshape->operands.at[0] : NULL;
    return source && x->type->rank > 1 && source->type->rank > 1 && x->type->sizes[0] == source->type->sizes[0] &&
           x->type->sizes[0] != UNKNOWN_SIZE && !(source->kind == VALUE_RESULT && op_is_view(source->op)) &&
           !would_pass_update(p, reshape);
}

static Value *element(Source *source, Builder *b, Value *x, Value *const *indices, bool once)
{
    Producers *p = (Producers *)source;
    const void *key[2 + MAX_RANK] = {x, b->block};
    for (int axis = 0; axis < x->type->rank; axis++)
        key[2 + axis] = indices[axis];
    Value *value = map_get_bytes(&p->elements, (const void *)key, sizeof key);
    if (value)
        return value;

    once &= map_get(&p->consumers, x) != &several;
    Index index = index_of(indices, x->type->rank), within_row = index_of(indices + 1, x->type->rank - 1);
    if (should_inline(p, x, once))
        value = build_element(source, b, x->op, indices, once && x->op->block == p->root->block);
    else if (keeps_rows(p, x))
        value = build_extract(b, slice_axis(b, x, 0, indices[0]), &within_row);
    else
        value = build_extract(b, x, &index);
    map_put_bytes(&p->elements, (const void *)key, sizeof key, value);
    return value;
}

/* The ops of one elementwise expression all read an operand at the same indices, so they count as one consumer. */
static void find_consumers(Producers *p, const Block *block)
{
    FOR_EACH_OP_REVERSE (op, block) {
        for (int r = 0; r < 2 && op->regions[r]; r++)
            find_consumers(p, op->regions[r]);
        const Op *consumer = op_is_elementwise(op) ? map_get(&p->consumers, op->results.at[0]) : NULL;
        if (!consumer || consumer == &several || !op_is_elementwise(consumer) || consumer->block != block)
            consumer = op;
        FOR_EACH (operand, op->operands) {
            if (!type_is_array(operand->type))
                continue;
            const Op *other = map_get(&p->consumers, operand);
            map_put(&p->consumers, operand,
                    !other || (other == consumer && op_is_elementwise(op)) ? consumer : &several);
        }
    }
}

Producers producers_of(Arena *arena, const Func *func)
{
    Map empty = {.arena = arena};
    Producers p = {{element}, empty, empty, empty, empty, .elements = empty};
    find_consumers(&p, func->body);
    int64_t time = 0, barriers = 0;
    FOR_EACH_NESTED_OP (op, func->body) {
        map_put_int(&p.times, op, time += 2);
        map_put_int(&p.barriers, op, barriers);
        barriers += !op->regions[0] && op_effects(op) & FX_VISIBLE;
        for (int i = 0; i < op->operands.count; i++)
            if (type_is_array(op->operands.at[i]->type) && op_may_update(op, i))
                map_put_int(&p.updates, op->operands.at[i], time);
    }
    return p;
}

void producers_begin(Producers *producers, const Op *root, bool is_scatter)
{
    enum { MOST_PRODUCERS = 256 };
    producers->root = root;
    producers->time = map_get_int(&producers->times, root) + (is_scatter ? 1 : -1);
    producers->is_serial = is_scatter;
    producers->elements = (Map){.arena = producers->times.arena};
    producers->budget = MOST_PRODUCERS;
}
