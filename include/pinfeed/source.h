/* Sources: named fields with one row for each sample.
 *
 * A source is counted by reference and never changes, so any thread may use it and several
 * loaders may share it (a stream excepted). Whatever is built from a source retains it. */
#ifndef PINFEED_SOURCE_H
#define PINFEED_SOURCE_H

#include <pinfeed/core.h>
#include <pinfeed/formats.h>
#include <pinfeed/options.h>

/* The length of a stream. */
#define PINFEED_LENGTH_UNKNOWN (-1)
/* As many as a saved state can count. */
#define PINFEED_MIX_MAX_SOURCES 112

PINFEED_BEGIN_DECLS

typedef struct pinfeed_source pinfeed_source;

/* What the ops do to a field. */
typedef enum pinfeed_role PINFEED_OPEN {
    PINFEED_ROLE_NONE = 0,
    PINFEED_ROLE_IMAGE = 1, /* it is decoded, or has taken ops */
    PINFEED_ROLE_MASK = 2,  /* height x width class numbers, which follow the image's geometry */
    PINFEED_ROLE_BOXES = 3, /* a sequence of x1, y1, x2, y2 in pixels, as float32; likewise */
    PINFEED_ROLE_TEXT = 4   /* a sequence of UTF-8 bytes, as uint8; no op touches it */
} pinfeed_role;

/* One row of a field, as stored. */
typedef struct pinfeed_field {
    uint32_t struct_size;
    pinfeed_field_kind kind;
    const char *name;    /* "index" is reserved */
    pinfeed_dtype dtype; /* float32 for CSR, whatever the file holds */
    uint32_t ndim;       /* 0 for a scalar; 3 if ragged, but 2 for a mask; 1 if CSR */
    int64_t shape[PINFEED_MAX_DIMS - 1]; /* an axis that varies has its largest length */
    int64_t max_stored_values;           /* CSR: the most in any row */
    const char *const *class_names;      /* what a label's or a category's codes stand for */
    size_t class_count;
    const char *const *column_names; /* one for each entry of the last axis, or NULL */
    float pad_value;                 /* for a batch of mixed sizes, if its transform's is zero */
    /* The library sets the rest, and ignores a program's. */
    pinfeed_role role;
    const char *view_of;       /* "image" for image0, image1 and so on; else NULL */
    pinfeed_dtype batch_dtype; /* if not zero, a transform's default: int64 for tokens */
    uint32_t sample_rate;      /* of sound, which is frames x channels, in Hz; else 0 */
} pinfeed_field;

/* A value, to put in an array. For a single one, pass &PINFEED_FIELD(...). */
#define PINFEED_FIELD(...) ((pinfeed_field){.struct_size = sizeof(pinfeed_field), __VA_ARGS__})

typedef enum pinfeed_io PINFEED_OPEN {
    PINFEED_IO_AUTO = 0, /* maps, but reads what is larger than the memory */
    PINFEED_IO_MAP = 1,  /* fastest; truncating a file while it is mapped raises SIGBUS */
    PINFEED_IO_READ = 2
} pinfeed_io;

typedef struct pinfeed_source_options {
    uint32_t struct_size;
    pinfeed_io io;
    /* The most that opening may inflate or transpose into memory; a loader counts those bytes
     * against its own budget. Default: a quarter of the available memory. */
    uint64_t memory_budget;
    const pinfeed_image_options *images;
    const pinfeed_cell_options *cells;
} pinfeed_source_options;

#define PINFEED_SOURCE_OPTIONS(...) PINFEED_SIZED(pinfeed_source_options, __VA_ARGS__)

/* Opens "[FIELD=]PATH[:MEMBER]", and recognises the format by its content. An existing path wins
 * over splitting at '=' or ':'. `options` may be NULL. */
PINFEED_API pinfeed_status pinfeed_source_open(const char *input,
                                               const pinfeed_source_options *options,
                                               pinfeed_source **out, pinfeed_error *error);
/* Inputs with the same fields are concatenated, and different fields are joined row by row. */
PINFEED_API pinfeed_status pinfeed_source_open_many(const char *const *inputs, size_t count,
                                                    const pinfeed_source_options *options,
                                                    pinfeed_source **out, pinfeed_error *error);
/* The same, with options by name. It reads those of PINFEED_SCOPE_SOURCE from settings that
 * pinfeed_settings_create() made. `settings` may be NULL. */
PINFEED_API pinfeed_status pinfeed_source_open_with(const char *const *inputs, size_t count,
                                                    const pinfeed_settings *settings,
                                                    pinfeed_source **out, pinfeed_error *error);

/* The field "image", from local files whose paths are taken literally, and are copied. It reads the
 * image options of `settings`. Where those fix the size, no file is touched until it is read. */
PINFEED_API pinfeed_status pinfeed_source_from_image_files(const char *const *paths, size_t count,
                                                           const pinfeed_settings *settings,
                                                           pinfeed_source **out,
                                                           pinfeed_error *error);

/* An array in memory, in native byte order, whose first axis is the samples. The data is
 * borrowed: it must stay valid and unchanged while the source lives. */
typedef struct pinfeed_array {
    uint32_t struct_size;
    pinfeed_dtype dtype;
    const char *name;
    const void *data; /* of a CSR matrix: its stored values */
    uint32_t ndim;
    uint32_t reserved;
    int64_t shape[PINFEED_MAX_DIMS];
    const int64_t *strides; /* ndim of them, in bytes; NULL for C order */
    /* A CSR matrix sets the rest. Columns may be unsorted, and repeats add up.
     * A sequence sets all but `columns` and `column_dtype`. Its `data` is `stored_values` items end
     * to end, each of the shape from shape[1] on, and the row pointers count in items. */
    const void *row_pointers; /* shape[0] + 1 of them */
    const void *columns;
    int64_t stored_values;
    pinfeed_dtype row_pointer_dtype;
    pinfeed_dtype column_dtype;
} pinfeed_array;

/* A value, to put in an array. For a single one, pass &PINFEED_ARRAY(...). */
#define PINFEED_ARRAY(...) ((pinfeed_array){.struct_size = sizeof(pinfeed_array), __VA_ARGS__})

PINFEED_API pinfeed_status pinfeed_source_from_arrays(const pinfeed_array *arrays, size_t count,
                                                      pinfeed_source **out, pinfeed_error *error);

/* An array that the program reads on demand, such as another library's. Its first axis is the
 * samples. Up to 64 GiB, saved state takes it for the same data as that array in memory.
 *
 * The functions run on several threads at once, and write elements with no gaps, in native byte
 * order. To fail, they write a message into `error` and return a negative status. */
typedef struct pinfeed_lazy_array {
    uint32_t struct_size;
    pinfeed_dtype dtype;
    const char *name; /* it is copied */
    uint32_t ndim;
    uint32_t reserved;
    int64_t shape[PINFEED_MAX_DIMS];
    void *user; /* must stay valid while the source lives */
    /* Gives the same part of `count` rows, which come in any order and may repeat. `start` and
     * `size` have an entry for each axis but the first. */
    pinfeed_status (*read)(void *user, const int64_t *rows, size_t count, const int64_t *start,
                           const int64_t *size, void *out, pinfeed_error *error);
    /* Gives single elements, by their places in C order, for a saved state's fingerprint. */
    pinfeed_status (*pick)(void *user, const int64_t *places, size_t count, void *out,
                           pinfeed_error *error);
    /* Optional, and retained: a source with just this array, which is read in place of `read`. */
    pinfeed_source *source;
} pinfeed_lazy_array;

PINFEED_API pinfeed_status pinfeed_source_from_lazy_array(const pinfeed_lazy_array *array,
                                                          pinfeed_source **out,
                                                          pinfeed_error *error);

/* Where a callback writes one field of one sample. It comes in an array, so it never grows. */
typedef struct pinfeed_row {
    void *data; /* room for the field's shape, in C order */
    uint32_t
        height; /* ragged: set these, and write the pixels with no gaps; a sequence: its length */
    uint32_t width;
} pinfeed_row;

/* A dataset that the program computes: set `read` and `length`, or `next` for a stream. `rows` has
 * an entry for each field. To fail, write a message into `error` and return a negative status. */
typedef struct pinfeed_callbacks {
    uint32_t struct_size;
    uint32_t reserved;
    const pinfeed_field *fields; /* dense, ragged or sequences */
    size_t field_count;
    int64_t length;
    uint64_t fingerprint; /* any number that names this data; saved state is checked against it */
    void *user;           /* must stay valid until the source ends */
    /* Called on several workers at once. `random_key` depends on the seed, the epoch and the
     * sample's position alone: seed augmentation with it, and a resumed run repeats exactly. */
    pinfeed_status (*read)(void *user, int64_t index, uint64_t random_key, pinfeed_row *rows,
                           pinfeed_error *error);
    /* Called on one thread at a time. Returns PINFEED_END after the last sample. */
    pinfeed_status (*next)(void *user, pinfeed_row *rows, pinfeed_error *error);
    /* Optional. Called before a stream's first sample in each epoch. Without it, each epoch
     * carries on with `next`. */
    pinfeed_status (*restart)(void *user, uint64_t epoch, pinfeed_error *error);
    /* Optional. Called once, when a source that was created successfully ends, on the thread that
     * releases it last. Until then, loaders and other sources may still hold it. */
    void (*destroy)(void *user);
} pinfeed_callbacks;

#define PINFEED_CALLBACKS(...) PINFEED_SIZED(pinfeed_callbacks, __VA_ARGS__)

PINFEED_API pinfeed_status pinfeed_source_from_callbacks(const pinfeed_callbacks *callbacks,
                                                         pinfeed_source **out,
                                                         pinfeed_error *error);

/* A source with no data of its own, for pinfeed_loader_transform(). `field` is dense or ragged, and
 * is copied. */
PINFEED_API pinfeed_status pinfeed_source_for_rows(const pinfeed_field *field, uint32_t most_rows,
                                                   pinfeed_source **out, pinfeed_error *error);

/* The fields of sources of one length, side by side. */
PINFEED_API pinfeed_status pinfeed_source_join(pinfeed_source *const *sources, size_t count,
                                               pinfeed_source **out, pinfeed_error *error);
/* The samples of sources with the same fields, one after the other. */
PINFEED_API pinfeed_status pinfeed_source_concat(pinfeed_source *const *sources, size_t count,
                                                 pinfeed_source **out, pinfeed_error *error);
/* The given samples, numbered anew from 0. To keep their numbers, use a pinfeed_sampler. */
PINFEED_API pinfeed_status pinfeed_source_subset(pinfeed_source *source, const int64_t *indices,
                                                 size_t count, pinfeed_source **out,
                                                 pinfeed_error *error);

/* A mixture of up to PINFEED_MIX_MAX_SOURCES sources with the same fields, to which it adds the
 * int64 field "source". Its samples are theirs, one after the other, and a loader draws from each
 * in proportion to its weight. The weights are copied; some may be zero. It can take ops, but
 * cannot be combined any further. */
PINFEED_API pinfeed_status pinfeed_source_mix(pinfeed_source *const *sources, const double *weights,
                                              size_t count, pinfeed_source **out,
                                              pinfeed_error *error);
/* How many sources a mixture has; 0 for any other source. */
PINFEED_API size_t pinfeed_source_mixed_count(const pinfeed_source *source);

/* Cuts and packs a source's rows by the options `patch`, `patch_axis`, `max_length`, `pack` and
 * `pack_by`, as opening does. Without any, the result is `source`. Packing measures every sample on
 * the calling thread, and reports to the settings' progress callback. */
PINFEED_API pinfeed_status pinfeed_source_fit_rows(pinfeed_source *source,
                                                   const pinfeed_settings *settings,
                                                   pinfeed_source **out, pinfeed_error *error);

PINFEED_API pinfeed_source *pinfeed_source_retain(pinfeed_source *source);
PINFEED_API void pinfeed_source_release(pinfeed_source *source);

PINFEED_API int64_t pinfeed_source_length(const pinfeed_source *source);
/* The source owns these results. A format is a short name such as "npy". */
PINFEED_API const char *pinfeed_source_format(const pinfeed_source *source);
PINFEED_API size_t pinfeed_source_field_count(const pinfeed_source *source);
/* NULL past the last field, or for an unknown name. */
PINFEED_API const pinfeed_field *pinfeed_source_field(const pinfeed_source *source, size_t index);
PINFEED_API const pinfeed_field *pinfeed_source_find_field(const pinfeed_source *source,
                                                           const char *name);

/* The next warning from opening or reading the source, as of files that were left out; or NULL.
 * Each is given once, and the source owns it. A loader with `on_notice` takes those that remain,
 * and a source that is built on this one gets a copy of them. */
PINFEED_API const char *pinfeed_source_take_warning(pinfeed_source *source);

/* `kind` is "members", which can follow "PATH:", or "obs_columns" or "var_columns". Later releases
 * may add kinds. The texts last until the function returns. */
typedef void pinfeed_contents_visitor(void *user, const char *kind, const char *const *names,
                                      size_t count);
/* Reads what the source's first HDF5 file or zarr store holds, whether that was chosen or not, and
 * calls `visit` on this thread for each kind that it has. Other sources have none. */
PINFEED_API pinfeed_status pinfeed_source_list_contents(pinfeed_source *source,
                                                        pinfeed_contents_visitor *visit, void *user,
                                                        pinfeed_error *error);
/* The "members" alone, of an input that need not open as a source. Its MEMBER is ignored, and of a
 * pattern's files the first is read. `settings` may be NULL. */
PINFEED_API pinfeed_status pinfeed_list_members(const char *input, const pinfeed_settings *settings,
                                                pinfeed_contents_visitor *visit, void *user,
                                                pinfeed_error *error);

/* Reads and decodes every sample on the calling thread, and calls `report` with each one that
 * fails, until it returns false. Bad samples do not fail the call. */
PINFEED_API pinfeed_status pinfeed_source_verify(pinfeed_source *source,
                                                 bool (*report)(void *user, int64_t index,
                                                                const pinfeed_error *problem),
                                                 void *user, pinfeed_error *error);

PINFEED_END_DECLS

#endif
