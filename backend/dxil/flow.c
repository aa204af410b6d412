/* Orders blocks, and finds dominators as in Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm". */
#include "backend/dxil/flow.h"

typedef Vec(LLVMBasicBlockRef) Blocks;

static void list_in_post_order(Flow *flow, Blocks *order, LLVMBasicBlockRef block)
{
    if (map_get_int(&flow->numbers, block))
        return;
    map_put_int(&flow->numbers, block, 1);
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
    for (unsigned i = LLVMGetNumSuccessors(end); i-- > 0;)
        list_in_post_order(flow, order, LLVMGetSuccessor(end, i));
    vec_push(flow->arena, order, block);
}

static void add_edge(Flow *flow, int from, int to)
{
    vec_push(flow->arena, &flow->blocks[from].successors, to);
    vec_push(flow->arena, &flow->blocks[to].predecessors, from);
}

Flow flow_of(Arena *arena, LLVMValueRef function)
{
    Flow flow = {.arena = arena, .numbers = {.arena = arena}};
    Blocks order = {0};
    list_in_post_order(&flow, &order, LLVMGetEntryBasicBlock(function));

    flow.block_count = order.count;
    flow.blocks = arena_array(arena, FlowBlock, order.count + 1);
    for (int i = 0; i < order.count; i++) {
        flow.blocks[i].llvm = order.at[order.count - 1 - i];
        map_put_int(&flow.numbers, flow.blocks[i].llvm, i + 1);
    }

    for (int i = 0; i < flow.block_count; i++) {
        for (LLVMValueRef at = LLVMGetFirstInstruction(flow.blocks[i].llvm); at; at = LLVMGetNextInstruction(at))
            vec_push(arena, &flow.instructions, at);
        LLVMValueRef end = LLVMGetBasicBlockTerminator(flow.blocks[i].llvm);
        for (unsigned k = 0; k < LLVMGetNumSuccessors(end); k++)
            add_edge(&flow, i, flow_number(&flow, LLVMGetSuccessor(end, k)));
        if (LLVMGetNumSuccessors(end) == 0)
            add_edge(&flow, i, flow.block_count);
    }
    return flow;
}

int flow_number(const Flow *flow, LLVMBasicBlockRef block)
{
    return (int)map_get_int(&flow->numbers, block) - 1;
}

int flow_block_of(const Flow *flow, LLVMValueRef instruction)
{
    return flow_number(flow, LLVMGetInstructionParent(instruction));
}

/* ---- Dominators ---- */

typedef struct {
    const Flow *flow;
    bool is_backward;
    int *order, *rank; /* blocks in post-order from the root, and each one's place there */
    int count;
    int *parents;
} Tree;

static const FlowEdges *edges_of(const Tree *tree, int block, bool away_from_root)
{
    const FlowBlock *node = &tree->flow->blocks[block];
    return away_from_root == tree->is_backward ? &node->predecessors : &node->successors;
}

static void rank_blocks(Tree *tree, int block)
{
    tree->rank[block] = 0;
    const FlowEdges *edges = edges_of(tree, block, true);
    for (int i = 0; i < edges->count; i++) {
        if (tree->rank[edges->at[i]] == FLOW_NONE)
            rank_blocks(tree, edges->at[i]);
    }
    tree->rank[block] = tree->count;
    tree->order[tree->count++] = block;
}

static int common_ancestor(const Tree *tree, int a, int b)
{
    while (a != b) {
        if (tree->rank[a] < tree->rank[b])
            a = tree->parents[a];
        else
            b = tree->parents[b];
    }
    return a;
}

static int best_parent(const Tree *tree, int block)
{
    int parent = FLOW_NONE;
    const FlowEdges *edges = edges_of(tree, block, false);
    for (int i = 0; i < edges->count; i++) {
        int from = edges->at[i];
        if (tree->parents[from] != FLOW_NONE)
            parent = parent == FLOW_NONE ? from : common_ancestor(tree, parent, from);
    }
    return parent;
}

static const int *find_parents(const Flow *flow, int root, bool is_backward)
{
    int count = flow->block_count + 1;
    Tree tree = {.flow = flow, .is_backward = is_backward};
    tree.order = arena_array(flow->arena, int, count);
    tree.rank = arena_array(flow->arena, int, count);
    tree.parents = arena_array(flow->arena, int, count);
    for (int i = 0; i < count; i++)
        tree.rank[i] = tree.parents[i] = FLOW_NONE;
    rank_blocks(&tree, root);

    tree.parents[root] = root;
    for (bool changed = true; changed;) {
        changed = false;
        for (int i = tree.count - 2; i >= 0; i--) {
            int block = tree.order[i], parent = best_parent(&tree, block);
            changed |= tree.parents[block] != parent;
            tree.parents[block] = parent;
        }
    }
    return tree.parents;
}

const int *flow_dominators(const Flow *flow)
{
    return find_parents(flow, 0, false);
}

const int *flow_post_dominators(const Flow *flow)
{
    return find_parents(flow, flow->block_count, true);
}

bool flow_dominates(const int *parents, int ancestor, int block)
{
    while (block != ancestor && parents[block] != block)
        block = parents[block];
    return block == ancestor;
}
