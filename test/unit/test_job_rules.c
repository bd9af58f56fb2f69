/* The job's shares and rules on a made-up /proc, in the formats of proc(5). Every expected figure
 * follows from the shares that the actors are given. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "test/support/node_tree.h"
#include "views/job/ledger.h"

#define CGROUP "sys/fs/cgroup/job"

enum {
    CPUS = 4,
    MOST_ACTORS = 8,
};

/* A process of one thread. Its shares are of each second. */
struct actor {
    int pid;
    const char *cpus;
    double run;
    double queued;
    double kernel;
    double faults_per_s;
    double growth_pages_per_s;
    double writes_per_s;
    const char *sleeps_in; /* in state D */
    const char *name;
    const char *variables;
    int parent_pid;
    unsigned started;
    bool is_stranger;
    int age_s;
};

static struct tree *tree;
static struct actor actors[MOST_ACTORS];
static double stolen; /* of each CPU */
static double throttled;
static double refaults_per_s;
static int now_s;

static void put_actor(const struct actor *it)
{
    char text[512];
    const double s = it->age_s + 1;
    text_format(text, sizeof text,
                "%d (%s) %c %d 1 1 0 -1 0 %.0f 0 0 0 %.0f %.0f 0 0 20 0 1 0 %u 0 %.0f"
                " 0 0 0 0 0 0 0 0 0 0 0 0 0 17 %c",
                it->pid, it->name != NULL ? it->name : "solver",
                it->sleeps_in != NULL ? 'D'
                : it->run > 0         ? 'R'
                                      : 'S',
                it->parent_pid, it->faults_per_s * s, 100 * (it->run - it->kernel) * s,
                100 * it->kernel * s, it->started, it->growth_pages_per_s * s, it->cpus[0]);
    tree_put(tree, text, "proc/%d/stat", it->pid);
    tree_put(tree, text, "proc/%d/task/%d/stat", it->pid, it->pid);
    text_format(text, sizeof text, "%.0f %.0f 1", 1 + 1e9 * it->run * s, 1e9 * it->queued * s);
    tree_put(tree, text, "proc/%d/task/%d/schedstat", it->pid, it->pid);
    text_format(text, sizeof text, "Name:\tx\nCpus_allowed_list:\t%s", it->cpus);
    tree_put(tree, text, "proc/%d/status", it->pid);
    tree_put(tree, text, "proc/%d/task/%d/status", it->pid, it->pid);
    tree_put(tree, it->sleeps_in != NULL ? it->sleeps_in : "0", "proc/%d/task/%d/wchan", it->pid,
             it->pid);
    text_format(text, sizeof text, "rchar: 0\nwchar: %.0f\nsyscr: 0\nsyscw: %.0f",
                it->writes_per_s * s * 100, it->writes_per_s * s);
    tree_put(tree, text, "proc/%d/io", it->pid);
    tree_put(tree, "0::/job", "proc/%d/cgroup", it->pid);
    text_format(text, sizeof text, "proc/%d/environ", it->pid);
    const char *variables = it->variables != NULL ? it->variables : "A=1";
    scratch_write(tree->root, text, variables, strlen(variables) + 1);
}

static void put_node(void)
{
    static double used_s;
    static double busy_s;
    char pids[128] = "";
    char text[512] = "cpu 0";
    if (now_s == 0)
        used_s = busy_s = 0;
    for (const struct actor *it = actors; it < actors + MOST_ACTORS; it++) {
        if (it->pid != 0 && !it->is_stranger)
            text_append(pids, sizeof pids, "%d\n", it->pid);
        used_s += it->pid != 0 && !it->is_stranger ? it->run : 0;
        busy_s += it->pid != 0 ? it->run : 0;
    }
    for (int cpu = 0; cpu < CPUS; cpu++)
        text_append(text, sizeof text, "\ncpu%d %.0f 0 0 %.0f 0 0 0 %.0f", cpu, 100 * busy_s / CPUS,
                    100 * fabs((now_s + 1) * (1 - stolen) - busy_s / CPUS),
                    100 * stolen * (now_s + 1));
    tree_put(tree, text, "proc/stat");
    tree_put(tree, pids, CGROUP "/cgroup.procs");
    text_format(text, sizeof text,
                "usage_usec %.0f\nnr_periods 1\nnr_throttled 1\nthrottled_usec %.0f", 1e6 * used_s,
                1e6 * throttled * now_s);
    tree_put(tree, text, CGROUP "/cpu.stat");
    text_format(text, sizeof text, "max %d\noom_kill 0", 50 * now_s);
    tree_put(tree, text, CGROUP "/memory.events");
    text_format(text, sizeof text, "workingset_refault_file %.0f", refaults_per_s * now_s);
    tree_put(tree, text, CGROUP "/memory.stat");
}

static void play(int seconds)
{
    for (int i = 0; i < seconds; i++, now_s++) {
        for (struct actor *it = actors; it < actors + MOST_ACTORS; it++) {
            if (it->pid != 0)
                put_actor(it);
            it->age_s++;
        }
        put_node();
        rig_tick(tree->rig, 1);
    }
}

static void cast(const struct actor *list, size_t count)
{
    tree = tree_new("job", "job.id=/job job.sampling=off");
    memset(actors, 0, sizeof actors);
    memcpy(actors, list, count * sizeof *list);
    stolen = throttled = refaults_per_s = now_s = 0;
    tree_put(tree, "0-3", "sys/devices/system/cpu/online");
    tree_put(tree, "cpu cpuset memory", "sys/fs/cgroup/cgroup.controllers");
    tree_put(tree, "0-3", CGROUP "/cpuset.cpus.effective");
    tree_put(tree, "0-3", CGROUP "/cpuset.cpus");
    tree_put(tree, "1073741824", CGROUP "/memory.max");
    rig_show(tree->rig, "job_process");
    rig_show(tree->rig, "budget");
}

#define CAST(...)                                                                                  \
    cast((const struct actor[]){__VA_ARGS__},                                                      \
         sizeof((const struct actor[]){__VA_ARGS__}) / sizeof(struct actor))

static const char *raised(void)
{
    static char rules[256];
    const struct table *table = rig_table(tree->rig, "finding");
    rules[0] = '\0';
    for (size_t i = 0; i < table->count; i++)
        text_append(rules, sizeof rules, "%s%s", i > 0 ? " " : "",
                    row_text(table->rows[i], "rule"));
    return rules;
}

static double share(const char *part)
{
    return rig_number(tree->rig, "budget", part, "share_pct");
}

static void the_budget_adds_up(void **state)
{
    (void)state;
    CAST({10, "0", .run = 1, .kernel = 0.2}, {11, "1", .run = 1}, {12, "2", .run = 1},
         {99, "3", .run = 0.4, .is_stranger = true});
    play(6);
    assert_near(share("compute"), 70, 0.1);
    assert_near(share("kernel"), 5, 0.1);
    assert_near(share("others"), 10, 0.1);
    assert_near(share("idle"), 15, 0.1);
    assert_contains(tree_missing(tree, "budget", "runtime", "share_pct"), "job.sampling is off");
    assert_contains(tree_text(tree, "budget", "compute", "note"), "including any waiting");
    assert_near(rig_number(tree->rig, "job_process", "10", "kernel_pct"), 20, 0.1);
    assert_string_equal(raised(), "");
}

static void threads_on_one_cpu_are_found_once_that_has_lasted(void **state)
{
    (void)state;
    CAST({10, "0", .run = 0.5, .queued = 0.5}, {11, "0", .run = 0.5, .queued = 0.5},
         {12, "1", .run = 1});
    play(3);
    assert_string_equal(raised(), "");
    play(1);
    assert_string_equal(raised(), "cpu_shared");
    /* Two CPUs do the work of three. */
    assert_string_equal(finding_text(tree->rig, "cpu_shared"),
                        "2 busy threads of solver (pid 10) and solver (pid 11) are bound to CPU 0 "
                        "and wait for it 50% of the time, while the job leaves 2 of its 4 CPUs "
                        "unused. Costs about 33% of the job's time.");
}

static void a_later_binding_is_seen_within_one_scan(void **state)
{
    (void)state;
    CAST({10, "0-3", .run = 1});
    rig_show(tree->rig, "job_thread");
    play(4);
    assert_string_equal(tree_text(tree, "job_thread", "10", "cpu_list"), "0-3");
    actors[0].cpus = "2";
    play(5);
    assert_string_equal(tree_text(tree, "job_thread", "10", "cpu_list"), "2");
}

static void six_threads_on_four_cpus(void **state)
{
    const double run = 4 / 6.0;
    (void)state;
    CAST({10, "0-3", .run = run, .queued = 1 - run}, {11, "0-3", .run = run, .queued = 1 - run},
         {12, "0-3", .run = run, .queued = 1 - run}, {13, "0-3", .run = run, .queued = 1 - run},
         {14, "0-3", .run = run, .queued = 1 - run}, {15, "0-3", .run = run, .queued = 1 - run});
    play(5);
    assert_string_equal(raised(), "cpu_oversubscribed");
    assert_contains(finding_text(tree->rig, "cpu_oversubscribed"),
                    "6.0 threads runnable on 4 CPUs");
}

static void a_stranger_is_named_as_text(void **state)
{
    (void)state;
    CAST({10, "0", .run = 0.5, .queued = 0.5}, {11, "1", .run = 1}, {12, "2", .run = 1},
         {13, "3", .run = 1},
         {99, "0", .run = 0.5, .queued = 0.5, .name = "a) R (\nb", .is_stranger = true});
    play(8);
    assert_string_equal(raised(), "cpu_contended");
    assert_contains(finding_text(tree->rig, "cpu_contended"), "a) R (\nb (pid 99)");
    assert_lacks(rig_screen(tree->rig, 200, 50, "9"), "(\nb");
}

static void a_hypervisor_is_named(void **state)
{
    (void)state;
    CAST({10, "0", .run = 0.7}, {11, "1", .run = 0.7}, {12, "2", .run = 0.7},
         {13, "3", .run = 0.7});
    stolen = 0.3;
    play(5);
    assert_string_equal(raised(), "cpu_contended");
    assert_contains(finding_text(tree->rig, "cpu_contended"), "hypervisor takes 30%");
}

/* A damaged recording can hold a thread without a state, or a pid of any length. */
static void nothing_impossible_stays_in_the_ledger(void **state)
{
    (void)state;
    CAST({.pid = 10, .cpus = "0"});
    play(2);
    struct rig *rig = tree->rig;
    rig_read(rig, 1);
    struct entity *thread = (struct entity *)model_first(&rig->model, "job_thread");
    sample_entity(&rig->model.sources[0]->sample,
                  model_first(&rig->model, "job_process")->list->type,
                  "123456789012345678901234567890");
    for (size_t i = 0; i < thread->list->type->metric_count; i++) {
        if (text_equal(thread->list->type->metrics[i].key, "state"))
            entity_set_u64(thread, i, 0);
    }
    board_tick(&rig->board);
    const struct scene scene = board_scene(&rig->board);
    assert_int_equal(scene_ledger(&scene)->count, 1);
    assert_int_equal(scene_ledger(&scene)->threads_by_key.count, 0);
}

static void a_quota_explains_the_queue_and_the_idle_cpus(void **state)
{
    (void)state;
    CAST({10, "0", .run = 0.25, .queued = 0.75}, {11, "0", .run = 0.25, .queued = 0.75});
    tree_put(tree, "50000 100000", CGROUP "/cpu.max");
    throttled = 1.5;
    play(5);
    assert_string_equal(raised(), "cpu_quota");
    assert_contains(finding_text(tree->rig, "cpu_quota"), "0.5 CPUs throttles the job: it is held "
                                                          "back 75%");
}

static void faults_count_unless_the_process_grows_by_them(void **state)
{
    (void)state;
    CAST({10, "0", .run = 1, .kernel = 0.6, .faults_per_s = 3e5, .growth_pages_per_s = 3e5},
         {11, "1", .run = 1}, {12, "2", .run = 1});
    play(6);
    assert_string_equal(raised(), "");
    tree_teardown(state);
    CAST({10, "0", .run = 1, .kernel = 0.6, .faults_per_s = 3e5}, {11, "1", .run = 1},
         {12, "2", .run = 1});
    play(6);
    assert_string_equal(raised(), "page_faults");
    assert_contains(finding_text(tree->rig, "page_faults"), "(pid 10) spends 60% of its time");
}

static void a_wait_for_storage_is_the_memory_limits_when_pages_come_back(void **state)
{
    (void)state;
    CAST({10, "0", .run = 0.1, .writes_per_s = 50, .sleeps_in = "folio_wait_bit"});
    play(6);
    assert_string_equal(raised(), "io_wait");
    assert_contains(finding_text(tree->rig, "io_wait"),
                    "waits for storage 90% of the time, in folio_wait_bit. It writes 5.00 kB/s in "
                    "calls of 100 B.");
    tree_teardown(state);
    CAST({10, "0", .run = 0.1, .sleeps_in = "folio_wait_bit"});
    refaults_per_s = 4000;
    play(6);
    assert_string_equal(raised(), "memory_limit");
}

static void one_sight_of_a_wait_neither_blames_nor_clears_storage(void **state)
{
    (void)state;
    CAST({10, "0", .run = 0.5});
    rig_show(tree->rig, "cause");
    play(4);
    assert_string_equal(tree_text(tree, "cause", "io_wait", "state"), "ruled out");
    actors[0].sleeps_in = "io_schedule";
    play(1);
    actors[0].sleeps_in = NULL;
    play(5);
    assert_lacks(raised(), "io_wait");
    assert_contains(tree_text(tree, "cause", "io_wait", "why"), "only once");
}

static void launchers_and_wrappers_are_no_ranks(void **state)
{
    (void)state;
    CAST({10, "0-3", .name = "script", .variables = "SLURM_PROCID=0"},
         {11, "0-3", .name = "mpirun", .variables = "SLURM_PROCID=0", .parent_pid = 10},
         {12, "0", .name = "sh", .variables = "PMI_RANK=0", .parent_pid = 11},
         {13, "1", .run = 1, .variables = "PMI_RANK=1", .parent_pid = 11},
         {14, "0", .run = 1, .variables = "PMI_RANK=0", .parent_pid = 12});
    play(3);
    assert_near(rig_number(tree->rig, "job_process", "14", "rank"), 0, 0);
    assert_near(rig_number(tree->rig, "job_process", "13", "rank"), 1, 0);
    for (const char *const *pid = (const char *const[]){"10", "11", "12", NULL}; *pid; pid++)
        assert_non_null(row_number(rig_row(tree->rig, "job_process", *pid), "rank").missing);
    assert_contains(tree_text(tree, "job", "/job", "summary"), "solver: 2 ranks on 4 CPUs");
}

static void the_sum_keeps_apart_two_processes_with_one_pid(void **state)
{
    (void)state;
    CAST({10, "0", .run = 1, .name = "first", .started = 5}, {11, "1", .run = 1});
    play(5);
    actors[0] = (struct actor){10, "0", .run = 0.5, .name = "second", .started = 500};
    play(1);
    assert_non_null(tree_missing(tree, "job_process", "10", "cpu_pct"));
    play(4);
    board_sum_up(&tree->rig->board);
    assert_near(rig_number(tree->rig, "job_process", "10", "cpu_pct"), 50, 0.1);
    assert_near(rig_number(tree->rig, "job_process", "10@5", "cpu_pct"), 100, 0.1);
    assert_near(rig_number(tree->rig, "job_process", "10@5", "ended"), 1, 0);
    /* 9 s of one, 4 of the first and 2.5 of the second, in 36. */
    assert_near(share("compute"), 100 * 15.5 / 36, 0.1);
}

static void a_thread_that_ends_between_two_reads_gives_no_number(void **state)
{
    (void)state;
    CAST({10, "0", .run = 1}, {11, "1", .run = 1}, {12, "2", .run = 1});
    play(3);
    put_actor(&actors[0]);
    tree_put(tree, "", "proc/10/task/10/schedstat");
    put_node();
    rig_tick(tree->rig, 1);
    assert_non_null(tree_missing(tree, "job_process", "10", "queued_pct"));
    assert_near(share("compute"), 75, 0.1); /* the cgroup still has its time */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(the_budget_adds_up),
        tree_test(threads_on_one_cpu_are_found_once_that_has_lasted),
        tree_test(a_later_binding_is_seen_within_one_scan),
        tree_test(six_threads_on_four_cpus),
        tree_test(a_stranger_is_named_as_text),
        tree_test(a_hypervisor_is_named),
        tree_test(nothing_impossible_stays_in_the_ledger),
        tree_test(a_quota_explains_the_queue_and_the_idle_cpus),
        tree_test(faults_count_unless_the_process_grows_by_them),
        tree_test(a_wait_for_storage_is_the_memory_limits_when_pages_come_back),
        tree_test(one_sight_of_a_wait_neither_blames_nor_clears_storage),
        tree_test(launchers_and_wrappers_are_no_ranks),
        tree_test(the_sum_keeps_apart_two_processes_with_one_pid),
        tree_test(a_thread_that_ends_between_two_reads_gives_no_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
