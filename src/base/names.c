#include "base/names.h"

#include "base/error.h"
#include "base/random.h"
#include "base/util.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

void pf_names_free(pf_names *names) {
    free(names->text);
    free(names->starts);
    free(names->table);
    *names = (pf_names){0};
}

uint64_t pf_names_bytes(const pf_names *names) {
    return names->text_size + (names->count + names->table_size) * sizeof(size_t);
}

bool pf_names_equal(const pf_names *a, const pf_names *b) {
    return a->text_size == b->text_size &&
           (!a->text_size || memcmp(a->text, b->text, a->text_size) == 0);
}

pinfeed_status pf_names_add(pf_names *names, const char *name, size_t most, pinfeed_error *error) {
    size_t length = 0;
    while (length < most && name[length])
        length++;
    if (length >= names->text_capacity - names->text_size) {
        size_t capacity = 2 * names->text_capacity + length + 256;
        char *text = realloc(names->text, capacity);
        if (!text)
            return PF_NO_MEMORY(error);
        names->text = text;
        names->text_capacity = capacity;
    }
    if (names->count == names->capacity) {
        size_t capacity = 2 * names->capacity + 32;
        size_t *starts = realloc(names->starts, capacity * sizeof *starts);
        if (!starts)
            return PF_NO_MEMORY(error);
        names->starts = starts;
        names->capacity = capacity;
    }
    names->starts[names->count++] = names->text_size;
    memcpy(names->text + names->text_size, name, length);
    names->text_size += length;
    names->text[names->text_size++] = '\0';
    return PINFEED_OK;
}

/* The slot that holds the name, or the empty one where it belongs. */
static size_t *slot_of(const pf_names *names, const char *name, size_t length) {
    for (size_t at = pf_hash_bytes(0, name, length);; at++) {
        size_t *slot = &names->table[at & (names->table_size - 1)];
        const char *held = *slot ? pf_names_at(names, *slot - 1) : NULL;
        if (!held || (strncmp(held, name, length) == 0 && !held[length]))
            return slot;
    }
}

static pinfeed_status find(pf_names *names, const char *name, size_t length, int64_t *at,
                           pinfeed_error *error) {
    if (names->table_size <= 2 * names->count) {
        size_t size = 64;
        while (size <= 2 * names->count)
            size *= 2;
        size_t *table = calloc(size, sizeof *table);
        if (!table)
            return PF_NO_MEMORY(error);
        free(names->table);
        names->table = table;
        names->table_size = size;
        names->indexed = 0;
    }
    for (; names->indexed < names->count; names->indexed++) {
        const char *added = pf_names_at(names, names->indexed);
        size_t *slot = slot_of(names, added, strlen(added));
        if (!*slot)
            *slot = names->indexed + 1;
    }
    *at = (int64_t)*slot_of(names, name, length) - 1;
    return PINFEED_OK;
}

pinfeed_status pf_names_find(pf_names *names, const char *name, int64_t *at, pinfeed_error *error) {
    return find(names, name, strlen(name), at, error);
}

int64_t pf_names_look_up(const pf_names *names, const char *name, size_t length) {
    return names->table && !memchr(name, 0, length) ? (int64_t)*slot_of(names, name, length) - 1
                                                    : -1;
}

pinfeed_status pf_names_intern_part(pf_names *names, const char *name, size_t length, int64_t *at,
                                    pinfeed_error *error) {
    PF_TRY(find(names, name, length, at, error));
    if (*at >= 0)
        return PINFEED_OK;
    *at = (int64_t)names->count;
    return pf_names_add(names, name, length, error);
}

pinfeed_status pf_names_intern(pf_names *names, const char *name, int64_t *at,
                               pinfeed_error *error) {
    return pf_names_intern_part(names, name, strlen(name), at, error);
}

int pf_compare_strings(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char **pf_names_pointers(const pf_names *names) {
    const char **pointers = calloc(names->count + 1, sizeof *pointers);
    for (size_t i = 0; pointers && i < names->count; i++)
        pointers[i] = pf_names_at(names, i);
    return pointers;
}

void pf_names_append_to_error(const pf_names *names, pinfeed_error *error) {
    enum { MOST_TEXT = 1400 };
    size_t listed = 0;
    for (; listed < names->count && names->starts[listed] + 2 * listed < MOST_TEXT; listed++)
        pf_error_append(error, "%s%s", listed ? ", " : "", pf_names_at(names, listed));
    if (!names->count)
        pf_error_append(error, "none");
    else if (listed < names->count)
        pf_error_append(error, " and %zu more", names->count - listed);
}

bool pf_ends_in_one_of(const char *extensions, const char *name, size_t length) {
    for (size_t tail; *extensions; extensions += tail) {
        tail = 1 + strcspn(extensions + 1, ".");
        if (length >= tail && !strncasecmp(name + length - tail, extensions, tail))
            return true;
    }
    return false;
}
