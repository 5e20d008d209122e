#include "pipeline/image_losses.h"

#include "codec/image_codec.h"

enum { IS_SHALLOW = 1 << 8 }; /* beside a header's traits */

void pf_image_losses_init(pf_image_losses *losses, pinfeed_dtype dtype) {
    unsigned of_depth = dtype == PINFEED_UINT16  ? IS_SHALLOW
                        : dtype == PINFEED_UINT8 ? 0
                                                 : PF_IMAGE_IS_DEEP;
    atomic_init(&losses->watched, of_depth | PF_IMAGE_IS_CLIPPED | PF_IMAGE_HAS_FRAMES);
}

pinfeed_status pf_warn_of_losses(pf_image_losses *losses, unsigned traits, pf_stage_reader *reader,
                                 int64_t index, pf_warnings *warnings, pinfeed_error *error) {
    traits |= traits & (PF_IMAGE_IS_DEEP | PF_IMAGE_IS_CLIPPED) ? 0 : IS_SHALLOW;
    if (!(traits & atomic_load_explicit(&losses->watched, memory_order_relaxed)) || !warnings)
        return PINFEED_OK;
    pinfeed_error name;
    if (pf_stage_name_row(reader, index, "this image", &name) != PINFEED_OK)
        return pf_error_copy(error, &name);
    traits &= atomic_fetch_and(&losses->watched, ~traits);
    if (traits & PF_IMAGE_IS_DEEP)
        PF_TRY(pf_warn(warnings, error,
                       "%s has more than 8 bits a sample, and such images are cut to their high "
                       "byte; `image_dtype=uint16` keeps their values, and `image_dtype=uint8` "
                       "accepts the loss",
                       name.message));
    if (traits & IS_SHALLOW)
        PF_TRY(pf_warn(warnings, error,
                       "%s has only 8 bits a sample, and such images keep their values of 0 to 255 "
                       "under `image_dtype=uint16`",
                       name.message));
    if (traits & PF_IMAGE_IS_CLIPPED)
        PF_TRY(pf_warn(warnings, error,
                       "%s has signed, real or 32-bit samples, and those are cut to whole numbers "
                       "and clipped to the range of `image_dtype`; .npy files keep their values",
                       name.message));
    if (traits & PF_IMAGE_HAS_FRAMES)
        PF_TRY(pf_warn(warnings, error,
                       "%s has several frames or pages, and only the first of such a file is read",
                       name.message));
    return PINFEED_OK;
}
