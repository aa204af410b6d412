/* Kernels. An outermost map or contraction becomes a function `void (slots, chunk)`, which equal ones share. */
#include "backend/llvm/kernel.h"

#include "backend/llvm/chunks.h"
#include "backend/llvm/closure.h"
#include "backend/llvm/contract/contract.h"
#include "backend/llvm/copy.h"
#include "backend/llvm/debug/debug.h"
#include "backend/llvm/layout.h"
#include "backend/llvm/map.h"
#include "backend/llvm/ops.h"
#include "backend/llvm/placement.h"
#include "backend/llvm/profile.h"
#include "passes/patterns.h"
#include "runtime/stats.h"

#include <string.h>

enum { MOST_INLINE_WORK = 2048 };

static void emit_here(Emitter *e, const Task *task)
{
    const Op *op = task->op;
    if (op->code == OP_MAP) {
        Range range = whole_range(e, task->iterations);
        emit_map(e, op, &range, task->sinks);
        return;
    }
    Strided a = item_of(e, op->operands.at[0]).tensor, b = item_of(e, op->operands.at[1]).tensor;
    emit_contract(e, op->text, &a, &b, &task->sinks->tensor, task->sinks->combiner == COMBINE_SUM);
}

static void emit_serially(Emitter *e, const Task *task)
{
    e->frame->in_kernel = true;
    emit_here(e, task);
    e->frame->in_kernel = false;
}

static Task new_task(Emitter *e, const Op *op, const Sink *sinks)
{
    Task task = {.op = op, .sinks = arena_array(e->arena, Sink, op->results.count)};
    task.iterations = op->code == OP_MAP ? value_of(e, op->operands.at[0]) : NULL;
    memcpy(task.sinks, sinks, op->results.count * sizeof *sinks);
    return task;
}

/* ---- Kernel functions ---- */

typedef struct {
    const char *name;
    Vec(int) site_ordinals; /* where the ops whose sites it needs come among its ops */
} Kernel;

/* All that a call gives a kernel. */
typedef struct {
    Task task; /* if it has chunks, a fold's sink has a row for each */
    Chunks chunks;
    Closure closure;
} Launch;

static Ops ops_in_order(Emitter *e, const Op *root)
{
    Ops ops = {0};
    vec_push(e->arena, &ops, root);
    if (root->regions[0])
        FOR_EACH_NESTED_OP (op, root->regions[0])
            vec_push(e->arena, &ops, op);
    return ops;
}

static void write_kernel_body(Emitter *e, const Task *task, const Chunks *chunks)
{
    if (!chunks->size) {
        emit_here(e, task);
        return;
    }
    LLVMValueRef chunk = LLVMGetParam(e->function, 1);
    Range whole = whole_range(e, task->iterations);
    if (chunks->iterations_multiple)
        whole.multiple = chunks->iterations_multiple;
    Range range = part_of_range(e, &whole, emit_mul(e, chunk, chunks->size), chunks->size, chunks->size_multiple);
    for (int k = 0; k < task->op->results.count; k++)
        if (op_folds(task->op, k))
            task->sinks[k].tensor = tensor_row(e, &task->sinks[k].tensor, chunk);
    emit_map(e, task->op, &range, task->sinks);
}

/* `site_table` is a leaf of the closure. */
static void write_kernel(Program *program, Kernel *kernel, Launch *launch, LLVMValueRef *site_table)
{
    const Op *op = launch->task.op;
    Ops site_ops = {0};
    Emitter e = emitter_new(program, program->options->optimise && (!op->regions[0] || is_optimisable(op->regions[0])));
    begin_function(&e, kernel->name, closure_function_type(&e));
    frame_begin(&e, true);
    if (debug_enters_kernel(program, op))
        debug_begin_function(&e, kernel->name, op->loc);
    closure_open(&e, &launch->closure, LLVMGetParam(e.function, 0));
    e.op = op;
    e.frame->in_kernel = e.frame->vectorises = true;
    e.frame->site_table = *site_table;
    e.frame->site_ops = &site_ops;
    write_kernel_body(&e, &launch->task, &launch->chunks);
    LLVMBuildRetVoid(e.builder);
    end_function(&e);

    Ops ops = ops_in_order(&e, op);
    Map ordinals = {.arena = e.arena};
    for (int k = 0; k < ops.count; k++)
        map_put_int(&ordinals, ops.at[k], k);
    for (int k = 0; k < site_ops.count; k++)
        vec_push(e.arena, &kernel->site_ordinals, (int)map_get_int(&ordinals, site_ops.at[k]));
}

static LLVMValueRef site_table_for(Emitter *e, const Kernel *kernel, const Op *op)
{
    int count = kernel->site_ordinals.count;
    if (count == 0)
        return LLVMConstNull(e->ptr);
    Ops ops = ops_in_order(e, op);
    LLVMValueRef *sites = arena_array(e->arena, LLVMValueRef, count);
    for (int k = 0; k < count; k++)
        sites[k] = llvm_site(e, ops.at[kernel->site_ordinals.at[k]]->loc);
    return emit_constant_data(e, LLVMConstArray2(LLVMTypeOf(sites[0]), sites, count));
}

static Key launch_key(Emitter *e, const Launch *launch)
{
    Key key = closure_key(e, &launch->closure, launch->task.op);
    vec_push(e->arena, &key, debug_enters_kernel(e->program, launch->task.op) ? (intptr_t)launch->task.op : 0);
    vec_push(e->arena, &key, launch->chunks.size_multiple);
    vec_push(e->arena, &key, launch->chunks.iterations_multiple);
    for (int k = 0; k < launch->task.op->results.count; k++) {
        vec_push(e->arena, &key, launch->task.sinks[k].combiner);
        vec_push(e->arena, &key, launch->task.sinks[k].terms);
        vec_push(e->arena, &key, launch->task.sinks[k].tensor.dense);
    }
    return key;
}

static void close_over_task(Emitter *e, Launch *launch)
{
    Task *task = &launch->task;
    closure_add_inputs(e, &launch->closure, task->op);
    for (int k = 0; k < task->op->results.count; k++) {
        if (task->iterations && !op_folds(task->op, k))
            task->sinks[k].tensor.sizes[0] = task->iterations;
        closure_add_tensor(e, &launch->closure, &task->sinks[k].tensor);
    }
    if (task->iterations)
        closure_add(e, &launch->closure, &task->iterations);
    if (launch->chunks.size)
        closure_add(e, &launch->closure, &launch->chunks.size);
}

static void call_kernel(Emitter *e, Launch *launch)
{
    Program *program = e->program;
    const Op *op = launch->task.op;

    close_over_task(e, launch);
    /* Which sites are needed is known only once the kernel is written, so a stand-in holds their slot. */
    LLVMValueRef stand_in = LLVMAddGlobal(e->module, e->i8, ""), site_table = stand_in;
    closure_add(e, &launch->closure, &site_table);

    Key key = launch_key(e, launch);
    LLVMValueRef slots = closure_pack(e, &launch->closure);
    Kernel *kernel = map_get_bytes(&program->kernels, key.at, key.count * sizeof *key.at);
    if (!kernel) {
        kernel = arena_new(e->arena, Kernel);
        kernel->name = arena_printf(e->arena, "%s.%d", op_info[op->code].name, ++program->symbol_count);
        map_put_bytes(&program->kernels, key.at, key.count * sizeof *key.at, kernel);
        program->kernel_count++;
        write_kernel(program, kernel, launch, &site_table);
    }
    LLVMReplaceAllUsesWith(stand_in, site_table_for(e, kernel, op));
    LLVMDeleteGlobal(stand_in);

    LLVMValueRef function = declare_function(e, kernel->name, closure_function_type(e));
    if (!llvm_equals(launch->chunks.count, 1))
        emit_runtime_call(e, "rt_parallel", e->void_type, ARGS(function, slots, launch->chunks.count));
    else
        emit_call(e, function, ARGS(slots, llvm_i64(e, 0)));
}

/* On one thread, since it is small beside the kernel. Scalars are too few to be worth a function. */
static void fold_partials(Emitter *e, const Strided *partials, Combiner combiner, const Sink *sink)
{
    Strided rows = *partials;
    Sink total = *sink;
    if (total.tensor.dense && total.tensor.rank > 1) {
        LLVMValueRef sizes[] = {rows.sizes[0], emit_element_count(e, &total.tensor)};
        rows = dense_tensor(e, rows.dtype, 2, sizes, rows.data);
        total.tensor = dense_tensor(e, rows.dtype, 1, &sizes[1], total.tensor.data);
    }
    Task task = new_task(e, build_fold_of_rows(e, &rows, combiner), &total);
    if (sink->tensor.rank == 0)
        emit_serially(e, &task);
    else
        call_kernel(e, &(Launch){.task = task, .chunks.count = llvm_i64(e, 1)});
}

static void launch_kernel(Emitter *e, const Task *task, Work work)
{
    const Op *op = task->op;
    Launch launch = {.task = *task};
    Item *partials = arena_array(e->arena, Item, op->results.count);
    Sink *totals = arena_array(e->arena, Sink, op->results.count);

    launch.chunks = cut_into_chunks(e, &launch.task, work);
    for (int k = 0; k < op->results.count; k++) {
        if (!launch.chunks.size || !op_folds(op, k))
            continue;
        totals[k] = task->sinks[k];
        const Strided *total = &totals[k].tensor;
        LLVMValueRef sizes[MAX_RANK] = {launch.chunks.count};
        memcpy((void *)(sizes + 1), (const void *)total->sizes, total->rank * sizeof(LLVMValueRef));
        partials[k] = emit_temporary(e, total->dtype, total->rank + 1, sizes);
        launch.task.sinks[k] = (Sink){.tensor = partials[k].tensor, .terms = 1};
    }
    call_kernel(e, &launch);
    for (int k = 0; k < op->results.count; k++) {
        if (partials[k].tensor.data) {
            fold_partials(e, &partials[k].tensor, (Combiner)op->ints.at[k], &totals[k]);
            emit_object_release(e, &partials[k]);
        }
    }
}

static bool may_be_reordered(const Task *task, const Value *input)
{
    FOR_EACH (overrun, task->overrun)
        if (overrun == input)
            return false;
    return type_is_array(input->type);
}

/* Launches a map with its own copies of the inputs that it would read many times with a stride. */
static void launch_with_best_layouts(Emitter *e, const Task *task, Work work)
{
    bool may_gain = e->program->options->optimise && task->iterations && has_inner_kernel(task->op);
    Values inputs = may_gain ? op_captures(e->arena, task->op) : (Values){0};
    Item *originals = arena_array(e->arena, Item, inputs.count);

    for (int k = 0; k < inputs.count; k++) {
        int axis = may_be_reordered(task, inputs.at[k]) ? best_input_axis(e, task->op, inputs.at[k]) : -1;
        if (axis < 0)
            continue;
        originals[k] = item_of(e, inputs.at[k]);
        const Strided *original = &originals[k].tensor;
        Item copy = emit_temporary(e, original->dtype, original->rank, original->sizes);
        copy.tensor = with_fastest_axis(e, &copy.tensor, axis);
        emit_copy(e, original, &(Sink){.tensor = copy.tensor});
        bind_item(e, inputs.at[k], copy);
    }
    launch_kernel(e, task, work);
    for (int k = 0; k < inputs.count; k++) {
        if (originals[k].tensor.data) {
            Item copy = item_of(e, inputs.at[k]);
            emit_object_release(e, &copy);
            bind_item(e, inputs.at[k], originals[k]);
        }
    }
}

static bool holds_loop_of_short_trips(const Emitter *e, const Op *map)
{
    enum { SHORT_TRIP = 64 * CHUNK_WORK };
    FOR_EACH_OP (op, map->regions[0])
        if (op->code == OP_LOOP && guess_work(e->program, op->regions[0]).guess < SHORT_TRIP)
            return true;
    return false;
}

/* Whether a map has so few iterations, and such large ones, that threads should share each of them instead. */
static bool is_parallel_inside(const Emitter *e, const Task *task, Work work)
{
    int64_t count;
    return task->iterations && llvm_is_known(task->iterations, &count) && count < FEW_ITERATIONS &&
           work.guess >= (double)count * FEW_ITERATIONS * CHUNK_WORK && has_inner_kernel(task->op) &&
           !holds_loop_of_short_trips(e, task->op);
}

static bool is_small(Work work)
{
    return !work.exact && !work.is_vague && work.guess < MOST_INLINE_WORK;
}

static bool is_better_inline(const Emitter *e, const Op *op, Work work)
{
    if (op->code == OP_CONTRACT && !is_small(work)) /* it is only a call */
        return true;
    return e->optimise ? is_small(work) : is_negligible(work, e->frame->repeats && e->program->options->optimise);
}

void run_kernel(Emitter *e, const Op *op, const Sink *sinks)
{
    Work work = e->frame->in_kernel ? (Work){0} : estimate_work(e, op);
    Task task = new_task(e, op, sinks);
    bool drives_device = e->program->options->accelerator && op_effects(op) & FX_TRANSFERS; /* from one thread */
    collapse_nest(e, &task);
    if (e->frame->in_kernel || drives_device || is_parallel_inside(e, &task, work)) {
        emit_here(e, &task);
        return;
    }
    emit_count(e, RT_STAT_LAUNCHES, llvm_i64(e, 1));
    LLVMValueRef entered = e->optimise && is_small(work) ? NULL : profile_enter(e, op, sinks);
    if (is_better_inline(e, op, work)) {
        e->program->kernel_count++;
        emit_serially(e, &task);
    } else {
        launch_with_best_layouts(e, &task, work);
    }
    profile_leave(e, entered);
}

void kernel_result_sizes(Emitter *e, const Op *op, int result, LLVMValueRef sizes[MAX_RANK])
{
    int rank = op->results.at[result]->type->rank;
    if (op->code == OP_MAP) {
        int stacked = !op_folds(op, result);
        Value **yielded = map_sizes(op, result);
        for (int axis = 0; axis < rank; axis++)
            sizes[axis] = value_of(e, axis < stacked ? op->operands.at[0] : yielded[axis - stacked]);
        return;
    }
    Letters letters = contract_letters(op);
    for (int axis = 0; axis < rank; axis++) {
        char letter = letters.parts[2][axis];
        int side = letters_axis(&letters, 0, letter) < 0;
        sizes[axis] = item_of(e, op->operands.at[side]).tensor.sizes[letters_axis(&letters, side, letter)];
    }
}

void emit_kernel_op(Emitter *e, const Op *op)
{
    Sink *sinks = arena_array(e->arena, Sink, op->results.count);
    for (int k = 0; k < op->results.count; k++) {
        const Type *type = op->results.at[k]->type;
        LLVMValueRef sizes[MAX_RANK];
        kernel_result_sizes(e, op, k, sizes);
        if (type_is_scalar(type))
            sinks[k] = (Sink){dense_tensor(e, type->dtype, 0, sizes, emit_stack_array(e, type->dtype, 1)), 0, 1};
        else
            sinks[k] = place_result(e, op->results.at[k], sizes);
    }
    run_kernel(e, op, sinks);
    for (int k = 0; k < op->results.count; k++)
        if (type_is_scalar(op->results.at[k]->type))
            bind_value(e, op->results.at[k], emit_load(e, sinks[k].tensor.dtype, 1, sinks[k].tensor.data, NULL));
}
