/* A dataset whose every byte follows from its sample's number, and checks of batches against it. */
#ifndef TESTS_LOADER_FIXTURE_H
#define TESTS_LOADER_FIXTURE_H

#include "support/check.h"

#include <stdatomic.h>

/* "x" is uint8 of this shape, and "y" is the sample's number. */
enum { HEIGHT = 5, WIDTH = 7, CHANNELS = 3, ROW_BYTES = HEIGHT * WIDTH * CHANNELS };

uint8_t pixel(int64_t sample, size_t at);

/* What a callback source does besides. The test owns it, and may change it during a run. */
typedef struct behaviour {
    _Atomic int64_t bad_sample; /* this one fails, plus one; 0: none */
    _Atomic int sleep_us;
    atomic_bool blocked; /* reads wait while it is set */
    _Atomic int64_t reads;
    int64_t stream_length;
    int64_t streamed;
} behaviour;

/* At most 4,096 samples. */
pinfeed_source *array_source(int64_t length);
pinfeed_source *callback_source(int64_t length, behaviour *how);
pinfeed_source *stream_source(int64_t length, behaviour *how);
/* Row i has (1 + i % HEIGHT) x (1 + i % WIDTH) pixels. */
pinfeed_source *ragged_source(int64_t length);
/* Row i has ROW_BYTES columns, and stores pixel(i, column) where (i + column) % 5 is 0. */
pinfeed_source *sparse_source(int64_t length);

/* Normalises to float32 and puts the channels first. */
extern const pinfeed_transform normalising;

/* Takes over the source. */
pinfeed_loader *make_loader(pinfeed_source *source, const pinfeed_loader_options *options);
pinfeed_batch *next_batch(pinfeed_loader *loader);
void expect_end(pinfeed_loader *loader);

/* Reads a field back from the device, into memory that the caller frees. */
void *read_field(const pinfeed_batch *batch, const char *name);
/* Compares every byte on the device with the samples that the batch says it holds. It tells the
 * kind of source and the transform from the tensors. */
void check_batch(const pinfeed_batch *batch);
/* Checks and releases the rest of the epoch. Returns its rows; padding is written as -1. */
size_t run_epoch(pinfeed_loader *loader, int64_t *indices, size_t capacity);

size_t count_entries(const char *folder);
void sleep_ms(int milliseconds);

/* Opens $PINFEED_DEVICE for a test program's life, or exits with EXIT_SKIPPED. */
pinfeed_device *open_test_device(void);

#endif
