/* Removes the sharing that would make an update of a few elements copy the whole tensor. */
#include "passes/ownership/steps.h"

Value *build_owned(Builder *b, Opcode code, Value *value)
{
    Value *owned = build_typed(b, code, value->type, VALUES(value));
    owned->device = value->device;
    return owned;
}

/* ---- Views ---- */

static bool needs_row_major(const Op *op)
{
    return op->code == OP_RESHAPE || op->code == OP_CALL || op_has(op, IS_SERVICE);
}

/* The innermost part of its base that a view shows, or NULL if it shows all of it. */
static Value *slice_behind(Value *value)
{
    for (; value->kind == VALUE_RESULT && op_is_view(value->op); value = value->op->operands.at[0])
        if (value->op->code == OP_EXTRACT)
            return value;
    return NULL;
}

static Values find_stale_slices(Arena *arena, const Func *func)
{
    Map times = {.arena = arena}; /* when a slice was taken, and when a base was last updated */
    Values stale = {0};
    int64_t now = 0;
    FOR_EACH_NESTED_OP (op, func->body) {
        now++;
        for (int i = 0; i < op->operands.count; i++)
            if (value_is_owned(op->operands.at[i]) && (op_has(op, UPDATES) ? i == 0 : op_may_update(op, i)) &&
                op_consumes(op, i))
                map_put_int(&times, op->operands.at[i], now);
        for (int i = 0; i < op->operands.count; i++) {
            Value *slice = slice_behind(op->operands.at[i]);
            if (slice && map_get_int(&times, view_base(slice)) > map_get_int(&times, slice)) {
                map_put_int(&times, slice, INT64_MAX);
                vec_push(arena, &stale, slice);
            }
        }
        if (op->code == OP_EXTRACT && op_is_view(op))
            map_put_int(&times, op->results.at[0], now);
    }
    return stale;
}

void copy_views(Module *module, Arena *arena, Func *func)
{
    Values stale = find_stale_slices(arena, func);
    Map copies = {.arena = arena};
    for (int i = 0; i < stale.count; i++) {
        Builder b = builder_after(module, stale.at[i]->op);
        map_put(&copies, stale.at[i], build_owned(&b, OP_RETAIN, stale.at[i]));
    }

    FOR_EACH_NESTED_OP (op, func->body) {
        for (int i = 0; i < op->operands.count && op->code != OP_RETAIN; i++) {
            Value *operand = remap(&copies, op->operands.at[i]);
            if (needs_row_major(op) && !value_is_contiguous(operand)) {
                Builder b = builder_before(module, op);
                operand = build_owned(&b, OP_RETAIN, operand);
            }
            op->operands.at[i] = operand;
        }
    }
}

/* ---- Rows that a map folds ---- */

/* Another result of the nest of maps that stacks a value, with the same elements; or NULL. */
static Value *make_again(Module *module, const Value *value, const Block *block)
{
    Op *map = value_op(value, OP_MAP);
    if (!map || map->block != block || map->ints.at[value->index] != COMBINE_STACK)
        return NULL;
    Value *row = map->regions[0]->last->operands.at[value->index];
    Shape shape = {.rank = row->type->rank};
    for (int axis = 0; axis < shape.rank; axis++)
        shape.sizes[axis] = map_sizes(map, value->index)[axis];
    row = shape.rank ? make_again(module, row, map->regions[0]) : row;
    return row ? map_add_result(module, map, COMBINE_STACK, row, &shape) : NULL;
}

void make_folded_rows_twice(Module *module, Arena *arena, Func *func)
{
    Map uses = {.arena = arena};
    count_uses(&uses, func->body, 1);
    FOR_EACH_NESTED_OP (op, func->body) {
        for (int k = 0; op->code == OP_MAP && k < op->results.count; k++) {
            Value **row = &op->regions[0]->last->operands.at[k];
            bool is_shared = op->ints.at[k] != COMBINE_STACK && value_op(*row, OP_MAP) && map_get_int(&uses, *row) > 1;
            Value *again = is_shared ? make_again(module, *row, op->regions[0]) : NULL;
            if (again) {
                map_put_int(&uses, *row, map_get_int(&uses, *row) - 1);
                *row = again;
            }
        }
    }
}

/* ---- Slots ---- */

typedef struct {
    Module *module;
    const Effects *effects;
    Map times;       /* of the block's ops */
    Map last_touch;  /* list to the last op of the block that used it */
    Map *was_read;   /* the lists and variables that the function has read an element of */
    Map last_access; /* each variable's resource to the last op that touched it */
    Op *last_to_any, *last_to_unknown;
} Slots;

static int64_t time_of(const Slots *slots, const Value *value)
{
    return value->kind == VALUE_RESULT ? map_get_int(&slots->times, value->op) : 0;
}

/* `store` puts a value that was computed after `free_from`, or else in its block, into a slot that nothing has looked
 * at since. */
static void vacate(Slots *slots, Op *store, Op *free_from)
{
    const Value *stored = vec_last(&store->operands);
    if (value_is_trivial(stored) || !map_get(slots->was_read, store->operands.at[0]))
        return;
    if (store->code == OP_LIST_SET && time_of(slots, store->operands.at[1]) > map_get_int(&slots->times, free_from))
        free_from = store->operands.at[1]->op;
    if (time_of(slots, stored) <= map_get_int(&slots->times, free_from))
        return;

    Builder b =
        free_from ? builder_after(slots->module, free_from) : builder_before(slots->module, store->block->first);
    Value *holder = store->operands.at[0], *none = const_none(slots->module, stored->type);
    if (store->code == OP_LIST_SET)
        store->operands.at[0] = build_list_set(&b, holder, store->operands.at[1], none);
    else
        build_op(&b, OP_VAR_WRITE, VALUES(holder, none));
}

/* The last op that may have touched what a handle refers to. */
static Op *last_access(const Slots *slots, const Value *handle)
{
    Op *last = slots->last_to_unknown;
    Targets targets = effects_targets(slots->effects, handle);
    for (int i = 0; i < targets.count; i++) {
        bool is_known = targets.at[i]->kind == RESOURCE_VARIABLE;
        Op *op = is_known ? map_get(&slots->last_access, targets.at[i]) : slots->last_to_any;
        if (op && (!last || map_get_int(&slots->times, op) > map_get_int(&slots->times, last)))
            last = op;
    }
    return last;
}

static void note_accesses(Slots *slots, Op *op)
{
    slots->last_to_any = op;
    Accesses accesses = effects_of(slots->effects, op);
    for (int i = 0; i < accesses.count; i++) {
        Access access = accesses.at[i];
        if (access.resource->kind == RESOURCE_VARIABLE)
            map_put(&slots->last_access, access.resource, op);
        else if (access.resource->kind != RESOURCE_STREAM)
            slots->last_to_unknown = op;
    }
}

static void vacate_in_block(Module *module, const Effects *effects, Map *was_read, Block *block)
{
    Arena *arena = was_read->arena;
    Map empty = {.arena = arena};
    Slots slots = {module, effects, empty, empty, was_read, empty, NULL, NULL};
    FOR_EACH_OP (op, block) {
        map_put_int(&slots.times, op, slots.times.count + 1);
        if (op->code == OP_LIST_SET) {
            Value *list = op->operands.at[0];
            vacate(&slots, op, map_get(&slots.last_touch, list));
            map_put(&slots.last_touch, list, op);
        }
        if (op->code == OP_VAR_WRITE)
            vacate(&slots, op, last_access(&slots, op->operands.at[0]));
        if (op->code == OP_LIST_GET || op->code == OP_VAR_READ)
            map_put(was_read, op->operands.at[0], op);

        Values inputs = op_inputs(arena, op);
        for (int i = 0; i < inputs.count; i++)
            if (inputs.at[i]->type->kind == TYPE_LIST)
                map_put(&slots.last_touch, inputs.at[i], op);
        if (op_effects(op) & (FX_READS_VAR | FX_WRITES_VAR))
            note_accesses(&slots, op);
        for (int r = 0; r < 2 && op->regions[r]; r++)
            vacate_in_block(module, effects, was_read, op->regions[r]);
    }
}

void vacate_slots(Module *module, const Effects *effects, Arena *arena, Func *func)
{
    vacate_in_block(module, effects, &(Map){.arena = arena}, func->body);
}
