/* A number for each call that the layer handles, and its name. */
#ifndef SIMDEVICE_CALL_NAMES_H
#define SIMDEVICE_CALL_NAMES_H

enum {
    UNKNOWN_CALL = -2,
    ANY_CALL = -1,
#define EACH(name) CALL_##name,
#include "each_call.h"
    CALL_COUNT
};

int call_find(const char *name);
const char *call_name(int call); /* NULL past the last */

#endif
