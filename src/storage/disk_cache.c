/* What the cache's files hold. A checksum covers the key as well, so no file can pass for another.
 *
 * A blob's file is a header and then its bytes, and so is a whole file's. A paged file is cut into
 * segments, so that a part of it can be given up. A segment's file is sparse: a table with a
 * checksum for each page, and then the pages. Writers need no lock, since they can only write the
 * same. */
#include "storage/disk_cache.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/util.h"
#include "storage/cache_folder.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

#define MOST_BLOB_BYTES ((uint64_t)16 << 30)
enum { SEGMENT_PAGES = 64 * PF_REGION_PAGES, DISK_BLOCK = 4096 };

struct pf_disk_cache {
    atomic_size_t references;
    pf_cache_folder *folder;
};

pinfeed_status pf_disk_cache_open(const pinfeed_settings *settings, pf_disk_cache **out,
                                  pinfeed_error *error) {
    *out = NULL;
    if (!settings || (pinfeed_settings_given(settings, "cache_size") &&
                      !pinfeed_settings_whole(settings, "cache_size")))
        return PINFEED_OK;
    pf_cache_folder *folder;
    PF_TRY(pf_cache_folder_create(settings, &folder, error));
    if (!folder)
        return PINFEED_OK;
    if (!(*out = malloc(sizeof **out))) {
        pf_cache_folder_destroy(folder);
        return PF_NO_MEMORY(error);
    }
    **out = (pf_disk_cache){1, folder};
    return PINFEED_OK;
}

pf_disk_cache *pf_disk_cache_retain(pf_disk_cache *cache) {
    if (cache)
        atomic_fetch_add(&cache->references, 1);
    return cache;
}

void pf_disk_cache_release(pf_disk_cache *cache) {
    if (!cache || atomic_fetch_sub(&cache->references, 1) != 1)
        return;
    pf_cache_folder_destroy(cache->folder);
    free(cache);
}

uint64_t pf_disk_cache_room(pf_disk_cache *cache) {
    return cache ? pf_cache_folder_room(cache->folder) : 0;
}

static bool read_all(int descriptor, void *bytes, size_t size, uint64_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        done += (size_t)PF_MAX(got, 0);
    }
    return true;
}

static bool write_all(int descriptor, const void *bytes, size_t size, uint64_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t put =
            pwrite(descriptor, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (put == 0 || (put < 0 && errno != EINTR))
            return false;
        done += (size_t)PF_MAX(put, 0);
    }
    return true;
}

/* Never zero, which is what a hole in a file reads as. */
static uint64_t checksum(pf_cache_key key, uint64_t tag, const void *bytes, size_t size) {
    return pf_derive(pf_derive(key.words[0] + tag, key.words[1]),
                     pf_digest(size ? bytes : "", size)) |
           1;
}

/* Blobs and whole files. */

typedef struct header {
    uint64_t checksum;
    uint64_t version;
} header;

static int open_entry(pf_disk_cache *cache, pf_cache_key key, pf_entry_kind kind, uint64_t *size) {
    return cache ? pf_cache_folder_read(cache->folder, key, kind, size) : -1;
}

/* Page faults would be half of the time that a large index takes to load. */
static bool make_room(pf_bytes *content, size_t size) {
    if (size <= content->capacity || size < 4 * PF_MIB)
        return pf_bytes_reserve(content, size);
    free(content->data);
    content->data = pf_alloc_aligned(size);
    content->capacity = content->data ? size : 0;
    return content->data;
}

static bool get_whole(pf_disk_cache *cache, pf_cache_key key, pf_entry_kind kind, pf_bytes *content,
                      uint64_t *version) {
    uint64_t size = 0;
    int descriptor = open_entry(cache, key, kind, &size);
    content->size = 0;
    if (descriptor < 0)
        return false;
    header head = {0};
    size -= sizeof head;
    bool found = size <= MOST_BLOB_BYTES && make_room(content, size) &&
                 read_all(descriptor, &head, sizeof head, 0) &&
                 read_all(descriptor, content->data, size, sizeof head) &&
                 head.checksum == checksum(key, head.version, content->data, size);
    close(descriptor);
    content->size = found ? size : 0;
    *version = head.version;
    return found;
}

typedef struct whole_to_write {
    header head;
    const void *bytes;
    size_t size;
} whole_to_write;

static bool write_whole(int descriptor, const void *user) {
    const whole_to_write *whole = user;
    return write_all(descriptor, &whole->head, sizeof(header), 0) &&
           write_all(descriptor, whole->bytes, whole->size, sizeof(header)) &&
           !ftruncate(descriptor, (off_t)(sizeof(header) + whole->size));
}

static bool put_whole(pf_disk_cache *cache, pf_cache_key key, pf_entry_kind kind, const void *bytes,
                      size_t size, uint64_t version) {
    if (!cache || size > MOST_BLOB_BYTES)
        return false;
    whole_to_write whole = {{checksum(key, version, bytes, size), version}, bytes, size};
    size += sizeof(header);
    return pf_cache_folder_write(cache->folder, key, kind, size, size, write_whole, &whole);
}

bool pf_disk_cache_get(pf_disk_cache *cache, pf_cache_key key, pf_bytes *blob) {
    uint64_t version;
    return get_whole(cache, key, PF_ENTRY_BLOB, blob, &version);
}

bool pf_disk_cache_put(pf_disk_cache *cache, pf_cache_key key, const void *bytes, size_t size) {
    return put_whole(cache, key, PF_ENTRY_BLOB, bytes, size, 0);
}

bool pf_disk_cache_get_file(pf_disk_cache *cache, pf_cache_key key, pf_bytes *content,
                            uint64_t *version) {
    return get_whole(cache, key, PF_ENTRY_DATA, content, version);
}

bool pf_disk_cache_put_file(pf_disk_cache *cache, pf_cache_key key, const void *bytes, size_t size,
                            uint64_t version) {
    return put_whole(cache, key, PF_ENTRY_DATA, bytes, size, version);
}

bool pf_disk_cache_expect_file(pf_disk_cache *cache, pf_cache_key key) {
    uint64_t size;
    int descriptor = open_entry(cache, key, PF_ENTRY_DATA, &size);
    if (descriptor < 0)
        return false;
    posix_fadvise(descriptor, 0, 0, POSIX_FADV_WILLNEED);
    close(descriptor);
    return true;
}

bool pf_disk_cache_claim(pf_disk_cache *cache, pf_cache_key key, pf_cache_claim *claim) {
    claim->descriptor = -1;
    return !cache || pf_cache_folder_lock(cache->folder, key, &claim->descriptor);
}

void pf_disk_cache_end_claim(pf_cache_claim *claim) {
    pf_cache_folder_unlock(claim->descriptor);
    claim->descriptor = -1;
}

/* Paged files. */

/* Where some pages lie. */
typedef struct place {
    pf_cache_key key; /* of their segment */
    uint64_t table_offset, table_size;
    uint64_t offset, size;
} place;

static place place_of(const pf_paged_file *file, pf_pages pages) {
    uint64_t segment = pages.first / SEGMENT_PAGES, start = segment * SEGMENT_PAGES;
    uint64_t segment_pages = PF_MIN(pf_divide_up(file->size, PF_PAGE) - start, SEGMENT_PAGES);
    return (place){pf_key_with_number(file->key, segment), (pages.first - start) * sizeof(uint64_t),
                   (pages.end - pages.first) * sizeof(uint64_t),
                   pf_round_up(segment_pages * sizeof(uint64_t), PF_PAGE) +
                       (pages.first - start) * PF_PAGE,
                   PF_MIN(pages.end * PF_PAGE, file->size) - pages.first * PF_PAGE};
}

static size_t page_size(const pf_paged_file *file, uint64_t page) {
    return PF_MIN(file->size - page * PF_PAGE, PF_PAGE);
}

/* Gives the segment's descriptor, or -1. */
static int read_table(const pf_paged_file *file, const place *at, uint64_t *table) {
    uint64_t size;
    int descriptor = open_entry(file->cache, at->key, PF_ENTRY_DATA, &size);
    memset(table, 0, at->table_size);
    if (descriptor < 0 || read_all(descriptor, table, at->table_size, at->table_offset))
        return descriptor;
    close(descriptor);
    return -1;
}

bool pf_paged_file_find(const pf_paged_file *file, pf_pages around, pf_pages wanted,
                        pf_page_set *found) {
    *found = (pf_page_set){0};
    uint64_t table[PF_REGION_PAGES];
    place at = place_of(file, around);
    int descriptor = read_table(file, &at, table);
    if (descriptor < 0)
        return false;
    for (uint64_t i = 0; i < at.table_size / sizeof *table; i++)
        if (table[i])
            pf_add_page(found, around.first + i);
    bool has_all = pf_find_page(found, wanted, false) == wanted.end;
    at = place_of(file, wanted);
    if (has_all)
        posix_fadvise(descriptor, (off_t)at.offset, (off_t)at.size, POSIX_FADV_WILLNEED);
    close(descriptor);
    return has_all;
}

/* The first and the last page may be wanted only in part, so they are read beside the rest. */
bool pf_paged_file_read(const pf_paged_file *file, uint64_t offset, void *bytes, size_t size) {
    pf_pages pages = pf_pages_of(offset, size);
    place at = place_of(file, pages);
    uint64_t table[PF_REGION_PAGES], count = at.table_size / sizeof *table;
    int descriptor = read_table(file, &at, table);
    if (descriptor < 0)
        return false;
    bool found = true;
    for (uint64_t i = 0; i < count; i++)
        found &= table[i] != 0;
    char head[PF_PAGE], tail[PF_PAGE];
    size_t skipped = offset % PF_PAGE, from_head = PF_MIN(size, PF_PAGE - skipped);
    char *middle = (char *)bytes + from_head;
    size_t middle_size = count > 2 ? (count - 2) * PF_PAGE : 0;
    const struct iovec parts[] = {{head, page_size(file, pages.first)},
                                  {middle, middle_size},
                                  {tail, count > 1 ? page_size(file, pages.end - 1) : 0}};
    found = found && preadv(descriptor, parts, 3, (off_t)at.offset) == (ssize_t)at.size;
    close(descriptor);
    for (uint64_t i = 0, page = pages.first; i < count && found; i++, page++) {
        const char *content = !i ? head : i == count - 1 ? tail : middle + (i - 1) * PF_PAGE;
        found = table[i] == checksum(file->key, page, content, page_size(file, page));
    }
    if (found) {
        memcpy(bytes, head + skipped, from_head);
        memcpy(middle + middle_size, tail, size - from_head - middle_size);
    }
    return found;
}

typedef struct pages_to_write {
    place at;
    const void *bytes;
    uint64_t table[PF_REGION_PAGES];
} pages_to_write;

static bool write_pages(int descriptor, const void *user) {
    const pages_to_write *pages = user;
    return write_all(descriptor, pages->bytes, pages->at.size, pages->at.offset) &&
           write_all(descriptor, pages->table, pages->at.table_size, pages->at.table_offset);
}

static uint64_t blocks_touched(uint64_t offset, uint64_t size) {
    return pf_divide_up(offset + size, DISK_BLOCK) - offset / DISK_BLOCK;
}

bool pf_paged_file_write(const pf_paged_file *file, pf_pages pages, const void *bytes) {
    if (!file->cache)
        return false;
    pages_to_write job;
    const place at = job.at = place_of(file, pages);
    job.bytes = bytes;
    for (uint64_t i = 0, page = pages.first; page < pages.end; i++, page++)
        job.table[i] =
            checksum(file->key, page, (const char *)bytes + i * PF_PAGE, page_size(file, page));
    uint64_t blocks =
        blocks_touched(at.offset, at.size) + blocks_touched(at.table_offset, at.table_size);
    return pf_cache_folder_write(file->cache->folder, at.key, PF_ENTRY_DATA, blocks * DISK_BLOCK,
                                 at.offset + at.size, write_pages, &job);
}
