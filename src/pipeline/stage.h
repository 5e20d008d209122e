/* A stage is a source around another, which runs a chain of ops on one of its fields and passes the
 * other fields through. It stands between that source and the field's sink, as a sink of its own.
 * This is what the stages for encoded images and for arrays share. */
#ifndef PF_PIPELINE_STAGE_H
#define PF_PIPELINE_STAGE_H

#include "pipeline/run.h"
#include "source/combine.h"

typedef struct pf_stage {
    pf_combined combined;
    pinfeed_source *inner;
    size_t field;
    pinfeed_field *output; /* that field, as the stage gives it */
    pf_chain chain;
    pf_extent max_size; /* 0x0 unless the user gave one */
} pf_stage;

/* Allocates `size` zeroed bytes that start with a pf_stage, and empties `chain` into them. NULL
 * when out of memory. */
void *pf_stage_create(size_t size, const pf_source_ops *ops, pinfeed_source *inner, size_t field,
                      pf_chain *chain, pf_extent max_size);
void pf_stage_destroy(pinfeed_source *source);
/* Describes the output, if the ops or the maximum size settle it whatever the images are. */
bool pf_stage_knows_size(pf_stage *stage);
/* Otherwise the caller does: rows of this size, or of at most this size. */
void pf_stage_set_size(pf_stage *stage, pf_extent size, bool is_mixed);

/* One thread's state. Embed it first, so that the sink's functions can find the rest. */
typedef struct pf_stage_reader {
    pf_sink sink; /* the caller fills it */
    const pf_stage *stage;
    void *inner;
    pf_sink **sinks; /* for the inner source */
    pf_run_scratch scratch;
} pf_stage_reader;

/* It starts zeroed. Clear it even after a failure. */
pinfeed_status pf_stage_reader_init(pf_stage_reader *reader, const pf_stage *stage,
                                    pinfeed_error *error);
void pf_stage_reader_clear(pf_stage_reader *reader);

/* Reads the inner source into the request's sinks, but the stage's field into `own`, if any. */
pinfeed_status pf_stage_read(pf_stage_reader *reader, const pf_request *request, pf_sink *own,
                             pinfeed_error *error);
/* Gives the reader's sink the first bytes of one encoded row, and more while it answers
 * PINFEED_END. */
pinfeed_status pf_stage_read_encoded(pf_stage_reader *reader, const pf_sample *sample, size_t bytes,
                                     pf_read_context *context, pinfeed_error *error);

/* Completes a run into a row of `sink`, which a failure leaves unopened. It adds to *spent_ns the
 * time from `began`, but for the sink's own. */
pinfeed_status pf_stage_deliver(pf_stage_reader *reader, pf_run *run, const pf_picture *picture,
                                pf_sink *sink, uint32_t row, uint64_t began, uint64_t *spent_ns,
                                pinfeed_error *error);

#endif
