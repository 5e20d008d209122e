/* A read-only mapping of a whole file. Any thread may use it. */
#ifndef PF_STORAGE_MAPPING_H
#define PF_STORAGE_MAPPING_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* The kernel cuts a request for read-ahead down to its window, which may be this small. */
enum { PF_AHEAD_STEP = 128 << 10 };

typedef struct pf_mapping {
    const uint8_t *data;
    uint64_t size;
    uint64_t sentinel; /* the last page's last byte that is not zero, else its first */
    bool sentinel_is_set;
    _Atomic uint64_t row_cost;  /* of the asks that were answered row by row */
    atomic_bool in_pieces;      /* it was asked to load in huge pages */
    _Atomic int64_t piece_asks; /* left, before it goes back to loading rows */
} pf_mapping;

/* Whether mapping one more file of this size is better than reading it. */
bool pf_mapping_pays(uint64_t size);
/* False if the system refuses, or the process has too many. `size` is not 0. */
bool pf_mapping_open(pf_mapping *mapping, int descriptor, uint64_t size);
void pf_mapping_close(pf_mapping *mapping);

/* False, or SIGBUS, if the file has lost content since it was mapped. Ask after reading it. */
bool pf_mapping_is_whole(const pf_mapping *mapping);

/* Whether the kernel can load a file in huge pages. */
bool pf_mapping_has_pieces(void);

/* These take a range within the mapping. The first returns once it is in memory. The second asks
 * for its pages and no others. The third may load whole pieces, once many ranges were asked for. */
void pf_fault_in(const uint8_t *data, uint64_t size);
void pf_ask_for_pages(const uint8_t *data, uint64_t size);
void pf_mapping_read_ahead(pf_mapping *mapping, uint64_t offset, uint64_t end);

#endif
