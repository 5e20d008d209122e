#include "storage/remote/pool.h"

#include "base/progress.h"
#include "base/thread.h"
#include "base/util.h"

#include <sys/resource.h>

/* One has up to four descriptors, and half of the limit is left to the program. */
enum { MOST_CONNECTIONS = 512, DESCRIPTORS_EACH = 8 };

static pf_notifier given_back;

/* Under PF_LOCK_REMOTE. */
static struct {
    size_t users;
    uint32_t generation; /* of the process that made the connections */
    size_t count, most, idle_count;
    pf_connection *idle[MOST_CONNECTIONS]; /* with the warmest last */
} pool;

/* A child must neither use its parent's connections nor close them, which would send a goodbye. */
static void lock(void) {
    pf_lock_library(PF_LOCK_REMOTE);
    if (pool.generation != pf_process_generation())
        pool.count = pool.idle_count = 0;
    pool.generation = pf_process_generation();
}

void pf_connections_join(void) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    lock();
    pool.users++;
    pool.most = pf_clamp(limit.rlim_cur / DESCRIPTORS_EACH, 2, MOST_CONNECTIONS);
    pf_unlock_library(PF_LOCK_REMOTE);
}

void pf_connections_close_idle(void) {
    pf_connection *closing[MOST_CONNECTIONS];
    lock();
    size_t count = pool.idle_count;
    for (size_t i = 0; i < count; i++, pool.count--)
        closing[i] = pool.idle[--pool.idle_count];
    pf_unlock_library(PF_LOCK_REMOTE);
    while (count)
        pf_connection_destroy(closing[--count]);
}

void pf_connections_leave(void) {
    lock();
    bool is_last = !--pool.users;
    pf_unlock_library(PF_LOCK_REMOTE);
    if (is_last)
        pf_connections_close_idle();
}

pinfeed_status pf_connections_take(pf_connection **out, pinfeed_error *error) {
    for (;;) {
        uint32_t seen = pf_notifier_count(&given_back);
        lock();
        *out = pool.idle_count ? pool.idle[--pool.idle_count] : NULL;
        bool may_create = !*out && pool.count < pool.most;
        pool.count += may_create;
        pf_unlock_library(PF_LOCK_REMOTE);
        if (*out)
            return PINFEED_OK;
        if (may_create)
            break;
        PF_TRY(pf_wait_check(error));
        pf_notifier_wait(&given_back, seen, pf_now() + 50 * PF_MILLISECOND);
    }
    pinfeed_status status = pf_connection_create(out, error);
    if (status != PINFEED_OK)
        pf_connections_give_back(NULL);
    return status;
}

void pf_connections_give_back(pf_connection *connection) {
    lock();
    if (connection)
        pool.idle[pool.idle_count++] = connection;
    else
        pool.count--;
    pf_unlock_library(PF_LOCK_REMOTE);
    pf_notify(&given_back);
}
