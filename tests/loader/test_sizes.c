/* Every struct that carries its size, from programs built against older and newer headers. */
#include "fixture.h"

#include <pinfeed/backend.h>

/* Programs hold these values, and the ABI check sees only the types that functions mention. */
#define FROZEN(name, value) _Static_assert((name) == (value), #name " was released")
/* NOLINTBEGIN(misc-redundant-expression) */
FROZEN(PINFEED_MAX_DIMS, 16);
FROZEN(PINFEED_FOREVER, -1);
FROZEN(PINFEED_LENGTH_UNKNOWN, -1);
FROZEN(PINFEED_WORKERS_NONE, -1);
FROZEN(PINFEED_STATE_MAX_BYTES, 1024);
FROZEN(PINFEED_BACKEND_UNIFIED_MEMORY, 1);
FROZEN(PINFEED_BACKEND_COHERENT, 2);
FROZEN(PINFEED_BACKEND_DEFERS_FREE, 4);
FROZEN(PINFEED_BACKEND_WIDENS, 8);
FROZEN(sizeof(pinfeed_row_extent), 16);
FROZEN(offsetof(pinfeed_row_extent, height), 8);
FROZEN(offsetof(pinfeed_row_extent, width), 12);
/* NOLINTEND(misc-redundant-expression) */

enum { ROOM = 1024, GROWTH = 16, JUNK = 0xA5 };

static pinfeed_source *source;
static pinfeed_loader *loader;
static pinfeed_device *host;

static pinfeed_status try_loader(const pinfeed_loader_options *options) {
    pinfeed_loader *made;
    pinfeed_status status = pinfeed_loader_create(source, options, &made, &error);
    pinfeed_loader_destroy(made);
    return status;
}

static pinfeed_status try_sampler(const void *given) {
    return try_loader(PINFEED_LOADER_OPTIONS(.sampler = given));
}

static pinfeed_status try_ranks(const void *given) {
    return try_loader(PINFEED_LOADER_OPTIONS(.ranks = given));
}

static pinfeed_status try_options(const void *given) {
    return try_loader(given);
}

static pinfeed_status try_transforms(const void *given) {
    return try_loader(PINFEED_LOADER_OPTIONS(.transforms = given, .transform_count = 2));
}

static pinfeed_status try_outputs(const void *given) {
    return try_loader(PINFEED_LOADER_OPTIONS(.batch_size = 1, .opened_device = host,
                                             .outputs = given, .output_count = 2));
}

static pinfeed_status try_state(const void *given) {
    return pinfeed_loader_set_state(loader, given, &error);
}

static pinfeed_status try_encoding(const void *given) {
    char bytes[PINFEED_STATE_MAX_BYTES];
    size_t size;
    return pinfeed_state_encode(given, bytes, sizeof bytes, &size, &error);
}

/* Options are read first, so a missing file shows that they were accepted. */
static pinfeed_status try_opening(const void *given) {
    pinfeed_source *made;
    pinfeed_status status = pinfeed_source_open("/nonexistent", given, &made, &error);
    return status == PINFEED_ERROR_IO ? PINFEED_OK : status;
}

static pinfeed_status try_images(const void *given) {
    return try_opening(PINFEED_SOURCE_OPTIONS(.images = given));
}

static pinfeed_status try_cells(const void *given) {
    return try_opening(PINFEED_SOURCE_OPTIONS(.cells = given));
}

static pinfeed_status try_arrays(const void *given) {
    pinfeed_source *made;
    pinfeed_status status = pinfeed_source_from_arrays(given, 2, &made, &error);
    pinfeed_source_release(made);
    return status;
}

static pinfeed_status try_callbacks(const void *given) {
    pinfeed_source *made;
    pinfeed_status status = pinfeed_source_from_callbacks(given, &made, &error);
    pinfeed_source_release(made);
    return status;
}

static pinfeed_status end_stream(void *user, pinfeed_row *rows, pinfeed_error *cause) {
    (void)user, (void)rows, (void)cause;
    return PINFEED_END;
}

static pinfeed_status try_fields(const void *given) {
    return try_callbacks(PINFEED_CALLBACKS(.fields = given, .field_count = 2, .next = end_stream));
}

/* Lays the elements out as a program would whose struct has `size` bytes. */
static void lay_out(uint8_t *room, const void *elements, size_t count, uint32_t size) {
    uint32_t ours = *(const uint32_t *)elements;
    memset(room, JUNK, ROOM);
    memset(room, 0, count * size);
    for (size_t i = 0; i < count; i++) {
        memcpy(room + i * size, (const char *)elements + i * ours, size < ours ? size : ours);
        memcpy(room + i * size, &size, sizeof size);
    }
}

/* The elements set nothing past their first `older` bytes. */
static void check_input(pinfeed_status (*use)(const void *), const void *elements, size_t count,
                        uint32_t older) {
    _Alignas(8) uint8_t room[ROOM];
    lay_out(room, elements, count, older);
    assert_ok(use(room));
    uint32_t newer = *(const uint32_t *)elements + GROWTH;
    lay_out(room, elements, count, newer);
    assert_ok(use(room));
    room[count * newer - 1] = 1;
    assert_fails(use(room), PINFEED_ERROR_UNSUPPORTED, "upgrade");
}

TEST(options_of_any_size_are_read) {
    check_input(try_options, PINFEED_LOADER_OPTIONS(.batch_size = 2), 1, 8);
    check_input(try_sampler, PINFEED_SAMPLER(.split = PINFEED_SPLIT_NONE), 1, 8);
    check_input(try_ranks, PINFEED_RANKS(.rank = 0), 1, 8);
    check_input(try_opening, PINFEED_SOURCE_OPTIONS(.io = PINFEED_IO_READ), 1, 8);
    check_input(try_images, PINFEED_IMAGE_OPTIONS(.resize = 8), 1, 8);
    check_input(try_cells, PINFEED_CELL_OPTIONS(.join_vars = PINFEED_JOIN_VARS_INNER), 1, 8);
    check_input(try_callbacks,
                PINFEED_CALLBACKS(.fields = &PINFEED_FIELD(.name = "x", .dtype = PINFEED_INT8),
                                  .field_count = 1, .next = end_stream),
                1, offsetof(pinfeed_callbacks, restart));
    pinfeed_state saved = {.struct_size = sizeof saved};
    assert_ok(pinfeed_loader_get_state(loader, &saved, &error));
    check_input(try_state, &saved, 1, sizeof saved);
    check_input(try_encoding, &saved, 1, sizeof saved);
}

TEST(arrays_are_read_with_the_programs_stride) {
    pinfeed_transform transforms[] = {*PINFEED_TRANSFORM(.field = "x"),
                                      *PINFEED_TRANSFORM(.field = "y")};
    check_input(try_transforms, transforms, 2, offsetof(pinfeed_transform, mean));

    pinfeed_field fields[] = {PINFEED_FIELD(.name = "x", .dtype = PINFEED_INT8),
                              PINFEED_FIELD(.name = "y", .dtype = PINFEED_INT8)};
    check_input(try_fields, fields, 2, offsetof(pinfeed_field, shape));

    pinfeed_array arrays[2] = {
        PINFEED_ARRAY(.name = "x", .dtype = PINFEED_INT8, .data = "ab", .ndim = 1, .shape = {2})};
    arrays[1] = arrays[0];
    arrays[1].name = "y";
    check_input(try_arrays, arrays, 2, offsetof(pinfeed_array, strides));

    pinfeed_buffer *buffers[4];
    for (size_t i = 0; i < 4; i++)
        assert_ok(pinfeed_buffer_create(host, ROW_BYTES, &buffers[i], &error));
    pinfeed_output outputs[] = {
        *PINFEED_OUTPUT(.field = "x", .buffers = buffers, .buffer_count = 2),
        *PINFEED_OUTPUT(.field = "y", .buffers = buffers + 2, .buffer_count = 2)};
    check_input(try_outputs, outputs, 2, sizeof outputs[0]);
    for (size_t i = 0; i < 4; i++)
        pinfeed_buffer_release(buffers[i]);
}

static pinfeed_status fill_stats(void *out) {
    return pinfeed_loader_get_stats(loader, out, &error);
}

static pinfeed_status fill_state(void *out) {
    return pinfeed_loader_get_state(loader, out, &error);
}

static pinfeed_status fill_ranks(void *out) {
    return pinfeed_ranks_from_launcher(out, &error);
}

static pinfeed_status fill_locality(void *out) {
    return pinfeed_device_locate(pinfeed_device_get_info(host), NULL, out, &error);
}

static void check_output(pinfeed_status (*fill)(void *), uint32_t ours) {
    const uint32_t sizes[] = {ours, 16, ours + GROWTH};
    _Alignas(8) uint8_t rooms[3][ROOM];
    memset(rooms, JUNK, sizeof rooms);
    for (size_t i = 0; i < 3; i++) {
        memcpy(rooms[i], &sizes[i], sizeof sizes[i]);
        assert_ok(fill(rooms[i]));
        assert_memory_equal(rooms[i], &sizes[i], sizeof sizes[i]);
        for (size_t at = sizeof sizes[i]; at < ROOM; at++)
            assert_int_equal(rooms[i][at], at >= sizes[i] ? JUNK : at >= ours ? 0 : rooms[0][at]);
    }
}

TEST(results_fill_exactly_the_programs_size) {
    check_output(fill_stats, sizeof(pinfeed_stats));
    check_output(fill_state, sizeof(pinfeed_state));
    check_output(fill_ranks, sizeof(pinfeed_ranks));
    check_output(fill_locality, sizeof(pinfeed_locality));
}

int main(void) {
    source = array_source(3);
    if (pinfeed_device_open("host", &host, NULL) != PINFEED_OK ||
        pinfeed_loader_create(source, NULL, &loader, NULL) != PINFEED_OK)
        return EXIT_FAILURE;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_of_any_size_are_read),
        cmocka_unit_test(arrays_are_read_with_the_programs_stride),
        cmocka_unit_test(results_fill_exactly_the_programs_size),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    pinfeed_loader_destroy(loader);
    pinfeed_source_release(source);
    pinfeed_device_release(host);
    return failures;
}
