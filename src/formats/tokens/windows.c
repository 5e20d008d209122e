/* A window's place follows from its number, so this keeps nothing for a window or a document. */
#include "formats/tokens/windows.h"

#include "base/dtype.h"
#include "base/integers.h"
#include "base/random.h"
#include "base/util.h"
#include "source/fields.h"

#include <stdio.h>
#include <stdlib.h>

enum { INPUTS, TARGETS, POSITIONS, MOST_FIELDS };
/* The targets are gathered while the inputs are still in the cache. */
enum { RUN_BYTES = 128 << 10, MOST_RUN_ROWS = 64 };
/* Saved state depends on these. */
enum { HASHED_FILES = 8, HASHED_HEAD_BYTES = 256 };

typedef struct part {
    pf_token_file tokens;
    int64_t first_window;
} part;

typedef struct window_source {
    pinfeed_source base;
    pinfeed_field fields[MOST_FIELDS];
    pf_window_options options;
    size_t token_bytes;
    const uint8_t *lowest; /* of the mappings; NULL unless every window can be used in place */
    size_t part_count;
    part parts[];
} window_source;

typedef struct window_reader {
    pf_bytes tokens; /* of a window that had to be read */
    pf_bytes starts;
} window_reader;

typedef struct window {
    const pf_token_file *tokens;
    uint64_t first; /* token */
    uint64_t offset;
} window;

static window find_window(const window_source *self, int64_t index) {
    const part *at = self->parts;
    for (size_t count = self->part_count; count > 1; count -= count / 2)
        at += at[count / 2].first_window <= index ? count / 2 : 0;
    uint64_t first = (uint64_t)(index - at->first_window) * self->options.length;
    return (window){&at->tokens, first, at->tokens.offset + first * self->token_bytes};
}

static size_t window_bytes(const window_source *self) {
    return ((size_t)self->options.length + 1) * self->token_bytes;
}

PF_INLINE void mark_equal(bool *restrict marks, const uint8_t *restrict tokens, size_t count,
                          uint64_t marker, size_t size) {
    for (size_t i = 0; i < count; i++)
        marks[i] = memcmp(tokens + i * size, &marker, size) == 0;
}

/* `starts` has room for one more than the window's length. */
static void mark_by_token(const window_source *self, const uint8_t *tokens, bool *starts) {
    size_t count = self->options.length;
    uint64_t marker = (uint64_t)self->options.marker;
    starts += self->options.marks == PF_MARKS_LAST_TOKEN;
    switch (self->token_bytes) {
    case 1: mark_equal(starts, tokens, count, marker, 1); break;
    case 2: mark_equal(starts, tokens, count, marker, 2); break;
    case 4: mark_equal(starts, tokens, count, marker, 4); break;
    default: mark_equal(starts, tokens, count, marker, 8);
    }
}

/* They start at 0 in each window too, so that none passes what a model of this length has seen. */
static void count_positions(void *to, pinfeed_dtype dtype, const bool *starts, uint32_t length) {
    for (uint32_t at = 0, end; at < length; at = end) {
        const bool *next = memchr(starts + at + 1, true, length - at - 1);
        end = next ? (uint32_t)(next - starts) : length;
        if (dtype == PINFEED_UINT16)
            for (size_t i = 0; i < end - at; i++)
                ((uint16_t *)to)[at + i] = (uint16_t)i;
        else
            for (size_t i = 0; i < end - at; i++)
                ((int32_t *)to)[at + i] = (int32_t)i;
    }
}

static pinfeed_status put_positions(const window_source *self, window_reader *reader, pf_sink *sink,
                                    uint32_t row, window at, const uint8_t *tokens,
                                    pinfeed_error *error) {
    uint32_t length = self->options.length;
    if (!pf_bytes_reserve(&reader->starts, (size_t)length + 1))
        return PF_NO_MEMORY(error);
    bool *starts = reader->starts.data;
    if (self->options.marks == PF_MARKS_INDEX)
        PF_TRY(pf_megatron_mark_starts(&at.tokens->documents, at.first, length, starts, error));
    else
        mark_by_token(self, tokens, starts);
    count_positions(sink->open(sink, row, 0, 0), self->fields[POSITIONS].dtype, starts, length);
    sink->close(sink, row);
    return PINFEED_OK;
}

static pf_sink *sink_of(const window_source *self, const pf_request *request, size_t field) {
    return field < self->base.field_count ? request->sinks[field] : NULL;
}

/* A sink fetches each row while it writes the one before. So that it can across files, a row's
 * index is its distance from the lowest mapping. */
static pinfeed_status gather_run(const window_source *self, window_reader *reader,
                                 const pf_request *request, const pf_sample *samples, size_t count,
                                 pinfeed_error *error) {
    pf_sample placed[MOST_RUN_ROWS];
    window windows[MOST_RUN_ROWS];
    for (size_t i = 0; i < count; i++) {
        windows[i] = find_window(self, samples[i].index);
        uintptr_t start = (uintptr_t)pf_file_data(windows[i].tokens->file) + windows[i].offset;
        placed[i] = samples[i];
        placed[i].index = (int64_t)(start - (uintptr_t)self->lowest);
    }
    pf_sink *sink;
    for (size_t field = INPUTS; field <= TARGETS; field++)
        if ((sink = request->sinks[field]))
            sink->gather(sink, self->lowest + field * self->token_bytes, 1, placed, count);
    for (size_t i = 0; i < count && (sink = sink_of(self, request, POSITIONS)); i++)
        PF_TRY(put_positions(self, reader, sink, samples[i].row, windows[i],
                             pf_file_data(windows[i].tokens->file) + windows[i].offset, error));
    return PINFEED_OK;
}

static pinfeed_status read_one(const window_source *self, window_reader *reader,
                               const pf_request *request, const pf_sample *sample,
                               pinfeed_error *error) {
    window at = find_window(self, sample->index);
    size_t bytes = window_bytes(self);
    if (!pf_bytes_reserve(&reader->tokens, bytes))
        return PF_NO_MEMORY(error);
    uint8_t *tokens = reader->tokens.data;
    PF_TRY(pf_file_read(at.tokens->file, at.offset, tokens, bytes, error));
    if (at.tokens->big_endian)
        pf_swap_bytes(tokens, tokens, at.tokens->dtype, bytes);
    pf_sink *sink;
    for (size_t field = INPUTS; field <= TARGETS; field++)
        if ((sink = request->sinks[field]))
            sink->put(sink, sample->row, tokens + field * self->token_bytes);
    sink = sink_of(self, request, POSITIONS);
    return sink ? put_positions(self, reader, sink, sample->row, at, tokens, error) : PINFEED_OK;
}

static pinfeed_status read_windows(pinfeed_source *source, void *reader, const pf_request *request,
                                   pinfeed_error *error) {
    const window_source *self = (const window_source *)source;
    size_t run = self->lowest ? pf_clamp(RUN_BYTES / window_bytes(self), 2, MOST_RUN_ROWS) : 1;
    for (size_t done = 0; done < request->count; done += run) {
        const pf_sample *samples = request->samples + done;
        PF_TRY(pf_check_stop(request->context, error));
        PF_TRY(self->lowest ? gather_run(self, reader, request, samples,
                                         PF_MIN(run, request->count - done), error)
                            : read_one(self, reader, request, samples, error));
    }
    return PINFEED_OK;
}

static void hint_windows(pinfeed_source *source, void *reader, const pf_sample *samples,
                         size_t count) {
    (void)reader;
    const window_source *self = (const window_source *)source;
    pf_hints ahead = {.file = self->parts->tokens.file};
    for (size_t i = 0; i < count; i++) {
        window at = find_window(self, samples[i].index);
        if (at.tokens->file != ahead.file)
            pf_hints_flush(&ahead);
        ahead.file = at.tokens->file;
        pf_hints_add(&ahead, at.offset, window_bytes(self));
    }
    pf_hints_flush(&ahead);
}

/* Shards have one size, so each one's first tokens tell their order. Only some are sampled
 * throughout, which for thousands would take long. */
static pinfeed_status fingerprint(pinfeed_source *source, uint64_t *hash, pinfeed_error *error) {
    const window_source *self = (const window_source *)source;
    *hash = pf_hash_field(*hash, &self->fields[INPUTS]);
    for (size_t i = 0; i < self->part_count; i++) {
        const pf_token_file *tokens = &self->parts[i].tokens;
        uint64_t bytes = tokens->count * self->token_bytes;
        if (i % pf_divide_up(self->part_count, HASHED_FILES))
            bytes = PF_MIN(bytes, HASHED_HEAD_BYTES);
        *hash = pf_derive(*hash, tokens->count);
        PF_TRY(pf_file_fingerprint(tokens->file, tokens->offset, bytes, hash, error));
    }
    return PINFEED_OK;
}

static void clear_reader(pinfeed_source *source, void *opaque) {
    (void)source;
    window_reader *reader = opaque;
    free(reader->tokens.data);
    free(reader->starts.data);
}

static void destroy(pinfeed_source *source) {
    window_source *self = (window_source *)source;
    for (size_t i = 0; i < MOST_FIELDS; i++)
        free((char *)self->fields[i].name);
    free(self);
}

static const pf_source_ops window_ops = {.destroy = destroy,
                                         .clear_reader = clear_reader,
                                         .read = read_windows,
                                         .hint = hint_windows,
                                         .fingerprint = fingerprint};

static pinfeed_status describe_fields(window_source *self, const char *given, pinfeed_dtype dtype,
                                      pinfeed_error *error) {
    static const char *const usual[] = {"x", "y", "position_ids"};
    uint32_t length = self->options.length;
    bool is_renamed = given && strcmp(given, usual[INPUTS]) != 0;
    for (size_t i = 0; i < self->base.field_count; i++) {
        size_t size = (is_renamed ? strlen(given) + 1 : 0) + strlen(usual[i]) + 1;
        char *name = malloc(size);
        if (!name)
            return PF_NO_MEMORY(error);
        snprintf(name, size, "%s%s%s", is_renamed ? given : "", is_renamed && i ? "_" : "",
                 is_renamed && !i ? "" : usual[i]);
        if (i == POSITIONS)
            dtype = length <= UINT16_MAX + 1 ? PINFEED_UINT16 : PINFEED_INT32;
        self->fields[i] = PINFEED_FIELD(.name = name, .dtype = dtype, .ndim = 1, .shape = {length},
                                        .batch_dtype = PINFEED_INT64);
    }
    return PINFEED_OK;
}

static pinfeed_status add_parts(window_source *self, const pf_token_file *files,
                                pinfeed_error *error) {
    pinfeed_source *base = &self->base;
    bool in_place = true;
    for (const pf_token_file *own = files; own < files + self->part_count; own++) {
        self->parts[own - files] = (part){*own, base->length};
        PF_TRY(pf_source_keep_file(base, own->file, base->length, error));
        if (own->documents.index)
            PF_TRY(pf_source_keep_file(base, own->documents.index, base->length, error));
        if (__builtin_add_overflow(base->length, pf_count_windows(own, self->options.length),
                                   &base->length))
            return PF_FAIL(error, PINFEED_ERROR_DATA, "the files have 2^63 windows or more");
        if (strcmp(own->format, base->format) != 0)
            base->format = "mixed";
        const uint8_t *data = pf_file_data(own->file);
        in_place &= data && !own->big_endian;
        if (!self->lowest || (uintptr_t)data < (uintptr_t)self->lowest)
            self->lowest = data;
    }
    self->lowest = in_place ? self->lowest : NULL;
    return PINFEED_OK;
}

pinfeed_status pf_windows_create(const pf_token_file *files, size_t count,
                                 const pf_window_options *options, pinfeed_source **out,
                                 pinfeed_error *error) {
    if (options->marks >= PF_MARKS_LAST_TOKEN && !pf_integer_fits(files->dtype, options->marker))
        return PF_FAIL(
            error, PINFEED_ERROR_DATA, "%s holds %s tokens, so none of them is %lld; check `%s`",
            pf_file_path(files->file), pinfeed_dtype_name(files->dtype), (long long)options->marker,
            options->marks == PF_MARKS_LAST_TOKEN ? "eod_token" : "bos_token");
    window_source *self = calloc(1, sizeof *self + count * sizeof *self->parts);
    if (!self)
        return PF_NO_MEMORY(error);
    pf_source_init(&self->base, &window_ops, files->format);
    self->base.fields = self->fields;
    self->base.field_count = options->marks ? MOST_FIELDS : POSITIONS;
    self->base.reader_bytes = sizeof(window_reader);
    self->options = *options;
    self->options.name = NULL;
    self->token_bytes = pinfeed_dtype_size(files->dtype);
    self->part_count = count;
    pinfeed_status status = describe_fields(self, options->name, files->dtype, error);
    if (status == PINFEED_OK)
        status = add_parts(self, files, error);
    return pf_source_finish(&self->base, status, out);
}
