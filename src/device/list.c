/* Every device of every backend, and what kept others off the list. */
#include "base/error.h"
#include "device/handle.h"

#include <stdlib.h>
#include <string.h>

/* A plug-in that never gives NULL must not hang the listing. */
enum { MAX_BACKEND_PROBLEMS = 256 };

struct pinfeed_device_list {
    pf_device_card **cards;
    size_t card_count;
    char **problems;
    size_t problem_count;
};

static pinfeed_status add_problem(void *user, const char *problem, pinfeed_error *error) {
    pinfeed_device_list *list = user;
    char **grown = realloc(list->problems, (list->problem_count + 1) * sizeof *grown);
    if (!grown)
        return PF_NO_MEMORY(error);
    list->problems = grown;
    grown[list->problem_count] = strdup(problem);
    if (!grown[list->problem_count])
        return PF_NO_MEMORY(error);
    list->problem_count++;
    return PINFEED_OK;
}

static pinfeed_status add_card(pinfeed_device_list *list, const pinfeed_backend *table,
                               uint32_t index, const pinfeed_backend_device *description,
                               pinfeed_error *error) {
    pf_device_card **grown = realloc(list->cards, (list->card_count + 1) * sizeof *grown);
    if (!grown)
        return PF_NO_MEMORY(error);
    list->cards = grown;
    pf_device_card *card = malloc(sizeof *card);
    if (!card)
        return PF_NO_MEMORY(error);
    pf_device_card_fill(card, table, index, description);
    grown[list->card_count++] = card;
    return PINFEED_OK;
}

static pinfeed_status add_left_out(pinfeed_device_list *list, const pinfeed_backend *table,
                                   pinfeed_error *error) {
    const char *text;
    for (uint32_t i = 0; table->problem && i < MAX_BACKEND_PROBLEMS && (text = table->problem(i));
         i++) {
        pinfeed_error problem;
        pf_error_set(&problem, PINFEED_ERROR_DEVICE, "%s: %s", table->name, text);
        PF_TRY(add_problem(list, problem.message, error));
    }
    return PINFEED_OK;
}

static pinfeed_status add_backend(pinfeed_device_list *list, pf_backend_entry *entry,
                                  pinfeed_error *error) {
    pinfeed_backend_device *devices;
    uint32_t count;
    pinfeed_error problem;
    pinfeed_status status = pf_backend_survey(entry, &devices, &count, &problem);
    if (status != PINFEED_OK) {
        pf_error_prefix(&problem, "%s", entry->table.name);
        return add_problem(list, problem.message, error);
    }
    for (uint32_t i = 0; i < count && status == PINFEED_OK; i++)
        status = add_card(list, &entry->table, i, &devices[i], error);
    free(devices);
    return status == PINFEED_OK ? add_left_out(list, &entry->table, error) : status;
}

static pinfeed_status fill(pinfeed_device_list *list, pinfeed_error *error) {
    PF_TRY(pf_plugins_load(add_problem, list, error));
    if (!pf_registry_find("opencl"))
        PF_TRY(add_problem(list,
                           "opencl: this pinfeed was built without OpenCL; install the OpenCL "
                           "headers (opencl-headers) and rebuild with -Dopencl=enabled",
                           error));
    pf_backend_entry *host = pf_registry_first();
    for (pf_backend_entry *entry = host->next; entry; entry = entry->next)
        PF_TRY(add_backend(list, entry, error));
    return add_backend(list, host, error);
}

pinfeed_status pinfeed_device_list_create(pinfeed_device_list **out, pinfeed_error *error) {
    if (!out)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "pinfeed_device_list_create() needs `out`");
    *out = NULL;
    pinfeed_device_list *list = calloc(1, sizeof *list);
    if (!list)
        return PF_NO_MEMORY(error);
    pinfeed_status status = fill(list, error);
    if (status == PINFEED_OK)
        *out = list;
    else
        pinfeed_device_list_destroy(list);
    return status;
}

void pinfeed_device_list_destroy(pinfeed_device_list *list) {
    if (!list)
        return;
    for (size_t i = 0; i < list->card_count; i++)
        free(list->cards[i]);
    for (size_t i = 0; i < list->problem_count; i++)
        free(list->problems[i]);
    free(list->cards);
    free(list->problems);
    free(list);
}

const pinfeed_device_info *pinfeed_device_list_get(const pinfeed_device_list *list, size_t index) {
    return list && index < list->card_count ? &list->cards[index]->info : NULL;
}

const char *pinfeed_device_list_problem(const pinfeed_device_list *list, size_t index) {
    return list && index < list->problem_count ? list->problems[index] : NULL;
}
