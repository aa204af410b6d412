/* Finds what differs between the threads of a group.
 *
 * A thread's id varies, and so does what is computed from it. A branch on a varying value parts the threads until they
 * meet at its post-dominator. All that is computed in between counts as varying, which covers a value that leaves a
 * loop on different turns in different threads. Shared memory is taken to hold the same for all who read it. */
#include "backend/dxil/validate/analyses.h"

typedef struct {
    const Flow *flow;
    const int *post_dominators;
    Divergence found;
    int *reached_from; /* for each block, one more than the last parting block whose walk came through it */
    bool changed;
} Search;

bool is_varying(const Divergence *divergence, LLVMValueRef value)
{
    return map_get_int(&divergence->varying, value);
}

static void mark(Search *search, LLVMValueRef value)
{
    search->changed |= !is_varying(&search->found, value);
    map_put_int(&search->found.varying, value, true);
}

/* ---- Control ---- */

static void part_successors(Search *search, int origin, int block)
{
    const FlowEdges *successors = &search->flow->blocks[block].successors;
    for (int i = 0; i < successors->count; i++) {
        int next = successors->at[i];
        if (next == search->post_dominators[origin] || search->reached_from[next] == origin + 1)
            continue;
        search->reached_from[next] = origin + 1;
        if (!search->found.parted[next])
            search->found.parted[next] = LLVMGetBasicBlockTerminator(search->flow->blocks[origin].llvm);
        part_successors(search, origin, next);
    }
}

/* Whether the ways from `origin` bring different values to a phi where they meet. */
static bool tells_ways_apart(const Search *search, int origin, LLVMValueRef phi)
{
    LLVMValueRef seen = NULL;
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        int from = flow_number(search->flow, LLVMGetIncomingBlock(phi, i));
        if (from == FLOW_NONE || (from != origin && search->reached_from[from] != origin + 1))
            continue;
        if (seen && seen != LLVMGetIncomingValue(phi, i))
            return true;
        seen = LLVMGetIncomingValue(phi, i);
    }
    return false;
}

static void part_threads(Search *search, int origin)
{
    part_successors(search, origin, origin);
    LLVMBasicBlockRef meeting = search->flow->blocks[search->post_dominators[origin]].llvm;
    if (!meeting)
        return;
    for (LLVMValueRef phi = LLVMGetFirstInstruction(meeting); LLVMIsAPHINode(phi); phi = LLVMGetNextInstruction(phi)) {
        if (tells_ways_apart(search, origin, phi))
            mark(search, phi);
    }
}

/* ---- Values ---- */

static bool is_source(LLVMValueRef instruction)
{
    switch (dxil_op_of(instruction)) {
    case DXIL_THREAD_ID:
    case DXIL_THREAD_ID_IN_GROUP:
    case DXIL_FLAT_THREAD_ID:
    case DXIL_ATOMIC:
    case DXIL_COMPARE_EXCHANGE:
    case DXIL_WAVE_LANE_INDEX:
    case DXIL_WAVE_READ_LANE: /* a group may have several waves */
    case DXIL_WAVE_REDUCE: return true;
    default: return LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction);
    }
}

static bool has_varying_operand(const Search *search, LLVMValueRef instruction)
{
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
        if (is_varying(&search->found, LLVMGetOperand(instruction, (unsigned)i)))
            return true;
    }
    return false;
}

static void visit(Search *search, LLVMValueRef instruction)
{
    int block = flow_block_of(search->flow, instruction);
    if (is_varying(&search->found, instruction) ||
        !(search->found.parted[block] || is_source(instruction) || has_varying_operand(search, instruction)))
        return;

    mark(search, instruction);
    if (LLVMIsAStoreInst(instruction)) {
        LLVMValueRef variable = variable_of(LLVMGetOperand(instruction, 1));
        if (LLVMGetPointerAddressSpace(LLVMTypeOf(variable)) != DXIL_GROUPSHARED_SPACE)
            mark(search, variable);
    } else if (LLVMIsATerminatorInst(instruction) && LLVMGetNumSuccessors(instruction) > 1) {
        part_threads(search, block);
    }
}

Divergence find_divergence(const Shader *shader, const int *post_dominators)
{
    const Flow *flow = &shader->flow;
    Search search = {.flow = flow, .post_dominators = post_dominators, .changed = true};
    search.found.varying.arena = shader->arena;
    search.found.parted = arena_array(shader->arena, LLVMValueRef, flow->block_count + 1);
    search.reached_from = arena_array(shader->arena, int, flow->block_count + 1);
    while (search.changed) {
        search.changed = false;
        FOR_EACH_INSTRUCTION (instruction, flow)
            visit(&search, instruction);
    }
    return search.found;
}
