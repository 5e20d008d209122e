#include "formats/file_role.h"

#include "base/util.h"
#include "codec/image.h"
#include "codec/sound/sound.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

const char *pf_own_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool pf_has_extension(const char *name, const char *extensions) {
    const char *dot = strrchr(name, '.');
    for (size_t length; dot && *extensions; extensions += length) {
        length = 1 + strcspn(extensions + 1, ".");
        if (!strncasecmp(dot, extensions, length) && !dot[length])
            return true;
    }
    return false;
}

bool pf_names_a_sample(const char *name, size_t length) {
    return pf_has_image_extension(name, length) || pf_has_rare_image_extension(name, length) ||
           (length >= 4 && !strncasecmp(name + length - 4, ".npy", 4));
}

bool pf_names_a_sound(const char *name) {
    return pf_has_sound_extension(name, strlen(name));
}

bool pf_names_a_medium(bool is_sound, const char *name, size_t length) {
    return is_sound ? pf_has_sound_extension(name, length) : pf_names_a_sample(name, length);
}

static bool is_note(const char *name) {
    static const char *const starts[] = {"readme",    "license",     "licence",
                                         "copying",   "citation",    "notes.",
                                         "thumbs.db", "desktop.ini", "icon\r"};
    for (size_t i = 0; i < PF_COUNT(starts); i++)
        if (!strncasecmp(name, starts[i], strlen(starts[i])))
            return true;
    return pf_has_extension(name, ".md.py.ipynb.sh.log.html.pdf.md5.sha256");
}

pf_file_role pf_role_of_file(const char *path) {
    const char *name = pf_own_name(path);
    if (!strncmp(name, "._", 2))
        return PF_FILE_CLUTTER;
    if (pf_has_image_extension(name, strlen(name)))
        return PF_FILE_IMAGE;
    if (pf_has_rare_image_extension(name, strlen(name)))
        return PF_FILE_RARE_IMAGE;
    if (pf_has_extension(name, ".npy"))
        return PF_FILE_ARRAY;
    if (pf_names_a_sound(name))
        return PF_FILE_SOUND;
    if (name[0] == '.' || is_note(name))
        return PF_FILE_CLUTTER;
    return pf_has_extension(name, ".txt.csv.tsv.json.jsonl.xml.yaml.yml") ? PF_FILE_TEXT
                                                                          : PF_FILE_OTHER;
}

bool pf_is_clutter_folder(const char *name, size_t length) {
    static const char *const names[] = {"__MACOSX",   "__pycache__",  "@eaDir",
                                        "lost+found", "$RECYCLE.BIN", "System Volume Information"};
    for (size_t i = 0; i < PF_COUNT(names); i++)
        if (length == strlen(names[i]) && !memcmp(name, names[i], length))
            return true;
    return name[0] == '.' && strspn(name, ".") < length;
}

void pf_tally_add(pf_tally *tally, const char *folder, const char *name) {
    char path[sizeof tally->example];
    snprintf(path, sizeof path, "%s%s%s", folder, *folder ? "/" : "", name);
    if (!tally->count++ || strcmp(path, tally->example) < 0)
        memcpy(tally->example, path, strlen(path) + 1);
}
