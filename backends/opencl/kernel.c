#include "kernel.h"

#include "commands.h"
#include "context.h"
#include "guard.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    GROUP_SIZE = 128,
    MAX_GRID = 32768 /* PoCL compiles again for a grid with a side past 65,535 */
};

typedef struct prepared_kernel {
    cl_kernel kernel;
    size_t group_size;
} prepared_kernel;

static size_t grid_side(uint64_t items) {
    return items < 1 ? 1 : items < MAX_GRID ? items : MAX_GRID;
}

static pinfeed_status launch(const prepared_kernel *self, cl_command_queue queue,
                             const pinfeed_kernel_run *run, cl_event after, cl_event *done,
                             pinfeed_error *error) {
    size_t group[2] = {self->group_size, 1};
    size_t groups = (grid_side(run->items) + group[0] - 1) / group[0];
    size_t grid[2] = {groups * group[0], grid_side(run->rows)};
    cl_kernel kernel = self->kernel;
    PF_CL_TRY(PF_CL_CALL(error, SetKernelArg, kernel, 0, sizeof run->input, &run->input));
    PF_CL_TRY(PF_CL_CALL(error, SetKernelArg, kernel, 1, sizeof run->output, &run->output));
    PF_CL_TRY(PF_CL_CALL(error, SetKernelArg, kernel, 2, sizeof run->rows, &run->rows));
    PF_CL_TRY(PF_CL_CALL(error, SetKernelArg, kernel, 3, sizeof run->settings, run->settings));
    return PF_CL_CALL(error, EnqueueNDRangeKernel, queue, kernel, 2, NULL, grid, group,
                      after != NULL, after ? &after : NULL, done);
}

/* As for a plan, a kernel's own limit on a work-group shows only once it is built. */
static pinfeed_status create_kernel(pf_cl_device *device, const pinfeed_kernel *kernel,
                                    prepared_kernel *self, pinfeed_error *error) {
    size_t limit = device->traits.max_group_size;
    for (self->group_size = GROUP_SIZE;;) {
        while (self->group_size > limit && self->group_size > 1)
            self->group_size /= 2;
        char options[64];
        snprintf(options, sizeof options, "-cl-std=CL1.2 -w -DGROUP_SIZE=%zu", self->group_size);
        PF_CL_TRY(pf_cl_create_kernel(&device->programs, device->context, &device->traits, kernel,
                                      options, &self->kernel, error));
        PF_CL_TRY(PF_CL_CALL(error, GetKernelWorkGroupInfo, self->kernel, device->traits.id,
                             CL_KERNEL_WORK_GROUP_SIZE, sizeof limit, &limit, NULL));
        if (self->group_size <= limit || self->group_size == 1)
            return PINFEED_OK;
        PF_CL(ReleaseKernel, self->kernel);
        self->kernel = NULL;
    }
}

/* A launch with no rows makes the driver finish compiling here, inside the guard. */
static pinfeed_status compile(pf_cl_device *device, const pinfeed_kernel *kernel,
                              prepared_kernel *self, pinfeed_error *error) {
    PF_CL_TRY(create_kernel(device, kernel, self, error));
    cl_int code;
    cl_mem unread = PF_CL(CreateBuffer, device->context, CL_MEM_READ_WRITE, 1, NULL, &code);
    PF_CL_TRY(pf_cl_check(code, "clCreateBuffer", error));
    cl_event done;
    pinfeed_error refusal;
    pinfeed_kernel_run run = {.input = unread, .output = unread};
    pinfeed_status status =
        launch(self, device->service, &run, NULL, &done, &refusal) == PINFEED_OK
            ? pf_cl_complete(done, error)
            : PF_CL_FAIL(error, PINFEED_ERROR_UNSUPPORTED, "%s refuses the kernel: %s",
                         device->traits.description.name, refusal.message);
    PF_CL(ReleaseMemObject, unread);
    return status;
}

pinfeed_status pf_cl_prepare_kernel(void *device, const pinfeed_kernel *kernel, void **prepared,
                                    pinfeed_error *error) {
    const pf_cl_traits *traits = &((pf_cl_device *)device)->traits;
    if (!traits->exact_kernels || traits->short_loops)
        return PF_CL_FAIL(error, PINFEED_ERROR_UNSUPPORTED, "%s %s", traits->description.name,
                          traits->short_loops ? "cuts long loops short"
                                              : "lacks a compiler or 64-bit integers");
    prepared_kernel *self = calloc(1, sizeof *self);
    if (!self)
        return PF_CL_NO_MEMORY(error);
    pinfeed_status status = pf_cl_guard_enter(error);
    if (status == PINFEED_OK) {
        status = compile(device, kernel, self, error);
        pf_cl_guard_leave();
    }
    if (status == PINFEED_OK)
        *prepared = self;
    else
        pf_cl_destroy_kernel(device, self);
    return status;
}

pinfeed_status pf_cl_run_kernel(void *device, void *queue, void *prepared,
                                const pinfeed_kernel_run *run, void **done, pinfeed_error *error) {
    PF_CL_TRY(pf_cl_check_process(error));
    cl_event after = run->after, event;
    PF_CL_TRY(pf_cl_prepare_wait(device, queue, &after, error));
    PF_CL_TRY(launch(prepared, queue, run, after, &event, error));
    *done = event;
    return PINFEED_OK;
}

void pf_cl_destroy_kernel(void *device, void *prepared) {
    (void)device;
    prepared_kernel *self = prepared;
    if (self->kernel && !pf_cl_forked())
        PF_CL(ReleaseKernel, self->kernel);
    free(self);
}
