/* Zip archives, with zip64: their directory, and their stored or deflated members. */
#ifndef PF_CONTAINER_ZIP_H
#define PF_CONTAINER_ZIP_H

#include "storage/file.h"

typedef struct pf_zip_entry {
    char *name;
    uint64_t header_offset;
    uint64_t packed_size;
    uint64_t size;
    uint32_t crc;
    bool stored;
    bool deflated;
    bool encrypted;
} pf_zip_entry;

typedef struct pf_zip {
    pf_file *file;         /* not retained */
    pf_zip_entry *entries; /* without folders */
    size_t count;
    char *directory;
} pf_zip;

bool pf_is_zip(const uint8_t *head, size_t size);

/* End `zip` even after a failure. */
pinfeed_status pf_zip_read(pf_zip *zip, pf_file *file, pinfeed_error *error);
/* The same, with another limit to the size of its directory. */
pinfeed_status pf_zip_read_large(pf_zip *zip, pf_file *file, size_t most, pinfeed_error *error);
void pf_zip_end(pf_zip *zip);

/* A member's first bytes, unchecked. *size is the room, then the count. */
pinfeed_status pf_zip_peek(const pf_zip *zip, const pf_zip_entry *entry, uint8_t *head,
                           size_t *size, pinfeed_error *error);

/* A member's bytes as they lie, unchecked, as a file of its own named "PATH:MEMBER". */
pinfeed_status pf_zip_open_packed(const pf_zip *zip, const pf_zip_entry *entry, pf_file **out,
                                  pinfeed_error *error);
/* The member will be read soon. */
void pf_zip_hint(const pf_zip *zip, const pf_zip_entry *entry);
/* Writes all of a member, with its CRC checked. */
pinfeed_status pf_zip_load(const pf_zip *zip, const pf_zip_entry *entry, uint8_t *out,
                           pinfeed_error *error);

/* Gives a member, with its CRC checked, as a file of its own named "PATH:MEMBER". A stored one
 * stays in place; a deflated one takes its size from *budget_left. */
pinfeed_status pf_zip_extract(const pf_zip *zip, const pf_zip_entry *entry, uint64_t *budget_left,
                              pf_file **out, pinfeed_error *error);

#endif
