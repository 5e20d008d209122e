#include "codec/inflate.h"

#include "base/util.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

/* Where gzip's next member starts; `size` if there is none. */
static size_t next_member(pf_deflated data, size_t used) {
    while (used < data.size && (data.wrapper != PF_GZIP || data.bytes[used] == 0))
        used++;
    return used;
}

static voidpf allocate(voidpf unused, uInt count, uInt size) {
    (void)unused;
    return malloc((size_t)count * size);
}

static pinfeed_status stream(pf_deflated data, bool checked, uint8_t *out, size_t *size) {
    static const int window_bits[] = {[PF_RAW_DEFLATE] = -15, [PF_ZLIB] = 15, [PF_GZIP] = 15 + 16};
    z_stream z = {.zalloc = allocate};
    if (inflateInit2(&z, window_bits[data.wrapper]) != Z_OK)
        return PINFEED_ERROR_MEMORY;
    inflateValidate(&z, checked);
    uint8_t discarded[128 * PF_KIB];
    size_t used = 0, given = 0;
    int result = Z_OK;
    while (result == Z_OK && given <= *size) {
        /* One byte past the room tells whether it has run out. */
        bool keeps = out && given < *size;
        size_t room = keeps ? PF_MIN(*size - given, UINT_MAX)
                            : PF_MIN(*size - given, sizeof discarded - 1) + 1;
        z.next_in = data.bytes + used;
        z.avail_in = (uInt)PF_MIN(data.size - used, UINT_MAX);
        z.next_out = keeps ? out + given : discarded;
        z.avail_out = (uInt)room;
        result = inflate(&z, Z_NO_FLUSH);
        used = (size_t)(z.next_in - data.bytes);
        given += room - z.avail_out;
        if (result == Z_STREAM_END && (used = next_member(data, used)) < data.size)
            result = inflateReset(&z);
    }
    inflateEnd(&z);
    if (given > *size)
        return PINFEED_END;
    *size = given;
    return result == Z_STREAM_END  ? PINFEED_OK
           : result == Z_MEM_ERROR ? PINFEED_ERROR_MEMORY
                                   : PINFEED_ERROR_DATA;
}

pinfeed_status pf_inflate_start(pf_deflated data, uint8_t *out, size_t *size) {
    return stream(data, false, out, size);
}

#ifdef PF_HAVE_DEFLATE

#include <libdeflate.h>

void pf_inflater_destroy(pf_inflater *inflater) {
    if (inflater)
        libdeflate_free_decompressor((struct libdeflate_decompressor *)inflater);
}

pinfeed_status pf_inflate(pf_inflater **inflater, pf_deflated data, uint8_t *out, size_t *size) {
    static __typeof__(libdeflate_gzip_decompress_ex) *const inflate_member[] = {
        [PF_RAW_DEFLATE] = libdeflate_deflate_decompress_ex,
        [PF_ZLIB] = libdeflate_zlib_decompress_ex,
        [PF_GZIP] = libdeflate_gzip_decompress_ex};
    if (!*inflater && !(*inflater = (pf_inflater *)libdeflate_alloc_decompressor()))
        return PINFEED_ERROR_MEMORY;
    size_t used = 0, given = 0;
    do {
        size_t in, made;
        enum libdeflate_result result = inflate_member[data.wrapper](
            (struct libdeflate_decompressor *)*inflater, data.bytes + used, data.size - used,
            out + given, *size - given, &in, &made);
        if (result != LIBDEFLATE_SUCCESS)
            return result == LIBDEFLATE_INSUFFICIENT_SPACE ? PINFEED_END : PINFEED_ERROR_DATA;
        used = next_member(data, used + in);
        given += made;
    } while (used < data.size);
    *size = given;
    return PINFEED_OK;
}

uint32_t pf_crc32(uint32_t crc, const uint8_t *bytes, size_t size) {
    return libdeflate_crc32(crc, bytes, size);
}

#else

void pf_inflater_destroy(pf_inflater *inflater) {
    (void)inflater;
}

pinfeed_status pf_inflate(pf_inflater **inflater, pf_deflated data, uint8_t *out, size_t *size) {
    (void)inflater;
    return stream(data, true, out, size);
}

uint32_t pf_crc32(uint32_t crc, const uint8_t *bytes, size_t size) {
    return (uint32_t)crc32_z(crc, bytes, size);
}

#endif

size_t pf_gzip_claim(pf_deflated data) {
    uint32_t claim = 0;
    if (data.size >= sizeof claim)
        memcpy(&claim, data.bytes + data.size - sizeof claim, sizeof claim);
    return claim / PF_DEFLATE_BEST_RATIO <= data.size ? claim : 0;
}

/* A claim gets its room without a count only if that costs little, or is in proportion to the
 * data. One that is smaller than the data is surely not the whole. */
static bool is_worth_trying(size_t claim, size_t deflated_size) {
    return claim <= 64 * PF_MIB ||
           (claim >= deflated_size - deflated_size / 64 && claim / 4 <= deflated_size);
}

static pinfeed_status inflate_into(pf_inflater **inflater, pf_deflated data, size_t room,
                                   pf_bytes *out) {
    if (room > out->capacity) {
        free(out->data); /* growing would copy it, and overshoot */
        *out = (pf_bytes){0};
    }
    if (!pf_bytes_reserve(out, room))
        return PINFEED_ERROR_MEMORY;
    out->size = room;
    return pf_inflate(inflater, data, out->data, &out->size);
}

pinfeed_status pf_inflate_unsized(pf_inflater **inflater, pf_deflated data, size_t claim,
                                  size_t limit, pf_bytes *out) {
    if (claim > limit)
        return PINFEED_END;
    pinfeed_status status =
        is_worth_trying(claim, data.size) ? inflate_into(inflater, data, claim, out) : PINFEED_END;
    if (status != PINFEED_END)
        return status;
    size_t size = limit;
    status = pf_inflate_start(data, NULL, &size);
    return status == PINFEED_OK ? inflate_into(inflater, data, size, out) : status;
}
