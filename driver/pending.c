/* Weak stand-ins that let single passes be run until passes/pipeline.c exists. Delete this file then. */
#include "ir/verify.h"
#include "passes/pipeline.h"

#pragma weak pass_forward_variables
#pragma weak pass_partition
#pragma weak pass_erase_transfers
#pragma weak pass_print_effects
#pragma weak pass_ownership

static void verify(PassContext *context)
{
    verify_module(context->module, context->diags);
}

__attribute__((weak)) const Pass all_passes[] = {
    {"forward-variables", "", pass_forward_variables},
    {"partition", "", pass_partition},
    {"erase-transfers", "", pass_erase_transfers},
    {"print-effects", "", pass_print_effects},
    {"ownership", "", pass_ownership},
    {"verify", "", verify},
    {0},
};

__attribute__((weak)) const Pass *pass_find(const char *name)
{
    const Pass *pass = all_passes;
    while (pass->name && __builtin_strcmp(pass->name, name) != 0)
        pass++;
    return pass->name ? pass : NULL;
}

__attribute__((weak)) bool pass_run(PassContext *context, const Pass *pass, const PassHooks *hooks)
{
    hooks->before(hooks->data, pass);
    module_summarise(context->module);
    pass->run(context);
    return hooks->after(hooks->data, pass);
}

__attribute__((weak)) bool pipeline_run(PassContext *context, Goal goal, const PassHooks *hooks)
{
    (void)context, (void)goal, (void)hooks;
    return true;
}
