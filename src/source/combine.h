/* What the sources that are built from other sources share. */
#ifndef PF_SOURCE_COMBINE_H
#define PF_SOURCE_COMBINE_H

#include "base/error.h"
#include "source/source.h"

/* As the public functions, with a label for each source, such as its path, to use in messages.
 * `labels` may be NULL. Joining or concatenating one source gives that source. */
pinfeed_status pf_source_join(pinfeed_source *const *sources, const char *const *labels,
                              size_t count, pinfeed_source **out, pinfeed_error *error);
pinfeed_status pf_source_concat(pinfeed_source *const *sources, const char *const *labels,
                                size_t count, pinfeed_source **out, pinfeed_error *error);
pinfeed_status pf_source_mix(pinfeed_source *const *sources, const char *const *labels,
                             const double *weights, size_t count, pinfeed_source **out,
                             pinfeed_error *error);
pinfeed_status pf_check_mix_weights(const double *weights, size_t count, pinfeed_error *error);

/* Whether `matches` holds for the source, or for any that it is built on. */
typedef bool pf_source_test(const pinfeed_source *source, const void *wanted);
bool pf_source_has_part(const pinfeed_source *source, pf_source_test *matches, const void *wanted);

/* A copy of the array that retains each source, or NULL when out of memory. */
pinfeed_source **pf_retain_sources(pinfeed_source *const *sources, size_t count);
/* Releases each source, and frees the array. */
void pf_release_sources(pinfeed_source **sources, size_t count);

static inline pinfeed_status pf_clear_source_output(pinfeed_source **out, pinfeed_error *error) {
    if (!out)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the place for the new source is NULL");
    *out = NULL;
    return PINFEED_OK;
}

/* The start of a combinator. */
typedef struct pf_combined {
    pinfeed_source base;
    pinfeed_source **parts;
    size_t part_count;
} pf_combined;

/* Refuses NULL, streams, mixtures, and nesting past the limit. `action` is a past participle, such
 * as "joined". */
pinfeed_status pf_combined_check(pinfeed_source *const *sources, size_t count, const char *action,
                                 pinfeed_error *error);
/* Allocates `size` zeroed bytes that start with a pf_combined, and retains the sources. */
void *pf_combined_create(size_t size, const pf_source_ops *ops, pinfeed_source *const *sources,
                         size_t count);
void pf_combined_destroy(pinfeed_source *source);
/* For one whose fields are an allocation of their own. */
void pf_combined_destroy_with_fields(pinfeed_source *source);
pinfeed_status pf_combined_fingerprint(pinfeed_source *source, uint64_t *hash,
                                       pinfeed_error *error);
uint64_t pf_combined_held_bytes(pinfeed_source *source);

/* One worker's readers of the parts, each made when it is first needed, and its scratch. */
typedef struct pf_combined_reader {
    void *scratch;
    size_t scratch_bytes;
    struct pf_part_reader {
        void *reader;
        size_t tally; /* for the combinator's own use; zero between reads */
    } parts[];
} pf_combined_reader;

void pf_combined_clear_reader(pinfeed_source *source, void *reader);
/* It only ever grows, so the steady state allocates nothing. NULL when out of memory. */
void *pf_combined_scratch(pf_combined_reader *reader, size_t bytes);

/* These pass a call on to a part. */
pinfeed_status pf_combined_read(const pf_combined *self, pf_combined_reader *reader, size_t part,
                                const pf_request *request, pinfeed_error *error);
pinfeed_status pf_combined_measure(const pf_combined *self, pf_combined_reader *reader, size_t part,
                                   size_t field, const pf_sample *samples, size_t count,
                                   uint32_t *lengths, pinfeed_error *error);
void pf_combined_hint(const pf_combined *self, pf_combined_reader *reader, size_t part,
                      const pf_sample *samples, size_t count);

/* The ops of a wrapper: a combinator of one part, whose samples keep their numbers. */
void pf_wrapper_hint(pinfeed_source *source, void *reader, const pf_sample *samples, size_t count);
pinfeed_status pf_wrapper_measure(pinfeed_source *source, void *reader, size_t field,
                                  const pf_sample *samples, size_t count, uint32_t *lengths,
                                  pinfeed_error *error);

#endif
