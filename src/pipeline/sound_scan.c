#include "pipeline/sound_scan.h"

#include "pipeline/sound_rate.h"

#include <inttypes.h>
#include <stdio.h>

enum { START_BYTES = 4096 };

typedef struct header_sink {
    pf_sink sink;
    pf_sound_header header;
} header_sink;

typedef struct scanner {
    pf_scanner base;
    pf_sound_form given;
    /* The first good file, which the others must match. */
    int64_t first;
    pf_sound_form common;
    uint32_t *lengths;
} scanner;

pinfeed_status pf_sound_length_at(const pf_sound_header *header, pf_sound_form form,
                                  uint32_t *length, pinfeed_error *error) {
    uint64_t frames = pf_resampled_length((pf_rates){header->rate, form.rate}, header->frames);
    if (frames > PF_MAX_SOUND_VALUES / form.channels)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "at %u Hz, this sound of %u Hz would have %" PRIu64
                       " frames, which is past the limit; cut it into pieces",
                       form.rate, header->rate, frames);
    *length = (uint32_t)frames;
    return PINFEED_OK;
}

/* A mapped file always comes whole. It is judged by its start all the same, so that lengths, and
 * an order that follows from them, do not depend on how it is read. */
static pinfeed_status take_header(pf_sink *sink, uint32_t row, const pf_encoded *file,
                                  pinfeed_error *error) {
    (void)row;
    pf_sound_header *header = &((header_sink *)sink)->header;
    pf_encoded start = {file->bytes, PF_MIN(file->size, START_BYTES),
                        file->whole && file->size <= START_BYTES};
    pinfeed_status status = pf_sound_read_header(&start, header, error);
    return status == PINFEED_END && file->whole ? pf_sound_read_header(file, header, error)
                                                : status;
}

static pinfeed_status read_header(pf_stage_reader *reader, int64_t index, pf_sound_header *header,
                                  pinfeed_error *error) {
    header_sink taker = {.sink.put_encoded = take_header};
    pinfeed_status status = pf_stage_read_into(reader, &taker.sink, &(pf_sample){.index = index},
                                               START_BYTES, &(pf_read_context){0}, error);
    *header = taker.header;
    return status;
}

pinfeed_status pf_scan_sound_length(pf_stage_reader *reader, pf_sound_form form, int64_t index,
                                    uint32_t *length, pinfeed_error *error) {
    pf_sound_header header;
    pinfeed_status status = read_header(reader, index, &header, error);
    *length = 0;
    if (status == PINFEED_OK)
        status = pf_sound_length_at(&header, form, length, error);
    return status == PINFEED_ERROR_DATA ? PINFEED_OK : status;
}

static pinfeed_status find_first(pf_scanner *base, int64_t start) {
    scanner *self = (scanner *)base;
    int64_t length = base->reader.stage->inner->length;
    pf_sound_header header;
    for (self->first = start; self->first < length; self->first++) {
        pinfeed_status status = read_header(&base->reader, self->first, &header, &base->error);
        self->common = (pf_sound_form){header.rate, header.channels};
        if (status != PINFEED_ERROR_DATA)
            return status;
    }
    if (read_header(&base->reader, start, &header, &base->error) == PINFEED_OK)
        return PF_FAIL(&base->error, PINFEED_ERROR_DATA, "the sounds are changing; try again");
    if (length > 1)
        pf_error_prefix(&base->error, "none of the %" PRId64 " sounds can be read", length);
    return base->error.status;
}

static pinfeed_status refuse_mixture(scanner *self, int64_t index, pf_sound_form own,
                                     bool of_rates) {
    pinfeed_error names[2], *error = &self->base.error;
    for (size_t i = 0; i < PF_COUNT(names); i++) {
        pf_sound_form form = i ? own : self->common;
        char what[64];
        snprintf(what, sizeof what, "%u Hz, %u channel%s", form.rate, form.channels,
                 form.channels == 1 ? "" : "s");
        if (pf_stage_name_row(&self->base.reader, i ? index : self->first, what, &names[i]) !=
            PINFEED_OK)
            return pf_error_copy(error, &names[i]);
    }
    bool of_channels = !self->given.channels && own.channels != self->common.channels;
    return PF_FAIL(error, PINFEED_ERROR_DATA, "the sounds have mixed %s (%s; %s); give %s",
                   of_rates ? "sample rates" : "numbers of channels", names[0].message,
                   names[1].message,
                   !of_rates     ? "`mono` to average each one's channels"
                   : of_channels ? "`sample_rate` to resample them, and `mono`"
                                 : "`sample_rate` to resample them");
}

static pf_sound_form settled_form(const scanner *self) {
    return (pf_sound_form){self->given.rate ? self->given.rate : self->common.rate,
                           self->given.channels ? self->given.channels : self->common.channels};
}

static pinfeed_status scan_one(pf_scanner *base, int64_t index) {
    scanner *self = (scanner *)base;
    pf_sound_header header;
    pinfeed_status status = read_header(&base->reader, index, &header, &base->error);
    if (status != PINFEED_OK)
        return status == PINFEED_ERROR_DATA ? PINFEED_OK : status;
    bool of_rates = !self->given.rate && header.rate != self->common.rate;
    if (of_rates || (!self->given.channels && header.channels != self->common.channels))
        return refuse_mixture(self, index, (pf_sound_form){header.rate, header.channels}, of_rates);
    pf_sound_length_at(&header, settled_form(self), &self->lengths[index], NULL);
    return PINFEED_OK;
}

pinfeed_status pf_scan_sounds(const pf_stage *stage, pf_sound_form *form, uint32_t *lengths,
                              pinfeed_error *error) {
    scanner scanners[PF_MAX_SCANNERS] = {{.given = *form}};
    scanners->lengths = lengths;
    PF_TRY(pf_scan_one(stage, &scanners->base, find_first, 0, error));
    scanners->base = (pf_scanner){0};
    for (size_t i = 1; i < PF_MAX_SCANNERS; i++)
        scanners[i] = scanners[0];
    *form = settled_form(scanners);
    return pf_scan_all(stage, scanners, sizeof *scanners, scan_one, "measuring sounds", error);
}
