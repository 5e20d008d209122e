/* CMocka, with assertions for statuses. */
#ifndef TESTS_SUPPORT_CHECK_H
#define TESTS_SUPPORT_CHECK_H

#include <pinfeed/pinfeed.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* meson's status for a skipped test program. */
enum { EXIT_SKIPPED = 77 };

/* Pass &error to the call under test. */
static _Thread_local pinfeed_error error __attribute__((unused));

/* CMocka's failure jumps away; abort() only tells static analysis so. */
#define fail_now(...)                                                                              \
    do {                                                                                           \
        fail_msg(__VA_ARGS__);                                                                     \
        abort();                                                                                   \
    } while (0)

#define require(condition)                                                                         \
    do {                                                                                           \
        if (!(condition))                                                                          \
            fail_now("%s", #condition);                                                            \
    } while (0)

#define assert_ok(call)                                                                            \
    do {                                                                                           \
        pinfeed_status checked = (call);                                                           \
        if (checked != PINFEED_OK)                                                                 \
            fail_now("%s: %s", pinfeed_status_name(checked), error.message);                       \
    } while (0)

/* The call gives `expected`, with `text` in its message. */
#define assert_fails(call, expected, text)                                                         \
    do {                                                                                           \
        error.message[0] = '\0';                                                                   \
        pinfeed_status checked = (call);                                                           \
        if (checked != (expected) || !strstr(error.message, text))                                 \
            fail_now("wanted %s with \"%s\", got %s: %s", pinfeed_status_name(expected), text,     \
                     pinfeed_status_name(checked), error.message);                                 \
    } while (0)

#define TEST(name) static void name(void **state __attribute__((unused)))

#endif
