/* The checker's own values: trees whose leaves are IR values. A Val is at once a value, its type and all that is known
 * of it, so one whose leaves are stand-ins serves as a type. A Val never changes while anything else can see it. */
#pragma once

#include "ir/builder.h"

typedef struct Checker Checker;
typedef struct Val Val;
typedef struct Struct Struct;
typedef struct Callable Callable;
typedef struct Snapshot Snapshot;

typedef Vec(Val *) Vals;
typedef Vec(const Type *) Types;

typedef enum {
    VAL_TENSOR,   /* `items` are its row-major elements, if it has neither `ir` nor `wide` */
    VAL_STRING,   /* `text` if it is known, else `ir` */
    VAL_TUPLE,    /* `items` */
    VAL_STRUCT,   /* `items` are the fields; in a tangent, `()` stands for one that is left out */
    VAL_LIST,     /* items[0] is the element, with a list for each leaf; if it has none, `ir` holds the length */
    VAL_VARIABLE, /* items[0] is the content, with a variable for each leaf */
    VAL_FUNCTION, /* `callable`; `items` are what it captures */
    VAL_RECORD,   /* `ir`: what a pullback keeps */
    VAL_DTYPE,    /* `dtype` */
    VAL_TYPE,     /* `structure`, or its tangent */
    VAL_NEWAXIS,
    VAL_POISON, /* what a name holds after an error in its declaration */

    /* What waits for the annotation or place that will give it a type. A call's `items` are its arguments. */
    VAL_OPEN_LIST,
    VAL_OPEN_VARIABLE,
    VAL_OPEN_LOAD,
    VAL_OPEN_CHOICE, /* a `?:` whose alternatives, the `items`, both wait */
} ValKind;

/* An untyped tensor has its default type, i64 or f32, in `type`. A float constant is held in f64 alone, as `wide`. A
 * loose float, the language's "float expression", is computed in both f32 and f64, and whichever is not chosen is dead
 * code. A loose integer is a run-time choice among constants. */
typedef enum { TYPED, CONSTANT, LOOSE } Typing;

/* An element type, and whether it is still open to change. */
typedef struct {
    DType dtype;
    Typing typing;
    int64_t widest; /* of a loose integer: the choice that fits the fewest types */
} Mix;

struct Val {
    ValKind kind : 8;
    Typing typing : 8;
    bool is_known;     /* of a string, or an integer or bool scalar; such a one has no leaf */
    bool is_tangent;   /* of a struct or a struct type */
    bool is_inexact;   /* of a constant that came from an integer division with a remainder */
    bool is_open;      /* something in it still waits for a type */
    bool is_private;   /* only a var holds it, so assigning to a field may change it in place */
    uint8_t free_axes; /* a bit for each size that an assignment may change */
    int count, weight; /* of `items`; of the whole tree */
    Val **items;
    const Type *type; /* of a tensor: only the sizes that the language calls known, though the IR may know more */
    union {
        struct {
            Value *ir, *wide;
        };
        Value *versions[2];
    };
    union {
        int64_t number; /* if known, though `ir` may be the result of a guard; else its Mix's `widest` */
        const char *text;
        DType dtype;
        const Struct *structure;
        Callable *callable;
        const struct Choice *choice;
    };
    union {
        const Loc *origin;        /* where it was computed */
        const Snapshot *snapshot; /* of a closure */
    };
};

/* ---- value.c: making values, and taking them apart ---- */

Val *val_new(Checker *c, ValKind kind);
Val *val_copy(Checker *c, const Val *val);
Val **vals_new(Checker *c, int count);
Val *with_items(Checker *c, const Val *like, Val **items, int count);     /* keeps the array */
Val *val_holding(Checker *c, ValKind kind, Val *const *items, int count); /* copies it */

/* A value like `val`, whose item `i` is what the expression `item` gives, for each `i` in turn. */
#define MAP_ITEMS(c, val, i, item)                                                                                     \
    ({                                                                                                                 \
        Val **items_ = vals_new(c, (val)->count);                                                                      \
        for (int i = 0; (i) < (val)->count; (i)++)                                                                     \
            items_[i] = (item);                                                                                        \
        with_items(c, val, items_, (val)->count);                                                                      \
    })

/* For the last two arguments of val_holding and the like. */
#define VALS(...) (Val *[]){__VA_ARGS__}, (int)(sizeof(Val *[]){__VA_ARGS__} / sizeof(Val *))

Val *val_of(Checker *c, Value *scalar_or_string); /* unknown */
Val *known_number(Checker *c, Mix mix, int64_t number);
Val *known_int(Checker *c, int64_t number);
Val *known_bool(Checker *c, bool truth);
Val *known_string(Checker *c, const char *text);
Val *int_constant(Checker *c, int64_t number);
Val *float_constant(Checker *c, double number);
Val *dtype_val(Checker *c, DType dtype);
Val *function_val(Checker *c, Callable *callable, Val *const *captures, int count);
Value *string_ir(Checker *c, const Val *string);

bool is_unit(const Val *val);
bool is_scalar(const Val *val);
bool is_float(const Val *val);   /* a float tensor */
bool is_integer(const Val *val); /* an integer tensor; bool is not one */
bool has_elements(const Val *val);
bool is_wholly_known(const Val *val);
bool is_container(const Val *val);               /* a tuple, struct or list */
bool is_static(const Val *val);                  /* a function or a type, which cannot be chosen at run time */
bool same_container(const Val *a, const Val *b); /* whatever their items are */

void add_leaves(Checker *c, const Val *val, Values *leaves);
Values leaves_of(Checker *c, const Val *val);
Types leaf_types(Checker *c, const Val *val);
/* `like` with other leaves. The first form advances the cursor past them. */
Val *take_leaves(Checker *c, Val *like, Value ***cursor);
Val *with_leaves(Checker *c, Val *like, Value **leaves);
Val *with_leaves_of(Checker *c, Val *like, const Val *source);
Val *stand_in(Checker *c, Val *like); /* every leaf is `none` */

/* Appends what tells a value's type from any other. KEY_SIZELESS is exact only about what closures capture. */
typedef enum { KEY_EXACT, KEY_SIZELESS, KEY_ERASED } KeyDetail;
void add_key(Checker *c, const Val *val, KeyDetail detail, Ints *key);
bool same_type(Checker *c, const Val *a, const Val *b, KeyDetail detail);

const char *describe(Checker *c, const Val *val); /* its type, as a user would write it */
const char *describe_misfit(Checker *c, const Val *val, bool wants_integers);

/* ---- tensor.c: sizes, and rearranging ---- */

/* Each size is a typed i64 scalar. */
typedef struct {
    int rank;
    Val *at[MAX_RANK];
} Dims;

enum { MOST_APART = 4 * MAX_RANK }; /* elements that a typed tensor keeps apart */

Mix mix_of(const Val *tensor);
Val *tensor_new(Checker *c, Mix mix, const Dims *dims); /* the caller builds its versions */
Val *tensor_of(Checker *c, Value *ir, const Dims *dims);
Val *tensor_from_elements(Checker *c, Mix mix, const Dims *dims, Val **elements);
Val *collapse(Checker *c, Val *tensor); /* without its separate elements */

/* The IR values that a tensor of this Mix has. */
#define FOR_EACH_VERSION(v, mix) for (int v = first_version(mix); (v) <= last_version(mix); (v)++)
int first_version(Mix mix);
int last_version(Mix mix);
DType version_dtype(Mix mix, int version);

Value *tensor_as(Checker *c, const Val *tensor, DType dtype); /* converted, with no check */
Value *tensor_ir(Checker *c, const Val *tensor);

Val *size_of(Checker *c, const Val *tensor, int axis);
Dims dims_of(Checker *c, const Val *tensor);
void add_dim(Checker *c, Dims *dims, Val *size);
Shape dims_shape(const Dims *dims);
Val *shape_val(Checker *c, const Dims *dims);
Val *element_of(Checker *c, Val *vector, int index);
Dims dims_from_shape(Checker *c, Val *shape); /* checks that no size is negative */
bool is_known_as(const Val *scalar, int64_t number);

/* The size that two must share, behind a guard that shows both. NULL if they are known to differ. */
Val *same_size(Checker *c, Val *a, Val *b, const char *format, ...) __attribute__((format(printf, 4, 5)));
/* `value` once the condition holds, or a compile error if it is known not to. Each {} shows one of `shown`. */
Val *checked(Checker *c, Val *value, const Val *condition, const char *message, Val *const *shown, int count);
_Noreturn void fail_check(Checker *c, const char *message, Val *const *shown, int count);

Val *broadcast(Checker *c, Val *x, const int64_t *axes, const Dims *dims); /* as the op, unchecked */
Val *with_dims(Checker *c, Val *x, const Dims *dims); /* the same sizes, as a check has given them back */
Dims common_dims(Checker *c, Val *const *tensors, int count);
Value *stretch(Checker *c, const Val *x, DType dtype, const Dims *common); /* leaves a scalar as it is */
Val *broadcast_to(Checker *c, Val *x, const Dims *dims);                   /* checks that it fits */
Val *stack_tensors(Checker *c, Val *const *parts, int count);
Val *concat_tensors(Checker *c, Val *const *parts, int count, int axis);

/* ---- expect.c ---- */

_Noreturn void fail_expected(Checker *c, const Val *val, const char *what, const char *wanted);
Val *expect_tensor(Checker *c, Val *val, const char *what);
void expect_tuple(Checker *c, const Val *val, int count, const Loc *loc, const char *who_needs);
Val *expect_integer(Checker *c, Val *val, const char *what); /* a scalar, as a typed i64 */
Val *expect_condition(Checker *c, Val *val);
int64_t expect_known(Checker *c, Val *val, const char *what);
const char *expect_known_string(Checker *c, const Val *val, const char *what);
Val *expect_kind(Checker *c, Val *val, ValKind kind, const char *what);
Val *name_or_unit(Checker *c, Val *name); /* of an optional `name:` */

/* ---- arithmetic.c: element types and elementwise ops ---- */

Mix mix_tensors(Checker *c, Val *const *tensors, int count);
Mix loosened(Mix mix, Val *const *choices, int count); /* for a run-time choice among untyped values */
void check_constant_meets(Checker *c, const Val *tensor, DType dtype);
Val *convert(Checker *c, Val *tensor, DType dtype); /* with no check */
Val *convert_to_mix(Checker *c, Val *tensor, Mix mix);
Val *adopt(Checker *c, Val *tensor, DType dtype); /* as an assignment converts; NULL if it does not */

Val *scalar_op(Checker *c, Opcode code, Val *a, Val *b); /* on integers or bools of one type */
Val *elementwise(Checker *c, Opcode code, Val *const *operands, int count);

/* ---- contract.c ---- */

Val *matmul(Checker *c, Val *a, Val *b);
Val *einsum(Checker *c, const char *formula, Val *const *operands, int count);

/* ---- conform.c: giving a value its type ---- */

/* Each level includes those before it. */
typedef enum {
    SETTLE_OPEN,     /* calls that waited for a type take their default */
    SETTLE_LOOSE,    /* as in an unannotated let, parameter or result */
    SETTLE_CONSTANT, /* constants take their default types */
    SETTLE_STORED,   /* as in a var or field: no value is known */
} Settling;

Val *settle(Checker *c, Val *val, Settling level);
int type_certainty(const Val *val); /* of values that must share a type, the highest decides it */
Val *forget_sizes(Checker *c, Val *val, bool in_lists);
Val *with_free_axes(Checker *c, const Val *tensor, unsigned axes);

/* `val` as the new content of what holds `like`, which `what` names. Its unknown sizes must be those of `like`, unless
 * they are free or `any_size` is set. */
Val *conform(Checker *c, Val *like, Val *val, bool any_size, const char *what);
bool shares_storage_type(const Val *like, const Val *content); /* whether one variable may stand for another */

/* ---- list.c and variable.c ---- */

Val *list_empty(Checker *c, Val *element);
Val *list_holding(Checker *c, Val *element, Val *const *items, int count);
Val *list_length(Checker *c, const Val *list);
Val *as_element(Checker *c, const Val *list, Val *val);
Val *list_get(Checker *c, const Val *list, Value *index);
/* Skips the leaves that `element` shares with `old`, which may be NULL. */
Val *list_set(Checker *c, Val *list, Value *index, const Val *element, const Val *old);
Val *list_append(Checker *c, Val *list, Val *element);
Val *list_truncate(Checker *c, Val *list, Value *length);
Val *list_slice(Checker *c, Val *list, Value *start, Value *count);

/* A loop over lists of one length. Its end makes the list of what each trip gives. */
typedef struct {
    struct Loop *loop;
    Val **elements; /* of this trip; a value that is not a list stands whole */
} ListMap;

ListMap list_map_begin(Checker *c, Val *const *vals, int count);
Val *list_map_end(Checker *c, ListMap map, Val *element);

Val *variable_new(Checker *c, Val *content, const Val *name);
Val *variable_named(Checker *c, Val *content, const Val *name); /* the handle alone */
Val *variable_read(Checker *c, const Val *variable, Opcode code);
void variable_write(Checker *c, const Val *variable, const Val *content, const Val *old);

/* ---- tangent.c: tangents, and walks over leaves ---- */

bool has_floats(const Val *val);
bool has_float_list(const Val *val);
bool field_has_tangent(const Val *container, int index); /* is not @no_derivative */
bool has_tangent(const Val *container, int index);       /* and holds floats */
Val *tangent_of(Checker *c, Val *val);
Val *leaves_tuple(Checker *c, Val *val);                                      /* which has no float list */
void add_tangent_flags(Checker *c, const Val *val, bool counts, Ints *flags); /* one for each leaf */
Val *stop_gradient(Checker *c, Val *val);

/* A step of a walk over several values at once. */
typedef Val *Mapper(Checker *c, Val *const *vals, int count, void *context);

/* The first container, or NULL. All others must have its structure, and be containers too unless it `broadcasts`. */
Val *expect_alike(Checker *c, Val *const *vals, int count, bool broadcasts);
/* One level down, into a tuple, struct or list. */
Val *map_children(Checker *c, Val *const *vals, int count, Mapper *mapper, void *context);
/* All the way down to the tensors of tuples, lists and tangents, with scalars broadcast. */
Val *map_tensors(Checker *c, Val *const *vals, int count, Mapper *mapper, void *context);
Val *leafwise(Checker *c, Opcode code, Val *const *operands, int count);
Val *move_along(Checker *c, Opcode code, Val *value, Val *tangent);
