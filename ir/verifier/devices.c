/* Checks that no value is made or used on the wrong device; ir/devices.h has the rules. */
#include "ir/devices.h"

#include "ir/verifier/verifier.h"

/* `role` and `index` say which of the current op's values it is. */
static void require_on(Verifier *v, const char *role, int index, const Value *value, int device)
{
    REQUIRE(v, device == ANYWHERE || value->device == device || value_is_constant(value),
            "%s %d is on %s, but must be on %s", role, index, device_text(&v->arena, value->device),
            device_text(&v->arena, device));
}

static void require_all_on(Verifier *v, const char *role, const Values *values, int device)
{
    for (int i = 0; i < values->count; i++)
        require_on(v, role, i, values->at[i], type_is_placed(values->at[i]->type) ? device : HOST);
}

static void verify_kernel(Verifier *v, const Op *map, int device)
{
    require_all_on(v, "result", &map->results, device);
    FOR_EACH_NESTED_OP (op, map->regions[0]) {
        v->op = op;
        REQUIRE(v, !op_needs_host(op) && !op_has(op, FX_TRANSFERS), "it cannot run in a kernel");
        for (int i = 0; i < op->operands.count; i++) {
            const Value *value = op->operands.at[i];
            if (type_is_placed(value->type))
                require_on(v, "operand", i, value, launch_device(value, device));
        }
        require_all_on(v, "result", &op->results, device);
        if (op->regions[0])
            require_all_on(v, "argument", &op->regions[0]->args, device);
    }
}

static void verify_launch(Verifier *v, const Op *op)
{
    int device = op_is_kernel(op) ? op->regions[0]->args.at[0]->device : op->results.at[0]->device;
    REQUIRE(v, device == HOST || device == v->func->device, "it runs on device %d, in a function for %s", device,
            device_text(&v->arena, v->func->device));
    if (op_is_kernel(op))
        verify_kernel(v, op, device);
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

static void verify_crossing(Verifier *v, const Op *op)
{
    const int64_t *id = &op->ints.at[0];
    int far = (int)op->ints.at[1];
    if (op->code == OP_SEND) {
        const Value *sent = op->operands.at[0];
        require_on(v, "operand", 0, sent, sent->device == HOST ? HOST : far);
        map_put_bytes(&v->transfers, id, sizeof *id, sent);
    } else {
        const Value *sent = map_get_bytes(&v->transfers, id, sizeof *id);
        require_on(v, "result", 0, op->results.at[0], sent->device == HOST ? far : HOST);
    }
}

static void verify_placement(Verifier *v, const Block *block)
{
    FOR_EACH_OP (op, block) {
        v->op = op;
        for (int i = 0; i < op->results.count; i++)
            require_on(v, "result", i, op->results.at[i], result_device(op, i));
        for (int i = 0; i < op->operands.count; i++)
            require_on(v, "operand", i, op->operands.at[i], operand_device(op, i));

        if (op_has(op, FX_TRANSFERS))
            verify_crossing(v, op);
        if (op->code == OP_LOOP)
            require_on(v, "argument", 0, op->regions[0]->args.at[0], HOST);
        if (op_is_kernel(op) || op_computes(op)) {
            verify_launch(v, op);
            continue;
        }
        for (int r = 0; r < 2 && op->regions[r]; r++)
            verify_placement(v, op->regions[r]);
    }
}

void verify_devices(Verifier *v)
{
    const Block *body = v->func->body;
    /* C knows only the host's memory. */
    if (func_is_root(v->module, v->func)) {
        require_all_on(v, "parameter", &body->args, HOST);
        v->op = body->last;
        require_all_on(v, "operand", &body->last->operands, HOST);
    }
    verify_placement(v, body);
}
