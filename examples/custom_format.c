/* A format of one's own: .fvecs, in which each vector is an int32 count and that many floats.
 *
 *     custom_format 'sift-*.fvecs' --fvecs_dimensions=64 --shuffle=on */
#include "print_batches.h"

#include <pinfeed/pinfeed.h>

#include <stdio.h>
#include <string.h>

static const pinfeed_option options[] = {
    PINFEED_OPTION(WHOLE, "fvecs_dimensions", .positive = true,
                   .help = "keep the first N values of each vector"),
};

/* The format has no signature, so its name must tell. */
static bool recognises(void *user, const pinfeed_input *input) {
    (void)user;
    const char *name = strrchr(input->path, '/');
    return input->file && strstr(name ? name : input->path, ".fvecs");
}

static pinfeed_status open_vectors(void *user, const pinfeed_input *input,
                                   const pinfeed_settings *settings, pinfeed_source **out,
                                   pinfeed_error *error) {
    (void)user;
    int32_t count;
    pinfeed_status status = pinfeed_file_read(input->file, 0, &count, sizeof count, error);
    if (status != PINFEED_OK)
        return status;
    uint64_t size = pinfeed_file_size(input->file);
    uint64_t vector_bytes = sizeof count + (uint64_t)count * sizeof(float);
    if (count < 1 || size % vector_bytes != 0) {
        snprintf(error->message, sizeof error->message, "it is not whole vectors of %d floats",
                 count);
        return PINFEED_ERROR_DATA;
    }
    int64_t kept = (int64_t)pinfeed_settings_whole(settings, "fvecs_dimensions");
    return pinfeed_source_from_file(
        input->file,
        PINFEED_FILE_ARRAY(.name = input->field ? input->field : "x", .dtype = PINFEED_FLOAT32,
                           .offset = sizeof count, .row_stride = vector_bytes, .ndim = 2,
                           .shape = {(int64_t)(size / vector_bytes),
                                     kept && kept < count ? kept : count}),
        out, error);
}

int main(int argc, char **argv) {
    pinfeed_error error;
    if (pinfeed_format_register(PINFEED_FORMAT(.name = "fvecs", .options = options,
                                               .option_count = 1, .recognises = recognises,
                                               .open = open_vectors),
                                &error) != PINFEED_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    return print_batches(argc, argv);
}
