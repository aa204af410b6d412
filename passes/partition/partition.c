/* Divides a program between the host and the devices. For the CPU no step reorders or rewrites an op, so erase.c can
 * undo it all. */
#include "passes/partition/partition.h"
#include "passes/rewrite.h"

void op_replace_with_body(Op *op, Block *body, Map *replacements)
{
    for (int i = 0; i < op->results.count; i++)
        map_put(replacements, op->results.at[i], body->last->operands.at[i]);
    while (body->first != body->last)
        op_move(body->first, op->block, op);
    op_remove(op);
}

static void dissolve_on(const Block *block, Map *replacements)
{
    FOR_EACH_OP (op, block) {
        replace_operands(replacements, op);
        if (!op->regions[0])
            continue;
        for (int i = 0; i < 2 && op->regions[i]; i++)
            dissolve_on(op->regions[i], replacements);
        if (op->code == OP_ON)
            op_replace_with_body(op, op->regions[0], replacements);
    }
}

/* The standard pipeline always passes this, but -passes can name any order, and text can hold anything. */
static bool check_ready(const PassContext *context)
{
    const Module *module = context->module;

    for (int i = 0; i < module->funcs.count; i++) {
        FOR_EACH_NESTED_OP (op, module->funcs.at[i]->body) {
            if (op_has(op, IS_DERIVATIVE))
                diag_error(context->diags, op->loc, "'partition' must run after 'autodiff'");
            else if (module->is_owned)
                diag_error(context->diags, op->loc, "'partition' must run before 'ownership'");
            else if (op_has(op, FX_TRANSFERS))
                diag_error(context->diags, op->loc, "a module with transfers of its own needs 'stage=partitioned'");
            else
                continue;
            return false;
        }
    }
    return true;
}

void pass_partition(PassContext *context)
{
    Module *module = context->module;
    if (!check_ready(context))
        return;

    Partition p = {.module = module, .arena = context->scratch, .diags = context->diags};
    p.accelerator = module->is_lowered ? context->accelerator : NULL;
    Map replacements = p.work = p.sites = p.fields = p.scalar_ops = (Map){.arena = context->scratch};

    module_summarise(module);
    partition_choose_sites(&p);
    partition_place_values(&p);
    partition_insert_transfers(&p, context->remark_transfers ? context->diags : NULL);
    for (int i = 0; i < module->funcs.count; i++)
        dissolve_on(module->funcs.at[i]->body, &replacements);
    for (int i = 0; i < module->funcs.count && p.accelerator; i++)
        if (!module->funcs.at[i]->is_extern)
            partition_box_scalars(&p, module->funcs.at[i]);
    partition_extract_functions(&p);

    module->stage = STAGE_PARTITIONED;
    module_summarise(module);
}
