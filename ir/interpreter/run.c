/* Control flow: runs regions and calls, and hands every other op to the file that knows it. */
#include "ir/interpreter/machine.h"
#include "ir/ownership.h"
#include "runtime/stats.h"

#include <string.h>

static void run_region(const Machine *outer, const Region *region);

void expect(const Machine *m, bool condition, const char *fault)
{
    if (!condition)
        rt_fail(m->site, "invalid IR: '%s' %s", op_info[m->op->code].name, fault);
}

static void move(Slot *to, const Slot *from, const Type *type)
{
    to->scalar = from->scalar;
    if (type->rank > 0)
        memcpy(to, from, slot_bytes(type));
}

/* From the frame of `inner` to the op's results, from result `first` on. */
static void take_yielded(const Machine *m, const Machine *inner, const Region *region, int first)
{
    for (int i = first; i < m->op->results.count; i++)
        move(result(m, i), slot_at(inner, region->yield->operands[i]), result_type(m, i));
}

static void run_for_results(const Machine *m, const Region *region)
{
    run_region(m, region);
    take_yielded(m, m, region, 0);
}

/* The carried values rest in the results between trips, so that a trip may swap them. */
static void run_loop(const Machine *m)
{
    const Region *body = m->step->regions[0];
    int count = m->op->results.count;
    for (int i = 1; i < count; i++)
        move(result(m, i), operand(m, i), result_type(m, i));
    int64_t trip = 0;
    for (bool go_on = true; go_on && trip < operand(m, 0)->scalar.i; trip++) {
        slot_at(m, body->args[0])->scalar.i = trip;
        for (int i = 1; i < count; i++)
            move(slot_at(m, body->args[i]), result(m, i), result_type(m, i));
        run_region(m, body);
        go_on = slot_at(m, body->yield->operands[0])->scalar.i;
        take_yielded(m, m, body, 1);
    }
    result(m, 0)->scalar.i = trip;
}

/* ---- Frames ---- */

void *grow_frame(Machine *m, size_t bytes)
{
    if ((size_t)(m->interpreter->stack_end - m->frame_end) < bytes)
        rt_fail(m->site, "stack overflow: the recursion is too deep");
    m->frame_end += bytes;
    return m->frame_end - bytes;
}

static Machine enter(const Machine *caller, const Function *function)
{
    rt_check_stack(caller->site);
    Machine callee = *caller;
    callee.frame = grow_frame(&callee, function->frame_bytes);
    memcpy(callee.frame, function->constants, function->constant_bytes);
    return callee;
}

static void run_call(const Machine *m)
{
    const Function *function = m->step->callee;
    if (function->func->is_extern) {
        call_extern(m);
        return;
    }
    Machine callee = enter(m, function);
    for (int i = 0; i < m->op->operands.count; i++)
        move(slot_at(&callee, function->body->args[i]), operand(m, i), operand_type(m, i));
    run_region(&callee, function->body);
    take_yielded(m, &callee, function->body, 0);
}

/* ---- Maps ---- */

typedef struct {
    View result;
    Fold fold;
} Output;

/* These two are not inlined, to keep their views off the stack of a deep recursion. */
static __attribute__((noinline)) void begin_outputs(const Machine *m, Output *outputs)
{
    for (int k = 0, next = 1; k < m->op->results.count; k++) {
        bool stacks = m->op->ints.at[k] == COMBINE_STACK;
        int64_t sizes[MAX_RANK];
        for (int axis = 0; axis < result_type(m, k)->rank; axis++)
            sizes[axis] = operand(m, stacks && axis == 0 ? 0 : next++)->scalar.i;
        outputs[k].result = new_result(m, k, sizes);
        if (!stacks)
            outputs[k].fold =
                fold_begin(m->site, (Combiner)m->op->ints.at[k], result_type(m, k)->dtype, &outputs[k].result);
    }
}

static __attribute__((noinline)) void add_to_outputs(const Machine *m, const Output *outputs, int64_t index)
{
    const Step *yield = m->step->regions[0]->yield;
    for (int k = 0; k < m->op->results.count; k++) {
        const Type *type = yield->op->operands.at[k]->type;
        View yielded = elements_of(m, slot_at(m, yield->operands[k]), type);
        if (m->op->ints.at[k] == COMBINE_STACK) {
            View place = view_at(&outputs[k].result, index);
            expect_shape(m, &yielded, &place);
            view_copy(&place, &yielded);
        } else {
            expect_shape(m, &yielded, &outputs[k].result);
            fold_add(&outputs[k].fold, &yielded, 0);
        }
    }
    for (int k = 0; k < m->op->results.count; k++) {
        if (!value_is_trivial(yield->op->operands.at[k]) && op_consumes(yield->op, k))
            rt_release(slot_at(m, yield->operands[k])->object);
    }
}

static void run_map(Machine m)
{
    const Region *body = m.step->regions[0];
    Output *outputs = grow_frame(&m, m.op->results.count * sizeof *outputs);
    begin_outputs(&m, outputs);
    for (int64_t index = 0; index < operand(&m, 0)->scalar.i; index++) {
        slot_at(&m, body->args[0])->scalar.i = index;
        run_region(&m, body);
        add_to_outputs(&m, outputs, index);
    }
    for (int k = 0; k < m.op->results.count; k++) {
        if (m.op->ints.at[k] != COMBINE_STACK)
            fold_end(&outputs[k].fold, &outputs[k].result);
        finish_result(&m, k);
    }
}

/* ---- Single ops ---- */

static void run_scalar_op(const Machine *m)
{
    int count = m->op->operands.count;
    Scalar operands[3] = {0};
    for (int i = 0; i < count; i++)
        operands[i] = operand(m, i)->scalar;
    DType dtype = operand_type(m, count - 1)->dtype;
    if (m->op->code == OP_CONVERT)
        result(m, 0)->scalar = scalar_convert(operands[0], dtype, result_type(m, 0)->dtype);
    else
        apply_to_scalars(m->site, m->op->code, dtype, operands, &result(m, 0)->scalar);
}

static void fail_guard(Machine m)
{
    int64_t *shown = grow_frame(&m, m.op->operands.count * sizeof *shown);
    for (int i = 2; i < m.op->operands.count; i++)
        shown[i - 2] = operand(&m, i)->scalar.i;
    rt_fail_with(m.site, m.op->text, shown);
}

static void count_transfer(const Machine *m)
{
    const Type *type = operand_type(m, 0);
    int64_t bytes = dtype_bytes(type->dtype);
    for (int axis = 0; axis < type->rank; axis++)
        bytes *= operand(m, 0)->axes[axis].size;
    rt_stat_add(RT_STAT_TRANSFERS, 1);
    rt_stat_add(RT_STAT_TRANSFER_BYTES, bytes);
}

static void run_op(const Machine *m)
{
    switch (m->op->code) {
    case OP_IF: run_for_results(m, m->step->regions[operand(m, 0)->scalar.i ? 0 : 1]); break;
    case OP_ON: run_for_results(m, m->step->regions[0]); break;
    case OP_LOOP: run_loop(m); break;
    case OP_MAP: run_map(*m); break;
    case OP_CALL: run_call(m); break;
    case OP_GUARD:
        if (!operand(m, 1)->scalar.i)
            fail_guard(*m);
        result(m, 0)->scalar = operand(m, 0)->scalar;
        break;
    case OP_SEND: count_transfer(m); break;
    case OP_RECV: move(result(m, 0), operand(m, 0), result_type(m, 0)); break;
    case OP_DEBUG: break;
    default:
        if (op_has(m->op, IS_SERVICE))
            run_service(m);
        else if (!run_object_op(m))
            expect(m, run_tensor_op(m), "has no meaning in the interpreter");
    }
}

static void check_promised_sizes(const Machine *m)
{
    for (int i = 0; i < m->op->results.count; i++) {
        const Type *type = result_type(m, i);
        const Slot *slot = result(m, i);
        for (int axis = 0; axis < type->rank && slot->data; axis++) {
            int64_t size = type->sizes[axis];
            expect(m, size == UNKNOWN_SIZE || size == slot->axes[axis].size, "gives a size that its type rules out");
        }
    }
}

static void run_region(const Machine *outer, const Region *region)
{
    Machine m = *outer;
    for (m.step = region->steps; m.step < region->yield; m.step++) {
        m.op = m.step->op;
        m.site = m.step->site.line ? &m.step->site : outer->site;
        if (m.step->is_scalar) {
            run_scalar_op(&m);
            continue;
        }
        if (rt_stats_enabled && op_launches(m.op))
            rt_stat_add(RT_STAT_LAUNCHES, 1);
        run_op(&m);
        check_promised_sizes(&m);
    }
}

static void run_entry(Interpreter *interpreter, const Function *function)
{
    if (!function)
        return;
    Loc loc = function->func->loc;
    RtSite site = {loc.file, loc.line, loc.column};
    Machine start = {.interpreter = interpreter, .frame_end = interpreter->stack, .site = &site};
    Machine m = enter(&start, function);
    run_region(&m, function->body);
}

void interpreter_run(Interpreter *interpreter)
{
    rt_stat_add(RT_STAT_KERNELS, interpreter->kernel_count);
    run_entry(interpreter, interpreter->init);
    run_entry(interpreter, interpreter->main);
}
