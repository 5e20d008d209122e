/* Runs of bytes at regular steps, as a part of an array has them, and where each is to go. */
#ifndef PF_STORAGE_LATTICE_H
#define PF_STORAGE_LATTICE_H

#include "base/section.h"
#include "storage/file.h"

typedef struct pf_lattice_axis {
    int64_t count, from_step, to_step; /* the steps are in bytes */
} pf_lattice_axis;

/* Start it with `{.run = element_size}`. */
typedef struct pf_lattice {
    size_t run;
    int64_t from, to; /* of the first run */
    uint32_t rank;
    pf_lattice_axis axes[PINFEED_MAX_DIMS]; /* by rising `from_step` */
} pf_lattice;

/* Add an array's last axis first, so that runs which are neighbours on both sides become one. */
void pf_lattice_add(pf_lattice *lattice, pf_lattice_axis axis);
/* From a section of a row with these strides, or in C order for NULL, to packed elements. */
pf_lattice pf_lattice_of(const pf_section *section, const int64_t *shape, const int64_t *strides,
                         size_t element_size);
/* From the first run's start to the last one's end. No step may be negative. */
uint64_t pf_lattice_span(const pf_lattice *lattice);

/* A walk over the runs. Start it at the lattice's `from` and `to`. */
typedef struct pf_lattice_place {
    int64_t from, to;
    int64_t done[PINFEED_MAX_DIMS];
} pf_lattice_place;

/* False after the last run. */
static inline bool pf_lattice_next(const pf_lattice *lattice, pf_lattice_place *at) {
    for (uint32_t i = 0; i < lattice->rank; i++) {
        const pf_lattice_axis *axis = &lattice->axes[i];
        bool goes_on = ++at->done[i] < axis->count;
        int64_t steps = goes_on ? 1 : 1 - axis->count;
        at->from += steps * axis->from_step;
        at->to += steps * axis->to_step;
        if (goes_on)
            return true;
        at->done[i] = 0;
    }
    return false;
}

void pf_lattice_copy(const pf_lattice *lattice, const uint8_t *from, uint8_t *to);
/* The same from a file, in which the runs count from `offset`. Close runs share a read. Only a
 * file that is mapped or in memory may have negative steps. */
pinfeed_status pf_lattice_read(const pf_lattice *lattice, pf_file *file, uint64_t offset,
                               uint8_t *to, pinfeed_error *error);
void pf_lattice_hint(const pf_lattice *lattice, pf_file *file, uint64_t offset);

#endif
