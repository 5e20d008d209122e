/* Owns the process's mappings, and chooses how a cold one is loaded.
 *
 * A disk gives a file several times faster in pieces of 2 MiB than row by row, and pieces that are
 * huge pages spare each shuffled row a miss in the TLB. But a batch that loads pieces waits for
 * most of the file, and a piece that is evicted costs a thousand rows. So a file loads by rows
 * until those have cost a small share of what all of it would. Then it loads in pieces, only once,
 * and only if it is among the process's first 2 GiB. */
#include "storage/mapping.h"

#include "base/memory.h"
#include "base/system.h"
#include "base/util.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

/* Linux allows a process 65,530 mappings by default. */
enum { MOST_MAPPINGS = 32768, SMALLEST_PAGE = 4096 };
/* Random rows miss one piece in 3,000 after this many asks for each. */
enum { PIECE_BYTES = 2 << 20, ASKS_FOR_EACH_PIECE = 8, FEWEST_PIECES = 8 };
/* Asking for a row takes as long as 32 KiB more of a piece would. */
enum { ASK_COST = 32 << 10, ROW_SHARE = 16 };
#define MOST_BYTES_IN_PIECES ((uint64_t)2 << 30)
/* The faults of a longer range read ahead by themselves. */
#define LONGEST_ASK (64 * PF_MIB)
/* Page tables grow to 1/512 of what is mapped, and stay: 32 MiB for this much. */
#define ALWAYS_MAPPED_BYTES ((uint64_t)16 << 30)
enum { MOST_MEMORIES_MAPPED = 4 };

#ifndef MADV_PAGEOUT /* Linux 5.4 */
#define MADV_PAGEOUT 21
#endif

static atomic_size_t mappings;
static _Atomic uint64_t mapped_bytes, bytes_in_pieces;

/* What memory cannot hold comes from the disk in every epoch, so a system call adds little. */
bool pf_mapping_pays(uint64_t size) {
    static _Atomic uint64_t memory;
    uint64_t total = mapped_bytes + size;
    if (total <= ALWAYS_MAPPED_BYTES)
        return true;
    if (!memory)
        memory = pf_total_memory("");
    return size <= memory && total <= MOST_MEMORIES_MAPPED * memory;
}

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
    pf_ask_for_pages(mapping->data + at, 1);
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
    *mapping = (pf_mapping){.data = data, .size = size};
    atomic_fetch_add(&mapped_bytes, size);
    place_sentinel(mapping);
    return true;
}

void pf_mapping_close(pf_mapping *mapping) {
    munmap((void *)mapping->data, mapping->size);
    atomic_fetch_sub(&mappings, 1);
    atomic_fetch_sub(&mapped_bytes, mapping->size);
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

void pf_ask_for_pages(const uint8_t *data, uint64_t size) {
    const uint8_t *end = data + size;
    data -= (uintptr_t)data % (uintptr_t)sysconf(_SC_PAGESIZE);
    for (; size && data < end; data += PF_MIN(end - data, PF_AHEAD_STEP))
        madvise((void *)data, (size_t)PF_MIN(end - data, PF_AHEAD_STEP), MADV_WILLNEED);
}

/* A piece cannot become a huge page while rows that were loaded earlier lie in it. So if those are
 * few, they go. Linux says that every page is present, and so nothing goes, if the process neither
 * owns the file nor may write it. */
static void clear_piece(uint8_t *piece) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), count = PIECE_BYTES / page, present = 0;
    unsigned char pages[PIECE_BYTES / SMALLEST_PAGE];
    if (mincore(piece, PIECE_BYTES, pages) != 0)
        return;
    for (size_t i = 0; i < count; i++)
        present += pages[i] & 1;
    if (!present || present > count / 4)
        return;
    /* Only mapped pages can be paged out. The second advice frees their page table. */
    for (size_t i = 0; i < count; i++)
        pf_fault_in(piece + i * page, pages[i] & 1);
    madvise(piece, PIECE_BYTES, MADV_PAGEOUT);
    madvise(piece, PIECE_BYTES, MADV_DONTNEED);
}

static void turn_to_pieces(pf_mapping *mapping) {
    uint64_t pieces = mapping->size / PIECE_BYTES;
    mapping->in_pieces = true;
    mapping->piece_asks = (int64_t)(pieces * ASKS_FOR_EACH_PIECE);
    /* Backwards, since another thread's fault loads the following piece too. */
    while (pieces--)
        clear_piece((uint8_t *)mapping->data + pieces * PIECE_BYTES);
}

/* True for the one range that uses up the share. */
static bool count_row(pf_mapping *mapping, uint64_t size) {
    uint64_t share = mapping->size / ROW_SHARE, cost = size + ASK_COST;
    if (mapping->row_cost > share)
        return false;
    uint64_t before = atomic_fetch_add(&mapping->row_cost, cost);
    return before <= share && before + cost > share;
}

void pf_mapping_read_ahead(pf_mapping *mapping, uint64_t offset, uint64_t end) {
    if (count_row(mapping, end - offset) && ask_for_pieces(mapping))
        turn_to_pieces(mapping);
    uint64_t size = PF_MIN(end - offset, LONGEST_ASK);
    int64_t asks = mapping->piece_asks > 0 ? atomic_fetch_sub(&mapping->piece_asks, 1) : 0;
    /* Only a fault loads a huge page. */
    (asks > 0 ? pf_fault_in : pf_ask_for_pages)(mapping->data + offset, size);
    if (asks == 1)
        madvise((void *)mapping->data, mapping->size, MADV_NOHUGEPAGE);
}
