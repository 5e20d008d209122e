#include "formats/list/layout.h"

#include "base/error.h"
#include "base/util.h"
#include "formats/file_role.h"
#include "formats/label_text.h"
#include "formats/list/probe.h"
#include "formats/list/titles.h"
#include "formats/list/words.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct study {
    const pf_input *list;
    const char *member;
    pf_open_context *context;
    pf_list_layout *layout;
    pf_csv_row *row;  /* in the end, the first that names an image */
    bool counts_rows; /* its first column does */
    bool has_spaced_columns;
    char own_member[24];
    pinfeed_error *error;
} study;

/* The header. */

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
    header->count = 0;
    for (pf_csv here = before; before.at < before.end; here = before) {
        pinfeed_status status = pf_csv_next(&before, row, error);
        if (status != PINFEED_OK) {
            pf_error_prefix(error, "line %zu", row->line);
            return status;
        }
        bool comment = pf_csv_is_comment(row);
        if (!comment && holds_a_number(row))
            return pf_list_fail_header(row->line, error);
        if (comment ? !last.at && row->count > 1 && !holds_a_number(row) : row->count > 0)
            last = here;
    }
    return last.at ? pf_csv_next(&last, header, error) : PINFEED_OK;
}

static bool is_named_as_path(const pf_list_layout *layout, size_t column) {
    return pf_has_title(&layout->header, column, PF_TITLE_PATH) ||
           (layout->lookup.takes_sound && pf_has_title(&layout->header, column, PF_TITLE_SOUND)) ||
           (layout->lookup.by_id && pf_has_title(&layout->header, column, PF_TITLE_ID));
}

bool pf_list_header_names_tags(const pf_list_layout *layout) {
    return pf_has_title(&layout->header, layout->label_column, PF_TITLE_TAGS);
}

bool pf_list_header_names_path(const pf_list_layout *layout) {
    return is_named_as_path(layout, layout->path_column);
}

/* CelebA's tables and R's give their first column no name. Between spaces, a header that still does
 * not fit has a space in a name, so nothing says which column is which. */
static void align_header(pf_list_layout *layout, size_t count) {
    pf_csv_row *header = &layout->header;
    if (layout->words_in_row && !strcmp(pf_csv_cell(header, 0), "#"))
        memmove(header->starts, header->starts + 1, --header->count * sizeof header->starts[0]);
    bool lacks_first = layout->path_column
                           ? pf_has_title(&layout->header, layout->path_column - 1, PF_TITLE_PATH)
                           : layout->words_in_row && !pf_csv_is_comment(header) &&
                                 !pf_has_title(&layout->header, 0, PF_TITLE_PATH) &&
                                 !pf_has_title(&layout->header, 0, PF_TITLE_ID);
    if (header->count > 1 && header->count + 1 == count && lacks_first) {
        memmove(header->starts + 1, header->starts, header->count++ * sizeof header->starts[0]);
        header->starts[0] = (uint32_t)header->text.size - 1;
    }
    if (layout->words_in_row && header->count != count)
        header->count = 0;
}

/* Several words after the path are one name, unless something speaks for columns. */
static pinfeed_status study_spaces(study *s, pf_csv before, pf_csv *csv) {
    pf_word_counts counts;
    PF_TRY(pf_count_words(*csv, s->row, &counts, s->error));
    s->counts_rows = counts.counts_rows;
    if (counts.most < 2)
        return PINFEED_OK;
    char rest[24];
    const pf_csv_row *header = &s->layout->header;
    snprintf(s->own_member, sizeof s->own_member, "%zu", csv->last_cell + 1);
    snprintf(rest, sizeof rest, "%zu-", csv->last_cell + 1);
    if (s->member && !strcmp(s->member, rest) && !counts.all_numbers) {
        s->member = s->own_member;
        return PINFEED_OK;
    }
    const char *title = pf_csv_cell(header, csv->last_cell);
    bool may_be_name = !pf_words_are_columns(header, csv->last_cell, counts);
    bool by_number = s->member && !strcmp(s->member, s->own_member);
    if (may_be_name && by_number && counts.least == counts.most && !*title)
        PF_TRY(pf_warn(&s->context->warnings, s->error,
                       "%s: the label is the first of the %zu words that follow each path; if they "
                       "are one class name, take them with %s:%s",
                       s->list->path, counts.most, s->list->path, rest));
    else if (may_be_name && (!s->member || by_number || !strcasecmp(s->member, title)))
        return pf_warn(
            &s->context->warnings, s->error,
            "%s: up to %zu words follow a path, and are taken as one class name; if that is right, "
            "say so with %s:%s, and if not, put commas between the columns",
            s->list->path, counts.most, s->list->path, rest);
    s->layout->column_count = csv->last_cell + counts.most;
    s->has_spaced_columns = true;
    before.last_cell = csv->last_cell = SIZE_MAX;
    return read_header(before, s->row, &s->layout->header, s->error);
}

/* The columns. */

/* By its name or its number; else PF_NO_COLUMN. */
static size_t find_column(const pf_list_layout *layout, const char *name, size_t length) {
    int64_t number;
    for (size_t column = 0; column < layout->header.count && length; column++)
        if (!strncasecmp(pf_csv_cell(&layout->header, column), name, length) &&
            !pf_csv_cell(&layout->header, column)[length])
            return column;
    bool fits = pf_parse_integer(name, length, &number) && number >= 1 &&
                (size_t)number <= layout->column_count;
    return fits ? (size_t)number - 1 : PF_NO_COLUMN;
}

static pinfeed_status append_columns(const study *s) {
    const pf_csv_row *header = &s->layout->header;
    for (size_t column = 0; column < header->count; column++)
        pf_error_append(s->error, "%s%s", column ? ", " : "; the columns are ",
                        *pf_csv_cell(header, column) ? pf_csv_cell(header, column) : "(no name)");
    return PINFEED_ERROR_DATA;
}

static pinfeed_status fail_choice(const study *s, const char *problem) {
    const char *path = s->list->path;
    size_t next =
        s->layout->path_column + 2 > s->layout->column_count ? 1 : s->layout->path_column + 2;
    pf_error_set(s->error, PINFEED_ERROR_DATA,
                 "%s; give the label's column by name or number, as in %s:%zu, or take %s with "
                 "%s:%zu-, or none with %s:%s",
                 problem, path, next,
                 s->layout->words_in_row ? "the rest of each row, as numbers or as one name,"
                                         : "several columns of numbers",
                 path, next, path, pf_list_medium(s->layout));
    return append_columns(s);
}

/* Sets the likeliest column, and *rival to another that is as likely. */
static pinfeed_status guess_path(study *s, size_t *rival) {
    pf_list_layout *layout = s->layout;
    unsigned best = 0;
    for (size_t column = 0; column < s->row->count; column++) {
        pf_likeness like;
        PF_TRY(pf_lookup_judge(&layout->lookup, pf_csv_cell(s->row, column), &like, s->error));
        /* The label 3 is no id, even if there is a 3.jpg. */
        if (like == PF_NOT_A_PATH ||
            (layout->lookup.by_id &&
             (pf_has_title(&layout->header, column, PF_TITLE_SURE_LABEL) ||
              pf_has_title(&layout->header, column, PF_TITLE_LIKELY_LABEL))))
            continue;
        /* An image wins over an array, and that over a sound, unless sound is wanted. */
        const char *cell = pf_csv_cell(s->row, column);
        unsigned rank = pf_names_a_sound(cell) ? 32 * layout->lookup.takes_sound
                                               : 1 + !pf_has_extension(cell, ".npy");
        unsigned score = 8 * like + 4 * is_named_as_path(layout, column) + rank;
        if (score >= best)
            *rival = score == best ? column : PF_NO_COLUMN;
        if (score > best) {
            best = score;
            layout->path_column = column;
        }
    }
    return PINFEED_OK;
}

static bool names_image(const study *s, size_t column) {
    return pf_names_a_sample(pf_csv_cell(s->row, column), strlen(pf_csv_cell(s->row, column)));
}

static bool names_sample(const study *s, size_t column) {
    return names_image(s, column) || pf_names_a_sound(pf_csv_cell(s->row, column));
}

/* For the MEMBER "audio" of a list of images: the first column that names sound. */
static pinfeed_status find_sound_column(const study *s, size_t *found) {
    if (s->layout->lookup.takes_sound)
        return PINFEED_OK;
    for (*found = 0; *found < s->row->count; ++*found)
        if (pf_names_a_sound(pf_csv_cell(s->row, *found)))
            return PINFEED_OK;
    return PF_FAIL(s->error, PINFEED_ERROR_DATA,
                   "line %zu: no column names a sound; leave out \":audio\", or if the list has "
                   "ids, give `prefer_audio`",
                   s->row->line);
}

static pinfeed_status choose_path(study *s) {
    pf_list_layout *layout = s->layout;
    size_t rival = PF_NO_COLUMN;
    layout->path_column = PF_NO_COLUMN;
    PF_TRY(guess_path(s, &rival));
    bool as_1_0 = pf_reads_as_1_0(s->context);
    if (!as_1_0)
        align_header(layout, s->row->count);
    layout->column_count = PF_MAX(layout->column_count, layout->header.count);
    const char *given = pinfeed_settings_text(s->context->settings, "path_column");
    size_t member = s->member ? find_column(layout, s->member, strlen(s->member)) : PF_NO_COLUMN;
    if (member == PF_NO_COLUMN && s->member && !strcmp(s->member, "audio"))
        PF_TRY(find_sound_column(s, &member));
    if (member != PF_NO_COLUMN && names_sample(s, member) && !as_1_0)
        layout->path_column = member;
    else if (given)
        layout->path_column = find_column(layout, given, strlen(given));
    else if (rival != PF_NO_COLUMN)
        return PF_FAIL(s->error, PINFEED_ERROR_DATA,
                       "line %zu: several columns name %s; choose one with `path_column=%zu`, "
                       "and add another as a field, as in second=%s:%zu",
                       s->row->line, layout->lookup.takes_sound ? "sounds" : "images",
                       layout->path_column + 1, s->list->path, rival + 1);
    if (layout->path_column == PF_NO_COLUMN && !given)
        return PF_FAIL(s->error, PINFEED_ERROR_DATA,
                       "line %zu: no column names an image; name their folder with `image_root`, "
                       "or their column with `path_column`",
                       s->row->line);
    if (layout->path_column == PF_NO_COLUMN) {
        pf_error_set(s->error, PINFEED_ERROR_DATA, "it has no column \"%s\" for `path_column`",
                     given);
        return append_columns(s);
    }
    char *path = pf_csv_cell(s->row, layout->path_column);
    pf_lookup *lookup = &layout->lookup;
    if (names_sample(s, layout->path_column) && !lookup->suffix)
        lookup->takes_sound = pf_names_a_sound(path);
    lookup->by_id =
        lookup->suffix || (!names_sample(s, layout->path_column) &&
                           (lookup->by_id || !pf_lookup_is_file(lookup, lookup->folder, path)));
    pf_likeness like;
    PF_TRY(pf_lookup_judge(lookup, path, &like, s->error));
    layout->found_first_image = like == PF_NAMES_A_FILE;
    if (!lookup->by_id)
        pf_lookup_choose_folder(lookup, path);
    /* An id whose file is missing looks like any other word, so it may have passed for a header. */
    if (lookup->by_id && !s->row->is_json && !pf_csv_is_comment(&layout->header) &&
        layout->header.count == s->row->count &&
        strpbrk(pf_csv_cell(&layout->header, layout->path_column), "0123456789"))
        return pf_list_fail_header(layout->header.line, s->error);
    return PINFEED_OK;
}

/* A list of sound gives its transcripts, unless its MEMBER asks for the files alone, or for that
 * column as the label. A second reading of a list never repeats them. */
static pinfeed_status choose_text(study *s) {
    pf_list_layout *layout = s->layout;
    const char *given = pinfeed_settings_text(s->context->settings, "text_column");
    layout->text_column = PF_NO_COLUMN;
    if (s->list->earlier)
        return PINFEED_OK;
    if (given &&
        (layout->text_column = find_column(layout, given, strlen(given))) == PF_NO_COLUMN) {
        pf_error_set(s->error, PINFEED_ERROR_DATA, "it has no column \"%s\" for `text_column`",
                     given);
        return append_columns(s);
    }
    bool is_alone = s->member && layout->label_column == PF_NO_COLUMN &&
                    !layout->vector_columns.size && !layout->label_is_folder;
    for (size_t column = layout->header.count;
         !given && layout->lookup.takes_sound && !is_alone && column--;)
        if (pf_has_title(&layout->header, column, PF_TITLE_TEXT) && column != layout->label_column)
            layout->text_column = column;
    return PINFEED_OK;
}

static pinfeed_status warn_of_segments(const study *s) {
    for (size_t column = 0; s->layout->lookup.takes_sound && column < s->layout->header.count;
         column++)
        if (pf_has_title(&s->layout->header, column, PF_TITLE_START))
            return pf_warn(
                &s->context->warnings, s->error,
                "%s: the column \"%.60s\" is not read, so each row gives its whole file; if "
                "the rows are segments, cut them into files of their own",
                s->list->path, pf_csv_cell(&s->layout->header, column));
    return PINFEED_OK;
}

/* One of "Smiling", "3", "3-5" and "3-". */
static pinfeed_status add_vector_columns(study *s, const char *item, size_t length) {
    pf_list_layout *layout = s->layout;
    size_t first = find_column(layout, item, length), last = first;
    const char *dash = memchr(item, '-', length), *end = item + length;
    if (first == PF_NO_COLUMN && dash) {
        first = find_column(layout, item, (size_t)(dash - item));
        last = dash + 1 == end ? layout->column_count - 1
                               : find_column(layout, dash + 1, (size_t)(end - dash - 1));
    }
    if (last == PF_NO_COLUMN || first > last || (first == last && first == layout->path_column))
        return fail_choice(s, "there is no such column of labels");
    for (size_t column = first; column <= last; column++)
        if (column != layout->path_column &&
            !pf_bytes_append(&layout->vector_columns, &column, sizeof column))
            return PF_NO_MEMORY(s->error);
    return PINFEED_OK;
}

static pinfeed_status take_member(study *s) {
    pf_list_layout *layout = s->layout;
    size_t column = find_column(layout, s->member, strlen(s->member));
    if (column != PF_NO_COLUMN) {
        layout->label_column = column == layout->path_column ? PF_NO_COLUMN : column;
        return PINFEED_OK;
    }
    layout->label_is_folder = !strcmp(s->member, "folder");
    if (layout->label_is_folder || !strcmp(s->member, "image") || !strcmp(s->member, "audio"))
        return PINFEED_OK;
    for (const char *item = s->member; *item; item += *item == ',') {
        PF_TRY(add_vector_columns(s, item, strcspn(item, ",")));
        item += strcspn(item, ",");
    }
    return PINFEED_OK;
}

/* As "seg_file" and "MaskPath" do, and "pathology", "neuropathy" and "profile" do not. */
static bool speaks_of_files(const char *title) {
    const char *path = strcasestr(title, "path");
    return strcasestr(title, "mask") || (path && (!path[4] || !strchr("oy", path[4] | 0x20))) ||
           (strcasestr(title, "file") && !strcasestr(title, "profile"));
}

static bool names_files(const study *s, size_t column) {
    const char *cell = pf_csv_cell(s->row, column);
    const pf_lookup *lookup = &s->layout->lookup;
    const char *title = pf_csv_cell(&s->layout->header, column);
    /* In "# path label", between spaces, the second cell holds both titles. */
    bool holds_two = pf_csv_is_comment(&s->layout->header) && strchr(title, ' ');
    bool is_so_named = speaks_of_files(title) && !strcasestr(title, "type") && !holds_two;
    return pf_looks_like_file(cell) || (lookup->takes_sound && pf_names_a_sound(cell)) ||
           (is_so_named && !pf_is_number(cell) && strpbrk(cell, "/0123456789")) ||
           (strchr(cell, '/') && pf_lookup_is_file(lookup, lookup->folder, cell));
}

/* Tells of the columns that were passed over: one that names files, and one that is no label. */
static pinfeed_status tell_of_rest(const study *s, size_t files, size_t other) {
    const char *path = s->list->path, *example = pf_csv_cell(s->row, files);
    bool has_label = s->layout->label_column != PF_NO_COLUMN || s->list->is_labelled;
    if (s->list->has_member_read)
        return PINFEED_OK;
    if (files != PF_NO_COLUMN && names_image(s, files) && !has_label &&
        !s->layout->lookup.takes_sound)
        return PF_FAIL(s->error, PINFEED_ERROR_DATA,
                       "column %zu names files, such as %s, and not labels; add them as a field, "
                       "as in %s mask=%s:%zu, or read the images alone with %s:image",
                       files + 1, example, path, path, files + 1, path);
    if (files != PF_NO_COLUMN && names_sample(s, files))
        return pf_warn(&s->context->warnings, s->error,
                       "%s: the files of column %zu are left out, such as %s; add them as a field, "
                       "as in mask=%s:%zu",
                       path, files + 1, example, path, files + 1);
    if (files != PF_NO_COLUMN)
        return pf_warn(
            &s->context->warnings, s->error,
            "%s: the files of column %zu are left out, such as %s, since only images, sounds "
            "and .npy files can be read; if they are labels, take them with %s:%zu",
            path, files + 1, example, path, files + 1);
    if (has_label || other == PF_NO_COLUMN)
        return PINFEED_OK;
    return pf_warn(&s->context->warnings, s->error,
                   "%s: there are no labels, since column %zu, with \"%.60s\", does not look like "
                   "them; take it with %s:%zu, or each image's folder with %s:folder",
                   path, other + 1, pf_csv_cell(s->row, other), path, other + 1, path);
}

/* Where there is nothing else, a split, a size or a word of text may be meant. Prose is not. */
static bool may_be_label(const study *s, size_t column) {
    return !s->list->is_labelled && !s->counts_rows && !s->row->is_json &&
           !s->layout->lookup.by_id && !strpbrk(pf_csv_cell(s->row, column), " /");
}

static pinfeed_status guess_label(study *s) {
    bool as_1_0 = pf_reads_as_1_0(s->context);
    pf_list_layout *layout = s->layout;
    unsigned best = 0, ties = 0;
    size_t files = PF_NO_COLUMN, other = PF_NO_COLUMN, unlikely = PF_NO_COLUMN, seen = 0;
    for (size_t column = 0; column < layout->column_count; column++) {
        bool has_name = *pf_csv_cell(&layout->header, column);
        if (column == layout->path_column || column == layout->text_column ||
            (!has_name && !layout->words_in_row &&
             (layout->header.count > 1 || !*pf_csv_cell(s->row, column))))
            continue;
        unsigned score = 1 + pf_has_title(&layout->header, column, PF_TITLE_LIKELY_LABEL) +
                         2 * pf_has_title(&layout->header, column, PF_TITLE_SURE_LABEL);
        seen += !pf_has_title(&layout->header, column, PF_TITLE_ROW_NUMBER);
        if (!as_1_0 && names_files(s, column)) {
            files = column;
        } else if ((layout->lookup.takes_sound &&
                    pf_has_title(&layout->header, column, PF_TITLE_SOUND_FACT)) ||
                   (layout->text_column != PF_NO_COLUMN && score == 1)) {
            continue;
        } else if (!as_1_0 && pf_has_title(&layout->header, column, PF_TITLE_UNLIKELY_LABEL)) {
            other = unlikely = column;
        } else if (pf_has_title(&layout->header, column, PF_TITLE_ROW_NUMBER) ||
                   (s->counts_rows && score == 1)) {
            other = column;
        } else if (score >= best) {
            ties = score > best ? 0 : ties + 1;
            best = score;
            layout->label_column = column;
        }
    }
    if (seen == 1 && unlikely != PF_NO_COLUMN && may_be_label(s, unlikely)) {
        layout->label_column = unlikely;
        return pf_warn(&s->context->warnings, s->error,
                       "%s: the column \"%.60s\" is the label, since there is no other; if that is "
                       "right, say so with %s:%zu, and if not, read the images alone with %s:image",
                       s->list->path, pf_csv_cell(&layout->header, unlikely), s->list->path,
                       unlikely + 1, s->list->path);
    }
    return ties ? fail_choice(s, "several columns could be the label")
                : tell_of_rest(s, files, other);
}

/* `image_root` starts at the working folder, or else at the list's own. */
static pinfeed_status choose_folder(study *s) {
    pf_lookup *lookup = &s->layout->lookup;
    const char *path = s->list->path,
               *root = pinfeed_settings_text(s->context->settings, "image_root");
    int own = (int)(pf_own_name(path) - path);
    lookup->storage = s->list->storage;
    lookup->suffix = pinfeed_settings_text(s->context->settings, "image_suffix");
    lookup->by_id = lookup->suffix;
    lookup->is_fixed = root && *root;
    snprintf(lookup->folder, sizeof lookup->folder, "%.*s", own, path);
    if (!root || !*root)
        return PINFEED_OK;
    bool absolute = pf_storage_is_absolute(lookup->storage, root);
    for (int from_list = !absolute && lookup->storage->calls->scheme; from_list <= !absolute;
         from_list++) {
        pinfeed_path_info info;
        snprintf(lookup->folder, sizeof lookup->folder, "%.*s%s%s", from_list * own, path, root,
                 root[strlen(root) - 1] == '/' ? "" : "/");
        /* Other storages need not know of folders. */
        if (lookup->storage->calls->scheme ||
            (pf_storage_stat(lookup->storage, lookup->folder, &info, s->error) == PINFEED_OK &&
             info.kind == PINFEED_PATH_FOLDER))
            return PINFEED_OK;
    }
    return PF_FAIL(s->error, PINFEED_ERROR_IO, "`image_root` is %s, but there is no such folder%s",
                   root, absolute ? "" : " here or beside the list");
}

/* Its pieces would pass for cells. */
static bool is_json_line(const pf_csv *csv) {
    const char *start = csv->at, *end = start;
    while (end < csv->end && *end != '\n' && *end != '\r')
        end++;
    while (start < end && (*start == ' ' || *start == '\t'))
        start++;
    while (start < end && (end[-1] == ' ' || end[-1] == ','))
        end--;
    return start < end && (*start == '{' || *start == '[') && (end[-1] == '}' || end[-1] == ']') &&
           memchr(start, '"', (size_t)(end - start));
}

/* Whether that row names a sound, and no other file. */
static pinfeed_status names_only_sound(study *s, pf_csv first, bool *does) {
    PF_TRY(pf_csv_next(&first, s->row, s->error));
    bool has_sound = false, has_other = s->layout->lookup.by_id;
    for (size_t column = 0; column < s->row->count; column++)
        has_sound |= pf_names_a_sound(pf_csv_cell(s->row, column));
    for (size_t column = 0; column < s->row->count && has_sound && !has_other; column++) {
        char *cell = pf_csv_cell(s->row, column);
        pf_likeness like;
        PF_TRY(pf_lookup_judge(&s->layout->lookup, cell, &like, s->error));
        has_other = like != PF_NOT_A_PATH && !pf_names_a_sound(cell);
    }
    *does = has_sound && !has_other;
    return PINFEED_OK;
}

/* A list is taken for one of sound only if that is asked for, or if it has no images. */
static pinfeed_status find_first_sample(study *s, pf_csv *csv, pf_csv *first) {
    pf_lookup *lookup = &s->layout->lookup;
    bool is_asked = pinfeed_settings_whole(s->context->settings, "prefer_audio") ||
                    (lookup->suffix && pf_names_a_sound(lookup->suffix));
    pinfeed_status status = PINFEED_OK;
    *first = *csv;
    if (!is_asked) {
        status = pf_list_find_first_image(lookup, first, s->row, s->error);
        bool tries_sound = status == PINFEED_ERROR_DATA;
        if (status == PINFEED_OK)
            PF_TRY(names_only_sound(s, *first, &tries_sound));
        if (!tries_sound)
            return status;
    }
    pf_lookup_turn_to_sound(lookup);
    csv->lists_sound = true;
    *first = *csv;
    return pf_list_find_first_image(lookup, first, s->row, s->error);
}

pinfeed_status pf_list_find_layout(const pf_input *list, pf_open_context *context, pf_csv *csv,
                                   pf_csv_row *row, pf_list_layout *layout, pinfeed_error *error) {
    study s = {list, list->member, context, layout, row, .error = error};
    layout->label_column = PF_NO_COLUMN;
    PF_TRY(choose_folder(&s));
    if (csv->is_json)
        PF_TRY(pf_csv_next(csv, &layout->header, error));
    pf_csv first;
    PF_TRY(find_first_sample(&s, csv, &first));
    if (!csv->is_json && is_json_line(&first))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "line %zu looks like JSON, but the file does not begin as JSON Lines do; "
                       "remove any other lines, and start each row with {",
                       first.line);
    if (!csv->is_json) {
        pf_csv before = first;
        before.at = csv->at;
        before.line = csv->line;
        before.end = first.at;
        pinfeed_status status = read_header(before, row, &layout->header, error);
        /* Then what was found may be a label that happens to be some file's id. */
        if (status == PINFEED_ERROR_DATA && layout->lookup.by_id && holds_a_number(row))
            return pf_list_suggest_root(&layout->lookup, *csv, row, error);
        PF_TRY(status);
        if (first.delimiter == ' ' && !pf_reads_as_1_0(context))
            PF_TRY(study_spaces(&s, before, &first));
        *csv = first;
    }
    PF_TRY(pf_csv_next(&first, row, error));
    layout->column_count = PF_MAX(layout->column_count, row->count);
    layout->words_in_row = s.has_spaced_columns ? row->count : 0;
    PF_TRY(choose_path(&s));
    if (s.member)
        PF_TRY(take_member(&s));
    PF_TRY(choose_text(&s));
    PF_TRY(warn_of_segments(&s));
    return s.member ? PINFEED_OK : guess_label(&s);
}

void pf_list_layout_clear(pf_list_layout *layout) {
    pf_lookup_clear(&layout->lookup);
    free(layout->header.text.data);
    free(layout->vector_columns.data);
}
