/* Loads and stores in vector loops, each by the quickest means that its lanes' addresses allow. */
#include "backend/llvm/copy.h"
#include "backend/llvm/elementwise.h"
#include "backend/llvm/vector/lane_arrays.h"
#include "backend/llvm/vector/lanes.h"

enum { MOST_SHUFFLED_STRIDE = 4 };

LLVMValueRef offset_lanes(Emitter *e, Item *view, const Item *index, LLVMValueRef stride)
{
    if (is_vector(index)) {
        LLVMValueRef spread = index->value;
        if (!llvm_equals(stride, 1))
            spread = LLVMBuildMul(e->builder, spread, emit_splat(e, stride, llvm_lanes(spread)), "");
        view->spread = view->spread ? LLVMBuildAdd(e->builder, view->spread, spread, "") : spread;
        return llvm_i64(e, 0);
    }
    if (index->step) {
        LLVMValueRef step = emit_mul(e, index->step, stride);
        view->step = view->step ? emit_add(e, view->step, step) : step;
    }
    return emit_mul(e, index->value, stride);
}

static LLVMValueRef shuffle(Emitter *e, LLVMValueRef x, LLVMValueRef y, LLVMValueRef picks)
{
    return LLVMBuildShuffleVector(e->builder, x, y ? y : LLVMGetPoison(LLVMTypeOf(x)), picks, "");
}

/* Vectors of one type, end to end, and padded to a power of two of them. It overwrites `parts`. */
static LLVMValueRef concatenate(Emitter *e, LLVMValueRef *parts, int count)
{
    for (; count > 1; count = (count + 1) / 2) {
        LLVMValueRef both = llvm_series(e->i32, 0, 1, 2 * llvm_lanes(parts[0]));
        for (int k = 0; k < count; k += 2)
            parts[k / 2] = shuffle(e, parts[k], k + 1 < count ? parts[k + 1] : NULL, both);
    }
    return parts[0];
}

/* Loads all that lies between the lanes' elements. The last vector is moved back, so as not to pass the last element.
 */
static LLVMValueRef load_and_shuffle(Emitter *e, const Strided *view, int stride)
{
    int lanes = e->frame->lanes, last_start = (stride - 1) * lanes;
    LLVMValueRef parts[MOST_SHUFFLED_STRIDE], picks[MOST_SHUFFLED_LANES];
    for (int k = 0; k < stride; k++) {
        int start = k < stride - 1 ? k * lanes : last_start - (stride - 1);
        parts[k] = emit_load(e, view->dtype, lanes, emit_offset(e, view->dtype, view->data, llvm_i64(e, start)), NULL);
    }
    for (int lane = 0; lane < lanes; lane++)
        picks[lane] = llvm_i32(e, lane * stride < last_start ? lane * stride : lane * stride + stride - 1);
    return shuffle(e, concatenate(e, parts, stride), NULL, LLVMConstVector(picks, lanes));
}

static LLVMValueRef load_reversed(Emitter *e, const Strided *view)
{
    int lanes = e->frame->lanes;
    LLVMValueRef backwards = llvm_series(e->i32, lanes - 1, -1, lanes);
    LLVMValueRef mask = e->frame->mask ? shuffle(e, e->frame->mask, NULL, backwards) : NULL;
    LLVMValueRef last = emit_offset(e, view->dtype, view->data, llvm_i64(e, 1 - lanes));
    return shuffle(e, emit_load(e, view->dtype, lanes, last, mask), NULL, backwards);
}

static LLVMValueRef load_one_by_one(Emitter *e, const Strided *view, LLVMValueRef step)
{
    LLVMValueRef vector = LLVMGetPoison(llvm_type(e, view->dtype, e->frame->lanes));
    for (int lane = 0; lane < e->frame->lanes; lane++) {
        LLVMValueRef address = emit_offset(e, view->dtype, view->data, emit_mul(e, step, llvm_i64(e, lane)));
        LLVMValueRef element = emit_load(e, view->dtype, 1, address, NULL);
        vector = LLVMBuildInsertElement(e->builder, vector, element, llvm_i32(e, lane), "");
    }
    return vector;
}

static LLVMValueRef lane_addresses(Emitter *e, const Item *view)
{
    LLVMValueRef offsets = view->spread;
    if (view->step)
        offsets = offsets ? LLVMBuildAdd(e->builder, offsets, emit_ramp(e, view->step), "") : emit_ramp(e, view->step);
    return emit_offset(e, view->tensor.dtype, view->tensor.data, offsets);
}

/* Lanes that are not in use read a constant, which needs no branch for each. */
static LLVMValueRef gather(Emitter *e, const Item *view)
{
    LLVMValueRef addresses = lane_addresses(e, view);
    if (e->frame->mask) {
        LLVMValueRef harmless = emit_splat(e, emit_constant_data(e, llvm_i64(e, 0)), e->frame->lanes);
        addresses = LLVMBuildSelect(e->builder, e->frame->mask, addresses, harmless, "");
    }
    return emit_gather(e, view->tensor.dtype, addresses);
}

static bool can_mask(const Emitter *e, DType dtype)
{
    return e->target->has_masks && dtype_bytes(dtype) >= (int)sizeof(int32_t);
}

static bool is_private_vector(const Item *view)
{
    return view->is_private && !view->spread && (!view->step || llvm_equals(view->step, 1));
}

LLVMValueRef emit_load_lanes(Emitter *e, const Item *view)
{
    const Strided *tensor = &view->tensor;
    LLVMValueRef mask = e->frame->mask;
    if (is_private_vector(view))
        return emit_load(e, tensor->dtype, e->frame->lanes, tensor->data, NULL);
    int64_t step = 0;
    bool is_known = !view->spread && (!view->step || llvm_is_known(view->step, &step));

    if (is_known && step == 0)
        return emit_load(e, tensor->dtype, 1, tensor->data, NULL);
    bool is_contiguous = is_known && (step == 1 || step == -1);
    e->frame->masks_cost |= !is_contiguous || !can_mask(e, tensor->dtype);
    if (is_contiguous && (!mask || can_mask(e, tensor->dtype)))
        return step == 1 ? emit_load(e, tensor->dtype, e->frame->lanes, tensor->data, mask) : load_reversed(e, tensor);
    if (mask || view->spread)
        return gather(e, view);
    if (is_known && step > 1 && step <= MOST_SHUFFLED_STRIDE)
        return load_and_shuffle(e, tensor, (int)step);
    return load_one_by_one(e, tensor, view->step);
}

LLVMValueRef lanes_of_element(Emitter *e, const Value *value, int element)
{
    Item item = item_of(e, value);
    if (type_is_array(value->type)) {
        item.tensor.data = tensor_element(e, &item.tensor, element);
        item = (Item){.value = emit_load_lanes(e, &item)};
    }
    return spelled_out(e, &item);
}

static void store_interleaved(Emitter *e, const Value *value, const Sink *sink, LLVMValueRef address)
{
    int lanes = e->frame->lanes, count = (int)type_element_count(value->type);
    LLVMValueRef *parts = arena_array(e->arena, LLVMValueRef, count), mask = e->frame->mask;
    LLVMValueRef picks[MOST_SHUFFLED_LANES], owners[MOST_SHUFFLED_LANES];
    for (int k = 0; k < count; k++)
        parts[k] = lanes_of_element(e, value, k);
    for (int k = 0; k < lanes * count; k++) {
        picks[k] = llvm_i32(e, k % count * lanes + k / count);
        owners[k] = llvm_i32(e, k / count);
    }
    if (mask)
        e->frame->mask = shuffle(e, mask, NULL, LLVMConstVector(owners, lanes * count));
    emit_put(e, shuffle(e, concatenate(e, parts, count), NULL, LLVMConstVector(picks, lanes * count)), sink, address);
    e->frame->mask = mask;
}

LLVMValueRef emit_fold_lanes(Emitter *e, LLVMValueRef vector, Combiner combiner, DType dtype, int lanes)
{
    for (int half = llvm_lanes(vector) / 2; half >= lanes; half /= 2) {
        LLVMValueRef halves[2];
        for (int k = 0; k < 2; k++)
            halves[k] = half == 1 ? LLVMBuildExtractElement(e->builder, vector, llvm_i32(e, k), "")
                                  : shuffle(e, vector, NULL, llvm_series(e->i32, (int64_t)k * half, 1, half));
        vector = emit_combine(e, combiner, dtype, halves[0], halves[1]);
    }
    return vector;
}

void emit_put_lanes(Emitter *e, LLVMValueRef value, const Item *place, Combiner combiner)
{
    DType dtype = place->tensor.dtype;
    LLVMValueRef mask = e->frame->mask, address = place->tensor.data;
    int lanes = e->frame->lanes;
    bool is_shared = !place->step && !place->spread;
    if (llvm_lanes(value) < lanes)
        value = emit_splat(e, value, lanes);
    if (is_shared && mask)
        value = LLVMBuildSelect(e->builder, mask, value, emit_splat(e, llvm_identity(e, combiner, dtype), lanes), "");
    if (is_shared)
        value = emit_fold_lanes(e, value, combiner, dtype, 1);
    if (combiner != COMBINE_STACK)
        value = emit_combine(e, combiner, dtype, emit_load_lanes(e, place), value);

    if (is_shared || is_private_vector(place)) {
        if (!is_shared && mask && !place->is_new)
            value = LLVMBuildSelect(e->builder, mask, value, emit_load_lanes(e, place), "");
        emit_store(e, dtype, value, address, NULL);
    } else if (!place->spread && llvm_equals(place->step, 1)) {
        e->frame->masks_cost |= !can_mask(e, dtype);
        emit_store(e, dtype, value, address, mask);
    } else {
        e->frame->masks_cost = true;
        emit_scatter(e, dtype, value, lane_addresses(e, place), mask);
    }
}

void emit_store_lanes(Emitter *e, const Value *value, const Sink *sink, LLVMValueRef index)
{
    Item row = {.step = e->frame->lanes > 1 ? sink->tensor.strides[0] : NULL,
                .tensor = tensor_row(e, &sink->tensor, index)};
    int64_t count = type_element_count(value->type);
    if (row.step && row.tensor.dense && count > 1 && count <= MOST_TINY_ELEMENTS && llvm_equals(row.step, count)) {
        e->frame->masks_cost = true;
        store_interleaved(e, value, sink, row.tensor.data);
    } else {
        emit_copy_lanes(e, value, &row, sink->combiner);
    }
}
