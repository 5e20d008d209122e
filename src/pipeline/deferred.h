/* Leaving an image's last actions to a device.
 *
 * Each row is split on its own: the host runs every action up to the last that has no kernel or
 * does not fit the device's room. Staging then gets a record, in place of the finished row. It has
 * the pixels so far and the passes that remain. */
#ifndef PF_PIPELINE_DEFERRED_H
#define PF_PIPELINE_DEFERRED_H

#include "pipeline/run.h"
#include "source/source.h"

/* What a device has for each row of a field. */
typedef struct pf_deferral {
    pf_form output;     /* or its bounds */
    bool takes_moves;   /* even a first sweep that costs the host no more than copying the row */
    size_t pixel_room;  /* for the pixels in a record */
    size_t image_room;  /* for the output of a pass */
    size_t record_room; /* for a whole record */
    size_t parameter_room;
} pf_deferral;

/* Draws a field's ops a few times, to see what room they need. False if a device could do none of
 * them; or, unless `forced`, none that costs the host more than a copy. */
bool pf_deferral_measure(const pinfeed_source *source, size_t field, bool forced, pf_deferral *out);

/* During that, each stage shows its chains, with the fields that they take and give. */
typedef struct pf_survey pf_survey;
void pf_survey_chain(pf_survey *survey, const pf_chain *chain, const pinfeed_field *input,
                     const pinfeed_field *output);

/* It is followed by its passes. Offsets are from its start. launch.cl reads the first three. */
typedef struct pf_record {
    uint32_t pass_count;
    uint32_t parameters, pixels;
    /* The same work as actions, for the host if the device refuses it. */
    uint32_t actions, action_count;
    uint32_t channels;
    pf_extent size; /* of the image, of which the pixels cover `area` */
    pf_rect area;
    uint64_t summarising; /* a bit for each such pass */
} pf_record;

_Static_assert(sizeof(pf_record) == 80, "launch.cl's RECORD_BYTES");

/* Completes a run into a row of a sink that has a deferral, and leaves the row open. */
pinfeed_status pf_defer(pf_run *run, const pf_picture *picture, bool is_decoded,
                        pf_run_scratch *scratch, pf_sink *sink, uint32_t row, pinfeed_error *error);
/* Opens a row that has no actions left, and returns where its pixels go. */
void *pf_defer_nothing(pf_sink *sink, uint32_t row, pf_extent size, size_t channels);

/* Does on the host what a record leaves to the device. */
pinfeed_status pf_record_run(const pf_record *record, pf_run_scratch *scratch, uint8_t *out,
                             pinfeed_error *error);

#endif
