/* Windows over files of tokens: `x`, the targets `y` one token later, and perhaps `position_ids`.
 */
#ifndef PF_FORMATS_TOKENS_WINDOWS_H
#define PF_FORMATS_TOKENS_WINDOWS_H

#include "formats/tokens/megatron.h"
#include "source/source.h"

/* The caller has checked that the tokens lie within the file. */
typedef struct pf_token_file {
    pf_file *file;
    const char *format; /* static */
    uint64_t offset;
    uint64_t count;
    pinfeed_dtype dtype; /* an integer */
    bool big_endian;
    pf_megatron documents; /* without an index if there is none */
} pf_token_file;

/* What says that a document starts. */
typedef enum pf_marks {
    PF_MARKS_NONE, /* there are no position_ids */
    PF_MARKS_INDEX,
    PF_MARKS_LAST_TOKEN,
    PF_MARKS_FIRST_TOKEN
} pf_marks;

typedef struct pf_window_options {
    const char *name; /* in place of x, and as a prefix of the other fields; or NULL */
    uint32_t length;  /* at least 1 */
    pf_marks marks;
    int64_t marker; /* the token, for the last two */
} pf_window_options;

static inline uint64_t pf_count_windows(const pf_token_file *file, uint32_t length) {
    return file->count ? (file->count - 1) / length : 0;
}

/* The files have one dtype and at least a window each, and with PF_MARKS_INDEX, an index each. The
 * source retains them. */
pinfeed_status pf_windows_create(const pf_token_file *files, size_t count,
                                 const pf_window_options *options, pinfeed_source **out,
                                 pinfeed_error *error);

#endif
