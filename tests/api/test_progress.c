/* A long open reports its progress, and ends when the callback says so. */
#include "support/check.h"

#include <stdio.h>
#include <time.h>

enum { IMAGES = 1000, SLOW_STEP = 500 };

/* "slow://images" is a folder of images of one pixel. One entry, and one image, take long. */
static struct { int listed, opened, sessions; } slow;

static void pass_time(int step) {
    if (step == SLOW_STEP)
        nanosleep(&(struct timespec){.tv_nsec = 110000000}, NULL);
}

static pinfeed_status connect_slow(void *user, const pinfeed_settings *settings, void **session,
                                   pinfeed_error *problem) {
    (void)user, (void)settings, (void)session, (void)problem;
    slow.listed = slow.opened = 0;
    slow.sessions++;
    return PINFEED_OK;
}

static void disconnect_slow(void *session) {
    (void)session;
    slow.sessions--;
}

static pinfeed_status stat_path(void *session, const char *path, pinfeed_path_info *info,
                                pinfeed_error *problem) {
    (void)session, (void)problem;
    info->kind = PINFEED_PATH_FOLDER;
    return strcmp(path, "slow://images") ? PINFEED_ERROR_DATA : PINFEED_OK;
}

static pinfeed_status list_folder(void *session, const char *folder, pinfeed_visit_entry *visit,
                                  void *listing, pinfeed_error *problem) {
    (void)session, (void)folder;
    pinfeed_status status = PINFEED_OK;
    for (slow.listed = 0; slow.listed < IMAGES && status == PINFEED_OK;) {
        char name[32];
        snprintf(name, sizeof name, "%d.png", slow.listed);
        pass_time(++slow.listed);
        status = visit(listing, name, &(pinfeed_path_info){.kind = PINFEED_PATH_FILE}, problem);
    }
    return status;
}

static pinfeed_status open_file(pinfeed_stored_file *file, pinfeed_error *problem) {
    static const char png[] =
        "\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1\0\0\0\1\x08\0\0\0\0:~\x9bU"
        "\0\0\0\nIDATx\x9c\x63`\0\0\0\2\0\1H\xaf\xa4q\0\0\0\0IEND\xae\x42`\x82";
    (void)problem;
    pass_time(++slow.opened);
    file->data = png;
    file->size = sizeof png - 1;
    return PINFEED_OK;
}

static int register_storage(void **state) {
    (void)state;
    return pinfeed_storage_register(
        PINFEED_STORAGE(.scheme = "slow", .connect = connect_slow, .disconnect = disconnect_slow,
                        .stat = stat_path, .list = list_folder, .open = open_file),
        NULL);
}

typedef struct watcher {
    const char *cancel_at; /* a task, or NULL */
    uint64_t listed, measured, total;
} watcher;

static bool watch(void *user, const pinfeed_progress *progress) {
    watcher *self = user;
    bool lists = !strcmp(progress->task, "listing");
    if (progress->done < SLOW_STEP) /* only on a busy machine */
        return true;
    assert_string_equal(progress->path, "slow://images");
    *(lists ? &self->listed : &self->measured) = progress->done;
    self->total = progress->total;
    return !self->cancel_at || strcmp(progress->task, self->cancel_at) != 0;
}

static pinfeed_status open_watched(watcher *self) {
    pinfeed_settings *settings;
    pinfeed_source *source;
    assert_ok(pinfeed_settings_create(&settings, &error));
    assert_ok(pinfeed_settings_set(settings, "on_error", "skip", &error));
    pinfeed_settings_on_progress(settings, watch, self);
    pinfeed_status status =
        pinfeed_source_open_with((const char *[]){"slow://images"}, 1, settings, &source, &error);
    assert_int_equal(pinfeed_source_length(source), status == PINFEED_OK ? IMAGES : 0);
    pinfeed_source_release(source);
    pinfeed_settings_destroy(settings);
    assert_int_equal(slow.sessions, 0);
    return status;
}

TEST(a_listing_is_cancelled) {
    watcher self = {.cancel_at = "listing"};
    assert_fails(open_watched(&self), PINFEED_CANCELLED, "cancelled");
    assert_int_equal(slow.listed, SLOW_STEP);
    assert_int_equal(self.listed, SLOW_STEP);
    assert_int_equal(slow.opened, 0);
}

TEST(each_task_is_reported_and_a_cancelled_scan_skips_no_image) {
    watcher self = {0};
    pinfeed_status status = open_watched(&self);
    if (status == PINFEED_ERROR_UNSUPPORTED) /* built without PNG */
        skip();
    assert_ok(status);
    assert_in_range(self.listed, SLOW_STEP, IMAGES);
    assert_in_range(self.measured, SLOW_STEP, IMAGES);
    assert_int_equal(self.total, IMAGES);

    self.cancel_at = "measuring images";
    assert_fails(open_watched(&self), PINFEED_CANCELLED, "cancelled");
    assert_int_equal(slow.opened, SLOW_STEP);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_listing_is_cancelled),
        cmocka_unit_test(each_task_is_reported_and_a_cancelled_scan_skips_no_image),
    };
    return cmocka_run_group_tests(tests, register_storage, NULL);
}
