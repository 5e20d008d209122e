#include "pipeline/sound_rate.h"

#include "base/bytes.h"
#include "base/thread.h"
#include "base/util.h"

/* Frames at the lower rate. The filter reaches under half as far to each side. */
enum { MARGIN = 256 };

static uint64_t common_divisor(uint64_t a, uint64_t b) {
    for (uint64_t rest; b; a = b, b = rest)
        rest = a % b;
    return a;
}

/* It starts where a frame of each rate falls at one instant, so that the phase is the whole's. */
pf_frames pf_frames_to_resample(pf_rates rates, pf_frames wanted, uint64_t length) {
    if (rates.from == rates.to)
        return wanted;
    uint64_t margin = pf_divide_up((uint64_t)MARGIN * rates.from, PF_MIN(rates.from, rates.to));
    uint64_t first = wanted.first * rates.from / rates.to;
    uint64_t end = pf_divide_up((wanted.first + wanted.count) * rates.from, rates.to) + margin;
    first -= PF_MIN(first, margin);
    first -= first % (rates.from / common_divisor(rates.from, rates.to));
    return (pf_frames){first, PF_MIN(end, length) - first};
}

#ifdef PF_HAVE_SOXR

#include <soxr.h>

enum { BLOCK_VALUES = 4096 };

typedef struct feed {
    const float *values;
    uint64_t left;
    uint32_t channels;
} feed;

/* Silence follows the sound, for as long as is asked. */
static size_t supply(void *user, soxr_in_t *values, size_t wanted) {
    static const float silence[BLOCK_VALUES];
    feed *self = user;
    size_t count = PF_MIN(wanted, self->left);
    *values = count ? self->values : silence;
    if (!count)
        return PF_MIN(wanted, BLOCK_VALUES / self->channels);
    self->values += count * self->channels;
    self->left -= count;
    return count;
}

static bool pull(soxr_t resampler, uint32_t channels, uint64_t unwanted, float *out,
                 uint64_t count) {
    float block[BLOCK_VALUES];
    for (size_t frames; unwanted; unwanted -= frames)
        if (!(frames = soxr_output(resampler, block, PF_MIN(unwanted, BLOCK_VALUES / channels))))
            return false;
    for (size_t frames; count; count -= frames, out += frames * channels)
        if (!(frames = soxr_output(resampler, out, PF_MIN(count, BLOCK_VALUES / channels))))
            return false;
    return true;
}

/* Each sound gets a new resampler, since a used one would round in another way. Making one writes
 * to libsoxr's globals. Its vector engine, "cr32s", then keeps to itself, but the plain one shares
 * its FFT tables, so that runs under the lock too. */
pinfeed_status pf_resample(pf_rates rates, uint32_t channels, const float *values, pf_frames stored,
                           float *out, pf_frames wanted, pinfeed_error *error) {
    soxr_quality_spec_t quality = soxr_quality_spec(SOXR_HQ, 0);
    soxr_runtime_spec_t one_thread = soxr_runtime_spec(1);
    soxr_error_t problem = NULL;
    feed input = {values, stored.count, channels};
    pf_lock_library(PF_LOCK_SOXR);
    soxr_t resampler =
        soxr_create(rates.from, rates.to, channels, &problem, NULL, &quality, &one_thread);
    bool is_apart = resampler && !strcmp(soxr_engine(resampler), "cr32s");
    if (is_apart)
        pf_unlock_library(PF_LOCK_SOXR);
    if (resampler) {
        soxr_set_input_fn(resampler, supply, &input, BLOCK_VALUES);
        if (!pull(resampler, channels, wanted.first - stored.first * rates.to / rates.from, out,
                  wanted.count))
            problem = "it gave too few frames";
        soxr_delete(resampler);
    }
    if (!is_apart)
        pf_unlock_library(PF_LOCK_SOXR);
    return problem ? PF_FAIL(error, PINFEED_ERROR_SYSTEM,
                             "libsoxr cannot resample from %u to %u Hz: %s", rates.from, rates.to,
                             problem)
                   : PINFEED_OK;
}

#else

pinfeed_status pf_resample(pf_rates rates, uint32_t channels, const float *values, pf_frames stored,
                           float *out, pf_frames wanted, pinfeed_error *error) {
    (void)channels, (void)values, (void)stored, (void)out, (void)wanted;
    return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                   "this build cannot resample from %u to %u Hz; install libsoxr-dev, and build it "
                   "again",
                   rates.from, rates.to);
}

#endif
