#include "ops/op.h"

#include <math.h>

enum { MOST_WEIGHTS = 64 };

static const pinfeed_option schema[] = {
    PF_MEMBERS_ARGUMENT,
    PINFEED_OPTION(REALS, "p", .max_count = MOST_WEIGHTS, .max = INFINITY,
                   .help = "a weight for each (default: all alike)"),
};

typedef struct weights {
    size_t count;
    double sums[MOST_WEIGHTS];
} weights;

static void configure(void *config, const pinfeed_settings *arguments) {
    weights *self = config;
    const double *given = pinfeed_settings_numbers(arguments, "p", &self->count);
    for (size_t i = 0; i < self->count; i++)
        self->sums[i] = given[i] + (i ? self->sums[i - 1] : 0);
}

static const char *problem(const pinfeed_settings *arguments) {
    weights given;
    configure(&given, arguments);
    size_t members;
    pinfeed_settings_texts(arguments, "transforms", &members);
    if (given.count && (given.count != members || given.sums[members - 1] <= 0))
        return "p needs one weight for each op, and not all of them zero";
    return NULL;
}

static pf_choice choose(const void *config, uint64_t key, size_t members) {
    const weights *self = config;
    pf_random random = {key};
    if (!self->count)
        return (pf_choice){pf_random_below(&random, members), 1};
    double point = (1 - pf_random_unit(&random)) * self->sums[members - 1];
    size_t member = 0;
    while (self->sums[member] < point)
        member++;
    return (pf_choice){member, 1};
}

const pf_op pf_random_choice_op = {
    .info = PF_OP_INFO("random-choice", "run one of some ops", schema),
    .config_bytes = sizeof(weights),
    .configure = configure,
    .problem = problem,
    .stream = 21,
    .choose = choose,
    .chooses_one = true,
};
