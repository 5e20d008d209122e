#include "loader/runs.h"

uint32_t pf_runs_claim(pf_runs *runs, int cpu) {
    uint32_t in_order = runs->claimed++;
    if (runs->count > PF_REMEMBERED_RUNS)
        return in_order;
    /* Another CPU's run comes from the end, so that the same one changes hands each time. */
    uint32_t chosen = 0;
    for (uint32_t run = 0; run < runs->count; run++) {
        if (runs->taken >> run & 1)
            continue;
        chosen = run;
        if (cpu == PF_ANY_CPU || !runs->writers[run] || pf_runs_written_by(runs, run, cpu))
            break;
    }
    runs->taken |= (uint64_t)1 << chosen;
    runs->writers[chosen] = (uint16_t)(cpu + 1);
    return chosen;
}
