/* Puts loops into SSA form: a `loop` carries just the leaves that change. */
#include "frontend/check/checker.h"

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
