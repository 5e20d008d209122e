#include "harness.h"

#include "api/images.h"
#include "api/sounds.h"
#include "base/dtype.h"
#include "base/util.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

extern const pinfeed_storage pf_local_storage;

enum { BUDGET = 16 << 20, MOST_SAMPLES = 64, MOST_ROW_BYTES = 16 << 20 };

static void insist(bool condition) {
    if (!condition)
        abort();
}

static bool check_problem(void *user, int64_t index, const pinfeed_error *problem) {
    (void)user;
    insist(index >= 0 && problem->status < 0 && problem->message[0]);
    return true;
}

void fuzz_source(pinfeed_source *source) {
    bool small = true;
    insist(source->length >= 0 && source->field_count > 0);
    for (size_t i = 0; i < source->field_count; i++) {
        const pinfeed_field *field = &source->fields[i];
        size_t bytes = 0;
        insist(field->name[0] && pf_shape_bytes(field->dtype, field->shape, field->ndim, &bytes));
        small &= bytes <= MOST_ROW_BYTES || field->kind == PINFEED_FIELD_CSR;
    }
    int64_t indices[MOST_SAMPLES], count = PF_MIN(source->length, MOST_SAMPLES);
    for (int64_t i = 0; i < count; i++)
        indices[i] = i < count / 2 ? i : source->length - count + i;
    pinfeed_source *ends;
    pinfeed_error error;
    if (small && pinfeed_source_subset(source, indices, (size_t)count, &ends, NULL) == PINFEED_OK) {
        pinfeed_source_verify(ends, check_problem, NULL, &error);
        pinfeed_source_release(ends);
    }
    uint64_t hash = 0;
    source->ops->fingerprint(source, &hash, &error);
    pinfeed_source_release(source);
}

static void finish(pinfeed_status status, pinfeed_source *source, const pinfeed_error *error) {
    if (status == PINFEED_OK)
        fuzz_source(source);
    else
        insist(status < 0 && error->status == status && error->message[0]);
}

void fuzz_format(const pf_format *format, const char *member, const pinfeed_settings *settings,
                 const uint8_t *data, size_t size) {
    pf_open_context own = {.settings = settings, .budget = BUDGET, .budget_left = BUDGET};
    pf_input input = {.path = "fuzz",
                      .member = member,
                      .head = data,
                      .head_size = PF_MIN(size, 4096),
                      .settings = settings,
                      .format = format};
    pinfeed_error error = {0};
    insist(pf_storage_connect(&pf_local_storage, settings, &input.storage, &error) == PINFEED_OK);
    insist(pf_file_borrow(input.path, data, size, &input.file, NULL) == PINFEED_OK);
    if (format->recognises(&input)) {
        uint64_t claimed;
        if (format->claimed_size)
            format->claimed_size(&input, &claimed, &error);
        pinfeed_source *source = NULL;
        pinfeed_status status = format->open(&input, 1, &own, &source, &error);
        insist(own.budget_left <= BUDGET);
        if (status == PINFEED_OK &&
            ((status = pf_add_image_stages(&source, settings, &(bool){false}, &error)) !=
                 PINFEED_OK ||
             (status = pf_add_sound_stages(&source, settings, &error)) != PINFEED_OK))
            pinfeed_source_release(source);
        finish(status, source, &error);
    }
    pf_warnings_clear(&own.warnings);
    pf_file_release(input.file);
    pf_storage_release(input.storage);
}

static int write_file(const uint8_t *data, size_t size) {
    int descriptor = memfd_create("fuzz", MFD_CLOEXEC);
    insist(descriptor >= 0 && write(descriptor, data, size) == (ssize_t)size);
    return descriptor;
}

void fuzz_member(const char *member, const char *const *options, const uint8_t *data, size_t size) {
    int descriptor = write_file(data, size);
    char input[64];
    snprintf(input, sizeof input, "/proc/self/fd/%d:%s", descriptor, member);
    pinfeed_settings *settings;
    insist(pinfeed_settings_create(&settings, NULL) == PINFEED_OK);
    for (; *options; options += 2)
        insist(pinfeed_settings_set(settings, options[0], options[1], NULL) == PINFEED_OK);
    pinfeed_source *source;
    pinfeed_error error = {0};
    pinfeed_status status =
        pinfeed_source_open_with((const char *[]){input}, 1, settings, &source, &error);
    finish(status, source, &error);
    pinfeed_settings_destroy(settings);
    close(descriptor);
}

void fuzz_file(const pinfeed_source_options *options, const uint8_t *data, size_t size) {
    int descriptor = write_file(data, size);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    pinfeed_source_options own =
        options ? *options : *PINFEED_SOURCE_OPTIONS(.io = PINFEED_IO_READ);
    own.memory_budget = BUDGET;
    pinfeed_source *source;
    pinfeed_error error = {0};
    pinfeed_status status = pinfeed_source_open(path, &own, &source, &error);
    finish(status, source, &error);
    close(descriptor);
}
