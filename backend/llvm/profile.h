/* The code that -profile adds; see runtime/profile.h. Each of these emits nothing without the flag. */
#pragma once

#include "backend/llvm/frame.h"

/* Round a map, a contraction or a loop, whose operands are bound. `sinks` is NULL for a loop. */
LLVMValueRef profile_enter(Emitter *e, const Op *op, const Sink *sinks);
void profile_leave(Emitter *e, LLVMValueRef entered);

/* Calls rt_profile_start or rt_profile_report. */
void profile_call(Emitter *e, const char *name);
