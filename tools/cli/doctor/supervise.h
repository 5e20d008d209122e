/* Running one check in a child process. */
#ifndef CLI_DOCTOR_SUPERVISE_H
#define CLI_DOCTOR_SUPERVISE_H

#include "checks.h"
#include "finding.h"

/* Always leaves a verdict in `result`. The check has hung once a step has been idle for `patience`
 * seconds, or busy for six times as long. `device` may be NULL. */
void supervise(const check *chosen, const char *device, double patience, finding *result);

#endif
