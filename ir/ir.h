/* The IR: structured SSA over flat values. Tuples, structs and closures reach it as their leaves, so a list of structs
 * is a list for each field. Tensors are values, and the ownership pass gives them memory. */
#pragma once

#include "ir/letters.h"
#include "ir/op.h"
#include "runtime/dtype.h"
#include "support/location.h"
#include "support/map.h"
#include "support/vec.h"

typedef struct Module Module;
typedef struct Func Func;
typedef struct Block Block;
typedef struct Op Op;
typedef struct Value Value;
typedef struct Label Label; /* ir/labels.h */

/* ---- Types ---- */

enum { UNKNOWN_SIZE = -1 };

typedef enum {
    TYPE_TENSOR, /* a scalar, if its rank is 0 */
    TYPE_STRING,
    TYPE_LIST,
    TYPE_VARIABLE,
    TYPE_RECORD, /* what a pullback keeps; only the ops that pack and unpack it know its fields */
} TypeKind;

/* Interned, so equal types are equal pointers. A known size is a promise about the value, not a representation: a value
 * may stand wherever a compatible type is wanted, and a pass may write down a size as soon as it learns it. */
typedef struct Type {
    TypeKind kind;
    DType dtype;
    int rank;
    int64_t sizes[MAX_RANK];
    const struct Type *element; /* of a list or variable */
} Type;

const Type *type_scalar(Module *module, DType dtype);
const Type *type_tensor(Module *module, DType dtype, int rank, const int64_t *sizes);
const Type *type_with_dtype(Module *module, const Type *tensor, DType dtype);
const Type *type_string(Module *module);
const Type *type_record(Module *module);
const Type *type_list(Module *module, const Type *element);
const Type *type_variable(Module *module, const Type *element);

bool type_is_scalar(const Type *type);
bool type_is_array(const Type *type);          /* a tensor that is not a scalar */
bool type_is_differentiable(const Type *type); /* floats, records, and lists of them */
int64_t type_element_count(const Type *type);  /* or UNKNOWN_SIZE; saturates */

/* Equal but for sizes that one of them does not know. */
bool types_compatible(const Type *a, const Type *b);
/* What is known of a value that has both types, which are compatible. */
const Type *type_meet(Module *module, const Type *a, const Type *b);
/* What is known of a value that has either. They differ in sizes at most. */
const Type *type_join(Module *module, const Type *a, const Type *b);

/* ---- Values ---- */

typedef enum { VALUE_CONSTANT, VALUE_ARGUMENT, VALUE_RESULT } ValueKind;

/* Constants are interned and belong to no block. A scalar constant is a number; any other is `none`, which owns no
 * memory: an empty list or string, or a stand-in that is passed along but never read, whose unknown sizes are 0. */
struct Value {
    ValueKind kind;
    int index; /* among the results or arguments */
    const Type *type;
    union {
        Scalar constant;
        Block *block; /* of an argument */
        Op *op;       /* of a result */
    };
    const char *name;    /* a hint for the printer, or NULL */
    const Label *labels; /* the source variables that hold it, under -g */
    int device;          /* HOST, unless partitioning has placed it; see ir/devices.h */
    int resource;        /* of a variable parameter: equal ids alias and different ones do not; 0 is unknown */
    bool borrowed;       /* of a function's parameter, after ownership: the caller keeps its count */
    bool is_capture;     /* of a parameter: it is part of a closure, so a custom derivative can give it no tangent */
};

typedef Vec(Value *) Values;
typedef Vec(int64_t) Ints;

Value *const_scalar(Module *module, DType dtype, Scalar value);
Value *const_number(Module *module, DType dtype, double value);
Value *const_i64(Module *module, int64_t value);
Value *const_bool(Module *module, bool value);
Value *const_none(Module *module, const Type *type); /* 0 for a scalar type */

bool value_is_constant(const Value *value);
bool value_is_number(const Value *value, double number);
bool value_is_none(const Value *value);
Op *value_op(const Value *value, Opcode code); /* the op that defines it, if it has this code; else NULL */
Block *value_block(const Value *value);        /* NULL for a constant */

/* ---- Ops and blocks ---- */

enum { HOST = -1 }; /* where a device ordinal could stand */

struct Op {
    Opcode code;
    Loc loc;
    Values operands, results;
    Block *regions[2]; /* NULL where it has none */
    Ints ints;
    const char *text;
    Func *callee;
    bool in_derivative; /* made by autodiff, for the operation at `loc` */
    Block *block;
    Op *prev, *next;
};

struct Block {
    Values args;
    Op *first, *last; /* the last is a yield */
    Op *parent;       /* NULL for a function's body */
    Func *func;
};

/* These two allow the current op to be removed, and do not visit what is inserted beside it. */
#define FOR_EACH_OP(op, block)                                                                                         \
    for (Op *op = (block)->first, *op##_next; (op) && (op##_next = (op)->next, true); (op) = op##_next)
#define FOR_EACH_OP_REVERSE(op, block)                                                                                 \
    for (Op *op = (block)->last, *op##_prev; (op) && (op##_prev = (op)->prev, true); (op) = op##_prev)
/* Every op below a block, each before those in its regions. The current op must stay. */
#define FOR_EACH_NESTED_OP(op, block) for (Op *op = (block)->first; (op); (op) = op_next_nested((op), (block)))

Op *op_next_nested(const Op *op, const Block *root);

Op *op_new(Module *module, Opcode code, Loc loc); /* in no block yet */
void op_add_operand(Module *module, Op *op, Value *operand);
void op_add_int(Module *module, Op *op, int64_t value);
Value *op_add_result(Module *module, Op *op, const Type *type);
Block *op_add_region(Module *module, Op *op, Func *func);
void op_insert(Op *op, Block *block, Op *before); /* at the end, if `before` is NULL */
void op_remove(Op *op);
void op_move(Op *op, Block *block, Op *before); /* even to another function */
/* Makes `user`, which has no result yet, define what was the op's result `index`, so that its uses need not change.
 * Returns the op's new result, which has the type `type`, for `user` to take as an operand. */
Value *op_hand_over_result(Module *module, Op *op, int index, const Type *type, Op *user);

bool op_has(const Op *op, uint32_t traits); /* any of them */
bool op_is_elementwise(const Op *op);
bool op_is_inside(const Op *op, const Block *block); /* at any depth */
bool op_repeats(const Op *op);                       /* whether it is a loop or a map; it may be NULL */
bool op_is_repeated(const Op *op);                   /* whether it is inside one */

/* The type that the operands and attributes give result `index`, or NULL where the op states its own. Needs a
 * well-formed op. Where two operands should agree in a size and do not, the first wins. */
const Type *op_infer_type(Module *module, const Op *op, int index);

Value *block_add_arg(Module *module, Block *block, const Type *type);
bool block_defines(const Block *block, const Value *value); /* at any depth */
/* The values other than constants that an op's regions use and do not define, each once, in order of first use. */
Values op_captures(Arena *arena, const Op *op);

/* One axis of an index: an i64 index or index tensor, or `count` elements from `start` on, `step` apart. */
typedef struct {
    Value *start;
    Value *count; /* NULL unless it is a slice */
    int64_t step; /* positive for a slice, else 0 */
} Subscript;

/* Subscripts for a tensor's leading axes; the other axes are taken whole. All index tensors have one shape, whose axes
 * stand in the result where the first of them does. In an op, `ints` holds the steps. */
typedef struct {
    int count;
    Subscript at[MAX_RANK];
} Index;

Index op_index(const Op *op);
const Type *op_selected_type(Module *module, const Op *op); /* by its subscripts */
Value *index_first_tensor(const Index *index);              /* NULL unless it gathers */
bool op_has_index_tensor(const Op *op);                     /* whether it is a gather or a scatter */

/* The axes that a reduce removes, as bits. */
unsigned reduce_axes(const Op *reduce);

Letters contract_letters(const Op *contract);
/* How many products it adds up in all, or UNKNOWN_SIZE. */
double contract_products(const Op *contract);

/* The sizes of what a map yields for result `index`, among its operands. */
Value **map_sizes(const Op *map, int index);
bool op_folds(const Op *op, int index); /* whether it is a map that does not stack this result */
/* Whether a loop always runs to its limit. */
bool loop_is_counted(const Op *loop);

/* ---- Functions and modules ---- */

struct Func {
    const char *name; /* unique in the module; an extern's is its C name */
    Loc loc;
    Block *body; /* its arguments are the parameters; an extern's holds no op */
    Vec(const Type *) results;
    bool is_extern, is_pure; /* is_pure: of an extern */
    bool is_exported;
    bool is_checkpoint;     /* never inlined, so that its second run cannot be merged with its first */
    bool is_differentiable; /* its pullback is built and checked even if nothing uses it */
    int device;             /* HOST, or the device that partitioning made it for */
    Func *copy_of;          /* the function that partitioning copied, to place it differently; or NULL */

    /* A custom derivative. `vjp` takes the parameters, and gives the results and a record. `pullback` takes that record
     * and a tangent for each result of a differentiable type, and gives one for each such parameter. */
    Func *vjp, *pullback;

    /* Kept by module_summarise. */
    bool is_recursive;
    bool reaches_users_pullback; /* it, or a callee, has a custom derivative that is not the standard library's */
    uint32_t effects;            /* the FX_ALL traits of all that it may run */
    uint32_t derivative_effects; /* those, and the ones of the custom derivatives that it reaches */
};

/* What the IR may hold grows narrower at each stage, and the verifier knows how. */
typedef enum {
    STAGE_SOURCE,      /* as the front end made it */
    STAGE_FLAT,        /* no derivative ops or custom derivatives */
    STAGE_PARTITIONED, /* no `on`; each value belongs to the host or one device, and crosses by send and recv */
    STAGE_COUNT
} Stage;

struct Module {
    Arena arena; /* owns everything in the module */
    Stage stage;
    bool is_lowered; /* tensors are computed by `map` and `contract` alone; see passes/lower.c */
    bool is_owned;   /* ownership is explicit; see ir/ownership.h */
    bool checks_nan; /* an operation that makes a NaN is left to run, where -check-nan sees it */
    bool names_f64;  /* in the user's own source */
    Vec(Func *) funcs;
    Func *init;            /* initialises the top-level names before main or any export runs; may be NULL */
    Func *main;            /* may be NULL */
    bool has_exports;      /* kept by module_prune */
    Vec(Loc) declarations; /* under -g: where each function and top-level name starts in the source */
    Map types, constants, func_names, name_counts;
};

Module *module_new(void);
void module_free(Module *module);

/* Adds a function with an empty body. If the name is taken, it gets a numbered one. */
Func *func_new(Module *module, const char *name, Loc loc);
Func *module_find_func(const Module *module, const char *name);
bool func_is_root(const Module *module, const Func *func); /* called from outside the module */

/* Whether a function stays even if nothing calls it. In a fragment, which has no main and no export, all do. */
bool module_keeps(const Module *module, const Func *func);
/* Removes the functions that those do not reach. */
void module_prune(Module *module);
/* Orders the functions so that callees come before their callers, and works out `is_recursive` and `effects`. */
void module_summarise(Module *module);
/* The FX_ALL traits of an op, of its regions and of its callee, as last summarised. */
uint32_t op_effects(const Op *op);
