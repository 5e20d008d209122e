#include "pipeline/index_store.h"

#include "base/random.h"
#include "base/util.h"
#include "pipeline/slabs.h"

#include <stdlib.h>

/* Finer checkpoints gain a few percent, which is not worth more than this in all. */
#define AMPLE_BYTES ((uint64_t)1800 * 1000 * 1000)
/* A budget that cannot give every image this much serves the first that come. */
enum { LEAST_ROOM = 256 };

typedef struct entry {
    uint64_t digest;
    uint32_t size;
    uint8_t bytes[];
} entry;

struct pf_index_store {
    pf_slabs slabs;
    size_t length;
    atomic_size_t unseen;
    const entry *_Atomic entries[];
};

/* Stands for a file that is being indexed, or that has no index. It is never read. */
static const entry none;

pf_index_store *pf_index_store_create(size_t length) {
    pf_index_store *store = calloc(1, sizeof *store + length * sizeof store->entries[0]);
    if (store) {
        store->slabs = PF_NO_SLABS;
        store->unseen = store->length = length;
    }
    return store;
}

void pf_index_store_destroy(pf_index_store *store) {
    if (store)
        pf_slabs_free(&store->slabs);
    free(store);
}

/* False if another call has had the image. */
static bool claim(pf_index_store *store, int64_t image, pf_budget *budget) {
    if (!atomic_compare_exchange_strong(&store->entries[image], &(const entry *){NULL}, &none))
        return false;
    store->unseen--;
    budget->images_to_index--;
    return true;
}

static size_t choose_room(pf_index_store *store, pf_budget *budget) {
    int64_t others = budget->images_to_index;
    uint64_t left = pf_slabs_room(&store->slabs, budget);
    uint64_t ample = PF_MAX(AMPLE_BYTES / PF_MAX(budget->images, 1), PF_USUAL_INDEX_BYTES);
    return PF_MIN(pf_clamp(left / (PF_MAX(others, 0) + 1), LEAST_ROOM, ample), left);
}

static pinfeed_status add(pf_index_store *store, int64_t image, pf_budget *budget,
                          pf_decoder **decoder, pf_decode_job *job, pinfeed_error *error) {
    size_t unseen = store->unseen + 1, room = choose_room(store, budget);
    pf_encoded made;
    PF_TRY(pf_image_index(decoder, job, room - PF_MIN(room, sizeof(entry) + _Alignof(entry)), &made,
                          error));
    size_t bytes = pf_round_up(offsetof(entry, bytes) + made.size, _Alignof(entry));
    entry *kept =
        made.size ? pf_slabs_take(&store->slabs, bytes, (pf_slab_rule){unseen, 0}, budget) : NULL;
    if (!kept)
        return PINFEED_OK;
    kept->digest = pf_digest(job->file.bytes, job->file.size);
    kept->size = (uint32_t)made.size;
    job->index = (pf_encoded){memcpy(kept->bytes, made.bytes, made.size), made.size, true};
    atomic_store_explicit(&store->entries[image], kept, memory_order_release);
    return PINFEED_OK;
}

pinfeed_status pf_index_store_fetch(pf_index_store *store, int64_t image, pf_budget *budget,
                                    pf_decoder **decoder, pf_decode_job *job,
                                    pinfeed_error *error) {
    const entry *found = atomic_load_explicit(&store->entries[image], memory_order_acquire);
    job->index = (pf_encoded){0};
    if (!found && budget && claim(store, image, budget))
        return add(store, image, budget, decoder, job, error);
    if (found && found != &none && found->digest == pf_digest(job->file.bytes, job->file.size))
        job->index = (pf_encoded){found->bytes, found->size, true};
    return PINFEED_OK;
}

void pf_index_store_pass(pf_index_store *store, int64_t image, pf_budget *budget) {
    claim(store, image, budget);
}

void pf_index_store_tally(pf_index_store *store, pf_index_tally *tally) {
    tally->images += store->length;
    tally->unseen += store->unseen;
    tally->bytes += store->slabs.held;
}
