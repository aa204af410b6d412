/* The form in which the interpreter runs a module: each value is a slot at a fixed offset in its function's frame. */
#pragma once

#include "ir/interpret.h"
#include "ir/interpreter/view.h"

#include <ffi.h>

typedef struct {
    int64_t size, stride;
} Axis;

/* Only an array has data and axes. One that is `none`, or a view of that, has no data. A view of a scalar has no
 * object, and its data is the scalar's `element`. */
typedef struct {
    union {
        Scalar scalar;
        RtObject *object;
    };
    union {
        char *data;
        Scalar element; /* room for a scalar as an array would hold it */
    };
    Axis axes[];
} Slot;

typedef struct Function Function;
typedef struct Region Region;

typedef struct {
    const Op *op;
    RtSite site;
    bool is_scalar;          /* elementwise, on scalars */
    int *operands, *results; /* offsets in the frame; a recv has the operand of its send */
    Region *regions[2];
    Function *callee;
} Step;

struct Region {
    int *args;
    Step *steps, *yield;
};

struct Function {
    const Func *func;
    Region *body;
    char *constants; /* what each frame starts with */
    int constant_bytes, frame_bytes;
    void *address; /* of an extern */
    ffi_cif signature;
};

struct Interpreter {
    Arena arena;
    Function *init, *main;
    char *stack, *stack_end; /* for frames */
    int64_t kernel_count;
};

/* One op while it runs. */
typedef struct {
    Interpreter *interpreter;
    char *frame, *frame_end;
    const Step *step;
    const Op *op;
    const RtSite *site; /* the op's, or that of the call that led to it if it has none */
} Machine;

static inline Slot *slot_at(const Machine *m, int offset)
{
    return (Slot *)(m->frame + offset);
}

static inline Slot *operand(const Machine *m, int index)
{
    return slot_at(m, m->step->operands[index]);
}

static inline Slot *result(const Machine *m, int index)
{
    return slot_at(m, m->step->results[index]);
}

static inline const Type *operand_type(const Machine *m, int index)
{
    return m->op->operands.at[index]->type;
}

static inline const Type *result_type(const Machine *m, int index)
{
    return m->op->results.at[index]->type;
}

static inline int slot_bytes(const Type *type)
{
    return (int)(sizeof(Slot) + (type->rank * sizeof(Axis)));
}

/* Compiled code trusts its operands. The interpreter tests what it would trust, to expose the pass that went wrong. */
void expect(const Machine *m, bool condition, const char *fault);

/* Takes memory after the end of the frame, for as long as `m` lives. */
void *grow_frame(Machine *m, size_t bytes);

/* ---- tensors.c ---- */

/* The elements of a tensor or scalar, which must have some to read unless it is empty. */
View elements_of(const Machine *m, Slot *slot, const Type *type);
/* Stores a scalar as its `element`, and returns that. */
void *narrowed(Slot *scalar, DType dtype);
/* Makes a slot a row-major array that fills `object`. */
void set_array(Slot *slot, const Type *type, RtObject *object, const int64_t *sizes);
/* Gives a result its memory, and returns its elements. */
View new_result(const Machine *m, int index, const int64_t *sizes);
/* A scalar result is written widened, and this then rounds or wraps it. */
void finish_result(const Machine *m, int index);
void expect_shape(const Machine *m, const View *view, const View *like);

bool op_launches(const Op *op); /* for -stats */
/* This and run_object_op return whether the op is theirs. */
bool run_tensor_op(const Machine *m);

/* ---- contract.c ---- */

void run_contract(const Machine *m);

/* ---- objects.c ---- */

void set_none(Slot *slot, const Type *type);
bool run_object_op(const Machine *m);

/* ---- foreign.c ---- */

void run_service(const Machine *m);
/* Returns whether it can be called. */
bool bind_extern(Arena *arena, Function *function, void *address);
void call_extern(const Machine *m);
