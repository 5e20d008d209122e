/* Choosing and binding CPUs, with no topology file. */
#include "support/check.h"

#include "topology/placement.h"

#include <pthread.h>
#include <stdio.h>

static pf_cpus range(uint32_t first, uint32_t last) {
    pf_cpus cpus = {0};
    for (uint32_t cpu = first; cpu <= last; cpu++)
        pf_cpus_add(&cpus, cpu);
    return cpus;
}

/* Two sockets of four cores, where CPUs n and n + 8 share a core. The device is on the second. */
static pf_cpu_plan plan_for(pf_cpu_limits limits, pf_placement_request request) {
    static pf_machine machine;
    machine = (pf_machine){
        .all = range(0, 15), .package = 1, .memory_node = 1, .peer_count = 1, .neighbour_count = 1};
    for (uint32_t i = 0; i < 16; i++) {
        machine.order[i] = (uint16_t)(i / 2 + i % 2 * 8);
        machine.caches.bytes[i] = 40 << 20;
        machine.caches.owner[i] = i & 4;
        if (i >= 8)
            pf_cpus_add(&machine.near, machine.order[i]);
    }
    pf_cpu_plan plan;
    pf_plan_cpus(&machine, &limits, &request, &plan);
    return plan;
}

#define LIMITS(first, last, ...) ((pf_cpu_limits){.allowed = range(first, last), __VA_ARGS__})
#define REQUEST(...) ((pf_placement_request){.bind = true, __VA_ARGS__})

#define assert_plan(made, expected_cpus, expected_workers, expected_note)                          \
    do {                                                                                           \
        pf_cpu_plan plan = (made);                                                                 \
        assert_string_equal(plan.locality.cpus, expected_cpus);                                    \
        assert_int_equal(plan.workers, expected_workers);                                          \
        assert_non_null(strstr(plan.locality.note, expected_note));                                \
        assert_int_equal(!plan.locality.note[0], !(expected_note)[0]);                             \
    } while (0)

TEST(takes_the_near_cpus_that_are_allowed) {
    assert_plan(plan_for(LIMITS(0, 15, ), REQUEST()), "4-7,12-15", 8, "");
    assert_plan(plan_for(LIMITS(0, 5, ), REQUEST()), "4-5", 2, "");
    assert_plan(plan_for(LIMITS(0, 2, ), REQUEST()), "0-2", 3, "not allowed");
    assert_plan(plan_for(LIMITS(0, 15, ), (pf_placement_request){0}), "0-15", 16, "binding is off");
}

TEST(workers_follow_the_quota_unless_given) {
    assert_plan(plan_for(LIMITS(0, 15, .quota = 3), REQUEST()), "4-7,12-15", 3, "");
    assert_plan(plan_for(LIMITS(0, 15, .quota = 3), REQUEST(.workers = 9)), "4-7,12-15", 9, "");
    assert_plan(plan_for(LIMITS(0, 15, .quota = 1), REQUEST(.local_size = 2)), "4-5,12-13", 1, "");
}

TEST(local_ranks_get_whole_cores_of_their_own) {
    static const char *const expected[] = {"4,12", "5,13", "6,14", "7,15"};
    for (uint32_t rank = 0; rank < 4; rank++)
        assert_plan(plan_for(LIMITS(0, 15, ), REQUEST(.local_rank = rank, .local_size = 4)),
                    expected[rank], 2, "");
    assert_plan(
        plan_for(LIMITS(4, 7, .already_shared = true), REQUEST(.local_rank = 1, .local_size = 4)),
        "4-7", 4, "");
}

TEST(more_ranks_than_cpus_share_evenly) {
    static const char *const expected[] = {"20", "20", "21", "21"};
    for (uint32_t rank = 0; rank < 4; rank++)
        assert_plan(plan_for(LIMITS(20, 21, ), REQUEST(.local_rank = rank, .local_size = 4)),
                    expected[rank], 1, "not allowed");
}

TEST(ranks_divide_a_cache_and_a_few_threads_get_only_part_of_a_large_one) {
    assert_int_equal(plan_for(LIMITS(4, 5, ), REQUEST()).cache_bytes, 40 << 20);
    assert_int_equal(plan_for(LIMITS(4, 5, ), REQUEST(.local_size = 2)).cache_bytes, 20 << 20);
    assert_int_equal(
        plan_for(LIMITS(4, 5, .already_shared = true), REQUEST(.local_size = 4)).cache_bytes,
        10 << 20);
    assert_int_equal(plan_for(LIMITS(4, 5, ), REQUEST(.workers = 1)).cache_bytes, 32 << 20);
}

TEST(a_long_list_of_cpus_is_cut_visibly) {
    pf_cpus cpus = {0};
    for (uint32_t cpu = 1; cpu < PF_MAX_CPUS; cpu += 2)
        pf_cpus_add(&cpus, cpu);
    char text[32];
    pf_cpus_format(&cpus, text, sizeof text);
    assert_string_equal(text, "1,3,5,7,9,11,13,15,...");
    cpus = range(8190, 8191);
    pf_cpus_format(&cpus, text, sizeof text);
    assert_string_equal(text, "8190-8191");
}

static pf_placement *create(pf_placement_request request) {
    pf_placement *placement;
    assert_ok(pf_placement_create(&request, &placement, &error));
    return placement;
}

TEST(an_unknown_address_uses_what_is_allowed_and_loads_no_driver) {
    pf_cpus allowed = pf_cpus_allowed(0);
    pf_placement *placement = create(REQUEST(.pci_address = "", .local_size = 1));
    assert_int_equal(pf_placement_locality(placement)->cpu_count, pf_cpus_count(&allowed));
    assert_int_equal(pf_placement_locality(placement)->memory_node, -1);
    assert_non_null(strstr(pf_placement_locality(placement)->note, "no PCI address"));
    assert_in_range(pf_placement_workers(placement), 1, pf_cpus_count(&allowed));
    assert_false(pf_placement_binds(placement));
    pf_placement_destroy(placement);

    FILE *maps = fopen("/proc/self/maps", "r");
    require(maps);
    for (char line[1024]; fgets(line, sizeof line, maps);)
        assert_null(strstr(line, "libOpenCL"));
    fclose(maps);
}

static pf_cpus bound_to;

static void *bind_and_look(void *placement) {
    bound_to = pf_placement_bind_thread(placement) ? pf_cpus_allowed(0) : (pf_cpus){0};
    return NULL;
}

TEST(a_second_loader_avoids_the_first_and_only_our_thread_is_bound) {
    pf_cpus allowed = pf_cpus_allowed(0);
    if (pf_cpus_count(&allowed) < 2)
        skip();
    pf_placement_request request = REQUEST(.pci_address = "", .local_size = 1, .workers = 1);
    pf_placement *first = create(request), *second = create(request);
    assert_false(pf_placement_binds(first));
    assert_true(pf_placement_binds(second));

    pthread_t thread;
    require(pthread_create(&thread, NULL, bind_and_look, second) == 0);
    pthread_join(thread, NULL);
    assert_int_equal(pf_cpus_count(&bound_to), pf_cpus_count(&allowed) - 1);
    pf_cpus own = pf_cpus_allowed(0);
    assert_memory_equal(&own, &allowed, sizeof own);

    pf_placement_destroy(first);
    pf_placement_destroy(second);
    pf_placement *alone = create(request);
    assert_false(pf_placement_binds(alone));
    pf_placement_destroy(alone);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(takes_the_near_cpus_that_are_allowed),
        cmocka_unit_test(workers_follow_the_quota_unless_given),
        cmocka_unit_test(local_ranks_get_whole_cores_of_their_own),
        cmocka_unit_test(more_ranks_than_cpus_share_evenly),
        cmocka_unit_test(ranks_divide_a_cache_and_a_few_threads_get_only_part_of_a_large_one),
        cmocka_unit_test(a_long_list_of_cpus_is_cut_visibly),
        cmocka_unit_test(an_unknown_address_uses_what_is_allowed_and_loads_no_driver),
        cmocka_unit_test(a_second_loader_avoids_the_first_and_only_our_thread_is_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
