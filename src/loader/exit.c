/* Halts the loaders that are still running at exit(), before their drivers are torn down. */
#include "loader/loader.h"

#include <stdlib.h>

/* A worker may be stuck in the program's callback, or be the thread that is exiting. */
#define WORKER_PATIENCE (2 * PF_SECOND)

/* Exit handlers run newest first, and a driver adds its own as it starts and compiles. So ours is
 * registered again after each start, up to a bound on the memory that this takes. */
enum { MOST_REGISTRATIONS = 64 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pinfeed_loader *started;
static unsigned registrations;

static void halt_all(void) {
    pthread_mutex_lock(&lock);
    for (; started; started = started->next_started)
        pf_loader_halt(started, pf_now() + WORKER_PATIENCE);
    pthread_mutex_unlock(&lock);
}

static void forget_all_in_child(void) {
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    started = NULL;
}

void pf_exit_watch(pinfeed_loader *loader) {
    pthread_mutex_lock(&lock);
    if (registrations == 0)
        pthread_atfork(NULL, NULL, forget_all_in_child);
    if (registrations < MOST_REGISTRATIONS && atexit(halt_all) == 0)
        registrations++;
    loader->next_started = started;
    started = loader;
    pthread_mutex_unlock(&lock);
}

void pf_exit_forget(pinfeed_loader *loader) {
    if (!loader->generation)
        return;
    pthread_mutex_lock(&lock);
    pinfeed_loader **link = &started;
    while (*link && *link != loader)
        link = &(*link)->next_started;
    if (*link)
        *link = loader->next_started;
    pthread_mutex_unlock(&lock);
}
