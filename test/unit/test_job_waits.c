/* Two ranks whose samples the test dictates. Rank 0 computes all the time. Of each second rank 1
 * spends 0.1 in its own code, 0.5 in MPI's and 0.4 in the kernel. */
#include "backends/job/entity.h"
#include "backends/job/thread.h"
#include "base/clock.h"
#include "test/support/node_tree.h"

enum {
    STARTED,
    RANK,
    RUNTIMES,
    THREADS,
    CPU_TIME,
    READ_BYTES
};

static const struct metric process_metrics[] = {
    [STARTED] = {.key = "started", .kind = METRIC_BITS},
    [RANK] = {.key = "rank", .kind = METRIC_BITS},
    [RUNTIMES] = {.key = "runtimes", .kind = METRIC_BITS},
    [THREADS] = {.key = "threads", .kind = METRIC_BITS},
    [CPU_TIME] = {.key = "cpu_time"},
    [READ_BYTES] = {.key = "read_bytes"},
};
static const struct entity_type process_type = ENTITY_TYPE("job_process", process_metrics);

static const struct metric cpu_metrics[] = {{.key = "idle"}};
static const struct entity_type cpu_type = ENTITY_TYPE("cpu", cpu_metrics);

static void put_rank(struct sample *sample, uint64_t rank, uint64_t second, uint64_t read_per_s)
{
    const char *key = rank == 0 ? "10" : "11";
    entity_set_u64(sample_entity(sample, &cpu_type, rank == 0 ? "0" : "1"), 0, 0);

    struct entity *process = sample_entity(sample, &process_type, key);
    entity_set_u64(process, STARTED, 1);
    entity_set_u64(process, RANK, rank);
    entity_set_u64(process, RUNTIMES, 1U << CODE_OWN | 1U << CODE_MPI);
    entity_set_u64(process, THREADS, 1);
    entity_set_u64(process, CPU_TIME, 1000 * second);
    entity_set_u64(process, READ_BYTES, read_per_s * second);

    struct entity *thread = sample_entity(sample, &thread_type, key);
    entity_set_u64(thread, THREAD_PID, 10 + rank);
    entity_set_u64(thread, THREAD_STARTED, 1);
    entity_set_u64(thread, THREAD_STATE, 'R');
    entity_set_u64(thread, THREAD_RUN, NS_PER_S * second);
    entity_set_u64(thread, THREAD_QUEUED, 0);
    entity_set_u64(thread, THREAD_KERNEL, (rank == 0 ? 0 : 400) * second);
    entity_set_u64(thread, THREAD_SAMPLES + CODE_OWN, (rank == 0 ? 100 : 10) * second);
    entity_set_u64(thread, THREAD_SAMPLES + CODE_MPI, (rank == 0 ? 0 : 50) * second);
}

static void assert_imbalance(uint64_t read_per_s, const char *ending)
{
    struct rig *rig = rig_new(NULL);
    struct source *source = rig_add_source(rig, "job", "job");
    source->state = SOURCE_OK;
    for (uint64_t second = 1; second <= 10; second++) {
        struct sample *sample = rig_sample(source, second * NS_PER_S);
        struct entity *job = sample_entity(sample, &job_type, "7");
        entity_set_u64(job, JOB_RUNNING, true);
        entity_set_text(job, JOB_CPUS, "0-1");
        put_rank(sample, 0, second, 0);
        put_rank(sample, 1, second, read_per_s);
        rig_tick(rig, 1);
    }
    assert_contains(finding_text(rig, "rank_imbalance"), ending);
    rig_free(rig);
}

/* 0.5 + 0.4 of one rank in two. */
static void kernel_time_that_nothing_else_explains_is_part_of_the_wait(void **state)
{
    (void)state;
    assert_imbalance(0, "while that waits 90% in MPI. Costs about 45% of the job's time.");
}

/* Reading 1 GB/s could take all of the 0.4, or none. */
static void kernel_time_that_may_be_its_own_makes_the_wait_a_lower_bound(void **state)
{
    (void)state;
    assert_imbalance(1000000000,
                     "while that waits at least 50% in MPI. Costs at least 25% of the job's time.");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernel_time_that_nothing_else_explains_is_part_of_the_wait),
        cmocka_unit_test(kernel_time_that_may_be_its_own_makes_the_wait_a_lower_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
