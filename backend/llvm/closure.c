/* What an outlined function takes from its caller: found, compared with that of another, and passed. */
#include "backend/llvm/closure.h"

#include "ir/ownership.h"

void closure_add(Emitter *e, Closure *closure, LLVMValueRef *leaf)
{
    vec_push(e->arena, &closure->leaves, leaf);
}

void closure_add_tensor(Emitter *e, Closure *closure, Strided *tensor)
{
    closure_add(e, closure, &tensor->data);
    for (int axis = 0; axis < tensor->rank; axis++) {
        closure_add(e, closure, &tensor->sizes[axis]);
        closure_add(e, closure, &tensor->strides[axis]);
    }
}

/* What of an array a map needs, as bits. Leaving the rest behind lets one kernel serve several shapes. */
enum { NEEDS_SIZES = 1 << MAX_RANK, NEEDS_OBJECT = NEEDS_SIZES << 1, NEEDS_STRIDES = NEEDS_SIZES - 1 };

static bool is_zero(Emitter *e, const Value *index)
{
    const Item *item = map_get(&e->frame->items, index);
    return item ? llvm_equals(item->value, 0) : value_is_number(index, 0);
}

static int64_t needs_of_use(Emitter *e, const Op *op)
{
    if (op->code != OP_EXTRACT || op_is_view(op))
        return NEEDS_STRIDES | NEEDS_SIZES;
    Index index = op_index(op);
    int64_t needs = 0;
    for (int axis = 0; axis < index.count; axis++)
        needs |= (int64_t)!is_zero(e, index.at[axis].start) << axis;
    return needs;
}

/* Returns what it needs of every array, and adds to `needs` for each. */
static int64_t find_needs(Emitter *e, const Op *op, Map *needs)
{
    if (op->code != OP_MAP)
        return NEEDS_STRIDES | NEEDS_SIZES | (op->code == OP_LOOP ? NEEDS_OBJECT : 0);
    int64_t common = 0;
    FOR_EACH_NESTED_OP (inner, op->regions[0]) {
        if (inner->code == OP_RETAIN || inner->code == OP_CALL || inner->code == OP_IS_NONE)
            common = NEEDS_OBJECT;
        FOR_EACH (operand, inner->operands)
            if (type_is_array(operand->type))
                map_put_int(needs, operand, map_get_int(needs, operand) | needs_of_use(e, inner));
    }
    return common;
}

static void keep_needed(Emitter *e, Item *array, int64_t needs)
{
    for (int axis = 0; axis < array->tensor.rank; axis++) {
        if (!(needs & NEEDS_SIZES))
            array->tensor.sizes[axis] = llvm_i64(e, 0);
        if (!(needs & 1 << axis))
            array->tensor.strides[axis] = llvm_i64(e, 0);
    }
    if (!(needs & NEEDS_SIZES))
        array->is_whole = array->tensor.dense = false;
    if (!(needs & NEEDS_OBJECT))
        array->value = NULL;
}

void closure_add_inputs(Emitter *e, Closure *closure, const Op *op)
{
    Values inputs = op_captures(e->arena, op);
    Map seen = {.arena = e->arena}, needs = seen;
    int64_t common_needs = find_needs(e, op, &needs);

    for (int k = 0; op->code != OP_MAP && k < op->operands.count; k++)
        vec_push(e->arena, &inputs, op->operands.at[k]);
    FOR_EACH (input, inputs) {
        if (value_is_constant(input) || map_get(&seen, input))
            continue;
        map_put(&seen, input, input);
        Item *item = arena_new(e->arena, Item);
        *item = item_of(e, input);
        if (type_is_array(input->type)) {
            keep_needed(e, item, common_needs | map_get_int(&needs, input));
            closure_add_tensor(e, closure, &item->tensor);
        }
        if (item->value)
            closure_add(e, closure, &item->value);
        vec_push(e->arena, &closure->values, input);
        vec_push(e->arena, &closure->items, item);
    }
}

static bool is_baked_in(LLVMValueRef leaf)
{
    return LLVMIsAConstantInt(leaf) && LLVMGetIntTypeWidth(LLVMTypeOf(leaf)) == 64;
}

/* Numbers pointers from 1, in the order in which it meets them. */
static int64_t number_of(Map *numbers, const void *pointer)
{
    if (!map_get_int(numbers, pointer))
        map_put_int(numbers, pointer, numbers->count + 1);
    return map_get_int(numbers, pointer);
}

/* ---- Keys ---- */

typedef struct {
    Arena *arena;
    Key key;
    Map values;
} KeyWriter;

static void write_number(KeyWriter *writer, int64_t number)
{
    vec_push(writer->arena, &writer->key, number);
}

/* Constants, types and functions are interned. */
static void write_pointer(KeyWriter *writer, const void *pointer)
{
    write_number(writer, (intptr_t)pointer);
}

static void write_uses(KeyWriter *writer, const Values *values)
{
    write_number(writer, values->count);
    FOR_EACH (value, *values)
        write_number(writer, value_is_constant(value) ? (intptr_t)value : -number_of(&writer->values, value));
}

static void write_definitions(KeyWriter *writer, const Values *values)
{
    write_uses(writer, values);
    for (int k = 0; k < values->count; k++)
        write_pointer(writer, values->at[k]->type);
}

/* All but its operands and results. */
static void write_op(KeyWriter *writer, const Op *op)
{
    write_number(writer, op->code);
    write_pointer(writer, op->callee);
    write_number(writer, op->ints.count);
    for (int k = 0; k < op->ints.count; k++)
        write_number(writer, op->ints.at[k]);
    for (const char *c = op->text; c && *c; c++)
        write_number(writer, *c);
    write_number(writer, 0);
    for (int region = 0; region < 2 && op->regions[region]; region++) {
        write_definitions(writer, &op->regions[region]->args);
        FOR_EACH_OP (inner, op->regions[region]) {
            write_uses(writer, &inner->operands);
            write_definitions(writer, &inner->results);
            write_op(writer, inner);
        }
    }
}

/* The sizes of an array are among the leaves, if they matter. */
static void write_input(KeyWriter *writer, const Type *type, const Item *item)
{
    write_pointer(writer, type_is_array(type) ? NULL : type);
    write_number(writer, item->tensor.dtype);
    write_number(writer, item->tensor.rank);
    write_number(writer, (item->value != NULL) | item->is_whole << 1 | item->tensor.dense << 2);
}

Key closure_key(Emitter *e, const Closure *closure, const Op *op)
{
    KeyWriter writer = {.arena = e->arena, .values.arena = e->arena};
    Map slots = {.arena = e->arena};

    write_uses(&writer, &closure->values);
    for (int k = 0; k < closure->items.count; k++)
        write_input(&writer, closure->values.at[k]->type, closure->items.at[k]);
    if (op->code != OP_MAP)
        write_uses(&writer, &op->operands);
    write_op(&writer, op);
    for (int k = 0; k < closure->leaves.count; k++) {
        LLVMValueRef leaf = *closure->leaves.at[k];
        write_number(&writer, is_baked_in(leaf));
        write_number(&writer, is_baked_in(leaf) ? LLVMConstIntGetSExtValue(leaf) : number_of(&slots, leaf));
    }
    return writer.key;
}

/* ---- Slots ---- */

static LLVMValueRef slot_address(Emitter *e, LLVMValueRef slots, int64_t number)
{
    return emit_offset(e, DT_I64, slots, llvm_i64(e, number - 1));
}

LLVMTypeRef closure_function_type(const Emitter *e)
{
    return LLVMFunctionType(e->void_type, (LLVMTypeRef[]){e->ptr, e->i64}, 2, false);
}

LLVMValueRef closure_pack(Emitter *e, const Closure *closure)
{
    Map numbers = {.arena = e->arena};
    Vec(LLVMValueRef) passed = {0};
    for (int k = 0; k < closure->leaves.count; k++) {
        LLVMValueRef leaf = *closure->leaves.at[k];
        if (!is_baked_in(leaf) && number_of(&numbers, leaf) > passed.count)
            vec_push(e->arena, &passed, leaf);
    }
    LLVMValueRef slots = emit_scratch(e, passed.count * (int64_t)sizeof(int64_t));
    for (int k = 0; k < passed.count; k++)
        LLVMBuildStore(e->builder, passed.at[k], slot_address(e, slots, k + 1));
    return slots;
}

void closure_open(Emitter *e, const Closure *closure, LLVMValueRef slots)
{
    Map loaded = {.arena = e->arena};
    for (int k = 0; k < closure->leaves.count; k++) {
        LLVMValueRef *leaf = closure->leaves.at[k], theirs = *leaf;
        *leaf = is_baked_in(theirs) ? llvm_i64(e, LLVMConstIntGetSExtValue(theirs)) : map_get(&loaded, theirs);
        if (!*leaf) {
            LLVMValueRef address = slot_address(e, slots, loaded.count + 1);
            *leaf = LLVMBuildLoad2(e->builder, import_type(e, LLVMTypeOf(theirs)), address, "");
            map_put(&loaded, theirs, *leaf);
        }
    }
    for (int k = 0; k < closure->values.count; k++)
        bind_item(e, closure->values.at[k], *closure->items.at[k]);
}
