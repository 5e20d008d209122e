/* Devices, and the memory primitives for programs that have a loader of their own.
 *
 * Every function here is safe on any thread. Buffers, pinned memory and events keep their device
 * alive. Except on "host", a child after fork() can only release them. */
#ifndef PINFEED_DEVICE_H
#define PINFEED_DEVICE_H

#include <pinfeed/core.h>

PINFEED_BEGIN_DECLS

typedef struct pinfeed_device pinfeed_device;
typedef struct pinfeed_device_list pinfeed_device_list;
typedef struct pinfeed_pinned pinfeed_pinned;
typedef struct pinfeed_buffer pinfeed_buffer;
typedef struct pinfeed_event pinfeed_event;

typedef enum pinfeed_device_type PINFEED_OPEN {
    PINFEED_DEVICE_HOST = 0,
    PINFEED_DEVICE_CPU = 1,
    PINFEED_DEVICE_GPU = 2,
    PINFEED_DEVICE_ACCELERATOR = 3
} pinfeed_device_type;

typedef enum pinfeed_transfer PINFEED_OPEN {
    PINFEED_TRANSFER_AUTO = 0,
    PINFEED_TRANSFER_STAGED = 1,   /* fill pinned staging, then write it to the device */
    PINFEED_TRANSFER_ZERO_COPY = 2 /* fill the very buffer that the device reads */
} pinfeed_transfer;

/* Owned by the device or the list that it came from. No string is NULL; an unknown one is "". */
typedef struct pinfeed_device_info {
    const char *string;  /* opens this device again, as in "opencl:0" */
    const char *backend; /* "opencl", "host" or a plug-in's name */
    const char *name;
    const char *vendor;
    const char *driver;
    const char *pci_address; /* as in "0000:84:00.0" */
    uint64_t memory_bytes;
    uint64_t max_buffer_bytes;
    pinfeed_device_type type;
    pinfeed_transfer auto_transfer; /* the mode that PINFEED_TRANSFER_AUTO takes */
    bool unified_memory;
    bool pinned_memory; /* false: "pinned" memory is ordinary memory on this device */
    bool transforms;    /* false: the host runs every transform */
    uint8_t reserved[5];
} pinfeed_device_info;

/* Lists the devices of every backend, which starts their drivers. A backend, plug-in or device that
 * cannot be used adds a problem, a sentence with the cause and the remedy, and does not fail the
 * call. */
PINFEED_API pinfeed_status pinfeed_device_list_create(pinfeed_device_list **out,
                                                      pinfeed_error *error);
PINFEED_API void pinfeed_device_list_destroy(pinfeed_device_list *list);
/* Both return NULL past the last entry. The list owns the result. */
PINFEED_API const pinfeed_device_info *pinfeed_device_list_get(const pinfeed_device_list *list,
                                                               size_t index);
PINFEED_API const char *pinfeed_device_list_problem(const pinfeed_device_list *list, size_t index);

/* Opens "auto", "host", "cpu", "opencl", "opencl:N", "opencl:gpu", "opencl:TEXT", or a plug-in's
 * "NAME" or "NAME:N". NULL means $PINFEED_DEVICE, else "auto". A missing device is an error that
 * lists what exists. Handles that are open on one device at the same time share its context. */
PINFEED_API pinfeed_status pinfeed_device_open(const char *string, pinfeed_device **out,
                                               pinfeed_error *error);
/* The same, but where the string leaves a choice, `local_rank` makes it, as it does for a loader.
 */
PINFEED_API pinfeed_status pinfeed_device_open_for_rank(const char *string, uint32_t local_rank,
                                                        pinfeed_device **out, pinfeed_error *error);
PINFEED_API pinfeed_device *pinfeed_device_retain(pinfeed_device *device);
PINFEED_API void pinfeed_device_release(pinfeed_device *device);
PINFEED_API const pinfeed_device_info *pinfeed_device_get_info(const pinfeed_device *device);

/* Where a loader would run its threads. */
typedef struct pinfeed_locality {
    uint32_t struct_size;
    int32_t package;     /* -1 if unknown */
    int32_t memory_node; /* -1 if unknown */
    uint32_t cpu_count;
    char cpus[512]; /* as in "0-5,12-17" */
    char note[256]; /* why these are not the CPUs next to the device; "" if they are */
} pinfeed_locality;

/* Fills `locality`, whose struct_size the caller has set. `info` is a device's or a list's own.
 * `topology` is an hwloc XML file that describes another machine, or NULL for this one. */
PINFEED_API pinfeed_status pinfeed_device_locate(const pinfeed_device_info *info,
                                                 const char *topology, pinfeed_locality *locality,
                                                 pinfeed_error *error);

/* Host memory that the device can copy from asynchronously. Its content starts undefined. Wait
 * for the uploads from it before changing or destroying it. */
PINFEED_API pinfeed_status pinfeed_pinned_create(pinfeed_device *device, size_t bytes,
                                                 pinfeed_pinned **out, pinfeed_error *error);
PINFEED_API void pinfeed_pinned_destroy(pinfeed_pinned *pinned);
PINFEED_API void *pinfeed_pinned_data(const pinfeed_pinned *pinned);

/* Device memory, counted by reference. Its content starts undefined. */
PINFEED_API pinfeed_status pinfeed_buffer_create(pinfeed_device *device, size_t bytes,
                                                 pinfeed_buffer **out, pinfeed_error *error);
PINFEED_API pinfeed_buffer *pinfeed_buffer_retain(pinfeed_buffer *buffer);
/* The last release waits for the buffer's uploads. */
PINFEED_API void pinfeed_buffer_release(pinfeed_buffer *buffer);
PINFEED_API size_t pinfeed_buffer_size(const pinfeed_buffer *buffer);
/* The backend's own handle, borrowed: a cl_mem on OpenCL, the data's address on "host". */
PINFEED_API void *pinfeed_buffer_handle(const pinfeed_buffer *buffer);

/* Copies `data` into the buffer. With `done` NULL the call blocks. Otherwise it returns at once,
 * and `data` must stay unchanged until the event, which the caller destroys, has completed. */
PINFEED_API pinfeed_status pinfeed_buffer_upload(pinfeed_buffer *buffer, size_t offset,
                                                 const void *data, size_t bytes,
                                                 pinfeed_event **done, pinfeed_error *error);
/* Blocks until `data` holds the bytes, and fails if the device gives none for a minute. It sees
 * every earlier pinfeed_buffer_upload(). */
PINFEED_API pinfeed_status pinfeed_buffer_read(pinfeed_buffer *buffer, size_t offset, void *data,
                                               size_t bytes, pinfeed_error *error);

/* Returns OK, TIMEOUT, or the command's failure. A timeout of 0 only looks. */
PINFEED_API pinfeed_status pinfeed_event_wait(pinfeed_event *event, int64_t timeout_ms,
                                              pinfeed_error *error);
/* The backend's own handle, borrowed: a cl_event on OpenCL. NULL if there was nothing to wait for.
 */
PINFEED_API void *pinfeed_event_handle(const pinfeed_event *event);
/* Does not wait for the command, nor cancel it. */
PINFEED_API void pinfeed_event_destroy(pinfeed_event *event);

/* For a watchdog, since a call that hangs inside a driver cannot be taken back. 0 if none of
 * pinfeed's calls into a driver is under way; else a number that changes whenever one begins or
 * ends. `starting`, unless NULL, says whether one starts a driver or compiles, which takes long. */
PINFEED_API uint64_t pinfeed_driver_activity(bool *starting);
/* For a crash handler: the backend that pinfeed is calling on this thread, or NULL. While a
 * plug-in starts, this is its path. */
PINFEED_API const char *pinfeed_driver_on_thread(void);

PINFEED_END_DECLS

#endif
