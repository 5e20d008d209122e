/* The running sums of the members' weights, from which a draw picks one.
 *
 * Members of one weight share a class, and each keeps only its class's number. The sums are always
 * those of adding the weights one by one, in order, since saved state stands for their rounding.
 * Once it is summed, any thread may use it. */
#ifndef PF_ORDER_WEIGHTS_H
#define PF_ORDER_WEIGHTS_H

#include <pinfeed/core.h>

typedef struct pf_weights pf_weights;

/* For `members` members, in at most `budget` bytes. */
pinfeed_status pf_weights_create(uint64_t members, uint64_t budget, pf_weights **out,
                                 pinfeed_error *error);
void pf_weights_destroy(pf_weights *weights);

/* Either give each member its weight, in order... */
pinfeed_status pf_weights_add(pf_weights *weights, double weight, pinfeed_error *error);
/* ...or give each its label, and then make every label equally likely. */
pinfeed_status pf_weights_add_label(pf_weights *weights, int64_t label, pinfeed_error *error);
void pf_weights_balance(pf_weights *weights, bool negative_is_missing);

/* Ends the adding, and folds every running sum into *hash. */
pinfeed_status pf_weights_sum(pf_weights *weights, uint64_t *hash, pinfeed_error *error);
/* The first member whose running sum reaches `share` of the total, which is in (0, 1]. */
uint64_t pf_weights_pick(const pf_weights *weights, double share);

/* 0 for NULL. */
uint64_t pf_weights_held_bytes(const pf_weights *weights);

#endif
