#include "formats/list/layout.h"

#include "base/error.h"
#include "base/util.h"
#include "codec/image.h"
#include "formats/label_text.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { MAX_LINES_BEFORE_DATA = 100 };

typedef enum likeness { NOT_A_PATH, LOOKS_LIKE_A_PATH, NAMES_A_FILE } likeness;

static bool is_file(const pf_list_layout *layout, const char *folder, const char *name) {
    char path[PATH_MAX];
    pinfeed_path_info info;
    pinfeed_error ignored;
    bool absolute = pf_storage_is_absolute(layout->storage, name);
    return snprintf(path, sizeof path, "%s%s", absolute ? "" : folder, name) < PATH_MAX &&
           pf_storage_stat(layout->storage, path, &info, &ignored) == PINFEED_OK &&
           info.kind == PINFEED_PATH_FILE;
}

static bool is_listed_file(const pf_list_layout *layout, const char *name) {
    return is_file(layout, layout->folder, name);
}

/* Relative paths may also start at the working folder, which only local files have. */
static bool is_file_from_here(const pf_list_layout *layout, const char *name) {
    return !layout->storage->calls->scheme && is_file(layout, "", name);
}

void pf_list_mend_path(const pf_list_layout *layout, char *path) {
    char *backslash = strchr(path, '\\');
    if (!backslash || is_listed_file(layout, path))
        return;
    for (; backslash; backslash = strchr(backslash, '\\'))
        *backslash = '/';
}

static likeness judge(const pf_list_layout *layout, char *cell) {
    pf_list_mend_path(layout, cell);
    bool extension = pf_has_image_extension(cell, strlen(cell));
    if (is_listed_file(layout, cell) || (extension && is_file_from_here(layout, cell)))
        return NAMES_A_FILE;
    return extension ? LOOKS_LIKE_A_PATH : NOT_A_PATH;
}

static likeness judge_row(const pf_list_layout *layout, const pf_csv_row *row) {
    likeness best = NOT_A_PATH;
    for (size_t column = 0; column < row->count; column++) {
        likeness found = judge(layout, pf_csv_cell(row, column));
        best = PF_MAX(best, found);
    }
    return best == NAMES_A_FILE || !pf_list_is_comment(row) ? best : NOT_A_PATH;
}

/* Sets the delimiter that best reveals a path in the next row, if any does. */
static pinfeed_status try_delimiters(const pf_list_layout *layout, pf_csv *csv, pf_csv_row *row,
                                     bool *found, pinfeed_error *error) {
    static const char delimiters[] = {'\t', ',', ';', '|', ' '};
    unsigned best = 0;
    for (size_t i = 0; i < PF_COUNT(delimiters); i++) {
        pf_csv trial = *csv;
        trial.delimiter = delimiters[i];
        pinfeed_status status = pf_csv_next(&trial, row, error);
        if (status == PINFEED_ERROR_MEMORY)
            return status;
        likeness like = status == PINFEED_OK ? judge_row(layout, row) : NOT_A_PATH;
        /* Among equals, prefer a delimiter that the row holds. */
        unsigned score = 2 * like + !!memchr(csv->at, delimiters[i], (size_t)(trial.at - csv->at));
        if (like != NOT_A_PATH && score > best) {
            best = score;
            csv->delimiter = delimiters[i];
        }
    }
    *found = best;
    return PINFEED_OK;
}

static void skip_line(pf_csv *csv) {
    while (csv->at < csv->end && *csv->at != '\n' && *csv->at != '\r')
        csv->at++;
    csv->at += csv->at < csv->end && *csv->at == '\r';
    csv->at += csv->at < csv->end && *csv->at == '\n';
    csv->line++;
}

static pinfeed_status find_first_image(const pf_list_layout *layout, pf_csv *csv, pf_csv_row *row,
                                       pinfeed_error *error) {
    for (; csv->at < csv->end && csv->line <= MAX_LINES_BEFORE_DATA; skip_line(csv)) {
        bool found;
        PF_TRY(try_delimiters(layout, csv, row, &found, error));
        if (found)
            return PINFEED_OK;
    }
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "no image is named in its first %d lines; a list has a path with its extension "
                   "on each row, as in \"cats/1.jpg,cat\"",
                   MAX_LINES_BEFORE_DATA);
}

/* A number gives it away, unless a data frame has numbered its columns from 0. */
static bool holds_a_number(const pf_csv_row *row) {
    if (!strcmp(pf_csv_cell(row, !*pf_csv_cell(row, 0)), "0"))
        return false;
    int64_t number;
    for (size_t column = 0; row->count > 1 && column < row->count; column++)
        if (pf_parse_integer(pf_csv_cell(row, column), strlen(pf_csv_cell(row, column)), &number))
            return true;
    return false;
}

pinfeed_status pf_list_fail_header(size_t line, pinfeed_error *error) {
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "line %zu: this row is neither a header nor names an image; mend its path, or "
                   "remove it",
                   line);
}

/* The header is the last row before the data. Titles may come before it, but not samples. */
static pinfeed_status read_header(pf_csv before, pf_csv_row *row, pf_csv_row *header,
                                  pinfeed_error *error) {
    pf_csv last = {0};
    for (pf_csv here = before; before.at < before.end; here = before) {
        pinfeed_status status = pf_csv_next(&before, row, error);
        if (status != PINFEED_OK) {
            pf_error_prefix(error, "line %zu", row->line);
            return status;
        }
        bool comment = pf_list_is_comment(row);
        if (!comment && holds_a_number(row))
            return pf_list_fail_header(row->line, error);
        if (comment ? !last.at && row->count > 1 && !holds_a_number(row) : row->count > 0)
            last = here;
    }
    return last.at ? pf_csv_next(&last, header, error) : PINFEED_OK;
}

static bool is_named(const pf_list_layout *layout, size_t column, const char *const *names) {
    const char *cell = pf_csv_cell(&layout->header, column);
    cell += strspn(cell, "# ");
    for (; *names; names++) {
        const char *a = cell, *b = *names;
        for (; *a && (strchr(" _-", *a) || (*a | 0x20) == *b); a++)
            b += !strchr(" _-", *a);
        if (!*a && !*b)
            return true;
    }
    return false;
}

static const char *const path_names[] = {"path", "filepath", "imagepath", "imgpath", "image",
                                         "img",  "file",     "filename",  NULL};

bool pf_list_header_names_path(const pf_list_layout *layout) {
    return is_named(layout, layout->path_column, path_names);
}

static pinfeed_status choose_path(pf_list_layout *layout, const pf_csv_row *row,
                                  pinfeed_error *error) {
    unsigned best = 0, ties = 0;
    for (size_t column = 0; column < row->count; column++) {
        likeness like = judge(layout, pf_csv_cell(row, column));
        unsigned score = like == NOT_A_PATH ? 0 : 2 * like + is_named(layout, column, path_names);
        ties = score > best ? 0 : ties + (score == best);
        if (score > best) {
            best = score;
            layout->path_column = column;
        }
    }
    if (ties)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "line %zu: several columns name images; call one \"path\" in a header",
                       row->line);
    const char *path = pf_csv_cell(row, layout->path_column);
    if (!is_listed_file(layout, path) && is_file_from_here(layout, path))
        layout->folder[0] = '\0';
    return PINFEED_OK;
}

static pinfeed_status fail_choice(const pf_list_layout *layout, const char *problem,
                                  pinfeed_error *error) {
    pf_error_set(error, PINFEED_ERROR_DATA,
                 "%s; name the label's column or give its number, as in LIST:2", problem);
    for (size_t column = 0; column < layout->header.count; column++)
        pf_error_append(error, "%s%s", column ? ", " : "; the columns are ",
                        pf_csv_cell(&layout->header, column));
    return PINFEED_ERROR_DATA;
}

static pinfeed_status take_named_label(pf_list_layout *layout, const char *label,
                                       pinfeed_error *error) {
    int64_t number;
    for (size_t column = layout->header.count; column--;)
        if (!strcasecmp(pf_csv_cell(&layout->header, column), label))
            layout->label_column = column;
    if (layout->label_column == PF_NO_COLUMN && pf_parse_integer(label, strlen(label), &number) &&
        number >= 1 && (size_t)number <= layout->column_count)
        layout->label_column = (size_t)number - 1;
    if (layout->label_column == PF_NO_COLUMN || layout->label_column == layout->path_column)
        return fail_choice(layout, "there is no such column of labels", error);
    return PINFEED_OK;
}

static pinfeed_status choose_label(pf_list_layout *layout, const pf_csv_row *row,
                                   pinfeed_error *error) {
    static const char *const sure[] = {"label", "labels", NULL};
    static const char *const likely[] = {"class",   "target",  "category",  "cls",       "y",
                                         "classid", "labelid", "classname", "labelname", NULL};
    static const char *const row_numbers[] = {"id", "index", "idx", "imageid", NULL};
    unsigned best = 0, ties = 0;
    for (size_t column = 0; column < layout->column_count; column++) {
        bool has_name = *pf_csv_cell(&layout->header, column);
        if (column == layout->path_column || is_named(layout, column, row_numbers) ||
            (!has_name && (layout->header.count > 1 || !*pf_csv_cell(row, column))))
            continue;
        unsigned score = 1 + is_named(layout, column, likely) + 2 * is_named(layout, column, sure);
        ties = score > best ? 0 : ties + (score == best);
        if (score > best) {
            best = score;
            layout->label_column = column;
        }
    }
    return ties ? fail_choice(layout, "several columns could be the label", error) : PINFEED_OK;
}

pinfeed_status pf_list_find_layout(const pf_input *list, pf_csv *csv, pf_csv_row *row,
                                   pf_list_layout *layout, pinfeed_error *error) {
    const char *slash = strrchr(list->path, '/'), *label = list->member;
    layout->storage = list->storage;
    snprintf(layout->folder, sizeof layout->folder, "%.*s",
             slash ? (int)(slash + 1 - list->path) : 0, list->path);
    pf_csv before = *csv;
    PF_TRY(find_first_image(layout, csv, row, error));
    before.end = csv->at;
    before.delimiter = csv->delimiter;
    PF_TRY(read_header(before, row, &layout->header, error));

    pf_csv first = *csv;
    PF_TRY(pf_csv_next(&first, row, error));
    layout->column_count = PF_MAX(row->count, layout->header.count);
    layout->label_column = PF_NO_COLUMN;
    PF_TRY(choose_path(layout, row, error));
    return label ? take_named_label(layout, label, error) : choose_label(layout, row, error);
}
