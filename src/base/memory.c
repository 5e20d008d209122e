#include "base/memory.h"

#include "base/fetch.h"
#include "base/system.h"
#include "base/util.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

void *pf_alloc_aligned(size_t bytes) {
    void *memory;
    bool huge = bytes >= HUGE_PAGE;
    if (posix_memalign(&memory, huge ? HUGE_PAGE : PF_CACHE_LINE, PF_MAX(bytes, 1)) != 0)
        return NULL;
    if (huge)
        madvise(memory, bytes / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return memory;
}

void *pf_duplicate(const void *elements, size_t count, size_t element_size) {
    size_t bytes;
    void *copy = pf_multiply(count, element_size, &bytes) ? malloc(PF_MAX(bytes, 1)) : NULL;
    if (copy && bytes)
        memcpy(copy, elements, bytes);
    return copy;
}

uint64_t pf_default_budget(void) {
    return pf_available_memory("") / 4;
}

bool pf_budget_take(pf_budget *budget, uint64_t bytes) {
    uint64_t left = atomic_load(&budget->left);
    while (left >= bytes)
        if (atomic_compare_exchange_weak(&budget->left, &left, left - bytes))
            return true;
    return false;
}

void pf_budget_give_back(pf_budget *budget, uint64_t bytes) {
    atomic_fetch_add(&budget->left, bytes);
}
