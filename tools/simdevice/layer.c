/* What the ICD loader and a test see of the layer. */
#include "events.h"
#include "install.h"
#include "migration.h"
#include "simdevice.h"
#include "timer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

enum { ENTRIES = sizeof(cl_icd_dispatch) / sizeof(void *), EXIT_BAD_SETTINGS = 2 };

static cl_icd_dispatch front;
static pid_t loaded_in;

static const struct counter {
    const char *name;
    const uint64_t *value;
} counters[] = {
    {"calls", &sim.history.calls},
    {"writes", &sim.history.writes},
    {"blocking_writes", &sim.history.blocking_writes},
    {"pageable_writes", &sim.history.pageable_writes},
    {"written_bytes", &sim.history.written_bytes},
    {"faults", &sim.history.faults},
    {"contexts", &sim.live[CONTEXT]},
    {"queues", &sim.live[QUEUE]},
    {"buffers", &sim.live[BUFFER]},
    {"programs", &sim.live[PROGRAM]},
    {"kernels", &sim.live[KERNEL]},
    {"events", &sim.live[EVENT]},
    {"device_bytes", &sim.device_bytes},
    {"pinned_bytes", &sim.pinned_bytes},
};

static int64_t count(const char *name) {
    int64_t value = -1;
    int call = call_find(name);
    lock();
    if (call != UNKNOWN_CALL)
        value = (int64_t)sim.history.each_call[call];
    for (size_t i = 0; i < COUNT(counters); i++)
        if (strcmp(name, counters[i].name) == 0)
            value = (int64_t)*counters[i].value;
    if (strcmp(name, "objects") == 0) {
        value = 0;
        for (int kind = 0; kind < KINDS; kind++)
            value += (int64_t)sim.live[kind];
    }
    unlock();
    return value;
}

static bool configure(const char *text) {
    settings parsed;
    if (!settings_parse(text, &parsed))
        return false;
    lock();
    sim.settings = parsed;
    sim.history = (history){.random = parsed.seed};
    unlock();
    timer_open_stalled();
    return true;
}

EXPORT const pinfeed_simdevice pinfeed_simdevice_controls = {configure, count, migration_page};

__attribute__((destructor)) static void write_report(void) {
    if (loaded_in != getpid() || !sim.settings.report[0])
        return;
    FILE *file = fopen(sim.settings.report, "we");
    if (file) {
        fprintf(file, "{\n  \"objects\": %" PRId64, count("objects"));
        for (size_t i = 0; i < COUNT(counters); i++)
            fprintf(file, ",\n  \"%s\": %" PRId64, counters[i].name, count(counters[i].name));
        for (int call = 0; call_name(call); call++)
            fprintf(file, ",\n  \"%s\": %" PRId64, call_name(call), count(call_name(call)));
        fputs("\n}\n", file);
    }
    if (!file || fclose(file) != 0)
        fprintf(stderr, "simdevice: cannot write %s: %s\n", sim.settings.report, strerror(errno));
}

EXPORT cl_int clGetLayerInfo(cl_layer_info name, size_t capacity, void *value, size_t *size) {
    enum { LAYER_NAME = 0x4241 }; /* older headers lack it */
    static const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    static const char title[] = "pinfeed simdevice";
    if (name != CL_LAYER_API_VERSION && name != LAYER_NAME)
        return CL_INVALID_VALUE;
    size_t needed = name == LAYER_NAME ? sizeof title : sizeof version;
    if (value && capacity < needed)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, name == LAYER_NAME ? (const void *)title : &version, needed);
    if (size)
        *size = needed;
    return CL_SUCCESS;
}

EXPORT cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *target, cl_uint *own_entries,
                          const cl_icd_dispatch **own) {
    if (!target || !own_entries || !own)
        return CL_INVALID_VALUE;
    /* PyOpenCL's wheels bring a second ICD loader. Both reach the same drivers, so it shares the
     * first one's table; taking its target could make the layer its own driver. */
    if (loaded_in) {
        *own_entries = entries < ENTRIES ? entries : ENTRIES;
        *own = &front;
        return CL_SUCCESS;
    }
    /* ICD loaders skip a failing layer in silence, and the tests would then pass without it. */
    if (!settings_parse(getenv("PINFEED_SIMDEVICE"), &sim.settings))
        _exit(EXIT_BAD_SETTINGS);
    sim.history.random = sim.settings.seed;
    if (sim.settings.vendor == VENDOR_INTEL)
        migration_start();

    *own_entries = entries < ENTRIES ? entries : ENTRIES;
    memcpy(&driver, target, *own_entries * sizeof(void *));
    simulated = front = driver;
    install_commands(&simulated);
    install_device(&simulated);
    install_events(&simulated);
    install_memory(&simulated);
    install_calls(&front);
    if (!timer_start()) {
        fputs("simdevice: cannot start its thread\n", stderr);
        return CL_OUT_OF_HOST_MEMORY;
    }
    loaded_in = getpid();
    *own = &front;
    return CL_SUCCESS;
}

/* Khronos' loader wants these two, which older headers lack. It unloads the drivers at exit. */
EXPORT cl_int clInitLayerWithProperties(cl_uint entries, const cl_icd_dispatch *target,
                                        cl_uint *own_entries, const cl_icd_dispatch **own,
                                        const cl_ulong *properties);
EXPORT cl_int clDeinitLayer(void);

cl_int clInitLayerWithProperties(cl_uint entries, const cl_icd_dispatch *target,
                                 cl_uint *own_entries, const cl_icd_dispatch **own,
                                 const cl_ulong *properties) {
    (void)properties;
    return clInitLayer(entries, target, own_entries, own);
}

cl_int clDeinitLayer(void) {
    timer_stop();
    return CL_SUCCESS;
}
