#include "backends/job/entity.h"

static const struct metric metrics[] = {
    [JOB_RUNNING] = {.key = "running", .kind = METRIC_BITS, .constant = true},
    /* See `job_kind_name`. With "own", no job is followed. */
    [JOB_KIND] = {.key = "kind", .kind = METRIC_TEXT, .constant = true},
    [JOB_NAMED] = {.key = "named", .kind = METRIC_BITS, .constant = true},
    [JOB_NAME] = {.key = "name", .kind = METRIC_TEXT, .constant = true},
    /* Empty while the entities of type job_process are all of the job's processes. */
    [JOB_WHY_UNLISTED] = {.key = "why_unlisted", .kind = METRIC_TEXT, .constant = true},
    [JOB_CPUS] = {.key = "cpus", .kind = METRIC_TEXT, .constant = true},
    /* By a scheduler, or by a cpuset that is narrower than the machine. */
    [JOB_CPUS_GRANTED] = {.key = "cpus_granted", .kind = METRIC_BITS, .constant = true},
    [JOB_MEMORY_NODES] = {.key = "memory_nodes", .kind = METRIC_TEXT, .constant = true},
    /* Over the fabric, as its busiest process shows. */
    [JOB_CAN_SEND] = {.key = "can_send", .kind = METRIC_BITS, .constant = true},
    [JOB_PAGES] = {.key = "pages", .unit = "B", .kind = METRIC_TEXT, .constant = true},
    [JOB_CPU_TIME] = {.key = "cpu_time", .unit = "ns"},

    /* Of the cgroup with the tightest quota, which may hold other processes too. A quota or a limit
     * of 0 says that there is none. */
    [JOB_QUOTA_CGROUP] = {.key = "quota_cgroup", .kind = METRIC_TEXT, .constant = true},
    [JOB_QUOTA_CPUS] = {.key = "quota_cpus", .kind = METRIC_GAUGE, .constant = true},
    [JOB_QUOTA_PERIODS] = {.key = "quota_periods"},
    [JOB_THROTTLED_PERIODS] = {.key = "throttled_periods"},
    /* Summed over CPUs, so it can outrun the clock. */
    [JOB_THROTTLED_TIME] = {.key = "throttled_time", .unit = "ns"},

    /* Likewise of the cgroup with the tightest limit on memory, or else of the job's own. */
    [JOB_MEMORY_CGROUP] = {.key = "memory_cgroup", .kind = METRIC_TEXT, .constant = true},
    [JOB_MEMORY_LIMIT] = {.key = "memory_limit",
                          .unit = "B",
                          .kind = METRIC_BITS,
                          .constant = true},
    /* With the page cache, which also hits the limit when it is merely being recycled. */
    [JOB_MEMORY_USED] = {.key = "memory_used", .unit = "B", .kind = METRIC_BITS},
    [JOB_MEMORY_LIMIT_HITS] = {.key = "memory_limit_hits"},
    [JOB_PAGES_SCANNED] = {.key = "pages_scanned", .unit = "pages"},
    /* Pages that were needed again soon after they were reclaimed. */
    [JOB_REFAULTS] = {.key = "refaults", .unit = "pages"},
    [JOB_SWAP_USED] = {.key = "swap_used", .unit = "B", .kind = METRIC_BITS},
    [JOB_OOM_KILLS] = {.key = "oom_kills"},
};

const struct entity_type job_type = ENTITY_TYPE("job", metrics);

void job_set_missing(struct entity *job, enum job_metric first, enum job_metric last,
                     const char *reason)
{
    for (size_t metric = first; metric <= last; metric++)
        entity_set_missing(job, metric, reason);
}
