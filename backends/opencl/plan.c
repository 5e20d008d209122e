#include "plan.h"

#include "commands.h"
#include "context.h"
#include "guard.h"
#include "kernel_source.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    VECTOR = 16,            /* elements that the kernels for CPUs move at once */
    MAX_FIXED_CHANNELS = 4, /* up to here, each count gets a build of its own */
    MAX_REPEATED_CHANNELS = 64,
    GROUP_SIZE = 128,     /* of the coalesced kernels */
    RUN_ELEMENTS = 32768, /* for each work-item on a CPU */
    MAX_GRID = 32768,     /* PoCL compiles again for a grid with a side past 65,535 */
    MAX_ROW_ELEMENTS = 1 << 30,
    MAX_ROW_ELEMENTS_SHORT_LOOPS = 1 << 20
};

/* The kernels' `settings`, member for member. */
typedef struct kernel_settings {
    cl_ulong input_offset;
    cl_ulong pad_bits;
    cl_uint rows;
    cl_uint height, width, channels;
    cl_uint output_height, output_width;
    cl_uint period;
    cl_uint streaming;
    cl_float total;
    cl_float pad_value;
} kernel_settings;

enum { ARGUMENT_INPUT, ARGUMENT_OUTPUT, ARGUMENT_COEFFICIENTS, ARGUMENT_SETTINGS };

typedef struct prepared_plan {
    cl_kernel kernel;
    cl_mem coefficients; /* `period` means, then as many scales */
    kernel_settings settings;
    pinfeed_field_kind kind;
    size_t output_element_bytes;
    size_t group_size;
    uint64_t max_row_elements;
    uint64_t streaming_bytes;
    bool coalesced;
    bool pixel_items; /* a coalesced work-item takes a pixel, not an element */
    bool whole_rows;  /* a row cannot be split between work-groups */
} prepared_plan;

typedef struct element_type {
    const char *storage; /* in OpenCL C */
    const char *format;  /* in kernels/elements.cl */
    size_t bytes;
} element_type;

/* NULL for a type that the kernels lack. */
static const element_type *find_type(pinfeed_dtype dtype) {
    static const element_type types[] = {[PINFEED_BOOL] = {"uchar", "BOOLEAN", 1},
                                         [PINFEED_INT8] = {"char", "INTEGER", 1},
                                         [PINFEED_UINT8] = {"uchar", "INTEGER", 1},
                                         [PINFEED_INT16] = {"short", "INTEGER", 2},
                                         [PINFEED_UINT16] = {"ushort", "INTEGER", 2},
                                         [PINFEED_INT32] = {"int", "INTEGER", 4},
                                         [PINFEED_UINT32] = {"uint", "INTEGER", 4},
                                         [PINFEED_INT64] = {"long", "INTEGER", 8},
                                         [PINFEED_UINT64] = {"ulong", "INTEGER", 8},
                                         [PINFEED_FLOAT16] = {"ushort", "FLOAT16", 2},
                                         [PINFEED_BFLOAT16] = {"ushort", "BFLOAT16", 2},
                                         [PINFEED_FLOAT32] = {"uint", "FLOAT32", 4},
                                         [PINFEED_FLOAT64] = {"ulong", "FLOAT64", 8}};
    return (size_t)dtype < PF_CL_COUNT(types) && types[dtype].storage ? &types[dtype] : NULL;
}

static uint64_t min(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static uint64_t divide_up(uint64_t value, uint64_t divisor) {
    return (value + divisor - 1) / divisor;
}

static bool widens(const pinfeed_plan *plan) {
    return plan->input_dtype < plan->output_dtype &&
           (plan->output_dtype == PINFEED_INT32 || plan->output_dtype == PINFEED_INT64);
}

/* Whether elements keep their values, with no float in between. */
static bool only_moves(const pinfeed_plan *plan) {
    return (plan->input_dtype == plan->output_dtype || widens(plan)) && !plan->mean &&
           !plan->log1p && plan->normalize_total == 0;
}

static bool row_fits(uint64_t height, uint64_t width, uint64_t channels, uint64_t limit) {
    return height && width && channels && height <= limit && width <= limit / height &&
           channels <= limit / (height * width);
}

static uint64_t max_row_elements(const pf_cl_traits *traits) {
    return traits->short_loops ? MAX_ROW_ELEMENTS_SHORT_LOOPS : MAX_ROW_ELEMENTS;
}

static bool has_unknown_steps(const pinfeed_plan *plan) {
    const unsigned char *bytes = (const unsigned char *)plan;
    for (size_t i = offsetof(pinfeed_plan, reserved); i < plan->struct_size; i++)
        if (bytes[i])
            return true;
    return plan->struct_size < sizeof *plan || plan->kind > PINFEED_FIELD_CSR;
}

/* NULL if the kernels can run the plan exactly. */
static const char *why_declined(const pf_cl_traits *traits, const pinfeed_plan *plan) {
    if (has_unknown_steps(plan))
        return "the plan is of another version";
    if (!traits->exact_kernels)
        return "it lacks a compiler, 64-bit integers or IEEE rounding";
    bool float_output =
        plan->output_dtype >= PINFEED_FLOAT16 && plan->output_dtype <= PINFEED_FLOAT32;
    if (!find_type(plan->input_dtype) || !(only_moves(plan) || float_output))
        return "the kernels lack these element types";
    if (plan->input_dtype == PINFEED_FLOAT64 && !only_moves(plan) && !traits->doubles)
        return "it lacks float64";
    if (!row_fits(plan->height, plan->width, plan->channels, max_row_elements(traits)))
        return "a row is empty or too large";
    if (plan->swap_rb && (plan->channels < 3 || plan->kind == PINFEED_FIELD_CSR))
        return "these rows have no red and blue";
    return NULL;
}

static bool wants_coalesced(const pf_cl_traits *traits) {
    const char *forced = getenv("PINFEED_OPENCL_KERNELS");
    if (traits->short_loops || (forced && strcmp(forced, "gpu") == 0))
        return true;
    return traits->description.type != PINFEED_DEVICE_CPU &&
           !(forced && strcmp(forced, "cpu") == 0);
}

/* For the output types that the kernels cannot round a float to. */
static uint64_t pad_bits(const pinfeed_plan *plan) {
    double value = plan->pad_value;
    uint64_t bits = 0;
    if (plan->output_dtype == PINFEED_FLOAT64)
        memcpy(&bits, &value, sizeof bits);
    else if (plan->output_dtype == PINFEED_BOOL)
        bits = value != 0;
    else if (value >= 0 && value < 0x1p64)
        bits = (uint64_t)value;
    else if (value < 0 && value >= -0x1p63)
        bits = (uint64_t)(int64_t)value;
    return bits;
}

/* Sizes and coefficients are arguments, so that few plans differ here. */
static void write_options(const pinfeed_plan *plan, const prepared_plan *self, char *options,
                          size_t size) {
    const element_type *input = find_type(plan->input_dtype);
    const element_type *output = find_type(plan->output_dtype);
    bool sparse = plan->kind == PINFEED_FIELD_CSR;
    bool channels_matter = !sparse && (plan->swap_rb || plan->channels_first);
    snprintf(options, size,
             "-cl-std=CL1.2 -w -DCOALESCED=%d -DGROUP_SIZE=%zu -DSPARSE=%d -DRAGGED=%d -DINPUT=%s "
             "-DINPUT_FORMAT=%s -DOUTPUT=%s -DOUTPUT_FORMAT=%s -DONLY_MOVES=%d -DFIXED_CHANNELS=%d "
             "-DSWAP_RB=%d -DTOTAL=%d -DLOG1P=%d -DNORMALIZE=%d -DPLANAR=%d -DFROM_UINT8=%d",
             self->coalesced, self->group_size, sparse, plan->kind == PINFEED_FIELD_RAGGED,
             input->storage, input->format, output->storage, output->format, only_moves(plan),
             channels_matter && plan->channels <= MAX_FIXED_CHANNELS ? (int)plan->channels : 0,
             plan->swap_rb, plan->normalize_total != 0, plan->log1p, plan->mean != NULL,
             !sparse && plan->channels_first && plan->channels > 1,
             plan->input_dtype == PINFEED_UINT8);
}

/* Few channels are repeated, so that whole vectors of interleaved elements line up with them. */
static pinfeed_status upload_coefficients(const pf_cl_device *device, const pinfeed_plan *plan,
                                          prepared_plan *self, pinfeed_error *error) {
    size_t period = plan->channels * (plan->channels <= MAX_REPEATED_CHANNELS ? VECTOR : 1);
    if (!plan->mean)
        period = 1;
    float *table = calloc(2 * period, sizeof *table);
    if (!table)
        return PF_CL_NO_MEMORY(error);
    for (size_t i = 0; plan->mean && i < period; i++) {
        table[i] = plan->mean[i % plan->channels];
        table[period + i] = plan->scale[i % plan->channels];
    }
    cl_int code;
    self->settings.period = (cl_uint)period;
    self->coefficients =
        PF_CL(CreateBuffer, device->context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
              2 * period * sizeof *table, table, &code);
    free(table);
    return pf_cl_check(code, "clCreateBuffer", error);
}

/* The kernels loop over whatever the grid does not cover. */
static void choose_grid(const prepared_plan *self, const kernel_settings *settings, size_t *grid) {
    uint64_t rows = settings->rows ? settings->rows : 1;
    uint64_t pixels = (uint64_t)settings->output_height * settings->output_width;
    uint64_t elements = pixels * settings->channels;
    if (self->coalesced) {
        uint64_t items = self->whole_rows ? 1 : self->pixel_items ? pixels : elements;
        grid[0] = min(divide_up(items, self->group_size) * self->group_size, MAX_GRID);
        grid[1] = min(rows, MAX_GRID);
    } else {
        uint64_t pieces = self->whole_rows ? rows : rows * pixels;
        grid[0] = min(min(divide_up(rows * elements, RUN_ELEMENTS), pieces), MAX_GRID);
        grid[1] = 1;
    }
}

static pinfeed_status launch(const prepared_plan *self, cl_command_queue queue, cl_mem input,
                             cl_mem output, const kernel_settings *settings, cl_event after,
                             cl_event *done, pinfeed_error *error) {
    size_t grid[2];
    size_t group[2] = {self->group_size, 1};
    choose_grid(self, settings, grid);
    cl_kernel kernel = self->kernel;
    PF_CL_TRY(PF_CL_CALL(error, SetKernelArg, kernel, ARGUMENT_INPUT, sizeof input, &input));
    PF_CL_TRY(PF_CL_CALL(error, SetKernelArg, kernel, ARGUMENT_OUTPUT, sizeof output, &output));
    PF_CL_TRY(
        PF_CL_CALL(error, SetKernelArg, kernel, ARGUMENT_SETTINGS, sizeof *settings, settings));
    return PF_CL_CALL(error, EnqueueNDRangeKernel, queue, kernel, 2, NULL, grid, group,
                      after != NULL, after ? &after : NULL, done);
}

/* A kernel's own limit on a work-group can be below the device's, and shows only once it is built.
 * The size is a constant of the source, so a smaller one needs another build. */
static pinfeed_status create_kernel(pf_cl_device *device, const pinfeed_plan *plan,
                                    prepared_plan *self, pinfeed_error *error) {
    const pinfeed_kernel source = {.source = (const char *)pf_cl_kernel_source,
                                   .name = "pinfeed_transform"};
    for (;;) {
        char options[512];
        write_options(plan, self, options, sizeof options);
        PF_CL_TRY(pf_cl_create_kernel(&device->programs, device->context, &device->traits, &source,
                                      options, &self->kernel, error));
        size_t limit;
        PF_CL_TRY(PF_CL_CALL(error, GetKernelWorkGroupInfo, self->kernel, device->traits.id,
                             CL_KERNEL_WORK_GROUP_SIZE, sizeof limit, &limit, NULL));
        if (self->group_size <= limit || self->group_size == 1)
            return PINFEED_OK;
        while (self->group_size > limit && self->group_size > 1)
            self->group_size /= 2;
        PF_CL(ReleaseKernel, self->kernel);
        self->kernel = NULL;
    }
}

/* Drivers finish compiling at the first launch, on threads of their own. A launch with no rows
 * makes that happen here, inside the guard. */
static pinfeed_status compile(pf_cl_device *device, const pinfeed_plan *plan, prepared_plan *self,
                              pinfeed_error *error) {
    PF_CL_TRY(create_kernel(device, plan, self, error));
    PF_CL_TRY(upload_coefficients(device, plan, self, error));
    PF_CL_TRY(PF_CL_CALL(error, SetKernelArg, self->kernel, ARGUMENT_COEFFICIENTS,
                         sizeof self->coefficients, &self->coefficients));
    cl_event done;
    pinfeed_error refusal;
    if (launch(self, device->service, self->coefficients, self->coefficients, &self->settings, NULL,
               &done, &refusal) != PINFEED_OK)
        return PF_CL_FAIL(error, PINFEED_ERROR_UNSUPPORTED, "%s refuses the transform kernel: %s",
                          device->traits.description.name, refusal.message);
    return pf_cl_complete(done, error);
}

static prepared_plan arrange(const pf_cl_traits *traits, const pinfeed_plan *plan) {
    prepared_plan self = {
        .settings = {.pad_bits = pad_bits(plan),
                     .height = (cl_uint)plan->height,
                     .width = (cl_uint)plan->width,
                     .channels = (cl_uint)plan->channels,
                     .output_height = 1,
                     .output_width = 1,
                     .total = plan->normalize_total,
                     .pad_value = plan->pad_value},
        .kind = plan->kind,
        .output_element_bytes = find_type(plan->output_dtype)->bytes,
        .group_size = 1,
        .max_row_elements = max_row_elements(traits),
        .streaming_bytes = traits->streaming_bytes,
        .coalesced = wants_coalesced(traits),
        .pixel_items = plan->channels_first && plan->channels <= MAX_FIXED_CHANNELS,
        .whole_rows = plan->kind == PINFEED_FIELD_CSR || plan->normalize_total != 0};
    while (self.coalesced && self.group_size * 2 <= min(GROUP_SIZE, traits->max_group_size))
        self.group_size *= 2;
    return self;
}

pinfeed_status pf_cl_prepare_plan(void *device, const pinfeed_plan *plan, void **prepared,
                                  pinfeed_error *error) {
    const pf_cl_traits *traits = &((pf_cl_device *)device)->traits;
    const char *reason = why_declined(traits, plan);
    if (reason)
        return PF_CL_FAIL(error, PINFEED_ERROR_UNSUPPORTED, "%s cannot run this transform: %s",
                          traits->description.name, reason);
    prepared_plan *self = malloc(sizeof *self);
    if (!self)
        return PF_CL_NO_MEMORY(error);
    *self = arrange(traits, plan);
    pinfeed_status status = pf_cl_guard_enter(error);
    if (status == PINFEED_OK) {
        status = compile(device, plan, self, error);
        pf_cl_guard_leave();
    }
    if (status == PINFEED_OK)
        *prepared = self;
    else
        pf_cl_destroy_plan(device, self);
    return status;
}

static kernel_settings settings_for(const prepared_plan *self, const pinfeed_plan_run *run) {
    kernel_settings settings = self->settings;
    settings.input_offset = run->input_offset;
    settings.rows = run->rows;
    settings.output_height = (cl_uint)run->output_height;
    settings.output_width = (cl_uint)run->output_width;
    uint64_t pixels = run->output_height * run->output_width;
    uint64_t row_bytes = pixels * settings.channels * self->output_element_bytes;
    settings.streaming = run->rows > (self->streaming_bytes - 1) / row_bytes;
    /* Without padding, a row is one long line. */
    if (self->kind == PINFEED_FIELD_DENSE && settings.output_height == settings.height &&
        settings.output_width == settings.width) {
        settings.height = settings.output_height = 1;
        settings.width = settings.output_width = (cl_uint)pixels;
    }
    return settings;
}

pinfeed_status pf_cl_run_plan(void *device, void *queue, void *prepared,
                              const pinfeed_plan_run *run, void **done, pinfeed_error *error) {
    const prepared_plan *self = prepared;
    PF_CL_TRY(pf_cl_check_process(error));
    *done = NULL;
    cl_event after = run->after;
    PF_CL_TRY(pf_cl_prepare_wait(device, queue, &after, error));

    /* A batch of empty images has nothing to write, but still follows `after`. */
    pinfeed_plan_run sized = *run;
    if (!run->output_height || !run->output_width) {
        sized.rows = 0;
        sized.output_height = sized.output_width = 1;
    }
    /* The limit on a stored row leaves this much room for padding. */
    uint64_t limit =
        self->kind == PINFEED_FIELD_CSR ? self->settings.channels : 3 * self->max_row_elements;
    if (!row_fits(sized.output_height, sized.output_width, self->settings.channels, limit))
        return PF_CL_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                          "rows padded to %llu x %llu are too large for the transform kernel",
                          (unsigned long long)run->output_height,
                          (unsigned long long)run->output_width);

    kernel_settings settings = settings_for(self, &sized);
    cl_event event;
    PF_CL_TRY(launch(self, queue, run->input, run->output, &settings, after, &event, error));
    *done = event;
    return PINFEED_OK;
}

void pf_cl_destroy_plan(void *device, void *prepared) {
    (void)device;
    prepared_plan *self = prepared;
    if (self->kernel && !pf_cl_forked())
        PF_CL(ReleaseKernel, self->kernel);
    if (self->coefficients && !pf_cl_forked())
        PF_CL(ReleaseMemObject, self->coefficients);
    free(self);
}
