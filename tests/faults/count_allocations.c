/* count_allocations INPUT... [--NAME=VALUE]...
 *
 * Prints how many allocations the whole process makes in some epochs of a job that has warmed up,
 * and how many samples those epochs hold. */
#include "job.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>

enum { WARM_EPOCHS = 6, COUNTED_EPOCHS = 6 };

static atomic_long allocations;

/* A sanitizer's runtime may allocate before it is ready for instrumented code. */
#define COUNT(type, name, parameters, arguments)                                                   \
    __attribute__((no_sanitize("address", "thread", "undefined"))) type name parameters {          \
        static __typeof__(name) *next;                                                             \
        if (!next)                                                                                 \
            *(void **)&next = dlsym(RTLD_NEXT, #name);                                             \
        atomic_fetch_add_explicit(&allocations, 1, memory_order_relaxed);                          \
        return next arguments;                                                                     \
    }

/* clang-format off */
COUNT(void *, malloc, (size_t size), (size))
COUNT(void *, calloc, (size_t count, size_t size), (count, size))
COUNT(void *, realloc, (void *old, size_t size), (old, size))
COUNT(void *, aligned_alloc, (size_t align, size_t size), (align, size))
COUNT(int, posix_memalign, (void **out, size_t align, size_t size), (out, align, size))
/* clang-format on */

static long run_epochs(pinfeed_loader *loader, int epochs) {
    long samples = 0;
    while (epochs) {
        pinfeed_batch *batch;
        pinfeed_status status = pinfeed_loader_next(loader, &batch, &error);
        if (status == PINFEED_END) {
            epochs--;
            continue;
        }
        assert_ok(status);
        samples += pinfeed_batch_get_info(batch)->rows;
        pinfeed_batch_release(batch);
    }
    return samples;
}

int main(int argc, char **argv) {
    pinfeed_settings *settings;
    pinfeed_source *source;
    pinfeed_loader *loader;
    job given = {0};
    for (int at = 1; at < argc; at++)
        require(job_add(&given, argv[at]));
    assert_ok(job_settings(&given, &settings, &error));
    assert_ok(pinfeed_source_open_with(given.inputs, given.input_count, settings, &source, &error));
    assert_ok(pinfeed_loader_create_with(source, settings, NULL, 0, NULL, &loader, &error));
    run_epochs(loader, WARM_EPOCHS);
    long before = allocations, samples = run_epochs(loader, COUNTED_EPOCHS),
         made = allocations - before;
    require(before > 0);
    printf("%ld %ld\n", made, samples);
    pinfeed_loader_destroy(loader);
    pinfeed_source_release(source);
    pinfeed_settings_destroy(settings);
    return EXIT_SUCCESS;
}
