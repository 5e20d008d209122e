/* A remote storage's bytes arrive right, once, and many at a time, whatever else goes on. */
#include "base/thread.h"
#include "storage/fetch_pool.h"
#include "storage/file.h"

#include "../source/support.h"
#include "inject.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* "far://big" is a little more than some regions, and "far://N" has N bytes. */
enum { BIG = 12 * PF_REGION + 777, THREADS = 6 };

static struct {
    _Atomic uint64_t version, bytes, requests, waiting;
    atomic_bool is_held, fails;
} far;

static void nap(void) {
    nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
}

static uint8_t byte_at(uint64_t version, uint64_t offset) {
    return (uint8_t)((offset + version) * 0x9e3779b1u >> 20);
}

static pinfeed_status open_far(pinfeed_stored_file *file, pinfeed_error *problem) {
    (void)problem;
    file->size = !strcmp(file->path, "far://big") ? BIG : strtoull(file->path + 6, NULL, 10);
    file->version = far.version;
    return strcmp(file->path, "far://absent") ? PINFEED_OK : PINFEED_ERROR_DATA;
}

static pinfeed_status read_far(const pinfeed_stored_file *file, uint64_t offset, void *bytes,
                               size_t size, pinfeed_error *problem) {
    pinfeed_status status = far.fails || offset + size > file->size ? PINFEED_ERROR_IO : PINFEED_OK;
    far.waiting++;
    while (far.is_held && (status = pinfeed_storage_check_wait(problem)) == PINFEED_OK)
        nap();
    far.waiting--;
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)bytes)[i] = byte_at(file->version, offset + i);
    far.requests++;
    far.bytes += status == PINFEED_OK ? size : 0;
    return status;
}

static const pinfeed_storage far_storage = {.scheme = "far", .open = open_far, .read = read_far};

typedef struct session {
    pf_storage *storage;
    pf_file *big;
} session;

/* The pool then holds 8 MiB. */
static session connect_far(const char *cache_size, uint64_t version) {
    pinfeed_settings *settings;
    session self;
    far.version = version;
    far.bytes = far.requests = 0;
    assert_ok(pinfeed_settings_create(&settings, &error));
    assert_ok(pinfeed_settings_set(settings, "cache_dir", "cache", &error));
    assert_ok(pinfeed_settings_set(settings, "cache_size", cache_size, &error));
    assert_ok(pinfeed_settings_set(settings, "memory_budget", "1M", &error));
    assert_ok(pf_storage_connect(&far_storage, settings, &self.storage, &error));
    assert_ok(pf_file_open(self.storage, "far://big", PINFEED_IO_AUTO, &self.big, &error));
    pinfeed_settings_destroy(settings);
    return self;
}

static void disconnect(session self) {
    pf_file_release(self.big);
    pf_storage_release(self.storage);
}

static bool are_right(const uint8_t *bytes, uint64_t offset, size_t size) {
    uint64_t version = far.version;
    for (size_t i = 0; i < size; i++)
        if (bytes[i] != byte_at(version, offset + i))
            return false;
    return true;
}

static bool reads_right(pf_file *file, uint64_t offset, size_t size) {
    uint8_t *bytes = malloc(size + 1);
    bool is_right = bytes && pf_file_read(file, offset, bytes, size, &error) == PINFEED_OK &&
                    are_right(bytes, offset, size);
    free(bytes);
    return is_right;
}

static bool loads_right(pf_storage *storage, size_t size) {
    char path[32];
    snprintf(path, sizeof path, "far://%zu", size);
    pf_bytes room = {0};
    pf_encoded content;
    pf_storage_hint_load(storage, path);
    bool is_right =
        pf_storage_load(storage, path, SIZE_MAX, &room, &content, &error) == PINFEED_OK &&
        content.size == size && content.whole && are_right(content.bytes, 0, size);
    free(room.data);
    return is_right;
}

static void wait_for_requests(uint64_t count) {
    while (far.waiting < count)
        nap();
}

TEST(hints_become_requests_at_once_and_neighbours_share_one) {
    session self = connect_far("0", 1);
    far.is_held = true;
    for (uint64_t i = 0; i < 16; i++)
        pf_file_hint(self.big, i * 100000, 100);
    wait_for_requests(16); /* every thread is taken, so the next hints stay queued */
    for (uint64_t i = 0; i < 100; i++)
        pf_file_hint(self.big, 4 * PF_MIB + i * 37 % 100 * 5000, 4000);
    far.is_held = false;
    for (uint64_t i = 0; i < 100; i++)
        assert_true(reads_right(self.big, 4 * PF_MIB + i * 5000, 4000));
    disconnect(self);
    assert_int_equal(far.requests, 17);
}

TEST(short_reads_in_a_row_are_read_ahead_and_a_later_session_fetches_nothing) {
    for (int run = 0; run < 2; run++) {
        session self = connect_far("64M", 1);
        for (uint64_t offset = 0; offset < BIG; offset += 5000)
            assert_true(reads_right(self.big, offset, PF_MIN(5000, BIG - offset)));
        disconnect(self);
        assert_int_equal(far.bytes, run ? 0 : BIG);
        assert_in_range(far.requests, 0, 40);
    }
}

TEST(more_hints_than_the_pool_holds_are_fetched_once) {
    static const pf_hinter hinter;
    session self = connect_far("0", 1);
    pf_hint_as(&hinter);
    pf_file_hint(self.big, 0, BIG);
    while (far.bytes < 8 * PF_MIB)
        nap();
    for (int i = 0; i < 50; i++)
        nap();
    assert_int_equal(far.bytes, 8 * PF_MIB);
    for (uint64_t offset = 0; offset < BIG; offset += 65536)
        assert_true(reads_right(self.big, offset, PF_MIN(65536, BIG - offset)));
    pf_hint_as(NULL);
    disconnect(self);
    assert_int_equal(far.bytes, BIG);
}

TEST(another_version_is_never_served_from_the_disk) {
    for (uint64_t version = 0; version < 6; version++) {
        session self = connect_far("64M", version / 2);
        assert_true(reads_right(self.big, 0, 9000) && loads_right(self.storage, 3000));
        disconnect(self);
        assert_int_equal(far.bytes, version % 2 && version > 1 ? 0 : 9216 + 3000);
    }
}

TEST(a_whole_file_of_any_size_loads_and_a_failure_is_not_remembered) {
    session self = connect_far("64M", 1);
    assert_true(loads_right(self.storage, 0) && loads_right(self.storage, 3 * PF_MIB + 1));
    pf_bytes room = {0};
    pf_encoded content;
    pf_storage_hint_load(self.storage, "far://absent");
    assert_int_equal(pf_storage_load(self.storage, "far://absent", 9, &room, &content, &error),
                     PINFEED_ERROR_DATA);
    for (far.fails = true; far.fails; far.fails = false)
        assert_false(loads_right(self.storage, 50) || reads_right(self.big, 0, 3 * PF_MIB));
    assert_ok(pf_storage_load(self.storage, "far://50", 9, &room, &content, &error));
    assert_true(content.size == 9 && !content.whole && reads_right(self.big, 0, 100));
    free(room.data);
    disconnect(self);
}

TEST(waits_end_when_asked_to_and_closing_ends_the_requests) {
    session self = connect_far("0", 1);
    far.is_held = true;
    pf_file_hint(self.big, 0, BIG);
    wait_for_requests(8);
    atomic_bool stop = true;
    pf_end_waits_on(&stop);
    assert_fails(pf_file_read(self.big, 0, &(char){0}, 1, &error), PINFEED_ERROR_USAGE, "");
    pf_end_waits_on(NULL);
    disconnect(self);
    assert_int_equal(far.waiting, 0);
    far.is_held = false;
}

TEST(a_forked_child_reads_what_its_parent_was_fetching) {
    session self = connect_far("64M", 1);
    far.is_held = true;
    pf_file_hint(self.big, 0, BIG);
    wait_for_requests(8);
    pid_t child = fork();
    far.is_held = false;
    bool is_right = reads_right(self.big, 0, BIG);
    disconnect(self);
    if (!child)
        _exit(!is_right);
    int status;
    assert_true(is_right && waitpid(child, &status, 0) == child && status == 0);
}

/* As on a full disk, half of the bytes are written first. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
ssize_t __real_pwrite64(int descriptor, const void *bytes, size_t size, off_t offset);
ssize_t __wrap_pwrite64(int descriptor, const void *bytes, size_t size, off_t offset);
ssize_t __wrap_pwrite64(int descriptor, const void *bytes, size_t size, off_t offset) {
    bool fails = call_fails(ENOSPC);
    ssize_t written = __real_pwrite64(descriptor, bytes, fails ? size / 2 : size, offset);
    return fails ? -1 : written;
}
/* NOLINTEND(bugprone-reserved-identifier) */

static pinfeed_status read_a_little(pf_storage *storage, pf_file **file, pf_bytes *room) {
    static uint8_t bytes[40000];
    pf_encoded content;
    PF_TRY(pf_file_open(storage, "far://40000", PINFEED_IO_AUTO, file, &error));
    pf_file_hint(*file, 20000, 9000);
    pf_storage_hint_load(storage, "far://3000");
    PF_TRY(pf_file_read(*file, 0, bytes, sizeof bytes, &error));
    PF_TRY(pf_storage_load(storage, "far://3000", SIZE_MAX, room, &content, &error));
    assert_true(are_right(bytes, 0, sizeof bytes) && are_right(content.bytes, 0, 3000));
    return PINFEED_OK;
}

static int count_descriptors(void) {
    int count = 0;
    for (int descriptor = 0; descriptor < 64; descriptor++)
        count += fcntl(descriptor, F_GETFD) >= 0;
    return count;
}

/* Each version is read twice, so that the second session meets what the failure left behind. */
TEST(of_all_failures_only_a_lack_of_memory_reaches_a_reader) {
    pinfeed_settings *settings;
    assert_ok(pinfeed_settings_create(&settings, &error));
    assert_ok(pinfeed_settings_set(settings, "cache_dir", "cache", &error));
    assert_ok(pinfeed_settings_set(settings, "cache_size", "128K", &error));
    assert_ok(pinfeed_settings_set(settings, "memory_budget", "1M", &error));
    int descriptors = count_descriptors();
    bool goes_on = true;
    for (long round = 0; goes_on || round % 4; round++) {
        pf_storage *storage;
        pf_file *file = NULL;
        pf_bytes room = {0};
        far.version = (uint64_t)round / 2 + 1;
        inject_at(round / 4 + 1, round / 2 % 2);
        pinfeed_status status = pf_storage_connect(&far_storage, settings, &storage, &error);
        if (status == PINFEED_OK)
            status = read_a_little(storage, &file, &room);
        pf_file_release(file);
        pf_storage_release(storage);
        free(room.data);
        goes_on = was_injected() || (round % 4 && goes_on);
        inject_at(0, false);
        assert_true(status == PINFEED_OK || status == PINFEED_ERROR_MEMORY);
        assert_int_equal(count_descriptors(), descriptors);
    }
    pinfeed_settings_destroy(settings);
}

static void damage_the_cache(pf_random *random) {
    static pthread_mutex_t globbing = PTHREAD_MUTEX_INITIALIZER;
    glob_t found = {0};
    pthread_mutex_lock(&globbing);
    if (!glob("cache/*/*", 0, NULL, &found)) {
        const char *path = found.gl_pathv[pf_random_below(random, found.gl_pathc)];
        int descriptor = open(path, O_WRONLY);
        uint64_t size = (uint64_t)lseek(descriptor, 0, SEEK_END), how = pf_random_below(random, 8);
        off_t offset = (off_t)pf_random_below(random, size);
        for (int i = 0; how > 1 && i < 50 && pwrite(descriptor, "?", 1, offset) == 1; i++)
            offset = (off_t)pf_random_below(random, size);
        if ((how == 0 && unlink(path)) || (how == 1 && ftruncate(descriptor, offset)))
            nap();
        close(descriptor);
    }
    pthread_mutex_unlock(&globbing);
    globfree(&found);
}

static void *use_at_random(void *argument) {
    static _Atomic uint64_t seeds;
    const session *self = argument;
    pf_random random = {seeds++};
    pf_hinter hinter = {.reads_a_share = random.state % 3 == 0};
    pf_hint_as(random.state % 3 == 1 ? NULL : &hinter);
    bool is_right = true;
    for (int step = 0; step < 400 && is_right; step++) {
        uint64_t offset = pf_random_below(&random, BIG), choice = pf_random_below(&random, 32);
        size_t size = pf_random_below(&random, choice % 4 ? 5000 : 300000);
        size = PF_MIN(size, BIG - offset);
        if (choice < 12)
            pf_file_hint(self->big, offset, size);
        else if (choice < 26)
            is_right = reads_right(self->big, offset, size);
        else if (choice < 30)
            is_right = loads_right(self->storage, 1000 * pf_random_below(&random, 20));
        else if (choice < 31)
            damage_the_cache(&random);
        else
            pf_forget_hints(&hinter, step % 2);
    }
    pf_forget_hints(&hinter, true);
    return is_right ? argument : NULL;
}

TEST(threads_get_the_right_bytes_from_a_cache_that_is_being_damaged) {
    static const char *const sizes[] = {"64M", "64M", "2M", "0"};
    for (size_t round = 0; round < PF_COUNT(sizes); round++) {
        session both[] = {connect_far(sizes[round], 1), connect_far(sizes[round], 1)};
        pthread_t threads[THREADS];
        for (size_t i = 0; i < THREADS; i++)
            assert_ok(pf_thread_start(&threads[i], "user", use_at_random, &both[i % 2], &error));
        for (size_t i = 0; i < THREADS; i++) {
            void *result;
            pthread_join(threads[i], &result);
            assert_non_null(result);
        }
        disconnect(both[0]);
        disconnect(both[1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(hints_become_requests_at_once_and_neighbours_share_one),
        IN_FOLDER(short_reads_in_a_row_are_read_ahead_and_a_later_session_fetches_nothing),
        IN_FOLDER(more_hints_than_the_pool_holds_are_fetched_once),
        IN_FOLDER(another_version_is_never_served_from_the_disk),
        IN_FOLDER(a_whole_file_of_any_size_loads_and_a_failure_is_not_remembered),
        IN_FOLDER(waits_end_when_asked_to_and_closing_ends_the_requests),
        IN_FOLDER(of_all_failures_only_a_lack_of_memory_reaches_a_reader),
        IN_FOLDER(threads_get_the_right_bytes_from_a_cache_that_is_being_damaged),
    };
    const struct CMUnitTest forking[] = {
        IN_FOLDER(a_forked_child_reads_what_its_parent_was_fetching)};
    /* ThreadSanitizer and qemu-user cannot follow a child that starts threads. Before Clang 18,
     * ASan's allocator may stay locked in it. */
    bool may_fork = !dlsym(RTLD_DEFAULT, "__tsan_init") && !dlsym(RTLD_DEFAULT, "__asan_init") &&
                    !getenv("QEMU_SET_ENV");
    return cmocka_run_group_tests(tests, NULL, NULL) ||
           (may_fork && cmocka_run_group_tests(forking, NULL, NULL));
}
