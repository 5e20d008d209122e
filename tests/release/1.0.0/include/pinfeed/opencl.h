/* pinfeed's objects as OpenCL's own. Every function is safe on any thread.
 *
 * Returned OpenCL handles are borrowed from the object that they came from, and are NULL if it is
 * not on an OpenCL device. */
#ifndef PINFEED_OPENCL_H
#define PINFEED_OPENCL_H

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>

#include <pinfeed/pinfeed.h>

PINFEED_BEGIN_DECLS

/* A device on the program's own context, which it retains. */
PINFEED_API pinfeed_status pinfeed_opencl_wrap_device(cl_context context, cl_device_id id,
                                                      pinfeed_device **out, pinfeed_error *error);
/* A buffer on the program's own cl_mem, which it retains. It must be of the device's context. */
PINFEED_API pinfeed_status pinfeed_opencl_wrap_buffer(pinfeed_device *device, cl_mem memory,
                                                      pinfeed_buffer **out, pinfeed_error *error);

PINFEED_API cl_context pinfeed_opencl_context(const pinfeed_device *device);
PINFEED_API cl_device_id pinfeed_opencl_device_id(const pinfeed_device *device);

/* NULL for an unknown field. With pack_fields, the data starts at the tensor's offset. */
PINFEED_API cl_mem pinfeed_opencl_mem(const pinfeed_batch *batch, const char *field);
/* An event for wait lists, after which the batch is on the device. */
PINFEED_API cl_event pinfeed_opencl_event(const pinfeed_batch *batch);
/* Releases the batch, whose buffers are reused once `done` has completed. It retains the event
 * and flushes its queue. It fails, and the batch is still held, if `done` is not an event of the
 * batch's context; pinfeed_batch_release_after() does the same and gives the reason. */
PINFEED_API pinfeed_status pinfeed_opencl_release_after(pinfeed_batch *batch, cl_event done);

PINFEED_END_DECLS

#endif
