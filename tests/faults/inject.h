/* Makes the library's own calls to the system fail. The linker's --wrap routes them here. */
#ifndef TESTS_FAULTS_INJECT_H
#define TESTS_FAULTS_INJECT_H

#include <stdbool.h>

/* Fails the nth call from now, counting from 1, and with `lasting` all later ones. 0: none. */
void inject_at(long nth, bool lasting);
bool was_injected(void);
/* Whether every call that failed since inject_at() was for memory. */
bool only_memory_failed(void);

/* For calls that arrive another way: counts one, and sets errno to `code` if it is to fail. */
bool call_fails(int code);
/* Leaves only those. */
void spare_own_calls(void);

#endif
