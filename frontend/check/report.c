/* Reports the checker's errors, with the calls that led to them, and recovers from them. */
#include "frontend/check/checker.h"

#include <string.h>

void move_to(Checker *c, const Loc *loc)
{
    if (c->frame->is_placeless)
        return;
    c->loc = loc;
    c->b.loc = *loc;
}

void nest(Checker *c)
{
    spend(c, 1);
    if (++c->nesting > MAX_NESTING)
        fail_limit(c, "code is nested more than %d deep, counting through its calls", MAX_NESTING);
}

void spend(Checker *c, int64_t steps)
{
    c->steps_left -= steps;
    if (c->steps_left < 0)
        fail_limit(c, "the program expands into too much code: over %d steps at a stretch", MAX_STEPS);
}

/* A long program needs more steps than a short one. They cannot be saved up, so a part that expands without end is
 * stopped as soon in either. */
void earn_steps(Checker *c, const Expr *expr)
{
    enum { EARNING_VISITS = 2, STEPS_PER_VISIT = 512 };
    if (expr->visits == EARNING_VISITS)
        return;
    ((Expr *)expr)->visits++;
    c->steps_left = c->steps_left < MAX_STEPS - STEPS_PER_VISIT ? c->steps_left + STEPS_PER_VISIT : MAX_STEPS;
}

const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

/* ---- Reporting ---- */

/* An error inside std/ is at the user's call, so it says which function that is. */
static void report_message(Checker *c, const char *message)
{
    const char *name = NULL;
    for (const Frame *frame = c->frame; frame->caller && frame->is_placeless; frame = frame->caller)
        if (frame->callable && frame->unit->is_std)
            name = frame->callable->name;
    if (name && !strstr(message, name))
        message = arena_printf(c->arena, "in '%s': %s", name, message);
    diag_error(c->diags, *c->loc, "%s", message);
}

#define REPORT_ARGUMENTS(c, format)                                                                                    \
    do {                                                                                                               \
        va_list args;                                                                                                  \
        va_start(args, format);                                                                                        \
        report_message(c, arena_vprintf((c)->arena, format, args));                                                    \
        va_end(args);                                                                                                  \
    } while (0)

void report(Checker *c, const char *format, ...)
{
    REPORT_ARGUMENTS(c, format);
}

static void note_origin(Checker *c, const Val *val)
{
    const Loc *origin = val && val->kind != VAL_FUNCTION ? val->origin : NULL;
    if (origin && origin->line && (origin->line != c->loc->line || origin->file != c->loc->file))
        diag_note(c->diags, *origin, "%s comes from here", describe(c, val));
}

void note_calls(Checker *c, const Frame *frame)
{
    enum { MOST_NOTES = 10 };
    for (int notes = 0; frame->caller && notes < MOST_NOTES; frame = frame->caller) {
        const Callable *callable = frame->callable;
        if (!frame->call->line || frame->caller->is_outermost || (frame->unit->is_std && !frame->is_derivative))
            continue;
        if (frame->is_derivative)
            diag_note(c->diags, *frame->call, "in the derivative taken here");
        else if (!callable || frame->caller->is_derivative)
            continue;
        else if (callable->closure)
            diag_note(c->diags, *frame->call, "in the closure called here");
        else
            diag_note(c->diags, *frame->call, "in this call of '%s'", callable->name);
        notes++;
    }
}

void suggest(Checker *c, const Spelling *spelling, const Loc *loc)
{
    if (!spelling->best)
        return;
    diag_note(c->diags, *loc, "did you mean '%s'?", spelling->best);
    diag_fix(c->diags, *loc, (int)strlen(spelling->written), spelling->best);
}

void give_up(Checker *c)
{
    note_calls(c, c->frame);
    unwind(c);
}

void fail(Checker *c, const char *format, ...)
{
    REPORT_ARGUMENTS(c, format);
    give_up(c);
}

void fail_between(Checker *c, const Val *a, const Val *b, const char *format, ...)
{
    REPORT_ARGUMENTS(c, format);
    note_origin(c, a);
    note_origin(c, b);
    give_up(c);
}

void fail_limit(Checker *c, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    diag_error(c->diags, *c->loc, "%s", arena_vprintf(c->arena, format, args));
    va_end(args);
    c->recovery = c->outermost_recovery;
    give_up(c);
}

/* ---- Recovering ---- */

void unwind(Checker *c)
{
    longjmp(*c->recovery, 1);
}

bool completes(Checker *c, void (*action)(Checker *c, void *context), void *context)
{
    jmp_buf recovery, *outer = c->recovery;
    c->recovery = &recovery;
    if (setjmp(recovery)) {
        c->recovery = outer;
        return false;
    }
    action(c, context);
    c->recovery = outer;
    return true;
}

bool attempt(Checker *c, void (*action)(Checker *c, void *context), void *context)
{
    Builder b = c->b;
    const Loc *loc = c->loc;
    Frame *frame = c->frame;
    Loop *loop = c->loop;
    int nesting = c->nesting, frozen = c->frozen, scope = c->scope.count, trail = c->trail.count;

    if (completes(c, action, context))
        return true;

    c->has_failed |= !c->restart;
    while (c->loop && c->loop != loop)
        loop_abandon(c);
    undo_changes(c, trail);
    close_scope(c, scope);
    c->b = b;
    c->loc = loc;
    c->frame = frame;
    c->frame->hidden_to = 0;
    c->loop = loop;
    c->any_letter = NULL;
    c->nesting = nesting;
    c->frozen = frozen;
    return false;
}
