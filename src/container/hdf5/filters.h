/* HDF5's lists of filters, as chains of byte codecs. */
#ifndef PF_CONTAINER_HDF5_FILTERS_H
#define PF_CONTAINER_HDF5_FILTERS_H

#include "codec/bytes.h"
#include "container/hdf5/bytes.h"

/* A filter that pinfeed lacks has no codec. That matters only once some bytes went through it. */
typedef struct pf_h5_filters {
    pf_byte_chain chain;
    uint16_t numbers[PF_MOST_BYTE_STEPS];
    char names[PF_MOST_BYTE_STEPS][32]; /* the start of what the file calls each; may be empty */
} pf_h5_filters;

pinfeed_status pf_h5_parse_filters(pf_h5_cursor message, pf_h5_filters *filters,
                                   pinfeed_error *error);
/* The steps that are left by HDF5's mask of `skipped` ones. Fails if this build lacks one. */
pinfeed_status pf_h5_filter_steps(const pf_h5_filters *filters, uint32_t skipped, uint32_t *steps,
                                  pinfeed_error *error);

#endif
