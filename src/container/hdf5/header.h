/* HDF5 object headers: the messages that describe a group or a dataset. */
#ifndef PF_CONTAINER_HDF5_HEADER_H
#define PF_CONTAINER_HDF5_HEADER_H

#include "container/hdf5/bytes.h"

typedef enum pf_h5_message_type {
    PF_H5_MESSAGE_SPACE = 1,
    PF_H5_MESSAGE_LINK_INFO = 2,
    PF_H5_MESSAGE_TYPE = 3,
    PF_H5_MESSAGE_OLD_FILL = 4,
    PF_H5_MESSAGE_FILL = 5,
    PF_H5_MESSAGE_LINK = 6,
    PF_H5_MESSAGE_EXTERNAL = 7,
    PF_H5_MESSAGE_LAYOUT = 8,
    PF_H5_MESSAGE_FILTERS = 11,
    PF_H5_MESSAGE_ATTRIBUTE = 12,
    PF_H5_MESSAGE_SHARED_TABLE = 15,
    PF_H5_MESSAGE_CONTINUATION = 16,
    PF_H5_MESSAGE_SYMBOL_TABLE = 17,
    PF_H5_MESSAGE_ATTRIBUTE_INFO = 21
} pf_h5_message_type;

/* Copies of one object's messages. A cursor into one lasts as long as the header. */
typedef struct pf_h5_header pf_h5_header;

/* Free *out after a failure too. */
pinfeed_status pf_h5_header_read(const pf_h5_file *file, uint64_t address, pf_h5_header **out,
                                 pinfeed_error *error);
void pf_h5_header_free(pf_h5_header *header);

/* An object with many links or attributes keeps them in a heap. This adds those to the header. */
pinfeed_status pf_h5_header_add_dense(pf_h5_header *header, pf_h5_message_type type,
                                      pinfeed_error *error);

bool pf_h5_header_has(const pf_h5_header *header, pf_h5_message_type type);
/* Finds the next message of a type, wherever the file keeps it. Start *place at 0, or pass NULL
 * for the first. If there is none, the cursor's `at` is NULL and it has already overrun. */
pinfeed_status pf_h5_header_next(pf_h5_header *header, pf_h5_message_type type, size_t *place,
                                 pf_h5_cursor *message, pinfeed_error *error);
/* Replaces a pointer to a message that several objects share with that message. */
pinfeed_status pf_h5_header_follow(pf_h5_header *header, pf_h5_message_type type,
                                   pf_h5_cursor *message, pinfeed_error *error);

#endif
