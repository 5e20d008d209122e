#include "patches.h"

#include "commands.h"
#include "context.h"
#include "guard.h"
#include "patches_source.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GROUP_SIZE = 64 };

/* The kernel's `patch_list`. It fits the 1,024 bytes of arguments that every device takes. */
typedef struct patch_list {
    cl_ulong row_stride, y_stride, x_stride, channel_stride;
    cl_uint rows, channels;
    pinfeed_patch patches[PINFEED_MAX_PATCHES];
} patch_list;

typedef struct prepared_patches {
    cl_kernel kernel;
    size_t group_size;
} prepared_patches;

pinfeed_status pf_cl_run_patches(void *device, void *queue, void *prepared,
                                 const pinfeed_patch_target *target, const pinfeed_patch *patches,
                                 uint32_t count, void **done, pinfeed_error *error) {
    (void)device;
    const prepared_patches *self = prepared;
    PF_CL_TRY(pf_cl_check_process(error));
    patch_list list = {target->row_stride,     target->y_stride, target->x_stride,
                       target->channel_stride, target->rows,     .channels = target->channels};
    size_t group[2] = {self->group_size, 1}, grid[2] = {self->group_size, count};
    for (uint32_t i = 0; i < count; i++) {
        list.patches[i] = patches[i];
        size_t values = (size_t)patches[i].width * patches[i].height * target->channels;
        if (values > grid[0])
            grid[0] = (values + group[0] - 1) / group[0] * group[0];
    }
    cl_mem buffer = target->buffer;
    PF_CL_TRY(PF_CL_CALL(error, SetKernelArg, self->kernel, 0, sizeof buffer, &buffer));
    PF_CL_TRY(PF_CL_CALL(error, SetKernelArg, self->kernel, 1, sizeof list, &list));
    return PF_CL_CALL(error, EnqueueNDRangeKernel, queue, self->kernel, 2, NULL, grid, group, 0,
                      NULL, (cl_event *)done);
}

/* An empty patch makes the driver finish compiling here, inside the guard. */
static pinfeed_status launch_once(pf_cl_device *device, prepared_patches *self,
                                  pinfeed_error *error) {
    cl_int code;
    cl_mem buffer = PF_CL(CreateBuffer, device->context, CL_MEM_READ_WRITE, 4, NULL, &code);
    PF_CL_TRY(pf_cl_check(code, "clCreateBuffer", error));
    void *done;
    pinfeed_status status = PINFEED_ERROR_UNSUPPORTED;
    if (pf_cl_run_patches(device, device->service, self, &(pinfeed_patch_target){.buffer = buffer},
                          &(pinfeed_patch){0}, 1, &done, error) == PINFEED_OK)
        status = pf_cl_complete(done, error);
    PF_CL(ReleaseMemObject, buffer);
    return status;
}

static pinfeed_status compile(pf_cl_device *device, pinfeed_dtype dtype, prepared_patches *self,
                              pinfeed_error *error) {
    const char *bits = dtype == PINFEED_FLOAT32 ? "uint" : "ushort";
    const char *format = dtype == PINFEED_FLOAT32   ? "FLOAT32"
                         : dtype == PINFEED_FLOAT16 ? "FLOAT16"
                                                    : "BFLOAT16";
    const pinfeed_kernel source = {.source = (const char *)pf_cl_patches_source,
                                   .name = "pinfeed_patch"};
    char options[160];
    snprintf(options, sizeof options,
             "-DINPUT=%s -DOUTPUT=%s -DINPUT_FORMAT=%s -DOUTPUT_FORMAT=%s -DSWAP_RB=0", bits, bits,
             format, format);
    PF_CL_TRY(pf_cl_create_kernel(&device->programs, device->context, &device->traits, &source,
                                  options, &self->kernel, error));
    PF_CL_TRY(PF_CL_CALL(error, GetKernelWorkGroupInfo, self->kernel, device->traits.id,
                         CL_KERNEL_WORK_GROUP_SIZE, sizeof self->group_size, &self->group_size,
                         NULL));
    if (self->group_size > GROUP_SIZE)
        self->group_size = GROUP_SIZE;
    return launch_once(device, self, error);
}

pinfeed_status pf_cl_prepare_patches(void *device, pinfeed_dtype dtype, void **prepared,
                                     pinfeed_error *error) {
    if (!((pf_cl_device *)device)->traits.exact_kernels || dtype < PINFEED_FLOAT16 ||
        dtype > PINFEED_FLOAT32)
        return PF_CL_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                          "the kernel for erasing and mixing needs floats with IEEE rounding");
    prepared_patches *self = calloc(1, sizeof *self);
    if (!self)
        return PF_CL_NO_MEMORY(error);
    pinfeed_status status = pf_cl_guard_enter(error);
    if (status == PINFEED_OK) {
        status = compile(device, dtype, self, error);
        pf_cl_guard_leave();
    }
    if (status == PINFEED_OK)
        *prepared = self;
    else
        pf_cl_destroy_patches(device, self);
    return status;
}

void pf_cl_destroy_patches(void *device, void *prepared) {
    (void)device;
    prepared_patches *self = prepared;
    if (self->kernel && !pf_cl_forked())
        PF_CL(ReleaseKernel, self->kernel);
    free(self);
}
