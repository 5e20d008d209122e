/* Folders of Parquet and Arrow files: what `datasets` saves, and what other tools write in parts.
 */
#ifndef PF_FORMATS_TABLE_FOLDERS_H
#define PF_FORMATS_TABLE_FOLDERS_H

#include "base/names.h"
#include "formats/format.h"

/* One of splits that `datasets` saved, or one with tables and nothing that could be a sample. */
bool pf_is_table_folder(const pf_input *input);

/* Adds the paths of its files, in the order of their rows. Where it has several splits, the input's
 * MEMBER chooses one. Sets *is_split if the MEMBER was taken for that. */
pinfeed_status pf_list_table_folder(const pf_input *input, pf_names *paths, bool *is_split,
                                    pf_warnings *warnings, pinfeed_error *error);

/* Adds the `filename` of each entry of `_data_files`, from the text of a state.json. */
pinfeed_status pf_read_saved_state(const char *text, size_t size, pf_names *files,
                                   pinfeed_error *error);

#endif
