/* What `run` prints at its end. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "setup.h"

typedef struct run_tally {
    uint64_t batches;
    uint64_t samples;
    uint64_t first_batch_samples;
    /* From the start of the program. */
    double first_batch_seconds;
    double seconds;
    pinfeed_stats stats;
    const char *stopped_by; /* a signal's name, or NULL */
} run_tally;

void run_report_summary(const pipeline *job, const run_tally *tally);
void run_report_json(const pipeline *job, const run_tally *tally);

#endif
