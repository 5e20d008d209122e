/* pinfeed inspect */
#include "commands.h"
#include "describe.h"
#include "elements.h"
#include "failure.h"
#include "flags.h"
#include "notices.h"
#include "progress.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { NAMES_SHOWN = 20 };

static const char *kind_name(pinfeed_field_kind kind) {
    switch (kind) {
    case PINFEED_FIELD_RAGGED: return "ragged";
    case PINFEED_FIELD_CSR: return "csr";
    case PINFEED_FIELD_SEQUENCE: return "sequence";
    default: return "dense";
    }
}

static const char *role_name(pinfeed_role role) {
    return role == PINFEED_ROLE_MASK ? "mask" : role == PINFEED_ROLE_BOXES ? "boxes" : "text";
}

static size_t count_columns(const pinfeed_field *field) {
    return field->column_names && field->ndim ? (size_t)field->shape[field->ndim - 1] : 0;
}

/* Ends the line, which has reached `column`. */
static void print_list(const char *const *names, size_t count, const char *ending, int column) {
    size_t size = strlen(ending) + 1;
    for (size_t i = 0; i < count; i++)
        size += strlen(names[i]) + strlen(", ");
    char *text = malloc(size), *end = text;
    for (size_t i = 0; text && i < count; i++)
        end = stpcpy(stpcpy(end, i ? ", " : ""), names[i]);
    if (text)
        stpcpy(end, ending);
    text_print_paragraph(stdout, text ? text : "(no memory to list them)", column);
    free(text);
}

static void print_names(const char *what, const char *const *names, size_t count) {
    if (count == 0)
        return;
    int column = printf("    %s %s: ", count_text(count).text, what);
    if (count > NAMES_SHOWN)
        print_list(names, NAMES_SHOWN, ", ... (--json lists them all)", column);
    else
        print_list(names, count, "", column);
}

static void print_source(const pinfeed_source *source) {
    printf("format   %s\nsamples  %" PRId64 "\nfields\n", pinfeed_source_format(source),
           pinfeed_source_length(source));
    const pinfeed_field *field;
    for (size_t i = 0; (field = pinfeed_source_field(source, i)); i++) {
        fputs("  ", stdout);
        text_print_padded(stdout, field->name, 12);
        printf(" %-10s %s%s", pinfeed_dtype_name(field->dtype),
               field->kind == PINFEED_FIELD_RAGGED     ? "mixed sizes up to "
               : field->kind == PINFEED_FIELD_SEQUENCE ? "mixed lengths up to "
                                                       : "",
               field->ndim ? shape_text(field->shape, field->ndim).text : "scalar");
        if (field->batch_dtype && field->batch_dtype != field->dtype)
            printf(", as %s in batches", pinfeed_dtype_name(field->batch_dtype));
        if (field->kind == PINFEED_FIELD_CSR)
            printf(", sparse with up to %" PRId64 " values in a row", field->max_stored_values);
        if (field->role > PINFEED_ROLE_IMAGE)
            printf(", as %s", field->role == PINFEED_ROLE_MASK ? "a mask" : role_name(field->role));
        if (field->sample_rate)
            printf(", sound at %u Hz (%.6g s)", field->sample_rate,
                   (double)field->shape[0] / (double)field->sample_rate);
        putchar('\n');
        print_names("classes", field->class_names, field->class_count);
        print_names("columns", field->column_names, count_columns(field));
    }
}

static void write_names(json *out, const char *key, const char *const *names, size_t count) {
    if (count == 0)
        return;
    json_begin_array(out, key);
    for (size_t i = 0; i < count; i++)
        json_string(out, NULL, names[i]);
    json_end_array(out);
}

static void write_source(json *out, const pinfeed_source *source) {
    json_string(out, "format", pinfeed_source_format(source));
    json_int(out, "samples", pinfeed_source_length(source));
    json_begin_array(out, "fields");
    const pinfeed_field *field;
    for (size_t i = 0; (field = pinfeed_source_field(source, i)); i++) {
        json_begin_object(out, NULL);
        write_array(out, field->name, field->dtype, field->shape, field->ndim);
        json_string(out, "kind", kind_name(field->kind));
        if (field->batch_dtype)
            json_string(out, "batch_dtype", pinfeed_dtype_name(field->batch_dtype));
        if (field->role > PINFEED_ROLE_IMAGE)
            json_string(out, "role", role_name(field->role));
        if (field->kind == PINFEED_FIELD_CSR)
            json_int(out, "max_stored_values", field->max_stored_values);
        if (field->sample_rate)
            json_uint(out, "sample_rate", field->sample_rate);
        write_names(out, "class_names", field->class_names, field->class_count);
        write_names(out, "column_names", field->column_names, count_columns(field));
        json_end_object(out);
    }
    json_end_array(out);
}

/* `user` is the JSON, or NULL for text. */
static void show_contents(void *user, const char *kind, const char *const *names, size_t count) {
    if (user) {
        write_names(user, kind, names, count);
        return;
    }
    for (const char *at = kind; *at; at++)
        putchar(*at == '_' ? ' ' : *at);
    print_list(names, count, "", (int)strlen(kind) + printf("  "));
}

/* A file that has an X needs no MEMBER, so it has failed for some other reason. */
static void show_choice(void *user, const char *kind, const char *const *names, size_t count) {
    if (!strcmp(names[0], "X"))
        return;
    if (user)
        json_begin_object(user, NULL);
    show_contents(user, kind, names, count);
    if (user)
        json_end_object(user);
}

/* An error has room for only a few of the arrays to choose from. */
static int open_or_list_members(const cli_options *options, json *out, pinfeed_source **source) {
    pinfeed_error error;
    pinfeed_status status = options_try_inputs(options, source, &error);
    if (status == PINFEED_ERROR_DATA && options->input_count == 1) {
        pinfeed_list_members(options->inputs[0], options->settings, show_choice, out, NULL);
        progress_erase();
        flush_output();
    }
    return checked(status, &error);
}

/* The fields can be read even if the rest of their file cannot. */
static void list_contents(pinfeed_source *source, json *out, notice_log *notices) {
    pinfeed_error error;
    if (pinfeed_source_list_contents(source, show_contents, out, &error) != PINFEED_OK)
        notices_receive(notices, PINFEED_NOTICE_WARNING, error.message);
}

typedef struct findings {
    json *out; /* NULL for text */
    uint64_t count;
} findings;

static bool list_bad_sample(void *user, int64_t index, const pinfeed_error *problem) {
    findings *bad = user;
    bad->count++;
    if (bad->out) {
        json_begin_object(bad->out, NULL);
        json_int(bad->out, "index", index);
        json_string(bad->out, "message", respell(problem->message).text);
        json_end_object(bad->out);
    } else {
        fputs("bad      ", stdout);
        text_print(stdout, respell(problem->message).text);
        putchar('\n');
    }
    return !ferror(stdout);
}

static int verify(pinfeed_source *source, json *out) {
    findings bad = {out, 0};
    if (out)
        json_begin_array(out, "bad_samples");
    else
        flush_output();
    pinfeed_error error;
    pinfeed_status status = pinfeed_source_verify(source, list_bad_sample, &bad, &error);
    if (out)
        json_end_array(out);
    else
        flush_output();
    TRY(checked(status, &error));
    int64_t samples = pinfeed_source_length(source);
    if (bad.count > 0)
        return fail_run("%" PRIu64 " of %" PRId64 " samples cannot be read; mend or remove them, "
                        "or pass over bad images and sounds with --on-error skip",
                        bad.count, samples);
    if (!out)
        printf("verified all %" PRId64 " samples\n", samples);
    return 0;
}

int inspect_command(const cli_options *options) {
    pinfeed_source *source;
    json out = {.file = stdout};
    TRY(open_or_list_members(options, options->json ? &out : NULL, &source));
    notice_log notices = {0};
    notices_take_warnings(&notices, source);
    if (options->json) {
        json_begin_object(&out, NULL);
        write_source(&out, source);
    } else {
        print_source(source);
    }
    list_contents(source, options->json ? &out : NULL, &notices);
    bool verifies = pinfeed_settings_whole(options->settings, "verify");
    int status = verifies ? verify(source, options->json ? &out : NULL) : 0;
    notices_take_warnings(&notices, source);
    if (options->json && notices.count)
        notices_write_json(&notices, &out);
    if (options->json)
        json_end_object(&out);
    notices_free(&notices);
    pinfeed_source_release(source);
    return status;
}
