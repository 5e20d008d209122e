/* Events that report the simulated failures and times. */
#ifndef SIMDEVICE_EVENTS_H
#define SIMDEVICE_EVENTS_H

#include "simulation.h"

void install_events(cl_icd_dispatch *table);

/* Makes a command's event fail if one that it waits for does. */
void inherit_failure(cl_event event, cl_uint wait_count, const cl_event *waits);

#endif
