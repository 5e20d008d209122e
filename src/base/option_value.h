/* The value of one option. A value that these functions have made is one that its schema allows. */
#ifndef PF_BASE_OPTION_VALUE_H
#define PF_BASE_OPTION_VALUE_H

#include <pinfeed/options.h>

/* A zeroed one is empty. */
typedef struct pf_option_value {
    uint64_t whole;
    double *numbers;
    size_t number_count;
    char **texts;
    size_t text_count;
} pf_option_value;

void pf_option_value_free(pf_option_value *value);

/* These add to `value`. Free it after a failure too. */
pinfeed_status pf_option_parse(const pinfeed_option *option, const char *text,
                               pf_option_value *value, pinfeed_error *error);
pinfeed_status pf_option_take_numbers(const pinfeed_option *option, const double *numbers,
                                      size_t count, pf_option_value *value, pinfeed_error *error);
pinfeed_status pf_option_value_copy(const pf_option_value *from, pf_option_value *value,
                                    pinfeed_error *error);
pinfeed_status pf_option_take_texts(const pinfeed_option *option, const char *const *texts,
                                    size_t count, pf_option_value *value, pinfeed_error *error);

#endif
