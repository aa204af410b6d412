/* Emits one contraction. Unless it is small, it is a table of its axes and a call of rt_contract, which plans it when
 * it runs, so known and unknown sizes are equally quick. Known ones only tell which kernels to compile. */
#include "backend/llvm/contract/contract.h"

#include "backend/llvm/contract/kernels.h"
#include "backend/llvm/contract/small.h"
#include "backend/llvm/program.h"

#include <string.h>

/* An RtAxis, in values. */
typedef struct {
    LLVMValueRef size, strides[RT_TENSORS];
} Axis;

/* The result's axes come first, in order, and then the summed ones. */
typedef struct {
    int count;
    char letters[2 * MAX_RANK];
    Axis at[2 * MAX_RANK];
} Axes;

static void add_letters(Emitter *e, Axes *axes, const char *letters, const Strided *tensor, int role)
{
    for (int i = 0; i < tensor->rank; i++) {
        const char *seen = memchr(axes->letters, letters[i], axes->count);
        Axis *axis = &axes->at[seen ? seen - axes->letters : axes->count];

        if (!seen) {
            axes->letters[axes->count++] = letters[i];
            *axis = (Axis){tensor->sizes[i], {llvm_i64(e, 0), llvm_i64(e, 0), llvm_i64(e, 0)}};
        }
        if (LLVMIsAConstantInt(tensor->sizes[i]))
            axis->size = tensor->sizes[i];
        axis->strides[role] = emit_mul(e, tensor->strides[i], llvm_i64(e, dtype_bytes(tensor->dtype)));
    }
}

/* These two fill in what they find. */
static bool read_sizes(const Axes *axes, KnownContraction *known)
{
    bool all = true;

    for (int i = 0; i < axes->count; i++) {
        known->axes[i].size = UNKNOWN_SIZE;
        all &= llvm_is_known(axes->at[i].size, &known->axes[i].size);
    }
    return all;
}

static bool read_strides(const Axes *axes, KnownContraction *known)
{
    bool all = true;

    for (int i = 0; i < axes->count; i++) {
        for (int role = 0; role < RT_TENSORS; role++)
            all &= llvm_is_known(axes->at[i].strides[role], &known->axes[i].strides[role]);
    }
    return all;
}

/* The address of an array of RtAxis. */
static LLVMValueRef emit_axes(Emitter *e, const Axes *axes, bool is_constant)
{
    LLVMValueRef fields[2 * MAX_RANK * (1 + RT_TENSORS)];
    int count = 0;

    for (int i = 0; i < axes->count; i++) {
        fields[count++] = axes->at[i].size;
        for (int role = 0; role < RT_TENSORS; role++)
            fields[count++] = axes->at[i].strides[role];
    }
    if (is_constant)
        return emit_constant_data(e, LLVMConstArray2(e->i64, fields, count));

    LLVMValueRef table = emit_stack_array(e, DT_I64, count);
    for (int i = 0; i < count; i++)
        emit_store(e, DT_I64, fields[i], emit_offset(e, DT_I64, table, llvm_i64(e, i)), NULL);
    return table;
}

/* Narrower vectors spare a short row its copies. Their kernels take time to compile, so they must gain enough. */
static LLVMValueRef emit_best_kernels(Emitter *e, const KnownContraction *known)
{
    enum { NARROWEST_BYTES = 16, LEAST_GAIN = 100 /* cycles */ };
    int narrowest = e->program->options->optimise ? NARROWEST_BYTES : e->target->vector_bytes;
    RtContractKernels best = {0};
    RtContractNeeds least = {0};

    for (int bytes = e->target->vector_bytes; bytes >= narrowest; bytes /= 2) {
        RtContractKernels sizes = contract_kernel_sizes(e->target, known->dtype, bytes);
        RtContractNeeds needs = rt_contract_needs(known->axes, known->kept, known->count - known->kept, &sizes);
        if (!best.lanes || needs.cycles + LEAST_GAIN < 0.8 * least.cycles) {
            best = sizes;
            least = needs;
        }
    }
    return emit_contract_kernels(e, known->dtype, &best, least.kernels);
}

static LLVMValueRef emit_all_kernels(Emitter *e, DType dtype)
{
    RtContractKernels sizes = contract_kernel_sizes(e->target, dtype, e->target->vector_bytes);
    return emit_contract_kernels(e, dtype, &sizes, (1U << RT_KERNEL_COUNT) - 1);
}

void emit_contract(Emitter *e, const char *letters, const Strided *a, const Strided *b, const Strided *result, bool add)
{
    const LLVMValueRef data[RT_TENSORS] = {a->data, b->data, result->data};
    Axes axes = {0};

    add_letters(e, &axes, strchr(letters, '>') + 1, result, RT_C);
    add_letters(e, &axes, letters, a, RT_A);
    add_letters(e, &axes, strchr(letters, ',') + 1, b, RT_B);

    KnownContraction known = {.dtype = result->dtype, .add = add, .kept = result->rank, .count = axes.count};
    bool knows_sizes = read_sizes(&axes, &known), knows_strides = read_strides(&axes, &known);
    LLVMValueRef first_size = axes.count > 0 ? axes.at[0].size : llvm_i64(e, 1);
    if (e->program->options->optimise && knows_strides && emit_small_contraction(e, &known, data, first_size))
        return;

    int summed = known.count - known.kept;
    bool is_known = knows_sizes && knows_strides;
    LLVMValueRef kernels = is_known ? emit_best_kernels(e, &known) : emit_all_kernels(e, known.dtype);
    LLVMValueRef site = emit_site(e);
    LLVMValueRef table = emit_axes(e, &axes, is_known);

    emit_runtime_call(e, "rt_contract", e->void_type,
                      ARGS(site, table, llvm_i32(e, known.kept), llvm_i32(e, summed), a->data, b->data, result->data,
                           llvm_int(e->i1, add), kernels));
}
