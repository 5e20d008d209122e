/* Checks of the device itself, and that bytes arrive unchanged. */
#include "check_functions.h"

#include <stdlib.h>
#include <string.h>

static void explain_fallback(probe *p) {
    pinfeed_device_list *list;
    LIBRARY(p, pinfeed_device_list_create, &list);
    conclude(p, WARN,
             "The other checks run on host memory. If no driver is named above, install your "
             "vendor's, or for the CPU pocl-opencl-icd.",
             "There is no device, so `auto` takes host memory.");
    char *message = p->finding->message;
    const char *problem;
    for (size_t i = 0; (problem = pinfeed_device_list_problem(list, i)); i++) {
        size_t used = strlen(message);
        snprintf(message + used, sizeof p->finding->message - used, " %s.", problem);
    }
    pinfeed_device_list_destroy(list);
}

/* `auto` may have passed over the very device that was meant. */
static void warn_of_plugins(probe *p) {
    pinfeed_device_list *list;
    LIBRARY(p, pinfeed_device_list_create, &list);
    const char *problem;
    for (size_t i = 0; (problem = pinfeed_device_list_problem(list, i)); i++) {
        if (!strstr(problem, "the plug-in "))
            continue;
        size_t used = strlen(p->finding->message);
        snprintf(p->finding->message + used, sizeof p->finding->message - used, " But %s.",
                 problem);
        p->finding->verdict = WARN;
    }
    pinfeed_device_list_destroy(list);
}

void check_device(probe *p) {
    const pinfeed_device_info *info = p->info;
    const char *asked = p->asked ? p->asked : getenv("PINFEED_DEVICE");
    bool automatic = !asked || !*asked || strcmp(asked, "auto") == 0;
    if (automatic && strcmp(info->backend, "host") == 0) {
        explain_fallback(p);
        return;
    }
    conclude(p, PASS, NULL, "%s is %s%s%s, with %s memory. Transfers default to %s.", info->string,
             info->name, info->driver[0] ? ", driver " : "", info->driver,
             info->unified_memory ? "unified" : "its own",
             info->auto_transfer == PINFEED_TRANSFER_ZERO_COPY ? "zero-copy" : "staged");
    if (automatic)
        warn_of_plugins(p);
}

void check_placement(probe *p) {
    pinfeed_locality place = {.struct_size = sizeof place};
    LIBRARY(p, pinfeed_device_locate, p->info, NULL, &place);
    if (!place.note[0])
        conclude(p, PASS, NULL, "Threads will run on CPUs %s, next to the device at %s.",
                 place.cpus, p->info->pci_address);
    else if (place.package >= 0 || place.memory_node >= 0)
        conclude(p, WARN, "Widen the process's affinity (taskset, or the container's cpuset).",
                 "Batches will cross between sockets: %s, %s.", place.note, place.cpus);
    else
        conclude(p, SKIP, NULL, "Threads cannot be placed: %s, %s.", place.note, place.cpus);
}

typedef struct round_trip {
    void *queue, *buffer;
    size_t capacity;
    uint8_t *sources[2]; /* pinned, then ordinary */
    uint8_t *expected, *got;
    unsigned count;
} round_trip;

enum { MARGIN = 64 };

static void write_and_compare(probe *p, round_trip *trip, size_t offset, size_t bytes,
                              bool ordinary, bool blocking) {
    /* The source is misaligned along with the offset. */
    uint8_t *source = trip->sources[ordinary] + offset % 8;
    fill_pattern(source, bytes, ++trip->count);
    memcpy(trip->expected + offset, source, bytes);
    void *event = NULL;
    BACKEND(p, write, trip->queue, trip->buffer, offset, source, bytes, blocking, &event);
    probe_flush(p, trip->queue);
    probe_finish(p, event);

    size_t first = offset < MARGIN ? 0 : offset - MARGIN;
    size_t end =
        offset + bytes + MARGIN < trip->capacity ? offset + bytes + MARGIN : trip->capacity;
    BACKEND(p, read, trip->queue, trip->buffer, first, trip->got, end - first);
    difference wrong = compare_bytes(trip->got, trip->expected + first, end - first);
    if (!wrong.text[0])
        return;

    /* Bytes that are merely late are another fault than bytes that are wrong. */
    sleep_for(0.25);
    BACKEND(p, read, trip->queue, trip->buffer, first, trip->got, end - first);
    bool recovered = memcmp(trip->got, trip->expected + first, end - first) == 0;
    GIVE_UP(p, "Do not train on this device: try another driver, or test its memory.",
            "%s. After a %s write of %s bytes from %s memory to offset %zu, reading from offset "
            "%zu gave wrong values in %s.",
            recovered ? "A write's event completes early, or reads are unreliable: a later read "
                        "was right"
                      : "Data is corrupted",
            blocking ? "blocking" : "non-blocking", count_text(bytes).text,
            ordinary ? "ordinary" : "pinned", offset, first, wrong.text);
}

void check_round_trip(probe *p) {
    size_t capacity = probe_fit(p, 2 * MIB);
    round_trip trip = {.queue = probe_queue(p, false),
                       .buffer = probe_buffer(p, capacity),
                       .capacity = capacity,
                       .sources = {probe_pinned(p, capacity), probe_memory(p, capacity)},
                       .expected = probe_memory(p, capacity),
                       .got = probe_memory(p, capacity)};
    write_and_compare(p, &trip, 0, capacity, false, false);

    const size_t sizes[] = {1, 3, 63, 255, 4097, 65537, capacity / 2 + 5};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        if (sizes[i] > capacity / 2 + 5)
            continue;
        const size_t offsets[] = {0, 1, 1021, capacity - sizes[i]};
        for (size_t j = 0; j < COUNT(offsets); j++)
            for (int mode = 0; mode < 4; mode++)
                if (sizes[i] < 64 * KIB || (size_t)mode == j)
                    write_and_compare(p, &trip, offsets[j], sizes[i], mode & 1, mode & 2);
    }
    conclude(p, PASS, NULL,
             "%u writes of odd sizes and offsets came back unchanged, and left their neighbours "
             "alone.",
             trip.count);
}

void check_pinned_memory(probe *p) {
    if (!p->backend->alloc_pinned) {
        if (p->info->unified_memory)
            conclude(p, SKIP, NULL, "The backend has no pinned memory; unified memory needs none.");
        else
            conclude(p, WARN, "The backend can add alloc_pinned() and free_pinned().",
                     "The backend has no pinned memory. Staging is ordinary memory, which works "
                     "but may copy more slowly.");
        return;
    }
    const size_t sizes[] = {1, 4093, probe_fit(p, 64 * KIB) - 1, probe_fit(p, 4 * MIB)};
    size_t largest = sizes[COUNT(sizes) - 1];
    void *blocks[COUNT(sizes)];
    for (size_t i = 0; i < COUNT(sizes); i++)
        fill_pattern(blocks[i] = probe_pinned(p, sizes[i]), sizes[i], i);

    void *queue = probe_queue(p, false), *buffer = probe_buffer(p, largest);
    void *expected = probe_memory(p, largest), *got = probe_memory(p, largest);
    for (size_t i = 0; i < COUNT(sizes); i++) {
        probe_finish(p, probe_write(p, queue, buffer, blocks[i], sizes[i]));
        BACKEND(p, read, queue, buffer, 0, got, sizes[i]);
        fill_pattern(expected, sizes[i], i);
        difference wrong = compare_bytes(got, expected, sizes[i]);
        if (wrong.text[0])
            GIVE_UP(p, "Use --no-pin-memory.",
                    "Pinned blocks overlap or lose their content: one arrived wrong in %s.",
                    wrong.text);
    }
    conclude(p, PASS, NULL, "Pinned blocks of up to %s keep their content and upload correctly.",
             size_text(largest).text);
}

void rewrite_shared_buffer(probe *p, size_t bytes, int rounds) {
    bool coherent = pinfeed_device_flags(p->device) & PINFEED_BACKEND_COHERENT;
    void *queue = probe_queue(p, false), *consumer = probe_queue(p, false);
    void *expected = probe_memory(p, bytes), *got = probe_memory(p, bytes);
    void *buffer = NULL, *address = NULL;
    BACKEND(p, alloc_shared, bytes, &buffer, &address);

    for (int round = 0; round < rounds; round++) {
        void *event = NULL;
        if (round > 0 && !coherent) {
            BACKEND(p, map, queue, buffer, bytes, &address, &event);
            probe_flush(p, queue);
            probe_finish(p, event);
        }
        probe_step(p, "while writing to a mapped buffer");
        fill_pattern(expected, bytes, round);
        memcpy(address, expected, bytes);
        if (!coherent) {
            event = NULL;
            BACKEND(p, unmap, queue, buffer, address, &event);
            probe_flush(p, queue);
            probe_finish(p, event);
        }
        BACKEND(p, read, consumer, buffer, 0, got, bytes);
        difference wrong = compare_bytes(got, expected, bytes);
        if (wrong.text[0])
            GIVE_UP(p, "Use --transfer staged.",
                    "The device does not see what the host wrote into a mapped buffer: it has "
                    "wrong values in %s.",
                    wrong.text);
    }
    BACKEND_STEP(p, free_shared);
    p->backend->free_shared(p->handle, buffer, coherent ? address : NULL);
}

void check_mapping(probe *p) {
    if (!p->backend->alloc_shared || !p->info->unified_memory) {
        conclude(p, SKIP, NULL,
                 "The device shares no buffers with the host; transfers are staged.");
        return;
    }
    bool coherent = pinfeed_device_flags(p->device) & PINFEED_BACKEND_COHERENT;
    if (!coherent && !p->backend->map)
        GIVE_UP(p, "The backend must add map() and unmap(), or declare itself coherent.",
                "The backend shares buffers, but has no way to hand one to the device.");
    enum { ROUNDS = 8 };
    rewrite_shared_buffer(p, probe_fit(p, 256 * KIB) - 3, ROUNDS);
    conclude(p, PASS, NULL, "The device saw %d rewrites of a shared buffer, %s.", ROUNDS,
             coherent ? "which needs no mapping" : "each between a map and an unmap");
}
