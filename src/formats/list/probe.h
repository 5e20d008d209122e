/* Finding a list's first image, and with it the delimiter. */
#ifndef PF_FORMATS_LIST_PROBE_H
#define PF_FORMATS_LIST_PROBE_H

#include "formats/list/csv.h"
#include "formats/list/lookup.h"

/* Moves `csv` to the first row that names an image, and sets its delimiter. If no row has a path,
 * it tries ids, and sets the lookup to those. `row` is scratch. */
pinfeed_status pf_list_find_first_image(pf_lookup *lookup, pf_csv *csv, pf_csv_row *row,
                                        pinfeed_error *error);

/* Ends a message with the remedy for images that are not where the list's paths start. It names the
 * nearby folders that hold those of the rows at `csv`, but the choice is the user's: train/ and
 * test/ often have the same names. Returns the error's status. */
pinfeed_status pf_list_suggest_root(const pf_lookup *lookup, pf_csv csv, pf_csv_row *row,
                                    pinfeed_error *error);

#endif
