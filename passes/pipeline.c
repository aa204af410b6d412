/* Every pass, and the order in which they run. */
#include "passes/pipeline.h"

#include <string.h>

/* The driver verifies after any pass that the user names, so this one has nothing left to do. */
static void pass_verify(PassContext *context)
{
    (void)context;
}

/* The kinds of module. */
enum {
    SOURCE = 1 << STAGE_SOURCE,
    FLAT = 1 << STAGE_FLAT,
    PARTITIONED = 1 << STAGE_PARTITIONED,
    WHOLE = 1 << 3,
    LOWERED = 1 << 4,
    UNOWNED = 1 << 5,
    OWNED = 1 << 6,
    DERIVING = 1 << 7,
    PLACED = 1 << 8,
    LATE = LOWERED | PLACED | OWNED, /* for the passes on whole tensors */
};

static const char *const kind_names[] = {
    "has not been through 'autodiff'",
    "is at stage 'flat'",
    "is partitioned",
    "is not lowered",
    "is lowered",
    "is not owned",
    "is owned",
    "takes a derivative",
    "has values on a device",
};

static unsigned kinds_of(const Module *module)
{
    unsigned kinds =
        1U << module->stage | (module->is_lowered ? LOWERED : WHOLE) | (module->is_owned ? OWNED : UNOWNED);
    for (int i = 0; i < module->funcs.count && module->stage != STAGE_FLAT; i++) {
        FOR_EACH_NESTED_OP (op, module->funcs.at[i]->body) {
            kinds |= op_has(op, IS_DERIVATIVE) ? DERIVING : 0;
            kinds |= op->results.count && op->results.at[0]->device != HOST ? PLACED : 0;
        }
    }
    return kinds;
}

const Pass all_passes[] = {
    {"label-values", pass_label_values, OWNED, "have values remember the variables that hold them"},
    {"check-activity", pass_check_activity, 0, "report what cannot be differentiated"},
    {"deabstract", pass_deabstract, OWNED, "inline calls, within a budget"},
    {"autodiff", pass_autodiff, FLAT | PARTITIONED | OWNED, "generate f.vjp, f.pullback and f.jvp"},
    {"check-nan", pass_check_nan, PLACED | OWNED, "guard each float operation against making a NaN"},
    {"simplify", pass_simplify, OWNED, "fold, hoist, merge and delete ops"},
    {"forward-variables", pass_forward_variables, OWNED, "replace reads of variables by the values written"},
    {"learn-sizes", pass_learn_sizes, OWNED, "find the sizes that loops and lists preserve"},
    {"batch", pass_batch, LATE, "turn comprehensions of products, and stencils, into ops on whole tensors"},
    {"check-rows", pass_check_rows, LATE, "check a comprehension's count once, in place of each of its indices"},
    {"unroll-loops", pass_unroll_loops, LATE, "spell out short loops of scalar code"},
    {"scalarise", pass_scalarise, LATE, "turn tiny tensors into scalars"},
    {"wavefront", pass_wavefront, LATE, "fill a table by diagonals, whose cells are independent"},
    {"split-batch", pass_split_batch, FLAT | PARTITIONED | LATE,
     "give each part of a batch its own copy of a loop of small products"},
    {"merge-reruns", pass_merge_reruns, SOURCE | LATE,
     "merge a loop with the copy that a comprehension's derivative runs"},
    {"choose-products", pass_choose_products, SOURCE | LATE,
     "spell each sum of products as a contraction, or as ops that fuse"},
    {"sink-products", pass_sink_products, SOURCE | LATE,
     "turn a sum of products over a loop into one contraction after it"},
    {"serialise-maps", pass_serialise_maps, SOURCE | PARTITIONED | LATE,
     "turn the maps that a GPU needs many launches for into loops"},
    {"partition", pass_partition, PARTITIONED, "place ops on the host and devices, with explicit transfers"},
    {"erase-transfers", pass_erase_transfers, SOURCE | FLAT | OWNED, "merge the CPU device back into the host"},
    {"distribute", pass_distribute, LATE, "move to a map the work of a loop that needs no earlier trip"},
    {"split-rows", pass_split_rows, LATE, "turn contractions and concatenations into maps over rows, for fusion"},
    {"scatter-loops", pass_scatter_loops, SOURCE | PARTITIONED | LATE,
     "turn loops that only accumulate into maps and scatters, for a GPU"},
    {"lower", pass_lower, PLACED | OWNED, "turn tensor ops into maps"},
    {"lower-scatters", pass_lower_scatters, WHOLE | OWNED,
     "turn the scatters that a GPU leaves to its host into loops"},
    {"fuse", pass_fuse, WHOLE | PLACED | OWNED, "merge maps that share data"},
    {"split-folds", pass_split_folds, WHOLE | PARTITIONED | OWNED,
     "cut long folds into parts, for a GPU's many threads"},
    {"hoist-transposes", pass_hoist_transposes, PLACED | OWNED,
     "transpose once the matrices that repeated contractions would"},
    {"unroll-rows", pass_unroll_rows, WHOLE | PLACED | OWNED, "unroll maps over short axes"},
    {"form-fma", pass_form_fma, 0, "fuse products into sums"},
    {"ownership", pass_ownership, DERIVING | OWNED, "place retains, releases and tests for sharing"},
    {"hold-variables", pass_hold_variables, UNOWNED, "keep named tensors readable to the end of their block"},
    {"count-tapes", pass_count_tapes, UNOWNED, "count the bytes that tapes hold"},
    {"print-effects", pass_print_effects, 0, "remark on the order that effects impose"},
    {"verify", pass_verify, 0, "check the IR"},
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
    {"check-rows",        WITH_O},
    {"unroll-loops",      WITH_O_ON_CPU},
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
    {"unroll-loops",      WITH_O_ON_CPU},
    {"scalarise",         WITH_O_AND_HOST},
    {"merge-reruns",      WITH_O_ON_CPU},
    {"choose-products",   WITH_O},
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

static bool run_if_it_applies(PassContext *context, const Pass *pass, const PassHooks *hooks)
{
    hooks->before(hooks->data, pass);
    Arena scratch = {0};
    context->scratch = &scratch;
    if (!(pass->refuses & kinds_of(context->module)))
        pass->run(context);
    context->scratch = NULL;
    arena_free(&scratch);
    return !diag_error_count(context->diags) && hooks->after(hooks->data, pass);
}

bool pass_run(PassContext *context, const Pass *pass, const PassHooks *hooks)
{
    unsigned refused = pass->refuses & kinds_of(context->module);
    if (refused)
        diag_warning(context->diags, (Loc){0}, "'%s' does nothing to a module that %s", pass->name,
                     kind_names[__builtin_ctz(refused)]);
    return run_if_it_applies(context, pass, hooks);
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
        if (applies[step->when] && !run_if_it_applies(context, pass_find(step->pass), hooks))
            return false;
    return true;
}

/* A module that was read in partitioned is placed afresh. */
static bool make_kernels(PassContext *context, const PassHooks *hooks)
{
    Module *module = context->module;
    if (module->stage == STAGE_PARTITIONED && !run_if_it_applies(context, pass_find("erase-transfers"), hooks))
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
