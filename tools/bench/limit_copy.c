/* The limit of a workload that only moves bytes: every CPU reads random rows of a mapped file and
 * writes each one's output into a ring of two batches. The best way of storing counts. */
#include "measure.h"

#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum { LINE = 64, HUGE_PAGE = 2 << 20 };
/* As in pinfeed, a short row fetches the next one, and a long row fetches ahead in itself. */
enum { SHORT_ROW = 16 << 10, FETCH_DISTANCE = 1536 };

static const char *file;
static char *ring;
static size_t rows, read_bytes, written_bytes, ring_rows;

typedef struct way {
    const char *name;
    void (*move_row)(char *to, const char *from, size_t fetched);
    bool fetches;
} way;

static way current;

/* A row that grows is repeated to fill its output. */
static void move_with_memcpy(char *to, const char *from, size_t fetched) {
    (void)fetched;
    for (size_t at = 0; at < written_bytes; at += read_bytes)
        memcpy(to + at, from, read_bytes < written_bytes - at ? read_bytes : written_bytes - at);
}

#ifdef __x86_64__
/* Each line that is read is written several times, so reads and writes overlap evenly.
 * `fetched` is the offset in the file to prefetch from meanwhile, or 0. */
__attribute__((target("avx2"), always_inline)) static inline void
move_lines(char *to, const char *from, size_t fetched, bool streaming) {
    const size_t repeats = (written_bytes + read_bytes - 1) / read_bytes;
    for (const char *end = to + written_bytes; to < end; from += LINE) {
        if (fetched) {
            __builtin_prefetch(file + fetched);
            fetched += LINE;
        }
        __m256i low = _mm256_loadu_si256((const void *)from);
        __m256i high = _mm256_loadu_si256((const void *)(from + 32));
        for (size_t i = 0; i < repeats && to < end; i++, to += LINE) {
            if (streaming) {
                _mm256_stream_si256((void *)to, low);
                _mm256_stream_si256((void *)(to + 32), high);
            } else {
                _mm256_store_si256((void *)to, low);
                _mm256_store_si256((void *)(to + 32), high);
            }
        }
    }
}

__attribute__((target("avx2"))) static void move_plain(char *to, const char *from, size_t fetched) {
    move_lines(to, from, fetched, false);
}

__attribute__((target("avx2"))) static void move_streaming(char *to, const char *from,
                                                           size_t fetched) {
    move_lines(to, from, fetched, true);
}
#endif

static void *move_rows(void *argument) {
    runner *self = argument;
    size_t share = (ring_rows + self->count - 1) / self->count, done = 0;
    size_t between_clocks = 1 + (1 << 20) / written_bytes;
    uint64_t random = self->number;
    char *out = ring + self->number * share * written_bytes;
    const char *next = file;
    while (now() < self->deadline) {
        for (size_t i = 0; i < between_clocks; i++, done++) {
            const char *row = next;
            random = random * 6364136223846793005u + 1442695040888963407u;
            next = file + ((random >> 32) * rows >> 32) * read_bytes;
            for (size_t at = 0; at < read_bytes && at < 512; at += LINE)
                __builtin_prefetch(next + at);
            size_t ahead = (size_t)((read_bytes > SHORT_ROW ? row + FETCH_DISTANCE : next) - file);
            current.move_row(out + done % share * written_bytes, row, current.fetches ? ahead : 0);
        }
    }
    self->samples = done;
    return NULL;
}

int main(int argc, char **argv) {
    if (argc != 6) {
        fputs("usage: limit-copy SECONDS FILE READ_BYTES WRITTEN_BYTES BATCH_SIZE\n", stderr);
        return 2;
    }
    read_bytes = strtoul(argv[3], NULL, 10);
    written_bytes = strtoul(argv[4], NULL, 10);
    ring_rows = 2 * strtoul(argv[5], NULL, 10);
    int descriptor = open(argv[2], O_RDONLY);
    need(descriptor >= 0, argv[2]);
    size_t file_bytes = (size_t)lseek(descriptor, 0, SEEK_END);
    if (!ring_rows || !read_bytes || read_bytes % LINE || written_bytes % LINE ||
        read_bytes > written_bytes || read_bytes > file_bytes) {
        fputs("sizes are multiples of 64, and a row fits in the file and in its output\n", stderr);
        return 2;
    }
    rows = file_bytes / read_bytes;
    file = mmap(NULL, file_bytes, PROT_READ, MAP_SHARED | MAP_POPULATE, descriptor, 0);
    need(file != MAP_FAILED, "mmap");
    size_t ring_bytes = ((ring_rows + usable_cpus()) * written_bytes / HUGE_PAGE + 1) * HUGE_PAGE;
    ring = aligned_alloc(HUGE_PAGE, ring_bytes);
    need(ring != NULL, "aligned_alloc");
    madvise(ring, ring_bytes, MADV_HUGEPAGE);
    memset(ring, 1, ring_bytes);

    way ways[5] = {{"memcpy", move_with_memcpy, false}};
    const char *best_name = "";
    size_t way_count = 1;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) {
        ways[way_count++] = (way){"plain stores", move_plain, false};
        ways[way_count++] = (way){"plain stores, fetching", move_plain, true};
        ways[way_count++] = (way){"streaming stores", move_streaming, false};
        ways[way_count++] = (way){"streaming stores, fetching", move_streaming, true};
    }
#endif
    double best = 0;
    for (size_t i = 0; i < way_count; i++) {
        current = ways[i];
        double rate = rate_on_every_cpu(move_rows, strtod(argv[1], NULL) / (double)way_count);
        if (rate > best) {
            best = rate;
            best_name = current.name;
        }
    }
    printf("{\"samples_per_second\": %.0f, \"note\": \"%s\"}\n", best, best_name);
    return 0;
}
