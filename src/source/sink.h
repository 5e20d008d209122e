/* A sink receives one field's rows from a source.
 *
 * The sink decides where a row goes: straight into staging, or through the field's plan while it
 * is still in cache. One thread uses a sink at a time, and has at most one row open in it. */
#ifndef PF_SOURCE_SINK_H
#define PF_SOURCE_SINK_H

#include "base/bytes.h"
#include "base/fetch.h"
#include "base/picture.h"
#include "base/read.h"
#include "base/section.h"

#include <pinfeed/core.h>

/* One CSR row as a file holds it, in native byte order and at any alignment. */
typedef struct pf_sparse_row {
    const void *values;
    const void *columns; /* unchecked, in any order, perhaps repeated */
    size_t count;
    pinfeed_dtype value_dtype;  /* any but complex */
    pinfeed_dtype column_dtype; /* any integer */
    pf_upcoming next[2];        /* the next row's values and columns, if they are at hand */
} pf_sparse_row;

/* Boxes whose coordinates are shares of the image's width and height. */
#define PF_RELATIVE_SIZE ((pf_extent){-1, -1})

/* Where the last row of a sink came from, for the stage that makes masks and boxes follow. */
typedef struct pf_trail {
    /* Of an image, as stored. Of boxes: that of the image that they were drawn on, if known. */
    pf_extent size;
    /* The rest of what an image's actions are drawn from. */
    uint8_t orientation;
    pf_pixel_type type;
    const struct pf_chain *chain;
    uint64_t key;
    bool is_skipped; /* the row is zeros */
} pf_trail;

typedef struct pf_items {
    uint32_t start;
    uint32_t count;
} pf_items;

typedef struct pf_sink pf_sink;
struct pf_deferral;
struct pf_record;

struct pf_sink {
    /* Dense: takes a finished row, at any alignment. */
    void (*put)(pf_sink *sink, uint32_t row, const void *bytes);
    /* Dense: takes each sample's row from base + index * stride. */
    void (*gather)(pf_sink *sink, const void *base, size_t stride, const pf_sample *samples,
                   size_t count);
    /* All but CSR: lends room for exactly one row, which close() takes. A ragged row is opened
     * once, with a size within the field's bounds, and so is a sequence, with its length for the
     * height and any width. A dense one ignores the size. After a failure
     * there is no need to close. */
    void *(*open)(pf_sink *sink, uint32_t row, uint32_t height, uint32_t width);
    void (*close)(pf_sink *sink, uint32_t row);
    /* CSR: checks the columns, adds up repeats and converts. The source prefixes an error with
     * the file and the row. */
    pinfeed_status (*put_sparse)(pf_sink *sink, uint32_t row, const pf_sparse_row *sparse,
                                 pinfeed_error *error);
    /* Encoded: takes the bytes, or at least the first `wanted_bytes` of them. The source prefixes a
     * failure with the file, and returns every status as it is. */
    pinfeed_status (*put_encoded)(pf_sink *sink, uint32_t row, const pf_encoded *content,
                                  pinfeed_error *error);
    size_t wanted_bytes;
    /* Encoded: a source that can sets this first, to a number that no other content has. */
    uint64_t version;
    pf_trail *trail; /* or NULL; a source fills in what it knows */
    /* Set if a device can run an image's last actions (pipeline/deferred.h). In place of open(),
     * this lends `bytes` for a record that begins with *record. The size is the finished row's. */
    const struct pf_deferral *deferral;
    void *(*open_record)(pf_sink *sink, uint32_t row, uint32_t height, uint32_t width,
                         const struct pf_record *record, size_t bytes);
    bool takes_packets; /* in the rows that it is now given */
    /* Optional, for a sink that may want only part of a sequence: see pf_open_sequence(). */
    void *(*open_part)(pf_sink *sink, uint32_t row, uint32_t length, pf_items *wanted);
    /* Dense, and set only if part of each row is wanted. A source that can read just that part
     * calls this in place of open(), and writes the section's elements with no gaps. */
    void *(*open_section)(pf_sink *sink, uint32_t row, pf_section *wanted);
    double pad_value; /* the plan's, for a source that pads dense rows itself */
};

/* In place of open(), for a source that can give part of a sequence: lends room for only the items
 * in *wanted, so that a long document is not read whole for each row that has a piece of it. */
static inline void *pf_open_sequence(pf_sink *sink, uint32_t row, uint32_t length,
                                     pf_items *wanted) {
    *wanted = (pf_items){0, length};
    return sink->open_part ? sink->open_part(sink, row, length, wanted)
                           : sink->open(sink, row, length, 0);
}

static inline bool pf_wants_any(pf_sink *const *sinks, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (sinks[i])
            return true;
    return false;
}

/* The gather() of a sink that has no faster way. */
static inline void pf_gather_by_putting(pf_sink *sink, const void *base, size_t stride,
                                        const pf_sample *samples, size_t count) {
    for (size_t i = 0; i < count; i++)
        sink->put(sink, samples[i].row, (const char *)base + (size_t)samples[i].index * stride);
}

#endif
