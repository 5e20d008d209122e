/* A text file with an image's or a sound's path, and perhaps a label, on each row. */
#include "base/error.h"
#include "base/names.h"
#include "base/progress.h"
#include "base/util.h"
#include "formats/file_role.h"
#include "formats/image_files.h"
#include "formats/label_text.h"
#include "formats/list/layout.h"
#include "formats/list/probe.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PATHS_TRIED = 32 };

typedef struct reading {
    const pf_input *input;
    pf_image_files *files;
    pinfeed_error *error;
    void *copy;
    pf_bytes converted;
    pf_csv_row row;
    pf_list_layout layout;
    bool as_1_0;
    bool header_is_a_class;
    size_t first_line; /* of the first label */
    pf_label_kind first_kind;
    char first_label[64];
    pf_names spellings;
    pf_names folded_spellings; /* numbered alike */
    pf_bytes folded;
    pf_bytes scratch;
} reading;

static bool is_repeated_header(const reading *r) {
    const pf_csv_row *header = &r->layout.header;
    for (size_t column = 0; column < header->count; column++)
        if (strcmp(pf_csv_cell(header, column), pf_csv_cell(&r->row, column)) != 0)
            return false;
    return header->count;
}

static bool is_one_character(const char *text) {
    for (text++; (*text & 0xc0) == 0x80;)
        text++;
    return !*text;
}

/* "Dog" beside "dog" is more likely a slip than a class. Single letters do differ by case. */
static pinfeed_status check_spelling(reading *r, const char *name) {
    int64_t number, twin, known = (int64_t)r->spellings.count;
    if (is_one_character(name))
        return PINFEED_OK;
    PF_TRY(pf_names_intern(&r->spellings, name, &number, r->error));
    if (number < known)
        return PINFEED_OK;
    if (!pf_fold_name(name, &r->folded))
        return PF_NO_MEMORY(r->error);
    PF_TRY(pf_names_intern_part(&r->folded_spellings, r->folded.data, r->folded.size, &twin,
                                r->error));
    if (twin == number)
        return PINFEED_OK;
    return PF_FAIL(r->error, PINFEED_ERROR_DATA,
                   "the labels \"%s\" and \"%s\" are nearly the same; spell them alike, or rename "
                   "one if they are two classes",
                   pf_names_at(&r->spellings, (size_t)twin), name);
}

static pinfeed_status check_kind(reading *r, const char *text, pf_label_kind kind) {
    if (!r->first_line) {
        r->first_line = r->row.line;
        r->first_kind = kind;
        snprintf(r->first_label, sizeof r->first_label, "%s", text);
    }
    if (kind == r->first_kind)
        return PINFEED_OK;
    return PF_FAIL(r->error, PINFEED_ERROR_DATA,
                   "of the labels \"%s\" here and \"%s\" on line %zu, only one is an integer; use "
                   "integers throughout, or class names throughout",
                   text, r->first_label, r->first_line);
}

static pinfeed_status refuse_label(const reading *r, const char *text, const char *reason) {
    const char *path = r->input->path;
    size_t column = r->layout.label_column + 1;
    pf_error_set(r->error, PINFEED_ERROR_DATA, "the label %.80s %s; use integers or class names",
                 text, reason);
    pf_bytes numbers = {0};
    if (pf_parse_numbers(text, &numbers, r->error) == PINFEED_OK)
        pf_error_append(r->error, ", or take the column's numbers as they are with %s:%zu-%zu",
                        path, column, column);
    else if (pf_names_a_sample(text, strlen(text)))
        pf_error_append(r->error, ", or add the files as a field, as in %s:image mask=%s:%zu", path,
                        path, column);
    else
        pf_error_append(r->error, ", or read the files alone with %s:%s", path,
                        pf_list_medium(&r->layout));
    free(numbers.data);
    return r->error->status;
}

static pinfeed_status read_scalar(reading *r, pf_label *label) {
    const char *text = pf_csv_cell(&r->row, r->layout.label_column);
    if (!*text)
        return PF_FAIL(r->error, PINFEED_ERROR_DATA,
                       "the label is missing; add it, with the other rows' separator");
    label->kind = PF_LABEL_NUMBER;
    if (pf_parse_integer(text, strlen(text), &label->value))
        return check_kind(r, text, PF_LABEL_NUMBER);
    const char *reason = pf_why_no_class(text);
    if (reason && (!r->as_1_0 || pf_looks_like_number(text)))
        return refuse_label(r, text, reason);
    PF_TRY(check_kind(r, text, PF_LABEL_CLASS));
    if (pf_marks_missing_value(text))
        return PF_FAIL(r->error, PINFEED_ERROR_DATA,
                       "the label %s marks a missing value; fill it in, remove the row, or rename "
                       "the class if it is one",
                       text);
    PF_TRY(check_spelling(r, text));
    r->header_is_a_class |=
        !r->row.is_json && !strcmp(text, pf_csv_cell(&r->layout.header, r->layout.label_column));
    return pf_image_files_class(r->files, text, label, r->error);
}

static pinfeed_status read_vector(reading *r, pf_label *label) {
    const size_t *columns = r->layout.vector_columns.data;
    r->scratch.size = 0;
    for (size_t i = 0; i < r->layout.vector_columns.size / sizeof *columns; i++) {
        const char *text = pf_csv_cell(&r->row, columns[i]);
        pinfeed_status status = pf_parse_numbers(text, &r->scratch, r->error);
        if (status == PINFEED_END)
            return PF_FAIL(r->error, PINFEED_ERROR_DATA,
                           "column %zu has \"%.80s\", which is not a number; fill one in, with a "
                           "point for any fraction, or leave the column out",
                           columns[i] + 1, text);
        PF_TRY(status);
    }
    *label =
        (pf_label){PF_LABEL_VECTOR, (int64_t)(r->scratch.size / sizeof(double)), r->scratch.data};
    return PINFEED_OK;
}

static pinfeed_status read_folder(reading *r, const char *path, pf_label *label) {
    const char *end = pf_own_name(path), *start = end > path ? --end : end;
    while (start > path && start[-1] != '/')
        start--;
    if (strspn(start, ".") >= (size_t)(end - start))
        return PF_FAIL(r->error, PINFEED_ERROR_DATA,
                       "%s is in no folder that could be its label; choose a column instead", path);
    r->scratch.size = 0;
    if (!pf_bytes_append_text(&r->scratch, start, (size_t)(end - start)))
        return PF_NO_MEMORY(r->error);
    return pf_image_files_class(r->files, r->scratch.data, label, r->error);
}

static pinfeed_status read_label(reading *r, const char *path, pf_label *label) {
    const pf_list_layout *layout = &r->layout;
    *label = (pf_label){0};
    if (layout->label_is_folder)
        return read_folder(r, path, label);
    if (layout->label_column != PF_NO_COLUMN)
        PF_TRY(read_scalar(r, label));
    else if (layout->vector_columns.size)
        PF_TRY(read_vector(r, label));
    /* A number that is next to the path is itself, however the row goes on. */
    bool is_sure =
        label->kind == PF_LABEL_NONE ||
        (label->kind == PF_LABEL_NUMBER && layout->label_column <= layout->path_column + 1);
    if (is_sure || !layout->words_in_row || r->row.count == layout->words_in_row)
        return PINFEED_OK;
    return PF_FAIL(r->error, PINFEED_ERROR_DATA,
                   "the row has %zu words, but the first has %zu, so its columns are unclear; "
                   "quote a name that has spaces, or put commas between the columns",
                   r->row.count, layout->words_in_row);
}

static pinfeed_status add_row(reading *r) {
    pf_list_layout *layout = &r->layout;
    char *path = pf_csv_cell(&r->row, layout->path_column);
    /* A file's name may begin with '#', but a comment has a space after it, or names no image. */
    bool comment = pf_csv_is_comment(&r->row) &&
                   (pf_csv_cell(&r->row, 0)[1] == ' ' ||
                    !pf_names_a_medium(layout->lookup.takes_sound, path, strlen(path)));
    if (!r->row.count || comment || is_repeated_header(r))
        return PINFEED_OK;
    if (r->row.count > layout->column_count)
        return PF_FAIL(r->error, PINFEED_ERROR_DATA,
                       "the row has %zu cells, but the first has %zu; fill in the first, or quote "
                       "a cell that holds the separator",
                       r->row.count, layout->column_count);
    if (!*path)
        return PF_FAIL(r->error, PINFEED_ERROR_DATA, "the path is missing; add it");
    pf_lookup_mend(&layout->lookup, path);
    pf_label label;
    PF_TRY(read_label(r, path, &label));
    const char *name;
    PF_TRY(pf_lookup_name(&layout->lookup, path, &name, r->error));
    PF_TRY(pf_progress_count("listing", r->error));
    bool absolute = pf_storage_is_absolute(layout->lookup.storage, path);
    PF_TRY(
        pf_image_files_add(r->files, absolute ? "" : layout->lookup.folder, name, label, r->error));
    if (layout->text_column == PF_NO_COLUMN)
        return PINFEED_OK;
    return pf_image_files_add_text(r->files, pf_csv_cell(&r->row, layout->text_column), r->error);
}

static pinfeed_status name_vector(reading *r) {
    const size_t *columns = r->layout.vector_columns.data;
    pf_names names = {0};
    pinfeed_status status = PINFEED_OK;
    for (size_t i = 0; i < r->layout.vector_columns.size / sizeof *columns && status == PINFEED_OK;
         i++)
        status =
            pf_names_add(&names, pf_csv_cell(&r->layout.header, columns[i]), SIZE_MAX, r->error);
    if (status == PINFEED_OK)
        status = pf_image_files_name_columns(r->files, &names, r->error);
    pf_names_free(&names);
    return status;
}

/* Some images may be missing, but if all seem to be, the list means another folder. */
static pinfeed_status check_images_exist(reading *r, int64_t first, pf_csv rows) {
    int64_t end = pf_image_files_length(r->files);
    for (int64_t i = end - 1; i >= first;
         i -= (int64_t)pf_divide_up((uint64_t)(end - first), PATHS_TRIED)) {
        const char *path = pf_image_files_path(r->files, i, &r->scratch);
        if (!path)
            return PF_NO_MEMORY(r->error);
        if (pf_lookup_is_file(&r->layout.lookup, "", path))
            return PINFEED_OK;
    }
    const char *path = pf_image_files_path(r->files, first, &r->scratch);
    if (!path)
        return PF_NO_MEMORY(r->error);
    size_t folder = strlen(r->layout.lookup.folder);
    if (!strncmp(path, r->layout.lookup.folder, folder) && strstr(path + folder, "://"))
        return PF_FAIL(r->error, PINFEED_ERROR_DATA,
                       "cannot read %s in the list's own storage; fetch the images, or put the "
                       "list beside them",
                       path + folder);
    pf_error_set(r->error, PINFEED_ERROR_DATA,
                 "its %s are missing: there is no file %s, nor any other that was tried",
                 r->layout.lookup.takes_sound ? "sounds" : "images", path);
    return pf_list_suggest_root(&r->layout.lookup, rows, &r->row, r->error);
}

/* With these options nothing else needs an image in order to open the list, so a program may
 * inspect it, or read its labels, where the images are not. */
static bool opens_without_images(const pinfeed_settings *settings) {
    size_t sides;
    pinfeed_settings_numbers(settings, "resize", &sides);
    return sides == 2 || pinfeed_settings_numbers(settings, "max_size", &sides) ||
           pinfeed_settings_whole(settings, "center_crop") ||
           pinfeed_settings_whole(settings, "random_resized_crop") ||
           pinfeed_settings_whole(settings, "on_error") == PINFEED_ON_ERROR_SKIP;
}

static pinfeed_status read_list(reading *r, pf_open_context *context) {
    const pf_input *input = r->input;
    const uint8_t *bytes;
    size_t size = pf_file_size(input->file);
    int64_t before = pf_image_files_length(r->files);
    pf_csv csv;
    PF_TRY(pf_file_view(input->file, 0, size, &bytes, &r->copy, r->error));
    PF_TRY(pf_csv_begin(bytes, size, &r->converted, &csv, r->error));
    PF_TRY(pf_list_find_layout(input, context, &csv, &r->row, &r->layout, r->error));
    pf_image_files_take_sound(r->files, r->layout.lookup.takes_sound);
    if (r->layout.vector_columns.size && r->layout.header.count)
        PF_TRY(name_vector(r));
    pf_label_origin origin =
        pf_list_header_names_tags(&r->layout) ? PF_LABELS_FROM_TAGS : PF_LABELS_FROM_TEXT;
    pf_image_files_set_origin(r->files, input->member ? PF_LABELS_UNDOUBTED : origin);
    pf_csv rows = csv;
    pinfeed_status status;
    while ((status = pf_csv_next(&csv, &r->row, r->error)) == PINFEED_OK &&
           (status = add_row(r)) == PINFEED_OK)
        ;
    if (status != PINFEED_END) {
        pf_error_prefix(r->error, "line %zu", r->row.line);
        return status;
    }
    if (r->header_is_a_class && !pf_list_header_names_path(&r->layout))
        return pf_list_fail_header(r->layout.header.line, r->error);
    if (pf_image_files_length(r->files) == before)
        return PF_FAIL(r->error, PINFEED_ERROR_DATA, "every row is a comment; list some images");
    status = r->layout.found_first_image ? PINFEED_OK : check_images_exist(r, before, rows);
    if (status != PINFEED_ERROR_DATA || r->layout.lookup.by_id ||
        !opens_without_images(context->settings))
        return status;
    pinfeed_error missing = *r->error;
    return pf_warn(&context->warnings, r->error, "%s: %s", input->path, missing.message);
}

static pinfeed_status list_rows(pf_image_files *files, const pf_input *input,
                                pf_open_context *context, pinfeed_error *error) {
    reading r = {
        .input = input, .files = files, .as_1_0 = pf_reads_as_1_0(context), .error = error};
    pinfeed_status status = read_list(&r, context);
    if (status != PINFEED_OK)
        pf_error_prefix(error, "%s", input->path);
    pf_names_free(&r.spellings);
    pf_names_free(&r.folded_spellings);
    free(r.folded.data);
    free(r.copy);
    free(r.converted.data);
    free(r.row.text.data);
    free(r.scratch.data);
    pf_list_layout_clear(&r.layout);
    return status;
}

/* Text that names an image or a sound near its start, or any file called a list. */
static bool recognises(const pf_input *input) {
    const uint8_t *head = input->head;
    bool utf16 = input->head_size >= 2 && head[0] >= 0xfe && head[0] + head[1] == 0xfe + 0xff;
    if (!input->file || pf_has_extension(input->path, ".csv.tsv"))
        return input->file;
    if (!utf16 && memchr(head, '\0', input->head_size))
        return false;
    if (pf_has_extension(input->path, ".txt.lst.list.json.jsonl.ndjson"))
        return true;
    char recent[8] = {0};
    for (size_t at = 0; at < input->head_size; at++) {
        if (!head[at])
            continue;
        memmove(recent, recent + 1, sizeof recent - 1);
        recent[sizeof recent - 1] = (char)head[at];
        if (pf_names_a_sample(recent, sizeof recent) ||
            pf_names_a_medium(true, recent, sizeof recent))
            return true;
    }
    return false;
}

static pinfeed_status open_lists(const pf_input *inputs, size_t count, pf_open_context *context,
                                 pinfeed_source **out, pinfeed_error *error) {
    return pf_image_files_open(list_rows, true, inputs, count, context, out, error);
}

static const pinfeed_option schema[] = {
    PINFEED_OPTION(TEXT, "image_root", .topic = "files", .placeholder = "DIR",
                   .help = "where a list's relative paths start (default: the list's folder)"),
    PINFEED_OPTION(TEXT, "path_column", .topic = "files", .placeholder = "COLUMN",
                   .help =
                       "the name or number of the list's column that names the images or sounds"),
    PINFEED_OPTION(TEXT, "text_column", .topic = "files", .placeholder = "COLUMN",
                   .help =
                       "the list's column that is the field text (default: a transcript of sound)"),
    PINFEED_OPTION(
        TEXT, "image_suffix", .topic = "files", .placeholder = "SUFFIX",
        .help = "add this to each of a list's ids, as .png (default: the extension that is found)"),
};

const pf_format pf_list_format = {.name = "list",
                                  .options = schema,
                                  .option_count = PF_COUNT(schema),
                                  .recognises = recognises,
                                  .open = open_lists,
                                  .opens_many = true,
                                  .holds_images = true};
