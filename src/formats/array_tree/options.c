#include "formats/array_tree/options.h"

const pinfeed_option pf_cell_schema[] = {
    PINFEED_OPTION(TEXTS, "obs", .topic = "cells", .placeholder = "COLUMN",
                   .help = "add this obs column as a field"),
    PINFEED_OPTION(TEXTS, "obsm", .topic = "cells", .placeholder = "KEY",
                   .help = "add this obsm array as a field"),
    PINFEED_OPTION(TEXT, "layer", .topic = "cells", .placeholder = "NAME",
                   .help = "read this layer as X"),
    PINFEED_OPTION(TEXTS, "extra_layers", .topic = "cells", .flag = "extra-layer",
                   .placeholder = "NAME", .help = "add this layer as a field"),
    PINFEED_OPTION(CHOICE, "join_vars", .topic = "cells", .choices = "exact|inner|outer",
                   .default_value = "exact",
                   .help =
                       "require the same genes in every file, keep the common ones, or keep all"),
    PINFEED_OPTION(NAMES, "genes", .topic = "cells", .help = "keep these genes, in this order"),
    PINFEED_OPTION(TEXT, "gene_column", .topic = "cells", .placeholder = "COLUMN",
                   .help = "name the genes by this var column, in place of the index"),
    PINFEED_OPTION(TEXT, "file_field", .topic = "cells", .placeholder = "NAME",
                   .help = "add a field with the number of each row's file"),
    PINFEED_OPTION(CHOICE, "packed_values", .topic = "arrays", .choices = "warn|keep|unpack",
                   .default_value = "warn",
                   .help = "for netCDF's scale_factor, add_offset and _FillValue: keep the stored "
                           "numbers, with a warning or without, or give real values and NaN"),
};

pinfeed_cell_options pf_cell_options_from(const pinfeed_settings *settings) {
    pinfeed_cell_options cells = {
        .struct_size = sizeof cells,
        .join_vars = (pinfeed_join_vars)pinfeed_settings_whole(settings, "join_vars"),
        .layer = pinfeed_settings_text(settings, "layer"),
        .file_field = pinfeed_settings_text(settings, "file_field")};
    cells.obs = pinfeed_settings_texts(settings, "obs", &cells.obs_count);
    cells.obsm = pinfeed_settings_texts(settings, "obsm", &cells.obsm_count);
    cells.extra_layers = pinfeed_settings_texts(settings, "extra_layers", &cells.extra_layer_count);
    cells.genes = pinfeed_settings_texts(settings, "genes", &cells.gene_count);
    return cells;
}
