/* The state of one kernel while it is written, and what the files that write it share. */
#pragma once

#include "backend/gpu/gpu.h"

/* Buffers are numbered from 0 up, and the arrays of a thread or group from below this down. */
enum { NO_BUFFER = -1 };

/* An IR value. A scalar has rank 0, and like an array that repeats one, no buffer. In a register, f16 and bf16 are
 * rounded f32, u8 is i32, and an emulated f64 is its bits. Offsets, sizes and strides are i64, and count elements. */
typedef struct {
    DType dtype;
    int rank, buffer;
    bool fits_buffer; /* so its element count has 32 bits */
    LLVMValueRef scalar, offset;
    LLVMValueRef sizes[MAX_RANK], strides[MAX_RANK];
} View;

/* Where a value is to go, and how it joins what is there; COMBINE_STACK replaces that. */
typedef struct {
    View view;
    Combiner combiner;
    int lost; /* 0, or a buffer of the same layout, for what rounding has taken from a long sum */
} Destination;

static inline Destination replacing(View view)
{
    return (Destination){.view = view, .combiner = COMBINE_STACK};
}

/* Who runs the code that is being written. */
typedef enum {
    SCOPE_GRID,   /* nobody yet: the next sweep is spread over all threads */
    SCOPE_GROUP,  /* the threads of a group, all alike; they share each sweep */
    SCOPE_THREAD, /* one thread */
    SCOPE_COUNT
} Scope;

typedef struct {
    Emitter e; /* first, for its hooks */
    GpuTarget *target;
    Kernel *kernel;
    Loc loc; /* of the latest op that has one */
    Scope scope;
    int status;  /* a buffer */
    int threads; /* of a group: GROUP_THREADS in any kernel that has a sweep */
    LLVMValueRef group, thread, group_limit, first_check;
    LLVMValueRef partials[DT_COUNT]; /* shared arrays, for folds */
    Map views, destinations, quantities;
    Vec(LLVMValueRef) arrays;         /* temporaries that are in no buffer */
    int64_t array_bytes[SCOPE_COUNT]; /* what those of each scope take */

    /* A thread that fails a check may not stop while its group would wait for it. It leaves the sweep, and says so. */
    LLVMBasicBlockRef sweep_exit;
    LLVMValueRef failure; /* a shared flag */
    bool may_have_failed;
} Writer;

/* ---- kernel.c ---- */

/* Gives the kernel up. Writing goes on, with stand-ins. */
void note_obstacle(Writer *w, const char *format, ...) __attribute__((format(printf, 2, 3)));
int add_buffer(Writer *w, KernelBuffer buffer);
Extent extent_of(Writer *w, int rank, const LLVMValueRef *sizes);

View view_of(Writer *w, const Value *value);
LLVMValueRef register_of(Writer *w, const Value *value);
void bind_view(Writer *w, const Value *value, View view);
void bind_scalar(Writer *w, const Value *value, LLVMValueRef scalar);

/* ---- scalar.c ---- */

bool is_emulated(const Writer *w, DType dtype);
LLVMTypeRef register_type(const Writer *w, DType dtype);
LLVMValueRef gpu_constant(Writer *w, DType dtype, Scalar value);
/* Between a register and the stored form of a type of at most 32 bits, in the low bits of an i32. */
LLVMValueRef from_bits(Writer *w, DType dtype, LLVMValueRef bits);
LLVMValueRef to_bits(Writer *w, DType dtype, LLVMValueRef x);
LLVMValueRef gpu_combine(Writer *w, Combiner combiner, DType dtype, LLVMValueRef total, LLVMValueRef x);
/* A step of Kahan's sum, which updates `lost`. */
LLVMValueRef add_compensated(Writer *w, LLVMValueRef total, LLVMValueRef x, LLVMValueRef *lost);
LLVMValueRef gpu_scalar_op(Writer *w, const Op *op);
LLVMValueRef gpu_libm(Emitter *e, Opcode code, DType dtype, const LLVMValueRef *operands);

/* ---- soft_float.c. The first two give NULL for what they lack, and know only the types that a register has. ---- */

LLVMValueRef soft_elementwise(Emitter *e, Opcode code, LLVMValueRef x, LLVMValueRef y);
LLVMValueRef soft_convert(Emitter *e, LLVMValueRef x, DType from, DType to);
/* exp(y log |x|) in f32, to little more than half a ULP. */
LLVMValueRef soft_power(Emitter *e, LLVMValueRef x, LLVMValueRef y);

/* ---- memory.c ---- */

View shape_of(DType dtype, int rank, const LLVMValueRef *sizes);
/* Row-major, from the start of a buffer. */
View laid_out(Writer *w, View shape, int buffer);
/* Memory of this shape for the current thread, or group. */
View new_temporary(Writer *w, View shape);
/* Another buffer or array of the same size and owner. */
int new_twin(Writer *w, const View *view);
void add_axis(View *view, LLVMValueRef size, LLVMValueRef stride);
/* Without its first `count` axes. A scalar stays as it is. */
View subview(Writer *w, View view, const LLVMValueRef *indices, int count);
/* A scalar that crosses control flow. */
LLVMValueRef new_variable(Writer *w, DType dtype);
LLVMValueRef read_variable(Writer *w, DType dtype, LLVMValueRef variable);
void write_variable(Writer *w, LLVMValueRef variable, LLVMValueRef x);
/* The first element. */
LLVMValueRef load_element(Writer *w, View view);
void store_element(Writer *w, Destination to, LLVMValueRef x);
void add_atomically(Writer *w, View view, LLVMValueRef x);
LLVMValueRef shared_element(Writer *w, LLVMValueRef array, LLVMValueRef index);

/* ---- checks.c ---- */

void gpu_check(Emitter *e, LLVMValueRef holds, const char *message, const LLVMValueRef *shown, int count);
/* Ends the group if one of its threads has failed in the last sweep. */
void stop_after_failure(Writer *w);

/* ---- sweep.c ---- */

/* A loop over the elements of a shape, which the threads of the current scope share. Inside, the scope is a thread. */
typedef struct {
    Scope outer;
    CountedLoop loop;
    LLVMValueRef indices[MAX_RANK];
} Sweep;

Sweep begin_sweep(Writer *w, const View *shape);
/* The same with a whole group at each element: one for each from SCOPE_GRID, and else the current one, in turn. */
Sweep begin_group_sweep(Writer *w, const View *shape);
void end_sweep(Writer *w, const Sweep *sweep);
/* A loop over `count` pieces of work, whose groups the caller has put in the kernel's grid. */
Sweep begin_groups(Writer *w, LLVMValueRef count);
void add_to_grid(Writer *w, const View *shape, int per_group);

LLVMValueRef shape_count(Writer *w, const View *shape);
void unflatten(Writer *w, const View *shape, LLVMValueRef position, LLVMValueRef *indices);
/* `from` has the destination's shape, or is a scalar. */
void copy_to(Writer *w, Destination to, View from);
/* Makes a destination ready for what `combiner` folds into it. `terms` is NULL if it is not known. */
Destination begin_folding(Writer *w, Destination to, Combiner combiner, LLVMValueRef terms);

/* A fold of scalars in registers. */
typedef struct {
    Combiner combiner;
    DType dtype;
    LLVMValueRef total, lost; /* variables; only a float sum that may be long has the second */
} Total;

Total total_begin(Writer *w, Combiner combiner, DType dtype, LLVMValueRef terms);
void total_add(Writer *w, const Total *total, LLVMValueRef x);
LLVMValueRef total_end(Writer *w, const Total *total);
/* Folds what each thread of the group holds, and gives that to all. */
LLVMValueRef fold_over_group(Writer *w, Combiner combiner, DType dtype, LLVMValueRef x);

/* ---- ops.c, map.c, contract.c ---- */

/* Where an op writes a result of this shape: a place that was set for it, or a new temporary. Binds the value. */
Destination destination_of(Writer *w, const Value *result, View shape);
void write_op(Writer *w, const Op *op);

View map_result_shape(Writer *w, const Op *map, int index);
void write_map(Writer *w, const Op *map);
void write_contract(Writer *w, const Op *op);
View contract_result_shape(Writer *w, const Op *op);
