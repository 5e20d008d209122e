/* What a device has for each row of a field. survey.h measures it. */
#ifndef PF_PIPELINE_DEFERRAL_H
#define PF_PIPELINE_DEFERRAL_H

#include "ops/action.h"

typedef struct pf_deferral {
    pf_form output;     /* or its bounds */
    bool takes_moves;   /* even a first sweep that costs the host no more than copying the row */
    bool decodes;       /* it has room for packets */
    bool must_decode;   /* and for large ones */
    size_t pixel_room;  /* for the pixels in a record */
    size_t image_room;  /* for the output of a pass, and for a packet's work and its pixels */
    size_t record_room; /* for a whole record */
    size_t parameter_room;
} pf_deferral;

/* Each part of a record begins at such an offset. */
static inline size_t pf_record_aligned(size_t bytes) {
    return pf_round_up(bytes, 16);
}

#endif
