#include "failure.h"

#include "flags.h"

#include <stdarg.h>

void complain(const char *format, ...) {
    long_text message;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message.text, sizeof message.text, format, arguments);
    va_end(arguments);
    text_print_paragraph(stderr, respell(message.text).text, fprintf(stderr, "pinfeed: "));
}
