/* Reads the rows of cells. By now each field is chunked arrays, and nothing here knows the
 * container. */
#include "formats/array_tree/cells.h"

#include "base/dtype.h"
#include "base/random.h"
#include "base/util.h"
#include "container/chunked/reader.h"
#include "formats/array_tree/contents.h"
#include "formats/array_tree/frame.h"
#include "formats/array_tree/numbers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Each field has two lanes of the chunk reader. */
enum { VALUE_LANE, COLUMN_LANE, LANES_PER_FIELD };

typedef struct cell_reader {
    pf_chunk_reader *chunks;
    pf_bytes values, columns; /* of a row that is rearranged */
} cell_reader;

static void destroy(pinfeed_source *source) {
    pf_cells *cells = (pf_cells *)source;
    pf_chunk_cache_destroy(cells->cache);
    for (size_t i = 0; i < source->field_count; i++) {
        pf_cell_field *field = &cells->details[i];
        for (size_t file = 0; field->parts && file < cells->file_count; file++)
            pf_matrix_close(&field->parts[file]);
        pf_names_free(&field->labels);
        free(field->names);
        free(field->parts);
        free(field->member);
        free(field->name);
    }
    for (pf_cell_file *file = cells->files; cells->file_count--; file++) {
        pf_storage_release(file->place.storage);
        free((char *)file->place.path);
        free(file->name);
        free(file->root);
    }
    pf_genes_free(&cells->genes);
    pf_genes_free(&cells->raw_genes);
    free(cells->details);
    free(cells->fields);
    free(cells->first_rows);
    free(cells->files);
    free(cells);
}

pinfeed_status pf_cells_add_file(pf_cells *cells, const pf_tree_place *place, const char *root,
                                 size_t input, pinfeed_error *error) {
    size_t count = cells->file_count;
    if (!(count & (count - 1))) {
        pf_cell_file *more = realloc(cells->files, PF_MAX(2 * count, 1) * sizeof *more);
        if (!more)
            return PF_NO_MEMORY(error);
        cells->files = more;
    }
    pf_cell_file *file = &cells->files[cells->file_count++];
    *file = (pf_cell_file){.place = *place, .root = strdup(root), .input = input};
    file->place.path = strdup(place->path);
    if (place->storage)
        pf_storage_retain(place->storage);
    size_t length = strlen(place->path);
    const char *between = !*root                           ? ""
                          : place->file                    ? ":"
                          : place->path[length - 1] == '/' ? ""
                                                           : "/";
    if ((file->name = malloc(length + strlen(root) + 2)))
        stpcpy(stpcpy(stpcpy(file->name, place->path), between), root);
    return file->root && file->place.path && file->name ? PINFEED_OK : PF_NO_MEMORY(error);
}

void pf_cells_name_field(const pf_cells *cells, const pf_cell_field *field, pinfeed_error *error) {
    if (!field->member)
        pf_error_prefix(error, "%s", field->name);
    else if (strcmp(field->member, PF_TREE_ROOT) != 0)
        pf_error_prefix(error, "%s", pf_member_in(cells->group.text, field->member).text);
}

pinfeed_status pf_cells_expect(pf_cells *cells, const pf_cell_field *field, const pf_matrix *part,
                               pinfeed_error *error) {
    size_t lanes = (size_t)(field - cells->details) * LANES_PER_FIELD;
    pf_source_traits *traits = &cells->source.traits;
    traits->hints = PF_MAX(traits->hints, pf_chunked_hint_use(&part->values));
    PF_TRY(pf_chunk_cache_expect(cells->cache, &part->values, lanes + VALUE_LANE, error));
    return pf_chunk_cache_expect(cells->cache, &part->columns, lanes + COLUMN_LANE, error);
}

static pinfeed_status start_reader(pinfeed_source *source, void *reader, pinfeed_error *error) {
    return pf_chunk_reader_create(source->field_count * LANES_PER_FIELD,
                                  &((cell_reader *)reader)->chunks, error);
}

static void clear_reader(pinfeed_source *source, void *opaque) {
    (void)source;
    cell_reader *reader = opaque;
    pf_chunk_reader_destroy(reader->chunks);
    free(reader->values.data);
    free(reader->columns.data);
}

/* The file that holds a sample, and its row there. */
static size_t locate(const pf_cells *cells, int64_t index, uint64_t *row) {
    size_t file = 0;
    for (size_t span = cells->file_count; span > 1; span -= span / 2)
        if (cells->first_rows[file + span / 2] <= (uint64_t)index)
            file += span / 2;
    *row = (uint64_t)index - cells->first_rows[file];
    return file;
}

static inline void copy_element(uint8_t *to, size_t to_at, const uint8_t *from, size_t from_at,
                                size_t size) {
    if (size == 4)
        memcpy(to + to_at * 4, from + from_at * 4, 4);
    else
        memcpy(to + to_at * size, from + from_at * size, size);
}

static inline bool is_zero(const uint8_t *values, size_t at, size_t size) {
    uint64_t bits = 0;
    copy_element((uint8_t *)&bits, 0, values, at, size);
    return !bits;
}

/* Rewrites a row as sparse, with the kept genes at their places. A dense one has no columns. */
static pinfeed_status rearrange(cell_reader *reader, const pf_matrix *part, pf_sparse_row *row,
                                pinfeed_error *error) {
    size_t size = part->values.element_size,
           most = part->pointers ? part->longest_row : part->width;
    if (!pf_bytes_reserve(&reader->values, most * size) ||
        !pf_bytes_reserve(&reader->columns, most * sizeof(int32_t)))
        return PF_NO_MEMORY(error);
    int32_t *places = reader->columns.data;
    size_t kept = 0;
    for (size_t i = 0; i < row->count; i++) {
        int64_t column =
            row->columns ? pf_load_integer(row->columns, row->column_dtype, i) : (int64_t)i;
        if ((uint64_t)column >= part->width)
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "the column index %" PRId64 " is out of range for %" PRIu64 " columns",
                           column, part->width);
        places[kept] = part->places ? part->places[column] : (int32_t)column;
        copy_element(reader->values.data, kept, row->values, i, size);
        kept += places[kept] >= 0 && (row->columns || !is_zero(row->values, i, size));
    }
    row->values = reader->values.data;
    row->columns = places;
    row->count = kept;
    row->column_dtype = PINFEED_INT32;
    return PINFEED_OK;
}

static pinfeed_status put_sparse(cell_reader *reader, size_t lanes, const pf_matrix *part,
                                 uint64_t row, const pf_upcoming next[2], pf_sink *sink,
                                 uint32_t batch_row, pinfeed_error *error) {
    pf_sparse_row sparse = {.count = part->width,
                            .value_dtype = part->values.dtype,
                            .column_dtype = part->columns.dtype,
                            .next = {next[0], next[1]}};
    if (part->pointers) {
        uint64_t first = part->pointers[row];
        sparse.count = part->pointers[row + 1] - first;
        PF_TRY(pf_chunked_view(reader->chunks, lanes + COLUMN_LANE, &part->columns, first,
                               sparse.count, &sparse.columns, error));
        PF_TRY(pf_chunked_view(reader->chunks, lanes + VALUE_LANE, &part->values, first,
                               sparse.count, &sparse.values, error));
    } else {
        PF_TRY(pf_chunked_view(reader->chunks, lanes + VALUE_LANE, &part->values, row, 1,
                               &sparse.values, error));
    }
    if (part->places || !part->pointers)
        PF_TRY(rearrange(reader, part, &sparse, error));
    return sink->put_sparse(sink, batch_row, &sparse, error);
}

static bool is_as_stored(const pinfeed_field *field, const pf_matrix *part) {
    return part->values.dtype == field->dtype && !part->coding.dtype;
}

static void convert(const pinfeed_field *field, const pf_matrix *part, const void *stored,
                    size_t count, void *to) {
    if (part->coding.dtype)
        pf_cf_unpack(&part->coding, stored, count, to, field->dtype);
    else
        pf_widen_numbers(stored, part->values.dtype, count, to, field->dtype);
}

static pinfeed_status put_section(cell_reader *reader, size_t lanes, const pinfeed_field *field,
                                  const pf_matrix *part, uint64_t row, pf_sink *sink,
                                  uint32_t batch_row, pinfeed_error *error) {
    const pf_chunked_array *array = &part->values;
    pf_section section;
    void *to = sink->open_section(sink, batch_row, &section);
    size_t count = pf_section_count(&section);
    bool converts = !is_as_stored(field, part);
    if (converts && !pf_bytes_reserve(&reader->values, count * array->element_size))
        return PF_NO_MEMORY(error);
    PF_TRY(pf_chunked_copy(reader->chunks, lanes + VALUE_LANE, array, row, &section,
                           converts ? reader->values.data : to, error));
    if (converts)
        convert(field, part, reader->values.data, count, to);
    sink->close(sink, batch_row);
    return PINFEED_OK;
}

static pinfeed_status put_dense(cell_reader *reader, size_t lanes, const pinfeed_field *field,
                                const pf_matrix *part, uint64_t row, pf_sink *sink,
                                uint32_t batch_row, pinfeed_error *error) {
    if (sink->open_section && !part->places)
        return put_section(reader, lanes, field, part, row, sink, batch_row, error);
    const void *values;
    size_t count = part->width, size = part->values.element_size;
    PF_TRY(
        pf_chunked_view(reader->chunks, lanes + VALUE_LANE, &part->values, row, 1, &values, error));
    if (part->places) {
        count = (size_t)field->shape[0];
        if (!pf_bytes_reserve(&reader->values, count * size))
            return PF_NO_MEMORY(error);
        memset(reader->values.data, 0, count * size); /* an outer join leaves gaps */
        for (size_t i = 0; i < part->width; i++)
            if (part->places[i] >= 0)
                copy_element(reader->values.data, (size_t)part->places[i], values, i, size);
        values = reader->values.data;
    }
    if (is_as_stored(field, part)) {
        sink->put(sink, batch_row, values);
    } else {
        convert(field, part, values, count, sink->open(sink, batch_row, 0, 0));
        sink->close(sink, batch_row);
    }
    return PINFEED_OK;
}

static void find_upcoming(const pf_cells *cells, const pf_matrix *parts, int64_t index,
                          pf_upcoming next[2]) {
    uint64_t row;
    const pf_matrix *part = &parts[locate(cells, index, &row)];
    if (!part->pointers)
        return;
    uint64_t first = part->pointers[row], count = part->pointers[row + 1] - first;
    next[0] = pf_chunked_upcoming(&part->values, first, count);
    next[1] = pf_chunked_upcoming(&part->columns, first, count);
}

static pinfeed_status read_field(const pf_cells *cells, cell_reader *reader, size_t number,
                                 const pf_request *request, pinfeed_error *error) {
    const pinfeed_field *field = &cells->fields[number];
    const pf_matrix *parts = cells->details[number].parts;
    pf_sink *sink = request->sinks[number];
    const uint8_t *all = pf_chunked_in_place(&parts->values);
    if (all && cells->file_count == 1 && !parts->pointers && !parts->places &&
        !parts->coding.dtype) {
        sink->gather(sink, all, parts->width * parts->values.element_size, request->samples,
                     request->count);
        return PINFEED_OK;
    }
    size_t lanes = number * LANES_PER_FIELD;
    for (size_t i = 0; i < request->count; i++) {
        const pf_sample *sample = &request->samples[i];
        pf_upcoming next[2] = {0};
        if (i + 1 < request->count)
            find_upcoming(cells, parts, sample[1].index, next);
        uint64_t row;
        size_t file = locate(cells, sample->index, &row);
        pinfeed_status status =
            field->kind == PINFEED_FIELD_CSR
                ? put_sparse(reader, lanes, &parts[file], row, next, sink, sample->row, error)
                : put_dense(reader, lanes, field, &parts[file], row, sink, sample->row, error);
        if (status != PINFEED_OK) {
            pf_error_prefix(error, "row %" PRIu64, row);
            pf_cells_name_field(cells, &cells->details[number], error);
            pf_error_prefix(error, "%s", cells->files[file].name);
            return status;
        }
    }
    return PINFEED_OK;
}

static pinfeed_status read_rows(pinfeed_source *source, void *opaque, const pf_request *request,
                                pinfeed_error *error) {
    const pf_cells *cells = (const pf_cells *)source;
    cell_reader *reader = opaque;
    pf_chunk_reader_attach(reader->chunks, cells->cache, request->context);
    pinfeed_status status = PINFEED_OK;
    for (size_t i = 0; status == PINFEED_OK && i < source->field_count; i++) {
        if (request->sinks[i])
            status = read_field(cells, reader, i, request, error);
        pf_chunk_reader_rest(reader->chunks, i * LANES_PER_FIELD + VALUE_LANE);
        pf_chunk_reader_rest(reader->chunks, i * LANES_PER_FIELD + COLUMN_LANE);
    }
    pf_chunk_reader_detach(reader->chunks);
    return status;
}

static void read_ahead(pinfeed_source *source, void *reader, const pf_sample *samples,
                       size_t count) {
    (void)reader;
    const pf_cells *cells = (const pf_cells *)source;
    for (size_t i = 0; i < count; i++) {
        uint64_t row;
        size_t file = locate(cells, samples[i].index, &row);
        for (size_t field = 0; field < source->field_count; field++) {
            const pf_matrix *part = &cells->details[field].parts[file];
            if (samples[i].patch && !part->pointers && !part->places && part->width) {
                const pinfeed_field *about = &cells->fields[field];
                pf_section section = pf_patch_section(samples[i].patch, about->shape, about->ndim,
                                                      samples[i].random_key);
                pf_chunked_hint_section(&part->values, row, &section);
                continue;
            }
            uint64_t first = part->pointers ? part->pointers[row] : row;
            uint64_t length = part->pointers ? part->pointers[row + 1] - first : 1;
            pf_chunked_hint(&part->values, first, length);
            pf_chunked_hint(&part->columns, first, length);
        }
    }
}

static pinfeed_status fingerprint(pinfeed_source *source, uint64_t *hash, pinfeed_error *error) {
    const pf_cells *cells = (const pf_cells *)source;
    for (size_t i = 0; i < source->field_count; i++) {
        const pf_cell_field *field = &cells->details[i];
        if (field->genes && field->genes->kept.count)
            *hash = pf_hash_bytes(*hash, field->genes->kept.text, field->genes->kept.text_size);
        for (size_t file = 0; file < cells->file_count; file++) {
            const pf_matrix *part = &field->parts[file];
            *hash = pf_derive(pf_derive(*hash, part->rows), part->width);
            PF_TRY(pf_chunked_fingerprint(&part->values, hash, error));
            if (!part->pointers)
                continue;
            *hash = pf_hash_bytes(*hash, part->pointers, (part->rows + 1) * sizeof *part->pointers);
            PF_TRY(pf_chunked_fingerprint(&part->columns, hash, error));
        }
    }
    return PINFEED_OK;
}

static uint64_t held_bytes(pinfeed_source *source) {
    const pf_cells *cells = (const pf_cells *)source;
    return cells->held_bytes + pf_chunk_cache_held_bytes(cells->cache);
}

static pinfeed_status list_contents(pinfeed_source *source, pinfeed_contents_visitor *visit,
                                    void *user, pinfeed_error *error) {
    static const char *const kinds[][2] = {
        {"members", NULL}, {"obs_columns", "obs"}, {"var_columns", "var"}};
    const pf_cells *cells = (const pf_cells *)source;
    pf_anndata file;
    pinfeed_status status = pf_anndata_open(&file, &cells->files->place, &(uint64_t){0}, error);
    if (status == PINFEED_OK)
        status = pf_anndata_enter(&file, cells->files->root, cells->group.text, error);
    for (size_t i = 0; status == PINFEED_OK && i < PF_COUNT(kinds); i++) {
        pf_names names = {0};
        status = kinds[i][1] ? pf_frame_columns(&file, kinds[i][1], &names, error)
                             : pf_list_members(&file, &names, error);
        if (status == PINFEED_OK)
            status = pf_visit_contents(kinds[i][0], &names, visit, user, error);
        pf_names_free(&names);
    }
    pf_anndata_close(&file);
    if (status != PINFEED_OK)
        pf_error_prefix(error, "%s", cells->files[0].name);
    return status;
}

static const pf_source_ops cells_ops = {.destroy = destroy,
                                        .start_reader = start_reader,
                                        .clear_reader = clear_reader,
                                        .read = read_rows,
                                        .hint = read_ahead,
                                        .fingerprint = fingerprint,
                                        .held_bytes = held_bytes,
                                        .list_contents = list_contents,
                                        .reads_sections = true};

pf_cells *pf_cells_create(void) {
    pf_cells *cells = calloc(1, sizeof *cells);
    if (cells) {
        pf_source_init(&cells->source, &cells_ops, "h5ad");
        cells->source.reader_bytes = sizeof(cell_reader);
        cells->source.traits.lists_contents = &cells->source;
    }
    return cells;
}
