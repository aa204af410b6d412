/* Items, dense tensors, cells and checks. */
#include "backend/llvm/frame.h"

#include "runtime/object.h"

#include <assert.h>
#include <stddef.h>

enum { STACK_BYTES_FOR_ARRAYS = 128 << 10 };

void frame_begin(Emitter *e, bool repeats)
{
    Map empty = {.arena = e->arena};
    e->frame = arena_new(e->arena, Frame);
    *e->frame = (Frame){
        .items = empty,
        .sinks = empty,
        .emitted_early = empty,
        .absorbed = empty,
        .prefetches = empty,
        .repeats = repeats,
        .vectorises = e->optimise,
        .stack_left = STACK_BYTES_FOR_ARRAYS,
    };
}

LLVMValueRef llvm_scalar(const Emitter *e, DType dtype, Scalar scalar)
{
    LLVMTypeRef type = llvm_type(e, dtype, 1);
    if (dtype_is_half(dtype)) {
        uint16_t bits;
        scalar_store(dtype, &bits, 0, scalar);
        return llvm_int(type, bits);
    }
    return dtype_is_float(dtype) ? llvm_float(type, scalar.f) : llvm_int(type, scalar.i);
}

LLVMTypeRef value_type(const Emitter *e, const Type *type)
{
    return type_is_scalar(type) ? llvm_type(e, type->dtype, 1) : e->ptr;
}

static Item constant_item(Emitter *e, const Value *constant)
{
    if (type_is_scalar(constant->type))
        return (Item){.value = llvm_scalar(e, constant->type->dtype, constant->constant)};
    LLVMValueRef zeros[MAX_RANK];
    for (int axis = 0; axis < MAX_RANK; axis++)
        zeros[axis] = llvm_i64(e, 0);
    return object_item(e, constant->type, LLVMConstNull(e->ptr), zeros);
}

Item item_of(Emitter *e, const Value *value)
{
    if (value_is_constant(value))
        return constant_item(e, value);
    const Item *item = map_get(&e->frame->items, value);
    assert(item);
    return *item;
}

LLVMValueRef value_of(Emitter *e, const Value *value)
{
    return item_of(e, value).value;
}

void bind_item(Emitter *e, const Value *value, Item item)
{
    if (type_is_array(value->type))
        for (int axis = 0; axis < value->type->rank; axis++)
            if (value->type->sizes[axis] != UNKNOWN_SIZE)
                item.tensor.sizes[axis] = llvm_i64(e, value->type->sizes[axis]);
    Item *kept = arena_new(e->arena, Item);
    *kept = item;
    map_put(&e->frame->items, value, kept);
}

void bind_value(Emitter *e, const Value *value, LLVMValueRef scalar_or_object)
{
    bind_item(e, value, (Item){.value = scalar_or_object});
}

/* ---- Tensors ---- */

Strided dense_tensor(Emitter *e, DType dtype, int rank, const LLVMValueRef *sizes, LLVMValueRef data)
{
    assert(rank >= 0 && rank <= MAX_RANK);
    Strided tensor = {.dtype = dtype, .rank = rank, .dense = true, .data = data};
    for (int axis = 0; axis < rank; axis++)
        tensor.sizes[axis] = sizes[axis];
    for (int axis = rank - 1; axis >= 0; axis--)
        tensor.strides[axis] =
            axis == rank - 1 ? llvm_i64(e, 1) : emit_mul(e, tensor.strides[axis + 1], tensor.sizes[axis + 1]);
    return tensor;
}

Item object_item(Emitter *e, const Type *type, LLVMValueRef object, const LLVMValueRef *sizes)
{
    if (!type_is_array(type))
        return (Item){.value = object};
    LLVMValueRef all[MAX_RANK] = {0};
    for (int axis = 0; axis < type->rank; axis++)
        all[axis] = type->sizes[axis] == UNKNOWN_SIZE ? sizes[axis] : llvm_i64(e, type->sizes[axis]);
    LLVMValueRef data = emit_object_data(e, object);
    return (Item){.value = object, .is_whole = true, .tensor = dense_tensor(e, type->dtype, type->rank, all, data)};
}

Strided tensor_row(Emitter *e, const Strided *tensor, LLVMValueRef index)
{
    Strided row = {.dtype = tensor->dtype, .rank = tensor->rank - 1, .dense = tensor->dense};
    row.data = emit_offset(e, tensor->dtype, tensor->data, emit_mul(e, index, tensor->strides[0]));
    for (int axis = 0; axis < row.rank; axis++) {
        row.sizes[axis] = tensor->sizes[axis + 1];
        row.strides[axis] = tensor->strides[axis + 1];
    }
    return row;
}

LLVMValueRef tensor_element(Emitter *e, const Strided *tensor, int64_t index)
{
    LLVMValueRef offset = llvm_i64(e, 0);
    for (int axis = tensor->rank - 1; axis >= 0; axis--) {
        int64_t size = LLVMConstIntGetSExtValue(tensor->sizes[axis]);
        offset = emit_add(e, offset, emit_mul(e, llvm_i64(e, index % size), tensor->strides[axis]));
        index /= size;
    }
    return emit_offset(e, tensor->dtype, tensor->data, offset);
}

LLVMValueRef emit_element_count(Emitter *e, const Strided *tensor)
{
    LLVMValueRef count = llvm_i64(e, 1);
    for (int axis = 0; axis < tensor->rank; axis++)
        count = emit_mul(e, count, tensor->sizes[axis]);
    return count;
}

int64_t known_element_count(const Strided *tensor)
{
    int64_t count = 1, size;
    for (int axis = 0; axis < tensor->rank; axis++) {
        if (!llvm_is_known(tensor->sizes[axis], &size) || size < 0)
            return UNKNOWN_SIZE;
        if (__builtin_mul_overflow(count, size, &count))
            count = INT64_MAX;
    }
    return count;
}

/* ---- Memory ---- */

LLVMValueRef emit_byte_offset(Emitter *e, LLVMValueRef address, int64_t bytes)
{
    return emit_offset(e, DT_U8, address, llvm_i64(e, bytes));
}

LLVMValueRef emit_object_data(Emitter *e, LLVMValueRef object)
{
    return emit_byte_offset(e, object, offsetof(RtObject, data));
}

static LLVMValueRef emit_words(Emitter *e, int64_t bytes)
{
    return emit_variable(e, LLVMArrayType2(e->i64, (bytes + 7) / 8));
}

LLVMValueRef emit_scratch(Emitter *e, int64_t bytes)
{
    Frame *frame = e->frame;
    if (!frame->scratch || bytes > frame->scratch_bytes) {
        frame->scratch_bytes = bytes > 2 * frame->scratch_bytes ? bytes : 2 * frame->scratch_bytes;
        frame->scratch = emit_words(e, frame->scratch_bytes);
    }
    return frame->scratch;
}

LLVMValueRef emit_i64_array(Emitter *e, const LLVMValueRef *values, int count)
{
    LLVMValueRef array = emit_scratch(e, count * (int64_t)sizeof(int64_t));
    for (int i = 0; i < count; i++)
        LLVMBuildStore(e->builder, values[i], emit_offset(e, DT_I64, array, llvm_i64(e, i)));
    return array;
}

static int64_t size_offset(int axis)
{
    return (int64_t)(offsetof(RtCell, sizes) + axis * sizeof(int64_t));
}

int64_t cell_bytes(const Type *type)
{
    return type_is_scalar(type) ? dtype_bytes(type->dtype) : size_offset(type_is_array(type) ? type->rank : 0);
}

LLVMValueRef emit_cell(Emitter *e, const Type *type)
{
    if (type_is_scalar(type))
        return emit_variable(e, type->dtype == DT_BOOL ? e->i8 : value_type(e, type));
    return emit_words(e, cell_bytes(type));
}

static void store_part(Emitter *e, LLVMValueRef value, LLVMValueRef address)
{
    tag_access(e, LLVMBuildStore(e->builder, value, address), MEMORY_CELL);
}

static LLVMValueRef load_part(Emitter *e, LLVMTypeRef type, LLVMValueRef address)
{
    return tag_access(e, LLVMBuildLoad2(e->builder, type, address, ""), MEMORY_CELL);
}

void store_cell(Emitter *e, const Type *type, const Item *item, LLVMValueRef cell)
{
    bool is_bool = LLVMTypeOf(item->value) == e->i1;
    store_part(e, is_bool ? LLVMBuildZExt(e->builder, item->value, e->i8, "") : item->value, cell);
    for (int axis = 0; type_is_array(type) && axis < type->rank; axis++)
        store_part(e, item->tensor.sizes[axis], emit_byte_offset(e, cell, size_offset(axis)));
}

Item load_cell(Emitter *e, const Type *type, LLVMValueRef cell)
{
    if (value_type(e, type) == e->i1)
        return (Item){.value = LLVMBuildTrunc(e->builder, load_part(e, e->i8, cell), e->i1, "")};
    LLVMValueRef sizes[MAX_RANK] = {0};
    for (int axis = 0; type_is_array(type) && axis < type->rank; axis++)
        if (type->sizes[axis] == UNKNOWN_SIZE)
            sizes[axis] = load_part(e, e->i64, emit_byte_offset(e, cell, size_offset(axis)));
    return object_item(e, type, load_part(e, value_type(e, type), cell), sizes);
}

void store_value(Emitter *e, const Value *value, LLVMValueRef cell)
{
    Item item = item_of(e, value);
    store_cell(e, value->type, &item, cell);
}

void load_value(Emitter *e, const Value *value, LLVMValueRef cell)
{
    bind_item(e, value, load_cell(e, value->type, cell));
}

/* ---- Errors ---- */

LLVMValueRef llvm_site(Emitter *e, Loc loc)
{
    LLVMValueRef file = loc.file ? emit_c_string(e, loc.file) : LLVMConstNull(e->ptr);
    return LLVMConstStructInContext(e->context, ARGS(file, llvm_i32(e, loc.line), llvm_i32(e, loc.column)), false);
}

LLVMValueRef emit_site(Emitter *e)
{
    Ops *ops = e->frame->site_ops;
    if (ops) {
        if (ops->count == 0 || vec_last(ops) != e->op)
            vec_push(e->arena, ops, e->op);
        return emit_byte_offset(e, e->frame->site_table, (ops->count - 1) * (int64_t)sizeof(RtSite));
    }
    LLVMValueRef site = llvm_site(e, e->op->loc);
    LLVMValueRef global = map_get(&e->unit->sites, site);
    if (!global) {
        global = emit_constant_data(e, site);
        map_put(&e->unit->sites, site, global);
    }
    return global;
}

static LLVMValueRef mask_bits(Emitter *e, LLVMValueRef mask)
{
    return LLVMBuildBitCast(e->builder, mask, LLVMIntTypeInContext(e->context, llvm_lanes(mask)), "");
}

LLVMValueRef emit_any(Emitter *e, LLVMValueRef mask)
{
    return llvm_lanes(mask) == 1 ? mask : LLVMBuildIsNotNull(e->builder, mask_bits(e, mask), "");
}

void emit_check(Emitter *e, LLVMValueRef holds, const char *message, const LLVMValueRef *shown, int count)
{
    if (e->check) {
        e->check(e, holds, message, shown, count);
        return;
    }
    LLVMValueRef fails = LLVMBuildNot(e->builder, holds, "");
    if (LLVMIsConstant(fails) && LLVMIsNull(fails))
        return;
    if (llvm_lanes(fails) > 1 && e->frame->mask)
        fails = LLVMBuildAnd(e->builder, fails, e->frame->mask, "");

    Conditional failure = emit_if(e, emit_any(e, fails));
    LLVMValueRef *values = arena_array(e->arena, LLVMValueRef, count), lane = NULL;
    if (llvm_lanes(fails) > 1)
        lane = emit_intrinsic(e, "llvm.cttz", ARGS(mask_bits(e, fails), llvm_int(e->i1, 1)));
    for (int i = 0; i < count; i++)
        values[i] = llvm_lanes(shown[i]) > 1 ? LLVMBuildExtractElement(e->builder, shown[i], lane, "") : shown[i];
    LLVMValueRef site = emit_site(e), array = emit_i64_array(e, values, count);
    LLVMValueRef call =
        emit_runtime_call(e, "rt_fail_with", e->void_type, ARGS(site, emit_c_string(e, message), array));
    add_attribute(e, call, LLVMAttributeFunctionIndex, "noreturn");
    add_attribute(e, call, LLVMAttributeFunctionIndex, "cold");
    LLVMBuildUnreachable(e->builder);
    emit_end_if(e, &failure);
}
