/* What can be learned from the headers of a stage's encoded sound. Bad files are passed over, and
 * fail when their turn comes. */
#ifndef PF_PIPELINE_SOUND_SCAN_H
#define PF_PIPELINE_SOUND_SCAN_H

#include "codec/sound/sound.h"
#include "pipeline/scanners.h"

/* What every row has. */
typedef struct pf_sound_form {
    uint32_t rate, channels;
} pf_sound_form;

/* The frames that a sound has in that form, or a refusal of too many. */
pinfeed_status pf_sound_length_at(const pf_sound_header *header, pf_sound_form form,
                                  uint32_t *length, pinfeed_error *error);

/* Reads every header. What is zero in *form, the files must agree on, and it is set. `lengths` gets
 * each sound's frames at that rate. It fails if every file is bad. */
pinfeed_status pf_scan_sounds(const pf_stage *stage, pf_sound_form *form, uint32_t *lengths,
                              pinfeed_error *error);

/* The length of one sound in that form, from its header alone, or 0 if that is bad. */
pinfeed_status pf_scan_sound_length(pf_stage_reader *reader, pf_sound_form form, int64_t index,
                                    uint32_t *length, pinfeed_error *error);

#endif
