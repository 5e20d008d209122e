/* The units in which a remote file is fetched and kept. */
#ifndef PF_STORAGE_PAGES_H
#define PF_STORAGE_PAGES_H

#include "base/util.h"

/* Pages are small, so that a rank fetches little of its neighbours' samples. No request reaches
 * from one region into the next, so a long range becomes many requests at once. */
enum { PF_PAGE = 1024, PF_REGION_PAGES = 1024, PF_REGION = PF_PAGE * PF_REGION_PAGES };

/* Some pages of one region, by their numbers in the file. */
typedef struct pf_pages {
    uint64_t first;
    uint64_t end;
} pf_pages;

static inline pf_pages pf_pages_of(uint64_t offset, uint64_t size) {
    return (pf_pages){offset / PF_PAGE, pf_divide_up(offset + size, PF_PAGE)};
}

/* Any pages of one region. */
typedef struct pf_page_set {
    uint64_t words[PF_REGION_PAGES / 64];
} pf_page_set;

static inline bool pf_has_page(const pf_page_set *set, uint64_t page) {
    return set->words[page % PF_REGION_PAGES / 64] >> page % 64 & 1;
}

static inline void pf_add_page(pf_page_set *set, uint64_t page) {
    set->words[page % PF_REGION_PAGES / 64] |= (uint64_t)1 << page % 64;
}

static inline void pf_set_pages(pf_page_set *set, pf_pages pages, bool value) {
    for (uint64_t page = pages.first, count; page < pages.end; page += count) {
        count = PF_MIN(pages.end - page, 64 - page % 64);
        uint64_t mask = UINT64_MAX >> (64 - count) << page % 64;
        uint64_t *word = &set->words[page % PF_REGION_PAGES / 64];
        *word = value ? *word | mask : *word & ~mask;
    }
}

/* The first of the pages that is in the set, or is not, as `value` says; else their end. */
static inline uint64_t pf_find_page(const pf_page_set *set, pf_pages pages, bool value) {
    while (pages.first < pages.end && pf_has_page(set, pages.first) != value)
        pages.first++;
    return pages.first;
}

#endif
