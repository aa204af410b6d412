/* Encodes the metadata that makes a module a shader: its versions, resources and entry point. */
#include "backend/dxil/bitcode/writer.h"
#include "backend/dxil/resources.h"

enum { MD_STRING = 1, MD_VALUE = 2, MD_NODE = 3, MD_NAME = 4, MD_KIND = 6, MD_NAMED_NODE = 10, MD_ATTACHMENT = 11 };

/* The oldest validator that knows every shader model that we write. The layout of the part PSV0 depends on it. */
enum { VALIDATOR_MINOR = 6 };

enum { TAG_FLAGS = 0, TAG_THREADS = 4, TAG_64BIT_ATOMICS = 3 };

/* Any number will do: a reader knows a kind by its name. */
enum { KIND_PRECISE = 16 };

/* Metadata as a node refers to it: its id plus one, so that 0 is null. */
typedef unsigned Md;
enum { MD_NULL = 0 };

static Md add(Writer *w, Record record)
{
    return 1 + table_add(w, &w->metadata, (Record){0}, record);
}

static Md string(Writer *w, const char *text)
{
    Record record = {.code = MD_STRING};
    record_add_text(w->arena, &record, text);
    return add(w, record);
}

static Md integer(Writer *w, char letter, uint64_t value)
{
    LLVMTypeRef type = dxil_letter_type(w->shader->context, letter, NULL);
    unsigned id = value_id(w, LLVMConstInt(type, value, false));
    return add(w, RECORD(w->arena, MD_VALUE, type_id(w, type), id));
}

/* Nodes are built an item to a statement, since ids are given out in order and must not depend on the C compiler. */
static void append(Writer *w, Record *node, Md item)
{
    record_add(w->arena, node, item);
}

static void append_words(Writer *w, Record *node, const uint32_t *words, int count)
{
    for (int i = 0; i < count; i++)
        append(w, node, integer(w, 'i', words[i]));
}

static Md node_of_words(Writer *w, const uint32_t *words, int count)
{
    Record node = {.code = MD_NODE};
    append_words(w, &node, words, count);
    return add(w, node);
}

static void name_node(Writer *w, const char *name, Md node)
{
    Record record = {.code = MD_NAME};
    record_add_text(w->arena, &record, name);
    vec_push(w->arena, &w->named_metadata, record);
    vec_push(w->arena, &w->named_metadata, RECORD(w->arena, MD_NAMED_NODE, node - 1));
}

/* ---- Resources ---- */

/* An undefined pointer, whose type stands for the resource's. */
static Md resource_symbol(Writer *w, DxilClass class)
{
    static const char *const names[] = {[DXIL_SRV] = "struct.ByteAddressBuffer",
                                        [DXIL_UAV] = "struct.RWByteAddressBuffer",
                                        [DXIL_CBV] = "RootConstants"};
    unsigned count = class == DXIL_CBV ? (unsigned)w->shader->options->bindings.constant_count : 1;
    LLVMTypeRef *fields = arena_array(w->arena, LLVMTypeRef, count);
    for (unsigned i = 0; i < count; i++)
        fields[i] = LLVMInt32TypeInContext(w->shader->context);
    unsigned type = pointer_type_id(w, struct_type_id(w, names[class], fields, count), 0);
    return add(w, RECORD(w->arena, MD_VALUE, type, undef_id(w, type)));
}

static Md resource_node(Writer *w, const Resource *resource)
{
    DxilBuffer binding = resource->binding;
    Record node = {.code = MD_NODE};
    append(w, &node, integer(w, 'i', resource->id));
    append(w, &node, resource_symbol(w, binding.class));
    append(w, &node, string(w, ""));
    append_words(w, &node, (uint32_t[]){binding.space, binding.index, 1 /* register */}, 3);

    if (binding.class == DXIL_CBV) {
        append(w, &node, integer(w, 'i', 4 * (uint64_t)w->shader->options->bindings.constant_count));
    } else if (binding.class == DXIL_SRV) {
        append_words(w, &node, (uint32_t[]){DXIL_KIND_RAW_BUFFER, 0 /* samples */}, 2);
    } else {
        append(w, &node, integer(w, 'i', DXIL_KIND_RAW_BUFFER));
        for (int i = 0; i < 3; i++) /* is globally coherent, has a counter, is ordered */
            append(w, &node, integer(w, 'b', false));
    }
    append(w, &node, resource->has_64bit_atomics ? node_of_words(w, (uint32_t[]){TAG_64BIT_ATOMICS, 1}, 2) : MD_NULL);
    return add(w, node);
}

static Md resources_node(Writer *w)
{
    Resources resources = resources_of(w->shader);
    if (resources.count == 0)
        return MD_NULL;

    Record node = {.code = MD_NODE};
    for (DxilClass class = 0; class < DXIL_CLASS_COUNT; class++) {
        Record list = {.code = MD_NODE};
        for (int i = 0; i < resources.count; i++) {
            if (resources.at[i].binding.class == class)
                append(w, &list, resource_node(w, &resources.at[i]));
        }
        append(w, &node, list.operands.count > 0 ? add(w, list) : MD_NULL);
    }
    append(w, &node, MD_NULL); /* samplers */
    return add(w, node);
}

/* ---- The entry point ---- */

static Md properties_node(Writer *w)
{
    Record node = {.code = MD_NODE};
    uint64_t flags = features_of(w->shader).entry;
    if (flags) {
        append(w, &node, integer(w, 'i', TAG_FLAGS));
        append(w, &node, integer(w, 'l', flags));
    }
    append(w, &node, integer(w, 'i', TAG_THREADS));
    append(w, &node, node_of_words(w, w->shader->threads, 3));
    return add(w, node);
}

static Md entry_node(Writer *w, Md resources)
{
    LLVMValueRef entry = w->shader->entry;
    unsigned type = pointer_type_id(w, type_id(w, LLVMGlobalGetValueType(entry)), 0);
    Record node = {.code = MD_NODE};
    append(w, &node, add(w, RECORD(w->arena, MD_VALUE, type, value_id(w, entry))));
    append(w, &node, string(w, value_name(entry)));
    append(w, &node, MD_NULL); /* signatures */
    append(w, &node, resources);
    append(w, &node, properties_node(w));
    return add(w, node);
}

void encode_metadata(Writer *w)
{
    uint32_t model = (uint32_t)w->shader->options->model;
    name_node(w, "dx.version", node_of_words(w, (uint32_t[]){1, model}, 2));
    name_node(w, "dx.valver", node_of_words(w, (uint32_t[]){1, VALIDATOR_MINOR}, 2));

    Record profile = RECORD(w->arena, MD_NODE, string(w, "cs"));
    append_words(w, &profile, (uint32_t[]){6, model}, 2);
    name_node(w, "dx.shaderModel", add(w, profile));

    Md resources = resources_node(w);
    if (resources != MD_NULL)
        name_node(w, "dx.resources", resources);
    name_node(w, "dx.entryPoints", entry_node(w, resources));

    Record kind = RECORD(w->arena, MD_KIND, KIND_PRECISE);
    record_add_text(w->arena, &kind, "dx.precise");
    vec_push(w->arena, &w->named_metadata, kind);
}

Record precise_attachment(Writer *w, int index)
{
    return RECORD(w->arena, MD_ATTACHMENT, (uint64_t)index, KIND_PRECISE, node_of_words(w, (uint32_t[]){1}, 1) - 1);
}
