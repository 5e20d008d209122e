/* Undoes the filters of an HDF5 chunk: gzip, lzf, shuffle and fletcher32. */
#ifndef PF_CONTAINER_HDF5_FILTERS_H
#define PF_CONTAINER_HDF5_FILTERS_H

#include "container/hdf5/dataset.h"

/* The room that decoding needs past a chunk's end, for checksums that were compressed with it. */
enum { PF_H5_CHUNK_SLACK = 4 * PF_H5_MAX_FILTERS };

/* One thread's scratch. A zeroed one is ready. */
typedef struct pf_h5_decoder {
    struct libdeflate_decompressor *inflater;
    pf_h5_buffer stored, spare;
    uint64_t read_ns; /* spent in fetching chunks from the file, so far */
} pf_h5_decoder;

void pf_h5_decoder_free(pf_h5_decoder *decoder);

/* Fails if the chunk needs a filter that this build lacks, or is plain with the wrong size. */
pinfeed_status pf_h5_check_filters(const pf_h5_dataset *dataset, const pf_h5_chunk *chunk,
                                   pinfeed_error *error);
/* Fails if so few bytes cannot hold the chunk. Ask this before allocating for it. */
pinfeed_status pf_h5_check_chunk_size(const pf_h5_dataset *dataset, const pf_h5_chunk *chunk,
                                      pinfeed_error *error);
pinfeed_status pf_h5_decode(pf_h5_decoder *decoder, const pf_h5_dataset *dataset,
                            const pf_h5_chunk *chunk, uint8_t *out, pinfeed_error *error);

#endif
