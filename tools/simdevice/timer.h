/* A command starts late because it waits for a user event, its gate. A thread opens them. */
#ifndef SIMDEVICE_TIMER_H
#define SIMDEVICE_TIMER_H

#include "simulation.h"

#define NEVER UINT64_MAX
uint64_t now_ns(void);
bool timer_start(void);
void timer_stop(void);
/* Runs the action on the thread, at the given time. */
void timer_run_at(void (*action)(void *argument), void *argument, uint64_t due);
/* Completes a user event at the given time, and releases it. */
void timer_open_at(cl_event gate, uint64_t due);
void timer_open_stalled(void);

#endif
