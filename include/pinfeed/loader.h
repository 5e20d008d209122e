/* The loader: batches from a source onto a device, ahead of the consumer.
 *
 * One thread at a time may use a loader. The exceptions are pinfeed_loader_cancel() and
 * pinfeed_loader_get_stats(), which any thread may call until the loader is destroyed. In a child
 * after fork(), a started loader fails every call, and destroying it does nothing. */
#ifndef PINFEED_LOADER_H
#define PINFEED_LOADER_H

#include <pinfeed/batch.h>
#include <pinfeed/core.h>
#include <pinfeed/device.h>
#include <pinfeed/options.h>
#include <pinfeed/source.h>
#include <pinfeed/transform.h>

/* For `workers`: start no thread, and do the work inside pinfeed_loader_next(). */
#define PINFEED_WORKERS_NONE (-1)

PINFEED_BEGIN_DECLS

typedef struct pinfeed_loader pinfeed_loader;

/* What happens when fewer samples are left than one step takes. */
typedef enum pinfeed_last_batch PINFEED_OPEN {
    PINFEED_LAST_BATCH_KEEP = 0, /* a shorter batch, of the same length on every rank */
    PINFEED_LAST_BATCH_DROP = 1,
    PINFEED_LAST_BATCH_PAD = 2 /* a full batch, with padding rows */
} pinfeed_last_batch;

typedef enum pinfeed_split PINFEED_OPEN {
    PINFEED_SPLIT_NONE = 0,
    PINFEED_SPLIT_TRAIN = 1,
    PINFEED_SPLIT_VALIDATION = 2
} pinfeed_split;

/* Which samples an epoch holds. `indices` chooses first, `split` takes a part of those, and then
 * weights or the shuffle order them. Batches carry the source's own sample numbers. */
typedef struct pinfeed_sampler {
    uint32_t struct_size;
    pinfeed_split split;
    double validation_fraction; /* below 1; default: 0.1 */
    uint64_t split_seed;        /* the same seed and fraction give complementary parts */
    const int64_t *indices;     /* a subset; without `shuffle`, also the order */
    size_t index_count;
    const double *weights; /* draw with replacement; one for each sample of the source */
    size_t weight_count;
    const char *balance; /* or draw each class of this integer field equally often */
    uint64_t draws;      /* in a weighted or mixed epoch; default: as many as there are samples */
    uint64_t block_size; /* with `shuffle`: shuffle runs of this many samples, and mix 32 runs */
    /* With `block_size`: let an epoch end on a window of few runs, as release 1.0 does. A state
     * that is loaded overrides it. */
    bool short_last_window;
    /* Sort each stretch of the order by a sequence's length, so that batches need little padding.
     */
    bool bucket;
    uint8_t reserved[6];
    const char *bucket_by; /* default: x or input_ids, else the first sequence */
    /* The samples that stay together, up to 2^20; default: one step's, over all ranks. A state that
     * is loaded overrides it. */
    uint64_t bucket_size;
} pinfeed_sampler;

#define PINFEED_SAMPLER(...) PINFEED_SIZED(pinfeed_sampler, __VA_ARGS__)

/* This process's place in a job. pinfeed opens no connection to the others. */
typedef struct pinfeed_ranks {
    uint32_t struct_size;
    uint32_t rank;
    uint32_t world_size; /* default: 1 */
    /* The local rank picks the device where the string leaves it open. The CPUs and the default
     * memory budget are shared out among the local ranks. */
    uint32_t local_rank;
    uint32_t local_size; /* default: local_rank + 1 */
    uint32_t reserved;
    /* Each rank takes one run of a step, in place of every Wth sample. The ranks' batches, end to
     * end, are then the batch that a single rank would get. */
    bool contiguous_ranks;
    uint8_t reserved2[7];
} pinfeed_ranks;

#define PINFEED_RANKS(...) PINFEED_SIZED(pinfeed_ranks, __VA_ARGS__)

/* Fills `ranks`, whose struct_size the caller has set, from the environment of torchrun,
 * Lightning, Open MPI, PALS, MPICH or Slurm. Under none of them, this is rank 0 of 1. A world size
 * without a rank is an error, and so is the reverse. */
PINFEED_API pinfeed_status pinfeed_ranks_from_launcher(pinfeed_ranks *ranks, pinfeed_error *error);

/* The caller's own buffers for one field. The loader retains them and writes one batch into each,
 * in no fixed order. They set the ring's length, so every field must bring equally many. Such
 * batches cannot be detached. */
typedef struct pinfeed_output {
    uint32_t struct_size;
    uint32_t buffer_count;
    const char *field;
    pinfeed_buffer *const *buffers;
} pinfeed_output;

/* For one output. For several, make an array of *PINFEED_OUTPUT(...). */
#define PINFEED_OUTPUT(...) PINFEED_SIZED(pinfeed_output, __VA_ARGS__)

typedef enum pinfeed_notice PINFEED_OPEN {
    PINFEED_NOTICE_INFO = 0,    /* how the loader adapted, as when it cannot bind near the device */
    PINFEED_NOTICE_WARNING = 1, /* probably a mistake, as running unsharded under a launcher */
    PINFEED_NOTICE_SKIPPED = 2  /* a bad sample became padding; given once for each sample */
} pinfeed_notice;

/* Where baseline JPEG is decoded; the bits are the same. The ops follow it to the device. */
typedef enum pinfeed_decode PINFEED_OPEN {
    PINFEED_DECODE_AUTO = 0, /* on a GPU, while that makes batches come faster */
    PINFEED_DECODE_HOST = 1,
    PINFEED_DECODE_DEVICE = 2 /* wherever the backend accepts, for each file that fits */
} pinfeed_decode;

/* What one field is padded with. It comes in an array, so it never grows. */
typedef struct pinfeed_pad_value {
    const char *field; /* NULL: a transform's default field */
    double value;      /* exact in an integer type, which must be able to hold it */
} pinfeed_pad_value;

typedef struct pinfeed_loader_options {
    uint32_t struct_size;

    /* The order and the values. */
    uint32_t batch_size; /* on each rank; default: 64 */
    uint64_t seed;
    pinfeed_last_batch last_batch;
    bool shuffle;
    bool index_field; /* add the int64 field "index": each row's sample, or -1 for padding */
    bool pack_fields; /* let fields share a buffer, at offsets, and so one write */
    bool trace;       /* record a timeline for pinfeed_loader_write_trace() */
    const pinfeed_sampler *sampler;
    const pinfeed_ranks *ranks;          /* NULL: unsharded, with a warning under a launcher */
    const pinfeed_transform *transforms; /* at most one for each field */
    size_t transform_count;              /* default: 1 if `transforms` is set */

    /* The device. Nothing from here on changes a batch. */
    const char *device;            /* a string, as for pinfeed_device_open() */
    pinfeed_device *opened_device; /* or a handle, which the loader retains */
    const pinfeed_output *outputs; /* these need opened_device */
    size_t output_count;           /* default: 1 if `outputs` is set */
    pinfeed_transfer transfer;
    pinfeed_switch pin_memory;
    pinfeed_switch non_blocking;
    pinfeed_switch device_transforms; /* ON: wherever the backend accepts; OFF: on the host */
    uint32_t device_timeout_ms;       /* a transfer that takes longer has failed; default: 60,000 */

    /* The host. */
    int32_t workers;   /* default: one for each usable CPU */
    uint32_t prefetch; /* batches to prepare ahead; the ring holds one more */
    pinfeed_switch bind;
    const char *topology; /* an hwloc XML file to use in place of this machine's own */
    /* For the ring and the caches, in bytes. Default: a quarter of the available memory. */
    uint64_t memory_budget;

    /* Optional. Called inside pinfeed_loader_start() and _next(), on the caller's thread. It must
     * not call the loader. */
    void (*on_notice)(void *user, pinfeed_notice kind, const char *message);
    void *notice_user;

    /* Where ops run; the bits are the same. AUTO: on a GPU, if they cost the host more than a copy.
     * ON: wherever the backend accepts. A field's transform follows its ops to the device. */
    pinfeed_switch device_ops;
    pinfeed_decode decode;

    /* These replace the pad values of their fields' transforms. Of two for a field, the later wins.
     */
    const pinfeed_pad_value *pad_values;
    size_t pad_value_count;
} pinfeed_loader_options;

#define PINFEED_LOADER_OPTIONS(...) PINFEED_SIZED(pinfeed_loader_options, __VA_ARGS__)

/* Checks everything that needs no driver, and retains the source. `options` may be NULL. */
PINFEED_API pinfeed_status pinfeed_loader_create(pinfeed_source *source,
                                                 const pinfeed_loader_options *options,
                                                 pinfeed_loader **out, pinfeed_error *error);
/* The same, with options by name, from pinfeed_settings_create(). Those of PINFEED_SCOPE_TRANSFORM
 * make one transform, if any is given, and each of the `field_count` further settings makes
 * another.
 *
 * `base` brings what has no name, such as an opened device, outputs and the notice callback. An
 * option that is given replaces its member there, and with it the whole sampler, the ranks or the
 * transforms. `settings` and `base` may be NULL. */
PINFEED_API pinfeed_status pinfeed_loader_create_with(pinfeed_source *source,
                                                      const pinfeed_settings *settings,
                                                      const pinfeed_settings *const *field_settings,
                                                      size_t field_count,
                                                      const pinfeed_loader_options *base,
                                                      pinfeed_loader **out, pinfeed_error *error);
/* Joins the threads and waits for the transfers in flight. Batches still held stay valid. */
PINFEED_API void pinfeed_loader_destroy(pinfeed_loader *loader);

/* Opens the device, allocates the ring and begins to load. The first next() implies it. */
PINFEED_API pinfeed_status pinfeed_loader_start(pinfeed_loader *loader, pinfeed_error *error);

/* Waits for the next batch, which the caller releases. PINFEED_END closes an epoch, and the call
 * after it begins the next.
 *
 * A sample that cannot be read fails the call at its batch's position. The position stays, so
 * calling again retries the batch; seek to pass over it. A device's failure is final. Holding
 * every batch of the ring is PINFEED_ERROR_USAGE. */
PINFEED_API pinfeed_status pinfeed_loader_next(pinfeed_loader *loader, pinfeed_batch **out,
                                               pinfeed_error *error);
/* The same, or PINFEED_TIMEOUT. Starting the loader, and a read that is under way on the caller's
 * own thread, are not cut short. */
PINFEED_API pinfeed_status pinfeed_loader_next_within(pinfeed_loader *loader, int64_t timeout_ms,
                                                      pinfeed_batch **out, pinfeed_error *error);
/* Makes the next() in progress, or else the following one, return PINFEED_CANCELLED. Safe in a
 * signal handler. */
PINFEED_API void pinfeed_loader_cancel(pinfeed_loader *loader);

/* Continues from `position` in the epoch's order over all ranks, and discards what was loaded
 * ahead, unless the loader already stands there and no read has failed. A stream can only go to
 * position 0. */
PINFEED_API pinfeed_status pinfeed_loader_seek(pinfeed_loader *loader, uint64_t epoch,
                                               uint64_t position, pinfeed_error *error);

/* Replaces the sampler and the shuffle with a copy of the caller's order, and returns to the start
 * of the current epoch. `batch_sizes`, if not NULL, cuts the order into batches of 1 to batch_size
 * rows; that needs a single rank. From then on the loader does not read across the end of an epoch.
 */
PINFEED_API pinfeed_status pinfeed_loader_set_order(pinfeed_loader *loader, const int64_t *indices,
                                                    size_t count, const uint32_t *batch_sizes,
                                                    size_t batch_count, pinfeed_error *error);

/* The batch of these samples, from 1 to batch_size of them, for a loader of a single rank. It
 * replaces the order, as pinfeed_loader_set_order() does. Random ops draw by `epoch` and the row,
 * so pass a new one each time. With PINFEED_LAST_BATCH_PAD, the ring has room for batch_size rows
 * even if the source has fewer; the batch is never padded. */
PINFEED_API pinfeed_status pinfeed_loader_gather(pinfeed_loader *loader, uint64_t epoch,
                                                 const int64_t *indices, uint32_t count,
                                                 pinfeed_batch **out, pinfeed_error *error);

/* The batch of the rows of these dense arrays, one after the other, after the loader's transforms.
 * The loader has a source from pinfeed_source_for_rows(), a single rank and PINFEED_WORKERS_NONE.
 * The arrays are read only during the call, and their names are ignored. */
PINFEED_API pinfeed_status pinfeed_loader_transform(pinfeed_loader *loader,
                                                    const pinfeed_array *arrays, size_t count,
                                                    pinfeed_batch **out, pinfeed_error *error);

/* Owned by the loader, and updated by its calls, so read it only on the thread that makes them. */
typedef struct pinfeed_loader_info {
    uint64_t epoch;        /* of the next batch */
    uint64_t position;     /* positions of that epoch that the consumers of all ranks have taken */
    int64_t epoch_samples; /* over all ranks; PINFEED_LENGTH_UNKNOWN for a stream */
    int64_t epoch_batches; /* on each rank, in a whole epoch; likewise */
    uint32_t batch_size;
    uint32_t rank;
    uint32_t world_size;

    /* Zero until the loader has started. */
    pinfeed_transfer transfer;
    pinfeed_device *device;
    const pinfeed_locality *locality;
    uint64_t memory_budget;
    uint64_t ring_bytes; /* on the host and on the device */
    uint64_t pinned_bytes;
    uint32_t ring_batches;
    uint32_t workers;
    bool bound;             /* the threads are bound to locality->cpus */
    bool device_transforms; /* at least one transform runs on the device */
    uint8_t reserved[6];
    bool device_ops; /* some of a field's ops run on the device */
    uint8_t reserved2[7];
    uint64_t bucket_size; /* 0 without buckets; it is set before the loader starts, too */
} pinfeed_loader_info;

PINFEED_API const pinfeed_loader_info *pinfeed_loader_get_info(const pinfeed_loader *loader);

/* The largest array that each field can give, with a NULL handle; NULL past the last field. Size
 * output buffers by it. The loader owns the result. */
PINFEED_API const pinfeed_tensor *pinfeed_loader_field(const pinfeed_loader *loader, size_t index);

PINFEED_END_DECLS

#endif
