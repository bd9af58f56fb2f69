/* Finding a job in each layout of cgroups, and where its pages lie. */
#include <limits.h>
#include <unistd.h>

#include "base/text.h"
#include "os/machine.h"
#include "test/support/node_tree.h"

#define SCOPE "sys/fs/cgroup/system.slice/slurmstepd.scope"
#define JOB SCOPE "/job_77"
#define V1(controller) "sys/fs/cgroup/" controller "/slurm/uid_1000/job_77"

static void add_process(const struct tree *tree, int pid, const char *name, const char *cpus)
{
    char status[128];
    text_format(status, sizeof status, "Name:\t%s\nCpus_allowed:\tff\nCpus_allowed_list:\t%s", name,
                cpus);
    tree_put(tree, status, "proc/%d/status", pid);
    tree_put_process(tree, &(struct fake_process){.pid = pid, .name = name});
}

static struct tree *two_sockets(const char *assignments)
{
    struct tree *tree = tree_new("node", assignments);
    rig_add_backend(tree->rig, "job");
    tree_put(tree, "cpu 0\ncpu0 0 0 0 0 0 0 0 0", "proc/stat");
    tree_put(tree, "0-1", "sys/devices/system/node/online");
    tree_put(tree, "0-3", "sys/devices/system/node/node0/cpulist");
    tree_put(tree, "4-7", "sys/devices/system/node/node1/cpulist");
    add_process(tree, 10, "slurmstepd", "0-7");
    add_process(tree, 11, "solver", "4-5");
    add_process(tree, 12, "solver", "7");
    return tree;
}

static void add_unified_job(const struct tree *tree, const char *job)
{
    tree_put(tree, "4-7", "%s/cpuset.cpus.effective", job);
    tree_put(tree, "1", "%s/cpuset.mems.effective", job);
    tree_put(tree, "usage_usec 1000000\nuser_usec 5", "%s/cpu.stat", job);
    tree_put(tree, "anon N0=1000 N1=5000\nfile N0=1000 N1=1000\nanon_thp N0=999 N1=999",
             "%s/memory.numa_stat", job);
    tree_put(tree, "10", "%s/step_0/slurm/cgroup.procs", job);
    tree_put(tree, "11\n0\n999", "%s/step_0/user/task_0/cgroup.procs", job);
    tree_put(tree, "12", "%s/step_0/user/task_1/cgroup.procs", job);
}

static void the_job_that_hwtop_runs_in_is_followed(void **state)
{
    (void)state;
    const struct tree *tree = two_sockets(NULL);
    add_unified_job(tree, JOB);
    tree_put(tree, "0::/system.slice/slurmstepd.scope/job_77/step_batch/user/task_0",
             "proc/self/cgroup");
    rig_tick(tree->rig, 1);
    tree_put(tree, "usage_usec 4000000", JOB "/cpu.stat");
    rig_tick(tree->rig, 1);

    assert_string_equal(model_job(&tree->rig->model), "77");
    assert_near(rig_number(tree->rig, "job", "77", "processes"), 2, 0);
    assert_near(rig_number(tree->rig, "job", "77", "cpu_pct"), 75, 0.01);
    assert_near(rig_number(tree->rig, "job", "77", "local_pct"), 75, 1e-9);
    assert_string_equal(tree_text(tree, "job", "77", "cpu_nodes"), "1");
    assert_near(rig_number(tree->rig, "numa_node", "0", "job_bytes"), 2000, 0);
    assert_near(rig_number(tree->rig, "numa_node", "1", "job_cpus"), 4, 0);
    assert_false(rig_row(tree->rig, "numa_node", "0")->in_job);
    assert_true(rig_row(tree->rig, "numa_node", "1")->in_job);
}

static void version_1_counts_pages_and_has_a_tree_per_controller(void **state)
{
    (void)state;
    const struct tree *tree = two_sockets("job.id=77");
    tree_put(tree, "2-5", V1("cpuset") "/cpuset.cpus");
    tree_put(tree, "0-1", V1("cpuset") "/cpuset.mems");
    tree_put(tree, "10\n11\n12", V1("freezer") "/step_0/cgroup.procs");
    tree_put(tree, "0", V1("cpuacct") "/cpuacct.usage");
    tree_put(tree,
             "total=0 N0=0 N1=0\nhierarchical_total=30 N0=10 N1=20\n"
             "hierarchical_anon=3 N0=1 N1=2",
             V1("memory") "/memory.numa_stat");
    tree_put(tree, "0-7", "sys/fs/cgroup/cpuset/slurm/uid_0/job_770/cpuset.cpus");
    rig_tick(tree->rig, 1);
    tree_put(tree, "2000000000", V1("cpuacct") "/cpuacct.usage");
    rig_tick(tree->rig, 1);

    assert_string_equal(tree_text(tree, "job", "77", "cpu_list"), "2-5");
    assert_string_equal(tree_text(tree, "job", "77", "cpu_nodes"), "0,1");
    assert_near(rig_number(tree->rig, "job", "77", "processes"), 2, 0);
    assert_near(rig_number(tree->rig, "job", "77", "cpu_pct"), 50, 0.01);
    assert_near(rig_number(tree->rig, "numa_node", "1", "job_bytes"), 20.0 * getpagesize(), 0);
}

static void without_a_cpuset_the_cpus_are_those_of_its_processes(void **state)
{
    (void)state;
    const struct tree *tree = two_sockets("job.id=77");
    tree_put(tree, "10\n11\n12", V1("freezer") "/step_0/cgroup.procs");
    rig_tick(tree->rig, 1);
    assert_string_equal(tree_text(tree, "job", "77", "cpu_list"), "4-5,7");
    tree_missing(tree, "job", "77", "memory_bytes");
}

static void a_job_may_be_named_by_its_sluid(void **state)
{
    (void)state;
    const struct tree *tree = two_sockets("job.id=sEKNKTV3WPV500");
    add_unified_job(tree, "sys/fs/cgroup/system.slice/n1_slurmstepd.scope/sEKNKTV3WPV500");
    rig_tick(tree->rig, 1);
    assert_near(rig_number(tree->rig, "job", "sEKNKTV3WPV500", "cpus"), 4, 0);
}

static void a_process_tells_its_job_by_number_or_sluid(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"0::/system.slice/slurmstepd.scope/sEKNKTV3WPV500/step_0/user/task_0", "sEKNKTV3WPV500"},
        {"0::/system.slice/n1_slurmstepd.scope/sEKNKTV3WPV500", "sEKNKTV3WPV500"},
        {"0::/system.slice/slurmstepd.scope/job_77/step_batch/user/task_0", "77"},
        {"7:pids:/\n6:freezer:/slurm/uid_0/job_78/step_0", "78"},
        {"0::/system.slice/slurmstepd.scope/system", "none"},
        {"0::/system.slice/slurmstepd.scope/sEKNKTV3WPV50/step_0", "none"},
        {"0::/system.slice/slurmstepd.scope/sEKNKTV3WPV5000/step_0", "none"},
        {"0::/user.slice/sEKNKTV3WPV500", "none"},
    };
    const struct tree *tree = two_sockets(NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char job[32];
        tree_put(tree, cases[i][0], "proc/11/cgroup");
        assert_string_equal(machine_job_of(11, job, sizeof job) ? job : "none", cases[i][1]);
    }
}

static void a_job_may_start_late_and_end_early(void **state)
{
    (void)state;
    const struct tree *tree = two_sockets("job.id=77");
    rig_tick(tree->rig, 1);
    assert_contains(tree_missing(tree, "job", "77", "cpus"), "no cgroup");
    add_unified_job(tree, JOB);
    rig_tick(tree->rig, 6);
    assert_near(rig_number(tree->rig, "job", "77", "running"), 1, 0);
    tree_remove(tree, JOB);
    rig_tick(tree->rig, 6);
    assert_near(rig_number(tree->rig, "job", "77", "processes"), 0, 0);
    tree_missing(tree, "numa_node", "1", "job_bytes");
}

static void outside_a_job_there_is_none_and_a_bad_id_is_refused(void **state)
{
    (void)state;
    static const char *const ids[] = {"../..", "77_3", "77.0",
                                      "1234567890123456789012345678901234"};
    const struct tree *tree = two_sockets(NULL);
    tree_put(tree, "0::/user.slice", "proc/self/cgroup");
    rig_tick(tree->rig, 1);
    assert_null(model_job(&tree->rig->model));
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        struct error error;
        assert_false(settings_assign(&tree->rig->settings, "job.id", ids[i], &error));
        assert_contains(error.text, "SLURM_JOB_ID");
    }
}

static void a_process_s_pages_are_read_on_demand_and_seldom(void **state)
{
    (void)state;
    const struct tree *tree = two_sockets("job.id=77");
    add_unified_job(tree, JOB);
    tree_put(tree, "11 (a) R (b c) S 1 1 1 0 -1 0 0 0 0 0 100 50 0 0 20 0 1 0 5 9999 25 0",
             "proc/11/stat");
    tree_put(tree,
             "400000 default file=/x\\040N0\\0759 mapped=512 N0=512 kernelpagesize_kB=4\n"
             "500000 default\n"
             "600000 bind:1 file=/anon_hugepage huge anon=3 N1=3 kernelpagesize_kB=2048",
             "proc/11/numa_maps");
    rig_tick(tree->rig, 1);
    assert_null(entity_text(model_find(&tree->rig->model, "job_process", "11"), "pages"));

    rig_show(tree->rig, "job_process");
    rig_tick(tree->rig, 1);
    assert_string_equal(tree_text(tree, "job_process", "11", "pages"),
                        "2.00 MiB on node 0, 6.00 MiB on node 1");
    assert_near(rig_number(tree->rig, "job_process", "11", "resident_bytes"), 25.0 * getpagesize(),
                0);

    tree_put(tree, "400000 default anon=1 N1=1 kernelpagesize_kB=4", "proc/11/numa_maps");
    tree_put(tree, "11 (a) S 1 1 1 0 -1 0 0 0 0 0 1000 150 0 0 20 0 1 0 5 9999 25 0",
             "proc/11/stat");
    rig_tick(tree->rig, 5);
    assert_near(rig_number(tree->rig, "job_process", "11", "cpu_pct"), 200, 0.01);
    assert_near(rig_number(tree->rig, "job_process", "11", "local_pct"), 75, 1e-9);
    rig_tick(tree->rig, 6);
    assert_near(rig_number(tree->rig, "job_process", "11", "local_pct"), 100, 1e-9);
    tree_missing(tree, "job_process", "12", "local_pct");
}

static void with_one_node_pages_are_read_again_only_after_a_change(void **state)
{
    (void)state;
    const struct tree *tree = two_sockets("job.id=77 job.pages_every=1");
    add_unified_job(tree, JOB);
    tree_put(tree, "0", "sys/devices/system/node/online");
    tree_put(tree, "11 (a) S 1 1 1 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 5 9999 25 0", "proc/11/stat");
    tree_put(tree, "400000 default anon=1 N0=1 kernelpagesize_kB=4", "proc/11/numa_maps");
    rig_show(tree->rig, "job_process");
    rig_tick(tree->rig, 2);
    tree_put(tree, "400000 default anon=2 N0=2 kernelpagesize_kB=4", "proc/11/numa_maps");
    rig_tick(tree->rig, 3);
    assert_string_equal(tree_text(tree, "job_process", "11", "pages"), "4.00 KiB on node 0");
    tree_put(tree, "11 (a) S 1 1 1 0 -1 0 1 0 0 0 0 0 0 0 20 0 1 0 5 9999 25 0", "proc/11/stat");
    rig_tick(tree->rig, 3);
    assert_string_equal(tree_text(tree, "job_process", "11", "pages"), "8.00 KiB on node 0");
}

static void list_pids(const struct tree *tree, int count)
{
    struct buffer pids = {0};
    for (int i = 0; i < count; i++)
        buffer_printf(&pids, "%d\n", 11 + i);
    scratch_text(tree->root, V1("freezer") "/step_0/cgroup.procs", buffer_text(&pids));
    buffer_free(&pids);
    rig_tick(tree->rig, 6);
}

static void check_unlisted(const struct tree *tree, const char *reason)
{
    assert_contains(tree_missing(tree, "job", "77", "processes"), reason);
    assert_contains(tree_missing(tree, "job", "77", "cpus"), reason);
    assert_contains(model_source(&tree->rig->model, "job")->reason, reason);
    assert_int_equal(rig_table(tree->rig, "job_process")->count, 0);
    assert_contains(rig_table(tree->rig, "job_process")->why_empty, reason);
}

static void past_the_limit_no_process_is_listed_or_counted(void **state)
{
    (void)state;
    const struct tree *tree = two_sockets("job.id=77");
    tree_put(tree, "hierarchical_total=3 N0=1 N1=2", V1("memory") "/memory.numa_stat");
    for (int pid = 13; pid <= 11 + 8192; pid++) {
        char path[PATH_MAX];
        text_format(path, sizeof path, "%s/proc/%d", tree->root, pid);
        if (pid != 10 + 8192)
            assert_int_equal(symlink("12", path), 0);
    }
    add_process(tree, 10 + 8192, "last", "0");
    rig_show(tree->rig, "job_process");
    list_pids(tree, 8192);
    assert_string_equal(tree_text(tree, "job", "77", "cpu_list"), "0,4-5,7");
    list_pids(tree, 8193);
    check_unlisted(tree, "limit of 8192 processes");
    assert_near(rig_number(tree->rig, "job", "77", "memory_bytes"), 3.0 * getpagesize(), 0);
    list_pids(tree, 2);
    assert_near(rig_number(tree->rig, "job", "77", "processes"), 2, 0);
}

static void a_container_s_cgroups_are_followed_down_to_the_limit(void **state)
{
    (void)state;
    const struct tree *tree = two_sockets("job.id=77");
    const char *path = V1("freezer") "/step_0/libpod-1f.scope/3/4/5/6/7/8/9/10/11/12/13/14/15";
    tree_put(tree, "11", "%s/cgroup.procs", path);
    tree_put(tree, "max", "%s/rdma.max", path);
    rig_show(tree->rig, "job_process");
    rig_tick(tree->rig, 1);
    assert_near(rig_number(tree->rig, "job", "77", "processes"), 1, 0);
    tree_put(tree, "12", "%s/16/cgroup.procs", path);
    rig_tick(tree->rig, 6);
    check_unlisted(tree, "deeper than the limit");
}

/* 256 nodes. The job has their even CPUs, a list of five pages. */
static void long_lists_are_whole_or_end_in_an_ellipsis(void **state)
{
    (void)state;
    const struct tree *tree = two_sockets("job.id=77");
    struct buffer cpus = {0};
    struct buffer pages = {0};
    add_unified_job(tree, JOB);
    tree_put(tree, "0-255", "sys/devices/system/node/online");
    buffer_add_text(&pages, "anon");
    for (int node = 0; node < 256; node++) {
        char range[16];
        text_format(range, sizeof range, "%d-%d", 32 * node, 32 * node + 31);
        tree_put(tree, range, "sys/devices/system/node/node%d/cpulist", node);
        buffer_printf(&pages, " N%d=1024", node);
    }
    for (int cpu = 0; cpu < 8192; cpu += 2)
        buffer_printf(&cpus, "%s%d", cpu > 0 ? "," : "", cpu);
    scratch_text(tree->root, JOB "/cpuset.cpus.effective", buffer_text(&cpus));
    scratch_text(tree->root, JOB "/memory.numa_stat", buffer_text(&pages));
    buffer_add_text(&pages, " kernelpagesize_kB=1");
    scratch_text(tree->root, "proc/11/numa_maps", buffer_text(&pages));
    buffer_free(&cpus);
    buffer_free(&pages);
    rig_show(tree->rig, "job_process");
    rig_tick(tree->rig, 1);

    assert_near(rig_number(tree->rig, "job", "77", "cpus"), 4096, 0);
    assert_true(text_ends_with(tree_text(tree, "job", "77", "cpu_nodes"), ",254,255"));
    /* Ten items of 18 bytes, then items of 19, with their separators in 1,000. */
    assert_true(text_ends_with(tree_text(tree, "job_process", "11", "pages"), "on node 46, …"));
}

static void a_part_that_cannot_be_read_is_not_left_out_of_a_sum(void **state)
{
    (void)state;
    const struct tree *tree = two_sockets("job.id=77");
    add_unified_job(tree, JOB);
    tree_put(tree, "4-x", "sys/devices/system/node/node1/cpulist");
    rig_tick(tree->rig, 1);
    tree_missing(tree, "job", "77", "local_pct");

    tree_put(tree, "anon N0=1000 N1024=5000", JOB "/memory.numa_stat");
    tree_remove(tree, JOB "/cpuset.cpus.effective");
    add_process(tree, 12, "solver", "8192");
    rig_tick(tree->rig, 6);
    tree_missing(tree, "job", "77", "memory_bytes");
    assert_contains(tree_missing(tree, "job", "77", "cpus"), "binding is unknown");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(the_job_that_hwtop_runs_in_is_followed),
        tree_test(version_1_counts_pages_and_has_a_tree_per_controller),
        tree_test(without_a_cpuset_the_cpus_are_those_of_its_processes),
        tree_test(a_job_may_be_named_by_its_sluid),
        tree_test(a_process_tells_its_job_by_number_or_sluid),
        tree_test(a_job_may_start_late_and_end_early),
        tree_test(outside_a_job_there_is_none_and_a_bad_id_is_refused),
        tree_test(a_process_s_pages_are_read_on_demand_and_seldom),
        tree_test(with_one_node_pages_are_read_again_only_after_a_change),
        tree_test(past_the_limit_no_process_is_listed_or_counted),
        tree_test(a_container_s_cgroups_are_followed_down_to_the_limit),
        tree_test(long_lists_are_whole_or_end_in_an_ellipsis),
        tree_test(a_part_that_cannot_be_read_is_not_left_out_of_a_sum),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
