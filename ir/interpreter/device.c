/* Drives an accelerator: launches, transfers, and the ops that its kernels cannot hold. Arrays that are placed on a
 * device are in its memory. Scalars always stay in their slots, so one that a kernel computes is read back at once. */
#include "ir/interpreter/machine.h"
#include "runtime/stats.h"

#include <string.h>

/* ---- Transfers ---- */

/* The slot keeps its view. The data of a remote one is only an offset from its object's. */
static void move_to(Slot *slot, RtObject *object)
{
    slot->data = object->data + (slot->data - slot->object->data);
    slot->object = object;
}

RtObject *fetch(const Machine *m, Slot *slot, const Type *type)
{
    if (!is_remote(slot, type))
        return NULL;
    move_to(slot, rt_receive(m->site, slot->object));
    return slot->object;
}

static void send_results(const Machine *m)
{
    for (int i = 0; i < m->op->results.count; i++) {
        Slot *slot = result(m, i);
        if (m->op->results.at[i]->device == HOST || result_type(m, i)->rank == 0 || !slot->object)
            continue;
        RtObject *local = slot->object;
        move_to(slot, rt_send(m->accelerator->device, m->site, local));
        rt_release(local);
    }
}

static void run_recv(const Machine *m)
{
    RtObject *sent = operand(m, 0)->object;
    memcpy(result(m, 0), operand(m, 0), slot_bytes(result_type(m, 0)));
    if (fetch(m, result(m, 0), result_type(m, 0)))
        rt_release(sent);
    else
        send_results(m);
}

static Slot *input(const Machine *m, int index)
{
    return slot_at(m, m->step->launcher->offsets[index]);
}

static const Type *input_type(const Machine *m, int index)
{
    return m->step->launcher->inputs.at[index]->type;
}

static void run_on_host(const Machine *m)
{
    Machine host = *m;
    host.accelerator = NULL;
    int count = m->step->launcher->inputs.count;
    RtObject **remotes = grow_frame(&host, count * sizeof(RtObject *));
    for (int i = 0; i < count; i++) {
        RtObject *object = input(m, i)->object;
        remotes[i] = fetch(m, input(m, i), input_type(m, i)) ? object : NULL;
    }
    run_op(&host);
    send_results(m);
    for (int i = 0; i < count; i++) {
        if (!remotes[i])
            continue;
        RtObject *local = input(m, i)->object;
        move_to(input(m, i), remotes[i]);
        bool is_consumed = op_has(m->op, UPDATES) && input(m, i) == operand(m, 0);
        rt_release(is_consumed ? remotes[i] : local);
    }
}

/* ---- Launches ---- */

static Scalar scalar_input(const Machine *m, int index)
{
    const Slot *slot = input(m, index);
    return input_type(m, index)->rank == 0 ? slot->scalar : scalar_load(input_type(m, index)->dtype, slot->data, 0);
}

static int64_t evaluate(const Machine *m, Quantity q)
{
    if (q.kind == QUANTITY_NUMBER)
        return q.number;
    const Slot *slot = input(m, q.input);
    DType dtype = input_type(m, q.input)->dtype;
    switch (q.kind) {
    case QUANTITY_OFFSET: return slot->object ? (slot->data - slot->object->data) / dtype_bytes(dtype) : 0;
    case QUANTITY_SIZE: return slot->axes[q.axis].size;
    case QUANTITY_STRIDE: return slot->axes[q.axis].stride / dtype_bytes(dtype);
    default: {
        int64_t bits = 0;
        scalar_store(dtype, &bits, 0, scalar_input(m, q.input));
        return q.kind == QUANTITY_SCALAR ? bits : bits >> 32;
    }
    }
}

static void evaluate_extent(const Machine *m, const Extent *extent, int64_t *sizes)
{
    for (int axis = 0; axis < extent->rank; axis++)
        sizes[axis] = evaluate(m, extent->sizes[axis]);
}

static int64_t extent_count(const Machine *m, const Extent *extent)
{
    int64_t sizes[MAX_RANK];
    evaluate_extent(m, extent, sizes);
    int64_t count = rt_element_count(extent->rank, sizes);
    if (count < 0)
        rt_tensor_new(m->site, 1, extent->rank, sizes); /* which fails, and says why */
    return count;
}

static uint32_t group_count(const Machine *m, const Kernel *kernel)
{
    int64_t groups = 1, most = kernel->most_groups;
    for (int i = 0; i < kernel->grid.count; i++) {
        int64_t count = extent_count(m, &kernel->grid.at[i].extent), per_group = kernel->grid.at[i].per_group;
        int64_t factor = (count / per_group) + (count % per_group > 0);
        groups *= factor < most ? factor : most;
        groups = groups < most ? groups : most;
    }
    return (uint32_t)groups;
}

/* One count of the object that a kernel's buffer is. */
static RtObject *bind_buffer(const Machine *m, const KernelBuffer *buffer, int64_t groups)
{
    if (buffer->role == BUFFER_INPUT || buffer->role == BUFFER_UPDATED) {
        RtObject *object = input(m, buffer->index)->object;
        expect(m, !object || object->is_remote, "reads the memory of the host from a device");
        return rt_retain(object);
    }
    RtDevice *device = m->accelerator->device;
    int64_t sizes[MAX_RANK] = {buffer->copies ? groups * buffer->copies : 1, extent_count(m, &buffer->extent)};
    if (buffer->role != BUFFER_SCRATCH)
        evaluate_extent(m, &buffer->extent, sizes);
    int rank = buffer->role == BUFFER_SCRATCH ? 2 : buffer->extent.rank;
    RtObject *object = rt_remote_new(device, m->site, dtype_bytes(buffer->dtype), rank, sizes);
    if (buffer->role == BUFFER_STATUS)
        device->send(device, rt_remote_buffer(object), &(int64_t){0}, sizeof(int64_t));
    return object;
}

static void check_status(const Machine *m, const Kernel *kernel, const RtObject *remote)
{
    RtDevice *device = m->accelerator->device;
    int64_t status[STATUS_NUMBERS];
    device->receive(device, status, rt_remote_buffer(remote), 0, sizeof status);
    device->wait(device, m->site);
    if (status[0] == 0)
        return;
    KernelCheck check = kernel->checks.at[status[0] - 1];
    RtSite site = {check.loc.file, check.loc.line, check.loc.column};
    rt_fail_with(site.line ? &site : m->site, check.message, status + 1);
}

static void take_result(const Machine *m, const KernelBuffer *buffer, RtObject *object)
{
    int64_t sizes[MAX_RANK];
    Scalar element;
    if (buffer->role == BUFFER_UPDATED) {
        memcpy(result(m, 0), operand(m, 0), slot_bytes(result_type(m, 0)));
    } else if (buffer->extent.rank > 0) {
        evaluate_extent(m, &buffer->extent, sizes);
        set_array(result(m, buffer->index), result_type(m, buffer->index), rt_retain(object), sizes);
    } else {
        rt_receive_bytes(m->site, &element, object, 0, dtype_bytes(buffer->dtype));
        result(m, buffer->index)->scalar = scalar_load(buffer->dtype, &element, 0);
    }
}

static void launch(Machine m, const Kernel *kernel)
{
    RtDevice *device = m.accelerator->device;
    int count = kernel->buffers.count;
    RtObject **objects = grow_frame(&m, count * sizeof(RtObject *));
    RtBuffer **buffers = grow_frame(&m, count * sizeof(RtBuffer *));
    uint32_t *words = grow_frame(&m, kernel->words.count * sizeof(int64_t)), groups = group_count(&m, kernel);
    for (int i = 0; i < kernel->words.count; i++) {
        int64_t number = evaluate(&m, kernel->words.at[i]);
        if (kernel->words.at[i].kind == QUANTITY_SIZE && number > UINT32_MAX)
            rt_fail(m.site, "the size %lld is more than the 32 bits that a device allows", (long long)number);
        words[i] = (uint32_t)number;
    }
    for (int i = 0; i < count; i++) {
        objects[i] = bind_buffer(&m, &kernel->buffers.at[i], groups);
        buffers[i] = rt_remote_buffer(objects[i]);
        if (kernel->buffers.at[i].role == BUFFER_WORDS)
            device->send(device, buffers[i], words, kernel->words.count * (int64_t)sizeof *words);
    }

    RtLaunch request = {kernel->code, kernel->code_bytes, words, kernel->direct_words, buffers, count, groups};
    device->launch(device, m.site, &request);
    rt_stat_add(RT_STAT_LAUNCHES, 1);

    for (int i = 0; i < count; i++) {
        const KernelBuffer *buffer = &kernel->buffers.at[i];
        if (buffer->role == BUFFER_STATUS)
            check_status(&m, kernel, objects[i]);
        if (buffer->role == BUFFER_RESULT || buffer->role == BUFFER_UPDATED)
            take_result(&m, buffer, objects[i]);
        rt_release(objects[i]);
    }
}

static bool needs_kernel(const Machine *m)
{
    if (m->op->code == OP_UNIQUE)
        return operand(m, 0)->object && operand(m, 0)->object->count > 1;
    return m->op->code != OP_RETAIN || retain_copies(m);
}

static void run_launch(const Machine *m)
{
    Launcher *launcher = m->step->launcher;
    if (!launcher->kernel)
        launcher->kernel = m->accelerator->compile(m->accelerator, m->site, m->op);
    if (launcher->kernel->obstacle)
        run_on_host(m);
    else
        launch(*m, launcher->kernel);
    if (m->op->code == OP_UNIQUE)
        rt_release(operand(m, 0)->object);
}

static void run_empty(const Machine *m)
{
    const Type *type = result_type(m, 0);
    int64_t sizes[MAX_RANK];
    for (int axis = 0; axis < type->rank; axis++)
        sizes[axis] = operand(m, axis)->scalar.i;
    RtObject *object = rt_remote_new(m->accelerator->device, m->site, dtype_bytes(type->dtype), type->rank, sizes);
    set_array(result(m, 0), type, object, sizes);
}

bool run_device_op(const Machine *m)
{
    Opcode code = m->op->code;
    if (m->step->launcher && needs_kernel(m)) {
        run_launch(m);
    } else if (code == OP_RECV) {
        run_recv(m);
    } else if (code == OP_EMPTY && m->op->results.at[0]->device != HOST) {
        run_empty(m);
    } else if (code == OP_MAP || code == OP_TENSOR) {
        run_op(m);
        send_results(m);
    } else {
        return code == OP_SEND;
    }
    return true;
}
