/* Checks the rules of ir/ownership.h, by following which owned values have been consumed so far. */
#include "ir/ownership.h"

#include "ir/verifier/verifier.h"

typedef struct {
    Verifier *v;
    Map consumers; /* owned value -> the op that consumed it on this path */
    Map bases;     /* view -> the value at the end of its chain */
} Ledger;

static const char *name_of(const Ledger *l, const Value *value)
{
    if (value->name)
        return arena_printf(&l->v->arena, "%%%s", value->name);
    if (value->kind == VALUE_ARGUMENT)
        return arena_printf(&l->v->arena, "argument %d", value->index);
    return arena_printf(&l->v->arena, "a result of '%s'", op_info[value->op->code].name);
}

static Value *base_of(const Ledger *l, Value *value)
{
    Value *base = map_get(&l->bases, value);
    return base ? base : value;
}

/* Ends the check, after a fault that involves an earlier consumer. */
static _Noreturn void blame_consumer(const Ledger *l, const Op *consumer)
{
    diag_note(l->v->diags, consumer->loc, "'%s' consumes it here", op_info[consumer->code].name);
    verifier_abandon(l->v);
}

static void borrow(const Ledger *l, Value *value)
{
    Value *base = base_of(l, value);
    const Op *consumer = map_get(&l->consumers, base);
    if (!consumer)
        return;
    if (base == value)
        verifier_report(l->v, "%s is used after it has been consumed", name_of(l, value));
    else
        verifier_report(l->v, "%s is a view of %s, which has been consumed", name_of(l, value), name_of(l, base));
    blame_consumer(l, consumer);
}

static void consume(Ledger *l, Value *value, Values *consumed)
{
    REQUIRE(l->v, value_is_owned(value), "%s is borrowed, so it cannot be consumed", name_of(l, value));
    const Op *consumer = map_get(&l->consumers, value);
    if (consumer) {
        verifier_report(l->v, "%s is consumed twice", name_of(l, value));
        blame_consumer(l, consumer);
    }
    map_put(&l->consumers, value, l->v->op);
    vec_push(&l->v->arena, consumed, value);
}

static bool takes_count(const Op *op, int operand)
{
    return !value_is_trivial(op->operands.at[operand]) && op_consumes(op, operand);
}

static void follow_operands(Ledger *l, const Op *op, Values *consumed)
{
    /* Only a map's yield has finished reading before it consumes. */
    bool reads_first = op->code == OP_YIELD;
    for (int i = 0; i < op->operands.count && reads_first; i++) {
        if (!takes_count(op, i))
            borrow(l, op->operands.at[i]);
    }
    for (int i = 0; i < op->operands.count; i++) {
        if (takes_count(op, i))
            consume(l, op->operands.at[i], consumed);
    }
    bool needs_row_major = op->code == OP_RESHAPE || op->code == OP_CALL || op_has(op, IS_SERVICE);
    for (int i = 0; i < op->operands.count && !reads_first; i++) {
        Value *value = op->operands.at[i];
        if (!takes_count(op, i))
            borrow(l, value);
        REQUIRE(l->v, !needs_row_major || value_is_contiguous(value), "%s is a view that may not be row-major",
                name_of(l, value));
    }
}

static Values follow_block(Ledger *l, const Block *block);

static _Noreturn void fail_on_one_path(const Ledger *l, const Value *value, const Op *consumer)
{
    verifier_report(l->v, "%s is consumed on one path only", name_of(l, value));
    blame_consumer(l, consumer);
}

/* Both arms must consume the same values from outside. */
static Values follow_branches(Ledger *l, const Op *op)
{
    Map first_consumers = {.arena = &l->v->arena};
    Values first = follow_block(l, op->regions[0]);
    for (int i = 0; i < first.count; i++) {
        map_put(&first_consumers, first.at[i], map_get(&l->consumers, first.at[i]));
        map_put(&l->consumers, first.at[i], NULL);
    }
    Values second = follow_block(l, op->regions[1]);
    l->v->op = op;
    for (int i = 0; i < first.count; i++) {
        if (!map_get(&l->consumers, first.at[i]))
            fail_on_one_path(l, first.at[i], map_get(&first_consumers, first.at[i]));
    }
    for (int i = 0; i < second.count; i++) {
        if (!map_get(&first_consumers, second.at[i]))
            fail_on_one_path(l, second.at[i], map_get(&l->consumers, second.at[i]));
    }
    return second;
}

static void follow_regions(Ledger *l, const Op *op, Values *consumed)
{
    Values inside = op->code == OP_IF ? follow_branches(l, op) : follow_block(l, op->regions[0]);
    for (int i = 0; i < inside.count; i++) {
        l->v->op = map_get(&l->consumers, inside.at[i]);
        REQUIRE(l->v, op->code == OP_IF || op->code == OP_ON, "%s is consumed in a %s, but defined outside it",
                name_of(l, inside.at[i]), op_info[op->code].name);
        vec_push(&l->v->arena, consumed, inside.at[i]);
    }
}

static void require_consumed(const Ledger *l, const Op *definer, const Values *values)
{
    l->v->op = definer;
    FOR_EACH (value, *values)
        REQUIRE(l->v, !value_is_owned(value) || map_get(&l->consumers, value), "%s is leaked: nothing consumes it",
                name_of(l, value));
}

/* Returns the values from outside the block that it consumes. */
static Values follow_block(Ledger *l, const Block *block)
{
    Values consumed = {0}, outer = {0};
    FOR_EACH_OP (op, block) {
        l->v->op = op;
        follow_operands(l, op, &consumed);
        if (op->regions[0])
            follow_regions(l, op, &consumed);
        if (op_is_view(op))
            map_put(&l->bases, op->results.at[0], base_of(l, op->operands.at[0]));
    }
    require_consumed(l, block->parent, &block->args);
    FOR_EACH_OP (op, block)
        require_consumed(l, op, &op->results);
    for (int i = 0; i < consumed.count; i++) {
        if (value_block(consumed.at[i]) != block)
            vec_push(&l->v->arena, &outer, consumed.at[i]);
    }
    return outer;
}

void verify_ownership(Verifier *v)
{
    Ledger ledger = {v, {.arena = &v->arena}, {.arena = &v->arena}};
    follow_block(&ledger, v->func->body);
}
