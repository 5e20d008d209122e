#include "support.h"

#include "storage/mapping.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

extern const pinfeed_storage pf_local_storage;

static pinfeed_status open_local(const char *path, pinfeed_io io, pf_file **out,
                                 pinfeed_error *problem) {
    pf_storage *storage;
    PF_TRY(pf_storage_connect(&pf_local_storage, NULL, &storage, problem));
    pinfeed_status status = pf_file_open(storage, path, io, out, problem);
    pf_storage_release(storage);
    return status;
}

TEST(slices_read_alike_in_both_modes) {
    write_file("file", "__123456789_", 12);
    for (pinfeed_io io = PINFEED_IO_MAP; io <= PINFEED_IO_READ; io++) {
        pf_file *file, *slice;
        assert_ok(open_local("file", io, &file, &error));
        assert_ok(pf_file_slice(file, 2, 9, "file:digits", &slice, &error));
        pf_file_release(file);
        assert_int_equal(pf_file_data(slice) != NULL, io == PINFEED_IO_MAP);
        char bytes[4] = "";
        assert_ok(pf_file_read(slice, 6, bytes, 3, &error));
        assert_string_equal(bytes, "789");
        assert_fails(pf_file_read(slice, 7, bytes, 3, &error), PINFEED_ERROR_DATA,
                     "file:digits is truncated");
        assert_fails(pf_file_read(slice, UINT64_MAX, bytes, 2, &error), PINFEED_ERROR_DATA,
                     "truncated");
        pf_file_release(slice);
    }
}

TEST(only_regular_files_open) {
    pf_file *file;
    require(mkfifo("fifo", 0600) == 0);
    assert_fails(open_local("fifo", PINFEED_IO_AUTO, &file, &error), PINFEED_ERROR_IO, "a pipe");
    assert_fails(open_local("/dev/zero", PINFEED_IO_AUTO, &file, &error), PINFEED_ERROR_IO,
                 "a device");
    assert_fails(open_local("none", PINFEED_IO_AUTO, &file, &error), PINFEED_ERROR_IO, "No such");
}

TEST(a_file_with_a_descriptor_survives_deletion_but_not_truncation) {
    write_file("file", "abcdef", 6);
    pf_file *file;
    char byte;
    assert_ok(open_local("file", PINFEED_IO_READ, &file, &error));
    require(truncate("file", 3) == 0 && unlink("file") == 0);
    assert_ok(pf_file_read(file, 2, &byte, 1, &error));
    assert_int_equal(byte, 'c');
    assert_fails(pf_file_read(file, 4, &byte, 1, &error), PINFEED_ERROR_IO, "file was truncated");
    pf_file_release(file);
}

TEST(files_past_the_descriptor_limit_are_reopened_and_checked) {
    enum { COUNT = 100 };
    struct rlimit before;
    require(getrlimit(RLIMIT_NOFILE, &before) == 0);
    require(setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, before.rlim_max}) == 0);
    write_file("file", "a", 1);
    pf_file *files[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        assert_ok(open_local("file", PINFEED_IO_READ, &files[i], &error));
    require(mkdir("elsewhere", 0700) == 0 && chdir("elsewhere") == 0);
    char byte;
    for (size_t i = 0; i < COUNT; i++)
        assert_ok(pf_file_read(files[i], 0, &byte, 1, &error));

    write_file("new", "b", 1);
    require(rename("new", "../file") == 0);
    assert_ok(pf_file_read(files[0], 0, &byte, 1, &error));
    assert_int_equal(byte, 'a');
    assert_fails(pf_file_read(files[COUNT - 1], 0, &byte, 1, &error), PINFEED_ERROR_IO, "replaced");
    require(unlink("../file") == 0);
    assert_fails(pf_file_read(files[COUNT - 1], 0, &byte, 1, &error), PINFEED_ERROR_IO, "No such");
    for (size_t i = 0; i < COUNT; i++)
        pf_file_release(files[i]);
    require(setrlimit(RLIMIT_NOFILE, &before) == 0);
}

TEST(read_ahead_merges_only_neighbours) {
    pf_file *file;
    assert_ok(pf_file_borrow("memory", "", 0, &file, &error));
    pf_hints ahead = {.file = file};
    pf_hints_add(&ahead, 10000, 100);
    pf_hints_add(&ahead, 10200, 100);
    pf_hints_add(&ahead, 9000, 100);
    assert_true(ahead.start == 9000 && ahead.end == 10300);
    pf_hints_add(&ahead, 90000, 100);
    assert_true(ahead.start == 90000 && ahead.end == 90100);
    pf_file_release(file);
}

static bool wants_huge_pages(const void *mapping) {
    char start[32], line[512];
    snprintf(start, sizeof start, "%" PRIxPTR "-", (uintptr_t)mapping);
    FILE *maps = fopen("/proc/self/smaps", "r");
    require(maps != NULL);
    bool found = false;
    while (fgets(line, sizeof line, maps) && !(found && strncmp(line, "VmFlags:", 8) == 0))
        found |= strncmp(line, start, strlen(start)) == 0;
    fclose(maps);
    return found && strstr(line, " hg");
}

static bool loads_in_pieces(const pf_file *file) {
    return wants_huge_pages(pf_file_data(file));
}

/* A kernel may lack them, and an emulator ignores the advice. */
static bool has_huge_pages(void) {
    void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    bool has = madvise(page, 1, MADV_HUGEPAGE) == 0 && wants_huge_pages(page);
    munmap(page, 1);
    return has;
}

static pf_file *map_zeros(const char *name, off_t mebibytes) {
    pf_file *file;
    write_file(name, "", 0);
    require(truncate(name, mebibytes << 20) == 0);
    assert_ok(open_local(name, PINFEED_IO_MAP, &file, &error));
    return file;
}

TEST(a_file_that_fits_loads_in_pieces_once_its_rows_have_cost_enough) {
    if (!has_huge_pages() || !pf_mapping_has_pieces())
        skip();
    pf_file *files[] = {map_zeros("small", 15), map_zeros("large", 2049), map_zeros("fits", 16)};
    for (int ask = 0; ask < 5000; ask++) {
        pf_file_expect(files[2], 1000, 1000);
        pf_file_hint(files[0], 1000, 1000);
        pf_file_hint(files[1], 1000, 1000);
        assert_false(ask % 50 == 0 && (loads_in_pieces(files[0]) || loads_in_pieces(files[1])));
    }
    for (int ask = 0; ask < 200; ask++) {
        assert_int_equal(loads_in_pieces(files[2]), ask >= 32 && ask < 32 + 63);
        pf_file_hint(files[2], 1000, 1000);
    }
    for (size_t i = 0; i < 3; i++)
        pf_file_release(files[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(slices_read_alike_in_both_modes),
        IN_FOLDER(only_regular_files_open),
        IN_FOLDER(a_file_that_fits_loads_in_pieces_once_its_rows_have_cost_enough),
        IN_FOLDER(a_file_with_a_descriptor_survives_deletion_but_not_truncation),
        IN_FOLDER(files_past_the_descriptor_limit_are_reopened_and_checked),
        cmocka_unit_test(read_ahead_merges_only_neighbours),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
