/* Copies, fills and folds. One that is neither tiny nor a plain block of bytes is written as a nest of maps, which
 * makes it as vectorised, threaded and shared as any other kernel. */
#include "backend/llvm/copy.h"

#include "backend/llvm/elementwise.h"
#include "backend/llvm/kernel.h"
#include "backend/llvm/placement.h"
#include "ir/builder.h"

enum { MOST_UNROLLED_ELEMENTS = 4, BYTES_WORTH_THREADS = 1 << 19 };

void emit_put(Emitter *e, LLVMValueRef value, const Sink *sink, LLVMValueRef address)
{
    DType dtype = sink->tensor.dtype;
    LLVMValueRef mask = e->frame->mask;
    if (sink->combiner != COMBINE_STACK)
        value = emit_combine(e, sink->combiner, dtype, emit_load(e, dtype, llvm_lanes(value), address, mask), value);
    emit_store(e, dtype, value, address, mask);
}

/* A nest of maps, outside any function, whose inputs are the arguments of a block of its own. */
typedef struct {
    Module *module;
    Value *source;
    Shape shape;
    const Type *type; /* of a tensor of that shape */
    Value *indices[MAX_RANK];
} Nest;

static Value *nest_input(Emitter *e, Block *block, const Type *type, Item item)
{
    Value *input = block_add_arg(e->program->module, block, type);
    bind_item(e, input, item);
    return input;
}

static Value *nest_size(Emitter *e, Block *block, LLVMValueRef size)
{
    Module *module = e->program->module;
    int64_t known;
    if (llvm_is_known(size, &known))
        return const_i64(module, known);
    return nest_input(e, block, type_scalar(module, DT_I64), (Item){.value = size});
}

static Value *build_element(Builder *b, const Nest *nest)
{
    Index index = index_of(nest->indices, nest->shape.rank);
    return type_is_scalar(nest->source->type) ? nest->source : build_extract(b, nest->source, &index);
}

/* A tiny last axis is spelled out, which leaves the one before it to the vector loop. */
static Value *build_tiny_row(Builder *b, Nest *nest, int64_t size)
{
    Value *elements[MOST_UNROLLED_ELEMENTS];
    for (int64_t k = 0; k < size; k++) {
        nest->indices[nest->shape.rank - 1] = const_i64(nest->module, k);
        elements[k] = build_element(b, nest);
    }
    return build_tensor(b, type_tensor(nest->module, nest->source->type->dtype, 1, &size), elements);
}

static Value *build_nest(Builder *b, Nest *nest, int axis, Combiner combiner)
{
    if (axis >= nest->shape.rank)
        return build_element(b, nest);
    int64_t size = nest->type->sizes[axis];
    if (axis > 0 && axis == nest->shape.rank - 1 && size > 0 && size <= MOST_UNROLLED_ELEMENTS)
        return build_tiny_row(b, nest, size);

    Op *map = build_map(b, nest->shape.sizes[axis]);
    Builder inside = builder_before(nest->module, map->regions[0]->last);
    nest->indices[axis] = map->regions[0]->args.at[0];
    Value *row = build_nest(&inside, nest, axis + 1, COMBINE_STACK);

    Shape row_shape = {0};
    for (int inner = axis + 1; inner < nest->shape.rank; inner++)
        row_shape.sizes[row_shape.rank++] = nest->shape.sizes[inner];
    return map_add_result(nest->module, map, combiner, row, &row_shape);
}

/* Visits `shape`, and yields each element of `source`, which is a scalar or has that shape. */
static const Op *nest_over(Emitter *e, const Item *source, const Strided *shape, Combiner outermost)
{
    Module *module = e->program->module;
    Block *block = arena_new(e->arena, Block);
    Nest nest = {.module = module, .shape.rank = shape->rank};
    for (int axis = 0; axis < shape->rank; axis++)
        nest.shape.sizes[axis] = nest_size(e, block, shape->sizes[axis]);
    nest.type = shape_type(module, shape->dtype, &nest.shape);
    nest.source = nest_input(e, block, source->value ? type_scalar(module, shape->dtype) : nest.type, *source);

    Builder b = builder_at_end(module, block, e->op->loc);
    const Op *map = build_nest(&b, &nest, 0, outermost)->op;
    note_users(e->program, block);
    return map;
}

static Strided flattened(Emitter *e, const Strided *tensor)
{
    return dense_tensor(e, tensor->dtype, 1, (LLVMValueRef[]){emit_element_count(e, tensor)}, tensor->data);
}

static bool is_tiny(const Strided *tensor)
{
    int64_t count = known_element_count(tensor);
    return count != UNKNOWN_SIZE && count <= MOST_UNROLLED_ELEMENTS;
}

/* The bytes of a sink that memcpy or memset should write, or NULL. */
static LLVMValueRef plain_bytes(Emitter *e, const Sink *sink)
{
    int bytes = dtype_bytes(sink->tensor.dtype);
    bool suits_threads = !e->frame->in_kernel && known_element_count(&sink->tensor) >= BYTES_WORTH_THREADS / bytes;
    if (!sink->tensor.dense || sink->combiner != COMBINE_STACK || (suits_threads && e->program->options->optimise))
        return NULL;
    return emit_mul(e, emit_element_count(e, &sink->tensor), llvm_i64(e, bytes));
}

void emit_fill(Emitter *e, LLVMValueRef scalar, const Sink *sink)
{
    if (is_tiny(&sink->tensor)) {
        for (int64_t k = 0; k < known_element_count(&sink->tensor); k++)
            emit_put(e, scalar, sink, tensor_element(e, &sink->tensor, k));
        return;
    }
    LLVMValueRef bytes = LLVMIsConstant(scalar) && LLVMIsNull(scalar) ? plain_bytes(e, sink) : NULL;
    if (bytes) {
        LLVMBuildMemSet(e->builder, sink->tensor.data, llvm_int(e->i8, 0), bytes, 1);
        return;
    }
    Sink to = *sink;
    if (to.tensor.dense)
        to.tensor = flattened(e, &to.tensor);
    run_kernel(e, nest_over(e, &(Item){.value = scalar}, &to.tensor, COMBINE_STACK), &to);
}

/* Gives each of two tensors of one shape the sizes that the other knows. */
static void share_known_sizes(Strided *x, Strided *y)
{
    for (int axis = 0; axis < x->rank; axis++)
        x->sizes[axis] = y->sizes[axis] = LLVMIsConstant(x->sizes[axis]) ? x->sizes[axis] : y->sizes[axis];
}

void emit_copy(Emitter *e, const Strided *source, const Sink *sink)
{
    Item from = {.tensor = *source};
    Sink to = *sink;
    share_known_sizes(&from.tensor, &to.tensor);
    if (is_tiny(&to.tensor)) {
        for (int64_t k = 0; k < known_element_count(&to.tensor); k++) {
            LLVMValueRef element = emit_load(e, source->dtype, 1, tensor_element(e, &from.tensor, k), NULL);
            emit_put(e, element, &to, tensor_element(e, &to.tensor, k));
        }
        return;
    }
    LLVMValueRef bytes = source->dense ? plain_bytes(e, &to) : NULL;
    if (bytes) {
        LLVMBuildMemCpy(e->builder, to.tensor.data, 1, source->data, 1, bytes);
        return;
    }
    if (source->dense && to.tensor.dense) {
        to.tensor = from.tensor = flattened(e, &to.tensor);
        from.tensor.data = source->data;
    }
    run_kernel(e, nest_over(e, &from, &to.tensor, COMBINE_STACK), &to);
}

void emit_transfer(Emitter *e, const Type *type, const Item *item, const Sink *sink)
{
    if (type_is_scalar(type))
        emit_fill(e, item->value, sink);
    else
        emit_copy(e, &item->tensor, sink);
}

const Op *build_fold_of_rows(Emitter *e, const Strided *source, Combiner combiner)
{
    return nest_over(e, &(Item){.tensor = *source}, source, combiner);
}
