/* The command's functions return an exit status: 0, or another after they have complained. */
#ifndef CLI_FAILURE_H
#define CLI_FAILURE_H

#include "text.h"

#include <pinfeed/core.h>

#include <stdlib.h>

enum { EXIT_USAGE = 2, EXIT_SIGNALLED = 128 };

/* One line on standard error, "pinfeed: ...", with options spelled as flags, and made safe for a
 * terminal. */
void complain(const char *format, ...) CLI_PRINTF(1, 2);

#define fail_usage(...) (complain(__VA_ARGS__), EXIT_USAGE)
#define fail_run(...) (complain(__VA_ARGS__), EXIT_FAILURE)
#define fail_memory() fail_run("out of memory")

/* Returns from the calling function unless the call gives 0. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        int try_status = (call);                                                                   \
        if (try_status != 0)                                                                       \
            return try_status;                                                                     \
    } while (0)

/* The exit status for a call into the library. */
static inline int checked(pinfeed_status status, const pinfeed_error *error) {
    if (status == PINFEED_OK)
        return 0;
    complain("%s", error->message);
    return status == PINFEED_ERROR_ARGUMENT ? EXIT_USAGE : EXIT_FAILURE;
}

#endif
