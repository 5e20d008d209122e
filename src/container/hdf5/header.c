/* Owns the copies of an object's messages. Their total size is bounded, whatever the file claims.
 */
#include "container/hdf5/header.h"

#include "base/memory.h"
#include "base/util.h"
#include "container/hdf5/btree.h"
#include "container/hdf5/fractal_heap.h"

#include <stdlib.h>

#define DAMAGED(error) PF_H5_DAMAGED(error, "object header")
#define MAX_HEADER_BYTES (256 * PF_MIB)

enum { IS_SHARED = 2 };
/* The type of a copy that is kept only for a cursor's sake. */
enum { UNLISTED = 0 };

typedef struct copy {
    uint16_t type;
    bool is_shared; /* the bytes only say where the message is */
    uint8_t *bytes;
    size_t size;
} copy;

struct pf_h5_header {
    const pf_h5_file *file;
    uint8_t version, flags;
    pf_bytes copies, buffer;
    size_t held_bytes;
};

static size_t count_of(const pf_h5_header *header) {
    return header->copies.size / sizeof(copy);
}

static const copy *copy_at(const pf_h5_header *header, size_t place) {
    return (const copy *)header->copies.data + place;
}

static pf_h5_cursor cursor_at(const pf_h5_header *header, size_t place) {
    if (place == count_of(header))
        return (pf_h5_cursor){.overrun = true};
    return (pf_h5_cursor){.at = copy_at(header, place)->bytes,
                          .left = copy_at(header, place)->size};
}

/* The count of copies if there is none. */
static size_t find(const pf_h5_header *header, pf_h5_message_type type, size_t from) {
    while (from < count_of(header) && copy_at(header, from)->type != type)
        from++;
    return from;
}

void pf_h5_header_free(pf_h5_header *header) {
    if (!header)
        return;
    for (size_t i = 0; i < count_of(header); i++)
        free(copy_at(header, i)->bytes);
    free(header->copies.data);
    free(header->buffer.data);
    free(header);
}

static pinfeed_status add(pf_h5_header *header, uint16_t type, bool is_shared, pf_h5_cursor body,
                          pinfeed_error *error) {
    header->held_bytes += sizeof(copy) + body.left;
    if (body.overrun || header->held_bytes > MAX_HEADER_BYTES)
        return DAMAGED(error);
    copy added = {type, is_shared, pf_duplicate(body.at, body.left, 1), body.left};
    if (added.bytes && pf_bytes_append(&header->copies, &added, sizeof added))
        return PINFEED_OK;
    free(added.bytes);
    return PF_NO_MEMORY(error);
}

static pinfeed_status add_block(pf_h5_header *header, pf_h5_cursor in, pinfeed_error *error) {
    enum { HAS_CREATION_ORDER = 4 };
    size_t type_size = header->version == 1 ? 2 : 1;
    size_t padding = header->version == 1 ? 3 : header->flags & HAS_CREATION_ORDER ? 2 : 0;
    while (in.left >= type_size + 3 + padding) {
        uint64_t type = pf_h5_number(&in, type_size), size = pf_h5_number(&in, 2);
        bool is_shared = pf_h5_number(&in, 1) & IS_SHARED;
        pf_h5_skip(&in, padding);
        pf_h5_cursor body = pf_h5_part(&in, size);
        if (type || body.overrun) /* type 0 is free space */
            PF_TRY(add(header, (uint16_t)type, is_shared, body, error));
    }
    return PINFEED_OK;
}

static pinfeed_status open_first_block(pf_h5_header *header, uint64_t address, pf_h5_cursor *in,
                                       pinfeed_error *error) {
    enum { HAS_ATTRIBUTE_LIMITS = 0x10, HAS_TIMES = 0x20 };
    const pf_h5_file *file = header->file;
    pf_bytes *buffer = &header->buffer;
    PF_TRY(pf_h5_block(file, address, 16, NULL, false, buffer, in, error));
    if (in->at[0] == 1) {
        header->version = 1;
        pf_h5_skip(in, 8);
        return pf_h5_block(file, address + 16, pf_h5_number(in, 4), NULL, false, buffer, in, error);
    }
    header->version = 2;
    uint8_t flags = header->flags = in->at[5];
    size_t size_size = (size_t)1 << (flags & 3);
    size_t size_at = 6 + (flags & HAS_TIMES ? 16 : 0) + (flags & HAS_ATTRIBUTE_LIMITS ? 4 : 0);
    PF_TRY(pf_h5_block(file, address + size_at, size_size, NULL, false, buffer, in, error));
    uint64_t size = size_at + size_size + pf_h5_number(in, size_size);
    PF_TRY(pf_h5_block(file, address, size, "OHDR", true, buffer, in, error));
    pf_h5_skip(in, size_at + size_size - 4);
    return PINFEED_OK;
}

pinfeed_status pf_h5_header_read(const pf_h5_file *file, uint64_t address, pf_h5_header **out,
                                 pinfeed_error *error) {
    pf_h5_header *header = *out = calloc(1, sizeof *header);
    if (!header)
        return PF_NO_MEMORY(error);
    header->file = file;
    pf_h5_cursor in;
    PF_TRY(open_first_block(header, address, &in, error));
    PF_TRY(add_block(header, in, error));
    bool summed = header->version == 2;
    uint64_t bytes_left = pf_file_size(file->bytes); /* ends a cycle early */
    for (size_t i = 0; (i = find(header, PF_H5_MESSAGE_CONTINUATION, i)) < count_of(header); i++) {
        in = cursor_at(header, i);
        uint64_t block = pf_h5_address(&in, file->address_size);
        uint64_t size = pf_h5_number(&in, file->length_size);
        if (size > bytes_left)
            return DAMAGED(error);
        bytes_left -= size;
        PF_TRY(pf_h5_block(file, block, size - (summed ? PF_H5_CHECKSUM : 0),
                           summed ? "OCHK" : NULL, summed, &header->buffer, &in, error));
        PF_TRY(add_block(header, in, error));
    }
    return PINFEED_OK;
}

typedef struct dense_walk {
    pf_h5_header *header;
    pf_h5_message_type type;
    pf_h5_heap *heap;
} dense_walk;

/* A link's record is a hash and an identifier. An attribute's is an identifier, flags and more. */
static pinfeed_status add_dense_record(void *user, pf_h5_cursor record, pinfeed_error *error) {
    dense_walk *walk = user;
    bool is_link = walk->type == PF_H5_MESSAGE_LINK;
    pf_h5_skip(&record, is_link ? 4 : 0);
    pf_h5_cursor id = pf_h5_part(&record, is_link ? 7 : 8), body;
    if (!is_link && pf_h5_number(&record, 1) & IS_SHARED) {
        /* The identifier belongs to the file's heap of shared messages, so make it a pointer. */
        struct __attribute__((packed)) {
            uint8_t version, place;
            uint64_t id;
        } pointer = {3, 1, pf_h5_number(&id, 8)};
        body = (pf_h5_cursor){.at = &pointer.version, .left = sizeof pointer};
        return add(walk->header, walk->type, true, body, error);
    }
    PF_TRY(pf_h5_heap_object(walk->heap, id, &body, error));
    return add(walk->header, walk->type, false, body, error);
}

pinfeed_status pf_h5_header_add_dense(pf_h5_header *header, pf_h5_message_type type,
                                      pinfeed_error *error) {
    enum { TRACKS_ORDER = 0x100 };
    const pf_h5_file *file = header->file;
    bool is_link = type == PF_H5_MESSAGE_LINK;
    pf_h5_cursor in = cursor_at(
        header, find(header, is_link ? PF_H5_MESSAGE_LINK_INFO : PF_H5_MESSAGE_ATTRIBUTE_INFO, 0));
    if (pf_h5_number(&in, 2) & TRACKS_ORDER)
        pf_h5_skip(&in, is_link ? 8 : 2);
    uint64_t heap = pf_h5_address(&in, file->address_size);
    uint64_t index = pf_h5_address(&in, file->address_size);
    if (!in.at || heap == PF_H5_UNDEFINED)
        return PINFEED_OK;
    dense_walk walk = {header, type, NULL};
    pinfeed_status status = pf_h5_heap_open(file, heap, &walk.heap, error);
    if (status == PINFEED_OK)
        status = pf_h5_walk_btree_2(file, index, add_dense_record, &walk, error);
    pf_h5_heap_close(walk.heap);
    return status;
}

/* Adds a copy of another object's first message of a type. */
static pinfeed_status copy_from_object(pf_h5_header *header, uint64_t address,
                                       pf_h5_message_type type, pinfeed_error *error) {
    pf_h5_header *other;
    pinfeed_status status = pf_h5_header_read(header->file, address, &other, error);
    if (status == PINFEED_OK)
        status = add(header, UNLISTED, false, cursor_at(other, find(other, type, 0)), error);
    pf_h5_header_free(other);
    return status;
}

/* A file that shares messages has a table of heaps, each for some types of message. */
static pinfeed_status find_shared_heap(pf_h5_header *header, pf_h5_message_type type,
                                       uint64_t *heap, pinfeed_error *error) {
    const pf_h5_file *file = header->file;
    PF_TRY(copy_from_object(header, file->extension, PF_H5_MESSAGE_SHARED_TABLE, error));
    pf_h5_cursor in = cursor_at(header, count_of(header) - 1);
    pf_h5_skip(&in, 1);
    uint64_t table = pf_h5_address(&in, file->address_size), count = pf_h5_number(&in, 1);
    size_t entry_size = 14 + 2 * (size_t)file->address_size;
    PF_TRY(pf_h5_block(file, table, 4 + count * entry_size, "SMTB", true, &header->buffer, &in,
                       error));
    type = type == PF_H5_MESSAGE_OLD_FILL ? PF_H5_MESSAGE_FILL : type;
    while (in.left) {
        pf_h5_skip(&in, 2);
        uint64_t types = pf_h5_number(&in, 2);
        pf_h5_skip(&in, 10 + (size_t)file->address_size);
        *heap = pf_h5_address(&in, file->address_size);
        if (types >> type & 1)
            return PINFEED_OK;
    }
    return DAMAGED(error);
}

static pinfeed_status copy_from_shared_heap(pf_h5_header *header, pf_h5_cursor id,
                                            pf_h5_message_type type, pinfeed_error *error) {
    uint64_t address;
    PF_TRY(find_shared_heap(header, type, &address, error));
    pf_h5_heap *heap;
    pf_h5_cursor body;
    pinfeed_status status = pf_h5_heap_open(header->file, address, &heap, error);
    if (status == PINFEED_OK)
        status = pf_h5_heap_object(heap, id, &body, error);
    if (status == PINFEED_OK)
        status = add(header, UNLISTED, false, body, error);
    pf_h5_heap_close(heap);
    return status;
}

pinfeed_status pf_h5_header_follow(pf_h5_header *header, pf_h5_message_type type,
                                   pf_h5_cursor *message, pinfeed_error *error) {
    enum { IN_A_HEAP = 1 };
    uint64_t version = pf_h5_number(message, 1), place = pf_h5_number(message, 1);
    pf_h5_skip(message, version == 1 ? 6 + (size_t)header->file->length_size : 0);
    PF_TRY(version == 3 && place == IN_A_HEAP
               ? copy_from_shared_heap(header, pf_h5_part(message, 8), type, error)
               : copy_from_object(header, pf_h5_address(message, header->file->address_size), type,
                                  error));
    *message = cursor_at(header, count_of(header) - 1);
    return PINFEED_OK;
}

bool pf_h5_header_has(const pf_h5_header *header, pf_h5_message_type type) {
    return find(header, type, 0) < count_of(header);
}

pinfeed_status pf_h5_header_next(pf_h5_header *header, pf_h5_message_type type, size_t *place,
                                 pf_h5_cursor *message, pinfeed_error *error) {
    size_t found = find(header, type, place ? *place : 0);
    *message = cursor_at(header, found);
    if (!message->at)
        return PINFEED_OK;
    if (place)
        *place = found + 1;
    return copy_at(header, found)->is_shared ? pf_h5_header_follow(header, type, message, error)
                                             : PINFEED_OK;
}
