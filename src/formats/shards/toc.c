#include "formats/shards/toc.h"

#include "base/util.h"
#include "formats/shards/toc_walk.h"

#include <pinfeed/loader.h>

/* A smaller local tar is walked about as fast as a table is found and read. */
#define LEAST_KEPT_BYTES (16 * PF_MIB)
/* Of local tars, so that cold ones wait for the disk side by side. */
enum { LOCAL_WALKS = 16, BYTES_FOR_A_THREAD = 4 << 20 };
/* With more, the first batch would wait too long for what the epoch could fetch meanwhile. */
#define MOST_STREAMED_BYTES ((uint64_t)4 << 30)
#define STREAMED_AT_ONCE (64 * PF_MIB)
/* Each walk holds a claim, which is an open file. */
enum { LEAST_STREAMS = 16, MOST_WALKS = 128 };

typedef struct reading {
    const pf_input *tars;
    pf_bytes *tocs;
    pf_walk_plan remote_plan;
} reading;

static bool is_remote(const pf_file *tar) {
    return pf_file_hint_use(tar) == PF_HINTS_ALWAYS && !pf_file_data(tar);
}

static const char *take_text(const pf_bytes *toc, size_t *at) {
    const char *text = (const char *)toc->data + *at, *end = memchr(text, '\0', toc->size - *at);
    *at += end ? (size_t)(end - text) + 1 : 0;
    return end ? text : NULL;
}

bool pf_toc_next(const pf_bytes *toc, size_t *at, pf_tar_member *member, const uint8_t **content) {
    pf_toc_entry entry;
    if (toc->size - *at < sizeof entry)
        return false;
    memcpy(&entry, (const char *)toc->data + *at, sizeof entry);
    size_t end = *at + sizeof entry, held = entry.has_content ? entry.size : 0;
    const char *name = take_text(toc, &end), *target = take_text(toc, &end);
    if (!target || held > toc->size - end || entry.kind > PF_TAR_NO_CONTENT)
        return false;
    *member = (pf_tar_member){(pf_tar_kind)entry.kind, name, target, entry.offset, entry.size};
    *content = held && entry.kind == PF_TAR_FILE ? (const uint8_t *)toc->data + end : NULL;
    *at = end + held;
    return true;
}

bool pf_toc_has_end_mark(const pf_bytes *toc) {
    return ((const uint8_t *)toc->data)[toc->size - 1];
}

static bool fits(const pf_bytes *toc, const pf_file *tar) {
    pf_tar_member member;
    const uint8_t *content;
    size_t at = 0;
    while (pf_toc_next(toc, &at, &member, &content))
        if (pf_file_check_range(tar, member.offset, member.size, NULL) != PINFEED_OK)
            return false;
    return at + 1 == toc->size;
}

static pf_disk_cache *place(void *user, size_t index, pf_cache_key *key) {
    const pf_file *tar = ((const reading *)user)->tars[index].file;
    *key = pf_key_of_release("tar contents 1");
    return (is_remote(tar) || pf_file_size(tar) >= LEAST_KEPT_BYTES) && pf_key_add_file(key, tar)
               ? pf_file_disk_cache(tar)
               : NULL;
}

static pinfeed_status finish(void *user, size_t index, bool may_build, pinfeed_error *error) {
    const reading *self = user;
    pf_file *tar = self->tars[index].file;
    pf_bytes *toc = &self->tocs[index];
    pf_cache_key key;
    pf_disk_cache *cache = place(user, index, &key);
    if (pf_disk_cache_get(cache, key, toc) && fits(toc, tar))
        return PINFEED_OK;
    if (!may_build)
        return PINFEED_END;
    PF_TRY(pf_toc_walk(tar, is_remote(tar) ? self->remote_plan : (pf_walk_plan){0}, toc, error));
    pf_disk_cache_put(cache, key, toc->data, toc->size);
    return PINFEED_OK;
}

/* Ranks that share this machine share its cache too, and read all of the data between them. */
static bool has_ranks_elsewhere(const pinfeed_settings *settings) {
    pinfeed_ranks ranks = {.struct_size = sizeof ranks,
                           .world_size = (uint32_t)pinfeed_settings_whole(settings, "world_size"),
                           .local_size = (uint32_t)pinfeed_settings_whole(settings, "local_size")};
    return (pinfeed_settings_given(settings, "world_size") ||
            pinfeed_ranks_from_launcher(&ranks, NULL) == PINFEED_OK) &&
           ranks.world_size > PF_MAX(ranks.local_size, 1);
}

/* Streaming is the least work in all, if the first epoch will find those bytes in the cache. */
static size_t plan_remote_walks(reading *self, const pf_file *example, size_t count, uint64_t bytes,
                                const pinfeed_settings *settings) {
    bool streams = bytes <= MOST_STREAMED_BYTES && pf_file_can_keep(example, bytes) &&
                   !has_ranks_elsewhere(settings);
    size_t width = streams
                       ? pf_clamp(STREAMED_AT_ONCE / (bytes / count + 1), LEAST_STREAMS, MOST_WALKS)
                       : MOST_WALKS;
    width = PF_MIN(width, count);
    self->remote_plan = streams ? (pf_walk_plan){.stream_ahead = STREAMED_AT_ONCE / width}
                                : (pf_walk_plan){.hoppers = PF_ROUND_TRIPS_AT_ONCE / width};
    return width;
}

pinfeed_status pf_tocs_read(const pf_input *tars, size_t count, const pinfeed_settings *settings,
                            pf_bytes *tocs, pinfeed_error *error) {
    reading self = {tars, .tocs = tocs};
    const pf_file *remote = NULL;
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        remote = is_remote(tars[i].file) ? tars[i].file : remote;
        bytes += pf_file_size(tars[i].file);
    }
    size_t width = remote ? plan_remote_walks(&self, remote, count, bytes, settings)
                          : PF_MIN(bytes / BYTES_FOR_A_THREAD, LOCAL_WALKS);
    return pf_share_work(&(pf_shared_work){"indexing", count, width, &self, place, finish}, error);
}
