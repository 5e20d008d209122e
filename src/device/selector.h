/* Device strings, and which of a backend's devices they pick. Nothing here starts a driver. */
#ifndef PF_DEVICE_SELECTOR_H
#define PF_DEVICE_SELECTOR_H

#include "device/registry.h"

typedef enum pf_selector_kind {
    PF_SELECT_BEST,
    PF_SELECT_INDEX,
    PF_SELECT_TYPE,
    PF_SELECT_TEXT
} pf_selector_kind;

typedef struct pf_selector {
    const char *string;                    /* the whole of it, borrowed */
    char backend[PF_BACKEND_NAME_MAX + 1]; /* or "auto" */
    pf_selector_kind kind;
    uint64_t index;
    pinfeed_device_type type;
    const char *text;
} pf_selector;

/* NULL means $PINFEED_DEVICE, else "auto". */
pinfeed_status pf_selector_parse(const char *string, pf_selector *selector, pinfeed_error *error);

/* The best device that fits, or false. Local ranks take equally good ones in turn. */
bool pf_selector_pick(const pf_selector *selector, const pinfeed_backend_device *devices,
                      uint32_t count, uint32_t local_rank, uint32_t *index);

#endif
