/* Image headers with their EXIF, and then a cropped decode. */
#include "harness.h"

#include "formats/images/decode.h"
#include "formats/images/recipe.h"

#include <stdlib.h>

enum { SIDE = 8, MOST_PIXELS = 1 << 16 };

static void decode_crop(pf_decode_job *job) {
    pinfeed_error error;
    pf_recipe recipe;
    pf_frame frame;
    if (pf_recipe_init(&recipe, PINFEED_IMAGE_OPTIONS(.random_resized_crop = SIDE), &error) ||
        pf_recipe_frame(&recipe, &job->header, &frame, &error))
        abort();
    pf_view view = pf_recipe_random_view(&recipe, &frame, job->file.size);
    job->reduction = frame.reduction;
    job->wanted = pf_view_input(&view);
    pf_decoder decoder = {0};
    pf_picture picture;
    void *scratch = malloc(pf_view_scratch_bytes(&view));
    uint8_t out[PF_RGB * SIDE * SIDE];
    if (scratch && pf_decode(&decoder, job, &picture, &error) == PINFEED_OK)
        pf_view_render(&view, &picture, pf_best_resize_passes(), scratch, out);
    free(scratch);
    pf_decoder_free(&decoder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    pinfeed_error error;
    pf_image_header early;
    pf_decode_job job = {.file = {data, size, true}};
    pinfeed_status status = pf_image_read_header(&job.file, false, &job.header, &error);
    if (status > 0)
        abort();
    if (status != PINFEED_OK)
        return 0;
    if (pf_image_read_header(&(pf_encoded){data, size / 2, false}, false, &early, &error) ==
            PINFEED_OK &&
        (early.stored.width != job.header.stored.width ||
         early.stored.height != job.header.stored.height))
        abort();
    if (job.header.stored.width * job.header.stored.height <= MOST_PIXELS)
        decode_crop(&job);
    return 0;
}
