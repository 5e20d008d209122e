/* Saving a loader's place, and resuming from it on any number of ranks.
 *
 * The functions that take a loader follow its threading rule; the others are safe anywhere. */
#ifndef PINFEED_STATE_H
#define PINFEED_STATE_H

#include <pinfeed/core.h>
#include <pinfeed/loader.h>

/* Only a mixture's state has the second. */
#define PINFEED_STATE_VERSION 1
#define PINFEED_STATE_VERSION_MIXTURE 2
/* No encoded state is longer, in this version or a later one. */
#define PINFEED_STATE_MAX_BYTES 1024

PINFEED_BEGIN_DECLS

/* It counts what the consumer took, not what was loaded ahead, and is the same on every rank. Set
 * struct_size before passing it to any function. */
typedef struct pinfeed_state {
    uint32_t struct_size;
    uint32_t version;
    uint64_t seed;
    uint64_t epoch;
    uint64_t position;
    uint64_t source_length;
    uint64_t data_fingerprint;  /* of the content, not of its path */
    uint64_t order_fingerprint; /* of the shuffle and the sampler */
    /* The rest is zero, except for a mixture. Its draws are numbered through the epochs. */
    uint64_t mix_epoch_samples;
    uint64_t mix_fingerprint; /* of the weights */
    uint64_t mix_origin;      /* the draw at which those began */
    uint64_t mix_draws;       /* since then */
    uint64_t mix_sources;
    uint64_t mix_taken[PINFEED_MIX_MAX_SOURCES]; /* samples from each, since the job began */
} pinfeed_state;

/* A stream has no state: PINFEED_ERROR_UNSUPPORTED. */
PINFEED_API pinfeed_status pinfeed_loader_get_state(pinfeed_loader *loader, pinfeed_state *state,
                                                    pinfeed_error *error);
/* Refuses the state of other data, another seed or another order, and changes nothing then. A
 * mixture may have other weights and `draws` than its state: each source goes on where it was. */
PINFEED_API pinfeed_status pinfeed_loader_set_state(pinfeed_loader *loader,
                                                    const pinfeed_state *state,
                                                    pinfeed_error *error);

/* To and from portable bytes with a checksum. Decoding refuses damaged and newer ones. */
PINFEED_API pinfeed_status pinfeed_state_encode(const pinfeed_state *state, void *bytes,
                                                size_t capacity, size_t *size,
                                                pinfeed_error *error);
PINFEED_API pinfeed_status pinfeed_state_decode(const void *bytes, size_t size,
                                                pinfeed_state *state, pinfeed_error *error);

/* The same bytes in a file. Saving is atomic: a crash leaves the old file or the new one. It
 * refuses to replace a file that holds something else. */
PINFEED_API pinfeed_status pinfeed_state_save(const pinfeed_state *state, const char *path,
                                              pinfeed_error *error);
PINFEED_API pinfeed_status pinfeed_state_load(const char *path, pinfeed_state *state,
                                              pinfeed_error *error);

PINFEED_END_DECLS

#endif
