/* Sound headers, a whole decode, and then a window that must agree with it. Nothing may print. */
#include "harness.h"

#include "codec/sound/sound.h"
#include "pipeline/sound_rate.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_VALUES = 1 << 20, WINDOW = 64 };

static void resample_end(const pf_sound_job *job, const float *values) {
    pf_rates rates = {job->header.rate, 8000};
    uint64_t length = pf_resampled_length(rates, job->header.frames);
    if (rates.from == rates.to || rates.from < 100 || length < WINDOW || job->header.channels > 2)
        return;
    pf_frames wanted = {length - WINDOW, WINDOW};
    pf_frames stored = pf_frames_to_resample(rates, wanted, job->header.frames);
    float out[2 * WINDOW];
    pinfeed_error error;
    if (stored.first + stored.count > job->header.frames ||
        pf_resample(rates, job->header.channels, values + stored.first * job->header.channels,
                    stored, out, wanted, &error) == PINFEED_ERROR_SYSTEM)
        abort();
}

static void decode(pf_sound_job *job) {
    pinfeed_error error;
    pf_bytes whole = {0}, part = {0};
    size_t frame_bytes = job->header.channels * sizeof(float);
    job->count = job->header.frames;
    if (pf_sound_decode(job, &whole, &error) == PINFEED_OK && job->count) {
        if (whole.size != job->count * frame_bytes)
            abort();
        resample_end(job, whole.data);
        job->first = job->header.frames / 2;
        job->count -= job->first;
        job->has_decoded = true;
        if (pf_sound_decode(job, &part, &error) != PINFEED_OK ||
            part.size != job->count * frame_bytes ||
            memcmp(part.data, (char *)whole.data + job->first * frame_bytes, part.size) != 0)
            abort();
    }
    free(whole.data);
    free(part.data);
}

static void read_sound(const uint8_t *data, size_t size) {
    pinfeed_error error;
    pf_sound_header early;
    pf_sound_job job = {.file = {data, size, true}};
    pinfeed_status status = pf_sound_read_header(&job.file, &job.header, &error);
    if (status > 0)
        abort();
    if (status != PINFEED_OK)
        return;
    if (pf_sound_read_header(&(pf_encoded){data, size / 2, false}, &early, &error) == PINFEED_OK &&
        (early.frames != job.header.frames || early.rate != job.header.rate))
        abort();
    if (job.header.frames * job.header.channels <= MOST_VALUES)
        decode(&job);
}

/* The sanitizers write to the descriptor, and the libraries to the streams. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    FILE *out = stdout, *err = stderr;
    char printed[256] = "";
    FILE *trap = fmemopen(printed, sizeof printed - 1, "w");
    if (!trap)
        abort();
    stdout = stderr = trap;
    read_sound(data, size);
    stdout = out;
    stderr = err;
    fclose(trap);
    if (*printed) {
        fprintf(stderr, "a library printed: %s\n", printed);
        abort();
    }
    return 0;
}
