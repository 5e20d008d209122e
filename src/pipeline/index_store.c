/* In the disk cache, the images are in pages. A worker that needs an index first loads its page,
 * and the same step writes what is new here, so ranks merge what they have made. */
#include "pipeline/index_store.h"

#include "base/random.h"
#include "base/thread.h"
#include "base/util.h"
#include "pipeline/slabs.h"

#include <stdlib.h>
#include <unistd.h>

/* Finer checkpoints gain a few percent, which is not worth more than this in all. */
#define AMPLE_BYTES ((uint64_t)1800 * 1000 * 1000)
/* A budget that cannot give every image this much serves the first that come. */
enum { LEAST_ROOM = 256 };

/* Each image of a shuffled first batch loads a page, so they are small. */
enum { PAGE_IMAGES = 256 };
/* Less is indexed within a few milliseconds. */
#define LEAST_KEPT_FILE_BYTES (2 * PF_MIB)
/* A page waits between exchanges, so that together they take a hundredth of one thread's time. */
#define LEAST_PAUSE (5 * PF_SECOND)
enum { PAUSE_FACTOR = 100 };
/* Ranks end together, and each holds a page's claim for a millisecond or so. */
enum { SAVING_ROUNDS = 200, ROUND_MICROSECONDS = 5000 };

/* As it lies in a page, which has one for each image, though its size may be 0. */
typedef struct entry {
    uint64_t digest;
    uint32_t size;
    uint16_t room; /* that it was made in, as far as this can say */
    uint16_t is_loaded;
    uint8_t bytes[];
} entry;

typedef struct page {
    _Atomic uint64_t due;   /* the time of its next exchange; PF_NEVER during one */
    _Atomic uint32_t fresh; /* its entries that were made since the last */
    _Atomic uint32_t seen;
} page;

struct pf_index_store {
    pf_slabs slabs;
    size_t length;
    atomic_size_t unseen;
    pf_shelf shelf;
    page *pages;                 /* NULL without a cache */
    _Atomic uint64_t file_bytes; /* that have been indexed */
    atomic_bool has_fresh;
    const entry *_Atomic entries[];
};

/* Stands for a file that is being indexed, or that has no index. */
static const entry none;

static size_t count_pages(const pf_index_store *store) {
    return pf_divide_up(store->length, PAGE_IMAGES);
}

static size_t count_images(const pf_index_store *store, size_t number) {
    return PF_MIN(store->length - number * PAGE_IMAGES, PAGE_IMAGES);
}

static size_t entry_bytes(size_t index_bytes) {
    return pf_round_up(sizeof(entry) + index_bytes, _Alignof(entry));
}

pf_index_store *pf_index_store_create(size_t length, pf_shelf shelf) {
    pf_index_store *store = calloc(1, sizeof *store + length * sizeof store->entries[0]);
    if (!store)
        return NULL;
    store->slabs = PF_NO_SLABS;
    store->unseen = store->length = length;
    store->shelf = shelf;
    if (!shelf.cache || (store->pages = calloc(count_pages(store), sizeof *store->pages)))
        return store;
    free(store);
    return NULL;
}

void pf_index_store_destroy(pf_index_store *store) {
    if (store) {
        pf_slabs_free(&store->slabs);
        free(store->pages);
    }
    free(store);
}

/* False if another call has had the image. */
static bool claim(pf_index_store *store, size_t image, pf_budget *budget) {
    if (!atomic_compare_exchange_strong(&store->entries[image], &(const entry *){NULL}, &none))
        return false;
    store->unseen--;
    budget->images_to_index--;
    if (store->pages)
        store->pages[image / PAGE_IMAGES].seen++;
    return true;
}

static size_t choose_room(pf_index_store *store, pf_budget *budget) {
    int64_t others = budget->images_to_index;
    uint64_t left = pf_slabs_room(&store->slabs, budget);
    uint64_t ample = PF_MAX(AMPLE_BYTES / PF_MAX(budget->images, 1), PF_USUAL_INDEX_BYTES);
    return PF_MIN(pf_clamp(left / (PF_MAX(others, 0) + 1), LEAST_ROOM, ample), left);
}

/* For an image that has been claimed. NULL if the budget has no room. */
static const entry *publish(pf_index_store *store, size_t image, const entry *head,
                            const uint8_t *bytes, pf_budget *budget) {
    size_t size = entry_bytes(head->size);
    entry *kept = pf_slabs_take(&store->slabs, size, (pf_slab_rule){store->unseen + 1, 0}, budget);
    if (!kept)
        return NULL;
    *kept = *head;
    memset(mempcpy(kept->bytes, bytes, head->size), 0, size - sizeof *head - head->size);
    atomic_store_explicit(&store->entries[image], kept, memory_order_release);
    return kept;
}

/* Exchanging pages with the disk cache. */

/* Sets each image's entry, all of them to `none` unless the page is sound. */
static void split_page(const pf_bytes *blob, size_t count, const entry **entries) {
    size_t at = 0, found = 0;
    for (; found < count && at + sizeof(entry) <= blob->size; found++) {
        entries[found] = (const entry *)((const char *)blob->data + at);
        at += entry_bytes(entries[found]->size);
    }
    for (size_t i = 0; i < count && (found < count || at != blob->size); i++)
        entries[i] = &none;
}

/* One that is too large for this budget, or far coarser than it allows, is made again. */
static void adopt(pf_index_store *store, size_t image, const entry *theirs, pf_budget *budget) {
    if (!theirs->size || store->entries[image])
        return;
    size_t room = choose_room(store, budget);
    bool is_coarse = theirs->room < PF_USUAL_INDEX_BYTES && room >= (size_t)2 * theirs->room;
    if (!is_coarse && entry_bytes(theirs->size) <= room + room / 2 && claim(store, image, budget))
        publish(store, image, &(entry){theirs->digest, theirs->size, theirs->room, true},
                theirs->bytes, budget);
}

static void write_page(pf_index_store *store, size_t number, pf_cache_key key,
                       const entry **entries) {
    size_t count = count_images(store, number), size = 0;
    bool has_news = false;
    for (size_t i = 0; i < count; i++) {
        const entry *own = store->entries[number * PAGE_IMAGES + i];
        if (own && own->size && !own->is_loaded &&
            (own->digest != entries[i]->digest || own->size > entries[i]->size ||
             own->room > 2 * entries[i]->room)) {
            entries[i] = own;
            has_news = true;
        }
        size += entry_bytes(entries[i]->size);
    }
    char *merged = has_news ? malloc(size) : NULL, *end = merged;
    for (size_t i = 0; merged && i < count; i++)
        end = mempcpy(end, entries[i], entry_bytes(entries[i]->size));
    if (merged)
        pf_disk_cache_put(store->shelf.cache, key, merged, size);
    free(merged);
}

/* Writes what is new here, and with a budget loads what is new there. False if the page is busy. */
static bool exchange(pf_index_store *store, size_t number, pf_budget *budget) {
    page *self = &store->pages[number];
    uint64_t due = atomic_exchange(&self->due, PF_NEVER), began = pf_now();
    if (due == PF_NEVER)
        return false;
    pf_cache_key key = pf_key_with_number(store->shelf.key, number);
    pf_cache_claim claim;
    bool would_write = self->fresh && store->file_bytes >= LEAST_KEPT_FILE_BYTES;
    bool writes = would_write && pf_disk_cache_claim(store->shelf.cache, key, &claim);
    pf_bytes blob = {0};
    const entry *entries[PAGE_IMAGES];
    size_t count = count_images(store, number);
    if ((budget || writes) && pf_disk_cache_get(store->shelf.cache, key, &blob))
        store->file_bytes += LEAST_KEPT_FILE_BYTES; /* it was worth keeping once */
    split_page(&blob, count, entries);
    for (size_t i = 0; budget && i < count; i++)
        adopt(store, number * PAGE_IMAGES + i, entries[i], budget);
    if (writes) {
        self->fresh = 0;
        write_page(store, number, key, entries);
        pf_disk_cache_end_claim(&claim);
    }
    free(blob.data);
    uint64_t pause = (pf_now() - began) * count_pages(store) * PAUSE_FACTOR;
    self->due = began + PF_MAX(pause, LEAST_PAUSE);
    return writes == would_write;
}

void pf_index_store_save(pf_index_store *store) {
    if (!store->pages || !atomic_exchange(&store->has_fresh, false))
        return;
    bool is_done = false;
    for (int round = 0; !is_done && round < SAVING_ROUNDS; round++) {
        if (round)
            usleep(ROUND_MICROSECONDS);
        is_done = true;
        for (size_t number = 0; number < count_pages(store); number++)
            is_done &= !store->pages[number].fresh || exchange(store, number, NULL);
    }
}

/* Making and finding indexes. */

static pinfeed_status add(pf_index_store *store, size_t image, pf_budget *budget,
                          pf_decoder **decoder, pf_decode_job *job, pinfeed_error *error) {
    size_t room = choose_room(store, budget);
    pf_encoded made;
    PF_TRY(pf_image_index(decoder, job, room - PF_MIN(room, entry_bytes(1)), &made, error));
    if (!made.size)
        return PINFEED_OK;
    entry head = {pf_digest(job->file.bytes, job->file.size), (uint32_t)made.size,
                  (uint16_t)PF_MIN(room, UINT16_MAX), false};
    const entry *kept = publish(store, image, &head, made.bytes, budget);
    if (!kept)
        return PINFEED_OK;
    job->index = (pf_encoded){kept->bytes, kept->size, true};
    if (store->pages) {
        size_t number = image / PAGE_IMAGES;
        store->pages[number].fresh++;
        store->file_bytes += job->file.size;
        store->has_fresh = true;
        /* A process may end without a word, so a page that has just become whole does not wait. */
        if (store->pages[number].seen == count_images(store, number) &&
            store->pages[number].fresh > count_images(store, number) / 8)
            exchange(store, number, NULL);
    }
    return PINFEED_OK;
}

pinfeed_status pf_index_store_fetch(pf_index_store *store, int64_t index, pf_budget *budget,
                                    pf_decoder **decoder, pf_decode_job *job,
                                    pinfeed_error *error) {
    size_t image = (size_t)index;
    job->index = (pf_encoded){0};
    if (!pf_image_codec_at(job->header.codec)->index) {
        pf_index_store_pass(store, index, budget);
        return PINFEED_OK;
    }
    const page *own = store->pages && budget ? &store->pages[image / PAGE_IMAGES] : NULL;
    if (own && (own->fresh || !store->entries[image]) && pf_now() >= own->due)
        exchange(store, image / PAGE_IMAGES, budget);
    const entry *found = atomic_load_explicit(&store->entries[image], memory_order_acquire);
    if (!found)
        return budget && claim(store, image, budget)
                   ? add(store, image, budget, decoder, job, error)
                   : PINFEED_OK;
    if (found->size && found->digest == pf_digest(job->file.bytes, job->file.size))
        job->index = (pf_encoded){found->bytes, found->size, true};
    else if (found->is_loaded && budget &&
             atomic_compare_exchange_strong(&store->entries[image], &found, &none))
        return add(store, image, budget, decoder, job, error);
    return PINFEED_OK;
}

void pf_index_store_pass(pf_index_store *store, int64_t image, pf_budget *budget) {
    if (budget)
        claim(store, (size_t)image, budget);
}

void pf_index_store_tally(pf_index_store *store, pf_index_tally *tally) {
    tally->images += store->length;
    tally->unseen += store->unseen;
    tally->bytes += store->slabs.held;
}
