/* Reports the compiler's own faults. Signal handlers take no argument, so here alone the compiler has global state. */
#include "driver/fault.h"

#include "driver/options.h"

#include <llvm-c/ErrorHandling.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum { SIGNAL_STACK_BYTES = 256 << 10 };

static char **command; /* ends with NULL */
static const char *_Atomic current_step = "start";

static void say_part(const char *text, size_t length)
{
    if (write(STDERR_FILENO, text, length) < 0)
        _exit(STATUS_FAULT);
}

static void say(const char *text)
{
    say_part(text, strlen(text));
}

/* As a shell would read it back. */
static void say_quoted(const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@";
    const char *quote = *word && word[strspn(word, plain)] == '\0' ? "" : "'";
    say(quote);
    for (; *word; word++) {
        if (*word == '\'')
            say("'\\'");
        say_part(word, 1);
    }
    say(quote);
}

void fault_report(const char *what)
{
    say("tfcc: internal error in '");
    say(current_step);
    say("': ");
    say(what);
    say("\nTo reproduce it, run:");
    for (char **word = command; *word; word++) {
        say(" ");
        say_quoted(*word);
    }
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
    fault_report(sigdescr_np(number));
}

void fault_install(char **argv)
{
    static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT};
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK | SA_NODEFER};
    command = argv;
    for (size_t i = 0; i < sizeof fatal_signals / sizeof *fatal_signals; i++)
        sigaction(fatal_signals[i], &action, NULL);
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
