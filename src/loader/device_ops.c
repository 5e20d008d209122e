#include "loader/device_ops.h"

#include "device/activity.h"
#include "ops/pass.h"

#include <stdlib.h>

enum {
    SUMMARY_BYTES = 4224, /* room for pass.cl's summary */
    ALIGNMENT = 64,
    /* A group of rows works in this much, and in no more than a share of the device's memory. */
    GROUP_BYTES = 256 << 20,
    GROUP_SHARE = 64,
    MOST_GROUPS = 64,
    MEMORY_SHARE = 4 /* the rest of the device's memory is for the ring and the model */
};

/* record.cl's settings. A result is what the field's plan takes, so it has extents if its rows are
 * of mixed size. The work space of each row of a group comes after all of them. */
typedef struct launch_settings {
    uint64_t input_offset;
    uint64_t number;
    uint64_t result_offset, result_stride;
    uint64_t work_offset, work_stride;
    uint64_t image_room;
    uint64_t first_row;
} launch_settings;

typedef enum kernel { PASS, SUMMARISE, UNPACK_PARTS, UNPACK_PIXELS, KERNELS } kernel;

static const char *const kernel_names[KERNELS] = {"pinfeed_pass", "pinfeed_summarise",
                                                  "pinfeed_unpack_parts", "pinfeed_unpack_pixels"};

struct pf_device_ops {
    const pinfeed_backend *backend;
    void *handle;
    pf_deferral deferral;
    launch_settings settings;
    uint32_t rows, group_rows;
    void *kernels[KERNELS];
    void *work;
};

static void add_bits(_Atomic uint64_t *to, uint64_t bits) {
    if (bits & ~atomic_load_explicit(to, memory_order_relaxed))
        atomic_fetch_or_explicit(to, bits, memory_order_relaxed);
}

void pf_batch_passes_add(pf_batch_passes *passes, const pf_record *record) {
    add_bits(&passes->present, UINT64_MAX >> (PF_MAX_PASSES - record->pass_count));
    add_bits(&passes->summarising, record->summarising);
    add_bits(&passes->part_bits, record->packet_parts);
    if (record->packet_parts)
        atomic_fetch_add_explicit(&passes->packets, 1, memory_order_relaxed);
}

static launch_settings arrange(const pinfeed_plan *plan, uint32_t rows, size_t image_room) {
    launch_settings settings = {.result_stride = plan->height * plan->width * plan->channels,
                                .work_stride = 2 * image_room + SUMMARY_BYTES,
                                .image_room = image_room};
    if (plan->kind == PINFEED_FIELD_RAGGED) {
        settings.result_offset = rows * sizeof(pinfeed_row_extent);
        settings.result_stride = pf_round_up(settings.result_stride, ALIGNMENT);
    }
    settings.work_offset =
        pf_round_up(settings.result_offset + rows * settings.result_stride, ALIGNMENT);
    return settings;
}

static uint32_t choose_group_rows(const pinfeed_device *device, const launch_settings *settings,
                                  uint32_t rows) {
    uint64_t memory = pinfeed_device_get_info(device)->memory_bytes;
    uint64_t bytes = memory ? PF_MIN(memory / GROUP_SHARE, GROUP_BYTES) : GROUP_BYTES;
    uint64_t groups = pf_divide_up(rows, PF_MAX(bytes / settings->work_stride, 1));
    return (uint32_t)pf_divide_up(rows, PF_MIN(groups, MOST_GROUPS));
}

uint64_t pf_device_ops_bytes(const pinfeed_device *device, const pinfeed_plan *plan, uint32_t rows,
                             const pf_deferral *deferral) {
    launch_settings settings = arrange(plan, rows, deferral->image_room);
    return settings.work_offset + choose_group_rows(device, &settings, rows) * settings.work_stride;
}

static pinfeed_status prepare(pf_device_ops *self, kernel which, pinfeed_error *error) {
    pinfeed_kernel about = {.struct_size = sizeof about,
                            .source = which < UNPACK_PARTS ? pf_pass_source() : pf_decode_source(),
                            .name = kernel_names[which]};
    void *made;
    PF_TRY(self->backend->prepare_kernel(self->handle, &about, &made, pf_cleared(error)));
    self->kernels[which] = made;
    return PINFEED_OK;
}

static pinfeed_status start(pf_device_ops *self, const pinfeed_device_info *info, uint32_t rows,
                            uint64_t bytes, pinfeed_error *error) {
    if (!self->backend->prepare_kernel || !self->backend->prepare_plan)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED, "its backend runs no kernels for ops");
    uint64_t staged = (uint64_t)rows * (self->deferral.record_room + sizeof(pinfeed_row_extent));
    if ((info->max_buffer_bytes && PF_MAX(bytes, staged) > info->max_buffer_bytes) ||
        (info->memory_bytes && bytes > info->memory_bytes / MEMORY_SHARE))
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "it cannot spare %s to work in; use a smaller `batch_size`",
                       pf_size_text(bytes).text);
    PF_STARTING_DRIVER(self->backend->name);
    for (kernel which = PASS; which < (self->deferral.decodes ? KERNELS : UNPACK_PARTS); which++)
        PF_TRY(prepare(self, which, error));
    void *work;
    pinfeed_status status = self->backend->alloc_buffer(self->handle, bytes, &work, error);
    if (status == PINFEED_OK)
        self->work = work;
    return status == PINFEED_ERROR_MEMORY ? PINFEED_ERROR_UNSUPPORTED : status;
}

pinfeed_status pf_device_ops_create(pinfeed_device *device, const pinfeed_plan *plan, uint32_t rows,
                                    const pf_deferral *deferral, pf_device_ops **out,
                                    pinfeed_error *error) {
    pf_device_ops *self = malloc(sizeof *self);
    if (!self)
        return PF_NO_MEMORY(error);
    launch_settings settings = arrange(plan, rows, deferral->image_room);
    *self = (pf_device_ops){.backend = pinfeed_device_backend(device),
                            .handle = pinfeed_device_handle(device),
                            .deferral = *deferral,
                            .settings = settings,
                            .rows = rows,
                            .group_rows = choose_group_rows(device, &settings, rows)};
    pinfeed_status status = start(self, pinfeed_device_get_info(device), rows,
                                  pf_device_ops_bytes(device, plan, rows, deferral), error);
    if (status == PINFEED_OK)
        *out = self;
    else
        pf_device_ops_destroy(self);
    return status;
}

void pf_device_ops_destroy(pf_device_ops *ops) {
    if (!ops)
        return;
    PF_IN_DRIVER(ops->backend->name);
    if (ops->work)
        ops->backend->free_buffer(ops->handle, ops->work);
    for (size_t i = 0; i < KERNELS && ops->kernels[i]; i++)
        ops->backend->destroy_kernel(ops->handle, ops->kernels[i]);
    free(ops);
}

const pf_deferral *pf_device_ops_deferral(const pf_device_ops *ops) {
    return &ops->deferral;
}

size_t pf_device_ops_commands(const pf_device_ops *ops) {
    return pf_divide_up(ops->rows, ops->group_rows) * 2 * (PF_MAX_PASSES + 1);
}

typedef struct launcher {
    const pf_device_ops *ops;
    void *queue;
    pinfeed_kernel_run run;
    launch_settings settings;
    void (*record)(void *user, void *event);
    void *user;
} launcher;

static pinfeed_status launch(launcher *self, kernel which, uint64_t items, pinfeed_error *error) {
    const pf_device_ops *ops = self->ops;
    void *event = NULL;
    memcpy(self->run.settings, &self->settings, sizeof self->settings);
    self->run.items = items;
    PF_TRY(ops->backend->run_kernel(ops->handle, self->queue, ops->kernels[which], &self->run,
                                    &event, pf_cleared(error)));
    self->record(self->user, event);
    self->run.after = NULL;
    return PINFEED_OK;
}

static pinfeed_status launch_group(launcher *self, const pf_batch_passes *passes,
                                   pinfeed_error *error) {
    pf_extent size = self->ops->deferral.output.size;
    uint64_t pixels = (uint64_t)(size.width * size.height);
    if (passes->packets) {
        PF_TRY(launch(self, UNPACK_PARTS, passes->part_bits, error));
        PF_TRY(launch(self, UNPACK_PIXELS, pixels, error));
    }
    self->settings.number = 0;
    for (uint64_t present = passes->present; present; present >>= 1, self->settings.number++) {
        if (passes->summarising >> self->settings.number & 1)
            PF_TRY(launch(self, SUMMARISE, 1, error));
        PF_TRY(launch(self, PASS, pixels, error));
    }
    return PINFEED_OK;
}

pinfeed_status pf_device_ops_run(pf_device_ops *ops, void *queue, const pf_batch_passes *passes,
                                 pinfeed_plan_run *run, void (*record)(void *user, void *event),
                                 void *user, pinfeed_error *error) {
    launcher self = {.ops = ops,
                     .queue = queue,
                     .run = {.struct_size = sizeof self.run,
                             .input = run->input,
                             .output = ops->work,
                             .after = run->after},
                     .settings = ops->settings,
                     .record = record,
                     .user = user};
    self.settings.input_offset = run->input_offset;
    for (; self.settings.first_row < run->rows; self.settings.first_row += ops->group_rows) {
        self.run.rows = (uint32_t)PF_MIN(ops->group_rows, run->rows - self.settings.first_row);
        PF_TRY(launch_group(&self, passes, error));
    }
    run->input = ops->work;
    run->input_offset = 0;
    run->after = NULL;
    return PINFEED_OK;
}

pinfeed_status pf_device_ops_run_on_host(const pf_device_ops *ops, const uint8_t *records,
                                         uint32_t rows, uint8_t **out, pinfeed_error *error) {
    if (!(*out = pf_alloc_aligned(ops->settings.work_offset)))
        return PF_NO_MEMORY(error);
    pf_run_scratch scratch = {0};
    pinfeed_status status = PINFEED_OK;
    for (uint32_t row = 0; row < rows && status == PINFEED_OK; row++) {
        pinfeed_row_extent extent = ((const pinfeed_row_extent *)records)[row];
        const pf_record *record = (const pf_record *)(records + extent.offset);
        extent.offset = ops->settings.result_offset + row * ops->settings.result_stride;
        if (ops->settings.result_offset)
            ((pinfeed_row_extent *)*out)[row] = extent;
        status = pf_record_run(record, &scratch, *out + extent.offset, error);
    }
    pf_run_scratch_free(&scratch);
    return status;
}
