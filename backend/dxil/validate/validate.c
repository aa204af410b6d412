/* The rules that a shader can break although the writer can spell it. Most are those of Microsoft's validator. Those
 * that it lacks are the ones on divergent barriers, alignment, and the root signature's size and constants. */
#include "backend/dxil/resources.h"
#include "backend/dxil/validate/analyses.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct {
    Shader *shader;
    Resources resources;
    Remainders remainders;
} Validator;

#define refuse(v, at, ...) shader_error((v)->shader, at, __VA_ARGS__)

static bool is_groupshared(LLVMValueRef pointer)
{
    return LLVMGetPointerAddressSpace(LLVMTypeOf(pointer)) == DXIL_GROUPSHARED_SPACE;
}

/* ---- The shader as a whole ---- */

static void check_threads(Validator *v)
{
    const uint32_t *threads = v->shader->threads;
    double total = (double)threads[0] * threads[1] * threads[2];
    if (total < 1 || total > DXIL_MAX_THREADS)
        refuse(v, v->shader->entry, "a group has from 1 to %d threads, not %.0f", DXIL_MAX_THREADS, total);
    else if (threads[2] > DXIL_MAX_THREADS_Z)
        refuse(v, v->shader->entry, "a group has at most %d threads along Z, not %u", DXIL_MAX_THREADS_Z, threads[2]);
}

static void check_denormal_mode(Validator *v)
{
    const Shader *shader = v->shader;
    const char *mode = function_attribute(shader->arena, shader->entry, DXIL_DENORMAL_MODE);
    if (mode && strcmp(mode, "any") != 0 && strcmp(mode, "preserve") != 0 && strcmp(mode, "ftz") != 0)
        refuse(v, shader->entry, "\"%s\" is any, preserve or ftz, not '%s'", DXIL_DENORMAL_MODE, mode);
    else if (mode && shader->options->model < 2)
        refuse(v, shader->entry, "\"%s\" needs shader model 6.2", DXIL_DENORMAL_MODE);
}

static void check_groupshared(Validator *v)
{
    ValueList symbols = shader_symbols(v->shader);
    uint64_t total = 0;
    for (int i = 0; i < symbols.count; i++) {
        LLVMValueRef global = symbols.at[i];
        if (!LLVMIsAGlobalVariable(global) || !is_groupshared(global))
            continue;
        LLVMTypeRef type = LLVMGlobalGetValueType(global);
        total += element_count(type) * stored_bytes(scalar_of(type));
        if (LLVMGetInitializer(global) && !LLVMIsUndef(LLVMGetInitializer(global)))
            refuse(v, v->shader->entry, "groupshared '%s' cannot have an initial value", value_name(global));
    }
    if (total > DXIL_MAX_GROUPSHARED_BYTES)
        refuse(v, v->shader->entry, "a group shares at most %d bytes, not %" PRIu64, DXIL_MAX_GROUPSHARED_BYTES, total);
}

static void check_bindings(Validator *v)
{
    const DxilBindings *bindings = &v->shader->options->bindings;
    if (dxil_root_words(bindings) > DXIL_MAX_ROOT_WORDS)
        refuse(v, v->shader->entry, "a root signature has at most %d words, not %d", DXIL_MAX_ROOT_WORDS,
               dxil_root_words(bindings));

    Map taken = {.arena = v->shader->arena};
    for (int i = 0; i < bindings->buffer_count; i++) {
        const DxilBuffer *buffer = &bindings->buffers[i];
        if (map_get_bytes(&taken, buffer, sizeof *buffer))
            refuse(v, v->shader->entry, "two buffers are bound to register %c%u of space %u",
                   buffer->class == DXIL_UAV ? 'u' : 't', buffer->index, buffer->space);
        map_put_bytes(&taken, buffer, sizeof *buffer, buffer);
    }
}

/* ---- Handles ---- */

static void check_annotation(Validator *v, LLVMValueRef call)
{
    const Resource *resource = resource_of_handle(&v->resources, call);
    if (dxil_op_of(op_argument(call, 0)) != DXIL_BIND_HANDLE)
        refuse(v, call, "a handle is annotated once, straight from 'createHandleFromBinding'");
    else if (resource && op_argument(call, 1) != dxil_properties(v->shader->context, &v->shader->options->bindings,
                                                                 resource->binding.class))
        refuse(v, call, "these properties are not those of the handle's resource");
}

static void check_handle_use(Validator *v, LLVMValueRef call, DxilOp op)
{
    LLVMValueRef handle = op_argument(call, 0);
    const Resource *resource = resource_of_handle(&v->resources, handle);
    if (dxil_op_of(handle) == DXIL_BIND_HANDLE)
        refuse(v, call, "a handle from 'createHandleFromBinding' must be annotated before it is used");
    else if (LLVMIsConstant(handle))
        refuse(v, call, "a handle cannot be a constant");
    else if (resource && (resource->binding.class == DXIL_CBV) != (op == DXIL_CBUFFER_LOAD))
        refuse(v, call, "'%s' cannot take the handle of a %s", dxil_op_info(op)->class,
               op == DXIL_CBUFFER_LOAD ? "buffer" : "cbuffer");
    else if (resource && resource->binding.class == DXIL_SRV && dxil_op_info(op)->effect == DXIL_EFFECT_WRITES)
        refuse(v, call, "the buffer in register t%u is read-only", resource->binding.index);
}

/* ---- Buffers ---- */

static bool is_prefix_mask(uint64_t mask)
{
    return mask == 1 || mask == 3 || mask == 7 || mask == 15;
}

static void check_stored_values(Validator *v, LLVMValueRef store)
{
    uint64_t mask = op_constant(store, STORE_MASK);
    if (!is_prefix_mask(mask)) {
        refuse(v, store, "a store's mask is 1, 3, 7 or 15, not %" PRIu64, mask);
        return;
    }
    for (int i = STORE_FIRST_VALUE; i < STORE_MASK; i++) {
        bool is_stored = is_in_store_mask(store, i), is_undefined = LLVMIsUndef(op_argument(store, i));
        if (is_stored && is_undefined)
            refuse(v, store, "'undef' cannot be stored to a buffer");
        else if (!is_stored && !is_undefined)
            refuse(v, store, "a value that the mask leaves out must be 'undef'");
    }
}

static void check_offset(Validator *v, LLVMValueRef call, int index)
{
    unsigned bytes = stored_bytes(dxil_overload_of(call));
    if (!is_multiple(&v->remainders, op_argument(call, index), bytes))
        refuse(v, call, "misaligned access: this offset is not always a multiple of %u", bytes);
}

static void check_stated_alignment(Validator *v, LLVMValueRef call)
{
    uint64_t alignment = op_constant(call, (int)LLVMGetNumArgOperands(call) - 2);
    unsigned bytes = stored_bytes(dxil_overload_of(call));
    if (alignment < bytes || (alignment & (alignment - 1)) != 0)
        refuse(v, call, "the alignment must be a power of two, and at least %u, not %" PRIu64, bytes, alignment);
}

static void check_extract(Validator *v, LLVMValueRef extract)
{
    enum { STATUS_FIELD = 4, ROW_BYTES = 16 };
    LLVMValueRef call = LLVMGetOperand(extract, 0);
    DxilOp op = dxil_op_of(call);
    unsigned field = LLVMGetIndices(extract)[0];

    if ((op == DXIL_BUFFER_LOAD || op == DXIL_RAW_BUFFER_LOAD) && field == STATUS_FIELD) {
        refuse(v, extract, "the status of a load cannot be read");
    } else if (op == DXIL_RAW_BUFFER_LOAD && !(op_constant(call, LOAD_MASK) >> field & 1)) {
        refuse(v, extract, "the load's mask leaves out value %u", field);
    } else if (op == DXIL_CBUFFER_LOAD && LLVMIsAConstantInt(op_argument(call, 1))) {
        uint64_t end = op_constant(call, 1) * ROW_BYTES + (field + 1) * stored_bytes(LLVMTypeOf(extract));
        int count = v->shader->options->bindings.constant_count;
        if (end > 4 * (uint64_t)count)
            refuse(v, extract, "this reads root constant %" PRIu64 ", and there are only %d", (end - 1) / 4, count);
    }
}

/* ---- Operations ---- */

static void check_range(Validator *v, LLVMValueRef call, int index, uint64_t last, const char *what)
{
    if (op_constant(call, index) > last)
        refuse(v, call, "%s is from 0 to %" PRIu64 ", not %" PRIu64, what, last, op_constant(call, index));
}

static void check_barrier_mode(Validator *v, LLVMValueRef call)
{
    enum { BUFFER_FENCES = DXIL_FENCE_DEVICE | DXIL_FENCE_GROUP, FENCES = BUFFER_FENCES | DXIL_FENCE_GROUPSHARED };
    uint64_t mode = op_constant(call, 0);
    if (mode > (DXIL_SYNC | FENCES) || !(mode & FENCES) || (mode & BUFFER_FENCES) == BUFFER_FENCES)
        refuse(v, call, "%" PRIu64 " is no barrier mode: it needs a fence (2, 4 or 8), and not both 2 and 4", mode);
}

static void check_finite_argument(Validator *v, LLVMValueRef call)
{
    LLVMBool is_inexact;
    LLVMValueRef argument = op_argument(call, 0);
    if (LLVMIsAConstantFP(argument) && isinf(LLVMConstRealGetDouble(argument, &is_inexact)))
        refuse(v, call, "log2, asin and acos cannot take a constant infinity");
}

static void check_undefined_arguments(Validator *v, LLVMValueRef call, DxilOp op)
{
    const char *letters = dxil_op_info(op)->arguments;
    for (int i = 0; letters[i]; i++) {
        bool is_undefined = LLVMIsUndef(op_argument(call, i));
        if (letters[i] == 'u' && !is_undefined)
            refuse(v, call, "a raw buffer takes one coordinate; the others must be 'undef'");
        else if (letters[i] != 'u' && is_undefined && !is_stored_value(op, i))
            refuse(v, call, "argument %d of '%s' cannot be 'undef'", i + 2, dxil_op_info(op)->class);
    }
}

static void check_call(Validator *v, LLVMValueRef call, DxilOp op)
{
    check_undefined_arguments(v, call, op);
    if (dxil_op_info(op)->arguments[0] == 'H' && op != DXIL_ANNOTATE_HANDLE)
        check_handle_use(v, call, op);
    if (op == DXIL_RAW_BUFFER_LOAD || op == DXIL_RAW_BUFFER_STORE)
        check_stated_alignment(v, call);

    switch (op) {
    case DXIL_CREATE_HANDLE:
    case DXIL_BIND_HANDLE:
        if (!resource_of_handle(&v->resources, call))
            refuse(v, call, "this handle's class, range and register are not those of a bound resource");
        break;
    case DXIL_ANNOTATE_HANDLE: check_annotation(v, call); break;
    case DXIL_CBUFFER_LOAD:
        if (!LLVMIsAConstantInt(op_argument(call, 1)))
            refuse(v, call, "root constants cannot be indexed at run time");
        break;
    case DXIL_RAW_BUFFER_LOAD:
        check_range(v, call, LOAD_MASK, 15, "a load's mask");
        check_offset(v, call, 1);
        break;
    case DXIL_BUFFER_LOAD:
    case DXIL_COMPARE_EXCHANGE: check_offset(v, call, 1); break;
    case DXIL_BUFFER_STORE:
    case DXIL_RAW_BUFFER_STORE:
        check_stored_values(v, call);
        check_offset(v, call, 1);
        break;
    case DXIL_ATOMIC:
        check_range(v, call, 1, DXIL_ATOMIC_EXCHANGE, "an atomic operation");
        check_offset(v, call, 2);
        break;
    case DXIL_THREAD_ID:
    case DXIL_GROUP_ID:
    case DXIL_THREAD_ID_IN_GROUP: check_range(v, call, 0, 2, "an axis"); break;
    case DXIL_WAVE_REDUCE:
        check_range(v, call, 1, 3, "a wave's operation");
        check_range(v, call, 2, 1, "its signedness");
        break;
    case DXIL_BARRIER: check_barrier_mode(v, call); break;
    case DXIL_LOG2:
    case DXIL_ASIN:
    case DXIL_ACOS: check_finite_argument(v, call); break;
    default: break;
    }
}

/* ---- Instructions ---- */

static void check_atomic(Validator *v, LLVMValueRef atomic)
{
    int bits = dxil_scalar_bits(accessed_type(atomic));
    if (!is_groupshared(LLVMGetOperand(atomic, 0)))
        refuse(v, atomic, "an atomic instruction needs groupshared memory");
    else if (bits != 32 && (bits != 64 || v->shader->options->model < 6))
        refuse(v, atomic, "an atomic instruction takes i32, or from shader model 6.6 i64");
}

static void check_index(Validator *v, LLVMValueRef address)
{
    LLVMValueRef index = LLVMGetOperand(address, 2);
    uint64_t count = element_count(LLVMGetGEPSourceElementType(address));
    if (LLVMIsAConstantInt(index) && (uint64_t)LLVMConstIntGetSExtValue(index) >= count)
        refuse(v, address, "index %lld is outside an array of %" PRIu64, LLVMConstIntGetSExtValue(index), count);
}

static void check_instruction(Validator *v, LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    for (int i = 0; opcode != LLVMPHI && opcode != LLVMStore && i < LLVMGetNumOperands(instruction); i++) {
        if (LLVMIsUndef(LLVMGetOperand(instruction, (unsigned)i)))
            refuse(v, instruction, "only a 'phi' or a 'store' can take 'undef'");
    }

    LLVMValueRef variable = opcode == LLVMStore ? variable_of(LLVMGetOperand(instruction, 1)) : NULL;
    switch (opcode) {
    case LLVMUDiv:
    case LLVMSDiv:
    case LLVMURem:
    case LLVMSRem:
        if (LLVMIsNull(LLVMGetOperand(instruction, 1)))
            refuse(v, instruction, "division by a constant 0");
        break;
    case LLVMFRem:
        if (dxil_scalar_bits(LLVMTypeOf(instruction)) == 64)
            refuse(v, instruction, "'frem' cannot take doubles");
        break;
    case LLVMStore:
        if (LLVMIsAGlobalVariable(variable) && LLVMIsGlobalConstant(variable))
            refuse(v, instruction, "'%s' is constant, and cannot be stored to", value_name(variable));
        break;
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg: check_atomic(v, instruction); break;
    case LLVMGetElementPtr: check_index(v, instruction); break;
    case LLVMExtractValue: check_extract(v, instruction); break;
    default: break;
    }
}

/* ---- Control flow ---- */

static bool check_loops(Validator *v, const int *post_dominators)
{
    const Flow *flow = &v->shader->flow;
    const int *dominators = flow_dominators(flow);
    bool all_end = true;
    for (int block = 0; block < flow->block_count; block++) {
        const FlowEdges *successors = &flow->blocks[block].successors;
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(flow->blocks[block].llvm);
        all_end &= post_dominators[block] != FLOW_NONE;
        for (int i = 0; i < successors->count; i++) {
            if (successors->at[i] > block)
                continue;
            if (!flow_dominates(dominators, successors->at[i], block))
                refuse(v, branch, "irreducible control flow: this loop has more than one entry");
            else if (post_dominators[block] == FLOW_NONE)
                refuse(v, branch, "this loop has no exit");
        }
    }
    return all_end;
}

static bool stores_to_fixed_shared_place(LLVMValueRef instruction)
{
    if (!LLVMIsAStoreInst(instruction))
        return false;
    LLVMValueRef address = LLVMGetOperand(instruction, 1);
    return is_groupshared(address) && (LLVMIsConstant(address) || LLVMIsConstant(LLVMGetOperand(address, 2)));
}

static void check_divergence(Validator *v, const int *post_dominators)
{
    Shader *shader = v->shader;
    Divergence divergence = find_divergence(shader, post_dominators);
    FOR_EACH_INSTRUCTION (instruction, &shader->flow) {
        int block = flow_block_of(&shader->flow, instruction);
        LLVMValueRef branch = divergence.parted[block];
        if (branch && dxil_op_of(instruction) == DXIL_BARRIER && op_constant(instruction, 0) & DXIL_SYNC) {
            refuse(v, instruction, "a barrier under divergent control flow: some threads of the group may miss it");
            diag_note(shader->diags, dxil_loc_of(shader->arena, branch), "the threads part here");
        } else if (stores_to_fixed_shared_place(instruction) && flow_dominates(post_dominators, block, 0) &&
                   is_varying(&divergence, LLVMGetOperand(instruction, 0))) {
            refuse(v, instruction, "a race: every thread stores its own value to this one groupshared place");
        }
    }
}

void dxil_validate(Shader *shader)
{
    Validator v = {shader, resources_of(shader), find_remainders(shader)};
    check_threads(&v);
    check_denormal_mode(&v);
    check_groupshared(&v);
    check_bindings(&v);

    FOR_EACH_INSTRUCTION (instruction, &shader->flow) {
        if (LLVMIsACallInst(instruction))
            check_call(&v, instruction, dxil_op_of(instruction));
        else
            check_instruction(&v, instruction);
    }

    const int *post_dominators = flow_post_dominators(&shader->flow);
    if (check_loops(&v, post_dominators))
        check_divergence(&v, post_dominators);
}
