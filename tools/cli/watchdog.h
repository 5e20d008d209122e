/* Ends the command when a call into a driver never returns, and names a driver that crashes.
 *
 * The library times what it can. This covers the rest, such as a hang while memory is allocated or
 * freed, and makes SIGINT and SIGTERM work meanwhile. */
#ifndef CLI_WATCHDOG_H
#define CLI_WATCHDOG_H

#include <pinfeed/pinfeed.h>

void watchdog_name_crashes(void);
/* Does that too. */
void watchdog_start(double timeout_seconds);

/* The state to save if the watchdog ends the command; a NULL `path`, which is borrowed, means none.
 * Unless the run has `progressed`, only a signal saves it. */
void watchdog_keep_state(const pinfeed_state *state, const char *path, bool progressed);

#endif
