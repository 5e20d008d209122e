#include "formats/images/sample.h"

#include "base/error.h"
#include "base/random.h"
#include "base/thread.h"
#include "base/util.h"

#include <inttypes.h>
#include <stdlib.h>

/* One sample on its way. */
typedef struct work {
    const pf_images *images;
    pf_sample_scratch *scratch;
    const pf_sample *sample;
    pf_sink *sink;
    pf_read_context *context;
    pinfeed_error *error;
    pf_decode_job job;
    pf_frame frame;
    uint64_t began; /* when decoding and geometry began */
} work;

void pf_sample_scratch_free(pf_sample_scratch *scratch) {
    pf_load_scratch_free(&scratch->load);
    pf_decoder_free(&scratch->decoder);
    free(scratch->between_stages.data);
    free(scratch->view.data);
}

static pinfeed_status check_fit(const pf_images *images, pf_extent size, pinfeed_error *error) {
    pf_extent bound = images->bound;
    if (images->one_size ? size.width == bound.width && size.height == bound.height
                         : size.width <= bound.width && size.height <= bound.height)
        return PINFEED_OK;
    if (!images->recipe.options.max_width)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the image's size has changed since its header was read; open the data "
                       "again");
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "the image is %" PRId64 "x%" PRId64 ", past the maximum size of %" PRId64
                   "x%" PRId64 "; raise --max-size, or resize",
                   size.height, size.width, bound.height, bound.width);
}

static pinfeed_status load(work *w) {
    const pf_images *images = w->images;
    PF_TRY(images->store->load(images->store, w->sample->index, PF_WHOLE_FILE, &w->scratch->load,
                               &w->job.file, w->error));
    w->began = pf_now();
    PF_TRY(pf_image_read_header(&w->job.file, images->recipe.options.ignore_exif, &w->job.header,
                                w->error));
    PF_TRY(pf_recipe_frame(&images->recipe, &w->job.header, &w->frame, w->error));
    w->job.reduction = w->frame.reduction;
    return check_fit(images, pf_recipe_output(&images->recipe, &w->frame), w->error);
}

/* From the size and the end, so a file that is replaced or cut short is checked again. */
static uint16_t tag_of(const pf_encoded *file) {
    size_t tail = PF_MIN(file->size, 16);
    return (uint16_t)(pf_hash_bytes(file->size, file->bytes + file->size - tail, tail) % 65535 + 1);
}

static pinfeed_status decode(work *w, pf_rect wanted, pf_picture *picture) {
    _Atomic uint16_t *sound = &w->images->sound[w->sample->index];
    uint16_t tag = tag_of(&w->job.file);
    w->job.wanted = wanted;
    w->job.known_sound = atomic_load_explicit(sound, memory_order_relaxed) == tag;
    PF_TRY(pf_decode(&w->scratch->decoder, &w->job, picture, w->error));
    if (!w->job.known_sound)
        atomic_store_explicit(sound, tag, memory_order_relaxed);
    return PINFEED_OK;
}

static pinfeed_status reserve(work *w, pf_bytes *bytes, size_t size) {
    return pf_bytes_reserve(bytes, size) ? PINFEED_OK : PF_NO_MEMORY(w->error);
}

static pinfeed_status deliver(work *w, const pf_view *view, const pf_picture *picture) {
    PF_TRY(reserve(w, &w->scratch->view, pf_view_scratch_bytes(view)));
    uint8_t *row = w->sink->open(w->sink, w->sample->row, (uint32_t)view->output.height,
                                 (uint32_t)view->output.width);
    pf_view_render(view, picture, pf_best_resize_passes(), w->scratch->view.data, row);
    w->context->decode_ns += pf_now() - w->began;
    w->sink->close(w->sink, w->sample->row);
    return PINFEED_OK;
}

static pinfeed_status deliver_decoded(work *w, const pf_view *view) {
    pf_picture picture;
    PF_TRY(decode(w, pf_view_input(view), &picture));
    return deliver(w, view, &picture);
}

static pinfeed_status deliver_prepared(work *w, const pf_frame *frame, const uint8_t *pixels) {
    pf_extent size = pf_frame_decoded(frame);
    pf_picture picture = {pixels, (size_t)size.width * PF_RGB, pf_whole(size)};
    pf_view view = pf_recipe_random_view(&w->images->recipe, frame, w->sample->random_key);
    return deliver(w, &view, &picture);
}

/* What the random stage starts from. */
static pf_frame prepared_frame(const work *w) {
    if (!w->images->recipe.has_fixed_stage)
        return w->frame;
    return (pf_frame){pf_recipe_fixed_view(&w->images->recipe, &w->frame, false).output, 1, 1};
}

static pinfeed_status prepare(work *w, uint8_t *pixels) {
    pf_extent size = pf_frame_decoded(&w->frame);
    pf_view view =
        w->images->recipe.has_fixed_stage
            ? pf_recipe_fixed_view(&w->images->recipe, &w->frame, false)
            : pf_view_make(&(pf_frame){size, 1, 1}, pf_whole(size), size, pf_whole(size), false);
    pf_picture picture;
    PF_TRY(decode(w, pf_view_input(&view), &picture));
    PF_TRY(reserve(w, &w->scratch->view, pf_view_scratch_bytes(&view)));
    pf_view_render(&view, &picture, pf_best_resize_passes(), w->scratch->view.data, pixels);
    return PINFEED_OK;
}

static pinfeed_status make_uncached(work *w) {
    const pf_recipe *recipe = &w->images->recipe;
    uint64_t key = w->sample->random_key;
    if (!recipe->has_fixed_stage) {
        pf_view view = pf_recipe_random_view(recipe, &w->frame, key);
        return deliver_decoded(w, &view);
    }
    if (!recipe->options.random_resized_crop) {
        pf_view view = pf_recipe_fixed_view(recipe, &w->frame, pf_recipe_flips(recipe, key));
        return deliver_decoded(w, &view);
    }
    pf_frame frame = prepared_frame(w);
    PF_TRY(reserve(w, &w->scratch->between_stages, pf_rgb_bytes(frame.stored)));
    PF_TRY(prepare(w, w->scratch->between_stages.data));
    return deliver_prepared(w, &frame, w->scratch->between_stages.data);
}

pinfeed_status pf_make_sample(const pf_images *images, pf_sample_scratch *scratch,
                              const pf_sample *sample, pf_sink *sink, pf_read_context *context,
                              pinfeed_error *error) {
    work w = {images, scratch, sample, sink, context, .error = error};
    pf_image_cache *cache = images->cache;
    const pf_cached_image *hit = cache ? pf_image_cache_find(cache, sample->index) : NULL;
    if (cache && context->image_cache == PF_CACHE_OFF)
        context->image_cache = PF_CACHE_ON;
    if (hit) {
        w.began = pf_now();
        return deliver_prepared(&w, &hit->frame, hit->pixels);
    }

    PF_TRY(load(&w));
    if (!cache || !context->budget)
        return make_uncached(&w);
    pf_frame frame = prepared_frame(&w);
    pf_cached_image *room = pf_image_cache_claim(cache, sample->index, &frame, context->budget);
    if (!room) {
        context->image_cache = PF_CACHE_FULL;
        return make_uncached(&w);
    }
    PF_TRY(prepare(&w, room->pixels));
    pf_image_cache_publish(cache, sample->index, room);
    return deliver_prepared(&w, &frame, room->pixels);
}
