/* Ops by their names, and as users write them. */
#ifndef PF_API_OPS_H
#define PF_API_OPS_H

#include "pipeline/tail.h"

/* The caller destroys *arguments, which have the op's schema. */
pinfeed_status pf_find_op(const char *name, const pf_op **op, pinfeed_settings **arguments,
                          pinfeed_error *error);
/* NAME[:KEY=VALUE]..., where a list of ops is [OP;OP...]. It refuses one that follows the plan. */
pinfeed_status pf_add_written_op(pf_chain *chain, const char *written, pinfeed_error *error);
/* A list of them. Those that follow the plan go into `tail`, which the caller clears. */
pinfeed_status pf_add_written_ops(pf_chain *chain, pf_tail *tail, const char *const *written,
                                  size_t count, pinfeed_error *error);
/* If the option `op` has ops that follow the plan, replaces *source by one that carries them. */
pinfeed_status pf_add_tail(pinfeed_source **source, const pinfeed_settings *settings,
                           pinfeed_error *error);

#endif
