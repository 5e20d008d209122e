#include "text.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/ioctl.h>

uint32_t text_next(const char **text) {
    static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)(*text)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return TEXT_INVALID;
    int more = bytes[0] >= 0xf0 ? 3 : bytes[0] >= 0xe0 ? 2 : 1;
    uint32_t character = bytes[0] & (0x3fu >> more);
    for (int i = 1; i <= more; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return TEXT_INVALID;
        character = character << 6 | (bytes[i] & 0x3f);
    }
    if (character < smallest[more] || character > 0x10ffff ||
        (character >= 0xd800 && character <= 0xdfff))
        return TEXT_INVALID;
    *text += more;
    return character;
}

bool text_is_control(uint32_t character) {
    return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

/* Prints up to `end`, and returns how many characters that was. */
static int print_span(FILE *out, const char *text, const char *end) {
    int count = 0;
    for (; text < end; count++) {
        const char *start = text;
        uint32_t character = text_next(&text);
        if (character == TEXT_INVALID || text_is_control(character))
            fputc('?', out);
        else
            fwrite(start, 1, (size_t)(text - start), out);
    }
    return count;
}

void text_print(FILE *out, const char *text) {
    print_span(out, text, text + strlen(text));
}

void text_print_padded(FILE *out, const char *text, int width) {
    for (int used = print_span(out, text, text + strlen(text)); used < width; used++)
        fputc(' ', out);
}

void text_print_wrapped(FILE *out, const char *text, int column, int width) {
    int at = column;
    while (*text) {
        int length = (int)strcspn(text, " ");
        if (at > column && at + 1 + length > width) {
            fprintf(out, "\n%*s", column, "");
            at = column;
        } else if (at > column) {
            fputc(' ', out);
            at++;
        }
        at += print_span(out, text, text + length);
        text += length;
        text += strspn(text, " ");
    }
    fputc('\n', out);
}

void text_print_paragraph(FILE *out, const char *text, int column) {
    struct winsize terminal;
    if (ioctl(fileno(out), TIOCGWINSZ, &terminal) == 0 && terminal.ws_col >= column + 20) {
        text_print_wrapped(out, text, column, terminal.ws_col);
    } else {
        text_print(out, text);
        fputc('\n', out);
    }
}

void text_print_xml(FILE *out, const char *text) {
    while (*text) {
        const char *start = text;
        uint32_t character = text_next(&text);
        if (character < 0x80 && strchr("<>&\"'\n\t", (int)character))
            fprintf(out, "&#%" PRIu32 ";", character);
        else if (text_is_control(character) || (character >= TEXT_INVALID && character <= 0xffff))
            fputc('?', out);
        else
            fwrite(start, 1, (size_t)(text - start), out);
    }
}

int text_quotable_length(const char *word) {
    return (int)strcspn(word, ":");
}

int flush_output(void) {
    static int first_failure;
    if (fflush(stdout) != 0 && !first_failure)
        first_failure = errno;
    return first_failure || !ferror(stdout) ? first_failure : EIO;
}

short_text size_text(uint64_t bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = bytes ? (size_t)(63 - __builtin_clzll(bytes)) / 10 : 0;
    short_text out;
    snprintf(out.text, sizeof out.text, "%.*f %s", unit ? 1 : 0,
             (double)bytes / (double)((uint64_t)1 << 10 * unit), units[unit]);
    return out;
}

short_text count_text(uint64_t count) {
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    short_text out = {""};
    char *next = out.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    return out;
}

short_text seconds_text(double seconds) {
    short_text out;
    if (seconds < 1)
        snprintf(out.text, sizeof out.text, "%.1f ms", seconds * 1e3);
    else if (seconds < 120)
        snprintf(out.text, sizeof out.text, "%.2f s", seconds);
    else if (seconds < 7200)
        snprintf(out.text, sizeof out.text, "%.1f min", seconds / 60);
    else
        snprintf(out.text, sizeof out.text, "%.1f h", seconds / 3600);
    return out;
}
