#include "pipeline/deferred.h"

#include "pipeline/split.h"
#include "src/pipeline/decode_source.h"

size_t pf_record_list_bytes(size_t passes, size_t actions) {
    return sizeof(pf_record) + pf_record_aligned(passes * sizeof(pf_pass)) +
           pf_record_aligned(actions * sizeof(pf_action));
}

/* What a record holds after its passes: pixels, or a packet. */
typedef struct payload {
    size_t bytes;
    uint32_t packet_parts;
    uint32_t codec;
} payload;

/* Returns where the payload goes. */
static uint8_t *open_record(pf_sink *sink, uint32_t row, pf_extent output, const pf_split *self,
                            const pf_action *actions, size_t action_count, payload held) {
    const pf_passes *passes = &self->passes;
    pf_record record = {.pass_count = passes->count,
                        .parameters = (uint32_t)pf_record_list_bytes(passes->count, action_count),
                        .packet_parts = held.packet_parts,
                        .actions = (uint32_t)pf_record_list_bytes(passes->count, 0),
                        .action_count = (uint32_t)action_count,
                        .channels = (uint32_t)self->type.channels,
                        .codec = held.codec,
                        .frame = self->frame,
                        .area = self->area};
    record.pixels = record.parameters + (uint32_t)pf_record_aligned(passes->parameter_bytes);
    for (uint32_t i = 0; i < passes->count; i++)
        record.summarising |= (uint64_t)passes->list[i].summarises << i;
    uint8_t *bytes = sink->open_record(sink, row, (uint32_t)output.height, (uint32_t)output.width,
                                       &record, record.pixels + held.bytes);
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
    pf_split self;
    self.frame = PF_UPRIGHT(size);
    self.type = (pf_pixel_type){PINFEED_UINT8, channels, channels};
    self.area = pf_whole(size);
    self.passes.count = 1;
    self.passes.parameter_bytes = 0;
    self.passes.list[0] = (pf_pass){.kernel = PF_KERNEL_copy, .input = image, .output = image};
    return open_record(sink, row, size, &self, NULL, 0,
                       (payload){.bytes = pf_split_pixel_bytes(&self)});
}

static size_t bytes_before_payload(const pf_split *self, const pf_actions *actions) {
    return pf_record_list_bytes(self->passes.count, actions->count - self->first) +
           pf_record_aligned(self->passes.parameter_bytes);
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
    pf_split self;
    pf_split_pixels(&self, actions, run->upright, is_decoded, room, scratch->parameters.data);
    payload held = {.bytes = pf_split_pixel_bytes(&self)};
    if (bytes_before_payload(&self, actions) + held.bytes > room->record_room)
        self.first = count;

    actions->count = self.first;
    pinfeed_status status = self.first ? pf_run_prepare(run, picture, scratch, error) : PINFEED_OK;
    actions->count = count;
    PF_TRY(status);
    uint8_t *pixels = self.first == count
                          ? pf_defer_nothing(sink, row, run->output, actions->form.type.channels)
                          : open_record(sink, row, run->output, &self, actions->list + self.first,
                                        count - self.first, held);
    if (self.first)
        pf_run_finish(run, pixels);
    else
        copy_area(picture, self.area, pixels);
    return PINFEED_OK;
}

pinfeed_status pf_defer_decoding(const pf_run *run, pf_decode_job job, pf_run_scratch *scratch,
                                 pf_sink *sink, uint32_t row, bool *done, pinfeed_error *error) {
    const pf_deferral *room = sink->deferral;
    pf_split self;
    pf_packet packet;
    *done = false;
    if (!pf_bytes_reserve(&scratch->parameters, room->parameter_room))
        return PF_NO_MEMORY(error);
    if (!pf_split_packet(&self, run, room, scratch->parameters.data))
        return PINFEED_OK;
    job.wanted = self.area;
    PF_TRY(pf_image_pack(&scratch->decoder, &job, &packet, error));
    *done = packet.size && packet.work_bytes <= room->image_room &&
            bytes_before_payload(&self, &run->actions) + packet.size <= room->record_room;
    if (*done)
        memcpy(open_record(sink, row, run->output, &self, run->actions.list, run->actions.count,
                           (payload){packet.size, packet.parts, (uint32_t)job.header.codec}),
               packet.bytes, packet.size);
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
    if (record->packet_parts)
        PF_TRY(pf_image_unpack(&scratch->decoder, record->codec, bytes + record->pixels, &picture,
                               error));
    pf_run run;
    PF_TRY(pf_run_resume(&run, (const pf_action *)(bytes + record->actions), record->action_count,
                         &record->frame, type, error));
    PF_TRY(pf_run_prepare(&run, &picture, scratch, error));
    pf_run_finish(&run, out);
    return PINFEED_OK;
}

const char *pf_decode_source(void) {
    return (const char *)decode_source;
}
