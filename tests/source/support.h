/* Reading a source without a loader, and files to read. */
#ifndef TESTS_SOURCE_SUPPORT_H
#define TESTS_SOURCE_SUPPORT_H

#include "source/source.h"
#include "support/check.h"

/* Reads one field of the samples into `rows`, which is zeroed first. A ragged row is packed at the
 * start of the room for the largest; a CSR row becomes float32. */
pinfeed_status read_samples(pinfeed_source *source, const char *name, const int64_t *indices,
                            size_t count, void *rows, pinfeed_error *problem);
#define read_field(...) read_samples(__VA_ARGS__, &error)

/* One scalar of an int64 field. */
int64_t read_number(pinfeed_source *source, const char *name, int64_t index);

uint64_t fingerprint_of(pinfeed_source *source);

/* The number of the first bad sample, or -1.  */
int64_t first_bad_sample(pinfeed_source *source, pinfeed_error *problem);

/* CMocka's setup and teardown: the test runs inside an empty folder. */
int enter_folder(void **state);
int leave_folder(void **state);
#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_folder, leave_folder)

void write_file(const char *path, const void *bytes, size_t size);
/* A header of 128 bytes, then the data. */
void write_npy(const char *path, const char *descr, const char *fortran_order, const char *shape,
               const void *data, size_t size);
void write_number(const char *path, int64_t number);

#endif
