#include "failure.h"

#include "flags.h"

#include <stdarg.h>

void complain(const char *format, ...) {
    long_text message;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message.text, sizeof message.text, format, arguments);
    va_end(arguments);
    fputs("pinfeed: ", stderr);
    text_print(stderr, respell(message.text).text);
    fputc('\n', stderr);
}
