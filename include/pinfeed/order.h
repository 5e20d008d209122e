/* A loader's order without a loader, for samples that the program holds itself.
 *
 * Only pinfeed_order_follow_state() changes an order. Any thread may use the other calls. */
#ifndef PINFEED_ORDER_H
#define PINFEED_ORDER_H

#include <pinfeed/core.h>
#include <pinfeed/loader.h>
#include <pinfeed/options.h>
#include <pinfeed/state.h>

PINFEED_BEGIN_DECLS

typedef struct pinfeed_order pinfeed_order;

/* The order that a loader with these options gives a source of `samples` samples. It copies what it
 * needs of `options`, which may be NULL. A sampler's `balance` is refused, since it reads data. */
PINFEED_API pinfeed_status pinfeed_order_create(int64_t samples,
                                                const pinfeed_loader_options *options,
                                                pinfeed_order **out, pinfeed_error *error);
/* The same, with options by name, from pinfeed_settings_create(). `settings` may be NULL. */
PINFEED_API pinfeed_status pinfeed_order_create_with(int64_t samples,
                                                     const pinfeed_settings *settings,
                                                     pinfeed_order **out, pinfeed_error *error);
PINFEED_API void pinfeed_order_destroy(pinfeed_order *order);

/* As the members of pinfeed_loader_info with these names. */
PINFEED_API int64_t pinfeed_order_epoch_samples(const pinfeed_order *order);
PINFEED_API int64_t pinfeed_order_epoch_batches(const pinfeed_order *order);

/* This rank's batch of one step. */
typedef struct pinfeed_step {
    uint32_t struct_size;
    uint32_t rows;    /* padding included */
    uint32_t samples; /* the rows that are not padding, which come first */
    uint32_t reserved;
    uint64_t end; /* the next step's position */
} pinfeed_step;

/* Describes the step at `position` of `epoch` in `step`, whose struct_size the caller has set, or
 * returns PINFEED_END. `indices`, unless it is NULL, receives each row's sample: it needs room for
 * step->rows of them, which is at most the batch size. */
PINFEED_API pinfeed_status pinfeed_order_step(const pinfeed_order *order, uint64_t epoch,
                                              uint64_t position, pinfeed_step *step,
                                              int64_t *indices, pinfeed_error *error);

/* The same for a loader's own order, which may depend on its data, as a mixture's does. It neither
 * starts nor moves the loader, and follows the loader's threading rule. */
PINFEED_API pinfeed_status pinfeed_loader_step(const pinfeed_loader *loader, uint64_t epoch,
                                               uint64_t position, pinfeed_step *step,
                                               int64_t *indices, pinfeed_error *error);

/* The state at the start of epoch 0; set its epoch and position before you save it. Of the data, it
 * knows only the length. */
PINFEED_API pinfeed_status pinfeed_order_get_state(const pinfeed_order *order, pinfeed_state *state,
                                                   pinfeed_error *error);
/* Refuses the state of another length, another seed or another order, and changes nothing then.
 * Otherwise the order takes on the state's `short_last_window`. */
PINFEED_API pinfeed_status pinfeed_order_follow_state(pinfeed_order *order,
                                                      const pinfeed_state *state,
                                                      pinfeed_error *error);

PINFEED_END_DECLS

#endif
