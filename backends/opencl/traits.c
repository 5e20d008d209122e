#include "traits.h"

#include "pci.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* From the extensions' specifications; older headers lack them. */
enum {
    PCI_BUS_INFO_KHR = 0x410F,
    TOPOLOGY_AMD = 0x4037,
    TOPOLOGY_TYPE_PCIE_AMD = 1,
    PCI_BUS_ID_NV = 0x4008,
    PCI_SLOT_ID_NV = 0x4009,
    PCI_DOMAIN_ID_NV = 0x400A,
    MEM_FORCE_HOST_MEMORY_INTEL = 1 << 20
};

enum { PCI_VENDOR_AMD = 0x1002, PCI_VENDOR_NVIDIA = 0x10de };
#define PCI_DEVICES "/sys/bus/pci/devices"

#define QUERY(id, what, value) PF_CL(GetDeviceInfo, id, what, sizeof(value), &(value), NULL)
#define REQUIRE(id, what, value)                                                                   \
    PF_CL_TRY(pf_cl_check(QUERY(id, what, value), "clGetDeviceInfo", error))

/* The caller frees the text. */
static pinfeed_status query_text(cl_device_id id, cl_device_info what, char **text,
                                 pinfeed_error *error) {
    size_t size = 0;
    PF_CL_TRY(PF_CL_CALL(error, GetDeviceInfo, id, what, 0, NULL, &size));
    char *value = calloc(size + 1, 1);
    if (!value)
        return PF_CL_NO_MEMORY(error);
    pinfeed_status status = PF_CL_CALL(error, GetDeviceInfo, id, what, size, value, NULL);
    if (status == PINFEED_OK)
        *text = value;
    else
        free(value);
    return status;
}

/* Cut to fit, and without the spaces that some drivers put around it. */
static pinfeed_status query_label(cl_device_id id, cl_device_info what, char *label, size_t size,
                                  pinfeed_error *error) {
    char *text;
    PF_CL_TRY(query_text(id, what, &text, error));
    snprintf(label, size, "%s", text + strspn(text, " "));
    free(text);
    for (size_t end = strlen(label); end > 0 && label[end - 1] == ' '; end--)
        label[end - 1] = '\0';
    return PINFEED_OK;
}

static bool has_word(const char *words, const char *word) {
    size_t length = strlen(word);
    for (const char *at = strstr(words, word); at; at = strstr(at + 1, word))
        if ((at == words || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
            return true;
    return false;
}

/* Drivers answer queries of extensions that they lack, with nonsense. */
static bool query_pci_address(cl_device_id id, const char *extensions, pf_cl_pci_address *address) {
    if (has_word(extensions, "cl_khr_pci_bus_info") &&
        QUERY(id, PCI_BUS_INFO_KHR, *address) == CL_SUCCESS)
        return true;

    struct {
        cl_uint type;
        cl_uchar unused[17], bus, device, function;
    } amd;
    if (has_word(extensions, "cl_amd_device_attribute_query") &&
        QUERY(id, TOPOLOGY_AMD, amd) == CL_SUCCESS && amd.type == TOPOLOGY_TYPE_PCIE_AMD) {
        *address = (pf_cl_pci_address){0, amd.bus, amd.device, amd.function};
        return pf_cl_find_domain(PCI_DEVICES, PCI_VENDOR_AMD, address);
    }

    cl_uint bus, slot;
    if (has_word(extensions, "cl_nv_device_attribute_query") &&
        QUERY(id, PCI_BUS_ID_NV, bus) == CL_SUCCESS &&
        QUERY(id, PCI_SLOT_ID_NV, slot) == CL_SUCCESS) {
        *address = (pf_cl_pci_address){0, bus & 0xff, slot >> 3, slot & 7};
        return QUERY(id, PCI_DOMAIN_ID_NV, address->domain) == CL_SUCCESS ||
               pf_cl_find_domain(PCI_DEVICES, PCI_VENDOR_NVIDIA, address);
    }
    return false;
}

static pinfeed_status query_extensions(pf_cl_traits *traits, bool *has_longs,
                                       pinfeed_error *error) {
    char profile[32];
    char *extensions;
    PF_CL_TRY(query_label(traits->id, CL_DEVICE_PROFILE, profile, sizeof profile, error));
    PF_CL_TRY(query_text(traits->id, CL_DEVICE_EXTENSIONS, &extensions, error));
    traits->doubles = has_word(extensions, "cl_khr_fp64");
    *has_longs = strcmp(profile, "FULL_PROFILE") == 0 || has_word(extensions, "cles_khr_int64");
    /* Intel's discrete cards take no hint from the standard flag, and would use their own memory.
     */
    traits->pinned_flags = CL_MEM_ALLOC_HOST_PTR;
    if (!(traits->description.flags & PINFEED_BACKEND_UNIFIED_MEMORY) &&
        has_word(extensions, "cl_intel_mem_force_host_memory"))
        traits->pinned_flags |= MEM_FORCE_HOST_MEMORY_INTEL;
    pf_cl_pci_address pci;
    if (query_pci_address(traits->id, extensions, &pci))
        snprintf(traits->description.pci_address, sizeof traits->description.pci_address,
                 "%04x:%02x:%02x.%x", pci.domain, pci.bus, pci.device, pci.function);
    free(extensions);
    return PINFEED_OK;
}

static pinfeed_status query_kernel_support(pf_cl_traits *traits, pinfeed_error *error) {
    const cl_device_fp_config ieee = CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN;
    cl_device_fp_config floats;
    cl_bool compiler, little_endian;
    bool has_longs;
    PF_CL_TRY(query_extensions(traits, &has_longs, error));
    REQUIRE(traits->id, CL_DEVICE_SINGLE_FP_CONFIG, floats);
    REQUIRE(traits->id, CL_DEVICE_COMPILER_AVAILABLE, compiler);
    REQUIRE(traits->id, CL_DEVICE_ENDIAN_LITTLE, little_endian);
    REQUIRE(traits->id, CL_DEVICE_MAX_WORK_GROUP_SIZE, traits->max_group_size);
    traits->exact_kernels = compiler && little_endian && has_longs && (floats & ieee) == ieee;
    return PINFEED_OK;
}

static bool has_fine_grained_svm(cl_device_id id) {
    const char *wanted = getenv("PINFEED_OPENCL_SVM");
    cl_device_svm_capabilities svm;
    return !(wanted && strcmp(wanted, "0") == 0) && pf_cl.SVMAlloc && pf_cl.SVMFree &&
           QUERY(id, CL_DEVICE_SVM_CAPABILITIES, svm) == CL_SUCCESS &&
           (svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER);
}

static pinfeed_status query_memory(pf_cl_traits *traits, int version, pinfeed_error *error) {
    pinfeed_backend_device *description = &traits->description;
    REQUIRE(traits->id, CL_DEVICE_GLOBAL_MEM_SIZE, description->memory_bytes);
    REQUIRE(traits->id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, description->max_buffer_bytes);
    description->flags = PINFEED_BACKEND_DEFERS_FREE | PINFEED_BACKEND_WIDENS;
    cl_bool unified; /* deprecated since 2.0, so a driver may refuse it */
    if (QUERY(traits->id, CL_DEVICE_HOST_UNIFIED_MEMORY, unified) != CL_SUCCESS || !unified)
        return PINFEED_OK;
    description->flags |= PINFEED_BACKEND_UNIFIED_MEMORY;
    if (description->type == PINFEED_DEVICE_CPU && version >= 20 &&
        has_fine_grained_svm(traits->id))
        description->flags |= PINFEED_BACKEND_COHERENT;
    return PINFEED_OK;
}

/* Intel's servers from Skylake to Cooper Lake, which alone have AVX-512 without VBMI. */
static bool cores_stream_slowly(void) {
#ifdef __x86_64__
    return __builtin_cpu_supports("avx512bw") && !__builtin_cpu_supports("avx512vbmi");
#else
    return false;
#endif
}

/* A ring of batches that each take 3/16 of the last-level cache leaves it anyway. A small answer is
 * one core's own cache, and a virtual machine is shown more than it gets. */
static uint64_t choose_streaming_bytes(cl_device_id id) {
    enum { LEAST_SHARED = 4 << 20, USUAL = 32 << 20, MOST_FOR_A_CORE = 16 << 20, FEW_CORES = 4 };
    cl_ulong cache = 0;
    cl_uint cores = 0;
    if (QUERY(id, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, cache) != CL_SUCCESS || cache < LEAST_SHARED)
        cache = USUAL;
    if (QUERY(id, CL_DEVICE_MAX_COMPUTE_UNITS, cores) != CL_SUCCESS)
        cores = CL_UINT_MAX;
    /* A forced variant can always stream, so that any machine can test that. */
    if (cores <= FEW_CORES && cores_stream_slowly() && !getenv("PINFEED_OPENCL_KERNELS"))
        return UINT64_MAX;
    uint64_t most = ((uint64_t)cores + 1) * MOST_FOR_A_CORE;
    return (cache < most ? cache : most) / 16 * 3;
}

/* 12 for "OpenCL 1.2 ...". */
static int parse_version(const char *text) {
    static const char prefix[] = "OpenCL ";
    if (strncmp(text, prefix, sizeof prefix - 1) != 0)
        return 0;
    char *end;
    unsigned long major = strtoul(text + sizeof prefix - 1, &end, 10);
    unsigned long minor = *end == '.' ? strtoul(end + 1, NULL, 10) : 0;
    return (int)(major % 100 * 10 + minor % 10);
}

pinfeed_status pf_cl_query_traits(cl_device_id id, pf_cl_traits *traits, pinfeed_error *error) {
    *traits = (pf_cl_traits){.id = id, .description.struct_size = sizeof traits->description};
    pinfeed_backend_device *about = &traits->description;
    char version[128];
    PF_CL_TRY(query_label(id, CL_DEVICE_NAME, about->name, sizeof about->name, error));
    PF_CL_TRY(query_label(id, CL_DEVICE_VENDOR, about->vendor, sizeof about->vendor, error));
    PF_CL_TRY(query_label(id, CL_DRIVER_VERSION, about->driver, sizeof about->driver, error));
    PF_CL_TRY(query_label(id, CL_DEVICE_VERSION, version, sizeof version, error));
    if (parse_version(version) < 12)
        return PF_CL_FAIL(error, PINFEED_ERROR_DEVICE,
                          "%s has %s, and pinfeed needs OpenCL 1.2 or later; update its driver",
                          about->name, version);

    cl_bool available;
    REQUIRE(id, CL_DEVICE_AVAILABLE, available);
    if (!available)
        return PF_CL_FAIL(error, PINFEED_ERROR_DEVICE,
                          "%s is not available; check whether another process holds it",
                          about->name);

    /* Simulators claim every type at once, and should not win over real hardware. */
    cl_device_type type;
    REQUIRE(id, CL_DEVICE_TYPE, type);
    about->type = type & CL_DEVICE_TYPE_CPU   ? PINFEED_DEVICE_CPU
                  : type & CL_DEVICE_TYPE_GPU ? PINFEED_DEVICE_GPU
                                              : PINFEED_DEVICE_ACCELERATOR;
    REQUIRE(id, CL_DEVICE_PLATFORM, traits->platform);
    traits->needs_linker = strcasestr(version, "pocl") != NULL;
    traits->single_threaded = strstr(about->name, "Oclgrind") != NULL;
    traits->short_loops = strstr(about->name, "llvmpipe") != NULL;
    traits->streaming_bytes = choose_streaming_bytes(id);
    PF_CL_TRY(query_memory(traits, parse_version(version), error));
    return query_kernel_support(traits, error);
}
