/* The disk cache's own files. The input is a list of injuries to them, after which each read must
 * miss or give what was written, and writing again must mend them. */
#include "harness.h"

#include "storage/disk_cache.h"

#include <pinfeed/cache.h>

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { SIZE = 4 * PF_PAGE + 100, VERSION = 7, MOST_INJURIES = 32, REACH = 2 * SIZE };
enum { OVERWRITE, RESIZE, MOVE_PAGE, SWAP_IN, INJURY_KINDS };

typedef struct __attribute__((packed)) injury {
    uint8_t file, kind, value;
    uint16_t place;
} injury;

static char folder[] = "/tmp/pinfeed-fuzz-XXXXXX";
static pinfeed_settings *settings;
static pf_disk_cache *cache;
static uint8_t content[SIZE];

static void insist(bool condition) {
    if (!condition)
        abort();
}

static void remove_folder(void) {
    pinfeed_cache_info info = {.struct_size = sizeof info};
    insist(!pinfeed_cache_clear(settings, &info, NULL) && !rmdir(info.folder) && !rmdir(folder));
}

static void set_up(void) {
    insist(mkdtemp(folder) && !pinfeed_settings_create(&settings, NULL) &&
           !pinfeed_settings_set(settings, "cache_dir", folder, NULL) &&
           !pinfeed_settings_set(settings, "cache_size", "1M", NULL) &&
           !pf_disk_cache_open(settings, &cache, NULL));
    atexit(remove_folder);
    for (size_t i = 0; i < SIZE; i++)
        content[i] = (uint8_t)(i % 251);
}

static pf_paged_file paged(void) {
    return (pf_paged_file){cache, pf_key_of("pages"), SIZE};
}

static void write_entries(void) {
    pf_paged_file file = paged();
    insist(pf_disk_cache_put(cache, pf_key_of("blob"), content, SIZE) &&
           pf_disk_cache_put_file(cache, pf_key_of("file"), content + 1, SIZE - 1, VERSION) &&
           pf_paged_file_write(&file, pf_pages_of(0, SIZE), content));
}

static bool holds(const pf_bytes *got, size_t start) {
    return got->size == SIZE - start && !memcmp(got->data, content + start, got->size);
}

/* Whether nothing was missed. */
static bool read_entries(void) {
    pf_bytes got = {0};
    uint64_t version;
    bool has_blob = pf_disk_cache_get(cache, pf_key_of("blob"), &got);
    insist(!has_blob || holds(&got, 0));
    bool has_file = pf_disk_cache_get_file(cache, pf_key_of("file"), &got, &version);
    insist(!has_file || (holds(&got, 1) && version == VERSION));
    free(got.data);

    pf_paged_file file = paged();
    pf_page_set found;
    bool has_pages = pf_paged_file_find(&file, pf_pages_of(0, SIZE), pf_pages_of(0, SIZE), &found);
    for (size_t start = 0; start < SIZE; start += 700) {
        uint8_t bytes[3 * PF_PAGE];
        size_t size = PF_MIN(SIZE - start, PF_MIN(2 * start + 1, sizeof bytes));
        bool is_read = pf_paged_file_read(&file, start, bytes, size);
        insist(!is_read || !memcmp(bytes, content + start, size));
        has_pages &= is_read;
    }
    return has_blob && has_file && has_pages;
}

static void injure(const glob_t *files, injury one) {
    int file = open(files->gl_pathv[one.file % files->gl_pathc], O_RDWR | O_CLOEXEC);
    int other = open(files->gl_pathv[one.value % files->gl_pathc], O_RDONLY | O_CLOEXEC);
    off_t place = one.place % REACH;
    char bytes[REACH];
    ssize_t size;
    switch (one.kind % INJURY_KINDS) {
    case OVERWRITE: insist(pwrite(file, &one.value, 1, place) == 1); break;
    case RESIZE: insist(!ftruncate(file, place)); break;
    case MOVE_PAGE:
        size = pread(file, bytes, PF_PAGE, (off_t)(one.value % 8) * PF_PAGE);
        insist(size >= 0 && pwrite(file, bytes, (size_t)size, place - place % PF_PAGE) == size);
        break;
    default:
        size = read(other, bytes, sizeof bytes);
        insist(size >= 0 && write(file, bytes, (size_t)size) == size && !ftruncate(file, size));
    }
    close(file);
    close(other);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!cache)
        set_up();
    insist(!pinfeed_cache_clear(settings, NULL, NULL));
    write_entries();
    char pattern[sizeof folder + 4];
    glob_t files;
    snprintf(pattern, sizeof pattern, "%s/*/*", folder);
    insist(!glob(pattern, 0, NULL, &files));
    for (size_t i = 0; i < PF_MIN(size / sizeof(injury), MOST_INJURIES); i++)
        injure(&files, ((const injury *)data)[i]);
    globfree(&files);
    read_entries();
    write_entries();
    insist(read_entries());
    return 0;
}
