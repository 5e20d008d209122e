#include "print_batches.h"

#include <pinfeed/pinfeed.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pinfeed_error error;

static void check(pinfeed_status status) {
    if (status >= 0)
        return;
    fprintf(stderr, "%s\n", error.message);
    exit(EXIT_FAILURE);
}

/* On "host", a tensor's handle is its address. */
static void print_batch(const pinfeed_batch *batch) {
    const pinfeed_tensor *tensor;
    for (size_t i = 0; (tensor = pinfeed_batch_field(batch, i)); i++) {
        const uint8_t *bytes = (const uint8_t *)tensor->handle + tensor->offset;
        uint32_t checksum = 0;
        for (size_t at = 0; at < tensor->bytes; at++)
            checksum = checksum * 31 + bytes[at];
        printf("%s%s: %zu bytes, checksum %u", i ? "; " : "", tensor->name, tensor->bytes,
               checksum);
    }
    printf("\n");
}

int print_batches(int argc, char **argv) {
    pinfeed_settings *settings;
    check(pinfeed_settings_create(&settings, &error));
    check(pinfeed_settings_set(settings, "device", "host", &error));
    size_t input_count = 0;
    for (int i = 1; i < argc; i++) {
        char *equals = strchr(argv[i], '=');
        if (strncmp(argv[i], "--", 2) == 0 && equals) {
            *equals = '\0';
            check(pinfeed_settings_set(settings, argv[i] + 2, equals + 1, &error));
        } else {
            argv[input_count++] = argv[i];
        }
    }

    pinfeed_source *source;
    pinfeed_loader *loader;
    pinfeed_batch *batch;
    pinfeed_status status;
    check(pinfeed_source_open_with((const char **)argv, input_count, settings, &source, &error));
    printf("%s, %lld samples\n", pinfeed_source_format(source),
           (long long)pinfeed_source_length(source));
    check(pinfeed_loader_create_with(source, settings, NULL, 0, NULL, &loader, &error));
    while ((status = pinfeed_loader_next(loader, &batch, &error)) == PINFEED_OK) {
        print_batch(batch);
        pinfeed_batch_release(batch);
    }
    check(status);
    pinfeed_loader_destroy(loader);
    pinfeed_source_release(source);
    pinfeed_settings_destroy(settings);
    return EXIT_SUCCESS;
}
