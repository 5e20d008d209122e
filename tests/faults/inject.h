/* Makes the library's own calls to the system fail. The linker's --wrap routes them here. */
#ifndef TESTS_FAULTS_INJECT_H
#define TESTS_FAULTS_INJECT_H

#include <stdbool.h>

/* Fails the nth call from now, counting from 1, and with `lasting` all later ones. 0: none. */
void inject_at(long nth, bool lasting);
bool was_injected(void);

#endif
