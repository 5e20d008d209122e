/* From the options to a source and a loader. */
#ifndef CLI_SETUP_H
#define CLI_SETUP_H

#include "notices.h"
#include "options.h"

typedef struct pipeline {
    pinfeed_source *source;
    pinfeed_loader *loader;
    uint64_t seed;
    notice_log notices;
} pipeline;

/* Makes a loader that stands at the loaded state and has not started. Returns the exit status.
 * Call pipeline_close() either way. */
int pipeline_open(const cli_options *options, pipeline *out);
void pipeline_close(pipeline *opened);

/* Why an epoch has no batch, in a static buffer. */
const char *pipeline_explain_empty(const pipeline *opened);

#endif
