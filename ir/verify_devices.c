/* Checks that no value is made or used on the wrong device; ir/devices.h has the rules. */
#include "ir/devices.h"

typedef struct {
    const Module *module;
    const Func *func;
    Diagnostics *diags;
    Arena arena;
    Map sends; /* id -> Op */
} Checker;

/* `role` and `index` say which of the values of `name` it is. */
static bool expect_at(Checker *c, Loc loc, const char *name, const char *role, int index, const Value *value,
                      int device)
{
    if (device == ANYWHERE || value->device == device || value_is_constant(value))
        return true;
    diag_error(c->diags, loc, "%s %d of '%s' is on %s, but must be on %s", role, index, name,
               device_text(&c->arena, value->device), device_text(&c->arena, device));
    return false;
}

static bool expect(Checker *c, const Op *op, const char *role, int index, const Value *value, int device)
{
    return expect_at(c, op->loc, op_info[op->code].name, role, index, value, device);
}

static bool expect_all(Checker *c, const Op *op, const char *role, const Values *values, int device)
{
    for (int i = 0; i < values->count; i++)
        if (!expect(c, op, role, i, values->at[i], type_is_placed(values->at[i]->type) ? device : HOST))
            return false;
    return true;
}

static bool check_kernel(Checker *c, const Op *map)
{
    int device = map->regions[0]->args.at[0]->device;

    FOR_EACH_NESTED_OP (op, map->regions[0]) {
        if (op_needs_host(op) || op_has(op, FX_TRANSFERS)) {
            diag_error(c->diags, op->loc, "'%s' cannot run in a kernel", op_info[op->code].name);
            return false;
        }
        for (int i = 0; i < op->operands.count; i++) {
            const Value *value = op->operands.at[i];
            if (type_is_placed(value->type) && !expect(c, op, "operand", i, value, launch_device(value, device)))
                return false;
        }
        if (!expect_all(c, op, "result", &op->results, device) ||
            (op->regions[0] && !expect_all(c, op, "argument", &op->regions[0]->args, device)))
            return false;
    }
    return expect_all(c, map, "result", &map->results, device);
}

/* Where a result must be, for the ops whose operands do not follow their results. */
static int result_device(const Op *op, int index)
{
    if (!type_is_placed(op->results.at[index]->type) || op_has(op, IS_SERVICE))
        return HOST;

    switch (op->code) {
    case OP_GUARD:
    case OP_DIM:
    case OP_IS_NONE:
    case OP_LIST_LEN: return HOST;
    case OP_LOOP: return op->regions[0]->args.at[index]->device;
    case OP_CALL: {
        if (op->callee->is_extern)
            return HOST;
        const Value *returned = op->callee->body->last->operands.at[index];
        return value_is_constant(returned) ? ANYWHERE : returned->device;
    }
    default: return ANYWHERE;
    }
}

static bool check_transfer(Checker *c, const Op *op)
{
    const int64_t *id = &op->ints.at[0];
    if (op->code == OP_SEND) {
        map_put_bytes(&c->sends, id, sizeof *id, op);
        return true;
    }

    const Op *send = map_get_bytes(&c->sends, id, sizeof *id);
    const Value *sent = send->operands.at[0];
    int far = (int)op->ints.at[1];
    return expect(c, send, "operand", 0, sent, sent->device == HOST ? HOST : far) &&
           expect(c, op, "result", 0, op->results.at[0], sent->device == HOST ? far : HOST);
}

static bool check_launch(Checker *c, const Op *op)
{
    int device = op_is_kernel(op) ? op->regions[0]->args.at[0]->device : op->results.at[0]->device;
    if (device == HOST || device == c->func->device)
        return true;
    diag_error(c->diags, op->loc, "this '%s' runs on device %d, in a function for %s", op_info[op->code].name, device,
               device_text(&c->arena, c->func->device));
    return false;
}

static bool check_block(Checker *c, const Block *block);

static bool check_op(Checker *c, const Op *op)
{
    for (int i = 0; i < op->results.count; i++)
        if (!expect(c, op, "result", i, op->results.at[i], result_device(op, i)))
            return false;
    for (int i = 0; i < op->operands.count; i++)
        if (!expect(c, op, "operand", i, op->operands.at[i], operand_device(op, i)))
            return false;

    if (op_has(op, FX_TRANSFERS))
        return check_transfer(c, op);
    if (op_is_kernel(op))
        return check_launch(c, op) && check_kernel(c, op);
    if (op_computes(op))
        return check_launch(c, op);
    if (op->code == OP_LOOP && !expect(c, op, "argument", 0, op->regions[0]->args.at[0], HOST))
        return false;
    for (int i = 0; i < 2 && op->regions[i]; i++)
        if (!check_block(c, op->regions[i]))
            return false;
    return true;
}

static bool check_block(Checker *c, const Block *block)
{
    FOR_EACH_OP (op, block)
        if (!check_op(c, op))
            return false;
    return true;
}

/* C knows only the host's memory. */
static bool check_interface(Checker *c)
{
    const Func *func = c->func;
    if (!func->is_extern && !func_is_root(c->module, func))
        return true;

    for (int i = 0; i < func->body->args.count; i++)
        if (!expect_at(c, func->loc, func->name, "parameter", i, func->body->args.at[i], HOST))
            return false;
    return func->is_extern || expect_all(c, func->body->last, "operand", &func->body->last->operands, HOST);
}

bool verify_devices(const Module *module, const Func *func, Diagnostics *diags)
{
    Checker c = {.module = module, .func = func, .diags = diags};
    c.sends.arena = &c.arena;

    bool ok = check_interface(&c) && check_block(&c, func->body);
    arena_free(&c.arena);
    return ok;
}
