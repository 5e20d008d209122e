/* The labels of a shard's samples: from a member of each, or from the folders that hold them. */
#ifndef PF_FORMATS_SHARDS_LABELS_H
#define PF_FORMATS_SHARDS_LABELS_H

#include "formats/class_names.h"
#include "formats/shards/cell.h"

/* It starts zeroed. The caller sets the first three; the key is used only while opening. */
typedef struct pf_shard_labels {
    int64_t *values;      /* for each sample */
    const char *json_key; /* or NULL */
    bool takes_names;     /* even from a .cls, which should hold an integer */
    bool borrows_values;  /* which lie in a kept index */
    pf_names classes;     /* none if the labels are integers */
    const char *const *class_names;
    pf_bytes text;
} pf_shard_labels;

/* Call it for each sample in turn. The caller names the member in an error. */
pinfeed_status pf_shard_labels_read(pf_shard_labels *labels, const pf_shard_index *index,
                                    size_t sample, size_t column, pf_cell_reader *reader,
                                    pinfeed_error *error);
/* Adds no class unless the samples lie in several folders, as those of a packed class folder do. */
pinfeed_status pf_shard_labels_from_folders(pf_shard_labels *labels, const pf_shard_index *index,
                                            const pf_shard_members *members, pf_warnings *warnings,
                                            pinfeed_error *error);
/* Makes each tar a class, named after its file. */
pinfeed_status pf_shard_labels_from_tars(pf_shard_labels *labels, const pf_shard_index *index,
                                         pinfeed_error *error);
/* Whether there are several tars, and each holds files named after it, as n01.tar has n01_7.jpg. */
bool pf_shards_look_like_classes(const pf_shard_index *index);
/* Numbers any classes in sorted order, and gives the field their names. */
pinfeed_status pf_shard_labels_describe(pf_shard_labels *labels, const pf_shard_index *index,
                                        pf_label_origin origin, pinfeed_field *field,
                                        pf_warnings *warnings, pinfeed_error *error);
void pf_shard_labels_free(pf_shard_labels *labels);

#endif
