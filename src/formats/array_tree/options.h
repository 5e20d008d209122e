/* The options for .h5ad files. */
#ifndef PF_FORMATS_H5AD_OPTIONS_H
#define PF_FORMATS_H5AD_OPTIONS_H

#include <pinfeed/formats.h>
#include <pinfeed/options.h>

enum { PF_CELL_OPTION_COUNT = 9 };
extern const pinfeed_option pf_cell_schema[PF_CELL_OPTION_COUNT];

/* The result points into the settings. */
pinfeed_cell_options pf_cell_options_from(const pinfeed_settings *settings);

#endif
