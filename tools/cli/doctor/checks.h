/* The list of checks, in the order that they run. */
#ifndef CLI_DOCTOR_CHECKS_H
#define CLI_DOCTOR_CHECKS_H

#include "probe.h"

typedef struct check {
    const char *name;
    void (*run)(probe *p);
    /* An earlier check. If it or one that it needs has failed, this one is skipped: it would only
     * report the same fault under a misleading name. */
    const char *needs;
} check;

enum { CHECK_COUNT = 23 };
extern const check checks[CHECK_COUNT];

/* NULL for an unknown name. */
const check *check_find(const char *name, size_t length);

#endif
