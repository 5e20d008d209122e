#include "pci.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_made_by(const char *vendor_file, unsigned vendor) {
    char text[16];
    FILE *file = fopen(vendor_file, "re");
    bool matches = file && fgets(text, sizeof text, file) && strtoul(text, NULL, 16) == vendor;
    if (file)
        fclose(file);
    return matches;
}

bool pf_cl_find_domain(const char *folder, unsigned vendor, pf_cl_pci_address *address) {
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/*:%02x:%02x.%x/vendor", folder, address->bus,
             address->device, address->function);
    address->domain = 0;
    size_t matches = 0;
    glob_t found;
    if (glob(pattern, 0, NULL, &found) != 0)
        return true;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        if (is_made_by(found.gl_pathv[i], vendor)) {
            address->domain = (unsigned)strtoul(found.gl_pathv[i] + strlen(folder) + 1, NULL, 16);
            matches++;
        }
    }
    globfree(&found);
    return matches <= 1;
}
