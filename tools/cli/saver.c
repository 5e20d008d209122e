#include "saver.h"

#include "elements.h"
#include "failure.h"
#include "progress.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct file_name {
    char text[NAME_MAX + 32];
} file_name;

struct batch_saver {
    const char *path;
    int folder;            /* -1 until it is made */
    file_name *subfolders; /* for each field, and then for the indices */
    size_t field_count;
    uint64_t batches;
    void *scratch;
    size_t scratch_bytes;
};

static int check_empty(const char *path) {
    DIR *folder = opendir(path);
    if (!folder)
        return errno == ENOENT ? 0 : fail_run("--save: cannot use %s: %s", path, strerror(errno));
    bool empty = true;
    for (const struct dirent *entry; empty && (entry = readdir(folder));)
        empty = strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0;
    closedir(folder);
    return empty ? 0 : fail_run("--save: %s is not empty; give a new or empty folder", path);
}

int saver_create(const char *folder, batch_saver **out) {
    TRY(check_empty(folder));
    *out = malloc(sizeof **out);
    if (!*out)
        return fail_memory();
    **out = (batch_saver){.path = folder, .folder = -1};
    return 0;
}

static int fail_to_write(const batch_saver *saver, const char *name, int code) {
    bool full = code == ENOSPC || code == EDQUOT || code == EFBIG;
    progress_erase();
    return fail_run("--save: cannot write %s/%s: %s%s", saver->path, name, strerror(code),
                    full ? "; free some space, or save fewer batches with --max-batches" : "");
}

static int make_folder(batch_saver *saver) {
    char *path = strdup(saver->path);
    if (!path)
        return fail_memory();
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777); /* a parent that cannot be made shows below */
        *slash = '/';
    }
    free(path);
    if (mkdir(saver->path, 0777) == 0 || errno == EEXIST)
        saver->folder = open(saver->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return saver->folder >= 0 ? 0 : fail_to_write(saver, "", errno);
}

/* Escapes as %XX whatever could leave the folder or upset a terminal. Distinct names stay distinct,
 * since '%' is escaped too; one that is empty or too long ends in "%~" and its field's number. */
static file_name escape_name(const char *name, size_t number) {
    file_name out = {""};
    bool only_dots = name[strspn(name, ".")] == '\0';
    size_t used = 0;
    while (*name && used < NAME_MAX - 40) {
        const char *start = name;
        uint32_t character = text_next(&name);
        bool plain = !only_dots && character != '/' && character != '%' &&
                     character != TEXT_INVALID && !text_is_control(character);
        for (; start < name; start++)
            used += (size_t)snprintf(out.text + used, 4, plain ? "%c" : "%%%02X",
                                     (unsigned char)*start);
    }
    if (*name || used == 0)
        snprintf(out.text + used, sizeof out.text - used, "%%~%zu", number);
    return out;
}

static int make_subfolders(batch_saver *saver, const pinfeed_batch *batch) {
    TRY(make_folder(saver));
    saver->field_count = pinfeed_batch_get_info(batch)->field_count;
    saver->subfolders = calloc(saver->field_count + 1, sizeof *saver->subfolders);
    if (!saver->subfolders)
        return fail_memory();
    for (size_t i = 0; i <= saver->field_count; i++) {
        const pinfeed_tensor *tensor = pinfeed_batch_field(batch, i);
        saver->subfolders[i] = escape_name(tensor ? tensor->name : "index", i);
        /* It must be new: another rank may write here, or the file system ignore case. */
        if (mkdirat(saver->folder, saver->subfolders[i].text, 0777) != 0)
            return fail_to_write(saver, saver->subfolders[i].text, errno);
    }
    return 0;
}

static file_name name_file(const batch_saver *saver, size_t field) {
    file_name out;
    snprintf(out.text, sizeof out.text, "%s/%06" PRIu64 ".npy", saver->subfolders[field].text,
             saver->batches);
    return out;
}

static bool write_all(int file, const char *data, size_t bytes) {
    while (bytes > 0) {
        ssize_t written = write(file, data, bytes);
        if (written < 0 && errno != EINTR)
            return false;
        if (written > 0) {
            data += written;
            bytes -= (size_t)written;
        }
    }
    return true;
}

static bool write_header(int file, const pinfeed_tensor *tensor) {
    enum { PREAMBLE = 10, ALIGNMENT = 64 };
    /* NumPy's letter is the first of the type's name, and it has no bfloat16. */
    char letter = tensor->dtype == PINFEED_BFLOAT16 ? 'u' : pinfeed_dtype_name(tensor->dtype)[0];
    size_t element = pinfeed_dtype_size(tensor->dtype);
    char header[sizeof(shape_string) + 256] = "\x93NUMPY\1";
    size_t used =
        PREAMBLE + (size_t)snprintf(header + PREAMBLE, sizeof header - PREAMBLE,
                                    "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': %s, }",
                                    element == 1 ? '|' : '<', letter, element,
                                    shape_text(tensor->shape, tensor->ndim).text);
    size_t size = (used / ALIGNMENT + 1) * ALIGNMENT;
    memset(header + used, ' ', size - used);
    header[size - 1] = '\n';
    header[8] = (char)((size - PREAMBLE) & 255);
    header[9] = (char)((size - PREAMBLE) >> 8);
    return write_all(file, header, size);
}

static int write_scratch(const batch_saver *saver, size_t field, const pinfeed_tensor *tensor) {
    file_name name = name_file(saver, field);
    int file = openat(saver->folder, name.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0)
        return fail_to_write(saver, name.text, errno);
    bool written = write_header(file, tensor) && write_all(file, saver->scratch, tensor->bytes);
    int code = written ? 0 : errno;
    if (close(file) != 0 && written)
        code = errno;
    return code ? fail_to_write(saver, name.text, code) : 0;
}

static int reserve(batch_saver *saver, size_t bytes) {
    if (saver->scratch && bytes <= saver->scratch_bytes)
        return 0;
    free(saver->scratch);
    saver->scratch = malloc(bytes ? bytes : 1);
    saver->scratch_bytes = bytes;
    return saver->scratch ? 0 : fail_memory();
}

static int write_files(batch_saver *saver, const pinfeed_batch *batch) {
    for (size_t i = 0; i < saver->field_count; i++) {
        const pinfeed_tensor *tensor = pinfeed_batch_field(batch, i);
        TRY(reserve(saver, tensor->bytes));
        pinfeed_error error;
        if (pinfeed_batch_read(batch, tensor->name, saver->scratch, tensor->bytes, &error) !=
            PINFEED_OK) {
            progress_erase();
            return fail_run("%s", error.message);
        }
        TRY(write_scratch(saver, i, tensor));
    }
    const pinfeed_batch_info *info = pinfeed_batch_get_info(batch);
    const pinfeed_tensor index = {.dtype = PINFEED_INT64,
                                  .ndim = 1,
                                  .shape = {info->rows},
                                  .bytes = info->rows * sizeof(int64_t)};
    TRY(reserve(saver, index.bytes));
    for (size_t row = 0; row < info->rows; row++)
        ((int64_t *)saver->scratch)[row] = info->padding[row] ? -1 : info->indices[row];
    return write_scratch(saver, saver->field_count, &index);
}

int saver_write(batch_saver *saver, const pinfeed_batch *batch) {
    if (!saver->subfolders)
        TRY(make_subfolders(saver, batch));
    int status = write_files(saver, batch);
    for (size_t i = 0; status != 0 && i <= saver->field_count; i++)
        unlinkat(saver->folder, name_file(saver, i).text, 0);
    saver->batches += status == 0;
    return status;
}

int saver_finish(batch_saver *saver) {
    return saver->folder >= 0 ? 0 : make_folder(saver);
}

void saver_destroy(batch_saver *saver) {
    if (!saver)
        return;
    if (saver->folder >= 0)
        close(saver->folder);
    free(saver->subfolders);
    free(saver->scratch);
    free(saver);
}
