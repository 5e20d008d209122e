#include "topology/machine.h"

#include "base/error.h"
#include "base/util.h"

#include <errno.h>
#include <hwloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NO_ADDRESS "the device has no PCI address"
#define NOT_FOUND "the device's PCI address is not in the topology"

/* Over ten times the description of a machine with 8192 CPUs. */
#define LARGEST_XML (64 * PF_MIB)

static void configure(hwloc_topology_t topology) {
    /* Most of these start a driver. "x86" moves the calling thread across every CPU, and "pci"
     * only adds names to what Linux reports. */
    static const char *const unwanted[] = {"opencl", "gl",        "cuda", "nvml",
                                           "rsmi",   "levelzero", "x86",  "pci"};
    for (size_t i = 0; i < PF_COUNT(unwanted); i++)
        hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST,
                                      unwanted[i]);
    /* An accelerator can be of any PCI class, so "important" devices are not enough. */
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
}

static void note_last_cache(hwloc_obj_t cpu, pf_caches *caches) {
    for (hwloc_obj_t above = cpu->parent; above; above = above->parent) {
        if (hwloc_obj_type_is_dcache(above->type)) {
            caches->bytes[cpu->os_index] = above->attr->cache.size;
            caches->owner[cpu->os_index] =
                (unsigned)hwloc_bitmap_first(above->cpuset) % PF_MAX_CPUS;
        }
    }
}

static void list_cpus(hwloc_topology_t topology, pf_machine *machine) {
    uint32_t count = 0;
    for (hwloc_obj_t cpu = NULL; (cpu = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, cpu));) {
        if (cpu->os_index >= PF_MAX_CPUS || pf_cpus_has(&machine->all, cpu->os_index))
            continue;
        pf_cpus_add(&machine->all, cpu->os_index);
        machine->order[count++] = (uint16_t)cpu->os_index;
        note_last_cache(cpu, &machine->caches);
    }
}

/* The number of the first object of a type that is local to all of `cpus`, or -1. */
static int32_t find_covering(hwloc_topology_t topology, hwloc_obj_type_t type,
                             hwloc_const_cpuset_t cpus) {
    for (hwloc_obj_t object = NULL; (object = hwloc_get_next_obj_by_type(topology, type, object));)
        if (hwloc_bitmap_isincluded(cpus, object->cpuset))
            return object->os_index <= INT32_MAX ? (int32_t)object->os_index : -1;
    return -1;
}

static uint64_t address_of(hwloc_obj_t device) {
    const struct hwloc_pcidev_attr_s *pci = &device->attr->pcidev;
    return (uint64_t)pci->domain << 24 | (uint64_t)pci->bus << 16 | (uint64_t)pci->dev << 8 |
           pci->func;
}

static void count_peers(hwloc_topology_t topology, hwloc_obj_t device, pf_machine *machine) {
    hwloc_obj_t home = hwloc_get_non_io_ancestor_obj(topology, device);
    for (hwloc_obj_t peer = NULL; (peer = hwloc_get_next_pcidev(topology, peer));) {
        if (peer->attr->pcidev.vendor_id != device->attr->pcidev.vendor_id ||
            peer->attr->pcidev.device_id != device->attr->pcidev.device_id)
            continue;
        bool earlier = address_of(peer) < address_of(device);
        machine->peer_count++;
        machine->peer_index += earlier;
        if (hwloc_get_non_io_ancestor_obj(topology, peer) == home) {
            machine->neighbour_count++;
            machine->neighbour_index += earlier;
        }
    }
}

static bool is_accelerator(hwloc_obj_t device) {
    enum { DISPLAY = 0x03, PROCESSOR = 0x0b, ACCELERATOR = 0x12 };
    unsigned kind = device->attr->pcidev.class_id >> 8;
    return kind == DISPLAY || kind == PROCESSOR || kind == ACCELERATOR;
}

/* Some drivers leave the domain out, and it then reads 0. So if that domain has no accelerator at
 * the address, and exactly one other has, that one is meant. */
static hwloc_obj_t find_by_address(hwloc_topology_t topology, const char *pci_address) {
    static const char no_domain[] = "0000:";
    hwloc_obj_t exact = hwloc_get_pcidev_by_busidstring(topology, pci_address);
    if ((exact && is_accelerator(exact)) || strncmp(pci_address, no_domain, strlen(no_domain)) != 0)
        return exact;
    hwloc_obj_t match = NULL;
    for (hwloc_obj_t device = NULL; (device = hwloc_get_next_pcidev(topology, device));) {
        const struct hwloc_pcidev_attr_s *pci = &device->attr->pcidev;
        char address[32];
        snprintf(address, sizeof address, "%s%02x:%02x.%x", no_domain, pci->bus, pci->dev,
                 pci->func);
        if (!is_accelerator(device) || strcmp(address, pci_address) != 0)
            continue;
        if (match)
            return exact;
        match = device;
    }
    return match ? match : exact;
}

static void find_device(hwloc_topology_t topology, const char *pci_address, pf_machine *machine) {
    hwloc_obj_t device = find_by_address(topology, pci_address);
    if (!device)
        return;
    hwloc_const_cpuset_t cpus = hwloc_get_non_io_ancestor_obj(topology, device)->cpuset;
    for (uint32_t cpu = 0; cpu < PF_MAX_CPUS; cpu++)
        if (pf_cpus_has(&machine->all, cpu) && hwloc_bitmap_isset(cpus, cpu))
            pf_cpus_add(&machine->near, cpu);
    if (!pf_cpus_count(&machine->near)) {
        machine->unknown = "no CPU next to the device is available";
        return;
    }
    machine->unknown = NULL;
    machine->package = find_covering(topology, HWLOC_OBJ_PACKAGE, cpus);
    machine->memory_node = find_covering(topology, HWLOC_OBJ_NUMANODE, cpus);
    count_peers(topology, device, machine);
}

/* hwloc 2.9 crashes on an object that has a set but not its complete form, as one written by hand
 * may. Returns the attribute that is missing, or NULL. */
static const char *find_missing_set(const char *xml) {
    FILE *file = fopen(xml, "re");
    if (!file)
        return NULL;
    const char *missing = NULL;
    char *tag = NULL;
    for (size_t size = 0; !missing && getdelim(&tag, &size, '>', file) > 0;) {
        if (!strstr(tag, "<object"))
            continue;
        if (strstr(tag, "cpuset=") && !strstr(tag, "complete_cpuset="))
            missing = "complete_cpuset";
        else if (strstr(tag, "nodeset=") && !strstr(tag, "complete_nodeset="))
            missing = "complete_nodeset";
    }
    free(tag);
    fclose(file);
    return missing;
}

static pinfeed_status check_file(const char *xml, pinfeed_error *error) {
    struct stat file;
    if (stat(xml, &file) != 0 || access(xml, R_OK) != 0)
        return PF_FAIL_ERRNO(error, PINFEED_ERROR_IO, errno, "cannot read the topology %s", xml);
    if (!S_ISREG(file.st_mode) || (size_t)file.st_size > LARGEST_XML)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the topology %s is not a regular file of at most %s; make one with "
                       "`lstopo FILE.xml`",
                       xml, pf_size_text(LARGEST_XML).text);
    const char *missing = find_missing_set(xml);
    if (missing)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "an object in the topology %s lacks %s; add it, or make the file with "
                       "`lstopo FILE.xml`",
                       xml, missing);
    return PINFEED_OK;
}

static bool on_this_machine(const char *pci_address) {
    char path[64];
    snprintf(path, sizeof path, "/sys/bus/pci/devices/%s", pci_address);
    return pci_address[0] && access(path, F_OK) == 0;
}

pinfeed_status pf_machine_load(const char *xml, const char *pci_address, pf_machine *machine,
                               pinfeed_error *error) {
    machine->unknown = pci_address[0] ? NOT_FOUND : NO_ADDRESS;
    if (xml)
        PF_TRY(check_file(xml, error));
    else if (!on_this_machine(pci_address))
        return PINFEED_OK;

    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        return PF_NO_MEMORY(error);
    configure(topology);
    if ((!xml || hwloc_topology_set_xml(topology, xml) == 0) &&
        hwloc_topology_load(topology) == 0) {
        list_cpus(topology, machine);
        find_device(topology, pci_address, machine);
    } else {
        machine->unknown = "hwloc cannot read this machine's topology";
    }
    hwloc_topology_destroy(topology);

    if (xml && !pf_cpus_count(&machine->all))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s is not a topology that hwloc " HWLOC_VERSION " can read; make one with "
                       "`lstopo FILE.xml`, and with hwloc 3 add `--export-xml-flags v2`",
                       xml);
    return PINFEED_OK;
}
