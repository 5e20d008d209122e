/* Ops by their names, and as users write them. */
#ifndef PF_API_OPS_H
#define PF_API_OPS_H

#include "pipeline/chain.h"

/* The caller destroys *arguments, which have the op's schema. */
pinfeed_status pf_find_op(const char *name, const pf_op **op, pinfeed_settings **arguments,
                          pinfeed_error *error);
/* NAME[:KEY=VALUE]..., where a list of ops is [OP;OP...]. */
pinfeed_status pf_add_written_op(pf_chain *chain, const char *written, pinfeed_error *error);

#endif
