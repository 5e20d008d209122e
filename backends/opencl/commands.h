/* Queues, copies and events. The functions with `void *` handles are slots of pinfeed_backend. */
#ifndef PF_OPENCL_COMMANDS_H
#define PF_OPENCL_COMMANDS_H

#include "api.h"

/* Waits for the event and releases it. Nothing else reports a failed command on every driver. */
pinfeed_status pf_cl_complete(cl_event event, pinfeed_error *error);
/* Flushes the event's queue, unless that is `except`. A user event has none. */
pinfeed_status pf_cl_flush_event(cl_event event, cl_command_queue except, pinfeed_error *error);
/* Before a command on `queue` waits for *after, which becomes NULL if there is no need. */
pinfeed_status pf_cl_prepare_wait(void *device, cl_command_queue queue, cl_event *after,
                                  pinfeed_error *error);

pinfeed_status pf_cl_create_queue(void *device, bool timed, void **queue, pinfeed_error *error);
void pf_cl_destroy_queue(void *device, void *queue);
pinfeed_status pf_cl_flush(void *device, void *queue, pinfeed_error *error);

pinfeed_status pf_cl_write(void *device, void *queue, void *buffer, size_t offset, const void *data,
                           size_t bytes, bool blocking, void **done, pinfeed_error *error);
pinfeed_status pf_cl_read(void *device, void *queue, void *buffer, size_t offset, void *data,
                          size_t bytes, pinfeed_error *error);

pinfeed_status pf_cl_poll_event(void *device, void *event, pinfeed_error *error);
void pf_cl_release_event(void *device, void *event);
void pf_cl_watch_event(void *device, void *event, pinfeed_waker *waker);
pinfeed_status pf_cl_import_event(void *device, void *event, pinfeed_error *error);
bool pf_cl_event_times(void *device, void *event, pinfeed_event_times *times);

#endif
