#include "base/picture.h"

#include "base/error.h"

#include <inttypes.h>

pinfeed_status pf_check_image_size(pf_extent size, const char *what, pinfeed_error *error) {
    if (size.width < 1 || size.height < 1)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "%s has no pixels", what);
    if (size.width > PF_MAX_IMAGE_SIDE || size.height > PF_MAX_IMAGE_SIDE ||
        size.width * size.height > PF_MAX_IMAGE_PIXELS)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s is %" PRId64 "x%" PRId64 " pixels, past the limit of %" PRId64
                       " pixels and %" PRId64 " a side; make it smaller",
                       what, size.height, size.width, PF_MAX_IMAGE_PIXELS, PF_MAX_IMAGE_SIDE);
    return PINFEED_OK;
}
