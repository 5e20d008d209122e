/* safetensors: a 64-bit length, that much JSON, then the tensors' bytes. */
#include "formats/archive.h"

#include "base/dtype.h"
#include "base/error.h"
#include "base/util.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LENGTH_BYTES = 8, MOST_HEADER_BYTES = 16 << 20 };

static bool safetensors_recognises(const pf_input *input) {
    const uint8_t *head = input->head;
    return input->head_size >= LENGTH_BYTES + 2 && head[LENGTH_BYTES] == '{' &&
           (head[LENGTH_BYTES - 1] == 0 || head[LENGTH_BYTES + 1] == '"');
}

static pinfeed_status read_header_size(const pf_input *input, uint64_t *size,
                                       pinfeed_error *error) {
    memcpy(size, input->head, sizeof *size);
    if (*size <= MOST_HEADER_BYTES)
        return PINFEED_OK;
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "%s claims a safetensors header of %s, past the limit of %s; write it again, "
                   "with fewer tensors or less metadata",
                   input->path, pf_size_text(*size).text, pf_size_text(MOST_HEADER_BYTES).text);
}

/* Only the whole JSON gives the file's size. */
static pinfeed_status safetensors_claimed_size(const pf_input *input, uint64_t *size,
                                               pinfeed_error *error) {
    uint64_t header_size;
    *size = 0;
    return read_header_size(input, &header_size, error);
}

#ifdef PF_HAVE_JSON
#include <jansson.h>

/* Parsed JSON takes far more room than its text, so its values are counted first. A tensor has
 * about ten. */
enum { MOST_JSON_VALUES = 350000 };

typedef struct tensor {
    const char *name;
    const char *dtype;
    const json_t *shape;
    uint64_t start; /* from the end of the header */
    uint64_t end;
} tensor;

typedef struct safetensors {
    pf_archive archive;
    json_t *header;
    tensor *tensors;
    uint64_t data_offset;
} safetensors;

static const char *safetensors_name(const pf_archive *archive, size_t member) {
    return ((const safetensors *)archive)->tensors[member].name;
}

static pinfeed_dtype dtype_of(const char *name) {
    static const char *const names[] = {
        [PINFEED_BOOL] = "BOOL",   [PINFEED_INT8] = "I8",       [PINFEED_UINT8] = "U8",
        [PINFEED_INT16] = "I16",   [PINFEED_UINT16] = "U16",    [PINFEED_INT32] = "I32",
        [PINFEED_UINT32] = "U32",  [PINFEED_INT64] = "I64",     [PINFEED_UINT64] = "U64",
        [PINFEED_FLOAT16] = "F16", [PINFEED_BFLOAT16] = "BF16", [PINFEED_FLOAT32] = "F32",
        [PINFEED_FLOAT64] = "F64", [PINFEED_COMPLEX64] = "C64"};
    for (size_t dtype = PINFEED_BOOL; dtype < PF_COUNT(names); dtype++)
        if (strcmp(names[dtype], name) == 0)
            return (pinfeed_dtype)dtype;
    return PINFEED_DTYPE_AUTO;
}

static pinfeed_status damaged(const pf_archive *archive, const char *name, const char *what,
                              pinfeed_error *error) {
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "%s is damaged: tensor '%.200s' %s; copy or write it again",
                   archive->input->path, name, what);
}

/* -1 for anything but a number that counts. */
static int64_t count_at(const json_t *array, size_t at) {
    const json_t *value = json_array_get(array, at);
    return json_is_integer(value) ? PF_MAX(json_integer_value(value), -1) : -1;
}

static pinfeed_status safetensors_describe(const pf_archive *archive, size_t member,
                                           pf_stored *array, pinfeed_error *error) {
    const tensor *one = &((const safetensors *)archive)->tensors[member];
    size_t ndim = json_array_size(one->shape), bytes;
    *array = (pf_stored){.dtype = dtype_of(one->dtype), .ndim = (uint32_t)ndim};
    if (!array->dtype)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "%s:%.200s has the unsupported dtype %.20s; convert it to float16",
                       archive->input->path, one->name, one->dtype);
    if (ndim > PINFEED_MAX_DIMS)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "%s:%.200s has %zu axes, past the limit of %d dimensions; reshape it",
                       archive->input->path, one->name, ndim, PINFEED_MAX_DIMS);
    for (size_t axis = 0; axis < ndim; axis++)
        array->shape[axis] = count_at(one->shape, axis);
    if (!pf_stored_pack(array, false, &bytes) || bytes != one->end - one->start)
        return damaged(archive, one->name, "has a shape that does not match its size", error);
    return PINFEED_OK;
}

static pinfeed_status safetensors_open_member(const pf_archive *archive, size_t member,
                                              const char *field, pinfeed_source **out,
                                              pinfeed_error *error) {
    const safetensors *self = (const safetensors *)archive;
    const tensor *one = &self->tensors[member];
    pf_stored array;
    PF_TRY(safetensors_describe(archive, member, &array, error));
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s:%.200s", archive->input->path, one->name);
    size_t bytes = one->end - one->start;
    PF_TRY(pf_file_slice(archive->input->file, self->data_offset + one->start, bytes, name,
                         &array.file, error));
    pinfeed_status status =
        pf_array_open(&array, bytes, field, "safetensors", archive->context, out, error);
    pf_file_release(array.file);
    return status;
}

static size_t count_values(const uint8_t *text, size_t size) {
    size_t count = 0;
    bool quoted = false;
    for (size_t at = 0; at < size; at++) {
        if (text[at] == '"')
            quoted = !quoted;
        else if (quoted)
            at += text[at] == '\\';
        else
            count += text[at] == ',' || text[at] == '[' || text[at] == '{';
    }
    return count;
}

/* After a failed allocation jansson reports bad syntax, or drops a character and carries on. Only
 * errno tells, and jansson clears that at each number, so it is watched between bytes. */
typedef struct feed {
    const uint8_t *at;
    const uint8_t *end;
    bool starved;
} feed;

static size_t feed_byte(void *byte, size_t room, void *opaque) {
    (void)room;
    feed *self = opaque;
    self->starved |= errno == ENOMEM;
    if (self->at == self->end)
        return 0;
    *(uint8_t *)byte = *self->at++;
    return 1;
}

static json_t *load_json(const uint8_t *text, size_t size, json_error_t *problem, bool *starved) {
    feed input = {text, text + size, false};
    errno = 0;
    json_t *value =
        json_load_callback(feed_byte, &input, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, problem);
    *starved = input.starved || errno == ENOMEM;
    return value;
}

static pinfeed_status parse_text(safetensors *self, const uint8_t *text, size_t size,
                                 pinfeed_error *error) {
    const char *path = self->archive.input->path;
    if (count_values(text, size) > MOST_JSON_VALUES)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "%s has a header past the limit of %d JSON values; stack its tensors into "
                       "fewer, or split the file",
                       path, MOST_JSON_VALUES);
    json_error_t problem = {0};
    bool starved;
    self->header = load_json(text, size, &problem, &starved);
    if (self->header && starved) {
        /* A malloc() that succeeds may set errno too, so a second reading decides. */
        json_t *again = load_json(text, size, &problem, &starved);
        starved = !json_equal(self->header, again);
        json_decref(again);
    }
    if (starved)
        return PF_NO_MEMORY(error);
    if (self->header)
        return PINFEED_OK;
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "%s is damaged: its safetensors header is not valid JSON (%s); copy or write it "
                   "again",
                   path, problem.text);
}

static pinfeed_status read_header(safetensors *self, pinfeed_error *error) {
    const pf_input *input = self->archive.input;
    uint64_t size;
    PF_TRY(read_header_size(input, &size, error));
    self->data_offset = LENGTH_BYTES + size;
    const uint8_t *text;
    void *copy;
    PF_TRY(pf_file_view(input->file, LENGTH_BYTES, size, &text, &copy, error));
    pinfeed_status status = parse_text(self, text, size, error);
    free(copy);
    return status;
}

static pinfeed_status list_tensors(safetensors *self, pinfeed_error *error) {
    if (!(self->tensors = calloc(json_object_size(self->header) + 1, sizeof *self->tensors)))
        return PF_NO_MEMORY(error);
    for (void *at = json_object_iter(self->header); at;
         at = json_object_iter_next(self->header, at)) {
        const char *name = json_object_iter_key(at);
        if (strcmp(name, "__metadata__") == 0)
            continue;
        const json_t *value = json_object_iter_value(at);
        const json_t *offsets = json_object_get(value, "data_offsets");
        int64_t start = count_at(offsets, 0), end = count_at(offsets, 1);
        tensor one = {name, json_string_value(json_object_get(value, "dtype")),
                      json_object_get(value, "shape"), (uint64_t)start, (uint64_t)end};
        if (!one.dtype || !json_is_array(one.shape) || json_array_size(offsets) != 2 || start < 0 ||
            end < start)
            return damaged(&self->archive, name, "lacks a valid dtype, shape or offsets", error);
        self->tensors[self->archive.count++] = one;
    }
    return PINFEED_OK;
}

static int compare_places(const void *left, const void *right) {
    const tensor *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->end > b->end) - (a->end < b->end);
}

/* The format demands that the tensors cover the data exactly. */
static pinfeed_status check_places(const safetensors *self, pinfeed_error *error) {
    const pf_archive *archive = &self->archive;
    tensor *sorted = pf_duplicate(self->tensors, archive->count, sizeof *sorted);
    if (!sorted)
        return PF_NO_MEMORY(error);
    qsort(sorted, archive->count, sizeof *sorted, compare_places);
    uint64_t end = 0;
    size_t at = 0;
    while (at < archive->count && sorted[at].start == end)
        end = sorted[at++].end;
    const char *misplaced = at < archive->count ? sorted[at].name : NULL;
    free(sorted);
    if (misplaced)
        return damaged(archive, misplaced, "overlaps another or leaves a gap", error);
    pf_file *file = archive->input->file;
    PF_TRY(pf_file_check_range(file, self->data_offset, end, error));
    if (self->data_offset + end == pf_file_size(file))
        return PINFEED_OK;
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "%s is damaged: %" PRIu64
                   " bytes follow its last tensor; copy or write it again",
                   archive->input->path, pf_file_size(file) - self->data_offset - end);
}

static pinfeed_status safetensors_open(const pf_input *input, size_t count,
                                       pf_open_context *context, pinfeed_source **out,
                                       pinfeed_error *error) {
    (void)count;
    safetensors self = {.archive = {.input = input,
                                    .context = context,
                                    .name = safetensors_name,
                                    .describe = safetensors_describe,
                                    .open = safetensors_open_member}};
    pinfeed_status status = read_header(&self, error);
    if (status == PINFEED_OK)
        status = list_tensors(&self, error);
    if (status == PINFEED_OK)
        status = check_places(&self, error);
    if (status == PINFEED_OK)
        status = pf_archive_open(&self.archive, out, error);
    free(self.tensors);
    json_decref(self.header);
    return status;
}

#else

static pinfeed_status safetensors_open(const pf_input *input, size_t count,
                                       pf_open_context *context, pinfeed_source **out,
                                       pinfeed_error *error) {
    (void)count, (void)context, (void)out;
    return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                   "%s is a safetensors file, which this build cannot read; install "
                   "libjansson-dev and build with -Djson=enabled",
                   input->path);
}

#endif

const pf_format pf_safetensors_format = {.name = "safetensors",
                                         .recognises = safetensors_recognises,
                                         .open = safetensors_open,
                                         .claimed_size = safetensors_claimed_size};
