#include "storage/file.h"

#include "base/error.h"
#include "base/progress.h"
#include "base/random.h"
#include "base/util.h"
#include "storage/fetcher.h"
#include "storage/mapping.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { NEIGHBOUR_GAP = 4096, LONG_RANGE = 1 << 20 };
/* A walk is crowded once its steps have fallen short of this many pages, by that many in all. */
enum { SKIM_PAGE = 4096, SHORT_STEP = 5, CROWDED = 32 };
/* Saved state depends on these. */
enum { HASH_WHOLE_UP_TO = 1 << 20, HASH_PIECES = 32, HASH_PIECE = 4096 };

/* It has a storage, or is a slice of a whole file, or lies in memory. */
struct pinfeed_file {
    atomic_size_t references;
    const uint8_t *data;
    uint64_t size;
    pf_storage *storage;
    pinfeed_stored_file stored;
    pf_fetched_file *fetched; /* or NULL */
    pf_file *whole;
    uint64_t start;
    bool owns_data;
    char path[];
};

static pinfeed_status create(const char *path, const void *data, uint64_t size, pf_file **out,
                             pinfeed_error *error) {
    size_t length = strlen(path) + 1;
    pf_file *file = *out = calloc(1, sizeof *file + length);
    if (!file)
        return PF_NO_MEMORY(error);
    atomic_init(&file->references, 1);
    file->data = data;
    file->size = size;
    memcpy(file->path, path, length);
    return PINFEED_OK;
}

pinfeed_status pf_file_open(pf_storage *storage, const char *path, pinfeed_io io, pf_file **out,
                            pinfeed_error *error) {
    pf_file *file;
    *out = NULL;
    PF_TRY(create(path, NULL, 0, &file, error));
    file->stored = (pinfeed_stored_file){.path = file->path, .io = io};
    if (pf_storage_open(storage, &file->stored, error) != PINFEED_OK) {
        free(file);
        return pf_cannot_open(path, error);
    }
    file->storage = pf_storage_retain(storage);
    file->data = file->stored.data;
    file->size = file->stored.size;
    if (storage->fetcher && !file->data &&
        !(file->fetched = pf_fetched_file_open(storage->fetcher, &file->stored))) {
        pf_file_release(file);
        return PF_NO_MEMORY(error);
    }
    *out = file;
    return PINFEED_OK;
}

pinfeed_status pf_file_borrow(const char *name, const void *bytes, size_t size, pf_file **out,
                              pinfeed_error *error) {
    return create(name, bytes ? bytes : "", size, out, error);
}

pinfeed_status pf_file_from_memory(const char *name, void *bytes, size_t size, pf_file **out,
                                   pinfeed_error *error) {
    pinfeed_status status = pf_file_borrow(name, bytes, size, out, error);
    if (status == PINFEED_OK)
        (*out)->owns_data = bytes;
    else
        free(bytes);
    return status;
}

pinfeed_status pf_file_slice(pf_file *file, uint64_t offset, uint64_t size, const char *name,
                             pf_file **out, pinfeed_error *error) {
    *out = NULL;
    PF_TRY(pf_file_check_range(file, offset, size, error));
    PF_TRY(create(name, file->data ? file->data + offset : NULL, size, out, error));
    (*out)->whole = pf_file_retain(file);
    (*out)->start = offset;
    return PINFEED_OK;
}

pf_file *pf_file_retain(pf_file *file) {
    if (file)
        atomic_fetch_add(&file->references, 1);
    return file;
}

void pf_file_release(pf_file *file) {
    if (!file || atomic_fetch_sub(&file->references, 1) != 1)
        return;
    pf_fetched_file_close(file->fetched);
    if (file->storage)
        pf_storage_close(file->storage, &file->stored);
    if (file->owns_data)
        free((void *)file->data);
    pf_storage_release(file->storage);
    pf_file_release(file->whole);
    free(file);
}

const char *pf_file_path(const pf_file *file) {
    return file->path;
}

uint64_t pf_file_size(const pf_file *file) {
    return file->size;
}

const uint8_t *pf_file_data(const pf_file *file) {
    return file->data;
}

uint64_t pf_file_held_bytes(const pf_file *file) {
    return file->owns_data || (file->whole && pf_file_held_bytes(file->whole)) ? file->size : 0;
}

pf_disk_cache *pf_file_disk_cache(const pf_file *file) {
    if (file->whole)
        return pf_file_disk_cache(file->whole);
    return file->storage ? file->storage->disk_cache : NULL;
}

uint64_t pf_file_version(const pf_file *file) {
    if (!file->whole)
        return file->storage ? pf_storage_version_of(file->storage, &file->stored) : 0;
    uint64_t whole = pf_file_version(file->whole);
    return whole ? pf_derive(pf_derive(whole, file->start), file->size) | 1 : 0;
}

bool pf_file_can_keep(const pf_file *file, uint64_t bytes) {
    return pf_file_version(file) && bytes <= pf_disk_cache_room(pf_file_disk_cache(file));
}

pinfeed_status pf_file_check_range(const pf_file *file, uint64_t offset, uint64_t size,
                                   pinfeed_error *error) {
    if (offset <= file->size && size <= file->size - offset)
        return PINFEED_OK;
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "%s is truncated: it has %" PRIu64 " bytes, but should hold %" PRIu64
                   " from byte %" PRIu64 " on; copy or write it again",
                   file->path, file->size, size, offset);
}

pinfeed_status pf_file_check_whole(const pf_file *file, pinfeed_error *error) {
    while (file->whole)
        file = file->whole;
    if (!file->stored.data || !file->storage->calls->is_whole ||
        file->storage->calls->is_whole(&file->stored))
        return PINFEED_OK;
    return PF_FAIL(error, PINFEED_ERROR_IO,
                   "%s was truncated or changed while in use; leave files unchanged during a run",
                   file->path);
}

static pinfeed_status read_range(pf_file *file, uint64_t offset, void *bytes, size_t size,
                                 bool exactly, pinfeed_error *error) {
    PF_TRY(pf_file_check_range(file, offset, size, error));
    if (size == 0)
        return PINFEED_OK;
    PF_TRY(pf_progress_check(error));
    if (file->data) {
        memcpy(bytes, file->data + offset, size);
        return PINFEED_OK;
    }
    if (file->whole)
        return read_range(file->whole, file->start + offset, bytes, size, exactly, error);
    pinfeed_error cause;
    pinfeed_status status =
        file->fetched ? pf_fetched_file_read(file->fetched, offset, bytes, size, exactly, &cause)
                      : pf_storage_read(file->storage, &file->stored, offset, bytes, size, &cause);
    if (status == PINFEED_OK)
        return PINFEED_OK;
    pf_error_prefix(&cause, "cannot read %s at byte %" PRIu64, file->path, offset);
    pf_as_io_error(&cause);
    return pf_error_copy(error, &cause);
}

pinfeed_status pf_file_read(pf_file *file, uint64_t offset, void *bytes, size_t size,
                            pinfeed_error *error) {
    return read_range(file, offset, bytes, size, false, error);
}

pinfeed_status pf_file_read_exactly(pf_file *file, uint64_t offset, void *bytes, size_t size,
                                    pinfeed_error *error) {
    return read_range(file, offset, bytes, size, true, error);
}

pinfeed_status pf_file_view(pf_file *file, uint64_t offset, size_t size, const uint8_t **bytes,
                            void **copy, pinfeed_error *error) {
    *bytes = NULL;
    *copy = NULL;
    PF_TRY(pf_file_check_range(file, offset, size, error));
    if (file->data) {
        pf_file_expect(file, offset, size);
        *bytes = file->data + offset;
        return PINFEED_OK;
    }
    void *room = malloc(PF_MAX(size, 1));
    if (!room)
        return PF_NO_MEMORY(error);
    pinfeed_status status = pf_file_read(file, offset, room, size, error);
    if (status == PINFEED_OK)
        *bytes = *copy = room;
    else
        free(room);
    return status;
}

void pf_file_fault_in(const pf_file *file, uint64_t offset, size_t size) {
    if (file->data && pf_file_check_range(file, offset, size, NULL) == PINFEED_OK)
        pf_fault_in(file->data + offset, size);
}

pf_hint_use pf_file_hint_use(const pf_file *file) {
    if (file->whole)
        return pf_file_hint_use(file->whole);
    return file->storage ? pf_storage_hint_use(file->storage) : PF_HINTS_NEVER;
}

void pf_file_hint(pf_file *file, uint64_t offset, size_t size) {
    if (offset >= file->size || size == 0)
        return;
    size = PF_MIN(size, file->size - offset);
    if (file->whole)
        pf_file_hint(file->whole, file->start + offset, size);
    else if (file->fetched)
        pf_fetched_file_hint(file->fetched, offset, size);
    else if (file->storage && file->storage->calls->hint)
        file->storage->calls->hint(&file->stored, offset, size);
}

void pf_file_expect(pf_file *file, uint64_t offset, uint64_t size) {
    if (!file->data || pf_file_hint_use(file) != PF_HINTS_WHEN_COLD ||
        pf_file_check_range(file, offset, size, NULL) != PINFEED_OK)
        return;
    /* Headers must not count as rows, or a walk over them would end by loading the whole file. */
    if (size < LONG_RANGE)
        pf_ask_for_pages(file->data + offset, size);
    else
        pf_file_hint(file, offset, size);
}

void pf_skim_to(pf_skim *skim, uint64_t offset, uint64_t size) {
    uint64_t page = (offset + size - 1) / SKIM_PAGE, step = page - skim->page;
    if (!step)
        return;
    skim->page = page;
    skim->crowd += SHORT_STEP;
    skim->crowd = PF_MIN(skim->crowd - PF_MIN(skim->crowd, step), (uint64_t)2 * CROWDED);
    if (skim->crowd < CROWDED)
        pf_file_expect(skim->file, offset, size);
}

void pf_hints_add(pf_hints *hints, uint64_t offset, uint64_t size) {
    if (hints->end > hints->start && offset <= hints->end + NEIGHBOUR_GAP &&
        offset + size + NEIGHBOUR_GAP >= hints->start) {
        hints->start = PF_MIN(hints->start, offset);
        hints->end = PF_MAX(hints->end, offset + size);
        return;
    }
    pf_hints_flush(hints);
    hints->start = offset;
    hints->end = offset + size;
}

void pf_hints_flush(pf_hints *hints) {
    pf_file_hint(hints->file, hints->start, hints->end - hints->start);
    hints->start = hints->end = 0;
}

static uint64_t piece_offset(uint64_t size, uint64_t piece) {
    return size <= HASH_WHOLE_UP_TO
               ? piece * HASH_PIECE
               : (uint64_t)((__uint128_t)(size - HASH_PIECE) * piece / (HASH_PIECES - 1));
}

pinfeed_status pf_file_fingerprint(pf_file *file, uint64_t offset, uint64_t size, uint64_t *hash,
                                   pinfeed_error *error) {
    PF_TRY(pf_file_check_range(file, offset, size, error));
    *hash = pf_derive(*hash, size);
    bool whole = size <= HASH_WHOLE_UP_TO;
    uint64_t pieces = whole ? pf_divide_up(size, HASH_PIECE) : HASH_PIECES;
    for (uint64_t i = 0; i < pieces && pf_file_hint_use(file) == PF_HINTS_ALWAYS; i++)
        pf_file_hint(file, offset + piece_offset(size, i),
                     PF_MIN(size - piece_offset(size, i), HASH_PIECE));
    for (uint64_t i = 0; i < pieces; i++) {
        uint64_t at = piece_offset(size, i);
        uint8_t piece[HASH_PIECE];
        size_t length = PF_MIN(size - at, sizeof piece);
        if (!whole)
            pf_file_expect(file, offset + at, length);
        PF_TRY(pf_file_read(file, offset + at, piece, length, error));
        *hash = pf_hash_bytes(*hash, piece, length);
    }
    return PINFEED_OK;
}
