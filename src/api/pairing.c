#include "api/pairing.h"

#include "base/names.h"
#include "base/progress.h"
#include "base/util.h"
#include "formats/file_role.h"

#include <stdlib.h>

/* One source's names, and how much of each is common to them all. */
typedef struct side {
    pf_names names;
    bool by_own_name; /* or by the whole path */
    size_t start, end;
} side;

typedef struct pairing {
    side sides[2];
    size_t count;
    int64_t *order; /* for each sample of the first side, its partner */
    /* Keys may repeat, so the second side's samples form a queue for each. */
    int64_t *heads, *next;
    pf_names keys;
    pinfeed_error *error;
} pairing;

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static const char *name_at(const side *s, size_t index) {
    const char *name = pf_names_at(&s->names, index);
    return s->by_own_name ? pf_own_name(name) : name;
}

static const char *key_at(const side *s, size_t index, size_t *length) {
    const char *name = name_at(s, index);
    *length = strlen(name) - s->start - s->end;
    return name + s->start;
}

static pinfeed_status read_names(side *s, pinfeed_source *source, size_t count,
                                 pinfeed_error *error) {
    pf_bytes name = {0};
    pinfeed_status status = PINFEED_OK;
    for (size_t i = 0; i < count && status == PINFEED_OK; i++)
        status = source->ops->name_sample(source, (int64_t)i, &name)
                     ? pf_names_add(&s->names, name.data, name.size, error)
                     : PF_NO_MEMORY(error);
    free(name.data);
    return status;
}

/* A number is never cut: 001 to 009 are not 011 to 019. */
static void find_common_parts(side *s, bool by_own_name) {
    s->by_own_name = by_own_name;
    const char *first = name_at(s, 0);
    size_t length = strlen(first), shortest = length;
    s->start = s->end = length;
    for (size_t i = 1; i < s->names.count; i++) {
        const char *name = name_at(s, i);
        size_t size = strlen(name), start = 0, end = 0;
        while (start < s->start && name[start] == first[start])
            start++;
        while (end < PF_MIN(s->end, size) && name[size - 1 - end] == first[length - 1 - end])
            end++;
        s->start = start;
        s->end = end;
        shortest = PF_MIN(shortest, size);
    }
    while (s->start && is_digit(first[s->start - 1]))
        s->start--;
    s->end = PF_MIN(s->end, shortest - s->start);
    while (s->end && is_digit(first[length - s->end]))
        s->end--;
}

/* Fills the order up to *unpaired, which is the first sample with no partner, or the count. */
static pinfeed_status match(pairing *p, size_t *unpaired) {
    size_t length;
    int64_t key;
    pf_names_free(&p->keys);
    for (size_t i = p->count; i--;) {
        const char *text = key_at(&p->sides[1], i, &length);
        int64_t known = (int64_t)p->keys.count;
        PF_TRY(pf_names_intern_part(&p->keys, text, length, &key, p->error));
        p->next[i] = key < known ? p->heads[key] : -1;
        p->heads[key] = (int64_t)i;
    }
    int64_t known = (int64_t)p->keys.count;
    for (*unpaired = 0; *unpaired < p->count; ++*unpaired) {
        const char *text = key_at(&p->sides[0], *unpaired, &length);
        PF_TRY(pf_names_intern_part(&p->keys, text, length, &key, p->error));
        if (key >= known || p->heads[key] < 0)
            break;
        p->order[*unpaired] = p->heads[key];
        p->heads[key] = p->next[p->heads[key]];
    }
    return PINFEED_OK;
}

static pinfeed_status reorder(const pairing *p, pinfeed_source **source) {
    size_t in_place = 0;
    while (in_place < p->count && p->order[in_place] == (int64_t)in_place)
        in_place++;
    if (in_place == p->count)
        return PINFEED_OK;
    pinfeed_source *ordered;
    PF_TRY(pinfeed_source_subset(*source, p->order, p->count, &ordered, p->error));
    pinfeed_source_release(*source);
    *source = ordered;
    return PINFEED_OK;
}

static pinfeed_status pair(pairing *p, pf_named first, pf_named second, pinfeed_source **source,
                           pf_warnings *warnings) {
    PF_TRY(read_names(&p->sides[0], first.source, p->count, p->error));
    PF_TRY(read_names(&p->sides[1], second.source, p->count, p->error));
    size_t unpaired = 0;
    for (int by_own_name = 0; by_own_name < 2; by_own_name++) {
        PF_TRY(pf_progress_check(p->error));
        find_common_parts(&p->sides[0], by_own_name);
        find_common_parts(&p->sides[1], by_own_name);
        PF_TRY(match(p, &unpaired));
        if (unpaired == p->count)
            return reorder(p, source);
    }
    return pf_warn(warnings, p->error,
                   "%s and %s are paired in their order, but their names are unlike: %s gets %s; "
                   "unless that is meant, name them alike or give a list of the pairs",
                   first.path, second.path, pf_names_at(&p->sides[0].names, unpaired),
                   pf_names_at(&p->sides[1].names, unpaired));
}

pinfeed_status pf_pair_by_name(pf_named first, pf_named second, pinfeed_source **second_source,
                               pf_warnings *warnings, pinfeed_error *error) {
    size_t count = (size_t)first.source->length;
    if (count < 2 || second.source->length != first.source->length)
        return PINFEED_OK;
    int64_t *room = calloc(count, 3 * sizeof *room);
    if (!room)
        return PF_NO_MEMORY(error);
    pairing p = {.count = count,
                 .order = room,
                 .heads = room + count,
                 .next = room + 2 * count,
                 .error = error};
    pinfeed_status status = pair(&p, first, second, second_source, warnings);
    pf_names_free(&p.sides[0].names);
    pf_names_free(&p.sides[1].names);
    pf_names_free(&p.keys);
    free(room);
    return status;
}
