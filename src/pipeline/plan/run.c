/* Running a plan on one row, a tile at a time, so that memory is read once and written once. */
#include "pipeline/plan/plan.h"

#include "base/integers.h"
#include "base/util.h"
#include "pipeline/plan/host_plan.h"
#include "pipeline/plan/scatter.h"

#include <string.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

/* Below this, too much of a row shares its cache lines with its neighbours to gain by streaming. */
enum { LEAST_STREAMED_BYTES = 512 };
/* A longer row would push the next one out of the first cache, so it fetches ahead in itself. */
enum { SHORT_ROW_BYTES = 16 << 10, FETCH_DISTANCE = 1536 };

typedef struct row_job {
    const pinfeed_plan *plan;
    const pf_host_plan *host;
    double factor; /* for normalize_total */
    bool streaming;
    uintptr_t next; /* the next row, if it is worth fetching; else 0 */
} row_job;

/* Room for a tile of any type that converts; wider elements take shorter tiles. */
typedef struct stored_tile {
    _Alignas(PF_CACHE_LINE) char bytes[PF_TILE * sizeof(double)];
} stored_tile;

static size_t tile_length(const pf_host_plan *host) {
    return host->input_size > sizeof(double) ? PF_TILE / 2 : PF_TILE;
}

/* The values in a run's first tile: a multiple of `unit` that leaves the later tiles on cache line
 * boundaries, if there is one. */
static size_t first_tile_length(const row_job *job, const char *out, size_t unit) {
    size_t size = job->host->output_size;
    if (job->streaming && (uintptr_t)out % PF_CACHE_LINE)
        for (size_t length = unit; length < unit * PF_CACHE_LINE; length += unit)
            if (((uintptr_t)out + length * size) % PF_CACHE_LINE == 0)
                return length;
    return tile_length(job->host);
}

static double total_factor(const pinfeed_plan *plan, double sum) {
    return sum == 0 ? 1 : plan->normalize_total / sum;
}

static double sum_stored(const row_job *job, const char *in, size_t count) {
    const pf_host_plan *host = job->host;
    _Alignas(PF_CACHE_LINE) float values[PF_TILE];
    double sum = 0;
    for (size_t at = 0; at < count; at += PF_TILE) {
        size_t length = PF_MIN(count - at, PF_TILE);
        host->kernels->to_float(values, in + at * host->input_size, job->plan->input_dtype, length);
        sum += host->kernels->sum(values, length);
    }
    return sum;
}

static bool rescales(const pinfeed_plan *plan) {
    return plan->normalize_total != 0 || plan->log1p;
}

static void rescale(const row_job *job, float *to, const float *from, size_t count) {
    if (job->plan->normalize_total != 0) {
        job->host->kernels->multiply(to, from, count, job->factor);
        from = to;
    }
    if (job->plan->log1p)
        job->host->kernels->log1p(to, from, count);
}

static pf_store store_from(const row_job *job, size_t channel, bool varying) {
    const pf_host_plan *host = job->host;
    return (pf_store){.mean = host->mean ? host->mean + channel : NULL,
                      .scale = host->scale ? host->scale + channel : NULL,
                      .varying = varying,
                      .streaming = job->streaming,
                      .dtype = job->plan->output_dtype};
}

/* The store for interleaved values that start `at` values into a row. */
static pf_store interleaved_store(const row_job *job, size_t at) {
    bool varying = job->host->varying;
    return store_from(job, varying ? at % job->plan->channels : 0, varying);
}

/* Takes up to a tile of stored elements, already in the output's order, to the output. */
static void finish_tile(const row_job *job, char *out, const void *in, size_t count,
                        const pf_store *store) {
    const pf_kernels *kernels = job->host->kernels;
    pinfeed_dtype dtype = job->plan->input_dtype;
    if (!job->host->converts && dtype != job->plan->output_dtype) {
        pf_cast_integers(out, job->plan->output_dtype, in, dtype, count, 0, job->streaming);
    } else if (!job->host->converts) {
        pf_copy_row(out, in, count * job->host->input_size, 0, job->streaming);
    } else if (dtype == PINFEED_UINT8 && !rescales(job->plan)) {
        kernels->store_bytes(out, in, count, store);
    } else if (dtype == PINFEED_FLOAT32 && !rescales(job->plan)) {
        kernels->store_floats(out, in, count, store);
    } else {
        _Alignas(PF_CACHE_LINE) float values[PF_TILE];
        kernels->to_float(values, in, dtype, count);
        rescale(job, values, values, count);
        kernels->store_floats(out, values, count, store);
    }
}

/* Fetches what the next row has in the place of this tile. */
static void fetch_tile(const row_job *job, size_t first, size_t count) {
    size_t size = job->host->input_size;
    if (job->next)
        pf_fetch_part((pf_upcoming){job->next + first * size, count * size}, 0, 1);
}

static void run_interleaved(const row_job *job, char *out, const char *in, size_t pixels) {
    const pf_host_plan *host = job->host;
    size_t channels = job->plan->channels, count = pixels * channels;
    size_t length = first_tile_length(job, out, job->plan->swap_rb ? channels : 1);
    stored_tile swapped;
    for (size_t at = 0; at < count; at += length, length = tile_length(host)) {
        length = PF_MIN(length, count - at);
        fetch_tile(job, at, length);
        const char *tile = in + at * host->input_size;
        if (job->plan->swap_rb) {
            host->kernels->swap(swapped.bytes, tile, length / channels, channels, host->input_size);
            tile = swapped.bytes;
        }
        pf_store store = interleaved_store(job, at);
        finish_tile(job, out + at * host->output_size, tile, length, &store);
    }
}

/* Swapping is its own inverse, so this maps either way. */
static size_t swapped_channel(const pinfeed_plan *plan, size_t channel) {
    return plan->swap_rb && channel < 3 ? 2 - channel : channel;
}

/* The commonest plan has a kernel of its own, with no tiles. */
static void run_rgb_planes(const row_job *job, char *out, size_t plane_bytes, const char *in,
                           size_t pixels) {
    const pf_host_plan *host = job->host;
    void *planes[3];
    float mean[3], scale[3];
    for (size_t stored = 0; stored < 3; stored++) {
        size_t channel = swapped_channel(job->plan, stored);
        planes[stored] = out + channel * plane_bytes;
        mean[stored] = host->mean ? host->mean[channel] : 0;
        scale[stored] = host->scale ? host->scale[channel] : 1;
    }
    pf_store store = {mean, scale, false, job->streaming, job->plan->output_dtype};
    host->kernels->store_planes(planes, in, pixels,
                                job->next ? job->next : (uintptr_t)in + FETCH_DISTANCE, &store);
}

static void run_planes(const row_job *job, char *out, size_t plane_bytes, const char *in,
                       size_t pixels) {
    const pf_host_plan *host = job->host;
    size_t channels = job->plan->channels;
    if (channels == 3 && job->plan->input_dtype == PINFEED_UINT8 && host->converts &&
        !rescales(job->plan)) {
        run_rgb_planes(job, out, plane_bytes, in, pixels);
        return;
    }
    stored_tile picked;
    size_t length = first_tile_length(job, out, 1);
    for (size_t at = 0; at < pixels; at += length, length = tile_length(host)) {
        length = PF_MIN(length, pixels - at);
        for (size_t channel = 0; channel < channels; channel++) {
            fetch_tile(job, at * channels + channel * length, length);
            size_t first = at * channels + swapped_channel(job->plan, channel);
            host->kernels->pick(picked.bytes, in + first * host->input_size, length, channels,
                                host->input_size);
            pf_store store = store_from(job, channel, false);
            finish_tile(job, out + channel * plane_bytes + at * host->output_size, picked.bytes,
                        length, &store);
        }
    }
}

static void pad(const pf_host_plan *host, char *out, size_t bytes) {
    for (; bytes >= sizeof host->padding; bytes -= sizeof host->padding) {
        memcpy(out, host->padding, sizeof host->padding);
        out += sizeof host->padding;
    }
    if (bytes)
        memcpy(out, host->padding, bytes);
}

void pf_plan_run_row(const pf_plan *plan, const void *input, uint64_t height, uint64_t width,
                     const pf_row_output *output) {
    const pf_host_plan *host = plan->host;
    size_t channels = plan->description.channels;
    if (channels == 0 || output->height == 0 || output->width == 0)
        return;
    size_t planes = plan->description.channels_first ? channels : 1;
    size_t pixel_bytes = (plan->description.channels_first ? 1 : channels) * host->output_size;
    size_t line_bytes = output->width * pixel_bytes, plane_bytes = output->height * line_bytes;

    /* With no padding on the right, the lines join into one run. */
    bool joined = width == output->width;
    size_t runs = joined ? 1 : height, pixels = joined ? height * width : width;
    size_t run_bytes = pixels * pixel_bytes;
    pf_upcoming next = output->next[0];
    row_job job = {&plan->description, host, 1,
                   output->streaming && joined && run_bytes >= LEAST_STREAMED_BYTES,
                   joined && next.bytes && next.bytes <= SHORT_ROW_BYTES ? next.start : 0};
    if (job.plan->normalize_total != 0)
        job.factor = total_factor(job.plan, sum_stored(&job, input, height * width * channels));

    for (size_t run = 0; run < runs; run++) {
        char *out = (char *)output->bytes + run * line_bytes;
        if (pixels > 0) {
            const char *in = (const char *)input + run * pixels * channels * host->input_size;
            if (planes > 1)
                run_planes(&job, out, plane_bytes, in, pixels);
            else if (plan->casts && !job.plan->swap_rb)
                pf_cast_integers(out, job.plan->output_dtype, in, job.plan->input_dtype,
                                 pixels * channels, job.next, job.streaming);
            else
                run_interleaved(&job, out, in, pixels);
        }
        for (size_t plane = 0; !joined && plane < planes; plane++)
            pad(host, out + plane * plane_bytes + run_bytes, line_bytes - run_bytes);
    }
    for (size_t plane = 0; height < output->height && plane < planes; plane++)
        pad(host, (char *)output->bytes + plane * plane_bytes + height * line_bytes,
            plane_bytes - height * line_bytes);
}

static void expand_in_tiles(const row_job *job, const float *values, const uint32_t *columns,
                            size_t count, const pf_row_output *output) {
    _Alignas(PF_CACHE_LINE) float tile[PF_TILE];
    size_t width = job->plan->channels, placed = 0, tiles = pf_divide_up(width, PF_TILE);
    size_t length = first_tile_length(job, output->bytes, 1);
    for (size_t at = 0; at < width; at += length, length = PF_TILE) {
        length = PF_MIN(length, width - at);
        for (size_t part = 0; part < 2; part++)
            pf_fetch_part(output->next[part], at / PF_TILE, tiles);
        memset(tile, 0, length * sizeof *tile);
        placed = pf_scatter(tile, at, at + length, values, columns, placed, count);
        pf_store store = interleaved_store(job, at);
        job->host->kernels->store_floats((char *)output->bytes + at * job->host->output_size, tile,
                                         length, &store);
    }
}

void pf_plan_run_sparse(const pf_plan *plan, const float *values, const uint32_t *columns,
                        size_t count, const pf_row_output *output) {
    const pf_host_plan *host = plan->host;
    row_job job = {&plan->description, host, 1,
                   .streaming =
                       output->streaming && plan->output_row_bytes >= LEAST_STREAMED_BYTES};
    if (count > 0 && rescales(job.plan)) {
        if (job.plan->normalize_total != 0)
            job.factor = total_factor(job.plan, host->kernels->sum(values, count));
        rescale(&job, output->scratch, values, count);
        values = output->scratch;
    }
    if (job.streaming || host->mean || job.plan->output_dtype != PINFEED_FLOAT32)
        expand_in_tiles(&job, values, columns, count, output);
    else if (job.plan->channels)
        host->kernels->expand(output->bytes, job.plan->channels, values, columns, count,
                              output->next);
}

void pf_copy_row(void *to, const void *from, size_t bytes, uintptr_t next, bool streaming) {
    streaming &= bytes >= LEAST_STREAMED_BYTES;
    if (bytes <= PF_CACHE_LINE || bytes > SHORT_ROW_BYTES)
        next = 0;
    if (streaming || next)
        pf_kernels_best()->copy(to, from, bytes, next, streaming);
    else if (bytes > 0)
        memcpy(to, from, bytes);
}

void pf_finish_stores(void) {
#ifdef __x86_64__
    _mm_sfence();
#endif
}
