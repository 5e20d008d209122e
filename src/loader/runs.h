/* Dealing a slot's runs of rows to the workers.
 *
 * Writing a line that another CPU's cache holds costs three times as much when the two share no
 * cache, so a CPU takes the runs that it wrote last time before any other. */
#ifndef PF_LOADER_RUNS_H
#define PF_LOADER_RUNS_H

#include <stdbool.h>
#include <stdint.h>

enum {
    PF_ANY_CPU = -1,        /* takes the runs in order */
    PF_REMEMBERED_RUNS = 64 /* a slot with more is too large for any cache */
};

/* A zeroed one has no runs, and remembers no writer. */
typedef struct pf_runs {
    uint32_t count;
    uint32_t claimed;
    uint64_t taken;                       /* a bit for each remembered run */
    uint16_t writers[PF_REMEMBERED_RUNS]; /* the CPU's number plus one */
} pf_runs;

/* Makes `count` runs unclaimed, and keeps their writers. */
static inline void pf_runs_reset(pf_runs *runs, uint32_t count) {
    runs->count = count;
    runs->claimed = 0;
    runs->taken = 0;
}

static inline bool pf_runs_remain(const pf_runs *runs) {
    return runs->claimed < runs->count;
}

static inline bool pf_runs_written_by(const pf_runs *runs, uint32_t run, int cpu) {
    return runs->writers[run] == (uint16_t)(cpu + 1);
}

/* Returns the number of a run, one of which must remain. */
uint32_t pf_runs_claim(pf_runs *runs, int cpu);

#endif
