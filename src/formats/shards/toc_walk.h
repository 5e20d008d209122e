/* Making one tar's table of contents, at the least cost for where it lies. */
#ifndef PF_FORMATS_SHARDS_TOC_WALK_H
#define PF_FORMATS_SHARDS_TOC_WALK_H

#include "storage/file.h"

/* A table has this for each member, then its name and its target, each with a NUL, and then any
 * content. Its last byte says whether the tar has an end mark. */
typedef struct __attribute__((packed)) pf_toc_entry {
    uint64_t offset, size;
    uint8_t kind; /* a pf_tar_kind */
    uint8_t has_content;
} pf_toc_entry;

/* For a remote tar, one of these is set. */
typedef struct pf_walk_plan {
    uint64_t stream_ahead; /* fetch all of it, so many bytes ahead of the walk */
    size_t hoppers;        /* fetch only its headers, on up to so many threads */
} pf_walk_plan;

/* Replaces the content of `toc`. */
pinfeed_status pf_toc_walk(pf_file *tar, pf_walk_plan plan, pf_bytes *toc, pinfeed_error *error);

#endif
