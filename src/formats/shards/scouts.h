/* Threads that walk the headers of cold local shards ahead of the thread that indexes them.
 *
 * Each header tells where the next lies, so one walk waits for the disk once or twice a sample.
 * Scouts let those waits overlap. They only warm the page cache, so their failures do not matter.
 */
#ifndef PF_FORMATS_SHARDS_SCOUTS_H
#define PF_FORMATS_SHARDS_SCOUTS_H

#include "formats/format.h"

typedef struct pf_scouts pf_scouts;

/* For every shard but the first. NULL if none are needed or can be had. */
pf_scouts *pf_scouts_start(const pf_input *shards, size_t count);
/* Call it before the shards are closed. */
void pf_scouts_stop(pf_scouts *scouts);

#endif
