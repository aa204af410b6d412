/* What IR values are in the LLVM function being written, and how they are kept in memory. */
#pragma once

#include "backend/llvm/program.h"

/* An IR value. In a vector loop it stands for one value in each lane: a scalar `value` without a `step` is the same in
 * all, and so is a tensor without a `step` or a `spread`. */
typedef struct {
    LLVMValueRef value;  /* a scalar, a vector or an object; NULL for an array that lies in no object */
    LLVMValueRef step;   /* the i64 by which each lane's number, or offset into `tensor`, passes the one before */
    LLVMValueRef spread; /* a further offset into `tensor` for each lane */
    bool is_private;     /* a view of backend/llvm/vector/lane_arrays.c's, which has room for all lanes */
    bool is_new;         /* such a view, whose unused lanes may be overwritten */
    bool is_whole;       /* the array is known to be all of its object */
    Strided tensor;      /* of an array */
} Item;

/* Where a tensor or scalar is to go. */
typedef struct {
    Strided tensor;
    Combiner combiner; /* how it joins what is there; COMBINE_STACK replaces that */
    int64_t terms;     /* about how many are summed into each element, one after another */
} Sink;

typedef Vec(const Op *) Ops;
typedef struct LaneMemory LaneMemory;       /* backend/llvm/vector/lane_arrays.c */
typedef struct DebugFunction DebugFunction; /* backend/llvm/debug/scope.h */

struct Frame {
    Map items;
    Map sinks;          /* for the arrays that are to be made where they are going */
    Map emitted_early;  /* ops */
    Map absorbed;       /* the updates whose value, and the releases whose memory, a new array has taken over */
    Map prefetches;     /* for inner maps, the rows that they fetch */
    bool repeats;       /* the code here may run many times */
    bool vectorises;    /* its innermost maps */
    bool in_kernel;     /* work is already spread over threads, or too small to be */
    bool is_hoisting;   /* ops run ahead of others that precede them, so none may take the memory of another */
    int rare_branches;  /* of the elementary functions that have been written out */
    int64_t stack_left; /* bytes, for temporary arrays */
    LLVMValueRef scratch;
    int64_t scratch_bytes;
    DebugFunction *debug; /* NULL unless the function has source lines */

    /* A kernel serves several places in the source, so it is given a table of the sites of these ops. */
    LLVMValueRef site_table;
    Ops *site_ops;

    int lanes;         /* 0 outside a vector loop, and 1 in its tail of scalars */
    LLVMValueRef mask; /* NULL if all lanes are in use. At least one is, wherever an op may load or fail. */
    bool masks_cost;   /* the vector loop has an access that is slow under a mask */
    LaneMemory *lane_memory;
};

/* Gives the emitter an empty frame. */
void frame_begin(Emitter *e, bool repeats);

Item item_of(Emitter *e, const Value *value);
LLVMValueRef value_of(Emitter *e, const Value *value); /* the item's `value` */
/* Sizes that the value's type knows become constants. */
void bind_item(Emitter *e, const Value *value, Item item);
void bind_value(Emitter *e, const Value *value, LLVMValueRef scalar_or_object);

LLVMValueRef llvm_scalar(const Emitter *e, DType dtype, Scalar scalar);
/* The type of an item's `value`. */
LLVMTypeRef value_type(const Emitter *e, const Type *type);

/* ---- Tensors ---- */

Strided dense_tensor(Emitter *e, DType dtype, int rank, const LLVMValueRef *sizes, LLVMValueRef data);
/* The item of an owned value of any type but a scalar's. Of `sizes`, only those that the type lacks are read. */
Item object_item(Emitter *e, const Type *type, LLVMValueRef object, const LLVMValueRef *sizes);
Strided tensor_row(Emitter *e, const Strided *tensor, LLVMValueRef index);
/* The address of the element that comes `index` in row-major order, in a tensor whose sizes are constants. */
LLVMValueRef tensor_element(Emitter *e, const Strided *tensor, int64_t index);
LLVMValueRef emit_element_count(Emitter *e, const Strided *tensor);
int64_t known_element_count(const Strided *tensor); /* or UNKNOWN_SIZE; saturates */

/* ---- Memory ---- */

LLVMValueRef emit_byte_offset(Emitter *e, LLVMValueRef address, int64_t bytes);
/* The address of an object's first cell. */
LLVMValueRef emit_object_data(Emitter *e, LLVMValueRef object);
/* Stack space for the arguments and results of one call. */
LLVMValueRef emit_scratch(Emitter *e, int64_t bytes);
/* The same, filled with these i64. */
LLVMValueRef emit_i64_array(Emitter *e, const LLVMValueRef *values, int count);

/* A cell holds a scalar, or else is an RtCell. */
int64_t cell_bytes(const Type *type);
LLVMValueRef emit_cell(Emitter *e, const Type *type); /* on the stack */
void store_cell(Emitter *e, const Type *type, const Item *item, LLVMValueRef cell);
Item load_cell(Emitter *e, const Type *type, LLVMValueRef cell);
/* The same with a value's item. */
void store_value(Emitter *e, const Value *value, LLVMValueRef cell);
void load_value(Emitter *e, const Value *value, LLVMValueRef cell);

/* ---- Errors ---- */

/* An RtSite, as a constant. */
LLVMValueRef llvm_site(Emitter *e, Loc loc);
/* Fails at `e->op` unless `holds`, in every lane that is in use. Each {} in `message` shows the next i64 of `shown`. */
void emit_check(Emitter *e, LLVMValueRef holds, const char *message, const LLVMValueRef *shown, int count);
/* Whether any lane of a mask is set. */
LLVMValueRef emit_any(Emitter *e, LLVMValueRef mask);
