/* After the header come an int32 length and then an int64 byte offset for each sequence, and the
 * int64 number of each document's first sequence. A multimodal index adds a byte for each. */
#include "formats/tokens/megatron.h"

#include "base/util.h"

#include <inttypes.h>

#define MAGIC "MMIDIDX\0\0"
#define OLDER_MAGIC "TNTIDX\0\0"

enum { VERSION_AT = 9, TYPE_AT = 17, SEQUENCES_AT = 18, BOUNDARIES_AT = 26, HEADER_BYTES = 34 };
enum { BLOCK = 512 };

bool pf_is_megatron(const uint8_t *head, size_t size) {
    return PF_STARTS_WITH(head, size, MAGIC) || PF_STARTS_WITH(head, size, OLDER_MAGIC);
}

static uint64_t load(const uint8_t *bytes) {
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

/* 6 and 7 are floats, in an order that differs between forks. Only some forks have 9. */
static pinfeed_dtype dtype_of(uint8_t code) {
    static const pinfeed_dtype dtypes[] = {
        [1] = PINFEED_UINT8, [2] = PINFEED_INT8,   [3] = PINFEED_INT16, [4] = PINFEED_INT32,
        [5] = PINFEED_INT64, [8] = PINFEED_UINT16, [9] = PINFEED_UINT32};
    return code < PF_COUNT(dtypes) ? dtypes[code] : PINFEED_DTYPE_AUTO;
}

static pinfeed_status damaged(const pf_megatron *self, const char *what, uint64_t number,
                              pinfeed_error *error) {
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "%s disagrees with %s, or is damaged: %s %" PRIu64
                   " is out of place; copy or write both again",
                   pf_file_path(self->index), pf_file_path(self->tokens), what, number);
}

static pinfeed_status read_entries(const pf_megatron *self, uint64_t offset, void *to, size_t bytes,
                                   pinfeed_error *error) {
    return pf_file_read(self->index, HEADER_BYTES + offset, to, bytes, error);
}

static pinfeed_status read_offsets(const pf_megatron *self, uint64_t first, size_t count,
                                   uint64_t *offsets, pinfeed_error *error) {
    return read_entries(self, 4 * self->sequences + 8 * first, offsets, 8 * count, error);
}

static pinfeed_status read_boundaries(const pf_megatron *self, uint64_t first, size_t count,
                                      uint64_t *sequences, pinfeed_error *error) {
    return read_entries(self, 12 * self->sequences + 8 * first, sequences, 8 * count, error);
}

/* Each of up to BLOCK sequences must end where the next starts, and the last where the .bin does.
 * *end is where these do. */
static pinfeed_status check_sequences(const pf_megatron *self, uint64_t first, size_t count,
                                      uint64_t *end, pinfeed_error *error) {
    int32_t lengths[BLOCK];
    uint64_t offsets[BLOCK + 1], size = pinfeed_dtype_size(self->dtype);
    uint64_t bytes = pf_file_size(self->tokens);
    bool has_last = first + count == self->sequences;
    PF_TRY(read_entries(self, 4 * first, lengths, 4 * count, error));
    PF_TRY(read_offsets(self, first, count + !has_last, offsets, error));
    *end = first && count ? offsets[0] : 0;
    for (size_t i = 0; i < count; i++) {
        if (offsets[i] != *end || *end > INT64_MAX || *end % size || lengths[i] < 0)
            return damaged(self, "sequence", first + i, error);
        *end += (uint64_t)lengths[i] * size;
    }
    if (!has_last)
        return offsets[count] == *end && *end <= bytes
                   ? PINFEED_OK
                   : damaged(self, "sequence", first + count, error);
    if (*end == bytes)
        return PINFEED_OK;
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "%s disagrees with %s: it describes %" PRIu64 " bytes of %s tokens, but there "
                   "are %" PRIu64 ". %s; copy or write both again",
                   pf_file_path(self->index), pf_file_path(self->tokens), *end,
                   pinfeed_dtype_name(self->dtype), bytes,
                   bytes < *end ? "The .bin is truncated, or belongs to another index"
                                : "They are not a pair");
}

static pinfeed_status check_boundaries(const pf_megatron *self, uint64_t first, size_t count,
                                       uint64_t *previous, pinfeed_error *error) {
    uint64_t sequences[BLOCK];
    PF_TRY(read_boundaries(self, first, count, sequences, error));
    for (size_t i = 0; i < count; *previous = sequences[i++])
        if (sequences[i] < *previous || sequences[i] > (first + i ? self->sequences : 0))
            return damaged(self, "document", first + i, error);
    return PINFEED_OK;
}

static pinfeed_status parse_header(pf_megatron *self, pinfeed_error *error) {
    const char *path = pf_file_path(self->index);
    uint8_t header[HEADER_BYTES];
    uint64_t size = pf_file_size(self->index), known = PF_MIN(size, sizeof header);
    PF_TRY(pf_file_read(self->index, 0, header, known, error));
    if (PF_STARTS_WITH(header, known, OLDER_MAGIC))
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "%s is one of Megatron's older, lazy indices; write the corpus again as "
                       "mmap",
                       path);
    if (memcmp(header, MAGIC, PF_MIN(known, sizeof MAGIC - 1)) != 0)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s is not Megatron's index, or its start is damaged; copy or write it "
                       "again, or move it away from %s",
                       path, pf_file_path(self->tokens));
    PF_TRY(pf_file_check_range(self->index, 0, sizeof header, error));
    if (load(header + VERSION_AT) != 1)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "%s is version %" PRIu64 " of Megatron's index, and only 1 is known", path,
                       load(header + VERSION_AT));
    if (!(self->dtype = dtype_of(header[TYPE_AT])))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s gives its tokens the type %u, which is no integer; write it again", path,
                       header[TYPE_AT]);
    self->sequences = load(header + SEQUENCES_AT);
    self->boundaries = load(header + BOUNDARIES_AT);
    __uint128_t needed =
        HEADER_BYTES + (__uint128_t)12 * self->sequences + (__uint128_t)8 * self->boundaries;
    if (size == needed || size == needed + self->sequences)
        return PINFEED_OK;
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "%s is %s: its %" PRIu64 " bytes do not fit %" PRIu64 " sequences and %" PRIu64
                   " document boundaries; copy or write it again",
                   path, size < needed ? "truncated" : "damaged", size, self->sequences,
                   self->boundaries);
}

pinfeed_status pf_megatron_open(pf_file *index, pf_file *tokens, uint64_t *entries_left,
                                pf_megatron *self, pinfeed_error *error) {
    *self = (pf_megatron){.index = index, .tokens = tokens};
    PF_TRY(parse_header(self, error));
    uint64_t sequences = self->sequences, boundaries = self->boundaries, end, previous = 0;
    bool checks_all = sequences + boundaries <= *entries_left;
    *entries_left -= checks_all ? sequences + boundaries : 0;
    /* The last comes first, since it tells a truncated .bin from a damaged index. */
    size_t last = PF_MIN(sequences, 1);
    PF_TRY(check_sequences(self, sequences - last, last, &end, error));
    for (uint64_t at = 0; at < sequences && (checks_all || !at); at += BLOCK)
        PF_TRY(
            check_sequences(self, at, PF_MIN(sequences - at, checks_all ? BLOCK : 1), &end, error));
    for (uint64_t at = 0; at < boundaries && (checks_all || !at); at += BLOCK)
        PF_TRY(check_boundaries(self, at, PF_MIN(boundaries - at, BLOCK), &previous, error));
    if (boundaries)
        PF_TRY(check_boundaries(self, boundaries - 1, 1, &previous, error));
    /* A writer that never ends a document leaves only the first boundary. */
    if (boundaries == 1)
        self->boundaries = 0;
    return PINFEED_OK;
}

static uint64_t count_documents(const pf_megatron *self) {
    return self->boundaries ? self->boundaries : self->sequences;
}

/* A document's first byte. The one past the last starts at the end of the .bin. */
static pinfeed_status find_start(const pf_megatron *self, uint64_t document, uint64_t *start,
                                 pinfeed_error *error) {
    uint64_t sequence = document < count_documents(self) ? document : self->sequences;
    if (document < self->boundaries)
        PF_TRY(read_boundaries(self, document, 1, &sequence, error));
    if (sequence > self->sequences)
        return damaged(self, "document", document, error);
    *start = 0;
    return sequence ? check_sequences(self, sequence - 1, 1, start, error) : PINFEED_OK;
}

pinfeed_status pf_megatron_count_documents(const pf_megatron *self, int64_t *count,
                                           pinfeed_error *error) {
    uint64_t last = 0;
    if (self->boundaries)
        PF_TRY(read_boundaries(self, self->boundaries - 1, 1, &last, error));
    *count = (int64_t)count_documents(self) - (self->boundaries && last == self->sequences);
    return PINFEED_OK;
}

pinfeed_status pf_megatron_find_documents(const pf_megatron *self, uint64_t first, size_t count,
                                          uint64_t *starts, pinfeed_error *error) {
    uint64_t offsets[BLOCK], held_first = 0, held = 0, bytes = pf_file_size(self->tokens);
    uint64_t misalignment = pinfeed_dtype_size(self->dtype) - 1;
    /* `starts` holds each document's first sequence at first. */
    for (size_t i = 0; i <= count; i++)
        starts[i] = self->boundaries ? self->sequences : first + i;
    if (self->boundaries)
        PF_TRY(read_boundaries(self, first, PF_MIN(count + 1, self->boundaries - first), starts,
                               error));
    uint64_t end = PF_MIN(starts[count], self->sequences - 1) + 1;
    for (size_t i = 0; i <= count; i++) {
        uint64_t sequence = starts[i];
        if (sequence > self->sequences || (sequence >= end && sequence < self->sequences))
            return damaged(self, "document", first + i, error);
        if (sequence < self->sequences && sequence - held_first >= held) {
            held_first = sequence;
            held = PF_MIN(end - sequence, BLOCK);
            PF_TRY(read_offsets(self, held_first, held, offsets, error));
        }
        starts[i] = sequence < self->sequences ? offsets[sequence - held_first] : bytes;
        if (starts[i] > bytes || starts[i] & misalignment || (i && starts[i] < starts[i - 1]))
            return damaged(self, "document", first + i, error);
    }
    return PINFEED_OK;
}

/* The last document that starts at or before a byte. Documents are about evenly spread, so a guess
 * by proportion touches a few pages where bisection would touch thirty. Every third step bisects,
 * which bounds the worst case. */
static pinfeed_status find_document(const pf_megatron *self, uint64_t byte, uint64_t *found,
                                    pinfeed_error *error) {
    uint64_t low = 0, low_start = 0, high = count_documents(self);
    uint64_t high_start = pf_file_size(self->tokens);
    for (unsigned step = 1; high - low > 1; step++) {
        uint64_t share = (uint64_t)((__uint128_t)(high - low) * (byte - low_start) /
                                    PF_MAX(high_start - low_start, 1));
        uint64_t guess = pf_clamp(low + (step % 3 ? share : (high - low) / 2), low + 1, high - 1);
        uint64_t start;
        PF_TRY(find_start(self, guess, &start, error));
        if (start < low_start || start > high_start)
            return damaged(self, "document", guess, error);
        *(start <= byte ? &low : &high) = guess;
        *(start <= byte ? &low_start : &high_start) = start;
    }
    *found = low;
    return PINFEED_OK;
}

pinfeed_status pf_megatron_mark_starts(const pf_megatron *self, uint64_t first, size_t count,
                                       bool *starts, pinfeed_error *error) {
    uint64_t size = pinfeed_dtype_size(self->dtype), document, start;
    memset(starts, 0, count);
    PF_TRY(find_document(self, first * size, &document, error));
    for (uint64_t previous = 0;; previous = start, document++) {
        PF_TRY(find_start(self, document, &start, error));
        if (start < previous)
            return damaged(self, "document", document, error);
        if (start / size >= first + count)
            return PINFEED_OK;
        if (start / size >= first)
            starts[start / size - first] = true;
    }
}
