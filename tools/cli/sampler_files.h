/* The arrays behind --subset and --weights, checked against a dataset of `samples`. The caller
 * frees the result, also after a failure. */
#ifndef CLI_SAMPLER_FILES_H
#define CLI_SAMPLER_FILES_H

#include <stddef.h>
#include <stdint.h>

int read_subset(const char *input, int64_t samples, int64_t **indices, size_t *count);
int read_weights(const char *input, int64_t samples, double **weights, size_t *count);

#endif
