/* The example's one kernel: dense uint8 rows to normalised float32. */
#ifndef EXAMPLE_TRANSFORM_H
#define EXAMPLE_TRANSFORM_H

#include "engine.h"

typedef struct transform transform;

bool transform_accepts(const pinfeed_plan *plan);
/* End it with free(). NULL when out of memory. */
transform *transform_create(const pinfeed_plan *plan);
/* End it by submitting it. False when out of memory. */
bool transform_command(const transform *prepared, const pinfeed_plan_run *run, const void *input,
                       void *output, engine_command *command);
/* For a command that could not be submitted. */
void transform_discard(const engine_command *command);

#endif
