/* Splits a function that is very long or very deep into pieces, each a function of its own. Autodiff passes a saved
 * value out through every region round it, and LLVM's time grows faster than a function's length, so this is what
 * keeps the cost of compiling in proportion to the program. */
#include "passes/split.h"

#include "passes/rewrite.h"

enum { MOST_DEPTH = 64, PIECE_DEPTH = 8 };

/* Of some ops, with all that their regions hold. */
typedef struct {
    int ops, depth;
} Extent;

typedef struct {
    Module *module;
    Arena *arena;
    Map used;     /* the values that the code after the current piece takes from before it */
    Map replaced; /* those that a piece defines, by the results of its call */
} Splitter;

/* Gives the piece a parameter for each value that it takes from outside, and the call an operand. */
static void add_parameters(Splitter *s, Op *call)
{
    Func *piece = call->callee;
    Map parameters = {.arena = s->arena};
    FOR_EACH_NESTED_OP (op, piece->body) {
        for (int i = 0; i < op->operands.count; i++) {
            Value *value = op->operands.at[i];
            if (value_is_constant(value) || value_block(value)->func == piece)
                continue;
            if (!map_get(&parameters, value)) {
                map_put(&parameters, value, block_add_arg(s->module, piece->body, value->type));
                map_put(&s->used, value, value);
                op_add_operand(s->module, call, value);
            }
            op->operands.at[i] = map_get(&parameters, value);
        }
    }
}

/* Replaces the ops from `first` to just before `end` by a call, which it returns. */
static Op *make_piece(Splitter *s, Op *first, Op *end)
{
    Module *module = s->module;
    const Func *whole = first->block->func;
    Builder b = builder_before(module, first);
    Op *call = build_op(&b, OP_CALL, NULL, 0);
    Func *piece = call->callee = func_new(module, arena_printf(s->arena, "%s.piece", whole->name), whole->loc);

    Values results = {0};
    while (call->next != end) {
        Op *op = call->next;
        op_move(op, piece->body, NULL);
        FOR_EACH (result, op->results) {
            if (!map_get(&s->used, result))
                continue;
            vec_push(s->arena, &results, result);
            vec_push(&module->arena, &piece->results, result->type);
            map_put(&s->replaced, result, op_add_result(module, call, result->type));
        }
    }
    b = builder_at_end(module, piece->body, call->loc);
    build_yield(&b, results.at, results.count);
    add_parameters(s, call);
    return call;
}

static int op_count(const Op *op)
{
    int count = 1;
    for (int r = 0; r < 2 && op->regions[r]; r++)
        count += block_op_count(op->regions[r]);
    return count;
}

/* Leaves only calls in the block. It works backwards, and so knows what each piece must give. */
static void split_block(Module *module, Block *block)
{
    Arena arena = {0};
    Splitter s = {module, &arena, {.arena = &arena}, {.arena = &arena}};
    for (int i = 0; i < block->last->operands.count; i++)
        map_put(&s.used, block->last->operands.at[i], block);
    for (Op *end = block->last; end->prev;) {
        Op *first = end;
        for (int ops = 0; first->prev && ops < PIECE_OPS; ops += op_count(first))
            first = first->prev;
        end = make_piece(&s, first, end);
    }
    replace_in_block(&s.replaced, block);
    arena_free(&arena);
}

/* Innermost blocks first. With no module, it only measures. */
static Extent split_blocks(Module *module, Block *block)
{
    Extent extent = {0};
    FOR_EACH_OP (op, block) {
        extent.ops++;
        for (int r = 0; r < 2 && op->regions[r]; r++) {
            Extent inner = split_blocks(module, op->regions[r]);
            extent.ops += inner.ops;
            extent.depth = inner.depth >= extent.depth ? inner.depth + 1 : extent.depth;
        }
    }
    if (!module || (extent.ops < 2 * PIECE_OPS && extent.depth < PIECE_DEPTH))
        return extent;
    split_block(module, block);
    return (Extent){.ops = block_op_count(block)};
}

void split_large_functions(Module *module)
{
    int count = module->funcs.count;
    for (int i = 0; i < count; i++) {
        Block *body = module->funcs.at[i]->body;
        Extent extent = split_blocks(NULL, body);
        if (extent.ops > MOST_FUNCTION_OPS || extent.depth > MOST_DEPTH)
            split_blocks(module, body);
    }
    if (module->funcs.count > count)
        module_summarise(module);
}
