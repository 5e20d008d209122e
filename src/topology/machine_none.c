/* A build without hwloc knows no topology. */
#include "topology/machine.h"

#include "base/error.h"

pinfeed_status pf_machine_load(const char *xml, const char *pci_address, pf_machine *machine,
                               pinfeed_error *error) {
    if (xml)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "%s: this build cannot read a topology; install libhwloc-dev and build "
                       "pinfeed with -Dhwloc=enabled",
                       xml);
    machine->unknown = pci_address[0] ? "pinfeed was built without hwloc (libhwloc-dev)"
                                      : "the device has no PCI address";
    return PINFEED_OK;
}
