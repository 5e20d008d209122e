#include "formats/shards/members.h"

#include "base/error.h"
#include "base/progress.h"
#include "formats/shards/toc.h"

#include <stdlib.h>

/* The walk of one tar, which may lie inside a shard. */
typedef struct lister {
    pf_shard_members *all;
    const pinfeed_settings *settings;
    uint64_t start; /* in the shard */
    pf_bytes name;  /* the folder that this tar stands for, and then scratch */
    size_t folder_length;
    pf_names paths;
    pf_bytes latest; /* for each path, its last member */
    pinfeed_error *error;
} lister;

static pinfeed_status locate(lister *l, const pf_tar_member *entry, pf_shard_member *member) {
    int64_t target = -1;
    if (entry->kind == PF_TAR_FILE)
        *member = (pf_shard_member){.offset = l->start + entry->offset, .size = entry->size};
    if (entry->kind == PF_TAR_HARD_LINK)
        PF_TRY(pf_names_find(&l->paths, entry->target, &target, l->error));
    if (target >= 0)
        *member = *pf_shard_member_at(l->all, ((const size_t *)l->latest.data)[target]);
    return PINFEED_OK;
}

static pinfeed_status visit(lister *l, const pf_tar_member *entry, const uint8_t *content) {
    l->name.size = l->folder_length;
    if (!pf_bytes_append_text(&l->name, entry->name, strlen(entry->name)))
        return PF_NO_MEMORY(l->error);
    if (entry->kind == PF_TAR_FOLDER)
        return pf_names_add(&l->all->folders, l->name.data, SIZE_MAX, l->error);

    pf_shard_member added = {0};
    int64_t path, known = (int64_t)l->paths.count;
    PF_TRY(locate(l, entry, &added));
    if (content && l->all->labels.size < UINT32_MAX) {
        added.label = (uint32_t)l->all->labels.size + 1;
        if (!pf_bytes_append(&l->all->labels, content, entry->size))
            return PF_NO_MEMORY(l->error);
    }
    PF_TRY(pf_names_intern(&l->paths, entry->name, &path, l->error));
    if (path == known && !pf_bytes_append(&l->latest, &(size_t){PF_NO_MEMBER}, sizeof(size_t)))
        return PF_NO_MEMORY(l->error);
    size_t *latest = (size_t *)l->latest.data + path;
    added.earlier = *latest;
    added.is_clutter = pf_own_name(entry->name)[0] == '.';
    *latest = l->all->names.count;
    if (!pf_bytes_append(&l->all->members, &added, sizeof added))
        return PF_NO_MEMORY(l->error);
    return pf_names_add(&l->all->names, l->name.data, SIZE_MAX, l->error);
}

/* Adds a tar's members, and ends its table of contents. */
static pinfeed_status walk(lister *l, pf_file *tar, pf_bytes *toc, uint64_t start,
                           size_t folder_length) {
    l->start = start;
    l->folder_length = folder_length;
    l->latest.size = 0;
    pinfeed_status status = PINFEED_OK;
    pf_tar_member entry;
    const uint8_t *content;
    for (size_t at = 0; status == PINFEED_OK && pf_toc_next(toc, &at, &entry, &content);)
        status = visit(l, &entry, content);
    pf_names_free(&l->paths);
    if (!pf_toc_has_end_mark(toc))
        pf_tally_add(&l->all->unended, "", pf_file_path(tar));
    free(toc->data);
    *toc = (pf_bytes){0};
    return status;
}

static pinfeed_status walk_inner_tar(lister *l, pf_file *shard, size_t index) {
    pf_shard_member member = *pf_shard_member_at(l->all, index);
    const char *name = pf_names_at(&l->all->names, index);
    if (!member.offset || member.is_clutter || !pf_has_extension(name, ".tar"))
        return PINFEED_OK;
    pf_shard_member_at(l->all, index)->is_clutter = true;
    size_t stem = strlen(name) - 4;
    l->name.size = 0;
    if (!pf_bytes_append(&l->name, name, stem) || !pf_bytes_append(&l->name, "/", 1))
        return PF_NO_MEMORY(l->error);
    pinfeed_error path;
    pf_error_set(&path, PINFEED_OK, "%s: %s", pf_file_path(shard), name);
    pf_file *tar;
    PF_TRY(pf_file_slice(shard, member.offset, member.size, path.message, &tar, l->error));
    pf_bytes toc = {0};
    pinfeed_status status = pf_tocs_read(&(pf_input){.file = tar}, 1, l->settings, &toc, l->error);
    if (status == PINFEED_OK)
        status = walk(l, tar, &toc, member.offset, stem + 1);
    free(toc.data);
    pf_file_release(tar);
    return status;
}

static bool is_sample(const pf_shard_members *all, size_t index) {
    const char *name = pf_names_at(&all->names, index);
    return !pf_shard_member_at(all, index)->is_clutter && pf_names_a_sample(name, strlen(name));
}

static bool is_sound(const pf_shard_members *all, size_t index) {
    return !pf_shard_member_at(all, index)->is_clutter &&
           pf_names_a_sound(pf_names_at(&all->names, index));
}

static pinfeed_status add_shard(lister *l, pf_file *shard, pf_bytes *toc) {
    size_t first = l->all->names.count;
    PF_TRY(walk(l, shard, toc, 0, 0));
    size_t end = l->all->names.count;
    for (size_t i = first; i < end; i++)
        if (is_sample(l->all, i))
            return PINFEED_OK;
    /* Links could name one tar any number of times. */
    for (uint64_t walked = 0; first < end; first++)
        if (pf_shard_member_at(l->all, first)->offset > walked) {
            walked = pf_shard_member_at(l->all, first)->offset;
            PF_TRY(walk_inner_tar(l, shard, first));
        }
    return PINFEED_OK;
}

size_t pf_common_folder(const char *a, const char *b, size_t most) {
    size_t length = 0;
    for (size_t at = 0; at < most && a[at] && a[at] == b[at]; at++)
        if (a[at] == '/')
            length = at + 1;
    return length;
}

static bool passes_clutter(const char *path) {
    for (const char *slash; (slash = strchr(path, '/')); path = slash + 1)
        if (pf_is_clutter_folder(path, (size_t)(slash - path)))
            return true;
    return false;
}

/* The folder that holds all of the samples is never clutter, even if it is hidden. */
static void mark_clutter(pf_shard_members *all) {
    const char *first = NULL;
    size_t root = SIZE_MAX;
    bool has_any = false;
    for (size_t i = 0; i < all->names.count && !has_any; i++)
        has_any =
            !pf_shard_member_at(all, i)->is_clutter && passes_clutter(pf_names_at(&all->names, i));
    for (int of_sound = 0; of_sound <= 1 && has_any && !first; of_sound++)
        for (size_t i = 0; i < all->names.count; i++)
            if (of_sound ? is_sound(all, i) : is_sample(all, i)) {
                first = first ? first : pf_names_at(&all->names, i);
                root = pf_common_folder(first, pf_names_at(&all->names, i), root);
            }
    for (size_t i = 0; first && i < all->names.count; i++) {
        const char *name = pf_names_at(&all->names, i);
        pf_shard_member_at(all, i)->is_clutter |=
            passes_clutter(name + pf_common_folder(first, name, root));
    }
}

pinfeed_status pf_shard_members_list(pf_shard_members *all, const pf_input *inputs, size_t count,
                                     bool literal, pinfeed_error *error) {
    *all = (pf_shard_members){inputs, count, .ends = calloc(count, sizeof *all->ends)};
    lister l = {all, inputs->settings, .error = error};
    pf_bytes *tocs = calloc(count, sizeof *tocs);
    pinfeed_status status = all->ends && tocs ? pf_tocs_read(inputs, count, l.settings, tocs, error)
                                              : PF_NO_MEMORY(error);
    for (size_t i = 0; i < count && status == PINFEED_OK; i++) {
        if ((status = pf_progress_step("listing members", i, count, error)) == PINFEED_OK)
            status = literal ? walk(&l, inputs[i].file, &tocs[i], 0, 0)
                             : add_shard(&l, inputs[i].file, &tocs[i]);
        all->ends[i] = all->names.count;
    }
    for (size_t i = 0; tocs && i < count; i++)
        free(tocs[i].data);
    free(tocs);
    free(l.name.data);
    free(l.latest.data);
    PF_TRY(status);
    if (!literal)
        mark_clutter(all);
    return PINFEED_OK;
}

void pf_shard_members_free(pf_shard_members *all) {
    free(all->ends);
    free(all->members.data);
    free(all->labels.data);
    pf_names_free(&all->names);
    pf_names_free(&all->folders);
}
