/* Finding what room a device needs for each row of a field, by drawing the field's ops a few times.
 * A later row that needs more does more of its work on the host. */
#ifndef PF_PIPELINE_SURVEY_H
#define PF_PIPELINE_SURVEY_H

#include "pipeline/deferred.h"

/* Fills in the rest of *deferral from its three flags. False if a device could do
 * none of the ops; or, unless it takes moves, none that costs the host more than a copy. With
 * `decodes`, it reads a few files, and is false if the device could decode none of them. */
bool pf_deferral_measure(const pinfeed_source *source, size_t field, pf_deferral *deferral);

/* During that, each stage shows its chains, with the fields that they take and give. */
typedef struct pf_survey pf_survey;
void pf_survey_chain(pf_survey *survey, const pf_chain *chain, const pinfeed_field *input,
                     const pinfeed_field *output);

/* A stage of encoded images also shows some of those, for as long as they are wanted. `packet` is
 * that of the whole image, and may be empty. */
bool pf_survey_must_decode(const pf_survey *survey);
bool pf_survey_wants_files(const pf_survey *survey, const pinfeed_field *output);
void pf_survey_file(pf_survey *survey, const pf_chain *chain, const pf_frame *frame,
                    const pf_packet *packet);

#endif
