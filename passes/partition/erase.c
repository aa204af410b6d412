/* Undoes partitioning for the CPU, whose memory is the host's: the ops stand as they did before, but for `on`. */
#include "passes/partition/partition.h"
#include "passes/rewrite.h"

typedef struct {
    Module *module;
    Map call_counts; /* device function -> how many calls it has */
    Map sent;        /* id -> Value */
    Map replacements;
} Eraser;

/* Partitioning calls each device function once. Any other was written by hand, and becomes an ordinary function. */
static bool is_inlined(const Eraser *e, const Func *func)
{
    return map_get_int(&e->call_counts, func) == 1 && !func->is_recursive && !func->is_extern &&
           !func_is_root(e->module, func);
}

static void move_to_host(const Values *values)
{
    for (int i = 0; i < values->count; i++)
        values->at[i]->device = HOST;
}

static void erase_transfer(Eraser *e, Op *op)
{
    const int64_t *id = &op->ints.at[0];

    if (op->code == OP_SEND)
        map_put_bytes(&e->sent, id, sizeof *id, op->operands.at[0]);
    else
        map_put(&e->replacements, op->results.at[0], map_get_bytes(&e->sent, id, sizeof *id));
    op_remove(op);
}

static void erase_in_block(Eraser *e, const Block *block);

static void erase_call(Eraser *e, Op *call)
{
    Block *body = call->callee->body;

    if (call->callee->copy_of) {
        call->callee = call->callee->copy_of;
    } else if (is_inlined(e, call->callee)) {
        for (int i = 0; i < body->args.count; i++)
            map_put(&e->replacements, body->args.at[i], call->operands.at[i]);
        erase_in_block(e, body);
        op_replace_with_body(call, body, &e->replacements);
    }
}

static void erase_in_block(Eraser *e, const Block *block)
{
    move_to_host(&block->args);
    FOR_EACH_OP (op, block) {
        move_to_host(&op->results);
        replace_operands(&e->replacements, op);
        for (int i = 0; i < 2 && op->regions[i]; i++)
            erase_in_block(e, op->regions[i]);

        if (op->code == OP_UNBOX) {
            op->code = OP_BROADCAST;
            op_add_int(e->module, op, -1);
        }
        if (op_has(op, FX_TRANSFERS))
            erase_transfer(e, op);
        else if (op->callee)
            erase_call(e, op);
    }
}

void pass_erase_transfers(PassContext *context)
{
    Module *module = context->module;
    Eraser e = {.module = module};
    e.call_counts = e.sent = e.replacements = (Map){.arena = context->scratch};

    module_summarise(module);
    for (int i = 0; i < module->funcs.count; i++)
        FOR_EACH_NESTED_OP (op, module->funcs.at[i]->body)
            if (op->callee && op->callee->device != HOST)
                map_put_int(&e.call_counts, op->callee, map_get_int(&e.call_counts, op->callee) + 1);

    int kept = 0;
    FOR_EACH (func, module->funcs) {
        if (func->copy_of || is_inlined(&e, func)) {
            map_put_string(&module->func_names, func->name, NULL);
            continue;
        }
        erase_in_block(&e, func->body);
        func->device = HOST;
        module->funcs.at[kept++] = func;
    }
    module->funcs.count = kept;
    module_summarise(module);
}
