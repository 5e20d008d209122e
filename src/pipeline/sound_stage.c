#include "pipeline/sound_stage.h"

#include "base/random.h"
#include "base/thread.h"
#include "pipeline/scan.h"
#include "pipeline/sound_rate.h"
#include "pipeline/sound_scan.h"
#include "source/fields.h"

#include <math.h>
#include <stdlib.h>

/* Saved state depends on it, and no op has it for a stream. */
#define WINDOW_STREAM 0x736f756e64u
/* A larger file must show a good header before it is read whole. */
#define LARGE_FILE_BYTES (16 * PF_MIB)
enum { USUAL_FILE_BYTES = 256 << 10 };

typedef struct sound_stage {
    pf_stage stage;
    pf_sound_options options;
    pf_sound_form form;
    uint32_t window;   /* in frames, or UINT32_MAX */
    uint32_t *lengths; /* of each whole sound; NULL if the headers were not read */
    /* For each sound, a tag of its file if that has decoded to its end, else 0. The first decode
     * reads past the window, so that a damaged file fails wherever its window falls. */
    _Atomic uint16_t *decoded;
} sound_stage;

typedef struct sound_reader {
    pf_stage_reader base;
    const sound_stage *sounds;
    pf_bytes stored, resampled; /* floats */
    /* Of the sound that is on its way. */
    const pf_sample *sample;
    pf_read_context *context;
    const float *values;
    uint32_t length;
} sound_reader;

static pf_frames place_window(const sound_stage *self, uint32_t length, uint64_t key) {
    uint32_t count = PF_MIN(length, self->window), spare = length - count;
    pf_random random = {pf_derive(key, WINDOW_STREAM)};
    switch (self->options.window) {
    case PF_WINDOW_START: return (pf_frames){0, count};
    case PF_WINDOW_CENTER: return (pf_frames){spare / 2, count};
    default: return (pf_frames){pf_random_below(&random, (uint64_t)spare + 1), count};
    }
}

static pinfeed_status find_window(const sound_stage *self, const pf_sound_header *header,
                                  uint64_t key, pf_frames *window, pinfeed_error *error) {
    uint32_t length;
    PF_TRY(pf_sound_length_at(header, self->form, &length, error));
    *window = place_window(self, length, key);
    if ((!self->options.rate && header->rate != self->form.rate) ||
        (!self->options.mono && header->channels != self->form.channels) ||
        (int64_t)window->count > self->stage.output->shape[0])
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the sound has changed since its header was read; open the data again");
    if (!header->frames && self->options.pads)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the sound has no frames, so its row would be only padding; remove it");
    return PINFEED_OK;
}

static pinfeed_status decode(sound_reader *self, const pf_encoded *file, pinfeed_error *error) {
    const sound_stage *sounds = self->sounds;
    pf_sound_job job = {*file, .as_mono = sounds->options.mono};
    pf_frames window;
    PF_TRY(pf_sound_read_header(file, &job.header, error));
    if (!file->whole)
        return PINFEED_END;
    PF_TRY(find_window(sounds, &job.header, self->sample->random_key, &window, error));
    pf_rates rates = {job.header.rate, sounds->form.rate};
    pf_frames stored = pf_frames_to_resample(rates, window, job.header.frames);
    _Atomic uint16_t *decoded = &sounds->decoded[self->sample->index];
    uint16_t tag = pf_tag_of_file(file);
    job.first = stored.first;
    job.count = stored.count;
    job.has_decoded = atomic_load_explicit(decoded, memory_order_relaxed) == tag;
    PF_TRY(pf_sound_decode(&job, &self->stored, error));
    if (!job.has_decoded)
        atomic_store_explicit(decoded, tag, memory_order_relaxed);
    self->length = (uint32_t)window.count;
    self->values = self->stored.data;
    if (rates.from == rates.to || !window.count)
        return PINFEED_OK;
    if (!pf_bytes_reserve(&self->resampled, window.count * sounds->form.channels * sizeof(float)))
        return PF_NO_MEMORY(error);
    self->values = self->resampled.data;
    return pf_resample(rates, sounds->form.channels, self->stored.data, stored,
                       self->resampled.data, window, error);
}

static pinfeed_status put_encoded(pf_sink *sink, uint32_t row, const pf_encoded *file,
                                  pinfeed_error *error) {
    (void)row;
    sound_reader *self = (sound_reader *)sink;
    uint64_t began = pf_now();
    pinfeed_status status = decode(self, file, error);
    self->context->decode_ns += pf_now() - began;
    return status;
}

static void deliver(const sound_reader *self, pf_sink *sink) {
    const pinfeed_field *field = self->sounds->stage.output;
    size_t bytes = (size_t)self->length * self->sounds->form.channels * sizeof(float);
    uint8_t *row = sink->open(sink, self->sample->row, self->length, 0);
    if (bytes)
        memcpy(row, self->values, bytes);
    memset(row + bytes, 0, pf_row_bytes(field, self->length, 0) - bytes);
    sink->close(sink, self->sample->row);
}

static pinfeed_status read_samples(pinfeed_source *source, void *reader, const pf_request *request,
                                   pinfeed_error *error) {
    sound_reader *self = reader;
    pf_read_context *context = self->context = request->context;
    pf_sink *sink = request->sinks[self->sounds->stage.field];
    if (!sink)
        return pf_stage_read(&self->base, request, NULL, error);
    for (size_t i = 0; i < request->count; i++) {
        PF_TRY(pf_check_stop(context, error));
        const pf_sample *sample = self->sample = &request->samples[i];
        pinfeed_status status =
            pf_stage_read_encoded(&self->base, sample, LARGE_FILE_BYTES, context, error);
        if (status == PINFEED_ERROR_DATA && self->sounds->options.skips_bad_files &&
            context->skip) {
            pf_skip_row(source, request, sample->row, error);
            continue;
        }
        PF_TRY(status);
        deliver(self, sink);
        PF_TRY(pf_stage_read(&self->base, &(pf_request){sample, 1, request->sinks, context}, NULL,
                             error));
    }
    return PINFEED_OK;
}

static pinfeed_status measure(pinfeed_source *source, void *reader, size_t field,
                              const pf_sample *samples, size_t count, uint32_t *lengths,
                              pinfeed_error *error) {
    const sound_stage *self = (const sound_stage *)source;
    if (field != self->stage.field)
        return pf_stage_measure(source, reader, field, samples, count, lengths, error);
    for (size_t i = 0; i < count; i++) {
        if (self->lengths)
            lengths[i] = self->lengths[samples[i].index];
        else
            PF_TRY(pf_scan_sound_length(reader, self->form, samples[i].index, &lengths[i], error));
        lengths[i] = PF_MIN(lengths[i], self->window);
    }
    return PINFEED_OK;
}

static pinfeed_status start_reader(pinfeed_source *source, void *reader, pinfeed_error *error) {
    sound_reader *self = reader;
    self->base.sink.put_encoded = put_encoded;
    self->sounds = (const sound_stage *)source;
    return pf_stage_reader_init(&self->base, &self->sounds->stage, error);
}

static void clear_reader(pinfeed_source *source, void *reader) {
    (void)source;
    sound_reader *self = reader;
    free(self->stored.data);
    free(self->resampled.data);
    pf_stage_reader_clear(&self->base);
}

static void hint(pinfeed_source *source, void *reader, const pf_sample *samples, size_t count) {
    pf_source_hint(((pf_stage *)source)->inner, ((pf_stage_reader *)reader)->inner, samples, count);
}

static pinfeed_status fingerprint(pinfeed_source *source, uint64_t *hash, pinfeed_error *error) {
    PF_TRY(pf_combined_fingerprint(source, hash, error));
    return pf_scan_fingerprint((const pf_stage *)source, hash, error);
}

static void destroy(pinfeed_source *source) {
    free(((sound_stage *)source)->lengths);
    free((void *)((sound_stage *)source)->decoded);
    pf_stage_destroy(source);
}

static const pf_source_ops sound_stage_ops = {.destroy = destroy,
                                              .start_reader = start_reader,
                                              .clear_reader = clear_reader,
                                              .read = read_samples,
                                              .hint = hint,
                                              .fingerprint = fingerprint,
                                              .measure = measure,
                                              .held_bytes = pf_combined_held_bytes};

static pinfeed_status describe(sound_stage *self, pinfeed_error *error) {
    const pf_sound_options *options = &self->options;
    double window = options->seconds ? round(options->seconds * self->form.rate) : UINT32_MAX;
    if (options->seconds && (window < 1 || window * self->form.channels > PF_MAX_SOUND_VALUES))
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "`%s` is in seconds, and at %u Hz it is %.0f frames; give a %s one",
                       options->pads ? "duration" : "max_duration", self->form.rate, window,
                       window < 1 ? "longer" : "shorter");
    self->window = (uint32_t)window;
    uint32_t longest = self->lengths && !options->pads ? 0 : self->window;
    for (int64_t i = 0; self->lengths && i < self->stage.inner->length; i++)
        longest = PF_MAX(longest, PF_MIN(self->lengths[i], self->window));
    *self->stage.output =
        PINFEED_FIELD(.kind = options->pads ? PINFEED_FIELD_DENSE : PINFEED_FIELD_SEQUENCE,
                      .name = self->stage.output->name, .dtype = PINFEED_FLOAT32, .ndim = 2,
                      .shape = {longest, self->form.channels}, .sample_rate = self->form.rate);
    return PINFEED_OK;
}

static pinfeed_status build(sound_stage *self, pinfeed_error *error) {
    pinfeed_source *source = &self->stage.combined.base;
    const pf_sound_options *options = &self->options;
    source->reader_bytes = sizeof(sound_reader);
    source->survey_ops = NULL;
    source->traits.costly_samples = true;
    source->traits.decodes_sound = true;
    source->traits.skips_samples |= options->skips_bad_files;
    source->traits.encoded_bytes = PF_MAX(source->traits.encoded_bytes, USUAL_FILE_BYTES);
    self->form = (pf_sound_form){options->rate, options->mono};
    bool scans = !options->rate || !options->mono || !options->seconds;
    if (!source->length)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "there are no sounds; give at least one");
    if (!(self->decoded = calloc((size_t)source->length, sizeof *self->decoded)) ||
        (scans && !(self->lengths = calloc((size_t)source->length, sizeof *self->lengths))))
        return PF_NO_MEMORY(error);
    if (scans)
        PF_TRY(pf_scan_sounds(&self->stage, &self->form, self->lengths, error));
    return describe(self, error);
}

pinfeed_status pf_sound_stage_create(pinfeed_source *source, size_t field,
                                     const pf_sound_options *options, pinfeed_source **out,
                                     pinfeed_error *error) {
    sound_stage *self = pf_stage_create(sizeof *self, &sound_stage_ops, source, field,
                                        &(pf_views){.count = 1}, (pf_extent){0});
    if (!self)
        return PF_NO_MEMORY(error);
    self->options = *options;
    return pf_source_finish(&self->stage.combined.base, build(self, error), out);
}
