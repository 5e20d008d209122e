/* The process's fetches: a queue of them, the threads that make them, and the memory in which their
 * bytes wait to be read. It knows nothing of storages or of the disk cache.
 *
 * No two fetches of one origin share a page. A reader never depends on the threads: it makes a
 * fetch that it finds still queued. Safe on any thread and across fork(). */
#ifndef PF_STORAGE_FETCH_POOL_H
#define PF_STORAGE_FETCH_POOL_H

#include "base/bytes.h"
#include "base/error.h"
#include "storage/pages.h"

/* What one fetch is for, and what it brought. */
typedef struct pf_piece {
    pf_pages pages;   /* for a whole file, one number that stands for its path */
    const char *path; /* of a whole file; else NULL */
    void *bytes;      /* from malloc(); a fetch of a whole region may be given some */
    size_t size;
    uint64_t version;
    bool is_on_disk;
} pf_piece;

/* Where pieces come from. It stays in place from pf_origin_begin() to pf_origin_end(). */
typedef struct pf_origin {
    /* Sets the piece's bytes. PINFEED_ERROR_DATA for a whole file is kept for its reader. */
    pinfeed_status (*fetch)(struct pf_origin *origin, pf_piece *piece, pinfeed_error *error);
    /* Follows a fetch that was not from the disk, while readers have the piece already. Whether it
     * is on the disk now. */
    bool (*store)(struct pf_origin *origin, const pf_piece *piece);
    uint64_t memory_limit; /* of the whole pool, while it fetches from here */

    pf_bytes fetches; /* the pool's own, sorted */
    size_t usual_size;
} pf_origin;

void pf_origin_begin(pf_origin *origin);
/* Ends its fetches, and with the last origin the threads. Nobody may be reading from it. */
void pf_origin_end(pf_origin *origin);

typedef struct pf_wish {
    pf_pages pages;
    const char *path;           /* is copied */
    const pf_page_set *on_disk; /* pages to leave out, or NULL */
    uint64_t widest_gap;        /* that may be fetched too, to join a queued neighbour */
    bool is_urgent;             /* the caller takes the first page next */
} pf_wish;

/* The pages will be read soon. True if all of them are in the pool, or on their way. */
bool pf_pool_expect(pf_origin *origin, pf_pages pages);
/* Queues those that are not. False when out of memory, or if too many are queued. */
bool pf_pool_wish(pf_origin *origin, const pf_wish *wish);

/* Waits for the piece with the first of the pages, which count as read as far as it reaches. If
 * there is none, *piece is NULL and pages->end is cut back to where the next one begins. */
pinfeed_status pf_pool_take(pf_origin *origin, pf_pages *pages, const pf_piece **piece,
                            pinfeed_error *error);
void pf_pool_give_back(const pf_piece *piece);
/* When the fetch of the page ended, well or not, by pf_now(); 0 if the pool has no such result. */
uint64_t pf_pool_arrival(pf_origin *origin, uint64_t page);

/* One who hints, such as a loader. */
typedef struct pf_hinter {
    bool reads_a_share; /* other ranks read the rest, so gaps between its ranges are waste */
} pf_hinter;

/* The calling thread's wishes are the hinter's from now on. NULL undoes that. */
void pf_hint_as(const pf_hinter *hinter);
const pf_hinter *pf_current_hinter(void);
/* It will not read what it wished for. With `is_final`, its fetches under way end too. */
void pf_forget_hints(const pf_hinter *hinter, bool is_final);
/* The nanoseconds that the calling thread has waited for fetches so far. */
uint64_t pf_fetch_wait(void);

#endif
