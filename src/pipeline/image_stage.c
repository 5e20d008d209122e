#include "pipeline/image_stage.h"

#include "base/settings.h"
#include "base/thread.h"
#include "codec/image.h"
#include "pipeline/image_cache.h"
#include "pipeline/index_store.h"
#include "pipeline/scan.h"
#include "pipeline/scanners.h"
#include "pipeline/survey.h"
#include "source/fields.h"

#include <stdlib.h>

/* A larger file must show a sound header before it is read whole. */
#define LARGE_FILE_BYTES (16 * PF_MIB)
enum { USUAL_FILE_BYTES = 128 << 10, SURVEYED_FILES = 16 };

typedef struct image_stage {
    pf_stage stage;
    pf_pixel_type type;
    pf_image_losses losses;
    bool ignores_exif;
    bool as_pillow;
    bool skips_bad_images;
    pinfeed_settings *codec_settings;
    pf_image_cache *cache; /* or NULL */
    pf_index_store *indexes;
    /* For each image, a tag of its file if that has decoded to its end, else 0. The first decode
     * reads past the crop, so that a damaged file fails wherever its crop falls. */
    _Atomic uint16_t *sound;
} image_stage;

typedef struct image_reader {
    pf_stage_reader base;
    image_stage *images;
    /* Of the image that is on its way. */
    pf_delivery delivery;
    pf_decode_job job;
    uint64_t began;
} image_reader;

/* Decodes the pixels that the job wants. */
static pinfeed_status decode(image_reader *self, pf_picture *picture, pinfeed_error *error) {
    _Atomic uint16_t *sound = &self->images->sound[self->delivery.sample->index];
    uint16_t tag = pf_tag_of_file(&self->job.file);
    self->job.known_sound = atomic_load_explicit(sound, memory_order_relaxed) == tag;
    PF_TRY(pf_image_decode(&self->base.scratch.decoder, &self->job, picture, error));
    if (!self->job.known_sound)
        atomic_store_explicit(sound, tag, memory_order_relaxed);
    return PINFEED_OK;
}

static pinfeed_status deliver(image_reader *self, const pf_picture *picture, pinfeed_error *error) {
    return pf_stage_deliver(&self->base, &self->delivery, picture, self->began,
                            &self->delivery.request->context->decode_ns, error);
}

static pinfeed_status deliver_cached(image_reader *self, const pf_cached_image *image,
                                     pinfeed_error *error) {
    pf_picture picture =
        pf_packed_picture(image->pixels, pf_frame_decoded(&image->frame), self->images->type);
    self->delivery.original = image->original;
    self->delivery.frame = image->frame;
    self->delivery.part = PF_REMAINING_OPS;
    PF_TRY(pf_stage_plan(&self->images->stage, &self->delivery, NULL, error));
    return deliver(self, &picture, error);
}

/* Keeps the result of the fixed ops. With none, it keeps the pixels as they were decoded: turning
 * them upright in a sweep of its own would change the rounding of a later resize. */
static pinfeed_status add_to_cache(image_reader *self, pf_frame original, pf_cached_image **out,
                                   pinfeed_error *error) {
    const pf_chain *chain = self->images->stage.views.chains;
    pf_pixel_type type = self->images->type;
    pf_frame frame = original, kept = chain->fixed_count ? PF_UPRIGHT(frame.stored) : frame;
    *out = NULL;
    if (!chain->fixed_count)
        frame = PF_UPRIGHT(pf_frame_decoded(&kept));
    else if (pf_chain_measure(chain, PF_FIXED_OPS, pf_frame_upright(&frame), type, &kept.stored,
                              NULL) != PINFEED_OK)
        return PINFEED_OK;
    pf_image_cache *cache = self->images->cache;
    int64_t index = self->delivery.sample->index;
    if (!(*out = pf_image_cache_claim(cache, index, &kept, type, self->delivery.request->context)))
        return PINFEED_OK;
    pf_run *run = &self->delivery.run;
    pf_picture picture;
    PF_TRY(pf_run_begin(run, chain, PF_FIXED_OPS, &frame, type, 0, &self->job.wanted, error));
    PF_TRY(decode(self, &picture, error));
    PF_TRY(pf_run_prepare(run, &picture, &self->base.scratch, error));
    pf_run_finish(run, (*out)->pixels);
    (*out)->original = original;
    pf_image_cache_publish(cache, index, *out);
    pf_index_store_pass(self->images->indexes, index, self->delivery.request->context->budget);
    return PINFEED_OK;
}

/* One decode serves every view, so the one that needs the most pixels decides. */
static uint8_t reduction_for(const image_stage *images, pf_extent upright) {
    const pf_views *views = &images->stage.views;
    /* With 2, a detailed photo can be more than a level from Pillow's resize of every pixel. */
    int64_t margin = images->as_pillow ? 4 : 2;
    uint8_t least = UINT8_MAX;
    for (size_t view = 0; view < views->count; view++) {
        uint8_t own = pf_chain_reduction(&views->chains[view], upright, margin);
        least = PF_MIN(least, own);
    }
    return least;
}

static pinfeed_status begin_job(image_reader *self, const pf_encoded *file, pf_frame *frame,
                                pinfeed_error *error) {
    const image_stage *images = self->images;
    pf_image_header *header = &self->job.header;
    PF_TRY(pf_image_read_header(file, images->ignores_exif, header, error));
    if (!file->whole)
        return PINFEED_END;
    if (images->as_pillow)
        PF_TRY(pf_check_as_pillow(header, error));
    *frame = (pf_frame){header->stored, header->orientation, 1};
    if (header->reducible)
        frame->reduction = reduction_for(images, pf_frame_upright(frame));
    self->job.file = *file;
    self->job.reduction = frame->reduction;
    self->job.index = (pf_encoded){0};
    return PINFEED_OK;
}

static pinfeed_status put_encoded(pf_sink *sink, uint32_t row, const pf_encoded *file,
                                  pinfeed_error *error) {
    (void)row;
    image_reader *self = (image_reader *)sink;
    const image_stage *images = self->images;
    pf_frame frame;
    self->began = pf_now();
    PF_TRY(begin_job(self, file, &frame, error));
    pf_cached_image *cached = NULL;
    if (images->cache && self->delivery.request->context->budget)
        PF_TRY(add_to_cache(self, frame, &cached, error));
    if (cached)
        return deliver_cached(self, cached, error);
    pf_picture picture;
    self->delivery.original = self->delivery.frame = frame;
    self->delivery.part = PF_ALL_OPS;
    PF_TRY(pf_stage_plan(&images->stage, &self->delivery, &self->job.wanted, error));
    PF_TRY(pf_index_store_fetch(images->indexes, self->delivery.sample->index,
                                self->delivery.request->context->budget,
                                &self->base.scratch.decoder, &self->job, error));
    if (self->job.index.size)
        return deliver(self, NULL, error);
    PF_TRY(decode(self, &picture, error));
    return deliver(self, &picture, error);
}

static pinfeed_status read_image(image_reader *self, pinfeed_error *error) {
    pf_image_cache *cache = self->images->cache;
    pf_read_context *context = self->delivery.request->context;
    const pf_cached_image *hit =
        cache ? pf_image_cache_find(cache, self->delivery.sample->index) : NULL;
    if (cache)
        context->image_cache = PF_MAX(context->image_cache, PF_CACHE_ON);
    self->began = hit ? pf_now() : 0;
    /* Only the source can name a file, so a hit that fails is left to fail again from there. */
    if (hit && deliver_cached(self, hit, error) == PINFEED_OK)
        return PINFEED_OK;
    PF_TRY(pf_stage_read_encoded(&self->base, self->delivery.sample, LARGE_FILE_BYTES, context,
                                 error));
    return pf_warn_of_losses(&self->images->losses, self->job.header.traits, &self->base,
                             self->delivery.sample->index, context->warnings, error);
}

static pinfeed_status read_samples(pinfeed_source *source, void *reader, const pf_request *request,
                                   pinfeed_error *error) {
    image_reader *self = reader;
    pf_read_context *context = request->context;
    if (!pf_wants_any(request->sinks + self->images->stage.field, self->images->stage.views.count))
        return pf_stage_read(&self->base, request, NULL, error);
    self->delivery.request = request;
    for (size_t i = 0; i < request->count; i++) {
        PF_TRY(pf_check_stop(context, error));
        self->delivery.sample = &request->samples[i];
        pinfeed_status status = read_image(self, error);
        if (status == PINFEED_ERROR_DATA && self->images->skips_bad_images && context->skip) {
            pf_skip_row(source, request, self->delivery.sample->row, error);
            continue;
        }
        PF_TRY(status);
        PF_TRY(pf_stage_read(&self->base,
                             &(pf_request){self->delivery.sample, 1, request->sinks, context}, NULL,
                             error));
    }
    return PINFEED_OK;
}

static void clear_reader(pinfeed_source *source, void *reader) {
    pf_index_store_save(((image_stage *)source)->indexes);
    pf_stage_reader_clear(reader);
}

static pinfeed_status start_reader(pinfeed_source *source, void *reader, pinfeed_error *error) {
    image_reader *self = reader;
    self->base.sink.put_encoded = put_encoded;
    self->images = (image_stage *)source;
    self->job.wide = self->images->type.dtype == PINFEED_UINT16;
    self->job.as_classes = self->images->type.channels == 1;
    self->delivery.type = self->images->type;
    self->delivery.job = &self->job;
    self->job.settings = self->images->codec_settings;
    return pf_stage_reader_init(&self->base, &self->images->stage, error);
}

typedef struct surveyor {
    image_reader reader;
    pf_survey *survey;
    size_t view;
    pf_bytes index;
} surveyor;

static pinfeed_status survey_file(pf_sink *sink, uint32_t row, const pf_encoded *file,
                                  pinfeed_error *error) {
    (void)row;
    surveyor *self = (surveyor *)sink;
    pf_decoder **decoder = &self->reader.base.scratch.decoder;
    pf_decode_job *job = &self->reader.job;
    pf_frame frame;
    pf_packet packet;
    PF_TRY(begin_job(&self->reader, file, &frame, error));
    PF_TRY(pf_image_index(decoder, job, SIZE_MAX, &job->index, error));
    self->index.size = 0;
    if (!pf_bytes_append(&self->index, job->index.bytes, job->index.size))
        return PF_NO_MEMORY(error);
    job->index.bytes = self->index.data;
    job->wanted = pf_whole(pf_frame_decoded(&frame));
    PF_TRY(pf_image_pack(decoder, job, &packet, error));
    pf_survey_file(self->survey, &self->reader.images->stage.views.chains[self->view], &frame,
                   &packet);
    return PINFEED_OK;
}

/* A file that fails here is passed over, and fails again in its batch. */
static void survey_ops(const pinfeed_source *source, pf_survey *survey) {
    const image_stage *images = (const image_stage *)source;
    surveyor self = {.survey = survey};
    int64_t count = images->type.bytes == PF_RGB ? PF_MIN(source->length, SURVEYED_FILES) : 0;
    pinfeed_error ignored;
    pf_stage_survey_ops(source, survey);
    if (images->cache && !pf_survey_must_decode(survey))
        return;
    while (self.view < images->stage.views.count &&
           !pf_survey_wants_files(survey, &images->stage.output[self.view]))
        self.view++;
    if (self.view == images->stage.views.count)
        return;
    if (start_reader((pinfeed_source *)source, &self.reader, &ignored) != PINFEED_OK)
        count = 0;
    self.reader.base.sink.put_encoded = survey_file;
    pf_hint_spread(&self.reader.base, count);
    for (int64_t i = 0;
         i < count && pf_survey_wants_files(survey, &images->stage.output[self.view]); i++)
        pf_stage_read_encoded(&self.reader.base,
                              &(pf_sample){.index = pf_spread_row(&images->stage, i, count)},
                              LARGE_FILE_BYTES, &(pf_read_context){0}, &ignored);
    pf_stage_reader_clear(&self.reader.base);
    free(self.index.data);
}

static void hint(pinfeed_source *source, void *reader, const pf_sample *samples, size_t count) {
    image_stage *self = (image_stage *)source;
    for (size_t i = 0; i < count; i++)
        if (!self->cache || !pf_image_cache_find(self->cache, samples[i].index))
            pf_source_hint(self->stage.inner, ((pf_stage_reader *)reader)->inner, &samples[i], 1);
}

static pinfeed_status fingerprint(pinfeed_source *source, uint64_t *hash, pinfeed_error *error) {
    PF_TRY(pf_combined_fingerprint(source, hash, error));
    return pf_scan_fingerprint((const pf_stage *)source, hash, error);
}

static uint64_t held_bytes(pinfeed_source *source) {
    pf_image_cache *cache = ((image_stage *)source)->cache;
    return pf_combined_held_bytes(source) + (cache ? pf_image_cache_bytes(cache) : 0);
}

static void tally_indexes(const pinfeed_source *source, pf_index_tally *tally) {
    pf_index_store_tally(((const image_stage *)source)->indexes, tally);
}

static void destroy(pinfeed_source *source) {
    image_stage *self = (image_stage *)source;
    pf_image_cache_destroy(self->cache);
    pf_index_store_destroy(self->indexes);
    pinfeed_settings_destroy(self->codec_settings);
    free((void *)self->sound);
    pf_stage_destroy(source);
}

static const pf_source_ops image_stage_ops = {.destroy = destroy,
                                              .start_reader = start_reader,
                                              .clear_reader = clear_reader,
                                              .read = read_samples,
                                              .hint = hint,
                                              .measure = pf_stage_measure,
                                              .fingerprint = fingerprint,
                                              .held_bytes = held_bytes,
                                              .tally_indexes = tally_indexes};

static pinfeed_status describe_images(image_stage *self, pinfeed_dtype dtype,
                                      pinfeed_error *error) {
    pf_stage *stage = &self->stage;
    bool knows_sizes = true;
    self->type = dtype == PINFEED_UINT16 ? PF_WIDE_RGB_PIXELS : PF_RGB_PIXELS;
    pf_image_losses_init(&self->losses, dtype);
    for (size_t view = 0; view < stage->views.count; view++) {
        pf_pixel_type output = self->type;
        if (pf_chain_check_type(&stage->views.chains[view], &output, error) != PINFEED_OK)
            return error->status = PINFEED_ERROR_ARGUMENT;
        stage->output[view] = PINFEED_FIELD(.name = stage->output->name, .dtype = output.dtype,
                                            .ndim = 3, .shape = {[2] = (int64_t)output.channels});
        knows_sizes &= pf_stage_knows_size(stage, view);
    }
    if (!knows_sizes)
        PF_TRY(pf_scan_sizes(stage, self->ignores_exif, &self->losses, &(unsigned){0}, error));
    return pf_stage_name_views(stage, PINFEED_ROLE_IMAGE, error);
}

/* Only every header can tell whether class numbers need 16 bits. */
static pinfeed_status describe_masks(image_stage *self, pinfeed_error *error) {
    pf_stage *stage = &self->stage;
    unsigned traits = 0;
    pf_image_losses_init(&self->losses, PINFEED_UINT8);
    *stage->output = PINFEED_FIELD(.name = stage->output->name, .ndim = 2);
    PF_TRY(pf_scan_sizes(stage, self->ignores_exif, &self->losses, &traits, error));
    bool is_wide = traits & (PF_IMAGE_IS_DEEP | PF_IMAGE_IS_CLIPPED);
    self->type = pf_single_channel(is_wide ? PINFEED_UINT16 : PINFEED_UINT8);
    stage->output->dtype = self->type.dtype;
    if (traits & PF_IMAGE_IS_LOSSY)
        PF_TRY(pf_warn(&stage->combined.base.warnings, error,
                       "some masks of '%s' are JPEG files, whose compression changes class numbers "
                       "near edges; save them as PNG",
                       stage->output->name));
    return pf_stage_name_views(stage, PINFEED_ROLE_MASK, error);
}

static pinfeed_status build(image_stage *self, const pf_decoding *decoding, pinfeed_error *error) {
    pinfeed_source *source = &self->stage.combined.base;
    source->reader_bytes = sizeof(image_reader);
    source->survey_ops = survey_ops;
    source->traits.costly_samples = true;
    source->traits.decodes_images = true;
    source->traits.skips_samples |= decoding->skips_bad_images;
    source->traits.encoded_bytes = USUAL_FILE_BYTES;
    self->ignores_exif = decoding->ignores_exif;
    self->as_pillow = decoding->as_pillow;
    self->skips_bad_images = decoding->skips_bad_images;
    pf_shelf shelf = {source->shelf.cache, pf_stage_key(&self->stage, "image indexes 1")};
    if (!(self->sound = calloc((size_t)source->length, sizeof *self->sound)) ||
        !(self->indexes = pf_index_store_create((size_t)source->length, shelf)) ||
        (decoding->caches && !(self->cache = pf_image_cache_create((size_t)source->length))))
        return PF_NO_MEMORY(error);
    PF_TRY(pinfeed_settings_create_for(NULL, 0, &self->codec_settings, error));
    const pf_image_codec *codec;
    for (size_t i = 0; (codec = pf_image_codec_at(i)); i++)
        for (size_t row = 0; row < codec->option_count; row++)
            PF_TRY(pf_settings_copy_option(self->codec_settings, &codec->options[row],
                                           decoding->settings, error));
    return decoding->as_classes ? describe_masks(self, error)
                                : describe_images(self, decoding->dtype, error);
}

pinfeed_status pf_image_stage_create(pinfeed_source *source, size_t field, pf_views *views,
                                     const pf_decoding *decoding, pinfeed_source **out,
                                     pinfeed_error *error) {
    image_stage *self =
        pf_stage_create(sizeof *self, &image_stage_ops, source, field, views, decoding->max_size);
    if (!self)
        return PF_NO_MEMORY(error);
    return pf_source_finish(&self->stage.combined.base, build(self, decoding, error), out);
}
