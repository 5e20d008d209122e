/* A byte is looked for in the pool, then on the disk, and only then fetched. Whatever is fetched
 * goes to the disk if the storage says which version it is. */
#include "storage/fetcher.h"

#include "base/memory.h"
#include "base/progress.h"
#include "storage/fetch_pool.h"
#include "storage/version_table.h"

#include <stdlib.h>

#define LEAST_POOL (8 * PF_MIB)
#define MOST_POOL (512 * PF_MIB)
/* A long read keeps this much on its way, and so does a long streak of short ones. */
#define MOST_AHEAD (32 * PF_MIB)
#define LEAST_AHEAD (64 * PF_KIB)
/* For a range below this, a request or a system call costs more than the bytes. */
#define SHORT_RANGE (16 * PF_KIB)
/* In pages. The narrow gap takes in the headers and the label between two samples of a shard. */
enum { NARROW_GAP = 3, WIDE_GAP = 64 };
/* One short read in so many looks whether its region can be lifted. */
enum { LIFT_INTERVAL = 8 };

struct pf_fetcher {
    pf_origin whole_files;
    const pinfeed_storage *calls;
    void *session;
    pf_disk_cache *cache;
    _Atomic uint64_t cache_room; /* plus one, once it is known */
    pf_version_table *checked;   /* whole files on the disk that this fetcher has found current */
    _Atomic uint64_t open_bytes; /* of the files that are read in ranges */
    _Atomic uint64_t traffic;
};

struct pf_fetched_file {
    pf_origin origin;
    pf_fetcher *fetcher;
    const pinfeed_stored_file *stored;
    pf_paged_file on_disk;
    /* Of the latest read that nothing had announced. They only guide guesses, so races do no harm.
     */
    _Atomic uint64_t surprise_end, ahead;
    /* Of a file with short rows that may stay in memory: its regions, as the disk comes to have
     * them. */
    char *_Atomic *_Atomic lifted;
    atomic_uint short_reads;
};

/* Of the files that stay in memory, in the whole process. */
static _Atomic uint64_t resident_bytes;

uint64_t pf_remote_version(const pinfeed_stored_file *file) {
    return file->version ? pf_hash_text(pf_derive(file->version, file->size), file->path) | 1 : 0;
}

uint64_t pf_fetcher_traffic(const pf_fetcher *fetcher) {
    return fetcher->traffic;
}

static pinfeed_status transfer(pf_fetcher *self, const pinfeed_stored_file *file, uint64_t offset,
                               void *bytes, size_t size, pinfeed_error *error) {
    if (file->data)
        memcpy(bytes, (const char *)file->data + offset, size);
    else if (size)
        PF_TRY(pf_callback_status(self->calls->read(file, offset, bytes, size, pf_cleared(error)),
                                  error));
    self->traffic += size;
    return PINFEED_OK;
}

/* Files that are read in ranges. */

static pinfeed_status fetch_pages(pf_origin *origin, pf_piece *piece, pinfeed_error *error) {
    pf_fetched_file *self = (pf_fetched_file *)origin;
    uint64_t offset = piece->pages.first * PF_PAGE;
    piece->size = PF_MIN(piece->pages.end * PF_PAGE, self->stored->size) - offset;
    if (!piece->bytes && !(piece->bytes = malloc(piece->size)))
        return PF_NO_MEMORY(error);
    /* Another rank may have fetched them meanwhile. */
    piece->is_on_disk = pf_paged_file_read(&self->on_disk, offset, piece->bytes, piece->size);
    return piece->is_on_disk
               ? PINFEED_OK
               : transfer(self->fetcher, self->stored, offset, piece->bytes, piece->size, error);
}

static bool store_pages(pf_origin *origin, const pf_piece *piece) {
    return pf_paged_file_write(&((pf_fetched_file *)origin)->on_disk, piece->pages, piece->bytes);
}

pf_fetched_file *pf_fetched_file_open(pf_fetcher *fetcher, const pinfeed_stored_file *stored) {
    pf_fetched_file *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    uint64_t version = pf_remote_version(stored);
    pf_cache_key key = pf_key_with_text(pf_key_of("pages 1"), stored->path);
    *self = (pf_fetched_file){
        .origin = {fetch_pages, store_pages, .memory_limit = fetcher->whole_files.memory_limit},
        .fetcher = fetcher,
        .stored = stored,
        .on_disk = {version ? fetcher->cache : NULL, pf_key_with_number(key, version),
                    stored->size}};
    fetcher->open_bytes += stored->size;
    pf_origin_begin(&self->origin);
    return self;
}

void pf_fetched_file_close(pf_fetched_file *file) {
    if (!file)
        return;
    pf_origin_end(&file->origin);
    file->fetcher->open_bytes -= file->stored->size;
    for (uint64_t region = 0; file->lifted && region * PF_REGION < file->stored->size; region++)
        free(file->lifted[region]);
    resident_bytes -= file->lifted ? file->stored->size : 0;
    free((void *)file->lifted);
    free(file);
}

/* How much of a range lies in the region of its start. */
static uint64_t first_part(uint64_t offset, uint64_t size) {
    return PF_MIN(size, PF_REGION - offset % PF_REGION);
}

static pf_pages region_of(const pf_fetched_file *self, uint64_t offset) {
    offset -= offset % PF_REGION;
    return pf_pages_of(offset, first_part(offset, self->stored->size - offset));
}

/* Whether the file may stay in memory. Those that ask first may take half as much as the pool. */
static bool claim_memory(pf_fetched_file *self) {
    uint64_t size = self->stored->size;
    if (self->lifted || resident_bytes + size > self->origin.memory_limit / 2)
        return self->lifted != NULL;
    char *_Atomic *none = NULL,
                  *_Atomic *made = calloc(pf_divide_up(size, PF_REGION), sizeof *made);
    if (made && atomic_compare_exchange_strong(&self->lifted, &none, made))
        resident_bytes += size;
    else
        free((void *)made);
    return self->lifted != NULL;
}

static const char *lifted_region(const pf_fetched_file *self, uint64_t offset) {
    char *_Atomic *regions = self->lifted;
    return regions ? atomic_load(&regions[offset / PF_REGION]) : NULL;
}

static bool fits_on_disk(const pf_fetched_file *self) {
    if (self->on_disk.cache && !self->fetcher->cache_room)
        self->fetcher->cache_room = pf_disk_cache_room(self->on_disk.cache) + 1;
    return self->on_disk.cache && self->fetcher->open_bytes < self->fetcher->cache_room;
}

/* A range that ends or begins with its region is likely to be part of a long one. */
static bool is_short(uint64_t offset, uint64_t size) {
    return size < SHORT_RANGE && offset % PF_REGION && (offset + size) % PF_REGION;
}

/* What lies between short ranges is no waste if it is kept until this same reader wants it. */
static uint64_t widest_gap(pf_fetched_file *self, uint64_t offset, uint64_t size) {
    const pf_hinter *hinter = pf_current_hinter();
    if (!hinter || !is_short(offset, size))
        return NARROW_GAP;
    if (hinter->reads_a_share && size > PF_PAGE)
        return 0;
    return fits_on_disk(self) || claim_memory(self) ? WIDE_GAP : NARROW_GAP;
}

static bool wish_for(pf_fetched_file *self, uint64_t offset, uint64_t size, bool is_urgent) {
    pf_page_set on_disk;
    pf_wish wish = {pf_pages_of(offset, size), NULL, &on_disk, WIDE_GAP, is_urgent};
    pf_pages region = region_of(self, offset);
    pf_pages around = {PF_MAX(wish.pages.first, region.first + WIDE_GAP) - WIDE_GAP,
                       PF_MIN(wish.pages.end + WIDE_GAP, region.end)};
    if (pf_paged_file_find(&self->on_disk, around, wish.pages, &on_disk))
        return true;
    wish.widest_gap = widest_gap(self, offset, size);
    return pf_pool_wish(&self->origin, &wish);
}

void pf_fetched_file_hint(pf_fetched_file *file, uint64_t offset, uint64_t size) {
    for (uint64_t part; size; offset += part, size -= part) {
        part = first_part(offset, size);
        if (!lifted_region(file, offset) &&
            !pf_pool_expect(&file->origin, pf_pages_of(offset, part)) &&
            !wish_for(file, offset, part, false))
            return;
    }
}

/* Each unannounced read that goes on where the last one's fetch ended looks further ahead. */
static uint64_t guess_ahead(pf_fetched_file *self, uint64_t offset, uint64_t size) {
    uint64_t end = self->surprise_end, ahead = self->ahead;
    bool goes_on = end && offset + size > end && offset <= end + SHORT_RANGE + ahead / 2;
    ahead = goes_on ? pf_clamp(4 * ahead, LEAST_AHEAD,
                               PF_MIN(MOST_AHEAD, self->origin.memory_limit / 4))
                    : 0;
    self->ahead = ahead = PF_MIN(ahead, self->stored->size - offset - size);
    self->surprise_end = offset + size + ahead;
    return ahead;
}

/* A short row would cost a lock from the pool, and several system calls from the disk. */
static void lift_region(pf_fetched_file *self, uint64_t offset) {
    pf_page_set on_disk;
    pf_pages region = region_of(self, offset);
    if (!self->on_disk.cache || self->short_reads++ % LIFT_INTERVAL || !claim_memory(self) ||
        !pf_paged_file_find(&self->on_disk, region, region, &on_disk))
        return;
    offset = region.first * PF_PAGE;
    size_t size = first_part(offset, self->stored->size - offset);
    char *none = NULL, *bytes = malloc(size);
    if (!bytes || !pf_paged_file_read(&self->on_disk, offset, bytes, size) ||
        !atomic_compare_exchange_strong(&self->lifted[offset / PF_REGION], &none, bytes))
        free(bytes);
}

/* Has the start of a range that neither the pool nor the disk could give put into the pool. */
static bool ask_for(pf_fetched_file *self, uint64_t offset, uint64_t size, bool is_damaged) {
    if (is_damaged)
        return pf_pool_wish(&self->origin,
                            &(pf_wish){pf_pages_of(offset, size), .is_urgent = true});
    uint64_t ahead = guess_ahead(self, offset, size);
    bool is_queued = wish_for(self, offset, size, true);
    pf_fetched_file_hint(self, offset + size, ahead);
    return is_queued;
}

/* Reads some of the start of a range within one region, and says how much. */
static pinfeed_status read_some(pf_fetched_file *self, uint64_t offset, void *bytes, size_t *size,
                                bool exactly, pinfeed_error *error) {
    if (!lifted_region(self, offset) && is_short(offset, *size) && pf_current_hinter())
        lift_region(self, offset);
    const char *region = lifted_region(self, offset);
    if (region) {
        memcpy(bytes, region + offset % PF_REGION, *size);
        return PINFEED_OK;
    }
    for (unsigned attempt = 0;; attempt++) {
        pf_pages pages = pf_pages_of(offset, *size);
        const pf_piece *piece;
        PF_TRY(pf_pool_take(&self->origin, &pages, &piece, error));
        *size = PF_MIN(*size, (piece ? piece->pages.end : pages.end) * PF_PAGE - offset);
        if (piece) {
            memcpy(bytes, (const char *)piece->bytes + (offset - piece->pages.first * PF_PAGE),
                   *size);
            pf_pool_give_back(piece);
            return PINFEED_OK;
        }
        if (pf_paged_file_read(&self->on_disk, offset, bytes, *size))
            return PINFEED_OK;
        if (exactly)
            return transfer(self->fetcher, self->stored, offset, bytes, *size, error);
        if (!ask_for(self, offset, *size, attempt > 0))
            return PF_NO_MEMORY(error);
    }
}

pinfeed_status pf_fetched_file_read(pf_fetched_file *file, uint64_t offset, void *bytes,
                                    size_t size, bool exactly, pinfeed_error *error) {
    uint64_t end = offset + size, hinted = offset;
    uint64_t stretch = PF_MIN(MOST_AHEAD, file->origin.memory_limit / 2);
    bool is_long = first_part(offset, size) < size && !exactly;
    for (size_t part; offset < end; offset += part, bytes = (char *)bytes + part) {
        if (is_long) {
            uint64_t limit = PF_MIN(end, offset - offset % PF_REGION + stretch);
            pf_fetched_file_hint(file, hinted, limit - hinted);
            hinted = limit;
            PF_TRY(pf_wait_check(error));
        }
        part = first_part(offset, end - offset);
        PF_TRY(read_some(file, offset, bytes, &part, exactly, error));
    }
    return PINFEED_OK;
}

/* Whole files. The disk holds one copy for each path, with its version, so that a file that was
 * never fetched needs no request to learn its version first. */

static pf_cache_key key_of_path(const char *path) {
    return pf_key_with_text(pf_key_of("whole file 1"), path);
}

static pf_pages pages_of_path(pf_cache_key key) {
    return (pf_pages){key.words[0] / 2, key.words[0] / 2 + 1};
}

static pinfeed_status open_file(const pf_fetcher *self, pinfeed_stored_file *file,
                                pinfeed_error *error) {
    file->session = self->session;
    file->io = PINFEED_IO_READ;
    return pf_callback_status(self->calls->open(file, pf_cleared(error)), error);
}

static void close_file(const pf_fetcher *self, pinfeed_stored_file *file) {
    if (self->calls->close)
        self->calls->close(file);
}

static pinfeed_status fetch_opened(pf_fetcher *self, const pinfeed_stored_file *file,
                                   pf_piece *piece, pinfeed_error *error) {
    piece->version = pf_remote_version(file);
    if (file->size > self->whole_files.memory_limit / 4)
        return PINFEED_OK;
    if (!(piece->bytes = malloc(PF_MAX(file->size, 1))))
        return PF_NO_MEMORY(error);
    piece->size = file->size;
    return transfer(self, file, 0, piece->bytes, piece->size, error);
}

/* A file that is too large gets a piece without bytes. */
static pinfeed_status fetch_whole(pf_origin *origin, pf_piece *piece, pinfeed_error *error) {
    pf_fetcher *self = (pf_fetcher *)origin;
    pf_cache_key key = key_of_path(piece->path);
    pf_bytes copy = {0};
    uint64_t version;
    bool has_copy = pf_disk_cache_get_file(self->cache, key, &copy, &version);
    /* The content may come with a brief open, and is not wanted if the copy is current. */
    pinfeed_stored_file file = {.path = piece->path, .brief = !has_copy};
    pinfeed_status status = open_file(self, &file, error);
    if (status == PINFEED_OK) {
        if (has_copy && copy.size && version == pf_remote_version(&file)) {
            *piece = (pf_piece){piece->pages, piece->path, copy.data, copy.size, version, true};
            copy.data = NULL;
            pf_version_table_set(self->checked, key.words[1], version);
        } else {
            status = fetch_opened(self, &file, piece, error);
        }
        close_file(self, &file);
    }
    free(copy.data);
    return status;
}

static bool store_whole(pf_origin *origin, const pf_piece *piece) {
    pf_fetcher *self = (pf_fetcher *)origin;
    pf_cache_key key = key_of_path(piece->path);
    if (!piece->version || !piece->size ||
        !pf_disk_cache_put_file(self->cache, key, piece->bytes, piece->size, piece->version))
        return false;
    pf_version_table_set(self->checked, key.words[1], piece->version);
    return true;
}

void pf_fetcher_hint_load(pf_fetcher *fetcher, const char *path) {
    pf_cache_key key = key_of_path(path);
    if (!pf_pool_expect(&fetcher->whole_files, pages_of_path(key)) &&
        !(pf_version_table_get(fetcher->checked, key.words[1]) &&
          pf_disk_cache_expect_file(fetcher->cache, key)))
        pf_pool_wish(&fetcher->whole_files, &(pf_wish){pages_of_path(key), .path = path});
}

uint64_t pf_fetcher_arrival(pf_fetcher *fetcher, const char *path) {
    return pf_pool_arrival(&fetcher->whole_files, pages_of_path(key_of_path(path)).first);
}

static pf_encoded start_of(const pf_bytes *room, size_t size, size_t most) {
    return (pf_encoded){room->data, PF_MIN(size, most), size <= most};
}

/* PINFEED_END if the piece does not hold this file. */
static pinfeed_status copy_out(const pf_piece *piece, const char *path, size_t most, pf_bytes *room,
                               pf_encoded *content, pinfeed_error *error) {
    if (!piece->bytes || strcmp(piece->path, path) != 0)
        return PINFEED_END;
    room->size = 0;
    if (!pf_bytes_append(room, piece->bytes, PF_MIN(piece->size, most)))
        return PF_NO_MEMORY(error);
    *content = start_of(room, piece->size, most);
    return PINFEED_OK;
}

static pinfeed_status load_in_ranges(pf_fetcher *self, const char *path, size_t most,
                                     pf_bytes *room, pf_encoded *content, uint64_t *version,
                                     pinfeed_error *error) {
    pinfeed_stored_file stored = {.path = path};
    PF_TRY(open_file(self, &stored, error));
    size_t size = PF_MIN(stored.size, most);
    pf_fetched_file *file = pf_fetched_file_open(self, &stored);
    pinfeed_status status = file ? pf_reserve_encoded(room, size, error) : PF_NO_MEMORY(error);
    if (status == PINFEED_OK)
        status = pf_fetched_file_read(file, 0, room->data, size, false, error);
    *content = start_of(room, stored.size, most);
    *version = pf_remote_version(&stored);
    pf_fetched_file_close(file);
    close_file(self, &stored);
    return status;
}

pinfeed_status pf_fetcher_load(pf_fetcher *fetcher, const char *path, size_t most, pf_bytes *room,
                               pf_encoded *content, uint64_t *version, pinfeed_error *error) {
    pf_cache_key key = key_of_path(path);
    for (;;) {
        pf_pages pages = pages_of_path(key);
        const pf_piece *piece;
        PF_TRY(pf_pool_take(&fetcher->whole_files, &pages, &piece, error));
        if (piece) {
            *version = piece->version;
            pinfeed_status status = copy_out(piece, path, most, room, content, error);
            pf_pool_give_back(piece);
            return status == PINFEED_END
                       ? load_in_ranges(fetcher, path, most, room, content, version, error)
                       : status;
        }
        uint64_t current = pf_version_table_get(fetcher->checked, key.words[1]);
        if (current && pf_disk_cache_get_file(fetcher->cache, key, room, version) &&
            *version == current) {
            *content = start_of(room, room->size, most);
            return PINFEED_OK;
        }
        if (!pf_pool_wish(&fetcher->whole_files,
                          &(pf_wish){pages_of_path(key), path, .is_urgent = true}))
            return PF_NO_MEMORY(error);
    }
}

/* The fetcher itself. */

pinfeed_status pf_fetcher_create(const pinfeed_storage *calls, void *session, pf_disk_cache *cache,
                                 const pinfeed_settings *settings, pf_fetcher **out,
                                 pinfeed_error *error) {
    uint64_t budget = pinfeed_settings_whole(settings, "memory_budget");
    uint64_t limit = pf_clamp((budget ? budget : pf_default_budget()) / 8, LEAST_POOL, MOST_POOL);
    pf_version_table *checked = pf_version_table_create();
    pf_fetcher *self = *out = checked ? malloc(sizeof *self) : NULL;
    if (!self) {
        pf_version_table_destroy(checked);
        return PF_NO_MEMORY(error);
    }
    *self = (pf_fetcher){.whole_files = {fetch_whole, store_whole, .memory_limit = limit},
                         .calls = calls,
                         .session = session,
                         .cache = cache,
                         .checked = checked};
    pf_origin_begin(&self->whole_files);
    return PINFEED_OK;
}

void pf_fetcher_destroy(pf_fetcher *fetcher) {
    if (!fetcher)
        return;
    pf_origin_end(&fetcher->whole_files);
    pf_version_table_destroy(fetcher->checked);
    free(fetcher);
}
