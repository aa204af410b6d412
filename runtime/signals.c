/* Holding signals. A mask would not do, since any thread may receive them, another library's too. */
#include "runtime/signals.h"

#include <signal.h>
#include <stddef.h>

static _Atomic int holders, waiting;

static void deliver(void)
{
    signal(waiting, SIG_DFL);
    raise(waiting);
}

static void deliver_unless_held(void)
{
    if (waiting && holders == 0)
        deliver();
}

static void on_signal(int number)
{
    waiting = number;
    deliver_unless_held();
}

void rt_signals_take_over(void)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP};

    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
        if (signal(endings[i], on_signal) == SIG_IGN) /* as under nohup */
            signal(endings[i], SIG_IGN);
}

void rt_signals_hold(void)
{
    if (holders++ == 0 && waiting) /* another thread may be about to end the process */
        deliver();
}

void rt_signals_release(void)
{
    holders--;
    deliver_unless_held();
}

bool rt_signal_is_waiting(void)
{
    return waiting != 0;
}
