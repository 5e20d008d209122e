#include "container/tar.h"

#include "base/bytes.h"
#include "base/error.h"
#include "base/progress.h"
#include "base/util.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK = PF_TAR_BLOCK, MAX_EXTENSION = 1 << 20 };

typedef struct tar_header {
    char name[100], mode[8], owner[8], group[8], size[12], time[12], checksum[8], type;
    char target[100], magic[8], owner_name[32], group_name[32], device[16], prefix[155], unused[12];
} tar_header;
_Static_assert(sizeof(tar_header) == BLOCK, "a header fills one block");

/* What extension headers say about the next member. A name is unset while it is empty. */
typedef struct walk {
    pf_tar_walker *walker;
    pf_file *file;
    pinfeed_error *error;
    uint64_t position;
    pf_bytes name;
    pf_bytes target;
    pf_bytes extension;
    uint64_t size;
    bool has_size;
    bool sparse;
} walk;

/* Octal, or GNU's base 256 for what does not fit. */
static bool parse_number(const char *field, size_t length, uint64_t *value) {
    size_t at = 0;
    *value = 0;
    if ((uint8_t)field[0] == 0x80) {
        for (at = 1; at < length && !(*value >> 54); at++)
            *value = *value << 8 | (uint8_t)field[at];
        return at == length;
    }
    while (at < length && field[at] == ' ')
        at++;
    for (; at < length && field[at] >= '0' && field[at] <= '7'; at++)
        *value = *value * 8 + (uint64_t)(field[at] - '0');
    return at == length || field[at] == ' ' || !field[at];
}

static bool has_checksum(const tar_header *header) {
    const uint8_t *bytes = (const uint8_t *)header;
    uint32_t sum = 0, high_bytes = 0;
    for (size_t i = 0; i < BLOCK; i++) {
        sum += bytes[i];
        high_bytes += bytes[i] >> 7;
    }
    for (size_t i = 0; i < sizeof header->checksum; i++)
        sum += (uint32_t)' ' - (uint8_t)header->checksum[i];
    uint64_t stated;
    /* Some old programs add the bytes as signed. */
    return parse_number(header->checksum, sizeof header->checksum, &stated) &&
           (stated == sum || stated == sum - 256 * high_bytes);
}

bool pf_is_tar(const uint8_t *head, size_t size) {
    const tar_header *header = (const tar_header *)head;
    return (size >= offsetof(tar_header, owner_name) && !memcmp(header->magic, "ustar", 5) &&
            memchr(header->magic, '\0', sizeof header->magic)) ||
           (size >= BLOCK && has_checksum(header));
}

uint64_t pf_tar_guess_next(const uint8_t block[BLOCK], uint64_t position) {
    const tar_header *header = (const tar_header *)block;
    uint64_t size;
    return header->type == '0' && has_checksum(header) &&
                   parse_number(header->size, sizeof header->size, &size)
               ? position + BLOCK + pf_round_up(size, BLOCK)
               : 0;
}

static bool is_zero(const tar_header *header) {
    static const tar_header zero;
    return !memcmp(header, &zero, sizeof zero);
}

bool pf_is_empty_tar(const char *path, const uint8_t *head, size_t size) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    return size >= BLOCK && is_zero((const tar_header *)head) &&
           (strcasestr(name, ".tar") || strcasestr(name, ".tgz"));
}

static pinfeed_status damaged(walk *w, const char *what) {
    return PF_FAIL(w->error, PINFEED_ERROR_DATA,
                   "%s: the tar is damaged at byte %" PRIu64 " (%s); fetch it again",
                   pf_file_path(w->file), w->position, what);
}

static pinfeed_status truncated(walk *w) {
    return PF_FAIL(w->error, PINFEED_ERROR_DATA,
                   "%s: the tar is truncated, after %" PRIu64 " bytes; fetch it again",
                   pf_file_path(w->file), pf_file_size(w->file));
}

static pinfeed_status set_text(walk *w, pf_bytes *to, const char *text, size_t most) {
    to->size = 0;
    return pf_bytes_append_text(to, text, strnlen(text, most)) ? PINFEED_OK
                                                               : PF_NO_MEMORY(w->error);
}

static const char *parse_decimal(const char *at, const char *end, uint64_t *value) {
    for (*value = 0; at < end && *at >= '0' && *at <= '9' && !(*value >> 58); at++)
        *value = *value * 10 + (uint64_t)(*at - '0');
    return at;
}

static bool is_keyword(const char *text, size_t length, const char *keyword) {
    return length == strlen(keyword) && !memcmp(text, keyword, length);
}

/* Each record is "LENGTH KEYWORD=VALUE\n". */
static pinfeed_status read_pax(walk *w, const char *at, const char *end) {
    while (at < end && *at) {
        uint64_t length;
        const char *keyword = parse_decimal(at, end, &length) + 1;
        if (length > (uint64_t)(end - at) || keyword >= at + length || keyword[-1] != ' ')
            return damaged(w, "a bad pax record");
        at += length;
        const char *equals = memchr(keyword, '=', (size_t)(at - 1 - keyword));
        if (!equals)
            return damaged(w, "a bad pax record");
        size_t size = (size_t)(equals - keyword), value_size = (size_t)(at - 1 - (equals + 1));
        if (is_keyword(keyword, size, "path") || is_keyword(keyword, size, "GNU.sparse.name"))
            PF_TRY(set_text(w, &w->name, equals + 1, value_size));
        if (is_keyword(keyword, size, "linkpath"))
            PF_TRY(set_text(w, &w->target, equals + 1, value_size));
        if (is_keyword(keyword, size, "size")) {
            w->has_size = true;
            if (parse_decimal(equals + 1, at - 1, &w->size) != at - 1)
                return damaged(w, "a bad pax size");
        }
        w->sparse |= size > 11 && !memcmp(keyword, "GNU.sparse.", 11);
    }
    return PINFEED_OK;
}

static pinfeed_status read_extension(walk *w, char type, uint64_t size) {
    if (size > MAX_EXTENSION)
        return damaged(w, "an extended header past the limit of 1 MiB");
    if (!pf_bytes_reserve(&w->extension, size + 1))
        return PF_NO_MEMORY(w->error);
    const char *text = w->extension.data;
    PF_TRY(w->walker->read(w->walker, w->position + BLOCK, w->extension.data, size, w->error));
    if (type == 'L' || type == 'K')
        return set_text(w, type == 'L' ? &w->name : &w->target, text, size);
    return read_pax(w, text, text + size);
}

static pinfeed_status complete_names(walk *w, const tar_header *header) {
    if (!w->target.size)
        PF_TRY(set_text(w, &w->target, header->target, sizeof header->target));
    if (w->name.size)
        return PINFEED_OK;
    bool has_prefix = !memcmp(header->magic, "ustar", 6) && header->prefix[0];
    if (has_prefix && (!pf_bytes_append(&w->name, header->prefix,
                                        strnlen(header->prefix, sizeof header->prefix)) ||
                       !pf_bytes_append(&w->name, "/", 1)))
        return PF_NO_MEMORY(w->error);
    if (!pf_bytes_append_text(&w->name, header->name, strnlen(header->name, sizeof header->name)))
        return PF_NO_MEMORY(w->error);
    return PINFEED_OK;
}

static pinfeed_status read_member(walk *w, const tar_header *header) {
    char type = header->type;
    bool extension = type == 'L' || type == 'K' || type == 'x' || type == 'X';
    uint64_t size;
    if (!parse_number(header->size, sizeof header->size, &size))
        return damaged(w, "a bad size");
    if (w->has_size && !extension)
        size = w->size;
    if (type >= '1' && type <= '6')
        size = 0;
    if (size > pf_file_size(w->file) - w->position - BLOCK)
        return truncated(w);

    if (extension) {
        PF_TRY(read_extension(w, type, size));
    } else if (type != 'g') {
        PF_TRY(complete_names(w, header));
        bool plain = (type == '0' || type == '7' || !type) && !w->sparse;
        /* V7 marks a folder only by a slash at the end of its name. */
        bool folder = type == '5' || type == 'D' ||
                      (w->name.size > 1 && ((char *)w->name.data)[w->name.size - 2] == '/');
        pf_tar_member member = {folder        ? PF_TAR_FOLDER
                                : plain       ? PF_TAR_FILE
                                : type == '1' ? PF_TAR_HARD_LINK
                                              : PF_TAR_NO_CONTENT,
                                w->name.data, w->target.data, w->position + BLOCK, size};
        if (type != 'V')
            PF_TRY(w->walker->visit(w->walker, &member, w->error));
        w->name.size = w->target.size = 0;
        w->has_size = w->sparse = false;
    }
    w->position += BLOCK + pf_round_up(size, BLOCK);
    return PINFEED_OK;
}

static pinfeed_status walk_members(walk *w) {
    bool ended = false;
    while (w->position + BLOCK <= pf_file_size(w->file)) {
        tar_header header;
        PF_TRY(pf_progress_step("indexing", w->position, pf_file_size(w->file), w->error));
        PF_TRY(w->walker->read(w->walker, w->position, &header, BLOCK, w->error));
        /* Archives that were joined with cat carry on after their end marks. */
        ended = is_zero(&header);
        /* An empty tar is 2 or 20 blocks. Other zeros are a download that never arrived. */
        uint64_t blocks = pf_file_size(w->file) / BLOCK;
        if (ended && !w->position && blocks != 2 && blocks != 20)
            return damaged(w, "it starts with zeros");
        if (ended)
            w->position += BLOCK;
        else if (has_checksum(&header))
            PF_TRY(read_member(w, &header));
        else
            return damaged(w, "a header fails its checksum");
    }
    w->walker->has_end_mark = ended;
    bool awaits_member = w->name.size || w->target.size || w->has_size;
    return ended || (w->position == pf_file_size(w->file) && !awaits_member) ? PINFEED_OK
                                                                             : truncated(w);
}

pinfeed_status pf_tar_walk(pf_tar_walker *walker, uint64_t start, pinfeed_error *error) {
    walk w = {walker, walker->file, error, .position = start};
    pf_progress_path(pf_file_path(w.file));
    pinfeed_status status = walk_members(&w);
    free(w.name.data);
    free(w.target.data);
    free(w.extension.data);
    return status;
}
