/* Finding the files that a list's cells name, by their paths or by ids with no extension. */
#ifndef PF_FORMATS_LIST_LOOKUP_H
#define PF_FORMATS_LIST_LOOKUP_H

#include "base/names.h"
#include "storage/storage.h"

#include <limits.h>

typedef enum pf_likeness { PF_NOT_A_PATH, PF_LOOKS_LIKE_A_PATH, PF_NAMES_A_FILE } pf_likeness;

/* The caller sets the first seven, and the rest starts zeroed. */
typedef struct pf_lookup {
    const pf_storage *storage;
    char folder[PATH_MAX]; /* where relative paths start: empty, or with a slash at its end */
    bool is_fixed;         /* the user chose the folder, so no path starts at the working one */
    bool is_tentative;     /* it only serves a suggestion, so an unreadable folder is no error */
    bool by_id;
    bool takes_sound;   /* in place of images and arrays */
    const char *suffix; /* completes every id; or NULL, to look for each in its folder */

    bool slash_is_root;  /* "/a/1.jpg" was found only in the folder that the user chose */
    pf_names listed;     /* folders */
    pf_names ids;        /* of the samples in those */
    pf_bytes endings_of; /* for each id */
    pf_names endings;
    size_t last_ending;
    pf_bytes name;
} pf_lookup;

void pf_lookup_clear(pf_lookup *lookup);
/* Begins anew, in the same folder. */
void pf_lookup_turn_to_sound(pf_lookup *lookup);

/* Turns a Windows path's backslashes into slashes, unless a file has that very name, and drops a
 * first slash that stands for `folder`. */
void pf_lookup_mend(const pf_lookup *lookup, char *path);
/* `folder` is empty or ends in a slash, and counts unless the name is absolute. */
bool pf_lookup_is_file(const pf_lookup *lookup, const char *folder, const char *name);
/* It mends the cell. */
pinfeed_status pf_lookup_judge(pf_lookup *lookup, char *cell, pf_likeness *likeness,
                               pinfeed_error *error);
/* Makes paths start at the working folder if this file is only there. */
void pf_lookup_choose_folder(pf_lookup *lookup, const char *cell);
/* The name of a cell's file, which may be missing. It lasts until the next call. */
pinfeed_status pf_lookup_name(pf_lookup *lookup, const char *cell, const char **name,
                              pinfeed_error *error);

/* Adds the folders in `folder`, each with a slash, while there are fewer than `most` in all. */
pinfeed_status pf_lookup_subfolders(const pf_lookup *lookup, const char *folder, size_t most,
                                    pf_names *folders, pinfeed_error *error);

#endif
