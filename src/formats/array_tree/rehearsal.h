/* Files are opened one after the other, since each adds to the genes and categories so far. From a
 * server, each takes dozens of round trips. So they are first opened side by side and thrown away,
 * which leaves their metadata in the disk cache. */
#ifndef PF_ARRAY_TREE_REHEARSAL_H
#define PF_ARRAY_TREE_REHEARSAL_H

#include "formats/array_tree/cells.h"

/* The files and fields must be chosen. It fails only if the call is cancelled. */
pinfeed_status pf_rehearse_opening(const pf_cells *cells, uint64_t budget, pinfeed_error *error);

#endif
