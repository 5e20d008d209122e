/* The list only grows at its end, so it needs no lock, and fork() cannot leave one held. */
#include "base/warnings.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct pf_warning {
    struct pf_warning *_Atomic next;
    const char *format;
    atomic_bool taken;
    char message[];
} pf_warning;

static bool add(pf_warnings *warnings, const char *format, const char *message) {
    size_t size = strlen(message) + 1;
    pf_warning *added = calloc(1, sizeof *added + size);
    if (!added)
        return false;
    added->format = format;
    memcpy(added->message, message, size);
    pf_warning *_Atomic *link = &warnings->first;
    for (pf_warning *at = NULL; !atomic_compare_exchange_strong(link, &at, added); at = NULL) {
        if (at->format == format) {
            free(added);
            break;
        }
        link = &at->next;
    }
    return true;
}

pinfeed_status pf_warn(pf_warnings *warnings, pinfeed_error *error, const char *format, ...) {
    if (!warnings)
        return PINFEED_OK;
    for (const pf_warning *at = warnings->first; at; at = at->next)
        if (at->format == format)
            return PINFEED_OK;
    char message[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    pf_hide_credentials(message);
    return add(warnings, format, message) ? PINFEED_OK : PF_NO_MEMORY(error);
}

bool pf_warnings_inherit(pf_warnings *warnings, const pf_warnings *from) {
    for (const pf_warning *at = from->first; at; at = at->next)
        if (!at->taken && !add(warnings, at->format, at->message))
            return false;
    return true;
}

const char *pf_warnings_take(pf_warnings *warnings) {
    for (pf_warning *at = warnings->first; at; at = at->next)
        if (!at->taken && !atomic_exchange(&at->taken, true))
            return at->message;
    return NULL;
}

void pf_warnings_clear(pf_warnings *warnings) {
    for (pf_warning *at = warnings->first, *next; at; at = next) {
        next = at->next;
        free(at);
    }
    warnings->first = NULL;
}
