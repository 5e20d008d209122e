/* A batch: one array on the device for each field.
 *
 * A batch is complete on the device when the loader hands it out. It belongs to the caller until
 * it is released, once, on any thread; it may outlive its loader. Everything that these functions
 * return lives until then. Several threads may read one batch at once. */
#ifndef PINFEED_BATCH_H
#define PINFEED_BATCH_H

#include <pinfeed/core.h>
#include <pinfeed/device.h>

PINFEED_BEGIN_DECLS

typedef struct pinfeed_batch pinfeed_batch;

typedef struct pinfeed_batch_info {
    uint64_t epoch;
    uint64_t position;      /* where this step starts in the epoch's order, over all ranks */
    uint32_t rows;          /* padding included */
    uint32_t samples;       /* the rows that are not padding */
    const int64_t *indices; /* for each row, the sample that it holds */
    const bool *padding;    /* for each row: leave it out of losses and metrics */
    size_t field_count;
    pinfeed_device *device;
} pinfeed_batch_info;

/* A dense array in C order. */
typedef struct pinfeed_tensor {
    const char *name;
    pinfeed_dtype dtype;
    uint32_t ndim;
    int64_t shape[PINFEED_MAX_DIMS]; /* shape[0] is the rows */
    void *handle;  /* the backend's buffer: a cl_mem on OpenCL, an address on "host" */
    size_t offset; /* in bytes; 0 unless the loader packs fields */
    size_t bytes;
} pinfeed_tensor;

PINFEED_API const pinfeed_batch_info *pinfeed_batch_get_info(const pinfeed_batch *batch);
/* NULL past the last field, or for an unknown name. */
PINFEED_API const pinfeed_tensor *pinfeed_batch_field(const pinfeed_batch *batch, size_t index);
PINFEED_API const pinfeed_tensor *pinfeed_batch_find_field(const pinfeed_batch *batch,
                                                           const char *name);

/* One row of a text field: its *size bytes, with no NUL after them. Text stays on the host, so its
 * tensor has no handle; pinfeed_batch_read() gives it padded with zeros. NULL for any other field,
 * and for text that a transform's dtype or output buffers have put on the device. */
PINFEED_API const char *pinfeed_batch_text(const pinfeed_batch *batch, size_t field, uint32_t row,
                                           size_t *size);

/* Copies a field back from the device. `capacity` must be at least the tensor's bytes. It fails
 * if the device gives nothing for the loader's device_timeout_ms, and then leaves `data` alone. */
PINFEED_API pinfeed_status pinfeed_batch_read(const pinfeed_batch *batch, const char *field,
                                              void *data, size_t capacity, pinfeed_error *error);

/* Lets the batch keep its buffers for as long as the caller likes. The loader allocates new ones,
 * outside its memory budget. After a failure the batch is still held as before. */
PINFEED_API pinfeed_status pinfeed_batch_detach(pinfeed_batch *batch, pinfeed_error *error);

/* The same, but the batch keeps only the fields for which `keep`, with an entry for each, is true.
 * The loader takes the rest back, so no command may still use them, and their handles become NULL.
 * On a batch that is detached already, it frees them. No other thread may be using the batch. */
PINFEED_API pinfeed_status pinfeed_batch_keep_fields(pinfeed_batch *batch, const bool *keep,
                                                     pinfeed_error *error);

/* Gives the buffers back. No command that uses them may still be queued or running. */
PINFEED_API void pinfeed_batch_release(pinfeed_batch *batch);
/* Gives them back once `event`, a handle of the backend's own, has completed; NULL means now. The
 * caller keeps its reference to the event. After a failure the batch is still held. */
PINFEED_API pinfeed_status pinfeed_batch_release_after(pinfeed_batch *batch, void *event,
                                                       pinfeed_error *error);

PINFEED_END_DECLS

#endif
