/* A job that a test program takes from its arguments: inputs, and options as --NAME=VALUE. */
#ifndef TESTS_FAULTS_JOB_H
#define TESTS_FAULTS_JOB_H

#include "support/check.h"

enum { JOB_MOST_WORDS = 32 };

typedef struct job {
    const char *inputs[JOB_MOST_WORDS];
    size_t input_count;
    const char *names[JOB_MOST_WORDS];
    const char *values[JOB_MOST_WORDS];
    size_t option_count;
} job;

/* Keeps the word, and may write to it. False for a flag without a value, which is the caller's. */
bool job_add(job *self, char *word);
/* The caller destroys the settings, even after a failure. */
pinfeed_status job_settings(const job *self, pinfeed_settings **out, pinfeed_error *problem);

/* Makes every table file read as one of six rows, whose groups claim to be too large to keep. */
void use_mock_tables(void);

/* Folds a batch's samples, and the bytes that its fields have on the device, into `hash`. */
pinfeed_status hash_batch(const pinfeed_batch *batch, uint64_t *hash, pinfeed_error *problem);

#endif
