/* How the device is to behave, and which faults it is to have. */
#ifndef SIMDEVICE_SETTINGS_H
#define SIMDEVICE_SETTINGS_H

#include "call_names.h"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Which occurrences of something a fault hits, counting from 1. */
typedef struct trigger {
    uint64_t first; /* 0: none */
    bool lasting;
} trigger;

static inline bool hits(trigger when, uint64_t occurrence) {
    return when.first && (when.lasting ? occurrence >= when.first : occurrence == when.first);
}

typedef struct call_trigger {
    int call;
    trigger when;
} call_trigger;

typedef struct pci_address {
    bool known;
    unsigned domain, bus, device, function;
} pci_address;

typedef enum vendor { VENDOR_NONE, VENDOR_INTEL, VENDOR_AMD } vendor;

enum { REPORT_PATH_BYTES = 4096 };

typedef struct settings {
    uint64_t delay_us, kernel_delay_us, callback_delay_us, jitter_us, seed;
    uint64_t bandwidth, pageable_bandwidth;
    uint64_t max_alloc, memory, pinned, kernel_group;
    uint64_t write_limit, read_limit, kernel_limit;
    vendor vendor;
    pci_address pci;
    bool unified, callbacks, ignore_waits, spin;
    cl_int error;
    uint64_t lose_after;
    call_trigger fail_call, hang_call, crash_call;
    trigger fail_write, stall_write, corrupt_write, early_write, block_write;
    trigger fail_kernel, stall_kernel, skip_kernel;
    char report[REPORT_PATH_BYTES];
} settings;

/* Explains a failure on standard error. */
bool settings_parse(const char *text, settings *parsed);

#endif
