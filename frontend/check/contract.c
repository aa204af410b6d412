/* `@` and einsum: both name each operand's axes with letters, and become a chain of `contract` ops. */
#include "frontend/check/checker.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

typedef struct {
    char at[2 * MAX_RANK + 1];
} Axes;

typedef struct {
    Value *ir;
    Axes axes;
} Term;

typedef struct {
    Val *const *operands;
    int count;
    Axes *inputs, output;
    const char *stretchy; /* the letters along which a known 1 broadcasts; NULL for all */
    Val *sizes[CHAR_MAX + 1];
} Formula;

static bool has_letter(const Axes *axes, char letter)
{
    return strchr(axes->at, letter);
}

static int position(const Axes *axes, char letter)
{
    return (int)(strchr(axes->at, letter) - axes->at);
}

static void add_letter(Axes *axes, char letter)
{
    axes->at[strlen(axes->at)] = letter;
}

static bool is_stretched(const Formula *f, char letter, int64_t size)
{
    return size == 1 && (!f->stretchy || strchr(f->stretchy, letter));
}

/* Finds each letter's size. Returns the letter whose sizes are known to differ, or 0. */
static char agree_on_sizes(Checker *c, Formula *f, const char *message)
{
    for (int stretched = 0; stretched < 2; stretched++) {
        for (int i = 0; i < f->count; i++) {
            for (int axis = 0; f->inputs[i].at[axis]; axis++) {
                char letter = f->inputs[i].at[axis];
                Val **size = &f->sizes[(int)letter];
                if (is_stretched(f, letter, f->operands[i]->type->sizes[axis]) != stretched || (stretched && *size))
                    continue;
                Val *own = size_of(c, f->operands[i], axis);
                *size = *size ? same_size(c, *size, own, "%s", message) : own;
                if (!*size)
                    return letter;
            }
        }
    }
    return 0;
}

static Term permuted(Checker *c, Term term, const Axes *axes)
{
    int64_t order[MAX_RANK];
    for (int axis = 0; axes->at[axis]; axis++)
        order[axis] = position(&term.axes, axes->at[axis]);
    return (Term){build_transpose(&c->b, term.ir, order), *axes};
}

/* Takes diagonals until no letter repeats. */
static Term without_repeats(Checker *c, const Formula *f, Term term)
{
    for (int first = 0; term.axes.at[first]; first++) {
        char letter = term.axes.at[first];
        const char *again = strchr(term.axes.at + first + 1, letter);
        if (!again)
            continue;
        int second = (int)(again - term.axes.at);
        int64_t order[MAX_RANK] = {first, second};
        Axes axes = {{letter}};
        for (int axis = 0; term.axes.at[axis]; axis++) {
            if (axis != first && axis != second) {
                order[strlen(axes.at) + 1] = axis;
                add_letter(&axes, term.axes.at[axis]);
            }
        }
        Value *diagonal = build_iota(&c->b, f->sizes[(int)letter]->ir);
        Index index = index_of(VALUES(diagonal, diagonal));
        Value *paired = build_transpose(&c->b, term.ir, order);
        return without_repeats(c, f, (Term){build_extract(&c->b, paired, &index), axes});
    }
    return term;
}

/* An operand at its checked sizes, without the axes that would stretch. */
static Term prepare(Checker *c, const Formula *f, int index, DType dtype)
{
    const Val *operand = f->operands[index];
    Term term = {0};
    Shape shape = {0};
    int64_t axes[MAX_RANK] = {0};
    for (int axis = 0; axis < operand->type->rank; axis++) {
        char letter = f->inputs[index].at[axis];
        const Val *size = f->sizes[(int)letter];
        axes[axis] = is_stretched(f, letter, operand->type->sizes[axis]) && !is_known_as(size, 1) ? -1 : shape.rank;
        if (axes[axis] >= 0) {
            shape.sizes[shape.rank++] = size->ir;
            add_letter(&term.axes, letter);
        }
    }
    term.ir = build_broadcast(&c->b, tensor_as(c, operand, dtype), axes, &shape);
    return without_repeats(c, f, term);
}

static bool is_needed(const Formula *f, const Term *terms, int first_later, char letter)
{
    for (int i = first_later; i < f->count; i++)
        if (has_letter(&terms[i].axes, letter))
            return true;
    return has_letter(&f->output, letter);
}

/* Sums over the letters that neither `partner` nor anything later has. */
static Term sum_unshared(Checker *c, const Formula *f, const Term *terms, int first_later, Term term,
                         const Axes *partner)
{
    Axes kept = {0};
    unsigned summed = 0;
    for (int axis = 0; term.axes.at[axis]; axis++) {
        char letter = term.axes.at[axis];
        if (has_letter(partner, letter) || is_needed(f, terms, first_later, letter))
            add_letter(&kept, letter);
        else
            summed |= 1U << axis;
    }
    return (Term){build_reduce(&c->b, term.ir, COMBINE_SUM, summed), kept};
}

static Term multiply(Checker *c, const Formula *f, const Term *terms, int next, Term left)
{
    left = sum_unshared(c, f, terms, next + 1, left, &terms[next].axes);
    Term right = sum_unshared(c, f, terms, next + 1, terms[next], &left.axes);
    if (!left.axes.at[0] || !right.axes.at[0])
        return (Term){build_binary(&c->b, OP_MUL, left.ir, right.ir), left.axes.at[0] ? left.axes : right.axes};

    Axes axes = {0};
    for (int side = 0; side < 2; side++)
        for (const char *letter = side ? right.axes.at : left.axes.at; *letter; letter++)
            if (!has_letter(&axes, *letter) && is_needed(f, terms, next + 1, *letter))
                add_letter(&axes, *letter);
    if (strlen(axes.at) > MAX_RANK)
        fail(c, "a step of this product would have more than %d axes", MAX_RANK);
    if (next + 1 == f->count)
        axes = f->output;
    const char *letters = arena_printf(c->arena, "%s,%s->%s", left.axes.at, right.axes.at, axes.at);
    return (Term){build_contract(&c->b, letters, left.ir, right.ir), axes};
}

static Val *contract(Checker *c, const Formula *f)
{
    Mix mix = mix_tensors(c, f->operands, f->count);
    mix.dtype = mix.dtype == DT_BOOL ? DT_I64 : mix.dtype;
    Dims dims = {0};
    for (const char *letter = f->output.at; *letter; letter++)
        add_dim(c, &dims, f->sizes[(int)*letter]);

    Val *result = tensor_new(c, mix, &dims);
    Term *terms = arena_array(c->arena, Term, f->count);
    FOR_EACH_VERSION (v, mix) {
        for (int i = 0; i < f->count; i++)
            terms[i] = prepare(c, f, i, version_dtype(mix, v));
        Term product = terms[0];
        for (int i = 1; i < f->count; i++)
            product = multiply(c, f, terms, i, product);
        product = sum_unshared(c, f, terms, f->count, product, &f->output);
        result->versions[v] = permuted(c, product, &f->output).ir;
    }
    return result;
}

/* ---- Matrix products ---- */

Val *matmul(Checker *c, Val *a, Val *b)
{
    static const char batch[] = "abcdef";
    for (int side = 0; side < 2; side++)
        if (expect_tensor(c, side ? b : a, "an operand of '@'")->type->rank == 0)
            fail_between(c, a, b, "'@' needs vectors or matrices, but got %s and %s", describe(c, a), describe(c, b));

    Axes inputs[2];
    Formula f = {.operands = (Val *[]){a, b}, .count = 2, .inputs = inputs, .stretchy = batch};
    int ranks[2] = {a->type->rank, b->type->rank}, most = (ranks[0] > ranks[1] ? ranks[0] : ranks[1]) - 2;
    for (int side = 0; side < 2; side++) {
        int own = ranks[side] - 2;
        inputs[side] = (Axes){"k"};
        if (own >= 0)
            snprintf(inputs[side].at, sizeof inputs[side].at, "%.*s%s", own, batch + most - own, side ? "kj" : "ik");
    }
    snprintf(f.output.at, sizeof f.output.at, "%.*s%s%s", most > 0 ? most : 0, batch, ranks[0] > 1 ? "i" : "",
             ranks[1] > 1 ? "j" : "");

    char letter = agree_on_sizes(c, &f, "the operands of '@' have sizes {} and {}, which must agree");
    if (letter)
        fail_between(c, a, b, "cannot multiply %s by %s, because their %s sizes differ", describe(c, a), describe(c, b),
                     letter == 'k' ? "inner" : "batch");
    return contract(c, &f);
}

/* ---- einsum ---- */

/* Reads one part of a formula. "..." stands for the last of the `spare` letters, as many as `rank` leaves room for. */
static Axes read_axes(Checker *c, const char *start, const char *end, const char *spare, int rank, int *most_spare)
{
    int named = 0;
    for (const char *at = start; at < end; at++)
        named += isalpha((unsigned char)*at) != 0;
    int extra = rank < 0 ? *most_spare : rank - named;
    if (named > MAX_RANK)
        fail(c, "a tensor can have at most %d axes", MAX_RANK);

    Axes axes = {0};
    for (const char *at = start; at < end; at++) {
        if (isalpha((unsigned char)*at)) {
            add_letter(&axes, *at);
        } else if (strncmp(at, "...", 3) == 0 && !memchr(start, '.', (size_t)(at - start))) {
            for (int k = MAX_RANK - extra; k < MAX_RANK; k++)
                add_letter(&axes, spare[k]);
            *most_spare = extra > *most_spare ? extra : *most_spare;
            at += 2;
        } else if (*at != ' ') {
            fail(c, "the formula of einsum can hold only letters, commas, '...' and one '->'");
        }
    }
    return axes;
}

static void read_formula(Checker *c, Formula *f, const char *formula)
{
    const char *arrow = strstr(formula, "->");
    if (!arrow)
        fail(c, "the formula of einsum needs '->'");
    int parts = 1;
    for (const char *at = formula; at < arrow; at++)
        parts += *at == ',';
    if (parts != f->count)
        fail(c, "the formula \"%s\" needs %d operand%s, but got %d", formula, parts, plural(parts), f->count);

    char spare[MAX_RANK] = {0};
    int found = 0, most_spare = 0;
    for (int letter = 'A'; letter <= 'z' && found < MAX_RANK; letter++)
        if (isalpha(letter) && !strchr(formula, letter))
            spare[found++] = (char)letter;
    if (found < MAX_RANK && strchr(formula, '.'))
        fail(c, "the formula of einsum has too many letters to use '...' as well");

    const char *start = formula;
    for (int i = 0; i < f->count; i++) {
        const char *end = i + 1 < f->count ? strchr(start, ',') : arrow;
        int rank = expect_tensor(c, f->operands[i], "an operand of einsum")->type->rank;
        f->inputs[i] = read_axes(c, start, end, spare, rank, &most_spare);
        if ((int)strlen(f->inputs[i].at) != rank)
            fail_between(c, f->operands[i], NULL, "'%.*s' does not name the %d axes of %s", (int)(end - start), start,
                         rank, describe(c, f->operands[i]));
        start = end + 1;
    }
    f->output = read_axes(c, arrow + 2, arrow + strlen(arrow), spare, -1, &most_spare);
}

Val *einsum(Checker *c, const char *formula, Val *const *operands, int count)
{
    Formula f = {.operands = operands, .count = count, .inputs = arena_array(c->arena, Axes, count + 1)};
    read_formula(c, &f, formula);
    char clash = agree_on_sizes(c, &f, "a letter of einsum has sizes {} and {}, which must agree");
    if (clash) {
        const char *types = describe(c, val_holding(c, VAL_TUPLE, operands, count));
        fail(c, "the letter '%c' of \"%s\" has different sizes in %s", clash, formula, types);
    }
    for (const char *letter = f.output.at; *letter; letter++)
        if (!f.sizes[(int)*letter] || strchr(letter + 1, *letter))
            fail(c, "the letter '%c' must be in an operand, and only once in the result", *letter);
    return contract(c, &f);
}
