/* The interface between the loader and whatever holds data.
 *
 * An implementation embeds a pinfeed_source as its first member. */
#ifndef PF_SOURCE_SOURCE_H
#define PF_SOURCE_SOURCE_H

#include "base/bytes.h"
#include "source/kept.h"
#include "source/sink.h"
#include "storage/file.h"
#include "storage/identity.h"

#include <pinfeed/source.h>

#include <stdatomic.h>

/* The kind of a field whose rows are images as a file holds them. Opening puts a decoding stage
 * around a source that has one, so no loader or program meets it. */
#define PF_FIELD_ENCODED ((pinfeed_field_kind)0x100)
/* The same for sound. */
#define PF_FIELD_ENCODED_SOUND ((pinfeed_field_kind)0x101)

typedef struct pf_request {
    const pf_sample *samples; /* their indices are in range; they may be read in any order */
    size_t count;
    pf_sink *const *sinks; /* one for each field; NULL for a field that is not wanted */
    pf_read_context *context;
} pf_request;

/* A source may number its samples in its own way, but the rows are the request's. */
static inline const pf_sample *pf_sample_in(const pf_request *request, uint32_t row) {
    size_t at = row - request->samples[0].row;
    if (at >= request->count || request->samples[at].row != row)
        for (at = 0; request->samples[at].row != row;)
            at++;
    return &request->samples[at];
}

/* Of the files that a source may index (pipeline/index_store.h). */
typedef struct pf_index_tally {
    uint64_t images, unseen;
    uint64_t bytes;
} pf_index_tally;

/* Every function may run on several threads at once. `error` is never NULL. */
typedef struct pf_source_ops {
    void (*destroy)(pinfeed_source *source);

    /* A reader is one thread's scratch: the source's `reader_bytes`, which start zeroed. Both of
     * these are optional. It is cleared even if starting it failed. */
    pinfeed_status (*start_reader)(pinfeed_source *source, void *reader, pinfeed_error *error);
    void (*clear_reader)(pinfeed_source *source, void *reader);

    /* Gives every sample to every sink. An error names the file and the sample. A stream is asked
     * for one sample at a time, in order, and returns PINFEED_END when it has no more. */
    pinfeed_status (*read)(pinfeed_source *source, void *reader, const pf_request *request,
                           pinfeed_error *error);
    /* Streams only: an epoch begins. */
    pinfeed_status (*restart)(pinfeed_source *source, uint64_t epoch, pinfeed_error *error);

    /* Optional. These samples will be read soon: tell the storage, with pf_file_hint(). */
    void (*hint)(pinfeed_source *source, void *reader, const pf_sample *samples, size_t count);
    /* Folds the data's identity into *hash, at a cost that is bounded or already paid. It depends
     * on content, not on folders, times, the I/O mode or augmentation. Saved state holds the
     * result, so it can never change. */
    pinfeed_status (*fingerprint)(pinfeed_source *source, uint64_t *hash, pinfeed_error *error);

    /* Optional. Sets lengths[i] to that of samples[i] in a sequence field, at far less than the
     * cost of reading it. PINFEED_ERROR_UNSUPPORTED if it cannot for that field. */
    pinfeed_status (*measure)(pinfeed_source *source, void *reader, size_t field,
                              const pf_sample *samples, size_t count, uint32_t *lengths,
                              pinfeed_error *error);

    /* Optional. Sets `name` to a sample's path without its extension or a NUL, by which
     * joined files are paired. False when out of memory. */
    bool (*name_sample)(pinfeed_source *source, int64_t index, pf_bytes *name);

    /* Optional. The version that a read of this encoded row would now give its sink, at far less
     * than the cost of reading it. */
    pinfeed_status (*version_of)(pinfeed_source *source, void *reader, size_t field, int64_t index,
                                 uint64_t *version, pinfeed_error *error);

    /* Optional. The memory that counts against the budget, apart from the kept files' own. */
    uint64_t (*held_bytes)(pinfeed_source *source);
    /* Optional. Adds its own indexes, its parts aside. They are not among the held bytes. */
    void (*tally_indexes)(const pinfeed_source *source, pf_index_tally *tally);
    /* Optional. See pinfeed_source_list_contents(), and set the trait `lists_contents`. */
    pinfeed_status (*list_contents)(pinfeed_source *source, pinfeed_contents_visitor *visit,
                                    void *user, pinfeed_error *error);
    /* For a source that opens files as it reads, and does not keep them: whether this is one. */
    bool (*opens_file)(const pinfeed_source *source, pf_identity file);
    /* It never calls open() on a sink that has open_section(), so a row may be of any size. */
    bool reads_sections;
} pf_source_ops;

/* What a loader needs to know of a source in order to schedule it. */
typedef struct pf_source_traits {
    bool costly_samples;  /* a sample costs far more than copying it, so share out small runs */
    bool costly_readers;  /* each may hold a whole group of rows, so have only one for each CPU */
    bool decodes_images;  /* a part of it has an image stage */
    bool decodes_sound;   /* or a sound stage */
    bool side_effects;    /* reading runs the program's code, so never read past an epoch's end */
    bool skips_samples;   /* a read may call the context's skip() */
    bool has_spare_label; /* see spare_label.h */
    bool has_own_order;   /* the user chose it, so its files are not paired by name */
    bool unhashed_images; /* its fingerprint, and so its image stage's, leaves them out */
    bool moves_pixels;    /* a part of it has ops that crop, flip or resize */
    bool follows_images;  /* its masks and boxes do */
    bool is_packed;       /* its rows hold documents end to end */
    bool cuts_documents;  /* into pieces that lie in several of those rows */
    const char *altered_mask; /* a field that looks like a mask, but whose values change; or NULL */
    /* A guess at a sample's size in storage, where its fields' sizes do not tell; else 0. */
    uint32_t encoded_bytes;
    pf_hint_use hints;
    pinfeed_source *lists_contents; /* the first part that can, which this one retains; or NULL */
    const struct pf_tail *tail;     /* ops that follow the plan, which a part owns; or NULL */
    uint64_t tail_hash;             /* 0 without one */
    const struct pf_mix_parts *mixture; /* which a part owns; or NULL */
} pf_source_traits;

struct pf_survey;

struct pinfeed_source {
    const pf_source_ops *ops;
    atomic_size_t references;
    const char *format; /* static */
    int64_t length;
    /* The implementation owns these. A ragged field or a sequence needs no companion: the loader
     * adds NAME_size or NAME_length. */
    const pinfeed_field *fields;
    size_t field_count;
    size_t reader_bytes;
    pf_source_traits traits;
    /* Of a stage, whose ops a device may run (pipeline/survey.h); else NULL. */
    void (*survey_ops)(const pinfeed_source *source, struct pf_survey *survey);
    /* Of a source that is built on others: the part with the most levels below it. A program's loop
     * can make that path very long, so whatever follows it must loop, and not recurse. */
    pinfeed_source *spine;
    size_t height;        /* the levels along that path */
    size_t depth;         /* the most levels that a read passes through */
    pf_bytes files;       /* see pf_source_keep_file() */
    pf_bytes origins;     /* a pf_identity for each input that it was opened from */
    pf_shelf shelf;       /* of one with encoded rows; it is released with the source */
    pf_bytes remotes;     /* see traffic.h */
    pf_warnings warnings; /* of opening it, and of reads that were asked of it */
    atomic_bool in_use;   /* a stream serves one loader at a time */
};

static inline void pf_source_init(pinfeed_source *source, const pf_source_ops *ops,
                                  const char *format) {
    source->ops = ops;
    source->format = format;
    atomic_init(&source->references, 1);
}

/* Ends a constructor: gives the source to *out if building it went well, and else releases it. */
static inline pinfeed_status pf_source_finish(pinfeed_source *source, pinfeed_status status,
                                              pinfeed_source **out) {
    if (status == PINFEED_OK)
        *out = source;
    else
        pinfeed_source_release(source);
    return status;
}

/* Retains a file that holds the samples from `first_sample` up to the next larger one that is
 * given; call it with them in rising order. The file then counts in the source's traits and held
 * bytes, is checked after each read, and is released with the source. */
pinfeed_status pf_source_keep_file(pinfeed_source *source, pf_file *file, int64_t first_sample,
                                   pinfeed_error *error);
/* For a source that is built on another. */
void pf_source_inherit_traits(pinfeed_source *source, const pinfeed_source *part);

/* Every read goes through here. It fails if a mapped file lost bytes that the read has used. */
pinfeed_status pf_source_read(pinfeed_source *source, void *reader, const pf_request *request,
                              pinfeed_error *error);
uint64_t pf_source_held_bytes(pinfeed_source *source);
/* Whether it keeps or opens that file itself, its parts aside. */
bool pf_source_reads_file(const pinfeed_source *source, pf_identity file);

/* *reader is NULL after a failure, and for a source that needs none. */
pinfeed_status pf_source_create_reader(pinfeed_source *source, void **reader, pinfeed_error *error);
void pf_source_destroy_reader(pinfeed_source *source, void *reader);

/* For a source that passes the call on. Whatever needs the lengths calls pf_measure(). */
static inline pinfeed_status pf_source_measure(pinfeed_source *source, void *reader, size_t field,
                                               const pf_sample *samples, size_t count,
                                               uint32_t *lengths, pinfeed_error *error) {
    return source->ops->measure
               ? source->ops->measure(source, reader, field, samples, count, lengths, error)
               : PINFEED_ERROR_UNSUPPORTED;
}

static inline void pf_source_hint(pinfeed_source *source, void *reader, const pf_sample *samples,
                                  size_t count) {
    if (source->ops->hint)
        source->ops->hint(source, reader, samples, count);
}

#endif
