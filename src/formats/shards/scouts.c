#include "formats/shards/scouts.h"

#include "base/thread.h"
#include "base/util.h"
#include "container/tar.h"

#include <stdlib.h>

enum { MOST_SCOUTS = 16, SMALLEST_SHARD = 4 << 20, MEMBERS_TO_TRY = 32 };

struct pf_scouts {
    const pf_input *shards;
    size_t count, running;
    atomic_size_t next;
    atomic_bool stop;
    pthread_t threads[MOST_SCOUTS];
};

typedef struct visit {
    const pf_scouts *scouts;
    uint64_t members, disk_reads;
} visit;

static bool is_worth_a_visit(const pf_file *shard) {
    return pf_file_hint_use(shard) == PF_HINTS_WHEN_COLD && pf_file_size(shard) >= SMALLEST_SHARD;
}

static pinfeed_status pass_member(void *user, const pf_tar_member *member) {
    (void)member;
    visit *self = user;
    bool is_warm = ++self->members == MEMBERS_TO_TRY && pf_disk_reads() == self->disk_reads;
    return is_warm || self->scouts->stop ? PINFEED_END : PINFEED_OK;
}

static void *scout(void *argument) {
    pf_scouts *self = argument;
    pinfeed_error ignored;
    for (size_t at; !self->stop && (at = self->next++) < self->count;)
        if (is_worth_a_visit(self->shards[at].file))
            pf_tar_walk(self->shards[at].file, pass_member, &(visit){self, 0, pf_disk_reads()},
                        &(bool){false}, &ignored);
    return NULL;
}

pf_scouts *pf_scouts_start(const pf_input *shards, size_t count) {
    size_t wanted = 0;
    for (size_t at = 1; at < count && wanted < MOST_SCOUTS; at++)
        wanted += is_worth_a_visit(shards[at].file);
    pf_scouts *self = wanted ? malloc(sizeof *self) : NULL;
    if (!self)
        return NULL;
    *self = (pf_scouts){shards, count, .next = 1};
    while (self->running < wanted && pf_thread_start(&self->threads[self->running], "pinfeed-scout",
                                                     scout, self, NULL) == PINFEED_OK)
        self->running++;
    return self;
}

void pf_scouts_stop(pf_scouts *self) {
    if (!self)
        return;
    self->stop = true;
    for (size_t i = 0; i < self->running; i++)
        pthread_join(self->threads[i], NULL);
    free(self);
}
