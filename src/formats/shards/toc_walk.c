/* Each header tells where the next lies, so hopping from one to the next is a round trip a sample.
 * To overlap those, a tar is cut into stretches, each of which begins after something that looks
 * like a member. A stretch counts only if the walk before it arrives exactly there. */
#include "formats/shards/toc_walk.h"

#include "base/overlap.h"
#include "base/util.h"
#include "container/tar.h"
#include "formats/file_role.h"

#include <stdlib.h>

enum { LONGEST_LABEL = 256 };
/* The least holds a label and the next header, each with a pax header. */
enum { LEAST_WINDOW = 4 << 10, MOST_WINDOW = 1 << 20 };
enum { LEAST_STRETCH = 4 << 20, SEARCH_STEP = 32 << 10, LONGEST_SEARCH = 512 << 10 };

typedef struct stretch {
    pf_tar_walker walker;
    struct stretches *all;
    uint64_t start;       /* after the first, 0 if none was found */
    struct stretch *next; /* the first that it has not passed, and at last the one that it met */
    pf_bytes toc;
    pinfeed_status status;
    pinfeed_error error;

    pf_skim skim;
    uint64_t hinted, last_size; /* of a stream */
    pf_bytes window;            /* of hops: what the last one fetched */
    uint64_t window_start, window_used, window_size;
} stretch;

typedef struct stretches {
    pf_walk_plan plan;
    stretch *first, *end;
    atomic_bool is_settled; /* the first has gone all the way */
} stretches;

static pinfeed_status read_near(pf_tar_walker *walker, uint64_t offset, void *bytes, size_t size,
                                pinfeed_error *error) {
    pf_skim_to(&((stretch *)walker)->skim, offset, size);
    return pf_file_read(walker->file, offset, bytes, size, error);
}

/* Members that are longer than the lead, such as tars within the tar, are hopped over. */
static pinfeed_status read_streaming(pf_tar_walker *walker, uint64_t offset, void *bytes,
                                     size_t size, pinfeed_error *error) {
    stretch *self = (stretch *)walker;
    uint64_t ahead = self->all->plan.stream_ahead, from = PF_MAX(self->hinted, offset);
    if (self->last_size < ahead && from < offset + ahead / 2) {
        self->hinted = pf_round_up(offset + ahead, PF_REGION); /* whole ones cost the least */
        pf_file_hint(walker->file, from, self->hinted - from);
    }
    return pf_file_read(walker->file, offset, bytes, size, error);
}

/* The window grows while hops land just past it, and shrinks while most of it goes unused. At its
 * largest the headers are much of the file, which may then as well be kept. */
static pinfeed_status move_window(stretch *self, uint64_t offset, size_t size,
                                  pinfeed_error *error) {
    pf_file *file = self->walker.file;
    if (self->window.size && offset < self->window_start + self->window.size + LEAST_WINDOW)
        self->window_size *= 2;
    else if (2 * self->window_used <= self->window.size)
        self->window_size /= 2;
    self->window_size = pf_clamp(self->window_size, LEAST_WINDOW, MOST_WINDOW);
    self->window_start = offset;
    self->window.size = PF_MIN(PF_MAX(self->window_size, size), pf_file_size(file) - offset);
    if (!pf_bytes_reserve(&self->window, self->window.size))
        return PF_NO_MEMORY(error);
    return (self->window_size == MOST_WINDOW ? pf_file_read : pf_file_read_exactly)(
        file, offset, self->window.data, self->window.size, error);
}

static pinfeed_status read_hopping(pf_tar_walker *walker, uint64_t offset, void *bytes, size_t size,
                                   pinfeed_error *error) {
    stretch *self = (stretch *)walker;
    if (offset < self->window_start || offset + size > self->window_start + self->window.size)
        PF_TRY(move_window(self, offset, size, error));
    self->window_used = offset + size - self->window_start;
    memcpy(bytes, (const char *)self->window.data + (offset - self->window_start), size);
    return PINFEED_OK;
}

static pinfeed_status add_member(pf_tar_walker *walker, const pf_tar_member *member,
                                 pinfeed_error *error) {
    stretch *self = (stretch *)walker;
    uint8_t content[LONGEST_LABEL];
    pf_toc_entry entry = {member->offset, member->size, (uint8_t)member->kind,
                          member->kind == PF_TAR_FILE && member->size &&
                              member->size <= sizeof content &&
                              pf_has_extension(member->name, ".cls.label.class")};
    if (entry.has_content)
        PF_TRY(walker->read(walker, member->offset, content, member->size, error));
    if (!pf_bytes_append(&self->toc, &entry, sizeof entry) ||
        !pf_bytes_append(&self->toc, member->name, strlen(member->name) + 1) ||
        !pf_bytes_append(&self->toc, member->target, strlen(member->target) + 1) ||
        !pf_bytes_append(&self->toc, content, entry.has_content ? member->size : 0))
        return PF_NO_MEMORY(error);
    self->last_size = member->size;
    uint64_t reached = member->offset + pf_round_up(member->size, PF_TAR_BLOCK);
    while (self->next < self->all->end && self->next->start < reached)
        self->next++;
    bool has_met = self->next < self->all->end && self->next->start == reached;
    return has_met || self->all->is_settled ? PINFEED_END : PINFEED_OK;
}

static pinfeed_status find_start(void *user, size_t index, pinfeed_error *error) {
    const stretches *all = user;
    stretch *self = &all->first[index + 1];
    uint64_t size = pf_file_size(self->walker.file);
    uint64_t from =
        size / PF_TAR_BLOCK / (uint64_t)(all->end - all->first) * PF_TAR_BLOCK * (index + 1);
    uint8_t bytes[SEARCH_STEP];
    for (uint64_t at = from; at < from + LONGEST_SEARCH && !self->start; at += sizeof bytes) {
        PF_TRY(pf_file_read_exactly(self->walker.file, at, bytes, sizeof bytes, error));
        for (size_t block = 0; block < sizeof bytes && !self->start; block += PF_TAR_BLOCK)
            self->start = pf_tar_guess_next(bytes + block, at + block);
    }
    return PINFEED_OK;
}

/* What seems damage may only show that the start was none. */
static pinfeed_status walk_stretch(void *user, size_t index, pinfeed_error *error) {
    stretches *all = user;
    stretch *self = &all->first[index];
    if (index && !self->start)
        return PINFEED_OK;
    self->status = pf_tar_walk(&self->walker, self->start, &self->error);
    if (!index && self->status != PINFEED_END)
        all->is_settled = true;
    return self->status < 0 && self->status != PINFEED_ERROR_DATA
               ? pf_error_copy(error, &self->error)
               : PINFEED_OK;
}

static pinfeed_status walk_all(stretches *all, pinfeed_error *error) {
    size_t count = (size_t)(all->end - all->first);
    PF_TRY(pf_overlap(count - 1, count, "indexing", find_start, all, error));
    PF_TRY(pf_overlap(count, count, "indexing", walk_stretch, all, error));
    const stretch *last = all->first;
    while (last->status == PINFEED_END) {
        last = last->next;
        if (!pf_bytes_append(&all->first->toc, last->toc.data, last->toc.size))
            return PF_NO_MEMORY(error);
    }
    if (last->status != PINFEED_OK)
        return pf_error_copy(error, &last->error);
    return pf_bytes_append(&all->first->toc, &(uint8_t){last->walker.has_end_mark}, 1)
               ? PINFEED_OK
               : PF_NO_MEMORY(error);
}

pinfeed_status pf_toc_walk(pf_file *tar, pf_walk_plan plan, pf_bytes *toc, pinfeed_error *error) {
    size_t count = pf_clamp(pf_file_size(tar) / LEAST_STRETCH, 1, plan.hoppers);
    stretches all = {plan, .first = calloc(count, sizeof(stretch))};
    if (!all.first)
        return PF_NO_MEMORY(error);
    all.end = all.first + count;
    pf_tar_walker walker = {tar,
                            plan.hoppers        ? read_hopping
                            : plan.stream_ahead ? read_streaming
                                                : read_near,
                            add_member, false};
    for (stretch *self = all.first; self < all.end; self++) {
        self->walker = walker;
        self->all = &all;
        self->next = self + 1;
        self->skim.file = tar;
    }
    pinfeed_status status = walk_all(&all, error);
    pf_bytes before = *toc;
    *toc = all.first->toc;
    all.first->toc = before;
    for (stretch *self = all.first; self < all.end; self++) {
        free(self->toc.data);
        free(self->window.data);
    }
    free(all.first);
    return status;
}
