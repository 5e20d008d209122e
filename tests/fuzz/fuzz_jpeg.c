/* pinfeed's JPEG decoder against libjpeg: a file that gets an index must decode there too, to the
 * same pixels. Then the index meets other bytes, and is itself changed, which must do no harm. */
#include "harness.h"

#include "base/memory.h"
#include "base/random.h"
#include "base/util.h"
#include "codec/image.h"

#include <stdlib.h>

enum { MOST_PIXELS = 1 << 16 };

static pf_decoder *reference, *decoder;

static void choose_region(pf_decode_job *job, pf_random *random) {
    job->reduction = (uint8_t)(1 << pf_random_below(random, 4));
    uint64_t width = pf_divide_up(job->header.stored.width, job->reduction);
    uint64_t height = pf_divide_up(job->header.stored.height, job->reduction);
    uint64_t x = pf_random_below(random, width), y = pf_random_below(random, height);
    job->wanted = (pf_rect){(int64_t)x, (int64_t)y, 1 + (int64_t)pf_random_below(random, width - x),
                            1 + (int64_t)pf_random_below(random, height - y)};
}

static void compare(pf_decode_job job) {
    pinfeed_error error;
    pf_picture ours, theirs;
    if (pf_image_decode(&decoder, &job, &ours, &error) != PINFEED_OK)
        abort();
    job.index.size = 0;
    if (pf_image_decode(&reference, &job, &theirs, &error) != PINFEED_OK)
        abort();
    for (int64_t y = job.wanted.y; y < job.wanted.y + job.wanted.height; y++)
        if (memcmp(pf_picture_at(&ours, job.wanted.x, y), pf_picture_at(&theirs, job.wanted.x, y),
                   (size_t)job.wanted.width * PF_RGB) != 0)
            abort();
}

static void spoil(uint8_t *bytes, size_t size, pf_random *random) {
    for (uint64_t left = 1 + pf_random_below(random, 4); left; left--)
        bytes[pf_random_below(random, size)] = (uint8_t)pf_random_next(random);
}

/* Everything gets a block of its own size, so that a sanitizer sees any step past its end. */
static void decode_stale(pf_decode_job job, pf_random *random) {
    pinfeed_error error;
    pf_packet packet;
    job.file.size -= pf_random_below(random, 4) ? 0 : pf_random_below(random, job.file.size / 2);
    uint8_t *file = pf_duplicate(job.file.bytes, job.file.size, 1);
    uint8_t *index = pf_duplicate(job.index.bytes, job.index.size, 1);
    spoil(file, job.file.size, random);
    if (pf_random_below(random, 2))
        spoil(index, job.index.size, random);
    job.file.bytes = file;
    job.index.bytes = index;
    size_t codec = job.header.codec;
    if (pf_image_read_header(&job.file, false, &job.header, &error) == PINFEED_OK &&
        job.header.codec == codec &&
        job.header.stored.width * job.header.stored.height <= MOST_PIXELS) {
        choose_region(&job, random);
        if (pf_image_pack(&decoder, &job, &packet, &error) == PINFEED_OK && packet.size) {
            void *copy = pf_duplicate(packet.bytes, packet.size, 1);
            pf_image_unpack(&decoder, codec, copy, &(pf_picture){0}, &error);
            free(copy);
        }
    }
    free(index);
    free(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    pinfeed_error error;
    pf_decode_job job = {.file = {data, size, true}};
    pf_random random = {pf_digest(data, size)};
    pf_encoded index;
    if (pf_image_read_header(&job.file, false, &job.header, &error) != PINFEED_OK ||
        job.header.stored.width * job.header.stored.height > MOST_PIXELS ||
        pf_image_index(&decoder, &job, size % 2 ? SIZE_MAX : 100, &index, &error) != PINFEED_OK ||
        !index.size)
        return 0;
    void *kept = pf_duplicate(index.bytes, index.size, 1);
    job.index = (pf_encoded){kept, index.size, true};
    job.reduction = 1;
    job.wanted = pf_whole(job.header.stored);
    compare(job);
    for (int round = 0; round < 3; round++) {
        choose_region(&job, &random);
        compare(job);
        decode_stale(job, &random);
    }
    free(kept);
    return 0;
}
