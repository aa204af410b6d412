/* Every pass, and the order in which they run. */
#include "passes/pipeline.h"

#include <string.h>

/* The driver verifies after any pass that the user names, so this one has nothing left to do. */
static void pass_verify(PassContext *context)
{
    (void)context;
}

const Pass all_passes[] = {
    {"label-values", "have values remember the variables that hold them", pass_label_values},
    {"check-activity", "report what cannot be differentiated", pass_check_activity},
    {"deabstract", "inline calls, within a budget", pass_deabstract},
    {"autodiff", "generate f.vjp, f.pullback and f.jvp", pass_autodiff},
    {"check-nan", "guard each float operation against making a NaN", pass_check_nan},
    {"simplify", "fold, hoist, merge and delete ops", pass_simplify},
    {"forward-variables", "replace reads of variables by the values written", pass_forward_variables},
    {"learn-sizes", "find the sizes that loops and lists preserve", pass_learn_sizes},
    {"batch", "turn comprehensions of contractions into larger contractions", pass_batch},
    {"scalarise", "turn tiny tensors into scalars", pass_scalarise},
    {"wavefront", "fill a table by diagonals, whose cells are independent", pass_wavefront},
    {"split-batch", "give each part of a batch its own copy of a loop of small products", pass_split_batch},
    {"merge-reruns", "merge a loop with the copy that a comprehension's derivative runs", pass_merge_reruns},
    {"sink-products", "turn a sum of products over a loop into one contraction after it", pass_sink_products},
    {"serialise-maps", "turn the maps that a GPU needs many launches for into loops", pass_serialise_maps},
    {"partition", "place ops on the host and devices, with explicit transfers", pass_partition},
    {"erase-transfers", "merge the CPU device back into the host", pass_erase_transfers},
    {"distribute", "move to a map the work of a loop that needs no earlier trip", pass_distribute},
    {"split-rows", "turn contractions and concatenations into maps over rows, for fusion", pass_split_rows},
    {"scatter-loops", "turn loops that only accumulate into maps and scatters, for a GPU", pass_scatter_loops},
    {"lower", "turn tensor ops into maps", pass_lower},
    {"lower-scatters", "turn the scatters that a GPU leaves to its host into loops", pass_lower_scatters},
    {"fuse", "merge maps that share data", pass_fuse},
    {"split-folds", "cut long folds into parts, for a GPU's many threads", pass_split_folds},
    {"hoist-transposes", "transpose once the matrices that repeated contractions would", pass_hoist_transposes},
    {"unroll-rows", "unroll maps over short axes", pass_unroll_rows},
    {"form-fma", "fuse products into sums", pass_form_fma},
    {"ownership", "place retains, releases and tests for sharing", pass_ownership},
    {"hold-variables", "keep named tensors readable to the end of their block", pass_hold_variables},
    {"count-tapes", "count the bytes that tapes hold", pass_count_tapes},
    {"print-effects", "remark on the order that effects impose", pass_print_effects},
    {"verify", "check the IR", pass_verify},
    {0},
};

typedef enum {
    ALWAYS,
    WITH_O,
    WITH_O_ON_CPU,
    WITH_O_AND_HOST,
    WITH_GPU_HOST,
    WITH_G,
    WITH_G_ALONE,
    WITH_STATS,
    WITH_CHECK_NAN
} When;

typedef struct {
    const char *pass;
    When when;
} Step;

// clang-format off
static const Step to_flat[] = {
    {"label-values",      WITH_G},
    {"check-activity",    ALWAYS},
    {"deabstract",        ALWAYS},
    {"learn-sizes",       WITH_O},
    {"batch",             WITH_O},
    {"scalarise",         WITH_O_AND_HOST},
    {"wavefront",         WITH_O_ON_CPU},
    {"split-batch",       WITH_O_ON_CPU},
    {"autodiff",          ALWAYS},
    {"check-nan",         WITH_CHECK_NAN},
    {0},
};

static const Step to_whole[] = {
    {"deabstract",        ALWAYS},
    {"forward-variables", WITH_O},
    {"learn-sizes",       WITH_O},
    {"scalarise",         WITH_O_AND_HOST},
    {"merge-reruns",      WITH_O_ON_CPU},
    {"sink-products",     WITH_O},
    {0},
};

static const Step partitioning[] = {
    {"partition",         ALWAYS},
    {0},
};

/* A GPU's code is partitioned once it is fused, so that no other pass need know of devices. */
static const Step to_kernels[] = {
    {"scatter-loops",     ALWAYS},
    {"serialise-maps",    WITH_GPU_HOST},
    {"lower",             ALWAYS},
    {"fuse",              WITH_O},
    {"split-folds",       ALWAYS},
    {"partition",         ALWAYS},
    {"lower-scatters",    WITH_GPU_HOST},
    {"form-fma",          WITH_O_AND_HOST},
    {"ownership",         ALWAYS},
    {0},
};

static const Step to_code[] = {
    {"erase-transfers",   ALWAYS},
    {"distribute",        WITH_O},
    {"split-rows",        WITH_O},
    {"lower",             ALWAYS},
    {"fuse",              WITH_O},
    {"hoist-transposes",  WITH_O},
    {"unroll-rows",       WITH_O},
    {"form-fma",          WITH_O},
    {"ownership",         ALWAYS},
    {"hold-variables",    WITH_G_ALONE},
    {"count-tapes",       WITH_STATS},
    {0},
};

static const Step to_interpreter[] = {
    {"erase-transfers",   ALWAYS},
    {"ownership",         ALWAYS},
    {"count-tapes",       WITH_STATS},
    {0},
};
// clang-format on

const Pass *pass_find(const char *name)
{
    for (const Pass *pass = all_passes; pass->name; pass++)
        if (strcmp(pass->name, name) == 0)
            return pass;
    return NULL;
}

bool pass_run(PassContext *context, const Pass *pass, const PassHooks *hooks)
{
    if (hooks && hooks->before)
        hooks->before(hooks->data, pass);
    Arena scratch = {0};
    context->scratch = &scratch;
    pass->run(context);
    context->scratch = NULL;
    arena_free(&scratch);
    return !diag_error_count(context->diags) && (!hooks || !hooks->after || hooks->after(hooks->data, pass));
}

static bool run_steps(PassContext *context, const Step *steps, const PassHooks *hooks)
{
    const bool applies[] = {
        [ALWAYS] = true,
        [WITH_O] = context->optimise,
        [WITH_O_ON_CPU] = context->optimise && context->device == DEVICE_CPU,
        [WITH_O_AND_HOST] =
            context->optimise && (context->device == DEVICE_CPU || context->accelerator), /* a manifest has none */
        [WITH_GPU_HOST] = context->accelerator != NULL,
        [WITH_G] = context->debug,
        [WITH_G_ALONE] = context->debug && !context->optimise,
        [WITH_STATS] = context->count_stats,
        [WITH_CHECK_NAN] = context->check_nan,
    };
    for (const Step *step = steps; step->pass; step++)
        if (applies[step->when] && !pass_run(context, pass_find(step->pass), hooks))
            return false;
    return true;
}

/* A module that was read in partitioned is placed afresh. */
static bool make_kernels(PassContext *context, const PassHooks *hooks)
{
    Module *module = context->module;
    if (module->stage == STAGE_PARTITIONED && !pass_run(context, pass_find("erase-transfers"), hooks))
        return false;
    module->stage = STAGE_FLAT;
    return run_steps(context, to_kernels, hooks);
}

bool pipeline_run(PassContext *context, Goal goal, const PassHooks *hooks)
{
    const Module *module = context->module;
    if (module->is_owned)
        return true;
    if (module->stage == STAGE_SOURCE && !run_steps(context, to_flat, hooks))
        return false;
    bool is_flat = module->stage == STAGE_FLAT && !module->is_lowered;
    if (is_flat && !run_steps(context, to_whole, hooks))
        return false;
    if (goal == GOAL_CODE && context->device != DEVICE_CPU)
        return make_kernels(context, hooks);
    if (is_flat && !run_steps(context, partitioning, hooks))
        return false;
    return goal == GOAL_PARTITIONED || run_steps(context, goal == GOAL_CODE ? to_code : to_interpreter, hooks);
}
