#include "formats/images/image_source.h"

#include "base/dtype.h"
#include "base/error.h"
#include "formats/images/sample.h"
#include "formats/images/scan.h"

#include <stdlib.h>
#include <string.h>

typedef struct image_source {
    pinfeed_source source;
    pf_images images;
    pinfeed_source *beside; /* the store, as the source of the other fields */
    char *name;
    pinfeed_field fields[];
} image_source;

typedef struct image_reader {
    pf_sample_scratch scratch;
    void *beside;
} image_reader;

static void destroy(pinfeed_source *source) {
    image_source *self = (image_source *)source;
    pf_image_cache_destroy(self->images.cache);
    pinfeed_source_release(self->beside);
    free((void *)self->images.sound);
    free(self->name);
    free(self);
}

static void destroy_reader(pinfeed_source *source, void *opaque) {
    image_reader *reader = opaque;
    pf_source_destroy_reader(((image_source *)source)->beside, reader->beside);
    pf_sample_scratch_free(&reader->scratch);
    free(reader);
}

static pinfeed_status create_reader(pinfeed_source *source, void **out, pinfeed_error *error) {
    image_reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return PF_NO_MEMORY(error);
    pinfeed_status status =
        pf_source_create_reader(((image_source *)source)->beside, &reader->beside, error);
    if (status == PINFEED_OK)
        *out = reader;
    else
        free(reader);
    return status;
}

static void fill_with_zeros(const image_source *self, const pf_request *request, uint32_t row) {
    for (size_t i = 0; i < self->source.field_count; i++) {
        pf_sink *sink = request->sinks[i];
        const pinfeed_field *field = &self->fields[i];
        size_t bytes = PF_RGB; /* a ragged row shrinks to one pixel */
        if (!sink)
            continue;
        if (field->kind == PINFEED_FIELD_DENSE)
            pf_shape_bytes(field->dtype, field->shape, field->ndim, &bytes);
        memset(sink->open(sink, row, 1, 1), 0, bytes);
        sink->close(sink, row);
    }
}

static pinfeed_status read_beside(image_source *self, image_reader *reader,
                                  const pf_request *request, const pf_sample *samples, size_t count,
                                  pinfeed_error *error) {
    if (!self->beside->field_count)
        return PINFEED_OK;
    pf_request rest = {samples, count, request->sinks + 1, request->context};
    return pf_source_read(self->beside, reader->beside, &rest, error);
}

static pinfeed_status read_one(image_source *self, image_reader *reader, const pf_request *request,
                               const pf_sample *sample, pinfeed_error *error) {
    pf_read_context *context = request->context;
    pinfeed_status status =
        pf_make_sample(&self->images, &reader->scratch, sample, request->sinks[0], context, error);
    pf_store *store = self->images.store;
    if (store->check_whole)
        PF_TRY(store->check_whole(store, sample->index, error));
    if (status == PINFEED_OK)
        return read_beside(self, reader, request, sample, 1, error);
    store->blame(store, sample->index, error);
    if (self->images.recipe.options.on_error != PINFEED_ON_ERROR_SKIP || !context->skip ||
        !pf_is_bad_image(status))
        return status;
    context->skip(context, sample->row, error);
    fill_with_zeros(self, request, sample->row);
    return PINFEED_OK;
}

static pinfeed_status read_samples(pinfeed_source *source, void *reader, const pf_request *request,
                                   pinfeed_error *error) {
    image_source *self = (image_source *)source;
    if (!request->sinks[0])
        return read_beside(self, reader, request, request->samples, request->count, error);
    const atomic_bool *stop = request->context->stop;
    for (size_t i = 0; i < request->count; i++) {
        if (stop && atomic_load_explicit(stop, memory_order_relaxed))
            return PF_FAIL(error, PINFEED_CANCELLED, "the read was cancelled");
        PF_TRY(read_one(self, reader, request, &request->samples[i], error));
    }
    return PINFEED_OK;
}

static void read_ahead(pinfeed_source *source, void *opaque, const pf_sample *samples,
                       size_t count) {
    image_source *self = (image_source *)source;
    image_reader *reader = opaque;
    for (size_t i = 0; i < count; i++)
        if (!self->images.cache || !pf_image_cache_find(self->images.cache, samples[i].index))
            pf_source_hint(self->beside, reader->beside, &samples[i], 1);
}

static pinfeed_status fingerprint(pinfeed_source *source, uint64_t *hash, pinfeed_error *error) {
    image_source *self = (image_source *)source;
    PF_TRY(self->beside->ops->fingerprint(self->beside, hash, error));
    return pf_store_fingerprint_images(self->images.store, hash, error);
}

static uint64_t held_bytes(pinfeed_source *source) {
    image_source *self = (image_source *)source;
    return pf_source_held_bytes(self->beside) +
           (self->images.cache ? pf_image_cache_bytes(self->images.cache) : 0);
}

static const pf_source_ops ops = {.destroy = destroy,
                                  .create_reader = create_reader,
                                  .destroy_reader = destroy_reader,
                                  .read = read_samples,
                                  .hint = read_ahead,
                                  .fingerprint = fingerprint,
                                  .held_bytes = held_bytes};

static pinfeed_status find_bound(pf_images *images, pinfeed_error *error) {
    const pf_recipe *recipe = &images->recipe;
    if (recipe->output.width) {
        images->bound = recipe->output;
        images->one_size = true;
    } else if (recipe->options.max_width) {
        images->bound = (pf_extent){recipe->options.max_width, recipe->options.max_height};
    } else {
        pf_size_bounds sizes;
        PF_TRY(pf_scan_sizes(images->store, recipe, &sizes, error));
        images->bound = sizes.most;
        images->one_size =
            sizes.least.width == sizes.most.width && sizes.least.height == sizes.most.height;
    }
    return PINFEED_OK;
}

static pinfeed_status build(image_source *self, const char *field, pinfeed_error *error) {
    pf_images *images = &self->images;
    size_t length = (size_t)self->source.length;
    for (size_t i = 0; i < self->beside->field_count; i++) {
        self->fields[i + 1] = self->beside->fields[i];
        if (!strcmp(self->beside->fields[i].name, field))
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "the images and another field are both called \"%s\"; name the images "
                           "otherwise, as in FIELD=PATH",
                           field);
    }
    self->name = strdup(field);
    images->sound = calloc(length, sizeof *images->sound);
    if (images->recipe.options.cache)
        images->cache = pf_image_cache_create(length);
    if (!self->name || !images->sound || (images->recipe.options.cache && !images->cache))
        return PF_NO_MEMORY(error);
    PF_TRY(find_bound(images, error));
    self->fields[0] =
        PINFEED_FIELD(.kind = images->one_size ? PINFEED_FIELD_DENSE : PINFEED_FIELD_RAGGED,
                      .name = self->name, .dtype = PINFEED_UINT8, .ndim = 3,
                      .shape = {images->bound.height, images->bound.width, PF_RGB});
    return PINFEED_OK;
}

pinfeed_status pf_image_source_create(pf_store *store, const char *field, const pf_recipe *recipe,
                                      pinfeed_source **out, pinfeed_error *error) {
    size_t field_count = 1 + store->source.field_count;
    image_source *self = calloc(1, sizeof *self + field_count * sizeof self->fields[0]);
    if (!self) {
        pinfeed_source_release(&store->source);
        return PF_NO_MEMORY(error);
    }
    pf_source_init(&self->source, &ops, store->source.format);
    self->source.length = store->source.length;
    self->source.fields = self->fields;
    self->source.field_count = field_count;
    self->source.traits = (pf_source_traits){.costly_samples = true,
                                             .skips_samples = true,
                                             .encoded_bytes = 128 << 10,
                                             .hints = PF_HINTS_WHEN_COLD};
    self->beside = &store->source;
    self->images = (pf_images){.store = store, .recipe = *recipe};
    pinfeed_status status = build(self, field ? field : "image", error);
    if (status == PINFEED_OK)
        *out = &self->source;
    else
        destroy(&self->source);
    return status;
}
