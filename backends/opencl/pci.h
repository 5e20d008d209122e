/* Where a device sits on the PCI bus. */
#ifndef PF_OPENCL_PCI_H
#define PF_OPENCL_PCI_H

#include <stdbool.h>

typedef struct pf_cl_pci_address {
    unsigned domain, bus, device, function;
} pf_cl_pci_address;

/* Finds the domain of an address that came without one, among the vendor's devices in `folder`,
 * which is /sys/bus/pci/devices. With no such device it is 0. With several, the result is false. */
bool pf_cl_find_domain(const char *folder, unsigned vendor, pf_cl_pci_address *address);

#endif
