#include "loader/trace.h"

#include "base/error.h"
#include "base/util.h"

#include <pinfeed/overwrite.h>

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { CAPACITY = 1 << 18 };

struct pf_trace {
    uint64_t origin;
    uint64_t added;
    pf_span spans[];
};

static size_t count_spans(const pf_trace *trace) {
    return PF_MIN(trace->added, CAPACITY);
}

pf_trace *pf_trace_create(uint64_t origin) {
    pf_trace *trace = calloc(1, sizeof *trace + CAPACITY * sizeof(pf_span));
    if (trace)
        trace->origin = origin;
    return trace;
}

pf_trace *pf_trace_copy(const pf_trace *trace) {
    return pf_duplicate(trace, 1, sizeof *trace + count_spans(trace) * sizeof(pf_span));
}

void pf_trace_add(pf_trace *trace, const pf_span *span) {
    trace->spans[trace->added++ % CAPACITY] = *span;
}

static void write_track(FILE *file, uint32_t process, uint32_t track) {
    static const char *const names[] = {"consumer", "consumer: batch held", "device: transfers",
                                        "device: kernels", "pinfeed-pin"};
    fprintf(file,
            ",\n{\"ph\":\"M\",\"pid\":%u,\"tid\":%u,\"name\":\"thread_name\",\"args\":{\"name\":\"",
            process, track + 1);
    if (track < PF_TRACK_FIRST_WORKER)
        fprintf(file, "%s\"}}", names[track]);
    else
        fprintf(file, "pinfeed-work %u\"}}", track - PF_TRACK_FIRST_WORKER);
}

/* Whole and fractional microseconds are written apart, since the locale may use a comma. */
static void write_span(FILE *file, uint32_t process, const pf_span *span, uint64_t origin) {
    uint64_t start = span->started - origin;
    uint64_t duration = span->ended - span->started;
    fprintf(file,
            ",\n{\"ph\":\"X\",\"pid\":%u,\"tid\":%u,\"name\":\"%s\",\"ts\":%" PRIu64
            ".%03u,\"dur\":%" PRIu64 ".%03u,\"args\":{\"epoch\":%" PRIu64 ",\"position\":%" PRIu64
            "}}",
            process, span->track + 1, span->name, start / 1000, (unsigned)(start % 1000),
            duration / 1000, (unsigned)(duration % 1000), span->batch.epoch, span->batch.position);
}

static int compare_starts(const void *a, const void *b) {
    uint64_t left = ((const pf_span *)a)->started;
    uint64_t right = ((const pf_span *)b)->started;
    return (left > right) - (left < right);
}

static void write_events(FILE *file, pf_trace *trace, uint32_t rank, uint64_t *track_ends,
                         uint32_t tracks) {
    uint32_t process = rank + 1;
    fprintf(file,
            PINFEED_TRACE_SIGNATURE "\"pid\":%u,\"name\":"
                                    "\"process_name\",\"args\":{\"name\":\"pinfeed rank %u\"}}",
            process, rank);
    for (uint32_t track = 0; track < tracks; track++)
        write_track(file, process, track);
    qsort(trace->spans, count_spans(trace), sizeof(pf_span), compare_starts);
    for (size_t i = 0; i < count_spans(trace); i++) {
        /* Two clocks, or two held batches, could make a track's spans overlap. None may. */
        pf_span *span = &trace->spans[i];
        span->started = PF_MAX(span->started, track_ends[span->track]);
        span->ended = track_ends[span->track] = PF_MAX(span->ended, span->started);
        write_span(file, process, span, trace->origin);
    }
    fputs("\n]}\n", file);
}

pinfeed_status pf_trace_write(pf_trace *trace, const char *path, uint32_t rank, uint32_t workers,
                              pinfeed_error *error) {
    uint32_t tracks = PF_TRACK_FIRST_WORKER + PF_MAX(workers, 1);
    uint64_t *track_ends = calloc(tracks, sizeof *track_ends);
    if (!track_ends)
        return PF_NO_MEMORY(error);
    FILE *file = fopen(path, "we");
    bool written = file != NULL;
    if (file) {
        write_events(file, trace, rank, track_ends, tracks);
        written = !ferror(file);
        written = fclose(file) == 0 && written;
    }
    int code = errno;
    free(track_ends);
    return written
               ? PINFEED_OK
               : PF_FAIL_ERRNO(error, PINFEED_ERROR_IO, code, "cannot write the trace %s", path);
}
