/* The backend ABI: how pinfeed drives a device. "host" and "opencl" use it as plug-ins do.
 *
 * A plug-in is a shared library that exports pinfeed_backend_query(). It needs this header alone
 * and does not link to pinfeed.
 *
 * Handles are the backend's own and are never NULL. pinfeed hands buffers and events on to the
 * program as they are, so use the types that the device's users know.
 *
 * Any function may be called on any thread, and at the same time as any other, except that one
 * thread at a time submits to a given queue or runs a given plan. `error` is never NULL: on
 * failure, write a message into it and return a negative status.
 *
 * A plug-in may meet an older or a newer pinfeed. In a struct that pinfeed passes, touch no member
 * past its struct_size, and take a missing one as zero. The structs without a size never grow.
 * pinfeed ignores the slots and flags that it does not know. Descriptions, plans, runs and types
 * live only until the call returns. */
#ifndef PINFEED_BACKEND_H
#define PINFEED_BACKEND_H

#include <pinfeed/core.h>
#include <pinfeed/device.h>

#define PINFEED_BACKEND_VERSION 1

PINFEED_BEGIN_DECLS

enum {
    PINFEED_BACKEND_UNIFIED_MEMORY = 1 << 0, /* the device works in the host's memory */
    /* The host and the device see each other's writes to a shared buffer with no map or unmap. */
    PINFEED_BACKEND_COHERENT = 1 << 1,
    /* A buffer may be freed while the program's commands still use it; the driver keeps it. */
    PINFEED_BACKEND_DEFERS_FREE = 1 << 2,
    /* It may be offered plans from an integer or bool to int32 or int64, which hold every value of
     * it. Those skip steps 3 to 7, and keep each value exactly. */
    PINFEED_BACKEND_WIDENS = 1 << 3
};

/* pinfeed zeroes this and sets its size; the backend fills what it knows. */
typedef struct pinfeed_backend_device {
    uint32_t struct_size;
    pinfeed_device_type type;
    uint64_t flags;            /* PINFEED_BACKEND_* */
    uint64_t memory_bytes;     /* 0: unknown */
    uint64_t max_buffer_bytes; /* 0: unknown */
    char name[128];
    char vendor[128];
    char driver[128];
    char pci_address[16]; /* as in "0000:84:00.0"; places pinfeed's threads near the device */
} pinfeed_backend_device;

/* Wakes a thread that waits for an event. It lives as long as the process, never blocks, and may
 * be called late, inline or more than once. */
typedef struct pinfeed_waker {
    void (*wake)(struct pinfeed_waker *self);
} pinfeed_waker;

/* What turns a field's stored rows into the consumer's array. In order:
 *   1. expand a CSR row, with zeros;
 *   2. reverse channels 0 to 2, if swap_rb;
 *   3. convert to float32, unless the two types are the same and steps 4 to 6 are all off;
 *   4. scale the row so that it sums to normalize_total; a row that sums to zero stays;
 *   5. log(1 + x), if log1p;
 *   6. (x - mean[c]) * scale[c], uncontracted, where c is the channel after step 2;
 *   7. round to the output type, to nearest even;
 *   8. move the channel axis to the front, if channels_first;
 *   9. fill the output right of and below the row's own pixels with pad_value.
 * Without steps 4 and 5, every device must give the same bits, NaN payloads and subnormals aside.
 * A backend declines a plan whose struct_size is larger than the one it knows, unless the extra
 * bytes are all zero, and one with a kind or a type that it does not know. */
typedef struct pinfeed_plan {
    uint32_t struct_size;
    pinfeed_field_kind kind;
    pinfeed_dtype input_dtype; /* always float32 for CSR */
    pinfeed_dtype output_dtype;
    /* A stored row is height x width x channels, where channels is its last axis. A row of fewer
     * than three axes has ones in front, so a CSR row is 1 x 1 x columns; one of more has its
     * leading axes merged into height. A row of two axes that is padded or has channels_first is
     * instead height x width x 1. For a ragged field, height and width are bounds. A CSR plan
     * never swaps, pads or has channels_first. A sequence has a ragged plan of height 1, whose
     * rows may have no width. */
    uint64_t height;
    uint64_t width;
    uint64_t channels;
    const float *mean;     /* one for each channel, or NULL: no step 6 */
    const float *scale;    /* 1 / std, likewise */
    float normalize_total; /* 0: no step 4 */
    float pad_value;       /* the output type can hold it, after rounding if that is a float */
    bool swap_rb;
    bool log1p;
    bool channels_first;
    uint8_t reserved[5];
} pinfeed_plan;

/* Ragged and CSR input starts with one of these for each row. Dense input is just the rows. */
typedef struct pinfeed_row_extent {
    uint64_t offset; /* of the row's bytes, from the start of the input; a multiple of 16 */
    /* Ragged: the bytes are height x width x channels elements. CSR: height is 1, and the bytes
     * are `width` float32 values, then as many uint32 columns, which rise and are in range. */
    uint32_t height;
    uint32_t width;
} pinfeed_row_extent;

typedef struct pinfeed_plan_run {
    uint32_t struct_size;
    uint32_t rows;
    void *input;
    uint64_t input_offset;  /* in bytes, a multiple of 64 */
    void *output;           /* written from its start */
    uint64_t output_height; /* with padding: no less than any row's own */
    uint64_t output_width;
    void *after; /* an event, from any of the device's queues, to wait for; or NULL */
} pinfeed_plan_run;

/* One of pinfeed's own kernels, such as those of the ops. The source is OpenCL C 1.2, with 64-bit
 * integers and no floats, and lives as long as the process. Define GROUP_SIZE as the work-items in
 * a group. The entry point takes
 *
 *     (global const uchar *input, global uchar *output, uint rows, struct { ulong[8]; } settings)
 *
 * Its grid has two dimensions, with groups of GROUP_SIZE x 1. Give it up to `items` work-items in
 * the first, rounded up to whole groups, and up to `rows` in the second: it loops over the rest.
 * With no rows it touches no buffer. */
typedef struct pinfeed_kernel {
    uint32_t struct_size;
    uint32_t reserved;
    const char *source;
    const char *name; /* of the entry point */
} pinfeed_kernel;

typedef struct pinfeed_kernel_run {
    uint32_t struct_size;
    uint32_t rows;
    uint64_t items; /* the most that can share a row's work */
    void *input;
    void *output; /* which it also reads */
    uint64_t settings[8];
    void *after; /* as for a plan */
} pinfeed_kernel_run;

/* Erasing and mixing change a plan's output in place, within a rectangle of every channel. Their
 * arithmetic is a plan's: float32, each operation rounded, and the result then converted. */
typedef enum pinfeed_patch_kind PINFEED_OPEN {
    PINFEED_PATCH_FILL = 0, /* in `row`, channel c becomes values[min(c, 3)] */
    /* In `row`, with the values numbered n in the order channel, line, column: take SplitMix64's
     * finaliser of key + n * 0x9e3779b97f4a7c15, with h bits set among its top 48, and l as its low
     * 16. The value is ((h - 24) * 65536 + l - 32768) * 0x1.26950ep-18. */
    PINFEED_PATCH_NOISE = 1,
    /* These two change every row, from the old values of the row before; that of the first is the
     * last. */
    PINFEED_PATCH_BLEND = 2, /* before * values[1] + own * values[0] */
    PINFEED_PATCH_PASTE = 3  /* before */
} pinfeed_patch_kind;

enum { PINFEED_MAX_PATCHES = 16 };

/* It comes in an array, so it never grows. */
typedef struct pinfeed_patch {
    uint64_t key;
    pinfeed_patch_kind kind;
    uint32_t row;
    uint32_t x, y, width, height;
    float values[4];
} pinfeed_patch;

typedef struct pinfeed_patch_target {
    uint32_t struct_size;
    pinfeed_dtype dtype;
    void *buffer;
    uint32_t rows;
    uint32_t channels;
    /* In elements. x_stride is 1 or `channels`, and a row has fewer than 2^32 elements. */
    uint64_t row_stride, y_stride, x_stride, channel_stride;
} pinfeed_patch_target;

/* A dense array in C order. */
typedef struct pinfeed_array_type {
    pinfeed_dtype dtype;
    uint32_t ndim;
    const int64_t *shape;
    bool for_plan; /* only plans read it */
    uint8_t reserved[7];
} pinfeed_array_type;

/* Nanoseconds on the device's clock. */
typedef struct pinfeed_event_times {
    uint64_t queued;
    uint64_t started;
    uint64_t ended;
} pinfeed_event_times;

/* A queue runs its commands in order. A command hands back an event through `done`, or sets it to
 * NULL if it has already completed. Slots marked optional may be NULL, as are those past
 * struct_size. */
typedef struct pinfeed_backend {
    uint32_t version; /* PINFEED_BACKEND_VERSION */
    uint32_t struct_size;
    const char *name; /* lower-case letters, digits, '-' and '_' */

    /* The first call that may start a driver. With no device, fail and say what to install. */
    pinfeed_status (*count_devices)(uint32_t *count, pinfeed_error *error);
    pinfeed_status (*describe_device)(uint32_t index, pinfeed_backend_device *description,
                                      pinfeed_error *error);
    pinfeed_status (*open_device)(uint32_t index, void **device, pinfeed_error *error);
    void (*close_device)(void *device);

    /* `timed` asks for event_times() to work on the queue's events. */
    pinfeed_status (*create_queue)(void *device, bool timed, void **queue, pinfeed_error *error);
    /* Every command on the queue has completed or failed. */
    void (*destroy_queue)(void *device, void *queue);
    /* Optional. Starts the queue's commands; pinfeed calls it after each run of submissions. */
    pinfeed_status (*flush)(void *device, void *queue, pinfeed_error *error);

    /* `bytes` is never zero. Running out is PINFEED_ERROR_MEMORY. */
    pinfeed_status (*alloc_buffer)(void *device, size_t bytes, void **buffer, pinfeed_error *error);
    void (*free_buffer)(void *device, void *buffer);
    /* Optional pair. Without it, staging is ordinary memory. */
    pinfeed_status (*alloc_pinned)(void *device, size_t bytes, void **pinned, void **address,
                                   pinfeed_error *error);
    void (*free_pinned)(void *device, void *pinned, void *address);

    /* `data` may be pinned or ordinary memory, and stays unchanged until the write completes. */
    pinfeed_status (*write)(void *device, void *queue, void *buffer, size_t offset,
                            const void *data, size_t bytes, bool blocking, void **done,
                            pinfeed_error *error);
    /* Blocks. */
    pinfeed_status (*read)(void *device, void *queue, void *buffer, size_t offset, void *data,
                           size_t bytes, pinfeed_error *error);

    /* Never blocks. Returns OK once complete, TIMEOUT until then, or the command's failure. */
    pinfeed_status (*poll_event)(void *device, void *event, pinfeed_error *error);
    /* May be called before the event has completed. */
    void (*release_event)(void *device, void *event);
    /* Optional. Calls the waker when the event completes. pinfeed polls too, so a missed call
     * costs only time. */
    void (*watch_event)(void *device, void *event, pinfeed_waker *waker);
    /* Optional. Takes a reference to an event of the program's and makes sure that its command
     * will start. Without it, the program must finish with a batch before releasing it. */
    pinfeed_status (*import_event)(void *device, void *event, pinfeed_error *error);
    /* Optional. Returns false if a completed event's times are unknown. */
    bool (*event_times)(void *device, void *event, pinfeed_event_times *times);

    /* Optional group, for zero-copy transfer on unified memory. A shared buffer starts mapped at
     * `address`, and may be mapped or not when it is freed (then `address` is NULL, unless the
     * device is coherent). A coherent device needs no map or unmap. map() may give a new
     * address, usable once it has completed, and need not keep the content. */
    pinfeed_status (*alloc_shared)(void *device, size_t bytes, void **buffer, void **address,
                                   pinfeed_error *error);
    void (*free_shared)(void *device, void *buffer, void *address);
    pinfeed_status (*map)(void *device, void *queue, void *buffer, size_t bytes, void **address,
                          void **done, pinfeed_error *error);
    pinfeed_status (*unmap)(void *device, void *queue, void *buffer, void *address, void **done,
                            pinfeed_error *error);

    /* Optional group. prepare_plan() copies what it needs. It may decline any plan with
     * PINFEED_ERROR_UNSUPPORTED, and the host then runs that plan before the upload. If
     * run_plan() fails, the host runs the plan for that batch, and writes the result on `queue`. */
    pinfeed_status (*prepare_plan)(void *device, const pinfeed_plan *plan, void **prepared,
                                   pinfeed_error *error);
    pinfeed_status (*run_plan)(void *device, void *queue, void *prepared,
                               const pinfeed_plan_run *run, void **done, pinfeed_error *error);
    void (*destroy_plan)(void *device, void *prepared);

    /* Optional. After count_devices() has succeeded: why it left a device out, with the remedy.
     * NULL past the last. The text lives as long as the process. */
    const char *(*problem)(uint32_t index);

    /* Optional, for a device whose memory is typed, as a framework's is. Before a batch's commands,
     * a loader says what each buffer is about to hold; the old content is no longer needed. A
     * plan's input and packed fields are uint8, of one axis. */
    pinfeed_status (*retype_buffer)(void *device, void *buffer, const pinfeed_array_type *type,
                                    pinfeed_error *error);

    /* Optional group, for a backend that has plans too. prepare_kernel() may decline with
     * PINFEED_ERROR_UNSUPPORTED, and the host then runs the ops. If run_kernel() fails, the host
     * runs the ops and the plan for that batch. One thread at a time runs a given kernel. */
    pinfeed_status (*prepare_kernel)(void *device, const pinfeed_kernel *kernel, void **prepared,
                                     pinfeed_error *error);
    pinfeed_status (*run_kernel)(void *device, void *queue, void *prepared,
                                 const pinfeed_kernel_run *run, void **done, pinfeed_error *error);
    void (*destroy_kernel)(void *device, void *prepared);

    /* Optional group. Where it is absent or declines, a field that is erased or mixed has its plan
     * on the host. run_patches() is one command, after the plan's on the same queue. It gets 1 to
     * PINFEED_MAX_PATCHES patches that touch no value twice, and may fail as run_plan() may. */
    pinfeed_status (*prepare_patches)(void *device, pinfeed_dtype dtype, void **prepared,
                                      pinfeed_error *error);
    pinfeed_status (*run_patches)(void *device, void *queue, void *prepared,
                                  const pinfeed_patch_target *target, const pinfeed_patch *patches,
                                  uint32_t count, void **done, pinfeed_error *error);
    void (*destroy_patches)(void *device, void *prepared);
} pinfeed_backend;

/* A plug-in's one export. Returns a constant table of the newest version up to `max_version`, or
 * NULL if it has none. It must start no driver. */
PINFEED_API const pinfeed_backend *pinfeed_backend_query(uint32_t max_version);

/* The rest is for programs, which link to pinfeed. It is safe on any thread. */

/* Adds a backend for the life of the process. The table and its name must live as long. */
PINFEED_API pinfeed_status pinfeed_backend_register(const pinfeed_backend *backend,
                                                    pinfeed_error *error);

/* The table of the backend with this name, or NULL. It loads plug-ins, but starts no driver. */
PINFEED_API const pinfeed_backend *pinfeed_backend_find(const char *name);

/* The device's table, with absent slots NULL, and the handle that its functions take. */
PINFEED_API const pinfeed_backend *pinfeed_device_backend(const pinfeed_device *device);
PINFEED_API void *pinfeed_device_handle(const pinfeed_device *device);
/* Its PINFEED_BACKEND_* flags. */
PINFEED_API uint64_t pinfeed_device_flags(const pinfeed_device *device);

/* These wrap handles that the program made with the backend's own API. On success pinfeed owns
 * the handle, and ends it with close_device() or free_buffer(). `index` is the device's number in
 * its backend. The table and its name must outlive the device. */
PINFEED_API pinfeed_status pinfeed_device_adopt(const pinfeed_backend *backend, uint32_t index,
                                                const pinfeed_backend_device *description,
                                                void *handle, pinfeed_device **out,
                                                pinfeed_error *error);
PINFEED_API pinfeed_status pinfeed_buffer_adopt(pinfeed_device *device, void *handle, size_t bytes,
                                                pinfeed_buffer **out, pinfeed_error *error);

PINFEED_END_DECLS

#endif
