/* The trace as Chrome's JSON, which Perfetto opens. */
#include "loader/loader.h"

#include "base/error.h"
#include "base/util.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

pinfeed_status pf_trace_init(pf_trace *trace, pinfeed_error *error) {
    trace->spans = calloc(PF_TRACE_CAPACITY, sizeof *trace->spans);
    return trace->spans ? PINFEED_OK : PF_NO_MEMORY(error);
}

void pf_trace_clear(pf_trace *trace) {
    free(trace->spans);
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

static void write_events(FILE *file, const pinfeed_loader *loader, pf_span *spans, size_t count,
                         uint64_t *track_ends, uint32_t tracks) {
    uint32_t process = loader->info.rank + 1;
    fprintf(file,
            "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":%u,\"name\":"
            "\"process_name\",\"args\":{\"name\":\"pinfeed rank %u\"}}",
            process, loader->info.rank);
    for (uint32_t track = 0; track < tracks; track++)
        write_track(file, process, track);
    qsort(spans, count, sizeof *spans, compare_starts);
    for (size_t i = 0; i < count; i++) {
        /* Spans on a track may not overlap, which two clocks or two held batches could make them.
         */
        pf_span *span = &spans[i];
        span->started = PF_MAX(span->started, track_ends[span->track]);
        span->ended = track_ends[span->track] = PF_MAX(span->ended, span->started);
        write_span(file, process, span, loader->counters.created_at);
    }
    fputs("\n]}\n", file);
}

static pinfeed_status write_file(const pinfeed_loader *loader, const char *path, pf_span *spans,
                                 size_t count, pinfeed_error *error) {
    uint32_t tracks = PF_TRACK_FIRST_WORKER + PF_MAX(loader->info.workers, 1);
    uint64_t *track_ends = calloc(tracks, sizeof *track_ends);
    if (!track_ends)
        return PF_NO_MEMORY(error);
    FILE *file = fopen(path, "we");
    bool written = file != NULL;
    if (file) {
        write_events(file, loader, spans, count, track_ends, tracks);
        written = !ferror(file);
        written = fclose(file) == 0 && written;
    }
    int code = errno;
    free(track_ends);
    return written
               ? PINFEED_OK
               : PF_FAIL_ERRNO(error, PINFEED_ERROR_IO, code, "cannot write the trace %s", path);
}

pinfeed_status pinfeed_loader_write_trace(pinfeed_loader *loader, const char *path,
                                          pinfeed_error *error) {
    PF_TRY(pf_loader_check(loader, error));
    if (!path)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the trace's path is NULL");
    if (!loader->trace.spans)
        return PF_FAIL(error, PINFEED_ERROR_USAGE,
                       "nothing was recorded; create the loader with the trace option");
    pthread_mutex_lock(&loader->lock);
    size_t count = PF_MIN(loader->trace.count, PF_TRACE_CAPACITY);
    pf_span *spans = pf_duplicate(loader->trace.spans, count, sizeof *spans);
    pthread_mutex_unlock(&loader->lock);
    if (!spans)
        return PF_NO_MEMORY(error);
    pinfeed_status status = write_file(loader, path, spans, count, error);
    free(spans);
    return status;
}
