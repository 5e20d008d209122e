/* The storages, formats and ops: those that the program has registered, newest first, and then the
 * tables' own; but the table's ops come first. Entries are never removed, so any thread may look
 * while another adds. */
#ifndef PF_API_REGISTRY_H
#define PF_API_REGISTRY_H

#include "formats/format.h"
#include "ops/op.h"

/* Each gives NULL past the last. An entry that is added meanwhile makes another one come twice. */
const pinfeed_storage *pf_storage_at(size_t index);
const pf_format *pf_format_at(size_t index);
const pf_op *pf_op_at(size_t index);

/* The entry must last as long as the process. */
pinfeed_status pf_add_storage(const pinfeed_storage *storage, pinfeed_error *error);
pinfeed_status pf_add_format(const pf_format *format, pinfeed_error *error);
pinfeed_status pf_add_op(const pf_op *op, pinfeed_error *error);

/* Adds the options of every storage, format and codec, but for names that are there already. */
pinfeed_status pf_add_seam_options(pinfeed_settings *settings, pinfeed_error *error);

#endif
