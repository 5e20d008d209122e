/* What a file among the samples of a folder or a tar is, going by its name. */
#ifndef PF_FORMATS_FILE_ROLE_H
#define PF_FORMATS_FILE_ROLE_H

#include <stdbool.h>
#include <stddef.h>

typedef enum pf_file_role {
    PF_FILE_CLUTTER, /* hidden files, notes and the like, which nobody would miss */
    PF_FILE_IMAGE,
    PF_FILE_RARE_IMAGE, /* a sample with `all_images`, or where there are no others */
    PF_FILE_ARRAY,
    PF_FILE_SOUND, /* a sample if it is asked for, or where there is no other kind */
    PF_FILE_TEXT,  /* may hold labels */
    PF_FILE_OTHER,
    PF_FILE_ROLES
} pf_file_role;

/* Of the last part of a path. */
pf_file_role pf_role_of_file(const char *path);
/* Whether the first `length` bytes end like an image's name or an .npy file's. */
bool pf_names_a_sample(const char *name, size_t length);
/* The same for a sound file's. */
bool pf_names_a_sound(const char *name);
/* One or the other, for a list. */
bool pf_names_a_medium(bool is_sound, const char *name, size_t length);
/* `extensions` is as in ".csv.tsv". Case does not matter. */
bool pf_has_extension(const char *name, const char *extensions);
/* Left by editors, archivers and file servers. They hold copies and thumbnails, not data. */
bool pf_is_clutter_folder(const char *name, size_t length);

/* The last part of a path. */
const char *pf_own_name(const char *path);

/* Files that a message will count. It starts zeroed. */
typedef struct pf_tally {
    size_t count;
    char example[512]; /* the first by sorted order, whatever order they came in */
} pf_tally;

/* The warning for a folder or a tar, with its path, and a tally's count and example. */
#define PF_RARE_IMAGES_LEFT_OUT                                                                    \
    "%s: images with rare extensions are left out, as in torchvision: %zu, such as %s; "           \
    "`all_images` reads them too"

/* The same, with the path again. */
#define PF_SOUNDS_LEFT_OUT                                                                         \
    "%s: sound files are left out: %zu, such as %s; add them as a field with %s:audio, or take "   \
    "them in place of the images with `prefer_audio`"

/* `folder` is empty, or has no slash at its end. */
void pf_tally_add(pf_tally *tally, const char *folder, const char *name);

#endif
