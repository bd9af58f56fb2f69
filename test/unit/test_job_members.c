/* Which processes belong to a job, which CPUs are its own and what limits it, on made-up /proc and
 * cgroup trees. The formats are those of proc(5) and the kernel's cgroup documentation. */
#include <string.h>
#include <unistd.h>

#include "backends/job/members.h"
#include "base/text.h"
#include "os/launched.h"
#include "test/support/node_tree.h"

#define TOP "sys/fs/cgroup"
#define PROCESS(...) put(&(struct fake_process){__VA_ARGS__})

enum {
    KERNEL_THREAD = 0x00200000
};

static struct tree *tree;
static struct members *members;

static void bind_to(const char *cpus, const char *directory)
{
    char status[128];
    text_format(status, sizeof status, "Name:\tx\nUid:\t1000\nCpus_allowed_list:\t%s", cpus);
    tree_put(tree, status, "proc/%s/status", directory);
}

static void put(const struct fake_process *process)
{
    char pid[16];
    text_format(pid, sizeof pid, "%d", process->pid);
    tree_put_process(tree, process);
    bind_to("0", pid);
}

static void start(const char *assignments)
{
    tree = tree_new("job", assignments);
    tree_put(tree, "0-7", "sys/devices/system/cpu/online");
    tree_put(tree, "3 (hwtop:job) R 2 1 1 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 0 9 9", "proc/self/stat");
    PROCESS(.pid = 2, .name = "hwtop");
}

static int teardown(void **state)
{
    if (members != NULL)
        members_close(members);
    members = NULL;
    launched = (struct launched){0};
    return tree_teardown(state);
}

/* The pids, a second later. */
static const char *listed(void)
{
    static char pids[256];
    if (members == NULL)
        members = members_open(&tree->rig->settings);
    rig_tick(tree->rig, 1);
    members_list(members);
    pids[0] = '\0';
    for (size_t i = 0; i < members->count; i++)
        text_append(pids, sizeof pids, "%s%d", i > 0 ? " " : "", members->items[i].pid);
    return pids;
}

static const struct entity *job(void)
{
    return model_first(&tree->rig->model, "job");
}

static double value_of(struct reading reading)
{
    if (reading.missing != NULL)
        fail_msg("missing: %s", reading.missing);
    return reading.value;
}

static void put_environment(int pid, const char *variables)
{
    char path[32];
    char bytes[256];
    text_format(path, sizeof path, "proc/%d/environ", pid);
    text_copy(bytes, sizeof bytes, variables);
    for (char *at = bytes; (at = strchr(at, ' ')) != NULL;)
        *at++ = '\0';
    scratch_write(tree->root, path, bytes, strlen(variables) + 1);
}

static void a_tree_keeps_its_orphans_and_leaves_out_hwtop(void **state)
{
    (void)state;
    start("job.pid=100");
    PROCESS(.pid = 100, .name = "a) R 7 (b\n");
    PROCESS(.pid = 2, .parent_pid = 100, .name = "hwtop");
    PROCESS(.pid = 3, .parent_pid = 2, .name = "hwtop:job");
    PROCESS(.pid = 4, .parent_pid = 2, .name = "started-before");
    PROCESS(.pid = 101, .parent_pid = 100);
    PROCESS(.pid = 50, .parent_pid = 60);
    PROCESS(.pid = 60, .parent_pid = 101);
    PROCESS(.pid = 102, .parent_pid = 100, .state = 'Z');
    PROCESS(.pid = 103, .parent_pid = 100, .state = 'Z', .threads = 2);
    PROCESS(.pid = 200);
    assert_string_equal(listed(), "4 50 60 100 101 103");
    assert_string_equal(entity_text(job(), "name"), "a) R 7 (b\n");
    assert_string_equal(model_job(&tree->rig->model), "pid100");

    tree_remove(tree, "proc/101");
    PROCESS(.pid = 60);
    PROCESS(.pid = 61, .parent_pid = 60);
    assert_string_equal(listed(), "4 50 60 61 100 103");
}

static void a_reused_pid_is_another_process(void **state)
{
    (void)state;
    start("job.pid=100");
    tree_put(tree, "0.0 0.0 0.0 1/80 32000", "proc/loadavg");
    PROCESS(.pid = 100);
    PROCESS(.pid = 101, .parent_pid = 100);
    for (int pid = 300; pid < 400; pid++)
        PROCESS(.pid = pid);
    assert_string_equal(listed(), "100 101");

    tree_put(tree, "0.0 0.0 0.0 1/80 390", "proc/loadavg");
    PROCESS(.pid = 100, .start_ticks = 9);
    PROCESS(.pid = 380, .parent_pid = 101, .start_ticks = 9);
    assert_string_equal(listed(), "101 380");

    /* The pids come full circle between two listings. */
    PROCESS(.pid = 399, .parent_pid = 101, .start_ticks = 99);
    for (int i = 0; i < 13; i++)
        listed();
    assert_string_equal(listed(), "101 380 399");
}

static void time_is_counted_once_when_processes_end(void **state)
{
    (void)state;
    const unsigned second = (unsigned)sysconf(_SC_CLK_TCK);
    start("job.pid=100");
    PROCESS(.pid = 100, .user_ticks = 50 * second);
    PROCESS(.pid = 101, .parent_pid = 100, .user_ticks = 10 * second);
    listed();
    /* 101 uses 1 s more and ends, an unseen child uses 2 s, and a new one 4 s. */
    tree_remove(tree, "proc/101");
    PROCESS(.pid = 100, .user_ticks = 50 * second, .reaped_ticks = 13 * second);
    PROCESS(.pid = 103, .parent_pid = 100, .user_ticks = 4 * second);
    listed();
    assert_near(value_of(entity_delta(job(), "cpu_time")), 7e9, 0);
    /* Its parent was read just before it reaped 103. */
    tree_remove(tree, "proc/103");
    listed();
    PROCESS(.pid = 100, .user_ticks = 50 * second, .reaped_ticks = 17 * second);
    listed();
    assert_near(value_of(entity_rise(job(), "cpu_time")), 7e9, 0);
}

static void a_command_has_the_cpus_that_it_started_with_and_the_tasks_of_its_srun(void **state)
{
    (void)state;
    static const char cgroup[] = "0::/system.slice/slurmstepd.scope/job_77/step_0";
    start(NULL);
    launched = (struct launched){.keeper_pid = 10, .pid = 11, .name = "srun"};
    PROCESS(.pid = 9, .name = "batch.sh");
    PROCESS(.pid = 10, .parent_pid = 2, .name = "job-keeper", .start_ticks = 5);
    PROCESS(.pid = 11, .parent_pid = 10, .name = "srun", .start_ticks = 5);
    PROCESS(.pid = 12, .name = "slurmstepd", .start_ticks = 6);
    PROCESS(.pid = 13, .parent_pid = 12, .start_ticks = 6);
    PROCESS(.pid = 14, .start_ticks = 6);
    for (int pid = 9; pid <= 13; pid++)
        tree_put(tree, cgroup, "proc/%d/cgroup", pid);
    tree_put(tree, cgroup, "proc/self/cgroup");
    bind_to("0-3", "10");
    bind_to("6", "13");
    assert_string_equal(listed(), "11 13");
    assert_string_equal(model_job(&tree->rig->model), "77");
    assert_string_equal(entity_text(job(), "kind"), "command");
    assert_string_equal(entity_text(job(), "cpus"), "0-3,6");
    assert_near(value_of(entity_number(job(), "cpus_granted")), 0, 0);
}

static void on_a_resting_node_sleepers_are_read_every_ten_seconds(void **state)
{
    (void)state;
    start(NULL);
    PROCESS(.pid = 10);
    PROCESS(.pid = 11);
    for (int second = 0; second <= 10; second++)
        assert_string_equal(listed(), "");
    members_note_others(members, false);
    PROCESS(.pid = 10, .state = 'D');
    for (int second = 1; second < 10; second++)
        assert_string_equal(listed(), "");
    assert_string_equal(listed(), "10");

    /* Its first 200 ticks took two seconds, and are not to be shown as the work of one. */
    PROCESS(.pid = 11, .state = 'R', .user_ticks = 100);
    assert_string_equal(listed(), "10");
    members_note_others(members, true);
    PROCESS(.pid = 11, .state = 'R', .user_ticks = 200);
    assert_string_equal(listed(), "10 11");
    assert_int_equal(members->cpu_ticks, 0);
    PROCESS(.pid = 11, .state = 'R', .user_ticks = 300);
    listed();
    assert_int_equal(members->cpu_ticks, 100);
}

static void a_named_job_looks_at_strangers_on_a_resting_node_too(void **state)
{
    (void)state;
    start("job.pid=10");
    tree_put(tree, "0.00 0.00 0.00 1/9 11", "proc/loadavg");
    PROCESS(.pid = 10);
    PROCESS(.pid = 11);
    for (int second = 0; second <= 10; second++)
        assert_string_equal(listed(), "10");
    members_note_others(members, false);
    /* The pids have come full circle. */
    PROCESS(.pid = 11, .parent_pid = 10, .start_ticks = 1100);
    assert_string_equal(listed(), "10 11");
}

static void a_short_run_reads_every_sleeper_every_time(void **state)
{
    (void)state;
    start(NULL);
    PROCESS(.pid = 10);
    assert_string_equal(listed(), "");
    members_note_others(members, false);
    PROCESS(.pid = 10, .user_ticks = 30);
    assert_string_equal(listed(), "10");
    assert_int_equal(members->cpu_ticks, 30);
}

static void the_nodes_cpu_time_tells_that_a_sleeper_woke(void **state)
{
    (void)state;
    start(NULL);
    rig_show(tree->rig, "job_process");
    tree_put(tree, "cpu 0\ncpu0 0 0 0 0 0 0 0 0", "proc/stat");
    PROCESS(.pid = 10);
    for (int second = 0; second <= 10; second++)
        rig_tick(tree->rig, 1);
    PROCESS(.pid = 10, .state = 'R');
    rig_tick(tree->rig, 1);
    assert_null(model_first(&tree->rig->model, "job_process"));
    tree_put(tree, "cpu 0\ncpu0 50 0 0 50 0 0 0 0", "proc/stat");
    rig_tick(tree->rig, 1);
    rig_tick(tree->rig, 1);
    assert_non_null(model_find(&tree->rig->model, "job_process", "10"));
}

static void without_a_job_the_users_busy_processes_are_listed(void **state)
{
    (void)state;
    start(NULL);
    PROCESS(.pid = 2, .name = "hwtop", .state = 'R');
    PROCESS(.pid = 10, .state = 'R');
    PROCESS(.pid = 11, .state = 'D');
    PROCESS(.pid = 12);
    PROCESS(.pid = 13);
    PROCESS(.pid = 14, .state = 'R');
    PROCESS(.pid = 15, .state = 'R', .flags = KERNEL_THREAD);
    tree_put(tree, "Name:\tUid: 1000\nUid:\t1001", "proc/14/status");
    assert_string_equal(listed(), "10 11");
    assert_null(job());

    rig_show(tree->rig, "job_process");
    PROCESS(.pid = 10);
    PROCESS(.pid = 12, .user_ticks = 40);
    PROCESS(.pid = 13, .user_ticks = 1);
    assert_string_equal(listed(), "10 11 12");
    assert_string_equal(entity_text(job(), "kind"), "own");
    assert_null(model_job(&tree->rig->model));
    rig_tick(tree->rig, 15);
    assert_string_equal(listed(), "11");

    members_close(members);
    members = NULL;
    tree_put(tree, "Name:\thwtop\nUid:\t0", "proc/2/status");
    assert_string_equal(listed(), "11 14");
}

static void jobs_are_found_wherever_their_cgroups_lie(void **state)
{
    static const char *const cases[][3] = {
        {"77", "slurm", "hpc.slice/slurmstepd.scope/job_77"},
        {"77", "slurm",
         "kubepods.slice/qos.slice/pod1.slice/cri-1.scope/system.slice/slurmstepd.scope/job_77"},
        {"77", "slurm", "freezer/docker/1f/slurm_n1/uid_5/job_77"},
        {"77", "pbs", "memory/pbs_jobs.service/jobid/77.head-1"},
        {"77.head-1", "pbs", "pbs_jobs.service/jobs/77.1"},
        {"77[3].head", "pbs", "cpuset/pbs_jobs.service/jobid/77[3].head"},
        {"77[3]", "pbs", "pbs_jobs.service/jobs/77.4"},
        {"77", "pbs", "cpuacct/torque/77.head"},
        {"77", "lsf", "cpuacct/lsf/cluster1/job.77.12345.1700000000"},
        {"/work.slice/a.service", "cgroup", "work.slice/a.service"},
        {"/sys/fs/cgroup/work.slice/", "cgroup", "work.slice/a.service"},
        {"/sys/fs/cgroup/cpu,cpuacct/a", "cgroup", "cpu,cpuacct/a"},
        {"/a", "cgroup", "unified/a"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        start(NULL);
        rig_set(tree->rig, "job.id", cases[i][0]);
        PROCESS(.pid = 10);
        PROCESS(.pid = 11);
        tree_put(tree, "10", TOP "/%s/cgroup.procs", cases[i][2]);
        tree_put(tree, "11", TOP "/a.slice/slurmstepd.scope/job_770/cgroup.procs");
        assert_string_equal(listed(), "10");
        assert_string_equal(entity_text(job(), "kind"), cases[i][1]);
        assert_near(value_of(entity_number(job(), "named")), 1, 0);
        teardown(state);
    }
}

static void without_cgroups_jobs_are_found_by_their_environment(void **state)
{
    static const char *const cases[][3] = {
        {"77", "pbs", "A=1 PBS_JOBID=77.head"},
        {"77", "lsf", "LSB_JOBID=77"},
        {"f2Wq3z", "flux", "FLUX_JOB_ID=ƒ2Wq3z"},
        {"ƒ2Wq3z", "flux", "FLUX_JOB_ID=f2Wq3z B=2"},
        {"77", "slurm", "SLURM_PROCID=0 SLURM_JOB_ID=77"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        start(NULL);
        rig_set(tree->rig, "job.id", cases[i][0]);
        PROCESS(.pid = 10);
        PROCESS(.pid = 11, .parent_pid = 10);
        PROCESS(.pid = 12);
        put_environment(10, cases[i][2]);
        put_environment(12, "SLURM_JOB_ID=77 OLD_LSB_JOBID=77 PBS_JOBID=771.head");
        assert_string_equal(listed(), "10 11");
        assert_string_equal(entity_text(job(), "kind"), cases[i][1]);
        teardown(state);
    }
}

static void a_number_among_sluids_is_unknown(void **state)
{
    (void)state;
    start("job.id=77");
    tree_put(tree, "10", TOP "/system.slice/slurmstepd.scope/sEKNKTV3WPV500/cgroup.procs");
    listed();
    assert_contains(entity_missing(job(), "running"), "unknown");
    assert_contains(entity_missing(job(), "running"), "give --job the SLUID");
}

static void an_inherited_cpuset_is_not_the_jobs(void **state)
{
    (void)state;
    static const char cgroup[] = TOP "/system.slice/slurmstepd.scope/job_77";
    start("job.id=77");
    PROCESS(.pid = 10, .threads = 2);
    bind_to("2", "10");
    bind_to("2", "10/task/10");
    bind_to("5", "10/task/11");
    tree_put(tree, "10", "%s/cgroup.procs", cgroup);
    tree_put(tree, "0-6", "%s/cpuset.cpus.effective", cgroup);
    tree_put(tree, "", "%s/cpuset.cpus", cgroup);
    listed();
    assert_string_equal(entity_text(job(), "cpus"), "2,5");
    assert_near(value_of(entity_number(job(), "cpus_granted")), 1, 0);
    tree_put(tree, "0-6", "%s/cpuset.cpus", cgroup);
    rig_tick(tree->rig, 5);
    assert_string_equal(entity_text(job(), "cpus"), "0-6");
}

static void put_unified_counts(unsigned n)
{
    char text[256];
    text_format(text, sizeof text,
                "usage_usec 9\nnr_periods %u0\nnr_throttled %u\nthrottled_usec %u00", n, n, n);
    tree_put(tree, text, TOP "/a/cpu.stat");
    text_format(text, sizeof text, "low 9%u\nhigh %u\nmax %u0\noom 0\noom_kill %u", n, n, n, n);
    tree_put(tree, text, TOP "/a/b/memory.events");
    text_format(
        text, sizeof text,
        "workingset_refault_anon %u\nworkingset_refault_file %u0\npgscan %u00\npgscan_direct 7", n,
        n, n);
    tree_put(tree, text, TOP "/a/b/memory.stat");
}

static void the_tightest_limits_may_sit_on_ancestors(void **state)
{
    (void)state;
    start("job.pid=10");
    PROCESS(.pid = 10);
    tree_put(tree, "0::/a/b/c", "proc/10/cgroup");
    tree_put(tree, "max 100000", TOP "/a/b/c/cpu.max");
    tree_put(tree, "400000 100000", TOP "/a/b/cpu.max");
    tree_put(tree, "75000 50000", TOP "/a/cpu.max");
    tree_put(tree, "max", TOP "/a/b/c/memory.max");
    tree_put(tree, "8192", TOP "/a/b/memory.max");
    tree_put(tree, "4096", TOP "/a/b/memory.high");
    tree_put(tree, "6144", TOP "/a/memory.max");
    tree_put(tree, "4000", TOP "/a/b/memory.current");
    tree_put(tree, "512", TOP "/a/b/memory.swap.current");
    tree_put(tree, "0-3", TOP "/a/cpuset.cpus.effective");
    put_unified_counts(1);
    listed();
    put_unified_counts(3);
    listed();
    assert_string_equal(entity_text(job(), "quota_cgroup"), "/a");
    assert_near(value_of(entity_number(job(), "quota_cpus")), 1.5, 0);
    assert_near(value_of(entity_delta(job(), "quota_periods")), 20, 0);
    assert_near(value_of(entity_delta(job(), "throttled_periods")), 2, 0);
    assert_near(value_of(entity_delta(job(), "throttled_time")), 200e3, 0);
    assert_near(value_of(entity_number(job(), "memory_limit")), 4096, 0);
    assert_near(value_of(entity_number(job(), "memory_used")), 4000, 0);
    assert_near(value_of(entity_number(job(), "swap_used")), 512, 0);
    assert_near(value_of(entity_delta(job(), "memory_limit_hits")), 22, 0);
    assert_near(value_of(entity_delta(job(), "refaults")), 22, 0);
    assert_near(value_of(entity_delta(job(), "pages_scanned")), 200, 0);
    assert_near(value_of(entity_delta(job(), "oom_kills")), 2, 0);
    assert_near(value_of(entity_number(job(), "cpus_granted")), 1, 0);
}

static void version_1_is_read_from_inside_a_container(void **state)
{
    (void)state;
    start("job.pid=10");
    PROCESS(.pid = 10);
    tree_put(tree, "5:cpuset:/x\n4:cpuacct,cpu:/docker/1f\n3:memory:/docker/1f/in\n0::/",
             "proc/10/cgroup");
    tree_put(tree, "50000", TOP "/cpu/cpu.cfs_quota_us");
    tree_put(tree, "100000", TOP "/cpu/cpu.cfs_period_us");
    tree_put(tree, "nr_periods 9\nnr_throttled 8\nthrottled_time 700", TOP "/cpu/cpu.stat");
    tree_put(tree, "9223372036854771712", TOP "/memory/in/memory.limit_in_bytes");
    listed();
    assert_near(value_of(entity_number(job(), "quota_cpus")), 0.5, 0);
    assert_near(value_of(entity_number(job(), "throttled_time")), 700, 0);
    assert_near(value_of(entity_number(job(), "memory_limit")), 0, 0);
    assert_contains(entity_missing(job(), "memory_used"), "no memory limit");

    tree_put(tree, "8192", TOP "/memory/memory.limit_in_bytes");
    tree_put(tree, "3", TOP "/memory/memory.failcnt");
    tree_put(tree, "40", TOP "/memory/memory.memsw.failcnt");
    tree_put(tree, "swap 1\ntotal_swap 512", TOP "/memory/memory.stat");
    tree_put(tree, "oom_kill_disable 0\nunder_oom 0\noom_kill 6",
             TOP "/memory/in/memory.oom_control");
    rig_tick(tree->rig, 5);
    assert_near(value_of(entity_number(job(), "memory_limit_hits")), 43, 0);
    assert_near(value_of(entity_number(job(), "swap_used")), 512, 0);
    assert_near(value_of(entity_number(job(), "oom_kills")), 6, 0);
    assert_non_null(entity_missing(job(), "pages_scanned"));
}

#define members_test(function) cmocka_unit_test_teardown(function, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        members_test(a_tree_keeps_its_orphans_and_leaves_out_hwtop),
        members_test(a_reused_pid_is_another_process),
        members_test(time_is_counted_once_when_processes_end),
        members_test(a_command_has_the_cpus_that_it_started_with_and_the_tasks_of_its_srun),
        members_test(on_a_resting_node_sleepers_are_read_every_ten_seconds),
        members_test(a_named_job_looks_at_strangers_on_a_resting_node_too),
        members_test(a_short_run_reads_every_sleeper_every_time),
        members_test(the_nodes_cpu_time_tells_that_a_sleeper_woke),
        members_test(without_a_job_the_users_busy_processes_are_listed),
        members_test(jobs_are_found_wherever_their_cgroups_lie),
        members_test(without_cgroups_jobs_are_found_by_their_environment),
        members_test(a_number_among_sluids_is_unknown),
        members_test(an_inherited_cpuset_is_not_the_jobs),
        members_test(the_tightest_limits_may_sit_on_ancestors),
        members_test(version_1_is_read_from_inside_a_container),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
