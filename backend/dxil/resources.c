/* Lists resources, and works out feature flags just as Microsoft's validator does: it refuses a spare bit too. */
#include "backend/dxil/resources.h"

int dxil_root_words(const DxilBindings *bindings)
{
    return bindings->constant_count + (bindings->has_table ? bindings->buffer_count > 0 : 2 * bindings->buffer_count);
}

static bool is_64bit_atomic(LLVMValueRef instruction)
{
    DxilOp op = dxil_op_of(instruction);
    return (op == DXIL_ATOMIC || op == DXIL_COMPARE_EXCHANGE) && dxil_scalar_bits(LLVMTypeOf(instruction)) == 64;
}

Resources resources_of(const Shader *shader)
{
    const DxilBindings *bindings = &shader->options->bindings;
    Resources resources = {0};
    if (bindings->constant_count > 0)
        vec_push(shader->arena, &resources, ((Resource){.binding.class = DXIL_CBV}));
    for (DxilClass class = DXIL_SRV; class <= DXIL_UAV; class++) {
        uint32_t id = 0;
        for (int i = 0; i < bindings->buffer_count; i++) {
            if (bindings->buffers[i].class == class)
                vec_push(shader->arena, &resources, ((Resource){.binding = bindings->buffers[i], .id = id++}));
        }
    }

    FOR_EACH_INSTRUCTION (instruction, &shader->flow) {
        Resource *resource =
            is_64bit_atomic(instruction) ? resource_of_handle(&resources, op_argument(instruction, 0)) : NULL;
        if (resource)
            resource->has_64bit_atomics = true;
    }
    return resources;
}

static bool creates_handle_of(LLVMValueRef call, const Resource *resource)
{
    DxilBuffer binding = resource->binding;
    if (dxil_op_of(call) == DXIL_CREATE_HANDLE)
        return op_constant(call, 0) == binding.class && op_constant(call, 1) == resource->id &&
               op_constant(call, 2) == binding.index;
    if (dxil_op_of(call) != DXIL_BIND_HANDLE)
        return false;
    LLVMValueRef range = op_argument(call, 0);
    return dxil_field(range, 0) == binding.index && dxil_field(range, 1) == binding.index &&
           dxil_field(range, 2) == binding.space && dxil_field(range, 3) == binding.class &&
           op_constant(call, 1) == binding.index;
}

Resource *resource_of_handle(const Resources *resources, LLVMValueRef handle)
{
    if (dxil_op_of(handle) == DXIL_ANNOTATE_HANDLE)
        handle = op_argument(handle, 0);
    for (int i = 0; i < resources->count; i++) {
        if (creates_handle_of(handle, &resources->at[i]))
            return &resources->at[i];
    }
    return NULL;
}

/* ---- Features ---- */

typedef enum {
    RAW_BUFFERS,
    MANY_UAVS,
    DOUBLES,
    DOUBLE_EXTENSIONS,
    NATIVE_16BIT,
    INT64,
    GROUPSHARED_INT64_ATOMICS,
    WAVES,
    FEATURE_COUNT,
} Feature;

static const FeatureFlags flags_of_feature[FEATURE_COUNT] = {
    [RAW_BUFFERS] = {0x10, 0},
    [MANY_UAVS] = {0x8000, 0x8},
    [DOUBLES] = {0x4, 0x1},
    [DOUBLE_EXTENSIONS] = {0x40, 0x20},
    [NATIVE_16BIT] = {0x800020, 0x40000},
    [INT64] = {0x100000, 0x8000},
    [GROUPSHARED_INT64_ATOMICS] = {0x10000000, 0x800000},
    [WAVES] = {0x80000, 0x4000},
};

enum { FEW_UAVS = 8 };

static bool involves(LLVMValueRef instruction, char letter)
{
    LLVMTypeRef type = dxil_letter_type(LLVMGetTypeContext(LLVMTypeOf(instruction)), letter, NULL);
    /* An alloca's count is written as an i32, whatever its type. */
    int operand_count = LLVMIsAAllocaInst(instruction) ? 0 : LLVMGetNumOperands(instruction);
    for (int i = 0; i < operand_count; i++) {
        if (LLVMTypeOf(LLVMGetOperand(instruction, (unsigned)i)) == type)
            return true;
    }
    return LLVMTypeOf(instruction) == type;
}

static void note_features(bool needs[FEATURE_COUNT], LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    DxilOp op = dxil_op_of(instruction);
    if (involves(instruction, 'd')) {
        needs[DOUBLES] = true;
        needs[DOUBLE_EXTENSIONS] |= opcode == LLVMFDiv || opcode == LLVMFPToUI || opcode == LLVMFPToSI ||
                                    opcode == LLVMUIToFP || opcode == LLVMSIToFP || op == DXIL_FMA;
    }
    if (involves(instruction, 'l')) {
        needs[INT64] = true;
        needs[GROUPSHARED_INT64_ATOMICS] |= opcode == LLVMAtomicRMW || opcode == LLVMAtomicCmpXchg;
    }
    needs[NATIVE_16BIT] |= involves(instruction, 'h') || involves(instruction, 'w');
    needs[WAVES] |=
        op == DXIL_WAVE_LANE_INDEX || op == DXIL_WAVE_LANE_COUNT || op == DXIL_WAVE_READ_LANE || op == DXIL_WAVE_REDUCE;
}

FeatureFlags features_of(const Shader *shader)
{
    const DxilBindings *bindings = &shader->options->bindings;
    int uav_count = 0;
    for (int i = 0; i < bindings->buffer_count; i++)
        uav_count += bindings->buffers[i].class == DXIL_UAV;

    bool needs[FEATURE_COUNT] = {[RAW_BUFFERS] = (bindings->buffer_count > 0), [MANY_UAVS] = (uav_count > FEW_UAVS)};
    FOR_EACH_INSTRUCTION (instruction, &shader->flow)
        note_features(needs, instruction);

    FeatureFlags flags = {0};
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++) {
        if (needs[feature]) {
            flags.entry |= flags_of_feature[feature].entry;
            flags.container |= flags_of_feature[feature].container;
        }
    }
    return flags;
}
