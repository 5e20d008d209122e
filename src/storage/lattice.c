#include "storage/lattice.h"

#include "base/util.h"

#include <stdlib.h>
#include <string.h>

/* Reading over a gap of this size costs about as much as another system call. */
enum { WINDOW_BYTES = 64 << 10, WIDEST_GAP = 4096 };

void pf_lattice_add(pf_lattice *lattice, pf_lattice_axis axis) {
    if (axis.count == 1)
        return;
    if (!lattice->rank && axis.from_step == (int64_t)lattice->run &&
        axis.to_step == axis.from_step) {
        lattice->run *= (size_t)axis.count;
        return;
    }
    uint32_t at = lattice->rank++;
    for (; at && llabs(lattice->axes[at - 1].from_step) > llabs(axis.from_step); at--)
        lattice->axes[at] = lattice->axes[at - 1];
    lattice->axes[at] = axis;
}

pf_lattice pf_lattice_of(const pf_section *section, const int64_t *shape, const int64_t *strides,
                         size_t element_size) {
    pf_lattice lattice = {.run = element_size};
    int64_t packed_step = (int64_t)element_size, to_step = packed_step;
    for (uint32_t axis = section->ndim; axis--;) {
        int64_t from_step = strides ? strides[axis] : packed_step;
        pf_lattice_add(&lattice, (pf_lattice_axis){section->size[axis], from_step, to_step});
        lattice.from += section->start[axis] * from_step;
        packed_step *= shape[axis];
        to_step *= section->size[axis];
    }
    return lattice;
}

uint64_t pf_lattice_span(const pf_lattice *lattice) {
    uint64_t span = lattice->run;
    for (uint32_t i = 0; i < lattice->rank; i++)
        span += (uint64_t)((lattice->axes[i].count - 1) * lattice->axes[i].from_step);
    return span;
}

void pf_lattice_copy(const pf_lattice *lattice, const uint8_t *from, uint8_t *to) {
    pf_lattice_place at = {.from = lattice->from, .to = lattice->to};
    do
        memcpy(to + at.to, from + at.from, lattice->run);
    while (pf_lattice_next(lattice, &at));
}

typedef struct reading {
    pf_file *file;
    uint8_t *to;
    uint8_t window[WINDOW_BYTES];
} reading;

/* `part.from` is an offset in the file. */
static pinfeed_status read_part(reading *self, pf_lattice part, pinfeed_error *error) {
    if (!part.rank)
        return pf_file_read(self->file, (uint64_t)part.from, self->to + part.to, part.run, error);
    const pf_lattice_axis outer = part.axes[--part.rank];
    int64_t span = (int64_t)pf_lattice_span(&part), together = 1;
    if (span < WINDOW_BYTES && outer.from_step - span <= WIDEST_GAP)
        together += (WINDOW_BYTES - span) / PF_MAX(outer.from_step, 1);
    for (int64_t left = outer.count; left > 0; left -= together) {
        if (together == 1) {
            PF_TRY(read_part(self, part, error));
        } else {
            pf_lattice held = part;
            held.axes[held.rank++].count = PF_MIN(left, together);
            held.from = 0;
            PF_TRY(pf_file_read(self->file, (uint64_t)part.from, self->window,
                                pf_lattice_span(&held), error));
            pf_lattice_copy(&held, self->window, self->to);
        }
        part.from += together * outer.from_step;
        part.to += together * outer.to_step;
    }
    return PINFEED_OK;
}

pinfeed_status pf_lattice_read(const pf_lattice *lattice, pf_file *file, uint64_t offset,
                               uint8_t *to, pinfeed_error *error) {
    if (pf_file_data(file)) {
        pf_lattice_copy(lattice, pf_file_data(file) + offset, to);
        return PINFEED_OK;
    }
    reading self;
    self.file = file;
    self.to = to;
    pf_lattice whole = *lattice;
    whole.from += (int64_t)offset;
    return read_part(&self, whole, error);
}

void pf_lattice_hint(const pf_lattice *lattice, pf_file *file, uint64_t offset) {
    if (pf_file_hint_use(file) == PF_HINTS_NEVER)
        return;
    pf_hints ahead = {.file = file};
    pf_lattice_place at = {.from = lattice->from};
    do
        pf_hints_add(&ahead, offset + (uint64_t)at.from, lattice->run);
    while (pf_lattice_next(lattice, &at));
    pf_hints_flush(&ahead);
}
