/* The inside of a device, for this folder alone. */
#ifndef PF_DEVICE_HANDLE_H
#define PF_DEVICE_HANDLE_H

#include "base/thread.h"
#include "device/registry.h"

/* A device's public description, with the strings that it points to. It must not be moved. */
typedef struct pf_device_card {
    pinfeed_device_info info;
    pinfeed_backend_device description;
    char string[PF_BACKEND_NAME_MAX + 12];
} pf_device_card;

void pf_device_card_fill(pf_device_card *card, const pinfeed_backend *table, uint32_t index,
                         const pinfeed_backend_device *description);

struct pinfeed_device {
    _Atomic size_t references;
    const pinfeed_backend *backend; /* the backend's own table, or `table` if that is shorter */
    pinfeed_backend table;
    void *handle;
    pf_device_card card;
    uint32_t generation; /* 0 on "host", which has no driver for fork() to break */
    pf_notifier *notifier;
    atomic_bool stuck; /* a command never completed, so the driver must keep its objects */
    _Atomic uint32_t hung_calls;       /* see call.h */
    _Atomic uint32_t prompt_callbacks; /* in a row; see wait.h */
    atomic_bool callback_was_late;     /* the last that was judged */

    pthread_mutex_t queue_lock;
    void *queue; /* for the stand-alone primitives and reading back; made on first use */

    /* Set if it is on the list of shared devices. */
    const pf_backend_entry *entry;
    uint32_t index;
    pinfeed_device *next;
};

/* Opens a backend's device, or retains it if it is open already. */
pinfeed_status pf_device_open_entry(pf_backend_entry *entry, uint32_t index,
                                    const pinfeed_backend_device *description, pinfeed_device **out,
                                    pinfeed_error *error);

/* After success, device->queue is the caller's until it unlocks. */
pinfeed_status pf_device_lock_queue(pinfeed_device *device, pinfeed_error *error);
void pf_device_unlock_queue(pinfeed_device *device);

/* Whether it came through fork(), so that its driver must not be called. */
static inline bool pf_device_is_inherited(const pinfeed_device *device) {
    return device->generation != 0 && device->generation != pf_process_generation();
}

#endif
