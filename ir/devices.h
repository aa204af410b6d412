/* The rules of a STAGE_PARTITIONED module: where each op runs, and where it needs its operands. Partitioning
 * establishes them, and the verifier checks them.
 *
 * The host drives. It runs all control flow and knows all sizes, and an op whose result is on a device is a launch
 * there. Only tensors cross, by a `send` and then its `recv` in one block. A list or variable stays on the host, and
 * its `device` is that of the tensors in it. The fields of a record are wherever they were packed. */
#pragma once

#include "ir/ir.h"

enum { ANYWHERE = HOST - 1 };

/* Whether values of the type have a device: tensors, and lists and variables of them. */
bool type_is_placed(const Type *type);

/* Whether an op computes a tensor from the elements of others, which any device can do. */
bool op_computes(const Op *op);
/* Whether an op is a call or a service, which no kernel can hold. A failed assert is just another failed check. */
bool op_needs_host(const Op *op);
/* Why code that handles anything but tensors is no kernel, in a user's words. */
#define USES_HOST_DATA "it uses a list, a record, text, a variable, or a top-level name that is not a constant"
/* A map whose index is on a device is one launch. All that it defines is there, and so is all that it uses from
 * outside, but for scalars of the host. Any other map is a loop that the host runs. */
bool op_is_kernel(const Op *op);
/* Whether an operand of an op that computes is a size or a subscript, rather than elements. */
bool operand_is_control(const Op *op, int operand);

/* Where an op outside any kernel needs an operand to be, or ANYWHERE. A constant is everywhere already. */
int operand_device(const Op *op, int operand);
/* Where a launch on `device` needs a value to be. A scalar of the host is just an argument of the launch. */
int launch_device(const Value *value, int device);

/* "the host", or such as "device 1". */
const char *device_text(Arena *arena, int device);
