#include "formats/array_tree/contents.h"

#include "base/util.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A file may hold millions of objects, and its links may lead in circles. */
enum { MOST_VISITS = 1000, MOST_DEPTH = 8 };

bool pf_is_anndata_member(const char *member) {
    return !strcmp(member, "X") || !strcmp(member, "raw/X") || !strcmp(member, "raw.X") ||
           pf_name_in("layers", member) || pf_name_in("obs", member) || pf_name_in("obsm", member);
}

static pinfeed_status is_anndata(pf_anndata *file, const char *group, bool *answer,
                                 pinfeed_error *error) {
    pf_node obs, var;
    PF_TRY(pf_anndata_find(file, pf_member_in(group, "obs").text, &obs, error));
    PF_TRY(pf_anndata_find(file, pf_member_in(group, "var").text, &var, error));
    *answer = obs.exists && var.exists;
    return PINFEED_OK;
}

pinfeed_status pf_split_member(pf_anndata *file, const char *member, pf_member_path *group,
                               const char **inner, pinfeed_error *error) {
    bool found = false;
    for (size_t length = PF_MIN(strlen(member), sizeof group->text - 1); length; length--) {
        if (member[length] && member[length] != '/')
            continue;
        *inner = member[length] && member[length + 1] ? member + length + 1 : "X";
        snprintf(group->text, sizeof group->text, "%.*s", (int)length, member);
        if (pf_is_anndata_member(*inner))
            PF_TRY(is_anndata(file, group->text, &found, error));
        if (found)
            return PINFEED_OK;
    }
    group->text[0] = '\0';
    *inner = member;
    return PINFEED_OK;
}

typedef struct listing {
    pf_anndata *file;
    pf_names *members;
    size_t visits;
} listing;

static bool is_part_of_anndata(const char *name) {
    static const char *const parts[] = {"obs", "obsp", "obsmap", "raw.var", "raw.varm", "raw.cat",
                                        "uns", "var",  "varm",   "varp",    "varmap"};
    for (size_t i = 0; i < PF_COUNT(parts); i++)
        if (!strcmp(name, parts[i]))
            return true;
    return false;
}

/* Where the storage has no listings, the names that an AnnData's root may have are tried. */
static pinfeed_status list_names(pf_anndata *file, const char *path, pf_names *names,
                                 pinfeed_error *error) {
    pinfeed_status status = pf_anndata_children(file, *path ? path : PF_TREE_ROOT, names, error);
    if (status != PINFEED_END || *path)
        return status == PINFEED_END ? PINFEED_OK : status;
    PF_TRY(pf_names_add(names, "X", SIZE_MAX, error));
    return pf_names_add(names, "raw", SIZE_MAX, error);
}

static pinfeed_status list_children(listing *self, const char *path, pinfeed_error *error) {
    pf_names names = {0};
    pinfeed_status status = list_names(self->file, path, &names, error);
    for (size_t i = 0; status == PINFEED_OK && i < names.count; i++, self->visits++)
        status = pf_names_add(self->members, pf_member_in(path, pf_names_at(&names, i)).text,
                              SIZE_MAX, error);
    pf_names_free(&names);
    return status;
}

static pinfeed_status list_group(listing *self, const char *path, int depth, pinfeed_error *error);

static pinfeed_status list_child(listing *self, const char *group, bool in_anndata,
                                 const char *name, int depth, pinfeed_error *error) {
    if (in_anndata && is_part_of_anndata(name))
        return PINFEED_OK;
    bool is_raw = in_anndata && !strcmp(name, "raw");
    pf_member_path path = pf_member_in(group, is_raw ? "raw/X" : name);
    pf_node node;
    pinfeed_status status = pf_anndata_find(self->file, path.text, &node, error);
    /* A link that cannot be followed is no reason to hide the rest. */
    if (status == PINFEED_ERROR_DATA || status == PINFEED_ERROR_UNSUPPORTED)
        return PINFEED_OK;
    if (status != PINFEED_OK || !node.exists)
        return status;
    if ((in_anndata || node.is_group) && (!strcmp(name, "layers") || !strcmp(name, "obsm")))
        return list_children(self, path.text, error);
    if (!strcmp(name, "raw.X"))
        path = pf_member_in(group, "raw/X");
    if (node.is_group && !is_raw && !pf_is_anndata_member(name))
        return list_group(self, path.text, depth + 1, error);
    return pf_names_add(self->members, path.text, SIZE_MAX, error);
}

static pinfeed_status list_group(listing *self, const char *path, int depth, pinfeed_error *error) {
    if (depth > MOST_DEPTH)
        return PINFEED_OK;
    pf_names names = {0};
    bool in_anndata;
    PF_TRY(is_anndata(self->file, path, &in_anndata, error));
    pinfeed_status status = list_names(self->file, path, &names, error);
    for (int main_matrices = 1; main_matrices >= 0; main_matrices--)
        for (size_t i = 0; status == PINFEED_OK && i < names.count; i++) {
            const char *name = pf_names_at(&names, i);
            if ((pf_is_anndata_member(name) || !strcmp(name, "raw")) == main_matrices &&
                self->visits++ < MOST_VISITS)
                status = list_child(self, path, in_anndata, name, depth, error);
        }
    pf_names_free(&names);
    return status;
}

pinfeed_status pf_list_members(pf_anndata *file, pf_names *members, pinfeed_error *error) {
    pf_anndata whole = *file;
    whole.group = "";
    listing self = {.file = &whole, .members = members};
    pinfeed_status status = list_group(&self, "", 0, error);
    if (status == PINFEED_OK && self.visits > MOST_VISITS)
        status = pf_names_add(members, "...", SIZE_MAX, error);
    return status;
}

pinfeed_status pf_visit_contents(const char *kind, const pf_names *names,
                                 pinfeed_contents_visitor *visit, void *user,
                                 pinfeed_error *error) {
    const char **pointers = pf_names_pointers(names);
    if (!pointers)
        return PF_NO_MEMORY(error);
    if (names->count)
        visit(user, kind, pointers, names->count);
    free(pointers);
    return PINFEED_OK;
}

pinfeed_status pf_refuse_member(pf_anndata *file, const char *member, pinfeed_error *error) {
    pf_node node;
    bool in_anndata;
    PF_TRY(pf_anndata_find(file, member, &node, error));
    PF_TRY(is_anndata(file, "", &in_anndata, error));
    pf_names members = {0};
    pinfeed_status status = pf_list_members(file, &members, error);
    if (status == PINFEED_OK) {
        status = node.exists
                     ? PF_FAIL(error, PINFEED_ERROR_DATA,
                               "it is a group, and neither an array nor an AnnData")
                     : PF_FAIL(error, PINFEED_ERROR_DATA, "the %s has no %s", file->tree->ops->noun,
                               pf_member_in(file->group, member).text);
        pf_error_append(error, "; PATH:MEMBER chooses what to read, and its members are: ");
        pf_names_append_to_error(&members, error);
        if (!in_anndata && !strcmp(member, "X"))
            pf_error_append(error, ". If it holds cells as 10x or loom stores them, write it as "
                                   ".h5ad with scanpy");
    }
    pf_names_free(&members);
    return status;
}
