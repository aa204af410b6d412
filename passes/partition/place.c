/* Gives every value a device, in three steps.
 *
 * 1. Pin. An op that computes on tensors runs at its block's site, and one that only the host can do runs there.
 * 2. Link. The values in between (carried, merged, passed and stored ones, and scalars) are linked to their neighbours.
 * 3. Spread. Devices spread along the links: to a tensor from its sources and from its users, so that it stays where it
 *    is worked on, and to a scalar from its sources alone. What no device reaches is on the host. */
#include "passes/partition/partition.h"

/* A set of values that must be on one device, in a union-find forest. Containers never cross, so all the values that
 * one flows through share a Place, whose `parts` are the places of its elements or fields. */
typedef struct Place {
    struct Place *merged;
    int device;
    bool is_pinned;
    Vec(struct Place *) parts, followers;
} Place;

typedef struct {
    Place *from, *to;
} Link;

typedef struct {
    Partition *p;
    Map places; /* Value -> Place */
    Map named;  /* a variable's name -> Place */
    Values values, named_handles;
    bool has_computed_name;
    Vec(Link) links;
    Vec(const Op *) packs;
} Placer;

/* ---- Places ---- */

static Place *new_place(Placer *placer)
{
    Place *place = arena_new(placer->p->arena, Place);
    place->device = HOST;
    return place;
}

static Place *find(Place *place)
{
    while (place->merged) {
        if (place->merged->merged)
            place->merged = place->merged->merged;
        place = place->merged;
    }
    return place;
}

/* A constant is everywhere, so each use of one has a place of its own. */
static Place *place_of(Placer *placer, Value *value)
{
    Place *place = map_get(&placer->places, value);
    if (place)
        return find(place);

    place = new_place(placer);
    if (!value_is_constant(value)) {
        map_put(&placer->places, value, place);
        vec_push(placer->p->arena, &placer->values, value);
    }
    return place;
}

static Place *part_of(Placer *placer, Place *container, int index)
{
    while (container->parts.count <= index)
        vec_push(placer->p->arena, &container->parts, new_place(placer));
    return find(container->parts.at[index]);
}

static void pin(Place *place, int device)
{
    place->device = device;
    place->is_pinned = true;
}

/* Among devices the highest ordinal wins, which is as good as any and makes spreading end. Returns whether it moved. */
static bool pull(Place *place, int device)
{
    if (place->is_pinned || place->device >= device)
        return false;
    place->device = device;
    return true;
}

static void merge(Placer *placer, Place *kept, Place *other)
{
    kept = find(kept);
    other = find(other);
    if (kept == other)
        return;

    other->merged = kept;
    if (other->is_pinned)
        pin(kept, other->device);
    else
        pull(kept, other->device);

    /* Records may hold each other, so this must make no new place. */
    int shared = kept->parts.count < other->parts.count ? kept->parts.count : other->parts.count;
    for (int i = shared; i < other->parts.count; i++)
        vec_push(placer->p->arena, &kept->parts, other->parts.at[i]);
    for (int i = 0; i < shared; i++)
        merge(placer, kept->parts.at[i], other->parts.at[i]);
}

/* ---- Steps 1 and 2: pin and link ---- */

static void lead(Placer *placer, Place *from, Place *to)
{
    vec_push(placer->p->arena, &placer->links, ((Link){from, to}));
}

/* A value is handed on to a place. Only a tensor can cross on the way. */
static void flow(Placer *placer, Value *value, Place *to)
{
    if (value_is_constant(value))
        return;

    Place *from = place_of(placer, value);
    if (value->type->kind != TYPE_TENSOR) {
        merge(placer, to, from);
        return;
    }
    lead(placer, from, to);
    if (type_is_array(value->type))
        lead(placer, to, from);
}

static void same(Placer *placer, Value *value, Place *place)
{
    merge(placer, place, place_of(placer, value));
}

/* The place of the tensors that a value is or holds. */
static Place *leaves_of(Placer *placer, Value *value)
{
    Place *place = place_of(placer, value);
    for (const Type *type = value->type; type->element; type = type->element)
        place = part_of(placer, place, 0);
    return place;
}

static void pin_to_host(Placer *placer, const Values *values)
{
    for (int i = 0; i < values->count; i++)
        pin(leaves_of(placer, values->at[i]), HOST);
}

/* What a block on the host takes or gives is there too, but for tensors that it only passes along. */
static void pin_if_hosted(Placer *placer, const Block *block, const Values *values)
{
    if (map_get_int(&placer->p->sites, block) != HOST)
        return;

    bool uses_arrays = map_get_int(&placer->p->work, block) & WORK_ON_ARRAYS;
    for (int i = 0; i < values->count; i++)
        if (type_is_scalar(values->at[i]->type) || (uses_arrays && type_is_array(values->at[i]->type)))
            pin(place_of(placer, values->at[i]), HOST);
}

/* Whether a tensor comes out of a container each time that `user` runs, so that no copy of it could be hoisted. */
static bool is_fetched_for(const Value *value, const Op *user)
{
    if (value->kind != VALUE_RESULT)
        return false;
    Opcode code = value->op->code;
    if (code != OP_LIST_GET && code != OP_UNPACK && code != OP_VAR_READ && code != OP_VAR_PEEK)
        return false;

    for (const Block *block = user->block; block != value->op->block; block = block->parent->block)
        if (op_repeats(block->parent))
            return false;
    return true;
}

static bool accesses_one_element(const Op *op)
{
    if (!op_accesses_elements(op))
        return false;
    return type_is_scalar((op->code == OP_EXTRACT ? op->results.at[0] : op->operands.at[1])->type);
}

/* Whether an op is not worth a transfer, and so is left to its neighbours. */
static bool follows_operands(const Op *op, int site)
{
    const Type *result = op->results.at[0]->type;
    bool has_array = false;

    for (int i = 0; i < op->operands.count; i++)
        has_array |= type_is_array(op->operands.at[i]->type);
    if (site == HOST)
        return op_accesses_elements(op) && is_fetched_for(op->operands.at[0], op);
    if (site == ANYWHERE)
        return !has_array || accesses_one_element(op);
    /* `on device` leaves only the arithmetic of sizes and conditions. */
    return !has_array && type_is_scalar(result) && !dtype_is_float(result->dtype);
}

static void link_computation(Placer *placer, const Op *op, int site)
{
    Place *result = place_of(placer, op->results.at[0]);
    bool follows = follows_operands(op, site);

    if (site != HOST && partition_finds_obstacle(placer->p, op)) {
        pin(result, HOST);
        return;
    }
    if (!follows)
        pin(result, site == ANYWHERE ? DEFAULT_DEVICE : site);
    for (int i = 0; i < op->operands.count; i++) {
        Value *operand = op->operands.at[i];
        if (value_is_constant(operand) || operand_is_control(op, i))
            continue;
        if (follows && op_has(op, UPDATES) && i == 0)
            flow(placer, operand, result);
        else if (follows)
            lead(placer, place_of(placer, operand), result);
        else if (type_is_array(operand->type))
            pull(place_of(placer, operand), result->device);
    }
}

static void set_devices(const Values *values, int device)
{
    for (int i = 0; i < values->count; i++)
        values->at[i]->device = type_is_placed(values->at[i]->type) ? device : HOST;
}

static void place_kernel(Placer *placer, const Op *map)
{
    int device = map->regions[0]->args.at[0]->device;

    FOR_EACH_NESTED_OP (op, map->regions[0]) {
        set_devices(&op->results, device);
        if (op->regions[0])
            set_devices(&op->regions[0]->args, device);
        for (int i = 0; i < op->operands.count; i++)
            if (type_is_array(op->operands.at[i]->type) && !block_defines(map->regions[0], op->operands.at[i]))
                pull(place_of(placer, op->operands.at[i]), device);
    }
    for (int i = 0; i < map->results.count; i++)
        pin(place_of(placer, map->results.at[i]), device);
}

static void link_block(Placer *placer, const Block *block);

/* A carried tensor lives where each trip leaves it, so that at most its first value crosses. */
static void link_loop(Placer *placer, const Op *loop)
{
    const Block *body = loop->regions[0];

    pin(place_of(placer, body->args.at[0]), HOST);
    pin_if_hosted(placer, body, &body->args);
    link_block(placer, body);

    for (int i = 0; i < body->args.count; i++) {
        Place *carried = place_of(placer, body->args.at[i]);
        same(placer, loop->results.at[i], carried);
        if (i == 0)
            continue;

        Value *next = body->last->operands.at[i];
        const Place *left = place_of(placer, next);
        if (type_is_array(next->type) && left->is_pinned)
            pin(carried, left->device);
        flow(placer, loop->operands.at[i], carried);
        flow(placer, next, carried);
    }
}

static void link_regions(Placer *placer, const Op *op)
{
    for (int r = 0; r < 2 && op->regions[r]; r++) {
        const Block *region = op->regions[r];

        pin_to_host(placer, &region->args);
        link_block(placer, region);
        if (op->code != OP_ON)
            pin_if_hosted(placer, region, &op->results);
        if (op->code == OP_MAP && placer->p->accelerator) /* the host stacks or folds what it yields */
            pin_to_host(placer, &op->results);

        for (int i = 0; i < op->results.count; i++) {
            if (op->code == OP_ON)
                same(placer, op->results.at[i], place_of(placer, region->last->operands.at[i]));
            else
                flow(placer, region->last->operands.at[i], place_of(placer, op->results.at[i]));
        }
    }
}

static void link_call(Placer *placer, const Op *call)
{
    const Block *body = call->callee->body;
    bool returns_to_host = call->callee->is_extern || func_is_root(placer->p->module, call->callee);

    for (int i = 0; i < call->operands.count; i++)
        flow(placer, call->operands.at[i], place_of(placer, body->args.at[i]));
    for (int i = 0; i < call->results.count; i++) {
        Value *result = call->results.at[i];
        if (call->callee->is_extern || (returns_to_host && result->type->kind == TYPE_TENSOR))
            pin(place_of(placer, result), HOST);
        else
            same(placer, result, place_of(placer, body->last->operands.at[i]));
    }
}

static void link_named(Placer *placer, const Op *op)
{
    const Op *name = value_op(op->operands.at[0], OP_STRING);
    Value *handle = op->results.at[0];

    vec_push(placer->p->arena, &placer->named_handles, handle);
    if (!name) {
        placer->has_computed_name = true;
        return;
    }
    Place *first = map_get_string(&placer->named, name->text);
    if (first)
        same(placer, handle, first);
    else
        map_put_string(&placer->named, name->text, place_of(placer, handle));
}

static Place *content(Placer *placer, Value *container, int index)
{
    return part_of(placer, place_of(placer, container), index);
}

static void link_op(Placer *placer, const Op *op)
{
    Value *const *operands = op->operands.at;
    Value *const *results = op->results.at;

    switch (op->code) {
    case OP_LOOP: link_loop(placer, op); break;
    case OP_IF:
    case OP_MAP:
    case OP_ON: link_regions(placer, op); break;
    case OP_CALL: link_call(placer, op); break;
    case OP_VAR_NAMED: link_named(placer, op); break;
    case OP_VAR_NEW: flow(placer, operands[0], content(placer, results[0], 0)); break;
    case OP_VAR_WRITE: flow(placer, operands[1], content(placer, operands[0], 0)); break;
    case OP_LIST_TRUNCATE: same(placer, results[0], place_of(placer, operands[0])); break;
    case OP_LIST_SET:
        same(placer, results[0], place_of(placer, operands[0]));
        flow(placer, operands[2], content(placer, results[0], 0));
        break;
    case OP_PACK:
        vec_push(placer->p->arena, &placer->packs, op);
        for (int i = 0; i < op->operands.count; i++)
            flow(placer, operands[i], content(placer, results[0], i));
        break;
    case OP_LIST_GET:
    case OP_VAR_READ:
    case OP_VAR_PEEK:
    case OP_UNPACK:
        for (int i = 0; i < op->results.count; i++)
            same(placer, results[i], content(placer, operands[0], i));
        break;
    default: pin_to_host(placer, &op->results); break;
    }
}

static void link_block(Placer *placer, const Block *block)
{
    int site = (int)map_get_int(&placer->p->sites, block);

    FOR_EACH_OP (op, block) {
        if (op_computes(op))
            link_computation(placer, op, site);
        else if (op_is_kernel(op))
            place_kernel(placer, op);
        else
            link_op(placer, op);
    }
}

static void link_function(Placer *placer, const Func *func)
{
    const Block *body = func->body;

    pin_if_hosted(placer, body, &body->args);
    link_block(placer, body);
    if (!func_is_root(placer->p->module, func))
        return;

    /* C knows only the host's memory. A tensor can be received on the way out, but a list cannot. */
    pin_to_host(placer, &body->args);
    for (int i = 0; i < func->results.count; i++)
        if (func->results.at[i]->element)
            pin(leaves_of(placer, body->last->operands.at[i]), HOST);
}

/* ---- Step 3: spread ---- */

static void spread(Placer *placer)
{
    Arena *arena = placer->p->arena;
    Vec(Place *) moved = {0};

    for (int i = 0; i < placer->links.count; i++) {
        Place *from = find(placer->links.at[i].from);
        Place *to = find(placer->links.at[i].to);
        if (to->is_pinned)
            continue;
        vec_push(arena, &from->followers, to);
        if (pull(to, from->device))
            vec_push(arena, &moved, to);
    }
    while (moved.count) {
        const Place *from = moved.at[--moved.count];
        for (int i = 0; i < from->followers.count; i++)
            if (pull(from->followers.at[i], from->device))
                vec_push(arena, &moved, from->followers.at[i]);
    }
}

static void write_down(Placer *placer)
{
    FOR_EACH (value, placer->values)
        value->device = type_is_placed(value->type) ? leaves_of(placer, value)->device : HOST;
    FOR_EACH (pack, placer->packs) {
        int *devices = arena_array(placer->p->arena, int, pack->operands.count);
        for (int k = 0; k < pack->operands.count; k++)
            devices[k] = content(placer, pack->results.at[0], k)->device;
        map_put(&placer->p->fields, pack, devices);
    }
}

/* ---- For a GPU: scalar work that only the host waits for is not worth a launch ---- */

static bool is_cheap_to_bring(const Op *op)
{
    enum { MOST_ELEMENTS = 1024 }; /* that cost about as much to copy as one */
    if ((!op_is_elementwise(op) && op->code != OP_EXTRACT) || !type_is_scalar(op->results.at[0]->type))
        return false;
    int64_t count = type_element_count(op->operands.at[0]->type);
    return count != UNKNOWN_SIZE && count <= MOST_ELEMENTS;
}

/* The host would then wait for it even when the branch is not taken. */
static bool is_used_in_branch(const Value *value, const Op *user)
{
    for (const Block *block = user->block; block != value_block(value); block = block->parent->block)
        if (block->parent->code == OP_IF)
            return true;
    return false;
}

static void bring_to_host(Placer *placer, const Block *block, Map *kept)
{
    FOR_EACH_OP_REVERSE (op, block) {
        for (int r = 0; r < 2 && op->regions[r] && !op_is_kernel(op); r++)
            bring_to_host(placer, op->regions[r], kept);
        Value *result = is_cheap_to_bring(op) ? op->results.at[0] : NULL;
        if (result && !map_get(kept, result) && !place_of(placer, result)->is_pinned)
            result->device = HOST;

        Values captures = op_is_kernel(op) ? op_captures(placer->p->arena, op) : (Values){0};
        for (int i = 0; i < captures.count; i++)
            map_put(kept, captures.at[i], op);
        for (int i = 0; i < op->operands.count; i++) {
            const Value *value = op->operands.at[i];
            if (value->device != HOST &&
                (partition_operand_device(placer->p, op, i) != HOST || is_used_in_branch(value, op)))
                map_put(kept, value, op);
        }
    }
}

void partition_place_values(Partition *p)
{
    Placer placer = {.p = p, .places.arena = p->arena, .named.arena = p->arena};

    for (int i = 0; i < p->module->funcs.count; i++)
        link_function(&placer, p->module->funcs.at[i]);
    /* A name that is computed may be any of them. */
    for (int i = 1; placer.has_computed_name && i < placer.named_handles.count; i++)
        same(&placer, placer.named_handles.at[i], place_of(&placer, placer.named_handles.at[0]));

    spread(&placer);
    write_down(&placer);
    for (int i = 0; i < p->module->funcs.count && p->accelerator; i++)
        bring_to_host(&placer, p->module->funcs.at[i]->body, &(Map){.arena = p->arena});
}
