#include "order/mixture.h"

#include "base/random.h"

#include <math.h>
#include <string.h>

/* Fewer than a double has, so that 7,3 and 0.7,0.3 are the same weights. */
enum { SHARE_BITS = 48 };

/* The sources from `first` up to `end`. */
typedef struct range {
    size_t first, end;
} range;

static size_t middle_of(range sources) {
    return (sources.first + sources.end) / 2;
}

static double set_shares(pf_mixture *self, range sources) {
    size_t middle = middle_of(sources);
    if (middle == sources.first)
        return self->parts.weights[middle];
    double left = set_shares(self, (range){sources.first, middle});
    double right = set_shares(self, (range){middle, sources.end});
    double share = left + right > 0 ? fmin(left, right) / (left + right) : 0;
    self->shares[middle] = (uint64_t)(ldexp(share, SHARE_BITS) + 0.5) << (64 - SHARE_BITS);
    /* At one half, rounding must not decide the side. */
    self->right_is_lighter[middle] = right < left && self->shares[middle] < (uint64_t)1 << 63;
    self->fingerprint =
        pf_derive(self->fingerprint, self->shares[middle] | self->right_is_lighter[middle]);
    return left + right;
}

void pf_mixture_init(pf_mixture *self, const pf_mix_parts *parts, uint64_t key,
                     uint64_t epoch_samples) {
    *self = (pf_mixture){.parts = *parts, .key = key, .epoch_samples = epoch_samples};
    set_shares(self, (range){0, parts->count});
}

/* How many of the first `draws` go to the lighter side. Its sample number n is due at
 * (n + a random fraction) / share. If two fall due in one draw, the second takes the next, which a
 * share of at most one half leaves free. */
static uint64_t count_lighter(uint64_t share, uint64_t key, uint64_t draws) {
    __uint128_t owed = (__uint128_t)draws * share;
    uint64_t whole = (uint64_t)(owed >> 64), fraction = (uint64_t)owed;
    if (pf_mix(key + whole * PF_GOLDEN_GAMMA) >= fraction)
        return whole;
    bool must_wait =
        fraction < share && pf_mix(key + (whole - 1) * PF_GOLDEN_GAMMA) >= fraction - share;
    return whole + !must_wait;
}

static uint64_t count_left(const pf_mixture *self, size_t middle, uint64_t draws) {
    uint64_t lighter = count_lighter(self->shares[middle], pf_derive(self->key, middle), draws);
    return self->right_is_lighter[middle] ? draws - lighter : lighter;
}

/* Sets what each source gives in the first `draws` after the origin. */
static void count_each(const pf_mixture *self, range sources, uint64_t draws, uint64_t *counts) {
    size_t middle = middle_of(sources);
    if (middle == sources.first) {
        counts[middle] = draws;
        return;
    }
    uint64_t left = count_left(self, middle, draws);
    count_each(self, (range){sources.first, middle}, left, counts);
    count_each(self, (range){middle, sources.end}, draws - left, counts);
}

/* Turns a draw's number into one from the origin, unless it is before that. The origin itself may
 * be negative, once an epoch has been shortened. */
static bool count_from_origin(const pf_mixture *self, uint64_t *draw) {
    bool is_after = *draw - self->origin <= INT64_MAX;
    *draw -= is_after ? self->origin : 0;
    return is_after;
}

size_t pf_mixture_draw(const pf_mixture *self, uint64_t epoch, uint64_t position,
                       uint64_t *number) {
    uint64_t draw = epoch * self->epoch_samples + position;
    bool is_after = count_from_origin(self, &draw);
    range sources = {0, self->parts.count};
    for (size_t middle; (middle = middle_of(sources)) != sources.first;) {
        uint64_t left = count_left(self, middle, draw);
        if (count_left(self, middle, draw + 1) > left) {
            sources.end = middle;
            draw = left;
        } else {
            sources.first = middle;
            draw -= left;
        }
    }
    *number = draw + (is_after ? self->given[sources.first] : 0);
    return sources.first;
}

void pf_mixture_save(const pf_mixture *self, pinfeed_state *state) {
    state->version = PINFEED_STATE_VERSION_MIXTURE;
    state->mix_sources = self->parts.count;
    state->mix_epoch_samples = self->epoch_samples;
    state->mix_fingerprint = self->fingerprint;
    state->mix_draws = state->epoch * self->epoch_samples + state->position;
    bool is_after = count_from_origin(self, &state->mix_draws);
    state->mix_origin = is_after ? self->origin : 0;
    count_each(self, (range){0, self->parts.count}, state->mix_draws, state->mix_taken);
    for (size_t i = 0; is_after && i < self->parts.count; i++)
        state->mix_taken[i] += self->given[i];
}

/* It is `mix_draws`, unless the program has changed the state's epoch or position. */
static uint64_t draws_at_place(const pinfeed_state *state) {
    return state->epoch * state->mix_epoch_samples + state->position - state->mix_origin;
}

bool pf_mixture_can_follow(const pf_mixture *self, const pinfeed_state *state) {
    return state->mix_sources == self->parts.count &&
           (state->mix_fingerprint == self->fingerprint ||
            draws_at_place(state) == state->mix_draws);
}

void pf_mixture_follow(pf_mixture *self, const pinfeed_state *state) {
    self->origin = state->epoch * self->epoch_samples + state->position;
    memcpy(self->given, state->mix_taken, sizeof self->given);
    if (state->mix_fingerprint != self->fingerprint)
        return;
    /* The same weights keep their origin, so that the draws are those of an unbroken run. */
    uint64_t since[PINFEED_MIX_MAX_SOURCES] = {0};
    count_each(self, (range){0, self->parts.count}, state->mix_draws, since);
    self->origin -= draws_at_place(state);
    for (size_t i = 0; i < self->parts.count; i++)
        self->given[i] -= since[i];
}
