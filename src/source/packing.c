#include "source/packing.h"

#include "base/progress.h"
#include "base/random.h"
#include "base/util.h"

#include <stdlib.h>

enum {
    MEASURED_AT_ONCE = 1024,
    /* The smallest window, which each of the later tries makes four times as large. */
    LEAST_DOCUMENTS = 256,
    LEAST_ROWS = 64,
    SIZES_TRIED = 3,
    MOST_DOCUMENTS = 1 << 20,
    WINDOWS_TRIED = 256,
    SPREAD_RUN = 8 /* neighbours, whose lengths share a cache line */
};
#define GOOD_FILL 0.98
#define WORTHWHILE_GAIN 0.002

/* How documents are dealt to windows. */
typedef struct windows {
    uint64_t count;
    bool are_spread; /* runs go to each window in turn; else a window is one stretch */
} windows;

struct pf_packing {
    size_t field;
    uint32_t row_length;
    uint64_t documents, tokens;
    windows windows;
    uint64_t *row_ends; /* of each window */
    uint32_t *lengths;  /* of every document, if measuring is slow; else NULL */
};

static uint64_t stretch_start(const pf_packing *self, uint64_t window) {
    uint64_t count = self->windows.count;
    return window * (self->documents / count) + PF_MIN(window, self->documents % count);
}

static uint32_t count_documents(const pf_packing *self, uint64_t window) {
    if (!self->windows.are_spread)
        return (uint32_t)(stretch_start(self, window + 1) - stretch_start(self, window));
    uint64_t round = self->windows.count * SPREAD_RUN, left = self->documents % round;
    left -= PF_MIN(left, window * SPREAD_RUN);
    return (uint32_t)(self->documents / round * SPREAD_RUN + PF_MIN(left, SPREAD_RUN));
}

/* Member i of a window is the document first + i / SPREAD_RUN * stride + i % SPREAD_RUN. */
typedef struct members {
    uint64_t first, stride;
} members;

static members members_of(const pf_packing *self, uint64_t window) {
    return self->windows.are_spread
               ? (members){window * SPREAD_RUN, self->windows.count * SPREAD_RUN}
               : (members){stretch_start(self, window), SPREAD_RUN};
}

static int64_t document_of(members window, size_t member) {
    return (int64_t)(window.first + member / SPREAD_RUN * window.stride + member % SPREAD_RUN);
}

static pinfeed_status measure(const pf_packing *self, pf_measurer *measurer, size_t field,
                              members window, size_t count, uint32_t *lengths,
                              pinfeed_error *error) {
    if (self->lengths && field == self->field) {
        for (size_t i = 0; i < count; i++)
            lengths[i] = self->lengths[document_of(window, i)];
        return PINFEED_OK;
    }
    for (size_t first = 0; first < count; first += MEASURED_AT_ONCE) {
        pf_sample samples[MEASURED_AT_ONCE];
        size_t run = PF_MIN(count - first, MEASURED_AT_ONCE);
        for (size_t i = 0; i < run; i++)
            samples[i] = (pf_sample){.index = document_of(window, first + i)};
        PF_TRY(pf_measure(measurer, field, samples, run, lengths + first, error));
    }
    return PINFEED_OK;
}

/* The documents from `first` on, as many as there are up to MEASURED_AT_ONCE. */
static pinfeed_status measure_run(const pf_packing *self, pf_measurer *measurer, size_t field,
                                  uint64_t first, uint32_t *lengths, size_t *count,
                                  pinfeed_error *error) {
    *count = PF_MIN(self->documents - first, MEASURED_AT_ONCE);
    PF_TRY(pf_progress_step("measuring", first, self->documents, error));
    return measure(self, measurer, field, (members){first, SPREAD_RUN}, *count, lengths, error);
}

static pinfeed_status place(const pf_packing *self, pf_measurer *measurer, uint64_t window,
                            pf_packed_row *row, pinfeed_error *error) {
    uint32_t count = count_documents(self, window);
    row->has_window = false;
    if (!pf_bytes_reserve(&row->length_room, count * sizeof *row->lengths))
        return PF_NO_MEMORY(error);
    row->lengths = row->length_room.data;
    PF_TRY(measure(self, measurer, self->field, members_of(self, window), count,
                   row->length_room.data, error));
    return pf_best_fit_place(&row->fit, row->lengths, count, self->row_length)
               ? PINFEED_OK
               : PF_NO_MEMORY(error);
}

/* Every random row measures a window, which only a source that has its lengths at hand can bear. */
static pinfeed_status count_tokens(pf_packing *self, pf_measurer *measurer, pinfeed_error *error) {
    const pf_source_traits *traits = &measurer->source->traits;
    bool is_slow = traits->costly_samples || traits->hints == PF_HINTS_ALWAYS;
    uint32_t run[MEASURED_AT_ONCE], *kept = NULL;
    pinfeed_status status = PINFEED_OK;
    size_t count;
    for (uint64_t first = 0; first < self->documents; first += count) {
        if ((status = measure_run(self, measurer, self->field, first, run, &count, error)))
            break;
        if (!kept && (is_slow || measurer->has_read)) {
            if (!(kept = calloc(self->documents, sizeof *kept)))
                return PF_NO_MEMORY(error);
            if ((status = measure(self, measurer, self->field, (members){0, SPREAD_RUN}, first,
                                  kept, error)))
                break;
        }
        if (kept)
            memcpy(kept + first, run, count * sizeof *run);
        for (size_t i = 0; i < count; i++)
            self->tokens += run[i];
    }
    self->lengths = kept;
    return status;
}

static pinfeed_status estimate_fill(const pf_packing *self, pf_measurer *measurer,
                                    pf_packed_row *scratch, double *fill, pinfeed_error *error) {
    uint64_t tokens = 0, rows = 0, step = pf_divide_up(self->windows.count, WINDOWS_TRIED);
    for (uint64_t window = step / 2; window < self->windows.count; window += step) {
        PF_TRY(pf_progress_check(error));
        PF_TRY(place(self, measurer, window, scratch, error));
        rows += scratch->fit.rows;
        for (uint32_t i = count_documents(self, window); i--;)
            tokens += scratch->lengths[i];
    }
    *fill = (double)tokens / (double)PF_MAX(rows, 1) / self->row_length;
    return PINFEED_OK;
}

/* A small window is quick to place, and one stretch is quick to read. So larger ones are taken only
 * where lengths are hard to match, and spread ones where neighbours are alike, as in sorted data.
 */
static pinfeed_status choose_windows(pf_packing *self, pf_measurer *measurer,
                                     pf_packed_row *scratch, pinfeed_error *error) {
    uint64_t mean = PF_MAX(self->tokens / self->documents, 1);
    uint64_t least = PF_MAX((uint64_t)LEAST_ROWS * self->row_length / mean, LEAST_DOCUMENTS);
    windows best = {.count = 1};
    double best_fill = -1, fill;
    for (unsigned try = 0; try < 2 * SIZES_TRIED && best_fill < GOOD_FILL; try++) {
        uint64_t size = PF_MIN(least << 2 * (try % SIZES_TRIED), MOST_DOCUMENTS);
        self->windows = (windows){PF_MAX(self->documents / size, 1), try >= SIZES_TRIED};
        PF_TRY(estimate_fill(self, measurer, scratch, &fill, error));
        if (fill > best_fill + WORTHWHILE_GAIN || fill >= GOOD_FILL) {
            best = self->windows;
            best_fill = fill;
        }
    }
    self->windows = best;
    return PINFEED_OK;
}

static pinfeed_status count_rows(pf_packing *self, pf_measurer *measurer, pf_packed_row *scratch,
                                 pinfeed_error *error) {
    PF_TRY(count_tokens(self, measurer, error));
    if (!self->tokens)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "there is nothing to pack: every row of '%s' is empty",
                       measurer->source->fields[self->field].name);
    PF_TRY(choose_windows(self, measurer, scratch, error));
    if (!(self->row_ends = calloc(self->windows.count, sizeof *self->row_ends)))
        return PF_NO_MEMORY(error);
    for (uint64_t window = 0, rows = 0; window < self->windows.count; window++) {
        PF_TRY(pf_progress_step("packing", window, self->windows.count, error));
        PF_TRY(place(self, measurer, window, scratch, error));
        self->row_ends[window] = rows += scratch->fit.rows;
    }
    return PINFEED_OK;
}

pinfeed_status pf_packing_create(pf_measurer *measurer, size_t field, uint32_t row_length,
                                 pf_packing **out, pinfeed_error *error) {
    pf_packing *self = *out = malloc(sizeof *self);
    if (!self)
        return PF_NO_MEMORY(error);
    *self = (pf_packing){field, row_length, .documents = (uint64_t)measurer->source->length};
    pf_packed_row scratch = {0};
    pinfeed_status status = count_rows(self, measurer, &scratch, error);
    pf_packed_row_clear(&scratch);
    return status;
}

void pf_packing_destroy(pf_packing *self) {
    if (!self)
        return;
    free(self->row_ends);
    free(self->lengths);
    free(self);
}

uint64_t pf_packing_rows(const pf_packing *self) {
    return self->row_ends[self->windows.count - 1];
}

double pf_packing_fill(const pf_packing *self) {
    return (double)self->tokens / (double)pf_packing_rows(self) / self->row_length;
}

uint64_t pf_packing_held_bytes(const pf_packing *self) {
    return self->windows.count * sizeof *self->row_ends +
           (self->lengths ? self->documents * sizeof *self->lengths : 0);
}

pinfeed_status pf_packing_compare(const pf_packing *self, pf_measurer *measurer, size_t field,
                                  int64_t *unequal, pinfeed_error *error) {
    uint32_t packed[MEASURED_AT_ONCE], other[MEASURED_AT_ONCE];
    size_t count;
    *unequal = -1;
    for (uint64_t first = 0; first < self->documents && *unequal < 0; first += count) {
        PF_TRY(measure_run(self, measurer, self->field, first, packed, &count, error));
        PF_TRY(measure_run(self, measurer, field, first, other, &count, error));
        for (size_t i = count; i--;)
            *unequal = packed[i] == other[i] ? *unequal : (int64_t)(first + i);
    }
    return PINFEED_OK;
}

/* The first whose rows end after this one. */
static uint64_t window_of(const pf_packing *self, uint64_t row) {
    uint64_t low = 0, high = self->windows.count - 1;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (self->row_ends[middle] > row)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

pinfeed_status pf_packing_find_row(const pf_packing *self, pf_measurer *measurer,
                                   const pf_sample *sample, pf_packed_row *row,
                                   pinfeed_error *error) {
    uint64_t window = window_of(self, (uint64_t)sample->index);
    uint64_t first_row = window ? self->row_ends[window - 1] : 0;
    if (!row->has_window || row->window != window)
        PF_TRY(place(self, measurer, window, row, error));
    if (row->fit.rows != self->row_ends[window] - first_row)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the lengths of '%s' have changed since it was packed; the data must not "
                       "change while it is read",
                       measurer->source->fields[self->field].name);
    row->has_window = true;
    row->window = window;
    if (!pf_best_fit_list(&row->fit, (uint64_t)sample->index - first_row, &row->piece_room))
        return PF_NO_MEMORY(error);
    row->pieces = row->piece_room.data;
    row->count = row->piece_room.size / sizeof *row->pieces;
    if (!pf_bytes_reserve(&row->document_room, row->count * sizeof *row->documents))
        return PF_NO_MEMORY(error);
    pf_sample *documents = row->document_room.data;
    members all = members_of(self, window);
    for (uint32_t i = 0; i < row->count; i++)
        documents[i] = (pf_sample){document_of(all, row->pieces[i].document),
                                   pf_derive(sample->random_key, i), .row = i};
    row->documents = documents;
    return PINFEED_OK;
}

void pf_packed_row_clear(pf_packed_row *row) {
    free(row->fit.room.data);
    free(row->piece_room.data);
    free(row->document_room.data);
    free(row->length_room.data);
}
