/* Time since the program began. */
#ifndef CLI_CLOCK_H
#define CLI_CLOCK_H

/* Seconds since the first call, which main() makes. Safe in a signal handler. */
double clock_seconds(void);

#endif
