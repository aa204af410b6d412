/* A contraction with a small result and a long sum would occupy little of a GPU. This cuts its sum into a batch of
 * pieces, and then adds those, in an order that only the sizes decide. */
#include "passes/lower/steps.h"
#include "passes/rewrite.h"

enum {
    ENOUGH_ELEMENTS = 1 << 19, /* of all the pieces' results */
    SHORTEST_PIECE = 256,      /* terms */
    LEAST_PIECES = 4,
    MOST_PIECES = 512,
};

/* The longest axis that is summed. */
typedef struct {
    int axes[2]; /* in each operand */
    int64_t size, pieces;
} Cut;

/* It has no pieces if the op is better left whole. */
static Cut find_cut(const Op *op)
{
    Letters letters = contract_letters(op);
    const Type *left = op->operands.at[0]->type, *result = op->results.at[0]->type;
    int64_t elements = type_element_count(result), terms = 1;
    if (elements <= 0 || type_element_count(left) <= 0 || left->rank == MAX_RANK || result->rank == MAX_RANK ||
        op->operands.at[1]->type->rank == MAX_RANK)
        return (Cut){0};

    Cut cut = {0};
    for (int axis = 0; axis < left->rank; axis++) {
        if (letters_axis(&letters, 2, letters.parts[0][axis]) >= 0)
            continue;
        terms *= left->sizes[axis];
        int other = letters_axis(&letters, 1, letters.parts[0][axis]);
        if (left->sizes[axis] > cut.size)
            cut = (Cut){{axis, other}, left->sizes[axis], 0};
    }
    int64_t most = MOST_PIECES, limits[] = {ENOUGH_ELEMENTS / elements, terms / SHORTEST_PIECE, cut.size};
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++)
        most = limits[i] < most ? limits[i] : most;
    if (most < LEAST_PIECES)
        return (Cut){0};

    /* Half as many are as good, if they leave no remainder. */
    for (cut.pieces = most; cut.size % cut.pieces != 0 && 2 * cut.pieces > most;)
        cut.pieces--;
    cut.pieces = cut.size % cut.pieces == 0 ? cut.pieces : most;
    return cut;
}

static Value *sum_of_pieces(Builder *b, const Op *op, Cut cut)
{
    Module *module = b->module;
    Letters letters = contract_letters(op);
    char piece = letters_spare(&letters);
    int64_t length = cut.size / cut.pieces, left_over = cut.size % cut.pieces;
    Value *operands[2];
    for (int side = 0; side < 2; side++) {
        operands[side] = build_window(b, op->operands.at[side], cut.axes[side], const_i64(module, cut.pieces),
                                      const_i64(module, length), length);
        letters_insert(&letters, side, cut.axes[side], piece);
    }
    letters_insert(&letters, 2, 0, piece);
    Value *sums = build_contract(b, letters_text(&module->arena, &letters), operands[0], operands[1]);
    Value *sum = build_reduce(b, sums, COMBINE_SUM, 1);
    if (!left_over)
        return sum;
    Subscript rest = {const_i64(module, cut.size - left_over), const_i64(module, left_over), 1};
    for (int side = 0; side < 2; side++) {
        Index index = index_on_axis(b, op->operands.at[side], cut.axes[side], rest);
        operands[side] = build_extract(b, op->operands.at[side], &index);
    }
    return build_binary(b, OP_ADD, sum, build_contract(b, op->text, operands[0], operands[1]));
}

/* A contraction in a map is part of that kernel. */
static void split_block(Module *module, Block *block, Map *replaced)
{
    FOR_EACH_OP (op, block) {
        Cut cut = op->code == OP_CONTRACT ? find_cut(op) : (Cut){0};
        for (int r = 0; r < 2 && op->regions[r] && op->code != OP_MAP; r++)
            split_block(module, op->regions[r], replaced);
        if (cut.pieces) {
            Builder b = builder_before(module, op);
            Value *sum = sum_of_pieces(&b, op, cut);
            replace_op(replaced, op, &sum);
        }
    }
}

void split_long_sums(Module *module, Func *func, Arena *scratch)
{
    Map replaced = {.arena = scratch};
    split_block(module, func->body, &replaced);
    replace_in_block(&replaced, func->body);
}
