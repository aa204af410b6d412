/* The passes. passes/pipeline.c has their order. */
#pragma once

#include "ir/ir.h"
#include "support/diagnostics.h"

typedef enum { DEVICE_CPU, DEVICE_DXIL, DEVICE_CUDA } DeviceKind;

/* What a pass may consult. A pass that finds a fault in the user's program reports it to `diags`. */
typedef struct {
    Module *module;
    Diagnostics *diags;
    Arena *scratch; /* released after each pass */
    DeviceKind device;
    struct Accelerator *accelerator; /* ir/launch.h; NULL unless a GPU is to have a host */
    bool optimise;                   /* -O */
    bool debug;                      /* -g */
    bool count_stats;                /* -stats */
    bool remark_transfers;           /* -Rtransfers */
    bool check_nan;                  /* -check-nan */
    bool check_derivatives;          /* -check-derivatives */
} PassContext;

void pass_check_activity(PassContext *context);
void pass_label_values(PassContext *context);
void pass_autodiff(PassContext *context);
void pass_deabstract(PassContext *context);
void pass_simplify(PassContext *context);
void pass_check_nan(PassContext *context);
void pass_batch(PassContext *context);
void pass_check_rows(PassContext *context);
void pass_learn_sizes(PassContext *context);
void pass_unroll_loops(PassContext *context);
void pass_scalarise(PassContext *context);
void pass_wavefront(PassContext *context);
void pass_split_batch(PassContext *context);
void pass_merge_reruns(PassContext *context);
void pass_forward_variables(PassContext *context);
void pass_choose_products(PassContext *context);
void pass_sink_products(PassContext *context);
void pass_serialise_maps(PassContext *context);
void pass_partition(PassContext *context);
void pass_erase_transfers(PassContext *context);
void pass_distribute(PassContext *context);
void pass_split_rows(PassContext *context);
void pass_scatter_loops(PassContext *context);
void pass_lower(PassContext *context);
void pass_lower_scatters(PassContext *context);
void pass_fuse(PassContext *context);
void pass_split_folds(PassContext *context);
void pass_hoist_transposes(PassContext *context);
void pass_unroll_rows(PassContext *context);
void pass_form_fma(PassContext *context);
void pass_ownership(PassContext *context);
void pass_hold_variables(PassContext *context);
void pass_count_tapes(PassContext *context);
void pass_print_effects(PassContext *context);

/* What pass_simplify does to each function. */
void simplify_function(Module *module, Func *func);
