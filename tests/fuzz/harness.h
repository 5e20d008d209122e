/* Opens a fuzzer's bytes as a source and reads its samples. A broken contract aborts. */
#ifndef TESTS_FUZZ_HARNESS_H
#define TESTS_FUZZ_HARNESS_H

#include "formats/format.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* From memory, through one format. `settings` may be NULL. */
void fuzz_format(const pf_format *format, const char *member, const pinfeed_settings *settings,
                 const uint8_t *data, size_t size);

/* From a temporary file, through pinfeed_source_open(). `options` may be NULL. */
void fuzz_file(const pinfeed_source_options *options, const uint8_t *data, size_t size);

/* The same for a member, with options as pairs of a name and a value, and then NULL. */
void fuzz_member(const char *member, const char *const *options, const uint8_t *data, size_t size);

/* Reads the first and last samples and the fingerprint, then releases the source. */
void fuzz_source(pinfeed_source *source);

#endif
