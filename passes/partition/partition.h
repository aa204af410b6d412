/* What the steps of partitioning share. docs/partitioning.md explains them. */
#pragma once

#include "ir/builder.h"
#include "ir/devices.h"
#include "ir/launch.h"
#include "passes/passes.h"

enum { DEFAULT_DEVICE = 0 };

/* What a block does, with its regions and callees. The first three leave out what is under `on host`. */
typedef enum {
    WORK_ELEMENTS = 1 << 0,   /* reads or writes a tensor a few elements at a time */
    WORK_TENSORS = 1 << 1,    /* computes on whole tensors */
    WORK_LARGE = 1 << 2,      /* on some that are not known to be tiny */
    WORK_ON_ARRAYS = 1 << 3,  /* any of those, anywhere */
    WORK_ON_DEVICE = 1 << 4,  /* holds an `on device` */
    WORK_CONTAINERS = 1 << 5, /* uses lists or records */
    WORK_NO_KERNEL = 1 << 6,  /* does what a kernel cannot */
} Work;

typedef struct {
    Module *module;
    Arena *arena;
    Diagnostics *diags;
    Accelerator *accelerator; /* NULL unless the code is lowered for a GPU and its host */
    Map scalar_ops;           /* whether that lacks each */
    Map work;                 /* Block -> Work */
    Map sites;  /* Block -> the device that its work is meant for, HOST, or ANYWHERE if nothing has decided that */
    Map fields; /* pack -> an int for each field: where the record holds it */
} Partition;

/* Fills in `work`. */
void partition_survey(Partition *p);
/* Whether a map has work for a device, but cannot be one kernel. */
bool partition_needs_launches(const Partition *p, const Op *map);
/* For a GPU, a remark that says why it cannot. */
void partition_explain_host_loop(const Partition *p, const Op *map);
/* Fills in `work` and `sites`, marks the kernels, and copies each function that is called at several sites. */
void partition_choose_sites(Partition *p);
/* Gives every value its device, and fills in `fields`. */
void partition_place_values(Partition *p);
/* Copies each value to where its users need it. Explains each copy to `remarks`, unless that is NULL. */
void partition_insert_transfers(Partition *p, Diagnostics *remarks);
/* For a GPU: puts each scalar that it holds between kernels in a tensor. */
void partition_box_scalars(Partition *p, Func *func);
/* Moves each maximal run of one device's work into a function of its own. */
void partition_extract_functions(Partition *p);

/* Whether a map, or an op that computes, has to stay on a GPU's host. A remark says why, where it is tensor work. */
bool partition_finds_obstacle(Partition *p, const Op *op);
/* operand_device, with what only partitioning knows: where records and C want theirs. */
int partition_operand_device(const Partition *p, const Op *op, int operand);
/* The user's own line: ops of the standard modules may have none. */
Loc place_in_source(const Op *op);

/* Whether an op reads or writes a few elements of a tensor, at scalar subscripts. */
bool op_accesses_elements(const Op *op);

/* Puts the ops of `body` in place of `op`, and maps its results to what they yield. */
void op_replace_with_body(Op *op, Block *body, Map *replacements);
