#include "progress.h"

#include "clock.h"
#include "text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR_CELLS = 20 };

static struct {
    bool enabled;
    bool visible;
    double expected;
    double began;
    double next_draw;
} bar;

static bool has_terminal(void) {
    const char *terminal = getenv("TERM");
    return isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
}

/* It is cut to the terminal's width, since a line that wraps could not be erased. */
static void show(char *line) {
    struct winsize window = {0};
    bool sized = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
    line[strnlen(line, sized ? window.ws_col - 1U : 79)] = '\0';
    fputs("\r", stderr);
    text_print(stderr, line);
    fputs("\033[K", stderr);
    fflush(stderr);
    bar.visible = true;
}

bool progress_show_task(void *user, const pinfeed_progress *progress) {
    (void)user;
    short_text amount = progress->done ? count_text(progress->done) : (short_text){""};
    if (progress->total)
        snprintf(amount.text, sizeof amount.text, "%.0f%%",
                 100 * (double)progress->done / (double)progress->total);
    char line[640];
    snprintf(line, sizeof line, "%s %s%s%s", progress->task, amount.text, *amount.text ? " " : "",
             progress->path);
    if (has_terminal())
        show(line);
    return true; /* a signal ends the process at once, and needs no help */
}

void progress_begin(double batches) {
    bar.enabled = has_terminal();
    bar.expected = batches;
    bar.began = clock_seconds();
}

static void draw(double seconds, uint64_t epoch, uint64_t batches, uint64_t samples) {
    double done = (double)batches < bar.expected ? (double)batches / bar.expected : 1;
    char cells[BAR_CELLS + 1] = "";
    memset(cells, '.', BAR_CELLS);
    memset(cells, '#', (size_t)(done * BAR_CELLS));
    char line[256];
    snprintf(line, sizeof line, "[%s] %3d%%  epoch %" PRIu64 "  %s samples/s  %s left", cells,
             (int)(done * 100), epoch + 1, count_text((uint64_t)((double)samples / seconds)).text,
             seconds_text(seconds / done - seconds).text);
    show(line);
}

void progress_update(uint64_t epoch, uint64_t batches, uint64_t samples) {
    if (!bar.enabled)
        return;
    double now = clock_seconds();
    if (now < bar.next_draw || now <= bar.began)
        return;
    bar.next_draw = now + 0.1;
    draw(now - bar.began, epoch, batches, samples);
}

void progress_erase(void) {
    if (bar.visible) {
        fputs("\r\033[K", stderr);
        fflush(stderr);
    }
    bar.visible = false;
}
