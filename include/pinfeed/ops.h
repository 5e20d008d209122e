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
 * them when opening instead where there are images to decode, so that only the crop is decoded. */
PINFEED_API pinfeed_status pinfeed_source_augment(pinfeed_source *source,
                                                  const pinfeed_settings *settings,
                                                  pinfeed_source **out, pinfeed_error *error);
/* Whether any field's rows are images that the source decodes as it reads them. */
PINFEED_API bool pinfeed_source_decodes_images(const pinfeed_source *source);

PINFEED_END_DECLS

#endif
