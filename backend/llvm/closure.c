/* Closures, and the keys that find equal kernels. */
#include "backend/llvm/closure.h"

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

static bool needs_objects(const Op *op)
{
    if (op->code != OP_MAP)
        return op->code == OP_LOOP;
    FOR_EACH_NESTED_OP (inner, op->regions[0])
        if (inner->code == OP_RETAIN || inner->code == OP_CALL || inner->code == OP_IS_NONE)
            return true;
    return false;
}

void closure_add_inputs(Emitter *e, Closure *closure, const Op *op)
{
    Values inputs = op_captures(e->arena, op);
    Map seen = {.arena = e->arena};
    bool keeps_objects = needs_objects(op);

    for (int k = 0; k < op->operands.count; k++)
        vec_push(e->arena, &inputs, op->operands.at[k]);
    for (int k = 0; k < inputs.count; k++) {
        Value *input = inputs.at[k];
        if (value_is_constant(input) || map_get(&seen, input))
            continue;
        map_put(&seen, input, input);
        Item *item = arena_new(e->arena, Item);
        *item = item_of(e, input);
        if (type_is_array(input->type)) {
            closure_add_tensor(e, closure, &item->tensor);
            item->value = keeps_objects ? item->value : NULL;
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

static void write_values(KeyWriter *writer, const Values *values)
{
    write_number(writer, values->count);
    for (int k = 0; k < values->count; k++) {
        const Value *value = values->at[k];
        write_pointer(writer, value->type);
        write_number(writer, value_is_constant(value) ? (intptr_t)value : -number_of(&writer->values, value));
    }
}

static void write_op(KeyWriter *writer, const Op *op)
{
    write_number(writer, op->code);
    write_pointer(writer, op->callee);
    write_values(writer, &op->operands);
    write_values(writer, &op->results);
    write_number(writer, op->ints.count);
    for (int k = 0; k < op->ints.count; k++)
        write_number(writer, op->ints.at[k]);
    for (const char *c = op->text; c && *c; c++)
        write_number(writer, *c);
    write_number(writer, 0);
    for (int region = 0; region < 2 && op->regions[region]; region++) {
        write_values(writer, &op->regions[region]->args);
        FOR_EACH_OP (inner, op->regions[region])
            write_op(writer, inner);
    }
}

Key closure_key(Emitter *e, const Closure *closure, const Op *op)
{
    KeyWriter writer = {.arena = e->arena, .values.arena = e->arena};
    Map slots = {.arena = e->arena};

    write_values(&writer, &closure->values);
    for (int k = 0; k < closure->items.count; k++) {
        const Item *item = closure->items.at[k];
        write_number(&writer, (item->value != NULL) | item->is_whole << 1 | item->tensor.dense << 2);
    }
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
