/* What -g does to the IR. It must change no result, so no `debug` op may get in an optimisation's way or keep work
 * alive. With -O they leave the IR at once, and their values remember them for as long as those last. Without it they
 * stay in place, and go when their values do; see remove_dead_code. */
#include "ir/labels.h"
#include "ir/ownership.h"
#include "passes/passes.h"
#include "passes/uses.h"

/* ---- label-values ---- */

static void label_values(const PassContext *context, const Func *func)
{
    Vec(Op *) ops = {0};
    Map assignments = {.arena = context->scratch};
    FOR_EACH_NESTED_OP (op, func->body) {
        if (op->code == OP_DEBUG) {
            const char *key = debug_variable_key(context->scratch, op);
            map_put_string(&assignments, key, map_get_string(&assignments, key) ? (void *)func : op);
            vec_push(context->scratch, &ops, op);
        }
    }
    FOR_EACH (op, ops) {
        Value *value = op->operands.at[0];
        Label label = debug_label(op);
        label.is_reassigned = map_get_string(&assignments, debug_variable_key(context->scratch, op)) != op;
        if (!label.is_reassigned || !value->labels) /* a var that only starts as another's value would soon be wrong */
            value_add_label(context->module, value, label);
        if (context->optimise)
            op_remove(op);
    }
}

void pass_label_values(PassContext *context)
{
    for (int i = 0; i < context->module->funcs.count; i++)
        label_values(context, context->module->funcs.at[i]);
}

/* ---- hold-variables ---- */

static bool is_second_count(const Value *value)
{
    return value_op(value, OP_RETAIN) || value_op(value, OP_LIST_GET) || value_op(value, OP_VAR_READ) ||
           value_op(value, OP_VAR_PEEK);
}

/* A tensor that is shared is left to die on time, since holding it would make the other owner's update copy. */
static void hold_variables(const PassContext *context, const Func *func)
{
    Map shown = {.arena = context->scratch}, shared = shown;
    Vec(Op *) releases = {0};
    FOR_EACH_NESTED_OP (op, func->body) {
        Value *value = op->operands.count ? op->operands.at[0] : NULL;
        if (!value || !type_is_array(value->type) || value_is_constant(value))
            continue;
        if (op->code == OP_DEBUG)
            map_put(&shown, view_base(op->operands.at[0]), op);
        if (op->code == OP_RETAIN)
            map_put(&shared, view_base(value), op);
        if (op->code == OP_RELEASE)
            vec_push(context->scratch, &releases, op);
    }
    for (int i = 0; i < releases.count; i++) {
        Op *release = releases.at[i], *end = release->block->last;
        const Value *value = release->operands.at[0];
        if ((value->labels || map_get(&shown, value)) && !map_get(&shared, value) && !is_second_count(value)) {
            op_move(release, end->block, end);
            release->loc = end->loc;
        }
    }
}

void pass_hold_variables(PassContext *context)
{
    for (int i = 0; i < context->module->funcs.count; i++)
        hold_variables(context, context->module->funcs.at[i]);
}
