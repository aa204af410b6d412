/* Places everything on the host, which leaves no transfer to make or to erase. */
#include "ir/builder.h"
#include "passes/passes.h"

/* Replaces each `on` with the ops of its region. */
static void dissolve_on(const Block *block, Map *replacements)
{
    FOR_EACH_OP (op, block) {
        for (int i = 0; i < op->operands.count; i++)
            op->operands.at[i] = remap(replacements, op->operands.at[i]);
        for (int i = 0; i < 2 && op->regions[i]; i++)
            dissolve_on(op->regions[i], replacements);
        if (op->code != OP_ON)
            continue;

        const Op *yield = op->regions[0]->last;
        for (int i = 0; i < op->results.count; i++)
            map_put(replacements, op->results.at[i], yield->operands.at[i]);
        while (op->regions[0]->first != yield) {
            Op *inner = op->regions[0]->first;
            op_remove(inner);
            op_insert(inner, op->block, op);
        }
        op_remove(op);
    }
}

void pass_partition(PassContext *context)
{
    Module *module = context->module;
    Map replacements = {.arena = context->scratch};

    for (int i = 0; i < module->funcs.count; i++)
        dissolve_on(module->funcs.at[i]->body, &replacements);
    module->stage = STAGE_PARTITIONED;
}

void pass_erase_transfers(PassContext *context)
{
    (void)context;
}
