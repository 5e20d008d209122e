#include "ops/pass.h"

#include "base/util.h"
#include "pass_source.h"

#include <string.h>

void *pf_add_pass(pf_passes *passes, pf_pass pass, const void *parameters, size_t bytes) {
    pass.input = passes->image;
    if (!pass.output.channels)
        pass.output = pass.input;
    pf_pass_image image = pass.output;
    size_t image_bytes =
        (size_t)image.width * (size_t)image.height * image.channels * image.value_bytes;
    size_t end = passes->parameter_bytes + pf_round_up(bytes, sizeof(int64_t));
    passes->overflows |= passes->count == PF_MAX_PASSES || image_bytes > passes->image_room ||
                         end > passes->parameter_room;
    if (passes->overflows)
        return NULL;
    pass.parameters = (uint32_t)passes->parameter_bytes;
    passes->list[passes->count++] = pass;
    passes->image = image;
    passes->largest_image = PF_MAX(passes->largest_image, image_bytes);
    passes->parameter_bytes = end;
    uint8_t *place = passes->parameters + pass.parameters;
    return parameters ? memcpy(place, parameters, bytes) : place;
}

const char *pf_pass_source(void) {
    return (const char *)pass_source;
}
