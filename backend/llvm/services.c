/* Calls of the runtime's services, which take each operand as an RtValue; see runtime/service.h. */
#include "backend/llvm/ops.h"
#include "runtime/service.h"

#include <stddef.h>

static void store_field(Emitter *e, LLVMValueRef field, LLVMValueRef value, size_t offset)
{
    LLVMBuildStore(e->builder, field, emit_byte_offset(e, value, (int64_t)offset));
}

static size_t size_field(int axis)
{
    return offsetof(RtValue, sizes) + axis * sizeof(int64_t);
}

/* Fills in an RtValue but for its sizes. A scalar is kept where those would be, and its address is returned. */
static LLVMValueRef describe(Emitter *e, const Type *type, const Item *item, LLVMValueRef value)
{
    bool is_tensor = type->kind == TYPE_TENSOR;
    LLVMValueRef null = LLVMConstNull(e->ptr);
    LLVMValueRef data = type_is_scalar(type) ? emit_byte_offset(e, value, (int64_t)size_field(0)) : null;
    if (item && type_is_array(type))
        data = item->tensor.data;
    store_field(e, item && !is_tensor ? item->value : null, value, offsetof(RtValue, object));
    store_field(e, data, value, offsetof(RtValue, data));
    store_field(e, llvm_i32(e, is_tensor ? (int32_t)type->dtype : 0), value, offsetof(RtValue, dtype));
    store_field(e, llvm_i32(e, is_tensor ? type->rank : 0), value, offsetof(RtValue, rank));
    return data;
}

static void pass_operand(Emitter *e, const Value *operand, LLVMValueRef value)
{
    Item item = item_of(e, operand);
    LLVMValueRef data = describe(e, operand->type, &item, value);
    if (type_is_scalar(operand->type))
        store_cell(e, operand->type, &item, data);
    for (int axis = 0; type_is_array(operand->type) && axis < operand->type->rank; axis++)
        store_field(e, item.tensor.sizes[axis], value, size_field(axis));
}

static Item service_result(Emitter *e, const Type *type, LLVMValueRef value)
{
    if (type_is_scalar(type))
        return load_cell(e, type, emit_byte_offset(e, value, (int64_t)size_field(0)));
    LLVMValueRef sizes[MAX_RANK];
    for (int axis = 0; type_is_array(type) && axis < type->rank; axis++)
        sizes[axis] = LLVMBuildLoad2(e->builder, e->i64, emit_byte_offset(e, value, (int64_t)size_field(axis)), "");
    return object_item(e, type, LLVMBuildLoad2(e->builder, e->ptr, value, ""), sizes);
}

void emit_service(Emitter *e, const Op *op)
{
    int count = op->operands.count;
    LLVMValueRef values = emit_scratch(e, (count + 1) * (int64_t)sizeof(RtValue));
    for (int k = 0; k < count; k++)
        pass_operand(e, op->operands.at[k], emit_byte_offset(e, values, k * (int64_t)sizeof(RtValue)));
    LLVMValueRef result = emit_byte_offset(e, values, count * (int64_t)sizeof(RtValue));
    if (op->results.count)
        describe(e, op->results.at[0]->type, NULL, result);

    const char *name = arena_printf(e->arena, "rt_%s", op_info[op->code].name);
    emit_runtime_call(e, name, e->void_type, ARGS(emit_site(e), values, llvm_i32(e, count), result));
    if (op->results.count)
        bind_item(e, op->results.at[0], service_result(e, op->results.at[0]->type, result));
}

void emit_count(Emitter *e, int stat, LLVMValueRef amount)
{
    if (e->program->options->count_stats && !e->program->options->accelerator)
        emit_runtime_call(e, "rt_stat_add", e->void_type, ARGS(llvm_i32(e, stat), amount));
}
