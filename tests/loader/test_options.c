/* Options that are refused, structs of other sizes, and launchers' environments. */
#include "fixture.h"

#include <pinfeed/backend.h>

#include <math.h>

static void expect_refusal(const pinfeed_loader_options *options, pinfeed_status status,
                           const char *text) {
    pinfeed_source *source = array_source(3);
    pinfeed_loader *loader;
    assert_fails(pinfeed_loader_create(source, options, &loader, &error), status, text);
    assert_null(loader);
    assert_int_equal(pinfeed_loader_create(source, options, &loader, NULL), status);
    pinfeed_source_release(source);
}

#define MALFORMED(text, ...)                                                                       \
    expect_refusal(PINFEED_LOADER_OPTIONS(__VA_ARGS__), PINFEED_ERROR_ARGUMENT, text)
#define UNFIT(text, ...)                                                                           \
    expect_refusal(PINFEED_LOADER_OPTIONS(__VA_ARGS__), PINFEED_ERROR_DATA, text)

TEST(malformed_options_are_refused_without_a_driver) {
    MALFORMED("keep, drop or pad", .last_batch = 9);
    MALFORMED("workers", .workers = -2);
    MALFORMED("pinning", .transfer = PINFEED_TRANSFER_ZERO_COPY, .pin_memory = PINFEED_OFF);
    MALFORMED("world size of 2", .ranks = PINFEED_RANKS(.rank = 2, .world_size = 2));
    MALFORMED("opened_device", .outputs = PINFEED_OUTPUT(.field = "x"));
    MALFORMED("add `shuffle`", .sampler = PINFEED_SAMPLER(.block_size = 4));
    MALFORMED("fraction",
              .sampler = PINFEED_SAMPLER(.split = PINFEED_SPLIT_TRAIN, .validation_fraction = NAN));
    MALFORMED("two transforms", .transforms = (pinfeed_transform[]){normalising, normalising},
              .transform_count = 2);
}

TEST(options_that_do_not_fit_the_data_are_refused) {
    UNFIT("has \"x\", \"y\"", .transforms = PINFEED_TRANSFORM(.field = "z"));
    UNFIT("one integer", .sampler = PINFEED_SAMPLER(.balance = "x"));
    UNFIT("index -1", .sampler = PINFEED_SAMPLER(.indices = (int64_t[]){-1}, .index_count = 1));
    UNFIT("2 weights for 3",
          .sampler = PINFEED_SAMPLER(.weights = (double[]){1, 1}, .weight_count = 2));
    UNFIT("sample 1",
          .sampler = PINFEED_SAMPLER(.weights = (double[]){1, -1, 1}, .weight_count = 3));
    UNFIT("sum to 0",
          .sampler = PINFEED_SAMPLER(.weights = (double[]){0, 0, 0}, .weight_count = 3));
    UNFIT("empty",
          .sampler = PINFEED_SAMPLER(.split = PINFEED_SPLIT_TRAIN, .validation_fraction = 0.01));
}

TEST(options_may_be_shorter_or_longer_than_the_librarys) {
    struct {
        pinfeed_loader_options known;
        uint64_t newer;
    } grown = {{.struct_size = sizeof grown, .batch_size = 2}, 0};
    pinfeed_loader_destroy(make_loader(array_source(3), &grown.known));
    grown.newer = 1;
    expect_refusal(&grown.known, PINFEED_ERROR_UNSUPPORTED, "upgrade");

    grown.known.struct_size = offsetof(pinfeed_loader_options, seed);
    grown.known.last_batch = 9;
    pinfeed_loader *loader = make_loader(array_source(3), &grown.known);
    assert_int_equal(pinfeed_loader_get_info(loader)->epoch_batches, 2);
    pinfeed_loader_destroy(loader);
    grown.known.struct_size = 0;
    expect_refusal(&grown.known, PINFEED_ERROR_ARGUMENT, "struct_size");
}

/* `variables` is a list such as "A=1 B=2", and becomes the whole environment. */
static pinfeed_status launch(const char *variables, pinfeed_ranks *ranks) {
    static char text[256];
    char *rest;
    clearenv();
    strncpy(text, variables, sizeof text - 1);
    for (char *variable = strtok_r(text, " ", &rest); variable;
         variable = strtok_r(NULL, " ", &rest))
        putenv(variable);
    *ranks = (pinfeed_ranks){.struct_size = sizeof *ranks};
    return pinfeed_ranks_from_launcher(ranks, &error);
}

TEST(ranks_come_from_each_launcher) {
    const struct {
        const char *variables;
        uint32_t expected[4];
    } cases[] = {
        {"", {0, 1, 0, 1}},
        {"RANK=5 WORLD_SIZE=8 LOCAL_RANK=1 LOCAL_WORLD_SIZE=4 SLURM_PROCID=1 SLURM_NTASKS=2",
         {5, 8, 1, 4}},
        {"OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_SIZE=4 OMPI_COMM_WORLD_LOCAL_RANK=1 "
         "OMPI_COMM_WORLD_LOCAL_SIZE=2",
         {3, 4, 1, 2}},
        {"PMI_RANK=2 PMI_SIZE=6 MPI_LOCALRANKID=2 MPI_LOCALNRANKS=3", {2, 6, 2, 3}},
        {"PMI_RANK=2 PMI_SIZE=6 SLURM_LOCALID=0 SLURM_TASKS_PER_NODE=2(x3)", {2, 6, 0, 2}},
        {"SLURM_PROCID=7 SLURM_NTASKS=9 SLURM_LOCALID=1 SLURM_NODEID=3 "
         "SLURM_TASKS_PER_NODE=2(x3),3",
         {7, 9, 1, 3}},
        {"SLURM_PROCID=1 SLURM_NTASKS=9 SLURM_STEP_NUM_TASKS=2 SLURM_STEP_ID=0 ENVIRONMENT=BATCH",
         {1, 2, 0, 1}},
        {"WORLD_SIZE=2 NODE_RANK=0 LOCAL_RANK=1 SLURM_PROCID=0 SLURM_NTASKS=1", {1, 2, 1, 2}},
        {"WORLD_SIZE=8 NODE_RANK=1 LOCAL_RANK=2 LOCAL_WORLD_SIZE=4", {6, 8, 2, 4}},
        {"WORLD_SIZE=4 NODE_RANK=1 LOCAL_RANK=0 SLURM_PROCID=2 SLURM_NTASKS=4", {2, 4, 0, 1}},
        {"PALS_RANKID=5 WORLD_SIZE=8 PALS_LOCAL_RANKID=1 PALS_LOCAL_SIZE=4", {5, 8, 1, 4}},
        {"PALS_RANKID=5 PMI_RANK=5 PMI_SIZE=8 PALS_LOCAL_RANKID=1 PALS_LOCAL_SIZE=4", {5, 8, 1, 4}},
        {"WORLD_SIZE=1 SLURM_NTASKS=9", {0, 1, 0, 1}},
        {"SLURM_PROCID=0 SLURM_NTASKS=9 SLURM_STEP_ID=-5 ENVIRONMENT=BATCH", {0, 1, 0, 1}},
        {"SLURM_PROCID=0 SLURM_NTASKS=9 SLURM_STEPID=4294967291", {0, 1, 0, 1}},
        {"SLURM_PROCID=0 SLURM_NTASKS=9 ENVIRONMENT=BATCH", {0, 1, 0, 1}}};
    pinfeed_ranks ranks;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_ok(launch(cases[i].variables, &ranks));
        uint32_t found[] = {ranks.rank, ranks.world_size, ranks.local_rank, ranks.local_size};
        assert_memory_equal(found, cases[i].expected, sizeof found);
    }
    assert_fails(launch("RANK=1", &ranks), PINFEED_ERROR_ARGUMENT, "WORLD_SIZE is not");
    const char *const incomplete[][2] = {
        {"WORLD_SIZE=2", "set RANK"},
        {"WORLD_SIZE=2 LOCAL_RANK=1", "set RANK"},
        {"WORLD_SIZE=4 SLURM_PROCID=1 SLURM_NTASKS=2", "set RANK"},
        {"OMPI_COMM_WORLD_SIZE=2", "set OMPI_COMM_WORLD_RANK"},
        {"PALS_RANKID=1", "WORLD_SIZE is not"},
        {"WORLD_SIZE=4 NODE_RANK=1 LOCAL_RANK=0", "LOCAL_WORLD_SIZE"},
        {"WORLD_SIZE=4 NODE_RANK=2 LOCAL_RANK=0 LOCAL_WORLD_SIZE=2", "too large"}};
    for (size_t i = 0; i < sizeof incomplete / sizeof *incomplete; i++)
        assert_fails(launch(incomplete[i][0], &ranks), PINFEED_ERROR_ARGUMENT, incomplete[i][1]);
    assert_fails(launch("RANK=one WORLD_SIZE=2", &ranks), PINFEED_ERROR_ARGUMENT, "\"one\"");
    assert_fails(launch("RANK=2 WORLD_SIZE=2", &ranks), PINFEED_ERROR_ARGUMENT, "below");
}

static void count_warning(void *count, pinfeed_notice kind, const char *message) {
    *(int *)count += kind == PINFEED_NOTICE_WARNING && strstr(message, "not sharded");
}

TEST(only_an_unsharded_loader_under_a_launcher_is_warned) {
    pinfeed_ranks ranks;
    assert_ok(launch("RANK=1 WORLD_SIZE=2", &ranks));
    for (int sharded = 0; sharded <= 1; sharded++) {
        int warnings = 0;
        pinfeed_loader *loader = make_loader(
            array_source(4),
            PINFEED_LOADER_OPTIONS(.device = "host", .ranks = sharded ? &ranks : NULL,
                                   .on_notice = count_warning, .notice_user = &warnings));
        assert_int_equal(run_epoch(loader, NULL, 0), sharded ? 2 : 4);
        assert_int_equal(warnings, !sharded);
        pinfeed_loader_destroy(loader);
    }
}

static int offers;

static pinfeed_status count_offer(void *device, const pinfeed_plan *plan, void **prepared,
                                  pinfeed_error *refusal) {
    (void)device, (void)plan, (void)prepared, (void)refusal;
    offers++;
    return PINFEED_ERROR_UNSUPPORTED;
}

static pinfeed_status never_run(void *device, void *queue, void *prepared,
                                const pinfeed_plan_run *run, void **done, pinfeed_error *failure) {
    (void)device, (void)queue, (void)prepared, (void)run, (void)done, (void)failure;
    return PINFEED_ERROR_DEVICE;
}

/* "x" widens, and "y" narrows. */
TEST(a_backend_is_offered_only_the_integer_plans_that_it_asks_for) {
    pinfeed_backend table = *pinfeed_backend_find("host");
    table.prepare_plan = count_offer;
    table.run_plan = never_run;
    table.destroy_plan = table.free_buffer;
    const pinfeed_transform both[] = {*PINFEED_TRANSFORM(.field = "x", .dtype = PINFEED_INT64),
                                      *PINFEED_TRANSFORM(.field = "y", .dtype = PINFEED_INT32)};
    for (int widens = 0; widens <= 1; widens++) {
        pinfeed_backend_device about = {.struct_size = sizeof about,
                                        .type = PINFEED_DEVICE_ACCELERATOR,
                                        .flags = widens ? PINFEED_BACKEND_WIDENS : 0};
        void *handle;
        pinfeed_device *device;
        assert_ok(table.open_device(0, &handle, &error));
        assert_ok(pinfeed_device_adopt(&table, 0, &about, handle, &device, &error));
        pinfeed_loader *loader = make_loader(
            array_source(4), PINFEED_LOADER_OPTIONS(.opened_device = device, .transforms = both,
                                                    .transform_count = 2));
        pinfeed_batch_release(next_batch(loader));
        assert_int_equal(offers, widens);
        pinfeed_loader_destroy(loader);
        pinfeed_device_release(device);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_backend_is_offered_only_the_integer_plans_that_it_asks_for),
        cmocka_unit_test(malformed_options_are_refused_without_a_driver),
        cmocka_unit_test(options_that_do_not_fit_the_data_are_refused),
        cmocka_unit_test(options_may_be_shorter_or_longer_than_the_librarys),
        cmocka_unit_test(ranks_come_from_each_launcher),
        cmocka_unit_test(only_an_unsharded_loader_under_a_launcher_is_warned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
