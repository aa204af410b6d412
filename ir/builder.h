/* Builds ops at a cursor and works out their types. Scalar ops on constants fold, and so do ops that change nothing, so
 * a builder may return a value that exists already. Give each call a statement of its own, or nest at most one in
 * another's arguments: C leaves the order of arguments open, and with it the order of the ops. */
#pragma once

#include "ir/ir.h"

typedef struct {
    Module *module;
    Block *block;
    Op *before; /* NULL at the end of the block */
    Loc loc;
    bool in_derivative;
} Builder;

typedef struct {
    int rank;
    Value *sizes[MAX_RANK];
} Shape;

Builder builder_at_end(Module *module, Block *block, Loc loc);
Builder builder_before(Module *module, Op *op); /* these two take the op's location */
Builder builder_after(Module *module, Op *op);
Builder builder_inside(const Builder *outer, Block *block); /* at its end, but before any yield */

/* ---- Any op ---- */

/* Inserts an op without results or attributes; the caller adds them. */
Op *build_op(Builder *b, Opcode code, Value *const *operands, int count);
/* Gives an op that has its operands and attributes the one result that they imply. */
Value *finish_inferred(Module *module, Op *op);
/* build_op with one result, or none and NULL if `type` is NULL. */
Value *build_typed(Builder *b, Opcode code, const Type *type, Value *const *operands, int count);

/* For the last two arguments of a builder: build_op(b, OP_PRINT, VALUES(text)). */
#define VALUES(...) (Value *[]){__VA_ARGS__}, (int)(sizeof(Value *[]){__VA_ARGS__} / sizeof(Value *))

/* ---- Elementwise ---- */

Value *build_elementwise(Builder *b, Opcode code, Value *const *operands, int count);
/* The value that an elementwise op other than `convert` would give, if it exists already; else NULL. */
Value *fold_elementwise(Module *module, Opcode code, Value *const *operands, int count);
/* What an elementwise op does, on other operands. */
Value *rebuild_elementwise(Builder *b, const Op *op, Value *const *operands);
Value *build_unary(Builder *b, Opcode code, Value *x);
Value *build_binary(Builder *b, Opcode code, Value *x, Value *y);
Value *build_select(Builder *b, Value *condition, Value *if_true, Value *if_false);
Value *build_convert(Builder *b, Value *x, DType dtype);

/* ---- Checks ---- */

/* `value`, once `condition` holds. The result is not a constant unless the condition is known to hold. */
Value *build_guard(Builder *b, Value *value, Value *condition, const char *message, Value *const *shown, int count);
/* The size that `x` and `y` share; a constant if either is one and they are equal. `message` shows both. */
Value *build_same_size(Builder *b, Value *x, Value *y, const char *message);

/* ---- Tensors ---- */

/* A constant if the size is known, and the value that set it if that is in sight. */
Value *build_dim(Builder *b, Value *x, int axis);
Shape build_shape(Builder *b, Value *x);
const Type *shape_type(Module *module, DType dtype, const Shape *shape);
Shape without_axis(Shape shape, int axis);
Shape with_leading_axis(Shape shape, Value *size);
Value *build_element_count(Builder *b, const Shape *shape);

Value *build_tensor(Builder *b, const Type *type, Value *const *elements);
Value *build_empty(Builder *b, DType dtype, const Shape *shape);
Value *build_iota(Builder *b, Value *size);
Value *build_fill(Builder *b, Value *scalar, const Shape *shape);
/* Operand axis k becomes result axis `axes[k]`, or is dropped if that is -1. */
Value *build_broadcast(Builder *b, Value *x, const int64_t *axes, const Shape *shape);
/* Result axis k is operand axis `order[k]`, as in NumPy. */
Value *build_transpose(Builder *b, Value *x, const int64_t *order);
Value *build_reshape(Builder *b, Value *x, const Shape *shape); /* to and from scalars too */
Value *build_window(Builder *b, Value *x, int axis, Value *count, Value *width, int64_t step);
Value *build_concat(Builder *b, Value *const *parts, int count, int axis);
Value *build_extract(Builder *b, Value *x, const Index *index);
/* `code` is OP_INSERT or OP_ACCUMULATE. */
Value *build_update(Builder *b, Opcode code, Value *x, Value *value, const Index *index);
Index index_of(Value *const *indices, int count); /* an index without slices */
/* One subscript on one axis, after whole slices of the axes before it. */
Index index_on_axis(Builder *b, Value *x, int axis, Subscript subscript);
bool subscript_is_whole(Builder *b, const Subscript *subscript, Value *x, int axis);
/* `axes` has a bit for each axis that is removed. The max or min of nothing is the type's far end. */
Value *build_reduce(Builder *b, Value *x, Combiner combiner, unsigned axes);
Value *build_contract(Builder *b, const char *letters, Value *x, Value *y);

/* ---- Lists, strings and records ---- */

Value *build_list_len(Builder *b, Value *list);
Value *build_list_get(Builder *b, Value *list, Value *index);
Value *build_list_set(Builder *b, Value *list, Value *index, Value *element);
Value *build_list_append(Builder *b, Value *list, Value *element);
Value *build_string(Builder *b, const char *text);

/* ---- Regions and calls ---- */

Op *build_call(Builder *b, Func *callee, Value *const *args, int count);
void build_yield(Builder *b, Value *const *values, int count);

/* Two empty regions. End both with yields, then call finish_results. */
Op *build_if(Builder *b, Value *condition);
/* One empty region, likewise. */
Op *build_on(Builder *b, int64_t device);
/* Gives an `if` or `on` a result for each yielded value that has none yet. A yielded `none` adds nothing to its type.
 */
void finish_results(Module *module, Op *op);

/* A loop that carries nothing yet. Its region has the trip as argument 0, and already ends in `yield true`: build the
 * body with builder_before on that yield, and replace its operand 0 for an early exit. */
Op *build_loop(Builder *b, Value *limit);
/* Carries one more value, at any time. Returns its argument, whose `index` is also that of its initial operand, its
 * result and its operand in the yield. That starts as the argument itself; loop_set_next replaces it. */
Value *loop_carry(Module *module, Op *loop, Value *initial, const Type *type);
void loop_set_next(Op *loop, const Value *argument, Value *next);

/* Stacks what a value of known sizes is on each trip of the counted loop whose body `end` is in. Returns that result.
 */
Value *loop_add_history(Builder *end, Value *value);

/* A map without results. Its region has the index as argument 0, and already ends in an empty yield. `count` >= 0. */
Op *build_map(Builder *b, Value *count);
/* Yields `value`, whose `shape` is made of values from before the map, and returns the new result. */
Value *map_add_result(Module *module, Op *map, Combiner combiner, Value *value, const Shape *shape);
/* The same for a comprehension, whose body decides its own sizes: they must agree between iterations, which is checked,
 * and those that `known` leaves unknown are 0 if there is none. The body must be complete. */
Value *map_add_comprehension(Module *module, Op *map, Value *value, const Type *known);

/* ---- Copies ---- */

/* What `values` maps a value to, or else the value itself. */
Value *remap(const Map *values, Value *value);
/* Copies an op and its regions, with operands remapped, and maps its results and all that it defines to the copies. An
 * op with no location takes the builder's. */
Op *build_clone(Builder *b, const Op *op, Map *values);
/* Copies a block's ops, once the caller has mapped its arguments. Returns what it yields, in place of the yield. */
Values build_inline(Builder *b, const Block *block, Map *values);
/* A new function with the same body, parameters and results, and no attribute but its device. */
Func *func_clone(Module *module, const Func *func, const char *name);
