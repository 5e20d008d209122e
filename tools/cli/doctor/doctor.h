/* `pinfeed doctor`: the conformance suite for devices and backends. */
#ifndef CLI_DOCTOR_DOCTOR_H
#define CLI_DOCTOR_DOCTOR_H

#include <stdbool.h>

/* Both return the exit status. `device` and `junit_path` may be NULL. */
int doctor_run(const char *device, bool json, const char *junit_path);
/* `pinfeed doctor-check NAME [DEVICE]`, with argv[0] "doctor-check": one check, in this process.
 * doctor_run() starts it for each check, and people may run it under a debugger. */
int doctor_child(int argc, char **argv);

#endif
