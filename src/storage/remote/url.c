#include "storage/remote/url.h"

#include "base/util.h"

#include <stdarg.h>
#include <stdio.h>

static bool is_one_of(char byte, const char *set) {
    return byte && strchr(set, byte);
}

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static char lower(char byte) {
    return byte >= 'A' && byte <= 'Z' ? (char)(byte | ' ') : byte;
}

static bool is_unreserved(char byte) {
    return is_digit(byte) || (lower(byte) >= 'a' && lower(byte) <= 'z') || is_one_of(byte, "-._~");
}

static bool same_text(pf_span a, pf_span b) {
    for (size_t i = 0; i < a.length && a.length == b.length; i++)
        if (lower(a.text[i]) != lower(b.text[i]))
            return false;
    return a.length == b.length;
}

bool pf_span_is(pf_span span, const char *text) {
    return same_text(span, pf_span_of(text));
}

bool pf_span_contains(pf_span span, const char *text) {
    return span.length && memmem(span.text, span.length, text, strlen(text));
}

pf_span pf_span_trim(pf_span span) {
    while (span.length && is_one_of(span.text[0], " \t\r\n"))
        span.text++, span.length--;
    while (span.length && is_one_of(span.text[span.length - 1], " \t\r\n"))
        span.length--;
    return span;
}

pf_span pf_span_cut(pf_span *rest, char separator) {
    const char *found = rest->length ? memchr(rest->text, separator, rest->length) : NULL;
    pf_span before = {rest->text, found ? (size_t)(found - rest->text) : rest->length};
    size_t taken = before.length + (found != NULL);
    if (taken)
        *rest = (pf_span){rest->text + taken, rest->length - taken};
    return before;
}

bool pf_span_number(pf_span span, uint64_t *number) {
    uint64_t value = 0;
    for (size_t i = 0; i < span.length; i++) {
        if (!is_digit(span.text[i]) || value > INT64_MAX / 10 - 1)
            return false;
        value = value * 10 + (uint64_t)(span.text[i] - '0');
    }
    if (span.length)
        *number = value;
    return span.length;
}

void pf_keep_word(char *word, size_t capacity, pf_span value, const char *forbidden) {
    for (size_t i = 0; i < value.length; i++)
        if (value.text[i] < ' ' || value.text[i] > '~' || strchr(forbidden, value.text[i]))
            return;
    if (value.length < capacity)
        *(char *)mempcpy(word, value.text, value.length) = '\0';
}

pf_string *pf_string_clear(pf_string *string) {
    string->length = 0;
    string->overflowed = false;
    string->text[0] = '\0';
    return string;
}

void pf_string_add(pf_string *string, const char *format, ...) {
    size_t room = sizeof string->text - string->length;
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(string->text + string->length, room, format, arguments);
    va_end(arguments);
    string->overflowed |= length >= room;
    string->length += PF_MIN(length, room - 1);
}

static void add_byte(pf_string *string, char byte) {
    if (string->length + 1 == sizeof string->text) {
        string->overflowed = true;
        return;
    }
    string->text[string->length++] = byte;
    string->text[string->length] = '\0';
}

pf_url pf_url_split(const char *text) {
    pf_url url = {.scheme = {text, strcspn(text, ":")}};
    const char *host = text + url.scheme.length;
    host += strncmp(host, "://", 3) ? 0 : 3;
    const char *path = host + strcspn(host, "/?#"), *end = path + strcspn(path, "?#");
    const char *at = memrchr(host, '@', (size_t)(path - host));
    url.user = (pf_span){host, at ? (size_t)(at - host) : 0};
    host = at ? at + 1 : host;
    url.host = (pf_span){host, (size_t)(path - host)};
    url.path = (pf_span){path, (size_t)(end - path)};
    url.query = *end == '?' ? (pf_span){end + 1, strcspn(end + 1, "#")} : (pf_span){end, 0};
    return url;
}

/* Leaves the host's name in *name. */
static bool read_port(const pf_url *url, pf_span *name, uint64_t *port) {
    pf_span rest = url->host;
    bool is_bracketed = rest.length && *rest.text == '[';
    *name = pf_span_cut(&rest, is_bracketed ? ']' : ':');
    *port = pf_span_is(url->scheme, "https") ? 443 : 80;
    if (is_bracketed && pf_span_cut(&rest, ':').length)
        return false;
    return !rest.length || (pf_span_number(rest, port) && *port <= UINT16_MAX);
}

bool pf_url_has_valid_host(const pf_url *url) {
    pf_span name;
    uint64_t port;
    return read_port(url, &name, &port) && name.length;
}

bool pf_url_same_origin(const pf_url *a, const pf_url *b) {
    pf_span names[2];
    uint64_t ports[2];
    return read_port(a, &names[0], &ports[0]) && read_port(b, &names[1], &ports[1]) &&
           ports[0] == ports[1] && same_text(names[0], names[1]) && same_text(a->scheme, b->scheme);
}

static int hex_value(char byte) {
    return is_digit(byte) ? byte - '0' : is_one_of(lower(byte), "abcdef") ? lower(byte) - 87 : -1;
}

int pf_url_escape_at(pf_span text, size_t at) {
    if (at + 2 >= text.length || text.text[at] != '%')
        return -1;
    int high = hex_value(text.text[at + 1]), low = hex_value(text.text[at + 2]);
    return high < 0 || low < 0 ? -1 : high * 16 + low;
}

static bool stays(pf_span text, size_t at, pf_escaping escaping) {
    char byte = text.text[at];
    switch (escaping) {
    case PF_ESCAPE_VALUE: return false;
    case PF_ESCAPE_PATH: return byte == '/';
    case PF_ESCAPE_PATH_BUT_2F: return byte == '/' || pf_url_escape_at(text, at) == '/';
    default: return is_one_of(byte, "/?:@!$&'()*+,;=[]") || pf_url_escape_at(text, at) >= 0;
    }
}

void pf_url_escape(pf_string *out, pf_span text, pf_escaping escaping) {
    for (size_t i = 0; i < text.length; i++)
        if (is_unreserved(text.text[i]) || stays(text, i, escaping))
            add_byte(out, text.text[i]);
        else
            pf_string_add(out, "%%%02X", (unsigned char)text.text[i]);
}

void pf_url_unescape(pf_string *out, pf_span text, bool keeps_2f) {
    for (size_t i = 0; i < text.length; i++) {
        int byte = pf_url_escape_at(text, i);
        bool is_escape = byte > 0 && !(keeps_2f && byte == '/');
        add_byte(out, is_escape ? (char)byte : text.text[i]);
        i += is_escape ? 2 : 0;
    }
}

void pf_url_add_path(pf_string *out, pf_span path, pf_escaping escaping) {
    size_t root = out->length;
    bool is_folder = !path.length || path.text[path.length - 1] == '/';
    for (pf_span_cut(&path, '/'); path.length;) {
        pf_span name = pf_span_cut(&path, '/');
        if (pf_span_is(name, "..")) {
            const char *slash = memrchr(out->text + root, '/', out->length - root);
            out->length = slash ? (size_t)(slash - out->text) : root;
            out->text[out->length] = '\0';
        } else if (!pf_span_is(name, ".")) {
            add_byte(out, '/');
            pf_url_escape(out, name, escaping);
        }
    }
    if (is_folder || out->length == root)
        add_byte(out, '/');
}
