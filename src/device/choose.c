/* From a device string to an open device. */
#include "base/error.h"
#include "device/device.h"
#include "device/handle.h"
#include "device/selector.h"

#include <stdlib.h>
#include <string.h>

typedef struct choice {
    pf_backend_entry *entry; /* NULL: nothing fits */
    uint32_t index;
    pinfeed_backend_device description;
    pinfeed_error trouble; /* why the backend has no devices; "" if it has some */
} choice;

/* A backend with no fitting device, or none at all, leaves the entry NULL. Running out of
 * memory and having forked are failures: they must not pass for a missing device. */
static pinfeed_status choose_from(pf_backend_entry *entry, const pf_selector *selector,
                                  uint32_t local_rank, choice *chosen, pinfeed_error *error) {
    if (!entry)
        return PINFEED_OK;
    pinfeed_backend_device *devices;
    uint32_t count;
    pinfeed_status status = pf_backend_survey(entry, &devices, &count, &chosen->trouble);
    if (status == PINFEED_ERROR_MEMORY || status == PINFEED_ERROR_USAGE)
        return pf_error_copy(error, &chosen->trouble);
    uint32_t index;
    if (status == PINFEED_OK && pf_selector_pick(selector, devices, count, local_rank, &index))
        *chosen = (choice){.entry = entry, .index = index, .description = devices[index]};
    free(devices);
    return PINFEED_OK;
}

static bool is_accelerated(const choice *chosen) {
    pinfeed_device_type type = chosen->description.type;
    return chosen->entry && (type == PINFEED_DEVICE_GPU || type == PINFEED_DEVICE_ACCELERATOR);
}

static pinfeed_status choose_automatically(const pf_selector *selector, uint32_t local_rank,
                                           choice *chosen, pinfeed_error *error) {
    pf_backend_entry *host = pf_registry_first();
    pf_backend_entry *opencl = pf_registry_find("opencl");
    PF_TRY(choose_from(opencl, selector, local_rank, chosen, error));
    if (!is_accelerated(chosen))
        PF_TRY(pf_plugins_load(NULL, NULL, error));
    for (pf_backend_entry *entry = host->next; entry && !is_accelerated(chosen);
         entry = entry->next) {
        choice offered = {0};
        if (entry != opencl)
            PF_TRY(choose_from(entry, selector, local_rank, &offered, error));
        if (is_accelerated(&offered))
            *chosen = offered;
    }
    return chosen->entry ? PINFEED_OK : choose_from(host, selector, local_rank, chosen, error);
}

static pinfeed_status choose_by_name(const pf_selector *selector, uint32_t local_rank,
                                     choice *chosen, pinfeed_error *error) {
    if (!pf_registry_find(selector->backend))
        PF_TRY(pf_plugins_load(NULL, NULL, error));
    return choose_from(pf_registry_find(selector->backend), selector, local_rank, chosen, error);
}

const pinfeed_backend *pinfeed_backend_find(const char *name) {
    if (!name)
        return NULL;
    if (!pf_registry_find(name))
        pf_plugins_load(NULL, NULL, NULL);
    const pf_backend_entry *entry = pf_registry_find(name);
    return entry ? &entry->table : NULL;
}

static pinfeed_status explain_missing(const pf_selector *selector, const char *trouble,
                                      pinfeed_error *error) {
    pinfeed_device_list *list;
    PF_TRY(pinfeed_device_list_create(&list, error));
    pf_error_set(error, PINFEED_ERROR_DEVICE, "there is no device '%.200s'%s%s; choose one of",
                 selector->string, *trouble ? ": " : "", trouble);
    const pinfeed_device_info *info;
    for (size_t i = 0; (info = pinfeed_device_list_get(list, i)); i++)
        pf_error_append(error, "%s %s (%s)", i ? "," : "", info->string, info->name);
    if (!pf_registry_find(selector->backend) && strcmp(selector->backend, "opencl") != 0)
        pf_error_append(error, ", or add the folder of a plug-in to PINFEED_BACKEND_PATH");
    const char *problem;
    for (size_t i = 0; (problem = pinfeed_device_list_problem(list, i)); i++)
        if (!*trouble || !strstr(problem, trouble))
            pf_error_append(error, "; %s", problem);
    pinfeed_device_list_destroy(list);
    return PINFEED_ERROR_DEVICE;
}

pinfeed_status pinfeed_device_open_for_rank(const char *string, uint32_t local_rank,
                                            pinfeed_device **out, pinfeed_error *error) {
    if (!out)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "pinfeed_device_open() needs `out`");
    *out = NULL;
    pf_selector selector;
    PF_TRY(pf_selector_parse(string, &selector, error));
    choice chosen = {0};
    if (strcmp(selector.backend, "auto") == 0)
        PF_TRY(choose_automatically(&selector, local_rank, &chosen, error));
    else
        PF_TRY(choose_by_name(&selector, local_rank, &chosen, error));
    if (!chosen.entry)
        return explain_missing(&selector, chosen.trouble.message, error);
    return pf_device_open_entry(chosen.entry, chosen.index, &chosen.description, out, error);
}

pinfeed_status pinfeed_device_open(const char *string, pinfeed_device **out, pinfeed_error *error) {
    return pinfeed_device_open_for_rank(string, 0, out, error);
}
