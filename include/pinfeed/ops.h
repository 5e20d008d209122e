/* Ops: what happens to images before a field's transform.
 *
 * An op is written NAME[:KEY=VALUE]..., as in "random-resized-crop:size=224:scale=0.2,1", and the
 * option `op` takes a list of them. Their arguments are some of those of torchvision.transforms.v2.
 */
#ifndef PINFEED_OPS_H
#define PINFEED_OPS_H

#include <pinfeed/core.h>
#include <pinfeed/options.h>
#include <pinfeed/source.h>

PINFEED_BEGIN_DECLS

typedef struct pinfeed_op_info {
    const char *name;
    const char *help;
    const pinfeed_option
        *options; /* in torchvision's order; their stride is the first one's size */
    size_t option_count;
} pinfeed_op_info;

/* Static, and safe on any thread. NULL past the last op. */
PINFEED_API const pinfeed_op_info *pinfeed_op_get(size_t index);

/* Runs the ops and the geometry options of `settings` on the fields that `image_field` names, or
 * else on the main one: image, X or x, else the first. Without any, or with an empty list
 * of fields, the result is `source`. Give
 * them when opening instead where there are images to decode, so that only the crop is decoded.
 * The source's masks and boxes follow, as do the fields that `masks` and `boxes` name. */
PINFEED_API pinfeed_status pinfeed_source_augment(pinfeed_source *source,
                                                  const pinfeed_settings *settings,
                                                  pinfeed_source **out, pinfeed_error *error);
/* Whether any field's rows are images that the source decodes as it reads them. */
PINFEED_API bool pinfeed_source_decodes_images(const pinfeed_source *source);

/* An image in C order, with no gaps. The library makes it, so members may be appended. */
typedef struct pinfeed_pixels {
    void *data;
    pinfeed_dtype dtype;
    uint32_t height;
    uint32_t width;
    uint32_t channels;
} pinfeed_pixels;

/* An op that a program provides. It runs on the host, and keeps the image's size and type. Masks
 * and boxes do not follow it, so it should not move pixels where there are any. */
typedef struct pinfeed_op {
    uint32_t struct_size;
    uint32_t config_bytes;
    const char *name; /* of small letters, digits and hyphens; it also names the random stream */
    const char *help;
    const pinfeed_option *options; /* its arguments */
    size_t option_count;
    void *user;
    /* Optional. Copies one use's checked arguments into `config_bytes` zeroed bytes. */
    void (*configure)(void *config, const pinfeed_settings *arguments);
    /* Changes the pixels in place, on several workers at once. `random_key` depends only on the
     * seed, the epoch, the sample's position and this use of the op: draw from nothing else, and a
     * resumed run repeats exactly. To fail, write a message and return a negative status. */
    pinfeed_status (*run)(void *user, const void *config, uint64_t random_key,
                          const pinfeed_pixels *image, pinfeed_error *error);
} pinfeed_op;

#define PINFEED_OP(...) PINFEED_SIZED(pinfeed_op, __VA_ARGS__)

/* Safe on any thread. The struct is copied; what it points to must last as long as the process. */
PINFEED_API pinfeed_status pinfeed_op_register(const pinfeed_op *op, pinfeed_error *error);

PINFEED_END_DECLS

#endif
