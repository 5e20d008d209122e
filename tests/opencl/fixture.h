/* The OpenCL device that these tests share. */
#ifndef TESTS_OPENCL_FIXTURE_H
#define TESTS_OPENCL_FIXTURE_H

#include "support/check.h"

#include "base/thread.h"
#include "base/util.h"
#include "device/wait.h"

#include <pinfeed/backend.h>

#include <stdio.h>

typedef struct fixture {
    pinfeed_device *device;
    const pinfeed_backend *backend;
    void *handle;
    void *queue;
} fixture;

static inline void fixture_close(fixture *self) {
    self->backend->destroy_queue(self->handle, self->queue);
    pinfeed_device_release(self->device);
}

/* Opens $PINFEED_DEVICE if that is an OpenCL device. Skips the program if there is none. */
static inline fixture fixture_open(void) {
    fixture self;
    const char *chosen = getenv("PINFEED_DEVICE");
    if (pinfeed_device_open(chosen && strstr(chosen, "opencl") == chosen ? chosen : "opencl",
                            &self.device, &error) != PINFEED_OK) {
        fprintf(stderr, "skipped: %s\n", error.message);
        exit(EXIT_SKIPPED);
    }
    self.backend = pinfeed_device_backend(self.device);
    self.handle = pinfeed_device_handle(self.device);
    assert_ok(self.backend->create_queue(self.handle, true, &self.queue, &error));
    return self;
}

/* Waits for an event of the fixture's queue, or NULL, and releases it. */
static inline void fixture_finish(const fixture *self, void *event) {
    assert_ok(self->backend->flush(self->handle, self->queue, &error));
    if (!event)
        return;
    assert_ok(pf_device_wait(self->device, event, pf_deadline(60000), &error));
    self->backend->release_event(self->handle, event);
}

/* Says why not, for a test that then skips. */
static inline bool fixture_takes_kernels(const fixture *self) {
    if (!strstr(pinfeed_device_get_info(self->device)->name, "llvmpipe"))
        return true;
    fprintf(stderr, "skipped: the backend declines ops on llvmpipe\n");
    return false;
}

static inline bool setting_is_on(const char *name) {
    const char *value = getenv(name);
    return value && strcmp(value, "1") == 0;
}

#endif
