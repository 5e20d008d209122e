#include "device/registry.h"

#include "backends/built_in.h"
#include "base/error.h"
#include "base/thread.h"
#include "base/util.h"
#include "device/activity.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DEVICES = 4096 };

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pf_backend_entry host;
static const char built_in[] = "pinfeed itself";

static void set_built_in(pf_backend_entry *entry, const pinfeed_backend *table) {
    entry->table = *table;
    entry->given = table;
    entry->origin = built_in;
}

static void add_built_ins(void) {
    set_built_in(&host, pf_host_backend());
#ifdef PF_HAVE_OPENCL
    static pf_backend_entry opencl;
    set_built_in(&opencl, pf_opencl_backend());
    host.next = &opencl;
#endif
}

pf_backend_entry *pf_registry_first(void) {
    pthread_once(&once, add_built_ins);
    return &host;
}

pf_backend_entry *pf_registry_find(const char *name) {
    pf_backend_entry *entry = pf_registry_first();
    while (entry && strcmp(entry->table.name, name) != 0)
        entry = entry->next;
    return entry;
}

size_t pf_backend_name_span(const char *text) {
    return strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789-_");
}

bool pf_backend_is_host(const pinfeed_backend *table) {
    return table->write == pf_host_backend()->write && strcmp(table->name, "host") == 0;
}

static const char *first_missing_slot(const pinfeed_backend *table) {
    bool pins = table->alloc_pinned || table->free_pinned;
    bool maps = table->map || table->unmap;
    bool shares = maps || table->alloc_shared || table->free_shared;
    bool kernels = table->prepare_kernel || table->run_kernel || table->destroy_kernel;
    bool plans = table->prepare_plan || table->run_plan || table->destroy_plan;
    bool patches = table->prepare_patches || table->run_patches || table->destroy_patches;
#define SLOT(slot, needed)                                                                         \
    { #slot, (needed) && !table->slot }
    const struct {
        const char *name;
        bool missing;
    } slots[] = {
        SLOT(count_devices, true),
        SLOT(describe_device, true),
        SLOT(open_device, true),
        SLOT(close_device, true),
        SLOT(create_queue, true),
        SLOT(destroy_queue, true),
        SLOT(alloc_buffer, true),
        SLOT(free_buffer, true),
        SLOT(write, true),
        SLOT(read, true),
        SLOT(poll_event, true),
        SLOT(release_event, true),
        SLOT(alloc_pinned, pins),
        SLOT(free_pinned, pins),
        SLOT(alloc_shared, shares),
        SLOT(free_shared, shares),
        SLOT(map, maps),
        SLOT(unmap, maps),
        SLOT(prepare_plan, plans),
        SLOT(run_plan, plans),
        SLOT(destroy_plan, plans),
        SLOT(prepare_kernel, kernels),
        SLOT(run_kernel, kernels),
        SLOT(destroy_kernel, kernels),
        SLOT(prepare_patches, patches),
        SLOT(run_patches, patches),
        SLOT(destroy_patches, patches),
    };
#undef SLOT
    for (size_t i = 0; i < PF_COUNT(slots); i++)
        if (slots[i].missing)
            return slots[i].name;
    return NULL;
}

pinfeed_status pf_backend_import(const pinfeed_backend *given, pinfeed_backend *table,
                                 pinfeed_error *error) {
    if (!given)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the backend's table is NULL");
    if (given->version > PINFEED_BACKEND_VERSION)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "the backend is too new: it has version %u of the interface, and this "
                       "pinfeed knows up to %d; upgrade pinfeed, or rebuild the backend against "
                       "this release's backend.h",
                       given->version, PINFEED_BACKEND_VERSION);
    if (given->version == 0 || given->struct_size % sizeof(void *) != 0 ||
        given->struct_size < offsetof(pinfeed_backend, count_devices))
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "the backend's table must begin with PINFEED_BACKEND_VERSION and its own "
                       "size, not %u and %u",
                       given->version, given->struct_size);
    *table = (pinfeed_backend){0};
    memcpy(table, given, PF_MIN(given->struct_size, sizeof *table));
    table->struct_size = sizeof *table;

    size_t length = table->name ? pf_backend_name_span(table->name) : 0;
    if (length == 0 || length > PF_BACKEND_NAME_MAX || table->name[length] != '\0')
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "the backend's name must be 1 to %d lower-case letters, digits, '-' and '_'",
                       PF_BACKEND_NAME_MAX);
    const char *missing = first_missing_slot(table);
    if (missing)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "the table of the backend '%s' is incomplete: it lacks %s(); backend.h says "
                       "which slots are required and which go together",
                       table->name, missing);
    return PINFEED_OK;
}

static pinfeed_status refuse_duplicate(const pf_backend_entry *first, pinfeed_error *error) {
    return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                   "duplicate backend: '%s' is already provided by %s; remove or rename one",
                   first->table.name, first->origin);
}

/* It takes no lock, so a fork() cannot leave one held. Returns who has the name, or NULL. */
static pf_backend_entry *append_unless_taken(pf_backend_entry *entry) {
    pf_backend_entry *last = pf_registry_first();
    while (strcmp(last->table.name, entry->table.name) != 0) {
        pf_backend_entry *next = NULL;
        if (atomic_compare_exchange_strong(&last->next, &next, entry))
            return NULL;
        last = next;
    }
    return last;
}

pinfeed_status pf_registry_add(const pinfeed_backend *given, const char *origin,
                               pinfeed_error *error) {
    pinfeed_backend table;
    PF_TRY(pf_backend_import(given, &table, error));
    if (strcmp(table.name, "auto") == 0 || strcmp(table.name, "cpu") == 0)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "the name '%s' is reserved; give the backend another", table.name);

    size_t origin_size = strlen(origin) + 1;
    pf_backend_entry *entry = calloc(1, sizeof *entry + origin_size);
    if (!entry)
        return PF_NO_MEMORY(error);
    entry->table = table;
    entry->given = given;
    entry->origin = memcpy(entry + 1, origin, origin_size);
    const pf_backend_entry *first = append_unless_taken(entry);
    if (!first)
        return PINFEED_OK; /* NOLINT(clang-analyzer-unix.Malloc): the registry holds it */
    free(entry);
    return first->given == given ? PINFEED_OK : refuse_duplicate(first, error);
}

pinfeed_status pinfeed_backend_register(const pinfeed_backend *backend, pinfeed_error *error) {
    for (const pf_backend_entry *entry = pf_registry_first(); entry; entry = entry->next)
        if (entry->given == backend)
            return refuse_duplicate(entry, error);
    return pf_registry_add(backend, "the program", error);
}

pinfeed_status pf_backend_refuse_fork(const char *name, pinfeed_error *error) {
    return PF_FAIL(error, PINFEED_ERROR_USAGE,
                   "the %s driver was started before fork() and cannot be used in the child; fork "
                   "before opening a device, start the child with exec or \"spawn\", or use the "
                   "device 'host'",
                   name);
}

const char *pf_backend_title(const pf_backend_entry *entry) {
    return entry->origin[0] == '/' ? entry->origin : entry->table.name;
}

pinfeed_status pf_backend_claim(pf_backend_entry *entry, pinfeed_error *error) {
    uint32_t now = pf_process_generation();
    uint32_t started = 0;
    if (entry == &host || atomic_compare_exchange_strong(&entry->started, &started, now) ||
        started == now)
        return PINFEED_OK;
    return pf_backend_refuse_fork(entry->table.name, error);
}

void pf_backend_explain(pinfeed_status status, const pinfeed_error *cause, pinfeed_error *error) {
    pf_error_set(error, status, "%.*s", (int)sizeof cause->message - 1,
                 cause->message[0] ? cause->message : "the backend failed and gave no reason");
}

/* Whatever status another's backend gives for its trouble, it must not stop the choice of others.
 */
static pinfeed_status survey_result(const pf_backend_entry *entry, pinfeed_status status,
                                    const pinfeed_error *cause, pinfeed_error *error) {
    bool foreign_failure = status != PINFEED_OK && entry->origin != built_in;
    return pf_backend_result(foreign_failure ? PINFEED_ERROR_DEVICE : status, cause, error);
}

pinfeed_status pf_backend_survey(pf_backend_entry *entry, pinfeed_backend_device **devices,
                                 uint32_t *count, pinfeed_error *error) {
    *devices = NULL;
    *count = 0;
    PF_TRY(pf_backend_claim(entry, error));
    PF_STARTING_DRIVER(pf_backend_title(entry));
    PF_CAUSE(cause);
    uint32_t total = 0;
    PF_TRY(survey_result(entry, entry->table.count_devices(&total, &cause), &cause, error));
    if (total == 0 || total > MAX_DEVICES)
        return PF_FAIL(error, PINFEED_ERROR_DEVICE,
                       "the backend reports %u devices; check its driver", total);

    pinfeed_backend_device *all = calloc(total, sizeof *all);
    if (!all)
        return PF_NO_MEMORY(error);
    for (uint32_t i = 0; i < total; i++) {
        all[i].struct_size = sizeof all[i];
        pinfeed_status status = entry->table.describe_device(i, &all[i], &cause);
        if (status != PINFEED_OK) {
            free(all);
            return survey_result(entry, status, &cause, error);
        }
        pf_description_terminate(&all[i]);
    }
    *devices = all;
    *count = total;
    return PINFEED_OK;
}

/* Drivers also write "84:00.0" and "0000:AF:00.0", and Linux knows neither. */
static void respell_pci_address(char *address, size_t size) {
    unsigned long parts[4] = {0};
    size_t first = strchr(address, ':') == strrchr(address, ':');
    char *rest = address;
    for (size_t i = first; i < PF_COUNT(parts); i++) {
        const char *digits = rest;
        parts[i] = strtoul(digits, &rest, 16);
        if (rest == digits || *rest++ != "::."[i])
            return;
    }
    snprintf(address, size, "%04lx:%02lx:%02lx.%lx", parts[0], parts[1], parts[2], parts[3]);
}

void pf_description_terminate(pinfeed_backend_device *description) {
    description->name[sizeof description->name - 1] = '\0';
    description->vendor[sizeof description->vendor - 1] = '\0';
    description->driver[sizeof description->driver - 1] = '\0';
    description->pci_address[sizeof description->pci_address - 1] = '\0';
    respell_pci_address(description->pci_address, sizeof description->pci_address);
}
