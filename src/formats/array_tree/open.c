/* Opens HDF5 files and zarr stores: chooses the fields, and finds each one in each file. */
#include "formats/array_tree/open.h"

#include "base/util.h"
#include "container/zip.h"
#include "formats/array_tree/cells.h"
#include "formats/array_tree/collection.h"
#include "formats/array_tree/contents.h"
#include "formats/array_tree/frame.h"
#include "formats/array_tree/member.h"
#include "formats/array_tree/options.h"
#include "formats/array_tree/rehearsal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static pinfeed_status add_field(pf_cells *cells, const char *name, const char *member,
                                pinfeed_error *error) {
    if (!*name || strcmp(name, "index") == 0)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "a field cannot be named \"%s\"; give it another name with FIELD=PATH:%s",
                       name, member ? member : "MEMBER");
    for (size_t i = 0; i < cells->source.field_count; i++)
        if (strcmp(cells->details[i].name, name) == 0)
            return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                           "two fields are named %s; ask for it once, or name one of them with "
                           "FIELD=PATH:MEMBER",
                           name);
    pf_cell_field *field = &cells->details[cells->source.field_count++];
    field->name = strdup(name);
    field->member = member ? strdup(member) : NULL;
    field->parts = calloc(cells->file_count, sizeof *field->parts);
    if (!field->name || !field->parts || (member && !field->member))
        return PF_NO_MEMORY(error);
    if (member && strcmp(member, "raw/X") == 0)
        field->genes = &cells->raw_genes;
    else if (member && (strcmp(member, "X") == 0 || pf_name_in("layers", member)))
        field->genes = &cells->genes;
    return PINFEED_OK;
}

static pinfeed_status add_fields(pf_cells *cells, const char *group, const char *const *names,
                                 size_t count, pinfeed_error *error) {
    for (size_t i = 0; i < count; i++)
        PF_TRY(add_field(cells, names[i], pf_member_in(group, names[i]).text, error));
    return PINFEED_OK;
}

/* The name of a member of obs or obsm, or NULL. */
static const char *annotation_name(const char *member) {
    return pf_name_in("obs", member) ? pf_name_in("obs", member) : pf_name_in("obsm", member);
}

static pf_tree_place place_of(const pf_input *input) {
    return (pf_tree_place){.storage = input->storage,
                           .path = input->path,
                           .file = input->file,
                           .io = input->settings
                                     ? (pinfeed_io)pinfeed_settings_whole(input->settings, "io")
                                     : PINFEED_IO_AUTO,
                           .is_zarr = !input->file || pf_is_zip(input->head, input->head_size)};
}

/* Sets the AnnData's group, and the member within that. Only an unusual MEMBER reads the file. */
static pinfeed_status locate(const pf_input *input, pf_member_path *group, const char **member,
                             pinfeed_error *error) {
    pinfeed_status status = PINFEED_OK;
    *member = input->member;
    group->text[0] = '\0';
    if (!pf_is_anndata_member(input->member)) {
        pf_tree_place place = place_of(input);
        pf_anndata file;
        status = pf_anndata_open(&file, &place, &(uint64_t){0}, error);
        if (status == PINFEED_OK)
            status = pf_split_member(&file, input->member, group, member, error);
        pf_anndata_close(&file);
    }
    if (status != PINFEED_OK)
        pf_error_prefix(error, "%s", input->path);
    if (strcmp(*member, "raw.X") == 0)
        *member = "raw/X";
    return status;
}

/* A store may be one array. */
static pinfeed_status imply_member(const pf_input *input, const char **member,
                                   pinfeed_error *error) {
    pf_tree_place place = place_of(input);
    pf_node root = {.is_group = true};
    pf_anndata file = {0};
    pinfeed_status status =
        place.is_zarr ? pf_anndata_open(&file, &place, &(uint64_t){0}, error) : PINFEED_OK;
    if (status == PINFEED_OK && place.is_zarr)
        status = pf_anndata_find(&file, PF_TREE_ROOT, &root, error);
    pf_anndata_close(&file);
    *member = root.is_group ? "X" : PF_TREE_ROOT;
    if (status != PINFEED_OK)
        pf_error_prefix(error, "%s", input->path);
    return status;
}

pinfeed_status pf_cells_spell_out(pf_input *input, pinfeed_error *error) {
    const char *member = input->member;
    if (member)
        member += *member == '/';
    else
        PF_TRY(imply_member(input, &member, error));
    input->member = strcmp(member, "raw.X") == 0 ? "raw/X" : member;
    if (input->field)
        return PINFEED_OK;
    PF_TRY(locate(input, &(pf_member_path){0}, &member, error));
    input->field = annotation_name(member)        ? annotation_name(member)
                   : pf_is_anndata_member(member) ? "X"
                                                  : "x";
    return PINFEED_OK;
}

pinfeed_status pf_cells_list_members(const pf_input *input, pinfeed_contents_visitor *visit,
                                     void *user, pinfeed_error *error) {
    pf_tree_place place = place_of(input);
    pf_anndata file;
    pf_names members = {0};
    pinfeed_status status = pf_anndata_open(&file, &place, &(uint64_t){0}, error);
    if (status == PINFEED_OK)
        status = pf_list_members(&file, &members, error);
    if (status == PINFEED_OK)
        status = pf_visit_contents("members", &members, visit, user, error);
    if (status != PINFEED_OK)
        pf_error_prefix(error, "%s", input->path);
    pf_names_free(&members);
    pf_anndata_close(&file);
    return status;
}

/* Whether these files are joined to other members of themselves, which bring the options' fields.
 */
static bool joins_itself(const pf_input *inputs, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!inputs[i].earlier || strcmp(inputs[i].earlier->field, inputs[i].field) == 0)
            return false;
    return true;
}

static pinfeed_status choose_fields(pf_cells *cells, const pf_input *input, size_t count,
                                    const pinfeed_cell_options *options, pinfeed_error *error) {
    const char *member;
    PF_TRY(locate(input, &cells->group, &member, error));
    if (cells->files->place.is_zarr)
        cells->source.format = "zarr";
    else if (!pf_is_anndata_member(member))
        cells->source.format = "hdf5";
    pf_member_path layer = pf_member_in("layers", options->layer ? options->layer : "");
    if (options->layer && !annotation_name(member)) {
        if (strcmp(member, "X") != 0 && strcmp(member, layer.text) != 0)
            return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                           "%s: both the member %s and the layer %s are chosen; give only one",
                           input->path, member, options->layer);
        member = layer.text;
    }
    PF_TRY(add_field(cells, input->field, member, error));
    if (joins_itself(input, count))
        return PINFEED_OK;
    PF_TRY(add_fields(cells, "obs", options->obs, options->obs_count, error));
    PF_TRY(add_fields(cells, "obsm", options->obsm, options->obsm_count, error));
    PF_TRY(add_fields(cells, "layers", options->extra_layers, options->extra_layer_count, error));
    return options->file_field ? add_field(cells, options->file_field, NULL, error) : PINFEED_OK;
}

static pinfeed_status keep_column(pf_cells *cells, pf_cell_field *field, size_t number,
                                  pf_anndata *file, pf_series *column, pinfeed_error *error) {
    bool is_text = pf_series_is_text(column);
    if (number && is_text != field->has_classes)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "it holds %s, but %s in %s; give it one type in every file",
                       is_text ? "categories" : "numbers", is_text ? "numbers" : "categories",
                       cells->files[0].name);
    field->has_classes = is_text;
    field->keeps_class_order |= column->is_categorical;
    size_t text_before = field->labels.text_size;
    PF_TRY(is_text ? pf_series_encode(column, &field->labels, error)
                   : pf_series_apply_mask(column, error));
    PF_TRY(pf_spend(file->budget_left, field->labels.text_size - text_before, error));
    return pf_matrix_from_vector(file, &column->values, &field->parts[number], error);
}

static pinfeed_status open_column(pf_cells *cells, pf_cell_field *field, size_t number,
                                  pf_anndata *file, pinfeed_error *error) {
    pf_series column = {0};
    pinfeed_status status =
        pf_frame_column(file, "obs", pf_name_in("obs", field->member), &column, error);
    if (status == PINFEED_OK)
        status = keep_column(cells, field, number, file, &column, error);
    pf_series_free(&column);
    return status;
}

static pinfeed_status open_matrix(pf_cells *cells, pf_cell_field *field, size_t number,
                                  pf_anndata *file, pinfeed_error *error) {
    pf_names columns = {0};
    pinfeed_status status = pf_member_open(file, field->member, &field->parts[number],
                                           number ? &columns : &field->labels, error);
    if (status == PINFEED_OK && number && !pf_names_equal(&columns, &field->labels))
        status = PF_FAIL(error, PINFEED_ERROR_DATA, "its columns do not match those in %s",
                         cells->files[0].name);
    pf_names_free(&columns);
    pf_matrix *part = &field->parts[number];
    if (status == PINFEED_OK && !part->pointers && !pf_is_anndata_member(field->member))
        status = pf_cf_open(file, field->member, &part->values, cells->packed_values,
                            &cells->source.warnings, &part->coding, error);
    return status;
}

static pinfeed_status open_part(pf_cells *cells, pf_cell_field *field, size_t number,
                                pf_anndata *file, pinfeed_error *error) {
    const pf_cell_field *first = &cells->details[0];
    pf_matrix *part = &field->parts[number];
    if (!field->member) {
        field->has_classes = field->keeps_class_order = true;
        PF_TRY(pf_names_add(&field->labels, file->name, SIZE_MAX, error));
        return pf_matrix_constant(first->parts[number].rows, (int64_t)number, part, error);
    }
    PF_TRY(pf_name_in("obs", field->member) ? open_column(cells, field, number, file, error)
                                            : open_matrix(cells, field, number, file, error));
    if (part->rows != first->parts[number].rows)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "it has %" PRIu64 " rows, but %s has %" PRIu64,
                       part->rows, first->member, first->parts[number].rows);
    return pf_cells_expect(cells, field, part, error);
}

/* A file that is no AnnData may call any array X. */
static pinfeed_status check_axes(pf_cell_field *field, size_t number, pf_anndata *file,
                                 pinfeed_error *error) {
    const pf_matrix *part = &field->parts[number];
    if (!field->genes || part->pointers || part->values.rank == 2)
        return PINFEED_OK;
    pf_node var;
    PF_TRY(pf_anndata_find(file, "var", &var, error));
    if (var.exists || number)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "%s: it is not a matrix of cells by genes",
                       field->member);
    field->genes = NULL;
    return PINFEED_OK;
}

static pinfeed_status open_parts(pf_cells *cells, size_t number, pf_anndata *file,
                                 const pinfeed_cell_options *options, pinfeed_error *error) {
    for (size_t i = 0; i < cells->source.field_count; i++) {
        pf_cell_field *field = &cells->details[i];
        pinfeed_status status = open_part(cells, field, number, file, error);
        if (status != PINFEED_OK) {
            pf_cells_name_field(cells, field, error);
            return status;
        }
        PF_TRY(check_axes(field, number, file, error));
        pf_genes *genes = field->genes;
        uint64_t width = field->parts[number].width;
        if (genes && genes->file_count == number)
            PF_TRY(pf_genes_add(genes, file, genes == &cells->raw_genes, width, options, error));
        if (genes && width != genes->lists[genes->list_of_file[number]].width)
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "%s: its %" PRIu64 " columns are not one for each gene", field->member,
                           width);
    }
    uint64_t rows = cells->details[0].parts[number].rows;
    if (rows > INT64_MAX - cells->first_rows[number])
        return PF_FAIL(error, PINFEED_ERROR_DATA, "the files have too many rows in all");
    cells->first_rows[number + 1] = cells->first_rows[number] + rows;
    return PINFEED_OK;
}

static pinfeed_status read_cell_names(pf_anndata file, const char *group, pf_names *names,
                                      pinfeed_error *error) {
    PF_TRY(pf_anndata_enter(&file, file.root, group, error));
    return pf_frame_index(&file, "obs", names, &(bool){false}, error);
}

/* The AnnData objects of one file, such as the modalities of an .h5mu, each order their own cells.
 * Joining them row by row would then mix up cells. */
static pinfeed_status check_same_cells(const pf_anndata *file, const pf_input *input,
                                       pinfeed_error *error) {
    pf_input earlier = *input;
    pf_member_path other;
    earlier.member = input->earlier->member;
    PF_TRY(locate(&earlier, &other, &(const char *){NULL}, error));
    if (strcmp(other.text, file->group) == 0)
        return PINFEED_OK;
    pf_names ours = {0}, theirs = {0};
    pinfeed_status status = read_cell_names(*file, file->group, &ours, error);
    if (status == PINFEED_OK)
        status = read_cell_names(*file, other.text, &theirs, error);
    for (size_t row = 0; status == PINFEED_OK && row < PF_MIN(ours.count, theirs.count); row++)
        if (strcmp(pf_names_at(&ours, row), pf_names_at(&theirs, row)) != 0)
            status = PF_FAIL(error, PINFEED_ERROR_DATA,
                             "row %zu is the cell %s in %s, but %s in %s; give them the same cells "
                             "in the same order, and write the file again",
                             row, pf_names_at(&ours, row), input->member, pf_names_at(&theirs, row),
                             earlier.member);
    pf_names_free(&ours);
    pf_names_free(&theirs);
    return status;
}

/* `file` is left open, since the next may be a dataset of the same collection. */
static pinfeed_status open_file(pf_cells *cells, const pf_input *inputs, size_t number,
                                pf_anndata *file, pf_open_context *context,
                                const pinfeed_cell_options *options, pinfeed_error *error) {
    const pf_cell_file *own = &cells->files[number];
    if (!number || own->input != own[-1].input) {
        pf_anndata_close(file);
        PF_TRY(pf_anndata_open(file, &own->place, &context->budget_left, error));
    }
    file->name = own->name;
    PF_TRY(pf_anndata_enter(file, own->root, cells->group.text, error));
    if (joins_itself(&inputs[own->input], 1))
        PF_TRY(check_same_cells(file, &inputs[own->input], error));
    PF_TRY(open_parts(cells, number, file, options, error));
    return own->place.file ? pf_source_keep_file(&cells->source, own->place.file,
                                                 (int64_t)cells->first_rows[number], error)
                           : PINFEED_OK;
}

static pinfeed_status open_files(pf_cells *cells, const pf_input *inputs, pf_open_context *context,
                                 const pinfeed_cell_options *options, pinfeed_error *error) {
    pf_anndata file = {0};
    pinfeed_status status = PINFEED_OK;
    for (size_t i = 0; status == PINFEED_OK && i < cells->file_count; i++)
        if ((status = open_file(cells, inputs, i, &file, context, options, error)) != PINFEED_OK)
            pf_error_prefix(error, "%s", cells->files[i].name);
    pf_anndata_close(&file);
    return status;
}

/* Each dataset of a collection counts as a file. */
static pinfeed_status add_files(pf_cells *cells, const pf_input *inputs, size_t number,
                                pinfeed_error *error) {
    pf_tree_place place = place_of(&inputs[number]);
    pf_names datasets = {0};
    pinfeed_status status = PINFEED_OK;
    if (place.is_zarr && pf_is_anndata_member(inputs[number].member)) {
        pf_anndata store;
        status = pf_anndata_open(&store, &place, &(uint64_t){0}, error);
        if (status == PINFEED_OK)
            status = pf_list_collection(&store, &datasets, error);
        pf_anndata_close(&store);
    }
    for (size_t i = 0; status == PINFEED_OK && i < PF_MAX(datasets.count, 1); i++)
        status = pf_cells_add_file(cells, &place, datasets.count ? pf_names_at(&datasets, i) : "",
                                   number, error);
    if (status != PINFEED_OK)
        pf_error_prefix(error, "%s", place.path);
    pf_names_free(&datasets);
    return status;
}

static pinfeed_status build(pf_cells *cells, const pf_input *inputs, size_t count,
                            pf_open_context *context, pinfeed_error *error) {
    const pinfeed_cell_options given = pf_cell_options_from(context->settings), *options = &given;
    size_t most_fields = 2 + options->obs_count + options->obsm_count + options->extra_layer_count;
    for (size_t i = 0; i < count; i++)
        PF_TRY(add_files(cells, inputs, i, error));
    cells->first_rows = calloc(cells->file_count + 1, sizeof *cells->first_rows);
    cells->source.fields = cells->fields = calloc(most_fields, sizeof *cells->fields);
    cells->details = calloc(most_fields, sizeof *cells->details);
    if (!cells->first_rows || !cells->fields || !cells->details)
        return PF_NO_MEMORY(error);
    cells->packed_values =
        (pf_packed_values)pinfeed_settings_whole(context->settings, "packed_values");
    PF_TRY(pf_chunk_cache_create(&cells->cache, error));
    PF_TRY(choose_fields(cells, inputs, count, options, error));
    cells->genes.column = cells->raw_genes.column =
        pinfeed_settings_text(context->settings, "gene_column");

    uint64_t budget = context->budget_left;
    PF_TRY(pf_rehearse_opening(cells, context->budget_left, error));
    PF_TRY(open_files(cells, inputs, context, options, error));
    if (cells->genes.file_count)
        PF_TRY(pf_genes_align(&cells->genes, options, &context->budget_left, &context->warnings,
                              error));
    if (cells->raw_genes.file_count)
        PF_TRY(pf_genes_align(&cells->raw_genes, options, &context->budget_left, &context->warnings,
                              error));
    for (size_t i = 0; i < cells->source.field_count; i++)
        PF_TRY(pf_cells_describe(cells, i, error));
    cells->held_bytes += budget - context->budget_left;
    cells->source.length = (int64_t)cells->first_rows[cells->file_count];
    return PINFEED_OK;
}

pinfeed_status pf_cells_open(const pf_input *inputs, size_t count, pf_open_context *context,
                             pinfeed_source **out, pinfeed_error *error) {
    pf_cells *cells = pf_cells_create();
    if (!cells)
        return PF_NO_MEMORY(error);
    return pf_source_finish(&cells->source, build(cells, inputs, count, context, error), out);
}
