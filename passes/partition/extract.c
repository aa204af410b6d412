/* Moves each maximal run of one device's work into a device function. A run takes in what only steers that work
 * (scalars of the host, lists, variables, transfers), and whole loops and branches. It ends at work for anyone else. */
#include "passes/partition/partition.h"

typedef struct {
    Module *module;
    Map owners;     /* an op with regions -> its owner */
    Map parameters; /* a host function's value -> the parameter for it in the latest device function to use it */
    Map results;    /* a device function's value -> the result for it in the call */
    Map calls;      /* device function -> its call */
} Extractor;

/* ---- Owners: the device whose work an op is, ANYWHERE if it only steers, or else HOST ---- */

static int join_owners(int a, int b)
{
    if (a == ANYWHERE || b == ANYWHERE)
        return a == ANYWHERE ? b : a;
    return a == b ? a : HOST;
}

static int own_work(const Op *op)
{
    if (op_needs_host(op))
        return HOST;
    if (op_is_kernel(op))
        return op->regions[0]->args.at[0]->device;
    if (!op_computes(op) && op->code != OP_MAP)
        return ANYWHERE;

    bool is_scalar = op_is_elementwise(op) && type_is_scalar(op->results.at[0]->type);
    if (is_scalar && op->results.at[0]->device == HOST)
        return ANYWHERE;
    int owner = ANYWHERE;
    for (int i = 0; i < op->results.count; i++)
        owner = join_owners(owner, op->results.at[i]->device);
    return owner;
}

static int owner_of(Extractor *x, const Op *op)
{
    if (!op_has(op, HAS_REGIONS) || op_is_kernel(op))
        return own_work(op);

    /* Kept one above ANYWHERE, since a missing key reads as 0. */
    int64_t known = map_get_int(&x->owners, op);
    if (known)
        return (int)(known + ANYWHERE - 1);

    int owner = own_work(op);
    for (int i = 0; i < 2 && op->regions[i]; i++)
        FOR_EACH_OP (inner, op->regions[i])
            owner = join_owners(owner, owner_of(x, inner));
    map_put_int(&x->owners, op, (int64_t)owner - ANYWHERE + 1);
    return owner;
}

/* ---- Moving runs ---- */

/* Returns the call, which as yet passes and returns nothing. */
static Op *move_run(Extractor *x, Op *first, const Op *last, int device)
{
    Module *module = x->module;
    const Func *host = first->block->func;
    Func *func = func_new(module, arena_printf(x->calls.arena, "%s.device%d", host->name, device), first->loc);
    func->device = device;

    Builder outside = builder_before(module, first);
    Op *call = build_call(&outside, func, NULL, 0);
    map_put(&x->calls, func, call);
    while (func->body->last != last)
        op_move(call->next, func->body, NULL);

    Builder inside = builder_at_end(module, func->body, last->loc);
    build_yield(&inside, NULL, 0);
    return call;
}

static void move_runs(Extractor *x, const Block *block)
{
    for (Op *op = block->first; op; op = op->next) {
        int device = owner_of(x, op);
        for (int i = 0; device == HOST && i < 2 && op->regions[i]; i++)
            move_runs(x, op->regions[i]);
        if (device < 0)
            continue;

        const Op *last = op;
        for (const Op *next = op->next; next && join_owners(device, owner_of(x, next)) == device; next = next->next)
            if (owner_of(x, next) == device)
                last = next;
        op = move_run(x, op, last, device);
    }
}

/* ---- Connecting them ---- */

static Value *like(Value *copy, const Value *original)
{
    copy->name = original->name;
    copy->device = original->device;
    return copy;
}

/* A device function's value, as its caller sees it. */
static Value *export_value(Extractor *x, Value *value)
{
    Value *result = map_get(&x->results, value);
    if (!result) {
        Func *func = value_block(value)->func;
        vec_push(&x->module->arena, &func->results, value->type);
        op_add_operand(x->module, func->body->last, value);
        result = like(op_add_result(x->module, map_get(&x->calls, func), value->type), value);
        map_put(&x->results, value, result);
    }
    return result;
}

/* A host function's value, as a device function sees it. */
static Value *import_value(Extractor *x, Value *value, const Func *func)
{
    Value *parameter = map_get(&x->parameters, value);
    if (!parameter || parameter->block != func->body) {
        op_add_operand(x->module, map_get(&x->calls, func), value);
        parameter = like(block_add_arg(x->module, func->body, value->type), value);
        map_put(&x->parameters, value, parameter);
    }
    return parameter;
}

static void connect(Extractor *x, const Func *func)
{
    FOR_EACH_NESTED_OP (op, func->body) {
        for (int i = 0; i < op->operands.count; i++) {
            Value *value = op->operands.at[i];
            if (value_is_constant(value) || value_block(value)->func == func)
                continue;
            if (map_get(&x->calls, value_block(value)->func))
                value = export_value(x, value);
            op->operands.at[i] = map_get(&x->calls, func) ? import_value(x, value, func) : value;
        }
        if (op->callee && map_get(&x->calls, op->callee))
            connect(x, op->callee);
    }
}

void partition_extract_functions(Partition *p)
{
    Extractor x = {.module = p->module};
    x.owners = x.parameters = x.results = x.calls = (Map){.arena = p->arena};

    for (int i = 0, count = p->module->funcs.count; i < count; i++) {
        const Func *func = p->module->funcs.at[i];
        move_runs(&x, func->body);
        connect(&x, func);
    }
}
