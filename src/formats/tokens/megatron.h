/* Megatron's .idx, which says where the documents of a .bin start. It is searched where it lies,
 * and never loaded. Any thread may use one. */
#ifndef PF_FORMATS_TOKENS_MEGATRON_H
#define PF_FORMATS_TOKENS_MEGATRON_H

#include "storage/file.h"

typedef struct pf_megatron {
    pf_file *index; /* neither is retained */
    pf_file *tokens;
    pinfeed_dtype dtype;
    uint64_t sequences;
    uint64_t boundaries; /* entries in the table of documents; 0 if each sequence is one */
} pf_megatron;

/* Whether the bytes begin such an index, of this kind or of the older one. */
bool pf_is_megatron(const uint8_t *head, size_t size);

/* Checks the header and both ends against the .bin. It checks every entry too if there are at most
 * *entries_left, and subtracts them. */
pinfeed_status pf_megatron_open(pf_file *index, pf_file *tokens, uint64_t *entries_left,
                                pf_megatron *out, pinfeed_error *error);

/* Sets starts[i] for each document that begins at token `first + i`, and clears the others. It
 * checks the entries that it uses. The range lies within the .bin. */
pinfeed_status pf_megatron_mark_starts(const pf_megatron *self, uint64_t first, size_t count,
                                       bool *starts, pinfeed_error *error);

/* Tokens after the last boundary count as one more document. */
pinfeed_status pf_megatron_count_documents(const pf_megatron *self, int64_t *count,
                                           pinfeed_error *error);

enum { PF_MEGATRON_RUN = 256 };
/* Sets the first byte of each of up to that many documents, and in starts[count] where the last one
 * ends. It checks that they rise, within the .bin. */
pinfeed_status pf_megatron_find_documents(const pf_megatron *self, uint64_t first, size_t count,
                                          uint64_t *starts, pinfeed_error *error);

#endif
