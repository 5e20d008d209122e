/* Checks at the sizes of real batches. A driver or a DMA engine that splits large commands, or that
 * keeps sizes and offsets in too few bits, passes every small check. */
#include "check_functions.h"

#include <string.h>

#define LARGEST (256 * MIB)
#define ADVICE                                                                                     \
    "Batches of that size would be corrupted silently. Do not train on this device until its "     \
    "driver is mended."
enum { MARGIN = 61, ODD_OFFSET = 1021, SLACK = 4096, POISON = 0xa5 };

typedef struct arena {
    size_t bytes; /* that a command may cover; each block has SLACK more */
    void *queue, *other_queue, *buffer;
    uint8_t *pattern; /* pinned, and constant; each write starts at another of its bytes */
    uint8_t *ordinary;
    size_t writes;
} arena;

/* Too little memory is no fault of the device, so it halves the size. */
static arena make_arena(probe *p) {
    arena a = {.bytes = probe_fit_few(p, LARGEST + SLACK) - SLACK,
               .queue = probe_queue(p, false),
               .other_queue = probe_queue(p, false)};
    for (size_t held = p->resource_count; a.bytes > MIB; a.bytes /= 2) {
        if ((a.buffer = probe_try_buffer(p, a.bytes + SLACK)) &&
            (a.pattern = probe_try_pinned(p, a.bytes + SLACK)))
            break;
        probe_free_since(p, held);
    }
    if (!a.pattern) {
        a.buffer = probe_buffer(p, a.bytes + SLACK);
        a.pattern = probe_pinned(p, a.bytes + SLACK);
    }
    a.ordinary = probe_memory(p, a.bytes + SLACK);
    fill_pattern(a.pattern, a.bytes + SLACK, 1);
    return a;
}

static void put(probe *p, const arena *a, size_t offset, const void *data, size_t bytes,
                bool blocking) {
    void *event = NULL;
    BACKEND(p, write, a->queue, a->buffer, offset, data, bytes, blocking, &event);
    probe_flush(p, a->queue);
    probe_finish(p, event);
}

static bool holds(probe *p, const arena *a, size_t offset, const uint8_t *expected) {
    uint8_t got[MARGIN];
    memset(got, POISON, MARGIN);
    BACKEND(p, read, a->other_queue, a->buffer, offset, got, MARGIN);
    return memcmp(got, expected, MARGIN) == 0;
}

/* Returns the seconds that the write took. */
static double write_and_compare(probe *p, arena *a, size_t offset, size_t bytes, bool ordinary,
                                bool blocking) {
    const uint8_t *expected = a->pattern + MARGIN + 2 * a->writes++, *source = expected;
    put(p, a, offset - MARGIN, expected - MARGIN, MARGIN, false);
    put(p, a, offset + bytes, expected + bytes, MARGIN, false);
    if (ordinary)
        source = memcpy(a->ordinary + 3, expected, bytes);
    double start = now();
    put(p, a, offset, source, bytes, blocking);
    double seconds = now() - start;

    /* At once, so that a write whose event completes after its first piece shows. */
    bool has_end = holds(p, a, offset + bytes - MARGIN, expected + bytes - MARGIN);
    size_t span = bytes + (size_t)2 * MARGIN;
    uint8_t *got = memset(a->ordinary + 1, POISON, span);
    BACKEND(p, read, a->other_queue, a->buffer, offset - MARGIN, got, span);
    difference wrong = compare_bytes(got, expected - MARGIN, span);
    if (has_end && !wrong.text[0])
        return seconds;

    const char *fault = "A large write's event completes early, or reads at high offsets are wrong";
    if (wrong.text[0]) {
        size_t at = wrong.first < span - MARGIN ? wrong.first : span - MARGIN;
        fault = holds(p, a, offset - MARGIN + at, expected - MARGIN + at)
                    ? "A large read is corrupted, since a small one is right"
                    : "A large write is corrupted";
    }
    GIVE_UP(p, ADVICE,
            "%s. After a %s write of %s bytes from %s memory to offset %zu, reading from offset "
            "%zu gave wrong values in %s.",
            fault, blocking ? "blocking" : "non-blocking", count_text(bytes).text,
            ordinary ? "ordinary" : "pinned", offset, offset - MARGIN,
            wrong.text[0] ? wrong.text : "the last bytes, at first");
}

static size_t check_copies(probe *p, arena *a) {
    size_t bytes = a->bytes;
    while (bytes > MIB)
        bytes /= 4;
    while (write_and_compare(p, a, ODD_OFFSET, bytes | 1, false, false) < LONGEST_STEP / 4 &&
           bytes * 4 <= a->bytes)
        bytes = bytes * 16 <= a->bytes ? bytes * 4 : a->bytes;
    write_and_compare(p, a, ODD_OFFSET + 2, bytes, true, false);
    write_and_compare(p, a, ODD_OFFSET + 4, bytes | 1, false, true);
    write_and_compare(p, a, bytes / 8 | (MARGIN + 2), bytes - bytes / 8, true, true);
    return bytes;
}

/* Returns the seconds that the kernel took. */
static double convert_and_compare(probe *p, arena *a, void *plan, void *input, size_t row_bytes,
                                  size_t rows) {
    size_t count = rows * row_bytes;
    const uint8_t *source = a->pattern + a->writes++;
    probe_finish(p, probe_write(p, a->queue, input, source, count));
    double start = now();
    probe_finish(
        p, probe_run_plan(p, a->queue, plan, input, a->buffer, (uint32_t)rows, row_bytes, NULL));
    double seconds = now() - start;
    float *got = (float *)a->ordinary;
    BACKEND(p, read, a->other_queue, a->buffer, 0, got, count * sizeof *got);
    size_t wrong = 0, first = 0;
    for (size_t i = 0; i < count; i++)
        if (got[i] != (float)source[i] && wrong++ == 0)
            first = i;
    if (wrong)
        GIVE_UP(p, "Set device_transforms to off, so that the host runs the transforms.",
                "A large kernel is wrong. Converting %s rows of %s bytes to float32 gave %s wrong "
                "values, the first at byte %s of the result.",
                count_text(rows).text, count_text(row_bytes).text, count_text(wrong).text,
                count_text(first * sizeof *got).text);
    return seconds;
}

/* Many short rows, and then a few long ones. Returns the largest result, or 0 without kernels. */
static size_t check_kernel(probe *p, arena *a, size_t limit) {
    enum { SHORT_ROW = 1021, LONG_ROW = 1023 * 1023 };
    size_t most = limit / sizeof(float), rows = most / SHORT_ROW;
    void *plan = rows ? probe_plan(p, SHORT_ROW) : NULL;
    if (!plan)
        return 0;
    void *input = probe_buffer(p, most);
    int shift = 0;
    while (rows >> shift > 128)
        shift += 3;
    while (convert_and_compare(p, a, plan, input, SHORT_ROW, rows >> shift) < LONGEST_STEP / 8 &&
           shift > 0)
        shift -= 3;
    size_t count = (rows >> shift) * SHORT_ROW;
    if (count >= LONG_ROW && (plan = probe_plan(p, LONG_ROW)))
        convert_and_compare(p, a, plan, input, LONG_ROW, count / LONG_ROW);
    return count * sizeof(float);
}

void check_large_batches(probe *p) {
    size_t held = p->resource_count;
    arena a = make_arena(p);
    size_t bytes = check_copies(p, &a), converted = check_kernel(p, &a, bytes);
    probe_free_since(p, held);
    if (p->backend->alloc_shared && p->info->auto_transfer == PINFEED_TRANSFER_ZERO_COPY)
        rewrite_shared_buffer(p, bytes - 3, 1);

    char kernels[64] = "";
    if (converted)
        snprintf(kernels, sizeof kernels, ", and so are a kernel's results of %s",
                 size_text(converted).text);
    conclude(p, PASS, NULL, "Copies of up to %s, at odd offsets, are right%s.%s",
             size_text(bytes).text, kernels,
             bytes < LARGEST ? " The device is too small or too slow to try more." : "");
}
