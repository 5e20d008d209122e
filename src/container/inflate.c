#include "container/inflate.h"

#include "base/error.h"
#include "base/util.h"
#include "container/gzip_size.h"

#include <stdlib.h>
#include <string.h>

#ifdef PF_HAVE_DEFLATE
#include <libdeflate.h>

/* A stored block is copied whole or not at all. */
enum { LARGEST_BLOCK = 65536, TRAILING_ALLOWANCE = 1 << 20 };

static uint32_t update_crc(uint32_t crc, const uint8_t *bytes, size_t size) {
    return libdeflate_crc32(crc, bytes, size);
}

static pinfeed_status damaged(const char *name, pinfeed_error *error) {
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "%s is damaged or truncated: its compressed data is invalid or fails its "
                   "checksum; copy or write it again",
                   name);
}

static pinfeed_status over_budget(const char *name, uint64_t size, uint64_t left,
                                  pinfeed_error *error) {
    return PF_FAIL(error, PINFEED_ERROR_MEMORY,
                   "%s claims at least %s once inflated, but the memory budget has %s left; store "
                   "it uncompressed, so that it is read in place, or raise --memory-budget",
                   name, pf_size_text(size).text, pf_size_text(left).text);
}

typedef struct stream {
    struct libdeflate_decompressor *inflater;
    const uint8_t *in;
    size_t in_size;
    size_t in_used;
    size_t out_used;
    void *copy;
} stream;

static void close_stream(stream *self) {
    libdeflate_free_decompressor(self->inflater);
    free(self->copy);
}

static pinfeed_status open_stream(stream *self, pf_file *file, size_t size, pinfeed_error *error) {
    *self = (stream){.in_size = size};
    PF_TRY(pf_file_view(file, 0, size, &self->in, &self->copy, error));
    self->inflater = libdeflate_alloc_decompressor();
    if (self->inflater)
        return PINFEED_OK;
    free(self->copy);
    return PF_NO_MEMORY(error);
}

/* Carries on from the first member that has not been inflated. Zeros may follow a member. */
static enum libdeflate_result gunzip_members(stream *self, uint8_t *out, size_t room) {
    while (self->in_used < self->in_size) {
        size_t taken, given;
        enum libdeflate_result result = libdeflate_gzip_decompress_ex(
            self->inflater, self->in + self->in_used, self->in_size - self->in_used,
            out + self->out_used, room - self->out_used, &taken, &given);
        if (result != LIBDEFLATE_SUCCESS)
            return result;
        self->in_used += taken;
        self->out_used += given;
        while (self->in_used < self->in_size && self->in[self->in_used] == 0)
            self->in_used++;
    }
    return LIBDEFLATE_SUCCESS;
}

/* libdeflate cannot stream. But its output is its window, so when room runs out the start of it
 * is in place. Callers check the header again once everything is inflated. */
pinfeed_status pf_file_peek(pf_file *file, bool gzip, uint8_t *head, size_t *size,
                            pinfeed_error *error) {
    size_t room = *size + LARGEST_BLOCK;
    stream self;
    PF_TRY(open_stream(&self, file, PF_MIN(pf_file_size(file), 4 * room), error));
    uint8_t *out = calloc(1, room);
    pinfeed_status status = out ? PINFEED_OK : PF_NO_MEMORY(error);
    if (out) {
        enum libdeflate_result result =
            gzip ? gunzip_members(&self, out, room)
                 : libdeflate_deflate_decompress(self.inflater, self.in, self.in_size, out, room,
                                                 &self.out_used);
        if (result == LIBDEFLATE_SUCCESS)
            *size = PF_MIN(*size, self.out_used);
        else if (result == LIBDEFLATE_BAD_DATA && self.out_used < *size)
            status = damaged(pf_file_path(file), error);
        memcpy(head, out, *size);
    }
    free(out);
    close_stream(&self);
    return status;
}

/* The trailer has the last member's size, modulo 4 GiB: a lower bound, if it is believable. */
static uint64_t size_in_trailer(const stream *self) {
    uint32_t size = 0;
    if (self->in_size >= sizeof size)
        memcpy(&size, self->in + self->in_size - sizeof size, sizeof size);
    return size / PF_DEFLATE_BEST_RATIO <= self->in_size ? size : 0;
}

/* Gives PINFEED_END if the room runs out. */
static pinfeed_status gunzip_into(stream *self, const char *name, uint64_t room, uint8_t **bytes,
                                  pinfeed_error *error) {
    uint8_t *resized = realloc(*bytes, PF_MAX(room, 1));
    if (!resized)
        return PF_NO_MEMORY(error);
    *bytes = resized;
    enum libdeflate_result result = gunzip_members(self, *bytes, room);
    return result == LIBDEFLATE_SUCCESS              ? PINFEED_OK
           : result == LIBDEFLATE_INSUFFICIENT_SPACE ? PINFEED_END
                                                     : damaged(name, error);
}

static pinfeed_status gunzip(stream *self, const char *name, uint64_t expected, uint64_t budget,
                             uint8_t **bytes, pinfeed_error *error) {
    if (expected / PF_DEFLATE_BEST_RATIO > self->in_size)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s is truncated: it is too short to hold the %s that its header claims; "
                       "copy or write it again",
                       name, pf_size_text(expected).text);
    uint64_t claimed = expected ? expected : size_in_trailer(self);
    if (claimed > budget)
        return over_budget(name, claimed, budget, error);
    pinfeed_status status = pf_gzip_claim_is_cheap(claimed, self->in_size)
                                ? gunzip_into(self, name, claimed, bytes, error)
                                : PINFEED_END;
    if (status != PINFEED_END)
        return status;

    uint64_t limit = expected ? PF_MIN(expected + TRAILING_ALLOWANCE, budget) : budget;
    uint64_t size = self->out_used;
    if (!pf_gzip_add_size(self->in + self->in_used, self->in_size - self->in_used, limit, &size))
        return damaged(name, error);
    if (size > limit && !expected)
        return PF_FAIL(error, PINFEED_ERROR_MEMORY,
                       "%s inflates to more than the %s that the memory budget has left; store it "
                       "uncompressed, so that it is read in place, or raise --memory-budget",
                       name, pf_size_text(budget).text);
    if (size > limit)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s is damaged: it inflates to more than the %s that its header "
                       "describes; write it again",
                       name, pf_size_text(expected).text);
    status = gunzip_into(self, name, size, bytes, error);
    return status == PINFEED_END ? damaged(name, error) : status;
}

pinfeed_status pf_file_gunzip(pf_file *file, uint64_t expected, uint64_t *budget_left,
                              pf_file **out, pinfeed_error *error) {
    *out = NULL;
    const char *name = pf_file_path(file);
    if (pf_file_size(file) > PF_MAX(*budget_left, PF_MIB))
        return over_budget(name, PF_MAX(expected, pf_file_size(file)), *budget_left, error);
    stream self;
    PF_TRY(open_stream(&self, file, pf_file_size(file), error));
    uint8_t *bytes = NULL;
    pinfeed_status status = gunzip(&self, name, expected, *budget_left, &bytes, error);
    close_stream(&self);
    if (status != PINFEED_OK) {
        free(bytes);
        return status;
    }
    uint8_t *fitted = realloc(bytes, PF_MAX(self.out_used, 1));
    PF_TRY(pf_file_from_memory(name, fitted ? fitted : bytes, self.out_used, out, error));
    *budget_left -= self.out_used;
    return PINFEED_OK;
}

pinfeed_status pf_file_inflate(pf_file *file, uint64_t size, uint64_t *budget_left, pf_file **out,
                               pinfeed_error *error) {
    *out = NULL;
    const char *name = pf_file_path(file);
    uint64_t packed_size = pf_file_size(file);
    if (size / PF_DEFLATE_BEST_RATIO > packed_size || packed_size / 2 > size + LARGEST_BLOCK)
        return damaged(name, error);
    if (size > *budget_left)
        return over_budget(name, size, *budget_left, error);
    stream self;
    PF_TRY(open_stream(&self, file, packed_size, error));
    uint8_t *bytes = malloc(PF_MAX(size, 1));
    pinfeed_status status = bytes ? PINFEED_OK : PF_NO_MEMORY(error);
    if (bytes && libdeflate_deflate_decompress(self.inflater, self.in, self.in_size, bytes, size,
                                               NULL) != LIBDEFLATE_SUCCESS)
        status = damaged(name, error);
    close_stream(&self);
    if (status != PINFEED_OK) {
        free(bytes);
        return status;
    }
    PF_TRY(pf_file_from_memory(name, bytes, size, out, error));
    *budget_left -= size;
    return PINFEED_OK;
}

#else

static uint32_t update_crc(uint32_t crc, const uint8_t *bytes, size_t size) {
    uint32_t table[256];
    for (uint32_t i = 0; i < 256; i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xedb88320u : 0);
    }
    crc = ~crc;
    for (size_t i = 0; i < size; i++)
        crc = crc >> 8 ^ table[(crc ^ bytes[i]) & 0xff];
    return ~crc;
}

static pinfeed_status not_built(const pf_file *file, pinfeed_error *error) {
    return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                   "%s is compressed, and this build cannot inflate; install libdeflate-dev and "
                   "build with -Ddeflate=enabled, or store it uncompressed",
                   pf_file_path(file));
}

pinfeed_status pf_file_peek(pf_file *file, bool gzip, uint8_t *head, size_t *size,
                            pinfeed_error *error) {
    (void)gzip, (void)head;
    *size = 0;
    return not_built(file, error);
}

pinfeed_status pf_file_gunzip(pf_file *file, uint64_t expected, uint64_t *budget_left,
                              pf_file **out, pinfeed_error *error) {
    (void)expected, (void)budget_left;
    *out = NULL;
    return not_built(file, error);
}

pinfeed_status pf_file_inflate(pf_file *file, uint64_t size, uint64_t *budget_left, pf_file **out,
                               pinfeed_error *error) {
    (void)size, (void)budget_left;
    *out = NULL;
    return not_built(file, error);
}

#endif

pinfeed_status pf_file_crc32(pf_file *file, uint64_t offset, uint64_t size, uint32_t *crc,
                             pinfeed_error *error) {
    PF_TRY(pf_file_check_range(file, offset, size, error));
    *crc = 0;
    if (pf_file_data(file)) {
        *crc = update_crc(0, pf_file_data(file) + offset, size);
        return PINFEED_OK;
    }
    uint8_t piece[64 * PF_KIB];
    for (uint64_t at = 0; at < size; at += sizeof piece) {
        size_t length = PF_MIN(size - at, sizeof piece);
        PF_TRY(pf_file_read(file, offset + at, piece, length, error));
        *crc = update_crc(*crc, piece, length);
    }
    return PINFEED_OK;
}
