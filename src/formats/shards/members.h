/* The members of some tar files, before they are grouped into samples. A tar that holds tars and no
 * samples, as ImageNet's does, lists each of those as a folder. */
#ifndef PF_FORMATS_SHARDS_MEMBERS_H
#define PF_FORMATS_SHARDS_MEMBERS_H

#include "base/names.h"
#include "formats/file_role.h"
#include "formats/format.h"

#define PF_NO_MEMBER SIZE_MAX

typedef struct pf_shard_member {
    uint64_t offset; /* 0 if the shard does not hold its content */
    uint64_t size;
    size_t earlier;  /* the last member of this name in its shard, or PF_NO_MEMBER */
    uint32_t label;  /* one more than the place of its content in `labels`; or 0 */
    bool is_clutter; /* hidden, or in a folder of copies or thumbnails */
} pf_shard_member;

typedef struct pf_shard_members {
    const pf_input *shards;
    size_t shard_count;
    size_t *ends; /* for each shard, the number of members up to its last */
    pf_bytes members;
    pf_names names;   /* of each member */
    pf_names folders; /* that have entries of their own */
    pf_bytes labels;  /* the content of the small members that are named as labels are */
    pf_tally unended; /* tars with no end mark */
} pf_shard_members;

/* `members` starts zeroed, borrows the inputs, and needs freeing after a failure too. A `literal`
 * list enters no inner tar, and takes no folder for clutter. */
pinfeed_status pf_shard_members_list(pf_shard_members *members, const pf_input *inputs,
                                     size_t count, bool literal, pinfeed_error *error);
void pf_shard_members_free(pf_shard_members *members);

static inline pf_shard_member *pf_shard_member_at(const pf_shard_members *members, size_t index) {
    return (pf_shard_member *)members->members.data + index;
}

/* The length of the longest folder, with its slash, that begins both. It is at most `most`. */
size_t pf_common_folder(const char *a, const char *b, size_t most);

#endif
