/* `print` and `progress`. The bar is an unfinished last line, which is erased before anything is printed. */
#include "runtime/console.h"

#include "runtime/machine.h"
#include "runtime/service.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR_CELLS = 24, USUAL_COLUMNS = 80, LINE_BYTES = 512 };
static const double SECONDS_BETWEEN_DRAWS = 0.1;

/* Guarded by the lock of stdout. */
static struct {
    enum { TERMINAL_UNKNOWN, TERMINAL_PRESENT, TERMINAL_ABSENT } terminal;
    bool shown;
    int64_t done, total, first_done;
    double first_time, drawn_time;
} bar;

static void replace_last_line(const char *line)
{
    fprintf(stderr, "\r%s\033[K", line);
    fflush(stderr);
}

void rt_console_flush(const RtSite *site)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return;
    clearerr(stdout); /* a library's next call may succeed */
    rt_fail(site, "cannot write to standard output: %s", strerror(errno));
}

void rt_console_end(void)
{
    if (bar.shown)
        fputc('\n', stderr);
    bar.shown = false;
    fflush(stdout);
}

/* Each line is flushed, so that a log is up to date and a kill loses nothing. */
RT_SERVICE(rt_print)
{
    flockfile(stdout);
    if (bar.shown)
        replace_last_line("");
    bar.shown = false;
    fwrite(rt_string_text(operands[0].object), 1, rt_length(operands[0].object), stdout);
    fputc('\n', stdout);
    funlockfile(stdout);
    rt_console_flush(site);
}

/* Cuts a line before a control character or the terminal's last column: if it wrapped, it could not be erased. */
static void fit_to_terminal(char *line)
{
    struct winsize window;
    int room = (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : USUAL_COLUMNS) - 1;
    unsigned char *c = (unsigned char *)line;

    for (; *c >= ' '; c++) {
        room -= *c >= 0xe3 ? 2 : *c >= 0xc0 || *c < 0x80; /* from U+3000, a character may be two columns wide */
        if (room < 0)
            break;
    }
    *c = '\0';
}

static void draw_bar(const char *note, double now)
{
    double done = (double)bar.done, total = (double)bar.total;
    double fraction = done >= total ? 1 : done <= 0 ? 0 : done / total;
    double left = (now - bar.first_time) * (total - done) / (done - (double)bar.first_done);
    char cells[BAR_CELLS + 1] = "", time_left[32] = "", line[LINE_BYTES];

    memset(cells, '=', (size_t)(fraction * BAR_CELLS));
    if (fraction < 1 && bar.done > bar.first_done && left < INT32_MAX) {
        int seconds = (int)left + 1;

        if (seconds >= 3600)
            snprintf(time_left, sizeof time_left, ", %d:%02d:%02d left", seconds / 3600, seconds / 60 % 60,
                     seconds % 60);
        else
            snprintf(time_left, sizeof time_left, ", %d:%02d left", seconds / 60, seconds % 60);
    }
    snprintf(line, sizeof line, "%3d%% [%-*s] %lld/%lld%s  %s", (int)(fraction * 100), BAR_CELLS, cells,
             (long long)bar.done, (long long)bar.total, time_left, note);
    fit_to_terminal(line);
    replace_last_line(line);
    bar.shown = true;
    bar.drawn_time = now;
}

static void advance_bar(int64_t done, int64_t total, const char *note)
{
    double now = rt_seconds();

    if (total != bar.total || done < bar.done) { /* another task */
        bar.first_done = done;
        bar.first_time = now;
    }
    bool just_finished = done >= total && (done != bar.done || total != bar.total);
    bar.done = done;
    bar.total = total;
    if (!bar.shown || just_finished || now - bar.drawn_time >= SECONDS_BETWEEN_DRAWS)
        draw_bar(note, now);
}

RT_SERVICE(rt_progress)
{
    flockfile(stdout);
    if (bar.terminal == TERMINAL_UNKNOWN)
        bar.terminal = isatty(STDERR_FILENO) ? TERMINAL_PRESENT : TERMINAL_ABSENT;
    if (bar.terminal == TERMINAL_PRESENT)
        advance_bar(rt_integer(&operands[0]), rt_integer(&operands[1]), rt_string_text(operands[2].object));
    funlockfile(stdout);
}
