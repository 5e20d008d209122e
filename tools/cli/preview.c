/* pinfeed preview */
#include "commands.h"
#include "elements.h"
#include "failure.h"
#include "overlays.h"
#include "setup.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MAX_GRID_PIXELS = 1 << 28 };
enum { GUTTER = 3, WIDTH_FOR_LARGER_TEXT = 160, LETTERS_ALWAYS_SHOWN = 12 };
enum { TEXT_BYTES_SHOWN = 200 };

typedef struct channel_values {
    const double *values;
    size_t count;
} channel_values;

/* A batch that was read back, seen as its rows were stored: at least three axes, of which the last
 * is the one that the tensor options call the channels. */
typedef struct batch_view {
    const void *data;
    pinfeed_dtype dtype;
    size_t rows;
    /* The transform to undo. */
    bool channels_first;
    bool swap_rb;
    channel_values mean;
    channel_values std;
    int ndim;
    size_t axes[PINFEED_MAX_DIMS];
    size_t strides[PINFEED_MAX_DIMS]; /* in elements, as the batch lies now */
    /* Which stored axis is which in a picture. Any other is seen at its middle. */
    int colour_axis; /* or -1 */
    int y_axis;
    int x_axis;
    int depth_axis; /* of a volume; else -1 */
    size_t slices;  /* that are drawn of each row */
    /* From un-normalised values to 0 to 255. */
    double black;
    double gain;
} batch_view;

/* The fields to draw: one, or the views of one. */
typedef struct field_range {
    size_t first, count;
} field_range;

/* A tile for each slice of each view of each row, and below it a caption. */
typedef struct grid_layout {
    size_t slices, columns;
    size_t width, height; /* of the largest tile */
    size_t gutter;
    size_t scale; /* of text and lines; 0 for none */
} grid_layout;

static field_range choose_fields(const cli_options *options, const pinfeed_source *source) {
    const char *const names[] = {pinfeed_settings_text(options->settings, "transform_field"),
                                 "image", "X", "x", NULL};
    const pinfeed_field *field;
    for (size_t i = !names[0]; i < sizeof names / sizeof names[0]; i++)
        for (size_t at = 0; (field = pinfeed_source_field(source, at)); at++) {
            if (names[i] && !strcmp(field->name, names[i]))
                return (field_range){at, 1};
            if (names[i] ? !field->view_of || strcmp(field->view_of, names[i]) != 0
                         : field->role > PINFEED_ROLE_IMAGE)
                continue;
            field_range views = {at, 1};
            while (at + views.count < pinfeed_source_field_count(source) &&
                   view_number(source, at + views.count))
                views.count++;
            return views;
        }
    return (field_range){0, 1};
}

static size_t larger(size_t a, size_t b) {
    return a > b ? a : b;
}

static bool holds_colours(int64_t length) {
    return length >= 1 && length <= 4;
}

static int check_drawable(const pinfeed_field *field) {
    bool shaped = field->ndim >= 2;
    for (uint32_t axis = 0; axis < field->ndim; axis++)
        shaped &= field->shape[axis] > 0;
    if (shaped && dtype_is_real(field->dtype) && field->kind != PINFEED_FIELD_SEQUENCE)
        return 0;
    return fail_run("cannot draw the field '%s', whose rows are %s %s; preview needs images or "
                    "volumes of real numbers; --transform-field chooses another",
                    field->name, pinfeed_dtype_name(field->dtype),
                    shape_text(field->shape, field->ndim).text);
}

static void find_axes(batch_view *view, const pinfeed_field *field, const pinfeed_tensor *tensor) {
    int ndim = view->ndim = field->ndim == 2 ? 3 : (int)field->ndim;
    const int64_t *shape = tensor->shape + tensor->ndim - ndim;
    bool moved = field->ndim > 2 && view->channels_first;
    size_t step = 1;
    for (int now = ndim - 1; now >= 0; now--) {
        int stored = (now + ndim - moved) % ndim;
        view->axes[stored] = field->ndim == 2 && !now ? 1 : (size_t)shape[now];
        view->strides[stored] = step;
        step *= view->axes[stored];
    }
    bool colours_last = field->ndim > 2 && holds_colours(field->shape[ndim - 1]);
    bool colours_first = !colours_last && (field->ndim == 2 || holds_colours(field->shape[0]));
    view->colour_axis = colours_last ? ndim - 1 : colours_first ? 0 : -1;
    view->x_axis = ndim - 1 - colours_last;
    view->y_axis = view->x_axis - 1;
    view->depth_axis = view->y_axis > colours_first ? view->y_axis - 1 : -1;
    if (!colours_last && field->ndim == 3) /* padding may have lengthened it */
        view->axes[0] = (size_t)field->shape[0];
}

static double channel_setting(const channel_values *list, size_t channel, double otherwise) {
    return list->count == 0 ? otherwise : (float)list->values[channel < list->count ? channel : 0];
}

/* `plane` counts the slices of all rows. Each lies in the middle of an equal share of the depth. */
static double stored_value(const batch_view *view, const pinfeed_tensor *tensor, size_t plane,
                           size_t y, size_t x, size_t colour) {
    size_t at[PINFEED_MAX_DIMS] = {0}, *channel = &at[view->ndim - 1];
    for (int axis = 0; axis < view->depth_axis; axis++)
        at[axis] = view->axes[axis] / 2;
    if (view->depth_axis >= 0)
        at[view->depth_axis] =
            (2 * (plane % view->slices) + 1) * view->axes[view->depth_axis] / (2 * view->slices);
    at[view->y_axis] = y;
    at[view->x_axis] = x;
    if (view->colour_axis >= 0)
        at[view->colour_axis] = view->axes[view->colour_axis] < 3 ? 0 : colour;
    if (view->swap_rb && *channel < 3 && view->axes[view->ndim - 1] >= 3)
        *channel = 2 - *channel;
    size_t element =
        plane / view->slices * (tensor->bytes / view->rows / pinfeed_dtype_size(view->dtype));
    for (int axis = 0; axis < view->ndim; axis++)
        element += at[axis] * view->strides[axis];
    return element_value(view->data, view->dtype, element) *
               channel_setting(&view->std, *channel, 1) +
           channel_setting(&view->mean, *channel, 0);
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
    for (size_t plane = 0; plane < view->rows * view->slices; plane++) {
        for (size_t i = 0; i < view->axes[view->y_axis] * width * 3; i++) {
            double value = stored_value(view, tensor, plane, i / 3 / width, i / 3 % width, i % 3);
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

static batch_view view_of(const cli_options *options, const fetched_batch *fetched, size_t field) {
    const pinfeed_settings *settings = options->settings;
    const pinfeed_tensor *tensor = pinfeed_batch_field(fetched->batch, field);
    batch_view view = {fetched->data[field], tensor->dtype, .rows = (size_t)tensor->shape[0],
                       .channels_first =
                           pinfeed_settings_whole(settings, "layout") == PINFEED_LAYOUT_CHW,
                       .swap_rb = pinfeed_settings_whole(settings, "swap_rb")};
    view.mean.values = pinfeed_settings_numbers(settings, "mean", &view.mean.count);
    view.std.values = pinfeed_settings_numbers(settings, "std", &view.std.count);
    find_axes(&view, pinfeed_source_field(fetched->source, field), tensor);
    view.slices = view.depth_axis < 0 ? 1 : pinfeed_settings_whole(settings, "slices");
    return view;
}

static grid_layout lay_out(const cli_options *options, const fetched_batch *fetched,
                           field_range fields) {
    size_t rows = pinfeed_batch_get_info(fetched->batch)->rows;
    size_t slices = view_of(options, fetched, fields.first).slices, group = fields.count * slices;
    grid_layout layout = {slices,
                          .columns = group * (size_t)ceil(sqrt((double)rows / (double)group))};
    for (size_t i = 0; i < fields.count; i++) {
        batch_view view = view_of(options, fetched, fields.first + i);
        layout.height = larger(layout.height, view.axes[view.y_axis]);
        layout.width = larger(layout.width, view.axes[view.x_axis]);
    }
    if (pinfeed_settings_whole(options->settings, "plain"))
        return layout;
    layout.scale = 1 + (size_t)sqrt((double)layout.width / WIDTH_FOR_LARGER_TEXT);
    layout.gutter = GUTTER * layout.scale;
    for (size_t row = 0; row < rows; row++) {
        size_t letters = strnlen(caption_of(fetched, row).text, LETTERS_ALWAYS_SHOWN);
        layout.width = larger(layout.width, letters * LETTER_WIDTH * layout.scale);
    }
    return layout;
}

static size_t cell_height(const grid_layout *layout) {
    return layout->height + LETTER_HEIGHT * layout->scale + layout->gutter;
}

static void draw_tile(const batch_view *view, const pinfeed_tensor *tensor, size_t plane,
                      const canvas *tile) {
    for (size_t y = 0; y < tile->height; y++) {
        uint8_t *line = canvas_pixel(tile, 0, (int64_t)y);
        for (size_t i = 0; i < tile->width * 3; i++) {
            double value = stored_value(view, tensor, plane, y, i / 3, i % 3);
            line[i] = (uint8_t)lrint(fmin(fmax((value - view->black) * view->gain, 0), 255));
        }
    }
}

static void draw_field(const cli_options *options, const fetched_batch *fetched, field_range fields,
                       size_t field, const grid_layout *layout, const picture *grid) {
    const pinfeed_tensor *tensor = pinfeed_batch_field(fetched->batch, field);
    batch_view view = view_of(options, fetched, field);
    find_levels(&view, pinfeed_source_field(fetched->source, field), tensor);
    for (size_t plane = 0; plane < view.rows * view.slices; plane++) {
        size_t row = plane / view.slices;
        size_t cell =
            (row * fields.count + field - fields.first) * view.slices + plane % view.slices;
        canvas tile = {grid,
                       layout->gutter + cell % layout->columns * (layout->width + layout->gutter),
                       layout->gutter + cell / layout->columns * cell_height(layout),
                       view.axes[view.x_axis], view.axes[view.y_axis]};
        draw_tile(&view, tensor, plane, &tile);
        if (!layout->scale)
            continue;
        draw_targets(fetched, row, view_number(fetched->source, field), &tile,
                     (int64_t)layout->scale);
        canvas below = {grid, tile.x, tile.y + tile.height, layout->width,
                        LETTER_HEIGHT * layout->scale};
        canvas_write(&below, 0, 0, caption_of(fetched, row).text, (int64_t)layout->scale,
                     (rgb_colour){0});
    }
}

static int draw_grid(const cli_options *options, const fetched_batch *fetched, field_range fields,
                     picture *grid) {
    grid_layout layout = lay_out(options, fetched, fields);
    size_t cells = pinfeed_batch_get_info(fetched->batch)->rows * fields.count * layout.slices;
    grid->height =
        layout.gutter + (cells + layout.columns - 1) / layout.columns * cell_height(&layout);
    grid->width = layout.gutter + layout.columns * (layout.width + layout.gutter);
    if ((double)grid->height * (double)grid->width > MAX_GRID_PIXELS)
        return fail_run(
            "the grid would have %zux%zu pixels; use a smaller --batch-size or --resize",
            grid->height, grid->width);
    if (!(grid->pixels = malloc(grid->height * grid->width * 3 + 1)))
        return fail_memory();
    memset(grid->pixels, layout.scale ? 255 : 0, grid->height * grid->width * 3);
    for (size_t i = 0; i < fields.count; i++)
        draw_field(options, fetched, fields, fields.first + i, &layout, grid);
    return 0;
}

static void write_indices(json *out, const pinfeed_batch_info *info) {
    json_begin_array(out, "indices");
    for (size_t row = 0; row < info->rows; row++)
        json_int(out, NULL, info->padding[row] ? -1 : info->indices[row]);
    json_end_array(out);
}

static void report(const cli_options *options, const fetched_batch *fetched, const picture *grid) {
    const pinfeed_batch_info *info = pinfeed_batch_get_info(fetched->batch);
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
    write_indices(&out, info);
    json_begin_array(&out, "captions");
    for (size_t row = 0; row < info->rows; row++)
        json_string(&out, NULL, caption_of(fetched, row).text);
    json_end_array(&out);
    json_end_object(&out);
}

static int draw_batch(const cli_options *options, const pinfeed_source *source, field_range fields,
                      const pinfeed_batch *batch) {
    fetched_batch fetched = {.source = source, .batch = batch};
    picture grid = {0};
    int status = fetched_batch_read(&fetched);
    if (status == 0)
        status = draw_grid(options, &fetched, fields, &grid);
    if (status == 0)
        status = picture_write_png(&grid, pinfeed_settings_text(options->settings, "output"));
    if (status == 0)
        report(options, &fetched, &grid);
    free(grid.pixels);
    fetched_batch_end(&fetched);
    return status;
}

/* Text with no image beside it is printed, and no file is written. */
static int print_batch(const cli_options *options, const pinfeed_batch *batch, size_t field) {
    const pinfeed_batch_info *info = pinfeed_batch_get_info(batch);
    char line[TEXT_BYTES_SHOWN + 1];
    if (!row_text(batch, field, 0, line, sizeof line))
        return fail_run("cannot show text that is converted; leave out --dtype");
    json out = {.file = stdout};
    if (options->json) {
        json_begin_object(&out, NULL);
        write_indices(&out, info);
        json_begin_array(&out, "captions");
    }
    for (size_t row = 0; row_text(batch, field, row, line, sizeof line); row++) {
        if (options->json) {
            json_string(&out, NULL, line);
        } else if (!info->padding[row]) {
            printf("#%-7" PRId64 " ", info->indices[row]);
            text_print(stdout, line);
            putchar('\n');
        }
    }
    if (options->json) {
        json_end_array(&out);
        json_end_object(&out);
    }
    return 0;
}

/* The text to print in place of a picture, or else the same fields. */
static field_range prefer_text(const pinfeed_source *source, field_range fields) {
    const pinfeed_field *field = pinfeed_source_field(source, fields.first);
    if (field->ndim >= 2 || field->role == PINFEED_ROLE_TEXT)
        return fields;
    for (size_t i = 0; (field = pinfeed_source_field(source, i)); i++)
        if (field->role == PINFEED_ROLE_TEXT)
            return (field_range){i, 1};
    return fields;
}

static int preview(const cli_options *options, const pipeline *job, field_range fields,
                   bool is_text) {
    if (!is_text)
        TRY(check_drawable(pinfeed_source_field(job->source, fields.first)));
    if (pinfeed_loader_get_info(job->loader)->epoch_batches == 0)
        return fail_run("%s", pipeline_explain_empty(job));
    pinfeed_error error;
    pinfeed_batch *batch;
    pinfeed_status next = pinfeed_loader_next(job->loader, &batch, &error);
    if (next == PINFEED_END) /* the loaded state stood at the end of an epoch */
        next = pinfeed_loader_next(job->loader, &batch, &error);
    TRY(checked(next, &error));
    int status = is_text ? print_batch(options, batch, fields.first)
                         : draw_batch(options, job->source, fields, batch);
    pinfeed_batch_release(batch);
    return status;
}

int preview_command(const cli_options *options) {
    pipeline job;
    int status = pipeline_open(options, &job);
    field_range fields = {0};
    if (status == 0)
        fields = prefer_text(job.source, choose_fields(options, job.source));
    bool is_text =
        status == 0 && pinfeed_source_field(job.source, fields.first)->role == PINFEED_ROLE_TEXT;
    if (!is_text && !pinfeed_settings_given(options->settings, "output"))
        status = fail_usage("preview needs -o GRID.png");
    if (status == 0)
        status = preview(options, &job, fields, is_text);
    pipeline_close(&job);
    return status;
}
