/* A disk gives a file several times faster in pieces of 2 MiB than row by row, and pieces that
 * are huge pages spare each shuffled row a miss in the TLB. But the first batches then wait for
 * the whole file, and a piece that is evicted costs a thousand rows. So only the process's first
 * 2 GiB load that way, and each file only once. */
#include "storage/mapping.h"

#include "base/memory.h"
#include "base/util.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

/* Linux allows a process 65,530 mappings by default. */
enum { MOST_MAPPINGS = 32768, SMALLEST_PAGE = 4096 };
/* Random rows miss one piece in 3,000 after this many asks for each. */
enum { PIECE_BYTES = 2 << 20, ASKS_FOR_EACH_PIECE = 8, FEWEST_PIECES = 8 };
#define MOST_BYTES_IN_PIECES ((uint64_t)2 << 30)

static atomic_size_t mappings;
static _Atomic uint64_t bytes_in_pieces;

/* Linux before 5.18 accepts the advice, and ignores it. */
bool pf_mapping_has_pieces(void) {
    struct utsname system;
    if (uname(&system) != 0)
        return false;
    char *rest;
    long major = strtol(system.release, &rest, 10);
    return major > 5 || (major == 5 && *rest && strtol(rest + 1, NULL, 10) >= 18);
}

static bool ask_for_pieces(const pf_mapping *mapping) {
    if (mapping->size < (uint64_t)FEWEST_PIECES * PIECE_BYTES || !pf_mapping_has_pieces())
        return false;
    uint64_t total = atomic_fetch_add(&bytes_in_pieces, mapping->size) + mapping->size;
    if (total <= MOST_BYTES_IN_PIECES && total <= pf_default_budget() &&
        madvise((void *)mapping->data, mapping->size, MADV_HUGEPAGE) == 0)
        return true;
    atomic_fetch_sub(&bytes_in_pieces, mapping->size);
    return false;
}

/* After a truncation, the rest of the page that holds the new end reads as zeros, with no signal.
 * The sentinel is then zero too, or on a page that raises SIGBUS. */
static void place_sentinel(pf_mapping *mapping) {
    uint64_t at = mapping->size - 1, first = at - at % (uint64_t)sysconf(_SC_PAGESIZE);
    while (at > first && !mapping->data[at])
        at--;
    mapping->sentinel = at;
    mapping->sentinel_is_set = mapping->data[at] != 0;
}

bool pf_mapping_is_whole(const pf_mapping *mapping) {
#ifndef __SANITIZE_THREAD__ /* which has no fences */
    atomic_thread_fence(memory_order_acquire);
#endif
    return ((const volatile uint8_t *)mapping->data)[mapping->sentinel] ||
           !mapping->sentinel_is_set;
}

bool pf_mapping_open(pf_mapping *mapping, int descriptor, uint64_t size) {
    if (!pf_take_one(&mappings, MOST_MAPPINGS))
        return false;
    void *data = mmap(NULL, size, PROT_READ, MAP_SHARED, descriptor, 0);
    if (data == MAP_FAILED) {
        atomic_fetch_sub(&mappings, 1);
        return false;
    }
    mapping->data = data;
    mapping->size = size;
    place_sentinel(mapping);
    mapping->in_pieces = ask_for_pieces(mapping);
    atomic_init(&mapping->piece_asks,
                mapping->in_pieces ? (int64_t)(size / PIECE_BYTES * ASKS_FOR_EACH_PIECE) : 0);
    return true;
}

void pf_mapping_close(pf_mapping *mapping) {
    munmap((void *)mapping->data, mapping->size);
    atomic_fetch_sub(&mappings, 1);
    if (mapping->in_pieces)
        atomic_fetch_sub(&bytes_in_pieces, mapping->size);
}

void pf_fault_in(const uint8_t *data, uint64_t size) {
    const volatile uint8_t *bytes = data;
    for (uint64_t at = 0; at < size; at += SMALLEST_PAGE)
        (void)bytes[at];
    if (size)
        (void)bytes[size - 1];
}

void pf_mapping_read_ahead(pf_mapping *mapping, uint64_t offset, uint64_t end) {
    int64_t asks = mapping->piece_asks > 0 ? atomic_fetch_sub(&mapping->piece_asks, 1) : 0;
    if (asks > 0) {
        /* Only a fault loads a huge page. */
        pf_fault_in(mapping->data + offset, end - offset);
        if (asks == 1)
            madvise((void *)mapping->data, mapping->size, MADV_NOHUGEPAGE);
        return;
    }
    offset -= offset % (uint64_t)sysconf(_SC_PAGESIZE);
    for (; offset < end; offset += PF_AHEAD_STEP)
        madvise((void *)(mapping->data + offset), PF_MIN(end - offset, PF_AHEAD_STEP),
                MADV_WILLNEED);
}
