/* Counts where a loader's time goes, and names the bottleneck.
 *
 * Nothing that the loader does depends on these numbers. The ring's lock guards them. */
#ifndef PF_LOADER_STATISTICS_H
#define PF_LOADER_STATISTICS_H

#include "loader/ring.h"
#include "loader/worker.h"

#include <pinfeed/stats.h>

typedef struct pf_statistics pf_statistics;

/* The clock starts here. With `traced`, what is counted also goes into a trace. */
pinfeed_status pf_statistics_create(bool traced, pf_statistics **out, pinfeed_error *error);
void pf_statistics_destroy(pf_statistics *statistics);
/* NULL unless it is traced. */
pf_trace *pf_statistics_trace(const pf_statistics *statistics);

void pf_count_job(pf_statistics *statistics, uint32_t worker, const pf_job *job);
/* The commands of a slot that the consumer is taking. */
void pf_count_commands(pf_statistics *statistics, const pf_slot *slot);
/* One stretch of a wait. `head` is the queue's first slot afterwards, or NULL. */
void pf_count_wait(pf_statistics *statistics, pf_wait cause, const pf_slot *head, uint64_t from,
                   uint64_t to);
/* A whole call of next(), which gave `slot` or NULL. */
void pf_count_call(pf_statistics *statistics, const pf_slot *slot, uint64_t from, uint64_t to);

/* What the loader was told and what it chose, so that the advice fits. */
typedef struct pf_setup {
    const pinfeed_loader_options *options;
    const pinfeed_loader_info *info;
    const pf_order *order;
    const pf_layout *layout;
} pf_setup;

void pf_statistics_report(const pf_statistics *statistics, const pf_setup *setup,
                          pinfeed_stats *stats);

#endif
