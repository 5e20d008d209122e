/* Image headers with their EXIF, and then a cropped decode to 8 or 16 bits. */
#include "harness.h"

#include "../support/chains.h"
#include "codec/image.h"

#include <stdlib.h>

enum { SIDE = 8, MOST_PIXELS = 1 << 16 };

static void decode_crop(pf_decode_job *job) {
    pinfeed_error error;
    pf_chain chain = {0};
    add_op(&chain, (written_op){"random-resized-crop", {{"size", "8"}}});
    pf_frame frame = {job->header.stored, job->header.orientation, 1};
    if (job->header.reducible)
        frame.reduction = pf_chain_reduction(&chain, pf_frame_upright(&frame), 2);
    job->reduction = frame.reduction;
    pf_run run;
    if (pf_run_begin(&run, &chain, PF_ALL_OPS, &frame,
                     job->wide ? PF_WIDE_RGB_PIXELS : PF_RGB_PIXELS, job->file.size, &job->wanted,
                     &error))
        abort();
    pf_decoder *decoder = NULL;
    pf_run_scratch scratch = {0};
    pf_picture picture;
    uint8_t out[2 * PF_RGB * SIDE * SIDE];
    if (pf_image_decode(&decoder, job, &picture, &error) == PINFEED_OK &&
        pf_run_prepare(&run, &picture, &scratch, &error) == PINFEED_OK)
        pf_run_finish(&run, out);
    pf_run_scratch_free(&scratch);
    pf_decoder_destroy(decoder);
    pf_chain_clear(&chain);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    pinfeed_error error;
    pf_image_header early;
    pf_decode_job job = {.file = {data, size, true}, .wide = size % 2};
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
