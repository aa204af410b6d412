/* Works out what a shader in LLVM's text binds, from the handles that it creates and the constants that it reads. */
#include "backend/dxil/read.h"

#include "backend/dxil/shader.h"

#include <stdlib.h>

/* More than a cbuffer can hold, so that the validator refuses it, and yet small enough to write. */
enum { TOO_MANY_CONSTANTS = 65536 / 4 + 1 };

typedef struct {
    DxilBuffer buffer;
    uint32_t id;
} Found;

typedef struct {
    Arena *arena;
    Map seen; /* functions */
    Vec(Found) found;
    uint64_t rows_read, words_annotated;
} Survey;

static void note_buffer(Survey *survey, uint64_t class, uint64_t id, uint64_t space, uint64_t index)
{
    if (class == DXIL_CBV && survey->rows_read == 0)
        survey->rows_read = 1;
    if (class == DXIL_SRV || class == DXIL_UAV)
        vec_push(survey->arena, &survey->found,
                 ((Found){{(DxilClass)class, (uint32_t)space, (uint32_t)index}, (uint32_t)id}));
}

static bool are_literal(LLVMValueRef call, int first, int last)
{
    return first > last || (dxil_is_literal(op_argument(call, first)) && are_literal(call, first + 1, last));
}

static void note_call(Survey *survey, LLVMValueRef call)
{
    DxilOp op = dxil_op_of(call);
    if (op == DXIL_CREATE_HANDLE && are_literal(call, 0, 2)) {
        note_buffer(survey, op_constant(call, 0), op_constant(call, 1), 0, op_constant(call, 2));
    } else if (op == DXIL_BIND_HANDLE && are_literal(call, 0, 0)) {
        LLVMValueRef range = op_argument(call, 0);
        note_buffer(survey, dxil_field(range, 3), 0, dxil_field(range, 2), dxil_field(range, 0));
    } else if (op == DXIL_ANNOTATE_HANDLE && are_literal(call, 1, 1)) {
        if (dxil_field(op_argument(call, 1), 0) == DXIL_KIND_CBUFFER)
            survey->words_annotated = dxil_field(op_argument(call, 1), 1) / 4;
    } else if (op == DXIL_CBUFFER_LOAD && are_literal(call, 1, 1) && op_constant(call, 1) >= survey->rows_read) {
        survey->rows_read = op_constant(call, 1) + 1;
    }
}

static void survey_function(Survey *survey, LLVMValueRef function)
{
    if (!LLVMIsAFunction(function) || LLVMIsDeclaration(function) || map_get(&survey->seen, function))
        return;
    map_put(&survey->seen, function, function);
    Flow flow = flow_of(survey->arena, function);
    FOR_EACH_INSTRUCTION (instruction, &flow) {
        if (dxil_is_well_typed(instruction))
            note_call(survey, instruction);
        else if (LLVMIsACallInst(instruction))
            survey_function(survey, LLVMGetCalledValue(instruction));
    }
}

static int compare_found(const void *first, const void *second)
{
    const Found *a = first, *b = second;
    const uint32_t keys[][2] = {{a->buffer.class, b->buffer.class},
                                {a->id, b->id},
                                {a->buffer.space, b->buffer.space},
                                {a->buffer.index, b->buffer.index}};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    }
    return 0;
}

static int count_constants(const Survey *survey, LLVMValueRef entry)
{
    const char *stated = function_attribute(survey->arena, entry, "tfcc.root-constants");
    uint64_t count = stated                    ? strtoull(stated, NULL, 10)
                     : survey->words_annotated ? survey->words_annotated
                                               : 4 * survey->rows_read;
    return count < TOO_MANY_CONSTANTS ? (int)count : TOO_MANY_CONSTANTS;
}

DxilBindings dxil_infer_bindings(Arena *arena, LLVMModuleRef module, const char *entry)
{
    LLVMValueRef function = LLVMGetNamedFunction(module, entry);
    if (!function)
        return (DxilBindings){0};
    Survey survey = {.arena = arena, .seen = {.arena = arena}};
    survey_function(&survey, function);

    if (survey.found.count > 0)
        qsort(survey.found.at, (size_t)survey.found.count, sizeof(Found), compare_found);
    Vec(DxilBuffer) buffers = {0};
    for (int i = 0; i < survey.found.count; i++) {
        if (i == 0 || compare_found(&survey.found.at[i - 1], &survey.found.at[i]) != 0)
            vec_push(arena, &buffers, survey.found.at[i].buffer);
    }

    DxilBindings bindings = {count_constants(&survey, function), buffers.at, buffers.count, false};
    bindings.has_table = dxil_root_words(&bindings) > DXIL_MAX_ROOT_WORDS;
    return bindings;
}
