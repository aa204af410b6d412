/* Places the `unique` ops. A tensor needs none if it was made here and nothing has retained it. One that a loop carries
 * round unshared is tested once, before the loop. */
#include "passes/ownership/steps.h"

typedef struct {
    Module *module;
    Map shared;  /* the tensors that something else may hold too */
    Map secured; /* the unshared ones whose way here has been made safe */
} Sharing;

static bool makes_new_tensor(const Op *op)
{
    return op_is_elementwise(op) || op_has(op, UPDATES) || op->regions[0] || op->code == OP_EMPTY ||
           op->code == OP_CONTRACT || op->code == OP_UNIQUE;
}

static bool may_be_shared(const Sharing *s, const Value *value)
{
    if (value->kind == VALUE_RESULT ? !makes_new_tensor(value->op) : value_is_constant(value) || !value->block->parent)
        return true;
    return map_get(&s->shared, value);
}

static bool mark_shared(Sharing *s, const Value *value)
{
    if (!type_is_array(value->type) || may_be_shared(s, value))
        return false;
    map_put(&s->shared, value, value);
    return true;
}

static bool spread_through_yield(Sharing *s, const Op *yield)
{
    const Op *parent = yield->block->parent;
    bool changed = false;
    for (int k = 0; parent && parent->code != OP_MAP && k < yield->operands.count; k++) {
        bool is_loop = parent->code == OP_LOOP;
        if (!may_be_shared(s, yield->operands.at[k]) && !(is_loop && value_is_none(parent->operands.at[k])))
            continue;
        changed |= mark_shared(s, parent->results.at[k]);
        if (is_loop)
            changed |= mark_shared(s, yield->block->args.at[k]);
    }
    return changed;
}

static void find_shared(Sharing *s, const Func *func)
{
    FOR_EACH_NESTED_OP (op, func->body) {
        for (int i = 0; i < op->operands.count; i++) {
            Value *operand = op->operands.at[i];
            if (op->code == OP_RETAIN || (op->code == OP_CALL && !op_consumes(op, i)) || op->code == OP_ALL_REDUCE)
                mark_shared(s, view_base(operand));
        }
    }
    for (bool changed = true; changed;) {
        changed = false;
        FOR_EACH_NESTED_OP (op, func->body)
            if (op->code == OP_YIELD)
                changed |= spread_through_yield(s, op);
    }
}

/* Makes sure that an operand is unshared. An unshared value that came through a loop relies on the loop's input. */
static void secure(Sharing *s, Op *user, int operand)
{
    Value *value = user->operands.at[operand];
    if (may_be_shared(s, value)) {
        Builder b = builder_before(s->module, user);
        user->operands.at[operand] = build_owned(&b, OP_UNIQUE, value);
        return;
    }
    Op *source = value->kind == VALUE_RESULT ? value->op : value->block->parent;
    if (!source->regions[0] || source->code == OP_MAP || map_get(&s->secured, value))
        return;
    map_put(&s->secured, value, value);
    if (source->code == OP_LOOP)
        secure(s, source, value->index);
    for (int r = 0; r < 2 && source->regions[r]; r++)
        secure(s, source->regions[r]->last, value->index);
}

void place_unique(Module *module, Arena *arena, Func *func)
{
    Sharing s = {module, {.arena = arena}, {.arena = arena}};
    find_shared(&s, func);
    FOR_EACH_NESTED_OP (op, func->body)
        if (op->code == OP_INSERT || op->code == OP_ACCUMULATE)
            secure(&s, op, 0);
}
