#include "container/hdf5/header.h"

#include "base/memory.h"
#include "base/util.h"

#include <stdlib.h>
#include <string.h>

void pf_h5_header_free(pf_h5_header *h) {
    for (size_t i = 0; h && i < PF_COUNT(h->messages); i++)
        free(h->messages[i].bytes);
    if (h)
        free(h->buffer.bytes);
    free(h);
}

pf_h5_cursor pf_h5_message_cursor(const pf_h5_header *h, size_t type) {
    const struct pf_h5_message *message = &h->messages[type];
    return (pf_h5_cursor){message->bytes, message->size, !message->bytes};
}

static bool is_wanted_attribute(const pf_h5_header *h, pf_h5_cursor body) {
    pf_h5_skip(&body, pf_h5_number(&body, 1) < 3 ? 7 : 8);
    size_t size = h->attribute ? strlen(h->attribute) + 1 : SIZE_MAX;
    const uint8_t *name = pf_h5_skip(&body, size);
    return name && h->attribute && memcmp(name, h->attribute, size) == 0;
}

static pinfeed_status collect_messages(pf_h5_header *h, pf_h5_cursor in, pinfeed_error *error) {
    size_t type_size = h->version == 1 ? 2 : 1;
    size_t padding = h->version == 1 ? 3 : h->flags & 4 ? 2 : 0;
    while (in.left >= type_size + 3 + padding) {
        uint64_t type = pf_h5_number(&in, type_size), size = pf_h5_number(&in, 2);
        bool shared = pf_h5_number(&in, 1) & MESSAGE_IS_SHARED;
        pf_h5_skip(&in, padding);
        pf_h5_cursor body = {.at = pf_h5_skip(&in, size), .left = size};
        if (!body.at || h->block_count == MAX_HEADER_BLOCKS)
            return PF_H5_DAMAGED(error, "object header");
        if (type == MESSAGE_ATTRIBUTE && (shared || !is_wanted_attribute(h, body))) {
            h->has_other_attributes |= shared;
        } else if (type == MESSAGE_ATTRIBUTE_INFO) {
            pf_h5_skip(&body, pf_h5_number(&body, 2) & 0x100 ? 2 : 0);
            h->has_other_attributes |=
                pf_h5_address(&body, h->file->address_size) != PF_H5_UNDEFINED;
        } else if (type == MESSAGE_CONTINUATION) {
            h->blocks[h->block_count].address = pf_h5_address(&body, h->file->address_size);
            h->blocks[h->block_count++].size = pf_h5_number(&body, h->file->length_size);
        } else if (type && type < PF_COUNT(h->messages) && !h->messages[type].bytes) {
            h->messages[type] =
                (struct pf_h5_message){pf_duplicate(body.at, size, 1), size, shared};
            if (!h->messages[type].bytes)
                return PF_NO_MEMORY(error);
        }
    }
    return PINFEED_OK;
}

static pinfeed_status open_first_block(pf_h5_header *h, uint64_t address, pf_h5_cursor *in,
                                       pinfeed_error *error) {
    PF_TRY(pf_h5_block(h->file, address, 16, NULL, false, &h->buffer, in, error));
    if (in->at[0] == 1) {
        h->version = 1;
        pf_h5_skip(in, 8);
        uint64_t size = pf_h5_number(in, 4);
        return pf_h5_block(h->file, address + 16, size, NULL, false, &h->buffer, in, error);
    }
    h->version = 2;
    h->flags = in->at[5];
    size_t size_size = (size_t)1 << (h->flags & 3);
    size_t size_at = 6 + (h->flags & 0x20 ? 16 : 0) + (h->flags & 0x10 ? 4 : 0);
    PF_TRY(pf_h5_block(h->file, address + size_at, size_size, NULL, false, &h->buffer, in, error));
    uint64_t size = size_at + size_size + pf_h5_number(in, size_size);
    PF_TRY(pf_h5_block(h->file, address, size, "OHDR", true, &h->buffer, in, error));
    pf_h5_skip(in, size_at + size_size - 4);
    return PINFEED_OK;
}

pinfeed_status pf_h5_header_read(const pf_h5_file *file, uint64_t address, const char *attribute,
                                 pf_h5_header **out, pinfeed_error *error) {
    pf_h5_header *h = *out = calloc(1, sizeof *h);
    if (!h)
        return PF_NO_MEMORY(error);
    h->file = file;
    h->attribute = attribute;
    pf_h5_cursor in;
    PF_TRY(open_first_block(h, address, &in, error));
    PF_TRY(collect_messages(h, in, error));
    bool summed = h->version == 2;
    uint64_t bytes_left = pf_file_size(file->bytes); /* ends a cycle early */
    for (size_t i = 0; i < h->block_count; i++) {
        struct pf_h5_span block = h->blocks[i];
        if (block.size > bytes_left)
            return PF_H5_DAMAGED(error, "object header");
        bytes_left -= block.size;
        PF_TRY(pf_h5_block(file, block.address, block.size - (summed ? 4 : 0),
                           summed ? "OCHK" : NULL, summed, &h->buffer, &in, error));
        PF_TRY(collect_messages(h, in, error));
    }
    return PINFEED_OK;
}
