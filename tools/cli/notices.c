#include "notices.h"

#include "failure.h"
#include "flags.h"
#include "progress.h"

#include <stdlib.h>
#include <string.h>

static const char *kind_name(pinfeed_notice kind) {
    switch (kind) {
    case PINFEED_NOTICE_WARNING: return "warning";
    case PINFEED_NOTICE_SKIPPED: return "skipped";
    default: return "note";
    }
}

void notices_receive(void *user, pinfeed_notice kind, const char *message) {
    notice_log *log = user;
    char *copy = log->count < sizeof log->kept / sizeof log->kept[0] ? strdup(message) : NULL;
    if (copy) {
        log->kept[log->count].kind = kind;
        log->kept[log->count++].message = copy;
    }
    if (kind != PINFEED_NOTICE_INFO || !copy) {
        progress_erase();
        complain("%s: %s", kind_name(kind), message);
    }
}

void notices_take_warnings(notice_log *log, pinfeed_source *source) {
    for (const char *message; (message = pinfeed_source_take_warning(source));)
        notices_receive(log, PINFEED_NOTICE_WARNING, message);
}

void notices_print_notes(const notice_log *log) {
    for (size_t i = 0; i < log->count; i++)
        if (log->kept[i].kind == PINFEED_NOTICE_INFO)
            complain("note: %s", log->kept[i].message);
}

void notices_write_json(const notice_log *log, json *out) {
    json_begin_array(out, "notices");
    for (size_t i = 0; i < log->count; i++) {
        json_begin_object(out, NULL);
        json_string(out, "kind", kind_name(log->kept[i].kind));
        json_string(out, "message", respell(log->kept[i].message).text);
        json_end_object(out);
    }
    json_end_array(out);
}

void notices_free(notice_log *log) {
    while (log->count > 0)
        free(log->kept[--log->count].message);
}
