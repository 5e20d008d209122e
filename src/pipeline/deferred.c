#include "pipeline/deferred.h"

#include "ops/resample/sweep.h"
#include "source/combine.h"

#include <stdlib.h>

enum {
    TRIAL_DRAWS = 64,
    /* Unless forced, the device takes no image of more than this many times the output's pixels. */
    MOST_GROWTH = 4,
    MOST_PARAMETER_BYTES = 1 << 20,
    MOST_ROW_BYTES = 1 << 26, /* the kernels count in 32 bits */
    ALIGNMENT = 16
};

/* Where an image leaves the host. */
typedef struct split {
    size_t first; /* the device's first action */
    pf_form form; /* before that */
    pf_rect area; /* the pixels that it reads */
    bool relieves;
    pf_passes passes;
} split;

static bool suits_kernels(pf_pixel_type type) {
    return type.dtype == PINFEED_UINT8 && type.channels <= PF_MAX_PASS_CHANNELS;
}

/* False if the host must run it. */
static bool add_sweep(split *self, const pf_geometry *geometry, pf_form input, size_t index,
                      const pf_deferral *room) {
    pf_view view = pf_view_make(&PF_UPRIGHT(input.size), geometry);
    bool is_costly = pf_view_resamples(&view) && pf_blends(view.x.filter);
    if (index == self->first && !is_costly && !room->takes_moves)
        return false;
    pf_rect area = pf_whole(input.size);
    /* With nothing for the host to do, it copies only the pixels that the sweep reads. */
    if (index == 0) {
        self->area = area = pf_view_input(&view);
        self->passes.image = pf_byte_image(pf_extent_of(area), input.type.channels);
    }
    self->relieves |= is_costly;
    pf_add_sweep_passes(&view, area, &self->passes);
    return true;
}

static bool add_action(split *self, const pf_actions *actions, pf_form input, size_t index,
                       const pf_deferral *room) {
    const pf_action *action = &actions->list[index];
    /* An action that can fail must not be the host's last. */
    if (!suits_kernels(input.type) || (index && action[-1].routine && action[-1].routine->attempt))
        return false;
    if (!action->routine)
        return add_sweep(self, &action->geometry, input, index, room);
    if (!action->routine->add_passes)
        return false;
    action->routine->add_passes(action, &self->passes);
    self->relieves = true;
    return true;
}

static size_t pixel_bytes(const split *self) {
    return pf_picture_bytes(pf_extent_of(self->area), self->form.type);
}

/* Lists the passes of the actions from self->first on. If one must stay on the host, it moves
 * self->first past that, and returns false. */
static bool try_split(split *self, const pf_actions *actions, const pf_deferral *room) {
    pf_passes *passes = &self->passes;
    passes->count = 0;
    passes->parameter_bytes = passes->largest_image = 0;
    passes->overflows = self->relieves = false;
    passes->image = pf_byte_image(self->form.size, self->form.type.channels);
    self->area = pf_whole(self->form.size);
    pf_form form = self->form;
    for (size_t i = self->first; i < actions->count; form = actions->list[i++].output)
        if (!add_action(self, actions, form, i, room) || passes->overflows ||
            pixel_bytes(self) > room->pixel_room) {
            self->first = i + 1;
            self->form = actions->list[i].output;
            return false;
        }
    return true;
}

/* A decoded image's first sweep stays on the host: it turns the image upright, and what it reads is
 * of any size. */
static void find_split(split *self, const pf_actions *actions, pf_form input, bool is_decoded,
                       const pf_deferral *room, uint8_t *parameters) {
    self->first = is_decoded && actions->count && !actions->list->routine;
    self->form = self->first ? actions->list->output : input;
    self->passes.parameters = parameters;
    self->passes.parameter_room = room->parameter_room;
    self->passes.image_room = room->image_room;
    while (!try_split(self, actions, room))
        ;
}

static size_t aligned(size_t bytes) {
    return pf_round_up(bytes, ALIGNMENT);
}

static size_t listed_bytes(size_t passes, size_t actions) {
    return sizeof(pf_record) + aligned(passes * sizeof(pf_pass)) +
           aligned(actions * sizeof(pf_action));
}

/* Returns where the pixels go. */
static uint8_t *open_record(pf_sink *sink, uint32_t row, pf_extent output, const split *self,
                            const pf_action *actions, size_t action_count) {
    const pf_passes *passes = &self->passes;
    pf_record record = {.pass_count = passes->count,
                        .parameters = (uint32_t)listed_bytes(passes->count, action_count),
                        .actions = (uint32_t)listed_bytes(passes->count, 0),
                        .action_count = (uint32_t)action_count,
                        .channels = (uint32_t)self->form.type.channels,
                        .size = self->form.size,
                        .area = self->area};
    record.pixels = record.parameters + (uint32_t)aligned(passes->parameter_bytes);
    for (uint32_t i = 0; i < passes->count; i++)
        record.summarising |= (uint64_t)passes->list[i].summarises << i;
    uint8_t *bytes = sink->open_record(sink, row, (uint32_t)output.height, (uint32_t)output.width,
                                       &record, record.pixels + pixel_bytes(self));
    memcpy(bytes, &record, sizeof record);
    memcpy(bytes + sizeof record, passes->list, passes->count * sizeof *passes->list);
    if (action_count) {
        memcpy(bytes + record.actions, actions, action_count * sizeof *actions);
        memcpy(bytes + record.parameters, passes->parameters, passes->parameter_bytes);
    }
    return bytes + record.pixels;
}

void *pf_defer_nothing(pf_sink *sink, uint32_t row, pf_extent size, size_t channels) {
    pf_pass_image image = pf_byte_image(size, channels);
    split self;
    self.form = (pf_form){size, {PINFEED_UINT8, channels, channels}};
    self.area = pf_whole(size);
    self.passes.count = 1;
    self.passes.parameter_bytes = 0;
    self.passes.list[0] = (pf_pass){.kernel = PF_KERNEL_copy, .input = image, .output = image};
    return open_record(sink, row, size, &self, NULL, 0);
}

static size_t record_bytes(const split *self, const pf_actions *actions) {
    return listed_bytes(self->passes.count, actions->count - self->first) +
           aligned(self->passes.parameter_bytes) + pixel_bytes(self);
}

static void copy_area(const pf_picture *picture, pf_rect area, uint8_t *out) {
    size_t bytes = (size_t)area.width * picture->type.bytes;
    for (int64_t y = 0; y < area.height; y++, out += bytes)
        memcpy(out, pf_picture_at(picture, area.x, area.y + y), bytes);
}

pinfeed_status pf_defer(pf_run *run, const pf_picture *picture, bool is_decoded,
                        pf_run_scratch *scratch, pf_sink *sink, uint32_t row,
                        pinfeed_error *error) {
    const pf_deferral *room = sink->deferral;
    pf_actions *actions = &run->actions;
    size_t count = actions->count;
    if (!pf_bytes_reserve(&scratch->parameters, room->parameter_room))
        return PF_NO_MEMORY(error);
    split self;
    find_split(&self, actions, run->upright, is_decoded, room, scratch->parameters.data);
    if (record_bytes(&self, actions) > room->record_room)
        self.first = count;

    actions->count = self.first;
    pinfeed_status status = self.first ? pf_run_prepare(run, picture, scratch, error) : PINFEED_OK;
    actions->count = count;
    PF_TRY(status);
    uint8_t *pixels = self.first == count
                          ? pf_defer_nothing(sink, row, run->output, actions->form.type.channels)
                          : open_record(sink, row, run->output, &self, actions->list + self.first,
                                        count - self.first);
    if (self.first)
        pf_run_finish(run, pixels);
    else
        copy_area(picture, self.area, pixels);
    return PINFEED_OK;
}

pinfeed_status pf_record_run(const pf_record *record, pf_run_scratch *scratch, uint8_t *out,
                             pinfeed_error *error) {
    const uint8_t *bytes = (const uint8_t *)record;
    pf_pixel_type type = {PINFEED_UINT8, record->channels, record->channels};
    pf_picture picture = {bytes + record->pixels, (size_t)record->area.width * type.bytes,
                          record->area, type};
    if (!record->action_count) {
        copy_area(&picture, record->area, out);
        return PINFEED_OK;
    }
    pf_run run;
    PF_TRY(pf_run_resume(&run, (const pf_action *)(bytes + record->actions), record->action_count,
                         (pf_form){record->size, type}, error));
    PF_TRY(pf_run_prepare(&run, &picture, scratch, error));
    pf_run_finish(&run, out);
    return PINFEED_OK;
}

/* The most that the draws have needed, of every stage that gives a field. */
struct pf_survey {
    const pinfeed_field *field;
    pf_deferral allowed;
    uint8_t *parameters;
    pf_deferral needed;
    size_t listed_bytes;
    bool defers, relieves;
};

static void try_draws(pf_survey *self, const pf_chain *chain, pf_form input, bool is_decoded) {
    for (uint64_t draw = 0; draw < TRIAL_DRAWS; draw++) {
        pf_actions actions;
        split found;
        pinfeed_error ignored;
        if (pf_chain_draw(chain, PF_ALL_OPS, input, pf_derive(0, draw), &actions, &ignored))
            continue;
        find_split(&found, &actions, input, is_decoded, &self->allowed, self->parameters);
        if (found.first == actions.count)
            continue;
        pf_deferral *needed = &self->needed;
        size_t whole_bytes = pf_picture_bytes(found.form.size, found.form.type);
        self->defers = true;
        self->relieves |= found.relieves;
        self->listed_bytes = PF_MAX(self->listed_bytes,
                                    listed_bytes(found.passes.count, actions.count - found.first));
        needed->pixel_room = PF_MAX(needed->pixel_room, whole_bytes);
        needed->image_room = PF_MAX(needed->image_room, found.passes.largest_image);
        needed->parameter_room = PF_MAX(needed->parameter_room, found.passes.parameter_bytes);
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

static bool survey_part(const pinfeed_source *source, const void *survey) {
    if (source->survey_ops)
        source->survey_ops(source, (pf_survey *)survey);
    return false;
}

bool pf_deferral_measure(const pinfeed_source *source, size_t field, bool forced,
                         pf_deferral *out) {
    const pinfeed_field *about = &source->fields[field];
    if ((about->kind != PINFEED_FIELD_DENSE && about->kind != PINFEED_FIELD_RAGGED) ||
        (about->ndim != 2 && about->ndim != 3) || !suits_kernels(form_of(about).type))
        return false;
    pf_form output = form_of(about);
    size_t row_bytes = pf_picture_bytes(output.size, output.type);
    if (!row_bytes || row_bytes > MOST_ROW_BYTES)
        return false;
    size_t usual = row_bytes / output.type.bytes * PF_MAX(output.type.bytes, PF_RGB);
    size_t most = forced ? MOST_ROW_BYTES : usual * MOST_GROWTH;
    pf_survey self = {.field = about,
                      .allowed = {.takes_moves = forced,
                                  .pixel_room = most,
                                  .image_room = 2 * most,
                                  .parameter_room = MOST_PARAMETER_BYTES},
                      .parameters = malloc(MOST_PARAMETER_BYTES)};
    if (self.parameters)
        pf_source_has_part(source, survey_part, &self);
    free(self.parameters);

    /* Later draws may need somewhat more than these did. */
    *out = (pf_deferral){
        .output = output,
        .takes_moves = forced,
        .pixel_room = aligned(PF_MAX(PF_MIN(self.needed.pixel_room, most), row_bytes)),
        .image_room = aligned(PF_MAX(self.needed.image_room / 4 * 5, row_bytes)),
        .parameter_room = aligned(self.needed.parameter_room / 2 * 3 + 2 * sizeof(pf_action))};
    out->record_room =
        out->pixel_room + out->parameter_room + aligned(self.listed_bytes + listed_bytes(4, 2));
    return forced ? self.defers : self.relieves;
}
