#include "formats/array_tree/rehearsal.h"

#include "base/overlap.h"
#include "base/util.h"
#include "formats/array_tree/frame.h"
#include "formats/array_tree/member.h"

enum { MOST_AT_ONCE = 32 };
/* Names may take this much whatever the budget is. */
#define LEAST_SHARE (32 * PF_MIB)

typedef struct rehearsal {
    const pf_cells *cells;
    uint64_t share; /* of the budget, for each file */
} rehearsal;

static bool is_worth_it(const pf_cell_file *file) {
    const pf_storage *storage = file->place.storage;
    return storage && storage->disk_cache && pf_storage_hint_use(storage) == PF_HINTS_ALWAYS;
}

static void read_field(pf_anndata *file, const pf_cell_field *field, pinfeed_error *error) {
    pf_series column = {0};
    pf_matrix matrix = {0};
    pf_names columns = {0}, genes = {0};
    if (pf_name_in("obs", field->member)) {
        pf_frame_column(file, "obs", pf_name_in("obs", field->member), &column, error);
    } else if (pf_member_open(file, field->member, &matrix, &columns, error) == PINFEED_OK) {
        pf_chunked_fingerprint(&matrix.values, &(uint64_t){0}, error);
        pf_chunked_fingerprint(&matrix.columns, &(uint64_t){0}, error);
    }
    if (field->genes)
        pf_frame_index(file, pf_name_in("raw", field->member) ? "raw/var" : "var", &genes,
                       &(bool){false}, error);
    pf_series_free(&column);
    pf_matrix_close(&matrix);
    pf_names_free(&columns);
    pf_names_free(&genes);
}

static pinfeed_status open_file(void *user, size_t number, pinfeed_error *error) {
    const pf_cells *cells = ((const rehearsal *)user)->cells;
    const pf_cell_file *own = &cells->files[number];
    uint64_t budget = ((const rehearsal *)user)->share;
    pf_anndata file = {0};
    if (is_worth_it(own) && pf_anndata_open(&file, &own->place, &budget, error) == PINFEED_OK &&
        pf_anndata_enter(&file, own->root, cells->group.text, error) == PINFEED_OK)
        for (size_t i = 0; i < cells->source.field_count; i++)
            if (cells->details[i].member)
                read_field(&file, &cells->details[i], error);
    pf_anndata_close(&file);
    return PINFEED_OK;
}

pinfeed_status pf_rehearse_opening(const pf_cells *cells, uint64_t budget, pinfeed_error *error) {
    size_t count = 0;
    for (size_t i = 0; i < cells->file_count; i++)
        count += is_worth_it(&cells->files[i]);
    size_t width = PF_MIN(PF_MIN(count, MOST_AT_ONCE), budget / LEAST_SHARE);
    if (width < 2)
        return PINFEED_OK;
    return pf_overlap(cells->file_count, width, "opening", open_file,
                      &(rehearsal){cells, budget / width}, error);
}
