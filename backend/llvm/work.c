/* Estimates of work. A size that is not in sight is taken to be typical. */
#include "backend/llvm/work.h"

#include "ir/ownership.h"
#include "passes/work.h"

#include <assert.h>
#include <string.h>

enum {
    TYPICAL_SIZE = 64,
    RUNTIME_CALL_WORK = 32,
    RECURSION_WORK = 1000,
    SERIAL_FACTOR = 4,         /* a loop's trips share no vector */
    PRODUCTS_PER_WORK = 2,     /* in a contraction */
    KERNEL_DOMINANCE = 64,     /* kernels hide the code between them when they have this many times its work */
    NEGLIGIBLE_ONCE = 4000000, /* about the time of optimising one small kernel */
    NEGLIGIBLE_REPEATED = 64,
    MOST_OPTIMISED_OPS = 20000, /* LLVM's time grows faster than a function's length */
    OPS_IN_ANY_OTHER = 10,      /* than arithmetic: about the instructions of a call, a loop or a release */
};

typedef struct {
    Program *program;
    Emitter *e;         /* NULL to use the IR alone */
    bool skips_kernels; /* counts only the code between them */
    bool counts_flops;  /* counts only float operations, each as one */
} Estimator;

static Work fixed(double amount)
{
    return (Work){.guess = amount};
}

static Work vague(double amount)
{
    return (Work){.guess = amount, .is_vague = true};
}

static Work join(const Estimator *estimator, LLVMOpcode how, Work x, Work y)
{
    Work work = {how == LLVMFAdd ? x.guess + y.guess : x.guess * y.guess, NULL, x.is_vague || y.is_vague};
    if (x.exact || y.exact) {
        Emitter *e = estimator->e;
        assert(e);
        work.exact = LLVMBuildBinOp(e->builder, how, x.exact ? x.exact : llvm_float(e->f64, x.guess),
                                    y.exact ? y.exact : llvm_float(e->f64, y.guess), "");
    }
    return work;
}

static const Item *item_in_sight(const Estimator *estimator, const Value *value)
{
    return estimator->e ? map_get(&estimator->e->frame->items, value) : NULL;
}

static Work run_time_size(const Estimator *estimator, LLVMValueRef size)
{
    int64_t known;
    if (llvm_is_known(size, &known))
        return fixed((double)known);
    return (Work){TYPICAL_SIZE, LLVMBuildSIToFP(estimator->e->builder, size, estimator->e->f64, ""), false};
}

static Work size_of(const Estimator *estimator, const Value *size);

static Work axis_size(const Estimator *estimator, const Value *tensor, int axis)
{
    if (tensor->type->sizes[axis] != UNKNOWN_SIZE)
        return fixed((double)tensor->type->sizes[axis]);
    const Item *item = item_in_sight(estimator, tensor);
    if (item)
        return run_time_size(estimator, item->tensor.sizes[axis]);
    if (tensor->kind != VALUE_RESULT)
        return vague(TYPICAL_SIZE);

    const Op *op = tensor->op;
    int from_end = tensor->type->rank - axis;
    if (op_has(op, HAS_SIZES))
        return size_of(estimator, op->operands.at[op->operands.count - from_end]);
    if (op->code == OP_EXTRACT && op->operands.at[0]->type->rank - from_end >= op->ints.count)
        return axis_size(estimator, op->operands.at[0], op->operands.at[0]->type->rank - from_end);
    return vague(TYPICAL_SIZE);
}

static Work size_of(const Estimator *estimator, const Value *size)
{
    if (value_is_constant(size))
        return fixed((double)size->constant.i);
    const Item *item = item_in_sight(estimator, size);
    if (item)
        return run_time_size(estimator, item->value);
    if (value_op(size, OP_GUARD))
        return size_of(estimator, size->op->operands.at[0]);
    if (value_op(size, OP_DIM))
        return axis_size(estimator, size->op->operands.at[0], (int)size->op->ints.at[0]);
    return vague(TYPICAL_SIZE);
}

static Work element_count(const Estimator *estimator, const Value *tensor)
{
    Work work = fixed(1);
    for (int axis = 0; type_is_array(tensor->type) && axis < tensor->type->rank; axis++)
        work = join(estimator, LLVMFMul, work, axis_size(estimator, tensor, axis));
    return work;
}

static Work contraction_work(const Estimator *estimator, const Op *op)
{
    Letters letters = contract_letters(op);
    Work work = join(estimator, LLVMFMul, fixed(1.0 / PRODUCTS_PER_WORK), element_count(estimator, op->operands.at[0]));
    for (int axis = 0; letters.parts[1][axis]; axis++)
        if (!strchr(letters.parts[0], letters.parts[1][axis]))
            work = join(estimator, LLVMFMul, work, axis_size(estimator, op->operands.at[1], axis));
    return work;
}

static Work block_work(const Estimator *estimator, const Block *block);

static Work function_work(const Estimator *estimator, const Func *func)
{
    if (func->is_extern)
        return fixed(RUNTIME_CALL_WORK);
    Program *program = estimator->program;
    Work *known = map_get(&program->function_work, func);
    if (!known) {
        known = arena_array(&program->arena, Work, 2);
        known[false] = known[true] = vague(RECURSION_WORK);
        map_put(&program->function_work, func, known);
        for (int skips = 0; skips < 2; skips++)
            known[skips] = block_work(&(Estimator){program, NULL, skips, false}, func->body);
    }
    return known[estimator->skips_kernels];
}

static Work loop_work(const Estimator *estimator, const Op *loop)
{
    Work trips = loop_is_counted(loop) ? size_of(estimator, loop->operands.at[0]) : vague(TYPICAL_SIZE);
    return join(estimator, LLVMFMul, trips, block_work(estimator, loop->regions[0]));
}

static bool is_innermost(const Block *block)
{
    FOR_EACH_NESTED_OP (op, block)
        if (op->code == OP_MAP || op->code == OP_CONTRACT || op->code == OP_CALL)
            return false;
    return true;
}

/* Of an op other than a map or `if`. A map's yield adds to each total that it folds. */
static Work op_flops(const Estimator *estimator, const Op *op)
{
    const Op *parent = op->block->parent;
    Work folds = fixed(0);
    switch (op->code) {
    case OP_CONTRACT: return join(estimator, LLVMFMul, fixed(2 * PRODUCTS_PER_WORK), contraction_work(estimator, op));
    case OP_LOOP: return loop_work(estimator, op);
    case OP_CALL: return vague(0);
    case OP_ACCUMULATE: return element_count(estimator, op->operands.at[1]);
    case OP_FMA: return fixed(2);
    case OP_YIELD:
        for (int k = 0; parent && parent->code == OP_MAP && k < op->operands.count; k++)
            if (parent->ints.at[k] != COMBINE_STACK && dtype_is_float(op->operands.at[k]->type->dtype))
                folds = join(estimator, LLVMFAdd, folds, element_count(estimator, op->operands.at[k]));
        return folds;
    default: return fixed(op_is_elementwise(op) && dtype_is_float(op->results.at[0]->type->dtype));
    }
}

static Work work_of(const Estimator *estimator, const Op *op)
{
    if (estimator->counts_flops && op->code != OP_MAP && op->code != OP_IF)
        return op_flops(estimator, op);
    if (estimator->skips_kernels && (op->code == OP_MAP || op->code == OP_CONTRACT))
        return fixed(RUNTIME_CALL_WORK);
    switch (op->code) {
    case OP_MAP:
        return join(estimator, LLVMFMul, size_of(estimator, op->operands.at[0]), block_work(estimator, op->regions[0]));
    case OP_CONTRACT: return contraction_work(estimator, op);
    case OP_LOOP:
        return join(estimator, LLVMFMul, fixed(is_innermost(op->regions[0]) ? SERIAL_FACTOR : 1),
                    loop_work(estimator, op));
    case OP_IF:
        return join(estimator, LLVMFAdd, block_work(estimator, op->regions[0]), block_work(estimator, op->regions[1]));
    case OP_CALL: return function_work(estimator, op->callee);
    case OP_INSERT:
    case OP_ACCUMULATE: return estimator->skips_kernels ? fixed(1) : element_count(estimator, op->operands.at[1]);
    case OP_YIELD: return fixed(op->operands.count);
    default: return fixed(op_cost(op));
    }
}

static Work block_work(const Estimator *estimator, const Block *block)
{
    Work sum = fixed(0), small = fixed(0); /* apart, so that the constants are added here and not at run time */
    FOR_EACH_OP (op, block) {
        Work work = work_of(estimator, op);
        Work *total = work.exact ? &sum : &small;
        *total = total->exact || !work.exact ? join(estimator, LLVMFAdd, *total, work) : work;
    }
    return join(estimator, LLVMFAdd, sum, small);
}

Work estimate_work(Emitter *e, const Op *op)
{
    return work_of(&(Estimator){e->program, e, false, false}, op);
}

Work estimate_flops(Emitter *e, const Op *op)
{
    return work_of(&(Estimator){e->program, e, false, true}, op);
}

Work guess_work(Program *program, const Block *block)
{
    return block_work(&(Estimator){program, NULL, false, false}, block);
}

Work guess_op_work(Program *program, const Op *op)
{
    return work_of(&(Estimator){program, NULL, false, false}, op);
}

Work guess_element_count(Program *program, const Value *tensor)
{
    return element_count(&(Estimator){program, NULL, false, false}, tensor);
}

bool is_scalar_bound(Program *program, const Block *block)
{
    Work between = block_work(&(Estimator){program, NULL, true, false}, block);
    return guess_work(program, block).guess <= KERNEL_DOMINANCE * between.guess;
}

bool is_negligible(Work work, bool repeats)
{
    return !work.exact && !work.is_vague && work.guess < (repeats ? NEGLIGIBLE_REPEATED : NEGLIGIBLE_ONCE);
}

bool is_optimisable(const Block *block)
{
    int count = 0;
    FOR_EACH_NESTED_OP (op, block) {
        bool is_plain = op_is_elementwise(op) || op->code == OP_EXTRACT || op->code == OP_YIELD;
        count += is_plain ? 1 : OPS_IN_ANY_OTHER;
        if (count > MOST_OPTIMISED_OPS)
            return false;
    }
    return true;
}
