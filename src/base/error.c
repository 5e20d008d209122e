#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void cut_out(char *from, const char *to) {
    memmove(from, to, strlen(to) + 1);
}

/* A password with a raw slash in it, or one that was cut short, looks like a port that is not one.
 */
static void hide_user(char *host, bool is_web) {
    size_t length = strcspn(host, "/ ");
    char *at = memrchr(host, '@', length), *colon = memchr(host, ':', length);
    if (!at && colon && *host != '[' &&
        !strchr("/ :;,)'?", colon[1 + strspn(colon + 1, "0123456789")])) {
        at = memrchr(host, '@', strcspn(host, " "));
        if (!at && is_web)
            cut_out(colon, host + strcspn(host, " "));
    }
    if (at)
        cut_out(host, at + 1);
}

void pf_hide_credentials(char *text) {
    for (char *url = text; (url = strstr(url, "://"));) {
        bool is_web = (url - text >= 4 && !strncasecmp(url - 4, "http", 4)) ||
                      (url - text >= 5 && !strncasecmp(url - 5, "https", 5));
        hide_user(url += 3, is_web);
        const char *next = strstr(url, "://");
        for (char *mark = strchr(url, '?'); mark && (!next || mark < next);
             mark = strchr(mark + 1, '?')) {
            size_t length = strcspn(mark, " ");
            while (strchr(":;,)'", mark[length - 1]))
                length--;
            if (length > 1 && (is_web || memchr(mark, '=', length))) {
                cut_out(mark, mark + length);
                break;
            }
        }
    }
}

static void append(pinfeed_error *error, const char *format, va_list arguments) PF_PRINTF(2, 0);

static void append(pinfeed_error *error, const char *format, va_list arguments) {
    size_t used = strnlen(error->message, sizeof error->message - 1);
    vsnprintf(error->message + used, sizeof error->message - used, format, arguments);
    pf_hide_credentials(error->message);
}

#define APPEND_ARGUMENTS(error, format)                                                            \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        append(error, format, arguments);                                                          \
        va_end(arguments);                                                                         \
    } while (0)

void pf_error_set(pinfeed_error *error, pinfeed_status status, const char *format, ...) {
    if (!error)
        return;
    error->status = status;
    error->message[0] = '\0';
    APPEND_ARGUMENTS(error, format);
}

void pf_error_set_errno(pinfeed_error *error, pinfeed_status status, int code, const char *format,
                        ...) {
    if (!error)
        return;
    error->status = status;
    error->message[0] = '\0';
    APPEND_ARGUMENTS(error, format);
    pf_error_append(error, ": %s", strerror(code));
}

void pf_error_prefix(pinfeed_error *error, const char *format, ...) {
    if (!error)
        return;
    pinfeed_error cause = *error;
    cause.message[sizeof cause.message - 1] = '\0';
    error->message[0] = '\0';
    APPEND_ARGUMENTS(error, format);
    pf_error_append(error, ": %s", cause.message);
}

void pf_error_append(pinfeed_error *error, const char *format, ...) {
    if (error)
        APPEND_ARGUMENTS(error, format);
}

pinfeed_status pf_error_copy(pinfeed_error *error, const pinfeed_error *from) {
    if (error && error != from)
        *error = *from;
    return from->status;
}

pinfeed_status pf_callback_status(pinfeed_status status, pinfeed_error *error) {
    if (status == PINFEED_OK)
        return status;
    error->message[sizeof error->message - 1] = '\0';
    if (!error->message[0])
        pf_error_append(error, "the callback returned status %d (%s) and no message", (int)status,
                        pinfeed_status_name(status));
    error->status = status < 0 ? status : PINFEED_ERROR_DATA;
    return error->status;
}

pf_size_string pf_size_text(uint64_t bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double value = (double)bytes;
    size_t unit = 0;
    for (; value >= 1024; unit++)
        value /= 1024;
    pf_size_string size;
    snprintf(size.text, sizeof size.text, "%.*f %s", unit ? 1 : 0, value, units[unit]);
    return size;
}

const char *pinfeed_status_name(pinfeed_status status) {
    switch (status) {
    case PINFEED_OK: return "ok";
    case PINFEED_END: return "end";
    case PINFEED_TIMEOUT: return "timeout";
    case PINFEED_CANCELLED: return "cancelled";
    case PINFEED_ERROR_ARGUMENT: return "argument";
    case PINFEED_ERROR_IO: return "io";
    case PINFEED_ERROR_DATA: return "data";
    case PINFEED_ERROR_UNSUPPORTED: return "unsupported";
    case PINFEED_ERROR_MEMORY: return "memory";
    case PINFEED_ERROR_DEVICE: return "device";
    case PINFEED_ERROR_USAGE: return "usage";
    case PINFEED_ERROR_SYSTEM: return "system";
    }
    return "unknown";
}
