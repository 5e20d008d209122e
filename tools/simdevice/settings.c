/* Parsing "key=value,key=value". */
#include "settings.h"

#include <ctype.h>
#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

/* Leaves `text` after the digits. */
static bool take_number(const char **text, uint64_t *number) {
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    errno = 0;
    *number = strtoull(*text, &end, 10);
    *text = end;
    return errno == 0;
}

static bool parse_number(const char *text, void *number) {
    return take_number(&text, number) && !*text;
}

static bool parse_microseconds(const char *text, void *number) {
    return parse_number(text, number) && *(uint64_t *)number <= 3600000000u;
}

static bool parse_size(const char *text, void *out) {
    static const char units[] = "KMGT";
    uint64_t *size = out;
    if (!take_number(&text, size))
        return false;
    if (!*text)
        return true;
    const char *unit = strchr(units, toupper((unsigned char)*text));
    return unit && !text[1] &&
           !__builtin_mul_overflow(*size, (uint64_t)1 << 10 * (unit - units + 1), size);
}

static bool parse_flag(const char *text, void *flag) {
    *(bool *)flag = strcmp(text, "1") == 0;
    return *(bool *)flag || strcmp(text, "0") == 0;
}

static bool parse_error(const char *text, void *code) {
    uint64_t number;
    if (*text != '-' || !parse_number(text + 1, &number) || !number || number > INT32_MAX)
        return false;
    *(cl_int *)code = -(cl_int)number;
    return true;
}

static bool parse_trigger(const char *text, void *out) {
    trigger *when = out;
    if (!take_number(&text, &when->first) || !when->first)
        return false;
    when->lasting = *text == '+';
    return !text[when->lasting];
}

static bool parse_call(const char *text, void *out) {
    call_trigger *chosen = out;
    char name[64];
    size_t length = strcspn(text, ":");
    snprintf(name, sizeof name, "%.*s", (int)length, text);
    chosen->call = strcmp(name, "any") == 0 ? ANY_CALL : call_find(name);
    return chosen->call != UNKNOWN_CALL &&
           parse_trigger(text[length] ? text + length + 1 : "1+", &chosen->when);
}

static bool parse_pci(const char *text, void *out) {
    pci_address *pci = out;
    int length = 0;
    pci->known = strcmp(text, "none") != 0;
    return !pci->known || (sscanf(text, "%4x:%2x:%2x.%1x%n", &pci->domain, &pci->bus, &pci->device,
                                  &pci->function, &length) == 4 &&
                           !text[length] && pci->device < 32 && pci->function < 8);
}

static bool parse_vendor(const char *text, void *out) {
    static const char *const names[] = {"none", "intel", "amd"};
    for (size_t i = 0; i < COUNT(names); i++)
        if (strcmp(text, names[i]) == 0) {
            *(vendor *)out = (vendor)i;
            return true;
        }
    return false;
}

static bool parse_path(const char *text, void *path) {
    snprintf(path, REPORT_PATH_BYTES, "%s", text);
    return *text;
}

#define KEY(name, kind)                                                                            \
    { #name, offsetof(settings, name), kind }
#define NUMBER parse_number, "a whole number"
#define TIME parse_microseconds, "microseconds, up to an hour"
#define SIZE parse_size, "a size such as 4096, 64K, 200M or 8G"
#define FLAG parse_flag, "0 or 1"
#define WHEN parse_trigger, "N for the Nth alone or N+ for all from the Nth on, counting from 1"
#define CALL parse_call, "an OpenCL function or `any`, then optionally :N or :N+"
#define PCI parse_pci, "an address such as 0000:84:00.0, or none"
#define CODE parse_error, "a negative OpenCL error code"
#define VENDOR parse_vendor, "none, intel or amd"
#define PATH parse_path, "a file's name"

static const struct key {
    const char *name;
    size_t offset;
    bool (*parse)(const char *text, void *out);
    const char *expected;
} keys[] = {
    KEY(delay_us, TIME),
    KEY(kernel_delay_us, TIME),
    KEY(jitter_us, TIME),
    KEY(seed, NUMBER),
    KEY(bandwidth, SIZE),
    KEY(pageable_bandwidth, SIZE),
    KEY(max_alloc, SIZE),
    KEY(memory, SIZE),
    KEY(pinned, SIZE),
    KEY(pci, PCI),
    KEY(unified, FLAG),
    KEY(callbacks, FLAG),
    KEY(ignore_waits, FLAG),
    KEY(spin, FLAG),
    KEY(error, CODE),
    KEY(lose_after, NUMBER),
    KEY(fail_call, CALL),
    KEY(hang_call, CALL),
    KEY(crash_call, CALL),
    KEY(fail_write, WHEN),
    KEY(stall_write, WHEN),
    KEY(corrupt_write, WHEN),
    KEY(early_write, WHEN),
    KEY(block_write, WHEN),
    KEY(fail_kernel, WHEN),
    KEY(stall_kernel, WHEN),
    KEY(skip_kernel, WHEN),
    KEY(report, PATH),
    KEY(callback_delay_us, TIME),
    KEY(kernel_group, NUMBER),
    KEY(vendor, VENDOR),
    KEY(write_limit, SIZE),
    KEY(read_limit, SIZE),
    KEY(kernel_limit, SIZE),
};

static bool parse_item(char *item, settings *parsed) {
    const char *name = strsep(&item, "=");
    for (size_t i = 0; i < COUNT(keys); i++) {
        if (strcmp(name, keys[i].name) != 0)
            continue;
        if (item && keys[i].parse(item, (char *)parsed + keys[i].offset))
            return true;
        fprintf(stderr, "simdevice: %s is \"%s\"; it takes %s\n", name, item ? item : "",
                keys[i].expected);
        return false;
    }
    fprintf(stderr, "simdevice: unknown setting \"%s\"; the settings are", name);
    for (size_t i = 0; i < COUNT(keys); i++)
        fprintf(stderr, "%s %s", i ? "," : "", keys[i].name);
    fputc('\n', stderr);
    return false;
}

bool settings_parse(const char *text, settings *parsed) {
    *parsed = (settings){.delay_us = 1000,
                         .bandwidth = (uint64_t)8 << 30,
                         .pageable_bandwidth = UINT64_MAX,
                         .max_alloc = UINT64_MAX,
                         .memory = UINT64_MAX,
                         .pinned = UINT64_MAX,
                         .kernel_group = UINT64_MAX,
                         .write_limit = UINT64_MAX,
                         .read_limit = UINT64_MAX,
                         .kernel_limit = UINT64_MAX,
                         .pci = {.known = true, .bus = 0x84},
                         .callbacks = true,
                         .error = CL_OUT_OF_RESOURCES,
                         .lose_after = UINT64_MAX};
    while (text && *text) {
        char item[sizeof parsed->report];
        size_t length = strcspn(text, ",");
        if (length >= sizeof item) {
            fprintf(stderr, "simdevice: a setting is longer than %zu bytes\n", sizeof item - 1);
            return false;
        }
        snprintf(item, sizeof item, "%.*s", (int)length, text);
        if (length && !parse_item(item, parsed))
            return false;
        text += length + (text[length] == ',');
    }
    if (parsed->pageable_bandwidth == UINT64_MAX)
        parsed->pageable_bandwidth = parsed->bandwidth - parsed->bandwidth / 2;
    return true;
}
