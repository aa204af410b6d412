/* Reports the compiler's own faults. Signal handlers take no argument, so here alone the compiler has global state. */
#include "driver/fault.h"

#include "driver/options.h"

#include <llvm-c/ErrorHandling.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum { SIGNAL_STACK_BYTES = 256 << 10 };

static const struct {
    int number;
    const char *meaning;
} fatal_signals[] = {
    {SIGSEGV, "segmentation fault"}, {SIGBUS, "bus error"}, {SIGILL, "illegal instruction"},
    {SIGFPE, "arithmetic fault"},    {SIGTRAP, "trap"},     {SIGABRT, "abort"},
};
enum { FATAL_SIGNAL_COUNT = sizeof fatal_signals / sizeof *fatal_signals };

static const char *command = "tfcc";
static const char *_Atomic current_step = "start";

static void say(const char *text)
{
    if (write(STDERR_FILENO, text, strlen(text)) < 0)
        _exit(STATUS_FAULT);
}

void fault_report(const char *what)
{
    say("tfcc: internal error in '");
    say(current_step);
    say("': ");
    say(what);
    say("\nTo reproduce it, run: ");
    say(command);
    say("\n");
    /* Keeps what the program has printed. This is not safe in a handler, so it comes last: a second fault ends here. */
    fflush_unlocked(stdout);
    _exit(STATUS_FAULT);
}

static void on_signal(int number)
{
    static atomic_flag is_reporting = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&is_reporting)) {
        sleep(1); /* lets another thread finish its report */
        _exit(STATUS_FAULT);
    }
    for (int i = 0; i < FATAL_SIGNAL_COUNT; i++) {
        if (fatal_signals[i].number == number)
            fault_report(fatal_signals[i].meaning);
    }
}

/* As a shell would read it back. */
static const char *quote(Arena *arena, const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@";
    if (*word && word[strspn(word, plain)] == '\0')
        return word;

    char *quoted = arena_alloc(arena, (4 * strlen(word)) + 3), *end = quoted;
    *end++ = '\'';
    for (; *word; word++) {
        if (*word == '\'')
            end = stpcpy(end, "'\\'");
        *end++ = *word;
    }
    *end = '\'';
    return quoted;
}

static const char *join_command(Arena *arena, int argc, char **argv)
{
    size_t bytes = 1;
    for (int i = 0; i < argc; i++)
        bytes += strlen(quote(arena, argv[i])) + 1;

    char *text = arena_alloc(arena, bytes), *end = text;
    for (int i = 0; i < argc; i++)
        end = stpcpy(stpcpy(end, i > 0 ? " " : ""), quote(arena, argv[i]));
    return text;
}

void fault_install(Arena *arena, int argc, char **argv)
{
    command = join_command(arena, argc, argv);
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK | SA_NODEFER};
    for (int i = 0; i < FATAL_SIGNAL_COUNT; i++)
        sigaction(fatal_signals[i].number, &action, NULL);
    LLVMInstallFatalErrorHandler(fault_report);
}

void fault_guard_stack(Arena *arena)
{
    sigaltstack(&(stack_t){.ss_sp = arena_alloc(arena, SIGNAL_STACK_BYTES), .ss_size = SIGNAL_STACK_BYTES}, NULL);
}

void fault_set_step(const char *step)
{
    current_step = step;
}
