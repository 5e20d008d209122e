/* A program's own table, which opens as the only input of a format that has nothing to parse. */
#include "formats/table/table.h"
#include "api/open.h"
#include "api/options.h"
#include "api/registry.h"
#include "base/sized.h"
#include "formats/table/table_source.h"
#include "source/combine.h"

typedef struct given_table {
    pf_format format;
    pinfeed_table table; /* loses its destroy() to the source */
} given_table;

static pinfeed_status open_given(const pf_input *input, size_t count, pf_open_context *context,
                                 pinfeed_source **out, pinfeed_error *error) {
    (void)count;
    given_table *given = (given_table *)input->format;
    pf_table_parts parts = {0};
    pinfeed_status status =
        pf_parts_add(&parts, &given->table, input->path, input->storage, NULL, error);
    given->table.destroy = NULL;
    if (status == PINFEED_OK)
        return pf_table_source_create(&parts, "arrow", NULL, NULL, context, out, error);
    pf_parts_end(&parts);
    return status;
}

pinfeed_status pinfeed_source_from_table(const pinfeed_table *table, const char *name,
                                         const pinfeed_settings *settings, pinfeed_source **out,
                                         pinfeed_error *error) {
    given_table given = {.format = pf_table_format};
    given.format.open = open_given;
    pinfeed_status status = pf_clear_source_output(out, error);
    PF_TRY(pf_sized_import(&given.table, sizeof given.table, table, "pinfeed_table", error));
    pf_opening opening;
    if (status == PINFEED_OK)
        status = pf_opening_begin(&opening, settings, error);
    if (status == PINFEED_OK) {
        status = pf_open_unstored(&given.format, name ? name : "the table", opening.settings, out,
                                  error);
        status = pf_opening_end(&opening, status, error);
    }
    if (given.table.destroy)
        given.table.destroy(given.table.user);
    return status;
}
