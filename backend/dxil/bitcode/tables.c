/* Gives ids to types, constants and attributes. */
#include "backend/dxil/bitcode/writer.h"

#include <assert.h>

enum {
    TYPE_VOID = 2,
    TYPE_FLOAT = 3,
    TYPE_DOUBLE = 4,
    TYPE_INTEGER = 7,
    TYPE_POINTER = 8,
    TYPE_HALF = 10,
    TYPE_ARRAY = 11,
    TYPE_STRUCT_NAME = 19,
    TYPE_NAMED_STRUCT = 20,
    TYPE_FUNCTION = 21,
};

enum {
    CONSTANT_TYPE = 1,
    CONSTANT_ZERO = 2,
    CONSTANT_UNDEF = 3,
    CONSTANT_INTEGER = 4,
    CONSTANT_FLOAT = 6,
    CONSTANT_AGGREGATE = 7,
};

enum { ATTRIBUTE_GROUP = 3, ATTRIBUTE_IS_ENUM = 0, ATTRIBUTE_IS_KEY_AND_VALUE = 4 };
enum { NO_DUPLICATE = 12, NO_UNWIND = 18, READ_NONE = 20, READ_ONLY = 21 };

static const Record NO_PREFIX = {0};

unsigned table_add(Writer *w, Table *table, Record prefix, Record record)
{
    Record key = RECORD(w->arena, 0, record.code, (uint64_t)prefix.operands.count);
    for (int i = 0; i < prefix.operands.count; i++)
        record_add(w->arena, &key, prefix.operands.at[i]);
    for (int i = 0; i < record.operands.count; i++)
        record_add(w->arena, &key, record.operands.at[i]);
    size_t key_bytes = sizeof(uint64_t) * (size_t)key.operands.count;

    table->ids.arena = w->arena;
    unsigned *id = map_get_bytes(&table->ids, key.operands.at, key_bytes);
    if (!id) {
        id = arena_new(w->arena, unsigned);
        *id = (unsigned)table->entries.count;
        map_put_bytes(&table->ids, key.operands.at, key_bytes, id);
        vec_push(w->arena, &table->entries, ((TableEntry){prefix, record}));
    }
    return *id;
}

/* ---- Types ---- */

static void add_types(Writer *w, Record *record, LLVMTypeRef *types, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        record_add(w->arena, record, type_id(w, types[i]));
}

unsigned pointer_type_id(Writer *w, unsigned pointee, unsigned space)
{
    return table_add(w, &w->types, NO_PREFIX, RECORD(w->arena, TYPE_POINTER, pointee, space));
}

unsigned struct_type_id(Writer *w, const char *name, LLVMTypeRef *fields, unsigned count)
{
    Record prefix = {.code = TYPE_STRUCT_NAME}, record = RECORD(w->arena, TYPE_NAMED_STRUCT, false /* is packed */);
    record_add_text(w->arena, &prefix, name);
    add_types(w, &record, fields, count);
    return table_add(w, &w->types, prefix, record);
}

static unsigned add_type(Writer *w, LLVMTypeRef type)
{
    LLVMTypeRef parts[DXIL_MAX_ARGUMENTS]; /* the only functions and structs are those of dx.op operations */
    Record record = {0};
    switch (LLVMGetTypeKind(type)) {
    case LLVMVoidTypeKind: record.code = TYPE_VOID; break;
    case LLVMHalfTypeKind: record.code = TYPE_HALF; break;
    case LLVMFloatTypeKind: record.code = TYPE_FLOAT; break;
    case LLVMDoubleTypeKind: record.code = TYPE_DOUBLE; break;
    case LLVMIntegerTypeKind: record = RECORD(w->arena, TYPE_INTEGER, LLVMGetIntTypeWidth(type)); break;
    case LLVMArrayTypeKind:
        record = RECORD(w->arena, TYPE_ARRAY, LLVMGetArrayLength2(type), type_id(w, LLVMGetElementType(type)));
        break;
    case LLVMFunctionTypeKind:
        record = RECORD(w->arena, TYPE_FUNCTION, false /* is variadic */, type_id(w, LLVMGetReturnType(type)));
        LLVMGetParamTypes(type, parts);
        add_types(w, &record, parts, LLVMCountParamTypes(type));
        break;
    case LLVMStructTypeKind:
        LLVMGetStructElementTypes(type, parts);
        return struct_type_id(w, LLVMGetStructName(type), parts, LLVMCountStructElementTypes(type));
    default:
        /* The inside of a handle. Records imply the type of every other pointer. */
        assert(LLVMGetTypeKind(type) == LLVMPointerTypeKind);
        return pointer_type_id(w, type_id(w, LLVMInt8TypeInContext(w->shader->context)), 0);
    }
    return table_add(w, &w->types, NO_PREFIX, record);
}

unsigned type_id(Writer *w, LLVMTypeRef type)
{
    if (!map_get_int(&w->type_ids, type))
        map_put_int(&w->type_ids, type, add_type(w, type) + 1);
    return (unsigned)map_get_int(&w->type_ids, type) - 1;
}

unsigned alignment_operand(LLVMTypeRef type)
{
    return 1 + (unsigned)__builtin_ctz(stored_bytes(scalar_of(type)));
}

/* ---- Values ---- */

static unsigned constant_id(Writer *w, unsigned type, Record record)
{
    return (unsigned)w->symbols.count + table_add(w, &w->constants, RECORD(w->arena, CONSTANT_TYPE, type), record);
}

unsigned undef_id(Writer *w, unsigned type)
{
    return constant_id(w, type, (Record){.code = CONSTANT_UNDEF});
}

static Record constant_record(Writer *w, LLVMValueRef constant)
{
    LLVMTypeRef type = LLVMTypeOf(constant);
    if (LLVMIsUndef(constant))
        return (Record){.code = CONSTANT_UNDEF};
    if (LLVMIsAConstantInt(constant))
        return RECORD(w->arena, CONSTANT_INTEGER, signed_operand(LLVMConstIntGetSExtValue(constant)));
    if (LLVMIsAConstantFP(constant)) {
        LLVMTypeRef bits = LLVMIntTypeInContext(w->shader->context, (unsigned)dxil_scalar_bits(type));
        return RECORD(w->arena, CONSTANT_FLOAT, LLVMConstIntGetZExtValue(LLVMConstBitCast(constant, bits)));
    }
    if (LLVMIsNull(constant))
        return (Record){.code = CONSTANT_ZERO};

    Record record = {.code = CONSTANT_AGGREGATE};
    LLVMValueRef element;
    for (unsigned i = 0; (element = LLVMGetAggregateElement(constant, i)); i++)
        record_add(w->arena, &record, value_id(w, element));
    return record;
}

unsigned value_id(Writer *w, LLVMValueRef value)
{
    if (!LLVMIsConstant(value) || LLVMIsAGlobalValue(value))
        return (unsigned)map_get_int(&w->value_ids, value);
    unsigned type = type_id(w, LLVMTypeOf(value));
    return constant_id(w, type, constant_record(w, value));
}

/* ---- Attributes ---- */

/* Each list of attributes is one group, and has that group's id. */
static unsigned group_id(Writer *w, Record attributes)
{
    attributes.code = ATTRIBUTE_GROUP;
    return 1 + table_add(w, &w->attribute_groups, NO_PREFIX, attributes);
}

unsigned op_attributes_id(Writer *w, DxilOp op)
{
    switch (dxil_op_info(op)->effect) {
    case DXIL_EFFECT_PURE:
        return group_id(w, RECORD(w->arena, 0, ATTRIBUTE_IS_ENUM, NO_UNWIND, ATTRIBUTE_IS_ENUM, READ_NONE));
    case DXIL_EFFECT_READS:
        return group_id(w, RECORD(w->arena, 0, ATTRIBUTE_IS_ENUM, NO_UNWIND, ATTRIBUTE_IS_ENUM, READ_ONLY));
    case DXIL_EFFECT_BARRIER:
        return group_id(w, RECORD(w->arena, 0, ATTRIBUTE_IS_ENUM, NO_DUPLICATE, ATTRIBUTE_IS_ENUM, NO_UNWIND));
    default: return group_id(w, RECORD(w->arena, 0, ATTRIBUTE_IS_ENUM, NO_UNWIND));
    }
}

unsigned entry_attributes_id(Writer *w)
{
    const char *mode = function_attribute(w->arena, w->shader->entry, DXIL_DENORMAL_MODE);
    if (!mode)
        return 0;
    Record attribute = RECORD(w->arena, 0, ATTRIBUTE_IS_KEY_AND_VALUE);
    record_add_text(w->arena, &attribute, DXIL_DENORMAL_MODE);
    record_add(w->arena, &attribute, 0);
    record_add_text(w->arena, &attribute, mode);
    record_add(w->arena, &attribute, 0);
    return group_id(w, attribute);
}
