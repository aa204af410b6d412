/* Replaces a read of a variable with the value that it is known to hold, and hoists reads out of loops that cannot
 * write them.
 *
 * One sweep keeps a clock, and notes when each resource was last written. What a variable held at some time still holds
 * if nothing that it may alias was written since. A loop counts as making all its writes on entry too. */
#include "ir/builder.h"
#include "passes/effects/effects.h"
#include "passes/passes.h"
#include "passes/rewrite.h"

/* A variable held `value` at `time`, which is of use in the rest of `block`. */
typedef struct Fact {
    Value *value;
    int64_t time;
    const Block *block;
    struct Fact *shadowed;
} Fact;

typedef struct {
    const void *key;
    int64_t time;
} Stamp;

typedef struct {
    Op *loop;
    int64_t entered; /* when it made its writes */
} OpenLoop;

typedef struct {
    Arena *arena;
    const Effects *effects;
    int64_t now;
    Map written;         /* Resource, or one of the two keys below -> the time of its last write */
    char all, any;       /* keys: a write that may hit every variable, and a write of any variable */
    Vec(Stamp) undo;     /* earlier times, which return when a region ends */
    Map facts;           /* a handle's identity -> Fact */
    Map closed;          /* the blocks that have ended */
    Vec(OpenLoop) loops; /* outermost first */
    Map updated;         /* the tensors and lists that may be written in place */
    Map replacements;
} Forwarder;

static void stamp(Forwarder *f, const void *key)
{
    vec_push(f->arena, &f->undo, ((Stamp){key, map_get_int(&f->written, key)}));
    map_put_int(&f->written, key, f->now);
}

static void note_writes(Forwarder *f, const Op *op)
{
    Accesses accesses = effects_of(f->effects, op);

    f->now++;
    for (int i = 0; i < accesses.count; i++) {
        const Resource *resource = accesses.at[i].resource;
        if (!accesses.at[i].writes || resource->kind == RESOURCE_STREAM)
            continue;
        stamp(f, resource->kind == RESOURCE_VARIABLE ? (const void *)resource : &f->all);
        stamp(f, &f->any);
    }
}

static int64_t last_write(const Forwarder *f, const Targets *targets)
{
    int64_t last = map_get_int(&f->written, &f->all);

    FOR_EACH (resource, *targets) {
        int64_t time = map_get_int(&f->written, resource->kind == RESOURCE_VARIABLE ? (const void *)resource : &f->any);
        last = time > last ? time : last;
    }
    return last;
}

static Fact *latest_fact(Forwarder *f, const void *identity)
{
    Fact *fact = map_get(&f->facts, identity);
    while (fact && map_get(&f->closed, fact->block))
        fact = fact->shadowed;
    map_put(&f->facts, identity, fact);
    return fact;
}

static void learn(Forwarder *f, const Value *handle, Value *value, const Block *block, int64_t time)
{
    const void *identity = effects_identity(f->effects, handle);
    Fact *fact = arena_new(f->arena, Fact);

    *fact = (Fact){value, time, block, latest_fact(f, identity)};
    map_put(&f->facts, identity, fact);
}

/* A variable keeps a copy of a view. Using the view in its place would keep the viewed tensor alive, perhaps across an
 * update, which would then have to copy. Any other value is kept alive by the variable already. */
static bool views_a_tensor(const Value *value)
{
    if (!type_is_array(value->type) || value->kind != VALUE_RESULT || !op_has(value->op, IS_VIEW))
        return false;
    return type_is_array(value->op->operands.at[0]->type);
}

static void note_store(Forwarder *f, const Op *op, const Value *handle, Value *value)
{
    note_writes(f, op);
    if (!views_a_tensor(value))
        learn(f, handle, value, op->block, f->now);
}

static bool is_named_by_constant(const Value *handle)
{
    const Op *named = value_op(handle, OP_VAR_NAMED);
    return named && value_op(named->operands.at[0], OP_STRING);
}

/* Moves a value's op in front of a loop that holds it, with those that make its operand. */
static void hoist(Value *value, Op *loop)
{
    if (!block_defines(loop->regions[0], value))
        return;

    Op *op = value->op;
    if (op->operands.count)
        hoist(op->operands.at[0], loop);
    op_move(op, loop->block, loop);
}

/* The outermost loop that a read can leave, or NULL. An unknown handle stays: it may be a `none` that is never read. */
static const OpenLoop *invariant_loop(const Forwarder *f, const Value *handle, const Targets *targets)
{
    if (targets->at[0]->kind != RESOURCE_VARIABLE)
        return NULL;

    int64_t written = last_write(f, targets);
    for (int i = 0; i < f->loops.count; i++) {
        const OpenLoop *open = &f->loops.at[i];
        if (open->entered > written && (is_named_by_constant(handle) || !block_defines(open->loop->regions[0], handle)))
            return open;
    }
    return NULL;
}

static void forward_read(Forwarder *f, Op *read)
{
    Value *handle = read->operands.at[0];
    Value *result = read->results.at[0];
    Targets targets = effects_targets(f->effects, handle);

    /* What is read to be updated stays a read, which the ownership pass turns into a move out of the variable. */
    const Fact *fact = latest_fact(f, effects_identity(f->effects, handle));
    if (fact && fact->time >= last_write(f, &targets) && !map_get(&f->updated, result)) {
        replace_op(&f->replacements, read, &fact->value);
        return;
    }

    const OpenLoop *open = invariant_loop(f, handle, &targets);
    if (open)
        hoist(result, open->loop);
    learn(f, handle, result, read->block, open ? open->entered : f->now);
}

static void forward_block(Forwarder *f, const Block *block);

static void forward_regions(Forwarder *f, Op *op)
{
    bool repeats = op_repeats(op);

    if (repeats) {
        note_writes(f, op);
        vec_push(f->arena, &f->loops, ((OpenLoop){op, f->now}));
    }
    for (int i = 0; i < 2 && op->regions[i]; i++)
        forward_block(f, op->regions[i]);
    if (repeats)
        f->loops.count--;
    else
        note_writes(f, op);
}

static void forward_block(Forwarder *f, const Block *block)
{
    int undo_count = f->undo.count;

    FOR_EACH_OP (op, block) {
        replace_operands(&f->replacements, op);
        if (op->code == OP_VAR_READ)
            forward_read(f, op);
        else if (op->code == OP_VAR_WRITE)
            note_store(f, op, op->operands.at[0], op->operands.at[1]);
        else if (op->code == OP_VAR_NEW)
            note_store(f, op, op->results.at[0], op->operands.at[0]);
        else if (op_has(op, HAS_REGIONS))
            forward_regions(f, op);
        else
            note_writes(f, op);
    }

    map_put(&f->closed, block, block);
    while (f->undo.count > undo_count) {
        Stamp earlier = f->undo.at[--f->undo.count];
        map_put_int(&f->written, earlier.key, earlier.time);
    }
}

static void forward_function(Forwarder *f, const Func *func)
{
    FOR_EACH_NESTED_OP (op, func->body) {
        for (int i = 0; i < op->operands.count; i++) {
            const Value *value = op->operands.at[i];
            if (op_may_update(op, i) && (type_is_array(value->type) || value->type->kind == TYPE_LIST))
                map_put(&f->updated, value, value);
        }
    }
    forward_block(f, func->body);
}

void pass_forward_variables(PassContext *context)
{
    Module *module = context->module;
    Forwarder f = {.arena = context->scratch};
    f.written = f.facts = f.closed = f.updated = f.replacements = (Map){.arena = context->scratch};

    module_summarise(module);
    for (int i = 0; i < module->funcs.count && !f.effects; i++)
        if (module->funcs.at[i]->effects & FX_READS_VAR)
            f.effects = effects_analyse(module, context->scratch);

    for (int i = 0; i < module->funcs.count; i++)
        if (module->funcs.at[i]->effects & FX_READS_VAR)
            forward_function(&f, module->funcs.at[i]);
}
