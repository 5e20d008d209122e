/* The files and folders that input strings name, each opened and with its format found. One thread
 * uses a list at a time. */
#ifndef PF_API_INPUTS_H
#define PF_API_INPUTS_H

#include "formats/format.h"

typedef struct pf_inputs pf_inputs;

/* The list borrows `settings`, and the strings that fill it. */
pinfeed_status pf_inputs_create(const pinfeed_settings *settings, pf_inputs **out,
                                pinfeed_error *error);
void pf_inputs_destroy(pf_inputs *self);

/* One of these two fills it, once. A pattern gives an input for each of its paths. */
pinfeed_status pf_inputs_list(pf_inputs *self, const char *const *texts, size_t count,
                              pinfeed_error *error);
pinfeed_status pf_inputs_list_unstored(pf_inputs *self, const pf_format *format, const char *name,
                                       pinfeed_error *error);

size_t pf_inputs_count(const pf_inputs *self);
pf_input *pf_inputs_at(pf_inputs *self, size_t index);

/* Gives each input its file, and either its head or its format. */
pinfeed_status pf_inputs_open_files(pf_inputs *self, pinfeed_error *error);
/* Then sets one's format. A gzipped file is inflated, out of the context's budget. */
pinfeed_status pf_inputs_recognise(pf_inputs *self, size_t index, pf_open_context *context,
                                   pinfeed_error *error);
/* Lets go of its file and head. Its names and format stay. */
void pf_inputs_close(pf_inputs *self, size_t index);

/* Tells the source which files and storages it came from. */
pinfeed_status pf_inputs_note_origins(const pf_inputs *self, pinfeed_source *source,
                                      pinfeed_error *error);

/* Warns if remote files cannot be kept where `cache_dir` asks. */
pinfeed_status pf_inputs_check_cache(const pf_inputs *self, pf_warnings *warnings,
                                     pinfeed_error *error);

/* For pinfeed_list_members(), with settings. */
pinfeed_status pf_list_input_members(const char *input, const pinfeed_settings *settings,
                                     pinfeed_contents_visitor *visit, void *user,
                                     pinfeed_error *error);

#endif
