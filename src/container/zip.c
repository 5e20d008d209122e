#include "container/zip.h"

#include "base/error.h"
#include "base/util.h"
#include "container/compressed.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LOCAL_BYTES = 30, ENTRY_BYTES = 46, END_BYTES = 22, LOCATOR_BYTES = 20, END64_BYTES = 56 };
enum { LONGEST_COMMENT = 65535, MOST_DIRECTORY_BYTES = 32 << 20 };
enum { METHOD_STORED = 0, METHOD_DEFLATED = 8, EXTRA_ZIP64 = 1, FLAG_ENCRYPTED = 1 };

static uint64_t number(const void *record, size_t at, size_t bytes) {
    uint64_t value = 0;
    memcpy(&value, (const char *)record + at, bytes);
    return value;
}

static bool signed_as(const void *record, const char *signature) {
    return memcmp(record, signature, 4) == 0;
}

bool pf_is_zip(const uint8_t *head, size_t size) {
    return size >= 4 && (signed_as(head, "PK\3\4") || signed_as(head, "PK\5\6"));
}

static pinfeed_status damaged(const pf_zip *zip, const char *what, pinfeed_error *error) {
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "%s is a truncated or damaged zip archive: %s; copy or write it again",
                   pf_file_path(zip->file), what);
}

/* The end record is last, but for a comment. */
static pinfeed_status find_end(const pf_zip *zip, uint64_t *offset, pinfeed_error *error) {
    size_t size = PF_MIN(pf_file_size(zip->file), END_BYTES + LONGEST_COMMENT);
    uint64_t start = pf_file_size(zip->file) - size;
    const uint8_t *tail;
    void *copy;
    PF_TRY(pf_file_view(zip->file, start, size, &tail, &copy, error));
    size_t end = size;
    while (end >= END_BYTES && !(signed_as(tail + end - END_BYTES, "PK\5\6") &&
                                 number(tail + end - END_BYTES, 20, 2) <= size - end))
        end--;
    free(copy);
    if (end < END_BYTES)
        return damaged(zip, "its directory is missing", error);
    *offset = start + end - END_BYTES;
    return PINFEED_OK;
}

typedef struct extent {
    uint64_t offset;
    uint64_t size;
    uint64_t count;
} extent;

static pinfeed_status find_directory(const pf_zip *zip, extent *directory, pinfeed_error *error) {
    uint64_t end;
    uint8_t record[END64_BYTES];
    PF_TRY(find_end(zip, &end, error));
    PF_TRY(pf_file_read(zip->file, end, record, END_BYTES, error));
    *directory = (extent){number(record, 16, 4), number(record, 12, 4), number(record, 10, 2)};
    if (end < LOCATOR_BYTES)
        return PINFEED_OK;
    PF_TRY(pf_file_read(zip->file, end - LOCATOR_BYTES, record, LOCATOR_BYTES, error));
    if (!signed_as(record, "PK\6\7"))
        return PINFEED_OK;
    PF_TRY(pf_file_read(zip->file, number(record, 8, 8), record, END64_BYTES, error));
    if (!signed_as(record, "PK\6\6"))
        return damaged(zip, "its zip64 record is missing", error);
    *directory = (extent){number(record, 48, 8), number(record, 40, 8), number(record, 32, 8)};
    return PINFEED_OK;
}

/* The zip64 field holds, in this order, each number that did not fit in 32 bits. */
static bool widen(pf_zip_entry *entry, const char *extra, size_t size) {
    uint64_t *numbers[] = {&entry->size, &entry->packed_size, &entry->header_offset};
    for (size_t at = 0, end; at + 4 <= size; at = end) {
        end = at + 4 + number(extra, at + 2, 2);
        if (number(extra, at, 2) != EXTRA_ZIP64)
            continue;
        at += 4;
        for (size_t i = 0; i < PF_COUNT(numbers); i++) {
            if (*numbers[i] != UINT32_MAX)
                continue;
            if (at + 8 > PF_MIN(end, size))
                return false;
            *numbers[i] = number(extra, at, 8);
            at += 8;
        }
        break;
    }
    return true;
}

/* Returns the record's size, or 0 if it is damaged. The name moves to the record's start, where
 * there is room to end it. */
static size_t parse_entry(char *record, size_t left, pf_zip_entry *entry) {
    if (left < ENTRY_BYTES || !signed_as(record, "PK\1\2"))
        return 0;
    size_t name_size = number(record, 28, 2), extra_size = number(record, 30, 2);
    size_t size = ENTRY_BYTES + name_size + extra_size + number(record, 32, 2);
    *entry = (pf_zip_entry){.name = record,
                            .encrypted = number(record, 8, 2) & FLAG_ENCRYPTED,
                            .stored = number(record, 10, 2) == METHOD_STORED,
                            .deflated = number(record, 10, 2) == METHOD_DEFLATED,
                            .crc = (uint32_t)number(record, 16, 4),
                            .packed_size = number(record, 20, 4),
                            .size = number(record, 24, 4),
                            .header_offset = number(record, 42, 4)};
    if (size > left || !name_size || memchr(record + ENTRY_BYTES, 0, name_size) ||
        !widen(entry, record + ENTRY_BYTES + name_size, extra_size))
        return 0;
    memmove(record, record + ENTRY_BYTES, name_size);
    record[name_size] = '\0';
    return size;
}

pinfeed_status pf_zip_read(pf_zip *zip, pf_file *file, pinfeed_error *error) {
    return pf_zip_read_large(zip, file, MOST_DIRECTORY_BYTES, error);
}

pinfeed_status pf_zip_read_large(pf_zip *zip, pf_file *file, size_t most, pinfeed_error *error) {
    *zip = (pf_zip){.file = file};
    extent directory;
    PF_TRY(find_directory(zip, &directory, error));
    PF_TRY(pf_file_check_range(file, directory.offset, directory.size, error));
    if (directory.size > most)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "%s has a zip directory of %s, past the limit of %s; stack its members into "
                       "fewer arrays",
                       pf_file_path(file), pf_size_text(directory.size).text,
                       pf_size_text(most).text);
    if (directory.count > directory.size / ENTRY_BYTES)
        return damaged(zip, "its directory is too short", error);
    zip->directory = malloc(directory.size + 1);
    zip->entries = calloc(directory.count + 1, sizeof *zip->entries);
    if (!zip->directory || !zip->entries)
        return PF_NO_MEMORY(error);
    PF_TRY(pf_file_read(file, directory.offset, zip->directory, directory.size, error));
    size_t at = 0;
    for (size_t i = 0; i < directory.count; i++) {
        pf_zip_entry *entry = &zip->entries[zip->count];
        size_t size = parse_entry(zip->directory + at, directory.size - at, entry);
        if (!size)
            return damaged(zip, "an entry of its directory is invalid", error);
        at += size;
        zip->count += entry->name[strlen(entry->name) - 1] != '/';
    }
    return at == directory.size ? PINFEED_OK : damaged(zip, "its directory is too long", error);
}

void pf_zip_end(pf_zip *zip) {
    free(zip->entries);
    free(zip->directory);
}

static pinfeed_status find_data(const pf_zip *zip, const pf_zip_entry *entry, uint64_t *offset,
                                pinfeed_error *error) {
    if (entry->encrypted || (!entry->stored && !entry->deflated))
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "%s:%.200s is %s; write it stored or deflated, as numpy.savez and zarr do",
                       pf_file_path(zip->file), entry->name,
                       entry->encrypted ? "encrypted"
                                        : "compressed with a method other than deflate");
    uint8_t local[LOCAL_BYTES];
    PF_TRY(pf_file_read(zip->file, entry->header_offset, local, sizeof local, error));
    if (!signed_as(local, "PK\3\4") || (entry->stored && entry->size != entry->packed_size))
        return damaged(zip, "a member does not match its directory", error);
    *offset = entry->header_offset + LOCAL_BYTES + number(local, 26, 2) + number(local, 28, 2);
    return pf_file_check_range(zip->file, *offset, entry->packed_size, error);
}

pinfeed_status pf_zip_open_packed(const pf_zip *zip, const pf_zip_entry *entry, pf_file **out,
                                  pinfeed_error *error) {
    uint64_t offset;
    PF_TRY(find_data(zip, entry, &offset, error));
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s:%.200s", pf_file_path(zip->file), entry->name);
    return pf_file_slice(zip->file, offset, entry->packed_size, name, out, error);
}

pinfeed_status pf_zip_peek(const pf_zip *zip, const pf_zip_entry *entry, uint8_t *head,
                           size_t *size, pinfeed_error *error) {
    pf_file *packed;
    PF_TRY(pf_zip_open_packed(zip, entry, &packed, error));
    *size = PF_MIN(*size, entry->size);
    pinfeed_status status = entry->stored ? pf_file_read(packed, 0, head, *size, error)
                                          : pf_file_peek(packed, PF_RAW_DEFLATE, head, size, error);
    pf_file_release(packed);
    return status;
}

void pf_zip_hint(const pf_zip *zip, const pf_zip_entry *entry) {
    enum { USUAL_EXTRA_BYTES = 64 };
    pf_file_hint(zip->file, entry->header_offset,
                 LOCAL_BYTES + strlen(entry->name) + USUAL_EXTRA_BYTES + entry->packed_size);
}

static pinfeed_status compare_crc(const pf_file *member, uint32_t crc, uint32_t expected,
                                  pinfeed_error *error) {
    if (crc == expected)
        return PINFEED_OK;
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "%s is damaged: its CRC checksum is %08" PRIx32 ", not %08" PRIx32
                   "; copy or write it again",
                   pf_file_path(member), crc, expected);
}

static pinfeed_status inflate_to(const pf_zip *zip, pf_file *packed, uint8_t *out, size_t expected,
                                 pinfeed_error *error) {
    pf_deflated data = {.wrapper = PF_RAW_DEFLATE, .size = pf_file_size(packed)};
    void *copy;
    PF_TRY(pf_file_view(packed, 0, data.size, &data.bytes, &copy, error));
    pf_inflater *inflater = NULL;
    size_t size = expected;
    pinfeed_status status = pf_inflate(&inflater, data, out, &size);
    pf_inflater_destroy(inflater);
    free(copy);
    return status == PINFEED_ERROR_MEMORY ? PF_NO_MEMORY(error)
           : status == PINFEED_OK && size == expected
               ? PINFEED_OK
               : damaged(zip, "a member does not inflate", error);
}

pinfeed_status pf_zip_load(const pf_zip *zip, const pf_zip_entry *entry, uint8_t *out,
                           pinfeed_error *error) {
    pf_file *packed;
    PF_TRY(pf_zip_open_packed(zip, entry, &packed, error));
    pinfeed_status status = entry->stored ? pf_file_read(packed, 0, out, entry->size, error)
                                          : inflate_to(zip, packed, out, entry->size, error);
    if (status == PINFEED_OK)
        status = compare_crc(packed, pf_crc32(0, out, entry->size), entry->crc, error);
    pf_file_release(packed);
    return status;
}

static pinfeed_status check_crc(pf_file *member, uint32_t expected, pinfeed_error *error) {
    const uint8_t *data = pf_file_data(member);
    uint64_t size = pf_file_size(member);
    pf_file_expect(member, 0, size);
    uint32_t crc = data ? pf_crc32(0, data, size) : 0;
    uint8_t piece[64 * PF_KIB];
    for (uint64_t at = 0; !data && at < size; at += sizeof piece) {
        size_t length = PF_MIN(size - at, sizeof piece);
        PF_TRY(pf_file_read(member, at, piece, length, error));
        crc = pf_crc32(crc, piece, length);
    }
    return compare_crc(member, crc, expected, error);
}

pinfeed_status pf_zip_extract(const pf_zip *zip, const pf_zip_entry *entry, uint64_t *budget_left,
                              pf_file **out, pinfeed_error *error) {
    *out = NULL;
    pf_file *member;
    PF_TRY(pf_zip_open_packed(zip, entry, &member, error));
    pinfeed_status status = PINFEED_OK;
    if (entry->deflated) {
        pf_file *packed = member;
        status = pf_file_inflate(packed, PF_RAW_DEFLATE, entry->size, budget_left, &member, error);
        pf_file_release(packed);
    }
    if (status == PINFEED_OK && pf_file_size(member) != entry->size)
        status = damaged(zip, "a member does not match its directory", error);
    if (status == PINFEED_OK)
        status = check_crc(member, entry->crc, error);
    if (status == PINFEED_OK)
        *out = member;
    else
        pf_file_release(member);
    return status;
}
