/* The disk cache gives what was put, or nothing. */
#include "storage/disk_cache.h"

#include "support.h"

#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static pf_disk_cache *open_cache(const char *size) {
    pinfeed_settings *settings;
    pf_disk_cache *cache;
    assert_ok(pinfeed_settings_create(&settings, &error));
    assert_ok(pinfeed_settings_set(settings, "cache_dir", "cache", &error));
    assert_ok(pinfeed_settings_set(settings, "cache_size", size, &error));
    assert_ok(pf_disk_cache_open(settings, &cache, &error));
    pinfeed_settings_destroy(settings);
    return cache;
}

static pf_cache_key key_of(uint64_t number) {
    return pf_key_with_number(pf_key_of("test"), number);
}

static bool holds(pf_disk_cache *cache, uint64_t number, const char *text) {
    pf_bytes blob = {0};
    bool found = pf_disk_cache_get(cache, key_of(number), &blob);
    if (found) {
        assert_int_equal(blob.size, strlen(text));
        assert_true(!blob.size || !memcmp(blob.data, text, blob.size));
    }
    free(blob.data);
    return found;
}

static bool put(pf_disk_cache *cache, uint64_t number, const char *text) {
    return pf_disk_cache_put(cache, key_of(number), text, strlen(text));
}

static glob_t find_entries(void) {
    glob_t found = {0};
    glob("cache/*/*.?", 0, NULL, &found);
    return found;
}

static uint64_t bytes_on_disk(void) {
    glob_t found = find_entries();
    uint64_t bytes = 0;
    struct stat facts;
    for (size_t i = 0; i < found.gl_pathc; i++)
        bytes += stat(found.gl_pathv[i], &facts) ? 0 : (uint64_t)facts.st_blocks * 512;
    globfree(&found);
    return bytes;
}

TEST(a_blob_comes_back_and_a_miss_makes_no_folder) {
    pf_disk_cache *cache = open_cache("1M"), *other = open_cache("1M");
    assert_false(holds(cache, 1, ""));
    assert_int_equal(access("cache", F_OK), -1);
    assert_true(put(cache, 1, "old") && put(cache, 1, "one") && put(cache, 2, ""));
    assert_true(holds(other, 1, "one") && holds(other, 2, ""));
    assert_false(holds(other, 3, ""));
    pf_disk_cache_release(cache);
    pf_disk_cache_release(other);
    assert_null(open_cache("0"));
    assert_false(put(NULL, 1, "one") || holds(NULL, 1, ""));
}

TEST(a_damaged_or_misplaced_blob_is_a_miss) {
    pf_disk_cache *cache = open_cache("1M");
    assert_true(put(cache, 1, "one") && put(cache, 2, "two"));
    glob_t found = find_entries();
    assert_int_equal(rename(found.gl_pathv[0], found.gl_pathv[1]), 0);
    assert_false(holds(cache, 1, "one") || holds(cache, 2, "two"));
    for (off_t size = 0; size < 24; size++) {
        assert_true(put(cache, 1, "one") && put(cache, 2, "two"));
        assert_int_equal(truncate(found.gl_pathv[0], size) | truncate(found.gl_pathv[1], size), 0);
        assert_int_equal(holds(cache, 1, "one") + holds(cache, 2, "two"), size == 19 ? 2 : 0);
    }
    globfree(&found);
    pf_disk_cache_release(cache);
}

TEST(blobs_stay_within_the_limit) {
    pf_disk_cache *cache = open_cache("64K");
    for (uint64_t i = 0; i < 100; i++) {
        assert_true(put(cache, i, "text") && holds(cache, i, "text"));
        assert_true(bytes_on_disk() <= 65536);
    }
    assert_true(bytes_on_disk() >= 32768);
    pf_disk_cache_release(cache);
}

TEST(a_claim_has_one_holder) {
    pf_disk_cache *cache = open_cache("1M");
    pf_cache_claim first, second;
    assert_true(pf_disk_cache_claim(cache, key_of(1), &first));
    assert_false(pf_disk_cache_claim(cache, key_of(1), &second));
    assert_true(put(cache, 1, "one") && pf_disk_cache_claim(cache, key_of(2), &second));
    pf_disk_cache_end_claim(&first);
    pf_disk_cache_end_claim(&second);
    assert_true(pf_disk_cache_claim(cache, key_of(1), &second));
    pf_disk_cache_end_claim(&second);
    pf_disk_cache_release(cache);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(a_blob_comes_back_and_a_miss_makes_no_folder),
        IN_FOLDER(a_damaged_or_misplaced_blob_is_a_miss),
        IN_FOLDER(blobs_stay_within_the_limit),
        IN_FOLDER(a_claim_has_one_holder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
