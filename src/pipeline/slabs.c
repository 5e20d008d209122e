#include "pipeline/slabs.h"

#include "base/util.h"

#include <stdlib.h>

#define SMALLEST_SLAB PF_MIB
#define LARGEST_SLAB (64 * PF_MIB)

typedef struct pf_slab {
    struct pf_slab *next;
    _Alignas(64) uint8_t bytes[];
} pf_slab;

/* A slab holds whole pieces of this size, so pieces of one size leave no remainder. */
static bool add_slab(pf_slabs *slabs, size_t size, pf_slab_rule rule, pf_budget *budget) {
    uint64_t pieces =
        pf_clamp(pf_clamp(slabs->held, SMALLEST_SLAB, LARGEST_SLAB) / size, 1, rule.pieces);
    while (pieces && !pf_budget_take(budget, sizeof(pf_slab) + pieces * size + rule.spare))
        pieces /= 2;
    if (!pieces)
        return false;
    size_t bytes = sizeof(pf_slab) + pieces * size;
    pf_slab *fresh = pf_alloc_aligned(bytes);
    pf_budget_give_back(budget, rule.spare + (fresh ? 0 : bytes));
    if (!fresh)
        return false;
    slabs->held += bytes;
    fresh->next = slabs->list;
    slabs->list = fresh;
    slabs->room = fresh->bytes;
    slabs->room_left = pieces * size;
    return true;
}

void *pf_slabs_take(pf_slabs *slabs, size_t size, pf_slab_rule rule, pf_budget *budget) {
    void *piece = NULL;
    pthread_mutex_lock(&slabs->lock);
    if (size <= slabs->room_left || add_slab(slabs, size, rule, budget)) {
        piece = slabs->room;
        slabs->room += size;
        slabs->room_left -= size;
    }
    pthread_mutex_unlock(&slabs->lock);
    return piece;
}

uint64_t pf_slabs_room(pf_slabs *slabs, pf_budget *budget) {
    return budget->left + slabs->room_left;
}

void pf_slabs_free(pf_slabs *slabs) {
    for (pf_slab *next; slabs->list; slabs->list = next) {
        next = slabs->list->next;
        free(slabs->list);
    }
}
