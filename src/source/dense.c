/* One dense field, from an array in any byte order and with any strides. */
#include "source/stored.h"

#include "base/cpu.h"
#include "base/dtype.h"
#include "base/error.h"
#include "base/progress.h"
#include "base/random.h"
#include "base/util.h"
#include "source/fields.h"
#include "storage/lattice.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Scratch is on the stack, so that thousands of files cost a worker nothing. */
enum { TILE_BYTES = 64 << 10, TILE_ROWS = 256, COLUMN_BYTES = 16 << 10 };
/* Saved state depends on this. */
enum { HASHED_ELEMENTS = 1 << 17 };

typedef struct dense_source {
    pinfeed_source base;
    pinfeed_field field;
    pf_stored array;
    size_t item_bytes;
    size_t row_bytes;
    bool packed_rows; /* each row is in one piece, in C order */
    bool hash_by_value;
    bool reordered;
    uint64_t original_hash; /* if reordered */
    char name[];
} dense_source;

static uint64_t row_offset(const dense_source *self, int64_t index) {
    return self->array.offset + (uint64_t)(index * self->array.strides[0]);
}

static pinfeed_status name_sample(pinfeed_status status, int64_t index, pinfeed_error *error) {
    if (status != PINFEED_OK)
        pf_error_prefix(error, "sample %" PRId64, index);
    return status;
}

/* Walks a row's elements in C order. */
typedef struct cursor {
    int64_t position[PINFEED_MAX_DIMS];
    int64_t offset;
} cursor;

static inline void advance(cursor *at, const pf_stored *array, uint32_t last_axis) {
    for (uint32_t axis = last_axis; axis > 0; axis--) {
        if (++at->position[axis] < array->shape[axis]) {
            at->offset += array->strides[axis];
            return;
        }
        at->position[axis] = 0;
        at->offset -= array->strides[axis] * (array->shape[axis] - 1);
    }
}

static inline __attribute__((always_inline)) void copy_items(uint8_t *to, size_t to_step,
                                                             const uint8_t *from,
                                                             const int64_t *offsets, size_t count,
                                                             size_t item_bytes) {
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * to_step, from + offsets[i], item_bytes);
}

static inline void copy_column(uint8_t *to, size_t to_step, const uint8_t *from,
                               const int64_t *offsets, size_t count, size_t item_bytes) {
    switch (item_bytes) {
    case 1: copy_items(to, to_step, from, offsets, count, 1); break;
    case 2: copy_items(to, to_step, from, offsets, count, 2); break;
    case 4: copy_items(to, to_step, from, offsets, count, 4); break;
    case 8: copy_items(to, to_step, from, offsets, count, 8); break;
    default: copy_items(to, to_step, from, offsets, count, item_bytes);
    }
}

/* Whether a row is H x W x 3 bytes that lie as three whole planes, as torchvision keeps CIFAR. */
static bool has_planes(const dense_source *self) {
    const pf_stored *array = &self->array;
    return self->item_bytes == 1 && array->ndim == 4 && array->shape[3] == 3 &&
           array->strides[2] == 1 && array->strides[1] == array->shape[2];
}

static inline __attribute__((always_inline)) void
interleave(uint8_t *restrict to, const uint8_t *restrict from, int64_t plane, size_t pixels) {
    for (size_t i = 0; i < pixels; i++)
        for (int64_t channel = 0; channel < 3; channel++)
            to[3 * i + (size_t)channel] = from[channel * plane + (int64_t)i];
}

#ifdef __x86_64__
__attribute__((target("avx2")))
#endif
static void
interleave_widely(uint8_t *restrict to, const uint8_t *restrict from, int64_t plane,
                  size_t pixels) {
    interleave(to, from, plane, pixels);
}

static void collect_planes(const dense_source *self, const pf_sample *samples, size_t count,
                           uint8_t *to) {
    for (size_t i = 0; i < count; i++, to += self->row_bytes) {
        const uint8_t *from = pf_file_data(self->array.file) + row_offset(self, samples[i].index);
        if (pf_cpu_has_avx2())
            interleave_widely(to, from, self->array.strides[3], self->row_bytes / 3);
        else
            interleave(to, from, self->array.strides[3], self->row_bytes / 3);
    }
}

/* Copies up to TILE_ROWS scattered rows, one column at a time: in Fortran order a column's
 * elements are neighbours. From a file that is read, the rows are consecutive. */
static pinfeed_status collect_rows(const dense_source *self, const pf_sample *samples, size_t count,
                                   uint8_t *to, pinfeed_error *error) {
    const pf_stored *array = &self->array;
    const uint8_t *data = pf_file_data(array->file);
    if (data && has_planes(self)) {
        collect_planes(self, samples, count, to);
        return PINFEED_OK;
    }
    int64_t offsets[TILE_ROWS];
    for (size_t i = 0; i < count; i++)
        offsets[i] = (samples[i].index - samples[0].index) * array->strides[0];
    /* Trailing axes that are packed move as one item. */
    size_t item_bytes = self->item_bytes;
    uint32_t last_axis = array->ndim - 1;
    while (data && last_axis > 0 && array->strides[last_axis] == (int64_t)item_bytes)
        item_bytes *= (size_t)array->shape[last_axis--];

    uint8_t column[COLUMN_BYTES];
    cursor at = {.offset = (int64_t)row_offset(self, samples[0].index)};
    for (size_t done = 0; done < self->row_bytes; done += item_bytes) {
        if (!data)
            PF_TRY(
                pf_file_read(array->file, (uint64_t)at.offset, column, count * item_bytes, error));
        copy_column(to + done, self->row_bytes, data ? data + at.offset : column, offsets, count,
                    item_bytes);
        advance(&at, array, last_axis);
    }
    return PINFEED_OK;
}

/* Fills `to` with rows in C order and native byte order. */
static pinfeed_status load_rows(const dense_source *self, const pf_sample *samples, size_t count,
                                uint8_t *to, pinfeed_error *error) {
    size_t bytes = count * self->row_bytes;
    pinfeed_status status =
        self->packed_rows
            ? pf_file_read(self->array.file, row_offset(self, samples->index), to, bytes, error)
            : collect_rows(self, samples, count, to, error);
    if (status == PINFEED_OK && self->array.big_endian)
        pf_swap_bytes(to, to, self->array.dtype, bytes);
    return name_sample(status, samples->index, error);
}

/* How many of the samples one call of load_rows() can take into a tile. */
static size_t tile_length(const dense_source *self, const pf_sample *samples, size_t count) {
    count = PF_MIN(count, PF_MAX(TILE_BYTES / self->row_bytes, 1));
    if (!self->packed_rows) {
        count = PF_MIN(count, TILE_ROWS);
        if (pf_file_data(self->array.file))
            return count;
    } else if (self->array.strides[0] != (int64_t)self->row_bytes) {
        return 1;
    }
    size_t run = 1;
    while (run < count && samples[run].index == samples[run - 1].index + 1)
        run++;
    return run;
}

static pinfeed_status read_in_tiles(const dense_source *self, const pf_request *request,
                                    pinfeed_error *error) {
    _Alignas(64) uint8_t tile[TILE_BYTES];
    pf_sink *sink = request->sinks[0];
    for (size_t done = 0, count; done < request->count; done += count) {
        PF_TRY(pf_check_stop(request->context, error));
        const pf_sample *samples = request->samples + done;
        count = tile_length(self, samples, request->count - done);
        if (count == 1) {
            PF_TRY(load_rows(self, samples, 1, sink->open(sink, samples->row, 0, 0), error));
            sink->close(sink, samples->row);
            continue;
        }
        PF_TRY(load_rows(self, samples, count, tile, error));
        for (size_t i = 0; i < count; i++)
            sink->put(sink, samples[i].row, tile + i * self->row_bytes);
    }
    return PINFEED_OK;
}

static pf_lattice lattice_of(const dense_source *self, const pf_section *section) {
    return pf_lattice_of(section, self->field.shape, self->array.strides + 1, self->item_bytes);
}

static pinfeed_status read_sections(const dense_source *self, const pf_request *request,
                                    pinfeed_error *error) {
    pf_sink *sink = request->sinks[0];
    for (const pf_sample *one = request->samples; one < request->samples + request->count; one++) {
        PF_TRY(pf_check_stop(request->context, error));
        pf_section section;
        uint8_t *to = sink->open_section(sink, one->row, &section);
        pf_lattice lattice = lattice_of(self, &section);
        uint64_t offset = row_offset(self, one->index);
        PF_TRY(name_sample(pf_lattice_read(&lattice, self->array.file, offset, to, error),
                           one->index, error));
        if (self->array.big_endian)
            pf_swap_bytes(to, to, self->array.dtype, pf_section_count(&section) * self->item_bytes);
        sink->close(sink, one->row);
    }
    return PINFEED_OK;
}

static pinfeed_status dense_read(pinfeed_source *source, void *reader, const pf_request *request,
                                 pinfeed_error *error) {
    (void)reader;
    const dense_source *self = (const dense_source *)source;
    const pf_stored *array = &self->array;
    const uint8_t *data = pf_file_data(array->file);
    pf_sink *sink = request->sinks[0];
    if (!sink)
        return PINFEED_OK;
    if (sink->open_section)
        return read_sections(self, request, error);
    if (!data || !self->packed_rows || array->big_endian || array->strides[0] < 0)
        return read_in_tiles(self, request, error);
    sink->gather(sink, data + array->offset, (size_t)array->strides[0], request->samples,
                 request->count);
    return PINFEED_OK;
}

static void dense_hint(pinfeed_source *source, void *reader, const pf_sample *samples,
                       size_t count) {
    (void)reader;
    const dense_source *self = (const dense_source *)source;
    if (!self->packed_rows)
        return;
    pf_hints ahead = {.file = self->array.file};
    const pinfeed_field *field = &self->field;
    for (const pf_sample *one = samples; one < samples + count; one++) {
        if (!one->patch || pf_patch_axis(one->patch, field->shape, field->ndim) < 0) {
            pf_hints_add(&ahead, row_offset(self, one->index), self->row_bytes);
            continue;
        }
        pf_section section =
            pf_patch_section(one->patch, field->shape, field->ndim, one->random_key);
        pf_lattice lattice = lattice_of(self, &section);
        pf_lattice_hint(&lattice, self->array.file, row_offset(self, one->index));
    }
    pf_hints_flush(&ahead);
}

static uint64_t total_bytes(const dense_source *self) {
    return (uint64_t)self->base.length * self->row_bytes;
}

size_t pf_hashed_count(uint64_t elements) {
    return elements <= HASHED_ELEMENTS ? elements : HASHED_ELEMENTS / 32;
}

uint64_t pf_hashed_element(uint64_t elements, size_t number) {
    return elements <= HASHED_ELEMENTS ? number : pf_derive(0, number) % elements;
}

uint64_t pf_hash_dense(uint64_t hash, uint64_t content, const pinfeed_source *source) {
    return pf_hash_field(pf_derive(pf_derive(hash, content), source->length), source->fields);
}

static uint64_t hash_values(const dense_source *self) {
    const pf_stored *array = &self->array;
    uint64_t elements = total_bytes(self) / self->item_bytes, hash = 0;
    for (size_t i = 0; i < pf_hashed_count(elements); i++) {
        uint64_t element = pf_hashed_element(elements, i);
        int64_t offset = (int64_t)array->offset;
        for (uint32_t axis = array->ndim; axis-- > 0; element /= (uint64_t)array->shape[axis])
            offset += (int64_t)(element % (uint64_t)array->shape[axis]) * array->strides[axis];
        hash = pf_hash_bytes(hash, pf_file_data(array->file) + offset, self->item_bytes);
    }
    return hash;
}

static pinfeed_status hash_content(const dense_source *self, uint64_t *hash, pinfeed_error *error) {
    if (self->reordered || self->hash_by_value) {
        *hash = self->reordered ? self->original_hash : hash_values(self);
        return PINFEED_OK;
    }
    *hash = pf_derive(self->packed_rows, self->array.big_endian);
    uint64_t bytes = total_bytes(self);
    if (self->packed_rows && self->base.length > 1) /* there may be gaps, or overlaps */
        bytes = row_offset(self, self->base.length - 1) - self->array.offset + self->row_bytes;
    return pf_file_fingerprint(self->array.file, self->array.offset, bytes, hash, error);
}

static pinfeed_status dense_fingerprint(pinfeed_source *source, uint64_t *hash,
                                        pinfeed_error *error) {
    const dense_source *self = (const dense_source *)source;
    uint64_t content;
    PF_TRY(hash_content(self, &content, error));
    *hash = pf_hash_dense(*hash, content, source);
    return PINFEED_OK;
}

static void dense_destroy(pinfeed_source *source) {
    free(source);
}

static const pf_source_ops dense_ops = {.destroy = dense_destroy,
                                        .read = dense_read,
                                        .hint = dense_hint,
                                        .fingerprint = dense_fingerprint,
                                        .reads_sections = true};

static bool has_packed_rows(const pf_stored *array) {
    int64_t stride = (int64_t)pinfeed_dtype_size(array->dtype);
    for (uint32_t axis = array->ndim - 1; axis > 0; axis--) {
        if (array->shape[axis] != 1 && array->strides[axis] != stride)
            return false;
        stride *= array->shape[axis];
    }
    return true;
}

/* A shuffled row of a Fortran array misses the cache once for each element. */
static pinfeed_status reorder(dense_source *self, pinfeed_error *error) {
    PF_TRY(hash_content(self, &self->original_hash, error));
    size_t bytes = total_bytes(self);
    uint8_t *rows = pf_alloc_aligned(bytes);
    if (!rows)
        return PF_NO_MEMORY(error);
    pf_file_expect(self->array.file, self->array.offset, bytes);
    pf_sample samples[TILE_ROWS];
    for (int64_t first = 0; first < self->base.length; first += TILE_ROWS) {
        size_t count = (size_t)PF_MIN(self->base.length - first, TILE_ROWS);
        for (size_t i = 0; i < count; i++)
            samples[i].index = first + (int64_t)i;
        pinfeed_status status =
            pf_progress_step("transposing", (uint64_t)first, (uint64_t)self->base.length, error);
        if (status == PINFEED_OK)
            status = load_rows(self, samples, count, rows + (size_t)first * self->row_bytes, error);
        if (status != PINFEED_OK) {
            free(rows);
            return status;
        }
    }
    pf_file *file;
    PF_TRY(pf_file_from_memory(pf_file_path(self->array.file), rows, bytes, &file, error));
    pinfeed_status status = pf_source_keep_file(&self->base, file, 0, error);
    pf_file_release(file);
    PF_TRY(status);
    self->array.file = file;
    self->array.offset = 0;
    self->array.big_endian = false;
    pf_stored_pack(&self->array, false, &bytes);
    self->packed_rows = self->reordered = true;
    return PINFEED_OK;
}

pinfeed_status pf_dense_create(const pf_stored *array, const pf_dense_options *options,
                               pinfeed_source **out, pinfeed_error *error) {
    *out = NULL;
    PF_TRY(pf_check_field_name(options->name, error));
    if (array->ndim == 0)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s holds a scalar; it needs a first axis that counts the samples",
                       pf_file_path(array->file));
    size_t row_bytes;
    if (!pf_shape_bytes(array->dtype, array->shape + 1, array->ndim - 1, &row_bytes) || !row_bytes)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s has shape %s, so its samples are empty; give each at least one value",
                       pf_file_path(array->file), pf_shape_text(array->shape, array->ndim).text);

    size_t name_size = strlen(options->name) + 1;
    dense_source *self = calloc(1, sizeof *self + name_size);
    if (!self)
        return PF_NO_MEMORY(error);
    pf_source_init(&self->base, &dense_ops, options->format);
    memcpy(self->name, options->name, name_size);
    self->field = PINFEED_FIELD(.name = self->name, .dtype = array->dtype, .ndim = array->ndim - 1);
    memcpy(self->field.shape, array->shape + 1, self->field.ndim * sizeof *array->shape);
    self->base.length = array->shape[0];
    self->base.fields = &self->field;
    self->base.field_count = 1;
    self->array = *array;
    self->item_bytes = pinfeed_dtype_size(array->dtype);
    self->array.big_endian &= self->item_bytes > 1;
    self->row_bytes = row_bytes;
    self->packed_rows = has_packed_rows(array);
    self->hash_by_value = options->hash_by_value;

    pinfeed_status status =
        !self->packed_rows && self->base.length && total_bytes(self) <= options->reorder_limit
            ? reorder(self, error)
            : pf_source_keep_file(&self->base, array->file, 0, error);
    return pf_source_finish(&self->base, status, out);
}
