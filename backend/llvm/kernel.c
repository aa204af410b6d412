/* Kernels. An outermost map or contraction becomes a function `void (slots, chunk)`, which equal ones share. A map is
 * cut into chunks by its work alone, and each chunk folds into a row of its own, so no result depends on the threads.
 */
#include "backend/llvm/kernel.h"

#include "backend/llvm/closure.h"
#include "backend/llvm/contract.h"
#include "backend/llvm/copy.h"
#include "backend/llvm/map.h"
#include "backend/llvm/ops.h"
#include "backend/llvm/placement.h"
#include "backend/llvm/vector.h"
#include "backend/llvm/work.h"
#include "runtime/stats.h"

#include <string.h>

enum {
    CHUNK_WORK = 1 << 17, /* several times the cost of handing it to a thread */
    MOST_CHUNKS = 256,
    WORK_PER_PARTIAL_ELEMENT = 64,   /* what a chunk must do for each element that it folds into */
    MOST_PARTIAL_ELEMENTS = 1 << 20, /* over all chunks, if there are more than a few */
    FEW_ITERATIONS = 4,
    MOST_INLINE_WORK = 2048,
    MOST_OPTIMISED_OPS = 20000,
};

static void emit_here(Emitter *e, const Op *op, const Sink *sinks, const Range *range)
{
    if (op->code == OP_MAP) {
        Range whole = whole_range(e, value_of(e, op->operands.at[0]));
        emit_map(e, op, range ? range : &whole, sinks);
        return;
    }
    Item a = item_of(e, op->operands.at[0]), b = item_of(e, op->operands.at[1]);
    emit_contract(e, op->text, &a.tensor, &b.tensor, &sinks->tensor, sinks->combiner == COMBINE_SUM);
}

static void emit_serially(Emitter *e, const Op *op, const Sink *sinks)
{
    e->frame->in_kernel = true;
    emit_here(e, op, sinks, NULL);
    e->frame->in_kernel = false;
}

/* ---- Chunks ---- */

typedef struct {
    LLVMValueRef count;
    LLVMValueRef size; /* in iterations; NULL if the kernel is not cut */
    int64_t size_multiple;
} Chunks;

static bool is_fold(const Op *op, int result)
{
    return op->code == OP_MAP && op->ints.at[result] != COMBINE_STACK;
}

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
        if (is_fold(map, k) && sinks[k].tensor.rank == MAX_RANK) /* there is no axis left for the chunks */
            return llvm_i64(e, 1);
        if (is_fold(map, k))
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

static bool has_inner_kernel(const Op *map)
{
    FOR_EACH_NESTED_OP (op, map->regions[0])
        if (op->code == OP_MAP || op->code == OP_CONTRACT)
            return true;
    return false;
}

static Chunks cut_into_chunks(Emitter *e, const Op *op, const Sink *sinks, Work work)
{
    LLVMValueRef one = llvm_i64(e, 1);
    LLVMValueRef wanted = op->code == OP_MAP ? chunks_wanted(e, op, sinks, work) : one;
    if (llvm_equals(wanted, 1))
        return (Chunks){.count = one};

    const VectorPlan *plan = plan_vector_loop(e, op, &(Range){.most = INT64_MAX, .multiple = 1});
    Chunks chunks = {.size_multiple = plan ? vector_loop_lanes(plan) : 1};
    LLVMValueRef iterations = emit_max(e, value_of(e, op->operands.at[0]), one);
    LLVMValueRef multiple = llvm_i64(e, chunks.size_multiple);
    chunks.size = emit_mul(e, divide_up(e, iterations, emit_mul(e, wanted, multiple)), multiple);
    chunks.count = divide_up(e, iterations, chunks.size);
    return llvm_equals(chunks.count, 1) ? (Chunks){.count = one} : chunks;
}

/* ---- Kernel functions ---- */

typedef struct {
    const char *name;
    Vec(int) site_ordinals; /* where the ops whose sites it needs come among its ops */
} Kernel;

/* All that a call gives a kernel. */
typedef struct {
    const Op *op;
    Closure closure;
    Sink *sinks; /* a chunked fold's has a row for each chunk */
    Chunks chunks;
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

static LLVMTypeRef kernel_type(const Emitter *e)
{
    return LLVMFunctionType(e->void_type, (LLVMTypeRef[]){e->ptr, e->i64}, 2, false);
}

static void write_kernel_body(Emitter *e, Launch *launch)
{
    const Op *op = launch->op;
    if (!launch->chunks.size) {
        emit_here(e, op, launch->sinks, NULL);
        return;
    }
    LLVMValueRef chunk = LLVMGetParam(e->function, 1), size = launch->chunks.size;
    Range whole = whole_range(e, value_of(e, op->operands.at[0]));
    Range range = part_of_range(e, &whole, emit_mul(e, chunk, size), size, launch->chunks.size_multiple);
    for (int k = 0; k < op->results.count; k++)
        if (is_fold(op, k))
            launch->sinks[k].tensor = tensor_row(e, &launch->sinks[k].tensor, chunk);
    emit_here(e, op, launch->sinks, &range);
}

/* The table of sites is in the last slot that the closure fills. */
static void write_kernel(Program *program, Kernel *kernel, Launch *launch, LLVMValueRef *site_table)
{
    const Op *op = launch->op;
    Ops site_ops = {0};
    Emitter e = emitter_new(program, program->options->optimise && (!op->regions[0] || is_optimisable(op->regions[0])));
    begin_function(&e, kernel->name, kernel_type(&e));
    frame_begin(&e, true);
    closure_open(&e, &launch->closure, LLVMGetParam(e.function, 0));
    e.op = op;
    e.frame->in_kernel = true;
    e.frame->site_table = *site_table;
    e.frame->site_ops = &site_ops;
    write_kernel_body(&e, launch);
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
    Key key = closure_key(e, &launch->closure, launch->op);
    vec_push(e->arena, &key, launch->chunks.size_multiple);
    for (int k = 0; k < launch->op->results.count; k++) {
        vec_push(e->arena, &key, launch->sinks[k].combiner);
        vec_push(e->arena, &key, launch->sinks[k].terms);
        vec_push(e->arena, &key, launch->sinks[k].tensor.dense);
    }
    return key;
}

static void call_kernel(Emitter *e, Launch *launch)
{
    Program *program = e->program;
    const Op *op = launch->op;
    bool is_cut = launch->chunks.size != NULL;

    closure_add_inputs(e, &launch->closure, op);
    for (int k = 0; k < op->results.count; k++)
        closure_add_tensor(e, &launch->closure, &launch->sinks[k].tensor);
    if (is_cut)
        closure_add(e, &launch->closure, &launch->chunks.size);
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

    LLVMValueRef function = declare_function(e, kernel->name, kernel_type(e));
    if (is_cut)
        emit_runtime_call(e, "rt_parallel", e->void_type, ARGS(function, slots, launch->chunks.count));
    else
        emit_call(e, function, ARGS(slots, llvm_i64(e, 0)));
}

/* On one thread, since it is small beside the kernel. Scalars are too few to be worth a function. */
static void fold_partials(Emitter *e, const Strided *partials, Combiner combiner, const Sink *sink)
{
    const Op *fold = build_fold_of_rows(e, partials, combiner);
    if (sink->tensor.rank == 0) {
        emit_serially(e, fold, sink);
        return;
    }
    Sink copy = *sink;
    call_kernel(e, &(Launch){.op = fold, .sinks = &copy});
}

static void launch_kernel(Emitter *e, const Op *op, const Sink *sinks, Work work)
{
    int count = op->results.count;
    Launch launch = {
        .op = op, .sinks = arena_array(e->arena, Sink, count), .chunks = cut_into_chunks(e, op, sinks, work)};
    Item *partials = arena_array(e->arena, Item, count);

    for (int k = 0; k < count; k++) {
        const Strided *total = &sinks[k].tensor;
        launch.sinks[k] = sinks[k];
        if (launch.chunks.size && is_fold(op, k)) {
            LLVMValueRef sizes[MAX_RANK] = {launch.chunks.count};
            memcpy((void *)(sizes + 1), (const void *)total->sizes, total->rank * sizeof(LLVMValueRef));
            partials[k] = emit_temporary(e, total->dtype, total->rank + 1, sizes);
            launch.sinks[k] = (Sink){.tensor = partials[k].tensor, .terms = 1};
        }
    }
    call_kernel(e, &launch);
    for (int k = 0; k < count; k++) {
        if (partials[k].tensor.data) {
            fold_partials(e, &partials[k].tensor, (Combiner)op->ints.at[k], &sinks[k]);
            emit_object_release(e, &partials[k]);
        }
    }
}

/* Whether a map has so few iterations, and such large ones, that threads should share each of them instead. */
static bool is_parallel_inside(Emitter *e, const Op *op, Work work)
{
    int64_t count;
    return op->code == OP_MAP && llvm_is_known(value_of(e, op->operands.at[0]), &count) && count < FEW_ITERATIONS &&
           work.guess >= (double)count * FEW_ITERATIONS * CHUNK_WORK && has_inner_kernel(op);
}

static bool is_better_inline(const Emitter *e, const Op *op, Work work)
{
    bool is_small = !work.exact && !work.is_vague && work.guess < MOST_INLINE_WORK;
    if (op->code == OP_CONTRACT && !is_small) /* it is only a call */
        return true;
    return e->optimise ? is_small : is_negligible(work, e->frame->repeats && e->program->options->optimise);
}

void run_kernel(Emitter *e, const Op *op, const Sink *sinks)
{
    Frame *frame = e->frame;
    if (frame->in_kernel) {
        emit_here(e, op, sinks, NULL);
        return;
    }
    Work work = estimate_work(e, op);
    if (is_parallel_inside(e, op, work)) {
        emit_here(e, op, sinks, NULL);
        return;
    }
    emit_count(e, RT_STAT_LAUNCHES, llvm_i64(e, 1));
    if (is_better_inline(e, op, work)) {
        e->program->kernel_count++;
        emit_serially(e, op, sinks);
    } else {
        launch_kernel(e, op, sinks, work);
    }
}

static void kernel_result_sizes(Emitter *e, const Op *op, int result, LLVMValueRef sizes[MAX_RANK])
{
    int rank = op->results.at[result]->type->rank;
    if (op->code == OP_MAP) {
        int stacked = !is_fold(op, result);
        Value **yielded = map_sizes(op, result);
        for (int axis = 0; axis < rank; axis++)
            sizes[axis] = value_of(e, axis < stacked ? op->operands.at[0] : yielded[axis - stacked]);
        return;
    }
    Letters letters = contract_letters(op);
    for (int axis = 0; axis < rank; axis++) {
        int side = strchr(letters.parts[0], letters.parts[2][axis]) ? 0 : 1;
        ptrdiff_t source = strchr(letters.parts[side], letters.parts[2][axis]) - letters.parts[side];
        sizes[axis] = item_of(e, op->operands.at[side]).tensor.sizes[source];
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

/* ---- Loops ---- */

bool is_optimisable(const Block *block)
{
    int count = 0;
    FOR_EACH_NESTED_OP (op, block)
        if (++count > MOST_OPTIMISED_OPS)
            return false;
    return true;
}

/* The loop runs in an optimised function of its own, which leaves its results in the caller's cells. */
static void outline_loop(Emitter *e, const Op *loop)
{
    int count = loop->results.count;
    const char *name = arena_printf(e->arena, "loop.%d", ++e->program->symbol_count);
    LLVMValueRef *ours = arena_array(e->arena, LLVMValueRef, count),
                 *theirs = arena_array(e->arena, LLVMValueRef, count);
    Closure closure = {0};

    closure_add_inputs(e, &closure, loop);
    for (int k = 0; k < count; k++) {
        ours[k] = theirs[k] = emit_cell(e, loop->results.at[k]->type);
        closure_add(e, &closure, &theirs[k]);
    }
    emit_call(e, declare_function(e, name, kernel_type(e)), ARGS(closure_pack(e, &closure), llvm_i64(e, 0)));
    for (int k = 0; k < count; k++)
        bind_item(e, loop->results.at[k], load_cell(e, loop->results.at[k]->type, ours[k]));

    Emitter inner = emitter_new(e->program, true);
    begin_function(&inner, name, kernel_type(&inner));
    frame_begin(&inner, e->frame->repeats);
    closure_open(&inner, &closure, LLVMGetParam(inner.function, 0));
    inner.op = loop;
    emit_loop(&inner, loop);
    for (int k = 0; k < count; k++) {
        Item result = item_of(&inner, loop->results.at[k]);
        store_cell(&inner, loop->results.at[k]->type, &result, theirs[k]);
    }
    LLVMBuildRetVoid(inner.builder);
    end_function(&inner);
}

void emit_loop_op(Emitter *e, const Op *loop)
{
    const Block *body = loop->regions[0];
    bool could_gain = e->program->options->optimise && !e->optimise && !e->frame->in_kernel;
    if (could_gain && is_scalar_bound(e->program, body) && is_optimisable(body) &&
        !is_negligible(estimate_work(e, loop), e->frame->repeats))
        outline_loop(e, loop);
    else
        emit_loop(e, loop);
}
