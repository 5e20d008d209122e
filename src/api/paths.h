/* From "[FIELD=]PATH[:MEMBER]" to the paths that it names. */
#ifndef PF_API_PATHS_H
#define PF_API_PATHS_H

#include <pinfeed/core.h>

enum { PF_MOST_PATHS = 1000000 };

typedef struct pf_paths {
    const char *field;  /* or NULL */
    const char *member; /* or NULL */
    char **paths;       /* at least one; they exist */
    size_t count;
    size_t capacity;
    char *text; /* what `field` and `member` point into */
} pf_paths;

/* An existing path wins over splitting at '=' or ':', and over reading it as a pattern. End
 * `paths` even after a failure. */
pinfeed_status pf_paths_resolve(pf_paths *paths, const char *input, pinfeed_error *error);
void pf_paths_end(pf_paths *paths);

#endif
