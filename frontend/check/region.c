/* Puts branches and loops into SSA form: an `if` yields, and a `loop` carries, just the leaves that change. */
#include "frontend/check/checker.h"

/* ---- Choices ---- */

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
    if (mix.typing == CONSTANT)
        mix.typing = mix.dtype == DT_BOOL ? TYPED : LOOSE;
    return mix;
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
    }
    return join_each_leaf(c, choice, with_common_sizes(c, vals[0], vals[1]), vals);
}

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

static Val *join(Checker *c, const Choice *choice, Val *a, Val *b, bool mixes)
{
    if (a == b)
        return a;
    Val *vals[2] = {a, b};
    if (!a || !b)
        return join_each_leaf(c, choice, a ? a : b, vals);
    if ((a->is_open && a->kind != VAL_TUPLE) || (b->is_open && b->kind != VAL_TUPLE))
        return join_open(c, choice, a, b);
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

/* ---- Loops ---- */

Loop *loop_begin(Checker *c, Value *limit)
{
    spend(c, 16);
    Loop *loop = arena_new(c->arena, Loop);
    *loop = (Loop){.op = build_loop(&c->b, limit), .outer = c->loop, .outside = c->b, .trail = c->trail.count};
    loop->number = ++c->loops_begun;
    loop->sources.arena = c->arena;
    loop->trip = loop->op->regions[0]->args.at[0];
    c->b = builder_inside(&c->b, loop->op->regions[0]);
    c->loop = loop;
    return loop;
}

/* A var gets placeholders for its leaves when a loop first uses it. At the loop's end, each becomes an argument if the
 * body changed it, and otherwise the value from before the loop. */
void loop_use(Checker *c, Loop *loop, Binding *var)
{
    if (var->loop == loop)
        return;
    loop_use(c, loop->outer, var);
    Types types = leaf_types(c, var->value);
    Values placeholders = {0};
    for (int i = 0; i < types.count; i++) {
        Value *placeholder = arena_new(&c->module->arena, Value);
        *placeholder =
            (Value){.kind = VALUE_ARGUMENT, .device = HOST, .type = types.at[i], .block = loop->op->regions[0]};
        vec_push(c->arena, &placeholders, placeholder);
    }
    vec_push(c->arena, &loop->initial, ((Change){var, var->value, var->version}));
    var->value = with_leaves(c, var->value, placeholders.at);
    var->loop = loop;
    vec_push(c->arena, &loop->entering, var->value);

    if (c->options.debug) {
        Builder here = c->b;
        c->b = builder_before(c->module, loop->op->regions[0]->first);
        c->b.loc = loop->op->loc;
        show_binding(c, var);
        c->b = here;
    }
}

static Value *carry(Checker *c, const Loop *loop, Value *initial, const Type *type, Value *next)
{
    Value *argument = loop_carry(c->module, loop->op, initial, type);
    loop_set_next(loop->op, argument, next);
    return loop->op->results.at[argument->index];
}

Val *loop_last(Checker *c, Loop *loop, Val *val)
{
    Values leaves = leaves_of(c, val);
    for (int i = 0; i < leaves.count; i++) {
        Value *leaf = leaves.at[i];
        if (value_block(leaf) == loop->op->regions[0])
            leaves.at[i] = carry(c, loop, const_none(c->module, leaf->type), leaf->type, leaf);
    }
    return with_leaves(c, val, leaves.at);
}

/* A source that the loop only copies is shared instead. */
Val *loop_collect(Checker *c, Loop *loop, Val *element)
{
    Val *list = list_empty(c, element);
    Values lists = leaves_of(c, list), leaves = leaves_of(c, element);
    for (int i = 0; i < lists.count; i++) {
        Value *leaf = list->ir ? const_bool(c->module, false) : leaves.at[i];
        const Op *get = value_op(leaf, OP_LIST_GET);
        if (get && get->operands.at[1] == loop->trip && map_get(&loop->sources, get->operands.at[0])) {
            lists.at[i] = get->operands.at[0];
            continue;
        }
        Value *so_far = loop_carry(c->module, loop->op, lists.at[i], lists.at[i]->type);
        loop_set_next(loop->op, so_far, build_list_set(&c->b, so_far, loop->trip, leaf));
        lists.at[i] = loop->op->results.at[so_far->index];
    }
    return with_leaves(c, list, lists.at);
}

void warn_stale_capture(Checker *c, const struct Reliance *reliance)
{
    diag_warning(c->diags, *reliance->call,
                 "'%s' has changed since this closure copied it, so the call sees its old value", reliance->var->name);
    diag_note(c->diags, *reliance->closure, "the closure was made here");
}

void loop_abandon(Checker *c)
{
    Loop *loop = c->loop;
    undo_changes(c, loop->trail);
    for (int i = 0; i < loop->initial.count; i++) {
        Change *initial = &loop->initial.at[i];
        initial->binding->value = initial->value;
        initial->binding->loop = loop->outer;
    }
    c->loop = loop->outer;
    c->b = loop->outside;
}

/* The var's value after the loop. */
static Val *carry_var(Checker *c, const Loop *loop, int index, Map *replacements)
{
    const Change *initial = &loop->initial.at[index];
    Values before = leaves_of(c, initial->value), entering = leaves_of(c, loop->entering.at[index]);
    Values after = leaves_of(c, initial->binding->value);
    for (int i = 0; i < after.count; i++) {
        if (after.at[i] == entering.at[i]) {
            after.at[i] = before.at[i];
            map_put(replacements, entering.at[i], before.at[i]);
            continue;
        }
        after.at[i] = carry(c, loop, before.at[i], entering.at[i]->type, after.at[i]);
        Value *argument = vec_last(&loop->op->regions[0]->args);
        argument->name = after.at[i]->name = before.at[i]->name ? before.at[i]->name : entering.at[i]->name;
        map_put(replacements, entering.at[i], argument);
    }
    return with_leaves(c, initial->binding->value, after.at);
}

void loop_end(Checker *c, Loop *loop, Value *go_on)
{
    Block *body = loop->op->regions[0];
    if (go_on)
        body->last->operands.at[0] = go_on;

    Map replacements = {.arena = c->arena}, changed = {.arena = c->arena};
    Changes finals = {0};
    for (int i = 0; i < loop->initial.count; i++) {
        Binding *var = loop->initial.at[i].binding;
        Val *final = carry_var(c, loop, i, &replacements);
        if (var->version != loop->initial.at[i].version) {
            vec_push(c->arena, &finals, ((Change){var, final, var->version}));
            map_put(&changed, var, var);
        }
    }
    if (replacements.count)
        FOR_EACH_NESTED_OP (op, body)
            for (int i = 0; i < op->operands.count; i++)
                if (op->operands.at[i]->kind == VALUE_ARGUMENT)
                    op->operands.at[i] = remap(&replacements, op->operands.at[i]);

    for (int i = 0; i < loop->reliances.count; i++)
        if (map_get(&changed, loop->reliances.at[i].var))
            warn_stale_capture(c, &loop->reliances.at[i]);
    loop_abandon(c);
    for (int i = 0; i < finals.count; i++)
        binding_set(c, finals.at[i]);
}
