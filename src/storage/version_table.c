/* Open addressing without a lock. Nothing ever moves: an entry that finds no place in one level
 * goes to the next, which is four times as large. The levels hold some 20 million entries in all.
 */
#include "storage/version_table.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

enum { LEVELS = 7, FIRST_LEVEL = 4096, PROBES = 8 };

typedef struct entry {
    _Atomic uint64_t path_hash; /* never 0 once it is taken */
    _Atomic uint64_t version;
} entry;

struct pf_version_table {
    entry *_Atomic levels[LEVELS];
};

pf_version_table *pf_version_table_create(void) {
    return calloc(1, sizeof(pf_version_table));
}

void pf_version_table_destroy(pf_version_table *table) {
    for (size_t level = 0; table && level < LEVELS; level++)
        free(table->levels[level]);
    free(table);
}

static entry *entries_of(pf_version_table *table, size_t level, size_t count, bool adds) {
    entry *entries = table->levels[level];
    entry *added = entries || !adds ? NULL : calloc(count, sizeof *added);
    if (added && atomic_compare_exchange_strong(&table->levels[level], &entries, added))
        return added;
    free(added);
    return entries;
}

static entry *find(pf_version_table *table, uint64_t hash, bool adds) {
    hash |= 1;
    for (size_t level = 0, count = FIRST_LEVEL; level < LEVELS; level++, count *= 4) {
        entry *entries = entries_of(table, level, count, adds);
        if (!entries)
            return NULL;
        for (size_t probe = 0; probe < PROBES; probe++) {
            entry *one = &entries[(hash / 2 + probe) % count];
            uint64_t found = one->path_hash;
            if (!found && !adds)
                return NULL;
            if ((!found && atomic_compare_exchange_strong(&one->path_hash, &found, hash)) ||
                found == hash)
                return one;
        }
    }
    return NULL;
}

void pf_version_table_set(pf_version_table *table, uint64_t path_hash, uint64_t version) {
    entry *one = find(table, path_hash, true);
    if (one)
        one->version = version;
}

uint64_t pf_version_table_get(const pf_version_table *table, uint64_t path_hash) {
    const entry *one = find((pf_version_table *)table, path_hash, false);
    return one ? one->version : 0;
}
