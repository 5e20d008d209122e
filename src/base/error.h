/* Filling a pinfeed_error. Every function accepts NULL for it. */
#ifndef PF_BASE_ERROR_H
#define PF_BASE_ERROR_H

#include <pinfeed/core.h>

#include <errno.h>

#define PF_PRINTF(format_at, arguments_at) __attribute__((format(printf, format_at, arguments_at)))

void pf_error_set(pinfeed_error *error, pinfeed_status status, const char *format, ...)
    PF_PRINTF(3, 4);
/* Appends ": " and the text of an errno value. */
void pf_error_set_errno(pinfeed_error *error, pinfeed_status status, int code, const char *format,
                        ...) PF_PRINTF(4, 5);
/* Puts the text and ": " before the message. */
void pf_error_prefix(pinfeed_error *error, const char *format, ...) PF_PRINTF(2, 3);
void pf_error_append(pinfeed_error *error, const char *format, ...) PF_PRINTF(2, 3);
/* Returns the status of `from`. */
pinfeed_status pf_error_copy(pinfeed_error *error, const pinfeed_error *from);

/* For what a program's callback returned, after `error` was cleared: gives PINFEED_OK, or else a
 * failure with a message. */
pinfeed_status pf_callback_status(pinfeed_status status, pinfeed_error *error);
static inline pinfeed_error *pf_cleared(pinfeed_error *error) {
    error->message[0] = '\0';
    return error;
}

/* Cuts the user, password and query out of each URL in `text`. Every message passes through it. */
void pf_hide_credentials(char *text);

/* These yield the status. They are macros so that static analysis sees that it is not OK. */
#define PF_FAIL(error, status, ...) (pf_error_set(error, status, __VA_ARGS__), (status))
#define PF_FAIL_ERRNO(error, status, code, ...)                                                    \
    (pf_error_set_errno(error, status, code, __VA_ARGS__), (status))
#define PF_NO_MEMORY(error) PF_FAIL(error, PINFEED_ERROR_MEMORY, "out of memory")

/* The status for a file call's errno. What the process has run out of is no fault of the file. */
static inline pinfeed_status pf_io_status(int code) {
    return code == ENOMEM                     ? PINFEED_ERROR_MEMORY
           : code == EMFILE || code == ENFILE ? PINFEED_ERROR_SYSTEM
                                              : PINFEED_ERROR_IO;
}

/* Returns from the calling function unless the call gives PINFEED_OK. */
#define PF_TRY(call)                                                                               \
    do {                                                                                           \
        pinfeed_status pf_try_status = (call);                                                     \
        if (pf_try_status != PINFEED_OK)                                                           \
            return pf_try_status;                                                                  \
    } while (0)

/* A size for a message, as in "1.5 GiB": pf_size_text(bytes).text */
typedef struct pf_size_string {
    char text[24];
} pf_size_string;
pf_size_string pf_size_text(uint64_t bytes);

#endif
