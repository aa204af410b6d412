/* Producer fusion. Views and index arithmetic cost nothing, so they are always seen through. With -O, so is an
 * elementwise op whose elements are each wanted once, by one consumer. The `fuse` pass merges what remains. */
#include "passes/lower/producers.h"

#include "ir/ownership.h"

/* Cheap, exact, and made from no tensor in memory: a mask or a range. */
static bool is_index_arithmetic(const Value *value, int *budget)
{
    if (value->type->rank == 0)
        return true;
    if (value->kind != VALUE_RESULT || !op_has_element_rule(value->op) || op_effects(value->op) || --*budget < 0)
        return false;
    const Op *op = value->op;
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
    if (op_is_view(op))
        return true;
    return p->optimise && once && op->block == p->root->block &&
           map_get_int(&p->barriers, op) == map_get_int(&p->barriers, p->root);
}

static Value *element(Source *source, Builder *b, Value *x, Value *const *indices, bool once)
{
    Producers *p = (Producers *)source;
    once &= map_get_int(&p->users, x) == 1;
    if (should_inline(p, x, once))
        return build_element(source, b, x->op, indices, once && x->op->block == p->root->block);
    Index index = index_of(indices, x->type->rank);
    return build_extract(b, x, &index);
}

static bool repeats_operand(const Op *op, int operand)
{
    for (int earlier = 0; earlier < operand && op_is_elementwise(op); earlier++)
        if (op->operands.at[earlier] == op->operands.at[operand])
            return true;
    return false;
}

Producers producers_of(Arena *arena, const Func *func, bool optimise)
{
    Map empty = {.arena = arena};
    Producers p = {{element}, optimise, empty, empty, empty, empty, NULL, 0, 0};
    int64_t time = 0, barriers = 0;
    FOR_EACH_NESTED_OP (op, func->body) {
        map_put_int(&p.times, op, time += 2);
        map_put_int(&p.barriers, op, barriers);
        barriers += !op->regions[0] && op_effects(op) & FX_VISIBLE;
        for (int i = 0; i < op->operands.count; i++) {
            const Value *operand = op->operands.at[i];
            if (!type_is_array(operand->type) || repeats_operand(op, i))
                continue;
            map_put_int(&p.users, operand, map_get_int(&p.users, operand) + 1);
            if (op_may_update(op, i))
                map_put_int(&p.updates, operand, time);
        }
    }
    return p;
}

void producers_begin(Producers *producers, const Op *root, bool during_update)
{
    enum { MOST_PRODUCERS = 256 };
    producers->root = root;
    producers->time = map_get_int(&producers->times, root) + (during_update ? 1 : -1);
    producers->budget = MOST_PRODUCERS;
}
