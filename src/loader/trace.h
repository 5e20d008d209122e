/* A bounded record of what each thread did and when. It keeps the latest spans, and has no lock
 * of its own: the ring's guards it. */
#ifndef PF_LOADER_TRACE_H
#define PF_LOADER_TRACE_H

#include "order/order.h"

enum {
    PF_TRACK_CONSUMER,
    PF_TRACK_HELD,
    PF_TRACK_DEVICE_COPY,
    PF_TRACK_DEVICE_KERNEL,
    PF_TRACK_PIN,
    PF_TRACK_FIRST_WORKER
};

typedef struct pf_span {
    const char *name; /* static, and plain enough for JSON */
    uint32_t track;
    pf_cursor batch;
    uint64_t started;
    uint64_t ended;
} pf_span;

typedef struct pf_trace pf_trace;

/* Written times count from `origin`. End a trace with free(). NULL when out of memory. */
pf_trace *pf_trace_create(uint64_t origin);
pf_trace *pf_trace_copy(const pf_trace *trace);

void pf_trace_add(pf_trace *trace, const pf_span *span);
/* As Chrome's JSON, which Perfetto opens. It reorders the spans, so give it a copy. */
pinfeed_status pf_trace_write(pf_trace *trace, const char *path, uint32_t rank, uint32_t workers,
                              pinfeed_error *error);

#endif
