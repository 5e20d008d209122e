#include "formats/table/table.h"

#include "base/progress.h"
#include "base/util.h"
#include "formats/table/folders.h"
#include "formats/table/table_source.h"

#include <pthread.h>
#include <stdlib.h>

#define TABLE_OPTION(kind, ...) PINFEED_OPTION(kind, __VA_ARGS__, .topic = "tables")

static const pinfeed_option options[] = {
    TABLE_OPTION(NAMES, "columns",
                 .help = "read these columns of a table (default: all that can be fields)"),
    TABLE_OPTION(TEXTS, "fill_null", .placeholder = "[COLUMN=]VALUE",
                 .help = "put this value in place of nulls; a null list or string becomes empty "
                         "(default: a null is an error)"),
    TABLE_OPTION(WHOLE, "longest_row", .positive = true,
                 .help = "the bound on a list's items and a string's bytes (default: a scan of "
                         "those columns)"),
    TABLE_OPTION(TEXT, "spill_dir", .placeholder = "DIR",
                 .help = "decode each group of rows once, into a temporary file here, so that any "
                         "order is fast within any budget"),
};

typedef struct registration {
    pinfeed_table_reader *read;
    void *user;
} registration;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static registration registered;

void pinfeed_table_reader_register(pinfeed_table_reader *reader, void *user) {
    pthread_mutex_lock(&lock);
    registered = (registration){reader, user};
    pthread_mutex_unlock(&lock);
}

static bool find_format(const uint8_t *head, size_t size, pinfeed_table_format *format) {
    *format = PF_STARTS_WITH(head, size, "PAR1")         ? PINFEED_TABLE_PARQUET
              : PF_STARTS_WITH(head, size, "ARROW1\0\0") ? PINFEED_TABLE_ARROW_FILE
                                                         : PINFEED_TABLE_ARROW_STREAM;
    if (*format != PINFEED_TABLE_ARROW_STREAM)
        return true;
    /* A stream has only a mark, the padded length of its schema, and the offset of that one's root.
     */
    if (size < 12 || pf_load_little(head, 4) != UINT32_MAX)
        return false;
    uint32_t length = pf_load_little(head + 4, 4), root = pf_load_little(head + 8, 4);
    return length % 8 == 0 && length <= INT32_MAX && root % 4 == 0 && root &&
           root < PF_MIN(length, 256);
}

static bool recognises(const pf_input *input) {
    return input->file ? find_format(input->head, input->head_size, &(pinfeed_table_format){0})
                       : pf_is_table_folder(input);
}

/* Readers begin with the last 64 KiB, which mostly hold all of the footer. */
static void look_ahead(const pf_input *input) {
    pinfeed_table_format format;
    if (!find_format(input->head, input->head_size, &format) ||
        format == PINFEED_TABLE_ARROW_STREAM)
        return;
    uint64_t size = pf_file_size(input->file), tail = PF_MIN(size, 64 * PF_KIB);
    const uint8_t *bytes;
    void *copy;
    pf_file_view(input->file, size - tail, tail, &bytes, &copy, NULL);
    free(copy);
}

typedef struct opening {
    pf_open_context *context;
    pf_table_parts parts;
    pinfeed_table_format format; /* of the last file */
} opening;

static pinfeed_status describe(opening *self, const char *path, pf_file *file, pinfeed_table *table,
                               pinfeed_error *error) {
    pthread_mutex_lock(&lock);
    registration reader = registered;
    pthread_mutex_unlock(&lock);
    if (!reader.read)
        return PF_FAIL(
            error, PINFEED_ERROR_UNSUPPORTED,
            "%s files are read through pyarrow, which this program lacks; run pip "
            "install 'pinfeed[tables]', and use the command or the package that it installs",
            self->format == PINFEED_TABLE_PARQUET ? "Parquet" : "Arrow");
    pinfeed_table_file given = {self->format,
                                .path = path,
                                file,
                                pf_file_data(file),
                                PF_MAX(self->context->budget / 8, PF_MIB),
                                pinfeed_settings_text(self->context->settings, "spill_dir")};
    *table = (pinfeed_table){.struct_size = sizeof *table};
    return pf_callback_status(reader.read(reader.user, &given, table, pf_cleared(error)), error);
}

static pinfeed_status add_file(opening *self, pf_storage *storage, const char *path, pf_file *file,
                               pinfeed_error *error) {
    uint8_t head[12];
    size_t size = PF_MIN(pf_file_size(file), sizeof head);
    PF_TRY(pf_file_read(file, 0, head, size, error));
    if (!find_format(head, size, &self->format))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s is neither Parquet nor Arrow, or its start is damaged or truncated",
                       path);
    pinfeed_table table;
    if (describe(self, path, file, &table, error) != PINFEED_OK) {
        pf_error_prefix(error, "%s", path);
        return error->status;
    }
    return pf_parts_add(&self->parts, &table, path, storage, file, error);
}

/* Arrow's rows can only be used in place, so it is mapped however large it is. */
static pinfeed_status add_path(opening *self, pf_storage *storage, const char *path,
                               pf_file *opened, pinfeed_error *error) {
    pinfeed_io io = (pinfeed_io)pinfeed_settings_whole(self->context->settings, "io");
    pf_file *file =
        opened && (io != PINFEED_IO_AUTO || pf_file_data(opened)) ? pf_file_retain(opened) : NULL;
    pf_progress_path(path);
    PF_TRY(file ? PINFEED_OK : pf_file_open(storage, path, io ? io : PINFEED_IO_MAP, &file, error));
    pinfeed_status status = add_file(self, storage, path, file, error);
    pf_file_release(file);
    return status;
}

typedef struct folder_files {
    pf_storage *storage;
    pf_names paths;
} folder_files;

static pinfeed_status fetch_ends(void *user, size_t index, pinfeed_error *error) {
    const folder_files *folder = user;
    uint8_t head[12];
    pf_input input = {.head = head};
    PF_TRY(pf_file_open(folder->storage, pf_names_at(&folder->paths, index), PINFEED_IO_READ,
                        &input.file, error));
    input.head_size = PF_MIN(pf_file_size(input.file), sizeof head);
    pinfeed_status status = pf_file_read(input.file, 0, head, input.head_size, error);
    if (status == PINFEED_OK)
        look_ahead(&input);
    pf_file_release(input.file);
    return status;
}

static pinfeed_status add_input(opening *self, const pf_input *input, bool *is_split,
                                pinfeed_error *error) {
    if (input->file)
        return add_path(self, input->storage, input->path, input->file, error);
    pf_names paths = {0};
    pinfeed_status status =
        pf_list_table_folder(input, &paths, is_split, &self->context->warnings, error);
    if (status == PINFEED_OK && pf_storage_hint_use(input->storage) == PF_HINTS_ALWAYS)
        status = pf_overlap(paths.count, PF_ROUND_TRIPS_AT_ONCE, "opening", fetch_ends,
                            &(folder_files){input->storage, paths}, error);
    for (size_t i = 0; i < paths.count && status == PINFEED_OK; i++)
        status = add_path(self, input->storage, pf_names_at(&paths, i), NULL, error);
    pf_names_free(&paths);
    return status;
}

static pinfeed_status open_tables(const pf_input *inputs, size_t count, pf_open_context *context,
                                  pinfeed_source **out, pinfeed_error *error) {
    opening self = {.context = context};
    const char *column = NULL;
    for (size_t i = 0; i < count; i++) {
        bool is_split = false;
        if (pf_progress_step("opening", i, count, error) != PINFEED_OK ||
            add_input(&self, &inputs[i], &is_split, error) != PINFEED_OK) {
            pf_parts_end(&self.parts);
            return error->status;
        }
        column = is_split ? column : inputs[i].member;
    }
    return pf_table_source_create(&self.parts,
                                  self.format == PINFEED_TABLE_PARQUET ? "parquet" : "arrow",
                                  column, inputs->field, context, out, error);
}

const pf_format pf_table_format = {.name = "table",
                                   .options = options,
                                   .option_count = PF_COUNT(options),
                                   .recognises = recognises,
                                   .open = open_tables,
                                   .look_ahead = look_ahead,
                                   .opens_many = true,
                                   .holds_images = true};
