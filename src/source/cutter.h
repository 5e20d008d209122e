/* The reader of a wrapper that makes rows smaller. A cutter stands before the sink of each field
 * whose shape the wrapper changes; the other fields pass straight through. */
#ifndef PF_SOURCE_CUTTER_H
#define PF_SOURCE_CUTTER_H

#include "source/combine.h"

typedef struct pf_cutter {
    pf_sink sink;
    const pinfeed_source *source;
    const pinfeed_field *stored, *field; /* before and after the cut */
    const pf_request *request;
    pf_sink *next;
    void *whole;   /* room for a stored row */
    bool is_whole; /* the open row is in that room */
} pf_cutter;

bool pf_same_row_shape(const pinfeed_field *a, const pinfeed_field *b);

/* Each cutter gets the functions of `sink`. It has room for a stored row unless `needs_room` is
 * given, and is false for that field in every part of the source. */
pinfeed_status pf_cutting_start(pinfeed_source *source, pf_combined_reader *reader, pf_sink sink,
                                pf_source_test *needs_room, pinfeed_error *error);

/* A source's ops, beside those of any wrapper. */
void pf_cutting_clear(pinfeed_source *source, void *reader);
pinfeed_status pf_cutting_read(pinfeed_source *source, void *reader, const pf_request *request,
                               pinfeed_error *error);

#endif
