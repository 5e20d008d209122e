#include "source/classes.h"

#include "base/error.h"
#include "base/random.h"

#include <stdlib.h>
#include <string.h>

/* `table` is open-addressed and never full. It holds a code plus one, or zero. */
static int64_t code_of(pf_classes *classes, size_t *table, size_t slots, const char *name) {
    size_t at = pf_hash_text(0, name) % slots;
    while (table[at] && strcmp(classes->names[table[at] - 1], name) != 0)
        at = (at + 1) % slots;
    if (!table[at]) {
        classes->names[classes->count++] = name;
        table[at] = classes->count;
    }
    return (int64_t)table[at] - 1;
}

pinfeed_status pf_classes_merge(pf_classes *classes, const pinfeed_field *const *fields,
                                size_t count, pinfeed_error *error) {
    size_t room = 1;
    for (size_t i = 0; i < count; i++)
        room += fields[i]->class_count;
    *classes = (pf_classes){.names = calloc(room, sizeof *classes->names),
                            .recodings = calloc(count + 1, sizeof *classes->recodings),
                            .codes = calloc(room, sizeof *classes->codes)};
    size_t slots = 2 * room, *table = calloc(slots, sizeof *table);
    if (!classes->names || !classes->recodings || !classes->codes || !table) {
        free(table);
        return PF_NO_MEMORY(error);
    }
    int64_t *codes = classes->codes;
    for (size_t i = 0; i < count; i++) {
        for (size_t code = 0; code < fields[i]->class_count; code++)
            codes[code] = code_of(classes, table, slots, fields[i]->class_names[code]);
        classes->recodings[i] = (pf_recoding){codes, fields[i]->class_count};
        codes += fields[i]->class_count;
    }
    free(table);
    return PINFEED_OK;
}

void pf_classes_end(pf_classes *classes) {
    free(classes->names);
    free(classes->recodings);
    free(classes->codes);
}

static void recode_put(pf_sink *sink, uint32_t row, const void *bytes) {
    pf_recoding_sink *self = (pf_recoding_sink *)sink;
    int64_t code;
    memcpy(&code, bytes, sizeof code);
    if (code >= (int64_t)self->recoding.count)
        self->met_unnamed_code = true;
    else if (code >= 0)
        code = self->recoding.codes[code];
    self->next->put(self->next, row, &code);
}

static void recode_gather(pf_sink *sink, const void *base, size_t stride, const pf_sample *samples,
                          size_t count) {
    for (size_t i = 0; i < count; i++)
        recode_put(sink, samples[i].row, (const char *)base + (size_t)samples[i].index * stride);
}

static void *recode_open(pf_sink *sink, uint32_t row, uint32_t height, uint32_t width) {
    (void)row, (void)height, (void)width;
    return &((pf_recoding_sink *)sink)->open_row;
}

static void recode_close(pf_sink *sink, uint32_t row) {
    recode_put(sink, row, &((pf_recoding_sink *)sink)->open_row);
}

void pf_recoding_sink_init(pf_recoding_sink *sink, pf_sink *next, pf_recoding recoding) {
    *sink = (pf_recoding_sink){.base = {.put = recode_put,
                                        .gather = recode_gather,
                                        .open = recode_open,
                                        .close = recode_close},
                               .next = next,
                               .recoding = recoding};
}
