#include "container/hdf5/filters.h"

#include "base/thread.h"
#include "base/util.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#ifdef PF_HAVE_DEFLATE
#include <libdeflate.h>
#endif
#ifdef PF_HAVE_LZF
#include <lzf.h>
#endif

#define DAMAGED_CHUNK(error, chunk, why)                                                           \
    PF_FAIL(error, PINFEED_ERROR_DATA,                                                             \
            "the chunk at byte %" PRIu64 " is damaged: %s; restore the file from a good copy",     \
            (chunk)->offset, why)

void pf_h5_decoder_free(pf_h5_decoder *decoder) {
#ifdef PF_HAVE_DEFLATE
    libdeflate_free_decompressor(decoder->inflater);
#endif
    free(decoder->stored.bytes);
    free(decoder->spare.bytes);
}

static const char *filter_name(uint16_t id) {
    switch (id) {
    case 4: return "szip";
    case 5: return "nbit";
    case 6: return "scaleoffset";
    case 307: return "bzip2";
    case 32001: return "blosc";
    case 32004: return "lz4";
    case 32008: return "bitshuffle";
    case 32013: return "zfp";
    case 32015: return "zstd";
    case 32026: return "blosc2";
    default: return "unknown";
    }
}

static pinfeed_status check_filter(uint16_t id, pinfeed_error *error) {
#ifndef PF_HAVE_DEFLATE
    if (id == PF_H5_GZIP)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "this build lacks the gzip filter; install libdeflate-dev and build again");
#endif
#ifndef PF_HAVE_LZF
    if (id == PF_H5_LZF)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "this build lacks the lzf filter; install liblzf-dev and build again");
#endif
    if (id == PF_H5_GZIP || id == PF_H5_LZF || id == PF_H5_SHUFFLE || id == PF_H5_FLETCHER32)
        return PINFEED_OK;
    return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                   "it needs HDF5 filter %d (%s), which pinfeed lacks; write the file again with "
                   "compression=\"gzip\", \"lzf\" or None",
                   id, filter_name(id));
}

pinfeed_status pf_h5_check_filters(const pf_h5_dataset *dataset, const pf_h5_chunk *chunk,
                                   pinfeed_error *error) {
    for (size_t i = 0; i < dataset->filter_count; i++)
        if (chunk->filters >> i & 1)
            PF_TRY(check_filter(dataset->filters[i].id, error));
    if (!chunk->filters && chunk->size != dataset->chunk_bytes)
        return DAMAGED_CHUNK(error, chunk, "it has the wrong size");
    return PINFEED_OK;
}

pinfeed_status pf_h5_check_chunk_size(const pf_h5_dataset *dataset, const pf_h5_chunk *chunk,
                                      pinfeed_error *error) {
    enum { BEST_RATIO = 1032 }; /* deflate's; lzf's is lower */
    if (dataset->chunk_bytes / BEST_RATIO > chunk->size)
        return DAMAGED_CHUNK(error, chunk, "it is too short");
    return PINFEED_OK;
}

/* Over big-endian words, in ones' complement arithmetic. */
static uint32_t fletcher32(const uint8_t *bytes, size_t size) {
    uint64_t low = 0, high = 0;
    for (size_t at = 0; at < size;) {
        for (size_t end = PF_MIN(size, at + PF_MIB); at < end; at += 2) {
            low += (uint32_t)bytes[at] << 8 | (at + 1 < size ? bytes[at + 1] : 0);
            high += low;
        }
        low = low ? (low - 1) % 0xffff + 1 : 0;
        high = high ? (high - 1) % 0xffff + 1 : 0;
    }
    return (uint32_t)(high << 16 | low);
}

static inline void interleave(const uint8_t *restrict in, uint8_t *restrict out, size_t count,
                              size_t width) {
    for (size_t i = 0; i < count; i++)
        for (size_t byte = 0; byte < width; byte++)
            out[i * width + byte] = in[byte * count + i];
}

static void unshuffle(const uint8_t *in, uint8_t *out, size_t size, size_t width) {
    size_t count = size / width;
    /* A constant width lets the compiler vectorise. */
    switch (width) {
    case 2: interleave(in, out, count, 2); break;
    case 4: interleave(in, out, count, 4); break;
    case 8: interleave(in, out, count, 8); break;
    default: interleave(in, out, count, width);
    }
    memcpy(out + count * width, in + count * width, size - count * width);
}

/* Sets *size to that of the output, or to 0 if the input is damaged. */
static pinfeed_status undo(pf_h5_decoder *decoder, pf_h5_filter filter, const uint8_t *in,
                           size_t *size, uint8_t *out, size_t capacity, pinfeed_error *error) {
    size_t in_size = *size;
    *size = 0;
    if (filter.id == PF_H5_SHUFFLE && filter.parameter && in_size <= capacity) {
        unshuffle(in, out, in_size, filter.parameter);
        *size = in_size;
    }
#ifdef PF_HAVE_LZF
    if (filter.id == PF_H5_LZF && in_size)
        *size = lzf_decompress(in, (unsigned)in_size, out, (unsigned)capacity);
#endif
#ifdef PF_HAVE_DEFLATE
    if (filter.id == PF_H5_GZIP) {
        if (!decoder->inflater && !(decoder->inflater = libdeflate_alloc_decompressor()))
            return PF_NO_MEMORY(error);
        if (libdeflate_zlib_decompress(decoder->inflater, in, in_size, out, capacity, size))
            *size = 0;
    }
#else
    (void)decoder, (void)error;
#endif
    return PINFEED_OK;
}

pinfeed_status pf_h5_decode(pf_h5_decoder *decoder, const pf_h5_dataset *dataset,
                            const pf_h5_chunk *chunk, uint8_t *out, pinfeed_error *error) {
    size_t size = chunk->size, capacity = dataset->chunk_bytes + PF_H5_CHUNK_SLACK;
    const uint8_t *in = pf_file_data(dataset->file);
    uint64_t start = pf_now();
    if (in) {
        pf_file_fault_in(dataset->file, chunk->offset, size);
        in += chunk->offset;
    } else {
        if (size > decoder->stored.capacity || !decoder->stored.bytes)
            PF_TRY(pf_h5_reserve(&decoder->stored, size + size / 2, error));
        PF_TRY(pf_file_read(dataset->file, chunk->offset, decoder->stored.bytes, size, error));
        in = decoder->stored.bytes;
    }
    decoder->read_ns += pf_now() - start;
    /* The steps alternate between two buffers, so that the last one writes to `out`. */
    size_t steps = 0;
    for (size_t i = 0; i < dataset->filter_count; i++)
        steps += chunk->filters >> i & 1 && dataset->filters[i].id != PF_H5_FLETCHER32;
    if (steps > 1)
        PF_TRY(pf_h5_reserve(&decoder->spare, capacity, error));
    for (size_t i = dataset->filter_count; i-- > 0;) {
        if (!(chunk->filters >> i & 1))
            continue;
        if (dataset->filters[i].id == PF_H5_FLETCHER32) {
            if (size < 4)
                return DAMAGED_CHUNK(error, chunk, "it is too short");
            size -= 4;
            uint32_t checksum = fletcher32(in, size);
            if (memcmp(&checksum, in + size, 4) != 0)
                return DAMAGED_CHUNK(error, chunk, "its fletcher32 checksum is wrong");
            continue;
        }
        uint8_t *to = steps-- % 2 ? out : decoder->spare.bytes;
        PF_TRY(undo(decoder, dataset->filters[i], in, &size, to, capacity, error));
        if (!size)
            return DAMAGED_CHUNK(error, chunk, "it does not decompress, or fails its checksum");
        in = to;
    }
    if (size != dataset->chunk_bytes)
        return DAMAGED_CHUNK(error, chunk, "it has the wrong size");
    if (in != out)
        memcpy(out, in, size);
    return PINFEED_OK;
}
