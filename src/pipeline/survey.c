#include "pipeline/survey.h"

#include "pipeline/split.h"
#include "source/combine.h"

#include <stdlib.h>

enum {
    TRIAL_DRAWS = 64,
    MOST_FILES = 64,
    DRAWS_FOR_A_FILE = 8,
    /* Unless forced, the device takes no image of more than this many times the output's pixels.
     * Nor does it decode one that is so much larger than the usual file. */
    MOST_GROWTH = 4,
    /* Decoding that may prove slower reserves little: for a packet, twice the finished row. */
    LEAST_TRIED_PACKET = 64 << 10,
    MOST_TRIED_IMAGE = 4 << 20,
    MOST_PARAMETER_BYTES = 1 << 20,
    MOST_ROW_BYTES = 1 << 26 /* the kernels count in 32 bits */
};

/* The most that the draws have needed, of every stage that gives a field. */
struct pf_survey {
    const pinfeed_field *field;
    pf_deferral allowed;
    uint8_t *parameters;
    pf_deferral needed;
    size_t listed_bytes;
    bool defers, relieves;
    /* Of the files that it could decode. */
    size_t files_seen, packets;
    size_t packet_bytes[MOST_FILES], image_bytes[MOST_FILES];
};

static void note_lists(pf_survey *self, const pf_split *found, const pf_actions *actions) {
    size_t bytes = pf_record_list_bytes(found->passes.count, actions->count - found->first);
    self->listed_bytes = PF_MAX(self->listed_bytes, bytes);
    self->needed.parameter_room =
        PF_MAX(self->needed.parameter_room, found->passes.parameter_bytes);
}

static void try_draws(pf_survey *self, const pf_chain *chain, pf_form input, bool is_decoded) {
    for (uint64_t draw = 0; draw < TRIAL_DRAWS; draw++) {
        pf_actions actions;
        pf_split found;
        pinfeed_error ignored;
        if (pf_chain_draw(chain, PF_ALL_OPS, input, pf_derive(0, draw), &actions, &ignored))
            continue;
        pf_split_pixels(&found, &actions, input, is_decoded, &self->allowed, self->parameters);
        if (found.first == actions.count)
            continue;
        pf_deferral *needed = &self->needed;
        size_t whole_bytes = pf_picture_bytes(found.frame.stored, found.type);
        self->defers = true;
        self->relieves |= found.relieves;
        note_lists(self, &found, &actions);
        needed->pixel_room = PF_MAX(needed->pixel_room, whole_bytes);
        needed->image_room = PF_MAX(needed->image_room, found.passes.largest_image);
    }
}

static pf_form form_of(const pinfeed_field *field) {
    size_t channels = field->ndim == 3 ? (size_t)field->shape[2] : 1;
    return (pf_form){{field->shape[1], field->shape[0]},
                     {field->dtype, channels, channels * pinfeed_dtype_size(field->dtype)}};
}

void pf_survey_chain(pf_survey *survey, const pf_chain *chain, const pinfeed_field *input,
                     const pinfeed_field *output) {
    if (strcmp(output->name, survey->field->name) != 0)
        return;
    if (input->kind != PF_FIELD_ENCODED) {
        try_draws(survey, chain, form_of(input), false);
        return;
    }
    /* A photograph, if the ops take any size. */
    pf_extent size = form_of(output).size;
    int64_t side = PF_MAX(size.width, size.height);
    if (pf_chain_fixed_size(chain).width)
        size = (pf_extent){3 * side, 2 * side};
    try_draws(survey, chain, (pf_form){size, PF_RGB_PIXELS}, true);
}

bool pf_survey_must_decode(const pf_survey *survey) {
    return survey->allowed.must_decode;
}

bool pf_survey_wants_files(const pf_survey *survey, const pinfeed_field *output) {
    return survey->allowed.decodes && survey->files_seen < MOST_FILES &&
           strcmp(output->name, survey->field->name) == 0;
}

void pf_survey_file(pf_survey *survey, const pf_chain *chain, const pf_frame *frame,
                    const pf_packet *packet) {
    pf_deferral allowed = survey->allowed;
    size_t largest = 0;
    allowed.image_room = MOST_ROW_BYTES;
    survey->files_seen++;
    for (uint64_t draw = 0; packet->size && draw < DRAWS_FOR_A_FILE; draw++) {
        pf_run run;
        pf_split found;
        pinfeed_error ignored;
        if (pf_run_begin(&run, chain, PF_ALL_OPS, frame, PF_RGB_PIXELS,
                         pf_derive(survey->files_seen, draw), NULL, &ignored) ||
            !pf_split_packet(&found, &run, &allowed, survey->parameters))
            continue;
        note_lists(survey, &found, &run.actions);
        largest = PF_MAX(largest, found.passes.largest_image);
    }
    size_t decoded = pf_picture_bytes(pf_frame_decoded(frame), PF_RGB_PIXELS);
    if (largest) {
        survey->packet_bytes[survey->packets] = packet->size;
        survey->image_bytes[survey->packets++] =
            PF_MAX(PF_MAX(decoded, packet->work_bytes), largest);
    }
}

static int compare_sizes(const void *a, const void *b) {
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

/* One huge file must not set the room of every row. 0 if the usual file has no room. */
static size_t room_for(size_t *sizes, size_t count, size_t most) {
    qsort(sizes, count, sizeof *sizes, compare_sizes);
    if (!count || sizes[count / 2] > most)
        return 0;
    size_t room = PF_MIN(sizes[count - 1] / 4 * 5, sizes[count / 2] * MOST_GROWTH);
    return pf_record_aligned(PF_MIN(room, most));
}

static bool survey_part(const pinfeed_source *source, const void *survey) {
    if (source->survey_ops)
        source->survey_ops(source, (pf_survey *)survey);
    return false;
}

bool pf_deferral_measure(const pinfeed_source *source, size_t field, pf_deferral *deferral) {
    bool forced = deferral->takes_moves, decodes = deferral->decodes,
         must_decode = deferral->must_decode;
    const pinfeed_field *about = &source->fields[field];
    if ((about->kind != PINFEED_FIELD_DENSE && about->kind != PINFEED_FIELD_RAGGED) ||
        (about->ndim != 2 && about->ndim != 3) || !pf_suits_kernels(form_of(about).type))
        return false;
    pf_form output = form_of(about);
    size_t row_bytes = pf_picture_bytes(output.size, output.type);
    if (!row_bytes || row_bytes > MOST_ROW_BYTES)
        return false;
    size_t usual = row_bytes / output.type.bytes * PF_MAX(output.type.bytes, PF_RGB);
    size_t most = forced ? MOST_ROW_BYTES : usual * MOST_GROWTH;
    pf_survey self = {.field = about,
                      .allowed = {.takes_moves = forced,
                                  .decodes = decodes,
                                  .must_decode = must_decode,
                                  .pixel_room = most,
                                  .image_room = 2 * most,
                                  .parameter_room = MOST_PARAMETER_BYTES},
                      .parameters = malloc(MOST_PARAMETER_BYTES)};
    if (self.parameters)
        pf_source_has_part(source, survey_part, &self);
    free(self.parameters);

    /* Later draws may need somewhat more than these did. */
    *deferral = (pf_deferral){
        .output = output,
        .takes_moves = forced,
        .decodes = decodes,
        .pixel_room = pf_record_aligned(PF_MAX(PF_MIN(self.needed.pixel_room, most), row_bytes)),
        .image_room = pf_record_aligned(PF_MAX(self.needed.image_room / 4 * 5, row_bytes)),
        .parameter_room =
            pf_record_aligned(self.needed.parameter_room / 2 * 3 + 2 * sizeof(pf_action))};
    size_t image_room =
        room_for(self.image_bytes, self.packets, must_decode ? MOST_ROW_BYTES : MOST_TRIED_IMAGE);
    size_t packet_room =
        room_for(self.packet_bytes, self.packets,
                 must_decode ? MOST_ROW_BYTES : PF_MAX(2 * row_bytes, LEAST_TRIED_PACKET));
    deferral->image_room = PF_MAX(deferral->image_room, image_room);
    deferral->record_room = PF_MAX(deferral->pixel_room, packet_room) + deferral->parameter_room +
                            pf_record_aligned(self.listed_bytes + pf_record_list_bytes(4, 2));
    return decodes ? image_room && packet_room : forced ? self.defers : self.relieves;
}
