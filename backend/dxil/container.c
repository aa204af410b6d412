/* Wraps bitcode in a DXBC container, with the parts from which Direct3D learns what the shader needs. */
#include "backend/dxil/digest.h"
#include "backend/dxil/resources.h"

#include <md5.h>

enum { WORD = 4, COMPUTE_STAGE = 5 };

typedef struct {
    const Shader *shader;
    Bytes bitcode, out;
    int part_start; /* of the payload that is being written */
} Packer;

static void put(Packer *p, uint32_t word)
{
    bytes_add_word(p->shader->arena, &p->out, word);
}

static void put_words(Packer *p, const uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        put(p, words[i]);
}

#define PUT(p, ...) put_words(p, (uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / WORD)

static void put_bytes(Packer *p, const void *bytes, int count)
{
    for (int i = 0; i < count; i++)
        vec_push(p->shader->arena, &p->out, ((const uint8_t *)bytes)[i]);
}

/* Leaves room for a word that is not known yet, and returns its place. */
static int reserve(Packer *p)
{
    put(p, 0);
    return p->out.count - WORD;
}

/* Fills a reserved word with the number of bytes that have been written from `origin` on. */
static void fill(Packer *p, int place, int origin)
{
    bytes_set_word(p->out.at + place, (uint32_t)(p->out.count - origin));
}

/* ---- PSV0: pipeline state validation, laid out for validator 1.6 ---- */

static void put_pipeline_state(Packer *p)
{
    enum { INFO_BYTES = 48, RESOURCE_BYTES = 24, USED_BY_64BIT_ATOMICS = 1 };
    static const uint32_t type_of_class[] = {[DXIL_CBV] = 2, [DXIL_SRV] = 4, [DXIL_UAV] = 7};

    put(p, INFO_BYTES);
    PUT(p, 0, 0, 0, 0);          /* for other stages */
    PUT(p, 0, UINT32_MAX);       /* any wave size */
    PUT(p, COMPUTE_STAGE, 0, 0); /* with empty signatures */
    put_words(p, p->shader->threads, 3);

    Resources resources = resources_of(p->shader);
    put(p, (uint32_t)resources.count);
    if (resources.count > 0)
        put(p, RESOURCE_BYTES);
    for (int i = 0; i < resources.count; i++) {
        DxilBuffer binding = resources.at[i].binding;
        PUT(p, type_of_class[binding.class], binding.space, binding.index, binding.index);
        put(p, binding.class == DXIL_CBV ? DXIL_KIND_CBUFFER : DXIL_KIND_RAW_BUFFER);
        put(p, resources.at[i].has_64bit_atomics ? USED_BY_64BIT_ATOMICS : 0);
    }
    PUT(p, WORD, 0); /* a table of no strings */
    put(p, 0);       /* no semantic indices */
}

/* ---- RTS0: the root signature, version 1.1 ---- */

enum { PARAMETER_TABLE = 0, PARAMETER_CONSTANTS = 1, PARAMETER_SRV = 3, PARAMETER_UAV = 4 };
enum { ROOT_VERSION_1_1 = 2, VISIBLE_TO_ALL = 0, NO_FLAGS = 0 };

/* Returns the place for the offset of the parameter's body. */
static int put_parameter(Packer *p, uint32_t type)
{
    PUT(p, type, VISIBLE_TO_ALL);
    return reserve(p);
}

static void put_table(Packer *p, const DxilBindings *bindings)
{
    enum { DESCRIPTORS_VOLATILE = 1 }; /* a driver need not check the bounds of a static one */
    put(p, (uint32_t)bindings->buffer_count);
    fill(p, reserve(p), p->part_start);
    for (int i = 0; i < bindings->buffer_count; i++) {
        DxilBuffer buffer = bindings->buffers[i];
        PUT(p, buffer.class, 1 /* descriptor */, buffer.index, buffer.space, DESCRIPTORS_VOLATILE, (uint32_t)i);
    }
}

static void put_root_signature(Packer *p)
{
    const DxilBindings *bindings = &p->shader->options->bindings;
    bool has_constants = bindings->constant_count > 0, has_table = bindings->has_table && bindings->buffer_count > 0;
    int descriptor_count = has_table ? 0 : bindings->buffer_count;

    PUT(p, ROOT_VERSION_1_1, (uint32_t)(has_constants + has_table + descriptor_count));
    int parameters = reserve(p);
    put(p, 0); /* static samplers */
    int samplers = reserve(p);
    put(p, NO_FLAGS);

    fill(p, parameters, p->part_start);
    int constants = has_constants ? put_parameter(p, PARAMETER_CONSTANTS) : 0;
    int table = has_table ? put_parameter(p, PARAMETER_TABLE) : 0;
    int *descriptors = arena_array(p->shader->arena, int, descriptor_count);
    for (int i = 0; i < descriptor_count; i++)
        descriptors[i] = put_parameter(p, bindings->buffers[i].class == DXIL_UAV ? PARAMETER_UAV : PARAMETER_SRV);

    if (has_constants) {
        fill(p, constants, p->part_start);
        PUT(p, 0 /* register */, 0 /* space */, (uint32_t)bindings->constant_count);
    }
    if (has_table) {
        fill(p, table, p->part_start);
        put_table(p, bindings);
    }
    for (int i = 0; i < descriptor_count; i++) {
        fill(p, descriptors[i], p->part_start);
        PUT(p, bindings->buffers[i].index, bindings->buffers[i].space, NO_FLAGS);
    }
    fill(p, samplers, p->part_start);
}

/* ---- The other parts ---- */

static void put_features(Packer *p)
{
    uint64_t flags = features_of(p->shader).container;
    PUT(p, (uint32_t)flags, (uint32_t)(flags >> 32));
}

static void put_empty_signature(Packer *p)
{
    put(p, 0);
    fill(p, reserve(p), p->part_start);
}

static void put_hash(Packer *p)
{
    MD5_CTX md5;
    uint8_t hash[MD5_DIGEST_LENGTH];
    MD5Init(&md5);
    MD5Update(&md5, p->bitcode.at, (size_t)p->bitcode.count);
    MD5Final(hash, &md5);
    put(p, NO_FLAGS);
    put_bytes(p, hash, sizeof hash);
}

static void put_program(Packer *p)
{
    enum { HEADER_WORDS = 6, BITCODE_OFFSET = 16 /* from "DXIL" */ };
    uint32_t model = (uint32_t)p->shader->options->model, size = (uint32_t)p->bitcode.count;
    PUT(p, COMPUTE_STAGE << 16 | 6 << 4 | model, HEADER_WORDS + size / WORD);
    put_bytes(p, "DXIL", WORD);
    PUT(p, 1 << 8 | model, BITCODE_OFFSET, size);
    put_bytes(p, p->bitcode.at, p->bitcode.count);
}

/* ---- The container ---- */

static const struct {
    const char *name;
    void (*put_payload)(Packer *p);
} parts[] = {
    {"SFI0", put_features},       {"ISG1", put_empty_signature}, {"OSG1", put_empty_signature},
    {"PSV0", put_pipeline_state}, {"RTS0", put_root_signature},  {"HASH", put_hash},
    {"DXIL", put_program},
};

enum { PART_COUNT = sizeof parts / sizeof *parts, CONTAINER_VERSION_1_0 = 1 };

Bytes dxil_write_container(const Shader *shader, Bytes bitcode)
{
    Packer p = {.shader = shader, .bitcode = bitcode};
    put_bytes(&p, "DXBC", WORD);
    put_bytes(&p, (uint8_t[DXIL_DIGEST_BYTES]){0}, DXIL_DIGEST_BYTES);
    int signed_from = p.out.count;
    put(&p, CONTAINER_VERSION_1_0);
    int file_size = reserve(&p), offsets[PART_COUNT];
    put(&p, PART_COUNT);
    for (int i = 0; i < PART_COUNT; i++)
        offsets[i] = reserve(&p);

    for (int i = 0; i < PART_COUNT; i++) {
        fill(&p, offsets[i], 0);
        put_bytes(&p, parts[i].name, WORD);
        int size = reserve(&p);
        p.part_start = p.out.count;
        parts[i].put_payload(&p);
        fill(&p, size, p.part_start);
    }
    fill(&p, file_size, 0);

    if (shader->options->validate)
        dxil_digest(p.out.at + signed_from, (size_t)(p.out.count - signed_from), p.out.at + WORD);
    return p.out;
}
