/* When hwtop looks again for hardware that it has not found. */
#include "base/clock.h"
#include "test/support/check.h"
#include "test/support/rig.h"
#include "worker/supervisor.h"

static int probes;

static enum source_state find_nothing(const struct driver_context *context, struct error *why)
{
    (void)context;
    probes++;
    return refuse(why, SOURCE_ABSENT, "no fan");
}

static bool probes_at(struct worker *worker, uint64_t second)
{
    const int before = probes;
    worker_tend(worker, second * NS_PER_S);
    return probes > before;
}

static void it_looks_ever_less_often_until_the_demand_changes(void **state)
{
    static const struct driver driver = {.name = "fan", .probe = find_nothing};
    struct rig *rig = rig_new(NULL);
    struct supervisor supervisor = {.shared = {.model = &rig->model, .settings = &rig->settings},
                                    .count = 1};
    struct worker worker = {.shared = &supervisor.shared,
                            .source = rig_add_source(rig, "fan", "node"),
                            .driver = &driver,
                            .child = NO_CHILD};
    (void)state;
    supervisor.workers[0] = &worker;
    for (uint64_t second = 0; second < 100; second++)
        assert_int_equal(probes_at(&worker, second), second == 0 || second == 5 || second == 15 ||
                                                         second == 35 || second == 65 ||
                                                         second == 95);
    supervisor_configure(&supervisor);
    for (uint64_t second = 100; second < 110; second++)
        assert_int_equal(probes_at(&worker, second), second == 100 || second == 105);
    rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_looks_ever_less_often_until_the_demand_changes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
