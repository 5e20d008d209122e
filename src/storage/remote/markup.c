#include "storage/remote/markup.h"

#include "base/names.h"
#include "base/util.h"

#include <stdio.h>
#include <stdlib.h>

/* Takes all up to the end of `mark` off `rest`, and gives what came before the mark. */
static bool skip_past(pf_span *rest, const char *mark, pf_span *before) {
    const char *found = rest->length ? memmem(rest->text, rest->length, mark, strlen(mark)) : NULL;
    if (!found)
        return false;
    *before = (pf_span){rest->text, (size_t)(found - rest->text)};
    *rest = (pf_span){found + strlen(mark), rest->length - before->length - strlen(mark)};
    return true;
}

bool pf_markup_next(pf_span *rest, const char *name, pf_span *content) {
    char start[64], end[64];
    snprintf(start, sizeof start, "<%s>", name);
    snprintf(end, sizeof end, "</%s>", name);
    return skip_past(rest, start, content) && skip_past(rest, end, content);
}

pf_span pf_markup_find(pf_span text, const char *name) {
    pf_span content;
    return pf_markup_next(&text, name, &content) ? content : pf_span_of("");
}

static unsigned long resolve(pf_span reference) {
    static const char *const names[] = {"amp", "lt", "gt", "quot", "apos"};
    for (size_t i = 0; i < PF_COUNT(names); i++)
        if (pf_span_is(reference, names[i]))
            return (unsigned char)"&<>\"'"[i];
    char digits[12], *end;
    snprintf(digits, sizeof digits, "%.*s", PF_SPAN(reference));
    if (digits[0] != '#')
        return 0;
    bool is_hex = digits[1] == 'x';
    unsigned long code = strtoul(digits + 1 + is_hex, &end, is_hex ? 16 : 10);
    return *end || code > 0x10ffff ? 0 : code;
}

static void add_utf8(pf_string *out, unsigned long code) {
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    pf_string_add(out, "%c", (int)((more ? 0xff80u >> more : 0) | code >> 6 * more));
    while (more--)
        pf_string_add(out, "%c", (int)(0x80 | (code >> 6 * more & 0x3f)));
}

void pf_markup_unescape(pf_string *out, pf_span text) {
    for (pf_span plain; !out->overflowed && skip_past(&text, "&", &plain);) {
        pf_span ahead = {text.text, PF_MIN(text.length, 10)}, reference;
        unsigned long code = skip_past(&ahead, ";", &reference) ? resolve(reference) : 0;
        pf_string_add(out, "%.*s", PF_SPAN(plain));
        add_utf8(out, code ? code : '&');
        if (code)
            pf_span_cut(&text, ';');
    }
    pf_string_add(out, "%.*s", PF_SPAN(text));
}

/* False for a link that leads out of the folder, or that sorts it. */
static bool read_link(pf_span link, pf_string *name, pinfeed_path_info *info) {
    pf_string target;
    pf_markup_unescape(pf_string_clear(&target), link);
    bool has_dot = !strncmp(target.text, "./", 2);
    pf_span path = pf_span_of(target.text + (has_dot ? 2 : 0));
    if (strpbrk(path.text, "?#") || (!has_dot && strchr(path.text, ':')))
        return false;
    bool is_folder = path.length && path.text[path.length - 1] == '/';
    path.length -= is_folder;
    *info = (pinfeed_path_info){.kind = is_folder ? PINFEED_PATH_FOLDER : PINFEED_PATH_FILE};
    pf_url_unescape(pf_string_clear(name), path, false);
    return name->length && !target.overflowed && !strchr(name->text, '/') &&
           strcmp(name->text, ".") != 0 && strcmp(name->text, "..") != 0;
}

/* By the titles of nginx, Apache and lighttpd, of Python and rclone, and by Caddy's table. */
static bool is_index_page(pf_span page) {
    pf_span title = pf_markup_find(page, "title");
    return pf_span_contains(title, "Index of ") || pf_span_contains(title, "Directory listing") ||
           pf_span_contains(page, "<table aria-describedby=\"summary\">");
}

pinfeed_status pf_read_index_page(pf_span page, pinfeed_visit_entry *visit, void *listing,
                                  pinfeed_error *error) {
    if (!is_index_page(page))
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED, "the server's page is not an index");
    if (!pf_span_contains(page, "</html>"))
        return PF_FAIL(error, PINFEED_ERROR_IO, "the server's index of the folder is cut short");
    pf_names seen = {0}; /* an icon is often a link too */
    pinfeed_status status = PINFEED_OK;
    pf_span link;
    while (status == PINFEED_OK && skip_past(&page, "<a href=\"", &link) &&
           skip_past(&page, "\"", &link)) {
        pf_string name;
        pinfeed_path_info info;
        int64_t at, count = (int64_t)seen.count;
        if (read_link(link, &name, &info) &&
            (status = pf_names_intern(&seen, name.text, &at, error)) == PINFEED_OK && at == count)
            status = visit(listing, name.text, &info, error);
    }
    pf_names_free(&seen);
    return status;
}
