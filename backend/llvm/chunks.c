/* Chooses how many chunks a map has. Each folds into a row of its own, which limits the chunks of a wide fold. */
#include "backend/llvm/chunks.h"

#include "backend/llvm/vector/plan.h"

enum {
    MOST_CHUNKS = 256,
    WORK_PER_PARTIAL_ELEMENT = 256,  /* what a chunk must do for each element that it folds into */
    MOST_PARTIAL_ELEMENTS = 1 << 20, /* over all chunks, if there are more than a few */
    LEAST_GENERAL_ITERATIONS = 64,
};

static LLVMValueRef divide_up(Emitter *e, LLVMValueRef x, LLVMValueRef y)
{
    return LLVMBuildUDiv(e->builder, emit_add(e, x, emit_sub(e, y, llvm_i64(e, 1))), y, "");
}

/* Where the sizes are known, the builder folds all this to a constant. */
static LLVMValueRef chunks_wanted(Emitter *e, const Op *map, const Sink *sinks, Work work)
{
    LLVMBuilderRef b = e->builder;
    LLVMValueRef folded = llvm_i64(e, 0), most = llvm_i64(e, MOST_CHUNKS);
    for (int k = 0; k < map->results.count; k++) {
        if (op_folds(map, k) && sinks[k].tensor.rank == MAX_RANK) /* there is no axis left for the chunks */
            return llvm_i64(e, 1);
        if (op_folds(map, k))
            folded = emit_add(e, folded, emit_element_count(e, &sinks[k].tensor));
    }
    LLVMValueRef share =
        emit_max(e, emit_mul(e, folded, llvm_i64(e, WORK_PER_PARTIAL_ELEMENT)), llvm_i64(e, CHUNK_WORK));
    LLVMValueRef fitting =
        LLVMBuildUDiv(b, llvm_i64(e, MOST_PARTIAL_ELEMENTS), emit_max(e, folded, llvm_i64(e, 1)), "");
    most = emit_min(e, most, emit_max(e, fitting, llvm_i64(e, FEW_ITERATIONS)));

    LLVMValueRef total = work.exact ? work.exact : llvm_float(e->f64, work.guess);
    LLVMValueRef shares = LLVMBuildFDiv(b, total, LLVMBuildSIToFP(b, share, e->f64, ""), "");
    LLVMValueRef is_below = LLVMBuildFCmp(b, LLVMRealOLT, shares, LLVMBuildSIToFP(b, most, e->f64, ""), "");
    LLVMValueRef wanted = LLVMBuildSelect(b, is_below, LLVMBuildFPToSI(b, shares, e->i64, ""), most, "");
    return emit_max(e, LLVMBuildAnd(b, wanted, llvm_i64(e, ~1), ""), llvm_i64(e, 1));
}

static bool has_fold(const Op *op)
{
    for (int k = 0; k < op->results.count; k++)
        if (op_folds(op, k))
            return true;
    return false;
}

/* A number that the kernel is to take as an argument, even if it is known here. */
static LLVMValueRef as_argument(Emitter *e, LLVMValueRef number)
{
    return LLVMBuildFreeze(e->builder, number, "");
}

/* A long map that folds nothing gains little from knowing its count, and without it serves for any other. */
Chunks cut_into_chunks(Emitter *e, Task *task, Work work)
{
    LLVMValueRef one = llvm_i64(e, 1);
    if (task->op->code != OP_MAP)
        return (Chunks){.count = one};
    int64_t known = INT64_MAX;
    llvm_is_known(task->iterations, &known);
    bool is_general = !has_fold(task->op) && known >= LEAST_GENERAL_ITERATIONS;
    LLVMValueRef wanted = chunks_wanted(e, task->op, task->sinks, work);
    if (llvm_equals(wanted, 1) && !is_general)
        return (Chunks){.count = one};

    const VectorPlan *plan = plan_vector_loop(e, task->op, &(Range){.most = INT64_MAX, .multiple = 1});
    Chunks chunks = {.size_multiple = plan ? vector_loop_lanes(plan) : 1};
    LLVMValueRef iterations = emit_max(e, task->iterations, one), multiple = llvm_i64(e, chunks.size_multiple);
    chunks.size = emit_mul(e, divide_up(e, iterations, emit_mul(e, wanted, multiple)), multiple);
    chunks.count = divide_up(e, iterations, chunks.size);
    if (!is_general)
        return llvm_equals(chunks.count, 1) ? (Chunks){.count = one} : chunks;

    chunks.iterations_multiple = known % chunks.size_multiple == 0 ? chunks.size_multiple : 1;
    chunks.size = as_argument(e, chunks.size);
    task->iterations = as_argument(e, task->iterations);
    return chunks;
}
