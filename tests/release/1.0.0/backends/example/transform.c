#include "transform.h"

#include <stdlib.h>

enum { MAX_CHANNELS = 16 };

struct transform {
    size_t height, width, channels;
    size_t output_height, output_width; /* these belong to one run */
    float mean[MAX_CHANNELS], scale[MAX_CHANNELS];
    float pad_value;
    bool swap_rb, channels_first;
};

bool transform_accepts(const pinfeed_plan *plan) {
    /* A newer pinfeed may ask for a step that this code has never heard of. */
    for (size_t at = sizeof *plan; at < plan->struct_size; at++)
        if (((const uint8_t *)plan)[at])
            return false;
    return plan->kind == PINFEED_FIELD_DENSE && plan->input_dtype == PINFEED_UINT8 &&
           plan->output_dtype == PINFEED_FLOAT32 && plan->channels <= MAX_CHANNELS &&
           plan->normalize_total == 0 && !plan->log1p;
}

transform *transform_create(const pinfeed_plan *plan) {
    transform *prepared = malloc(sizeof *prepared);
    if (!prepared)
        return NULL;
    *prepared = (transform){.height = plan->height,
                            .width = plan->width,
                            .channels = plan->channels,
                            .pad_value = plan->pad_value,
                            .swap_rb = plan->swap_rb,
                            .channels_first = plan->channels_first};
    for (size_t c = 0; c < plan->channels; c++) {
        prepared->mean[c] = plan->mean ? plan->mean[c] : 0;
        prepared->scale[c] = plan->scale ? plan->scale[c] : 1;
    }
    return prepared;
}

static void transform_row(const transform *t, const uint8_t *input, float *output) {
    size_t pixels = t->output_height * t->output_width;
    for (size_t y = 0; y < t->output_height; y++) {
        for (size_t x = 0; x < t->output_width; x++) {
            size_t pixel = y * t->output_width + x;
            for (size_t c = 0; c < t->channels; c++) {
                float value = t->pad_value;
                if (y < t->height && x < t->width) {
                    size_t stored = t->swap_rb && c < 3 ? 2 - c : c;
                    value = input[(y * t->width + x) * t->channels + stored];
                    value = (value - t->mean[c]) * t->scale[c];
                }
                output[t->channels_first ? c * pixels + pixel : pixel * t->channels + c] = value;
            }
        }
    }
}

void transform_discard(const engine_command *command) {
    free((void *)command->parameters);
}

static void run_kernel(const engine_command *command) {
    const transform *t = command->parameters;
    for (size_t row = 0; row < command->count; row++)
        transform_row(t, (const uint8_t *)command->from + row * t->height * t->width * t->channels,
                      (float *)command->to +
                          row * t->output_height * t->output_width * t->channels);
    transform_discard(command);
}

bool transform_command(const transform *prepared, const pinfeed_plan_run *run, const void *input,
                       void *output, engine_command *command) {
    /* The command gets a copy, as a kernel gets its arguments: the next run may differ. */
    transform *arguments = malloc(sizeof *arguments);
    if (!arguments)
        return false;
    *arguments = *prepared;
    arguments->output_height = run->output_height;
    arguments->output_width = run->output_width;
    *command = (engine_command){.run = run_kernel,
                                .to = output,
                                .from = input,
                                .count = run->rows,
                                .parameters = arguments,
                                .after = run->after};
    return true;
}
