#include "base/overlap.h"

#include "base/progress.h"
#include "base/thread.h"
#include "base/util.h"

#include <stdlib.h>
#include <sys/resource.h>

#define PROGRESS_INTERVAL (20 * PF_MILLISECOND)

typedef struct calls {
    pf_overlapped_call *call;
    void *user;
    atomic_size_t next, done, running;
    atomic_size_t end; /* the count, the first call that failed, or 0 after a cancel */
    pf_notifier *finished;
    pthread_mutex_t lock; /* over a change of `end`, and the next two */
    pinfeed_status status;
    pinfeed_error error;
} calls;

typedef struct turn {
    calls *all;
    size_t index;
} turn;

static void end_at(calls *all, size_t end, pinfeed_status status, const pinfeed_error *error) {
    pthread_mutex_lock(&all->lock);
    if (end < all->end) {
        all->end = end;
        all->status = status;
        all->error = *error;
    }
    pthread_mutex_unlock(&all->lock);
}

static bool is_wanted(void *user, const pinfeed_progress *progress) {
    (void)progress;
    const turn *self = user;
    return self->index < self->all->end;
}

static void *take_turns(void *argument) {
    calls *all = argument;
    turn self = {.all = all};
    pf_watch watch;
    pinfeed_error error = {0};
    pf_watch_begin(&watch, is_wanted, &self);
    for (; (self.index = all->next++) < all->end; all->done++) {
        pinfeed_status status = all->call(all->user, self.index, &error);
        if (status != PINFEED_OK)
            end_at(all, self.index, status, &error);
    }
    pf_watch_end(&watch, PINFEED_OK, NULL);
    if (!--all->running)
        pf_notify(all->finished);
    return NULL;
}

static void wait_for_threads(calls *all, const char *task, size_t count) {
    pinfeed_error error;
    for (uint32_t seen; seen = pf_notifier_count(all->finished), all->running;) {
        pinfeed_status status = pf_progress_step(task, all->done, count, &error);
        if (status != PINFEED_OK)
            end_at(all, 0, status, &error);
        pf_notifier_wait(all->finished, seen, pf_now() + PROGRESS_INTERVAL);
    }
}

/* More threads than there can be connections would only fight over those. */
static size_t limit_width(size_t width) {
    struct rlimit limit;
    return width < 2 || getrlimit(RLIMIT_NOFILE, &limit) ? 1 : PF_MIN(width, limit.rlim_cur / 8);
}

pinfeed_status pf_overlap(size_t count, size_t width, const char *task, pf_overlapped_call *call,
                          void *user, pinfeed_error *error) {
    calls all = {call, user, .end = count, .lock = PTHREAD_MUTEX_INITIALIZER};
    width = limit_width(PF_MIN(width, count));
    pthread_t *threads = width > 1 ? calloc(width, sizeof *threads) : NULL;
    size_t started = 0;
    all.finished = threads ? pf_notifier_borrow() : NULL;
    /* Calls that turn out not to wait are over before many threads have started. */
    for (; threads && started < width && all.next < all.end; started++) {
        all.running++;
        if (pf_thread_start(&threads[started], "pinfeed-open", take_turns, &all, NULL) !=
            PINFEED_OK) {
            all.running--;
            break;
        }
    }
    if (started)
        wait_for_threads(&all, task, count);
    for (size_t i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    free(threads);
    for (size_t index = 0; !started && index < count; index++) {
        PF_TRY(pf_progress_step(task, index, count, error));
        PF_TRY(call(user, index, error));
    }
    if (all.status != PINFEED_OK)
        pf_error_copy(error, &all.error);
    return all.status;
}
