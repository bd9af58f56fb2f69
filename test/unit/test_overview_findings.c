/* The whole node's verdicts: every demo phase, the job's placement and a site's expectations. */
#include "backends/sim/sim.h"
#include "backends/sim/vfs.h"
#include "base/text.h"
#include "table/roster.h"
#include "test/support/node_tree.h"

#define JOB "/sys/fs/cgroup/system.slice/slurmstepd.scope/job_88123"

static struct rig *rig;

static int stop(void **state)
{
    (void)state;
    if (rig != NULL)
        rig_free(rig);
    rig = NULL;
    return 0;
}

static void start(const char *node, const char *phase, const char *assignments)
{
    char all[256];
    text_format(all, sizeof all, "demo.phase=%s %s", phase, assignments);
    stop(NULL);
    rig = rig_demo(node, text_trim(all));
}

static void run(int seconds)
{
    for (int i = 0; i < seconds; i++)
        rig_tick(rig, 1);
}

/* "NODE: rule rule", each rule once. */
static const char *raised(const char *node)
{
    static char text[512];
    const struct table *findings = rig_table(rig, "finding");
    text_format(text, sizeof text, "%s:", node);
    for (size_t i = 0; i < findings->count; i++)
        if (!text_ends_with(text, row_text(findings->rows[i], "rule")))
            text_append(text, sizeof text, " %s", row_text(findings->rows[i], "rule"));
    return text;
}

static const char *state_of(const char *area)
{
    return row_text(rig_row(rig, "area", area), "state");
}

static void the_healthy_phase_raises_nothing(void **state)
{
    (void)state;
    for (const struct sim_node *node = sim_nodes; node->name != NULL; node++) {
        start(node->name, "streaming", "findings.raise_after=0");
        for (int second = 0; second < 30; second++) {
            run(1);
            assert_string_equal(raised(node->name), sim_text("%s:", node->name));
        }
        for (size_t area = 0; area < roster()->area_count; area++)
            assert_string_equal(state_of(roster()->areas[area]->name), "fine");
    }
}

static void check_subjects_are_rows(void)
{
    const struct table *findings = rig_table(rig, "finding");
    for (size_t i = 0; i < findings->count; i++) {
        struct place place = {0};
        assert_true(findings->spec->jump(findings->rows[i], &place));
        assert_non_null(rig_table(rig, place.table));
        if (place.row[0] != '\0')
            rig_row(rig, row_text(findings->rows[i], "table"),
                    row_text(findings->rows[i], "subject"));
        assert_non_null(rig_table(rig, place.table));
        if (place.row[0] != '\0')
            rig_row(rig, place.table, place.row);
    }
}

static void each_troubled_phase_raises_its_own_finding(void **state)
{
    (void)state;
    static const struct {
        const char *phase;
        const char *area;
        const char *rule;
    } troubles[] = {
        {"remote-memory", "memory", "remote_share"}, {"hot-cha", "memory", "hot_cha"},
        {"congestion", "fabric", "_congestion"},     {"throttled-gpu", "gpu", "gpu_throttled"},
        {"link-down", "pcie", "link_degraded"},
    };
    for (const struct sim_node *node = sim_nodes; node->name != NULL; node++)
        for (size_t i = 0; i < COUNT_OF(troubles); i++) {
            /* An EPYC has no CHAs to be hot. */
            if (node->cpu == SIM_EPYC_ZEN4 && text_equal(troubles[i].phase, "hot-cha"))
                continue;
            start(node->name, troubles[i].phase, "");
            run(10);
            assert_contains(raised(node->name), troubles[i].rule);
            for (size_t area = 0; area < roster()->area_count; area++)
                if (!text_equal(state_of(roster()->areas[area]->name),
                                text_equal(roster()->areas[area]->name, troubles[i].area)
                                    ? "suspect"
                                    : "fine"))
                    fail_msg("in %s, %s is %s; %s", troubles[i].phase, roster()->areas[area]->name,
                             state_of(roster()->areas[area]->name), raised(node->name));
            check_subjects_are_rows();
        }
}

static void a_job_on_the_other_socket_is_far_from_gpus_and_nic(void **state)
{
    (void)state;
    start("xc", "streaming", "");
    sim_file("52-103", JOB "/cpuset.cpus.effective");
    run(8);
    assert_contains(finding_text(rig, "job_far_from_gpu"),
                    "Job 88123 runs on NUMA node 1, far from its gpu0 on node 0");
    assert_contains(finding_text(rig, "job_far_from_nic"), "on node 0");
    /* Two of the four GPUs, and the NIC. */
    assert_int_equal(rig_table(rig, "finding")->count, 3);
    check_subjects_are_rows();

    /* The same nodes as parts of one socket. */
    start("xc", "streaming", "");
    sim_file("52-103", JOB "/cpuset.cpus.effective");
    sim_file("12 10", "/sys/devices/system/node/node1/distance");
    run(8);
    assert_string_equal(raised("xc"), "xc:");
}

/* The job runs on the first socket, whose ports are down. */
static void start_far_from_ports(bool ports_are_idle)
{
    const unsigned count = sim_nodes[1].nic_count;
    start(sim_nodes[1].name, "streaming", "");
    sim_file("0-3", JOB "/cpuset.cpus.effective");
    for (unsigned nic = 0; nic < count; nic++) {
        if (nic < count / 2)
            sim_file("1: DOWN", "/sys/class/infiniband/mlx5_%u/ports/1/state", nic);
        for (size_t way = 0; ports_are_idle && way < 2; way++)
            sim_file("7", "/sys/class/infiniband/mlx5_%u/ports/1/counters/port_%s_data", nic,
                     way == 0 ? "xmit" : "rcv");
    }
}

static void a_job_that_sends_nothing_is_far_from_no_port(void **state)
{
    (void)state;
    start_far_from_ports(false);
    run(6);
    assert_non_null(rig_finding(rig, "job_far_from_nic"));

    start_far_from_ports(true);
    run(6);
    assert_null(rig_finding(rig, "job_far_from_nic"));

    /* The traffic is another job's, since this one sleeps. */
    start_far_from_ports(false);
    sim_file("usage_usec 7", JOB "/cpu.stat");
    run(6);
    assert_null(rig_finding(rig, "job_far_from_nic"));

    /* Or it computes, but holds no adapter. */
    start_far_from_ports(false);
    for (unsigned rank = 0; rank < sim_nodes[1].gpu_count; rank++)
        sim_symlink("/dev/null", "/proc/%u/fd/4", SIM_FIRST_RANK_PID + rank);
    run(6);
    assert_null(rig_finding(rig, "job_far_from_nic"));
}

static void one_near_port_is_enough(void **state)
{
    (void)state;
    start("epyc", "streaming", "");
    sim_file("0-3", JOB "/cpuset.cpus.effective");
    run(8);
    assert_non_null(rig_finding(rig, "job_far_from_gpu"));
    assert_null(rig_finding(rig, "job_far_from_nic"));
}

static void one_rank_may_be_bound_far_from_its_gpu(void **state)
{
    (void)state;
    start("xc", "streaming", "");
    sim_file("Name:\trank\nCpus_allowed_list:\t0-3", "/proc/%d/status", SIM_FIRST_RANK_PID + 3);
    run(8);
    assert_contains(finding_text(rig, "job_far_from_gpu"),
                    "Process 41203 runs on NUMA node 0, far from its gpu3 on node 1");
    assert_int_equal(rig_table(rig, "finding")->count, 1);
}

static void a_node_that_meets_expectations_raises_nothing(void **state)
{
    (void)state;
    start("xc", "streaming",
          "expect.gpus=4 expect.gpu_width=16 expect.gpu_speed_gts=16 expect.nic_width=16 "
          "expect.nic_speed_gts=8 expect.ports_up=1");
    run(8);
    assert_string_equal(raised("xc"), "xc:");
}

static void each_unmet_expectation_is_named(void **state)
{
    (void)state;
    static const struct {
        const char *node;
        const char *phase;
        const char *setting;
        const char *rule;
        const char *words;
    } cases[] = {
        {"xc", "streaming", "expect.gpus=8", "expected_gpus", "4 found, 8 expected"},
        {"xc", "streaming", "expect.ports_up=2", "expected_ports", "1 up, 2 expected"},
        {"xc", "link-down", "expect.gpu_width=16", "expected_link_width", "gpu1 is x4"},
        {"xc", "streaming", "expect.gpu_speed_gts=32", "expected_link_speed", "at 16 GT/s"},
        {"epyc", "streaming", "expect.nic_width=32", "expected_link_width", "cxi0 is x16"},
        {"epyc", "streaming", "expect.nic_speed_gts=32", "expected_link_speed", "cxi0"},
        {"epyc", "streaming", "expect.port_gbps=400", "expected_port_rate", "at 200 Gb/s"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        start(cases[i].node, cases[i].phase, cases[i].setting);
        run(8);
        assert_contains(finding_text(rig, cases[i].rule), cases[i].words);
    }
}

static void missing_hardware_is_not_fine_and_may_be_expected(void **state)
{
    const struct tree *tree = tree_new("gpu", "expect.gpus=1");
    rig_tick(tree->rig, 1);
    assert_string_equal(tree_text(tree, "area", "gpu", "state"), "suspect");
    assert_string_equal(tree_text(tree, "area", "fabric", "state"), "not measurable");
    assert_string_equal(tree_text(tree, "finding", "expected_gpus:", "severity"), "critical");
    tree_teardown(state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(the_healthy_phase_raises_nothing, stop),
        cmocka_unit_test_teardown(each_troubled_phase_raises_its_own_finding, stop),
        cmocka_unit_test_teardown(a_job_on_the_other_socket_is_far_from_gpus_and_nic, stop),
        cmocka_unit_test_teardown(a_job_that_sends_nothing_is_far_from_no_port, stop),
        cmocka_unit_test_teardown(one_near_port_is_enough, stop),
        cmocka_unit_test_teardown(one_rank_may_be_bound_far_from_its_gpu, stop),
        cmocka_unit_test_teardown(a_node_that_meets_expectations_raises_nothing, stop),
        cmocka_unit_test_teardown(each_unmet_expectation_is_named, stop),
        tree_test(missing_hardware_is_not_fine_and_may_be_expected),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
