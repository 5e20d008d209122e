#include "formats/images/names.h"

#include "base/random.h"

#include <stdlib.h>
#include <string.h>

const char *pf_old_names_at(const pf_old_names *names, size_t number) {
    return (const char *)names->text.data + ((const size_t *)names->offsets.data)[number];
}

static size_t *slot_for(const pf_old_names *names, const char *text, size_t length) {
    for (size_t at = pf_hash_bytes(0, text, length);; at++) {
        size_t *slot = &names->table[at & (names->table_size - 1)];
        if (!*slot)
            return slot;
        const char *name = pf_old_names_at(names, *slot - 1);
        if (!strncmp(name, text, length) && !name[length])
            return slot;
    }
}

bool pf_old_names_find(const pf_old_names *names, const char *text, size_t length, size_t *number) {
    size_t found = names->count ? *slot_for(names, text, length) : 0;
    *number = found - 1;
    return found;
}

static bool grow(pf_old_names *names) {
    size_t size = names->table_size ? 2 * names->table_size : 64;
    size_t *table = calloc(size, sizeof *table);
    if (!table)
        return false;
    free(names->table);
    names->table = table;
    names->table_size = size;
    for (size_t number = 0; number < names->count; number++) {
        const char *name = pf_old_names_at(names, number);
        *slot_for(names, name, strlen(name)) = number + 1;
    }
    return true;
}

bool pf_old_names_add(pf_old_names *names, const char *text, size_t length, size_t *number) {
    if (2 * names->count >= names->table_size && !grow(names))
        return false;
    size_t *slot = slot_for(names, text, length);
    if (!*slot) {
        size_t offset = names->text.size;
        if (!pf_bytes_append_text(&names->text, text, length) ||
            !pf_bytes_append(&names->offsets, &offset, sizeof offset))
            return false;
        *slot = ++names->count;
    }
    *number = *slot - 1;
    return true;
}

void pf_old_names_free(pf_old_names *names) {
    free(names->text.data);
    free(names->offsets.data);
    free(names->table);
    *names = (pf_old_names){0};
}

int pf_compare_strings(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}
