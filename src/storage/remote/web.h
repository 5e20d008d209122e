/* The storage of a web server, which http:// and https:// share. */
#ifndef PF_STORAGE_REMOTE_WEB_H
#define PF_STORAGE_REMOTE_WEB_H

#include "storage/remote/remote.h"

extern const pinfeed_option pf_web_options[2];

pinfeed_status pf_web_connect(void *user, const pinfeed_settings *settings, void **out,
                              pinfeed_error *error);
void pf_web_disconnect(void *user);
pinfeed_status pf_web_admit(void *user, char *input, size_t capacity, pinfeed_error *error);
pinfeed_status pf_web_stat(void *user, const char *path, pinfeed_path_info *info,
                           pinfeed_error *error);
pinfeed_status pf_web_list(void *user, const char *folder, pinfeed_visit_entry *visit,
                           void *listing, pinfeed_error *error);

#define PF_WEB_STORAGE(name)                                                                       \
    {                                                                                              \
        .struct_size = sizeof(pinfeed_storage), .scheme = (name), .options = pf_web_options,       \
        .option_count = sizeof pf_web_options / sizeof *pf_web_options, .connect = pf_web_connect, \
        .disconnect = pf_web_disconnect, .admit = pf_web_admit, .stat = pf_web_stat,               \
        .list = pf_web_list, .open = pf_remote_open, .close = pf_remote_close,                     \
        .read = pf_remote_read                                                                     \
    }

#endif
