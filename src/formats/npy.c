#include "formats/npy.h"

#include "base/dtype.h"
#include "base/error.h"
#include "base/util.h"
#include "formats/array.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAGIC_BYTES = 6, LONGEST_PREFIX = 12 };

/* The header is a Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), } */
typedef struct scanner {
    const char *at;
    const char *end;
} scanner;

static void skip_space(scanner *text) {
    while (text->at < text->end && *text->at && strchr(" \t\r\n", *text->at))
        text->at++;
}

static bool take(scanner *text, const char *token) {
    skip_space(text);
    size_t length = strlen(token);
    if ((size_t)(text->end - text->at) < length || memcmp(text->at, token, length) != 0)
        return false;
    text->at += length;
    return true;
}

/* Cuts a long string short. Python 2 may put a 'u' first. */
static bool take_string(scanner *text, char *out, size_t room) {
    if (!take(text, "'") && !take(text, "\"") && !take(text, "u'"))
        return false;
    const char *close = memchr(text->at, text->at[-1], (size_t)(text->end - text->at));
    if (!close)
        return false;
    snprintf(out, room, "%.*s", (int)(close - text->at), text->at);
    text->at = close + 1;
    return true;
}

static bool take_number(scanner *text, int64_t *number) {
    skip_space(text);
    const char *start = text->at;
    for (*number = 0; text->at < text->end && *text->at >= '0' && *text->at <= '9'; text->at++)
        if (__builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, *text->at - '0', number))
            return false;
    if (text->at == start)
        return false;
    take(text, "L");
    return true;
}

/* Counts axes past the limit, without keeping them. */
static bool take_shape(scanner *text, pf_stored *array) {
    if (!take(text, "("))
        return false;
    for (array->ndim = 0; !take(text, ")");) {
        int64_t length;
        if (!take_number(text, &length))
            return false;
        if (array->ndim < PINFEED_MAX_DIMS)
            array->shape[array->ndim] = length;
        array->ndim++;
        if (!take(text, ","))
            return take(text, ")");
    }
    return true;
}

static pinfeed_status malformed(pinfeed_error *error) {
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "the .npy header is damaged; write the file again with numpy.save");
}

static pinfeed_status parse_dictionary(scanner *text, pf_npy_header *header, pinfeed_error *error) {
    bool has_descr = false, has_order = false, has_shape = false;
    if (!take(text, "{"))
        return malformed(error);
    while (!take(text, "}")) {
        char key[16];
        bool valid = false;
        if (!take_string(text, key, sizeof key) || !take(text, ":"))
            return malformed(error);
        if (strcmp(key, "descr") == 0) {
            if (take(text, "[") || take(text, "("))
                return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                               "it holds a structured array; save each of its fields as a plain "
                               "numeric array");
            valid = has_descr = take_string(text, header->descr, sizeof header->descr);
        } else if (strcmp(key, "fortran_order") == 0) {
            header->fortran_order = take(text, "True");
            valid = has_order = header->fortran_order || take(text, "False");
        } else if (strcmp(key, "shape") == 0) {
            valid = has_shape = take_shape(text, &header->array);
        }
        if (!valid)
            return malformed(error);
        if (take(text, ","))
            continue;
        if (!take(text, "}"))
            return malformed(error);
        break;
    }
    skip_space(text);
    return has_descr && has_order && has_shape && text->at == text->end ? PINFEED_OK
                                                                        : malformed(error);
}

static const char *why_unusable(const char *code) {
    switch (code[0]) {
    case 'O': return "pickled Python objects, which are never loaded; save a numeric array";
    case 'S':
    case 'a':
    case 'U': return "strings; encode them as numbers and save those";
    case 'V': return "structured or raw records; save a plain numeric array";
    case 'M':
    case 'm': return "dates or durations; convert them with .astype('int64')";
    case 'f': return "long doubles, which no device has; convert them with .astype('float64')";
    case 'c': return "complex long doubles; convert them with .astype('complex128')";
    default: return "an unknown type; save a plain numeric array";
    }
}

static pinfeed_status parse_descr(pf_npy_header *header, pinfeed_error *error) {
    static const struct {
        const char *code;
        pinfeed_dtype dtype;
    } types[] = {{"b1", PINFEED_BOOL},    {"?", PINFEED_BOOL},       {"i1", PINFEED_INT8},
                 {"u1", PINFEED_UINT8},   {"i2", PINFEED_INT16},     {"u2", PINFEED_UINT16},
                 {"i4", PINFEED_INT32},   {"u4", PINFEED_UINT32},    {"i8", PINFEED_INT64},
                 {"u8", PINFEED_UINT64},  {"f2", PINFEED_FLOAT16},   {"f4", PINFEED_FLOAT32},
                 {"f8", PINFEED_FLOAT64}, {"c8", PINFEED_COMPLEX64}, {"c16", PINFEED_COMPLEX128}};
    const char *code = header->descr;
    header->array.big_endian = *code == '>';
    if (*code && strchr("<>|=", *code))
        code++;
    for (size_t i = 0; i < PF_COUNT(types); i++)
        if (strcmp(code, types[i].code) == 0) {
            header->array.dtype = types[i].dtype;
            return PINFEED_OK;
        }
    return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED, "its dtype '%s' holds %s", header->descr,
                   why_unusable(code));
}

bool pf_is_npy(const uint8_t *bytes, size_t size) {
    return size >= MAGIC_BYTES && memcmp(bytes, "\x93NUMPY", MAGIC_BYTES) == 0;
}

static pinfeed_status truncated(pinfeed_error *error) {
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "it is truncated within its .npy header; copy or write it again");
}

/* Where the dictionary starts and ends. */
static pinfeed_status parse_prefix(const uint8_t *bytes, size_t size, size_t *start, size_t *end,
                                   pinfeed_error *error) {
    if (!pf_is_npy(bytes, size))
        return PF_FAIL(error, PINFEED_ERROR_DATA, "it is not an .npy array; write it with NumPy");
    if (size < LONGEST_PREFIX)
        return truncated(error);
    unsigned major = bytes[MAGIC_BYTES], minor = bytes[MAGIC_BYTES + 1];
    if (major < 1 || major > 3 || minor != 0)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "its .npy version is %u.%u; save it as version 1.0, 2.0 or 3.0", major,
                       minor);
    size_t length = 0, length_bytes = major == 1 ? 2 : 4;
    memcpy(&length, bytes + MAGIC_BYTES + 2, length_bytes);
    *start = MAGIC_BYTES + 2 + length_bytes;
    *end = *start + length;
    if (*end > PF_NPY_MOST_HEADER_BYTES)
        return PF_FAIL(
            error, PINFEED_ERROR_DATA,
            "its .npy header claims %s, past the limit of %s; save a plain numeric array",
            pf_size_text(*end).text, pf_size_text(PF_NPY_MOST_HEADER_BYTES).text);
    return PINFEED_OK;
}

size_t pf_npy_header_size(const uint8_t *bytes, size_t size) {
    size_t start, end;
    return parse_prefix(bytes, size, &start, &end, NULL) == PINFEED_OK ? end : 0;
}

pinfeed_status pf_npy_parse(const uint8_t *bytes, size_t size, pf_npy_header *header,
                            pinfeed_error *error) {
    *header = (pf_npy_header){0};
    pf_stored *array = &header->array;
    size_t start, end;
    PF_TRY(parse_prefix(bytes, size, &start, &end, error));
    if (end > size)
        return truncated(error);
    array->offset = end;
    scanner text = {(const char *)bytes + start, (const char *)bytes + end};
    PF_TRY(parse_dictionary(&text, header, error));
    PF_TRY(parse_descr(header, error));
    if (array->ndim > PINFEED_MAX_DIMS)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "it has %u axes, past the limit of %d dimensions; reshape it", array->ndim,
                       PINFEED_MAX_DIMS);
    if (!pf_stored_pack(array, header->fortran_order, &header->data_bytes))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "its shape %s is too large for any file; the header is damaged, so write it "
                       "again",
                       pf_shape_text(array->shape, array->ndim).text);
    return PINFEED_OK;
}

pinfeed_status pf_npy_read_header(pf_file *file, uint64_t offset, uint64_t size,
                                  pf_npy_header *header, pinfeed_error *error) {
    *header = (pf_npy_header){0};
    uint8_t prefix[LONGEST_PREFIX];
    size_t start, end;
    PF_TRY(pf_file_read(file, offset, prefix, PF_MIN(size, sizeof prefix), error));
    PF_TRY(parse_prefix(prefix, PF_MIN(size, sizeof prefix), &start, &end, error));
    size_t length = PF_MIN(size, PF_MAX(end, sizeof prefix));
    const uint8_t *bytes;
    void *copy;
    PF_TRY(pf_file_view(file, offset, length, &bytes, &copy, error));
    pinfeed_status status = pf_npy_parse(bytes, length, header, error);
    free(copy);
    header->array.file = file;
    header->array.offset += offset;
    return status;
}

static bool npy_recognises(const pf_input *input) {
    return pf_is_npy(input->head, input->head_size);
}

static pinfeed_status name_file(pinfeed_status status, const pf_input *input,
                                pinfeed_error *error) {
    if (status != PINFEED_OK)
        pf_error_prefix(error, "%s", input->path);
    return status;
}

static pinfeed_status npy_claimed_size(const pf_input *input, uint64_t *size,
                                       pinfeed_error *error) {
    if (pf_npy_header_size(input->head, input->head_size) > input->head_size)
        return PINFEED_OK;
    pf_npy_header header;
    PF_TRY(name_file(pf_npy_parse(input->head, input->head_size, &header, error), input, error));
    *size = header.array.offset + header.data_bytes;
    return PINFEED_OK;
}

static pinfeed_status npy_open(const pf_input *input, size_t count, pf_open_context *context,
                               pinfeed_source **out, pinfeed_error *error) {
    (void)count;
    pf_npy_header header;
    pinfeed_status status =
        pf_npy_read_header(input->file, 0, pf_file_size(input->file), &header, error);
    PF_TRY(name_file(status, input, error));
    return pf_array_open_file(input, &header.array, header.data_bytes, "npy", context, out, error);
}

const pf_format pf_npy_format = {.name = "npy",
                                 .recognises = npy_recognises,
                                 .open = npy_open,
                                 .claimed_size = npy_claimed_size};
