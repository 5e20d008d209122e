/* Guarded memory and seeded values. */
#ifndef TESTS_TRANSFORMS_SUPPORT_H
#define TESTS_TRANSFORMS_SUPPORT_H

#include "support/check.h"

#include "base/random.h"
#include "base/util.h"

#include <sys/mman.h>
#include <unistd.h>

enum { CANARY = 0xa5 };

/* Bytes with canaries around them, and soon after them a page that faults. */
typedef struct guarded {
    unsigned char *bytes;
    size_t size;
    unsigned char *mapping;
    size_t usable;
} guarded;

/* With no gap, even a read past the end faults. */
static inline guarded guard(size_t size, size_t gap) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), usable = pf_round_up(size + gap + 64, page);
    unsigned char *mapping =
        mmap(NULL, usable + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(mapping != MAP_FAILED && mprotect(mapping + usable, page, PROT_NONE) == 0);
    memset(mapping, CANARY, usable);
    return (guarded){mapping + usable - gap - size, size, mapping, usable};
}

static inline void check_and_free(guarded *memory) {
    for (unsigned char *at = memory->bytes - 64; at < memory->bytes; at++)
        require(*at == CANARY);
    for (unsigned char *at = memory->bytes + memory->size; at < memory->mapping + memory->usable;
         at++)
        require(*at == CANARY);
    munmap(memory->mapping, memory->usable + (size_t)sysconf(_SC_PAGESIZE));
}

#define ONE_OF(random, array) ((array)[pf_random_below(random, PF_COUNT(array))])

static inline bool one_in(pf_random *random, uint64_t chances) {
    return pf_random_below(random, chances) == 0;
}

#endif
