#include "call_names.h"

#include <string.h>

static const char *const names[] = {
#define EACH(name) #name,
#include "each_call.h"
};

const char *call_name(int call) {
    return call < CALL_COUNT ? names[call] : NULL;
}

int call_find(const char *name) {
    for (int call = 0; call < CALL_COUNT; call++)
        if (strcmp(name, names[call]) == 0)
            return call;
    return UNKNOWN_CALL;
}
