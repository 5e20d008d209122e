/* Tables, through Arrow's C data interface. pinfeed parses neither Parquet nor Arrow files: a
 * program describes a table and loads its groups of rows, and the library turns columns into
 * fields. docs/tables.md says which types become fields, and which metadata of the schema is read.
 */
#ifndef PINFEED_TABLE_H
#define PINFEED_TABLE_H

#include <pinfeed/core.h>
#include <pinfeed/format.h>
#include <pinfeed/options.h>
#include <pinfeed/source.h>

PINFEED_BEGIN_DECLS

/* Arrow's frozen interface, under the guard that all of its users share. */
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format;
    const char *name;
    const char *metadata;
    int64_t flags;
    int64_t n_children;
    struct ArrowSchema **children;
    struct ArrowSchema *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length;
    int64_t null_count;
    int64_t offset;
    int64_t n_buffers;
    int64_t n_children;
    const void **buffers;
    struct ArrowArray **children;
    struct ArrowArray *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};

#endif

/* One call of a table's load(). */
typedef struct pinfeed_group_load {
    /* The library sets these. */
    size_t group;
    const size_t *columns; /* numbers among the schema's children, in rising order */
    size_t column_count;
    bool brief; /* it is looked at once while the table is opened, and released */
    uint8_t reserved[7];

    /* load() sets these. The library may move the array, and releases it on any thread. It checks
     * every offset and index against the lengths, but must trust that each buffer is as long as
     * those lengths and its last offset imply. */
    struct ArrowArray array; /* a struct, with just those columns as its children */
    /* The memory that releasing it frees, which counts against the budget. A group of 0 bytes, as
     * one in a mapped file, is kept until the source ends. */
    uint64_t bytes;
} pinfeed_group_load;

/* The struct is copied. What it points to must stay valid until destroy() is called. */
typedef struct pinfeed_table {
    uint32_t struct_size;
    bool resident; /* every group costs 0 bytes, so all are loaded when the table is opened */
    uint8_t reserved[3];
    const struct ArrowSchema *schema; /* a struct of the columns; it is never released */
    const int64_t *group_rows;
    size_t group_count;
    void *user;
    /* Called on several threads at once, and again for a group that was released. It must give the
     * same rows every time. To fail, write the cause into `error` and return a negative status. */
    pinfeed_status (*load)(void *user, pinfeed_group_load *load, pinfeed_error *error);
    /* Optional. Called once, on any thread, after every array was released; and before a call that
     * was given the table returns a failure. */
    void (*destroy)(void *user);
    /* Optional, so that a remote file's groups can be fetched ahead. For each group, and in it for
     * each column, two numbers: about where its bytes begin in the file, and how many they are. */
    const uint64_t *extents;
} pinfeed_table;

#define PINFEED_TABLE(...) PINFEED_SIZED(pinfeed_table, __VA_ARGS__)

/* Opens a table as pinfeed_source_open_with() opens a file, so it reads the same settings, which
 * may be NULL. `name` stands for it in messages. */
PINFEED_API pinfeed_status pinfeed_source_from_table(const pinfeed_table *table, const char *name,
                                                     const pinfeed_settings *settings,
                                                     pinfeed_source **out, pinfeed_error *error);

typedef enum pinfeed_table_format PINFEED_OPEN {
    PINFEED_TABLE_PARQUET = 0,
    PINFEED_TABLE_ARROW_FILE = 1,
    PINFEED_TABLE_ARROW_STREAM = 2
} pinfeed_table_format;

/* A file that the library has recognised. */
typedef struct pinfeed_table_file {
    pinfeed_table_format format;
    uint32_t reserved;
    const char *path;
    pinfeed_file *file;    /* it and `data` stay valid until the table is destroyed */
    const void *data;      /* all of its content if that is mapped or in memory, else NULL */
    uint64_t group_bytes;  /* a loaded group should cost no more, for the budget's sake */
    const char *spill_dir; /* or NULL: where to keep decoded groups, so that they cost 0 bytes */
} pinfeed_table_file;

/* Describes a file in `table`, which is zeroed but for its size. It runs on the thread that opens
 * the input. To fail, write the cause into `error`, without the path, and return a negative status;
 * destroy() is then not called. */
typedef pinfeed_status pinfeed_table_reader(void *user, const pinfeed_table_file *file,
                                            pinfeed_table *table, pinfeed_error *error);

/* Makes Parquet and Arrow files, and folders of them, inputs like any others. It replaces an
 * earlier reader, for the life of the process. Safe on any thread. The Python package registers its
 * own. */
PINFEED_API void pinfeed_table_reader_register(pinfeed_table_reader *reader, void *user);

PINFEED_END_DECLS

#endif
