/* The adjoints so far, and their places. */
#include "passes/autodiff/reverse.h"

bool is_active(const Reverser *r, const Value *value)
{
    return map_get(&r->active, value);
}

/* The read that names a value's place in a list, if it has one. */
static const Op *list_place(const Reverser *r, const Value *value)
{
    return type_is_scalar(value->type) || map_get(&r->detached, value) ? NULL : value_op(value, OP_LIST_GET);
}

Value *adjoint_holder(const Reverser *r, Value *value)
{
    while (list_place(r, value))
        value = value->op->operands.at[0];
    return value;
}

/* It may be a gap. */
static Value *read_place(Reverser *r, Builder *b, const Op *place)
{
    return build_list_get(b, adjoint_get(r, b, place->operands.at[0]), place->operands.at[1]);
}

Value *adjoint_get(Reverser *r, Builder *b, Value *value)
{
    const Op *place = list_place(r, value);
    if (place)
        return tangent_or_zero(b, read_place(r, b, place), value);
    Value *adjoint = map_get(&r->adjoints, value);
    return adjoint ? adjoint : tangent_zero(b, value);
}

void adjoint_put(Reverser *r, Builder *b, Value *value, Value *adjoint)
{
    const Op *place = list_place(r, value);
    if (!place) {
        if (adjoint && value->name && !adjoint->name && !value_is_constant(adjoint))
            adjoint->name = arena_printf(&r->module->arena, "d_%s", value->name);
        map_put(&r->adjoints, value, adjoint);
        return;
    }
    Value *list = place->operands.at[0];
    if (!adjoint)
        adjoint = const_none(r->module, tangent_type(r->module, value->type));
    adjoint_put(r, b, list, build_list_set(b, adjoint_get(r, b, list), place->operands.at[1], adjoint));
}

void adjoint_add(Reverser *r, Builder *b, Value *value, Value *contribution)
{
    if (!contribution || value_is_none(contribution) || !is_active(r, value))
        return;
    const Op *place = list_place(r, value);
    Value *so_far = map_get(&r->adjoints, value);
    if (place)
        contribution = tangent_add_to_gap(b, value->type, read_place(r, b, place), contribution);
    else if (so_far)
        contribution = tangent_add(b, value->type, so_far, contribution);
    adjoint_put(r, b, value, contribution);
}

static void push_under(Map *map, const void *key, Value *value)
{
    Values *values = map_get(map, key);
    if (!values)
        map_put(map, key, values = arena_new(map->arena, Values));
    vec_push(map->arena, values, value);
}

/* Numbers the ops in order, and gives each element the number of the last that uses it, or an element of it. */
static Map find_times(const Reverser *r, const Block *body)
{
    Map times = {.arena = r->arena};
    int64_t now = 0;
    FOR_EACH_NESTED_OP (op, body) {
        map_put_int(&times, op, ++now);
        for (int i = 0; i < op->operands.count; i++)
            for (const Value *x = op->operands.at[i]; list_place(r, x); x = x->op->operands.at[0])
                map_put_int(&times, x, now);
    }
    return times;
}

static void detach_before(Reverser *r, const Op *change, const Values *elements, const Map *times)
{
    for (int i = 0; elements && i < elements->count; i++) {
        if (map_get_int(times, elements->at[i]) < map_get_int(times, change))
            continue;
        const Op *beside = change;
        while (beside && beside->block != elements->at[i]->op->block)
            beside = beside->block->parent;
        if (beside) {
            map_put_int(&r->detached, elements->at[i], 1);
            push_under(&r->outliving, beside, elements->at[i]);
        }
    }
}

void detach_outliving_elements(Reverser *r, const Block *body)
{
    Map elements = {.arena = r->arena}; /* by list */
    Map times = find_times(r, body);
    FOR_EACH_NESTED_OP (op, body) {
        if (op->code == OP_LIST_GET && list_place(r, op->results.at[0]))
            push_under(&elements, op->operands.at[0], op->results.at[0]);
        int changed =
            op->code == OP_LOOP ? op->operands.count : op->code == OP_LIST_SET || op->code == OP_LIST_TRUNCATE;
        for (int i = 0; i < changed && elements.count; i++) {
            detach_before(r, op, map_get(&elements, op->operands.at[i]), &times);
            map_put(&elements, op->operands.at[i], NULL);
        }
    }
}

void reattach_elements(Reverser *r, Builder *b, const Op *reversed)
{
    const Values *elements = map_get(&r->outliving, reversed);
    for (int i = 0; elements && i < elements->count; i++) {
        Value *own = map_get(&r->adjoints, elements->at[i]);
        map_put(&r->adjoints, elements->at[i], NULL);
        map_put_int(&r->detached, elements->at[i], 0);
        adjoint_add(r, b, elements->at[i], own);
    }
}
