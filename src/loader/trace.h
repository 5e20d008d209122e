/* A bounded record of what each thread did and when. The loader's lock guards it. */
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

typedef struct pf_trace {
    pf_span *spans; /* NULL: not tracing */
    uint64_t count; /* ever added */
} pf_trace;

#define PF_TRACE_CAPACITY ((uint64_t)1 << 18)

pinfeed_status pf_trace_init(pf_trace *trace, pinfeed_error *error);
void pf_trace_clear(pf_trace *trace);

static inline void pf_trace_add(pf_trace *trace, const pf_span *span) {
    if (trace->spans)
        trace->spans[trace->count++ % PF_TRACE_CAPACITY] = *span;
}

#endif
