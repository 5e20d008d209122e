/* Memory from the budget that is kept until its owner ends. Pieces are cut from large slabs, which
 * can lie on huge pages. Safe on any thread. */
#ifndef PF_PIPELINE_SLABS_H
#define PF_PIPELINE_SLABS_H

#include "base/memory.h"

#include <pthread.h>

/* Only `held` is for the owner to read. */
typedef struct pf_slabs {
    _Atomic uint64_t held;
    pthread_mutex_t lock;
    struct pf_slab *list;
    uint8_t *room;
    _Atomic size_t room_left;
} pf_slabs;

#define PF_NO_SLABS ((pf_slabs){.lock = PTHREAD_MUTEX_INITIALIZER})

/* How a new slab is sized. */
typedef struct pf_slab_rule {
    uint64_t pieces; /* the most that may still be asked for, this one included */
    uint64_t spare;  /* of the budget, that it must leave */
} pf_slab_rule;

/* NULL if it does not fit. The first piece is aligned to 64, and the rest follow with no gaps. */
void *pf_slabs_take(pf_slabs *slabs, size_t size, pf_slab_rule rule, pf_budget *budget);
/* The bytes that are left, in the budget and in the last slab. */
uint64_t pf_slabs_room(pf_slabs *slabs, pf_budget *budget);
void pf_slabs_free(pf_slabs *slabs);

#endif
