/* Makes the allocations of a shared library fail, by standing in for malloc() and its kin. */
#ifndef TESTS_FAULTS_INTERPOSE_H
#define TESTS_FAULTS_INTERPOSE_H

#include <stdbool.h>

/* From now on inject_at() counts the allocations of the loaded library whose file's name starts
 * with `name`, such as "libjpeg.", and nothing else. False if there is none. */
bool inject_into_library(const char *name);

#endif
