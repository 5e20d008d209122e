/* Teaching pinfeed a format of your own. Its inputs then take patterns, gzip and every storage, and
 * are joined and concatenated like any others. */
#ifndef PINFEED_FORMAT_H
#define PINFEED_FORMAT_H

#include <pinfeed/core.h>
#include <pinfeed/options.h>
#include <pinfeed/source.h>

PINFEED_BEGIN_DECLS

/* Bytes in any storage. It is counted by reference, and safe on any thread. */
typedef struct pinfeed_file pinfeed_file;

PINFEED_API pinfeed_file *pinfeed_file_retain(pinfeed_file *file);
PINFEED_API void pinfeed_file_release(pinfeed_file *file);
PINFEED_API uint64_t pinfeed_file_size(const pinfeed_file *file);
/* A range past the end is an error that says that the file is truncated. */
PINFEED_API pinfeed_status pinfeed_file_read(pinfeed_file *file, uint64_t offset, void *bytes,
                                             size_t size, pinfeed_error *error);

/* An array in a file, whose first axis is the samples. Each row lies in one piece, in C order. */
typedef struct pinfeed_file_array {
    uint32_t struct_size;
    pinfeed_dtype dtype;
    const char *name;
    uint64_t offset;     /* of the first row */
    uint64_t row_stride; /* from one row's start to the next; default: a row's bytes */
    uint32_t ndim;
    bool big_endian;
    uint8_t reserved[3];
    int64_t shape[PINFEED_MAX_DIMS];
} pinfeed_file_array;

#define PINFEED_FILE_ARRAY(...) PINFEED_SIZED(pinfeed_file_array, __VA_ARGS__)

/* A source of one field, which reads as fast as an .npy file does. It retains the file. */
PINFEED_API pinfeed_status pinfeed_source_from_file(pinfeed_file *file,
                                                    const pinfeed_file_array *array,
                                                    pinfeed_source **out, pinfeed_error *error);

/* One "[FIELD=]PATH[:MEMBER]". */
typedef struct pinfeed_input {
    const char *field;   /* or NULL */
    const char *path;    /* patterns are already expanded */
    const char *member;  /* or NULL */
    pinfeed_file *file;  /* NULL for a folder; already inflated if it was gzipped */
    const uint8_t *head; /* the first bytes of the content, up to 4,096 */
    size_t head_size;
} pinfeed_input;

/* Its functions run on the thread that opens the input, and so may run on several at once. */
typedef struct pinfeed_format {
    uint32_t struct_size;
    uint32_t option_count;
    const char *name; /* what pinfeed_source_format() gives */
    const pinfeed_option *options;
    void *user;
    /* Go by `head` and `path`: a gzipped file is inflated only once a format has recognised it. */
    bool (*recognises)(void *user, const pinfeed_input *input);
    /* Makes a new source with a length, as from pinfeed_source_from_file(), _from_callbacks() or
     * _join(). To fail, write the cause into `error` and return a negative status. */
    pinfeed_status (*open)(void *user, const pinfeed_input *input, const pinfeed_settings *settings,
                           pinfeed_source **out, pinfeed_error *error);
} pinfeed_format;

#define PINFEED_FORMAT(...) PINFEED_SIZED(pinfeed_format, __VA_ARGS__)

/* Adds a format for the life of the process. It is asked before the earlier ones and pinfeed's own.
 * The struct is copied, but what it points to must stay valid. Safe on any thread. Its options are
 * in the settings that are created afterwards. */
PINFEED_API pinfeed_status pinfeed_format_register(const pinfeed_format *format,
                                                   pinfeed_error *error);

PINFEED_END_DECLS

#endif
