#include "source/classes.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

pinfeed_status pf_classes_merge(pf_classes *classes, const pinfeed_field *const *fields,
                                size_t count, pinfeed_error *error) {
    size_t room = 1;
    for (size_t i = 0; i < count; i++)
        room += fields[i]->class_count;
    *classes = (pf_classes){.recodings = calloc(count + 1, sizeof *classes->recodings),
                            .codes = calloc(room, sizeof *classes->codes)};
    if (!classes->recodings || !classes->codes)
        return PF_NO_MEMORY(error);
    int64_t *codes = classes->codes;
    for (size_t i = 0; i < count; i++) {
        for (size_t code = 0; code < fields[i]->class_count; code++)
            PF_TRY(
                pf_names_intern(&classes->set, fields[i]->class_names[code], &codes[code], error));
        classes->recodings[i] = (pf_recoding){codes, fields[i]->class_count};
        codes += fields[i]->class_count;
    }
    classes->names = pf_names_pointers(&classes->set);
    return classes->names ? PINFEED_OK : PF_NO_MEMORY(error);
}

void pf_classes_end(pf_classes *classes) {
    pf_names_free(&classes->set);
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

static void *recode_open(pf_sink *sink, uint32_t row, uint32_t height, uint32_t width) {
    (void)row, (void)height, (void)width;
    return &((pf_recoding_sink *)sink)->open_row;
}

static void recode_close(pf_sink *sink, uint32_t row) {
    recode_put(sink, row, &((pf_recoding_sink *)sink)->open_row);
}

void pf_recoding_sink_init(pf_recoding_sink *sink, pf_sink *next, pf_recoding recoding) {
    *sink = (pf_recoding_sink){.base = {.put = recode_put,
                                        .gather = pf_gather_by_putting,
                                        .open = recode_open,
                                        .close = recode_close},
                               .next = next,
                               .recoding = recoding};
}
