/* pinfeed preview */
#include "commands.h"
#include "elements.h"
#include "failure.h"
#include "picture.h"
#include "setup.h"

#include <math.h>
#include <string.h>

enum { MAX_GRID_PIXELS = 1 << 28 };

typedef struct channel_values {
    const double *values;
    size_t count;
} channel_values;

/* A batch that was read back, seen as its rows were stored: three axes, of which the last is the
 * one that the tensor options call the channels. */
typedef struct batch_view {
    const void *data;
    pinfeed_dtype dtype;
    size_t rows;
    /* The transform to undo. */
    bool channels_first;
    bool swap_rb;
    channel_values mean;
    channel_values std;
    size_t axes[3];
    size_t strides[3]; /* in elements, as the batch lies now */
    /* Which stored axis is which in a picture. */
    int colour_axis;
    int y_axis;
    int x_axis;
    /* From un-normalised values to 0 to 255. */
    double black;
    double gain;
} batch_view;

static const pinfeed_field *choose_field(const cli_options *options, const pinfeed_source *source) {
    const char *const names[] = {pinfeed_settings_text(options->settings, "transform_field"),
                                 "image", "X", "x"};
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++)
        if (names[i] && pinfeed_source_find_field(source, names[i]))
            return pinfeed_source_find_field(source, names[i]);
    return pinfeed_source_field(source, 0);
}

static bool holds_colours(int64_t length) {
    return length >= 1 && length <= 4;
}

static int check_drawable(const pinfeed_field *field) {
    const int64_t *shape = field->shape;
    bool shaped = field->ndim == 2 ||
                  (field->ndim == 3 && (holds_colours(shape[2]) || holds_colours(shape[0])));
    if (shaped && shape[0] > 0 && shape[1] > 0 && shape[field->ndim - 1] > 0 &&
        dtype_is_real(field->dtype))
        return 0;
    return fail_run("cannot draw the field '%s', whose rows are %s %s; preview needs rows of HxW, "
                    "or of HxWxC or CxHxW with up to 4 channels; --transform-field chooses another",
                    field->name, pinfeed_dtype_name(field->dtype),
                    shape_text(shape, field->ndim).text);
}

static void find_axes(batch_view *view, const pinfeed_field *field, const pinfeed_tensor *tensor) {
    const int64_t *end = tensor->shape + tensor->ndim;
    size_t last[3] = {field->ndim == 2 ? 1 : (size_t)end[-3], (size_t)end[-2], (size_t)end[-1]};
    size_t steps[3] = {last[1] * last[2], last[2], 1};
    bool moved = field->ndim == 3 && view->channels_first;
    for (int axis = 0; axis < 3; axis++) {
        view->axes[axis] = last[(axis + moved) % 3];
        view->strides[axis] = steps[(axis + moved) % 3];
    }
    bool colours_last = field->ndim == 3 && holds_colours(field->shape[2]);
    view->colour_axis = colours_last ? 2 : 0;
    view->y_axis = colours_last ? 0 : 1;
    view->x_axis = view->y_axis + 1;
    if (!colours_last && field->ndim == 3) /* padding may have lengthened it */
        view->axes[0] = (size_t)field->shape[0];
}

static double channel_setting(const channel_values *list, size_t channel, double otherwise) {
    return list->count == 0 ? otherwise : (float)list->values[channel < list->count ? channel : 0];
}

static double stored_value(const batch_view *view, const pinfeed_tensor *tensor, size_t row,
                           size_t y, size_t x, size_t colour) {
    size_t at[3] = {0};
    at[view->y_axis] = y;
    at[view->x_axis] = x;
    at[view->colour_axis] = view->axes[view->colour_axis] < 3 ? 0 : colour;
    if (view->swap_rb && at[2] < 3 && view->axes[2] >= 3)
        at[2] = 2 - at[2];
    size_t element = row * (tensor->bytes / view->rows / pinfeed_dtype_size(view->dtype));
    for (int axis = 0; axis < 3; axis++)
        element += at[axis] * view->strides[axis];
    return element_value(view->data, view->dtype, element) * channel_setting(&view->std, at[2], 1) +
           channel_setting(&view->mean, at[2], 0);
}

/* Bytes are shown as they are. Other types are taken to span 0 to 1 or 0 to 255 if they fit. */
static void find_levels(batch_view *view, const pinfeed_field *field,
                        const pinfeed_tensor *tensor) {
    view->gain = 1;
    if (field->dtype == PINFEED_UINT8)
        return;
    double least = INFINITY;
    double most = -INFINITY;
    size_t width = view->axes[view->x_axis];
    for (size_t row = 0; row < view->rows; row++) {
        for (size_t i = 0; i < view->axes[view->y_axis] * width * 3; i++) {
            double value = stored_value(view, tensor, row, i / 3 / width, i / 3 % width, i % 3);
            least = isfinite(value) ? fmin(least, value) : least;
            most = isfinite(value) ? fmax(most, value) : most;
        }
    }
    const double slack = 0.01; /* for what a 16-bit type rounded */
    if (least >= -slack && most <= 1 + slack) {
        view->gain = 255;
    } else if (least < -255 * slack || most > 255 * (1 + slack) || (least < 0 && most < 16)) {
        view->black = least;
        view->gain = most > least ? 255 / (most - least) : 0;
    }
}

static int draw_grid(const batch_view *view, const pinfeed_tensor *tensor, picture *grid) {
    size_t height = view->axes[view->y_axis];
    size_t width = view->axes[view->x_axis];
    size_t columns = (size_t)ceil(sqrt((double)view->rows));
    grid->height = (view->rows + columns - 1) / columns * height;
    grid->width = columns * width;
    if ((double)grid->height * (double)grid->width > MAX_GRID_PIXELS)
        return fail_run(
            "the grid would have %zux%zu pixels; use a smaller --batch-size or --resize",
            grid->height, grid->width);
    grid->pixels = calloc(grid->height * grid->width + 1, 3);
    if (!grid->pixels)
        return fail_memory();
    for (size_t row = 0; row < view->rows; row++) {
        for (size_t y = 0; y < height; y++) {
            uint8_t *line =
                grid->pixels +
                ((row / columns * height + y) * grid->width + row % columns * width) * 3;
            for (size_t i = 0; i < width * 3; i++) {
                double value = stored_value(view, tensor, row, y, i / 3, i % 3);
                line[i] = (uint8_t)lrint(fmin(fmax((value - view->black) * view->gain, 0), 255));
            }
        }
    }
    return 0;
}

static void report(const cli_options *options, const pinfeed_batch *batch, const picture *grid) {
    const pinfeed_batch_info *info = pinfeed_batch_get_info(batch);
    const pinfeed_device_info *device = pinfeed_device_get_info(info->device);
    const char *path = pinfeed_settings_text(options->settings, "output");
    if (!options->json) {
        printf("wrote %u images from %s to ", info->rows, device->string);
        text_print(stdout, path);
        putchar('\n');
        return;
    }
    json out = {.file = stdout};
    json_begin_object(&out, NULL);
    json_string(&out, "device", device->string);
    json_string(&out, "device_name", device->name);
    json_string(&out, "output", path);
    json_uint(&out, "height", grid->height);
    json_uint(&out, "width", grid->width);
    json_begin_array(&out, "indices");
    for (size_t row = 0; row < info->rows; row++)
        json_int(&out, NULL, info->padding[row] ? -1 : info->indices[row]);
    json_end_array(&out);
    json_end_object(&out);
}

static int draw_batch(const cli_options *options, const pinfeed_field *field,
                      const pinfeed_batch *batch) {
    const pinfeed_tensor *tensor = pinfeed_batch_find_field(batch, field->name);
    void *data = malloc(tensor->bytes + 1);
    if (!data)
        return fail_memory();
    const pinfeed_settings *settings = options->settings;
    batch_view view = {data, tensor->dtype, .rows = (size_t)tensor->shape[0],
                       .channels_first =
                           pinfeed_settings_whole(settings, "layout") == PINFEED_LAYOUT_CHW,
                       .swap_rb = pinfeed_settings_whole(settings, "swap_rb")};
    view.mean.values = pinfeed_settings_numbers(settings, "mean", &view.mean.count);
    view.std.values = pinfeed_settings_numbers(settings, "std", &view.std.count);
    picture grid = {0};
    pinfeed_error error;
    int status =
        checked(pinfeed_batch_read(batch, field->name, data, tensor->bytes, &error), &error);
    if (status == 0) {
        find_axes(&view, field, tensor);
        find_levels(&view, field, tensor);
        status = draw_grid(&view, tensor, &grid);
    }
    if (status == 0)
        status = picture_write_png(&grid, pinfeed_settings_text(settings, "output"));
    if (status == 0)
        report(options, batch, &grid);
    free(grid.pixels);
    free(data);
    return status;
}

static int preview(const cli_options *options, const pipeline *job) {
    const pinfeed_field *field = choose_field(options, job->source);
    TRY(check_drawable(field));
    if (pinfeed_loader_get_info(job->loader)->epoch_batches == 0)
        return fail_run("%s", pipeline_explain_empty(job));
    pinfeed_error error;
    pinfeed_batch *batch;
    pinfeed_status next = pinfeed_loader_next(job->loader, &batch, &error);
    if (next == PINFEED_END) /* the loaded state stood at the end of an epoch */
        next = pinfeed_loader_next(job->loader, &batch, &error);
    TRY(checked(next, &error));
    int status = draw_batch(options, field, batch);
    pinfeed_batch_release(batch);
    return status;
}

int preview_command(const cli_options *options) {
    pipeline job;
    int status = pipeline_open(options, &job);
    if (status == 0)
        status = preview(options, &job);
    pipeline_close(&job);
    return status;
}
