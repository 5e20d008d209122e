/* What a format provides: which fields an input has, and where their bytes lie. NAME.c defines
 * pf_NAME_format. */
#ifndef PF_FORMATS_FORMAT_H
#define PF_FORMATS_FORMAT_H

#include "source/source.h"
#include "storage/file.h"

/* One "[FIELD=]PATH[:MEMBER]". It lives only during the open. */
typedef struct pf_input {
    const char *field;   /* or NULL */
    const char *path;    /* patterns are already expanded */
    const char *member;  /* or NULL */
    pf_file *file;       /* NULL for a folder; already inflated if it was gzipped */
    const uint8_t *head; /* the first bytes of `file`, up to 4,096 */
    size_t head_size;
    pf_storage *storage;              /* of this path, and of any that the input names */
    const pinfeed_settings *settings; /* for a format that only its options can tell */
    const struct pf_format *format;   /* that is being asked, or has recognised it */
    /* With opens_many: an input of the same path that is open already. It is NULL from the first
     * of a group that has none. */
    const struct pf_input *earlier;
    /* What the other inputs say of this one, so that it neither repeats nor warns of their part. */
    bool has_member_read; /* it or another has this path, with a MEMBER */
    bool is_labelled;     /* one of them gives these samples the field "label" */
    bool is_joined;       /* one of them gives these samples other fields */
} pf_input;

typedef struct pf_open_context {
    const pinfeed_settings *settings;
    uint64_t budget;      /* as it was at the start */
    uint64_t budget_left; /* a format subtracts what it keeps in memory */
    pf_warnings warnings; /* for pf_warn(); the opened source gets them */
} pf_open_context;

/* Whether to leave out the corrections that changed release 1.0's samples, fields or order. */
static inline bool pf_reads_as_1_0(const pf_open_context *context) {
    return pinfeed_settings_whole(context->settings, "read_as");
}

typedef struct pf_format {
    const char *name;
    const pinfeed_option *options; /* giving one is an error unless an input has this format */
    size_t option_count;
    /* Works in every build, so that open() can say which package a missing format needs. */
    bool (*recognises)(const pf_input *input);
    /* `count` is 1 unless opens_many is set. `error` is never NULL. */
    pinfeed_status (*open)(const pf_input *inputs, size_t count, pf_open_context *context,
                           pinfeed_source **out, pinfeed_error *error);
    /* Optional, and called before a gzipped file is inflated. Sets the whole size if `head` gives
     * it, or refuses what `head` shows to be unusable. */
    pinfeed_status (*claimed_size)(const pf_input *input, uint64_t *size, pinfeed_error *error);
    /* Optional. Fills in the FIELD and MEMBER that an input implies, so that all ways to write one
     * input open together. */
    pinfeed_status (*spell_out)(pf_input *input, pinfeed_error *error);
    /* Optional. Gives what may follow "PATH:", for an input that is not opened. */
    pinfeed_status (*list_members)(const pf_input *input, pinfeed_contents_visitor *visit,
                                   void *user, pinfeed_error *error);
    /* Optional. For a remote file of any format: if it may be of this one, reads what open() will
     * beyond the head, so that the storage has it at hand. It runs on many threads, before any
     * recognises(), and leaves failures for open() to meet. */
    void (*look_ahead)(const pf_input *input);
    /* Its open() has no use for `head`, so a file that it once took need not be read again. */
    bool ignores_head;
    /* It takes all of its inputs with one FIELD and MEMBER together, and concatenates them. */
    bool opens_many;
    /* With opens_many: a format with the same open(), whose inputs it takes too; or NULL. */
    const struct pf_format *sibling;
    /* Its content may begin as gzip does, so it is asked before such a file is inflated. */
    bool may_look_gzipped;
    /* Its source may have a PF_FIELD_ENCODED, which is called "image" unless FIELD names it;
     * or encoded sound in its place. */
    bool holds_images;
} pf_format;

#endif
