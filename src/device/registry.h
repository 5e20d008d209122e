/* The backends that this process knows. Entries are only ever added. */
#ifndef PF_DEVICE_REGISTRY_H
#define PF_DEVICE_REGISTRY_H

#include <pinfeed/backend.h>

#include <stdatomic.h>

enum { PF_BACKEND_NAME_MAX = 63 };

typedef struct pf_backend_entry {
    pinfeed_backend table; /* with absent slots NULL */
    const pinfeed_backend *given;
    const char *origin;       /* a plug-in's path, or who else brought it */
    _Atomic uint32_t started; /* the process generation that started its driver, or 0 */
    struct pf_backend_entry *_Atomic next;
} pf_backend_entry;

/* "host" comes first, then "opencl" if it was built. */
pf_backend_entry *pf_registry_first(void);
pf_backend_entry *pf_registry_find(const char *name);
/* Checks the table. Adding one that is already there does nothing. */
pinfeed_status pf_registry_add(const pinfeed_backend *given, const char *origin,
                               pinfeed_error *error);

/* Checks a table of any release and copies it, with absent slots NULL. */
pinfeed_status pf_backend_import(const pinfeed_backend *given, pinfeed_backend *table,
                                 pinfeed_error *error);
/* How many bytes at the start of `text` could belong to a backend's name. */
size_t pf_backend_name_span(const char *text);
bool pf_backend_is_host(const pinfeed_backend *table);

/* A plug-in's path, or another backend's name. */
const char *pf_backend_title(const pf_backend_entry *entry);

/* Notes that the driver is about to run, or refuses if it ran before a fork(). */
pinfeed_status pf_backend_claim(pf_backend_entry *entry, pinfeed_error *error);
pinfeed_status pf_backend_refuse_fork(const char *name, pinfeed_error *error);

/* Starts the driver and describes its devices, at least one, in an array to end with free(). */
pinfeed_status pf_backend_survey(pf_backend_entry *entry, pinfeed_backend_device **devices,
                                 uint32_t *count, pinfeed_error *error);

/* Makes sure that each string ends inside its array, and that a PCI address is spelt as Linux's. */
void pf_description_terminate(pinfeed_backend_device *description);

/* A backend needs an error to write into, and may write it badly. Pass it a cause declared with
 * this macro, then hand its status to pf_backend_result(). */
#define PF_CAUSE(name)                                                                             \
    pinfeed_error name;                                                                            \
    (name).message[0] = '\0'

void pf_backend_explain(pinfeed_status status, const pinfeed_error *cause, pinfeed_error *error);

static inline pinfeed_status pf_backend_result(pinfeed_status status, const pinfeed_error *cause,
                                               pinfeed_error *error) {
    if (status == PINFEED_OK)
        return status;
    if (status > 0)
        status = PINFEED_ERROR_DEVICE;
    pf_backend_explain(status, cause, error);
    return status;
}

/* Registers the plug-ins on PINFEED_BACKEND_PATH and in the install folder, and tells `report`,
 * which may be NULL, of each that cannot be used. It fails only when out of memory. */
typedef pinfeed_status pf_problem_report(void *user, const char *problem, pinfeed_error *error);
pinfeed_status pf_plugins_load(pf_problem_report *report, void *user, pinfeed_error *error);

#endif
