#include "pipeline/sound_scan.h"

#include "base/util.h"
#include "pipeline/sound_rate.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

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
static pinfeed_status read_facts(const pf_encoded *file, pf_row_facts *facts,
                                 pinfeed_error *error) {
    pf_sound_header header;
    pf_encoded start = {file->bytes, PF_MIN(file->size, PF_START_BYTES),
                        file->whole && file->size <= PF_START_BYTES};
    pinfeed_status status = pf_sound_read_header(&start, &header, error);
    PF_TRY(status == PINFEED_END && file->whole ? pf_sound_read_header(file, &header, error)
                                                : status);
    facts->sound.frames = header.frames;
    facts->sound.rate = header.rate;
    facts->sound.channels = header.channels;
    return PINFEED_OK;
}

static pf_sound_header header_of(const pf_row_facts *facts) {
    return (pf_sound_header){facts->sound.frames, facts->sound.rate,
                             .channels = facts->sound.channels};
}

static bool are_possible(const pf_row_facts *facts) {
    pf_sound_header header = header_of(facts);
    return header.rate && header.rate <= PF_MAX_SAMPLE_RATE && header.channels &&
           header.channels <= PF_MAX_SOUND_CHANNELS &&
           header.frames <= PF_MAX_SOUND_VALUES / header.channels;
}

static const pf_scan scan = {"measuring sounds", "sound headers 1", read_facts, are_possible};

pinfeed_status pf_scan_sound_length(pf_stage_reader *reader, pf_sound_form form, int64_t index,
                                    uint32_t *length, pinfeed_error *error) {
    pf_row_facts facts;
    pinfeed_status status = pf_scan_row(reader, &scan, index, &facts, error);
    pf_sound_header header = header_of(&facts);
    *length = 0;
    if (status == PINFEED_OK)
        status = pf_sound_length_at(&header, form, length, error);
    return status == PINFEED_ERROR_DATA ? PINFEED_OK : status;
}

static pinfeed_status refuse_mixture(pf_stage_reader *reader, const pf_row_facts *facts,
                                     const int64_t rows[2], bool of_rates, bool of_channels,
                                     pinfeed_error *error) {
    pinfeed_error names[2];
    for (size_t i = 0; i < PF_COUNT(names); i++) {
        pf_sound_header own = header_of(&facts[rows[i]]);
        char what[64];
        snprintf(what, sizeof what, "%u Hz, %u channel%s", own.rate, own.channels,
                 own.channels == 1 ? "" : "s");
        if (pf_stage_name_row(reader, rows[i], what, &names[i]) != PINFEED_OK)
            return pf_error_copy(error, &names[i]);
    }
    return PF_FAIL(error, PINFEED_ERROR_DATA, "the sounds have mixed %s (%s; %s); give %s",
                   of_rates ? "sample rates" : "numbers of channels", names[0].message,
                   names[1].message,
                   !of_rates     ? "`mono` to average each one's channels"
                   : of_channels ? "`sample_rate` to resample them, and `mono`"
                                 : "`sample_rate` to resample them");
}

/* The first good file is the one that the others must match. */
static pinfeed_status conclude(pf_stage_reader *reader, const pf_row_facts *facts,
                               pf_sound_form *form, uint32_t *lengths, pinfeed_error *error) {
    int64_t first = 0, length = reader->stage->inner->length;
    while (first < length && !facts[first].sound.rate)
        first++;
    if (first == length)
        return pf_refuse_all_rows(reader, &scan, "sounds", error);
    pf_sound_form given = *form;
    form->rate = given.rate ? given.rate : facts[first].sound.rate;
    form->channels = given.channels ? given.channels : facts[first].sound.channels;
    for (int64_t index = first; index < length; index++) {
        pf_sound_header own = header_of(&facts[index]);
        if (!own.rate)
            continue;
        bool of_rates = !given.rate && own.rate != form->rate;
        bool of_channels = !given.channels && own.channels != form->channels;
        if (of_rates || of_channels)
            return refuse_mixture(reader, facts, (int64_t[]){first, index}, of_rates, of_channels,
                                  error);
        pf_sound_length_at(&own, *form, &lengths[index], NULL);
    }
    return PINFEED_OK;
}

pinfeed_status pf_scan_sounds(const pf_stage *stage, pf_sound_form *form, uint32_t *lengths,
                              pinfeed_error *error) {
    pf_row_facts *facts;
    pf_stage_reader reader = {0};
    pinfeed_status status = pf_scan_all(stage, &scan, &facts, error);
    if (status == PINFEED_OK)
        status = pf_stage_reader_init(&reader, stage, error);
    if (status == PINFEED_OK)
        status = conclude(&reader, facts, form, lengths, error);
    pf_stage_reader_clear(&reader);
    free(facts);
    return status;
}
