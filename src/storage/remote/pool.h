/* The process's connections. Each costs some descriptors, so their number follows the limit on
 * those. They are closed once the last user has left. Safe on any thread, and after fork(). */
#ifndef PF_STORAGE_REMOTE_POOL_H
#define PF_STORAGE_REMOTE_POOL_H

#include "storage/remote/connection.h"

void pf_connections_join(void);
void pf_connections_leave(void);

/* Waits while all are in use, as pf_wait_check() allows. Hold only one at a time. */
pinfeed_status pf_connections_take(pf_connection **out, pinfeed_error *error);
void pf_connections_give_back(pf_connection *connection);
/* A server with few workers may serve no new connection until it has got an idle one back. */
void pf_connections_close_idle(void);

#endif
