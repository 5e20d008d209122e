/* How a device runs an action: as passes, in each of which a kernel computes every pixel of an
 * image from the one before. NAME.cl lies beside the C that it must equal, bit for bit, and defines
 * the function NAME that pass.cl describes. */
#ifndef PF_OPS_PASS_H
#define PF_OPS_PASS_H

#include "ops/action.h"
#include "src/ops/kernel_table.h"

enum { PF_MAX_PASS_CHANNELS = 4 };

#define PF_KERNEL_NUMBER(name) PF_KERNEL_##name,
enum { PF_KERNEL_copy, PF_EACH_KERNEL(PF_KERNEL_NUMBER) };

/* These two are pass.cl's, member for member. */

typedef struct pf_pass_image {
    int32_t width, height;
    uint16_t channels;
    uint16_t value_bytes; /* 1; or 2, between two passes of one action */
} pf_pass_image;

typedef struct pf_pass {
    uint16_t kernel;
    uint8_t phase;       /* for a kernel that does several of an action's passes */
    uint8_t summarises;  /* the kernel reads its input's histograms or mean */
    uint32_t parameters; /* where they begin, among the list's */
    pf_pass_image input, output;
} pf_pass;

/* One image's passes, within the room that a device has for it. */
typedef struct pf_passes {
    pf_pass_image image; /* after the passes so far */
    bool overflows;      /* a pass did not fit, so the host must run its action */
    size_t image_room, largest_image;
    uint8_t *parameters; /* aligned as by malloc() */
    size_t parameter_room, parameter_bytes;
    uint32_t count;
    pf_pass list[PF_MAX_PASSES];
} pf_passes;

static inline pf_pass_image pf_byte_image(pf_extent size, size_t channels) {
    return (pf_pass_image){(int32_t)size.width, (int32_t)size.height, (uint16_t)channels, 1};
}

/* It fills in the input, and with no output it keeps the input's form. It copies `parameters`
 * unless that is NULL, and returns where they lie; or NULL if the pass overflows. */
void *pf_add_pass(pf_passes *passes, pf_pass pass, const void *parameters, size_t bytes);

/* The OpenCL C of every kernel. */
const char *pf_pass_source(void);

#endif
