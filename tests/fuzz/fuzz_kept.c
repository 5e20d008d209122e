/* Everything that opening and decoding load from the disk cache. The data stays as it is, and the
 * input is a list of changes to the blobs, which are made after their checksums have passed. */
#include "harness.h"

#include "base/memory.h"
#include "base/util.h"

#include <pinfeed/pinfeed.h>

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Enough for each kind of blob to be kept. */
enum { SAMPLES = 256, MEMBER_BYTES = 8 << 10, HOLE_BYTES = 16 << 20, MOST_BLOBS = 32 };
enum { STRUCTURE_BYTES = 4800 };

typedef struct __attribute__((packed)) change {
    uint8_t blob, how;
    uint32_t place;
    uint8_t value;
} change;

static struct {
    pf_cache_key key;
    pf_bytes bytes;
} blobs[MOST_BLOBS];
static size_t blob_count, change_count;
static const change *changes;
static char folder[] = "/tmp/pinfeed-fuzz-XXXXXX", tar_path[64];

static void insist(bool condition) {
    if (!condition)
        abort();
}

/* The linker sends the library's calls here. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
bool __wrap_pf_disk_cache_get(pf_disk_cache *cache, pf_cache_key key, pf_bytes *blob);
bool __wrap_pf_disk_cache_put(pf_disk_cache *cache, pf_cache_key key, const void *bytes,
                              size_t size);
bool __wrap_pf_disk_cache_claim(pf_disk_cache *cache, pf_cache_key key, pf_cache_claim *claim);
bool __real_pf_disk_cache_claim(pf_disk_cache *cache, pf_cache_key key, pf_cache_claim *claim);

bool __wrap_pf_disk_cache_claim(pf_disk_cache *cache, pf_cache_key key, pf_cache_claim *claim) {
    (void)cache;
    return __real_pf_disk_cache_claim(NULL, key, claim);
}

bool __wrap_pf_disk_cache_put(pf_disk_cache *cache, pf_cache_key key, const void *bytes,
                              size_t size) {
    if (!cache || changes)
        return false;
    insist(blob_count < MOST_BLOBS && pf_bytes_append(&blobs[blob_count].bytes, bytes, size));
    blobs[blob_count++].key = key;
    return true;
}

bool __wrap_pf_disk_cache_get(pf_disk_cache *cache, pf_cache_key key, pf_bytes *blob) {
    size_t at = 0;
    while (at < blob_count && memcmp(&key, &blobs[at].key, sizeof key) != 0)
        at++;
    blob->size = 0;
    if (!cache || at == blob_count)
        return false;
    size_t size = blobs[at].bytes.size;
    uint8_t *bytes = pf_duplicate(blobs[at].bytes.data, size, 1);
    for (size_t i = 0; i < change_count && size; i++) {
        const change *one = &changes[i];
        if (one->blob % blob_count != at)
            continue;
        /* A blob's structure is mostly near its start. */
        size_t place = one->place % (one->how & 0x80 ? size : PF_MIN(size, STRUCTURE_BYTES));
        if (one->how % 16 == 0)
            size = place;
        else if (one->how % 2)
            bytes[place] = one->value;
        else
            bytes[place] += (uint8_t)(one->value % 5 - 2);
    }
    /* A block of its own size, so that a sanitizer sees any step past its end. */
    free(blob->data);
    *blob = (pf_bytes){pf_duplicate(bytes, size, 1), size, size};
    free(bytes);
    return true;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void add_member(FILE *tar, const char *name, const void *content, size_t size,
                       size_t claimed) {
    char header[512] = {0};
    snprintf(header, 100, "%s", name);
    snprintf(header + 124, 12, "%011zo", claimed & 0xffffffff);
    memcpy(header + 148, "        0", 10);
    memcpy(header + 257, "ustar", 6);
    unsigned sum = 0;
    for (size_t i = 0; i < sizeof header; i++)
        sum += (uint8_t)header[i];
    snprintf(header + 148, 8, "%06o", sum & 0777777);
    fwrite(header, 1, sizeof header, tar);
    fwrite(content, 1, size, tar);
    fseek(tar, (long)(pf_round_up(claimed, 512) - size), SEEK_CUR);
}

static size_t read_seed(const char *path, uint8_t *bytes) {
    FILE *file = fopen(path, "rb");
    insist(file);
    size_t size = fread(bytes, 1, MEMBER_BYTES, file);
    fclose(file);
    return size;
}

static void write_tar(void) {
    static uint8_t jpeg[MEMBER_BYTES], wav[MEMBER_BYTES];
    static const char npy[] =
        "\x93NUMPY\1\0\x36\0{'descr':'|u1','fortran_order':False,'shape':(2,3)}  \n123456";
    size_t jpeg_size = read_seed(CORPUS "/jpeg/420-q30.jpg", jpeg);
    size_t wav_size = read_seed(CORPUS "/sound/a.wav", wav);
    FILE *tar = fopen(tar_path, "wb");
    insist(tar);
    for (int sample = 0; sample < SAMPLES; sample++) {
        const struct {
            const char *suffix;
            const void *content;
            size_t size, claimed;
        } members[] = {{"jpg", jpeg, jpeg_size, MEMBER_BYTES},
                       {"wav", wav, wav_size, wav_size},
                       {"class", sample % 2 ? "cat" : "dog", 3, 3},
                       {"txt", "text", 4, 4},
                       {"npy", npy, sizeof npy - 1, sizeof npy - 1}};
        for (size_t i = 0; i < PF_COUNT(members); i++) {
            char name[32];
            snprintf(name, sizeof name, "%d.%s", sample, members[i].suffix);
            add_member(tar, name, members[i].content, members[i].size, members[i].claimed);
        }
    }
    add_member(tar, ".hole", "", 0, HOLE_BYTES);
    fwrite((char[1024]){0}, 1, 1024, tar);
    insist(fclose(tar) == 0);
}

static void remove_tar(void) {
    unlink(tar_path);
    rmdir(folder);
}

/* Only a loader has a budget for checkpoints. */
static void read_batches(pinfeed_source *source, int count) {
    pinfeed_loader *loader;
    if (pinfeed_loader_create(source,
                              PINFEED_LOADER_OPTIONS(.batch_size = 4, .device = "host",
                                                     .prefetch = 1, .workers = PINFEED_WORKERS_NONE,
                                                     .memory_budget = 16 << 20),
                              &loader, NULL) != PINFEED_OK)
        return;
    for (pinfeed_batch *batch; count-- && pinfeed_loader_next(loader, &batch, NULL) == PINFEED_OK;)
        pinfeed_batch_release(batch);
    pinfeed_loader_destroy(loader);
}

static bool open_and_read(bool as_sound, int batches) {
    pinfeed_settings *settings;
    pinfeed_source *source;
    insist(!pinfeed_settings_create(&settings, NULL) &&
           !pinfeed_settings_set(settings, "cache_dir", folder, NULL) &&
           !pinfeed_settings_set(settings, as_sound ? "prefer_audio" : "tar_text",
                                 as_sound ? "true" : "txt", NULL));
    pinfeed_status status =
        pinfeed_source_open_with((const char *[]){tar_path}, 1, settings, &source, NULL);
    pinfeed_settings_destroy(settings);
    if (status != PINFEED_OK)
        return status == PINFEED_ERROR_UNSUPPORTED;
    read_batches(source, batches);
    fuzz_source(source);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!*tar_path) {
        insist(mkdtemp(folder));
        snprintf(tar_path, sizeof tar_path, "%s/shard.tar", folder);
        atexit(remove_tar);
        write_tar();
        /* A file has no version until the clock has ticked. */
        while (!blob_count)
            insist(!usleep(20000) && open_and_read(false, SAMPLES));
        insist(open_and_read(true, 1));
    }
    if (size) {
        changes = (const change *)(data + 1);
        change_count = (size - 1) / sizeof *changes;
        open_and_read(*data % 4 == 0, 1);
    }
    return 0;
}
