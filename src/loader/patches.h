/* Draws a source's tail for a batch, and runs it on one field: wherever the field's plan ran. */
#ifndef PF_LOADER_PATCHES_H
#define PF_LOADER_PATCHES_H

#include "loader/layout.h"

/* A field that has patching, in one batch. */
typedef struct pf_patched {
    const pf_layout *layout;
    const pf_patching *patching;
    pinfeed_patch_target target;
    const uint64_t *keys; /* each row's random key */
    const bool *blank;
} pf_patched;

void pf_erase_row(const pf_patched *field, uint32_t row);
/* Mixes lines [first, end) of every row. */
void pf_mix_lines(const pf_patched *field, uint64_t first, uint64_t end);
/* Mixes rows of `classes` shares as the field's rows are mixed. */
void pf_mix_labels(const pf_patched *field, float *labels, uint64_t classes);

/* All of it, on a device. `record` gets each command's event. */
pinfeed_status pf_submit_patches(const pf_patched *field, void *queue,
                                 void (*record)(void *user, void *event), void *user,
                                 pinfeed_error *error);
/* The most commands that that makes for a batch. */
size_t pf_patch_commands(const pf_layout *layout);

#endif
