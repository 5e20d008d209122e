/* Bytes in a storage or in memory, or a range of such. Safe on any thread. Errors name the path. */
#ifndef PF_STORAGE_FILE_H
#define PF_STORAGE_FILE_H

#include "storage/storage.h"

#include <pinfeed/format.h>

typedef pinfeed_file pf_file;

pinfeed_status pf_file_open(pf_storage *storage, const char *path, pinfeed_io io, pf_file **out,
                            pinfeed_error *error);
/* Takes over `bytes`, which came from malloc(), even on failure. `name` stands for the path. */
pinfeed_status pf_file_from_memory(const char *name, void *bytes, size_t size, pf_file **out,
                                   pinfeed_error *error);
/* The same for bytes that outlive the file, and that the caller frees. */
pinfeed_status pf_file_borrow(const char *name, const void *bytes, size_t size, pf_file **out,
                              pinfeed_error *error);
/* A range of a file, such as an archive's member, as a file of its own. */
pinfeed_status pf_file_slice(pf_file *file, uint64_t offset, uint64_t size, const char *name,
                             pf_file **out, pinfeed_error *error);
pf_file *pf_file_retain(pf_file *file);
void pf_file_release(pf_file *file);

const char *pf_file_path(const pf_file *file);
uint64_t pf_file_size(const pf_file *file);
/* All of the content, or NULL if the file is read rather than mapped. */
const uint8_t *pf_file_data(const pf_file *file);
/* Its size if it lives in memory, else 0. */
uint64_t pf_file_held_bytes(const pf_file *file);

/* The disk cache that it was opened with, borrowed; or NULL. */
pf_disk_cache *pf_file_disk_cache(const pf_file *file);
/* Tells this content from any other, without reading it. 0 if nothing does: the file lies in
 * memory, its storage gives no version, or it was written a moment ago. */
uint64_t pf_file_version(const pf_file *file);
/* Whether the disk cache could keep this many bytes that are fetched from files like this one. */
bool pf_file_can_keep(const pf_file *file, uint64_t bytes);

/* A range past the end is an error that says the file is truncated. */
pinfeed_status pf_file_check_range(const pf_file *file, uint64_t offset, uint64_t size,
                                   pinfeed_error *error);
/* A mapped file that was truncated may have given zeros. pf_source_read() asks this for you. */
pinfeed_status pf_file_check_whole(const pf_file *file, pinfeed_error *error);
pinfeed_status pf_file_read(pf_file *file, uint64_t offset, void *bytes, size_t size,
                            pinfeed_error *error);
/* The same, for a hop to a far place: a remote file is not read ahead, and nothing is kept. */
pinfeed_status pf_file_read_exactly(pf_file *file, uint64_t offset, void *bytes, size_t size,
                                    pinfeed_error *error);
/* A range in one piece. *copy is NULL if it needed no reading; else free it after use. */
pinfeed_status pf_file_view(pf_file *file, uint64_t offset, size_t size, const uint8_t **bytes,
                            void **copy, pinfeed_error *error);
/* Takes the page faults of a mapped range now, so that they count as reading, not as decoding. */
void pf_file_fault_in(const pf_file *file, uint64_t offset, size_t size);

pf_hint_use pf_file_hint_use(const pf_file *file);
/* The range will be read soon. */
void pf_file_hint(pf_file *file, uint64_t offset, size_t size);

/* The range is about to be read, though no hint announced it. A fault on a cold mapped file would
 * load the megabyte around it, so this asks for just the range. It costs a system call. */
void pf_file_expect(pf_file *file, uint64_t offset, uint64_t size);

/* pf_file_expect() for a walk from header to header. Where those lie so close that they are much of
 * the file, it leaves the kernel to read ahead. Start it with `{.file = file}`. */
typedef struct pf_skim {
    pf_file *file;
    uint64_t page;  /* of the last header */
    uint64_t crowd; /* rises with each short step, and falls with each long one */
} pf_skim;

void pf_skim_to(pf_skim *skim, uint64_t offset, uint64_t size);

/* Merges neighbouring ranges into one hint. Start it with `{.file = file}`. */
typedef struct pf_hints {
    pf_file *file;
    uint64_t start;
    uint64_t end;
} pf_hints;

void pf_hints_add(pf_hints *hints, uint64_t offset, uint64_t size);
void pf_hints_flush(pf_hints *hints);

/* Folds a range into *hash: all of it if it is small, else its size and evenly spread pieces. */
pinfeed_status pf_file_fingerprint(pf_file *file, uint64_t offset, uint64_t size, uint64_t *hash,
                                   pinfeed_error *error);

#endif
