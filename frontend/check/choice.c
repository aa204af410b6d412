/* Puts branches into SSA form: an `if` yields just the leaves that change, in a type that suits both arms. */
#include "frontend/check/checker.h"

Choice choice_begin(Checker *c, Op *op)
{
    for (int r = 0; r < 2 && op->regions[r]; r++) {
        Builder inside = builder_inside(&c->b, op->regions[r]);
        build_yield(&inside, NULL, 0);
    }
    return (Choice){.op = op, .outside = c->b, .trail = c->trail.count, .loc = c->loc};
}

static void build_in_arm(Checker *c, const Choice *choice, int arm)
{
    c->b = builder_inside(&choice->outside, choice->op->regions[arm]);
}

void arm_enter(Checker *c, Choice *choice, int arm)
{
    build_in_arm(c, choice, arm);
    const Changes *changes = &choice->arms[arm].changes;
    for (int i = 0; i < changes->count; i++)
        binding_set(c, changes->at[i]);
}

void arm_leave(Checker *c, Choice *choice, int arm)
{
    Map seen = {.arena = c->arena};
    Changes changes = {0};
    for (int i = choice->trail; i < c->trail.count; i++) {
        Binding *binding = c->trail.at[i].binding;
        if (binding->is_gone || map_get(&seen, binding))
            continue;
        map_put(&seen, binding, binding);
        vec_push(c->arena, &changes, ((Change){binding, binding->value, binding->version}));
    }
    choice->arms[arm].changes = changes;
    undo_changes(c, choice->trail);
    c->b = choice->outside;
}

/* A leaf is NULL in an arm where its value does not exist. */
static Value *join_leaves(Checker *c, const Choice *choice, Value *first, Value *second)
{
    Op *op = choice->op;
    Value *leaves[2] = {first, second};
    for (int arm = 0; arm < 2; arm++)
        if (!leaves[1 - arm] && value_block(leaves[arm]) != op->regions[arm])
            return leaves[arm];
    if (first == second)
        return first;
    if (first && second && first->type->dtype == DT_BOOL && value_is_number(first, 1) && value_is_number(second, 0))
        return op->operands.at[0];

    for (int arm = 0; arm < 2 && op->regions[arm]; arm++)
        op_add_operand(c->module, op->regions[arm]->last,
                       leaves[arm] ? leaves[arm] : const_none(c->module, leaves[1 - arm]->type));
    finish_results(c->module, op);
    return vec_last(&op->results);
}

static Val *join_each_leaf(Checker *c, const Choice *choice, Val *like, Val *const *vals)
{
    Values leaves[2] = {{0}};
    for (int arm = 0; arm < 2; arm++)
        if (vals[arm])
            add_leaves(c, vals[arm], &leaves[arm]);
    Values joined = leaves[vals[0] ? 0 : 1];
    for (int i = 0; i < joined.count; i++)
        joined.at[i] = join_leaves(c, choice, vals[0] ? leaves[0].at[i] : NULL, vals[1] ? leaves[1].at[i] : NULL);
    return with_leaves(c, like, joined.at);
}

/* `a`, with only the sizes that it shares with `b`. */
static Val *with_common_sizes(Checker *c, Val *a, const Val *b)
{
    if (a->kind == VAL_TENSOR) {
        Val *common = val_copy(c, a);
        common->type = type_join(c->module, a->type, b->type);
        common->free_axes |= b->free_axes;
        return common;
    }
    return MAP_ITEMS(c, a, i, with_common_sizes(c, a->items[i], b->items[i]));
}

static _Noreturn void fail_to_join(Checker *c, Val *a, Val *b)
{
    if (a->kind == b->kind && is_static(a))
        fail(c, "cannot choose between %s and %s at run time", describe(c, a), describe(c, b));
    fail_between(c, a, b, "the alternatives have different types, %s and %s", describe(c, a), describe(c, b));
}

static Val *join(Checker *c, const Choice *choice, Val *a, Val *b, bool mixes);

static Val *join_items(Checker *c, const Choice *choice, Val *a, Val *b, bool mixes)
{
    return MAP_ITEMS(c, a, i, join(c, choice, a->items[i], b->items[i], mixes));
}

/* A loose integer is still a constant to another alternative. Only `?:` mixes typed values as an operator does. */
static Mix mix_alternatives(Checker *c, Val *const *vals, bool mixes)
{
    Val *seen[2];
    for (int arm = 0; arm < 2; arm++) {
        seen[arm] = val_copy(c, vals[arm]);
        if (seen[arm]->typing == LOOSE && !is_float(seen[arm]))
            seen[arm]->typing = CONSTANT;
    }
    Mix mix = mix_tensors(c, seen, 2);
    for (int arm = 0; arm < 2; arm++) {
        DType dtype = vals[arm]->type->dtype;
        if (dtype != mix.dtype && (dtype == DT_BOOL || (vals[arm]->typing == TYPED && !mixes)))
            fail_to_join(c, vals[0], vals[1]);
    }
    return mix.typing == CONSTANT ? loosened(mix, vals, 2) : mix;
}

static Val *join_tensors(Checker *c, const Choice *choice, Val *a, Val *b, bool mixes)
{
    if (a->type->rank != b->type->rank)
        fail_to_join(c, a, b);
    if (a->type == b->type && a->typing == b->typing && a->is_known && b->is_known && a->number == b->number)
        return with_leaves(c, a, NULL);

    Val *vals[2] = {a, b};
    Mix mix = mix_alternatives(c, vals, mixes);
    if (a->type == b->type && mix.typing == TYPED && has_elements(a) && has_elements(b) && a->count <= MOST_APART)
        return join_items(c, choice, convert_to_mix(c, a, mix), convert_to_mix(c, b, mix), mixes);
    for (int arm = 0; arm < 2; arm++) {
        build_in_arm(c, choice, arm);
        vals[arm] = val_copy(c, collapse(c, convert_to_mix(c, vals[arm], mix)));
        vals[arm]->is_known = vals[arm]->is_inexact = false;
        vals[arm]->number = mix.widest;
    }
    return join_each_leaf(c, choice, with_common_sizes(c, vals[0], vals[1]), vals);
}

/* The alternative that is surer of its type gives it to the other. */
static Val *join_open(Checker *c, const Choice *choice, Val *a, Val *b)
{
    Val *vals[2] = {a, b};
    int lead = a->is_open && (!b->is_open || type_certainty(b) > type_certainty(a));
    build_in_arm(c, choice, lead);
    vals[lead] = settle(c, vals[lead], SETTLE_OPEN);
    build_in_arm(c, choice, 1 - lead);
    vals[1 - lead] = conform(c, vals[lead], vals[1 - lead], true, "the other alternative");
    return join(c, choice, vals[0], vals[1], false);
}

static Val *open_choice(Checker *c, const Choice *choice, Val *a, Val *b)
{
    Choice *kept = arena_new(c->arena, Choice);
    *kept = *choice;
    Val *open = val_holding(c, VAL_OPEN_CHOICE, VALS(a, b));
    open->choice = kept;
    return open;
}

Val *close_choice(Checker *c, const Val *open, Val *(*give_type)(Checker *c, Val *val, void *context), void *context)
{
    Builder here = c->b;
    Val *vals[2] = {open->items[0], open->items[1]};
    for (int arm = 0; arm < 2 && give_type; arm++) {
        build_in_arm(c, open->choice, arm);
        vals[arm] = give_type(c, vals[arm], context);
    }
    Val *val =
        give_type ? join(c, open->choice, vals[0], vals[1], false) : join_open(c, open->choice, vals[0], vals[1]);
    c->b = here;
    return val;
}

static Val *join(Checker *c, const Choice *choice, Val *a, Val *b, bool mixes)
{
    if (a == b)
        return a;
    Val *vals[2] = {a, b};
    if (!a || !b)
        return join_each_leaf(c, choice, a ? a : b, vals);
    if ((a->is_open && a->kind != VAL_TUPLE) || (b->is_open && b->kind != VAL_TUPLE))
        return (a->is_open && b->is_open ? open_choice : join_open)(c, choice, a, b);
    if (a->kind != b->kind)
        fail_to_join(c, a, b);

    switch (a->kind) {
    case VAL_TENSOR: return join_tensors(c, choice, a, b, mixes);
    case VAL_STRING:
        for (int arm = 0; arm < 2; arm++) {
            build_in_arm(c, choice, arm);
            vals[arm] = val_of(c, string_ir(c, vals[arm]));
        }
        return join_each_leaf(c, choice, vals[0], vals);
    case VAL_STRUCT:
    case VAL_TUPLE:
        if (!same_container(a, b))
            fail_to_join(c, a, b);
        return join_items(c, choice, a, b, mixes && a->kind == VAL_TUPLE);
    default:
        if (!same_type(c, a, b, KEY_SIZELESS))
            fail_to_join(c, a, b);
        Val *like = with_common_sizes(c, a, b);
        if (a->kind == VAL_VARIABLE && !(shares_storage_type(like, a) && shares_storage_type(like, b)))
            fail_to_join(c, a, b);
        return join_each_leaf(c, choice, like, vals);
    }
}

static void join_binding(Checker *c, const Choice *choice, Change first, Change second, Changes *joined)
{
    Binding *binding = first.binding;
    c->loc = binding == c->frame->result && !c->frame->is_placeless ? c->frame->last_return : choice->loc;
    Val *value = join(c, choice, first.value, second.value, false);
    int version = first.version > second.version ? first.version : second.version;
    if (binding->name && !c->frame->is_placeless && value->kind == VAL_TENSOR)
        name_leaves(c, value, binding->name);
    vec_push(c->arena, joined, ((Change){binding, value, version}));
}

Val *choice_end(Checker *c, Choice *choice)
{
    const Changes *first = &choice->arms[0].changes, *second = &choice->arms[1].changes;
    Map unpaired = {.arena = c->arena};
    for (int i = 0; i < second->count; i++)
        map_put(&unpaired, second->at[i].binding, &second->at[i]);

    Changes joined = {0};
    for (int i = 0; i < first->count; i++) {
        Binding *binding = first->at[i].binding;
        Change before = {binding, choice->op->code == OP_ON ? NULL : binding->value, binding->version};
        const Change *other = map_get(&unpaired, binding);
        map_put(&unpaired, binding, NULL);
        if (!binding->is_gone)
            join_binding(c, choice, first->at[i], other ? *other : before, &joined);
    }
    for (int i = 0; i < second->count; i++) {
        Binding *binding = second->at[i].binding;
        if (!binding->is_gone && map_get(&unpaired, binding))
            join_binding(c, choice, (Change){binding, binding->value, binding->version}, second->at[i], &joined);
    }
    for (int i = 0; i < joined.count; i++)
        binding_set(c, joined.at[i]);

    c->loc = choice->loc;
    Val *value = join(c, choice, choice->arms[0].value, choice->arms[1].value, true);
    c->b = choice->outside;
    return value;
}
