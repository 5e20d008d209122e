/* The figures that the command line cannot give. Each command prints one JSON object. */
#include "measure.h"

#include <pinfeed/pinfeed.h>

#include <string.h>

static pinfeed_error error;

static pinfeed_status check(pinfeed_status status) {
    if (status < 0) {
        fprintf(stderr, "probe: %s\n", error.message);
        exit(1);
    }
    return status;
}

static void sleep_ms(long milliseconds) {
    nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000}, NULL);
}

/* Returns its samples, or 0 at the end of an epoch. */
static uint32_t take_batch(pinfeed_loader *loader) {
    pinfeed_batch *batch;
    if (check(pinfeed_loader_next(loader, &batch, &error)) != PINFEED_OK)
        return 0;
    uint32_t samples = pinfeed_batch_get_info(batch)->samples;
    pinfeed_batch_release(batch);
    return samples;
}

static pinfeed_status read_slowly(void *user, int64_t index, uint64_t random_key, pinfeed_row *rows,
                                  pinfeed_error *failure) {
    (void)user, (void)random_key, (void)failure;
    sleep_ms(2);
    memcpy(rows[0].data, &index, sizeof index);
    return PINFEED_OK;
}

static void probe_sleeping_source(const char *device, int32_t workers, double seconds) {
    pinfeed_field field = PINFEED_FIELD(.name = "x", .dtype = PINFEED_INT64);
    pinfeed_source *source;
    pinfeed_loader *loader;
    check(pinfeed_source_from_callbacks(PINFEED_CALLBACKS(.fields = &field, .field_count = 1,
                                                          .length = 1 << 24, .read = read_slowly),
                                        &source, &error));
    check(pinfeed_loader_create(
        source, PINFEED_LOADER_OPTIONS(.device = device, .workers = workers), &loader, &error));
    for (double warm = now() + 0.2; now() < warm;)
        take_batch(loader);
    double start = now(), samples = 0;
    while (now() < start + seconds)
        samples += take_batch(loader);
    printf("{\"samples_per_second\": %.1f}\n", samples / (now() - start));
    pinfeed_loader_destroy(loader);
    pinfeed_source_release(source);
}

/* Resident memory, apart from mapped files. */
static double own_bytes(void) {
    FILE *status = fopen("/proc/self/status", "r");
    need(status != NULL, "/proc/self/status");
    char line[256];
    double kib = 0;
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "RssAnon:", 8) == 0 || strncmp(line, "RssShmem:", 9) == 0)
            kib += strtod(strchr(line, ':') + 1, NULL);
    fclose(status);
    return kib * 1024;
}

static void take_epochs(pinfeed_loader *loader, int epochs) {
    while (epochs > 0)
        epochs -= take_batch(loader) == 0;
}

static void probe_life(const char *device_name, uint32_t batch_size, const char *const *inputs,
                       size_t input_count) {
    pinfeed_device *device;
    pinfeed_source *source;
    pinfeed_loader *loader;
    check(pinfeed_device_open(device_name, &device, &error));
    double driver_bytes = own_bytes();
    check(pinfeed_source_open_many(inputs, input_count, NULL, &source, &error));
    check(pinfeed_loader_create(
        source,
        PINFEED_LOADER_OPTIONS(.opened_device = device, .batch_size = batch_size, .shuffle = true),
        &loader, &error));

    take_epochs(loader, 1);
    printf("{\"ring_bytes\": %.0f, ", (double)pinfeed_loader_get_info(loader)->ring_bytes);
    printf("\"bytes_after_1_epoch\": %.0f, ", own_bytes() - driver_bytes);
    take_epochs(loader, 99);
    printf("\"bytes_after_100_epochs\": %.0f, ", own_bytes() - driver_bytes);

    sleep_ms(300);
    double start = now(), cpu = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    sleep_ms(1500);
    cpu = seconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu;
    printf("\"idle_cores\": %.6f, ", cpu / (now() - start));

    for (int i = 0; i < 20; i++)
        take_batch(loader);
    start = now();
    pinfeed_loader_destroy(loader);
    printf("\"destroy_seconds\": %.6f}\n", now() - start);
    pinfeed_source_release(source);
    pinfeed_device_release(device);
}

int main(int argc, char **argv) {
    if (argc == 5 && strcmp(argv[1], "sleep") == 0) {
        probe_sleeping_source(argv[2], (int32_t)strtol(argv[3], NULL, 10), strtod(argv[4], NULL));
    } else if (argc >= 5 && strcmp(argv[1], "life") == 0) {
        probe_life(argv[2], (uint32_t)strtoul(argv[3], NULL, 10), (const char *const *)argv + 4,
                   (size_t)argc - 4);
    } else {
        fputs("usage: probe sleep DEVICE WORKERS SECONDS\n"
              "       probe life DEVICE BATCH_SIZE INPUT...\n",
              stderr);
        return 2;
    }
    return 0;
}
