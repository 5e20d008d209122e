#include "source/kept.h"

#include "base/progress.h"
#include "base/thread.h"
#include "base/util.h"

#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

/* A process that holds a claim may be stopped, so nobody waits for it much longer than this. */
#define PATIENCE (20 * PF_SECOND)
enum { MOST_CPUS = 16, POLL_MICROSECONDS = 10000 };

static pf_cache_key with_path(pf_cache_key key, const char *path) {
    char real[PATH_MAX];
    return pf_key_with_text(key, realpath(path, real) ? real : path);
}

pf_shelf pf_shelf_of(pf_disk_cache *cache, const char *first, const char *last,
                     const char *member) {
    pf_cache_key key = with_path(with_path(pf_key_of_release("rows"), first), last);
    return (pf_shelf){pf_disk_cache_retain(cache), pf_key_with_text(key, member ? member : "")};
}

bool pf_key_add_file(pf_cache_key *key, const pf_file *file) {
    uint64_t version = pf_file_version(file);
    *key = pf_key_with_number(pf_key_with_number(*key, version), pf_file_size(file));
    return version;
}

pf_cache_key pf_key_of_release(const char *kind) {
    return pf_key_with_text(pf_key_of(kind), pinfeed_version());
}

typedef struct sharing {
    const pf_shared_work *work;
    size_t *put_off;
    atomic_size_t put_off_count;
    uint64_t deadline; /* 0 in the first round, which waits for nobody */
} sharing;

static pinfeed_status take_part(sharing *self, size_t part, pinfeed_error *error) {
    const pf_shared_work *work = self->work;
    pf_cache_key key;
    pf_disk_cache *cache = work->place(work->user, part, &key);
    pinfeed_status status = cache ? work->finish(work->user, part, false, error) : PINFEED_END;
    if (status != PINFEED_END)
        return status;
    pf_cache_claim claim;
    bool has_claim = false;
    while (cache && !(has_claim = pf_disk_cache_claim(cache, key, &claim))) {
        if (!self->deadline) {
            self->put_off[self->put_off_count++] = part;
            return PINFEED_OK;
        }
        if (pf_now() > self->deadline)
            break;
        PF_TRY(pf_wait_check(error));
        usleep(POLL_MICROSECONDS);
    }
    status = work->finish(work->user, part, true, error);
    if (has_claim)
        pf_disk_cache_end_claim(&claim);
    return status;
}

static pinfeed_status take_next(void *user, size_t index, pinfeed_error *error) {
    sharing *self = user;
    return take_part(self, self->deadline ? self->put_off[index] : index, error);
}

pinfeed_status pf_share_work(const pf_shared_work *work, pinfeed_error *error) {
    sharing self = {work, .put_off = calloc(work->parts + 1, sizeof *self.put_off)};
    if (!self.put_off)
        return PF_NO_MEMORY(error);
    uint64_t began = pf_now();
    pinfeed_status status =
        pf_overlap(work->parts, work->width, work->task, take_next, &self, error);
    self.deadline = 2 * pf_now() - began + PATIENCE;
    if (status == PINFEED_OK)
        status = pf_overlap(self.put_off_count, work->width, work->task, take_next, &self, error);
    free(self.put_off);
    return status;
}

size_t pf_usable_cpus(void) {
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) ? MOST_CPUS
                                                    : PF_MIN((size_t)CPU_COUNT(&cpus), MOST_CPUS);
}
