/* The lengths of a sequence field's rows, without the rows wherever the source can tell. */
#ifndef PF_SOURCE_MEASURE_H
#define PF_SOURCE_MEASURE_H

#include "source/source.h"

/* The field whose lengths count: the one of that name, or for NULL the main sequence, which is text
 * only if no other is there. `option` names what needs it, in the message. */
pinfeed_status pf_find_sequence(const pinfeed_source *source, const char *name, const char *option,
                                size_t *field, pinfeed_error *error);

/* One thread's way to measure a source. It borrows the first three members, and the rest start
 * zeroed. */
typedef struct pf_measurer {
    pinfeed_source *source;
    void *reader;
    const pf_read_context *context; /* for its `stop` and its budget; or NULL */
    bool has_read;                  /* some lengths were found only by reading their rows */
    pf_bytes room;
} pf_measurer;

/* Sets lengths[i] for samples[i]. A sample that the source skips has the length 0. */
pinfeed_status pf_measure(pf_measurer *measurer, size_t field, const pf_sample *samples,
                          size_t count, uint32_t *lengths, pinfeed_error *error);
/* The same, but a damaged sample has the length 0 too, so that only reading it fails. */
pinfeed_status pf_measure_leniently(pf_measurer *measurer, size_t field, const pf_sample *samples,
                                    size_t count, uint32_t *lengths, pinfeed_error *error);
void pf_measurer_clear(pf_measurer *measurer);

#endif
