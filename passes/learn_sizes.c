/* Learns the sizes and integers that stay the same however loops and branches run: those of a model's layers through
 * its training loop, say, when they are kept in a list. The analysis is optimistic: it assumes that what a loop carries
 * keeps what it started with, and weakens that until it holds. The result is for speed alone. */
#include "passes/passes.h"
#include "passes/rewrite.h"

/* What is known of a value is a stand-in: a constant that it equals, or a value of the type that it has. A list that
 * is empty so far has `none`. A value without a stand-in has not been reached. */
typedef struct {
    Module *module;
    Arena *arena;
    Map known;     /* value to stand-in */
    Map stand_ins; /* type to its one stand-in */
    Map opaque;    /* the functions of which only the signature counts */
    bool changed;
    Values operands; /* of the op that is being evaluated */
} Learner;

static Value *of_type(Learner *l, const Type *type)
{
    Value *stand_in = map_get(&l->stand_ins, type);
    if (!stand_in) {
        stand_in = arena_new(l->arena, Value);
        *stand_in = (Value){.kind = VALUE_ARGUMENT, .type = type};
        map_put(&l->stand_ins, type, stand_in);
    }
    return stand_in;
}

static Value *known_of(const Learner *l, Value *value)
{
    return value_is_constant(value) ? value : map_get(&l->known, value);
}

/* Adds one more thing that a value may be. */
static void may_be(Learner *l, const Value *value, Value *other)
{
    Value *old = map_get(&l->known, value), *merged = other;
    if (other && type_is_scalar(other->type) && dtype_is_float(other->type->dtype))
        merged = other = of_type(l, other->type); /* even a constant may yet be differentiated */
    if (!other || other == old || (old && value_is_none(other)))
        return;
    if (old && !value_is_none(old))
        merged = of_type(l, type_join(l->module, old->type, other->type));
    l->changed |= merged != old;
    map_put(&l->known, value, merged);
}

/* A copy of the op whose operands are stand-ins, for the type rules to look at. False until all are reached. */
static bool substitute(Learner *l, const Op *op, Op *copy)
{
    l->operands.count = 0;
    for (int i = 0; i < op->operands.count; i++) {
        vec_push(l->arena, &l->operands, known_of(l, op->operands.at[i]));
        if (!vec_last(&l->operands))
            return false;
    }
    *copy = *op;
    copy->operands = l->operands;
    return true;
}

static Value *evaluate(Learner *l, const Op *op, int index)
{
    const Type *declared = op->results.at[index]->type;
    if (!op->operands.count)
        return of_type(l, declared);
    Value *first = op->operands.at[0];
    if (op->code == OP_DIM && first->type->sizes[op->ints.at[0]] != UNKNOWN_SIZE && !value_is_none(first))
        return const_i64(l->module, first->type->sizes[op->ints.at[0]]);
    if (op->code == OP_GUARD || op->code == OP_STOP_GRADIENT || op->code == OP_LIST_TRUNCATE)
        return first;
    if (op->code == OP_LIST_GET && value_is_none(first) && !type_is_scalar(declared))
        return const_none(l->module, declared);
    if (op->code == OP_LIST_SET && value_is_none(first) && value_is_none(op->operands.at[2]))
        return of_type(l, declared);

    bool all_constant = op_is_elementwise(op) && op->code != OP_CONVERT && !dtype_is_float(declared->dtype);
    for (int i = 0; i < op->operands.count; i++) {
        if (value_is_none(op->operands.at[i]) && type_is_array(op->operands.at[i]->type) && op->code != OP_LIST_SET &&
            op->code != OP_IS_NONE && !op->callee && op->code != OP_PACK)
            return NULL; /* it is never read, so this op is not reached yet */
        all_constant &= value_is_constant(op->operands.at[i]);
    }
    Value *folded = all_constant ? fold_elementwise(l->module, op->code, op->operands.at, op->operands.count) : NULL;
    const Type *type = op_infer_type(l->module, op, index);
    if (folded)
        return folded;
    return of_type(l, type && types_compatible(declared, type) ? type_meet(l->module, declared, type) : declared);
}

static void learn_block(Learner *l, const Block *block);

static void learn_regions(Learner *l, const Op *op)
{
    Value *counter = of_type(l, type_scalar(l->module, DT_I64));
    const Block *body = op->regions[0];
    if (body->args.count)
        may_be(l, body->args.at[0], counter);
    for (int k = 1; k < body->args.count; k++)
        may_be(l, body->args.at[k], known_of(l, op->operands.at[k]));

    for (int r = 0; r < 2 && op->regions[r]; r++) {
        learn_block(l, op->regions[r]);
        const Values *yielded = &op->regions[r]->last->operands;
        for (int k = op->code == OP_LOOP; k < yielded->count && op->code != OP_MAP; k++)
            may_be(l, op->code == OP_LOOP ? body->args.at[k] : op->results.at[k], known_of(l, yielded->at[k]));
    }
    for (int k = 0; k < body->args.count && op->code == OP_LOOP; k++)
        may_be(l, op->results.at[k], known_of(l, body->args.at[k]));
}

/* Gives the next results the types of the flagged values, whose tangents they are. */
static void learn_tangents(Learner *l, const Op *op, int first, const Values *primals, const int64_t *flags)
{
    for (int i = 0; i < primals->count; i++) {
        const Value *known = flags[i] ? known_of(l, primals->at[i]) : NULL;
        if (known)
            may_be(l, op->results.at[first],
                   value_is_none(known) ? known_of(l, primals->at[i]) : of_type(l, known->type));
        first += flags[i] != 0;
    }
}

static void learn_call(Learner *l, const Op *op)
{
    const Block *body = op->callee->body;
    if (op->code == OP_PULLBACK) {
        learn_tangents(l, op, 0, &body->args, op->ints.at);
        return;
    }
    bool had_changed = l->changed;
    l->changed = false;
    for (int i = 0; i < body->args.count; i++)
        may_be(l, body->args.at[i], known_of(l, op->operands.at[i]));
    if (l->changed) /* at once, or a chain of calls would take a sweep for each */
        learn_block(l, body);
    l->changed |= had_changed;
    const Values *results = &body->last->operands;
    for (int i = 0; i < results->count; i++)
        may_be(l, op->results.at[i], known_of(l, results->at[i]));
    if (op->code == OP_VJP)
        may_be(l, vec_last(&op->results), of_type(l, type_record(l->module)));
    if (op->code == OP_JVP)
        learn_tangents(l, op, results->count, results, op->ints.at + body->args.count);
}

static void learn_block(Learner *l, const Block *block)
{
    FOR_EACH_OP (op, block) {
        Op copy;
        if (op->regions[0])
            learn_regions(l, op);
        if (op->callee && !map_get(&l->opaque, op->callee))
            learn_call(l, op);
        else if ((!op->regions[0] || op->code == OP_MAP) && op->results.count && substitute(l, op, &copy))
            for (int k = 0; k < op->results.count; k++)
                may_be(l, op->results.at[k], evaluate(l, &copy, k));
    }
}

static void write_down(const Learner *l, Map *replaced, const Values *values)
{
    for (int i = 0; i < values->count; i++) {
        Value *value = values->at[i], *known = map_get(&l->known, value);
        if (!known || value_is_none(known) || !types_compatible(value->type, known->type))
            continue;
        if (value_is_constant(known))
            map_put(replaced, value, known);
        else
            value->type = type_meet(l->module, value->type, known->type);
    }
}

static void write_down_func(const Learner *l, Func *func)
{
    Map replaced = {.arena = l->arena};
    write_down(l, &replaced, &func->body->args);
    FOR_EACH_NESTED_OP (op, func->body) {
        write_down(l, &replaced, &op->results);
        if (op->code == OP_LOOP)
            write_down(l, &replaced, &op->regions[0]->args);
    }
    replace_in_block(&replaced, func->body);
}

/* Not every call of these is in sight, or a custom derivative answers for them, or they may never return. */
static void find_opaque(Learner *l)
{
    FOR_EACH (func, l->module->funcs) {
        if (module_keeps(l->module, func) || func->is_extern || func->vjp || func->is_recursive)
            map_put(&l->opaque, func, func);
        if (func->vjp) {
            map_put(&l->opaque, func->vjp, func);
            map_put(&l->opaque, func->pullback, func);
        }
    }
}

void pass_learn_sizes(PassContext *context)
{
    enum { MOST_SWEEPS = 64 };
    Module *module = context->module;
    module_summarise(module);
    Map empty = {.arena = context->scratch};
    Learner l = {module, context->scratch, empty, empty, empty, true, {0}};
    find_opaque(&l);
    for (int sweep = 0; sweep < MOST_SWEEPS && l.changed; sweep++) {
        l.changed = false;
        for (int i = module->funcs.count - 1; i >= 0; i--) {
            const Block *body = module->funcs.at[i]->body;
            for (int k = 0; k < body->args.count && map_get(&l.opaque, body->func); k++)
                may_be(&l, body->args.at[k], of_type(&l, body->args.at[k]->type));
            learn_block(&l, body);
        }
    }
    if (l.changed) /* an assumption that has not been confirmed is worth nothing */
        return;
    for (int i = 0; i < module->funcs.count; i++)
        write_down_func(&l, module->funcs.at[i]);
    pass_simplify(context);
}
