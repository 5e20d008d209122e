/* The interface between the loader and whatever holds data.
 *
 * An implementation embeds a pinfeed_source as its first member. */
#ifndef PF_SOURCE_SOURCE_H
#define PF_SOURCE_SOURCE_H

#include "base/memory.h"
#include "source/sink.h"

#include <pinfeed/source.h>

#include <stdatomic.h>

/* What a read shares with the worker that asked for it. */
typedef struct pf_read_context {
    const atomic_bool *stop; /* check between slow samples, and return PINFEED_CANCELLED */
    pf_budget *budget;       /* caches take what they keep from here */
    uint64_t decode_ns;      /* the source adds its time spent on images */
    uint64_t inflate_ns;     /* and on compressed chunks that several samples share */
    uint64_t blocked_ns;     /* and in waiting for another worker, which is no stage's work */
    /* Marks a row as padding. The source still fills it, with zeros. */
    void (*skip)(struct pf_read_context *context, uint32_t row, const pinfeed_error *reason);
} pf_read_context;

typedef struct pf_request {
    const pf_sample *samples; /* their indices are in range; they may be read in any order */
    size_t count;
    pf_sink *const *sinks; /* one for each field; NULL for a field that is not wanted */
    pf_read_context *context;
} pf_request;

/* Every function may run on several threads at once. `error` is never NULL. */
typedef struct pf_source_ops {
    void (*destroy)(pinfeed_source *source);

    /* Optional pair: the scratch that one worker passes to its reads. */
    pinfeed_status (*create_reader)(pinfeed_source *source, void **reader, pinfeed_error *error);
    void (*destroy_reader)(pinfeed_source *source, void *reader);

    /* Gives every sample to every sink. An error names the file and the sample. A stream is asked
     * for one sample at a time, in order, and returns PINFEED_END when it has no more. */
    pinfeed_status (*read)(pinfeed_source *source, void *reader, const pf_request *request,
                           pinfeed_error *error);
    /* Streams only: an epoch begins. */
    pinfeed_status (*restart)(pinfeed_source *source, uint64_t epoch, pinfeed_error *error);

    /* Optional. These samples will be read soon: ask the kernel for them, without waiting. The
     * loader calls it only while reads are reaching the disk. */
    void (*read_ahead)(pinfeed_source *source, void *reader, const pf_sample *samples,
                       size_t count);

    /* Folds the data's identity into *hash, at a cost that is bounded or already paid. It depends
     * on content, not on folders, times, the I/O mode or augmentation. Saved state holds the
     * result, so it can never change. */
    pinfeed_status (*fingerprint)(pinfeed_source *source, uint64_t *hash, pinfeed_error *error);

    /* Optional. The memory that counts against the budget: inflated data and caches. */
    uint64_t (*held_bytes)(pinfeed_source *source);
} pf_source_ops;

struct pinfeed_source {
    const pf_source_ops *ops;
    atomic_size_t references;
    const char *format; /* static */
    int64_t length;
    /* The implementation owns these. A ragged field NAME needs no companion: the loader adds
     * NAME_size. */
    const pinfeed_field *fields;
    size_t field_count;
    bool runs_callbacks; /* reading may have side effects, so never read past an epoch's end */
    bool decodes;        /* a sample costs far more than copying it, so share out small runs */
    atomic_bool in_use;  /* a stream serves one loader at a time */
};

static inline void pf_source_init(pinfeed_source *source, const pf_source_ops *ops,
                                  const char *format) {
    source->ops = ops;
    source->format = format;
    atomic_init(&source->references, 1);
}

/* The optional operations, with their defaults. */

static inline pinfeed_status pf_source_create_reader(pinfeed_source *source, void **reader,
                                                     pinfeed_error *error) {
    *reader = NULL;
    return source->ops->create_reader ? source->ops->create_reader(source, reader, error)
                                      : PINFEED_OK;
}

static inline void pf_source_destroy_reader(pinfeed_source *source, void *reader) {
    if (reader)
        source->ops->destroy_reader(source, reader);
}

static inline void pf_source_read_ahead(pinfeed_source *source, void *reader,
                                        const pf_sample *samples, size_t count) {
    if (source->ops->read_ahead)
        source->ops->read_ahead(source, reader, samples, count);
}

static inline uint64_t pf_source_held_bytes(pinfeed_source *source) {
    return source->ops->held_bytes ? source->ops->held_bytes(source) : 0;
}

#endif
