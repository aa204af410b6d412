/* Tells the runtime when each kernel starts and ends, and how much it does. */
#include "backend/llvm/profile.h"

#include "backend/llvm/work.h"

/* An axis that only repeats its elements moves none. */
static LLVMValueRef add_bytes(Emitter *e, LLVMValueRef total, const Strided *tensor)
{
    LLVMValueRef bytes = llvm_i64(e, dtype_bytes(tensor->dtype));
    for (int axis = 0; axis < tensor->rank; axis++)
        if (!llvm_equals(tensor->strides[axis], 0))
            bytes = emit_mul(e, bytes, tensor->sizes[axis]);
    return emit_add(e, total, bytes);
}

/* Each tensor that a kernel reads or writes, once. */
static LLVMValueRef bytes_touched(Emitter *e, const Op *op, const Sink *sinks)
{
    LLVMValueRef total = llvm_i64(e, 0);
    Values inputs = op->code == OP_MAP ? op_captures(e->arena, op) : op->operands;
    for (int k = 0; k < inputs.count; k++) {
        Item item = item_of(e, inputs.at[k]);
        if (type_is_array(inputs.at[k]->type))
            total = add_bytes(e, total, &item.tensor);
    }
    for (int k = 0; k < op->results.count; k++)
        total = add_bytes(e, total, &sinks[k].tensor);
    return total;
}

LLVMValueRef profile_enter(Emitter *e, const Op *op, const Sink *sinks)
{
    if (!e->program->options->profile)
        return NULL;
    LLVMValueRef row = LLVMAddGlobal(e->module, e->ptr, "");
    LLVMSetInitializer(row, LLVMConstNull(e->ptr));
    LLVMSetLinkage(row, LLVMPrivateLinkage);

    Work work = sinks ? estimate_flops(e, op) : (Work){0};
    LLVMValueRef flops = work.exact && !work.is_vague ? work.exact : llvm_float(e->f64, work.is_vague ? 0 : work.guess);
    LLVMValueRef bytes = sinks ? bytes_touched(e, op, sinks) : llvm_i64(e, 0);
    LLVMValueRef site = emit_constant_data(e, llvm_site(e, op->loc)), kind = emit_c_string(e, op_info[op->code].name);
    return emit_runtime_call(
        e, "rt_profile_enter", e->ptr,
        ARGS(row, site, kind, llvm_int(e->i1, op->in_derivative), llvm_int(e->i1, sinks == NULL), flops, bytes));
}

void profile_leave(Emitter *e, LLVMValueRef entered)
{
    if (entered)
        emit_runtime_call(e, "rt_profile_leave", e->void_type, ARGS(entered));
}

void profile_call(Emitter *e, const char *name)
{
    if (e->program->options->profile)
        emit_runtime_call(e, name, e->void_type, NULL, 0);
}
