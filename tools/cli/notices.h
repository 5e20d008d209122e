/* What the library has to say besides errors. */
#ifndef CLI_NOTICES_H
#define CLI_NOTICES_H

#include "json.h"

#include <pinfeed/pinfeed.h>

/* The first so many. Later ones are only printed. */
typedef struct notice_log {
    struct {
        pinfeed_notice kind;
        char *message;
    } kept[256];
    size_t count;
} notice_log;

/* For pinfeed_loader_options.on_notice. Warnings and skipped samples are printed at once. Mere
 * notes wait for notices_print_notes(), so that a run that fails has one message. */
void notices_receive(void *user, pinfeed_notice kind, const char *message);
void notices_take_warnings(notice_log *log, pinfeed_source *source);
void notices_print_notes(const notice_log *log);
void notices_write_json(const notice_log *log, json *out);
void notices_free(notice_log *log);

#endif
