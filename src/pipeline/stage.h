/* A stage is a source around another, which runs chains of ops on one of its fields and passes the
 * other fields through. It stands between that source and the field's sink, as a sink of its own.
 * This is what the stages for encoded images and for arrays share. */
#ifndef PF_PIPELINE_STAGE_H
#define PF_PIPELINE_STAGE_H

#include "pipeline/run.h"
#include "source/combine.h"

enum { PF_MAX_VIEWS = 32 };

/* The chains that each image goes through, for a field each. */
typedef struct pf_views {
    pf_chain chains[PF_MAX_VIEWS];
    size_t count;
    bool are_numbered; /* as F0, F1 and so on; else there is one, under the field's own name */
} pf_views;

void pf_views_clear(pf_views *views);

typedef struct pf_stage {
    pf_combined combined;
    pinfeed_source *inner;
    size_t field;          /* in the inner source; here, its first view has that place */
    pinfeed_field *output; /* for each view */
    pf_views views;
    pf_extent max_size; /* 0x0 unless the user gave one */
    pf_arena names;
} pf_stage;

/* Allocates `size` zeroed bytes that start with a pf_stage, and empties `views` into them. NULL
 * when out of memory. */
void *pf_stage_create(size_t size, const pf_source_ops *ops, pinfeed_source *inner, size_t field,
                      pf_views *views, pf_extent max_size);
void pf_stage_destroy(pinfeed_source *source);
/* Its source's survey_ops(), unless the caller replaces that. */
void pf_stage_survey_ops(const pinfeed_source *source, struct pf_survey *survey);
/* Describes a view, if its ops or the maximum size settle it whatever the images are. */
bool pf_stage_knows_size(pf_stage *stage, size_t view);
/* Otherwise the caller does: rows of this size, or of at most this size. */
void pf_stage_set_size(pf_stage *stage, size_t view, pf_extent size, bool is_mixed);
/* Once the views are described: gives them their names and their role. */
pinfeed_status pf_stage_name_views(pf_stage *stage, pinfeed_role role, pinfeed_error *error);
/* Makes the field a view of what it was, under a name that `inner` must not have. */
pinfeed_status pf_name_view(pinfeed_field *field, size_t view, const pinfeed_source *inner,
                            pf_arena *names, pinfeed_error *error);

/* Of what is kept in the disk cache for the rows of its field. `kind` names the layout. */
pf_cache_key pf_stage_key(const pf_stage *stage, const char *kind);

/* Of a field with a height, a width and perhaps channels. */
pf_pixel_type pf_pixel_type_of(const pinfeed_field *field);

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
/* A stage's measure(), for the fields that pass through. */
pinfeed_status pf_stage_measure(pinfeed_source *source, void *reader, size_t field,
                                const pf_sample *samples, size_t count, uint32_t *lengths,
                                pinfeed_error *error);
/* Gives a sink the first bytes of one encoded row, and more while it answers PINFEED_END. */
pinfeed_status pf_stage_read_into(pf_stage_reader *reader, pf_sink *sink, const pf_sample *sample,
                                  size_t bytes, pf_read_context *context, pinfeed_error *error);
/* The same, with the reader's own sink. */
static inline pinfeed_status pf_stage_read_encoded(pf_stage_reader *reader, const pf_sample *sample,
                                                   size_t bytes, pf_read_context *context,
                                                   pinfeed_error *error) {
    return pf_stage_read_into(reader, &reader->sink, sample, bytes, context, error);
}
/* Sets the message of *name to an encoded row's file, and then `what`; or else to the failure. */
pinfeed_status pf_stage_name_row(pf_stage_reader *reader, int64_t index, const char *what,
                                 pinfeed_error *name);
/* Never 0. It tells a file from what was in its place before. */
uint16_t pf_tag_of_file(const pf_encoded *file);
/* Marks a row as padding, and gives zeros to all of its sinks. The context has skip(). */
void pf_skip_row(const pinfeed_source *source, const pf_request *request, uint32_t row,
                 const pinfeed_error *reason);

/* One image on its way to the sinks of its views. */
typedef struct pf_delivery {
    const pf_request *request;
    const pf_sample *sample;
    pf_frame original;  /* as it is stored */
    pf_chain_part part; /* of the ops, that is yet to be done */
    pf_frame frame;     /* of the pixels that those ops start from */
    pf_pixel_type type;
    pf_run run;
    const pf_decode_job *job; /* for a delivery with no picture */
} pf_delivery;

/* Draws every view's actions, and refuses what would not fit, so that a bad image leaves all of its
 * rows unopened. It sets *wanted, if given, to the decoded pixels that the views read. */
pinfeed_status pf_stage_plan(const pf_stage *stage, pf_delivery *delivery, pf_rect *wanted,
                             pinfeed_error *error);
/* Then runs them. It adds to *spent_ns the time from `began`, but for the sinks' own. With no
 * picture, it decodes the job, which has an index, once a view needs that of the host. */
pinfeed_status pf_stage_deliver(pf_stage_reader *reader, pf_delivery *delivery,
                                const pf_picture *picture, uint64_t began, uint64_t *spent_ns,
                                pinfeed_error *error);

#endif
