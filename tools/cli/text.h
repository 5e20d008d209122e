/* Printing text that came from data, drivers or the command line, and may hold any bytes. */
#ifndef CLI_TEXT_H
#define CLI_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define CLI_PRINTF(format_at, arguments_at) __attribute__((format(printf, format_at, arguments_at)))

enum { TEXT_INVALID = 0xfffd };

/* Decodes one character of a string that is not at its end, and steps past it. A byte that is not
 * UTF-8 gives TEXT_INVALID. */
uint32_t text_next(const char **text);
/* Whether a terminal would act on the character, or reorder text around it. */
bool text_is_control(uint32_t character);

/* For a terminal: control characters and invalid bytes become '?'. */
void text_print(FILE *out, const char *text);
/* The same, filled with spaces to `width` characters. */
void text_print_padded(FILE *out, const char *text, int width);
/* The same, as lines of at most `width` columns. The cursor stands at `column`, and later lines
 * are indented to it. It ends the last line. */
void text_print_wrapped(FILE *out, const char *text, int column, int width);
/* A paragraph that begins at `column`. Only a terminal gets it wrapped, so that grep finds it
 * whole. */
void text_print_paragraph(FILE *out, const char *text, int column);
/* For the content or an attribute of an XML element. */
void text_print_xml(FILE *out, const char *text);

/* How much of a misplaced word a message may quote: a URL's credentials follow its first colon. */
int text_quotable_length(const char *word);

/* Flushes standard output. Returns the errno of its first failure, now or earlier, or else 0. */
int flush_output(void);

/* For a message: size_text(bytes).text is as in "1.5 GiB", and count_text(n).text "1,234". */
typedef struct short_text {
    char text[32];
} short_text;
short_text size_text(uint64_t bytes);
short_text count_text(uint64_t count);
short_text seconds_text(double seconds);

#endif
