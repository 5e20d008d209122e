/* Options by name. A schema describes them, and settings hold their values.
 *
 * The command's flags, its help and Python's keywords are all made from the library's schema, and a
 * format, storage, codec or op adds its own rows to it. Messages name an option in backticks, alone
 * or with a value: `memory_budget`, `last_batch=drop`. A front end may respell those. */
#ifndef PINFEED_OPTIONS_H
#define PINFEED_OPTIONS_H

#include <pinfeed/core.h>

PINFEED_BEGIN_DECLS

/* Each comment gives the value as text, and the getter that reads it. */
typedef enum pinfeed_option_type PINFEED_OPEN {
    PINFEED_OPTION_BOOL = 0,     /* on, off, true or false; whole: 1 or 0 */
    PINFEED_OPTION_SWITCH = 1,   /* auto, on or off; whole: a pinfeed_switch */
    PINFEED_OPTION_CHOICE = 2,   /* one of `choices`; text, or whole: its place among them */
    PINFEED_OPTION_WHOLE = 3,    /* 256; whole. Or one of `choices`, if there are any; text */
    PINFEED_OPTION_SIZE = 4,     /* 512M or 1.5G; whole: bytes */
    PINFEED_OPTION_REAL = 5,     /* 0.5; real */
    PINFEED_OPTION_REALS = 6,    /* 0.2,1; numbers */
    PINFEED_OPTION_EXTENT = 7,   /* 256 or 480x640; numbers: a side, or a height and a width */
    PINFEED_OPTION_TEXT = 8,     /* text */
    PINFEED_OPTION_TEXTS = 9,    /* each pinfeed_settings_set() adds one; texts */
    PINFEED_OPTION_NAMES = 10,   /* a,b,c; texts */
    PINFEED_OPTION_SAMPLES = 11, /* numbers, set only as such: some samples' indices */
    PINFEED_OPTION_WEIGHTS = 12  /* likewise: one for each sample */
} pinfeed_option_type;

/* What reads an option. */
typedef enum pinfeed_option_scope PINFEED_OPEN {
    PINFEED_SCOPE_SOURCE = 0,
    PINFEED_SCOPE_LOADER = 1,
    PINFEED_SCOPE_TRANSFORM = 2, /* a loader, for one field */
    PINFEED_SCOPE_PROGRAM = 3    /* the program that added it */
} pinfeed_option_scope;

/* Static strings, such as "reals" and "source"; NULL for an unknown value. */
PINFEED_API const char *pinfeed_option_type_name(pinfeed_option_type type);
PINFEED_API const char *pinfeed_option_scope_name(pinfeed_option_scope scope);

/* One row of a schema. Its strings are never copied, so they should be static. */
typedef struct pinfeed_option {
    uint32_t struct_size;
    pinfeed_option_type type;
    const char *name;          /* in lower case, with underscores */
    const char *help;          /* one line, without the default */
    const char *default_value; /* as text; without one, an unset option reads as zero or NULL */
    const char *choices;       /* "keep|drop|pad" */
    const char *placeholder;   /* stands for the value in help, as "FILE"; default: by the type */
    const char *topic;         /* groups options in help, as "images" */
    const char *needs;         /* "weights|balance": one of these options must be given too */
    /* The command's flag, where that is not the name with dashes. Such a flag for a SWITCH takes no
     * value, and turns it off. */
    const char *flag;
    /* The range of each number. Where `max` is zero, a real has no range, and a whole number ends
     * at INT32_MAX; INFINITY gives it all 64 bits. */
    double min;
    double max;
    uint32_t min_count; /* of the numbers in a list or an extent */
    uint32_t max_count; /* zero: no limit, or 2 for an extent */
    pinfeed_option_scope scope;
    bool positive;  /* each number is above zero */
    bool ascending; /* no number is below the one before it */
    bool required;
    bool common; /* shown in the short help */
} pinfeed_option;

/* An initialiser, for an array that may be static: PINFEED_OPTION(WHOLE, "size", .help = "...") */
#define PINFEED_OPTION(kind, ...)                                                                  \
    { .struct_size = sizeof(pinfeed_option), .type = PINFEED_OPTION_##kind, .name = __VA_ARGS__ }

/* Values for the options of one schema. Any number of threads may read settings that none is
 * changing. The library keeps no reference to settings that it is given. */
typedef struct pinfeed_settings pinfeed_settings;

/* Settings for all of the library's options, with nothing given yet. They include those of the
 * formats and storages that have been registered so far. */
PINFEED_API pinfeed_status pinfeed_settings_create(pinfeed_settings **out, pinfeed_error *error);
/* The same, for another schema of `count` rows. */
PINFEED_API pinfeed_status pinfeed_settings_create_for(const pinfeed_option *schema, size_t count,
                                                       pinfeed_settings **out,
                                                       pinfeed_error *error);
PINFEED_API void pinfeed_settings_destroy(pinfeed_settings *settings);

/* Adds a row to the schema of these settings, so that a program can keep its own options beside the
 * library's. It fails if the row is malformed, or its name is taken. */
PINFEED_API pinfeed_status pinfeed_settings_add_option(pinfeed_settings *settings,
                                                       const pinfeed_option *option,
                                                       pinfeed_error *error);

/* The schema's rows, valid until one is added. NULL past the last, or for an unknown name. */
PINFEED_API const pinfeed_option *pinfeed_settings_option(const pinfeed_settings *settings,
                                                          size_t index);
PINFEED_API const pinfeed_option *pinfeed_settings_find(const pinfeed_settings *settings,
                                                        const char *name);

/* These copy the value, and replace an earlier one. An unknown name, or a value that the schema
 * forbids, is PINFEED_ERROR_ARGUMENT and changes nothing. Text is read alike in every locale. */
PINFEED_API pinfeed_status pinfeed_settings_set(pinfeed_settings *settings, const char *name,
                                                const char *text, pinfeed_error *error);
/* For a real, and for the types that are read as numbers. */
PINFEED_API pinfeed_status pinfeed_settings_set_numbers(pinfeed_settings *settings,
                                                        const char *name, const double *numbers,
                                                        size_t count, pinfeed_error *error);
/* For the types that are read as texts. */
PINFEED_API pinfeed_status pinfeed_settings_set_texts(pinfeed_settings *settings, const char *name,
                                                      const char *const *texts, size_t count,
                                                      pinfeed_error *error);

/* How far a long call has come. */
typedef struct pinfeed_progress {
    const char *task; /* for people, as "listing" or "indexing" */
    const char *path; /* what the task concerns, or "" */
    uint64_t done;    /* in the task's own units */
    uint64_t total;   /* zero if it is not known */
} pinfeed_progress;

/* Returns false to cancel the call, which then frees what it made and gives PINFEED_CANCELLED. */
typedef bool pinfeed_on_progress(void *user, const pinfeed_progress *progress);

/* pinfeed_source_open_with() and pinfeed_loader_create_with() call `callback` on the caller's
 * thread, ten times a second, and so never if they are quick. It is not called during one read
 * from a storage, or while one compressed file or member is inflated. NULL removes it. */
PINFEED_API void pinfeed_settings_on_progress(pinfeed_settings *settings,
                                              pinfeed_on_progress *callback, void *user);

/* Checks `required` and `needs`. Every call that takes settings does this itself. */
PINFEED_API pinfeed_status pinfeed_settings_check(const pinfeed_settings *settings,
                                                  pinfeed_error *error);

/* The getters give the default of an option that was not given. For an unknown name, the wrong type
 * or NULL settings, they give zero or NULL. The settings own a result until that option is set. */
PINFEED_API bool pinfeed_settings_given(const pinfeed_settings *settings, const char *name);
PINFEED_API uint64_t pinfeed_settings_whole(const pinfeed_settings *settings, const char *name);
PINFEED_API double pinfeed_settings_real(const pinfeed_settings *settings, const char *name);
PINFEED_API const char *pinfeed_settings_text(const pinfeed_settings *settings, const char *name);
PINFEED_API const double *pinfeed_settings_numbers(const pinfeed_settings *settings,
                                                   const char *name, size_t *count);
PINFEED_API const char *const *pinfeed_settings_texts(const pinfeed_settings *settings,
                                                      const char *name, size_t *count);

PINFEED_END_DECLS

#endif
