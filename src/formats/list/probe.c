#include "formats/list/probe.h"

#include "base/util.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_LINES_BEFORE_DATA = 100, MAX_WORDS_BEFORE_PATH = 8 };
enum { FOLDERS_TRIED = 96, LINES_TRIED = 12, BYTES_TRIED = 16 << 10, FOLDERS_SHOWN = 4 };

typedef struct probe {
    pf_lookup *lookup;
    pf_csv_row *row;
    pinfeed_error *error;
} probe;

/* Of the row at `trial`, which moves past it. A row that cannot be read that way has no path. */
static pinfeed_status judge_row(const probe *p, pf_csv *trial, pf_likeness *best) {
    pinfeed_error cause;
    pinfeed_status status = pf_csv_next(trial, p->row, &cause);
    *best = PF_NOT_A_PATH;
    if (status != PINFEED_OK)
        return status == PINFEED_ERROR_MEMORY ? pf_error_copy(p->error, &cause) : PINFEED_OK;
    bool spaces = trial->delimiter == ' ';
    size_t end = spaces ? PF_MIN(trial->path_word + 1, p->row->count) : p->row->count;
    for (size_t column = spaces ? trial->path_word : 0; column < end; column++) {
        pf_likeness found;
        PF_TRY(pf_lookup_judge(p->lookup, pf_csv_cell(p->row, column), &found, p->error));
        *best = PF_MAX(*best, found);
    }
    bool names_hashed_file =
        *best == PF_NAMES_A_FILE && !p->lookup->by_id && !(spaces && trial->path_word);
    if (pf_csv_is_comment(p->row) && !names_hashed_file)
        *best = PF_NOT_A_PATH;
    return PINFEED_OK;
}

static void skip_line(pf_csv *csv) {
    while (csv->at < csv->end && *csv->at != '\n' && *csv->at != '\r')
        csv->at++;
    csv->at += csv->at < csv->end && *csv->at == '\r';
    csv->at += csv->at < csv->end && *csv->at == '\n';
    csv->line++;
}

/* Sets the delimiter that best reveals a path in the next row, if any does. */
static pinfeed_status try_delimiters(const probe *p, pf_csv *csv, pf_likeness *likeness) {
    static const char delimiters[] = "\t,;|";
    size_t others = sizeof delimiters - 1;
    pf_csv next = *csv;
    skip_line(&next);
    size_t length = (size_t)(next.at - csv->at);
    bool has_quote = memchr(csv->at, '"', length);
    unsigned best = 0;
    for (size_t i = 0; i <= others + MAX_WORDS_BEFORE_PATH; i++) {
        pf_csv start = *csv;
        start.delimiter = (char)(i < others ? delimiters[i] : ' ');
        start.path_word = i < others ? 0 : i - others;
        start.last_cell = start.path_word + 1;
        /* The first stands for all that the row lacks. */
        bool is_absent = i && !has_quote && !memchr(start.at, start.delimiter, length);
        if (csv->is_json ? start.delimiter != ',' : is_absent)
            continue;
        pf_csv trial = start;
        pf_likeness like;
        PF_TRY(judge_row(p, &trial, &like));
        if (start.delimiter == ' ' && p->row->count <= start.path_word)
            break;
        /* Among equals, prefer a delimiter that the row holds. */
        unsigned score =
            2 * like + !!memchr(start.at, start.delimiter, (size_t)(trial.at - start.at));
        if (like != PF_NOT_A_PATH && score > best) {
            best = score;
            *csv = start;
        }
    }
    *likeness = (pf_likeness)(best / 2);
    return PINFEED_OK;
}

/* Moves to the first row within so many lines that is at least as like as `wanted`, if any is. */
static pinfeed_status find_row(const probe *p, pf_csv *csv, size_t lines, pf_likeness wanted,
                               bool *found) {
    *found = false;
    for (pf_csv at = *csv; at.at < at.end && lines && !*found; skip_line(&at), lines--) {
        pf_likeness likeness;
        PF_TRY(try_delimiters(p, &at, &likeness));
        if ((*found = likeness >= wanted))
            *csv = at;
    }
    return PINFEED_OK;
}

pinfeed_status pf_list_find_first_image(pf_lookup *lookup, pf_csv *csv, pf_csv_row *row,
                                        pinfeed_error *error) {
    probe p = {lookup, row, error};
    bool found;
    PF_TRY(find_row(&p, csv, MAX_LINES_BEFORE_DATA, PF_LOOKS_LIKE_A_PATH, &found));
    if (!found && !lookup->by_id) {
        lookup->by_id = true;
        PF_TRY(find_row(&p, csv, MAX_LINES_BEFORE_DATA, PF_NAMES_A_FILE, &found));
    }
    if (found)
        return PINFEED_OK;
    if (csv->is_json)
        pf_error_set(error, PINFEED_ERROR_DATA,
                     "no image is named at the top level of its JSON, nor any sound; a list has an "
                     "object for "
                     "each, as in {\"file_name\": \"1.jpg\", \"label\": 3}");
    else
        pf_error_set(error, PINFEED_ERROR_DATA,
                     "no image is named in its first %d lines, nor any sound; a list has a path or "
                     "a file's id on "
                     "each row, as in \"cats/1.jpg,cat\"",
                     MAX_LINES_BEFORE_DATA);
    return pf_list_suggest_root(lookup, *csv, row, error);
}

/* Those of `folders` that hold the images, or else the sounds, go into `found`. */
static pinfeed_status try_folders(const probe *p, const pf_csv *csv, const pf_names *folders,
                                  pf_names *found) {
    for (size_t i = 0; i < 2 * folders->count && found->count < FOLDERS_SHOWN; i++) {
        const char *folder = pf_names_at(folders, i / 2);
        pf_lookup there = {.storage = p->lookup->storage,
                           .is_fixed = true,
                           .is_tentative = true,
                           .by_id = p->lookup->by_id,
                           .takes_sound = i % 2,
                           .suffix = p->lookup->suffix};
        snprintf(there.folder, sizeof there.folder, "%s", folder);
        bool holds;
        pf_csv from = *csv;
        from.lists_sound = there.takes_sound;
        pinfeed_status status = find_row(&(probe){&there, p->row, p->error}, &from, LINES_TRIED,
                                         PF_NAMES_A_FILE, &holds);
        pf_lookup_clear(&there);
        PF_TRY(status);
        if (holds) {
            PF_TRY(pf_names_add(found, folder, strlen(folder) - 1, p->error));
            i |= 1;
        }
    }
    return PINFEED_OK;
}

/* Two levels below the list, or else beside one of the two folders above it. */
static pinfeed_status search(const probe *p, const pf_csv *csv, pf_names *folders,
                             pf_names *found) {
    PF_TRY(pf_lookup_subfolders(p->lookup, p->lookup->folder, FOLDERS_TRIED, folders, p->error));
    PF_TRY(try_folders(p, csv, folders, found));
    for (size_t i = 0, count = folders->count; i < count && !found->count; i++)
        PF_TRY(pf_lookup_subfolders(p->lookup, pf_names_at(folders, i), FOLDERS_TRIED, folders,
                                    p->error));
    if (!found->count)
        PF_TRY(try_folders(p, csv, folders, found));
    for (int up = 1; up <= 2 && !found->count; up++) {
        char above[PATH_MAX + 8];
        snprintf(above, sizeof above, "%s%.*s", p->lookup->folder, 3 * up, "../../");
        pf_names_free(folders);
        PF_TRY(pf_names_add(folders, above, SIZE_MAX, p->error));
        PF_TRY(pf_lookup_subfolders(p->lookup, above, FOLDERS_TRIED, folders, p->error));
        PF_TRY(try_folders(p, csv, folders, found));
    }
    return PINFEED_OK;
}

pinfeed_status pf_list_suggest_root(const pf_lookup *lookup, pf_csv csv, pf_csv_row *row,
                                    pinfeed_error *error) {
    pf_names folders = {0}, found = {0};
    pf_lookup near = {.storage = lookup->storage,
                      .is_tentative = true,
                      .by_id = lookup->by_id,
                      .suffix = lookup->suffix};
    memcpy(near.folder, lookup->folder, sizeof near.folder);
    csv.end = csv.at + PF_MIN(csv.end - csv.at, BYTES_TRIED);
    /* Elsewhere, each look is a request. */
    bool is_local = !lookup->storage->calls->scheme;
    if (!is_local || search(&(probe){&near, row, error}, &csv, &folders, &found) == PINFEED_OK) {
        for (size_t i = 0; i < found.count; i++)
            pf_error_append(error, "%s`image_root=%s`",
                            i ? " or " : ". Its files seem to be in another folder; give ",
                            pf_names_at(&found, i));
        if (!found.count)
            pf_error_append(error, ". Name the files' folder with `image_root`, their column with "
                                   "`path_column`, or what their ids lack with `image_suffix`");
    }
    pf_names_free(&folders);
    pf_names_free(&found);
    return error->status;
}
