/* The mock backend as a plug-in, with the flaw that the build names. */
#include "mock_backend.h"

#include <string.h>

const pinfeed_backend *pinfeed_backend_query(uint32_t max_version) {
    static pinfeed_backend table;
    if (!table.name) {
        mock_reset();
        table = mock_backend;
        table.name = FLAW;
        if (strcmp(FLAW, "twin") == 0)
            table.name = "healthy";
        table.version += strcmp(FLAW, "future") == 0;
        if (strcmp(FLAW, "incomplete") == 0)
            table.read = NULL;
    }
    return strcmp(FLAW, "declines") == 0 || max_version == 0 ? NULL : &table;
}
