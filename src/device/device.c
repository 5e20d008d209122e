#include "device/device.h"

#include "base/error.h"
#include "base/sized.h"
#include "base/util.h"
#include "device/activity.h"
#include "device/handle.h"

#include <stdio.h>
#include <stdlib.h>

/* Never held across a call into a driver, which may itself fork. */
static pthread_mutex_t shared_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static pinfeed_device *shared_devices;

static void lock_shared(void) {
    pthread_mutex_lock(&shared_lock);
}

static void unlock_shared(void) {
    pthread_mutex_unlock(&shared_lock);
}

static void guard_against_fork(void) {
    pthread_atfork(lock_shared, unlock_shared, unlock_shared);
}

void pf_device_card_fill(pf_device_card *card, const pinfeed_backend *table, uint32_t index,
                         const pinfeed_backend_device *description) {
    card->description = *description;
    if (pf_backend_is_host(table))
        snprintf(card->string, sizeof card->string, "host");
    else
        snprintf(card->string, sizeof card->string, "%s:%u", table->name, index);
    bool unified = description->flags & PINFEED_BACKEND_UNIFIED_MEMORY;
    bool coherent = description->flags & PINFEED_BACKEND_COHERENT;
    bool shares = unified && table->alloc_shared && (coherent || table->map);
    card->info = (pinfeed_device_info){
        .string = card->string,
        .backend = table->name,
        .name = card->description.name,
        .vendor = card->description.vendor,
        .driver = card->description.driver,
        .pci_address = card->description.pci_address,
        .memory_bytes = description->memory_bytes,
        .max_buffer_bytes = description->max_buffer_bytes,
        .type = description->type,
        .auto_transfer = shares ? PINFEED_TRANSFER_ZERO_COPY : PINFEED_TRANSFER_STAGED,
        .unified_memory = unified,
        .pinned_memory = table->alloc_pinned != NULL,
        .transforms = table->run_plan != NULL,
    };
}

/* The caller still owns `handle` after a failure. */
static pinfeed_status wrap(const pinfeed_backend *given, uint32_t index,
                           const pinfeed_backend_device *description, void *handle,
                           pinfeed_device **out, pinfeed_error *error) {
    pinfeed_backend table;
    PF_TRY(pf_backend_import(given, &table, error));
    pinfeed_device *device = calloc(1, sizeof *device);
    if (!device)
        return PF_NO_MEMORY(error);
    device->references = 1;
    device->table = table;
    device->backend = given->struct_size >= sizeof table ? given : &device->table;
    device->handle = handle;
    device->index = index;
    device->generation = pf_backend_is_host(&table) ? 0 : pf_process_generation();
    device->queue = device->generation ? NULL : handle;
    device->notifier = pf_notifier_borrow();
    pthread_mutex_init(&device->queue_lock, NULL);
    pf_device_card_fill(&device->card, &table, index, description);
    *out = device;
    return PINFEED_OK;
}

pinfeed_status pinfeed_device_adopt(const pinfeed_backend *backend, uint32_t index,
                                    const pinfeed_backend_device *description, void *handle,
                                    pinfeed_device **out, pinfeed_error *error) {
    if (out)
        *out = NULL;
    if (!backend || !description || !handle || !out)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "pinfeed_device_adopt() needs a backend, a description, a handle and `out`");
    pinfeed_backend_device known;
    PF_TRY(pf_sized_import(&known, sizeof known, description, "pinfeed_backend_device", error));
    pf_description_terminate(&known);
    for (pf_backend_entry *entry = pf_registry_first(); entry; entry = entry->next)
        if (entry->given == backend)
            PF_TRY(pf_backend_claim(entry, error));
    return wrap(backend, index, &known, handle, out, error);
}

static bool retain_unless_ending(pinfeed_device *device) {
    size_t references = device->references;
    while (references > 0)
        if (atomic_compare_exchange_weak(&device->references, &references, references + 1))
            return true;
    return false;
}

/* The handle that is open on this device, retained; else `fresh`, which may be NULL. */
static pinfeed_device *share(const pf_backend_entry *entry, uint32_t index, pinfeed_device *fresh) {
    pthread_once(&once, guard_against_fork);
    lock_shared();
    pinfeed_device *device = shared_devices;
    while (device &&
           !(device->entry == entry && device->index == index && retain_unless_ending(device)))
        device = device->next;
    if (!device && fresh) {
        fresh->entry = entry;
        fresh->next = shared_devices;
        device = shared_devices = fresh;
    }
    unlock_shared();
    return device;
}

static void stop_sharing(const pinfeed_device *device) {
    lock_shared();
    pinfeed_device **link = &shared_devices;
    while (*link != device)
        link = &(*link)->next;
    *link = device->next;
    unlock_shared();
}

pinfeed_status pf_device_open_entry(pf_backend_entry *entry, uint32_t index,
                                    const pinfeed_backend_device *description, pinfeed_device **out,
                                    pinfeed_error *error) {
    *out = share(entry, index, NULL);
    if (*out)
        return PINFEED_OK;

    PF_STARTING_DRIVER(pf_backend_title(entry));
    PF_CAUSE(cause);
    void *handle = NULL;
    pinfeed_status status = entry->table.open_device(index, &handle, &cause);
    if (status != PINFEED_OK) {
        status = pf_backend_result(status, &cause, error);
        pf_error_prefix(error, "cannot open %s:%u (%s)", entry->table.name, index,
                        description->name);
        return status;
    }
    pinfeed_device *fresh;
    status = wrap(entry->given, index, description, handle, &fresh, error);
    if (status != PINFEED_OK) {
        entry->table.close_device(handle);
        return status;
    }
    *out = share(entry, index, fresh);
    if (*out != fresh) /* another thread was quicker */
        pinfeed_device_release(fresh);
    return PINFEED_OK;
}

pinfeed_device *pinfeed_device_retain(pinfeed_device *device) {
    if (device)
        device->references++;
    return device;
}

void pinfeed_device_release(pinfeed_device *device) {
    if (!device || --device->references > 0)
        return;
    if (device->entry)
        stop_sharing(device);
    if (!pf_device_is_inherited(device) && !device->stuck) {
        PF_IN_DRIVER(device->card.string);
        if (device->queue)
            device->backend->destroy_queue(device->handle, device->queue);
        device->backend->close_device(device->handle);
        pthread_mutex_destroy(&device->queue_lock);
    }
    free(device);
}

const pinfeed_device_info *pinfeed_device_get_info(const pinfeed_device *device) {
    return device ? &device->card.info : NULL;
}

const pinfeed_backend *pinfeed_device_backend(const pinfeed_device *device) {
    return device ? device->backend : NULL;
}

void *pinfeed_device_handle(const pinfeed_device *device) {
    return device ? device->handle : NULL;
}

uint64_t pinfeed_device_flags(const pinfeed_device *device) {
    return device ? device->card.description.flags : 0;
}

bool pf_device_shares_memory(const pinfeed_device *device) {
    return device->card.info.auto_transfer == PINFEED_TRANSFER_ZERO_COPY;
}

pinfeed_status pf_device_check_process(const pinfeed_device *device, pinfeed_error *error) {
    return pf_device_is_inherited(device) ? pf_backend_refuse_fork(device->backend->name, error)
                                          : PINFEED_OK;
}

/* "host" takes no lock: its copies need none, and a fork() could leave one held. */
pinfeed_status pf_device_lock_queue(pinfeed_device *device, pinfeed_error *error) {
    if (device->generation == 0)
        return PINFEED_OK;
    PF_TRY(pf_device_check_process(device, error));
    /* A read that hangs holds the lock. */
    if (device->hung_calls)
        return PF_FAIL(error, PINFEED_ERROR_DEVICE,
                       "an earlier call still hangs in the driver of %s; check the device with "
                       "`pinfeed doctor`",
                       device->card.string);
    pthread_mutex_lock(&device->queue_lock);
    if (device->queue)
        return PINFEED_OK;
    PF_CAUSE(cause);
    void *queue = NULL;
    pinfeed_status status = device->backend->create_queue(device->handle, false, &queue, &cause);
    if (status == PINFEED_OK)
        device->queue = queue;
    else
        pthread_mutex_unlock(&device->queue_lock);
    return pf_backend_result(status, &cause, error);
}

void pf_device_unlock_queue(pinfeed_device *device) {
    if (device->generation != 0)
        pthread_mutex_unlock(&device->queue_lock);
}
