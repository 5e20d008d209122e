/* Chains of ops for tests and fuzzers. */
#ifndef TESTS_SUPPORT_CHAINS_H
#define TESTS_SUPPORT_CHAINS_H

#include "api/registry.h"
#include "pipeline/run.h"

#include <stdlib.h>

typedef struct written_op {
    const char *name;
    const char *arguments[3][2]; /* a name and a value each */
} written_op;

/* It aborts on any failure. */
static inline void add_op(pf_chain *chain, written_op written) {
    const pf_op *op;
    for (size_t i = 0; strcmp((op = pf_op_at(i))->info.name, written.name) != 0;)
        i++;
    pinfeed_settings *settings;
    pinfeed_error problem;
    bool failed =
        pinfeed_settings_create_for(op->info.options, op->info.option_count, &settings, NULL);
    for (size_t i = 0; i < PF_COUNT(written.arguments) && written.arguments[i][0]; i++)
        failed |= pinfeed_settings_set(settings, written.arguments[i][0], written.arguments[i][1],
                                       NULL) != PINFEED_OK;
    if (failed || pf_chain_add(chain, op, settings, &problem) != PINFEED_OK)
        abort();
    pinfeed_settings_destroy(settings);
}

#endif
