/* Files' versions by the hashes of their paths. It may forget some, since its size is bounded. Safe
 * on any thread and across fork(). */
#ifndef PF_STORAGE_VERSION_TABLE_H
#define PF_STORAGE_VERSION_TABLE_H

#include <stdint.h>

typedef struct pf_version_table pf_version_table;

/* NULL when out of memory. */
pf_version_table *pf_version_table_create(void);
void pf_version_table_destroy(pf_version_table *table);

void pf_version_table_set(pf_version_table *table, uint64_t path_hash, uint64_t version);
/* 0 if it has none. */
uint64_t pf_version_table_get(const pf_version_table *table, uint64_t path_hash);

#endif
