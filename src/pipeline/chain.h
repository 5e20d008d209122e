/* A checked list of ops, which draws the actions for each image. A chain does not change once it is
 * built, so any thread may draw from it. */
#ifndef PF_PIPELINE_CHAIN_H
#define PF_PIPELINE_CHAIN_H

#include "base/bytes.h"
#include "ops/op.h"

/* It starts zeroed. */
typedef struct pf_chain {
    pf_bytes links;
    size_t count;
    size_t fixed_count; /* of the ops before the first random one */
} pf_chain;

/* `arguments` has the op's own schema. */
pinfeed_status pf_chain_add(pf_chain *chain, const pf_op *op, const pinfeed_settings *arguments,
                            pinfeed_error *error);
/* Where to add the members of the group that was added last. It needs at least one. */
pf_chain *pf_chain_last_members(pf_chain *chain);
void pf_chain_clear(pf_chain *chain);

/* 0x0 if it depends on the image. */
pf_extent pf_chain_fixed_size(const pf_chain *chain);
bool pf_chain_keeps_size(const pf_chain *chain);
/* Fails if an op cannot take such pixels, whatever it draws. Else *type becomes the output's. */
pinfeed_status pf_chain_check_type(const pf_chain *chain, pf_pixel_type *type,
                                   pinfeed_error *error);
/* The most that a decoder may reduce by, and still leave `margin` times the pixels that the first
 * op needs each way. It does not depend on chance. */
uint8_t pf_chain_reduction(const pf_chain *chain, pf_extent upright, int64_t margin);

typedef enum pf_chain_part {
    PF_ALL_OPS,
    PF_FIXED_OPS, /* whose result is the same in every epoch */
    PF_REMAINING_OPS
} pf_chain_part;

/* `input` is the upright image, of a type that has been checked. */
pinfeed_status pf_chain_draw(const pf_chain *chain, pf_chain_part part, pf_form input, uint64_t key,
                             pf_actions *actions, pinfeed_error *error);
/* The size that an image comes out at. It fails wherever a run would, but for lack of memory. */
pinfeed_status pf_chain_measure(const pf_chain *chain, pf_chain_part part, pf_extent upright,
                                pf_pixel_type type, pf_extent *output, pinfeed_error *error);

#endif
