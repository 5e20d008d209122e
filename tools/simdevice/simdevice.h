/* Controls the simdevice layer from inside the process that has loaded it. Nothing needs linking
 * but libdl. Every function is safe on any thread. docs/testing.md lists the settings. */
#ifndef PINFEED_SIMDEVICE_H
#define PINFEED_SIMDEVICE_H

#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct pinfeed_simdevice {
    /* Replaces all settings with the defaults plus `settings`, written as in PINFEED_SIMDEVICE.
     * Counting restarts, a lost device returns, and stalled commands fail. If the text is
     * malformed, it says so on standard error, changes nothing and returns false. */
    bool (*configure)(const char *settings);

    /* A counter's value, or -1 for an unknown name.
     * Since the last configure(): "calls", an OpenCL function's name, "writes", "blocking_writes",
     * "pageable_writes", "written_bytes", and "faults", those that were injected.
     * What the program holds now: "objects", which is the sum of "contexts", "queues", "buffers",
     * "programs", "kernels" and "events"; "device_bytes" and "pinned_bytes". */
    int64_t (*count)(const char *name);

    /* Moves one byte of shared memory to the device, and returns it. Touching it faults, and the
     * layer's SIGSEGV handler brings it back. NULL unless PINFEED_SIMDEVICE has vendor=intel. */
    volatile char *(*shared_byte)(void);
} pinfeed_simdevice;

/* NULL unless the ICD loader has loaded the layer, which it does at the first OpenCL call. */
static inline const pinfeed_simdevice *pinfeed_simdevice_find(void) {
    void *layer = dlopen("libpinfeed-simdevice.so", RTLD_NOW | RTLD_NOLOAD);
    if (!layer)
        return NULL;
    const void *controls = dlsym(layer, "pinfeed_simdevice_controls");
    dlclose(layer);
    return (const pinfeed_simdevice *)controls;
}

#endif
