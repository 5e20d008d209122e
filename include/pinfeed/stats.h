/* Where a loader's time goes. Writing a trace follows the loader's threading rule. */
#ifndef PINFEED_STATS_H
#define PINFEED_STATS_H

#include <pinfeed/core.h>
#include <pinfeed/loader.h>

/* A consumer that waits for less of its time than this is the bottleneck itself. */
#define PINFEED_NEGLIGIBLE_WAIT 0.05

PINFEED_BEGIN_DECLS

typedef enum pinfeed_stage PINFEED_OPEN {
    PINFEED_STAGE_CONSUMER = 0,
    PINFEED_STAGE_READ = 1,
    PINFEED_STAGE_DECODE = 2, /* images and their geometry, and inflating */
    PINFEED_STAGE_TRANSFORM = 3,
    PINFEED_STAGE_TRANSFER = 4
} pinfeed_stage;

typedef struct pinfeed_stats {
    uint32_t struct_size;
    pinfeed_stage bottleneck;
    uint64_t batches; /* that the consumer took */
    uint64_t samples; /* in those, padding left out */
    uint64_t skipped; /* bad samples in those */
    uint64_t transferred_bytes;
    double first_batch_seconds; /* from the loader's creation */
    /* From the first batch to the latest, and the part of that spent inside next(). */
    double steady_seconds;
    double wait_seconds;
    /* Busy time, summed over the threads and the device, work done ahead included. */
    double read_seconds;
    double decode_seconds;
    double transform_seconds;
    double transfer_seconds;
    char advice[256];          /* the bottleneck in one sentence, with the option that would help */
    double worker_cpu_seconds; /* of all the worker threads; 0 if there are none */
    uint64_t device_decoded;   /* images that the device decoded, in the batches taken */
    /* Of remote files, by the source since it began to open: what the disk cache did not have. */
    uint64_t fetched_bytes;
    double network_seconds; /* the part of `read_seconds` in which workers waited for those */
} pinfeed_stats;

/* Fills `stats`, whose struct_size the caller has set. Safe on any thread. */
PINFEED_API pinfeed_status pinfeed_loader_get_stats(pinfeed_loader *loader, pinfeed_stats *stats,
                                                    pinfeed_error *error);
/* A static string, such as "read". */
PINFEED_API const char *pinfeed_stage_name(pinfeed_stage stage);

/* Writes the latest 262,144 spans as a JSON timeline for Perfetto. Needs the `trace` option. It
 * refuses to replace a file that holds something else. */
PINFEED_API pinfeed_status pinfeed_loader_write_trace(pinfeed_loader *loader, const char *path,
                                                      pinfeed_error *error);

PINFEED_END_DECLS

#endif
