/* HDF5 object headers: the messages that describe a group or a dataset. */
#ifndef PF_CONTAINER_HDF5_HEADER_H
#define PF_CONTAINER_HDF5_HEADER_H

#include "container/hdf5/bytes.h"

enum {
    MESSAGE_SPACE = 1,
    MESSAGE_TYPE = 3,
    MESSAGE_OLD_FILL = 4,
    MESSAGE_FILL = 5,
    MESSAGE_EXTERNAL = 7,
    MESSAGE_LAYOUT = 8,
    MESSAGE_FILTERS = 11,
    MESSAGE_ATTRIBUTE = 12,
    MESSAGE_CONTINUATION = 16,
    MESSAGE_ATTRIBUTE_INFO = 21
};
enum { MESSAGE_IS_SHARED = 2, MAX_HEADER_BLOCKS = 4096 };

/* Copies of an object's messages, by type. */
typedef struct pf_h5_header {
    const pf_h5_file *file;
    struct pf_h5_message {
        uint8_t *bytes;
        size_t size;
        bool shared;
    } messages[MESSAGE_CONTINUATION];
    struct pf_h5_span {
        uint64_t address, size;
    } blocks[MAX_HEADER_BLOCKS];
    size_t block_count;
    uint64_t version, flags;
    pf_h5_buffer buffer;
    const char *attribute;     /* the name of the one to keep, or NULL */
    bool has_other_attributes; /* some lie outside the header */
} pf_h5_header;

/* Free *out after a failure too. */
pinfeed_status pf_h5_header_read(const pf_h5_file *file, uint64_t address, const char *attribute,
                                 pf_h5_header **out, pinfeed_error *error);
void pf_h5_header_free(pf_h5_header *header);

/* It has already overrun if there is no such message. */
pf_h5_cursor pf_h5_message_cursor(const pf_h5_header *header, size_t type);

#endif
