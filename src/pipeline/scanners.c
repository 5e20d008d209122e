#include "pipeline/scanners.h"

#include "base/progress.h"
#include "base/thread.h"
#include "base/util.h"

#include <sched.h>

enum { ROWS_PER_TURN = 256, ROWS_PER_SCANNER = 4096 };

typedef struct pf_scan {
    pf_scan_visit *visit;
    const char *task;
    int64_t length;
    _Atomic int64_t next;
} pf_scan;

static pinfeed_status take_turns(pf_scanner *self) {
    pf_scan *scan = self->scan;
    for (int64_t index; (index = atomic_fetch_add(&scan->next, ROWS_PER_TURN)) < scan->length;)
        for (int64_t end = PF_MIN(index + ROWS_PER_TURN, scan->length); index < end; index++) {
            PF_TRY(pf_progress_step(scan->task, (uint64_t)index, (uint64_t)scan->length,
                                    &self->error));
            PF_TRY(scan->visit(self, index));
        }
    return PINFEED_OK;
}

static void *run(void *argument) {
    pf_scanner *self = argument;
    if (self->status != PINFEED_OK || (self->status = take_turns(self)) != PINFEED_OK)
        atomic_store(&self->scan->next, self->scan->length);
    return NULL;
}

static size_t count_scanners(int64_t length) {
    cpu_set_t cpus;
    int64_t usable = sched_getaffinity(0, sizeof cpus, &cpus) ? PF_MAX_SCANNERS : CPU_COUNT(&cpus);
    return (size_t)PF_MIN(PF_MIN(usable, PF_MAX_SCANNERS), 1 + length / ROWS_PER_SCANNER);
}

pinfeed_status pf_scan_all(const pf_stage *stage, void *scanners, size_t size, pf_scan_visit *visit,
                           const char *task, pinfeed_error *error) {
    pf_scan scan = {visit, task, .length = stage->inner->length};
    pf_scanner *each[PF_MAX_SCANNERS];
    size_t count = count_scanners(scan.length), running = 1;
    for (size_t i = 0; i < count; i++) {
        each[i] = (pf_scanner *)((char *)scanners + i * size);
        each[i]->scan = &scan;
        each[i]->status = pf_stage_reader_init(&each[i]->reader, stage, &each[i]->error);
    }
    /* The caller is the first scanner, so threads that cannot start only cost time. */
    while (running < count && pf_thread_start(&each[running]->thread, "pinfeed-scan", run,
                                              each[running], NULL) == PINFEED_OK)
        running++;
    run(scanners);
    pinfeed_status status = PINFEED_OK;
    for (size_t i = 0; i < count; i++) {
        if (i && i < running)
            pthread_join(each[i]->thread, NULL);
        if (status == PINFEED_OK && each[i]->status != PINFEED_OK)
            status = pf_error_copy(error, &each[i]->error);
        pf_stage_reader_clear(&each[i]->reader);
        each[i]->scan = NULL;
    }
    return status;
}

pinfeed_status pf_scan_one(const pf_stage *stage, pf_scanner *scanner, pf_scan_visit *visit,
                           int64_t index, pinfeed_error *error) {
    scanner->reader = (pf_stage_reader){.sink = scanner->reader.sink};
    pinfeed_status status = pf_stage_reader_init(&scanner->reader, stage, &scanner->error);
    if (status == PINFEED_OK)
        status = visit(scanner, index);
    pf_stage_reader_clear(&scanner->reader);
    return status == PINFEED_OK ? status : pf_error_copy(error, &scanner->error);
}
