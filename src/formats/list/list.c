/* A text file with an image's path, and perhaps a label, on each row. */
#include "base/error.h"
#include "base/names.h"
#include "base/progress.h"
#include "codec/image.h"
#include "formats/image_files.h"
#include "formats/label_text.h"
#include "formats/list/layout.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct reading {
    pf_image_files *files;
    pinfeed_error *error;
    void *copy;
    pf_bytes converted;
    pf_csv_row row;
    pf_list_layout layout;
    bool header_is_a_class;
    size_t first_line; /* of the first label */
    pf_label_kind first_kind;
    char first_label[64];
    pf_names spellings;
    pf_names folded_spellings; /* numbered alike */
    pf_bytes folded;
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

static pinfeed_status read_label(reading *r, pf_label *label) {
    *label = (pf_label){PF_LABEL_NONE, 0};
    if (r->layout.label_column == PF_NO_COLUMN)
        return PINFEED_OK;
    const char *text = pf_csv_cell(&r->row, r->layout.label_column);
    if (!*text)
        return PF_FAIL(r->error, PINFEED_ERROR_DATA,
                       "the label is missing; add it, with the other rows' separator");
    label->kind = PF_LABEL_NUMBER;
    if (pf_parse_integer(text, strlen(text), &label->value))
        return check_kind(r, text, PF_LABEL_NUMBER);
    if (pf_looks_like_number(text))
        return PF_FAIL(r->error, PINFEED_ERROR_DATA,
                       "the label %s is not a plain integer; use integers or class names", text);
    PF_TRY(check_kind(r, text, PF_LABEL_CLASS));
    if (pf_marks_missing_value(text))
        return PF_FAIL(r->error, PINFEED_ERROR_DATA,
                       "the label %s marks a missing value; fill it in, remove the row, or rename "
                       "the class if it is one",
                       text);
    PF_TRY(check_spelling(r, text));
    r->header_is_a_class |= !strcmp(text, pf_csv_cell(&r->layout.header, r->layout.label_column));
    return pf_image_files_class(r->files, text, label, r->error);
}

static pinfeed_status add_row(reading *r) {
    const pf_list_layout *layout = &r->layout;
    char *path = pf_csv_cell(&r->row, layout->path_column);
    /* A file's name may begin with '#', but a comment has a space after it, or names no image. */
    bool comment = pf_list_is_comment(&r->row) && (pf_csv_cell(&r->row, 0)[1] == ' ' ||
                                                   !pf_has_image_extension(path, strlen(path)));
    if (!r->row.count || comment || is_repeated_header(r))
        return PINFEED_OK;
    if (r->row.count > layout->column_count)
        return PF_FAIL(r->error, PINFEED_ERROR_DATA,
                       "the row has %zu cells, but the first has %zu; fill in the first, or quote "
                       "a cell that holds the separator",
                       r->row.count, layout->column_count);
    if (!*path)
        return PF_FAIL(r->error, PINFEED_ERROR_DATA, "the path is missing; add it");
    pf_list_mend_path(layout, path);
    pf_label label;
    PF_TRY(read_label(r, &label));
    PF_TRY(pf_progress_count("listing", r->error));
    bool absolute = pf_storage_is_absolute(layout->storage, path);
    return pf_image_files_add(r->files, absolute ? "" : layout->folder, path, label, r->error);
}

static pinfeed_status read_list(reading *r, const pf_input *input) {
    const uint8_t *bytes;
    size_t size = pf_file_size(input->file);
    int64_t before = pf_image_files_length(r->files);
    pf_csv csv;
    PF_TRY(pf_file_view(input->file, 0, size, &bytes, &r->copy, r->error));
    PF_TRY(pf_csv_begin(bytes, size, &r->converted, &csv, r->error));
    PF_TRY(pf_list_find_layout(input, &csv, &r->row, &r->layout, r->error));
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
    return PINFEED_OK;
}

static pinfeed_status list_rows(pf_image_files *files, const pf_input *input,
                                pf_open_context *context, pinfeed_error *error) {
    (void)context;
    reading r = {.files = files, .error = error};
    pinfeed_status status = read_list(&r, input);
    if (status != PINFEED_OK)
        pf_error_prefix(error, "%s", input->path);
    pf_names_free(&r.spellings);
    pf_names_free(&r.folded_spellings);
    free(r.folded.data);
    free(r.copy);
    free(r.converted.data);
    free(r.row.text.data);
    free(r.layout.header.text.data);
    return status;
}

static bool has_list_extension(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && (!strcasecmp(dot, ".csv") || !strcasecmp(dot, ".tsv"));
}

/* Text that names an image near its start, or any file called a list. */
static bool recognises(const pf_input *input) {
    const uint8_t *head = input->head;
    bool utf16 = input->head_size >= 2 && head[0] >= 0xfe && head[0] + head[1] == 0xfe + 0xff;
    if (!input->file || has_list_extension(input->path))
        return input->file;
    if (!utf16 && memchr(head, '\0', input->head_size))
        return false;
    char recent[8] = {0};
    for (size_t at = 0; at < input->head_size; at++) {
        if (!head[at])
            continue;
        memmove(recent, recent + 1, sizeof recent - 1);
        recent[sizeof recent - 1] = (char)head[at];
        if (pf_has_image_extension(recent, sizeof recent))
            return true;
    }
    return false;
}

static pinfeed_status open_lists(const pf_input *inputs, size_t count, pf_open_context *context,
                                 pinfeed_source **out, pinfeed_error *error) {
    return pf_image_files_open(list_rows, inputs, count, context, out, error);
}

const pf_format pf_list_format = {.name = "list",
                                  .recognises = recognises,
                                  .open = open_lists,
                                  .opens_many = true,
                                  .holds_images = true};
