/* The ops on the objects of runtime/object.h: lists, records, strings and variables. The usual case of each is inline.
 */
#include "backend/llvm/ops.h"
#include "runtime/object.h"

#include <assert.h>
#include <stddef.h>
#include <string.h>

/* ---- Objects ---- */

/* The object, or for `none` these many zero bytes, which read as a shared and empty object. */
static LLVMValueRef or_zeros(Emitter *e, LLVMValueRef object, int64_t bytes)
{
    const char *name = arena_printf(e->arena, "none.%lld", (long long)bytes);
    LLVMValueRef zeros = LLVMGetNamedGlobal(e->module, name);
    if (!zeros) {
        zeros = emit_constant_data(e, LLVMConstNull(LLVMArrayType2(e->i8, bytes)));
        LLVMSetValueName2(zeros, name, strlen(name));
        LLVMSetAlignment(zeros, alignof(RtObject));
    }
    return LLVMBuildSelect(e->builder, LLVMBuildIsNull(e->builder, object, ""), zeros, object, "");
}

static LLVMValueRef load_field(Emitter *e, LLVMValueRef header, size_t offset)
{
    LLVMValueRef load = LLVMBuildLoad2(e->builder, e->i64, emit_byte_offset(e, header, (int64_t)offset), "");
    if (offset != offsetof(RtObject, count))
        return tag_access(e, load, MEMORY_LENGTH);
    /* Other threads may change a count, but never to or from 1 while this one holds it. */
    LLVMSetOrdering(load, LLVMAtomicOrderingUnordered);
    LLVMSetAlignment(load, sizeof(int64_t));
    return tag_access(e, load, MEMORY_COUNT);
}

static LLVMValueRef has_one_count(Emitter *e, LLVMValueRef header)
{
    return LLVMBuildICmp(e->builder, LLVMIntEQ, load_field(e, header, offsetof(RtObject, count)), llvm_i64(e, 1), "");
}

LLVMValueRef emit_is_unshared(Emitter *e, LLVMValueRef object)
{
    return has_one_count(e, or_zeros(e, object, sizeof(RtObject)));
}

LLVMValueRef emit_object_length(Emitter *e, LLVMValueRef object)
{
    return load_field(e, or_zeros(e, object, sizeof(RtObject)), offsetof(RtObject, length));
}

static bool is_counted(const Emitter *e, const Item *item)
{
    return item->value && LLVMTypeOf(item->value) == e->ptr && !LLVMIsConstant(item->value);
}

void emit_object_retain(Emitter *e, const Item *item)
{
    if (is_counted(e, item))
        emit_runtime_call(e, "rt_retain", e->ptr, ARGS(item->value));
}

void emit_object_release(Emitter *e, const Item *item)
{
    if (is_counted(e, item))
        emit_runtime_call(e, "rt_release", e->void_type, ARGS(item->value));
}

static LLVMValueRef emit_allocation(Emitter *e, const char *function, LLVMValueRef *args, int count)
{
    LLVMValueRef object = emit_runtime_call(e, function, e->ptr, args, count);
    add_attribute(e, object, LLVMAttributeReturnIndex, "noalias");
    add_attribute(e, object, LLVMAttributeReturnIndex, "nonnull");
    return object;
}

static LLVMValueRef new_object(Emitter *e, int64_t length, int64_t stride, bool nested)
{
    LLVMValueRef args[] = {emit_site(e), llvm_i64(e, length), llvm_i32(e, (int32_t)stride), llvm_int(e->i1, nested)};
    return emit_allocation(e, "rt_object_new", args, 4);
}

LLVMValueRef emit_tensor_object(Emitter *e, const Strided *shape)
{
    int64_t count = known_element_count(shape);
    if (count > 0 && count < INT64_MAX)
        return new_object(e, count, dtype_bytes(shape->dtype), false);
    LLVMValueRef site = emit_site(e), sizes = emit_i64_array(e, shape->sizes, shape->rank);
    return emit_allocation(e, "rt_tensor_new",
                           ARGS(site, llvm_i32(e, dtype_bytes(shape->dtype)), llvm_i32(e, shape->rank), sizes));
}

static LLVMValueRef merge(Emitter *e, LLVMValueRef x, LLVMBasicBlockRef x_from, LLVMValueRef y,
                          LLVMBasicBlockRef y_from)
{
    LLVMValueRef phi = LLVMBuildPhi(e->builder, LLVMTypeOf(x), "");
    LLVMAddIncoming(phi, (LLVMValueRef[]){x, y}, (LLVMBasicBlockRef[]){x_from, y_from}, 2);
    return phi;
}

/* `usual`, unless `is_rare`: then what a runtime function returns. */
static LLVMValueRef call_if_rarely(Emitter *e, LLVMValueRef is_rare, LLVMValueRef usual, const char *function,
                                   LLVMValueRef *args, int count)
{
    LLVMBasicBlockRef before = LLVMGetInsertBlock(e->builder);
    Conditional rare = emit_if_rarely(e, is_rare);
    LLVMValueRef result = emit_runtime_call(e, function, e->ptr, args, count);
    add_attribute(e, result, LLVMAttributeFunctionIndex, "cold");
    LLVMBasicBlockRef called = LLVMGetInsertBlock(e->builder);
    emit_end_if(e, &rare);
    return merge(e, usual, before, result, called);
}

void emit_unique(Emitter *e, const Op *op)
{
    const Value *result = op->results.at[0];
    Item item = item_of(e, op->operands.at[0]);
    if (item.value) {
        LLVMValueRef args[] = {emit_site(e), item.value}, object;
        if (e->optimise)
            object = call_if_rarely(e, LLVMBuildNot(e->builder, emit_is_unshared(e, item.value), ""), item.value,
                                    "rt_unique", args, 2);
        else
            object = emit_runtime_call(e, "rt_unique", e->ptr, args, 2);
        item = object_item(e, result->type, object, item.tensor.sizes);
    }
    bind_item(e, result, item);
}

static LLVMValueRef cell_at(Emitter *e, LLVMValueRef object, LLVMValueRef index, int64_t stride)
{
    LLVMValueRef data = emit_object_data(e, object);
    return emit_offset(e, DT_U8, data, emit_mul(e, index, llvm_i64(e, stride)));
}

static void bind_shared(Emitter *e, const Value *result, LLVMValueRef cell)
{
    Item item = load_cell(e, result->type, cell);
    emit_object_retain(e, &item);
    bind_item(e, result, item);
}

/* Stores an operand in place of what `old` holds, which is `cell` or else zeros. */
static void replace_cell(Emitter *e, const Value *operand, LLVMValueRef cell, LLVMValueRef old)
{
    Item replaced = {0};
    if (!type_is_scalar(operand->type))
        replaced = load_cell(e, type_string(e->program->module), old);
    store_value(e, operand, cell);
    emit_object_release(e, &replaced);
}

/* ---- Lists ---- */

/* A list's cell, or zeros if the index is past `length`. */
static LLVMValueRef cell_or_zeros(Emitter *e, LLVMValueRef list, LLVMValueRef index, LLVMValueRef length,
                                  int64_t stride)
{
    LLVMValueRef null = LLVMConstNull(e->ptr), zeros = or_zeros(e, null, sizeof(RtObject) + sizeof(int64_t[MAX_RANK]));
    LLVMValueRef is_inside = LLVMBuildICmp(e->builder, LLVMIntULT, index, length, "");
    return LLVMBuildSelect(e->builder, is_inside, cell_at(e, list, index, stride), zeros, "");
}

static void emit_list_get(Emitter *e, const Op *op)
{
    const Value *result = op->results.at[0];
    LLVMValueRef list = value_of(e, op->operands.at[0]), index = value_of(e, op->operands.at[1]);
    bind_shared(e, result, cell_or_zeros(e, list, index, emit_object_length(e, list), cell_bytes(result->type)));
}

/* Whether a list can take an element at `index` just as it is. */
static LLVMValueRef is_ready_for(Emitter *e, LLVMValueRef header, LLVMValueRef length, LLVMValueRef index)
{
    LLVMBuilderRef b = e->builder;
    LLVMValueRef has_room =
        LLVMBuildICmp(b, LLVMIntULT, index, load_field(e, header, offsetof(RtObject, capacity)), "");
    LLVMValueRef leaves_no_gap = LLVMBuildICmp(b, LLVMIntULE, index, length, "");
    return LLVMBuildAnd(b, has_one_count(e, header), LLVMBuildAnd(b, has_room, leaves_no_gap, ""), "");
}

static void emit_list_set(Emitter *e, const Op *op)
{
    const Value *element = op->operands.at[2];
    int64_t stride = cell_bytes(element->type);
    bool is_nested = !type_is_scalar(element->type);
    LLVMValueRef list = value_of(e, op->operands.at[0]), index = value_of(e, op->operands.at[1]);
    LLVMValueRef header = or_zeros(e, list, sizeof(RtObject)),
                 length = load_field(e, header, offsetof(RtObject, length));
    LLVMValueRef new_length = emit_max(e, length, emit_add(e, index, llvm_i64(e, 1)));
    LLVMValueRef args[] = {emit_site(e), list, new_length, llvm_i32(e, (int32_t)stride), llvm_int(e->i1, is_nested)};

    if (e->optimise) {
        LLVMValueRef must_grow = LLVMBuildNot(e->builder, is_ready_for(e, header, length, index), "");
        list = call_if_rarely(e, must_grow, list, "rt_list_resize", args, 5);
        LLVMValueRef length_field = emit_byte_offset(e, list, offsetof(RtObject, length));
        tag_access(e, LLVMBuildStore(e->builder, new_length, length_field), MEMORY_LENGTH);
    } else {
        list = emit_runtime_call(e, "rt_list_resize", e->ptr, args, 5);
    }
    LLVMValueRef cell = cell_at(e, list, index, stride);
    replace_cell(e, element, cell, e->optimise && is_nested ? cell_or_zeros(e, list, index, length, stride) : cell);
    bind_value(e, op->results.at[0], list);
}

static void emit_list_truncate(Emitter *e, const Op *op)
{
    const Type *element = op->results.at[0]->type->element;
    LLVMValueRef list = value_of(e, op->operands.at[0]);
    LLVMValueRef length = emit_max(e, value_of(e, op->operands.at[1]), llvm_i64(e, 0));
    LLVMValueRef is_longer = LLVMBuildICmp(e->builder, LLVMIntSGT, emit_object_length(e, list), length, "");
    LLVMValueRef args[] = {emit_site(e), list, length, llvm_i32(e, (int32_t)cell_bytes(element)),
                           llvm_int(e->i1, !type_is_scalar(element))};
    bind_value(e, op->results.at[0], call_if_rarely(e, is_longer, list, "rt_list_resize", args, 5));
}

/* ---- Records ---- */

/* Room for the largest field. A scalar lies where the first size would. */
static int64_t record_stride(const Values *fields)
{
    int64_t stride = sizeof(RtCell) + sizeof(int64_t);
    for (int k = 0; k < fields->count; k++)
        stride = cell_bytes(fields->at[k]->type) > stride ? cell_bytes(fields->at[k]->type) : stride;
    return stride;
}

static LLVMValueRef field_cell(Emitter *e, LLVMValueRef record, const Value *field, int index, int64_t stride)
{
    size_t inside = type_is_scalar(field->type) ? offsetof(RtCell, sizes) : 0;
    return emit_byte_offset(e, record, (int64_t)(offsetof(RtObject, data) + inside) + index * stride);
}

static void emit_pack(Emitter *e, const Op *op)
{
    int64_t stride = record_stride(&op->operands);
    LLVMValueRef record = new_object(e, op->operands.count, stride, true);
    for (int k = 0; k < op->operands.count; k++)
        store_value(e, op->operands.at[k], field_cell(e, record, op->operands.at[k], k, stride));
    bind_value(e, op->results.at[0], record);
}

static void emit_unpack(Emitter *e, const Op *op)
{
    int64_t stride = record_stride(&op->results), bytes = (int64_t)sizeof(RtObject) + op->results.count * stride;
    LLVMValueRef record = or_zeros(e, value_of(e, op->operands.at[0]), bytes);
    for (int k = 0; k < op->results.count; k++)
        bind_shared(e, op->results.at[k], field_cell(e, record, op->results.at[k], k, stride));
}

/* ---- Strings and variables ---- */

static LLVMValueRef new_global(Emitter *e, LLVMValueRef initializer)
{
    LLVMValueRef global = LLVMAddGlobal(e->module, LLVMTypeOf(initializer), "");
    LLVMSetInitializer(global, initializer);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    return global;
}

/* A static object, with more counts than any run could release. */
static LLVMValueRef string_object(Emitter *e, const char *text)
{
    size_t length = strlen(text);
    char *object = arena_alloc(e->arena, sizeof(RtObject) + length + 1);
    RtObject header = {.count = INT64_MAX / 2, .length = (int64_t)length, .capacity = (int64_t)length + 1, .stride = 1};
    memcpy(object, &header, offsetof(RtObject, nested));
    memcpy(object + sizeof(RtObject), text, length + 1);

    LLVMValueRef global =
        new_global(e, LLVMConstStringInContext2(e->context, object, sizeof(RtObject) + length + 1, true));
    LLVMSetAlignment(global, alignof(RtObject));
    return global;
}

static void emit_variable_new(Emitter *e, const Op *op)
{
    const Value *initial = op->operands.at[0];
    LLVMValueRef variable = new_object(e, 1, cell_bytes(initial->type), !type_is_scalar(initial->type));
    store_value(e, initial, emit_object_data(e, variable));
    bind_value(e, op->results.at[0], variable);
}

static LLVMValueRef atomically(LLVMValueRef access, LLVMAtomicOrdering ordering)
{
    LLVMSetOrdering(access, ordering);
    LLVMSetAlignment(access, sizeof(void *));
    return access;
}

/* A variable with a constant name is looked up once. */
static void emit_variable_named(Emitter *e, const Op *op)
{
    LLVMBuilderRef b = e->builder;
    const Type *element = op->results.at[0]->type->element;
    LLVMValueRef cache = NULL;
    Conditional is_first;
    if (value_op(op->operands.at[0], OP_STRING)) {
        cache = new_global(e, LLVMConstNull(e->ptr));
        LLVMValueRef cached = atomically(LLVMBuildLoad2(b, e->ptr, cache, ""), LLVMAtomicOrderingAcquire);
        is_first = emit_if_rarely(e, LLVMBuildIsNull(b, cached, ""));
    }
    LLVMValueRef name = or_zeros(e, value_of(e, op->operands.at[0]), sizeof(RtObject) + 1);
    LLVMValueRef args[] = {emit_site(e), emit_object_data(e, name), llvm_i32(e, (int32_t)cell_bytes(element)),
                           llvm_int(e->i1, !type_is_scalar(element))};
    Item variable = {.value = emit_runtime_call(e, "rt_variable_named", e->ptr, args, 4)};
    if (cache) {
        atomically(LLVMBuildStore(b, variable.value, cache), LLVMAtomicOrderingRelease);
        emit_end_if(e, &is_first);
        variable.value = atomically(LLVMBuildLoad2(b, e->ptr, cache, ""), LLVMAtomicOrderingAcquire);
    }
    emit_object_retain(e, &variable);
    bind_item(e, op->results.at[0], variable);
}

void emit_object_op(Emitter *e, const Op *op)
{
    Value *const *results = op->results.at;
    LLVMValueRef object = op->operands.count ? value_of(e, op->operands.at[0]) : NULL;
    switch (op->code) {
    case OP_LIST_LEN: bind_value(e, results[0], emit_object_length(e, object)); break;
    case OP_LIST_GET: emit_list_get(e, op); break;
    case OP_LIST_SET: emit_list_set(e, op); break;
    case OP_LIST_TRUNCATE: emit_list_truncate(e, op); break;
    case OP_PACK: emit_pack(e, op); break;
    case OP_UNPACK: emit_unpack(e, op); break;
    case OP_IS_NONE: {
        bool may_be_none = object && LLVMTypeOf(object) == e->ptr;
        bind_value(e, results[0], may_be_none ? LLVMBuildIsNull(e->builder, object, "") : llvm_int(e->i1, 0));
        break;
    }
    case OP_STRING: bind_value(e, results[0], string_object(e, op->text)); break;
    case OP_VAR_NEW: emit_variable_new(e, op); break;
    case OP_VAR_NAMED: emit_variable_named(e, op); break;
    case OP_VAR_READ:
    case OP_VAR_PEEK: bind_shared(e, results[0], emit_object_data(e, object)); break;
    default: {
        assert(op->code == OP_VAR_WRITE);
        LLVMValueRef cell = emit_object_data(e, object);
        replace_cell(e, op->operands.at[1], cell, cell);
    }
    }
}
