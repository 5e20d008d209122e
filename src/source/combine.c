#include "source/combine.h"

#include "base/util.h"

#include <stdlib.h>
#include <string.h>

/* A read takes some 300 bytes of stack for each level. */
enum { MOST_DEPTH = 10000 };

bool pf_source_has_part(const pinfeed_source *source, pf_source_test *matches, const void *wanted) {
    for (; !matches(source, wanted); source = source->spine) {
        if (!source->spine)
            return false;
        const pf_combined *self = (const pf_combined *)source;
        for (size_t i = 0; i < self->part_count; i++)
            if (self->parts[i] != source->spine &&
                pf_source_has_part(self->parts[i], matches, wanted))
                return true;
    }
    return true;
}

pinfeed_source **pf_retain_sources(pinfeed_source *const *sources, size_t count) {
    pinfeed_source **copy = pf_duplicate(sources, count, sizeof *sources);
    for (size_t i = 0; copy && i < count; i++)
        pinfeed_source_retain(copy[i]);
    return copy;
}

void pf_release_sources(pinfeed_source **sources, size_t count) {
    for (size_t i = 0; sources && i < count; i++)
        pinfeed_source_release(sources[i]);
    free(sources);
}

pinfeed_status pf_combined_check(pinfeed_source *const *sources, size_t count, const char *action,
                                 pinfeed_error *error) {
    if (!sources || count == 0)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "no sources to be %s; give at least one",
                       action);
    uint64_t tail_hash = 0;
    for (size_t i = 0; i < count; i++) {
        if (!sources[i])
            return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "source %zu is NULL", i);
        if (sources[i]->length == PINFEED_LENGTH_UNKNOWN)
            return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                           "a stream cannot be %s, since its samples have no indices; do that "
                           "inside its callback",
                           action);
        if (sources[i]->traits.mixture)
            return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                           "a mixture cannot be %s, since its weights would be lost; do that to "
                           "its sources, and then mix them",
                           action);
        uint64_t own = sources[i]->traits.tail_hash;
        if (own && tail_hash && own != tail_hash)
            return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                           "sources that are erased or mixed differently cannot be %s; give those "
                           "ops to the whole",
                           action);
        tail_hash = own ? own : tail_hash;
        if (sources[i]->depth >= MOST_DEPTH)
            return PF_FAIL(
                error, PINFEED_ERROR_UNSUPPORTED,
                "the source cannot be %s: it is built of joins, or of concatenations and subsets "
                "in turn, that nest %d deep; collect the parts, and combine them in one call",
                action, MOST_DEPTH);
    }
    return PINFEED_OK;
}

void *pf_combined_create(size_t size, const pf_source_ops *ops, pinfeed_source *const *sources,
                         size_t count) {
    pf_combined *self = calloc(1, size);
    if (!self || !(self->parts = pf_duplicate(sources, count, sizeof *sources))) {
        free(self);
        return NULL;
    }
    pf_source_init(&self->base, ops, sources[0]->format);
    self->part_count = count;
    self->base.reader_bytes = sizeof(pf_combined_reader) + count * sizeof(struct pf_part_reader);
    for (size_t i = 0; i < count; i++) {
        pinfeed_source_retain(sources[i]);
        pf_source_inherit_traits(&self->base, sources[i]);
        if (strcmp(sources[i]->format, sources[0]->format) != 0)
            self->base.format = "mixed";
        if (sources[i]->height >= self->base.height) {
            self->base.spine = sources[i];
            self->base.height = sources[i]->height + 1;
        }
        self->base.depth = PF_MAX(self->base.depth, sources[i]->depth + 1);
    }
    for (size_t i = 0; i < count; i++)
        if (!pf_warnings_inherit(&self->base.warnings, &sources[i]->warnings)) {
            pf_warnings_clear(&self->base.warnings);
            pf_combined_destroy(&self->base);
            return NULL;
        }
    return self;
}

void pf_combined_destroy(pinfeed_source *source) {
    pf_combined *self = (pf_combined *)source;
    pf_release_sources(self->parts, self->part_count);
    free(self);
}

void pf_combined_destroy_with_fields(pinfeed_source *source) {
    free((void *)source->fields);
    pf_combined_destroy(source);
}

pinfeed_status pf_combined_fingerprint(pinfeed_source *source, uint64_t *hash,
                                       pinfeed_error *error) {
    const pf_combined *self = (const pf_combined *)source;
    for (size_t i = 0; i < self->part_count; i++)
        PF_TRY(self->parts[i]->ops->fingerprint(self->parts[i], hash, error));
    return PINFEED_OK;
}

uint64_t pf_combined_held_bytes(pinfeed_source *source) {
    const pf_combined *self = (const pf_combined *)source;
    uint64_t bytes = 0;
    for (size_t i = 0; i < self->part_count; i++)
        bytes += pf_source_held_bytes(self->parts[i]);
    return bytes;
}

void pf_combined_clear_reader(pinfeed_source *source, void *opaque) {
    const pf_combined *self = (const pf_combined *)source;
    pf_combined_reader *reader = opaque;
    for (size_t i = 0; i < self->part_count; i++)
        pf_source_destroy_reader(self->parts[i], reader->parts[i].reader);
    free(reader->scratch);
}

void *pf_combined_scratch(pf_combined_reader *reader, size_t bytes) {
    if (!reader->scratch || bytes > reader->scratch_bytes) {
        free(reader->scratch);
        reader->scratch_bytes = 2 * bytes + 1;
        reader->scratch = malloc(reader->scratch_bytes);
    }
    return reader->scratch;
}

static pinfeed_status make_part_reader(pinfeed_source *part, struct pf_part_reader *own,
                                       pinfeed_error *error) {
    return own->reader ? PINFEED_OK : pf_source_create_reader(part, &own->reader, error);
}

pinfeed_status pf_combined_read(const pf_combined *self, pf_combined_reader *reader, size_t part,
                                const pf_request *request, pinfeed_error *error) {
    PF_TRY(make_part_reader(self->parts[part], &reader->parts[part], error));
    return pf_source_read(self->parts[part], reader->parts[part].reader, request, error);
}

pinfeed_status pf_combined_measure(const pf_combined *self, pf_combined_reader *reader, size_t part,
                                   size_t field, const pf_sample *samples, size_t count,
                                   uint32_t *lengths, pinfeed_error *error) {
    PF_TRY(make_part_reader(self->parts[part], &reader->parts[part], error));
    return pf_source_measure(self->parts[part], reader->parts[part].reader, field, samples, count,
                             lengths, error);
}

/* Apart, so that an error's room is not on the stack at every level. */
__attribute__((noinline)) static bool try_part_reader(pinfeed_source *part,
                                                      struct pf_part_reader *own) {
    pinfeed_error ignored;
    return make_part_reader(part, own, &ignored) == PINFEED_OK;
}

void pf_combined_hint(const pf_combined *self, pf_combined_reader *reader, size_t part,
                      const pf_sample *samples, size_t count) {
    if (self->parts[part]->traits.hints != PF_HINTS_NEVER &&
        try_part_reader(self->parts[part], &reader->parts[part]))
        pf_source_hint(self->parts[part], reader->parts[part].reader, samples, count);
}

void pf_wrapper_hint(pinfeed_source *source, void *reader, const pf_sample *samples, size_t count) {
    pf_combined_hint((const pf_combined *)source, reader, 0, samples, count);
}

pinfeed_status pf_wrapper_measure(pinfeed_source *source, void *reader, size_t field,
                                  const pf_sample *samples, size_t count, uint32_t *lengths,
                                  pinfeed_error *error) {
    return pf_combined_measure((const pf_combined *)source, reader, 0, field, samples, count,
                               lengths, error);
}
