/* The process of one check. */
#include "doctor.h"

#include "../failure.h"
#include "../watchdog.h"
#include "checks.h"
#include "report.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

static const check *running;
static finding unshared; /* for a run by hand, which prints it */

static int status_of(const probe *p) {
    if (p->finding != &unshared)
        return 0;
    report_row(running, p->finding);
    return p->finding->verdict == FAIL;
}

void probe_exit(probe *p) {
    _exit(status_of(p));
}

static finding *find_finding(void) {
    const char *variable = getenv(FINDING_VARIABLE);
    if (!variable)
        return &unshared;
    int descriptor = (int)strtol(variable, NULL, 10);
    void *shared = mmap(NULL, sizeof(finding), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    close(descriptor);
    return shared == MAP_FAILED ? NULL : shared;
}

int doctor_child(int argc, char **argv) {
    running = argc == 2 || argc == 3 ? check_find(argv[1], strlen(argv[1])) : NULL;
    if (!running) {
        complain("usage: pinfeed doctor-check NAME [DEVICE], with a name from `pinfeed doctor`");
        return 2;
    }
    probe p = {.finding = find_finding(), .asked = argc == 3 ? argv[2] : NULL};
    if (!p.finding) {
        complain("cannot reach the doctor; unset " FINDING_VARIABLE " to run a check by hand");
        return 1;
    }
    /* The default slack of 50 us would show in the latencies. */
    prctl(PR_SET_TIMERSLACK, 1000ul);

    watchdog_name_crashes();
    probe_open(&p);
    running->run(&p);
    probe_close(&p);
    probe_step(&p, "while the process was exiting");
    return status_of(&p);
}
