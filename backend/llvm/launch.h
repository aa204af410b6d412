/* The host of a GPU. None of these does anything in a program for the CPU. */
#pragma once

#include "backend/llvm/frame.h"

/* Emits a launch, a transfer or a new tensor of the device, and returns whether the op is one of those. Before an op
 * that the user can see happen, it waits for the device. */
bool emit_device_op(Emitter *e, const Op *op);

/* What a run starts and ends with. They come after every launch has been emitted. */
void emit_device_begin(Emitter *e);
void emit_device_finish(Emitter *e);
