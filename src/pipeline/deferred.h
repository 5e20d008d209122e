/* Leaving an image's last actions to a device, or its decoding and all of them.
 *
 * Each row is split on its own: the host runs every action up to the last that has no kernel or
 * does not fit the device's room. Staging then gets a record, in place of the finished row. It has
 * the pixels so far, or a codec's packet, and the passes that remain. */
#ifndef PF_PIPELINE_DEFERRED_H
#define PF_PIPELINE_DEFERRED_H

#include "pipeline/deferral.h"
#include "pipeline/run.h"
#include "source/source.h"

/* It is followed by its passes. Offsets are from its start. record.cl reads the first four. */
typedef struct pf_record {
    uint32_t pass_count;
    uint32_t parameters, pixels;
    uint32_t packet_parts; /* if `pixels` is a packet; else 0 */
    /* The same work as actions, for the host if the device refuses it. */
    uint32_t actions, action_count;
    uint32_t channels;
    uint32_t codec;
    pf_frame frame; /* of the image, of which the pixels cover `area` */
    pf_rect area;
    uint64_t summarising; /* a bit for each such pass */
} pf_record;

_Static_assert(sizeof(pf_record) == 96, "record.cl's RECORD_BYTES");

/* The bytes of a record before its parameters. */
size_t pf_record_list_bytes(size_t passes, size_t actions);

/* Completes a run into a row of a sink that has a deferral, and leaves the row open. */
pinfeed_status pf_defer(pf_run *run, const pf_picture *picture, bool is_decoded,
                        pf_run_scratch *scratch, pf_sink *sink, uint32_t row, pinfeed_error *error);
/* The same with nothing decoded, for a job that has an index. *done is false if it does not fit. */
pinfeed_status pf_defer_decoding(const pf_run *run, pf_decode_job job, pf_run_scratch *scratch,
                                 pf_sink *sink, uint32_t row, bool *done, pinfeed_error *error);
/* Opens a row that has no actions left, and returns where its pixels go. */
void *pf_defer_nothing(pf_sink *sink, uint32_t row, pf_extent size, size_t channels);

/* Does on the host what a record leaves to the device. */
pinfeed_status pf_record_run(const pf_record *record, pf_run_scratch *scratch, uint8_t *out,
                             pinfeed_error *error);

/* The OpenCL C that decodes packets. */
const char *pf_decode_source(void);

#endif
