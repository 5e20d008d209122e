#include "device/selector.h"

#include "base/error.h"
#include "device/device.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static void parse_choice(const char *choice, pf_selector *selector) {
    selector->kind = PF_SELECT_TYPE;
    if (choice[strspn(choice, "0123456789")] == '\0') {
        selector->kind = PF_SELECT_INDEX;
        selector->index = strtoull(choice, NULL, 10); /* saturates, and then matches nothing */
    } else if (strcasecmp(choice, "gpu") == 0) {
        selector->type = PINFEED_DEVICE_GPU;
    } else if (strcasecmp(choice, "cpu") == 0) {
        selector->type = PINFEED_DEVICE_CPU;
    } else if (strcasecmp(choice, "accelerator") == 0) {
        selector->type = PINFEED_DEVICE_ACCELERATOR;
    } else {
        selector->kind = PF_SELECT_TEXT;
        selector->text = choice;
    }
}

pinfeed_status pf_selector_parse(const char *string, pf_selector *selector, pinfeed_error *error) {
    const char *from = "";
    if (!string) {
        from = " in PINFEED_DEVICE";
        string = getenv("PINFEED_DEVICE");
        if (!string || !*string)
            string = "auto";
    }
    *selector = (pf_selector){.string = string};
    size_t length = pf_backend_name_span(string);
    const char *rest = string + length;
    bool has_choice = rest[0] == ':' && rest[1] != '\0' && strncmp(string, "auto:", 5) != 0;
    if (length == 0 || length > PF_BACKEND_NAME_MAX || (*rest && !has_choice))
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "'%.200s'%s is not a device string; use auto, host, opencl, opencl:N, "
                       "opencl:gpu, opencl:TEXT, or a plug-in's NAME or NAME:N",
                       string, from);
    memcpy(selector->backend, string, length);
    if (strcmp(selector->backend, "cpu") == 0)
        memcpy(selector->backend, "host", sizeof "host");
    if (has_choice)
        parse_choice(rest + 1, selector);
    return PINFEED_OK;
}

pinfeed_status pf_device_check_string(const char *string, pinfeed_error *error) {
    pf_selector selector;
    return pf_selector_parse(string, &selector, error);
}

static bool fits(const pf_selector *selector, const pinfeed_backend_device *device,
                 uint32_t index) {
    switch (selector->kind) {
    case PF_SELECT_INDEX: return index == selector->index;
    case PF_SELECT_TYPE: return device->type == selector->type;
    case PF_SELECT_TEXT: return strcasestr(device->name, selector->text) != NULL;
    default: return true;
    }
}

/* A card with its own memory beats an integrated one, and either beats a CPU. */
static int score(const pinfeed_backend_device *device) {
    if (device->type != PINFEED_DEVICE_GPU && device->type != PINFEED_DEVICE_ACCELERATOR)
        return 0;
    bool discrete = !(device->flags & PINFEED_BACKEND_UNIFIED_MEMORY);
    return 1 + 2 * discrete + (device->type == PINFEED_DEVICE_GPU);
}

/* Two drivers may offer the same card, so ranks stay with one driver. */
static bool are_peers(const pinfeed_backend_device *a, const pinfeed_backend_device *b) {
    return score(a) == score(b) && strcmp(a->driver, b->driver) == 0;
}

bool pf_selector_pick(const pf_selector *selector, const pinfeed_backend_device *devices,
                      uint32_t count, uint32_t local_rank, uint32_t *index) {
    uint32_t best = count;
    for (uint32_t i = 0; i < count; i++)
        if (fits(selector, &devices[i], i) &&
            (best == count || score(&devices[i]) > score(&devices[best])))
            best = i;
    if (best == count)
        return false;

    uint32_t peers = 1;
    for (uint32_t i = best + 1; i < count; i++)
        peers += fits(selector, &devices[i], i) && are_peers(&devices[i], &devices[best]);
    *index = best;
    for (uint32_t turn = local_rank % peers; turn > 0;) {
        ++*index;
        turn -=
            fits(selector, &devices[*index], *index) && are_peers(&devices[*index], &devices[best]);
    }
    return true;
}
